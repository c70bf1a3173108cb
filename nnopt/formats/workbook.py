"""The cells of an Excel workbook."""

import datetime as dt
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from nnopt.errors import InputError
from nnopt.formats.text import FilePath, check_bytes, suffix_of
from nnopt.tables.clock import time_text
from nnopt.tables.sheet import Row, Sheet, check_cells, without_margin

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_NOT_READ = SUFFIXES[2:]  # known only so that the refusal can say what to do
# A time of 24:00 or more comes back as a date in January 1900.
_DAY_ZERO, _FIRST_REAL_DATE = dt.datetime(1899, 12, 31), dt.datetime(1900, 1, 8)

_Cells = dict[int, list[Any]]  # the values in each row that holds any, by the row's number


def workbook_sheets(path: FilePath, decimal: str | None = None) -> list[Sheet]:
    """Each sheet that holds anything. Numbers become text with the mark `decimal`."""
    if suffix_of(path) in _NOT_READ:
        raise InputError("this kind of workbook is not read; save it as .xlsx or .csv", path)
    try:
        with zipfile.ZipFile(path) as archive:
            check_bytes(sum(entry.file_size for entry in archive.infolist()), path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of styles that it would not save
            contents = _contents(path)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged workbook fails in zip, XML or openpyxl's own code
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"cannot be read as a workbook: {cause}", path) from None
    if not contents:
        raise InputError("the workbook is empty", path)
    return [_sheet(name, cells, decimal) for name, cells in contents.items()]


def _contents(path: FilePath) -> dict[str, _Cells]:
    """The cells of each sheet. A formula that was never calculated stays as its text, since an
    empty cell in its place would forbid an edge."""
    contents: dict[str, _Cells] = {}
    has_formulas = False
    for name, number, row in _rows(path, calculated=False):
        if any(cell.value is not None for cell in row):
            contents.setdefault(name, {})[number] = [cell.value for cell in row]
            has_formulas = has_formulas or any(cell.data_type == "f" for cell in row)
    if has_formulas:
        for name, number, row in _rows(path, calculated=True):
            for column, cell in enumerate(row):
                is_calculated = cell.value is not None or cell.data_type == "str"
                if is_calculated and number in contents.get(name, ()):
                    contents[name][number][column] = cell.value
    return contents


def _rows(path: FilePath, calculated: bool) -> Iterator[tuple[str, int, tuple[Any, ...]]]:
    import openpyxl

    count = 0
    with (
        open(path, "rb") as file,  # noqa: PTH123
        closing(openpyxl.load_workbook(file, read_only=True, data_only=calculated)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state a wrong size
            for number, row in enumerate(sheet.iter_rows(), 1):
                count += len(row) or 1
                check_cells(count)
                yield sheet.title, number, row


def _sheet(name: str, cells: _Cells, decimal: str | None) -> Sheet:
    width = max(map(len, cells.values()))
    check_cells(width * len(cells))
    rows: dict[int, Row] = {}
    for number, values in cells.items():
        row = [cell_text(value, decimal) for value in values]
        if "".join(row).strip():
            rows[number] = (*row, *[""] * (width - len(row)))
    return Sheet(without_margin(list(rows.values())), list(rows), ",", decimal, "row", name)


def cell_text(value: Any, decimal: str | None = None) -> str:
    """A typed cell as a CSV file with this decimal mark would hold it."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal or ".")
    if isinstance(value, dt.datetime) and _DAY_ZERO <= value < _FIRST_REAL_DATE:
        value -= _DAY_ZERO
    if isinstance(value, dt.time | dt.timedelta):
        return time_text(value)
    return "" if value is None else str(value)
