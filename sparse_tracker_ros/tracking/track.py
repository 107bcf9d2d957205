"""One target from its first box on: locate, judge, learn."""

import math

import numpy as np

from sparse_tracker_ros.algorithms.base import Algorithm, AlgorithmSettings
from sparse_tracker_ros.algorithms.shape import ShapeFilter
from sparse_tracker_ros.tracking.presence import Presence, Sighting
from sparse_tracker_ros.tracking.redetection import Redetector
from sparse_tracker_ros.vision.boxes import MIN_BOX_SIDE, Region
from sparse_tracker_ros.vision.frame import Frame

_LEARN = -1.0
_DOUBT = 1.0
_DEBT = 8.0
_NEUTRAL = -1.0
_NEAR = 1.0
_FAR = 3.0
_PROOF = 2.0
_LEAD = 0.1
_TRY = -4.0
_SURVEY = 8
_ANCHOR = False
_LOG = None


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
        self._region = self._last = region
        self._detect = settings.detect_loss
        if self._detect:
            self._presence = Presence(frame, region)
            self._redetector = Redetector(frame, region)
            self._lost, self._debt, self._proof, self._count = False, 0.0, 0.0, 0
            self._tiles = None
            self._survey = self._redetector.tiles(frame.size, region)
            self._presence.learn_others(frame, [self._beside(region, i) for i in range(8)])
            self._look_round(frame, region)

    def _beside(self, region, i):
        t = 2.4 * i
        k = (1 + i * 0.618 % 1) / max(abs(math.cos(t)), abs(math.sin(t)))
        return region.moved(k * math.cos(t) * region.width, k * math.sin(t) * region.height)

    def _look_round(self, frame, region):
        tile = region if self._count % (2 * _SURVEY) == 0 else region._replace(**dict(zip("xy", next(self._survey))))
        others = [r for r in self._redetector.propose(frame, tile) if r.box.iou(region.box) < 0.1]
        if others:
            self._presence.learn_others(frame, others[:3])

    def _locate(self, frame: Frame, around: Region) -> tuple[Region, float]:
        region, strength = self.algorithm.locate(frame, around)
        width, height = frame.size
        region = region._replace(x=min(max(region.x, 0.0), width), y=min(max(region.y, 0.0), height))
        if self._shape:
            refined = self._shape.refine(frame, region)
            if min(refined[2:4]) > MIN_BOX_SIDE and refined.width < 1.2 * width and refined.height < 1.2 * height:
                region = refined
        return region, strength

    def _learn(self, frame: Frame, region: Region) -> None:
        if self._shape:
            self._shape.learn(frame, region)
        self.algorithm.learn(frame, region)

    def _sight(self, frame, around):
        return self._presence.judge(frame, [self._locate(frame, around)[0]])[0]

    def _surplus(self, s: Sighting) -> float:
        last = self._last
        far = min(math.hypot(s.region.x - last.x, s.region.y - last.y) / last.size / 3, 1.0)
        if s.lead < _LEAD * far - 0.1 * (1 - far):
            return min(s.evidence - _FAR, -1.0)
        return s.evidence - _NEAR - far * (_FAR - _NEAR)

    def follow(self, frame: Frame) -> tuple[Region | None, float]:
        if not self._detect:
            self._region, strength = self._locate(frame, self._region)
            self._learn(frame, self._region)
            return self._region, min(max(strength, 0.0), 1.0)
        s = self._sight(frame, self._region)
        stale = False
        if s.evidence < _DOUBT or self._lost and self._surplus(s) < 0:
            self._tiles = self._tiles or self._redetector.tiles(frame.size, self._last)
            proposals = self._redetector.propose(frame, next(self._tiles))
            proposals = [r for r in proposals if r.box.iou(s.region.box) < 0.6]
            if proposals:
                best = max(self._presence.judge(frame, proposals), key=self._surplus)
                if self._surplus(best) > _TRY:
                    other = self._sight(frame, best.region)
                    stale = True
                    if self._surplus(other) > 0 and (self._lost or other.evidence > s.evidence + 2):
                        s, stale = other, False
        if self._lost:
            surplus = self._surplus(s)
            self._proof = self._proof + surplus if surplus > 0 else 0.0
            if self._proof > _PROOF:
                self._lost, self._debt = False, 0.0
        else:
            self._debt = max(self._debt + _NEUTRAL - s.evidence, 0.0)
            if self._debt > _DEBT:
                self._lost, self._proof = True, 0.0
        if _LOG is not None:
            _LOG.append((s, self._lost))
        if not self._lost and s.evidence > _LEARN:
            self._region = self._last = s.region
            if s.evidence >= _DOUBT:
                self._tiles = None
            if stale:
                self.algorithm.locate(frame, s.region)
            self._learn(frame, s.region)
            self._presence.learn_target(s)
            self._redetector.learn(frame, s.region)
            self._count += 1
            if s.evidence > 2:
                if self._count % 4 == 0:
                    self._presence.learn_others(frame, [self._beside(s.region, self._count // 2 + i) for i in range(2)])
                if self._count % _SURVEY == 0:
                    self._look_round(frame, s.region)
        elif self._lost and self._proof > 0:
            self._region = s.region
        elif self._lost and (_ANCHOR or s.evidence < -4):
            self._region = self._last
        else:
            self._region = self._last._replace(x=s.region.x, y=s.region.y)
        score = 1 / (1 + math.exp(-s.evidence / 2))
        return (None if self._lost else s.region), score
