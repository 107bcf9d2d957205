"""Is this region the target? The answer comes from a memory that no algorithm drags along."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.tracking.appearance import Describer, Look
from sparse_tracker_ros.tracking.gallery import Gallery, Verdict
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

# What each signal adds to the evidence.
_BIAS = -3.0
_VOTE_WEIGHT = 8.0
_LEAD_WEIGHT = 7.0
_BLUR_WEIGHT = 4.0
_RECENT_WEIGHT = 5.5
_STRENGTH_WEIGHT = 3.0
_OUTSIDE_WEIGHT = 40.0

_BACKING_STRENGTH = 0.5
_DOUBTFUL_IF_BACKED = -3.0
_CLEAR_STRENGTH = 0.75
_LOPSIDED = 0.3
_FIRST_VOTE = 0.7
_UNKNOWN_STRENGTH = 0.6
_USUAL_RATE = 0.08
_RECENT_RATE = 0.15
_LEAST_CONTRAST = 1.5  # Standard deviation, in grey levels.


class Sighting(NamedTuple):
    region: Region
    evidence: float
    """Roughly, the log odds that this is the target."""
    look: Look
    verdict: Verdict
    strength: float
    backed: bool
    """The algorithm responds nearly as usual, so a weak match may be a change of looks."""

    @property
    def doubtful(self) -> bool:
        return self.evidence < (_DOUBTFUL_IF_BACKED if self.backed else 0.0)

    @property
    def score(self) -> float:
        return 1 / (1 + math.exp(-self.evidence / 2))


class Presence:
    def __init__(self, frame: Frame, region: Region) -> None:
        if frame.sample(region.scaled(1.2), 32, 32).std(axis=(1, 2)).max() < _LEAST_CONTRAST:
            raise ValueError(
                "box ({:g}, {:g}, {:g}, {:g}) is featureless: ".format(*region.box)
                + "it must hold some texture, or the outline of an object"
            )
        self._describer = Describer(region)
        (first,) = self._describer.describe(frame, [region])
        self._gallery = Gallery(first.vector)
        self._recent = first.vector.copy()
        self._usual_vote = _FIRST_VOTE
        self._usual_sharpness = first.sharpness
        self._usual_strength = 0.0
        self._learnt = 0

    def judge(
        self, frame: Frame, regions: Sequence[Region], strength: float | None = None
    ) -> list[Sighting]:
        """Weigh each region. `strength` is the algorithm's response, if it has been asked."""
        if strength is None:
            strength = _UNKNOWN_STRENGTH * self._usual_strength
        usual = self._usual_strength
        relative_strength = min(max(strength / usual, 0.0), 1.2) if usual > 0 else 1.0
        backed = relative_strength > _BACKING_STRENGTH
        sightings = []
        for region, look in zip(regions, self._describer.describe(frame, regions), strict=True):
            verdict = self._gallery.consult(look.vector)
            recent = float(self._recent @ look.vector / np.linalg.norm(self._recent))
            inside = region.box.clipped(*frame.size).area / region.box.area
            evidence = (
                _BIAS
                + _VOTE_WEIGHT * (verdict.vote - self._usual_vote)
                + _LEAD_WEIGHT * verdict.lead
                - _BLUR_WEIGHT * max(self._usual_sharpness - look.sharpness, 0.0)
                + _RECENT_WEIGHT * recent
                + _STRENGTH_WEIGHT * relative_strength
                - _OUTSIDE_WEIGHT * max(0.7 - inside, 0.0)
            )
            sightings.append(Sighting(region, evidence, look, verdict, strength, backed))
        return sightings

    def is_tainted(self, sighting: Sighting) -> bool:
        """Whether something else may be in the box, so that its look must not be remembered.

        A change of pose touches the whole target. An occluder comes in from one side.
        """
        lopsided = self._describer.lopsidedness(sighting.look.vector, self._recent) > _LOPSIDED
        weak = sighting.strength < _CLEAR_STRENGTH * self._usual_strength
        return sighting.verdict.lead < 0 or (lopsided and weak)

    def learn_target(self, sighting: Sighting) -> None:
        self._learnt += 1
        rate = max(_USUAL_RATE, 1 / (self._learnt + 1))
        self._usual_vote += rate * (sighting.verdict.vote - self._usual_vote)
        self._usual_sharpness += rate * (sighting.look.sharpness - self._usual_sharpness)
        rate = max(_USUAL_RATE, 1 / self._learnt)
        self._usual_strength += rate * (sighting.strength - self._usual_strength)
        # The tiny addend keeps unused bins from decaying into denormals, which are slow.
        self._recent += _RECENT_RATE * (sighting.look.vector + 1e-12 - self._recent)
        self._gallery.add_view(sighting.look.vector)

    def learn_others(self, frame: Frame, regions: Sequence[Region]) -> None:
        """Remember things that are not the target, since the target is seen elsewhere."""
        for look in self._describer.describe(frame, regions):
            self._gallery.add_other(look.vector)
