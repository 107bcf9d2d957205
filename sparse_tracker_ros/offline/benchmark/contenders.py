"""The trackers that can be measured, ours and OpenCV's, behind `init` and `update`."""

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sparse_tracker_ros.algorithms import ALGORITHMS, DEFAULT_PRESET
from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.settings import Value
from sparse_tracker_ros.tracking.tracker import Result, Tracker
from sparse_tracker_ros.vision.boxes import Box

REFERENCE = "csrt"
PEERS = {"nanotrack": "TrackerNano", REFERENCE: "TrackerCSRT", "kcf": "TrackerKCF"}
_TITLES = {"nanotrack": "NanoTrack", REFERENCE: "CSRT", "kcf": "KCF"}
_NANOTRACK_FILES = {
    "backbone": "nanotrack_backbone_sim.onnx",
    "neckhead": "nanotrack_head_sim.onnx",
}


def title(name: str) -> str:
    return _TITLES.get(name, name)


def is_available(name: str) -> bool:
    return name not in PEERS or hasattr(cv2, f"{PEERS[name]}_create")


class Peer:
    """One of OpenCV's trackers. It has lost the target when it clears its success flag."""

    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker

    def init(self, image: Pixels, box: Iterable[float]) -> None:
        try:
            self._tracker.init(_bgr(image), tuple(round(value) for value in box))
        except cv2.error as error:
            raise ValueError(str(error).strip()) from None

    def update(self, image: Pixels) -> Result:
        try:
            found, box = self._tracker.update(_bgr(image))
        except cv2.error:  # They raise when their box has left the image.
            found = False
        return Result(Box(*box), 1.0) if found else Result(None, 0.0)


@dataclasses.dataclass(frozen=True)
class Contenders:
    """Makes a tracker from its name: `osf`, `osf:paper`, `csrt`."""

    nanotrack_weights: Path | None = None
    settings: Mapping[str, Mapping[str, Value]] = dataclasses.field(default_factory=dict)
    """The user's own settings, by algorithm."""

    def make(self, name: str, seed: int = 0, **overrides: Value) -> Tracker | Peer:
        if name in PEERS:
            return Peer(self._opencv_tracker(name))
        algorithm, _, preset = name.partition(":")
        if algorithm not in ALGORITHMS:
            raise ValueError(
                f"there is no tracker {name!r}; try {', '.join([*ALGORITHMS, *PEERS])}"
            )
        settings: dict[str, Any] = {**self.settings.get(algorithm, {}), **overrides}
        return Tracker(algorithm, preset or DEFAULT_PRESET, seed, **settings)

    def warm_up(self, names: Iterable[str]) -> None:
        """Raise ValueError if one cannot be made; else see that no timed frame loads a kernel."""
        for tracker in [self.make(name) for name in names]:
            if isinstance(tracker, Tracker):
                tracker.warm_up()

    def _opencv_tracker(self, name: str) -> Any:
        if not is_available(name):
            raise ValueError(
                f"OpenCV {cv2.__version__} as installed has no {title(name)}; "
                "a recent opencv-contrib-python-headless has"
            )
        create = getattr(cv2, f"{PEERS[name]}_create")
        if name != "nanotrack":
            return create()
        parameters = getattr(cv2, f"{PEERS[name]}_Params")()
        for field, file in _NANOTRACK_FILES.items():
            if self.nanotrack_weights is None or not (self.nanotrack_weights / file).is_file():
                raise ValueError(f"NanoTrack needs --nanotrack with a folder that holds {file}")
            setattr(parameters, field, str(self.nanotrack_weights / file))
        try:
            return create(parameters)
        except cv2.error as error:
            raise ValueError(f"cannot load NanoTrack's weights: {str(error).strip()}") from None


def _bgr(image: Pixels) -> Pixels:
    return image if image.ndim == 3 else np.dstack([image] * 3)
