"""What lay round the target a little while ago, to catch a track that slides onto it."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.jit import Floats
from sparse_tracker_ros.tracking.appearance import Describer
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame, shrunk
from sparse_tracker_ros.vision.matching import match_template, peak_offset

_THUMBNAIL_SIDE = 12
_SIDE = 64
_DETAIL = 3  # Pixels of the fine snapshot to one of the coarse.
_PERIOD = 12
_KEPT = 4
# Matches this good turn up by chance.
_COARSE_CHANCE = 0.6
_FINE_CHANCE = 0.5


class _Snapshot(NamedTuple):
    region: Region
    target: Floats
    coarse: Floats
    fine: Frame


class Scenery:
    """Snapshots of the target amid its surroundings.

    An occluder that covers the target slowly changes it so little from frame to frame that any
    adapting memory would follow. But it was in view before, beside the target.
    """

    def __init__(self, frame: Frame, region: Region) -> None:
        self._columns, self._rows = (2 * half for half in region.grid(_THUMBNAIL_SIDE / 2))
        self._describer = Describer(region)
        self._snapshots: deque[_Snapshot] = deque(maxlen=_KEPT)
        self._lessons = 0
        self.learn(frame, region)

    def learn(self, frame: Frame, region: Region) -> None:
        if self._lessons % _PERIOD == 0:
            window = region.scaled(_SIDE / self._columns, _SIDE / self._rows)
            planes = frame.sample(window, _SIDE * _DETAIL, _SIDE * _DETAIL)
            fine = Frame(cv2.merge(list(planes.astype(np.uint8))), colour=frame.colour)
            target = self._describer.describe(frame, [region])[0].vector
            self._snapshots.append(_Snapshot(region, target, shrunk(planes, _DETAIL), fine))
        self._lessons += 1

    def resemblance(self, frame: Frame, region: Region) -> float:
        """How much better the region matches the surroundings than the target or chance: 0 up."""
        chosen = list(self._snapshots)[:: _KEPT // 2]
        return max(self._resemblance(frame, region, snapshot) for snapshot in chosen)

    def _resemblance(self, frame: Frame, region: Region, snapshot: _Snapshot) -> float:
        # An occluder bends the box out of shape, so the shape comes from the snapshot.
        region = snapshot.region._replace(x=region.x, y=region.y)
        place = self._find(frame, region, snapshot)
        if place is None:
            return 0.0
        now = self._describer.describe(frame, [region])[0].vector
        then = self._describer.describe(snapshot.fine, [place])[0].vector
        return max(float(now @ then) - max(float(now @ snapshot.target), _FINE_CHANCE), 0.0)

    def _find(self, frame: Frame, region: Region, snapshot: _Snapshot) -> Region | None:
        """Where in the fine snapshot something resembles the region more than the target does."""
        columns, rows = self._columns, self._rows
        planes = frame.sample(region, columns * _DETAIL, rows * _DETAIL)
        scores = match_template(snapshot.coarse, shrunk(planes, _DETAIL))
        top, left = (_SIDE - rows) // 2, (_SIDE - columns) // 2
        bar = max(scores[top - 1 : top + 2, left - 1 : left + 2].max(), _COARSE_CHANCE)
        high, wide = rows // 2 - 1, columns // 2 - 1
        scores[max(top - high, 0) : top + high + 1, max(left - wide, 0) : left + wide + 1] = 0
        row, column = divmod(int(scores.argmax()), scores.shape[1])
        if scores[row, column] <= bar:
            return None
        right, below = peak_offset(scores, row, column)
        x, y = column + right + columns / 2, row + below + rows / 2
        return Region(x * _DETAIL, y * _DETAIL, columns * _DETAIL, rows * _DETAIL)
