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
    slot: Pixels
    """I420, or grey in its upper two thirds. A later `add` may reuse it."""
    is_grey: bool

    def image(self) -> Pixels:
        """A copy of the frame, perhaps smaller than it was."""
        if self.is_grey:
            return _luma(self.slot).copy()
        return cv2.cvtColor(self.slot, cv2.COLOR_YUV2BGR_I420)


class History:
    """Frames of one size, by stamp in nanoseconds: shrunk if large, and thinned if too many."""

    def __init__(self) -> None:
        self._frames: list[PastFrame] = []
        self._free: list[Pixels] = []

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def oldest(self) -> PastFrame | None:
        return self._frames[0] if self._frames else None

    def add(self, stamp: int, image: Pixels, keep_from: int | None = None) -> None:
        """Keep a copy, unless the stamp is no later than the last one.

        Frames from `keep_from` on may be thinned, but do not expire.
        """
        if not self._frames:
            self._allocate(*image.shape[:2])
        elif stamp <= self._frames[-1].stamp:
            return
        expiry = stamp - SECONDS * 10**9
        if keep_from is not None:
            expiry = min(expiry, keep_from)
        while len(self) > 1 and self._frames[1].stamp <= expiry:
            self._remove(0)
        if not self._free:
            self._remove(self._least_missed())
        self._frames.append(PastFrame(stamp, self._free.pop(), image.ndim == 2))
        _pack(image, self._frames[-1].slot)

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
        self._free.append(self._frames.pop(index).slot)

    def _allocate(self, rows: int, columns: int) -> None:
        """One block for all frames.

        Taken one by one, they would eat into the freed buffers of camera messages, and each new
        message would wait for fresh pages.
        """
        shrink = max(math.sqrt(rows * columns / _MAX_PIXELS), 1.0)
        # I420 needs even sides. Resizing, unlike cropping, keeps the edges where they were.
        width, height = (max(int(side / shrink) // 2 * 2, 4) for side in (columns, rows))
        count = min(MAX_BYTES // (width * height * 3 // 2), MAX_FRAMES)
        self._free = list(np.empty((count, height * 3 // 2, width), np.uint8))[::-1]


def _pack(image: Pixels, slot: Pixels) -> None:
    luma = _luma(slot)
    if image.shape[:2] != luma.shape:
        image = cv2.resize(image, luma.shape[::-1], interpolation=cv2.INTER_LINEAR)
    if image.ndim == 2:
        luma[:] = image
    else:
        cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420, dst=slot)


def _luma(slot: Pixels) -> Pixels:
    return slot[: len(slot) * 2 // 3]
