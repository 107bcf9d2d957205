from types import SimpleNamespace

import numpy as np
import pytest

from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.camera_model import CameraModel
from sparse_tracker_ros.vision.depth import target_depth
from sparse_tracker_ros.vision.position import place
from sparse_tracker_ros.vision.scene import Scene

SIZE = (640, 480)
BOX = Box(300, 200, 100, 100)
INSIDE = np.s_[200:300, 300:400]


def message(metres, encoding="32FC1"):
    data = metres.astype("<f4")
    if encoding == "16UC1":
        data = np.where(np.isfinite(metres), metres * 1000, 0).round().astype("<u2")
    height, width = data.shape
    layout = {"width": width, "height": height, "step": data[0].nbytes, "is_bigendian": 0}
    return SimpleNamespace(encoding=encoding, data=data.tobytes(), **layout)


def room(*surfaces):
    """A wall at 5 m, then each (window, depth) painted over it."""
    metres = np.full(SIZE[::-1], 5.0)
    for window, depth in surfaces:
        metres[window] = depth
    return metres


@pytest.mark.parametrize("encoding", ["16UC1", "32FC1"])
@pytest.mark.parametrize("depth_size", [SIZE, (160, 120)])
def test_the_position_is_within_2_percent_with_a_third_of_the_pixels_invalid(encoding, depth_size):
    scene, depth_scene, random = Scene(*SIZE), Scene(*depth_size), np.random.default_rng(0)
    camera = CameraModel(SIZE, scene.pinhole)
    for seconds in [*np.arange(0, 6.8, 0.75), 7.85, 9]:  # At 6.75 and 7.85 s it is half hidden.
        view, metres = scene.render(seconds), depth_scene.render(seconds).depth
        metres *= random.normal(1, 0.01, metres.shape)
        holes = random.random(metres.shape) < 1 / 3
        metres[holes] = random.choice([np.nan, np.inf, -np.inf, 0], holes.sum())
        measured = target_depth(message(metres, encoding), view.box, SIZE)
        error = np.subtract(place(camera, view.box, measured).position, view.position)
        assert np.linalg.norm(error) < 0.02 * np.linalg.norm(view.position)


LAYOUTS = {
    "thin": room((np.s_[200:300, 340:360], 2)),
    "hollow": room((INSIDE, 2), (np.s_[215:285, 315:385], 5)),
    "flat on the wall": room((np.s_[:], 2)),
    "part of something larger": room((np.s_[150:, 280:420], 2)),
    "half behind a post": room((INSIDE, 2), (np.s_[:, 345:420], 1)),
    "seen through a gap": room((np.s_[:], 1), (np.s_[210:290, 320:380], 2)),
    "striped with holes": room((INSIDE, 2), (np.s_[:, ::2], np.nan), (np.s_[::3], np.nan)),
    "with a hole in its middle": room((INSIDE, 2), (np.s_[220:280, 320:380], np.nan)),
    "on a slope": room((np.s_[:], 2 * np.exp((250 - np.arange(480)[:, None]) / 500))),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_depth_is_the_targets_own(name):
    assert target_depth(message(LAYOUTS[name]), BOX, SIZE).depth == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("hole", [np.s_[:], INSIDE, np.s_[210:290, 325:375]])
def test_a_target_that_returns_no_depth_is_not_given_the_walls(hole):
    with pytest.raises(ValueError, match="valid depth"):
        target_depth(message(room((hole, np.nan))), BOX, SIZE)


@pytest.mark.parametrize("box", [Box(0, 0, *SIZE), Box(0, 0, 4, 4), Box(600, 440, 40, 40)])
def test_boxes_at_the_border_are_measured(box):
    assert target_depth(message(room()), box, SIZE).depth == 5


def test_depth_of_another_shape_cannot_be_aligned():
    with pytest.raises(ValueError, match="848x480 depth image is not aligned with the 640x480"):
        target_depth(message(np.ones((480, 848))), BOX, SIZE)
