"""Draws textured rectangles, with depth, as a level pinhole camera sees them.

World axes are a robot's: x forward, y left, z up, in metres, with the camera at z = 0.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, Pixels
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.camera_model import Pinhole

Point = tuple[float, float, float]
_NEAREST = 0.05


class Viewpoint(NamedTuple):
    """Where the camera stands. `heading` is in radians, anticlockwise from x."""

    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0

    def to_optical(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """World points, one a row, in the optical frame: x right, y down, z forward."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return (points - (self.x, self.y, 0)) @ np.array(
            [[sin, 0, cos], [-cos, 0, sin], [0, -1, 0]]
        )


class Panel(NamedTuple):
    """A rectangle given by three of its corners, and its texture at halving sizes."""

    textures: list[Pixels]
    top_left: Point
    top_right: Point
    bottom_left: Point

    def corners(self, viewpoint: Viewpoint) -> NDArray[np.float64]:
        """All four in the optical frame, clockwise from the top left."""
        first, second, last = viewpoint.to_optical(np.array(self[1:]))
        return np.array([first, second, second + last - first, last])


def pyramid(texture: Pixels) -> list[Pixels]:
    levels = [texture]
    while min(levels[-1].shape[:2]) > 16:
        half = cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        levels.append(np.asarray(half))
    return levels


def outline(corners: NDArray[np.float64], pinhole: Pinhole) -> Box | None:
    """The box around the part of a polygon that is in front of the camera, if any is."""
    ahead = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0)):
        if start[2] >= _NEAREST:
            ahead.append(start)
        if (start[2] >= _NEAREST) != (end[2] >= _NEAREST):
            ahead.append(start + (end - start) * (_NEAREST - start[2]) / (end[2] - start[2]))
    if not ahead:
        return None
    points = np.array(ahead)
    pixels = points[:, :2] / points[:, 2:] * pinhole[:2] + pinhole[2:] + 0.5
    return Box(*pixels.min(axis=0).tolist(), *np.ptp(pixels, axis=0).tolist())


def draw(
    panel: Panel, viewpoint: Viewpoint, pinhole: Pinhole, image: Pixels, nearness: Floats
) -> int:
    """Paint the panel where it is the nearest thing, and return how many pixels that was.

    `nearness` is the depth buffer. It holds 1 / depth, which is linear across a plane's picture.
    """
    corners = panel.corners(viewpoint)
    whole = outline(corners, pinhole)
    if whole is None:
        return 0
    box = whole.clipped(image.shape[1], image.shape[0])
    left, top = round(box.x), round(box.y)
    width, height = round(box.x + box.width) - left, round(box.y + box.height) - top
    plane = np.array([corners[1] - corners[0], corners[3] - corners[0], corners[0]]).T
    if min(width, height) < 1 or abs(np.linalg.det(plane)) < 1e-9:
        return 0
    shifted = pinhole._replace(cx=pinhole.cx - left, cy=pinhole.cy - top)
    # From a pixel of the window to (across, down, 1) / depth, with the panel spanning 0 to 1.
    to_panel = np.linalg.inv(shifted.matrix @ plane)
    enough = [level for level in panel.textures if level.shape[0] >= whole.height]
    texture = enough[-1] if enough else panel.textures[0]
    rows, columns = texture.shape[:2]
    to_texture = np.array([[columns, 0, -0.5], [0, rows, -0.5], [0, 0, 1]]) @ to_panel
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    painted = cv2.warpPerspective(texture, to_texture, (width, height), flags=flags)
    per_column, per_row, base = to_panel[2].astype(np.float32)
    across, down = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)
    own = per_column * across + (per_row * down + base)[:, None]
    window = np.s_[top : top + height, left : left + width]
    shown = (painted[..., 3] > 127) & (own > nearness[window])
    cv2.copyTo(cv2.cvtColor(painted, cv2.COLOR_BGRA2BGR), shown.view(np.uint8), image[window])
    np.copyto(nearness[window], own, where=shown)
    return int(np.count_nonzero(shown))
