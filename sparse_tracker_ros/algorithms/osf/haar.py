"""Random Haar-like features (equation 1): weighted sums of rectangles on one channel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.algorithms.osf.settings import OsfSettings
from sparse_tracker_ros.algorithms.osf.window import Grid
from sparse_tracker_ros.jit import Floats, kernel

Offsets = NDArray[np.uint32]


class Bags(NamedTuple):
    """One frame's training samples. Their features are measured only when needed."""

    integrals: Floats
    starts: Offsets
    positives: int
    """How many of `starts`, from the first on, are on the target."""


class HaarFeatures(NamedTuple):
    corners: Offsets
    """Features x rectangles x 4, from a candidate's start in the flattened integral images."""
    weights: Floats
    """Features x rectangles. Zero marks the rectangles that a feature lacks."""

    def subset(self, indices: NDArray[np.intp]) -> "HaarFeatures":
        return HaarFeatures(self.corners[indices], self.weights[indices])

    def measure(self, bags: Bags) -> Floats:
        """The values, as features x samples."""
        return _measure(bags.integrals.ravel(), self.corners, self.weights, bags.starts)


def random_features(
    settings: OsfSettings, grid: Grid, channels: int, random: np.random.Generator
) -> HaarFeatures:
    shape = count, most = settings.pool_size, settings.max_rectangles

    def spans(side: int) -> NDArray[np.int64]:
        lengths = 1 + random.integers(max(round(side * settings.rectangle_size), 1), size=shape)
        starts = random.integers(side - lengths + 1)
        return np.dstack([starts, starts + lengths])

    xs, ys = spans(grid.width), spans(grid.height)
    # In channel order, neighbouring features read the same memory.
    channel = np.sort(random.integers(channels, size=(count, 1, 1)), axis=0)
    rows = channel * (grid.rows + 1) + ys
    corners = rows[..., [0, 0, 1, 1]] * (grid.columns + 1) + xs[..., [0, 1, 0, 1]]
    used = np.arange(most) < random.integers(2, most + 1, (count, 1))
    # One divisor for all keeps the values of order 1, and changes no log ratio.
    weights = used * random.uniform(-1, 1, shape) / np.mean(np.diff(xs) * np.diff(ys))
    return HaarFeatures(corners.astype(np.uint32), weights.astype(np.float32))


@kernel
def _measure(integrals: Floats, corners: Offsets, weights: Floats, starts: Offsets) -> Floats:
    values = np.zeros((len(weights), len(starts)), np.float32)
    for feature in range(len(weights)):
        for rectangle in range(weights.shape[1]):
            weight = weights[feature, rectangle]
            if weight == 0:
                continue
            a, b = corners[feature, rectangle, 0], corners[feature, rectangle, 1]
            c, d = corners[feature, rectangle, 2], corners[feature, rectangle, 3]
            for sample in range(len(starts)):
                at = starts[sample]
                values[feature, sample] += weight * (
                    integrals[at + a] - integrals[at + b] - integrals[at + c] + integrals[at + d]
                )
    return values
