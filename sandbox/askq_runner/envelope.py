"""A message on a jail's pipe. sandbox/envelope.h has the layout."""

import struct
from typing import Any, BinaryIO

import msgpack

SIZES = struct.Struct("<QQ")
Head = dict[str, Any]


def read_head(pipe: BinaryIO) -> Head:
    """The parts follow, and are left for the caller to read one at a time."""
    _, head_size = SIZES.unpack(pipe.read(SIZES.size))
    head: Head = msgpack.unpackb(pipe.read(head_size))
    return head


def write(pipe: BinaryIO, head: Head, parts: list[bytes]) -> None:
    sizes = [len(part) for part in parts]
    packed = msgpack.packb({**head, "parts": sizes}, unicode_errors="replace")
    pipe.write(SIZES.pack(SIZES.size // 2 + len(packed) + sum(sizes), len(packed)) + packed)
    pipe.writelines(parts)
    pipe.flush()
