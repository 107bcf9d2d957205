"""The learnt dictionary, and the sparse coefficient histograms that it gives patches."""

from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.algorithms.lc_ksvd.patches import GRID
from sparse_tracker_ros.algorithms.lc_ksvd.settings import LcKsvdSettings
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.sparse.label_consistent import label_consistent_ksvd
from sparse_tracker_ros.sparse.omp import Indices, MatchingPursuit, SparseCodes

BORDER = 3
"""Rings of patches round the target that serve as background. The inner two overlap its edge."""
_ITERATIONS = 3
_POSITIVE = True
_FLOOR = 1e-6
_M = 0.0


class Histograms(NamedTuple):
    codes: SparseCodes
    """A patch's weights are shares that sum to 1, or all 0 if it is occluded."""
    foreground: Floats
    """M of equation 2: the cosine between a patch's class scores and the target's class."""


class Codebook:
    def __init__(
        self, settings: LcKsvdSettings, random: np.random.Generator, patches: Floats
    ) -> None:
        """Learn equation 1 from a grid of patches that covers the target and its border."""
        inside = np.pad(np.ones((GRID, GRID), bool), BORDER)
        target, border = patches[inside], random.permutation(patches[~inside])[: GRID**2]
        learnt = label_consistent_ksvd(
            [target, border],
            settings.atoms_per_class,
            settings.sparsity,
            random,
            alpha=settings.alpha,
            beta=settings.beta,
            iterations=_ITERATIONS,
            positive=_POSITIVE,
        )
        self.atoms, self.classifier = learnt.atoms, np.ascontiguousarray(learnt.classifier)
        self._pursuit = MatchingPursuit(self.atoms, settings.sparsity, positive=_POSITIVE)
        self._occlusion_error = settings.occlusion_error

    def encode(self, patches: Floats) -> Histograms:
        codes = self._pursuit.encode(patches.reshape(-1, patches.shape[-1]))
        foreground = _classify(codes.atoms, codes.weights, self.classifier, _M)
        _to_shares(codes.weights, codes.errors, self._occlusion_error, _FLOOR)
        return Histograms(codes, foreground)


@kernel
def _classify(atoms: Indices, weights: Floats, classifier: Floats, low: float) -> Floats:
    count = atoms.shape[1]
    target, border = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for step in range(len(atoms)):
        for i in range(count):
            target[i] += classifier[atoms[step, i], 0] * weights[step, i]
            border[i] += classifier[atoms[step, i], 1] * weights[step, i]
    for i in range(count):
        length = np.sqrt(target[i] * target[i] + border[i] * border[i] + np.float32(1e-12))
        target[i] = max(target[i] / length, np.float32(low))
    return target


@kernel
def _to_shares(weights: Floats, errors: Floats, occlusion_error: float, floor: float) -> None:
    totals = np.full(len(errors), floor, np.float32)
    for step in range(len(weights)):
        for i in range(len(errors)):
            totals[i] += abs(weights[step, i])
    for step in range(len(weights)):
        for i in range(len(errors)):
            share = abs(weights[step, i]) / totals[i]
            weights[step, i] = share if errors[i] <= occlusion_error else np.float32(0)
