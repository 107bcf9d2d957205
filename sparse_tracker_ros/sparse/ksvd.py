"""Dictionary learning by K-SVD (Aharon, Elad and Bruckstein, 2006). Signals and atoms are rows."""

import numpy as np

from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.sparse.omp import MatchingPursuit

_POWER_STEPS = 3
_TWIN_CORRELATION = 0.99


def unit_rows(matrix: Floats) -> Floats:
    """Each row scaled to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return (matrix / np.maximum(lengths, 1e-12)).astype(np.float32)


def ksvd(
    signals: Floats, start: Floats, sparsity: int, iterations: int, *, positive: bool = False
) -> Floats:
    """Improve the dictionary `start` until each signal is near a sum of `sparsity` atoms."""
    signals, dictionary = np.ascontiguousarray(signals, np.float32), unit_rows(start)
    for _ in range(iterations):
        codes = MatchingPursuit(dictionary, sparsity, positive=positive).encode(signals)
        weights = np.ascontiguousarray(codes.dense(len(dictionary)).T)
        _update_atoms(signals, weights, positive, dictionary)
    return dictionary


@kernel
def _update_atoms(signals: Floats, weights: Floats, positive: bool, dictionary: Floats) -> None:
    """Refit each atom, with its weights, to what the others leave of the signals that use it.

    That is the leading singular pair of those residuals. Power iteration from the old atom finds it
    in a few steps, and keeps its sign. An unused atom, or a twin, takes the worst residual instead.
    """
    count, length = signals.shape
    residuals = signals.copy()
    for k in range(len(dictionary)):
        for i in range(count):
            _add(residuals[i], -weights[k, i], dictionary[k])
    taken = np.zeros(count, np.bool_)
    for k in range(len(dictionary)):
        atom, weight = dictionary[k], weights[k]
        users = np.nonzero(weight)[0]
        twin = False
        for other in range(k):
            likeness = _dot(atom, dictionary[other])
            twin |= bool((likeness if positive else abs(likeness)) > _TWIN_CORRELATION)
        if twin or len(users) == 0:
            worst, largest = 0, np.float32(0)
            for i in range(count):
                error = _dot(residuals[i], residuals[i])
                if error > largest and not taken[i]:
                    worst, largest = i, error
            taken[worst] = True
            _point_along(atom, signals[worst])
            continue
        for user in users:
            _add(residuals[user], weight[user], atom)
        for _ in range(_POWER_STEPS):
            direction = np.zeros(length, np.float32)
            for user in users:
                _add(direction, weight[user], residuals[user])
            _point_along(atom, direction)
            for user in users:
                weight[user] = _dot(residuals[user], atom)
        for user in users:
            _add(residuals[user], -weight[user], atom)


@kernel
def _dot(first: Floats, second: Floats) -> np.float32:
    total = np.float32(0)
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


@kernel
def _add(total: Floats, weight: np.float32, vector: Floats) -> None:
    if weight != 0:
        for j in range(len(total)):
            total[j] += weight * vector[j]


@kernel
def _point_along(atom: Floats, direction: Floats) -> None:
    length = np.sqrt(_dot(direction, direction))
    if length > 1e-12:
        for j in range(len(atom)):
            atom[j] = direction[j] / length
