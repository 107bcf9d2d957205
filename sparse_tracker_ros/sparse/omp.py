"""Orthogonal matching pursuit for many signals at once, on the dictionary's Gram matrix."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, kernel

Indices = NDArray[np.uint32]

# Atoms are scanned in runs of a fixed length, which compile to straight vector code.
_RUN = 128
_BLOCK = 32  # Signals whose correlations stay in the nearest cache together.
_DEPTH = 6  # Values of each of four signals that stay in registers during a product.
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
        count, self._length = dictionary.shape
        width = count + -count % _RUN
        self._columns = _aligned_zeros(self._length + -self._length % _DEPTH, width)
        self._columns[: self._length, :count] = dictionary.T
        self._gram = _aligned_zeros(width, width)
        np.einsum("ki,kj->ij", self._columns, self._columns, out=self._gram)
        self._sparsity, self._positive = sparsity, positive

    def encode(self, signals: Floats) -> SparseCodes:
        """One code for each row."""
        signals = np.ascontiguousarray(signals, np.float32)
        if signals.shape[1:] != (self._length,):
            raise ValueError(f"signals must be N x {self._length}, not {signals.shape}")
        shape = (self._sparsity, len(signals))
        codes = SparseCodes(
            np.empty(shape, np.uint32), np.empty(shape, np.float32), np.empty(shape[1], np.float32)
        )
        _pursue(signals, self._columns, self._gram, self._positive, *codes)
        return codes


@kernel
def _aligned_zeros(rows: int, columns: int) -> Floats:
    """A matrix that starts on a cache line, so that no vector load straddles two."""
    memory = np.zeros(rows * columns + 16, np.float32)
    skip = -np.int64(memory.ctypes.data) % 64 // 4
    return memory[skip : skip + rows * columns].reshape(rows, columns)


@kernel
def _pursue(
    signals: Floats,
    columns: Floats,
    gram: Floats,
    positive: bool,
    all_atoms: Indices,
    all_weights: Floats,
    errors: Floats,
) -> None:
    """Take a block of signals through each step together, so that their arithmetic overlaps."""
    sparsity, width = len(all_atoms), len(gram)
    batch = np.zeros((_BLOCK, len(columns)), np.float32)
    correlations = _aligned_zeros(_BLOCK, width)
    partial = np.empty((_BLOCK, width), np.float32)
    atoms = np.zeros((sparsity, _BLOCK), np.uint32)
    weights = np.zeros((sparsity, _BLOCK), np.float32)
    factor = np.zeros((sparsity, sparsity, _BLOCK), np.float32)
    projections = np.zeros((sparsity, _BLOCK), np.float32)
    for start in range(0, len(signals), _BLOCK):
        count = min(_BLOCK, len(signals) - start)
        batch_errors = errors[start:]
        for i in range(count):
            energy = np.float32(0)
            for j in range(signals.shape[1]):
                batch[i, j] = value = signals[np.uint64(start + i), j]
                energy += value * value
            batch_errors[i] = energy
        _correlate(batch, columns, correlations)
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
def _correlate(batch: Floats, columns: Floats, correlations: Floats) -> None:
    """A matrix product. At this size BLAS is slower, and at larger ones it wakes its threads."""
    correlations[:] = 0
    for run in range(columns.shape[1] // _RUN):
        for i in range(0, _BLOCK, 4):
            for first in range(0, len(columns), _DEPTH):
                for place in range(_RUN):
                    j = np.uint64(run * _RUN + place)
                    a, b = correlations[i, j], correlations[i + 1, j]
                    c, d = correlations[i + 2, j], correlations[i + 3, j]
                    for offset in range(_DEPTH):
                        k = np.uint64(first + offset)
                        a += batch[i, k] * columns[k, j]
                        b += batch[i + 1, k] * columns[k, j]
                        c += batch[i + 2, k] * columns[k, j]
                        d += batch[i + 3, k] * columns[k, j]
                    correlations[i, j], correlations[i + 1, j] = a, b
                    correlations[i + 2, j], correlations[i + 3, j] = c, d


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
                best, chosen = top, run * _RUN + int(top % _RUN)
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

    The diagonal holds reciprocals. It is 0 for an atom that adds nothing, which gets no weight.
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
