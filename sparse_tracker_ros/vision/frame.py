"""A frame, and the one way to look at it: resample a region to a fixed size.

Nothing touches the whole image, so the cost of tracking ignores the camera's resolution.
"""

import math

import numpy as np

from sparse_tracker_ros.jit import Floats, Pixels, kernel
from sparse_tracker_ros.vision.boxes import MIN_BOX_SIDE, Region

MAX_IMAGE_SIDE = 8192


def check_image_size(width: int, height: int) -> None:
    if not (MIN_BOX_SIDE <= min(width, height) and max(width, height) <= MAX_IMAGE_SIDE):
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
        zoom_x = self._pixels.shape[1] / self.size[0]
        zoom_y = self._pixels.shape[0] / self.size[1]
        cos, sin = math.cos(region.angle), math.sin(region.angle)
        across, down = region.width / columns, region.height / rows
        planes = np.empty((3 if self.colour and not grey else 1, rows, columns), np.float32)
        _resample(
            self._pixels,
            region.x * zoom_x - 0.5,
            region.y * zoom_y - 0.5,
            across * cos * zoom_x,
            across * sin * zoom_y,
            down * (cos * region.shear - sin) * zoom_x,
            down * (sin * region.shear + cos) * zoom_y,
            planes,
        )
        return planes


def _has_colour(pixels: Pixels) -> bool:
    # Grey video comes out of a codec with its planes a few levels apart.
    step = max(1, max(pixels.shape[:2]) // 256)
    return bool(np.ptp(pixels[::step, ::step], axis=2).max() > 6)


@kernel
def _resample(
    pixels: Pixels,
    centre_x: float,
    centre_y: float,
    across_x: float,
    across_y: float,
    down_x: float,
    down_y: float,
    planes: Floats,
) -> None:
    """Blend four source pixels into each sample.

    They are neighbours when enlarging. When shrinking they spread to half a step apart, which
    removes much of the aliasing at no extra cost.
    """
    height, width, depth = pixels.shape
    count, rows, columns = planes.shape
    source = pixels.reshape(-1)
    gap_x = min(max(int(math.hypot(across_x, down_x) / 2 + 0.5), 1), width - 1)
    gap_y = min(max(int(math.hypot(across_y, down_y) / 2 + 0.5), 1), height - 1)
    right, below = np.uint32(gap_x * depth), np.uint32(gap_y * width * depth)
    next_plane = np.uint32(depth // 3)
    starts = np.empty(columns, np.uint32)
    weights = np.empty((2, columns), np.float32)
    taps = np.empty((count, columns), np.uint32)
    zero, one = np.float32(0), np.float32(1)
    for row in range(rows):
        u, v = -(columns - 1) / 2, row - (rows - 1) / 2
        row_x = np.float32(centre_x + u * across_x + v * down_x)
        row_y = np.float32(centre_y + u * across_y + v * down_y)
        for column in range(columns):
            x = row_x + np.float32(column) * np.float32(across_x)
            y = row_y + np.float32(column) * np.float32(across_y)
            left = np.int32(x - np.float32((gap_x - 1) / 2))
            top = np.int32(y - np.float32((gap_y - 1) / 2))
            left = min(max(left, np.int32(0)), np.int32(width - 1 - gap_x))
            top = min(max(top, np.int32(0)), np.int32(height - 1 - gap_y))
            weights[0, column] = min(max((x - np.float32(left)) / np.float32(gap_x), zero), one)
            weights[1, column] = min(max((y - np.float32(top)) / np.float32(gap_y), zero), one)
            starts[column] = (top * width + left) * depth
        for plane in range(count):
            # Green stands in for grey: it holds most of the luminance and a third of the loads.
            offset = np.uint32(next_plane * np.uint32(plane if count == 3 else 1))
            packed = taps[plane]
            for column in range(columns):
                at = starts[column] + offset
                packed[column] = (
                    np.uint32(source[at])
                    | np.uint32(source[at + right]) << 8
                    | np.uint32(source[at + below]) << 16
                    | np.uint32(source[at + below + right]) << 24
                )
            # The scattered loads stand apart from the arithmetic so that this loop vectorises.
            line = planes[plane, row]
            for column in range(columns):
                four = packed[column]
                a, b = np.float32(np.uint8(four)), np.float32(np.uint8(four >> 8))
                c, d = np.float32(np.uint8(four >> 16)), np.float32(np.uint8(four >> 24))
                upper = a + weights[0, column] * (b - a)
                lower = c + weights[0, column] * (d - c)
                line[column] = upper + weights[1, column] * (lower - upper)
