"""The encoded form of a table's column, as docs/protocol.md gives it."""

from typing import NamedTuple

NULL, BOOLEAN, INTEGER, FLOAT, TEXT, BINARY = range(6)


class Column(NamedTuple):
    type: str
    kinds: bytes
    values: bytes
    text: bytes = b""
    meaning: str = ""
