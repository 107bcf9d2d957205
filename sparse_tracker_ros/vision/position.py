"""From a box and a range to the target's place in the optical frame: x right, y down, z ahead."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.camera_model import CameraModel
from sparse_tracker_ros.vision.depth import Range

# Assumed standard deviations, as shares of the box's side.
_CENTRE_ERROR, _SIZE_ERROR = 0.05, 0.1
_UNKNOWN_ANGLE_VARIANCE = math.pi**2 / 3  # That of an angle drawn evenly from the whole circle.


class Placement(NamedTuple):
    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float]
    """A quaternion, x, y, z, w. It says from where the target is seen, not how it is turned."""
    covariance: NDArray[np.float64]
    """6x6: position, then rotation about the three axes."""


def cut_by_border(box: Box, image_size: tuple[int, int]) -> tuple[bool, bool]:
    """Whether the box's width, and its height, may be less than the target's."""
    width, height = image_size
    return (
        min(box.x, width - box.x - box.width) < 1,
        min(box.y, height - box.y - box.height) < 1,
    )


def range_from_height(camera: CameraModel, box: Box, target_height: float) -> Range:
    """The depth at which something so many metres tall fills the box, or a ValueError."""
    # A near target that overflows the image would seem farther than it is.
    if cut_by_border(box, camera.size)[1]:
        raise ValueError("the box meets the image's top or bottom, so its height gives no range")
    top, bottom = camera.rays([(box.centre[0], box.y), (box.centre[0], box.y + box.height)])
    if bottom[1] <= top[1]:
        raise ValueError("the lens model turns the box upside down")
    depth = target_height / float(bottom[1] - top[1])
    return Range(depth, _SIZE_ERROR * depth)


def place(camera: CameraModel, box: Box, measured: Range) -> Placement:
    depth = measured.depth
    right, down = camera.rays([box.centre])[0].tolist()
    # An error in depth slides the point along its ray; one in the box moves it across.
    along = np.array([right, down, 1.0]) * measured.deviation
    across = _CENTRE_ERROR * depth * box.width / camera.pinhole.fx
    upward = _CENTRE_ERROR * depth * box.height / camera.pinhole.fy
    covariance = np.diag([across**2, upward**2, 0.0, *[_UNKNOWN_ANGLE_VARIANCE] * 3])
    covariance[:3, :3] += np.outer(along, along)
    return Placement((right * depth, down * depth, depth), _facing(-math.atan(right)), covariance)


def _facing(yaw: float) -> tuple[float, float, float, float]:
    """Body axes (x ahead, z up), turned left by `yaw`, as seen from the optical frame.

    With no pitch, a level camera's pose becomes a pure yaw in the map, as navigation expects.
    """
    cos, sin = math.cos(yaw / 2) / 2, math.sin(yaw / 2) / 2
    return cos - sin, -cos - sin, cos + sin, cos - sin
