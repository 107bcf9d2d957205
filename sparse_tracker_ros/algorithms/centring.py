"""A slow pull towards the target's colours, since a model that learns from itself drifts."""

import math

import numpy as np

from sparse_tracker_ros.algorithms.colour_model import Bins, ColourModel, colour_bins
from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.vision.boxes import Box, Region
from sparse_tracker_ros.vision.frame import Frame

_TARGET_SIDE = 16
_SIDE = 2 * _TARGET_SIDE
_TARGET = Box.around(_SIDE / 2, _SIDE / 2, _TARGET_SIDE, _TARGET_SIDE)
_LEARNING_RATE = 0.04
_SLACK = 0.02  # In boxes. Following the centroid's noise would make a still box creep.
_PLACES = (np.arange(_SIDE) + 0.5 - _SIDE / 2) / _TARGET_SIDE  # In boxes from the centre.
_FADE = np.clip(4 * (0.85 - np.abs(_PLACES)), 0, 1)


class Centring:
    """Keeps the centroid of the target's own colours where it lay in the first box."""

    def __init__(self, pull: float, frame: Frame, region: Region) -> None:
        self._pull = pull
        self._bins = _sample(frame, region)
        self._colours = ColourModel(self._bins, _TARGET)
        self._first = _centroid(self._colours.likelihood(self._bins))

    def refine(self, frame: Frame, region: Region) -> Region:
        self._bins = _sample(frame, region)
        across, down, contrast = _centroid(self._colours.likelihood(self._bins))
        first_across, first_down, first_contrast = self._first
        across, down = across - first_across, down - first_down
        # A target with few colours of its own is hardly pulled.
        pull = self._pull * math.sqrt(min(2 * contrast, 2 * first_contrast, 1.0))
        pull *= 1 - _SLACK / max(math.hypot(across, down), _SLACK)
        return region.moved(pull * across * region.width, pull * down * region.height)

    def learn(self) -> None:
        """Adapt to the region that was last refined."""
        self._colours.learn(self._bins, _TARGET, _LEARNING_RATE)


def _sample(frame: Frame, region: Region) -> Bins:
    return colour_bins(frame.sample(region.scaled(_SIDE / _TARGET_SIDE), _SIDE, _SIDE))


@kernel
def _centroid(likelihood: Floats) -> tuple[float, float, float]:
    """Where the target's colours lie, in boxes from the centre, and how much denser inside."""
    across, down, total, contrast = 0.0, 0.0, 1e-6, 0.0
    for y in range(_SIDE):
        for x in range(_SIDE):
            weight = max(2 * likelihood[y, x] - 1, 0.0)
            inside = max(abs(_PLACES[y]), abs(_PLACES[x])) < 0.5
            contrast += weight if inside else -weight / 3  # The band has thrice the box's area.
            weight *= _FADE[y] * _FADE[x]
            across += weight * _PLACES[x]
            down += weight * _PLACES[y]
            total += weight
    return across / total, down / total, max(contrast, 0.0) / _TARGET_SIDE**2
