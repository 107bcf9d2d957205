"""What else in the frame resembles the target? One tile at a time, so the cost is bounded."""

import itertools
import math
from collections.abc import Iterator

from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.matching import match_template, peak_offset

_THUMBNAIL_SIDE = 12
_TILE_SIDE = 128
_SCALES = (1.0, 0.77, 1.3, 0.58, 1.7)
_PROPOSALS = 5
_LEARNING_RATE = 0.1
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class Redetector:
    """Slides a thumbnail of the target over tiles of the frame, reduced to the same scale.

    A tile is given as a region of the size to look for, at the tile's centre.
    """

    def __init__(self, frame: Frame, region: Region) -> None:
        self._columns, self._rows = (2 * half for half in region.grid(_THUMBNAIL_SIDE / 2))
        self._thumbnail = frame.sample(region, self._columns, self._rows)
        self._frame_size = frame.size
        self._unsurveyed: Iterator[Region] = iter(())
        self._surveys = 0

    def learn(self, frame: Frame, region: Region) -> None:
        seen = frame.sample(region, self._columns, self._rows) + 1e-6  # Never a denormal.
        self._thumbnail += _LEARNING_RATE * (seen - self._thumbnail)

    def search(self, last: Region) -> Iterator[Region]:
        """Tiles without end: outwards from the last place, and back to it every fourth time."""
        near = itertools.cycle([last.scaled(scale) for scale in _SCALES])
        while True:
            for count, tile in enumerate(self._sweep(last, _SCALES)):
                yield tile
                if count % 3 == 2 and count >= len(_SCALES):
                    yield next(near)

    def first_survey(self, frame: Frame, target: Region) -> list[Region]:
        """The background on every side of the target, and the look-alikes in the nearest tiles."""
        others = [_beside(target, turn) for turn in range(8)]
        for tile in itertools.islice(self._sweep(target, (1.0,)), 9):
            others += self.propose(frame, tile, target, 0.1)[:3]
        return others

    def survey(self, frame: Frame, target: Region) -> list[Region]:
        """A few more things that are not the target: by turns background, and look-alikes."""
        self._surveys += 1
        others = [_beside(target, 2 * self._surveys), _beside(target, 2 * self._surveys + 1)]
        if self._surveys % 2:
            return others
        tile = target if self._surveys % 4 else next(self._unsurveyed, None)
        if tile is None:
            self._unsurveyed = self._sweep(target, (1.0,))
            tile = target
        return others + self.propose(frame, target._replace(x=tile.x, y=tile.y), target, 0.1)[:3]

    def propose(self, frame: Frame, tile: Region, known: Region, overlap: float) -> list[Region]:
        """The tile's best matches, less those whose IoU with `known` reaches `overlap`."""
        across, down = tile.width / self._columns, tile.height / self._rows
        width, height = self._frame_size
        columns = min(round(width / across) + self._columns, _TILE_SIDE)
        rows = min(round(height / down) + self._rows, _TILE_SIDE)
        free_columns, free_rows = columns - self._columns, rows - self._rows
        tile = tile._replace(
            x=_kept_inside(tile.x, free_columns * across, width),
            y=_kept_inside(tile.y, free_rows * down, height),
        )
        window = tile._replace(width=columns * across, height=rows * down)
        scores = match_template(frame.sample(window, columns, rows), self._thumbnail)
        proposals = []
        for _ in range(_PROPOSALS):
            row, column = divmod(int(scores.argmax()), scores.shape[1])
            if scores[row, column] <= 0:
                break
            right, below = peak_offset(scores, row, column)
            right, below = column + right - free_columns / 2, row + below - free_rows / 2
            proposals.append(tile.moved(right * across, below * down))
            top, left = max(row - self._rows // 2, 0), max(column - self._columns // 2, 0)
            scores[top : row + self._rows // 2 + 1, left : column + self._columns // 2 + 1] = 0
        return [region for region in proposals if region.box.iou(known.box) < overlap]

    def _sweep(self, centre: Region, scales: tuple[float, ...]) -> Iterator[Region]:
        """Cover the frame once at each scale, ring by ring."""
        yield from (centre.scaled(scale) for scale in scales)
        for ring in itertools.count(1):
            tiles = (tile for scale in scales for tile in self._ring(centre.scaled(scale), ring))
            first = next(tiles, None)
            if first is None:
                return
            yield first
            yield from tiles

    def _ring(self, centre: Region, ring: int) -> Iterator[Region]:
        step_x = (_TILE_SIDE / self._columns - 1) * centre.width
        step_y = (_TILE_SIDE / self._rows - 1) * centre.height
        width, height = self._frame_size
        for i in range(-ring, ring + 1):
            for j in range(-ring, ring + 1) if abs(i) == ring else (-ring, ring):
                x, y = centre.x + i * step_x, centre.y + j * step_y
                if abs(2 * x - width) < width + step_x and abs(2 * y - height) < height + step_y:
                    yield Region(x, y, centre.width, centre.height)


def _beside(target: Region, turn: int) -> Region:
    """One to two boxes from the target. Successive turns spread evenly round it."""
    angle = math.tau * _GOLDEN_RATIO * turn
    cos, sin = math.cos(angle), math.sin(angle)
    distance = (1 + turn * math.sqrt(2) % 1) / max(abs(cos), abs(sin))
    return target.moved(distance * cos * target.width, distance * sin * target.height)


def _kept_inside(centre: float, span: float, limit: float) -> float:
    return limit / 2 if span >= limit else min(max(centre, span / 2), limit - span / 2)
