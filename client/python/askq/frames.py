"""Makes a DataFrame of row groups, a column at a time. Only this module needs pandas."""

import re
from collections.abc import Iterable
from datetime import timedelta
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from .table import BOOLEAN, FLOAT, INTEGER, INTERVAL, NULL, TEXT, Column, cells, stored_cells

EXACT_FLOAT_MAX = 2**53
YEAR_SIZE, DATE_SIZE = len("2024"), len("2024-01-31")
NANOSECOND_RANGE = np.datetime64("1677-09-22"), np.datetime64("2262-04-11")
FINER_THAN_MICROSECONDS = re.compile(rb"\.[0-9]{7}")
HAS_COARSE_TIMES = not pd.__version__.startswith("1.")

# One column of the answer, as it lies in each row group.
Pieces = list[Column]


def kinds_of(pieces: Pieces) -> Any:
    return np.concatenate([np.frombuffer(piece.kinds, np.uint8) for piece in pieces])


def values_of(pieces: Pieces, dtype: str) -> Any:
    return np.concatenate([np.frombuffer(piece.values, dtype) for piece in pieces])


def as_objects(pieces: Pieces, zone: str | None) -> Any:
    every_cell = chain.from_iterable(cells(piece, zone) for piece in pieces)
    return np.fromiter(every_cell, object, sum(len(piece.kinds) for piece in pieces))


def as_integers(pieces: Pieces) -> Any:
    values, nulls = values_of(pieces, "<i8"), kinds_of(pieces) == NULL
    return pd.arrays.IntegerArray(values, nulls) if nulls.any() else values


def as_booleans(pieces: Pieces) -> Any:
    values, nulls = values_of(pieces, "<i8") != 0, kinds_of(pieces) == NULL
    return pd.arrays.BooleanArray(values, nulls) if nulls.any() else values


def as_floats(pieces: Pieces) -> Any:
    values, kinds = values_of(pieces, "<f8"), kinds_of(pieces)
    integers = values.view("<i8")[kinds == INTEGER]
    if ((integers > EXACT_FLOAT_MAX) | (integers < -EXACT_FLOAT_MAX)).any():
        return None
    values[kinds == INTEGER] = integers
    values[kinds == NULL] = np.nan
    return values


def parse_times(pieces: Pieces, unit: str) -> Any:
    bare = (piece._replace(text=piece.text.replace(b"Z\0", b"\0")) for piece in pieces)
    return np.concatenate([np.array(stored_cells(piece), f"datetime64[{unit}]") for piece in bare])


def starts_with_dates(piece: Column) -> bool:
    """numpy would also read "" and "now", and would wrap a year of seven digits round."""
    starts, sizes = values_of([piece], "<u4").reshape(-1, 2)[kinds_of([piece]) == TEXT].T
    text = np.frombuffer(piece.text, np.uint8)
    return bool((sizes >= DATE_SIZE).all() and (text[starts + YEAR_SIZE] == ord("-")).all())


def as_times(pieces: Pieces, zone: str | None) -> Any:
    if not all(map(starts_with_dates, pieces)):
        return None
    try:
        times = parse_times(pieces, "us")
    except ValueError:
        return None
    if not ((times < NANOSECOND_RANGE[0]) | (times > NANOSECOND_RANGE[1])).any():
        is_finer = any(FINER_THAN_MICROSECONDS.search(piece.text) for piece in pieces)
        times = parse_times(pieces, "ns") if is_finer else times.astype("datetime64[ns]")
    elif not HAS_COARSE_TIMES:
        return None
    index = pd.DatetimeIndex(times)
    if pieces[0].type == "timestamptz":
        index = index.tz_localize("UTC").tz_convert(zone or "UTC")
    return index.array


def as_lengths_of_time(pieces: Pieces) -> Any:
    lengths = as_objects(pieces, None)
    longest = pd.Timedelta.max.floor("D").to_pytimedelta()
    fit = (x is None or (isinstance(x, timedelta) and abs(x) <= longest) for x in lengths)
    return pd.to_timedelta(lengths).astype("timedelta64[ns]").array if all(fit) else None


def typed_array(pieces: Pieces, zone: str | None) -> Any:
    """None when no dtype holds every cell exactly."""

    def holds_only(*kinds: int) -> bool:
        return all(piece.holds_only(*kinds) for piece in pieces)

    type_name = pieces[0].type
    if pieces[0].meaning == INTERVAL:
        return as_lengths_of_time(pieces)
    if type_name == "boolean" and holds_only(BOOLEAN):
        return as_booleans(pieces)
    if type_name == "integer" and holds_only(INTEGER):
        return as_integers(pieces)
    if type_name in ("float", "mixed") and holds_only(INTEGER, FLOAT):
        return as_floats(pieces)
    if type_name in ("date", "timestamp", "timestamptz") and holds_only(TEXT):
        return as_times(pieces, zone)
    return None


def series_of(pieces: Pieces, zone: str | None) -> Any:
    array = typed_array(pieces, zone)
    if array is not None:
        return pd.Series(array, copy=False)
    # Text gets the dtype that this pandas prefers. Nothing else is left to its guesses.
    dtype = None if pieces[0].type == "text" else object
    return pd.Series(as_objects(pieces, zone), dtype=dtype, copy=False)


def frame_of(names: list[str], groups: Iterable[list[Column]], zone: str | None) -> Any:
    columns = [list(pieces) for pieces in zip(*groups, strict=True)]
    by_place = {}
    for place, pieces in enumerate(columns):
        by_place[place] = series_of(pieces, zone)
        pieces.clear()
    frame = pd.DataFrame(by_place, copy=False)
    frame.columns = names  # which may repeat
    return frame
