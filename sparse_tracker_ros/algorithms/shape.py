"""The target's size, aspect and angle, each from a one-dimensional correlation filter.

This is the scale filter of Danelljan et al. (DSST, BMVC 2014), run along three axes at once.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.vision.boxes import MIN_BOX_SIDE, Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.gradients import hog

_COUNTS = (13, 7, 7)
_STEPS = (0.04, 0.05, 0.12)
_GAINS = (1.0, 0.5, 1.0)
_CELLS = 40
_CONTEXT = 1.0
_RATE = 0.025
_SIGMA = 1.0
_RIDGE = 1e-4
_NOISE = 0.1
_UPRIGHT = 0.0
_ANCHOR = 0.0
_EARLY = 0.0


class ShapeFilter:
    def __init__(self, frame: Frame, region: Region) -> None:
        stretch = min(max(math.sqrt(region.width / region.height), 0.5), 2.0)
        side = math.sqrt(_CELLS)
        self._columns, self._rows = 4 * round(side * stretch), 4 * round(side / stretch)
        self._ends = np.cumsum((0, *_COUNTS))
        size, aspect, angle = (
            (np.arange(n) - n // 2) * step for n, step in zip(_COUNTS, _STEPS, strict=True)
        )
        self._factors = np.ones((self._ends[-1], 6))
        self._turns = np.zeros((self._ends[-1], 6))
        self._factors[:, 2] = np.exp(np.r_[size, aspect, 0 * angle]) * _CONTEXT
        self._factors[:, 3] = np.exp(np.r_[size, -aspect, 0 * angle]) * _CONTEXT
        self._turns[self._ends[2] :, 4] = angle
        samples = self._sample(frame, region)
        self._template = np.zeros_like(samples)
        self._power = np.zeros(len(samples))
        _learn(samples, self._ends, 1.0, self._template, self._power)
        self._first = samples; self._n = 0

    def refine(self, frame: Frame, region: Region) -> Region:
        samples = self._sample(frame, region)
        shifts = _shifts(samples, self._ends, self._template, self._power, _SIGMA, _RIDGE)
        size, aspect, angle = (shifts * _STEPS * _GAINS).tolist()
        width = min(max(region.width * math.exp(size + aspect), MIN_BOX_SIDE), 1.2 * frame.size[0])
        height = min(max(region.height * math.exp(size - aspect), MIN_BOX_SIDE), 1.2 * frame.size[1])
        region = region._replace(width=width, height=height)
        return region._replace(angle=math.remainder(region.angle + angle, math.tau) * (1 - _UPRIGHT))

    def learn(self, frame: Frame, region: Region) -> None:
        self._n += 1
        _learn(self._sample(frame, region), self._ends, max(_RATE, _EARLY / (self._n + 3)), self._template, self._power)
        if _ANCHOR: _learn(self._first, self._ends, _RATE * _ANCHOR, self._template, self._power)

    def _sample(self, frame: Frame, region: Region) -> Floats:
        regions = self._factors * np.array(region) + self._turns
        features = hog(frame.sample_many(regions, self._columns, self._rows, grey=True), 4, _NOISE)
        return _tapered(features.reshape(len(features), len(regions), -1), self._ends)


@kernel
def _tapered(features: Floats, ends: NDArray[np.int64]) -> Floats:
    channels, count, cells = features.shape
    samples = np.empty((count, channels * cells), np.float32)
    for axis in range(len(ends) - 1):
        n = ends[axis + 1] - ends[axis]
        for i in range(n):
            weight = np.float32(math.sin(math.pi * (i + 1) / (n + 1)) ** 2)
            for channel in range(channels):
                source = features[channel, ends[axis] + i]
                target = samples[ends[axis] + i, channel * cells :]
                for k in range(cells):
                    target[k] = weight * source[k]
    return samples


@kernel
def _correlation(first: Floats, second: Floats) -> NDArray[np.float64]:
    """Circular correlation along the samples, summed over features."""
    n = len(first)
    result = np.zeros(n)
    for i in range(n):
        for j in range(n):
            a, b, total = first[i], second[j], np.float32(0)
            for k in range(len(a)):
                total += a[k] * b[k]
            result[(j - i) % n] += total
    return result


@kernel
def _learn(
    samples: Floats,
    ends: NDArray[np.int64],
    rate: float,
    template: Floats,
    power: NDArray[np.float64],
) -> None:
    for axis in range(len(ends) - 1):
        own = samples[ends[axis] : ends[axis + 1]]
        fresh = _correlation(own, own)
        for i in range(len(own)):
            power[ends[axis] + i] += rate * (fresh[i] - power[ends[axis] + i])
    old, new = template.reshape(-1), samples.reshape(-1)
    for k in range(len(old)):
        old[k] += np.float32(rate) * (new[k] + np.float32(1e-12) - old[k])


@kernel
def _shifts(
    samples: Floats,
    ends: NDArray[np.int64],
    template: Floats,
    power: NDArray[np.float64],
    sigma: float,
    ridge: float,
) -> NDArray[np.float64]:
    shifts = np.zeros(len(ends) - 1)
    for axis in range(len(ends) - 1):
        start, n = ends[axis], ends[axis + 1] - ends[axis]
        cross = _correlation(template[start : start + n], samples[start : start + n])
        spectrum = np.zeros(n // 2 + 1, np.complex128)
        for f in range(1, n // 2 + 1):
            omega, numerator, denominator = 2 * math.pi * f / n, 0j, ridge * power[start] + 1e-9
            for i in range(n):
                numerator += cross[i] * complex(math.cos(omega * i), -math.sin(omega * i))
                denominator += power[start + i] * math.cos(omega * i)
            spectrum[f] = math.exp(-0.5 * (omega * sigma) ** 2) * numerator / denominator
        best = 1e-9
        for step in range(-(n // 2) * 16, n // 2 * 16 + 1):
            phase = 2 * math.pi * step / (16 * n)
            turn, wave, response = complex(math.cos(phase), math.sin(phase)), 1 + 0j, 0.0
            for f in range(1, n // 2 + 1):
                wave *= turn
                response += (spectrum[f] * wave).real
            if response > best:
                best, shifts[axis] = response, step / 16
    return shifts
