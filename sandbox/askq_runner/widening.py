"""Lets a nullable column widen, as a plain one does, for a value that its dtype cannot hold.

Otherwise pandas refuses such everyday code as column.fillna(column.mean()).
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .nullable import NULLABLE, as_floats, called_by_pandas

METHODS = ("fillna", "clip", "interpolate", "where", "mask", "replace")


def _wide_column(series: Any) -> Any:
    """The series itself if it is not nullable, or if floats would round it."""
    array = series.array
    if not isinstance(array, NULLABLE):
        return series
    values = (
        array.to_numpy(object, na_value=np.nan) if array.dtype.kind == "b" else as_floats(array)
    )
    return series if values is None else pd.Series(values, series.index, name=series.name)


def _widened(data: Any) -> Any:
    """A widened copy, or `data` itself when nothing can widen."""
    if isinstance(data, pd.Series):
        return _wide_column(data)
    if not isinstance(data, pd.DataFrame):
        return data
    wide = data
    for position, (_, column) in enumerate(data.items()):
        if (widened := _wide_column(column)) is not column:
            wide = data.copy() if wide is data else wide
            wide.isetitem(position, widened.array)
    return wide


def _widening(real: Callable[..., Any]) -> Any:
    @functools.wraps(real)
    def call(data: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return real(data, *arguments, **options)
        except (TypeError, ValueError):
            wide = data if called_by_pandas() else _widened(data)
            if wide is data:
                raise
        result = real(wide, *arguments, **options)
        if options.get("inplace"):
            data._update_inplace(wide)
        return result

    return call


def install() -> None:
    for owner in (pd.Series, pd.DataFrame):
        for name in METHODS:
            setattr(owner, name, _widening(getattr(owner, name)))
    # pandas 1 cannot compute the margins of nullable values.
    pd.DataFrame.pivot_table = _widening(pd.DataFrame.pivot_table)
    pd.pivot_table = _widening(pd.pivot_table)
