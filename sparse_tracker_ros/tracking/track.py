"""One target from its first box on: locate, judge, learn."""

import numpy as np

from sparse_tracker_ros.algorithms.base import Algorithm, AlgorithmSettings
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
        self._shape = ShapeFilter(frame, region) if settings.estimate_shape else None
        self._region = region

    def follow(self, frame: Frame) -> tuple[Region | None, float]:
        region, strength = self.algorithm.locate(frame, self._region)
        width, height = frame.size
        self._region = region._replace(
            x=min(max(region.x, 0.0), width), y=min(max(region.y, 0.0), height)
        )
        if self._shape:
            refined = self._shape.refine(frame, self._region)
            if min(refined[2:4]) > 4 and refined.width < 1.2 * width and refined.height < 1.2 * height:
                self._region = refined
            self._shape.learn(frame, self._region)
        self.algorithm.learn(frame, self._region)
        return self._region, min(max(strength, 0.0), 1.0)
