"""The channels on which rectangles are summed, as integral images. Values are of order 1."""

import cv2
import numpy as np

from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.vision.gradients import orientation_cells

PIXELS_PER_CELL = 2
_DIRECTIONS = 8
_AXES = _DIRECTIONS // 2
# Contrast is measured over this many cells. Below the noise levels it is no longer amplified.
_NEIGHBOURHOOD = (9, 9)
_GRADIENT_NOISE = 20.0
_GREY_NOISE = 4.0


def grey_of(cells: Floats) -> Floats:
    """Green stands in for grey, as it does in `Frame.sample`."""
    return cells[len(cells) // 2]


def plain_integrals(cells: Floats) -> Floats:
    """The paper's one channel: grey levels."""
    return _integrate(grey_of(cells)[None] / np.float32(128) - np.float32(1))


def rich_integrals(cells: Floats, fine_grey: Floats) -> Floats:
    """Gradient directions, gradient axes, local grey contrast and, in colour, two chroma planes."""
    edges = orientation_cells(fine_grey, PIXELS_PER_CELL, _DIRECTIONS)
    grey = grey_of(cells)
    channels = np.empty((_DIRECTIONS + _AXES + len(cells), *grey.shape), np.float32)
    gradients, levels = channels[: -len(cells)], channels[-len(cells) :]

    contrast = cv2.blur(edges.sum(axis=0), _NEIGHBOURHOOD) + _GRADIENT_NOISE
    np.divide(edges, contrast, out=gradients[:_DIRECTIONS])
    # An edge's axis survives when the background behind it turns from dark to light.
    np.add(gradients[:_AXES], gradients[_AXES:_DIRECTIONS], out=gradients[_DIRECTIONS:])
    # The root brings skewed magnitudes nearer to the Gaussians that the classifier assumes.
    np.sqrt(gradients, out=gradients)

    detail = grey - cv2.blur(grey, _NEIGHBOURHOOD)
    levels[0] = detail / (4 * (cv2.blur(np.abs(detail), _NEIGHBOURHOOD) + _GREY_NOISE))
    if len(cells) == 3:
        levels[1:] = (cells[::2] - grey) / 64
    return _integrate(channels)


@kernel
def _integrate(channels: Floats) -> Floats:
    count, rows, columns = channels.shape
    integrals = np.zeros((count, rows + 1, columns + 1), np.float32)
    for channel in range(count):
        for y in range(rows):
            total = np.float32(0)
            for x in range(columns):
                total += channels[channel, y, x]
                integrals[channel, y + 1, x + 1] = integrals[channel, y, x + 1] + total
    return integrals
