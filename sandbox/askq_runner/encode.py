"""Encodes a DataFrame as a table: whole columns where the dtype allows, else cell by cell."""

import datetime
import decimal
import json
import math
import struct
from collections.abc import Mapping
from typing import Any

import msgpack
import numpy as np
import pandas as pd

from .columns import BINARY, BOOLEAN, FLOAT, INTEGER, NULL, TEXT, Column
from .decode import Inputs
from .meanings import INTERVAL

INT64 = range(-(2**63), 2**63)
CONTAINERS = (list, tuple, set, frozenset, np.ndarray, pd.Series, pd.Index)

# A cell's column type, its kind, and its value.
Cell = tuple[str, int, Any]


def kinds_where(kind: int, missing: Any) -> bytes:
    return bytes(np.where(missing, NULL, kind).astype(np.uint8))


def number_column(type_name: str, kind: int, values: Any, missing: Any) -> Column:
    encoded = values.astype("<f8" if kind == FLOAT else "<i8")
    encoded[missing] = 0
    return Column(type_name, kinds_where(kind, missing), encoded.tobytes())


def text_column(type_name: str, present: list[str], missing: Any) -> Column:
    text = "\0".join([*present, ""]).encode(errors="replace")
    cells = present if text.isascii() else [cell.encode(errors="replace") for cell in present]
    lengths = np.fromiter(map(len, cells), np.int64, len(cells))
    spans = np.zeros((len(missing), 2), "<u4")
    spans[~missing, 0] = np.cumsum(lengths + 1) - lengths - 1
    spans[~missing, 1] = lengths
    return Column(type_name, kinds_where(TEXT, missing), spans.tobytes(), text)


def time_column(series: Any, may_be_dates: bool) -> Column:
    zoned = getattr(series.dtype, "tz", None) is not None
    times = (series.dt.tz_convert(None) if zoned else series).to_numpy()
    missing = np.isnat(times)
    times = times[~missing]
    # pandas has no dtype for dates, so midnights are taken for them.
    if not zoned and may_be_dates and (times.astype("M8[D]") == times).all():
        return text_column("date", np.datetime_as_string(times, "D").tolist(), missing)
    cells = np.datetime_as_string(times, "s").astype(object)
    fractional = times.astype("M8[s]") != times
    cells[fractional] = np.char.rstrip(np.datetime_as_string(times[fractional]), "0")
    if zoned:
        return text_column("timestamptz", (cells + "Z").tolist(), missing)
    return text_column("timestamp", cells.tolist(), missing)


def time_cell(value: datetime.datetime) -> Cell:
    zoned = value.tzinfo is not None
    if zoned:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    text = value.isoformat()
    text = text.rstrip("0") if "." in text else text
    return ("timestamptz", TEXT, text + "Z") if zoned else ("timestamp", TEXT, text)


def is_midnight(value: datetime.datetime) -> bool:
    return value.isoformat().endswith("T00:00:00")


def plain(value: Any) -> Any:
    """A nested value, as JSON can hold it."""
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, (Mapping, pd.Series)):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, CONTAINERS):
        return [plain(item) for item in value]
    _, kind, content = to_cell(value)
    if kind == FLOAT and math.isinf(content):
        return "Infinity" if content > 0 else "-Infinity"
    return "\\x" + content.hex() if kind == BINARY else content


def number_cell(value: Any) -> Cell:
    if isinstance(value, decimal.Decimal):
        return "decimal", TEXT, format(value, "f")
    if isinstance(value, (float, np.floating)):
        return "float", FLOAT, float(value if isinstance(value, float) else str(value))
    whole = int(value)
    return ("integer", INTEGER, whole) if whole in INT64 else ("decimal", TEXT, str(whole))


def to_cell(value: Any) -> Cell:
    if isinstance(value, (Mapping, pd.DataFrame, *CONTAINERS)):
        return "other", TEXT, json.dumps(plain(value), ensure_ascii=False)
    if pd.isna(value) is True or value is np.ma.masked:
        return "", NULL, None
    if isinstance(value, (bool, np.bool_)):
        return "boolean", BOOLEAN, bool(value)
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        return "other", TEXT, str(pd.Timedelta(value))
    if isinstance(value, (int, float, np.integer, np.floating, decimal.Decimal)):
        return number_cell(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return "binary", BINARY, bytes(value)
    if isinstance(value, (datetime.datetime, np.datetime64)):
        return time_cell(value if isinstance(value, datetime.datetime) else pd.Timestamp(value))
    if isinstance(value, datetime.date):
        return "date", TEXT, value.isoformat()
    return "text", TEXT, str(value)


def common_type(cells: list[Cell]) -> tuple[str, list[Cell]]:
    types = {cell[0] for cell in cells if cell[1] != NULL}
    if types == {"integer", "decimal"}:
        return "decimal", [("", TEXT, str(c[2])) if c[1] == INTEGER else c for c in cells]
    return ("mixed" if len(types) > 1 else next(iter(types), "text")), cells


def cell_column(items: list[Any]) -> Column:
    type_name, cells = common_type([to_cell(item) for item in items])
    values, text = bytearray(), bytearray()
    for _, kind, content in cells:
        if kind in (TEXT, BINARY):
            encoded = content if kind == BINARY else content.encode(errors="replace")
            values += struct.pack("<II", len(text), len(encoded))
            text += encoded + b"\0"
        else:
            values += struct.pack("<d" if kind == FLOAT else "<q", 0 if kind == NULL else content)
    return Column(type_name, bytes(cell[1] for cell in cells), bytes(values), bytes(text))


def encode_column(series: Any, name: str, input_types: dict[str, str]) -> Column:
    dtype = series.dtype
    if dtype.kind == "M":
        return time_column(series, input_types.get(name) != "timestamp")
    missing = np.asarray(pd.isna(series.array))
    if dtype.kind == "b":
        return number_column("boolean", BOOLEAN, series.to_numpy(bool, na_value=False), missing)
    if dtype.kind == "i" or (dtype.kind == "u" and not (series > INT64[-1]).any()):
        return number_column("integer", INTEGER, series.to_numpy("i8", na_value=0), missing)
    if dtype.kind == "f":
        values = series.to_numpy(getattr(dtype, "numpy_dtype", None), na_value=np.nan)
        # Through its shortest text, a float32 0.1 stays 0.1.
        values = values if values.itemsize == 8 else values.astype(str).astype(float)
        return number_column("float", FLOAT, values, np.isnan(values))
    objects = series.astype(object).to_numpy()
    present = objects[~missing]
    content = pd.api.types.infer_dtype(present, skipna=False)
    if content == "string":
        return text_column("text", present.tolist(), missing)
    # Such as the latest of an input's dates.
    from_dates = "date" in input_types.values() and "timestamp" not in input_types.values()
    if from_dates and content == "datetime" and all(map(is_midnight, present)):
        return text_column("date", [time.date().isoformat() for time in present], missing)
    return cell_column(objects.tolist())


def encode_with_meaning(series: Any, name: str, inputs: Inputs) -> Column:
    """Money and intervals that a block only passes on keep the database's text."""
    for read in inputs.read_columns:
        if (texts := read.texts_of_rows(series)) is not None:
            return encode_column(texts, name, {})._replace(type="other", meaning=read.meaning)
    column = encode_column(series, name, inputs.types)
    return column._replace(meaning=INTERVAL) if series.dtype.kind == "m" else column


def encode_table(
    columns: list[tuple[str, Any]], rows: int, truncated: bool, inputs: Inputs
) -> bytes:
    """Encodes the first `rows` of each named Series."""
    encoded = [
        encode_with_meaning(series.iloc[:rows] if len(series) > rows else series, name, inputs)
        for name, series in columns
    ]
    table = {
        "columns": [name.replace("\0", "") for name, _ in columns],
        "types": [column.type for column in encoded],
        "row_count": rows,
        "truncated": truncated,
        "data": [(column.kinds, column.values, column.text) for column in encoded],
    }
    if any(column.meaning for column in encoded):
        table["meanings"] = [column.meaning for column in encoded]
    return bytes(msgpack.packb(table, unicode_errors="replace"))
