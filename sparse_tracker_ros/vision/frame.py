"""A frame, and the one way to look at it: resample a region to a fixed size.

Nothing touches the whole image, so the cost of tracking ignores the camera's resolution.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.jit import Floats, Pixels, kernel
from sparse_tracker_ros.vision.boxes import MIN_BOX_SIDE, Region

MAX_IMAGE_SIDE = 8192


def check_image_size(width: int, height: int) -> None:
    if min(width, height) < MIN_BOX_SIDE or max(width, height) > MAX_IMAGE_SIDE:
        raise ValueError(
            f"the image is {width}x{height}; "
            f"each side must be {MIN_BOX_SIDE} to {MAX_IMAGE_SIDE} pixels"
        )


class Frame:
    """A uint8 image, HxW or HxWx3 BGR, checked and ready to sample.

    If the image is a reduced copy, `size` is the (width, height) of the original, and regions are
    in the original's pixels. `colour` fixes whether samples have three planes or one; left out, it
    follows whether the image has any colour.
    """

    def __init__(
        self, image: Pixels, size: tuple[int, int] | None = None, colour: bool | None = None
    ) -> None:
        if not isinstance(image, np.ndarray):
            raise ValueError(f"the image must be a uint8 NumPy array, not {type(image).__name__}")
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
            raise ValueError(
                f"the image must be uint8, HxW or HxWx3 (BGR), not {image.dtype} {image.shape}"
            )
        rows, columns = image.shape[:2]
        check_image_size(columns, rows)
        self.size = (columns, rows) if size is None else (size[0], size[1])
        check_image_size(*self.size)
        # Always contiguous and read-only, so that one compiled kernel serves every input.
        self._pixels = np.ascontiguousarray(image).reshape(rows, columns, -1)
        self._pixels.flags.writeable = False
        self.colour = _has_colour(self._pixels) if colour is None else colour

    def sample(self, region: Region, columns: int, rows: int, *, grey: bool = False) -> Floats:
        """The region as planes x rows x columns, 0 to 255. Past the border, the border repeats.

        The planes are B, G, R, or one alone if `grey` is asked for or the frame has no colour.
        """
        return self.sample_many(np.array([region], float), columns, rows, grey=grey)[:, 0]

    def sample_many(
        self, regions: NDArray[np.float64], columns: int, rows: int, *, grey: bool = False
    ) -> Floats:
        """As `sample`, for an array with one region a row: planes x regions x rows x columns."""
        count = 3 if self.colour and not grey else 1
        planes = np.empty((count, len(regions), rows, columns), np.float32)
        zoom_x = self._pixels.shape[1] / self.size[0]
        zoom_y = self._pixels.shape[0] / self.size[1]
        _resample(self._pixels, regions, zoom_x, zoom_y, planes)
        return planes


def shrunk(planes: Floats, factor: int) -> Floats:
    """Sampled planes averaged over square blocks, whose side must divide the planes' own."""
    depth, rows, columns = planes.shape
    size = (columns // factor, depth * rows // factor)
    stacked = cv2.resize(planes.reshape(-1, columns), size, interpolation=cv2.INTER_AREA)
    return stacked.reshape(depth, rows // factor, columns // factor)


def _has_colour(pixels: Pixels) -> bool:
    # Grey video comes out of a codec with its planes a few levels apart.
    step = max(1, max(pixels.shape[:2]) // 256)
    return bool(np.ptp(pixels[::step, ::step], axis=2).max() > 6)


@kernel
def _resample(
    pixels: Pixels, regions: NDArray[np.float64], zoom_x: float, zoom_y: float, planes: Floats
) -> None:
    """Blend four source pixels into each sample.

    They are neighbours when enlarging. When shrinking they spread to half a step apart, which
    removes much of the aliasing at no extra cost. Addresses, scattered loads and arithmetic each
    have their own loop, so that the first and last vectorise.
    """
    height, width, depth = pixels.shape
    count, _, rows, columns = planes.shape
    source, area = pixels.reshape(-1), rows * columns
    us, vs = np.empty(area, np.float32), np.empty(area, np.float32)
    for row in range(rows):
        row_us, row_vs = us[row * columns :], vs[row * columns :]
        for column in range(columns):
            row_us[column], row_vs[column] = column - (columns - 1) / 2, row - (rows - 1) / 2
    starts, taps = np.empty(area, np.uint32), np.empty(area, np.uint32)
    to_right, to_below = np.empty(area, np.float32), np.empty(area, np.float32)
    zero, one = np.float32(0), np.float32(1)
    for index in range(len(regions)):
        region = regions[index]
        across, down = region[2] / columns, region[3] / rows
        cos, sin, shear = math.cos(region[4]), math.sin(region[4]), region[5]
        x_0, y_0 = np.float32(region[0] * zoom_x - 0.5), np.float32(region[1] * zoom_y - 0.5)
        x_u, x_v = (
            np.float32(across * cos * zoom_x),
            np.float32(down * (cos * shear - sin) * zoom_x),
        )
        y_u, y_v = (
            np.float32(across * sin * zoom_y),
            np.float32(down * (sin * shear + cos) * zoom_y),
        )
        gap_x = min(max(int(math.hypot(x_u, x_v) / 2 + 0.5), 1), width - 1)
        gap_y, lattice = max(int(math.hypot(y_u, y_v) / 2 + 0.5), 1), 1
        if gap_y >= 4:  # Each row of a large image misses the cache, so samples share their rows.
            gap_y = lattice = 1 << int(math.log(gap_y) / math.log(2) + 0.7)
        gap_y = min(gap_y, height - 1)
        above, per_lattice = np.float32((gap_y - lattice) / 2), np.float32(1 / lattice)
        for i in range(area):
            x, y = x_0 + us[i] * x_u + vs[i] * x_v, y_0 + us[i] * y_u + vs[i] * y_v
            left = np.int32(x - np.float32((gap_x - 1) / 2))
            top = np.int32(np.int32((y - above) * per_lattice) * np.int32(lattice))
            left = min(max(left, np.int32(0)), np.int32(width - 1 - gap_x))
            top = min(max(top, np.int32(0)), np.int32(height - 1 - gap_y))
            to_right[i] = min(max((x - np.float32(left)) / np.float32(gap_x), zero), one)
            to_below[i] = min(max((y - np.float32(top)) / np.float32(gap_y), zero), one)
            starts[i] = (top * width + left) * depth
        right, below = gap_x * depth, gap_y * width * depth
        for plane in range(count):
            # Green stands in for grey: it holds most of the luminance and a third of the loads.
            first = depth // 3 * (plane if count == 3 else 1)
            upper_left, upper_right = source[first:], source[first + right :]
            lower_left, lower_right = source[first + below :], source[first + below + right :]
            for i in range(area):
                at = starts[i]
                taps[i] = (
                    np.uint32(upper_left[at])
                    | np.uint32(upper_right[at]) << 8
                    | np.uint32(lower_left[at]) << 16
                    | np.uint32(lower_right[at]) << 24
                )
            samples = planes[plane, index].reshape(-1)
            for i in range(area):
                a, b = np.float32(np.uint8(taps[i])), np.float32(np.uint8(taps[i] >> 8))
                c, d = np.float32(np.uint8(taps[i] >> 16)), np.float32(np.uint8(taps[i] >> 24))
                upper, lower = a + to_right[i] * (b - a), c + to_right[i] * (d - c)
                samples[i] = upper + to_below[i] * (lower - upper)
