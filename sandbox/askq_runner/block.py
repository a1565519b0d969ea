"""Runs one block: its inputs become variables, and its variables become outputs."""

import ast
import contextlib
import gc
import io
import sys
import types
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from . import in_place, last_line
from .decode import Inputs
from .encode import encode_table
from .errors import BLOCK_FILE, shorten
from .figures import figure_of, gallery
from .shapes import COLUMNS_MAX, OutputError, to_columns

LIBRARIES = {"pd": pd, "np": np, "plt": plt}
SHOWN_NAME = "result"


class BlockError(Exception):
    """A failure whose message is complete as it is."""


def parse(code: str) -> ast.Module:
    script = ast.parse(code, BLOCK_FILE)
    if "inplace" in code:
        in_place.rewrite(script)
    return script


def compile_block(code: str) -> types.CodeType:
    return compile(code.removeprefix("\ufeff"), BLOCK_FILE, "exec", dont_inherit=True)


def execute(code: str, inputs: Inputs) -> tuple[dict[str, Any], Any]:
    """Runs the code as a script would run. Returns its variables, and what its last line shows."""
    script = types.ModuleType("__main__")
    variables = vars(script)
    variables.update(LIBRARIES)
    variables.update(inputs.frames)
    sys.modules["__main__"] = script
    code = code.removeprefix("\ufeff")
    tree = parse(code)
    last = last_line.split_off(tree, code)

    def evaluate(node: ast.expr) -> Any:
        return eval(compile(ast.Expression(node), BLOCK_FILE, "eval", dont_inherit=True), variables)

    try:
        exec(compile(tree, BLOCK_FILE, "exec", dont_inherit=True), variables)
        return variables, last and last_line.shown_value(last, evaluate, variables)
    except SystemExit as leaving:
        if leaving.code not in (None, 0):
            raise
    return variables, None


def flush_open_files() -> None:
    """Does what Python's own exit would. What the fork server made is frozen, and so not listed."""
    for item in gc.get_objects():
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(ValueError):
                item.flush()


def find_output(name: str, variables: dict[str, Any]) -> Any:
    if name in variables:
        return variables[name]
    own = [key for key in variables if not key.startswith("_") and key not in LIBRARIES]
    raise BlockError(
        f"the block declares the output {name} but never assigns it. "
        f"Its variables are: {shorten(', '.join(own), 400) or 'none'}"
    )


def encode_output(name: str, value: Any, inputs: Inputs, row_cap: int) -> bytes:
    if figure := figure_of(value):
        value = gallery.capture(figure)
    try:
        columns = to_columns(value, name) or [(name, pd.Series([], dtype=object))]
        if len(columns) > COLUMNS_MAX:
            raise OutputError(f"has more than {COLUMNS_MAX} columns")
    except OutputError as error:
        raise BlockError(f"the output {name} {error}") from None
    rows = len(columns[0][1])
    truncated = inputs.truncated or rows > row_cap
    return encode_table(columns, min(rows, row_cap), truncated, inputs)


def run(code: str, inputs: Inputs, outputs: list[str], row_cap: int, is_last: bool) -> list[bytes]:
    variables, shown = execute(code, inputs)
    if shown is not None and is_last and not outputs:
        outputs = [SHOWN_NAME]
        variables[SHOWN_NAME] = shown
    elif shown is not None and len(outputs) == 1:
        variables.setdefault(outputs[0], shown)
    tables = [
        encode_output(name, find_output(name, variables), inputs, row_cap) for name in outputs
    ]
    gallery.capture_open()
    flush_open_files()
    return tables
