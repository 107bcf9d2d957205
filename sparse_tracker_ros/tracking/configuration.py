"""The tracker node's parameters as one checked value. The offline command reads the same names."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from sparse_tracker_ros.algorithms import (
    ALGORITHMS,
    DEFAULT_ALGORITHM,
    DEFAULT_PRESET,
    resolve_settings,
)
from sparse_tracker_ros.algorithms.base import AlgorithmSettings
from sparse_tracker_ros.settings import Settings, Spec, Value, setting
from sparse_tracker_ros.tracking.tracker import SEED, Tracker
from sparse_tracker_ros.vision.boxes import Box, parse_box

PRESETS = tuple(dict.fromkeys(name for each in ALGORITHMS.values() for name in each.presets))
READ_ONLY = ("image_transport", "require_loss_detection")


@dataclasses.dataclass(frozen=True)
class NodeSettings(Settings):
    """The parameters that belong to no algorithm."""

    algorithm: str = setting(DEFAULT_ALGORITHM, "Which tracker runs.", choices=tuple(ALGORITHMS))
    preset: str = setting(
        DEFAULT_PRESET,
        "The base of the algorithm's settings. `paper` is the published method alone, which never "
        "reports a loss.",
        choices=PRESETS,
    )
    seed: int = setting(0, SEED.description, SEED.minimum, SEED.maximum)
    initial_roi: str = setting(
        "", "A box to track from the first frame, as x,y,width,height in pixels. Empty for none."
    )
    image_transport: str = setting(
        "raw",
        "Whether frames come on `image` or `image/compressed`.",
        choices=("raw", "compressed"),
    )
    lost_timeout: float = setting(
        30.0, "Seconds after which a lost track ends. 0 searches for ever.", 0.0, 86400.0
    )
    require_loss_detection: bool = setting(
        False, "Refuse any setting that never reports a loss. The launch file's `follow` sets it."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            self.initial_box()
        except ValueError as error:
            raise ValueError(f"initial_roi: {error}") from None

    def initial_box(self) -> Box | None:
        return parse_box(self.initial_roi) if self.initial_roi.strip() else None


class Configuration:
    """The preset, overridden by the values that the user gave and by nothing else.

    Names are flat: `preset`, `osf.learning_rate`. A bad value, or an unknown name in an algorithm's
    group, raises ValueError. Other names are passed over: one file may serve several nodes.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = dict(given)
        names = {spec.name for spec in NodeSettings.specs()}
        self.node = NodeSettings(**{name: given[name] for name in names & given.keys()})
        resolve_settings(self.node.algorithm, self.node.preset, {})
        self._groups = {algorithm: self._resolve_group(algorithm) for algorithm in ALGORITHMS}
        if self.node.require_loss_detection and not self._groups[self.node.algorithm].detect_loss:
            raise ValueError(
                "a robot follows this tracker (require_loss_detection), so it must report a loss; "
                f"preset paper and {self.node.algorithm}.detect_loss=false never do"
            )

    def changed(self, values: Mapping[str, Any]) -> "Configuration":
        return Configuration({**self._given, **values})

    def make_tracker(self) -> Tracker:
        settings = vars(self._groups[self.node.algorithm])
        return Tracker(self.node.algorithm, self.node.preset, self.node.seed, **settings)

    def tracks_like(self, other: "Configuration") -> bool:
        mine, theirs = self.make_tracker(), other.make_tracker()
        return (mine.seed, mine.settings) == (theirs.seed, theirs.settings)

    def parameters(self) -> dict[Spec, Value]:
        """Every parameter, under its full name, with the value in force."""
        groups = {"": self.node, **{f"{name}.": group for name, group in self._groups.items()}}
        return {
            dataclasses.replace(spec, name=prefix + spec.name): getattr(settings, spec.name)
            for prefix, settings in groups.items()
            for spec in settings.specs()
        }

    def _resolve_group(self, algorithm: str) -> AlgorithmSettings:
        prefix = f"{algorithm}."
        overrides = {
            name.removeprefix(prefix): value
            for name, value in self._given.items()
            if name.startswith(prefix)
        }
        # An algorithm that is not running need not have the running one's preset.
        has_preset = self.node.preset in ALGORITHMS[algorithm].presets
        try:
            return resolve_settings(
                algorithm, self.node.preset if has_preset else DEFAULT_PRESET, overrides
            )
        except ValueError as error:
            raise ValueError(f"{algorithm}: {error}") from None
