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
_NOISE = 3000.0
_FLOOR = 0.05
_COLOUR_BINS = 512


class Look(NamedTuple):
    pattern: Floats
    """Oriented gradients, zero-mean and of unit length. It fades to zero on a flat patch."""
    colours: Floats
    """The square root of a colour histogram, so a dot product is Bhattacharyya's coefficient."""
    sharpness: float
    """The logarithm of the mean difference between neighbouring pixels."""


class Describer:
    """Describes regions on a grid that suits the shape of the first."""

    def __init__(self, region: Region) -> None:
        self._columns, self._rows = region.grid(_CELLS)

    def describe(self, frame: Frame, regions: Sequence[Region]) -> list[Look]:
        windows = np.array([region.scaled(_CONTEXT) for region in regions], float)
        planes = frame.sample_many(windows, 4 * self._columns, 4 * self._rows)
        patterns = _patterns(hog(planes, 4, _NOISE), _FLOOR)
        colours, sharpness = _colours(planes)
        return list(map(Look, patterns, colours, sharpness.tolist()))


class Gallery:
    """A bounded set of looks. When it is full, the one that has been of no use longest goes."""

    def __init__(self, capacity: int, like: Look, keep_first: bool = False) -> None:
        self._patterns = np.zeros((capacity, len(like.pattern)), np.float32)
        self._colours = np.zeros((capacity, len(like.colours)), np.float32)
        self._last_used = np.zeros(capacity, np.int64)
        self._kept, self._clock = int(keep_first), 0
        if keep_first:
            self._patterns[0], self._colours[0] = like.pattern, like.colours

    def compare(self, look: Look) -> tuple[Floats, Floats]:
        """Each member's likeness in pattern and in colour. An empty place gives 0."""
        return self._patterns @ look.pattern, self._colours @ look.colours

    def remember(self, look: Look, novelty: float) -> None:
        """Add the look, unless a member's likeness already passes `novelty`."""
        patterns, colours = self.compare(look)
        likeness = patterns * colours
        place = int(likeness.argmax())
        if likeness[place] <= novelty:
            place = self._kept + int(self._last_used[self._kept :].argmin())
            self._patterns[place], self._colours[place] = look.pattern, look.colours
        self._clock += 1
        self._last_used[place] = self._clock


@kernel
def _taper(count: int) -> Floats:
    weights = np.empty(count, np.float32)
    for i in range(count):
        weights[i] = math.sin(math.pi * (i + 1) / (count + 1))
    return weights


@kernel
def _patterns(features: Floats, floor: float) -> Floats:
    _, count, rows, columns = features.shape
    channels, area = 27, rows * columns  # The four texture channels repeat the others.
    down, across = _taper(rows), _taper(columns)
    weights = np.empty(area, np.float32)
    for i in range(area):
        weights[i] = math.sqrt(down[i // columns] * across[i % columns])
    patterns = np.empty((count, channels * area), np.float32)
    for index in range(count):
        pattern, energy = patterns[index], np.float32(floor)
        for channel in range(channels):
            cells, part = features[channel, index].reshape(-1), pattern[channel * area :]
            total = np.float32(0)
            for i in range(area):
                total += cells[i]
            for i in range(area):
                part[i] = (cells[i] - total / np.float32(area)) * weights[i]
                energy += part[i] * part[i]
        gain = np.float32(1 / math.sqrt(energy))
        for i in range(len(pattern)):
            pattern[i] *= gain
    return patterns


@kernel
def _colours(planes: Floats) -> tuple[Floats, Floats]:
    """Histograms and sharpness, both at half the planes' resolution to quieten noise."""
    depth, count, rows, columns = planes.shape
    rows, columns = rows // 2, columns // 2
    down, across = _taper(rows), _taper(columns)
    histograms = np.zeros((count, _COLOUR_BINS), np.float32)
    sharpness = np.empty(count, np.float32)
    small = np.empty((depth, rows, columns), np.float32)
    shift = 5 if depth == 3 else 4
    for index in range(count):
        total = differences = 0.0
        for y in range(rows):
            for x in range(columns):
                colour = 0
                for plane in range(depth):
                    upper, lower = planes[plane, index, 2 * y], planes[plane, index, 2 * y + 1]
                    value = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) / 4
                    small[plane, y, x] = value
                    differences += abs(value - small[plane, max(y - 1, 0), x])
                    differences += abs(value - small[plane, y, max(x - 1, 0)])
                    colour = colour << 3 | (int(value) & 255) >> shift
                weight = (down[y] * across[x]) ** 2
                histograms[index, colour] += weight
                total += weight
        for colour in range(_COLOUR_BINS):
            histograms[index, colour] = math.sqrt(histograms[index, colour] / total)
        sharpness[index] = math.log(1 + differences / small.size)
    return histograms, sharpness
