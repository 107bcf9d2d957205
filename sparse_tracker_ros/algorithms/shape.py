"""The target's size, aspect and angle, each from a one-dimensional correlation filter.

This is the scale filter of Danelljan et al. (DSST, BMVC 2014), run along three axes at once. The
samples of all three lie in one array, and `ends` marks where each axis's begin and end.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.vision.boxes import MIN_BOX_SIDE, Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.gradients import hog

Doubles = NDArray[np.float64]
Ends = NDArray[np.int64]

# For log size, log aspect and angle: how many samples, how far apart, and how much of each
# answer to believe. Aspect is the easiest to mistake for a change of looks.
_COUNTS = (9, 5, 7)
_STEPS = (0.05, 0.06, 0.16)
_GAINS = (0.5, 0.1, 0.7)
_CELLS = 7
_CONTEXT = 1.05
_LEARNING_RATE = 0.06
_LEARNING_PERIOD = 2
_FIRST_FRAME_SHARE = 0.17
_LARGEST = 1.2  # In frames.


class ShapeFilter:
    def __init__(self, frame: Frame, region: Region) -> None:
        self._columns, self._rows = (4 * cells for cells in region.grid(_CELLS))
        self._ends = np.cumsum((0, *_COUNTS))
        size, aspect, angle = (
            (np.arange(count) - count // 2) * step
            for count, step in zip(_COUNTS, _STEPS, strict=True)
        )
        self._factors = np.ones((sum(_COUNTS), len(region)))
        self._factors[:, 2] = np.exp(np.r_[size, aspect, 0 * angle]) * _CONTEXT
        self._factors[:, 3] = np.exp(np.r_[size, -aspect, 0 * angle]) * _CONTEXT
        self._turns = np.zeros_like(self._factors)
        self._turns[-len(angle) :, 4] = angle
        self._first = self._sample(frame, region)
        self._first_power = _correlate(self._first, self._first, self._ends)
        self._template, self._power = self._first.copy(), self._first_power.copy()
        self._lessons = 0

    def refine(self, frame: Frame, region: Region) -> Region:
        cross = _correlate(self._template, self._sample(frame, region), self._ends)
        size, aspect, angle = (_peaks(cross, self._power, self._ends) * _STEPS * _GAINS).tolist()
        width, height = (
            min(max(side * math.exp(change), MIN_BOX_SIDE), _LARGEST * limit)
            for side, change, limit in (
                (region.width, size + aspect, frame.size[0]),
                (region.height, size - aspect, frame.size[1]),
            )
        )
        angle = math.remainder(region.angle + angle, math.tau)
        return region._replace(width=width, height=height, angle=angle)

    def learn(self, frame: Frame, region: Region) -> None:
        """Adapt, with a lasting share for the first frame: its shape alone is known to be right."""
        self._lessons += 1
        if self._lessons % _LEARNING_PERIOD:
            return
        samples = self._sample(frame, region)
        power = _correlate(samples, samples, self._ends)
        for model, fresh, first in (
            (self._template, samples, self._first),
            (self._power, power, self._first_power),
        ):
            # The tiny addend keeps the model from decaying into denormals, which are slow.
            model *= 1 - _LEARNING_RATE
            model += _LEARNING_RATE * (fresh + _FIRST_FRAME_SHARE * (first - fresh)) + 1e-12

    def _sample(self, frame: Frame, region: Region) -> Floats:
        regions = self._factors * np.array(region) + self._turns
        features = hog(frame.sample_many(regions, self._columns, self._rows, grey=True))
        return _tapered(features.reshape(len(features), len(regions), -1), self._ends)


@kernel
def _tapered(features: Floats, ends: Ends) -> Floats:
    """One sample a row, less its axis's mean and faded towards the axis's ends.

    Left in, the mean would turn the taper itself into a peak at no change, and the filter would
    answer with only a fifth of the true one.
    """
    channels, total, cells = features.shape
    samples = np.empty((total, channels * cells), np.float32)
    for index in range(total):
        for channel in range(channels):
            source, target = features[channel, index], samples[index, channel * cells :]
            for k in range(cells):
                target[k] = source[k]
    for axis in range(len(ends) - 1):
        own = samples[ends[axis] : ends[axis + 1]]
        mean = np.zeros(channels * cells, np.float32)
        for i in range(len(own)):
            for k in range(len(mean)):
                mean[k] += own[i, k] * np.float32(1 / len(own))
        for i in range(len(own)):
            weight = np.float32(math.sin(math.pi * (i + 1) / (len(own) + 1)) ** 2)
            for k in range(len(mean)):
                own[i, k] = weight * (own[i, k] - mean[k])
    return samples


@kernel
def _correlate(first: Floats, second: Floats, ends: Ends) -> Doubles:
    """Circular correlation along each axis, summed over the features."""
    result = np.zeros(len(first))
    for axis in range(len(ends) - 1):
        start, count = ends[axis], ends[axis + 1] - ends[axis]
        for i in range(count):
            for j in range(count):
                a, b, total = first[start + i], second[start + j], np.float32(0)
                for k in range(len(a)):
                    total += a[k] * b[k]
                result[start + (j - i) % count] += total
    return result


@kernel
def _peaks(cross: Doubles, power: Doubles, ends: Ends) -> Doubles:
    """Where each axis's response peaks, to a sixteenth of a step; 0 if it has no peak."""
    peaks = np.zeros(len(ends) - 1)
    for axis in range(len(peaks)):
        start, count = ends[axis], ends[axis + 1] - ends[axis]
        reach = 16 * (count // 2)
        response = np.zeros(2 * reach + 1)
        for frequency in range(1, count // 2 + 1):
            omega = 2 * math.pi * frequency / count
            real, imaginary, energy = 0.0, 0.0, 1e-4 * power[start] + 1e-6
            for i in range(count):
                real += cross[start + i] * math.cos(omega * i)
                imaginary += cross[start + i] * math.sin(omega * i)
                energy += power[start + i] * math.cos(omega * i)
            gain = math.exp(-0.5 * omega**2) / energy  # A Gaussian label, one step wide.
            for i in range(len(response)):
                phase = omega * (i - reach) / 16
                response[i] += gain * (real * math.cos(phase) + imaginary * math.sin(phase))
        best = 1e-3
        for i in range(len(response)):
            if response[i] > best:
                best, peaks[axis] = response[i], (i - reach) / 16
    return peaks
