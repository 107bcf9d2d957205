"""OSF on its own, without the shape filter and the presence check."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparse_tracker_ros.algorithms.osf import Osf, algorithm
from sparse_tracker_ros.vision.boxes import Box, Region
from sparse_tracker_ros.vision.frame import Frame

both_presets = pytest.mark.parametrize("preset", ["paper", "tuned"])
START = Region(160, 120, 48, 60)


def texture(seed, width=320, height=240):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def scene(x=160, y=120, look=1):
    image = texture(0)
    image[y - 30 : y + 30, x - 24 : x + 24] = texture(look, 48, 60)
    return image


def start(preset, image, region=START, seed=0, **overrides):
    chosen = Osf.presets[preset].override(overrides)
    return Osf(chosen, np.random.default_rng(seed), Frame(image), region)


def follow(osf, images, region=START, colour=True):
    track = []
    for image in images:
        frame = Frame(image, colour=colour)
        region, strength = osf.locate(frame, region)
        assert np.isfinite(region).all() and 0 <= strength <= 1
        osf.learn(frame, region)
        track.append(region[:2])
    return np.array(track)


@pytest.fixture
def selections(monkeypatch):
    """The pool of each selection made."""
    pools, select = [], algorithm.select
    monkeypatch.setattr(algorithm, "select", lambda *args: pools.append(args[0]) or select(*args))
    return pools


@both_presets
@pytest.mark.parametrize("colour", [True, False])
def test_follows_a_moving_target(preset, colour):
    path = [
        (160 + round(70 * math.sin(t / 9)), 120 + round(50 * math.sin(t / 7))) for t in range(60)
    ]
    images = [scene(*place) if colour else scene(*place)[..., 1] for place in path]
    track = follow(start(preset, images[0]), images, colour=colour)
    assert np.abs(track - path).max() < 3


def test_tuned_finds_a_jump_of_more_than_the_targets_size():
    found = start("tuned", scene()).locate(Frame(scene(225, 140)), START).region
    assert found[:2] == pytest.approx((225, 140), abs=2)


def test_places_the_target_between_cells():
    osf = start("tuned", scene())  # A cell is nearly 4 pixels here.
    errors = [osf.locate(Frame(scene(x)), START).region.x - x for x in range(162, 170)]
    assert np.abs(errors).max() < 1


def test_a_turned_region_moves_along_its_own_axes():
    turned = np.rot90(scene(175, 110), -1)
    around = Region(120, 160, 48, 60, math.pi / 2)
    found = start("tuned", scene()).locate(Frame(turned), around).region
    assert found == pytest.approx(around._replace(x=130, y=175), abs=1.5)


def test_strength_falls_when_the_target_is_gone():
    osf = start("tuned", scene())
    follow(osf, [scene()] * 40)
    present = osf.locate(Frame(scene(170, 125)), START).strength
    assert present > 0.4
    assert osf.locate(Frame(texture(0)), START).strength < present / 3


@both_presets
@pytest.mark.parametrize("region", [START, Region(160, 120, 320, 240), Region(150.3, 99.6, 9, 5)])
def test_a_still_frame_does_not_drift(preset, region):
    image = scene()
    for seed in range(3):
        track = follow(start(preset, image, region, seed), [image] * 300, region)
        assert np.abs(track - region[:2]).max() < 1


@both_presets
def test_a_target_slower_than_the_test_for_rest_is_still_followed(preset):
    image = scene()
    shifts = np.arange(150) * 0.05
    images = (cv2.warpAffine(image, np.array([[1, 0, x], [0, 1, 0]]), (320, 240)) for x in shifts)
    track = follow(start(preset, image), images)
    assert np.abs(track[:, 0] - 160 - shifts).max() < 2


@both_presets
def test_locate_and_draw_leave_the_model_alone(preset):
    images = [scene(160 + 2 * t, 120 - t) for t in range(30)]
    expected = follow(start(preset, images[0]), images)
    osf, region = start(preset, images[0]), START
    for image, place in zip(images, expected):
        frame = Frame(image)
        estimate = osf.locate(frame, region)
        osf.locate(frame, Region(20, 20, 30, 30))
        osf.draw()
        assert osf.locate(frame, region) == estimate
        region = estimate.region
        assert region[:2] == tuple(place)
        osf.learn(frame, region)


def test_paper_selects_again_from_one_pool_only_when_the_look_changes(selections):
    osf = start("paper", scene())
    for look, count in [(1, 1), (1, 1), (2, 2), (2, 2), (3, 3)]:
        osf.learn(Frame(scene(look=look)), START)
        assert len(selections) == count
    assert all(pool is selections[0] for pool in selections)


def test_tuned_selects_on_a_schedule_from_new_pools(selections):
    osf = start("tuned", scene(), feature_sets=2, learning_step=4, reselect_every=5)
    follow(osf, [scene()] * 59)
    assert len({pool.corners.tobytes() for pool in selections}) == len(selections) == 2 + 2


@both_presets
def test_the_picture_shows_features_and_the_response_peak(preset):
    osf = start(preset, scene()[..., 1])
    osf.locate(Frame(scene(175, 120)[..., 1]), START)
    picture = osf.draw()
    assert picture.dtype == np.uint8 and picture.shape == (240, 480, 3)
    assert np.ptp(picture[:, :240], axis=2).any(), "coloured rectangles on the grey target"
    row, column = np.unravel_index(picture[:, 240:, 1].argmax(), (240, 240))
    assert abs(row - 120) < 12 and column > 130


@both_presets
@pytest.mark.parametrize("level", [0, 77, 255])
def test_the_box_stays_on_a_flat_frame(preset, level):
    flat = np.full((240, 320, 3), level, np.uint8)
    for first, colour in [(flat, False), (scene(), True)]:
        osf = start(preset, first)
        assert np.abs(follow(osf, [flat] * 25, colour=colour) - START[:2]).max() < 1
        osf.draw()


def test_radii_out_of_order_are_refused():
    with pytest.raises(ValueError, match="must rise in that order"):
        Osf.presets["paper"].override({"negative_radius": 0.9})


@st.composite
def legal_settings(draw):
    values = {}
    for spec in Osf.presets["tuned"].specs():
        number = st.integers if spec.kind is int else st.floats
        values[spec.name] = draw(
            st.booleans()
            if spec.kind is bool
            else st.sampled_from([spec.minimum, spec.maximum]) | number(spec.minimum, spec.maximum)
        )
    values["negative_radius"] = min(values["negative_radius"], 0.99 * values["search_radius"])
    values["positive_radius"] = min(values["positive_radius"], 0.99 * values["negative_radius"])
    # Large values of these add only time.
    for name, most in [("pool_size", 100), ("feature_sets", 2), ("learning_step", 2)]:
        values[name] = min(values[name], most)
    return values


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    legal_settings(),
    st.sampled_from([(0, 0, 320, 240), (5, 5, 300, 4), (9, 0, 4, 240), (316, 236, 4, 4)]),
    st.lists(st.sampled_from(["scene", "black", "noise"]), min_size=5, max_size=5),
)
def test_any_legal_setting_box_and_frame_give_a_finite_result(values, box, kinds):
    noise = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
    first, *rest = ({"scene": scene(), "black": 0 * noise, "noise": noise}[kind] for kind in kinds)
    region = Region.of(Box(*box))
    osf = start("tuned", first, region, **values)
    follow(osf, rest, region, Frame(first).colour)
    assert osf.draw().shape == (240, 480, 3)
