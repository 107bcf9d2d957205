"""The search window: the target and its surroundings, resampled to a fixed grid of cells."""

import math
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.algorithms.osf import channels
from sparse_tracker_ros.algorithms.osf.settings import OsfSettings
from sparse_tracker_ros.jit import Floats
from sparse_tracker_ros.vision.boxes import Box, Region
from sparse_tracker_ros.vision.frame import Frame


class Window(NamedTuple):
    cells: Floats
    """Planes x rows x columns of pixel values."""
    integrals: Floats
    """An integral image for each channel."""
    patch: Floats
    """The grey cells of the central candidate."""


class Grid:
    """The window's layout, fixed by the first box.

    A candidate is `width` x `height` cells. Candidates lie one cell apart, in a square that
    reaches `radius` cells each way from the central one.
    """

    def __init__(self, settings: OsfSettings, region: Region) -> None:
        self._settings = settings
        self.width, self.height = region.grid(settings.target_cells)
        self.radius = math.ceil(settings.search_radius * settings.target_cells)
        self.columns, self.rows = self.width + 2 * self.radius, self.height + 2 * self.radius
        self.target = Box.around(
            self.columns / 2,
            self.rows / 2,
            self.width / settings.context,
            self.height / settings.context,
        )
        places = np.arange(2 * self.radius + 1)
        shifts = (places - self.radius) / settings.target_cells
        self.distances = np.hypot.outer(shifts, shifts)
        """How far each candidate is from the central one, in target sizes."""
        self.starts = np.add.outer(places * (self.columns + 1), places).astype(np.uint32)
        """Where each candidate's top-left corner is in a flattened integral image."""

    def look(self, frame: Frame, region: Region) -> Window:
        whole = region.scaled(self.columns / self.target.width, self.rows / self.target.height)
        rich = self._settings.rich_channels
        grey = not (rich or self._settings.colour_weight)
        cells = frame.sample(whole, self.columns, self.rows, grey=grey)
        if rich:
            zoom = channels.PIXELS_PER_CELL
            fine_grey = frame.sample(whole, zoom * self.columns, zoom * self.rows, grey=True)
            integrals = channels.rich_integrals(cells, fine_grey)
        else:
            integrals = channels.plain_integrals(cells)
        centre = slice(self.radius, -self.radius)
        return Window(cells, integrals, channels.grey_of(cells)[centre, centre])

    def region_at(self, centre: Region, column: float, row: float) -> Region:
        """The candidate in this column and row of the window that was taken around `centre`."""
        return centre.moved(
            (column - self.radius) * centre.width / self.target.width,
            (row - self.radius) * centre.height / self.target.height,
        )
