"""Which colours belong to the target and not to its surroundings. It ignores shape and pose."""

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.vision.boxes import Box

Bins = NDArray[np.uint16]
_BIN_COUNT = 4096


@kernel
def colour_bins(planes: Floats) -> Bins:
    """Each pixel's histogram bin: 16 levels a plane in colour, 32 in grey."""
    count, rows, columns = planes.shape
    pixels = planes.reshape(count, -1)
    bins = np.zeros(rows * columns, np.uint16)
    shift = 4 if count == 3 else 3
    for plane in range(count):
        values = pixels[plane]
        for i in range(len(bins)):
            bins[i] = bins[i] << 4 | (np.int32(values[i]) & 255) >> shift
    return bins.reshape(rows, columns)


class ColourModel:
    """Running histograms of the target and of a band around it. Boxes are in window pixels."""

    def __init__(self, bins: Bins, target: Box) -> None:
        self._histograms = np.zeros((2, _BIN_COUNT), np.float32)
        self._likelihoods = np.zeros(_BIN_COUNT, np.float32)
        self.learn(bins, target, 1.0)

    def learn(self, bins: Bins, target: Box, rate: float) -> None:
        x, y = target.centre
        half_width, half_height = target.width / 2, target.height / 2
        _learn(bins, x, y, half_width, half_height, rate, self._histograms, self._likelihoods)

    def likelihood(self, bins: Bins) -> Floats:
        """For each pixel, 0 to 1: how much likelier its colour is on the target than near it."""
        return self._likelihoods.take(bins)


@kernel
def _learn(
    bins: Bins,
    centre_x: float,
    centre_y: float,
    half_width: float,
    half_height: float,
    rate: float,
    histograms: Floats,
    likelihoods: Floats,
) -> None:
    rows, columns = bins.shape
    band = (half_width + half_height) / 2
    counts = np.zeros((2, _BIN_COUNT), np.float32)
    top, bottom = int(centre_y - half_height - band), int(centre_y + half_height + band) + 1
    left, right = int(centre_x - half_width - band), int(centre_x + half_width + band) + 1
    for y in range(max(top, 0), min(bottom, rows)):
        down = ((y + 0.5 - centre_y) / half_height) ** 2
        for x in range(max(left, 0), min(right, columns)):
            across = ((x + 0.5 - centre_x) / half_width) ** 2
            if max(across, down) > 1:
                counts[1, bins[y, x]] += np.float32(1)
            else:  # A box's corners are mostly background.
                counts[0, bins[y, x]] += np.float32(max(1 - across - down, 0.0))
    for side in range(2):
        fresh, running = counts[side], histograms[side]
        total = np.float32(1e-6)
        for i in range(_BIN_COUNT):
            total += fresh[i]
        for i in range(_BIN_COUNT):
            blended = running[i] + np.float32(rate) * (fresh[i] / total - running[i])
            # Left to decay, a bin turns denormal, and arithmetic on it slows a hundredfold.
            running[i] = blended if blended > np.float32(1e-12) else np.float32(0)
    for i in range(_BIN_COUNT):
        likelihoods[i] = histograms[0, i] / (histograms[0, i] + histograms[1, i] + np.float32(1e-5))
