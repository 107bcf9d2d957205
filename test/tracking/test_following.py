import math
from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparse_tracker_ros.tracking.following import STOP, Following, FollowSettings, Sighting
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.scene import PATHS, Scene

TICK = 0.02
FAR = Sighting("1", Box(100, 200, 60, 80), (-1.0, 0.0, 4.0), (640, 480), 0.03)
UNRANGED = FAR._replace(position=None)


class Run:
    def __init__(self, **settings):
        self.following, self.now = Following(FollowSettings(**settings)), 0.0

    def tick(self, sighting=None, ticks=1):
        """Return the last command."""
        for _ in range(ticks):
            self.now += TICK
            if sighting is not None:
                self.following.see(sighting, self.now)
            command = self.following.command(self.now)
        return command


@pytest.fixture
def moving():
    run = Run()
    assert min(run.tick(FAR, 50)) > 0.25
    return run


@pytest.mark.parametrize("delay_ticks", [1, 12])
@pytest.mark.parametrize("settings", [{}, {"max_speed": 2, "max_acceleration": 0.1}])
def test_it_settles_at_its_distance_without_overshoot_then_falls_silent(delay_ticks, settings):
    scene, run = Scene(64, 48, [(0, 4.0, 1.5, 0.0)]), Run(**settings)
    seen = deque(maxlen=delay_ticks)
    for _ in range(800):
        seen.append(scene.viewpoint.to_optical(np.array([4.0, 1.5, 0.0])).tolist())
        command = run.tick(FAR._replace(position=seen[0]))
        scene.drive(*(command or STOP), TICK)
    right, _, ahead = seen[-1]
    assert math.hypot(right, ahead) == pytest.approx(1.5, rel=0.05)
    assert abs(math.degrees(math.atan2(right, ahead))) < 2
    assert command is None


def test_with_no_range_it_keeps_the_first_size():
    scene, run = Scene(160, 120, PATHS["walk"]), Run()
    first = scene.render(0).box
    for tick in range(600):
        box = scene.render(tick * TICK).box
        scene.drive(*(run.tick(Sighting("1", box, None, scene.size, 0)) or STOP), TICK)
    assert scene.viewpoint.x > 0.5
    assert box.height == pytest.approx(first.height, rel=0.06)
    assert box.centre[0] == pytest.approx(80, abs=4)


def test_a_new_track_has_its_own_first_size():
    run, smaller = Run(), UNRANGED._replace(box=Box(100, 200, 30, 40))
    run.tick(UNRANGED)
    assert run.tick(smaller, 50).speed > 0
    assert run.tick(smaller._replace(track_id="2"), 50).speed == 0


@pytest.mark.parametrize("box", [Box(0, 200, 30, 80), Box(0, 0, 30, 40), Box(100, 200, 30, 80)])
def test_a_target_that_is_cut_off_does_not_draw_the_robot_forward(box):
    run = Run()
    run.tick(UNRANGED)
    command = run.tick(UNRANGED._replace(box=box), 20)
    assert command.speed == 0 < command.turn_rate


def test_it_reverses_only_if_allowed():
    near = FAR._replace(position=(0.0, 0.0, 0.5))
    assert Run().tick(near, 50) is None
    assert Run(allow_reverse=True).tick(near, 50) == (-0.3, 0)


def test_it_only_turns_once_a_range_that_it_had_is_gone(moving):
    command = moving.tick(UNRANGED)
    assert command.speed == 0 < command.turn_rate
    for track in "12":
        moving.tick(UNRANGED._replace(track_id=track))
        assert moving.tick(Sighting(track, Box(100, 200, 6, 8), None, (640, 480), 0), 20).speed == 0
    assert moving.tick(FAR).speed > 0


@pytest.mark.parametrize(
    "changes",
    [
        {"age": 0.3},
        {"age": -5.0},
        {"position": (math.nan, 0.0, 4.0)},
        {"position": (0.0, 0.0, math.inf)},
        {"box": Box(100, 200, 0, 0)},
        {"position": None, "image_size": None},
    ],
)
def test_a_stale_or_unusable_detection_stops_it_at_once(moving, changes):
    assert moving.tick(FAR._replace(**changes)) == STOP


def test_after_a_stop_it_falls_silent_and_resumes_gently(moving):
    moving.following.stop("lost")
    assert [moving.tick() for _ in range(50)] == [STOP] * 3 + [None] * 47
    assert moving.tick(FAR) == pytest.approx((0.5 * TICK, 2.0 * TICK))


def test_silence_stops_it_within_a_quarter_of_a_second(moving):
    assert moving.tick(ticks=9) != STOP
    assert moving.tick(ticks=3) == STOP


def test_after_its_own_stall_it_starts_from_rest(moving):
    moving.now += 10
    assert moving.tick(FAR).speed <= 0.05


NUMBERS = st.floats() | st.floats(0, 600)
SIGHTINGS = st.builds(
    Sighting,
    st.sampled_from("12"),
    st.builds(Box, NUMBERS, NUMBERS, NUMBERS, NUMBERS),
    st.none() | st.tuples(NUMBERS, NUMBERS, NUMBERS),
    st.just((640, 480)),
    st.just(0.0),
)


@given(st.lists(st.none() | st.just(FAR) | SIGHTINGS, max_size=12))
def test_no_input_breaks_the_limits(sightings):
    run, last = Run(), STOP
    run.tick()
    for sighting in sightings:
        for _ in range(8):
            command = run.tick(sighting) or STOP
            assert 0 <= command.speed <= min(0.3, last.speed + 0.5 * TICK + 1e-9)
            assert abs(command.turn_rate) <= 0.8
            assert command == STOP or abs(command.turn_rate - last.turn_rate) <= 2 * TICK + 1e-9
            last = command
