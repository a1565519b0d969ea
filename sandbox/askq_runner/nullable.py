"""Lets numpy and matplotlib take a nullable column as numbers, with NaN for what is missing.

Before 2.2, pandas hands them an array of objects, so one NULL in an integer column breaks a chart.
"""

import functools
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

EXACT_FLOAT_MAX = 2**53

_real_array = pd.Series.__array__
_real_to_numpy = pd.Series.to_numpy
_real_bar = Axes.bar


def _as_numbers(series: Any, dtype: Any) -> Any:
    """None when pandas's own conversion should stand."""
    array = series.array
    if not isinstance(array, (pd.arrays.IntegerArray, pd.arrays.FloatingArray)):
        return None
    if dtype is not None:
        return array.to_numpy(dtype, na_value=np.nan) if np.dtype(dtype).kind == "f" else None
    if not array.isna().any():
        return array.to_numpy(array.dtype.numpy_dtype)
    floats = array.to_numpy(float, na_value=np.nan)
    rounds = array.dtype.kind != "f" and (np.abs(floats) >= EXACT_FLOAT_MAX).any()
    return None if rounds else floats


def _array(series: Any, dtype: Any = None) -> Any:
    numbers = _as_numbers(series, dtype)
    return _real_array(series, dtype) if numbers is None else numbers


def _to_numpy(series: Any, dtype: Any = None, *arguments: Any, **options: Any) -> Any:
    numbers = None if arguments or options else _as_numbers(series, dtype)
    return _real_to_numpy(series, dtype, *arguments, **options) if numbers is None else numbers


def _plain(value: Any) -> Any:
    is_column = isinstance(value, (pd.Series, pd.api.extensions.ExtensionArray))
    numbers = _as_numbers(pd.Series(value), float) if is_column else None
    return value if numbers is None else numbers


@functools.wraps(_real_bar)
def _bar(axes: Any, *arguments: Any, **options: Any) -> Any:
    """Bars are read cell by cell, which meets pd.NA in every version."""
    return _real_bar(axes, *map(_plain, arguments), **{k: _plain(v) for k, v in options.items()})


def install() -> None:
    setattr(Axes, "bar", _bar)  # noqa: B010 (mypy forbids assigning to a method)
    if np.asarray(pd.Series([1, None], dtype="Int64")).dtype == object:
        pd.Series.__array__ = _array
        pd.Series.to_numpy = _to_numpy
