"""The small interface behind which every algorithm stands."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.settings import Settings, setting
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame


@dataclasses.dataclass(frozen=True)
class AlgorithmSettings(Settings):
    """What every algorithm's settings include. These switch the parts that all of them share."""

    estimate_shape: bool = setting(True, "Follow the target's size with the shared shape filter.")
    colour_pull: float = setting(
        0.1, "Share of the way to the target's colours that the box moves each frame.", 0.0, 0.5
    )
    detect_loss: bool = setting(
        True, "Report a loss when the target is not seen, stop learning, and search for it."
    )


class Estimate(NamedTuple):
    region: Region
    strength: float
    """The algorithm's own response there: about 0 on background, positive on the target."""


class Algorithm(ABC):
    """An appearance model. The layer above owns the target's region and decides when to learn."""

    presets: ClassVar[Mapping[str, AlgorithmSettings]]

    @abstractmethod
    def __init__(
        self, settings: Any, random: np.random.Generator, frame: Frame, region: Region
    ) -> None:
        """Learn the target from its first region."""

    @abstractmethod
    def locate(self, frame: Frame, around: Region) -> Estimate:
        """Find the best match near `around`, leaving the model as it is."""

    @abstractmethod
    def learn(self, frame: Frame, region: Region) -> None:
        """Adapt to the target. `region` is the latest `locate`'s answer, slightly refined."""

    @abstractmethod
    def draw(self) -> Pixels:
        """A BGR picture of what the model sees. It must not disturb the track."""
