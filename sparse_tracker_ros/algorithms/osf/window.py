"""The search window: the target and its surroundings on a fixed grid of cells."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.algorithms.osf.settings import OsfSettings
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.vision.boxes import Box, Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.gradients import orientation_cells

_DIRECTIONS = 8
_CELL = 2
_NORM = 5
_NOISE = 8.0
_MIN_CELLS = 4


class Window(NamedTuple):
    planes: Floats
    """The resampled pixels."""
    cells: Floats
    """The same, one value a cell."""
    integrals: Floats
    """An integral image for each channel."""


class Grid:
    """The window's layout, fixed by the first box. A shift is (across, down) in whole cells."""

    def __init__(self, settings: OsfSettings, region: Region, colour: bool) -> None:
        side, self._gradients = settings.target_cells, settings.gradients
        stretch = min(max(math.sqrt(region.width / region.height), 1 / 3), 3)
        self.width = max(round(side * stretch), _MIN_CELLS)
        self.height = max(round(side / stretch), _MIN_CELLS)
        self.radius = math.ceil(settings.search_radius * side)
        self.columns, self.rows = self.width + 2 * self.radius, self.height + 2 * self.radius
        self.target = Box(self.radius, self.radius, self.width, self.height)
        self.channels = _DIRECTIONS + (3 if colour else 1) if settings.gradients else 1
        self._grey = not (settings.gradients or settings.colour_weight)
        steps = np.arange(-self.radius, self.radius + 1)
        self.distances = (np.hypot(steps, steps[:, None]) / side).astype(np.float32)
        """How far each candidate is from the centre, in target sizes."""
        self.starts = np.add.outer(
            (steps + self.radius) * (self.columns + 1), steps + self.radius
        ).astype(np.uint32)
        """Where each candidate's top-left corner is in a flattened integral image."""

    def look(self, frame: Frame, region: Region) -> Window:
        whole = region.scaled(self.columns / self.width, self.rows / self.height)
        if not self._gradients:
            planes = frame.sample(whole, self.columns, self.rows, grey=self._grey)
            return Window(planes, planes, integrate((planes[len(planes) // 2][None] - 128) / 128))
        planes = frame.sample(whole, self.columns * _CELL, self.rows * _CELL)
        size = (self.columns, self.rows)
        cells = np.stack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in planes])
        channels = np.empty((self.channels, self.rows, self.columns), np.float32)
        edges = orientation_cells(planes, _CELL, _DIRECTIONS)
        contrast = cv2.blur(edges.sum(0), (_NORM, _NORM)) + _NOISE
        np.divide(edges, contrast, out=channels[:_DIRECTIONS])
        grey = cells[len(cells) // 2]
        detail = grey - cv2.blur(grey, (13, 13))
        channels[_DIRECTIONS] = detail / (4 * cv2.blur(np.abs(detail), (13, 13)) + 16)
        if len(cells) == 3:
            channels[_DIRECTIONS + 1 :] = (cells[::2] - grey) / 64
        return Window(planes, cells, integrate(channels))

    def patch(self, window: Window) -> Floats:
        """The grey cells of the central candidate."""
        grey = window.cells[len(window.cells) // 2]
        return grey[self.radius : -self.radius, self.radius : -self.radius]

    def moved(self, region: Region, across: float, down: float) -> Region:
        return region.moved(across * region.width / self.width, down * region.height / self.height)


@kernel
def integrate(channels: Floats) -> Floats:
    count, rows, columns = channels.shape
    integrals = np.zeros((count, rows + 1, columns + 1), np.float32)
    for channel in range(count):
        for y in range(rows):
            total = np.float32(0)
            for x in range(columns):
                total += channels[channel, y, x]
                integrals[channel, y + 1, x + 1] = integrals[channel, y, x + 1] + total
    return integrals
