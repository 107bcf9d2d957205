"""A template that holds a signed weight for each atom at each place on the target.

It is fitted so that, of all shifts in a wide window, only the target's scores high. The window is
coded once, and every shifted candidate shares those codes.
"""

import math
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.algorithms.lc_ksvd.codebook import Codebook
from sparse_tracker_ros.algorithms.lc_ksvd.patches import Regions, offsets
from sparse_tracker_ros.algorithms.lc_ksvd.settings import LcKsvdSettings
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.sparse.omp import Indices
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.matching import peak_offset

# Lengths are in patches.
_WINDOW = 40
_MOTION_SPREAD = 15.0
_PEAK_SPREAD = 1.1
_PEAK_EMPHASIS = 3.0
_RIDGE = 0.2
_FIRST_STEPS = 8


class _Window(NamedTuple):
    atoms: Indices
    votes: Floats
    """Each atom's share in its patch, times M of equation 2."""


class DiscriminativeTemplate:
    def __init__(
        self,
        settings: LcKsvdSettings,
        codebook: Codebook,
        frame: Frame,
        region: Region,
    ) -> None:
        self._codebook, self._rate = codebook, settings.learning_rate
        self._kernel = codebook.spatial_kernel()
        self._columns, self._rows = codebook.patches.grid
        # Atoms x places. Places run backwards, the order in which a patch votes for shifts.
        self._weights = np.zeros((len(codebook.dictionary.atoms), len(self._kernel)), np.float32)
        self._across = offsets(_WINDOW + self._columns - 1).astype(np.float32)
        self._down = offsets(_WINDOW + self._rows - 1).astype(np.float32)
        self._prior = self._bell(0.0, 0.0, _MOTION_SPREAD)
        self._centre, self._window = region, self._code_window(frame, region)
        for _ in range(_FIRST_STEPS):
            self._descend(self._bell(0.0, 0.0, _PEAK_SPREAD), 1.0)

    def propose(self, frame: Frame, around: Region) -> Region:
        """Where particles are drawn: about the likeliest of all the window's shifts."""
        self._centre, self._window = around, self._code_window(frame, around)
        scores = self._score(self._weights)
        posterior = scores * self._prior
        row, column = divmod(int(posterior.argmax()), scores.shape[1])
        if posterior[row, column] <= 0:
            return around
        across, down = peak_offset(scores, row, column)
        across, down = across + float(self._across[column]), down + float(self._down[row])
        steps = self._codebook.patches.steps
        return around.moved(across * around.width / steps[0], down * around.height / steps[1])

    def likelihoods(self, frame: Frame, regions: Regions) -> Floats:
        """Equation 2, with a product in place of the intersection."""
        codes, foreground = self._codebook.encode(frame, regions)
        return _score_candidates(codes.atoms, codes.weights * foreground, self._weights)

    def update(self, frame: Frame, region: Region) -> None:
        """One step on the window of the latest proposal, in which the target is at `region`."""
        centre, steps = self._centre, self._codebook.patches.steps
        x, y = region.x - centre.x, region.y - centre.y
        cos, sin = math.cos(centre.angle), math.sin(centre.angle)
        across = (cos * x + sin * y) * steps[0] / centre.width
        down = (cos * y - sin * x) * steps[1] / centre.height
        self._descend(self._bell(across, down, _PEAK_SPREAD), self._rate)

    def _descend(self, ideal: Floats, rate: float) -> None:
        """Steepest descent on the window's squared error. Background may score below 0."""
        ridge = _RIDGE / (self._kernel + np.float32(1e-3))
        scores = self._score(self._weights)
        emphasis = (1 + _PEAK_EMPHASIS * ideal) * ((scores > 0) | (ideal > 0.05))
        gradient = -ridge * self._weights
        _credit(*self._window, emphasis * (ideal - scores), self._columns, gradient)
        direction = gradient * self._kernel
        curvature = (np.maximum(emphasis, 0.5) * self._score(direction) ** 2).sum()
        curvature += (ridge * direction**2).sum()
        self._weights += float(rate * (gradient * direction).sum() / (curvature + 1e-9)) * direction

    def _code_window(self, frame: Frame, centre: Region) -> _Window:
        regions = np.array([centre], float)
        codes, foreground = self._codebook.encode(frame, regions, (_WINDOW, _WINDOW))
        shape = (-1, _WINDOW, _WINDOW)
        return _Window(codes.atoms.reshape(shape), (codes.weights * foreground).reshape(shape))

    def _score(self, weights: Floats) -> Floats:
        return _score_shifts(*self._window, weights, self._columns)

    def _bell(self, across: float, down: float, spread: float) -> Floats:
        # Far from its peak a bell would turn denormal, which is slow.
        x = np.exp(np.maximum(-0.5 * ((self._across - across) / spread) ** 2, -15))
        y = np.exp(np.maximum(-0.5 * ((self._down - down) / spread) ** 2, -15))
        return y[:, None] * x


@kernel
def _score_candidates(atoms: Indices, votes: Floats, weights: Floats) -> Floats:
    places = weights.shape[1]
    scores = np.zeros(atoms.shape[1] // places, np.float32)
    for step in range(len(atoms)):
        for candidate in range(len(scores)):
            total = np.float32(0)
            for place in range(places):
                i = np.uint64(candidate * places + place)
                total += votes[step, i] * weights[atoms[step, i], np.uint64(places - 1 - place)]
            scores[candidate] += total
    return scores


@kernel
def _score_shifts(atoms: Indices, votes: Floats, weights: Floats, columns: int) -> Floats:
    """The score of every candidate that overlaps the window, each patch voting for all it lies in.

    One column of patches reaches a narrow strip of scores, in which a vote is one run of memory.
    """
    steps, side, _ = atoms.shape
    places = weights.shape[1]
    scores = np.zeros((side + places // columns - 1, side + columns - 1), np.float32)
    strip = np.empty(len(scores) * columns, np.float32)
    for x in range(side):
        strip[:] = 0
        for y in range(side):
            for step in range(steps):
                atom, vote = atoms[step, y, x], votes[step, y, x]
                for place in range(places):
                    strip[np.uint64(y * columns + place)] += vote * weights[atom, place]
        for row in range(len(scores)):
            for column in range(columns):
                scores[row, np.uint64(x + column)] += strip[np.uint64(row * columns + column)]
    return scores


@kernel
def _credit(atoms: Indices, votes: Floats, errors: Floats, columns: int, gradient: Floats) -> None:
    """The transpose of `_score_shifts`: hand each shift's error back to the weights."""
    steps, side, _ = atoms.shape
    strip = np.empty(len(errors) * columns, np.float32)
    for x in range(side):
        for row in range(len(errors)):
            for column in range(columns):
                strip[np.uint64(row * columns + column)] = errors[row, np.uint64(x + column)]
        for y in range(side):
            for step in range(steps):
                atom, vote = atoms[step, y, x], votes[step, y, x]
                for place in range(gradient.shape[1]):
                    gradient[atom, place] += vote * strip[np.uint64(y * columns + place)]
