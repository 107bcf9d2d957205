"""The search window: the feature channels of the target and its surroundings."""

import math
from typing import NamedTuple

import numpy as np
import scipy.fft
import scipy.linalg
from numpy.typing import NDArray

from sparse_tracker_ros.algorithms.colour_model import Bins, ColourModel, colour_bins
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.vision.boxes import Box, Region
from sparse_tracker_ros.vision.frame import Frame, shrunk
from sparse_tracker_ros.vision.gradients import hog

Spectrum = NDArray[np.complex64]

CELLS = 40
_CELL = 4
_GRADIENT_CHANNELS = 12
# Brightness, red against green, and blue against yellow. Hue varies less, so it counts triple.
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1.5, 1.5], [1.5, -0.75, -0.75]], np.float32)
_COLOUR_NOISE = 10.0
_LIKELIHOOD_GAIN = 2.0
_COLOUR_RATE = 0.04
_TAPER = np.outer(*2 * [np.hanning(CELLS + 2)[1:-1]]).astype(np.float32).ravel()


class View(NamedTuple):
    """One look through the window. Its pictures have two pixels to a cell."""

    region: Region
    spectrum: Spectrum
    planes: Floats
    bins: Bins
    likelihood: Floats


class Window:
    """CELLS by CELLS cells about a region, in which the target always covers the same cells."""

    def __init__(self, size: float, frame: Frame, region: Region) -> None:
        across, down = region.stretch, 1 / region.stretch
        self.target_width, self.target_height = CELLS / size * across, CELLS / size * down
        pixels = self._sample(frame, region)
        self._colours = ColourModel(colour_bins(shrunk(pixels, 2)), self._target_box((0.0, 0.0)))
        covariance = np.cov(hog(pixels).reshape(-1, CELLS**2) * _TAPER)
        strongest = scipy.linalg.eigh(covariance)[1][:, -_GRADIENT_CHANNELS:]
        self._basis = np.ascontiguousarray(strongest.T, np.float32)

    def look(self, frame: Frame, region: Region) -> View:
        pixels = self._sample(frame, region)
        planes = shrunk(pixels, 2)
        bins = colour_bins(planes)
        likelihood = self._colours.likelihood(bins)
        gradients = hog(pixels).reshape(-1, CELLS**2)
        colours = shrunk(planes, 2).reshape(len(planes), -1)
        channels = np.zeros((_GRADIENT_CHANNELS + (4 if frame.colour else 1), CELLS**2), np.float32)
        _project(self._basis, gradients, channels)
        _scale(channels[:_GRADIENT_CHANNELS], _TAPER, 1 / math.sqrt(_power(gradients) + 1e-8))
        own = channels[_GRADIENT_CHANNELS : _GRADIENT_CHANNELS + len(colours)]
        _project(_OPPONENTS if frame.colour else np.ones((1, 1), np.float32), colours, own)
        _centre(own, _TAPER)
        _scale(own, _TAPER, 1 / math.sqrt(_power(own) + _COLOUR_NOISE**2 / len(own)))
        if frame.colour:
            cells = shrunk(likelihood[None], 2).ravel()
            channels[-1] = (cells - cells.mean()) * _LIKELIHOOD_GAIN * _TAPER
        spectrum = scipy.fft.rfft2(channels.reshape(-1, CELLS, CELLS))
        return View(region, spectrum, planes, bins, likelihood)

    def learn_colours(self, view: View, shift: tuple[float, float]) -> None:
        self._colours.learn(view.bins, self._target_box(shift), _COLOUR_RATE)

    def moved(self, region: Region, shift: tuple[float, float]) -> Region:
        """The region, shifted by so many cells across and down."""
        across, down = shift[0] / self.target_width, shift[1] / self.target_height
        return region.moved(across * region.width, down * region.height)

    def shift_between(self, start: Region, end: Region) -> tuple[float, float]:
        """The inverse of `moved`."""
        x, y = end.x - start.x, end.y - start.y
        cos, sin = math.cos(start.angle), math.sin(start.angle)
        across, down = (cos * x + sin * y) / start.width, (cos * y - sin * x) / start.height
        return across * self.target_width, down * self.target_height

    def _sample(self, frame: Frame, region: Region) -> Floats:
        window = region.scaled(CELLS / self.target_width, CELLS / self.target_height)
        return frame.sample(window, CELLS * _CELL, CELLS * _CELL)

    def _target_box(self, shift: tuple[float, float]) -> Box:
        x, y = CELLS + 2 * shift[0], CELLS + 2 * shift[1]
        return Box.around(x, y, 2 * self.target_width, 2 * self.target_height)


@kernel
def _project(basis: Floats, channels: Floats, result: Floats) -> None:
    for row in range(len(basis)):
        total = result[row]
        for column in range(len(channels)):
            weight, channel = basis[row, column], channels[column]
            for i in range(len(total)):
                total[i] += weight * channel[i]


@kernel
def _power(channels: Floats) -> float:
    values, total = channels.reshape(-1), np.float32(0)
    for i in range(len(values)):
        total += values[i] * values[i]
    return float(total) / len(values)


@kernel
def _centre(channels: Floats, weights: Floats) -> None:
    for row in range(len(channels)):
        channel = channels[row]
        total = weight = np.float32(0)
        for i in range(len(channel)):
            total += channel[i] * weights[i]
            weight += weights[i]
        for i in range(len(channel)):
            channel[i] -= total / weight


@kernel
def _scale(channels: Floats, weights: Floats, gain: float) -> None:
    for row in range(len(channels)):
        channel = channels[row]
        for i in range(len(channel)):
            channel[i] *= weights[i] * np.float32(gain)
