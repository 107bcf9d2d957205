"""The depth of the target, as opposed to that of everything else in its box."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.camera_model import same_shape
from sparse_tracker_ros.vision.encodings import decode_depth

# Where to read, in half-sides of the box from its centre: the box and a margin around it. Steps of
# the plastic ratio spread evenly and, unlike a grid, cannot fall into step with a pattern of holes.
_OFFSETS = (np.outer(np.arange(900), [0.7548776662, 0.5698402910]) % 1 - 0.5) * 3
_REACH = np.abs(_OFFSETS).max(axis=1)
_WEIGHTS = np.exp(-np.square(_OFFSETS).sum(axis=1)) * (_REACH < 1)
_WEIGHTS /= _WEIGHTS.sum()
_AROUND = _REACH > 1.1

_THICKNESS = 1.06  # Depths within this ratio of a surface's belong to it.
_LEAST_SHARE = 0.12
_LEAST_SHARE_OF_AROUND = 0.75
_AROUND_PENALTY = 0.8  # Under 1, so that a target flat against a wall still scores.
_SENSOR_ERROR = 0.01


class Range(NamedTuple):
    """Metres along the optical axis, and the standard deviation of that."""

    depth: float
    deviation: float


def target_depth(message: Any, box: Box, image_size: tuple[int, int]) -> Range:
    """The surface of a depth Image that fills the box more than its surroundings, or a ValueError.

    Background and occluders carry on outside the box, and a target mostly does not. So a thin
    target wins over the wall behind it, and one that returns no depth gets none, not the wall's.
    """
    metres, in_image = _sample(message, box, image_size)
    around = (_AROUND & in_image) / max(np.count_nonzero(_AROUND & in_image), 1)
    valid = np.flatnonzero(in_image & ~np.isnan(metres))
    order = valid[np.argsort(metres[valid])]
    depths = metres[order]

    # Each sample proposes the surface at its own depth.
    first, last = np.searchsorted(depths, [depths / _THICKNESS, depths * _THICKNESS])
    totals = np.zeros((2, len(depths) + 1))
    np.cumsum([_WEIGHTS[order], around[order]], axis=1, out=totals[:, 1:])
    inside, outside = totals[:, last] - totals[:, first]
    plausible = inside >= np.maximum(_LEAST_SHARE, _LEAST_SHARE_OF_AROUND * outside)
    if not plausible.any():
        raise ValueError("too little of the target has a valid depth")
    best = np.argmax(np.where(plausible, inside - _AROUND_PENALTY * outside, -np.inf))

    shares = totals[0, first[best]] + inside[best] * np.array([0.16, 0.5, 0.84])
    near, median, far = depths[np.searchsorted(totals[0, 1:], shares)].tolist()
    return Range(median, max((far - near) / 2, _SENSOR_ERROR * median))


def _sample(
    message: Any, box: Box, image_size: tuple[int, int]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Metres at each offset, and whether the offset is inside the image."""
    width, height = message.width, message.height
    if not same_shape((width, height), image_size):
        raise ValueError(
            "the {}x{} depth image is not aligned with the {}x{} image".format(
                width, height, *image_size
            )
        )
    columns = (box.centre[0] + _OFFSETS[:, 0] * (box.width / 2)) * (width / image_size[0])
    rows = (box.centre[1] + _OFFSETS[:, 1] * (box.height / 2)) * (height / image_size[1])
    in_image = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    metres = decode_depth(message, (rows * in_image).astype(int), (columns * in_image).astype(int))
    return metres.astype(float), in_image
