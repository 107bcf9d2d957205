"""ROS 1 and ROS 2 bags, whole or cut short: their topics and their messages. Needs no ROS."""

import collections
import functools
import logging
import urllib.parse
from collections.abc import Iterator
from pathlib import Path, PosixPath
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.rosbag2.storage_mcap import DECOMPRESSORS
from rosbags.typesys import Stores, get_typestore

from sparse_tracker_ros.offline.ordering import numbered_files
from sparse_tracker_ros.offline.salvage import Record, salvage

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_CAMERA_INFO, _TF = "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage"
_ROS2_SUFFIXES = (".mcap", ".db3")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_log = logging.getLogger(__name__)


class Topic(NamedTuple):
    kind: str
    messages: int


class UriPath(PosixPath):
    """rosbags formats a .db3's path into a URI as it is, where #, ? and % have a meaning."""

    def __format__(self, _: str) -> str:
        return urllib.parse.quote(bytes(self), safe="/ ")


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return bool(numbered_files(path, (*_ROS2_SUFFIXES, ".zstd")))
    return path.suffix.lower() in (*_ROS2_SUFFIXES, ".bag") or path.name == "metadata.yaml"


class Bag:
    """A ROS 2 bag's folder, one of its .mcap or .db3 files, or a ROS 1 .bag file."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise ValueError(f"{path} does not exist")
        self.path = path.parent if path.name == "metadata.yaml" else path
        self._ros1 = path.is_file() and path.suffix.lower() == ".bag"
        self._damaged = False
        counts: collections.Counter[tuple[str, str]] = collections.Counter()
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    counts[connection.topic, connection.msgtype] += connection.msgcount
        except Exception as error:  # On damage, rosbags lets its parsers' own errors through.
            self._damaged = True
            counts.update(record[:2] for record in self._salvage())
            if not counts:
                raise ValueError(f"{path} is not a bag with a readable message: {error}") from None
            _log.warning(
                "%s is truncated or damaged (%s); reading the %d messages that it has",
                *(path, error, counts.total()),
            )
        self.topics = {name: Topic(kind, n) for (name, kind), n in sorted(counts.items()) if n}

    def image_topic(self, wanted: str | None = None, option: str = "--topic") -> str:
        """The image topic of that name, or the only one. `option` is how the user names one."""
        images = {n: t for n, t in self.topics.items() if t.kind in (IMAGE, COMPRESSED_IMAGE)}
        if not images:
            raise ValueError(
                f"{self.path} has no images; its topics are {', '.join(self.topics) or 'empty'}"
            )
        matches = [name for name in images if not wanted or name.strip("/") == wanted.strip("/")]
        if len(matches) == 1:
            return matches[0]
        problem = f"no image topic {wanted}" if wanted else "several image topics"
        listing = "".join(f"\n  {name} ({t.messages} frames)" for name, t in images.items())
        raise ValueError(f"{self.path} has {problem}; choose one with {option}:{listing}")

    def messages(self, topic: str) -> Iterator[bytes]:
        """The topic's serialised messages, streamed in the order of recording."""
        if self._damaged:
            yield from (record.data for record in self._salvage() if record.topic == topic)
            return
        with self._reader() as reader:
            connections = [each for each in reader.connections if each.topic == topic]
            try:
                for _, _, data in reader.messages(connections):
                    yield data
            except Exception as error:
                _log.warning("%s is damaged, and cannot be read further: %s", self.path, error)

    def deserialise(self, topic: str, data: bytes) -> Any:
        store = _standard_types(self._ros1)
        deserialise = store.deserialize_ros1 if self._ros1 else store.deserialize_cdr
        try:
            # Only metadata.yaml says that each message is compressed, and it may be out of reach.
            if not self._ros1 and data[:4] == _ZSTD_MAGIC:
                data = DECOMPRESSORS["zstd"](data, 0)
            return deserialise(data, self.topics[topic].kind)
        except Exception as error:
            raise ValueError(f"the message is damaged: {error}") from None

    def _reader(self) -> Any:
        log = Path(f"{self.path}-wal")
        if log.exists() and log.stat().st_size:
            raise ValueError("its recorder did not close it")  # rosbags would pass over the log.
        return rosbag1.Reader(self.path) if self._ros1 else rosbag2.Reader(UriPath(self.path))

    def _salvage(self) -> Iterator[Record]:
        files = numbered_files(self.path, _ROS2_SUFFIXES) if self.path.is_dir() else [self.path]
        for file in files:
            yield from salvage(file)


def camera_topics(path: Path) -> dict[str, str]:
    """The topics that are safe to play to a robot, with their types: images, calibration and TF.

    They are chosen by type, so that no command passes, whatever its topic is called.
    """
    safe = (IMAGE, COMPRESSED_IMAGE, _CAMERA_INFO, _TF)
    return {name: topic.kind for name, topic in Bag(path).topics.items() if topic.kind in safe}


@functools.cache
def _standard_types(ros1: bool) -> Any:
    # A bag's own definitions are not needed, and one that fails to parse must not hide the images.
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
