"""Regions cut into grids of overlapping patches, each a vector of up to unit length."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, Pixels, kernel
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.gradients import hog

Regions = NDArray[np.float64]
"""One row for each region, in the order of Region's fields."""
Grid = tuple[int, int]
"""Patches across and down. Both are even, so that all grids about one centre line up."""

_TEMPLATE, _PATCH, _STRIDE = 32, 6, 2
_GREY_NOISE = 200.0

_CELL = 4
_CELLS_A_SIDE = 10.0
_DIRECTIONS, _ORIENTATIONS = 18, 27
_GRADIENT_NOISE = 0.05
_COLOUR = 1.0
_CENTRE = 1.0
_ISO = 0.35
_HOG = 0.1
_PAD = 1.0


def offsets(count: int) -> NDArray[np.float64]:
    """How far each patch of a row lies from the row's centre, in patches."""
    return np.arange(count) - (count - 1) / 2


class Patches(ABC):
    steps: tuple[float, float]
    """The target's width and height, in steps from one patch to the next."""
    target: tuple[float, float]
    """How many patches lie on the target, across and down."""
    grid: Grid
    """The patches that describe one candidate."""

    @abstractmethod
    def cut(self, frame: Frame, regions: Regions, grid: Grid) -> Floats:
        """Regions x rows x columns x values. A large grid reaches beyond its region."""

    @abstractmethod
    def pictures(self, atoms: Floats) -> Pixels:
        """A small BGR picture of each atom."""

    def beyond_target(self, grid: Grid) -> NDArray[np.float64]:
        """How far outside the target each patch lies, in patches; negative inside it."""
        across, down = (np.abs(offsets(n)) - span / 2 for n, span in zip(grid, self.target))
        return np.maximum.outer(down, across)


class GreyPatches(Patches):
    """Section 2.1: the 196 patches of 6x6 pixels in a 32x32 template."""

    def __init__(self) -> None:
        count = (_TEMPLATE - _PATCH) // _STRIDE + 1
        self.steps = (_TEMPLATE / _STRIDE, _TEMPLATE / _STRIDE)
        self.target = self.grid = (count, count)

    def cut(self, frame: Frame, regions: Regions, grid: Grid) -> Floats:
        columns, rows = ((count - 1) * _STRIDE + _PATCH for count in grid)
        windows = regions * (1, 1, columns / _TEMPLATE, rows / _TEMPLATE, 1, 1)
        patches = np.empty((len(regions), grid[1], grid[0], _PATCH**2), np.float32)
        _cut_grey(frame.sample_many(windows, columns, rows, grey=True)[0], _GREY_NOISE, patches)
        return patches

    def pictures(self, atoms: Floats) -> Pixels:
        grey = np.clip(128 + 400 * atoms, 0, 255).astype(np.uint8)
        return grey.reshape(-1, _PATCH, _PATCH, 1).swapaxes(1, 2).repeat(3, axis=3)


class GradientPatches(Patches):
    """A cell's oriented gradients and its colour, less their mean about the first region."""

    def __init__(self, frame: Frame, region: Region) -> None:
        # A long target gets more cells along its length, though not in proportion.
        stretch = min(max((region.width / region.height) ** _ISO, 1 / 1.5), 1.5)
        across, down = _CELLS_A_SIDE * stretch, _CELLS_A_SIDE / stretch
        self.steps = self.target = (across, down)
        self.grid = (2 * round(across / 2 + _PAD), 2 * round(down / 2 + _PAD))
        surroundings = self._describe(frame, np.array([region], float), (40, 40))
        self._mean = surroundings.mean(axis=1) * np.float32(_CENTRE)

    def cut(self, frame: Frame, regions: Regions, grid: Grid) -> Floats:
        patches = _centre_and_scale(
            self._describe(frame, regions, grid), self._mean, _GRADIENT_NOISE
        )
        return patches.reshape(len(regions), grid[1], grid[0], -1)

    def pictures(self, atoms: Floats) -> Pixels:
        """A ray in each direction, as bright as its gradient is strong, on the atom's colour."""
        y, x = np.meshgrid(offsets(24), offsets(24), indexing="ij")
        directions = np.round(np.arctan2(y, x) * _DIRECTIONS / math.tau).astype(int) % _DIRECTIONS
        rays = 400 * np.maximum(atoms[:, directions], 0) * (np.hypot(x, y) < 11)
        tints = np.zeros((len(atoms), 3))
        if atoms.shape[1] > _ORIENTATIONS:
            tints = atoms[:, _ORIENTATIONS:] @ np.array([(0, -90, 90), (120, -60, -60)])
        return np.clip(70 + rays[..., None] + tints[:, None, None], 0, 255).astype(np.uint8)

    def _describe(self, frame: Frame, regions: Regions, grid: Grid) -> Floats:
        """Values x cells."""
        windows = regions * (1, 1, grid[0] / self.steps[0], grid[1] / self.steps[1], 1, 1)
        planes = frame.sample_many(windows, grid[0] * _CELL, grid[1] * _CELL)
        # The channels after the orientations hold texture, which gives way to colour.
        values = hog(planes, _CELL, _HOG)[: _ORIENTATIONS + (2 if frame.colour else 0)]
        values = values.reshape(len(values), -1)
        if frame.colour:
            _opponent_colours(
                planes.reshape(3, -1, planes.shape[-1]), _COLOUR, values[_ORIENTATIONS:]
            )
        return values


@kernel
def _cut_grey(images: Floats, noise: float, patches: Floats) -> None:
    """Remove each patch's mean and scale it to unit length; one as faint as noise stays shorter."""
    rows, count, side = patches.shape[1], patches.shape[2], images.shape[2]
    strip = np.empty(side * _PATCH, np.float32)
    sums, squares = np.empty(side, np.float32), np.empty(side, np.float32)
    means, gains = np.empty(count, np.float32), np.empty(count, np.float32)
    for image in range(len(images)):
        for row in range(rows):
            # With a strip stored column by column, each of its patches is one run of memory.
            for x in range(side):
                total = energy = np.float32(0)
                for y in range(_PATCH):
                    strip[x * _PATCH + y] = value = images[image, row * _STRIDE + y, x]
                    total += value
                    energy += value * value
                sums[x], squares[x] = total, energy
            for column in range(count):
                total = energy = np.float32(0)
                for x in range(_PATCH):
                    total += sums[column * _STRIDE + x]
                    energy += squares[column * _STRIDE + x]
                means[column] = total * np.float32(1 / _PATCH**2)
                energy -= means[column] * total
                gains[column] = np.float32(1) / np.sqrt(energy + np.float32(noise))
            for column in range(count):
                mean, gain = means[column], gains[column]
                for j in range(_PATCH**2):
                    value = strip[column * _STRIDE * _PATCH + j]
                    patches[image, row, column, j] = (value - mean) * gain


@kernel
def _opponent_colours(planes: Floats, weight: float, colours: Floats) -> None:
    """Each cell's red against green and blue against yellow, relative to its brightness."""
    rows, columns = planes.shape[1] // _CELL, planes.shape[2] // _CELL
    means = np.empty((3, rows * columns), np.float32)
    for plane in range(3):
        for row in range(rows):
            for column in range(columns):
                total = np.float32(0)
                for y in range(_CELL):
                    for x in range(_CELL):
                        total += planes[plane, row * _CELL + y, column * _CELL + x]
                means[plane, row * columns + column] = total / np.float32(_CELL**2)
    for i in range(rows * columns):
        blue, green, red = means[0, i], means[1, i], means[2, i]
        brightness = (blue + green + red + np.float32(60)) / np.float32(9)
        for axis, contrast in enumerate((red - green, blue - (green + red) / np.float32(2))):
            colours[axis, i] = np.float32(weight) * contrast / np.sqrt(contrast**2 + brightness**2)


@kernel
def _centre_and_scale(values: Floats, mean: Floats, noise: float) -> Floats:
    length, count = values.shape
    gains = np.full(count, noise, np.float32)
    for j in range(length):
        for i in range(count):
            gains[i] += (values[j, i] - mean[j]) ** 2
    gains = np.float32(1) / np.sqrt(gains)
    patches = np.empty((count, length), np.float32)
    for i in range(count):
        for j in range(length):
            patches[i, j] = (values[j, i] - mean[j]) * gains[i]
    return patches
