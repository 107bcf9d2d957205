"""What a region looks like, in a form that one dot product compares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.gradients import hog

_CELLS = 8
_CONTEXT = 1.1
_GRADIENT_NOISE = 3000.0
_GRADIENT_CHANNELS = 27  # HOG's four texture channels repeat the others.
_PARTS = 6
_COLOUR_BINS = 216
_HUE_LEVELS = 9


class Look(NamedTuple):
    vector: Floats
    """Of unit length, in four equal shares: gradients, pixels, colours by part, and hues."""
    sharpness: float
    """The logarithm of the mean difference between neighbouring pixels."""


class Describer:
    """Describes regions on a grid that suits the shape of the first."""

    def __init__(self, region: Region) -> None:
        self._columns, self._rows = region.grid(_CELLS)
        self._cell_weights = np.sqrt(_dome(self._columns, self._rows)).ravel()
        self._pixel_weights = _dome(2 * self._columns, 2 * self._rows)

    def describe(self, frame: Frame, regions: Sequence[Region]) -> list[Look]:
        if not regions:
            return []
        windows = np.array([region.scaled(_CONTEXT) for region in regions], float)
        planes = frame.sample_many(windows, 4 * self._columns, 4 * self._rows)
        # Half of a change in lighting is undone; the other half still tells things apart.
        planes *= np.sqrt(120 / (planes.mean(axis=(0, 2, 3), keepdims=True) + 10))
        gradients = hog(planes, noise=_GRADIENT_NOISE)[:_GRADIENT_CHANNELS]
        gradients = gradients.reshape(_GRADIENT_CHANNELS, len(regions), -1)
        return [
            Look(*_describe(planes, gradients, index, self._cell_weights, self._pixel_weights))
            for index in range(len(regions))
        ]

    def lopsidedness(self, look: Floats, usual: Floats) -> float:
        """How much more one half of a look has changed than the opposite half: 0 up."""
        shape = (_GRADIENT_CHANNELS, self._rows, self._columns)
        now, then = (vector[: math.prod(shape)].reshape(shape) for vector in (look, usual))
        return _lopsidedness(now, then)


def _dome(columns: int, rows: int) -> Floats:
    """Weights that fall towards the edges of a box, where the background shows."""
    return np.sqrt(np.outer(np.hanning(rows + 2), np.hanning(columns + 2))[1:-1, 1:-1], dtype="f4")


@kernel
def _describe(
    planes: Floats, gradients: Floats, index: int, cell_weights: Floats, weights: Floats
) -> tuple[Floats, float]:
    pixels, sharpness = _halved(planes, index)
    depth, channels, cells = len(pixels), len(gradients), len(cell_weights)
    first = channels * cells
    second = first + pixels.size
    third = second + _PARTS * (_COLOUR_BINS if depth == 3 else 16)
    vector = np.zeros(third + (_HUE_LEVELS**3 if depth == 3 else 16), np.float32)
    for channel in range(channels):
        _centre(gradients[channel, index], cell_weights, vector[channel * cells :])
    for plane in range(depth):
        start = first + plane * weights.size
        _centre(pixels[plane].reshape(-1), weights.reshape(-1), vector[start:])
    _count_colours(pixels, weights, vector[second:third])
    _count_hues(pixels, weights, vector[third:])
    for i in range(second, len(vector)):  # Dot products become Bhattacharyya's coefficient.
        vector[i] = math.sqrt(vector[i])
    # The floors let the first two fade on a flat patch, where there is only noise to amplify.
    _make_share(vector[:first], 0.05)
    _make_share(vector[first:second], 2.0 * pixels.size)
    _make_share(vector[second:third], 0.0)
    _make_share(vector[third:], 0.0)
    return vector, sharpness


@kernel
def _halved(planes: Floats, index: int) -> tuple[Floats, float]:
    """One image at half size, which quietens noise, and its sharpness."""
    depth, _, rows, columns = planes.shape
    pixels = np.empty((depth, rows // 2, columns // 2), np.float32)
    differences = 0.0
    for plane in range(depth):
        for y in range(rows // 2):
            upper, lower = planes[plane, index, 2 * y], planes[plane, index, 2 * y + 1]
            for x in range(columns // 2):
                value = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) / 4
                pixels[plane, y, x] = min(max(value, 0.0), 255.0)
                differences += abs(value - pixels[plane, max(y - 1, 0), x])
                differences += abs(value - pixels[plane, y, max(x - 1, 0)])
    return pixels, math.log(1 + differences / pixels.size)


@kernel
def _centre(values: Floats, weights: Floats, result: Floats) -> None:
    total = weight = np.float32(0)
    for i in range(len(values)):
        total += values[i] * weights[i]
        weight += weights[i]
    for i in range(len(values)):
        result[i] = (values[i] - total / weight) * weights[i]


@kernel
def _count_colours(pixels: Floats, weights: Floats, counts: Floats) -> None:
    """One histogram for each of three rows of two parts."""
    depth, rows, columns = pixels.shape
    levels = 6 if depth == 3 else 16
    for y in range(rows):
        for x in range(columns):
            place = 3 * y // rows * 2 + 2 * x // columns
            for plane in range(depth):
                place = place * levels + int(pixels[plane, y, x] * levels / 256)
            counts[place] += weights[y, x]


@kernel
def _count_hues(pixels: Floats, weights: Floats, counts: Floats) -> None:
    """A histogram of hue and relative brightness, which a change of exposure leaves alone."""
    depth, rows, columns = pixels.shape
    levels = _HUE_LEVELS if depth == 3 else 16
    exposure = 0.0
    for value in pixels.reshape(-1):
        exposure += (float(value) + 8) / pixels.size
    place = np.empty(3)
    for y in range(rows):
        for x in range(columns):
            blue, green, red = pixels[0, y, x], pixels[depth // 2, y, x], pixels[depth - 1, y, x]
            light = (blue + green + red) / 3
            place[0] = 0.4 * light / exposure
            place[1] = 0.5 + 0.9 * (red - green) / (light + 12)
            place[2] = 0.5 + 0.9 * (blue - (red + green) / 2) / (light + 12)
            for corner in range(1 << depth):  # Shared between the nearest bins.
                at, share = 0, weights[y, x] ** 2
                for axis in range(depth):
                    level = min(max(place[axis], 0.0), 0.999) * (levels - 1)
                    above = corner >> axis & 1
                    at = at * levels + int(level) + above
                    share *= level - int(level) if above else 1 - (level - int(level))
                counts[at] += share


@kernel
def _lopsidedness(now: Floats, then: Floats) -> float:
    channels, rows, columns = now.shape
    shared, energy = np.zeros(4), np.full(4, 1e-6)  # Top, bottom, left, right.
    for y in range(rows):
        for x in range(columns):
            product = power = 0.0
            for channel in range(channels):
                a, b = now[channel, y, x], then[channel, y, x]
                product += 2 * a * b
                power += a * a + b * b
            for half in (2 * y // rows, 2 + 2 * x // columns):
                shared[half] += product
                energy[half] += power
    likeness = shared / energy
    return float(max(abs(likeness[0] - likeness[1]), abs(likeness[2] - likeness[3])))


@kernel
def _make_share(values: Floats, floor: float) -> None:
    energy = np.float32(floor)
    for i in range(len(values)):
        energy += values[i] * values[i]
    gain = np.float32(0.5 / math.sqrt(energy))
    for i in range(len(values)):
        values[i] *= gain
