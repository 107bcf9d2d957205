"""A calibrated camera (REP 104): from the pixels of its images to lines of sight."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.vision.boxes import Box

# The first two are the leading terms of one OpenCV model.
_COEFFICIENT_COUNTS = {"plumb_bob": 14, "rational_polynomial": 14, "equidistant": 4}
# OpenCV's default of five iterations leaves a wide lens's corners several pixels out.
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-3)
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # Merged in OpenCV 5.


class Pinhole(NamedTuple):
    """Focal lengths and principal point as in a camera matrix, where pixel centres are whole."""

    fx: float
    fy: float
    cx: float
    cy: float

    @property
    def matrix(self) -> NDArray[np.float64]:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)


@dataclasses.dataclass(frozen=True)
class CameraModel:
    """The geometry of images of one size."""

    size: tuple[int, int]
    pinhole: Pinhole
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def from_info(cls, info: Any, size: tuple[int, int], rectified: bool = False) -> "CameraModel":
        """Fit a CameraInfo to images of this (width, height), or raise ValueError saying why not.

        The images may be a resized copy of what the CameraInfo describes.
        """
        matrix = np.reshape(info.p if rectified else info.k, (3, -1))
        fx, fy, cx, cy = matrix[(0, 1, 0, 1), (0, 1, 2, 2)].tolist()
        if not (np.isfinite(matrix).all() and min(fx, fy) > 0):
            raise ValueError("the camera is not calibrated: camera_info has no focal length")
        window = _sensor_window(info, size)
        zoom_x, zoom_y = size[0] / window.width, size[1] / window.height
        pinhole = Pinhole(
            fx * zoom_x,
            fy * zoom_y,
            (cx + 0.5 - window.x) * zoom_x - 0.5,
            (cy + 0.5 - window.y) * zoom_y - 0.5,
        )
        # An equidistant lens is no pinhole even when all its coefficients are zero.
        fisheye = info.distortion_model == "equidistant"
        if rectified or not (fisheye or any(info.d)):
            return cls(size, pinhole)
        return cls(size, pinhole, _checked_distortion(info.distortion_model, info.d), fisheye)

    def rays(self, points: Sequence[tuple[float, float]]) -> NDArray[np.float64]:
        """For each point, in a box's coordinates, the (x, y) at which its ray meets z = 1."""
        pixels = np.array(points, float) - 0.5
        if not self.distortion:
            return (pixels - self.pinhole[2:]) / self.pinhole[:2]
        lens = (self.pinhole.matrix, np.array(self.distortion))
        if self.fisheye:
            rays = cv2.fisheye.undistortPoints(pixels[None], *lens)
        else:
            rays = _undistort(pixels[None], *lens, R=None, P=None, criteria=_CONVERGED)
        # Where the model has no inverse, OpenCV returns some ray all the same.
        project: Any = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        rays = rays.reshape(-1, 2)
        again = project(np.insert(rays, 2, 1, axis=1)[None], np.zeros(3), np.zeros(3), *lens)[0]
        if not np.abs(again.reshape(-1, 2) - pixels).max() < 1:
            raise ValueError("the box is outside the part of the image that the lens model covers")
        return np.asarray(rays, float)


def same_shape(first: Sequence[float], second: Sequence[float]) -> bool:
    """Whether two (width, height) sizes can be the same view, allowing for rounding."""
    return math.isclose(first[0] * second[1], first[1] * second[0], rel_tol=0.02)


def _sensor_window(info: Any, size: tuple[int, int]) -> Box:
    """The part of the calibrated, full-resolution image that the frames show."""
    roi = info.roi
    bin_x, bin_y = max(info.binning_x, 1), max(info.binning_y, 1)
    binned = ((roi.width or info.width) // bin_x, (roi.height or info.height) // bin_y)
    if min(binned) < 1 or not same_shape(binned, size):
        raise ValueError(
            "camera_info describes {}x{} images, not the shape of these {}x{}".format(
                *binned, *size
            )
        )
    return Box(roi.x_offset, roi.y_offset, binned[0] * bin_x, binned[1] * bin_y)


def _checked_distortion(model: str, coefficients: Sequence[float]) -> tuple[float, ...]:
    if model not in _COEFFICIENT_COUNTS:
        known = ", ".join(_COEFFICIENT_COUNTS)
        raise ValueError(f"camera_info's distortion model {model!r} is not one of {known}")
    count = _COEFFICIENT_COUNTS[model]
    # Drivers pad the list with zeros, or leave trailing zeros out.
    values = np.trim_zeros(np.array(coefficients, float), "b").tolist()
    if len(values) > count or not all(map(math.isfinite, values)):
        raise ValueError(f"camera_info's distortion {values} does not fit the {model} model")
    return (*values, *[0.0] * (count - len(values)))
