"""Histograms of oriented gradients, in the 31-channel form of Felzenszwalb et al. (PAMI 2010).

Every function takes planes x rows x columns, or planes x images x rows x columns for a batch.
The kernels run over flat arrays, so that small images vectorise as well as large ones.
"""

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, kernel

HOG_CHANNELS = 31
_DIRECTIONS = 18


def orientation_cells(planes: Floats, cell: int, directions: int = _DIRECTIONS) -> Floats:
    """Gradient magnitude summed by direction over square cells: one plane for each direction."""
    *batch, rows, columns = planes.shape[1:]
    magnitude, direction = _polar_gradients(planes.reshape(len(planes), -1), columns, directions)
    cells = np.zeros((directions, *batch, rows // cell, columns // cell), np.float32)
    _pool(magnitude, direction, rows, columns, cell, cells.reshape(directions, -1))
    return cells


def hog(planes: Floats, cell: int = 4, noise: float = 0.1) -> Floats:
    """18 signed directions, 9 unsigned ones and 4 of texture, normalised by local contrast.

    Neighbourhoods with less gradient energy than `noise` fade out instead of being amplified.
    """
    cells = orientation_cells(planes, cell)
    features = np.zeros((HOG_CHANNELS, *cells.shape[1:]), np.float32)
    rows, columns = cells.shape[-2:]
    flat = features.reshape(HOG_CHANNELS, -1)
    _normalise(cells.reshape(_DIRECTIONS, -1), rows, columns, float(noise), flat)
    return features


@kernel
def _polar_gradients(
    planes: Floats, columns: int, directions: int
) -> tuple[Floats, NDArray[np.int32]]:
    """The strongest plane's gradient at each pixel. It is meaningless on an image's border."""
    count = planes.shape[1]
    inner = max(count - 2 * columns, 0)
    along_x = np.zeros(inner, np.float32)
    along_y = np.zeros(inner, np.float32)
    for plane in range(len(planes)):
        left, right = planes[plane, columns - 1 :], planes[plane, columns + 1 :]
        above, below = planes[plane], planes[plane, 2 * columns :]
        for i in range(inner):
            x, y = right[i] - left[i], below[i] - above[i]
            old_x, old_y = along_x[i], along_y[i]
            stronger = x * x + y * y > old_x * old_x + old_y * old_y
            along_x[i] = x if stronger else old_x
            along_y[i] = y if stronger else old_y
    magnitude = np.empty(count, np.float32)
    direction = np.empty(count, np.int32)
    inner_magnitude, inner_direction = magnitude[columns:], direction[columns:]
    for i in range(inner):
        x, y = along_x[i], along_y[i]
        inner_magnitude[i] = np.sqrt(x * x + y * y)
        # atan2 in turns, to within a quarter of a degree; the library's does not vectorise.
        ratio = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + np.float32(1e-9))
        turns = ratio * (np.float32(0.16845) - np.float32(0.04345) * ratio)
        turns = np.float32(0.25) - turns if abs(y) > abs(x) else turns
        turns = np.float32(0.5) - turns if x < 0 else turns
        turns = np.float32(1) - turns if y < 0 else turns
        nearest = np.int32(turns * np.float32(directions) + np.float32(0.5))
        inner_direction[i] = nearest if 0 < nearest < directions else np.int32(0)
    return magnitude, direction


@kernel
def _pool(
    magnitude: Floats,
    direction: NDArray[np.int32],
    rows: int,
    columns: int,
    cell: int,
    cells: Floats,
) -> None:
    """Share each pixel between the four nearest cells."""
    high, wide = rows // cell, columns // cell
    if high == 0 or wide == 0:
        return
    longest = max(rows, columns)
    before = np.empty(longest, np.int64)
    share = np.empty(longest, np.float32)
    for i in range(longest):
        place = (i + 0.5) / cell + 0.5
        before[i], share[i] = int(place) - 1, place - int(place)
    lefts = np.empty(columns, np.uint32)
    rights = np.empty(columns, np.uint32)
    for i in range(columns):
        lefts[i], rights[i] = min(max(before[i], 0), wide - 1), min(before[i] + 1, wide - 1)
    flat, stride = cells.reshape(-1), np.uint32(cells.shape[1])
    for image in range(len(magnitude) // (rows * columns)):
        for y in range(1, rows - 1):
            upper = np.uint32((image * high + min(max(before[y], 0), high - 1)) * wide)
            lower = np.uint32((image * high + min(before[y] + 1, high - 1)) * wide)
            start = np.uint32((image * rows + y) * columns)
            down = share[y]
            for column in range(1, columns - 1):
                x = np.uint32(column)
                plane = np.uint32(direction[start + x]) * stride
                right = magnitude[start + x] * share[x]
                left = magnitude[start + x] - right
                at_left, at_right = plane + lefts[x], plane + rights[x]
                flat[at_left + upper] += left - left * down
                flat[at_right + upper] += right - right * down
                flat[at_left + lower] += left * down
                flat[at_right + lower] += right * down


@kernel
def _normalise(cells: Floats, rows: int, columns: int, noise: float, features: Floats) -> None:
    count, half = cells.shape[1], _DIRECTIONS // 2
    energy = np.zeros(count, np.float32)
    for k in range(half):
        forward, backward = cells[k], cells[k + half]
        for i in range(count):
            energy[i] += (forward[i] + backward[i]) * (forward[i] + backward[i])
    # Each cell lies in four blocks of 2x2 cells, and is normalised by each.
    gains = np.empty((4, count), np.float32)
    for line in range(count // columns):
        here = line * columns
        for side in range(2):
            inside = 0 <= line % rows + 2 * side - 1 < rows
            there = here + (2 * side - 1) * columns if inside else here
            previous = current = energy[here] + energy[there]
            for x in range(columns):
                ahead = min(x + 1, columns - 1)
                following = energy[np.uint32(here + ahead)] + energy[np.uint32(there + ahead)]
                gains[2 * side, np.uint32(here + x)] = previous + current
                gains[2 * side + 1, np.uint32(here + x)] = current + following
                previous, current = current, following
    limit = np.float32(0.2)
    for block in range(4):
        gain, texture = gains[block], features[27 + block]
        for i in range(count):
            gain[i] = np.float32(1) / np.sqrt(gain[i] + np.float32(noise))
        for k in range(half):
            forward, backward = cells[k], cells[k + half]
            for i in range(count):
                clipped = min(forward[i] * gain[i], limit) + min(backward[i] * gain[i], limit)
                texture[i] += np.float32(0.2357) * clipped
    first, second, third, fourth = gains[0], gains[1], gains[2], gains[3]
    for k in range(_DIRECTIONS + half):
        unsigned = np.float32(k >= _DIRECTIONS)
        forward, backward = cells[k % _DIRECTIONS], cells[(k + half) % _DIRECTIONS]
        feature = features[k]
        for i in range(count):
            value = forward[i] + unsigned * backward[i]
            feature[i] = np.float32(0.5) * (
                min(value * first[i], limit)
                + min(value * second[i], limit)
                + min(value * third[i], limit)
                + min(value * fourth[i], limit)
            )
