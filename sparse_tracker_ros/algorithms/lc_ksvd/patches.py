"""Overlapping patches of a region, as vectors of about unit length."""

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, kernel
from sparse_tracker_ros.vision.frame import Frame

GRID = 14
"""Patches along each side of the target."""
_PATCH, _STRIDE = 6, 2
_TEMPLATE = (GRID - 1) * _STRIDE + _PATCH
_NOISE_ENERGY = 200.0
_MEAN = 1.0


def grey_patches(frame: Frame, regions: NDArray[np.float64], margin: int = 0) -> Floats:
    """Regions x rows x columns x values, with `margin` more patches beyond each edge."""
    side = _TEMPLATE + 2 * margin * _STRIDE
    windows = regions.copy()
    windows[:, 2:4] *= side / _TEMPLATE
    images = frame.sample_many(windows, side, side, grey=True)[0]
    count = GRID + 2 * margin
    patches = np.empty((len(regions), count, count, _PATCH**2), np.float32)
    _cut(images, _NOISE_ENERGY, _MEAN, patches)
    return patches


@kernel
def _cut(images: Floats, noise: float, share: float, patches: Floats) -> None:
    """Remove each patch's mean and scale it to unit length; one as faint as noise stays shorter."""
    count, side = patches.shape[1], images.shape[1]
    strip = np.empty(side * _PATCH, np.float32)
    for image in range(len(images)):
        for row in range(count):
            # With a strip stored column by column, each of its patches is one run of memory.
            for x in range(side):
                for y in range(_PATCH):
                    strip[x * _PATCH + y] = images[image, np.uint64(row * _STRIDE + y), x]
            for column in range(count):
                start = np.uint64(column * _STRIDE * _PATCH)
                total = squares = np.float32(0)
                for j in range(_PATCH**2):
                    value = strip[start + np.uint64(j)]
                    total += value
                    squares += value * value
                mean = total * np.float32(share / _PATCH**2)
                gain = np.float32(1) / np.sqrt(
                    squares - mean * total * np.float32(2 - share) + np.float32(noise)
                )
                for j in range(_PATCH**2):
                    patches[image, row, column, j] = (strip[start + np.uint64(j)] - mean) * gain
