"""The kernel particle filter over position, scale, aspect, angle and shear."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.algorithms.lc_ksvd.settings import LcKsvdSettings
from sparse_tracker_ros.jit import Floats
from sparse_tracker_ros.vision.boxes import Region

Regions = NDArray[np.float64]
"""One row for each region, in the order of Region's fields."""

_SHRINK = 0.55
_TEMPERATURE = 0.05
_GROW = 1.0


class Cloud(NamedTuple):
    particles: Regions
    likelihoods: Floats
    mode: Region


def filter_particles(
    settings: LcKsvdSettings,
    random: np.random.Generator,
    start: Region,
    likelihood: Callable[[Regions], Floats],
) -> Cloud:
    """Draw rounds of particles, each tighter than the last and about the weighted mean so far."""
    position = settings.position_spread * start.size
    shape = settings.scale_spread, settings.aspect_spread
    spread = np.array([position, position, *shape, settings.angle_spread, settings.shear_spread])
    steps = random.standard_normal((settings.particles, 6))
    steps[1::2] = -steps[:-1:2]
    likelihoods = np.empty(settings.particles, np.float32)
    mean = np.zeros(6)
    for index in range(settings.rounds):
        first = settings.particles * index // settings.rounds
        last = settings.particles * (index + 1) // settings.rounds
        steps[first:last] = mean + spread * steps[first:last]
        steps[first] = mean
        likelihoods[first:last] = likelihood(_regions(start, steps[first:last]))
        relative = likelihoods[:last] / max(likelihoods[:last].max(), 1e-6)
        weights = np.exp((relative - 1) / _TEMPERATURE)
        mean = weights @ steps[:last] / weights.sum()
        spread[:2] *= _SHRINK
        spread[2:] *= _GROW
    # A mean of random particles always moves a little. A still target must not.
    still = likelihoods.argmax() == 0
    mode = start if still else Region(*_regions(start, mean[None])[0].tolist())
    return Cloud(_regions(start, steps), likelihoods, mode)


def _regions(start: Region, steps: NDArray[np.float64]) -> Regions:
    regions = steps + start
    regions[:, 2] = start.width * np.exp(steps[:, 2] + steps[:, 3])
    regions[:, 3] = start.height * np.exp(steps[:, 2] - steps[:, 3])
    return regions
