"""Sliding a template over an image, and finding peaks between pixels."""

import numpy as np

from sparse_tracker_ros.jit import Floats, kernel


def peak_offset(scores: Floats, row: int, column: int) -> tuple[float, float]:
    """From a maximum to the top of a parabola through its neighbours: across, then down."""
    return _vertex(scores[row], column), _vertex(scores[:, column], row)


def _vertex(scores: Floats, index: int) -> float:
    if not 0 < index < len(scores) - 1:
        return 0.0
    before, top, after = scores[index - 1 : index + 2].tolist()
    curvature = 2 * top - before - after
    return min(max((after - before) / (2 * curvature), -0.5), 0.5) if curvature > 1e-9 else 0.0


@kernel
def match_template(planes: Floats, template: Floats) -> Floats:
    """How well a template of even width fits at each place: 1 at best.

    Unlike normalised correlation this asks for the template's contrast and, more weakly, its mean
    colour too, so faint look-alikes in flat areas do not win. Rows are treated as one long line,
    so that every loop vectorises.
    """
    depth, rows, columns = planes.shape
    _, high, wide = template.shape
    area = high * wide
    count = (rows - high) * columns + columns - wide + 1
    cross, energy = np.zeros(count, np.float32), np.zeros(count, np.float32)
    own = np.float32(area * depth)
    line = np.empty(count + wide - 1, np.float32)
    squares = np.empty(count + wide - 1, np.float32)
    sums = np.empty(count, np.float32)
    for plane in range(depth):
        pixels, mean = planes[plane].reshape(-1), np.float32(0)
        for y in range(high):
            for x in range(wide):
                mean += template[plane, y, x] / np.float32(area)
        line[:], squares[:], sums[:] = 0, 0, 0
        for y in range(high):
            shifted = pixels[y * columns :]
            for i in range(len(line)):
                line[i] += shifted[i] - mean
                squares[i] += (shifted[i] - mean) * (shifted[i] - mean)
            for x in range(0, wide - 1, 2):
                a, b = template[plane, y, x] - mean, template[plane, y, x + 1] - mean
                own += a * a + b * b
                first, second = shifted[x:], shifted[x + 1 :]
                for i in range(count):
                    cross[i] += a * first[i] + b * second[i]
        for x in range(wide):
            shifted_line, shifted_squares = line[x:], squares[x:]
            for i in range(count):
                sums[i] += shifted_line[i]
                energy[i] += shifted_squares[i]
        for i in range(count):
            energy[i] -= np.float32(0.75 / area) * sums[i] * sums[i]
    match = np.empty((rows - high + 1, columns - wide + 1), np.float32)
    for y in range(rows - high + 1):
        for x in range(columns - wide + 1):
            match[y, x] = 2 * cross[y * columns + x] / (own + energy[y * columns + x])
    return match
