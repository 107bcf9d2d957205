"""The dictionary of equation 1, and the sparse coefficient histograms that it gives regions."""

from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.algorithms.lc_ksvd.patches import (
    GradientPatches,
    GreyPatches,
    Grid,
    Regions,
    offsets,
)
from sparse_tracker_ros.algorithms.lc_ksvd.settings import LcKsvdSettings
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.sparse.label_consistent import label_consistent_ksvd
from sparse_tracker_ros.sparse.omp import Indices, MatchingPursuit, SparseCodes
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

_BORDER_RINGS = 3
_ITERATIONS = 3
_FAINT_CODE = 1.0  # Added to a code's total, so that a faint patch's shares stay small.


class Histograms(NamedTuple):
    """The patches of one or more regions: region by region, then row by row."""

    codes: SparseCodes
    """A patch's weights are its atoms' shares, or all 0 if it is occluded."""
    foreground: Floats
    """M of equation 2: from 0 to 1, how much the classifier takes a patch for the target."""


class Codebook:
    def __init__(
        self, settings: LcKsvdSettings, random: np.random.Generator, frame: Frame, region: Region
    ) -> None:
        """Learn from the patches on the target, and from those along its border."""
        self._settings = settings
        grey = settings.patches == "grey"
        self.patches = GreyPatches() if grey else GradientPatches(frame, region)
        columns, rows = self.patches.grid
        bordered = (columns + 2 * _BORDER_RINGS, rows + 2 * _BORDER_RINGS)
        patches = self.patches.cut(frame, np.array([region], float), bordered)[0]
        inside = np.pad(np.ones((rows, columns), bool), _BORDER_RINGS)
        target, border = patches[inside], random.permutation(patches[~inside])
        self.dictionary = label_consistent_ksvd(
            [target, border[: len(target)]],
            settings.atoms_per_class,
            settings.sparsity,
            random,
            alpha=settings.alpha,
            beta=settings.beta,
            iterations=_ITERATIONS,
            positive=True,
        )
        self._pursuit = MatchingPursuit(self.dictionary.atoms, settings.sparsity, positive=True)

    def spatial_kernel(self) -> Floats:
        """k of equation 2 for a candidate's patches."""
        across, down = (
            np.exp(-0.5 * (offsets(count) / (steps * self._settings.kernel_width)) ** 2)
            for count, steps in zip(self.patches.grid, self.patches.steps)
        )
        return np.outer(down, across).astype(np.float32).ravel()

    def encode(self, frame: Frame, regions: Regions, grid: Grid | None = None) -> Histograms:
        """Code each region on a candidate's grid, or on a larger one about its centre."""
        patches = self.patches.cut(frame, regions, grid or self.patches.grid)
        codes = self._pursuit.encode(patches.reshape(-1, patches.shape[-1]))
        foreground = _classify(codes.atoms, codes.weights, self.dictionary.classifier)
        _to_shares(codes.weights, codes.errors, self._settings.occlusion_error)
        return Histograms(codes, foreground)


@kernel
def _classify(atoms: Indices, weights: Floats, classifier: Floats) -> Floats:
    """The cosine between each code's two class scores and (1, 0), clipped at 0."""
    count = atoms.shape[1]
    target, border = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for step in range(len(atoms)):
        for i in range(count):
            target[i] += classifier[atoms[step, i], 0] * weights[step, i]
            border[i] += classifier[atoms[step, i], 1] * weights[step, i]
    for i in range(count):
        length = np.sqrt(target[i] * target[i] + border[i] * border[i] + np.float32(1e-12))
        target[i] = max(target[i] / length, np.float32(0))
    return target


@kernel
def _to_shares(weights: Floats, errors: Floats, occlusion_error: float) -> None:
    """Make each code a histogram, and empty it if the patch reconstructs badly."""
    totals = np.full(len(errors), _FAINT_CODE, np.float32)
    for step in range(len(weights)):
        for i in range(len(errors)):
            totals[i] += abs(weights[step, i])
    for step in range(len(weights)):
        for i in range(len(errors)):
            share = abs(weights[step, i]) / totals[i]
            weights[step, i] = share if errors[i] <= occlusion_error else np.float32(0)
