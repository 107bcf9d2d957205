"""The paper's template: equation 2 scores by its histograms, and equation 3 adapts them."""

import math

import numpy as np

from sparse_tracker_ros.algorithms.lc_ksvd.codebook import Codebook
from sparse_tracker_ros.algorithms.lc_ksvd.patches import Regions
from sparse_tracker_ros.algorithms.lc_ksvd.settings import LcKsvdSettings
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.sparse.omp import Indices
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame


class HistogramTemplate:
    def __init__(
        self, settings: LcKsvdSettings, codebook: Codebook, frame: Frame, region: Region
    ) -> None:
        self._settings, self._codebook = settings, codebook
        regions = np.array([region], float)
        self._first = codebook.encode(frame, regions).codes.dense(len(codebook.dictionary.atoms))
        self._histograms = self._first
        self._kernel = codebook.spatial_kernel()
        self._kernel /= max(self.likelihoods(frame, regions)[0], 1.0)

    def propose(self, frame: Frame, around: Region) -> Region:
        """Where particles are drawn: about the previous state."""
        return around

    def likelihoods(self, frame: Frame, regions: Regions) -> Floats:
        """Equation 2 for each region, scaled so that the first frame scored 1."""
        codes, foreground = self._codebook.encode(frame, regions)
        return _likelihoods(codes.atoms, codes.weights, foreground, self._histograms, self._kernel)

    def update(self, frame: Frame, region: Region) -> None:
        """Equation 3."""
        settings = self._settings
        latest = self._codebook.encode(frame, np.array([region], float)).codes
        occluded = float(np.mean(latest.errors > settings.occlusion_error))
        if occluded < settings.occlusion_limit:
            adaptive = math.exp(occluded / settings.occlusion_limit - 1)
            mu = adaptive if settings.adaptive_mu else settings.mu
            self._histograms = mu * self._first + (1 - mu) * latest.dense(self._first.shape[1])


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
