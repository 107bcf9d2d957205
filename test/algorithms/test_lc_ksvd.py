"""LC-KSVD as a whole, through the public interface."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_frames import view
from threadpoolctl import threadpool_limits  # scikit-learn brings it.

from sparse_tracker_ros import Tracker
from sparse_tracker_ros.algorithms.lc_ksvd import LcKsvd
from sparse_tracker_ros.algorithms.lc_ksvd.settings import PRESETS, LcKsvdSettings
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

both_presets = pytest.mark.parametrize("preset", ["paper", "tuned"])


def started(preset, seed=0, **overrides):
    tracker = Tracker("lc_ksvd", preset, seed, detect_loss=False, **overrides)
    tracker.init(view(0).image, view(0).box)
    return tracker


def model(preset):
    region = Region.of(view(0).box)
    return LcKsvd(PRESETS[preset], np.random.default_rng(0), Frame(view(0).image), region), region


@pytest.mark.parametrize("patches", ["grey", "gradients"])
@pytest.mark.parametrize("template", ["histogram", "discriminative"])
def test_each_kind_of_patch_and_template_follows_place_and_size_by_particles(patches, template):
    preset = "paper" if template == "histogram" else "tuned"
    tracker = started(preset, patches=patches, estimate_shape=False)
    views = [view(number) for number in range(1, 120)]
    areas = [each.box.area for each in views]
    assert max(areas) > 1.5 * min(areas)
    assert min(tracker.update(each.image).box.iou(each.box) for each in views) > 0.7


@pytest.mark.parametrize("jump", [(1.0, 0.0), (-0.7, 0.7), (0.0, -0.9)])
def test_the_tuned_search_reaches_a_target_that_jumped_by_its_own_size(jump):
    algorithm, region = model("tuned")
    around = region.moved(jump[0] * region.size, jump[1] * region.size)
    assert algorithm.locate(Frame(view(0).image), around).region.box.iou(region.box) > 0.85


@both_presets
def test_strength_falls_when_the_target_is_hidden_and_locate_learns_nothing(preset):
    algorithm, region = model(preset)
    seen, hidden = Frame(view(0).image), Frame(view(0, hidden=True).image)
    before = algorithm.locate(seen, region)
    assert 0.7 < before.strength < 1.3
    assert all(algorithm.locate(hidden, region).strength < before.strength / 3 for _ in range(5))
    assert algorithm.locate(seen, region) == before


@both_presets
def test_learning_makes_a_changed_target_likelier(preset):
    algorithm, region = model(preset)
    image = view(0).image.copy()
    x, y, width, height = map(round, region.box)
    lower = image[y + height // 2 : y + height, x : x + width]
    lower[:] = lower[::-1, ::-1].copy()
    frame = Frame(image)
    before = algorithm.locate(frame, region).strength
    for _ in range(10):
        algorithm.locate(frame, region)
        algorithm.learn(frame, region)
    assert algorithm.locate(frame, region).strength > before + 0.05


@both_presets
def test_drawing_shows_the_latest_frame_and_the_atoms(preset):
    tracker = started(preset)
    pictures = [tracker.draw_model()]
    for number in range(1, 7):
        tracker.update(view(number).image)
        pictures.append(tracker.draw_model())
    assert {(each.shape, each.dtype.name) for each in pictures} == {((320, 640, 3), "uint8")}
    assert (pictures[0][:, :320] != pictures[-1][:, :320]).any()
    assert len(np.unique(pictures[0][:, 320:])) > 50


@both_presets
@pytest.mark.parametrize("level", [0, 255])
def test_a_flat_frame_leaves_the_box_where_it_was(preset, level):
    tracker, first = started(preset, estimate_shape=False), view(0)
    for _ in range(12):
        box = tracker.update(np.full_like(first.image, level)).box
    assert box == pytest.approx(first.box)


@both_presets
def test_the_track_does_not_depend_on_the_number_of_blas_threads(preset):
    def results(threads):
        with threadpool_limits(threads):
            return [started(preset, seed).update(view(2).image) for seed in range(6)]

    assert results(1) == results(2)


def test_rounds_without_particles_are_refused():
    with pytest.raises(ValueError, match="at least 3 for each of 5 rounds, not 11"):
        Tracker("lc_ksvd", particles=11, rounds=5)


def legal_values(spec):
    if spec.kind in (bool, str):
        return st.sampled_from(spec.choices or (False, True))
    between = (st.integers if spec.kind is int else st.floats)(spec.minimum, spec.maximum)
    return st.sampled_from([spec.minimum, spec.maximum]) | between


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    values=st.fixed_dictionaries({s.name: legal_values(s) for s in LcKsvdSettings.specs()}),
    box=st.sampled_from([(0, 0, 4, 4), (0, 0, 160, 120), (2, 50, 150, 4), (156, 0, 4, 120)]),
    kinds=st.lists(st.sampled_from(["scene", "noise", "black", "white"]), min_size=4, max_size=4),
    grey=st.booleans(),
)
def test_any_legal_setting_box_and_frame_give_a_finite_result(values, box, kinds, grey):
    values |= {"particles": max(values["particles"] // 8, 3 * values["rounds"])}
    scene = view(0, (160, 120)).image
    images = {
        "scene": scene,
        "noise": np.random.default_rng(0).integers(0, 256, scene.shape, np.uint8),
        "black": np.zeros_like(scene),
        "white": np.full_like(scene, 255),
    }
    first, *rest = (Frame(images[kind][..., 0] if grey else images[kind]) for kind in kinds)
    region = Region(box[0] + box[2] / 2, box[1] + box[3] / 2, *map(float, box[2:]))
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        algorithm = LcKsvd(LcKsvdSettings(**values), np.random.default_rng(0), first, region)
        for frame in rest:
            frame.colour = first.colour
            region, strength = algorithm.locate(frame, region)
            assert np.isfinite([*region, strength]).all()
            assert min(region.width, region.height) > 0
            algorithm.learn(frame, region)
        assert algorithm.draw().shape == (320, 640, 3)
