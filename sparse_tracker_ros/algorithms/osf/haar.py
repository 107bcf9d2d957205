"""Random Haar-like features (equation 1): weighted sums of rectangles on one channel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.algorithms.osf.settings import OsfSettings
from sparse_tracker_ros.algorithms.osf.window import Grid
from sparse_tracker_ros.jit import Floats, kernel

Offsets = NDArray[np.uint32]
_MIN_SIDE = 1
_ZERO_SUM = 0
_CONTEXT = 0


class HaarFeatures(NamedTuple):
    corners: Offsets
    """Features x rectangles x 4, from a candidate's start in the flattened integral images."""
    weights: Floats
    """Features x rectangles. Zero marks the rectangles that a feature lacks; they come last."""

    @classmethod
    def draw(cls, settings: OsfSettings, grid: Grid, random: np.random.Generator) -> "HaarFeatures":
        shape = (settings.pool_size, settings.max_rectangles)
        edges = []
        for side in (grid.width, grid.height):
            longest = max(round(side * settings.rectangle_size), _MIN_SIDE)
            length = random.integers(_MIN_SIDE, longest, shape, endpoint=True)
            start = random.integers(0, side - length, endpoint=True)
            edges += [start, start + length]
        left, right, top, bottom = edges
        # In channel order, neighbouring features read the same memory.
        channel = np.sort(random.integers(grid.channels, size=(shape[0], 1, 1)), axis=0)
        corners = np.ravel_multi_index(
            (channel, np.dstack([top, top, bottom, bottom]), np.dstack([left, right, left, right])),
            (grid.channels, grid.rows + 1, grid.columns + 1),
        )
        used = np.arange(shape[1]) < random.integers(2, shape[1], (shape[0], 1), endpoint=True)
        weights = random.uniform(-1, 1, shape) * used
        if _ZERO_SUM:
            weights = (weights - weights.sum(1, keepdims=True) / used.sum(1, keepdims=True)) * used
        weights /= (right - left) * (bottom - top)
        return cls(corners.astype(np.uint32), weights.astype(np.float32))

    def subset(self, indices: NDArray[np.int64]) -> "HaarFeatures":
        return HaarFeatures(self.corners[indices], self.weights[indices])

    def measure(self, integrals: Floats, starts: Offsets) -> Floats:
        """Features x samples: the values on the candidates that begin at `starts`."""
        return _measure(integrals.ravel(), self.corners, self.weights, starts)


@kernel
def _measure(integrals: Floats, corners: Offsets, weights: Floats, starts: Offsets) -> Floats:
    values = np.zeros((len(weights), len(starts)), np.float32)
    for feature in range(len(weights)):
        for rectangle in range(weights.shape[1]):
            weight = weights[feature, rectangle]
            if weight == 0:
                break
            a, b = corners[feature, rectangle, 0], corners[feature, rectangle, 1]
            c, d = corners[feature, rectangle, 2], corners[feature, rectangle, 3]
            for sample in range(len(starts)):
                at = starts[sample]
                values[feature, sample] += weight * (
                    integrals[at + a] - integrals[at + b] - integrals[at + c] + integrals[at + d]
                )
    return values
