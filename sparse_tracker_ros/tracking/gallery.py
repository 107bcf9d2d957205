"""Views of the target, things seen beside it, and a classifier that tells them apart."""

import math
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, kernel

_VIEWS = 32
_OTHERS = 48
_STEEPNESS = 1.5
_RIDGE = 0.05
_SAME_VIEW = 0.75
_SAME_OTHER = 0.85


class Verdict(NamedTuple):
    vote: float
    """Kernel ridge regression on the whole gallery: about 1 for the target, 0 for the rest."""
    lead: float
    """The likeness of the nearest view of the target, less that of the nearest other thing."""
    rival: float
    """The likeness of that other thing, 0 to 1."""


class Gallery:
    """Bounded: what has matched nothing for longest makes room. The first view stays for good."""

    def __init__(self, first: Floats) -> None:
        places = _VIEWS + _OTHERS
        self._looks = np.zeros((places, len(first)), np.float32)
        self._likenesses = np.zeros((places, places))
        self._last_matched = np.zeros(places, np.int64)  # 0 marks an empty place.
        self._weights: NDArray[np.float64] | None = None
        self._store(first, 0)

    def consult(self, look: Floats) -> Verdict:
        if self._weights is None:
            self._weights = self._fit()
        likeness = self._likeness(look)
        nearest, rival = float(likeness[:_VIEWS].max()), float(likeness[_VIEWS:].max())
        return Verdict(float(likeness @ self._weights), nearest - rival, rival)

    def add_view(self, look: Floats) -> None:
        self._add(look, slice(0, _VIEWS), _SAME_VIEW)

    def add_other(self, look: Floats) -> None:
        self._add(look, slice(_VIEWS, _VIEWS + _OTHERS), _SAME_OTHER)

    def _add(self, look: Floats, places: slice, same: float) -> None:
        likeness = self._likeness(look, places)
        if likeness.max() > same:
            self._touch(places.start + int(likeness.argmax()))
        else:
            start = max(places.start, 1)
            self._store(look, start + int(self._last_matched[start : places.stop].argmin()))

    def _likeness(self, look: Floats, places: slice = slice(None)) -> Floats:
        return _gaussians(self._looks[places], self._last_matched[places], look)

    def _store(self, look: Floats, place: int) -> None:
        self._looks[place] = look
        self._touch(place)
        self._likenesses[place] = self._likenesses[:, place] = self._likeness(look)
        self._weights = None

    def _touch(self, place: int) -> None:
        self._last_matched[place] = self._last_matched.max() + 1

    def _fit(self) -> NDArray[np.float64]:
        labels = (self._last_matched > 0).astype(float)
        labels[_VIEWS:] = 0
        system = self._likenesses + _RIDGE * np.eye(len(labels))
        return scipy.linalg.cho_solve(scipy.linalg.cho_factor(system), labels)


@kernel
def _gaussians(looks: Floats, last_matched: NDArray[np.int64], look: Floats) -> Floats:
    """0 for an empty place. Not BLAS, whose rounding depends on its number of threads."""
    likeness = np.zeros(len(looks), np.float32)
    for place in range(len(looks)):
        if last_matched[place]:
            stored, product = looks[place], np.float32(0)
            for i in range(len(look)):
                product += stored[i] * look[i]
            likeness[place] = math.exp(_STEEPNESS * (product - 1))
    return likeness
