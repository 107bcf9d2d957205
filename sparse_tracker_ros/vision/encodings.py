"""Pixels from ROS image messages, or from any object that has their fields.

Whatever cannot be read raises a ValueError that names the cause.
"""

import re
import struct
from typing import Any, NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.jit import Floats, Pixels
from sparse_tracker_ros.vision.frame import check_image_size


class _Layout(NamedTuple):
    channels: int
    conversion: int | None = None
    """OpenCV's code for the way to BGR. None if the pixels are BGR or grey as they are."""
    dtype: str = "u1"


_PLAIN = {
    "mono": _Layout(1),
    "bgr": _Layout(3),
    "rgb": _Layout(3, cv2.COLOR_RGB2BGR),
    "bgra": _Layout(4, cv2.COLOR_BGRA2BGR),
    "rgba": _Layout(4, cv2.COLOR_RGBA2BGR),
    # OpenCV names a mosaic by its second row and column, ROS by its first.
    "bayer_rggb": _Layout(1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": _Layout(1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": _Layout(1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": _Layout(1, cv2.COLOR_BayerGB2BGR),
}
_BY_CHANNELS = {1: "mono", 3: "bgr", 4: "bgra"}
_PACKED_YUV = {
    "uyvy": _Layout(2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422": _Layout(2, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": _Layout(2, cv2.COLOR_YUV2BGR_YUY2),
    "yuv422_yuy2": _Layout(2, cv2.COLOR_YUV2BGR_YUY2),
}
_PLANAR_YUV = {
    "nv12": _Layout(1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": _Layout(1, cv2.COLOR_YUV2BGR_NV21),
}
_LAYOUTS = {
    **{
        name: layout._replace(dtype=dtype)
        for bits, dtype in ((8, "u1"), (16, "u2"))
        for name, layout in [
            *((f"{family}{bits}", layout) for family, layout in _PLAIN.items()),
            *((f"{bits}uc{count}", _PLAIN[family]) for count, family in _BY_CHANNELS.items()),
        ]
    },
    **_PACKED_YUV,
    **_PLANAR_YUV,
}
ENCODINGS = tuple(_LAYOUTS)

# REP 118: the type of each depth encoding, and its unit in metres.
_DEPTH = {"16uc1": ("u2", 0.001), "mono16": ("u2", 0.001), "32fc1": ("f4", 1.0)}

# A marker that a length follows. Like libjpeg, the search passes over stray bytes before it.
_JPEG_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_JPEG_FRAME_STARTS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


class Decoder:
    """Turns one camera's Image or CompressedImage messages into uint8 arrays, grey or BGR."""

    def __init__(self) -> None:
        self._levels: tuple[float, float] | None = None

    def decode(self, message: Any, *, rescale: bool = False) -> Pixels:
        """The message's pixels, which may be a view of its data.

        16-bit cameras often fill a small part of their range. The first such frame fixes the
        scaling to 8 bits, so that a target keeps its brightness; `rescale` fixes it afresh.
        """
        read = _read_compressed if hasattr(message, "format") else _read_raw
        pixels, conversion = read(message)
        if pixels.dtype != np.uint8:
            if rescale or self._levels is None:
                self._levels = _useful_levels(pixels)
            black, white = self._levels
            gain = 255 / (white - black)
            pixels = cv2.addWeighted(pixels, gain, pixels, 0, -black * gain, dtype=cv2.CV_8U)
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_depth(
    message: Any, rows: slice | np.ndarray = slice(None), columns: slice | np.ndarray = slice(None)
) -> Floats:
    """A depth Image, or the part that these index, in metres. NaN marks a pixel with no reading."""
    if message.encoding.lower() not in _DEPTH:
        raise ValueError(f"a depth image must be 16UC1 or 32FC1, not {message.encoding!r}")
    dtype, unit = _DEPTH[message.encoding.lower()]
    values = _view(message, _Layout(1, dtype=dtype), message.height)[rows, columns]
    # Some 16-bit cameras give their highest value for whatever is too far to measure.
    valid = (values > 0) & (values < (65535 if dtype == "u2" else np.inf))
    return np.where(valid, values, np.float32("nan")).astype(np.float32) * np.float32(unit)


def _read_raw(message: Any) -> tuple[np.ndarray, int | None]:
    encoding, width, height = message.encoding.lower(), message.width, message.height
    if encoding not in _LAYOUTS:
        raise ValueError(
            f"the encoding {message.encoding!r} is not supported; "
            "use mono, bgr, rgb, bgra, rgba or bayer in 8 or 16 bits, yuyv, uyvy, nv12 or nv21"
        )
    planar = encoding in _PLANAR_YUV
    if (planar and (width % 2 or height % 2)) or (encoding in _PACKED_YUV and width % 2):
        raise ValueError(f"{encoding} stores pixels in pairs, so it cannot be {width}x{height}")
    layout = _LAYOUTS[encoding]
    pixels = _view(message, layout, height * 3 // 2 if planar else height)
    if layout.dtype != "u1":
        pixels = np.require(pixels, np.uint16, ["C_CONTIGUOUS", "ALIGNED"])
    return pixels, layout.conversion


def _view(message: Any, layout: _Layout, rows: int) -> np.ndarray:
    """The message's data as rows x columns (x channels), without its padding and with no copy."""
    width, step = message.width, message.step
    check_image_size(width, message.height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + layout.dtype)
    data = np.frombuffer(message.data, np.uint8)
    row_bytes = width * layout.channels * dtype.itemsize
    name = f"a {width}x{message.height} {message.encoding} image"
    if step < row_bytes:
        raise ValueError(f"{name} needs a step of at least {row_bytes} bytes, not {step}")
    if data.size < rows * step:
        raise ValueError(f"{name} with step {step} needs {rows * step} bytes, not {data.size}")
    strides = (step, layout.channels * dtype.itemsize, dtype.itemsize)
    pixels: np.ndarray = np.ndarray((rows, width, layout.channels), dtype, data, 0, strides)
    return pixels[..., 0] if layout.channels == 1 else pixels


def _read_compressed(message: Any) -> tuple[np.ndarray, int | None]:
    data = bytes(memoryview(message.data))
    name = f"the compressed image ({message.format!r}, {len(data)} bytes)"
    try:
        size = _claimed_size(data)
    except (struct.error, EOFError):
        raise ValueError(f"{name} is corrupt or cut short") from None
    if size is None:
        raise ValueError(f"{name} is neither JPEG nor PNG")
    check_image_size(*size)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError(f"{name} is corrupt or cut short")
    # The format reads "<original encoding>; jpeg compressed <stored encoding>", or just "jpeg".
    original, _, stored = message.format.lower().partition(";")
    if pixels.ndim == 2:
        is_mosaic = original.startswith("bayer") and original in _LAYOUTS
        return pixels, _LAYOUTS[original].conversion if is_mosaic else None
    family = _BY_CHANNELS[pixels.shape[2]]
    if "compressed rgb" in stored:
        family = family.replace("bgr", "rgb")
    return pixels, _PLAIN[family].conversion


def _claimed_size(data: bytes) -> tuple[int, int] | None:
    """The width and height in a PNG or JPEG header, read before a decoder allocates them."""
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        return struct.unpack_from(">II", data, 16)
    if not data.startswith(b"\xff\xd8"):
        return None
    at = 2
    while marker := _JPEG_SEGMENT.search(data, at):
        at = marker.end()
        if marker[0][1] in _JPEG_FRAME_STARTS:
            # Without an end marker, OpenCV would fill the missing rows with grey and say nothing.
            if data.rfind(b"\xff\xd9") < at:
                break
            height, width = struct.unpack_from(">HH", data, at + 3)
            return width, height
        at += struct.unpack_from(">H", data, at)[0]
    raise EOFError


def _useful_levels(pixels: np.ndarray) -> tuple[float, float]:
    """The 16-bit levels to show as black and white: those in use, with room for a change."""
    step = max(1, max(pixels.shape[:2]) // 128) | 1  # Odd, so as to meet each colour of a mosaic.
    low, high = np.percentile(pixels[::step, ::step], (0.1, 99.9))  # Ignores dead pixels.
    if high - low >= 2**14:
        return 0.0, 65535.0
    margin = max((high - low) / 4, 16.0)
    return max(float(low - margin), 0.0), min(float(high + margin), 65535.0)
