"""A track that knows when its target is gone: locate, judge, and only then learn."""

import itertools
import math
from collections.abc import Iterator

from sparse_tracker_ros.tracking.presence import Presence, Sighting
from sparse_tracker_ros.tracking.redetection import Redetector
from sparse_tracker_ros.tracking.scenery import Scenery
from sparse_tracker_ros.tracking.track import Track
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

# Evidence is roughly the log odds that a sighting is the target.
_SURE = 2.0  # Above this, whatever else is in view is taken not to be the target.
_ABSENT = -1.0  # What falls short of this adds up towards a loss.
_HOPELESS = -6.0  # Below this, a sighting is not even a place to look again.
_DEBT_TO_LOSE = 8.0
_SCENERY_WEIGHT = 35.0

# A claim is the evidence for a sighting that has no unbroken track behind it, less a bar.
_CLAIM_BAR = 0.5
_FAR_PENALTY = 2.5
_SHRINK_PENALTY = 15.0  # Part of a half-hidden target can pass for a small whole one.
_LEAD_WEIGHT = 15.0
_LEAST_LEAD = 0.05
_CLOSE_RIVAL = 0.6  # Past this likeness to something else, the lead must grow with it.
_WORTH_A_LOOK = -5.0
_PROOF_TO_REGAIN = 2.0

# Distances from the last trusted place, in target sizes.
_LEAP = 1.0
_FAR = 3.0

_SURVEY_PERIOD = 4
_TURNS = (0.0, 0.5, -0.5)  # In radians: a target may come back tilted.


class GuardedTrack:
    def __init__(self, track: Track, frame: Frame, region: Region) -> None:
        self._track = track
        self._presence = Presence(frame, region)
        self._redetector = Redetector(frame, region)
        self._scenery = Scenery(frame, region)
        self._region = self._trusted = region
        self._search: Iterator[Region] | None = None
        # Nothing but the shape filter would undo a wrong guess at the angle.
        self._turns = itertools.cycle(_TURNS if track.follows_shape else (0.0,))
        self._lost = False
        self._pressure = 0.0
        self._sure_frames = 0
        self._presence.learn_others(frame, self._redetector.first_survey(frame, region))

    def follow(self, frame: Frame) -> tuple[Region | None, float]:
        sighting = self._sight(frame, self._region)
        if self._claim(sighting) < 0 if self._lost else sighting.doubtful:
            sighting = self._look_elsewhere(frame, sighting)
        self._weigh(sighting)
        if not (self._lost or sighting.doubtful):
            self._trust(frame, sighting)
        else:
            self._region = self._next_guess(sighting)
        return None if self._lost else sighting.region, sighting.score

    def _sight(self, frame: Frame, around: Region) -> Sighting:
        region, strength = self._track.locate(frame, around)
        (sighting,) = self._presence.judge(frame, [region], strength)
        resemblance = self._scenery.resemblance(frame, region)
        evidence = sighting.evidence - _SCENERY_WEIGHT * resemblance
        least_lead = max(_LEAST_LEAD, sighting.verdict.rival - _CLOSE_RIVAL)
        if self._distance(region) > _LEAP and sighting.verdict.lead < least_lead:
            # It is as like something else that was in view. Better lost than on the wrong one.
            evidence = min(evidence, _ABSENT - 2 * _DEBT_TO_LOSE)
        return sighting._replace(evidence=evidence, backed=sighting.backed and resemblance == 0)

    def _distance(self, region: Region) -> float:
        return math.dist(region[:2], self._trusted[:2]) / self._trusted.size

    def _look_elsewhere(self, frame: Frame, local: Sighting) -> Sighting:
        """Search one more tile, and give the algorithm one try at its best proposal."""
        self._search = self._search or self._redetector.search(self._trusted)
        proposals = self._redetector.propose(frame, next(self._search), local.region, 0.6)
        best = max(self._presence.judge(frame, proposals), key=self._claim, default=None)
        if best is None or self._claim(best) < _WORTH_A_LOOK:
            return local
        found = self._sight(frame, best.region)
        better = self._lost or found.evidence > _SURE
        return found if better and self._claim(found) > 0 else local

    def _claim(self, sighting: Sighting) -> float:
        """Positive if a sighting with no unbroken track behind it may be the target.

        Looks change while a target is out of sight, so it counts for more that nothing else seen
        so far matches as well.
        """
        bar = _CLAIM_BAR + _FAR_PENALTY * min(self._distance(sighting.region) / _FAR, 1.0)
        bar += _SHRINK_PENALTY * max(math.log(0.9 * self._trusted.size / sighting.region.size), 0)
        return sighting.evidence + _LEAD_WEIGHT * sighting.verdict.lead - bar

    def _weigh(self, sighting: Sighting) -> None:
        """Hysteresis: the state changes once enough evidence against it has added up."""
        if self._lost:
            claim = self._claim(sighting)
            self._pressure = self._pressure + claim if claim > 0 else 0.0
        else:
            self._pressure = max(self._pressure + _ABSENT - sighting.evidence, 0.0)
        if self._pressure > (_PROOF_TO_REGAIN if self._lost else _DEBT_TO_LOSE):
            self._lost, self._pressure = not self._lost, 0.0

    def _trust(self, frame: Frame, sighting: Sighting) -> None:
        self._region = self._trusted = sighting.region
        self._search = None
        self._track.learn(frame, sighting.region)
        if self._presence.is_tainted(sighting):
            return
        self._presence.learn_target(sighting)
        self._redetector.learn(frame, sighting.region)
        self._scenery.learn(frame, sighting.region)
        if sighting.evidence > _SURE:
            self._sure_frames += 1
            if self._sure_frames % _SURVEY_PERIOD == 0:
                self._presence.learn_others(frame, self._redetector.survey(frame, sighting.region))

    def _next_guess(self, sighting: Sighting) -> Region:
        """Where to look in the next frame, when this one gave nothing to trust."""
        if self._lost and sighting.evidence < _HOPELESS:
            return self._trusted._replace(angle=self._trusted.angle + next(self._turns))
        if self._claim(sighting) > 0:
            return sighting.region
        return self._trusted._replace(x=sighting.region.x, y=sighting.region.y)
