import struct
import tracemalloc
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_frames import compress, encode

from sparse_tracker_ros.vision.encodings import ENCODINGS, Decoder, decode_depth

# Smooth, so that subsampled colour stays close; and each plane unlike the others.
_DOWN, _ACROSS = np.mgrid[:48, :64]
IMAGE = np.dstack([20 + 3 * _ACROSS, 230 - 4 * _DOWN, 30 + 2 * _DOWN + _ACROSS]).astype(np.uint8)
GREY = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY)


def raw(values, encoding):
    height, width = values.shape
    return SimpleNamespace(
        encoding=encoding,
        width=width,
        height=height,
        step=values.strides[0],
        is_bigendian=values.dtype.byteorder == ">",
        data=values.tobytes(),
    )


def error_of(image):
    return np.abs(image.astype(int) - (GREY if image.ndim == 2 else IMAGE)).max()


@pytest.mark.parametrize("encoding", [*ENCODINGS, "8UC3", "16UC1", "NV21"])
def test_every_encoding_gives_the_picture_whatever_its_padding_and_byte_order(encoding):
    plain = Decoder().decode(encode(IMAGE, encoding))
    assert plain.ndim == (
        2 if encoding.lower().startswith("mono") or "c1" in encoding.lower() else 3
    )
    assert error_of(plain) <= (7 if encoding.lower()[:2] in ("ba", "nv", "yu", "uy") else 0)
    for padding in (1, 2, 7):
        np.testing.assert_array_equal(
            Decoder().decode(encode(IMAGE, encoding, padding, True)), plain
        )


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_a_narrow_16_bit_range_is_stretched_and_then_held(dtype):
    thermal = (GREY.astype(int) + 29_000).astype(dtype)
    thermal[0, 0], thermal[1, 1] = 0, 65535  # Dead pixels.
    decoder = Decoder()
    first = decoder.decode(raw(thermal, "mono16"))
    assert np.ptp(first[2:]) > 120
    assert np.corrcoef(first[2:].ravel(), GREY[2:].ravel())[0, 1] > 0.999

    thermal[:10] = 40_000  # Something hot comes into view.
    np.testing.assert_array_equal(decoder.decode(raw(thermal, "mono16"))[10:], first[10:])
    assert np.ptp(decoder.decode(raw(thermal, "mono16"), rescale=True)[10:]) < 10


@pytest.mark.parametrize(
    ("stored", "extension", "format"),
    [
        (IMAGE, ".jpg", "jpeg"),
        (IMAGE, ".jpg", "rgb8; jpeg compressed bgr8"),
        (IMAGE[..., ::-1], ".png", "rgb8; png compressed rgb8"),
        (GREY, ".jpg", "mono8; jpeg compressed "),
        (cv2.cvtColor(IMAGE, cv2.COLOR_BGR2BGRA), ".png", "png"),
        (IMAGE.astype(np.uint16) * 257, ".png", "bgr16; png compressed bgr16"),
        (
            np.frombuffer(encode(IMAGE, "bayer_grbg8").data, np.uint8).reshape(48, 64),
            ".png",
            "bayer_grbg8; png compressed ",
        ),
    ],
)
def test_compressed_images_come_out_as_bgr_or_grey(stored, extension, format):
    image = Decoder().decode(compress(stored, extension, format))
    assert image.ndim == (2 if "mono" in format else 3)
    assert error_of(image) <= 10


def test_a_jpeg_may_be_padded_as_usb_cameras_do():
    message = compress(IMAGE)
    message.data = message.data.replace(b"\xff\xc0", b"\0\0\xff\xff\xc0", 1) + bytes(100)
    assert error_of(Decoder().decode(message)) <= 10


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"encoding": "32FC1"}, "'32FC1' is not supported"),
        ({"width": 1920, "step": 3840}, "at least 5760 bytes, not 3840"),
        ({"data": bytes(100)}, "needs 9216 bytes, not 100"),
        ({"width": 0, "height": 0}, "0x0"),
        ({"height": 8193}, "8192"),
        ({"encoding": "yuyv", "width": 63}, "pairs"),
        ({"encoding": "nv12", "height": 47}, "pairs"),
    ],
)
def test_a_malformed_image_is_refused_with_its_numbers(fault, reason):
    message = encode(IMAGE, "rgb8")
    vars(message).update(fault)
    with pytest.raises(ValueError, match=reason):
        Decoder().decode(message)


@pytest.mark.parametrize("extension", [".jpg", ".png"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
def test_a_truncated_compressed_image_is_refused(extension, share):
    message = compress(IMAGE, extension)
    message.data = message.data[: int(len(message.data) * share)]
    with pytest.raises(ValueError, match=r"cut short|neither"):
        Decoder().decode(message)


@pytest.mark.parametrize("extension", [".jpg", ".png"])
def test_a_huge_claimed_size_is_refused_before_it_is_allocated(extension):
    data = bytearray(compress(IMAGE, extension).data)
    if extension == ".png":
        struct.pack_into(">II", data, 16, 20_000, 9_000)
    else:
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, 9_000, 20_000)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"20000x9000.*8192"):
            Decoder().decode(SimpleNamespace(format="", data=data))
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("dtype", "encoding", "readings"),
    [
        ("<u2", "16UC1", [1500, 0, 65535, 0]),
        (">u2", "16UC1", [1500, 0, 65535, 0]),
        ("<f4", "32FC1", [1.5, np.nan, np.inf, -np.inf]),
        (">f4", "32FC1", [1.5, np.nan, 0, -1]),
    ],
)
def test_depth_is_in_metres_with_nan_for_no_reading(dtype, encoding, readings):
    message = raw(np.array([readings] * 4, dtype), encoding)
    np.testing.assert_allclose(decode_depth(message), [[1.5, np.nan, np.nan, np.nan]] * 4, 1e-6)
    assert decode_depth(message, slice(1, 3), slice(0, 1)).shape == (2, 1)


def assert_image_or_refusal(message, size=None):
    try:
        image = Decoder().decode(message)
    except ValueError as error:
        assert any(word in str(error) for word in ("image", "encoding", "pairs")), error
    else:
        assert image.dtype == np.uint8
        assert image.shape[2:] in ((), (3,))
        assert size in (None, image.shape[:2])


@st.composite
def raw_messages(draw):
    sides = st.integers(0, 12) | st.sampled_from([4, 6, 8, 8193, 2**32 - 1])
    width, height = draw(sides), draw(sides)
    step = max(min(width, 12) * draw(st.integers(1, 8)) + draw(st.integers(-1, 3)), 0)
    length = max(
        step * min(height, 12) * draw(st.sampled_from([2, 3])) // 2 - draw(st.booleans()), 0
    )
    return SimpleNamespace(
        encoding=draw(st.sampled_from([*ENCODINGS, "32FC1"]) | st.text(max_size=6)),
        width=width,
        height=height,
        step=step,
        is_bigendian=draw(st.integers(0, 2)),
        data=np.random.default_rng(draw(st.integers(0, 99))).bytes(length),
    )


@settings(max_examples=1500)
@given(raw_messages())
def test_any_raw_message_gives_an_image_or_a_named_refusal(message):
    assert_image_or_refusal(message, (message.height, message.width))
    try:
        depth = decode_depth(message)
    except ValueError as error:
        assert "image" in str(error)
    else:
        assert (np.isnan(depth) | (np.isfinite(depth) & (depth > 0))).all()


@settings(max_examples=600)
@given(
    st.sampled_from([IMAGE, GREY, GREY.astype(np.uint16)]),
    st.sampled_from([".jpg", ".png"]),
    st.sampled_from(["jpeg", "bayer_rggb8; png", "rgb8; jpeg compressed rgb8"])
    | st.text(max_size=9),
    st.dictionaries(st.integers(0, 700), st.integers(0, 255), max_size=4),
    st.none() | st.integers(0, 700),
)
def test_any_compressed_message_gives_an_image_or_a_named_refusal(
    image, extension, format, damage, length
):
    data = bytearray(compress(image if extension == ".png" else IMAGE, extension).data)
    for at, value in damage.items():
        data[at % len(data)] = value
    assert_image_or_refusal(SimpleNamespace(format=format, data=data[:length]))
