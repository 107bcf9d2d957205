"""Tracking by label-consistent K-SVD codes and a kernel particle filter (Yang, Chen, Hu, Liu)."""

import functools

import numpy as np

from sparse_tracker_ros.algorithms.base import Algorithm, Estimate
from sparse_tracker_ros.algorithms.lc_ksvd.codebook import Codebook
from sparse_tracker_ros.algorithms.lc_ksvd.discriminative_template import DiscriminativeTemplate
from sparse_tracker_ros.algorithms.lc_ksvd.drawing import draw_model
from sparse_tracker_ros.algorithms.lc_ksvd.histogram_template import HistogramTemplate
from sparse_tracker_ros.algorithms.lc_ksvd.particles import Cloud, filter_particles
from sparse_tracker_ros.algorithms.lc_ksvd.settings import PRESETS, LcKsvdSettings
from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame


class LcKsvd(Algorithm):
    presets = PRESETS

    def __init__(
        self, settings: LcKsvdSettings, random: np.random.Generator, frame: Frame, region: Region
    ) -> None:
        self._settings, self._random = settings, random
        self._codebook = Codebook(settings, random, frame, region)
        self._template = (
            HistogramTemplate(settings, self._codebook, frame, region)
            if settings.template == "histogram"
            else DiscriminativeTemplate(settings, self._codebook, frame, region)
        )
        self._frames_learnt = 0
        # Kept for draw() alone.
        self._frame = frame
        self._cloud = Cloud(np.array([region], float), np.ones(1, np.float32), region)

    def locate(self, frame: Frame, around: Region) -> Estimate:
        proposal = self._template.propose(frame, around)
        likelihood = functools.partial(self._template.likelihoods, frame)
        cloud = filter_particles(self._settings, self._random, around, proposal, likelihood)
        self._frame, self._cloud = frame, cloud
        return Estimate(cloud.estimate, float(cloud.likelihoods.max()))

    def learn(self, frame: Frame, region: Region) -> None:
        self._frames_learnt += 1
        if self._frames_learnt % self._settings.update_interval == 0:
            self._template.update(frame, region)

    def draw(self) -> Pixels:
        return draw_model(self._codebook, self._frame, self._cloud)
