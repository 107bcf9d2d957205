"""What the user draws on: a camera frame fitted into a fixed size, above a line of text.

The size never changes, so one rviz view suits every camera. It is small because rqt_image_view
subscribes best effort, and would lose most larger images.
"""

from typing import Any

import cv2
import numpy as np

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.drawing import STATE_COLOURS, bgr_copy, draw_box, draw_caption

WIDTH, HEIGHT = 320, 260
FRAME_ROWS = 240
BAND_COLOUR = (0, 230, 255)

Spot = tuple[float, float]
"""A place in the picture's pixels, from its top-left corner."""


class Picture:
    """One camera frame, with its header and the box tracked in it."""

    def __init__(self, image: Pixels, header: Any, tracked: Box | None = None) -> None:
        self.header = header
        width, height = self.camera_size = image.shape[1], image.shape[0]
        zoom = min(WIDTH / width, FRAME_ROWS / height)
        columns, rows = max(round(width * zoom), 1), max(round(height * zoom), 1)
        left, top = (WIDTH - columns) // 2, (FRAME_ROWS - rows) // 2
        self._place = Box(left, top, columns, rows)
        # Averaging only the last halving looks nearly as good, at a cost that ignores the camera.
        doubled = cv2.resize(image, (2 * columns, 2 * rows))
        fitted = cv2.resize(doubled, (columns, rows), interpolation=cv2.INTER_AREA)
        self.pixels = np.zeros((FRAME_ROWS, WIDTH, 3), np.uint8)
        self.pixels[top : top + rows, left : left + columns] = bgr_copy(fitted)
        if tracked is not None:
            draw_box(self.pixels, self.from_camera(tracked), STATE_COLOURS["tracking"])

    def from_camera(self, box: Box) -> Box:
        return _carry(box, Box(0, 0, *self.camera_size), self._place)

    def to_camera(self, box: Box) -> Box:
        return _carry(box, self._place, Box(0, 0, *self.camera_size))


def compose(picture: Picture | None, band: Box | None, caption: str, state: str) -> Pixels:
    """The WIDTH x HEIGHT BGR image that viewers get. `state` colours the caption."""
    canvas = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    if picture is not None:
        canvas[:FRAME_ROWS] = picture.pixels
    if band is not None:
        # Grown, so that it hides nothing inside and a lone corner shows.
        outline = Box.around(*band.centre, max(band.width + 2, 5), max(band.height + 2, 5))
        draw_box(canvas[:FRAME_ROWS], outline, BAND_COLOUR)
    draw_caption(canvas[FRAME_ROWS:], caption, STATE_COLOURS[state])
    return canvas


def _carry(box: Box, source: Box, destination: Box) -> Box:
    """The box that lies in `destination` as `box` lies in `source`."""
    across, down = destination.width / source.width, destination.height / source.height
    x, y = destination.x + (box.x - source.x) * across, destination.y + (box.y - source.y) * down
    return Box(x, y, box.width * across, box.height * down)
