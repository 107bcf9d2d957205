"""Frames from a video, a folder of images or a bag, one at a time."""

import contextlib
import itertools
import logging
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.offline.bags import Bag, is_bag
from sparse_tracker_ros.offline.names import opencv_name
from sparse_tracker_ros.offline.ordering import numbered_files
from sparse_tracker_ros.vision.encodings import Decoder
from sparse_tracker_ros.vision.frame import check_image_size

_VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov", ".webm", ".m4v", ".mpg", ".mpeg")
_CAMERA_SUFFIXES = (".jpg", ".jpeg", ".png")
_IMAGE_SUFFIXES = (*_CAMERA_SUFFIXES, ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp")
NANOSECONDS = 10**9
_DEFAULT_FPS = 30.0
_ENDS_EARLY = "%s seems truncated or damaged: it ends after %d of its %d frames"

_log = logging.getLogger(__name__)


class SourceFrame(NamedTuple):
    number: int
    """Its place in the source, from 0. A frame that cannot be read leaves a gap."""
    stamp: int
    """Nanoseconds: the header's stamp in a bag, else the time since the first frame."""
    frame_id: str
    image: Pixels


class Source(ABC):
    fps: float = _DEFAULT_FPS
    count: int | None = None
    """How many frames it claims to have."""

    @abstractmethod
    def frames(self, start: int = 0) -> Iterator[SourceFrame]:
        """Each readable frame from number `start` on. Any other is logged as a warning."""


def open_source(path: Path, topic: str | None = None) -> Source:
    """`topic` chooses among a bag's cameras. Raises ValueError if there is nothing to read."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    footage = _footage_in(path) if path.is_dir() else None
    # A stray .mcap, such as an earlier run's output, does not turn a folder of frames into a bag.
    if is_bag(path) and (footage is None or (path / "metadata.yaml").exists()):
        return BagImages(path, topic)
    if topic:
        raise ValueError(f"{path} is not a bag, so it has no topic {topic}")
    path = footage or path
    return ImageFolder(path) if path.is_dir() else Video(path)


def _footage_in(folder: Path) -> Path | None:
    """Its `img` folder, its one video, or itself if it holds images."""
    if (folder / "img").is_dir():
        return folder / "img"
    videos, images = (
        numbered_files(folder, _VIDEO_SUFFIXES),
        numbered_files(folder, _IMAGE_SUFFIXES),
    )
    if len(videos) == 1 and len(images) < 2:
        return videos[0]
    return folder if images else None


class Video(Source):
    def __init__(self, path: Path) -> None:
        self._path = path
        capture = self._open()
        fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        capture.release()
        self.fps = fps if 0 < fps < math.inf else _DEFAULT_FPS
        self.count = round(count) if 0 < count < 2**31 else None

    def frames(self, start: int = 0) -> Iterator[SourceFrame]:
        capture, number, stamp = self._open(), 0, 0
        try:
            # Seeking is not exact in every format, so earlier frames are read and passed over.
            while capture.grab():
                if number:
                    # Some formats, and the last frames of others, come with no time of their own.
                    told = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                    stamp = told if told > stamp else stamp + round(NANOSECONDS / self.fps)
                if number >= start:
                    decoded, image = capture.retrieve()
                    if decoded:
                        yield SourceFrame(number, stamp, "", np.asarray(image))
                    else:
                        _log.warning("skipping frame %d: OpenCV cannot decode it", number)
                number += 1
        finally:
            capture.release()
        # Some formats only estimate their count, from their duration and a nominal rate.
        if self.count and max(number, stamp * self.fps / NANOSECONDS + 1) < self.count - 1:
            _log.warning(_ENDS_EARLY, self._path, number, self.count)

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(opencv_name(self._path), cv2.CAP_FFMPEG)
        if not capture.isOpened():
            raise ValueError(
                f"{self._path} is not a video that OpenCV can read, or is truncated before its "
                "index (an .mp4 or .mov usually has that at its very end)"
            )
        width, height = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        check_image_size(int(capture.get(width)), int(capture.get(height)))
        return capture


class ImageFolder(Source):
    def __init__(self, folder: Path) -> None:
        self.folder, self._files = folder, numbered_files(folder, _IMAGE_SUFFIXES)
        self.count = len(self._files)
        if not self._files:
            raise ValueError(
                f"{folder} holds no bag, no single video and no image ({' '.join(_IMAGE_SUFFIXES)})"
            )
        series = {re.sub(r"\d+", "0", file.name.casefold()): file.name for file in self._files}
        if len(series) > 1:
            _log.warning(
                "%s holds images named in different ways, such as %s and %s; all count as frames",
                *(folder, *list(series.values())[:2]),
            )

    def frames(self, start: int = 0) -> Iterator[SourceFrame]:
        decoder = Decoder()
        for number, file in enumerate(self._files[start:], start):
            try:
                image = _read_image(file, decoder)
            except (ValueError, OSError) as error:
                _log.warning("skipping frame %d, %s: %s", number, file.name, error)
            else:
                yield SourceFrame(number, round(number * NANOSECONDS / self.fps), "", image)


class BagImages(Source):
    def __init__(self, path: Path, topic: str | None) -> None:
        self._bag = Bag(path)
        self._topic = self._bag.image_topic(topic)
        self.count = self._bag.topics[self._topic].messages
        stamps = []
        for data in itertools.islice(self._bag.messages(self._topic), 10):
            with contextlib.suppress(ValueError):  # `frames` will tell of it.
                stamps.append(_stamp(self._bag.deserialise(self._topic, data)))
        intervals = np.diff(stamps)
        if (intervals > 0).any():
            self.fps = NANOSECONDS / float(np.median(intervals[intervals > 0]))

    def frames(self, start: int = 0) -> Iterator[SourceFrame]:
        decoder, number = Decoder(), -1
        for number, data in enumerate(self._bag.messages(self._topic)):
            if number < start:
                continue
            try:
                message = self._bag.deserialise(self._topic, data)
                image = decoder.decode(message)
            except ValueError as error:
                _log.warning("skipping frame %d: %s", number, error)
            else:
                yield SourceFrame(number, _stamp(message), message.header.frame_id, image)
        if self.count and number + 1 < self.count:
            _log.warning(_ENDS_EARLY, self._bag.path, number + 1, self.count)


def _stamp(message: Any) -> int:
    return int(message.header.stamp.sec * NANOSECONDS + message.header.stamp.nanosec)


def _read_image(file: Path, decoder: Decoder) -> Pixels:
    """Through the camera's decoder, for its limits and its scaling of 16-bit frames."""
    data, suffix = file.read_bytes(), file.suffix.lower()
    if suffix in _CAMERA_SUFFIXES:
        image = decoder.decode(SimpleNamespace(format=suffix[1:], data=data))
        if b"Exif\0" not in data[:64]:  # Else it may need turning upright, as a viewer shows it.
            return image
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if data else None
    if pixels is None:
        raise ValueError("the file is corrupt or cut short")
    depth = f"{8 * pixels.itemsize}{pixels.dtype.kind}c{pixels[0, 0].size}"
    height, width = pixels.shape[:2]
    fields = {"width": width, "height": height, "step": pixels.strides[0], "is_bigendian": False}
    return decoder.decode(SimpleNamespace(encoding=depth, data=pixels.data, **fields))
