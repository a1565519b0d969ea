"""Adapts to_excel to what comes from a database. openpyxl is loaded only when a block calls it."""

import datetime
import mimetypes
from typing import Any

from pandas.io.excel._openpyxl import OpenpyxlWriter
from pandas.io.formats.excel import ExcelFormatter

_real_format_value = ExcelFormatter._format_value
_real_write_cells = OpenpyxlWriter._write_cells


def _format_value(formatter: Any, value: Any) -> Any:
    """Excel has no zones, so a zoned time is written as its clock shows it."""
    is_zoned = isinstance(value, datetime.datetime) and value.tzinfo is not None
    return _real_format_value(formatter, value.replace(tzinfo=None) if is_zoned else value)


def _write_cells(
    writer: Any, cells: Any, sheet_name: Any = None, *rest: Any, **options: Any
) -> None:
    """openpyxl takes any text that starts with = for a formula."""
    written = list(cells)
    _real_write_cells(writer, written, sheet_name, *rest, **options)
    suspects = {cell.val for cell in written if isinstance(cell.val, str) and cell.val[:1] == "="}
    for row in writer.sheets[sheet_name].iter_rows() if suspects else ():
        for cell in row:
            if cell.value in suspects:
                cell.data_type = "s"


def install() -> None:
    # openpyxl would read the system's lists of file types, which a jail may not.
    mimetypes.knownfiles.clear()
    ExcelFormatter._format_value = _format_value
    OpenpyxlWriter._write_cells = _write_cells
