"""Read a bag from front to back, as far as it goes.

A recorder that is killed, or a copy that is cut short, leaves a bag without the index that
`rosbags` needs. The messages before the cut are whole.
"""

import contextlib
import io
import sqlite3
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rosbags.rosbag1.reader import Header, RecordType, decompressors
from rosbags.rosbag2.storage_mcap import DECOMPRESSORS

from sparse_tracker_ros.offline.sqlite_pages import scan_messages

_MCAP_MAGIC, _ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 3, 4, 5, 6


class Record(NamedTuple):
    topic: str
    kind: str
    data: bytes


def salvage(file: Path) -> Iterator[Record]:
    """Every whole message before the damage in one .mcap, .db3 or .bag file."""
    # Each decompressor has errors of its own, and all of them mean that the good part has ended.
    with contextlib.suppress(Exception), file.open("rb") as stream:
        if stream.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC:
            yield from _mcap(stream, {}, {})
            return
        stream.seek(0)
        if stream.read(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
            yield from _ros1(stream, {})
        else:
            yield from _sqlite(file, stream)


def _mcap(
    stream: BinaryIO, kinds: dict[int, str], channels: dict[int, tuple[str, str]]
) -> Iterator[Record]:
    while head := stream.read(9):
        opcode, size = struct.unpack("<BQ", head)
        body = _read_up_to(stream, size)
        if opcode == _CHUNK:
            compression = _text(body, 28)
            records = DECOMPRESSORS[compression](body[40 + len(compression) :], 0)
            yield from _mcap(io.BytesIO(records), kinds, channels)
        elif len(body) < size:
            return
        elif opcode == _SCHEMA:
            kinds[struct.unpack_from("<H", body)[0]] = _text(body, 2)
        elif opcode == _CHANNEL:
            channel, schema = struct.unpack_from("<HH", body)
            channels[channel] = _text(body, 4), kinds.get(schema, "")
        elif opcode == _MESSAGE:
            yield Record(*channels[struct.unpack_from("<H", body)[0]], body[22:])


def _ros1(stream: BinaryIO, connections: dict[int, tuple[str, str]]) -> Iterator[Record]:
    while stream.read(1):
        stream.seek(-1, io.SEEK_CUR)
        header = Header.read(stream)
        opcode, (size,) = header.get_uint8("op"), struct.unpack("<I", stream.read(4))
        if opcode == RecordType.CHUNK and header["compression"] == b"none":
            continue  # Its records follow in line, also if the recorder never wrote its size.
        body = _read_up_to(stream, size)
        if len(body) < size:
            return
        if opcode == RecordType.CHUNK:
            records = decompressors[header.get_string("compression")](body)
            yield from _ros1(io.BytesIO(records), connections)
        elif opcode == RecordType.CONNECTION:
            kind = Header.read(io.BytesIO(struct.pack("<I", size) + body)).get_string("type")
            topic = header.get_string("topic")
            connections[header.get_uint32("conn")] = topic, kind.replace("/", "/msg/")
        elif opcode == RecordType.MSGDATA:
            yield Record(*connections[header.get_uint32("conn")], body)


def _sqlite(file: Path, stream: BinaryIO) -> Iterator[Record]:
    uri = f"{file.resolve().as_uri()}?mode=ro"
    with contextlib.closing(sqlite3.connect(uri, uri=True)) as database:
        # Makes SQLite accept a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        rows = database.execute("SELECT id, name, type FROM topics")
        topics = {number: (name, kind) for number, name, kind in rows}
        last = -1
        try:
            # The pages alone would miss what a killed recorder left in its write-ahead log.
            for row, topic, data in database.execute("SELECT id, topic_id, data FROM messages"):
                yield Record(*topics[topic], data)
                last = row
        except sqlite3.DatabaseError:
            for topic, data in scan_messages(stream, last):
                yield Record(*topics[topic], data)


def _read_up_to(stream: BinaryIO, size: int) -> bytes:
    """A damaged record may claim any size, so allocate no more than the stream has left."""
    start = stream.tell()
    left = stream.seek(0, io.SEEK_END) - start
    stream.seek(start)
    return stream.read(min(size, left))


def _text(body: bytes, offset: int) -> str:
    (size,) = struct.unpack_from("<I", body, offset)
    return body[offset + 4 : offset + 4 + size].decode()
