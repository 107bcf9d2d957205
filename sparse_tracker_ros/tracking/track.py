"""One target from its first box on, followed on trust: locate, then learn."""

import numpy as np

from sparse_tracker_ros.algorithms.base import Algorithm, AlgorithmSettings, Estimate
from sparse_tracker_ros.algorithms.centring import Centring
from sparse_tracker_ros.algorithms.shape import ShapeFilter
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame


class Track:
    def __init__(
        self,
        algorithm: type[Algorithm],
        settings: AlgorithmSettings,
        random: np.random.Generator,
        frame: Frame,
        region: Region,
    ) -> None:
        self.frame_size, self.colour = frame.size, frame.colour
        self.algorithm = algorithm(settings, random, frame, region)
        self.follows_shape = settings.estimate_shape
        self._shape = ShapeFilter(frame, region) if settings.estimate_shape else None
        pull = settings.colour_pull
        self._centring = Centring(pull, frame, region) if pull and frame.colour else None
        self._region = region

    def follow(self, frame: Frame) -> tuple[Region | None, float]:
        """Where the target is in the next frame, or None if it is lost, and a score from 0 to 1."""
        self._region, strength = self.locate(frame, self._region)
        self.learn(frame, self._region)
        return self._region, min(max(strength, 0.0), 1.0)

    def locate(self, frame: Frame, around: Region) -> Estimate:
        region, strength = self.algorithm.locate(frame, around)
        if self._centring:
            region = self._centring.refine(frame, region)
        x = min(max(region.x, 0.0), frame.size[0])
        y = min(max(region.y, 0.0), frame.size[1])
        region = region._replace(x=x, y=y)
        return Estimate(self._shape.refine(frame, region) if self._shape else region, strength)

    def learn(self, frame: Frame, region: Region) -> None:
        if self._shape:
            self._shape.learn(frame, region)
        if self._centring:
            self._centring.learn()
        self.algorithm.learn(frame, region)
