"""A block's last line, where that is a bare expression: a notebook would show its value."""

import ast
import datetime
import decimal
import itertools
import numbers
from collections.abc import Callable, Mapping, Set, ValuesView
from typing import Any

import numpy as np
import pandas as pd

CALLEE = "__askq_callee__"
DRAWING_PACKAGES = ("matplotlib", "seaborn", "mpl_toolkits")
# These are called for what they do, and return a count or the like.
ACTIONS = ("write", "seek", "truncate", "setdefault", "pop", "seterr", "tight_layout")
VALUES = (
    *(str, bytes, numbers.Number, decimal.Decimal, np.generic, range),
    *(datetime.date, datetime.time, datetime.timedelta, pd.Period, pd.Interval),
    *(type(pd.NA), pd.DataFrame, pd.Index, pd.api.extensions.ExtensionArray),
)
COLLECTIONS = (list, tuple, Set, ValuesView, np.ndarray, pd.Series)
ITEMS_LOOKED_AT = 20


def split_off(script: ast.Module, code: str) -> ast.expr | None:
    """Takes the expression out of the script. As in a notebook, a semicolon hides its value."""
    last = script.body[-1] if script.body else None
    if not isinstance(last, ast.Expr):
        return None
    is_remark = isinstance(last.value, ast.Constant) and isinstance(last.value.value, str)
    line = code.encode(errors="replace").splitlines()[(last.end_lineno or 1) - 1]
    if is_remark or line[last.end_col_offset :].lstrip().startswith(b";"):
        return None
    script.body.pop()
    return last.value


def is_data(value: Any) -> bool:
    """Not None, a figure, a fitted model or the like, nor a collection of such things."""
    if isinstance(value, VALUES) or type(value).__name__ == "Styler":
        return True
    if isinstance(value, Mapping):
        value = list(value.values())
    if not isinstance(value, COLLECTIONS) or type(value).__module__.startswith(DRAWING_PACKAGES):
        return False
    every = value.flat if isinstance(value, np.ndarray) else value
    items = list(itertools.islice(every, ITEMS_LOOKED_AT))
    present = [item for item in items if item is not None]
    # [print(row) for row in rows] leaves a list of None.
    return not items or (bool(present) and all(map(is_data, present)))


def is_action(callee: Any) -> bool:
    """plt.hist() and plt.xlim() return numbers, which are not what was asked for."""
    module = str(getattr(callee, "__module__", ""))
    return module.startswith(DRAWING_PACKAGES) or getattr(callee, "__name__", "") in ACTIONS


def shown_value(last: ast.expr, evaluate: Callable[[ast.expr], Any], variables: Any) -> Any:
    """Evaluates the expression. None unless its value is data."""
    callee = None
    if isinstance(last, ast.Call):
        callee = variables[CALLEE] = evaluate(last.func)
        last.func = ast.copy_location(ast.Name(CALLEE, ast.Load()), last.func)
    value = evaluate(last)
    return value if not is_action(callee) and is_data(value) else None
