"""Sparse feature selection (equations 2 and 3)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.algorithms.osf.haar import HaarFeatures, Offsets
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.sparse.feature_sign import feature_sign_search


class Bags(NamedTuple):
    """One frame's training samples. Features are measured only when they are needed."""

    integrals: Floats
    starts: Offsets
    positives: int
    """How many of `starts`, from the first on, are on the target."""


def select(pool: HaarFeatures, frames: Sequence[Bags], sparsity: float) -> NDArray[np.int64]:
    """The features with which the lasso tells the positive samples from the negative."""
    values = np.hstack([pool.measure(bags.integrals, bags.starts) for bags in frames])
    positive = np.hstack([np.arange(len(bags.starts)) < bags.positives for bags in frames])
    labels = np.where(positive, 1.0, -1.0)
    _standardise(values)
    chosen = np.flatnonzero(feature_sign_search(values, labels - labels.mean(), sparsity))
    # On a featureless patch nothing is chosen, and any feature is as good as another.
    return chosen if len(chosen) else np.arange(1)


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
        gain = np.float32(1 / math.sqrt(energy + 1e-6 * len(row)))
        for i in range(len(row)):
            row[i] *= gain
