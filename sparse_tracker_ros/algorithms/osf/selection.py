"""Sparse feature selection (equations 2 and 3)."""

import math
from collections.abc import Sequence

import numpy as np

from sparse_tracker_ros.algorithms.osf.haar import Bags, HaarFeatures
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.sparse.feature_sign import feature_sign_search

# Bounds the time under extreme settings. The presets cannot reach it: they have fewer samples.
_MOST_FEATURES = 256


def select(pool: HaarFeatures, frames: Sequence[Bags], sparsity: float) -> HaarFeatures:
    """The features with which the lasso tells the positive samples from the negative."""
    values = np.hstack([pool.measure(bags) for bags in frames])
    _standardise(values)
    positive = np.hstack([np.arange(len(bags.starts)) < bags.positives for bags in frames])
    # Standard scores, so that the penalty ignores how many samples each bag has.
    labels = (positive - positive.mean()) / positive.std()
    coefficients = feature_sign_search(values, labels, sparsity, _MOST_FEATURES)
    return pool.subset(np.flatnonzero(coefficients))


@kernel
def _standardise(values: Floats) -> None:
    """Zero mean and unit length, which gives the penalty one meaning for every feature."""
    for feature in range(len(values)):
        row = values[feature]
        mean = energy = np.float32(0)
        for i in range(len(row)):
            mean += row[i]
        mean /= np.float32(len(row))
        for i in range(len(row)):
            row[i] -= mean
            energy += row[i] * row[i]
        # A feature that varies only by rounding stays short, and is not chosen.
        gain = np.float32(1 / math.sqrt(energy + 1e-6 * len(row)))
        for i in range(len(row)):
            row[i] *= gain
