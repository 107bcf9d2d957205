"""Every way to disappear and come back, for every algorithm."""

import cv2
import numpy as np
import pytest
from staged import SIDE, Stage, box_at, is_on, texture

from sparse_tracker_ros import Tracker
from sparse_tracker_ros.algorithms import ALGORITHMS
from sparse_tracker_ros.tracking.presence import Presence
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.scene import Scene

MIDDLE = (290, 200)


@pytest.fixture(params=list(ALGORITHMS))
def tracker(request):
    return Tracker(request.param)


def play(tracker, stage, places, *in_front):
    return [tracker.update(stage.frame(place, *in_front)) for place in places]


def test_a_removed_target_is_lost_at_once_and_found_where_it_was(tracker):
    stage = Stage()
    held = play(stage.start(tracker, MIDDLE), stage, [MIDDLE])[0]
    gone = play(tracker, stage, [None] * 60)
    assert all(result.box is None and result.state == "lost" for result in gone[2:])
    assert max(result.score for result in gone) < 0.5 < held.score
    assert all(is_on(result, MIDDLE, 0.8) for result in play(tracker, stage, [MIDDLE] * 5)[1:])


def test_nothing_is_learnt_while_the_target_is_gone(tracker):
    stage = Stage()
    stage.start(tracker, MIDDLE)
    learnt = []
    tracker._track.algorithm.learn = lambda frame, region: learnt.append(region)
    play(tracker, stage, [None] * 20)
    assert not learnt
    play(tracker, stage, [MIDDLE] * 5)
    assert learnt


@pytest.mark.parametrize("step", [(-6, 0), (6, 0), (0, -6), (0, 6)])
def test_a_target_that_slides_out_is_lost(tracker, step):
    stage = Stage(1)
    stage.start(tracker, MIDDLE)
    for count in range(80):
        place = (MIDDLE[0] + count * step[0], MIDDLE[1] + count * step[1])
        result = tracker.update(stage.frame(place))
        shown = box_at(place).clipped(640, 480)
        if shown.area == box_at(place).area:
            assert is_on(result, place)
        elif shown.area == 0:
            assert result.box is None
        elif result.box:
            assert result.box.intersection(shown).area > 0.3 * result.box.area
    assert result.box is None


def test_it_leaves_on_the_left_and_returns_on_the_right(tracker):
    stage = Stage(2)
    stage.start(tracker, (100, 200))
    assert play(tracker, stage, [(x, 200) for x in range(100, -150, -6)])[-1].box is None
    places = [(x, 260) for x in range(650, 400, -5)]
    results = play(tracker, stage, places)
    assert all(map(is_on, results[-15:], places[-15:]))


@pytest.mark.parametrize("scale", [0.6, 1.6])
def test_it_returns_elsewhere_at_another_size(tracker, scale):
    stage = Stage(3)
    play(stage.start(tracker, MIDDLE), stage, [None] * 5)
    resized = cv2.resize(stage.target, None, fx=scale, fy=scale)
    result = play(tracker, stage, [None] * 40, (resized, (60, 70)))[-1]
    assert result.box.iou(type(result.box)(60, 70, *resized.shape[1::-1])) > 0.7


@pytest.mark.parametrize("degrees", [-40, 40])
def test_it_returns_tilted(tracker, degrees):
    stage = Stage(3)
    play(stage.start(tracker, MIDDLE), stage, [None] * 5)
    centre = box_at(MIDDLE).centre
    tilt = cv2.getRotationMatrix2D(centre, degrees, 1)
    for _ in range(20):
        result = tracker.update(cv2.warpAffine(stage.frame(MIDDLE), tilt, (640, 480)))
    assert is_on(result, MIDDLE, 0.7)


@pytest.mark.parametrize("away", [5, 6, 7])
def test_with_no_shape_filter_a_round_target_returns_in_its_first_box(away):
    wall = np.full((480, 640, 3), 90, np.uint8)
    image = cv2.circle(wall.copy(), (320, 240), 18, (0, 0, 255), cv2.FILLED)
    tracker = Tracker("sparse_cf", estimate_shape=False)
    tracker.init(image, (300, 205, 40, 70))
    for frame in [image] * 10 + [wall] * away + [image] * 5:
        box = tracker.update(frame).box
    assert box[2:] == pytest.approx((40, 70))


@pytest.mark.parametrize("shift", [(-32, 0), (32, 0), (0, -40), (0, 40)])
def test_a_half_covered_look_is_tainted_and_a_wholly_changed_one_is_not(shift):
    stage, region = Stage(), Region.of(box_at(MIDDLE))
    presence = Presence(Frame(stage.frame(MIDDLE)), region)

    def sight(strength, *in_front):
        return presence.judge(Frame(stage.frame(MIDDLE, *in_front)), [region], strength)[0]

    presence.learn_target(sight(1.0))
    cover = (texture(7, *SIDE), np.add(MIDDLE, shift))
    changed = (cv2.addWeighted(stage.target, 0.5, cover[0], 0.5, 0), MIDDLE)
    assert presence.is_tainted(sight(0.6, cover))
    assert not presence.is_tainted(sight(0.6, changed))


@pytest.mark.parametrize("seed", range(3))
def test_it_passes_behind_a_textured_occluder(tracker, seed):
    stage = Stage(seed)
    screen = (texture(50 + seed, 150, 300), (250, 100))
    stage.start(tracker, (120, 200), screen)
    places = [(x, 200) for x in range(120, 500, 3)]
    results = play(tracker, stage, places, screen)
    hidden = [r for r, (x, _) in zip(results, places, strict=True) if 256 <= x <= 400 - SIDE[0]]
    assert all(result.box is None for result in hidden)
    assert all(map(is_on, results[-20:], places[-20:]))


@pytest.mark.parametrize("likeness", [0.7, 1.0])
@pytest.mark.parametrize("place", [(400, 210), (40, 380)])
def test_a_look_alike_that_was_in_view_is_never_taken(tracker, likeness, place):
    stage = Stage(4)
    twin = (cv2.addWeighted(stage.target, likeness, texture(9, *SIDE), 1 - likeness, 0), place)
    stage.start(tracker, MIDDLE, twin)
    assert all(result.box is None for result in play(tracker, stage, [None] * 60, twin)[2:])
    assert is_on(play(tracker, stage, [MIDDLE] * 10, twin)[-1], MIDDLE)


def test_a_stranger_in_the_same_colours_is_not_taken(tracker):
    stage = Stage(5)
    play(stage.start(tracker, MIDDLE), stage, [None] * 5)
    stranger = np.ascontiguousarray(stage.target[:, ::-1])
    for x in range(100, 500, 5):
        assert tracker.update(stage.frame(None, (stranger, (x, 200)))).box is None


@pytest.mark.parametrize("kind", ["black", "white", "noise"])
def test_blank_and_noise_frames_are_a_loss(tracker, kind):
    stage = Stage()
    stage.start(tracker, MIDDLE)
    random = np.random.default_rng(0)
    low, high = {"black": (0, 1), "white": (255, 256), "noise": (0, 256)}[kind]
    results = [tracker.update(random.integers(low, high, (480, 640, 3), "u1")) for _ in range(20)]
    assert all(result.box is None and 0 <= result.score < 0.5 for result in results[1:])
    assert is_on(play(tracker, stage, [MIDDLE] * 3)[-1], MIDDLE, 0.8)


@pytest.mark.parametrize("gain", [0.6, 1.4])
def test_a_jump_in_exposure_is_no_loss(tracker, gain):
    stage = Stage()
    stage.start(tracker, MIDDLE)
    for _ in range(10):
        assert is_on(tracker.update(cv2.convertScaleAbs(stage.frame(MIDDLE), alpha=gain)), MIDDLE)


def test_the_pillar_of_the_built_in_scene_hides_the_target_twice(tracker):
    scene = Scene()
    tracker.init(scene.render(0).image, scene.render(0).box)
    views = (scene.render(count / 30) for count in range(1, 450))
    results = [(view.visible, view.box, tracker.update(view.image).box) for view in views]
    assert np.mean([box is None for visible, _, box in results if visible == 0]) > 0.9
    clear = [box and box.iou(truth) > 0.6 for visible, truth, box in results if visible > 0.95]
    assert np.mean(np.array(clear, bool)) > 0.9


@pytest.mark.parametrize("side", [640, 6400])
def test_a_lost_frame_reads_a_bounded_number_of_samples(side, monkeypatch):
    image = np.zeros((side * 3 // 4, side), np.uint8)
    image[:64, :64] = texture(0, 64, 64, 4)[..., 0]
    tracker = Tracker("sparse_cf")
    tracker.init(image, (20, 20, 16, 16))
    sizes, sample_many = [], Frame.sample_many

    def counted(*arguments, **options):
        planes = sample_many(*arguments, **options)
        sizes[-1] += planes.size
        return planes

    monkeypatch.setattr(Frame, "sample_many", counted)
    image[:] = 0
    for _ in range(50):
        sizes.append(0)
        result = tracker.update(image)
    assert result.box is None
    assert 0 < max(sizes) < 250_000
