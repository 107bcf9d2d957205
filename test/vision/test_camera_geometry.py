from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.camera_model import CameraModel, Pinhole
from sparse_tracker_ros.vision.depth import Range
from sparse_tracker_ros.vision.position import place, range_from_height
from sparse_tracker_ros.vision.scene import TARGET_HEIGHT, Scene

K = np.array([[700.0, 0, 650], [0, 720, 470], [0, 0, 1]])
SIZE = (1280, 960)
RAYS = np.array([[0, 0], [0.2, -0.1], [-0.8, 0.55]])
CAMERA = CameraModel((640, 480), Pinhole(500, 500, 319.5, 239.5))
OPTICAL_TO_BODY = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def info(window=(0, 0, 0, 0), **changes):
    roi = SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), window)))
    fields = {"width": 1280, "height": 960, "binning_x": 0, "binning_y": 0, "roi": roi}
    fields |= {"k": K.ravel(), "p": [600, 0, 639.5, 0, 0, 600, 479.5, 0, 0, 0, 1, 0]}
    return SimpleNamespace(**fields | {"distortion_model": "", "d": []} | changes)


def project(distortion=None, lens=cv2):
    """RAYS in a box's coordinates on the full sensor."""
    points = np.c_[RAYS, np.ones(len(RAYS))][None]
    return (
        lens.projectPoints(points, np.zeros(3), np.zeros(3), K, distortion)[0].reshape(-1, 2) + 0.5
    )


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", [0, 0, 0, 0, 0]),
        ("plumb_bob", [-0.35, 0.12, 0.001, -0.002, 0]),
        ("rational_polynomial", [0.5, -0.2, 0.001, 0.002, 0.01, 0.8, -0.1, 0.02]),
        ("equidistant", [-0.02, 0.04, -0.03, 0.005]),
        ("equidistant", [0, 0, 0, 0]),
    ],
)
def test_rays_undo_each_lens(model, distortion):
    pixels = project(np.array(distortion, float), cv2.fisheye if model == "equidistant" else cv2)
    camera = CameraModel.from_info(info(distortion_model=model, d=distortion), SIZE)
    assert camera.rays(pixels) == pytest.approx(RAYS, abs=1e-4)


@pytest.mark.parametrize(
    ("window", "binning", "size", "shrink"),
    [
        ((0, 0, 0, 0), (2, 2), (640, 480), (2, 2)),
        ((0, 0, 0, 0), (0, 0), (320, 240), (4, 4)),
        ((100, 60, 800, 400), (1, 1), (800, 400), (1, 1)),
        ((100, 60, 801, 403), (2, 4), (400, 100), (2, 4)),
    ],
)
def test_binning_a_sensor_window_and_resizing_keep_the_rays(window, binning, size, shrink):
    distortion = [-0.2, 0.05, 0, 0, 0]
    message = info(window, distortion_model="plumb_bob", d=distortion)
    message.binning_x, message.binning_y = binning
    pixels = (project(np.array(distortion)) - window[:2]) / shrink
    assert CameraModel.from_info(message, size).rays(pixels) == pytest.approx(RAYS, abs=1e-4)


def test_a_rectified_image_uses_the_projection_matrix_and_no_distortion():
    message = info(distortion_model="plumb_bob", d=[-0.3, 0, 0, 0, 0])
    camera = CameraModel.from_info(message, SIZE, rectified=True)
    assert camera.rays([(940, 480)])[0] == pytest.approx((0.5, 0))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"k": [0.0] * 9}, "not calibrated"),
        ({"k": [np.nan] * 9}, "not calibrated"),
        ({"height": 720}, "1280x720 images, not the shape of these 1280x960"),
        ({"width": 0, "height": 0}, "0x0"),
        ({"distortion_model": "fov", "d": [0.9]}, "'fov'"),
        ({"distortion_model": "equidistant", "d": [0.1] * 5}, "does not fit"),
        ({"distortion_model": "plumb_bob", "d": [np.inf]}, "does not fit"),
    ],
)
def test_an_unusable_calibration_is_refused_with_the_cause(changes, reason):
    with pytest.raises(ValueError, match=reason):
        CameraModel.from_info(info(**changes), SIZE)


def test_a_pixel_that_the_lens_model_cannot_produce_is_refused():
    camera = CameraModel.from_info(info(distortion_model="plumb_bob", d=[-0.5, 0, 0, 0, 0]), SIZE)
    with pytest.raises(ValueError, match="lens model"):
        camera.rays([(1270, 950)])


@pytest.mark.parametrize("seconds", [0, 2.5, 9])
def test_a_known_height_gives_the_position(seconds):
    scene = Scene()
    view, camera = scene.render(seconds), CameraModel(scene.size, scene.pinhole)
    measured = range_from_height(camera, view.box, TARGET_HEIGHT)
    assert place(camera, view.box, measured).position == pytest.approx(view.position, abs=1e-9)


@pytest.mark.parametrize("box", [Box(200, 0, 100, 300), Box(200, 180, 100, 300)])
def test_a_box_cut_by_the_top_or_bottom_gives_no_range(box):
    with pytest.raises(ValueError, match="top or bottom"):
        range_from_height(CAMERA, box, 1.7)


@pytest.mark.parametrize("centre", [(320, 240), (50, 60), (600, 400)])
def test_on_a_level_camera_the_pose_is_a_pure_yaw_towards_the_target(centre):
    placement = place(CAMERA, Box.around(*centre, 40, 80), Range(3.0, 0.03))
    ahead, left, _ = OPTICAL_TO_BODY @ placement.position
    turn = OPTICAL_TO_BODY @ Rotation.from_quat(placement.orientation).as_matrix()
    assert turn == pytest.approx(Rotation.from_euler("z", np.arctan2(left, ahead)).as_matrix())
    assert np.linalg.norm(placement.orientation) == pytest.approx(1)


def test_the_covariance_is_longest_along_the_line_of_sight():
    placement = place(CAMERA, Box(500, 300, 20, 40), Range(3.0, 0.3))
    variances, axes = np.linalg.eigh(placement.covariance[:3, :3])
    assert variances[0] > 0
    assert abs(axes[:, 2] @ placement.position) == pytest.approx(
        np.linalg.norm(placement.position), rel=1e-3
    )
    assert placement.covariance[2, 2] == pytest.approx(0.3**2)
