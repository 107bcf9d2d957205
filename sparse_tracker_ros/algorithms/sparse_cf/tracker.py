"""The sparse correlation filter as an algorithm: one window, one response, one peak."""

from typing import ClassVar

import cv2
import numpy as np

from sparse_tracker_ros.algorithms.base import Algorithm, Estimate
from sparse_tracker_ros.algorithms.sparse_cf.filter import SparseFilter
from sparse_tracker_ros.algorithms.sparse_cf.settings import SparseCfSettings
from sparse_tracker_ros.algorithms.sparse_cf.window import CELLS, Window
from sparse_tracker_ros.jit import Floats, Pixels
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.drawing import bgr_copy
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.matching import peak_offset

_JUMP = 2.0  # In cells.
_FAINTEST_PEAK = 1e-4
_PANEL = 240


class SparseCf(Algorithm):
    presets: ClassVar = {"tuned": SparseCfSettings()}

    def __init__(
        self, settings: SparseCfSettings, random: np.random.Generator, frame: Frame, region: Region
    ) -> None:
        self._settings = settings
        self._window = window = Window(settings.window_size, frame, region)
        self._view = window.look(frame, region)
        self._filter = SparseFilter(
            settings, window.target_width, window.target_height, self._view.spectrum
        )

    def locate(self, frame: Frame, around: Region) -> Estimate:
        estimate = self._search(frame, around)
        shift = self._window.shift_between(around, estimate.region)
        if max(map(abs, shift)) > _JUMP:  # The taper weakens and biases a distant peak.
            estimate = self._search(frame, estimate.region)
        return estimate

    def learn(self, frame: Frame, region: Region) -> None:
        # The window that was searched serves: it trains as well as a fresh one, and is free.
        shift = self._window.shift_between(self._view.region, region)
        self._filter.learn(self._view.spectrum, shift)
        self._window.learn_colours(self._view, shift)

    def draw(self) -> Pixels:
        """The window, its colour likelihood, the cells that the lasso kept, and the response."""
        view = self._view
        maps = (view.likelihood, self._filter.energy(), self._filter.respond(view.spectrum))
        panels = [bgr_copy(view.planes.transpose(1, 2, 0).astype(np.uint8)), *map(_heat, maps)]
        size = (_PANEL, _PANEL)
        return np.hstack([cv2.resize(p, size, interpolation=cv2.INTER_NEAREST) for p in panels])

    def _search(self, frame: Frame, around: Region) -> Estimate:
        self._view = self._window.look(frame, around)
        response = self._filter.respond(self._view.spectrum)
        # Colour chooses between peaks; the filter alone, which is sharper, places the chosen one.
        row, column = _argmax(self._with_colour(response) if frame.colour else response)
        top, left = max(row - 1, 0), max(column - 1, 0)
        row, column = _argmax(response[top : row + 2, left : column + 2])
        row, column = top + row, left + column
        peak = float(response[row, column])
        across, down = peak_offset(response, row, column)
        shift = ((column + across - CELLS) / 2, (row + down - CELLS) / 2)
        found = self._window.moved(around, shift) if peak > _FAINTEST_PEAK else around
        return Estimate(found, peak)

    def _with_colour(self, response: Floats) -> Floats:
        box = (2 * round(self._window.target_width), 2 * round(self._window.target_height))
        colour = cv2.blur(self._view.likelihood, box, borderType=cv2.BORDER_CONSTANT)
        gate, vote = self._settings.colour_gate, self._settings.colour_vote
        return (
            response * (1 - gate + colour * (gate / (float(colour.max()) + 1e-6))) + vote * colour
        )


def _argmax(scores: Floats) -> tuple[int, int]:
    return divmod(int(scores.argmax()), scores.shape[1])


def _heat(values: Floats) -> Pixels:
    levels = 255 * np.clip(values / (values.max() + 1e-9), 0, 1)
    return np.asarray(cv2.applyColorMap(levels.astype(np.uint8), cv2.COLORMAP_VIRIDIS), np.uint8)
