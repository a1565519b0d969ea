"""Makes df['a'].fillna(0, inplace=True) change df, in every version of pandas.

pandas 3 changes only a copy of the column, as earlier ones do for df[['a', 'b']] and df.loc[...].
Such a line has one reading, so the changed part is written back to where it came from.
"""

import ast
import builtins
import warnings
from typing import Any

import pandas as pd

METHODS = ("fillna", "replace", "clip", "where", "mask", "interpolate", "ffill", "bfill")
TRAIL = "__askq_trail__"


def _is_of_pandas(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] == "pandas"


class Trail:
    """Stands for a value, and remembers the way to it. Any plain name could be a column's."""

    def __init__(self, value: Any, parent: "Trail | None" = None, key: Any = None) -> None:
        self.__value, self.__parent, self.__key = value, parent, key

    def __getitem__(self, key: Any) -> "Trail":
        return Trail(self.__value[key], self, key)

    def __getattr__(self, name: str) -> "Trail":
        found = getattr(self.__value, name)
        is_column = isinstance(self.__value, pd.DataFrame) and isinstance(found, pd.Series)
        return Trail(found, self, name if is_column else None)

    def __call__(self, *arguments: Any, **options: Any) -> None:
        self.__value(*arguments, **options)
        changed = self
        while parent := changed.__parent:
            if changed.__key is not None and _is_of_pandas(parent.__value):
                parent.__value[changed.__key] = changed.__value
            changed = parent


def _is_in_place(call: ast.Call) -> bool:
    return any(
        option.arg == "inplace" and getattr(option.value, "value", None) is True
        for option in call.keywords
    )


def rewrite(script: ast.Module) -> None:
    """Turns the df of each such statement into Trail(df)."""
    steps = (ast.Subscript, ast.Attribute)
    for statement in ast.walk(script):
        call = statement.value if isinstance(statement, ast.Expr) else None
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Attribute):
            continue
        step = call.func.value
        if call.func.attr not in METHODS or not _is_in_place(call) or not isinstance(step, steps):
            continue
        while isinstance(step.value, steps):
            step = step.value
        name = ast.copy_location(ast.Name(TRAIL, ast.Load()), step)
        step.value = ast.copy_location(ast.Call(name, [step.value], []), step)


def install() -> None:
    setattr(builtins, TRAIL, Trail)
    # What is left, such as df['a'][mask] = 0, pandas 3 ignores with only a warning.
    if hasattr(pd.errors, "ChainedAssignmentError"):
        warnings.simplefilter("error", pd.errors.ChainedAssignmentError)
