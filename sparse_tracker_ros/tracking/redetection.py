"""Where else might the target be? One tile of the frame at a time, so the cost is bounded."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from sparse_tracker_ros.jit import Floats
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

_TEMPLATE = 12
_TILE = 128
_SIZES = (1.0, 0.77, 1.3, 0.58, 1.7)
_PEAKS = 5
_RATE = 0.1


class Redetector:
    """Proposes regions by correlating a thumbnail of the target with a thumbnail of a tile."""

    def __init__(self, frame: Frame, region: Region) -> None:
        self._columns, self._rows = (2 * n for n in region.grid(_TEMPLATE / 2))
        self._first = frame.sample(region, self._columns, self._rows)
        self._recent = self._first.copy()

    def learn(self, frame: Frame, region: Region) -> None:
        self._recent += _RATE * (frame.sample(region, self._columns, self._rows) + 1e-6 - self._recent)

    def tiles(self, size: tuple[int, int], last: Region) -> Iterator[Region]:
        """Tile centres, as regions of the size to look for, for ever: near ones first and often."""
        near = itertools.cycle([last.scaled(scale) for scale in _SIZES])
        while True:
            for ring in itertools.count():
                tiles = [tile for scale in _SIZES for tile in self._ring(size, last.scaled(scale), ring)]
                if not tiles:
                    break
                for count, tile in enumerate(tiles):
                    yield tile
                    if ring and count % 3 == 2:
                        yield next(near)

    def _ring(self, size: tuple[int, int], last: Region, ring: int) -> list[Region]:
        step_x = (_TILE / self._columns - 1) * last.width
        step_y = (_TILE / self._rows - 1) * last.height
        span = range(-ring, ring + 1)
        places = [(last.x + i * step_x, last.y + j * step_y) for i in span for j in span if ring in (abs(i), abs(j))]
        return [
            last._replace(x=x, y=y, angle=0.0 if ring else last.angle)
            for x, y in places
            if not ring or -step_x / 2 < x < size[0] + step_x / 2 and -step_y / 2 < y < size[1] + step_y / 2
        ]

    def propose(self, frame: Frame, tile: Region) -> list[Region]:
        across, down = tile.width / self._columns, tile.height / self._rows
        columns = min(_TILE, round(frame.size[0] / across) + self._columns)
        rows = min(_TILE, round(frame.size[1] / down) + self._rows)
        x, y = _inside(tile.x, columns * across - tile.width, frame.size[0]), _inside(tile.y, rows * down - tile.height, frame.size[1])
        tile = tile._replace(x=x, y=y)
        planes = frame.sample(tile.scaled(columns / self._columns, rows / self._rows), columns, rows)
        match = _match(planes, self._recent)
        proposals = []
        for _ in range(_PEAKS):
            row, column = divmod(int(match.argmax()), match.shape[1])
            if match[row, column] <= 0:
                break
            u = column + _vertex(match[row], column) - (columns - self._columns) / 2
            v = row + _vertex(match[:, column], row) - (rows - self._rows) / 2
            proposals.append(tile.moved(u * across, v * down))
            high, wide = self._rows // 2, self._columns // 2
            match[max(row - high, 0) : row + high + 1, max(column - wide, 0) : column + wide + 1] = 0
        return proposals


def _inside(centre: float, span: float, limit: float) -> float:
    return limit / 2 if span >= limit else min(max(centre, span / 2), limit - span / 2)


def _vertex(values: Floats, i: int) -> float:
    if not 0 < i < len(values) - 1:
        return 0.0
    a, b, c = values[i - 1 : i + 2].tolist()
    return 0.5 * (c - a) / (2 * b - a - c + 1e-9)


from sparse_tracker_ros.jit import kernel


@kernel
def _match(planes: Floats, template: Floats) -> Floats:
    """Correlation that also asks for the template's contrast, as SSIM does: 1 at best."""
    depth, rows, columns = planes.shape
    _, high, wide = template.shape
    area = high * wide
    count = (rows - high) * columns + columns - wide + 1
    cross, energy = np.zeros(count, np.float32), np.zeros(count, np.float32)
    own = np.float32(area * depth)
    line = np.empty(count + wide - 1, np.float32)
    squares = np.empty(count + wide - 1, np.float32)
    sums = np.empty(count, np.float32)
    for plane in range(depth):
        pixels, mean = planes[plane].reshape(-1), np.float32(0)
        for y in range(high):
            for x in range(wide):
                mean += template[plane, y, x] / np.float32(area)
        line[:], squares[:], sums[:] = 0, 0, 0
        for y in range(high):
            shifted = pixels[y * columns :]
            for i in range(len(line)):
                line[i] += shifted[i] - mean
                squares[i] += (shifted[i] - mean) * (shifted[i] - mean)
            for x in range(0, wide - 1, 2):
                a, b = template[plane, y, x] - mean, template[plane, y, x + 1] - mean
                own += a * a + b * b
                first, second = shifted[x:], shifted[x + 1 :]
                for i in range(count):
                    cross[i] += a * first[i] + b * second[i]
        for x in range(wide):
            shifted_line, shifted_squares = line[x:], squares[x:]
            for i in range(count):
                sums[i] += shifted_line[i]
                energy[i] += shifted_squares[i]
        for i in range(count):
            energy[i] -= np.float32(0.75 / area) * sums[i] * sums[i]
    match = np.empty((rows - high + 1, columns - wide + 1), np.float32)
    for y in range(rows - high + 1):
        for x in range(columns - wide + 1):
            match[y, x] = 2 * cross[y * columns + x] / (own + energy[y * columns + x])
    return match
