"""The public Python interface."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sparse_tracker_ros.algorithms import (
    ALGORITHMS,
    DEFAULT_ALGORITHM,
    DEFAULT_PRESET,
    resolve_settings,
)
from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.settings import Spec
from sparse_tracker_ros.tracking.guarded_track import GuardedTrack
from sparse_tracker_ros.tracking.track import Track
from sparse_tracker_ros.vision.boxes import Box, Region, checked_box
from sparse_tracker_ros.vision.frame import Frame

SEED = Spec("seed", int, "The same seed gives the same track.", 0, 2**63 - 1)


class Result(NamedTuple):
    box: Box | None
    """Where the target is, inside the image. None while it is lost."""
    score: float
    """0 to 1: how sure the tracker is that it sees the target."""

    @property
    def state(self) -> str:
        return "lost" if self.box is None else "tracking"


class Tracker:
    """Follows one target. Bad input raises ValueError before any state changes."""

    def __init__(
        self,
        algorithm: str = DEFAULT_ALGORITHM,
        preset: str = DEFAULT_PRESET,
        seed: int = 0,
        **overrides: Any,
    ) -> None:
        self.settings = resolve_settings(algorithm, preset, overrides)
        self.algorithm, self.preset, self.seed = algorithm, preset, int(SEED.check(seed))
        self._track: Track | None = None
        self._guard: GuardedTrack | None = None

    def init(
        self, image: Pixels, box: Iterable[float], *, full_size: tuple[int, int] | None = None
    ) -> Result:
        """Start on this box, as a fresh tracker would.

        If `image` is a reduced copy of the camera's frame, `full_size` is that frame's (width,
        height). Boxes, given and returned, are then in the full frame's pixels.
        """
        frame = Frame(image, full_size)
        start = checked_box(box, frame.size)
        random = np.random.default_rng(self.seed)
        algorithm = ALGORITHMS[self.algorithm]
        region = Region.of(start)
        track = Track(algorithm, self.settings, random, frame, region)
        self._guard = GuardedTrack(track, frame, region) if self.settings.detect_loss else None
        self._track = track
        return Result(start, 1.0)

    def update(self, image: Pixels, *, full_size: tuple[int, int] | None = None) -> Result:
        """Find the target in the next frame, which must have the first one's size."""
        track = self._started()
        frame = Frame(image, full_size, track.colour)
        if frame.size != track.frame_size:
            raise ValueError(
                "the image size changed from {}x{} to {}x{}".format(*track.frame_size, *frame.size)
            )
        region, score = (self._guard or track).follow(frame)
        return Result(None if region is None else region.box.clipped(*frame.size), score)

    def draw_model(self) -> Pixels:
        """A BGR picture of what the algorithm sees."""
        return self._started().algorithm.draw()

    def warm_up(self) -> None:
        """Compile or load every kernel that these settings use, so that no frame waits for one."""
        rehearsal = Tracker(self.algorithm, self.preset, **vars(self.settings))
        blocks = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
        scene = blocks.repeat(4, axis=0).repeat(4, axis=1)
        rehearsal.init(scene, (48, 32, 32, 32))
        # Held, gone, then back: the three paths that a frame can take.
        for image in [scene] * 6 + [np.zeros_like(scene)] * 4 + [scene] * 4:
            rehearsal.update(image)
        rehearsal.draw_model()

    def _started(self) -> Track:
        if self._track is None:
            raise ValueError("there is no target yet: call init(image, box) first")
        return self._track
