"""The last few seconds of frames, so that a track can start in the past."""

import bisect
import math
from typing import NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.jit import Pixels

SECONDS = 10
MAX_BYTES = 128 * 2**20
MAX_FRAMES = 600
# At 12 bits a pixel, the budget holds nearly every frame of this size from a 30 Hz camera.
_MAX_PIXELS = 640 * 480


class PastFrame(NamedTuple):
    stamp: int
    packed: Pixels
    is_grey: bool

    def image(self) -> Pixels:
        """The frame, perhaps smaller than it was."""
        return self.packed if self.is_grey else cv2.cvtColor(self.packed, cv2.COLOR_YUV2BGR_I420)


class History:
    """Frames by their stamps in nanoseconds: shrunk if large, and thinned if too many."""

    def __init__(self) -> None:
        self._frames: list[PastFrame] = []
        self.bytes = 0

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def oldest(self) -> PastFrame | None:
        return self._frames[0] if self._frames else None

    def add(self, stamp: int, image: Pixels) -> None:
        """Keep a copy, unless the stamp is no later than the last one."""
        if self._frames and stamp <= self._frames[-1].stamp:
            return
        self._frames.append(PastFrame(stamp, _pack(image), image.ndim == 2))
        self.bytes += self._frames[-1].packed.nbytes
        while len(self) > 1 and self._frames[1].stamp <= stamp - SECONDS * 10**9:
            self._remove(0)
        while self.bytes > MAX_BYTES or len(self) > MAX_FRAMES:
            self._remove(self._least_missed())

    def nearest(self, stamp: int) -> PastFrame | None:
        index = self._index_after(stamp)
        neighbours = self._frames[max(index - 1, 0) : index + 1]
        return min(neighbours, key=lambda frame: abs(frame.stamp - stamp), default=None)

    def after(self, stamp: int) -> PastFrame | None:
        index = self._index_after(stamp)
        return self._frames[index] if index < len(self) else None

    def _index_after(self, stamp: int) -> int:
        return bisect.bisect_right(self._frames, stamp, key=lambda frame: frame.stamp)

    def _least_missed(self) -> int:
        """The frame that leaves the smallest gap for its age: most boxes come for recent ones."""
        stamps = np.array([frame.stamp for frame in self._frames])
        gaps, ages = stamps[2:] - stamps[:-2], stamps[-1] - stamps[1:-1]
        return 1 + int(np.argmin(gaps / (ages + SECONDS * 1e9)))

    def _remove(self, index: int) -> None:
        self.bytes -= self._frames.pop(index).packed.nbytes


def _pack(image: Pixels) -> Pixels:
    rows, columns = image.shape[:2]
    shrink = max(math.sqrt(rows * columns / _MAX_PIXELS), 1.0)
    # I420 needs even sides. Resizing, unlike cropping, keeps the picture's edges where they were.
    size = max(int(columns / shrink) // 2 * 2, 4), max(int(rows / shrink) // 2 * 2, 4)
    if size != (columns, rows):
        image = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    return image.copy() if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
