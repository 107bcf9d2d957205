"""Is this region the target? The answer comes from a memory that the algorithm cannot drag along."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.tracking.appearance import Describer, Gallery, Look
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

_W = (6.3, 6.5, 7.9, 13.7, 5.3, 5.2, 2.2)
_NOVELTY = 0.68
_RECENT = 0.1
_USUAL = 0.05
_GUARD = 2.0
_FIRST = 0.8
_CLIP = 1.0


class Sighting(NamedTuple):
    region: Region
    evidence: float
    """The log odds that the target is there."""
    lead: float
    """How much more it resembles the target than anything else that was seen beside the target."""
    look: Look
    recent: float
    colour: float
    pattern: float


class Presence:
    def __init__(self, frame: Frame, region: Region) -> None:
        self._describer = Describer(region)
        (first,) = self._describer.describe(frame, [region])
        self._target = Gallery(32, first, keep_first=True)
        self._others = Gallery(48, first)
        self._recent_pattern = first.pattern.copy()
        self._usual_recent, self._usual_colour, self._usual_sharpness = _FIRST, 1.0, first.sharpness
        self._count = 0

    def judge(self, frame: Frame, regions: Sequence[Region]) -> list[Sighting]:
        return list(map(self._judge, regions, self._describer.describe(frame, regions)))

    def _judge(self, region: Region, look: Look) -> Sighting:
        patterns, colours = self._target.compare(look)
        other_patterns, other_colours = self._others.compare(look)
        pattern, colour = float(patterns.max()), float(colours.max())
        length = math.sqrt(self._recent_pattern @ self._recent_pattern + 1e-6)
        recent = float(self._recent_pattern @ look.pattern) / length
        evidence = (
            _W[0]
            + _W[1] * pattern
            + _W[2] * (recent - self._usual_recent)
            + _W[3] * max(colour - self._usual_colour, -_CLIP)
            + _W[4] * min(look.sharpness - self._usual_sharpness, 0.0)
            - _W[5] * float(other_colours.max())
            - _W[6] * float(other_patterns.max())
        )
        lead = float((patterns * colours).max() - (other_patterns * other_colours).max())
        return Sighting(region, evidence, lead, look, recent, colour, pattern)

    def learn_target(self, sighting: Sighting) -> None:
        self._count += 1
        rate = max(_USUAL, 1 / (self._count + 1))
        self._usual_recent += rate * (sighting.recent - self._usual_recent)
        self._usual_colour += rate * (sighting.colour - self._usual_colour)
        self._usual_sharpness += _RECENT * (sighting.look.sharpness - self._usual_sharpness)
        self._recent_pattern += _RECENT * (sighting.look.pattern + 1e-12 - self._recent_pattern)
        if sighting.evidence > _GUARD:
            self._target.remember(sighting.look, _NOVELTY)

    def learn_others(self, frame: Frame, regions: Sequence[Region]) -> None:
        for look in self._describer.describe(frame, regions):
            self._others.remember(look, 0.9)
