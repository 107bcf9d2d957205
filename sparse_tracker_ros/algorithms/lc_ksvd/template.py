"""The target's sparse coefficient histograms: equation 2 scores by them, equation 3 adapts them."""

import math

import numpy as np

from sparse_tracker_ros.algorithms.lc_ksvd.codebook import Histograms
from sparse_tracker_ros.algorithms.lc_ksvd.patches import GRID
from sparse_tracker_ros.algorithms.lc_ksvd.settings import LcKsvdSettings
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.sparse.omp import Indices


class Template:
    def __init__(self, settings: LcKsvdSettings, first: Histograms) -> None:
        self._settings = settings
        self._first = first.codes.dense(2 * settings.atoms_per_class)
        self.histograms = self._first
        offsets = (np.arange(GRID) - (GRID - 1) / 2) / (GRID + 2)
        bell = np.exp(-0.5 * (offsets / settings.kernel_width) ** 2)
        self._kernel = np.outer(bell, bell).astype(np.float32).ravel()
        self._kernel /= max(self.likelihoods(first)[0], 1.0)

    def likelihoods(self, candidates: Histograms) -> Floats:
        """Equation 2 for each candidate, scaled so that the first frame scored 1."""
        codes, foreground = candidates
        return _likelihoods(codes.atoms, codes.weights, foreground, self.histograms, self._kernel)

    def update(self, latest: Histograms) -> None:
        """Equation 3."""
        settings = self._settings
        occluded = float(np.mean(latest.codes.errors > settings.occlusion_error))
        if occluded < settings.occlusion_limit:
            adaptive = math.exp(occluded / settings.occlusion_limit - 1)
            mu = adaptive if settings.adaptive_mu else settings.mu
            self.histograms = mu * self._first + (1 - mu) * latest.codes.dense(self._first.shape[1])


@kernel
def _likelihoods(
    atoms: Indices, shares: Floats, foreground: Floats, template: Floats, spatial: Floats
) -> Floats:
    patches = len(spatial)
    likelihoods = np.zeros(len(foreground) // patches, np.float32)
    for step in range(len(atoms)):
        for candidate in range(len(likelihoods)):
            total = np.float32(0)
            for patch in range(patches):
                i = np.uint64(candidate * patches + patch)
                common = min(shares[step, i], template[patch, atoms[step, i]])
                total += spatial[patch] * foreground[i] * common
            likelihoods[candidate] += total
    return likelihoods
