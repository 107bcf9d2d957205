import struct
from collections.abc import Iterator
from typing import BinaryIO

_TABLE_LEAF = 0x0D
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}
"""By serial type. Types 8 and 9 are the constants 0 and 1."""


def scan_messages(stream: BinaryIO, after_row: int) -> Iterator[tuple[int, bytes]]:
    """The topic's id and the data of each whole message after that row, in order."""
    stream.seek(16)
    page_size = int.from_bytes(stream.read(2), "big")
    page_size = 65536 if page_size == 1 else page_size
    cells = {row: cell for row, *cell in _cells(stream, page_size) if row > after_row}
    for _, (start, size) in sorted(cells.items()):
        if record := _record(stream, page_size, start, size):
            header, _, topic_type, time_type = record[:4]
            time_at = header + _INTEGER_BYTES[topic_type]
            topic = 1 if topic_type == 9 else int.from_bytes(record[header:time_at], "big")
            yield topic, record[time_at + _INTEGER_BYTES[time_type] :]


def _cells(stream: BinaryIO, page_size: int) -> Iterator[tuple[int, int, int]]:
    """Each message's row, and the place and size of its record."""
    stream.seek(page_size)
    while len(page := stream.read(page_size)) == page_size:
        if page[0] == _TABLE_LEAF:
            (count,) = struct.unpack_from(">H", page, 3)
            for offset in struct.unpack_from(f">{count}H", page, 8):
                size, at = _varint(page, offset)
                row, at = _varint(page, at)
                # Only the messages table starts with its id, stored as NULL, and two integers.
                if page[at + 1] == 0 and {*page[at + 2 : at + 4]} <= _INTEGER_BYTES.keys():
                    yield row, stream.tell() - page_size + at, size


def _record(stream: BinaryIO, page_size: int, start: int, size: int) -> bytes | None:
    """A record joined from its own page and its chain of overflow pages. None if cut short."""
    most, least = page_size - 35, (page_size - 12) * 32 // 255 - 23
    spill = least + (size - least) % (page_size - 4)
    stream.seek(start)
    record = bytearray(stream.read(size if size <= most else spill if spill <= most else least))
    link, visited = stream.read(4), {bytes(4)}
    while len(record) < size:
        if link in visited:
            return None
        visited.add(link)
        stream.seek((int.from_bytes(link, "big") - 1) * page_size)
        if len(page := stream.read(page_size)) < page_size:
            return None
        link = page[:4]
        record += page[4:]
    return bytes(record[:size])


def _varint(page: bytes, at: int) -> tuple[int, int]:
    """Its value, and where the next field starts."""
    value = 0
    while page[at] & 0x80:
        value, at = value << 7 | page[at] & 0x7F, at + 1
    return value << 7 | page[at], at + 1
