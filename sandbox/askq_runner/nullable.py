"""Lets numpy and matplotlib take nullable columns as numbers, with NaN for what is missing.

pandas hands them arrays of objects, so one NULL in an integer column would break a chart or a fit,
even after dropna(). Its own code counts on those objects, and still gets them.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

EXACT_FLOAT_MAX = 2**53
NULLABLE = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)

_real_bar = Axes.bar
_real_where, _real_select = np.where, np.select


def as_floats(array: Any) -> Any:
    """None when a float cannot stand for every cell."""
    floats = array.to_numpy(float, na_value=np.nan)
    rounds = array.dtype.kind != "f" and (np.abs(floats) >= EXACT_FLOAT_MAX).any()
    return None if rounds else floats


def _column_numbers(column: Any, dtype: Any) -> Any:
    """None when pandas's own conversion should stand."""
    is_labelled = isinstance(column, (pd.Series, pd.Index))
    array = column.array if is_labelled and not isinstance(column.dtype, np.dtype) else column
    if not isinstance(array, NULLABLE):
        return None
    if dtype is not None:
        return array.to_numpy(dtype, na_value=np.nan) if np.dtype(dtype).kind == "f" else None
    if not array.isna().any():
        return array.to_numpy(array.dtype.numpy_dtype, na_value=array.dtype.type())
    # As a condition, NaN would be true.
    return None if array.dtype.kind == "b" else as_floats(array)


def _frame_numbers(frame: Any, dtype: Any) -> Any:
    dtypes = frame.dtypes.tolist()
    all_numbers = all(each.kind in "iuf" for each in dtypes)
    if not all_numbers or all(isinstance(each, np.dtype) for each in dtypes):
        return None
    columns = [
        column.to_numpy(dtype) if isinstance(kind, np.dtype) else _column_numbers(column, dtype)
        for kind, (_, column) in zip(dtypes, frame.items(), strict=True)
    ]
    return None if any(column is None for column in columns) else np.column_stack(columns)


def _for_outsiders(real: Callable[..., Any], numbers_of: Callable[[Any, Any], Any]) -> Any:
    @functools.wraps(real)
    def convert(self: Any, *arguments: Any, **options: Any) -> Any:
        is_simple = len(arguments) <= 1 and options.keys() <= {"dtype", "copy"}
        if is_simple and not called_by_pandas():
            numbers = numbers_of(self, arguments[0] if arguments else options.get("dtype"))
            if numbers is not None:
                return np.array(numbers) if options.get("copy") else numbers
        return real(self, *arguments, **options)

    return convert


def called_by_pandas() -> bool:
    """Whether it was pandas that called the function that asks."""
    return str(sys._getframe(2).f_globals.get("__name__")).startswith("pandas.")


def _plain(value: Any) -> Any:
    is_column = isinstance(value, (pd.Series, pd.Index, np.ndarray)) and value.ndim == 1
    if is_column and pd.api.types.infer_dtype(value) == "string" and pd.isna(value).any():
        return ["NULL" if pd.isna(label) else label for label in value]
    numbers = _column_numbers(value, float)
    return value if numbers is None else numbers


@functools.wraps(_real_bar)
def _bar(axes: Any, *arguments: Any, **options: Any) -> Any:
    """Bars are read cell by cell, which meets pd.NA, or None for the label of a NULL group."""
    return _real_bar(axes, *map(_plain, arguments), **{k: _plain(v) for k, v in options.items()})


def _condition(value: Any) -> Any:
    """A missing condition is not met, as in frame[condition] and in SQL."""
    is_nullable = isinstance(getattr(value, "dtype", None), pd.BooleanDtype)
    return value.to_numpy(bool, na_value=False) if is_nullable else value


@functools.wraps(_real_where)
def _where(condition: Any, *choices: Any) -> Any:
    return _real_where(_condition(condition), *choices)


@functools.wraps(_real_select)
def _select(condlist: Any, *arguments: Any, **options: Any) -> Any:
    return _real_select(list(map(_condition, condlist)), *arguments, **options)


def install() -> None:
    setattr(Axes, "bar", _bar)  # noqa: B010 (mypy forbids assigning to a method)
    vars(np).update(where=_where, select=_select)
    for name in ("__array__", "to_numpy"):
        for owner in (*NULLABLE, pd.Series, pd.Index):
            setattr(owner, name, _for_outsiders(getattr(owner, name), _column_numbers))
        setattr(pd.DataFrame, name, _for_outsiders(getattr(pd.DataFrame, name), _frame_numbers))
    pd.DataFrame.values = property(_for_outsiders(pd.DataFrame.values.fget, _frame_numbers))
