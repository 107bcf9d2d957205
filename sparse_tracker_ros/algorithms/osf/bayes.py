"""The incremental naive Bayes classifier (equations 4 to 6).

Its Gaussians are an array of features x (target, background) x (mean, variance).
"""

import math
from collections.abc import Iterable

import numpy as np

from sparse_tracker_ros.algorithms.osf.haar import Bags, HaarFeatures, Offsets
from sparse_tracker_ros.algorithms.osf.settings import OsfSettings
from sparse_tracker_ros.jit import Floats, kernel

# About four grey levels. Without it, a feature on a flat patch would outvote all the others.
_NOISE = 0.03


class NaiveBayes:
    """A classifier on one selection of features."""

    def __init__(
        self, settings: OsfSettings, features: HaarFeatures, first: Bags, recent: Iterable[Bags]
    ) -> None:
        """Train on the recent frames, in equal shares."""
        self._settings, self.features = settings, features
        self._first = self._running = self._fit(first)
        for earlier, bags in enumerate(recent):
            self.update(bags, earlier / (earlier + 1))

    @property
    def gaussians(self) -> Floats:
        return _blend(self._first, self._running, self._settings.first_frame_weight)

    def update(self, bags: Bags, kept: float) -> None:
        self._running = _blend(self._running, self._fit(bags), kept)

    def add_votes(self, integrals: Floats, votes: Floats) -> None:
        """Add equation 4 to `votes[i]`, for the candidate that starts at i in the integrals."""
        floor, limit = self._settings.spread_floor, self._settings.vote_limit or math.inf
        _add_votes(integrals.ravel(), *self.features, self.gaussians, floor, limit, votes)

    def _fit(self, bags: Bags) -> Floats:
        return _fit(self.features.measure(bags), bags.positives)


@kernel
def _fit(values: Floats, positives: int) -> Floats:
    """Equation 5."""
    gaussians = np.empty((len(values), 2, 2), np.float32)
    for feature in range(len(values)):
        for side in range(2):
            bag = values[feature, positives:] if side else values[feature, :positives]
            mean = scatter = np.float32(0)
            for i in range(len(bag)):
                mean += bag[i]
            mean /= np.float32(len(bag))
            for i in range(len(bag)):
                scatter += (bag[i] - mean) * (bag[i] - mean)
            gaussians[feature, side, 0] = mean
            gaussians[feature, side, 1] = scatter / len(bag) + _NOISE**2
    return gaussians


@kernel
def _blend(old: Floats, new: Floats, kept: float) -> Floats:
    """Equation 6: the Gaussians of a mixture in which the old have the share `kept`."""
    mixed = np.empty(old.shape, np.float32)
    for feature in range(len(old)):
        for side in range(2):
            gap = new[feature, side, 0] - old[feature, side, 0]
            mixed[feature, side, 0] = old[feature, side, 0] + (1 - kept) * gap
            mixed[feature, side, 1] = kept * old[feature, side, 1] + (1 - kept) * (
                new[feature, side, 1] + kept * gap * gap
            )
    return mixed


@kernel
def _add_votes(
    integrals: Floats,
    corners: Offsets,
    weights: Floats,
    gaussians: Floats,
    spread_floor: float,
    limit: float,
    votes: Floats,
) -> None:
    """Equation 4. The two rectangles that every feature has are summed in the voting loop."""
    further = np.zeros(len(votes), np.float32)
    high, low = np.float32(limit), np.float32(-limit)
    for feature in range(len(weights)):
        weight, at = weights[feature], corners[feature]
        for rectangle in range(2, len(weight)):
            scale, started = weight[rectangle], np.float32(rectangle > 2)
            if scale != 0 or not started:
                a, b, c, d = _from_corners(integrals, at[rectangle])
                for i in range(len(votes)):
                    further[i] = started * further[i] + scale * (a[i] - b[i] - c[i] + d[i])

        # The log ratio is a parabola in the value's distance from the target's mean.
        mean, background_variance = gaussians[feature, 0, 0], gaussians[feature, 1, 1]
        variance = gaussians[feature, 0, 1] + spread_floor * spread_floor * background_variance
        gap = mean - gaussians[feature, 1, 0]
        square = np.float32(0.5 / background_variance - 0.5 / variance)
        linear = np.float32(gap / background_variance)
        constant = np.float32((math.log(background_variance / variance) + gap * linear) / 2)

        first, second = weight[0], weight[1]
        a, b, c, d = _from_corners(integrals, at[0])
        e, f, g, h = _from_corners(integrals, at[1])
        for i in range(len(votes)):
            value = first * (a[i] - b[i] - c[i] + d[i]) + second * (e[i] - f[i] - g[i] + h[i])
            distance = value + further[i] - mean
            vote = (square * distance + linear) * distance + constant
            vote = vote if vote < high else high
            votes[i] += vote if vote > low else low


@kernel
def _from_corners(integrals: Floats, at: Offsets) -> tuple[Floats, Floats, Floats, Floats]:
    return integrals[at[0] :], integrals[at[1] :], integrals[at[2] :], integrals[at[3] :]
