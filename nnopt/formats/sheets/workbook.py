"""The cells of an Excel workbook."""

import datetime as dt
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.formats.text import FilePath, check_bytes, suffix_of
from nnopt.tables.clock import time_text
from nnopt.tables.merges import Merge
from nnopt.tables.sheet import Row, Sheet, check_cells, without_margin
from nnopt.tables.table import is_number

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_NOT_READ = SUFFIXES[2:]  # known only so that the refusal can say what to do
# A time of 24:00 or more comes back as a date in the first week of the workbook's calendar.
_DAY_ZEROS = dt.datetime(1899, 12, 31), dt.datetime(1904, 1, 1)
_LONGEST_TIME = dt.timedelta(days=8)

_Cells = dict[int, dict[int, Any]]  # values by the row's number from 1 and the column's from 0


class _Page(NamedTuple):
    """What the file says of one sheet."""

    name: str
    cells: _Cells
    merged: list[tuple[int, int, int, int]]  # left, top, right and bottom, from 1
    hidden_rows: set[int]
    is_hidden: bool


def workbook_sheets(path: FilePath, decimal: str | None = None) -> list[Sheet]:
    """Each sheet that holds anything. Numbers become text with the mark `decimal`."""
    if suffix_of(path) in _NOT_READ:
        raise InputError("this kind of workbook is not read; save it as .xlsx or .csv", path)
    try:
        with zipfile.ZipFile(path) as archive:
            check_bytes(sum(entry.file_size for entry in archive.infolist()), path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of styles that it would not save
            pages = _pages(path)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged workbook fails in zip, XML or openpyxl's own code
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"cannot be read as a workbook: {cause}", path) from None
    if not pages:
        raise InputError("the workbook is empty", path)
    return [_sheet(page, decimal) for page in pages]


def _pages(path: FilePath) -> list[_Page]:
    """The sheets that hold anything, but for those that only a program can show.

    A formula that was never calculated stays as its text, since an empty cell in its place would
    forbid an edge.
    """
    import openpyxl

    pages, count = [], 0
    with (
        open(path, "rb") as file,  # noqa: PTH123
        closing(openpyxl.load_workbook(file, read_only=True)) as book,
    ):
        for sheet in (one for one in book.worksheets if one.sheet_state != "veryHidden"):
            cells: _Cells = {}
            has_formulas = False
            with _parser(sheet, calculated=False) as parser:
                for number, row in parser.parse():
                    filled = {c["column"] - 1: c["value"] for c in row if c["value"] is not None}
                    count += max(len(row), max(filled, default=0) + 1)
                    check_cells(count)
                    if filled:
                        cells[number] = filled
                        has_formulas = has_formulas or any(c["data_type"] == "f" for c in row)
            if has_formulas:
                _put_results(sheet, cells)
            if cells:
                pages.append(_page(sheet, parser, cells))
    return pages


@contextmanager
def _parser(sheet: Any, calculated: bool) -> Iterator[Any]:
    """openpyxl's own parser, whose merged cells and hidden rows the read-only mode throws away.

    The other mode builds an object for every cell, even for each of a merged range.
    """
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    formats = book._date_formats, book._timedelta_formats
    with sheet._get_source() as source:
        yield WorkSheetParser(source, sheet._shared_strings, calculated, book.epoch, *formats)


def _put_results(sheet: Any, cells: _Cells) -> None:
    with _parser(sheet, calculated=True) as parser:
        for number, row in parser.parse():
            for cell in row if number in cells else ():
                if cell["value"] is not None or cell["data_type"] == "str":
                    cells[number][cell["column"] - 1] = cell["value"]


def _page(sheet: Any, parser: Any, cells: _Cells) -> _Page:
    merged = parser.merged_cells.mergeCell if parser.merged_cells else ()
    settings = parser.row_dimensions.items()
    hidden = {int(number) for number, row in settings if row.get("hidden") in ("1", "true")}
    is_hidden = sheet.sheet_state != "visible"
    return _Page(sheet.title, cells, [one.bounds for one in merged], hidden, is_hidden)


def _sheet(page: _Page, decimal: str | None) -> Sheet:
    width = 1 + max(map(max, page.cells.values()))
    check_cells(width * len(page.cells))
    texts = {number: [""] * width for number in sorted(page.cells)}
    for number, values in page.cells.items():
        row = texts[number]
        for column, value in values.items():
            row[column] = cell_text(value, decimal)
    merges = _merges(page, texts, width)
    filled = {number: tuple(row) for number, row in texts.items() if "".join(row).strip()}
    rows = without_margin(list(filled.values()))
    margin = width - len(rows[0]) if rows else 0
    return replace(
        Sheet(rows, list(filled), ",", decimal, "row", page.name),
        merges=[
            merge._replace(columns=range(merge.columns.start - margin, merge.columns.stop - margin))
            for merge in merges
        ],
        is_hidden=page.is_hidden,
        hidden=_hidden_data(page, filled),
    )


def _hidden_data(page: _Page, rows: dict[int, Row]) -> frozenset[int]:
    """The hidden rows, but for words at the very top of a table of numbers, which head it."""
    hidden = page.hidden_rows.intersection(rows)
    has_numbers = (number for number, row in rows.items() if any(map(is_number, row)))
    first = next(has_numbers, 0) if hidden else 0
    top = itertools.takewhile(lambda number: number in hidden and number < first, rows)
    return frozenset(hidden.difference(top))


def _merges(page: _Page, texts: dict[int, list[str]], width: int) -> list[Merge]:
    """The merged ranges that show a value. What they cover is cleared, since nobody sees it."""
    merges, lines, count = [], list(texts), 0
    for left, top, right, bottom in page.merged:
        text = texts[top][left - 1] if top in texts and left <= width else ""
        merge = Merge(top, bottom, range(left - 1, min(right, width)), text)
        count += len(merge.rows(lines)) * len(merge.columns)
        check_cells(count)  # The ranges of a damaged workbook may overlap.
        for row, column in itertools.product(merge.rows(lines), merge.columns):
            texts[lines[row]][column] = ""
        if text.strip():
            merges.append(merge)
    for merge in merges:
        texts[merge.top][merge.columns.start] = merge.text
    return merges


def cell_text(value: Any, decimal: str | None = None) -> str:
    """A typed cell as a CSV file with this decimal mark would hold it."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal or ".")
    if isinstance(value, dt.datetime):
        since = (value - zero for zero in _DAY_ZEROS)
        value = next((time for time in since if dt.timedelta() <= time < _LONGEST_TIME), value)
    if isinstance(value, dt.time | dt.timedelta):
        return time_text(value)
    return "" if value is None else str(value)
