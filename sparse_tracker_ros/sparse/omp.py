"""Orthogonal matching pursuit for many signals at once, on the dictionary's Gram matrix."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, kernel

Indices = NDArray[np.uint32]

# Atoms are scanned in runs of a fixed length, which compile to straight vector code.
_RUN = 128
# OpenBLAS keeps a product of up to this many multiplications on the calling thread.
_ONE_THREAD_PRODUCT = 262144
_NEGLIGIBLE = np.float32(1e-5)


class SparseCodes(NamedTuple):
    """Signal i is about the sum over t of `weights[t, i]` times atom `atoms[t, i]`."""

    atoms: Indices
    weights: Floats
    """0 for the steps that a signal did not need."""
    errors: Floats
    """The squared length of each residual."""

    def dense(self, atom_count: int) -> Floats:
        """The codes as a matrix of signals x atoms."""
        matrix = np.zeros((len(self.errors), atom_count), np.float32)
        signals = np.arange(len(matrix))
        for atoms, weights in zip(self.atoms, self.weights):
            matrix[signals, atoms] += weights
        return matrix


class MatchingPursuit:
    """Codes signals with at most `sparsity` rows of `dictionary`, which have unit length.

    If `positive`, only an atom that correlates positively with the residual can be chosen.
    """

    def __init__(self, dictionary: Floats, sparsity: int, *, positive: bool = False) -> None:
        count, length = dictionary.shape
        self._columns = np.zeros((length, -(-count // _RUN) * _RUN), np.float32)
        self._columns[:, :count] = dictionary.T
        self._gram = np.einsum("ki,kj->ij", self._columns, self._columns)
        self._sparsity, self._positive = sparsity, positive

    def encode(self, signals: Floats) -> SparseCodes:
        """One code for each row."""
        signals = np.ascontiguousarray(signals, np.float32)
        if signals.shape[1:] != self._columns.shape[:1]:
            raise ValueError(f"signals must be N x {len(self._columns)}, not {signals.shape}")
        shape = (self._sparsity, len(signals))
        codes = SparseCodes(
            np.empty(shape, np.uint32), np.empty(shape, np.float32), np.empty(shape[1], np.float32)
        )
        block = max(_ONE_THREAD_PRODUCT // self._columns.size, 1)
        _pursue(signals, self._columns, self._gram, self._positive, block, *codes)
        return codes


@kernel
def _pursue(
    signals: Floats,
    columns: Floats,
    gram: Floats,
    positive: bool,
    block: int,
    all_atoms: Indices,
    all_weights: Floats,
    errors: Floats,
) -> None:
    """Take a block of signals through each step together, so that their arithmetic overlaps."""
    sparsity, width = len(all_atoms), len(gram)
    correlations = np.empty((block, width), np.float32)
    partial = np.empty((block, width), np.float32)
    atoms = np.zeros((sparsity, block), np.uint32)
    weights = np.zeros((sparsity, block), np.float32)
    factor = np.zeros((sparsity, sparsity, block), np.float32)
    projections = np.zeros((sparsity, block), np.float32)
    for start in range(0, len(signals), block):
        count = min(block, len(signals) - start)
        batch, batch_errors = signals[start : start + count], errors[start:]
        np.dot(batch, columns, correlations[:count])
        for i in range(count):
            energy = np.float32(0)
            for j in range(batch.shape[1]):
                energy += batch[i, j] * batch[i, j]
            batch_errors[i] = energy
        for step in range(sparsity):
            for old in range(2, step):  # _choose takes the first two atoms off as it scans.
                source = correlations if old == 2 else partial
                for i in range(count):
                    weight, atom = weights[old, i], atoms[old, i]
                    for j in range(width):
                        partial[i, j] = source[i, j] - weight * gram[atom, j]
            _choose(
                partial if step > 2 else correlations, gram, positive, step, count, atoms, weights
            )
            _refit(correlations, gram, positive, step, count, atoms, factor, projections, weights)
        for step in range(sparsity):
            batch_atoms, batch_weights = all_atoms[step, start:], all_weights[step, start:]
            for i in range(count):
                batch_weights[i] = weights[step, i]
                batch_atoms[i] = atoms[step, i] if weights[step, i] != 0 else np.uint32(0)
                batch_errors[i] = max(batch_errors[i] - projections[step, i] ** 2, np.float32(0))


@kernel
def _choose(
    correlations: Floats,
    gram: Floats,
    positive: bool,
    step: int,
    count: int,
    atoms: Indices,
    weights: Floats,
) -> None:
    """Pick the atom most like each residual.

    An argmax does not vectorise, but an integer maximum does. Positive floats order as their bits
    do, so each atom's place in its run rides in the lowest bits of its correlation.
    """
    mask = np.int32(-_RUN if positive else 2**31 - _RUN)
    second = min(1, len(atoms) - 1)
    for i in range(count):
        atom_0, atom_1 = atoms[0, i], atoms[second, i]
        weight_0 = weights[0, i] if step > 0 else np.float32(0)
        weight_1 = weights[second, i] if step > 1 else np.float32(0)
        best, chosen = np.int32(0), 0
        for run in range(len(gram) // _RUN):
            top = np.int32(0)
            for place in range(_RUN):
                j = np.uint64(run * _RUN + place)
                left = correlations[i, j] - weight_0 * gram[atom_0, j] - weight_1 * gram[atom_1, j]
                top = max(top, np.int32(np.float32(left).view(np.int32) & mask | place))
            if top > best:
                best, chosen = top, run * _RUN + top % _RUN
        atoms[step, i] = chosen


@kernel
def _refit(
    correlations: Floats,
    gram: Floats,
    positive: bool,
    step: int,
    count: int,
    atoms: Indices,
    factor: Floats,
    projections: Floats,
    weights: Floats,
) -> None:
    """Least squares on the chosen atoms, by one more row of their Gram matrix's Cholesky factor.

    The diagonal holds reciprocals. It is 0 for an atom that adds nothing, which then gets no weight.
    """
    for old in range(step + 1):
        for i in range(count):
            factor[step, old, i] = gram[atoms[step, i], atoms[old, i]]
    diagonal, projection = factor[step, step], projections[step]
    for i in range(count):
        projection[i] = correlations[i, atoms[step, i]]
    for old in range(step):
        entry = factor[step, old]
        for older in range(old):
            _subtract_product(entry, factor[step, older], factor[old, older])
        _multiply(entry, factor[old, old])
        _subtract_product(diagonal, entry, entry)
        _subtract_product(projection, entry, projections[old])
    for i in range(len(diagonal)):
        gain = projection[i] if positive else abs(projection[i])
        useful = (diagonal[i] > _NEGLIGIBLE) & (gain > _NEGLIGIBLE * abs(projections[0, i]))
        diagonal[i] = np.float32(1) / np.sqrt(diagonal[i]) if useful else np.float32(0)
    _multiply(projection, diagonal)
    for old in range(step, -1, -1):
        weight = weights[old]
        for i in range(len(weight)):
            weight[i] = projections[old, i]
        for newer in range(old + 1, step + 1):
            _subtract_product(weight, factor[newer, old], weights[newer])
        _multiply(weight, factor[old, old])


@kernel
def _subtract_product(total: Floats, first: Floats, second: Floats) -> None:
    for i in range(len(total)):
        total[i] -= first[i] * second[i]


@kernel
def _multiply(total: Floats, factors: Floats) -> None:
    for i in range(len(total)):
        total[i] *= factors[i]
