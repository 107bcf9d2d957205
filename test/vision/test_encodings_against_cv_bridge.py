"""The decoder agrees with cv_bridge wherever cv_bridge is right."""

import numpy as np
import pytest
from sample_frames import compress, encode

from sparse_tracker_ros.vision.encodings import Decoder, decode_depth

cv_bridge = pytest.importorskip("cv_bridge")

IMAGE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
FAMILIES = ["mono", "bgr", "rgb", "bgra", "rgba"]
MOSAICS = [f"bayer_{order}8" for order in ("rggb", "bggr", "gbrg", "grbg")]


@pytest.mark.parametrize("padding", [0, 1, 24])
@pytest.mark.parametrize(
    "encoding", [*(f"{name}{bits}" for name in FAMILIES for bits in (8, 16)), *MOSAICS, "yuv422"]
)
def test_colour_conversions_agree(encoding, padding):
    message = encode(IMAGE, encoding, padding)
    wanted = "mono8" if encoding.startswith("mono") else "bgr8"
    # cv_bridge shears padded rows, so it gets the same picture without them.
    expected = cv_bridge.CvBridge().imgmsg_to_cv2(encode(IMAGE, encoding), wanted)
    np.testing.assert_array_equal(Decoder().decode(message), expected)


@pytest.mark.parametrize("encoding", ["8UC1", "8UC3"])
def test_generic_encodings_agree(encoding):
    message = encode(IMAGE, encoding)
    expected = cv_bridge.CvBridge().imgmsg_to_cv2(message)
    np.testing.assert_array_equal(Decoder().decode(message), expected)


@pytest.mark.parametrize("big_endian", [False, True])
def test_depth_agrees_in_either_byte_order(big_endian):
    message = encode(IMAGE, "16UC1", big_endian=big_endian)
    message.data = np.random.default_rng(1).integers(1, 255, len(message.data), np.uint8).tobytes()
    millimetres = cv_bridge.CvBridge().imgmsg_to_cv2(message)
    np.testing.assert_allclose(decode_depth(message), millimetres / 1000, rtol=1e-6)


@pytest.mark.parametrize("extension", [".jpg", ".png"])
def test_compressed_images_agree(extension):
    message = compress(IMAGE, extension, extension[1:])
    expected = cv_bridge.CvBridge().compressed_imgmsg_to_cv2(message, "bgr8")
    np.testing.assert_array_equal(Decoder().decode(message), expected)
