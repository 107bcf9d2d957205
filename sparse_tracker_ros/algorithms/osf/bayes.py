"""The incremental naive Bayes classifier (equations 4 to 6)."""

import math

import numpy as np

from sparse_tracker_ros.algorithms.osf.haar import HaarFeatures, Offsets
from sparse_tracker_ros.jit import Floats, kernel

# Features are of order 1. Without a least variance, a flat patch would divide by zero.
_LEAST_VARIANCE = 1e-6


@kernel
def fit(values: Floats, positives: int) -> Floats:
    """Equation 5, as features x (target, background) x (mean, variance). Positives come first."""
    gaussians = np.empty((len(values), 2, 2), np.float32)
    for feature in range(len(values)):
        for side in range(2):
            bag = values[feature, positives:] if side else values[feature, :positives]
            mean = variance = np.float32(0)
            for i in range(len(bag)):
                mean += bag[i]
            mean /= np.float32(len(bag))
            for i in range(len(bag)):
                variance += (bag[i] - mean) * (bag[i] - mean)
            gaussians[feature, side, 0] = mean
            gaussians[feature, side, 1] = variance / len(bag) + _LEAST_VARIANCE
    return gaussians


@kernel
def blend(old: Floats, new: Floats, kept: float) -> Floats:
    """Equation 6: the Gaussians of a mixture with the share `kept` of the old."""
    mixed = np.empty(old.shape, np.float32)
    for feature in range(len(old)):
        for side in range(2):
            gap = new[feature, side, 0] - old[feature, side, 0]
            mixed[feature, side, 0] = old[feature, side, 0] + (1 - kept) * gap
            mixed[feature, side, 1] = kept * old[feature, side, 1] + (1 - kept) * (
                new[feature, side, 1] + kept * gap * gap
            )
    return mixed


def respond(
    integrals: Floats,
    features: HaarFeatures,
    gaussians: Floats,
    side: int,
    spread_floor: float,
    vote_limit: float,
) -> Floats:
    """Equation 4, divided by the number of features, for side x side candidates."""
    stride = integrals.shape[2]
    response = np.zeros((side, stride), np.float32)
    candidates = response.ravel()[: (side - 1) * stride + side]
    limit = vote_limit or math.inf
    _add_votes(integrals.ravel(), *features, gaussians, spread_floor, limit, candidates)
    return response[:, :side] / len(gaussians)


@kernel
def _add_votes(
    integrals: Floats,
    corners: Offsets,
    weights: Floats,
    gaussians: Floats,
    spread_floor: float,
    limit: float,
    response: Floats,
) -> None:
    """Treats the window as one long row. That scores some places in vain, but it vectorises."""
    values = np.empty(len(response), np.float32)
    high, low = np.float32(limit), np.float32(-limit)
    for feature in range(len(weights)):
        for i in range(len(values)):
            values[i] = 0
        for rectangle in range(weights.shape[1]):
            weight, at = weights[feature, rectangle], corners[feature, rectangle]
            if weight == 0:
                break
            a, b = integrals[at[0] :], integrals[at[1] :]
            c, d = integrals[at[2] :], integrals[at[3] :]
            for i in range(len(values)):
                values[i] += weight * (a[i] - b[i] - c[i] + d[i])
        target_mean, background_mean = gaussians[feature, 0, 0], gaussians[feature, 1, 0]
        background_variance = gaussians[feature, 1, 1]
        target_variance = gaussians[feature, 0, 1] + spread_floor**2 * background_variance
        # The log ratio is a parabola in the distance from the target's mean.
        gap = target_mean - background_mean
        square = np.float32(0.5 / background_variance - 0.5 / target_variance)
        linear = np.float32(gap / background_variance)
        constant = np.float32((math.log(background_variance / target_variance) + gap * linear) / 2)
        for i in range(len(values)):
            distance = values[i] - target_mean
            vote = (square * distance + linear) * distance + constant
            vote = vote if vote < high else high
            response[i] += vote if vote > low else low
