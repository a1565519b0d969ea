"""Reads a row group's columns as Python's own values. docs/protocol.md has the encoding."""

import re
import struct
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import msgpack

NULL, BOOLEAN, INTEGER, FLOAT, TEXT, BINARY = range(6)
INTERVAL, MONEY = "interval", "money:"
# Months and years have no fixed length, so an interval with them stays text.
INTERVAL_TEXT = re.compile(
    r"(?:([+-]?\d+) days? ?)?(?:([+-]?)(\d+):(\d\d):(\d\d)(?:\.(\d{1,6}))?)?"
)
NOT_DIGITS = re.compile(r"[^0-9]")

Reader = Callable[[Any], Any]


class Column(NamedTuple):
    type: str
    meaning: str
    kinds: bytes
    values: bytes
    text: bytes

    def holds_only(self, *kinds: int) -> bool:
        """Nulls aside."""
        return not self.kinds.translate(None, bytes((NULL, *kinds)))


def open_group(encoded: bytes) -> list[Column]:
    table = msgpack.unpackb(encoded)
    meanings = table.get("meanings") or [""] * len(table["types"])
    described = zip(table["types"], meanings, table["data"], strict=True)
    return [Column(type_name, meaning, *data) for type_name, meaning, data in described]


def stored_cell(kind: int, value: tuple[bytes], text: bytes) -> Any:
    if kind in (TEXT, BINARY):
        offset, size = struct.unpack("<II", *value)
        content = text[offset : offset + size]
        return content.decode() if kind == TEXT else content
    if kind == NULL:
        return None
    (number,) = struct.unpack("<d" if kind == FLOAT else "<q", *value)
    return bool(number) if kind == BOOLEAN else number


def stored_cells(column: Column) -> list[Any]:
    count = len(column.kinds)
    if column.kinds.count(INTEGER) == count:
        return list(struct.unpack(f"<{count}q", column.values))
    if column.kinds.count(FLOAT) == count:
        return list(struct.unpack(f"<{count}d", column.values))
    if column.holds_only(TEXT):
        *texts, _ = column.text.decode().split("\0")
        # There are more when a cell holds a zero byte.
        if len(texts) == column.kinds.count(TEXT):
            if len(texts) == count:
                return texts
            next_text = iter(texts).__next__
            return [next_text() if kind else None for kind in column.kinds]
    values = struct.iter_unpack("8s", column.values)
    return list(map(partial(stored_cell, text=column.text), column.kinds, values))


def read_money(text: str, decimals: int) -> Decimal:
    """Whatever the locale's signs and separators, the digits count the currency's smallest unit."""
    sign = "-" if "-" in text or "(" in text else ""
    return Decimal(f"{sign}{NOT_DIGITS.sub('', text)}e-{decimals}")


def read_interval(text: str) -> timedelta:
    match = INTERVAL_TEXT.fullmatch(text)
    if not match or not text:
        raise ValueError(text)
    days, sign, hours, minutes, seconds, fraction = match.groups("0")
    clock = timedelta(
        hours=int(hours),
        minutes=int(minutes),
        seconds=int(seconds),
        microseconds=int(fraction.ljust(6, "0")),
    )
    return timedelta(int(days)) + (-clock if sign == "-" else clock)


def choose_reader(column: Column, zone: str | None) -> Reader | None:
    if column.meaning.startswith(MONEY):
        return partial(read_money, decimals=int(column.meaning.removeprefix(MONEY)))
    if column.meaning == INTERVAL:
        return read_interval
    if column.type == "decimal":
        return Decimal if column.holds_only(TEXT, INTEGER) else lambda cell: Decimal(str(cell))
    if column.type == "timestamptz" and zone:
        return lambda text: datetime.fromisoformat(text).astimezone(ZoneInfo(zone))
    if column.type in ("timestamp", "timestamptz"):
        return datetime.fromisoformat
    if column.type == "date":
        return date.fromisoformat
    if column.type == "boolean" and not column.holds_only(BOOLEAN):
        return lambda cell: {0: False, 1: True}.get(cell, cell)
    return None


UNREADABLE = (ValueError, TypeError, ArithmeticError)


def read_or_keep(read: Reader, cell: Any) -> Any:
    """Text keeps a value such as the date "Infinity", where None would hide it."""
    try:
        return None if cell is None else read(cell)
    except UNREADABLE:
        return cell


def cells(column: Column, zone: str | None) -> list[Any]:
    stored = stored_cells(column)
    read = choose_reader(column, zone)
    if read is None:
        return stored
    try:
        if NULL in column.kinds:
            return [None if cell is None else read(cell) for cell in stored]
        return list(map(read, stored))
    except UNREADABLE:
        return [read_or_keep(read, cell) for cell in stored]
