"""The follower's control law, and every rule that stops it. Times are from a steady clock."""

import dataclasses
import math
from typing import NamedTuple

from sparse_tracker_ros.settings import Settings, setting
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.position import cut_by_border

_STOP_REPEATS = 3  # A base that listens best-effort may miss one.
_LONGEST_STEP = 0.1  # Seconds. A stalled process must not save up acceleration.
_NOMINAL_FOCAL_LENGTH = 0.85  # In image widths. Without a pose it sets only the turning gain.
_DISTANCE_TOLERANCE, _BEARING_TOLERANCE = 0.03, math.radians(1)


@dataclasses.dataclass(frozen=True)
class FollowSettings(Settings):
    distance: float = setting(1.5, "Metres to keep between camera and target.", 0.05, 50)
    max_speed: float = setting(0.3, "Top speed in m/s. With 0 it only turns.", 0, 5)
    max_turn_rate: float = setting(0.8, "Top turn rate in rad/s.", 0, 5)
    max_acceleration: float = setting(0.5, "In m/s². A safety stop ignores it.", 0.01, 10)
    max_turn_acceleration: float = setting(2.0, "In rad/s². A safety stop ignores it.", 0.01, 20)
    speed_gain: float = setting(1.0, "m/s for each metre of error.", 0.01, 10)
    turn_gain: float = setting(1.5, "rad/s for each radian of error.", 0.01, 10)
    allow_reverse: bool = setting(False, "Back away, blind, from a target that is too near.")
    timeout: float = setting(0.2, "Stop after this many seconds with no detection.", 0.02, 2)
    max_age: float = setting(0.25, "Stop on a detection stamped this many seconds ago.", 0.02, 2)


class Command(NamedTuple):
    speed: float
    """m/s, forward."""
    turn_rate: float
    """rad/s, to the left."""


STOP = Command(0.0, 0.0)


class Sighting(NamedTuple):
    track_id: str
    box: Box
    position: tuple[float, float, float] | None
    """In the optical frame, if the range is known."""
    image_size: tuple[int, int] | None
    age: float
    """Seconds from the frame's stamp to now."""


class Following:
    """Tell it what the tracker reports, and ask it for a command at a steady rate."""

    def __init__(self, settings: FollowSettings) -> None:
        self.settings = settings
        self.status = "stopped: no detection yet"
        self._command = STOP
        self._stops_owed = 0
        self._commanded_at = self._seen_at = -math.inf
        self._errors: tuple[float | None, float] | None = None
        """Metres too far (None if unknown) and radians to the left. None while stopped."""
        self._had_range = False
        self._track_id: str | None = None
        self._first_sides: dict[int, float] = {}

    @property
    def silent(self) -> bool:
        """Whether the robot has been told to stop, and is now left to others."""
        return self._stops_owed == 0

    def see(self, sighting: Sighting, now: float) -> None:
        box, position, size = sighting.box, sighting.position, sighting.image_size
        if now - self._seen_at > self.settings.timeout:
            self._command = STOP  # Even if the silence was our own stall, start again from rest.
        self._seen_at = now
        if not abs(sighting.age) <= self.settings.max_age:
            self.stop("a detection's stamp is more than max_age from this node's clock")
        elif not all(map(math.isfinite, (*box, *(position or ())))) or min(box[2:]) <= 0:
            self.stop("a detection is malformed")
        elif position is not None:
            right, _, ahead = position
            self._had_range, self.status = True, "following at a set distance"
            excess = math.hypot(right, ahead) - self.settings.distance
            self._errors = (excess, -math.atan2(right, ahead))
        elif size is None:
            self.stop("there is no range, and no image yet to find the centre of")
        else:
            bearing = math.atan((0.5 - box.centre[0] / size[0]) / _NOMINAL_FOCAL_LENGTH)
            if self._had_range:
                self._errors, self.status = (None, bearing), "turning only: the range is gone"
            else:
                self._errors = (self._excess_by_size(sighting.track_id, box, size), bearing)
                self.status = "following at the target's first size"

    def stop(self, reason: str) -> None:
        """Stop at once, past the acceleration limit, until the next good sighting."""
        self._errors, self._command, self.status = None, STOP, f"stopped: {reason}"

    def command(self, now: float) -> Command | None:
        """What to send now, or None to stay silent."""
        step, self._commanded_at = min(now - self._commanded_at, _LONGEST_STEP), now
        if self._errors is not None and now - self._seen_at > self.settings.timeout:
            self.stop("the tracker is silent")
        if self._errors is not None:
            self._command = self._steer(*self._errors, step)
        if self._command != STOP:
            self._stops_owed = _STOP_REPEATS
        elif self.silent:
            return None
        else:
            self._stops_owed -= 1
        return self._command

    def _steer(self, excess: float | None, bearing: float, step: float) -> Command:
        limits = self.settings
        speed = 0.0
        if excess is not None:
            tolerance = _DISTANCE_TOLERANCE * limits.distance
            wanted = _approach(excess, tolerance, limits.speed_gain, limits.max_acceleration)
            slowest = -limits.max_speed if limits.allow_reverse else 0.0
            # Turn first towards a target that is far to the side.
            wanted = _clamp(wanted, slowest, limits.max_speed) * max(math.cos(bearing), 0.0) ** 2
            speed = _ramp(self._command.speed, wanted, limits.max_acceleration * step)
        turn = _approach(
            bearing, _BEARING_TOLERANCE, limits.turn_gain, limits.max_turn_acceleration
        )
        turn = _clamp(turn, -limits.max_turn_rate, limits.max_turn_rate)
        turn = _ramp(self._command.turn_rate, turn, limits.max_turn_acceleration * step)
        return Command(speed, turn)

    def _excess_by_size(self, track_id: str, box: Box, size: tuple[int, int]) -> float | None:
        """How much too far the target is, supposing that it was at `distance` when first seen."""
        if track_id != self._track_id:
            self._track_id, self._first_sides = track_id, {}
        # A side that the image's border cuts looks short, which would draw the robot closer.
        shrinkage = [
            self._first_sides.setdefault(axis, side) / side
            for axis, (side, cut) in enumerate(zip(box[2:], cut_by_border(box, size)))
            if not cut
        ]
        # Likewise a side that something hides: believe the one that says nearer.
        return self.settings.distance * (min(shrinkage) - 1) if shrinkage else None


def _approach(error: float, tolerance: float, gain: float, braking: float) -> float:
    """A rate in proportion to the error, but never too high to brake from in time."""
    if abs(error) <= tolerance:
        return 0.0
    return math.copysign(min(gain * abs(error), math.sqrt(braking * abs(error))), error)


def _ramp(current: float, wanted: float, most: float) -> float:
    return _clamp(wanted, current - most, current + most)


def _clamp(value: float, lowest: float, highest: float) -> float:
    return float(min(max(value, lowest), highest))
