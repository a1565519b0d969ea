"""Corrects what pandas computes wrongly, and with no error, from nullable columns."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.core import algorithms, nanops

from .nullable import NULLABLE, as_floats

SOURCES_OF_NAN = ("__truediv__", "__rtruediv__", "__array_ufunc__")

_real_accumulate = nanops.na_accum_func


def _accumulate(values: Any, accumulate: Callable[[Any], Any], *, skipna: bool) -> Any:
    """In pandas 1, cumsum() ends at the first NULL, and cummin() takes a NULL for the number 1."""
    if not isinstance(values, NULLABLE):
        return _real_accumulate(values, accumulate, skipna=skipna)
    missing = values.isna() if skipna else np.logical_or.accumulate(values.isna())
    running = pd.array(accumulate(values[~missing].to_numpy(values.dtype.numpy_dtype)))
    return running.take(np.where(missing, -1, np.cumsum(~missing) - 1), allow_fill=True)


def _rank(array: Any, **options: Any) -> Any:
    """pandas 2 ranks a NULL as whatever number lies under its mask."""
    floats = as_floats(array)
    values = array.to_numpy(object, na_value=np.nan) if floats is None else floats
    return algorithms.rank(values, **options)


def _nan_as_missing(real: Callable[..., Any]) -> Any:
    """A nullable column keeps 0 / 0 as a NaN that neither sum() skips nor fillna() fills."""

    @functools.wraps(real)
    def compute(*arguments: Any, **options: Any) -> Any:
        result = real(*arguments, **options)
        if not isinstance(result, pd.arrays.FloatingArray):
            return result
        floats = result.to_numpy(result.dtype.numpy_dtype, na_value=np.nan)
        return pd.arrays.FloatingArray(floats, np.isnan(floats))

    return compute


def install() -> None:
    if pd.__version__.startswith("1."):
        nanops.na_accum_func = _accumulate
    for owner in NULLABLE:
        if pd.__version__.startswith("2."):
            owner._rank = _rank
        for name in SOURCES_OF_NAN:
            setattr(owner, name, _nan_as_missing(getattr(owner, name)))
