"""Usage: workbook.py FOLDER <WORKBOOK

Writes the cells of sheet N, as a spreadsheet shows them, to FOLDER/N.csv, and then the list of
sheets to FOLDER/sheets.json. It runs in a jail. executor/files/sheet/ says what the cells mean.
"""

import csv
import datetime
import json
import mimetypes
import re
import sys
import warnings
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

# openpyxl would load these if it found them, and read the system's list of media types.
sys.modules.update(dict.fromkeys(["numpy", "pandas", "PIL"]))  # type: ignore[arg-type]
mimetypes.knownfiles.clear()

import openpyxl  # noqa: E402

Sheet = dict[str, str]
Cells = dict[tuple[int, int], str]

FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
# openpyxl reports this as set wherever a workbook does not mention it.
CALCULATE_ON_LOAD = re.compile(rb'fullCalcOnLoad="(1|true)"')
# Such as 00000 for a postal code, or 000-0000.
PADDED = re.compile(r"00+([- ]0+)*")
CURRENCY = re.compile(r"R\$|[$€£¥₹₽₩]")
EXCEL_DIGITS = 15
# As in sheet/number.h.
STORED_NUMBER_MARK = "\x03"


def padded_text(number: int, layout: str) -> str:
    digits = list(str(number).zfill(layout.count("0")))
    places = [digits.pop() if place == "0" else place for place in reversed(layout)]
    return "".join(digits + places[::-1])


def number_text(number: float, number_format: str) -> str:
    layout = number_format.replace("\\", "")
    if number != int(number) or abs(number) >= 10**EXCEL_DIGITS:
        text = str(number) if isinstance(number, int) else f"{number:.{EXCEL_DIGITS}g}"
        return text + STORED_NUMBER_MARK
    if number >= 0 and PADDED.fullmatch(layout):
        return padded_text(int(number), layout)
    return str(int(number))


def currency_of(number_format: str) -> str:
    """So that dollars are not added to euros. A format may wrap its sign, as in [$€-407]."""
    found = CURRENCY.search(number_format.replace("[$", "["))
    return found[0] if found else ""


def duration_text(duration: datetime.timedelta) -> str:
    minutes, seconds = divmod(round(abs(duration).total_seconds()), 60)
    sign = "-" if duration < datetime.timedelta() else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return currency_of(cell.number_format) + number_text(value, cell.number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, datetime.timedelta):
        return duration_text(value)
    return str(value)


def read_cells(sheet: Any) -> Cells:
    # iter_rows would make a cell for every place up to the last formatted one, which may be the
    # millionth row.
    stored = sheet._cells  # noqa: SLF001
    cells = {place: cell_text(cell) for place, cell in stored.items() if cell.value is not None}
    # A label that is merged down belongs to each of its rows. An amount would be counted again.
    for merged in sheet.merged_cells.ranges:
        first = (merged.min_row, merged.min_col)
        if first in cells and not isinstance(stored[first].value, int | float):
            for row in range(merged.min_row, merged.max_row + 1):
                cells[row, merged.min_col] = cells[first]
    return cells


def write_cells(cells: Cells, path: Path) -> None:
    height = max(row for row, _ in cells)
    columns = range(1, max(column for _, column in cells) + 1)
    with path.open("w", encoding="utf-8", errors="replace", newline="") as out:
        writer = csv.writer(out, quoting=csv.QUOTE_ALL)
        for row in range(1, height + 1):
            writer.writerow([cells.get((row, column), "") for column in columns])


def first_uncomputed(formulas: Any, sheet: Any, *, awaits_calculation: bool) -> str | None:
    """A program that writes a formula need not compute it. It stores nothing, or as XlsxWriter
    does, stores 0 for each and asks for them to be calculated when the workbook is opened."""
    formulas.reset_dimensions()
    stored = [
        sheet.cell(cell.row, cell.column)
        for row in formulas.iter_rows()
        for cell in row
        if cell.data_type == "f"
    ]
    if stored and awaits_calculation and all(cell.value == 0 for cell in stored):
        return str(stored[0].coordinate)
    empty = (cell for cell in stored if cell.value is None and cell.data_type == "n")
    return next((str(cell.coordinate) for cell in empty), None)


def parts_hold(source: BinaryIO, part: str, pattern: re.Pattern[bytes]) -> bool:
    archive = zipfile.ZipFile(source)
    return any(pattern.search(archive.read(name)) for name in archive.namelist() if part in name)


def describe(sheet: Any, formulas: Any, *, awaits_calculation: bool) -> Sheet:
    entry = {"name": sheet.title}
    place = formulas and first_uncomputed(
        formulas[sheet.title], sheet, awaits_calculation=awaits_calculation
    )
    if place:
        entry["refusal"] = (
            f"the formula in {place} has no stored value: open the workbook in a spreadsheet "
            "program, and save it"
        )
    hidden = sum(bool(row.hidden) for row in sheet.row_dimensions.values())
    if hidden:
        entry["caution"] = f"rows that the sheet hides or filters out are read too ({hidden})"
    return entry


def unpack(source: BinaryIO, folder: Path) -> list[Sheet]:
    book = openpyxl.load_workbook(source, data_only=True, keep_links=False)
    has_formulas = parts_hold(source, "worksheets/", FORMULA)
    formulas = has_formulas and openpyxl.load_workbook(source, read_only=True)
    awaits_calculation = parts_hold(source, "workbook.xml", CALCULATE_ON_LOAD)
    sheets: list[Sheet] = []
    for sheet in book.worksheets:
        entry = describe(sheet, formulas, awaits_calculation=awaits_calculation)
        if cells := read_cells(sheet):
            write_cells(cells, folder / f"{len(sheets)}.csv")
        if cells or "refusal" in entry:
            sheets.append(entry)
    return sheets or [{"refusal": "it is empty"}]


def main() -> None:
    folder = Path(sys.argv[1])
    warnings.simplefilter("ignore")
    try:
        sheets = unpack(sys.stdin.buffer, folder)
    except MemoryError:
        sys.exit("the workbook needs more memory than query_memory_mb; save it as CSV")
    except Exception as error:  # A damaged file fails in any way, and the message may quote a cell.
        if isinstance(error, OSError) and error.errno:
            sys.exit(error.strerror)
        sheets = [{"refusal": "it is not an xlsx workbook, is damaged, or has a password"}]
    (folder / "sheets.part").write_text(json.dumps({"sheets": sheets}))
    (folder / "sheets.part").rename(folder / "sheets.json")


if __name__ == "__main__":
    main()
