"""Lays out whatever a block leaves in an output variable as named columns."""

import collections.abc as abc
import datetime
from typing import Any

import numpy as np
import pandas as pd

COLUMNS_MAX = 4096
# A dict with more keys than this is a lookup table rather than a record.
RECORD_KEYS_MAX = 32
LISTS = (list, tuple, np.ndarray)

Columns = list[tuple[str, Any]]


class OutputError(Exception):
    """An output that no table can show."""


def label_text(label: Any) -> str:
    if isinstance(label, tuple):
        return "_".join(filter(None, map(label_text, label)))
    if isinstance(label, datetime.datetime):
        return label.isoformat().removesuffix("T00:00:00")
    return str(label)


def index_columns(index: Any) -> Columns:
    columns = []
    for level, name in enumerate(index.names):
        unnamed = "index" if index.nlevels == 1 else f"level_{level}"
        values = pd.Series(index.get_level_values(level))
        columns.append((unnamed if name is None else label_text(name), values))
    return columns


def only_numbers_rows(index: Any) -> bool:
    if index.nlevels > 1 or index.name is not None:
        return False
    return bool(index.dtype.kind in "iu" or len(index) == 0)


def frame_columns(frame: Any) -> Columns:
    if frame.shape[1] + frame.index.nlevels > COLUMNS_MAX:
        raise OutputError(f"has {frame.shape[1]} columns; a table holds at most {COLUMNS_MAX}")
    columns = [(label_text(label), series) for label, series in frame.items()]
    if only_numbers_rows(frame.index):
        return columns
    # set_index(..., drop=False) leaves the same column in both places.
    own = dict(columns)
    labels = [
        (name, values)
        for name, values in index_columns(frame.index)
        if name not in own or not values.equals(own[name].reset_index(drop=True))
    ]
    return labels + columns


def series_columns(series: Any, name: str) -> Columns:
    labels = index_columns(series.index)
    own = name if series.name is None else label_text(series.name)
    return [*labels, ("value" if own in dict(labels) else own, series)]


def exact_series(items: abc.Iterable[Any]) -> Any:
    """With no dtype, pandas would turn integers beside a None into floats."""
    cells = list(items)
    array = np.empty(len(cells), object)
    for position, cell in enumerate(cells):
        array[position] = cell
    return pd.Series(array, dtype=object)


def holds_tables(value: Any) -> bool:
    if isinstance(value, abc.Mapping):
        return any(map(holds_tables, value.values()))
    return isinstance(value, (pd.DataFrame, pd.Series))


def part_columns(key: Any, part: Any) -> dict[tuple[str, int], Any]:
    """By name and by how many of that name came before, so that no column hides another."""
    columns = to_columns(part, "value")
    rows = len(columns[0][1]) if columns else 0
    found: dict[tuple[str, int], Any] = {("key", 0): exact_series([key] * rows)}
    for name, values in columns:
        found[name, sum(name == earlier for earlier, _ in found)] = values
    return found


def stacked_columns(mapping: abc.Mapping[Any, Any]) -> Columns:
    """The rows of several tables, one table below another, each row with its table's key."""
    parts = [part_columns(label_text(key), part) for key, part in mapping.items()]
    columns = []
    for name in dict.fromkeys(name for part in parts for name in part):
        pieces = [part.get(name, exact_series([None] * len(part["key", 0]))) for part in parts]
        # Left to itself, pandas would turn integers beside floats into floats.
        if len({str(piece.dtype) for piece in pieces}) > 1:
            pieces = [piece.astype(object) for piece in pieces]
        columns.append((name[0], pd.concat(pieces, ignore_index=True)))
    return columns


def mapping_columns(mapping: abc.Mapping[Any, Any]) -> Columns:
    values = list(mapping.values())
    if values and all(isinstance(value, pd.Series) for value in values):
        return frame_columns(pd.DataFrame(mapping))
    if holds_tables(mapping):
        return stacked_columns(mapping)
    if values and all(isinstance(value, abc.Mapping) for value in values):
        return [("key", exact_series(mapping)), *record_columns(values)]
    if all(isinstance(value, LISTS) for value in values) and len(set(map(len, values))) == 1:
        return [(label_text(key), exact_series(value)) for key, value in mapping.items()]
    if 0 < len(mapping) <= RECORD_KEYS_MAX and all(isinstance(key, str) for key in mapping):
        return record_columns([mapping])
    return [("key", exact_series(mapping)), ("value", exact_series(values))]


def record_columns(records: list[Any]) -> Columns:
    keys = dict.fromkeys(key for record in records for key in record)
    return [(label_text(key), exact_series(record.get(key) for record in records)) for key in keys]


def list_columns(items: list[Any], name: str) -> Columns:
    if any(isinstance(item, pd.DataFrame) for item in items):
        return stacked_columns(dict(enumerate(items, 1)))
    if items and all(isinstance(item, (abc.Mapping, pd.Series)) for item in items):
        return record_columns([dict(item) for item in items])
    if items and all(isinstance(item, LISTS) for item in items):
        names = getattr(items[0], "_fields", None) or range(max(map(len, items)))
        return record_columns([dict(zip(names, item, strict=False)) for item in items])
    return [(name, exact_series(items))]


def array_columns(array: Any, name: str) -> Columns:
    if array.ndim > 2:
        raise OutputError(f"has {array.ndim} dimensions; reshape it to one or two")
    if array.ndim == 2 or array.dtype.names:
        return frame_columns(pd.DataFrame(array))
    return [(name, pd.Series(array.reshape(-1)))]


def is_unfinished(value: Any) -> bool:
    """A function, a module, or a grouping that was never aggregated."""
    return callable(value) or hasattr(value, "aggregate") or isinstance(value, type(pd))


def to_columns(value: Any, name: str) -> Columns:
    """`name` names a column that has no name of its own."""
    if type(value).__name__ == "Styler":
        value = value.data
    if isinstance(value, pd.DataFrame):
        return frame_columns(value)
    if isinstance(value, pd.Series):
        return series_columns(value, name)
    if isinstance(value, pd.Index):
        return index_columns(value if any(value.names) or value.nlevels > 1 else value.rename(name))
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return [(name, pd.Series(value))]
    if isinstance(value, np.ndarray):
        return array_columns(value, name)
    if isinstance(value, abc.Mapping):
        return mapping_columns(value)
    if is_unfinished(value):
        raise OutputError(f"is a {type(value).__name__}, not data. Call or aggregate it")
    if hasattr(value, "_asdict"):
        return record_columns([value._asdict()])
    if isinstance(value, (set, frozenset)):
        return list_columns(sorted(value, key=str), name)
    if isinstance(value, abc.Iterable) and not isinstance(value, (str, bytes, bytearray)):
        return list_columns(list(value), name)
    return [(name, exact_series([value]))]
