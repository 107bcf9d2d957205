"""The lasso by feature-sign search (Lee, Battle, Raina and Ng, NIPS 2006).

Once the signs of the non-zero coefficients are guessed, the lasso is a least-squares problem. The
search activates one coefficient at a time, solves that problem and mends the guess. The Cholesky
factor of the active atoms' Gram matrix is updated at each change, never computed afresh.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, kernel

Doubles = NDArray[np.float64]

# Between two passes over all atoms, only this many of the steepest are watched.
_SHORTLIST = 32
# Gradients are summed in single precision, so optimality holds to this share of |atom| |signal|.
_TOLERANCE = 2e-6
# Keeps the factor defined when an atom depends on the active ones. The step that follows then
# runs along their null space until a coefficient reaches zero, as the paper prescribes.
_RIDGE = 1e-10


def feature_sign_search(
    atoms: Floats, signal: Floats | Doubles, penalty: float, most_atoms: int | None = None
) -> Doubles:
    """The s that minimises |signal - s @ atoms|^2 / 2 + penalty * |s|_1. Each row is an atom.

    If the search needs more than `most_atoms`, it stops with the best s on those that it has.
    """
    if atoms.ndim != 2 or signal.shape != atoms.shape[1:]:
        raise ValueError(f"atoms of shape {atoms.shape} cannot code a signal of {signal.shape}")
    if not penalty > 0:
        raise ValueError(f"the penalty must be above 0, not {penalty}")
    # The optimum needs no more atoms than the signal is long, but a swap passes through one more.
    room = min(len(atoms) if most_atoms is None else most_atoms, len(signal) + 1)
    atoms = np.ascontiguousarray(atoms, np.float32)
    return _search(atoms, signal.astype(float), float(penalty), room)


@kernel
def _search(atoms: Floats, signal: Doubles, penalty: float, room: int) -> Doubles:
    count, length = atoms.shape
    active, values, signs = np.empty(room, np.int64), np.empty(room), np.empty(room)
    factor = np.empty((room, room))
    residual, slopes = np.empty(length, np.float32), np.empty(count)
    solution, thresholds = np.zeros(count), np.empty(count)
    slack = _TOLERANCE * math.sqrt(_exact_dot(signal, signal))
    for atom in range(count):
        thresholds[atom] = penalty + slack * math.sqrt(_dot(atoms[atom], atoms[atom]))
    shortlist = np.empty(min(count, _SHORTLIST), np.int64)
    size = listed = 0
    for _ in range(100 * (room + 1)):  # Each step lowers the objective; this is for rounding.
        _subtract(signal, atoms, active[:size], values, residual)
        chosen, slope = -1, 0.0
        for atom in shortlist[:listed]:
            if solution[atom] == 0:
                slopes[atom] = _dot(atoms[atom], residual)
                if abs(slopes[atom]) > max(thresholds[atom], abs(slope)):
                    chosen, slope = atom, slopes[atom]
        if chosen < 0:
            listed = _list_steepest(atoms, residual, solution, thresholds, slopes, shortlist)
            if listed == 0:
                break
            chosen, slope = shortlist[0], slopes[shortlist[0]]
        if size == room:
            break
        for i in range(size):
            solution[active[i]] = 0.0
        active[size], values[size], signs[size] = chosen, 0.0, math.copysign(1.0, slope)
        size += 1
        _extend_factor(factor, atoms, active[:size])
        size = _settle(factor, active, values, signs, size, slope, penalty)
        for i in range(size):
            solution[active[i]] = values[i]
    return solution


@kernel
def _list_steepest(
    atoms: Floats,
    residual: Floats,
    solution: Doubles,
    thresholds: Doubles,
    slopes: Doubles,
    shortlist: NDArray[np.int64],
) -> int:
    """List the unused atoms that break the optimality conditions most, steepest first."""
    listed = 0
    for atom in range(len(atoms)):
        slopes[atom] = _dot(atoms[atom], residual)
        steepness = abs(slopes[atom])
        if solution[atom] == 0 and steepness > thresholds[atom]:
            place = listed
            while place > 0 and steepness > abs(slopes[shortlist[place - 1]]):
                if place < len(shortlist):
                    shortlist[place] = shortlist[place - 1]
                place -= 1
            if place < len(shortlist):
                shortlist[place] = atom
            listed = min(listed + 1, len(shortlist))
    return listed


@kernel
def _settle(
    factor: Doubles,
    active: NDArray[np.int64],
    values: Doubles,
    signs: Doubles,
    size: int,
    slope: float,
    penalty: float,
) -> int:
    """Take feature-sign steps until the active set is optimal, and return its new size."""
    # Each atom's product with the residual. All but the newest start at their optimum.
    slopes, pull, step = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        slopes[i] = penalty * signs[i] if i < size - 1 else slope
    for _ in range(10 * size):
        for i in range(size):
            step[i] = pull[i] = slopes[i] - penalty * signs[i]
        _solve_lower(factor, step[:size])
        for i in range(size - 1, -1, -1):
            step[i] -= _exact_dot(factor[i, i + 1 : size], step[i + 1 : size])
            step[i] /= factor[i, i]
        reach, vanishing = _line_search(values[:size], step, slopes, pull, penalty)
        consistent = True
        for i in range(size):
            values[i] = 0.0 if i == vanishing else values[i] + reach * step[i]
            slopes[i] -= reach * pull[i]
            consistent = consistent and values[i] * signs[i] > 0
            signs[i] = math.copysign(1.0, values[i])
        for i in range(size - 1, -1, -1):
            if values[i] == 0:
                _shrink_factor(factor, i, size)
                size -= 1
                for j in range(i, size):
                    active[j], values[j] = active[j + 1], values[j + 1]
                    signs[j], slopes[j] = signs[j + 1], slopes[j + 1]
        if consistent:
            break
    return size


@kernel
def _line_search(
    values: Doubles, step: Doubles, slopes: Doubles, pull: Doubles, penalty: float
) -> tuple[float, int]:
    """The best of the step's end and its zero crossings, and the coefficient that is zero there."""
    size = len(values)
    curvature, descent = _exact_dot(step[:size], pull), _exact_dot(step[:size], slopes)
    best, lowest, vanishing = 1.0, math.inf, -1
    for crossing in range(-1, size):
        reach = 1.0 if crossing < 0 else -values[crossing] / step[crossing]
        if 0 < reach <= 1:
            objective = reach * (reach * curvature / 2 - descent)
            for i in range(size):
                objective += penalty * abs(values[i] + reach * step[i])
            if objective <= lowest:
                best, lowest, vanishing = reach, objective, crossing
    return best, vanishing


@kernel
def _extend_factor(factor: Doubles, atoms: Floats, active: NDArray[np.int64]) -> None:
    """Give the upper triangular factor a column for the last active atom."""
    last = len(active) - 1
    column = np.empty(last + 1)
    for i in range(last + 1):
        column[i] = _exact_dot(atoms[active[i]], atoms[active[last]])
    above = column[:last]
    _solve_lower(factor, above)
    for i in range(last):
        factor[i, last] = above[i]
    remainder = column[last] - _exact_dot(above, above)
    factor[last, last] = math.sqrt(max(remainder, _RIDGE * column[last]))


@kernel
def _shrink_factor(factor: Doubles, dropped: int, size: int) -> None:
    """Remove a column, and restore the triangle with Givens rotations."""
    for i in range(size):
        row = factor[i, max(dropped, i - 1) : size]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(dropped, size - 1):
        upper, lower = factor[i, i : size - 1], factor[i + 1, i : size - 1]
        length = math.hypot(upper[0], lower[0])
        cos, sin = upper[0] / length, lower[0] / length
        for j in range(len(upper)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]


@kernel
def _solve_lower(factor: Doubles, vector: Doubles) -> None:
    """Divide in place by the factor's transpose."""
    for i in range(len(vector)):
        vector[i] /= factor[i, i]
        known, row, rest = vector[i], factor[i, i + 1 :], vector[i + 1 :]
        for j in range(len(rest)):
            rest[j] -= known * row[j]


@kernel
def _subtract(
    signal: Doubles, atoms: Floats, active: NDArray[np.int64], values: Doubles, residual: Floats
) -> None:
    exact = np.empty(len(signal))
    for j in range(len(signal)):
        exact[j] = signal[j]
    for i in range(len(active)):
        value, atom = values[i], atoms[active[i]]
        for j in range(len(signal)):
            exact[j] -= value * atom[j]
    for j in range(len(signal)):
        residual[j] = exact[j]


@kernel
def _dot(left: Floats, right: Floats) -> float:
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return float(total)


@kernel
def _exact_dot(left: Floats | Doubles, right: Floats | Doubles) -> float:
    total = 0.0
    for i in range(len(left)):
        total += np.float64(left[i]) * np.float64(right[i])
    return total
