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
_GREY_NOISE = 200.0  # The energy of a patch that holds nothing but sensor noise.
_BRIGHTNESS_KEPT = 0.2  # Of the difference between a patch's mean and its template's.

_CELL = 4
_CELLS_A_SIDE = 12
_DIRECTIONS = 18
_SURROUNDINGS = (40, 40)
_GRADIENT_NOISE = 300.0
_CELL_NOISE = 0.05


def offsets(count: int) -> NDArray[np.float64]:
    """How far each patch of a row lies from the row's centre, in patches."""
    return np.linspace(-(count - 1) / 2, (count - 1) / 2, count)


class Patches(ABC):
    steps: tuple[int, int]
    """The target's width and height, in steps from one patch to the next."""
    grid: Grid
    """The patches that describe one candidate."""

    @abstractmethod
    def cut(self, frame: Frame, regions: Regions, grid: Grid) -> Floats:
        """Regions x rows x columns x values. A large grid reaches beyond its region."""

    @abstractmethod
    def pictures(self, atoms: Floats) -> Pixels:
        """A small BGR picture of each atom."""


class GreyPatches(Patches):
    """Section 2.1: the 196 patches of 6x6 pixels in a 32x32 template."""

    def __init__(self) -> None:
        count = (_TEMPLATE - _PATCH) // _STRIDE + 1
        self.steps = (_TEMPLATE // _STRIDE, _TEMPLATE // _STRIDE)
        self.grid = (count, count)

    def cut(self, frame: Frame, regions: Regions, grid: Grid) -> Floats:
        columns, rows = ((count - 1) * _STRIDE + _PATCH for count in grid)
        windows = regions * (1, 1, columns / _TEMPLATE, rows / _TEMPLATE, 1, 1)
        patches = np.empty((len(regions), grid[1], grid[0], _PATCH**2), np.float32)
        images = frame.sample_many(windows, columns, rows, grey=True)[0]
        top, left = (rows - _TEMPLATE) // 2, (columns - _TEMPLATE) // 2
        levels = images[:, top : top + _TEMPLATE, left : left + _TEMPLATE].mean(axis=(1, 2))
        _cut_grey(images, levels, patches)
        return patches

    def pictures(self, atoms: Floats) -> Pixels:
        grey = np.clip(128 + 400 * atoms, 0, 255).astype(np.uint8)
        return grey.reshape(-1, _PATCH, _PATCH, 1).swapaxes(1, 2).repeat(3, axis=3)


class GradientPatches(Patches):
    """A cell's oriented gradients and its colour, less their mean about the first region."""

    def __init__(self, frame: Frame, region: Region) -> None:
        columns, rows = region.grid(_CELLS_A_SIDE / 2)
        self.steps = self.grid = (2 * columns, 2 * rows)
        self._mean = self._describe(frame, np.array([region], float), _SURROUNDINGS).mean(axis=1)

    def cut(self, frame: Frame, regions: Regions, grid: Grid) -> Floats:
        patches = _centre_and_scale(self._describe(frame, regions, grid), self._mean)
        return patches.reshape(len(regions), grid[1], grid[0], -1)

    def pictures(self, atoms: Floats) -> Pixels:
        """A ray in each direction, as bright as its gradient is strong, on the atom's colour."""
        y, x = np.meshgrid(offsets(24), offsets(24), indexing="ij")
        directions = np.round(np.arctan2(y, x) * _DIRECTIONS / math.tau).astype(int) % _DIRECTIONS
        rays = 400 * np.maximum(atoms[:, directions], 0) * (np.hypot(x, y) < 11)
        tints = np.zeros((len(atoms), 3))
        if atoms.shape[1] > _DIRECTIONS:
            tints = atoms[:, _DIRECTIONS:] @ np.array([(0, -90, 90), (120, -60, -60)])
        return np.clip(70 + rays[..., None] + tints[:, None, None], 0, 255).astype(np.uint8)

    def _describe(self, frame: Frame, regions: Regions, grid: Grid) -> Floats:
        """Values x cells."""
        windows = regions * (1, 1, grid[0] / self.steps[0], grid[1] / self.steps[1], 1, 1)
        planes = frame.sample_many(windows, grid[0] * _CELL, grid[1] * _CELL)
        # Of HOG's channels the signed directions are kept, and the next two make way for colour.
        values = hog(planes, _CELL, _GRADIENT_NOISE)[: _DIRECTIONS + (2 if frame.colour else 0)]
        values = values.reshape(len(values), -1)
        if frame.colour:
            _opponent_colours(planes.reshape(3, -1, planes.shape[-1]), values[_DIRECTIONS:])
        return values


@kernel
def _cut_grey(images: Floats, levels: Floats, patches: Floats) -> None:
    """Remove most of each patch's mean and scale it to unit length. A faint one stays shorter."""
    rows, columns, width = patches.shape[1], patches.shape[2], images.shape[2]
    area = np.float32(_PATCH**2)
    strip = np.empty(width * _PATCH, np.float32)
    sums, squares = np.empty(width, np.float32), np.empty(width, np.float32)
    bases, gains = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for image in range(len(images)):
        for row in range(rows):
            # With a strip stored column by column, each of its patches is one run of memory.
            for x in range(width):
                total = energy = np.float32(0)
                for y in range(_PATCH):
                    strip[x * _PATCH + y] = value = images[image, row * _STRIDE + y, x]
                    total += value
                    energy += value * value
                sums[x], squares[x] = total, energy
            for column in range(columns):
                total = energy = np.float32(0)
                for x in range(_PATCH):
                    total += sums[column * _STRIDE + x]
                    energy += squares[column * _STRIDE + x]
                mean = total / area
                kept = np.float32(_BRIGHTNESS_KEPT) * (mean - levels[image])
                energy += area * (kept * kept - mean * mean)
                bases[column] = mean - kept
                gains[column] = np.float32(1) / np.sqrt(energy + np.float32(_GREY_NOISE))
            for column in range(columns):
                base, gain = bases[column], gains[column]
                for j in range(_PATCH**2):
                    value = strip[column * _STRIDE * _PATCH + j]
                    patches[image, row, column, j] = (value - base) * gain


@kernel
def _opponent_colours(planes: Floats, colours: Floats) -> None:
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
            colours[axis, i] = contrast / np.sqrt(contrast**2 + brightness**2)


@kernel
def _centre_and_scale(values: Floats, mean: Floats) -> Floats:
    """Turn values x cells into one row for each cell, of up to unit length."""
    length, count = values.shape
    gains = np.full(count, _CELL_NOISE, np.float32)
    for j in range(length):
        for i in range(count):
            gains[i] += (values[j, i] - mean[j]) ** 2
    gains[:] = np.float32(1) / np.sqrt(gains)
    patches = np.empty((count, length), np.float32)
    for i in range(count):
        for j in range(length):
            patches[i, j] = (values[j, i] - mean[j]) * gains[i]
    return patches
