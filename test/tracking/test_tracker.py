"""The Python interface, with the boxes and images that break trackers in the field."""

import dataclasses
import gc
import math
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staged import Stage, box_at, is_on, texture

from sparse_tracker_ros import Box, Tracker
from sparse_tracker_ros.algorithms import ALGORITHMS

CHOICES = [(name, preset) for name, kind in ALGORITHMS.items() for preset in kind.presets]
PLACE = (200, 150)
WALK = [(200 + 3 * count, 150 + 2 * count) for count in range(1, 13)]


@pytest.fixture(params=CHOICES, ids="-".join)
def choice(request):
    return request.param


def walk(tracker, convert=lambda image: image, box=box_at(PLACE)):  # noqa: B008
    stage = Stage()
    tracker.init(convert(stage.frame(PLACE)), box)
    return [tracker.update(convert(stage.frame(place))) for place in WALK]


def read_only(image):
    image.flags.writeable = False
    return image


def test_the_default_is_tuned_osf():
    assert (Tracker().algorithm, Tracker().preset) == ("osf", "tuned")


def test_it_follows_and_the_same_seed_gives_the_same_track(choice):
    results = walk(Tracker(*choice, seed=3))
    assert all(map(is_on, results, WALK))
    assert all(type(value) is float for result in results for value in (*result.box, result.score))
    assert walk(Tracker(*choice, seed=3)) == results


def test_drawing_the_model_leaves_the_track_alone(choice):
    tracker, stage = Tracker(*choice), Stage()
    tracker.init(stage.frame(PLACE), box_at(PLACE))
    for place, expected in zip(WALK, walk(Tracker(*choice)), strict=True):
        picture = tracker.draw_model()
        assert picture.dtype == np.uint8 and picture.shape[2] == 3 and picture.std() > 5
        assert tracker.update(stage.frame(place)) == expected


def test_read_only_and_strided_images_and_swapped_corners_give_the_same_track(choice):
    expected = walk(Tracker(*choice))
    assert walk(Tracker(*choice), read_only) == expected
    assert walk(Tracker(*choice), lambda image: image.repeat(2, axis=1)[:, ::2]) == expected
    assert walk(Tracker(*choice), box=(256, 222, -56, -72)) == expected


def test_grey_frames_and_a_fractional_box(choice):
    results = walk(Tracker(*choice), lambda image: image[..., 1], (200.3, 149.6, 55.7, 72.2))
    assert all(map(is_on, results, WALK))


def test_a_second_box_is_as_a_fresh_tracker(choice):
    tracker = Tracker(*choice)
    Stage(1).start(tracker, (400, 300))
    assert walk(tracker) == walk(Tracker(*choice))


@pytest.mark.parametrize("box", [(5, 5, 500, 10), (0, 0, 1280, 720)])
def test_a_thin_box_and_a_box_as_large_as_the_frame(choice, box):
    world = texture(0, 1300, 720, 12 if box[3] == 10 else 100)
    tracker = Tracker(*choice)
    tracker.init(world[:, 20:], box)
    for shift in range(2, 21, 2):
        result = tracker.update(world[:, 20 - shift : 1300 - shift])
    assert result.box.iou(Box(box[0] + 20, *box[1:]).clipped(1280, 720)) > 0.6


def test_a_box_past_the_edge_is_clipped(choice):
    tracker, image = Tracker(*choice), texture(0, 640, 480)
    assert tracker.init(image, (600, 440, 80, 80)).box == (600, 440, 40, 40)
    assert tracker.update(image).box.iou(Box(600, 440, 40, 40)) > 0.9


def test_bad_input_is_named_and_the_track_goes_on(choice):
    tracker, stage = Tracker(*choice), Stage()
    tracker.init(stage.frame(PLACE), box_at(PLACE))
    image = stage.wall
    boxes = [(100, 100, 0, 0), (9, 9, 1, 1), (9, 9, 3, 50), (math.nan, 0, 9, 9), (700, 500, 40, 40)]
    for box in boxes:
        with pytest.raises(ValueError, match="4 pixels"):
            tracker.init(image, box)
    with pytest.raises(ValueError, match="four numbers"):
        tracker.init(image, (1, 2, 3))
    images = {
        "NoneType": None,
        "float32": image.astype(np.float32),
        r"\(480, 640, 2\)": image[..., :2],
        "640x480 to 320x240": image[::2, ::2],
        "8192": np.broadcast_to(np.uint8(0), (90_000, 90_000)),
    }
    for cause, bad in images.items():
        with pytest.raises(ValueError, match=cause):
            tracker.update(bad)
    assert [tracker.update(stage.frame(place)) for place in WALK] == walk(Tracker(*choice))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"algorithm": "kcf"}, "osf, lc_ksvd, sparse_cf"),
        ({"algorithm": "sparse_cf", "preset": "paper"}, "tuned for sparse_cf"),
        ({"learning_rate": 2}, "from 0.0 to 1.0, not 2"),
        ({"learning_rate": math.nan}, "not nan"),
        ({"learning_rat": 0.5}, "try learning_rate"),
        ({"detect_loss": 1}, "true or false"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_bad_setting_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Tracker(**arguments)


def test_update_needs_a_target():
    with pytest.raises(ValueError, match="init"):
        Tracker().update(Stage().wall)


def test_a_flat_start_is_refused_or_stays_finite(choice):
    tracker, flat = Tracker(*choice), np.full((480, 640, 3), 90, np.uint8)
    if tracker.settings.detect_loss:
        with pytest.raises(ValueError, match="featureless"):
            tracker.init(flat, box_at(PLACE))
        return
    tracker.init(flat, box_at(PLACE))
    noise = np.random.default_rng(0).integers(0, 256, flat.shape, np.uint8)
    for image in [flat * 0] * 10 + [flat * 0 + 255] * 10 + [noise] * 10:
        result = tracker.update(image)
        assert 0 < result.box.area < 2 * box_at(PLACE).area and 0 <= result.score <= 1


@pytest.mark.parametrize("seed", range(4))
def test_a_still_scene_does_not_drift(choice, seed):
    image = cv2.resize(Stage(seed).frame(PLACE), None, fx=1 + seed / 2, fy=1 + seed / 2)
    box = np.array(box_at(PLACE)) * (1 + seed / 2)
    tracker = Tracker(*choice, seed=seed)
    tracker.init(image, box)
    boxes = np.array([tracker.update(image).box for _ in range(300)])
    assert np.abs(boxes - box).max() < 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("turn", "growth"), [(3, 1), (0, 1.015), (0, 0.988)])
def test_it_follows_turning_and_changes_of_size(algorithm, turn, growth):
    stage, tracker = Stage(), Tracker(algorithm)
    image, box = stage.frame(PLACE), box_at(PLACE)
    tracker.init(image, box)
    for count in range(1, 61):
        warp = cv2.getRotationMatrix2D(box.centre, turn * count, growth**count)
        result = tracker.update(cv2.warpAffine(image, warp, (640, 480)))
    expected = Box.around(*box.centre, box.width * growth**60, box.height * growth**60)
    assert result.box.iou(expected) > 0.75


def test_memory_is_flat_over_frames_and_restarts(choice):
    tracker, stage = Tracker(*choice), Stage(width=320, height=240)
    images = [stage.frame((100 + 2 * count, 80)) for count in (0, 1, 2, 3, 2, 1)]

    def memory_after(frames):
        for count in range(frames):
            tracker.update(images[count % len(images)])
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracker.warm_up()
    tracemalloc.start()
    try:
        tracker.init(images[0], box_at((100, 80)))
        settled = memory_after(180)
        later = memory_after(420)
        for _ in range(10):
            tracker.init(images[0], box_at((100, 80)))
        restarted = memory_after(180)
    finally:
        tracemalloc.stop()
    assert max(later, restarted) < settled + 200_000


def legal_values(spec):
    if spec.kind is bool:
        return st.booleans()
    if spec.kind is str:
        return st.sampled_from(spec.choices)
    return (st.integers if spec.kind is int else st.floats)(spec.minimum, spec.maximum)


@settings(max_examples=40)
@given(data=st.data())
@pytest.mark.parametrize("choice", CHOICES, ids="-".join)
def test_any_box_frame_and_setting_gives_a_finite_box_or_a_loss(choice, data):
    preset = Tracker(*choice).settings
    specs = data.draw(st.lists(st.sampled_from(preset.specs()), max_size=3))
    overrides = {spec.name: data.draw(legal_values(spec), label=spec.name) for spec in specs}
    try:
        dataclasses.replace(preset, **overrides)
    except ValueError:  # Each is legal alone, but not together.
        overrides = {}
    width, height = data.draw(st.integers(4, 300)), data.draw(st.integers(4, 300))
    x, y = data.draw(st.floats(0, width - 4)), data.draw(st.floats(0, height - 4))
    box = (x, y, data.draw(st.floats(4, 400)), data.draw(st.floats(4, 400)))
    first = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    frames = [first, np.roll(first, 3, axis=1), first * 0, 255 - first, first[..., 0]]
    tracker = Tracker(*choice, **overrides)
    tracker.init(data.draw(st.sampled_from([first, first[..., 0]])), box)
    for index in data.draw(st.lists(st.integers(0, len(frames) - 1), min_size=3, max_size=10)):
        result = tracker.update(frames[index])
        assert 0 <= result.score <= 1
        if result.box:
            assert result.box.area > 0
            assert result.box == pytest.approx(result.box.clipped(width, height))
    assert tracker.draw_model().ndim == 3
