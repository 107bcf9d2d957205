"""The colour histogram's opinion of each candidate. It holds when the target changes shape."""

import cv2

from sparse_tracker_ros.algorithms.colour_model import ColourModel, colour_bins
from sparse_tracker_ros.algorithms.osf.window import Grid, Window
from sparse_tracker_ros.jit import Floats

_KEPT_EACH_FRAME = 0.985
# Only the middle of a candidate votes: a box's rim is often background.
_CORE = 0.6


class ColourVote:
    def __init__(self, grid: Grid, window: Window) -> None:
        self._grid = grid
        self._model = ColourModel(colour_bins(window.cells), grid.target)

    def learn(self, window: Window, frames: int) -> None:
        rate = 1 - _KEPT_EACH_FRAME**frames
        self._model.learn(colour_bins(window.cells), self._grid.target, rate)

    def respond(self, window: Window) -> Floats:
        """For each candidate, 0 to 1: the mean likelihood of the colours in its core."""
        grid, side = self._grid, len(self._grid.distances)
        left = round((grid.width - _CORE * grid.target.width) / 2)
        top = round((grid.height - _CORE * grid.target.height) / 2)
        core = max(grid.width - 2 * left, 1), max(grid.height - 2 * top, 1)
        likelihood = self._model.likelihood(colour_bins(window.cells))
        return cv2.blur(likelihood, core, anchor=(0, 0))[top : top + side, left : left + side]
