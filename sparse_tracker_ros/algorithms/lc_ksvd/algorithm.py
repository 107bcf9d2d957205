"""Tracking by label-consistent K-SVD codes and a kernel particle filter (Yang, Chen, Hu, Liu)."""

import cv2
import numpy as np

from sparse_tracker_ros.algorithms.base import Algorithm, Estimate
from sparse_tracker_ros.algorithms.lc_ksvd.codebook import BORDER, Codebook, Histograms
from sparse_tracker_ros.algorithms.lc_ksvd.particles import Regions, filter_particles
from sparse_tracker_ros.algorithms.lc_ksvd.patches import grey_patches
from sparse_tracker_ros.algorithms.lc_ksvd.settings import PRESETS, LcKsvdSettings
from sparse_tracker_ros.algorithms.lc_ksvd.template import Template
from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame


class LcKsvd(Algorithm):
    presets = PRESETS

    def __init__(
        self, settings: LcKsvdSettings, random: np.random.Generator, frame: Frame, region: Region
    ) -> None:
        self._settings, self._random = settings, random
        regions = np.array([region], float)
        self._codebook = Codebook(settings, random, grey_patches(frame, regions, BORDER)[0])
        self._template = Template(settings, self._encode(frame, regions))
        self._frames = 0

    def locate(self, frame: Frame, around: Region) -> Estimate:
        cloud = filter_particles(
            self._settings,
            self._random,
            around,
            lambda regions: self._template.likelihoods(self._encode(frame, regions)),
        )
        return Estimate(cloud.mode, float(cloud.likelihoods.max()))

    def learn(self, frame: Frame, region: Region) -> None:
        self._frames += 1
        if self._frames % self._settings.update_interval == 0:
            self._template.update(self._encode(frame, np.array([region], float)))

    def draw(self) -> Pixels:
        grey = np.clip(128 + 300 * self._codebook.atoms, 0, 255).astype(np.uint8)
        return cv2.cvtColor(grey.repeat(4, axis=0).repeat(4, axis=1), cv2.COLOR_GRAY2BGR)

    def _encode(self, frame: Frame, regions: Regions) -> Histograms:
        return self._codebook.encode(grey_patches(frame, regions))
