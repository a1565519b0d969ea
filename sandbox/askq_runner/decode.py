"""Makes DataFrames from encoded tables, a whole column at a time."""

import re
from collections.abc import Callable
from typing import Any

import msgpack
import numpy as np
import pandas as pd

from .columns import BINARY, BOOLEAN, FLOAT, INTEGER, NULL, TEXT, Column
from .labels import label_codes, repeats_labels
from .meanings import INTERVAL, MONEY, ReadColumn

SIXTEEN_DIGITS = re.compile(rb"[1-9][0-9]{14,}?[1-9]")
EXACT_FLOAT_MAX = 2**53
NANOSECOND_RANGE = np.datetime64("1677-09-22"), np.datetime64("2262-04-11")
HAS_COARSE_TIMES = not pd.__version__.startswith("1.")


def kinds_of(column: Column) -> Any:
    return np.frombuffer(column.kinds, np.uint8)


def holds_only(column: Column, *kinds: int) -> bool:
    return not column.kinds.translate(None, bytes((NULL, *kinds)))


def slices(column: Column, rows: Any) -> list[bytes]:
    spans = np.frombuffer(column.values, "<u4").reshape(-1, 2)[rows]
    starts, ends = spans[:, 0].tolist(), spans.sum(axis=1).tolist()
    return list(map(column.text.__getitem__, map(slice, starts, ends)))


def texts(column: Column) -> list[str]:
    """The text cells, in row order."""
    if BINARY not in column.kinds:
        pieces = column.text.decode().split("\0")
        pieces.pop()
        if len(pieces) == column.kinds.count(TEXT):
            return pieces
    # Some cell holds a zero byte, or bytes that are not text.
    return list(map(bytes.decode, slices(column, kinds_of(column) == TEXT)))


def object_array(items: list[Any]) -> Any:
    array = np.empty(len(items), object)
    array[:] = items
    return array


def as_labels(column: Column) -> Any:
    codes = label_codes(column)
    rows = np.zeros(codes.max() + 1, np.int64)
    rows[codes] = np.arange(len(codes))
    cells = object_array(list(map(bytes.decode, slices(column, rows))))[codes]
    cells[kinds_of(column) == NULL] = None
    return cells


def as_objects(column: Column) -> Any:
    if holds_only(column, TEXT) and repeats_labels(column):
        return as_labels(column)
    if column.kinds.count(TEXT) == len(column.kinds):
        return object_array(texts(column))
    kinds = kinds_of(column)
    integers = np.frombuffer(column.values, "<i8")
    cells = np.empty(len(kinds), object)
    cells[kinds == TEXT] = object_array(texts(column))
    cells[kinds == BINARY] = object_array(slices(column, kinds == BINARY))
    cells[kinds == BOOLEAN] = integers[kinds == BOOLEAN] != 0
    cells[kinds == INTEGER] = integers[kinds == INTEGER]
    cells[kinds == FLOAT] = integers.view("<f8")[kinds == FLOAT]
    return cells


def as_booleans(column: Column) -> Any:
    values = np.frombuffer(column.values, "<i8") != 0
    if NULL in column.kinds:
        return pd.arrays.BooleanArray(values, kinds_of(column) == NULL)
    return values


def as_integers(column: Column) -> Any:
    values = np.frombuffer(column.values, "<i8").copy()
    if NULL in column.kinds:
        return pd.arrays.IntegerArray(values, kinds_of(column) == NULL)
    return values


def as_floats(column: Column) -> Any:
    values = np.frombuffer(column.values, "<f8").copy()
    if column.kinds.count(FLOAT) < len(column.kinds):
        kinds = kinds_of(column)
        values[kinds == NULL] = np.nan
        values[kinds == INTEGER] = np.frombuffer(column.values, "<i8")[kinds == INTEGER]
        values[kinds == TEXT] = object_array(texts(column)).astype(float)
    return values


def loses_digits(column: Column) -> bool:
    """Whether a float cannot stand for every cell."""
    if INTEGER in column.kinds:
        integers = np.frombuffer(column.values, "<i8")[kinds_of(column) == INTEGER]
        if integers.max() > EXACT_FLOAT_MAX or integers.min() < -EXACT_FLOAT_MAX:
            return True
    lengths = np.frombuffer(column.values, "<u4")[1::2]
    if not column.text or lengths[kinds_of(column) == TEXT].max() < 16:
        return False
    return SIXTEEN_DIGITS.search(column.text.replace(b".", b"")) is not None


def as_times(column: Column) -> Any:
    zoned = column.type == "timestamptz"
    times = np.full(len(column.kinds), "NaT", "datetime64[us]")
    cells = texts(column._replace(text=column.text.replace(b"Z\0", b"\0")))
    times[kinds_of(column) == TEXT] = np.array(cells, "datetime64[us]")
    if not ((times < NANOSECOND_RANGE[0]) | (times > NANOSECOND_RANGE[1])).any():
        times = times.astype("datetime64[ns]")
        if re.search(rb"\.[0-9]{7}", column.text):
            times[kinds_of(column) == TEXT] = np.array(cells, "datetime64[ns]")
    elif not HAS_COARSE_TIMES:
        raise ValueError("pandas 1 has no dtype for such a time")
    index = pd.DatetimeIndex(times)
    return (index.tz_localize("UTC") if zoned else index).array


def choose_reader(column: Column) -> Callable[[Column], Any]:
    if column.type == "boolean" and holds_only(column, BOOLEAN, INTEGER):
        return as_booleans
    if column.type == "integer" and holds_only(column, INTEGER):
        return as_integers
    if column.type in ("float", "decimal") and holds_only(column, INTEGER, FLOAT, TEXT):
        return as_floats
    if column.type in ("integer", "mixed") and holds_only(column, INTEGER, FLOAT):
        return as_floats
    if column.type in ("date", "timestamp", "timestamptz") and holds_only(column, TEXT):
        return as_times
    return as_objects


class Inputs:
    """A block's inputs, and what its outputs and messages need to know about them."""

    def __init__(self, zone: str = "UTC") -> None:
        self.zone = zone
        self.read_columns: list[ReadColumn] = []
        self.frames: dict[str, Any] = {}
        self.column_names: dict[str, list[str]] = {}
        self.types: dict[str, str] = {}
        self.truncated = False
        self.precision_lost: list[str] = []

    def add(self, name: str, encoded: bytes) -> None:
        table = msgpack.unpackb(encoded)
        names = table["columns"]
        meanings = table.get("meanings") or [""] * len(names)
        arrays = {}
        for position, (type_name, data) in enumerate(
            zip(table["types"], table["data"], strict=True)
        ):
            column = Column(type_name, *data)._replace(meaning=meanings[position])
            arrays[position] = self._read(name, names[position], column)
        frame = pd.DataFrame(arrays, index=pd.RangeIndex(table["row_count"]), copy=False)
        frame.columns = pd.Index(names, dtype=object)
        self.frames[name] = frame
        self.column_names[name] = names
        self.types.update(zip(names, table["types"], strict=True))
        self.truncated |= table["truncated"]

    def _read_meaning(self, table: str, name: str, column: Column) -> Any:
        read = ReadColumn(name, column.meaning, as_objects(column))
        self.read_columns.append(read)
        if read.caveat:
            self.precision_lost.append(f'column "{name}" of {table} {read.caveat}')
        return read.values.copy()

    def _read(self, table: str, name: str, column: Column) -> Any:
        reader = choose_reader(column)
        try:
            if column.meaning.startswith((INTERVAL, MONEY)):
                return self._read_meaning(table, name, column)
            array = reader(column)
        except ValueError:
            # Such as the date "infinity": text keeps the value, where NaT would hide it.
            return as_objects(column)
        if reader is as_times and column.type == "timestamptz" and self.zone != "UTC":
            return array.tz_convert(self.zone)
        if reader is as_floats and loses_digits(column):
            self.precision_lost.append(
                f'column "{name}" of {table} has numbers of more than 15 digits, '
                "which Python rounds to floats"
            )
        return array
