"""Frames for tests, and the same frames as a camera would encode them."""

import functools
from types import SimpleNamespace

import cv2
import numpy as np

from sparse_tracker_ros.vision.scene import Scene

RATE = 30


@functools.cache
def _scene(width, height):
    return Scene(width=width, height=height, pillar=False)


def view(number, size=(640, 480), hidden=False):
    """A frame of the built-in scene at 30 Hz, with `image` and the true `box`."""
    return _scene(*size).render(number / RATE, hidden=hidden)


def stamp_of(number):
    return 100 * 10**9 + number * 10**9 // RATE


def encode(image, encoding, padding=0, big_endian=False):
    """An object with an Image's fields, written from the encodings' definitions in sensor_msgs."""
    pixels = _arrange(image, encoding.lower())
    if "16" in encoding:
        pixels = (pixels.astype(np.uint16) * 257).astype(">u2" if big_endian else "<u2")
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=201)
    return SimpleNamespace(
        encoding=encoding,
        height=image.shape[0],
        width=image.shape[1],
        step=rows.shape[1],
        is_bigendian=int(big_endian),
        data=rows.tobytes(),
    )


def compress(image, extension=".jpg", format="jpeg"):
    return SimpleNamespace(format=format, data=cv2.imencode(extension, image)[1].tobytes())


def _arrange(image, encoding):
    blue, green, red = np.moveaxis(image, 2, 0)
    planes = {"b": blue, "g": green, "r": red, "a": np.full_like(red, 255)}
    if "uc" in encoding:
        encoding = {"1": "mono", "3": "bgr", "4": "bgra"}[encoding[-1]]
    if encoding.startswith("mono"):
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    if encoding.startswith("bayer"):
        mosaic = np.empty_like(red)
        for index, colour in enumerate(encoding[6:10]):
            cells = np.s_[index // 2 :: 2, index % 2 :: 2]
            mosaic[cells] = planes[colour][cells]
        return mosaic
    if encoding[0] in "br":
        return np.dstack([planes[colour] for colour in encoding.rstrip("168")])
    # ITU-R BT.601, studio range.
    weights = [[24.966, 128.553, 65.481], [112, -74.203, -37.797], [-18.214, -93.786, 112]]
    yuv = (image @ np.transpose(weights) / 255 + [16, 128, 128]).round().astype(np.uint8)
    luma, chroma = yuv[..., 0], yuv[:, ::2, 1:]
    if encoding.startswith("nv"):
        chroma = chroma[::2, :, :: 1 if encoding == "nv12" else -1]
        return np.vstack([luma, chroma.reshape(len(chroma), -1)])
    pair = [luma, chroma.reshape(luma.shape)]
    return np.dstack(pair if encoding in ("yuyv", "yuv422_yuy2") else pair[::-1])
