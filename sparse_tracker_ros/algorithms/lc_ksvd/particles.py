"""The kernel particle filter over position, scale, aspect, angle and shear."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.algorithms.lc_ksvd.patches import Regions
from sparse_tracker_ros.algorithms.lc_ksvd.settings import LcKsvdSettings
from sparse_tracker_ros.jit import Floats
from sparse_tracker_ros.vision.boxes import Region

_SHRINK = 0.55
_TEMPERATURE = 0.05  # A particle this much less likely than the best weighs 1/e as much.


class Cloud(NamedTuple):
    particles: Regions
    likelihoods: Floats
    estimate: Region


def filter_particles(
    settings: LcKsvdSettings,
    random: np.random.Generator,
    previous: Region,
    proposal: Region,
    likelihood: Callable[[Regions], Floats],
) -> Cloud:
    """Draw rounds of particles, each tighter than the last and about the weighted mean so far.

    The proposal differs from the previous state in position alone.
    """
    position = settings.position_spread * previous.size
    shape = settings.scale_spread, settings.aspect_spread
    spread = np.array([position, position, *shape, settings.angle_spread, settings.shear_spread])
    mean = np.array([proposal.x - previous.x, proposal.y - previous.y, 0, 0, 0, 0])
    steps = np.zeros((settings.particles, 6))  # The first stays 0: the previous state.
    likelihoods = np.empty(settings.particles, np.float32)
    for index in range(settings.rounds):
        first = settings.particles * index // settings.rounds
        last = settings.particles * (index + 1) // settings.rounds
        # In mirrored pairs, so that chance alone does not move the mean.
        draws = spread * random.standard_normal(((last - max(first, 1)) // 2, 6))
        steps[max(first, 1) : last] = mean
        steps[last - 2 * len(draws) : last] += np.concatenate([draws, -draws])
        likelihoods[first:last] = likelihood(_regions(previous, steps[first:last]))
        best = likelihoods[:last].max()
        weights = np.exp((likelihoods[:last] - best) / (_TEMPERATURE * max(best, 0.01)))
        mean = weights @ steps[:last] / weights.sum()
        spread[:2] *= _SHRINK
    # A mean of random particles always moves a little. A still target must not.
    still = likelihoods[0] >= best
    estimate = previous if still else Region(*_regions(previous, mean[None])[0].tolist())
    return Cloud(_regions(previous, steps), likelihoods, estimate)


def _regions(start: Region, steps: NDArray[np.float64]) -> Regions:
    regions = steps + start
    regions[:, 2] = start.width * np.exp(steps[:, 2] + steps[:, 3])
    regions[:, 3] = start.height * np.exp(steps[:, 2] - steps[:, 3])
    return regions
