"""Columns as CSV text or as a workbook, in which a user's text is never a formula."""

import csv
import datetime as dt
import io
import math
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

from nnopt.tables.table import is_number

MAX_WORKBOOK_ROWS = 1_048_575  # the rows of an Excel sheet, less the header
_FORMULA_STARTS = ("=", "+", "-", "@")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WIDTH_SAMPLE = 100  # rows that decide a column's width
_WIDEST_COLUMN = 40  # characters, so that one long remark does not hide the other columns


def inert(cell: Any) -> str:
    """A CSV cell that a spreadsheet shows as text, even if it looks like a formula."""
    text = str(cell)
    risky = text.lstrip().startswith(_FORMULA_STARTS) and not is_number(text.strip())
    return f"'{text}" if risky or text.startswith(("\t", "\r")) else text


def inert_column(column: Iterable[Any]) -> list[str]:
    """`inert` of each cell. One search spares most columns a look at every cell."""
    cells = list(map(str, column))
    risky = re.search(r"\n[^\S\n]*[=+@\t\r-]", "\n" + "\n".join(cells))
    return list(map(inert, cells)) if risky else cells


def xml_safe(text: Any) -> str:
    """Text with a space for each control character that XML cannot hold."""
    return _NOT_IN_XML.sub(" ", str(text))


def csv_text(header: Sequence[str], columns: Iterable[Iterable[Any]], delimiter: str) -> str:
    """A CSV file's content. An empty header is left out."""
    return "".join(csv_lines(header, columns, delimiter))


def csv_lines(header: Sequence[str], columns: Iterable[Iterable[Any]], delimiter: str) -> list[str]:
    """The text of each row of `csv_text`."""
    lines: list[str] = []
    writer = csv.writer(
        SimpleNamespace(write=lines.append), delimiter=delimiter, lineterminator="\n"
    )
    if header:
        writer.writerow(map(inert, header))
    cells = list(map(inert_column, columns))
    rows = zip(*cells, strict=True)
    quotable = any(mark in text for text in map("".join, cells) for mark in f'{delimiter}"\r\n')
    if quotable or len(cells) == 1:  # a lone empty cell needs quotes too
        writer.writerows(rows)
    else:  # joining is much faster than the csv module
        lines += [f"{line}\n" for line in map(delimiter.join, rows)]
    return lines


def workbook_bytes(title: str, header: Sequence[str], columns: Sequence[Sequence[Any]]) -> bytes:
    """An .xlsx file of one sheet."""
    return sheets_bytes(header, [(title, columns)])


def sheets_bytes(header: Sequence[str], sheets: Iterable[tuple[str, Sequence[Any]]]) -> bytes:
    """An .xlsx file with a sheet for each title and its columns, all under one header."""
    return tables_bytes((title, header, columns) for title, columns in sheets)


def tables_bytes(tables: Iterable[tuple[Any, ...]]) -> bytes:
    """An .xlsx file with a sheet for each title, header and columns, and perhaps notes."""
    from openpyxl import Workbook

    book, file = Workbook(write_only=True), io.BytesIO()
    for title, *table in tables:
        _fill(book.create_sheet(title), *table)
    book.save(file)
    return file.getvalue()


def _fill(
    sheet: Any, header: Sequence[str], columns: Sequence[Sequence[Any]], notes: Sequence[str] = ()
) -> None:
    """Write a sheet. Finite numbers, booleans and times keep their type; the rest is text."""
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.comments import Comment
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "A2"
    for number, (heading, column) in enumerate(zip(header, columns, strict=True), 1):
        longest = max(len(str(value)) for value in [heading, *column[:_WIDTH_SAMPLE]])
        sheet.column_dimensions[get_column_letter(number)].width = min(longest + 3, _WIDEST_COLUMN)

    def text_cell(value: Any) -> Any:
        cell = WriteOnlyCell(sheet, xml_safe(value))
        cell.data_type = "s"  # openpyxl takes "=1+1" for a formula, and "#N/A" for an error
        if cell.value.startswith(_FORMULA_STARTS):
            cell.quotePrefix = True  # it then stays text when the user edits it
        return cell

    def time_cell(value: Any) -> Any:
        cell = WriteOnlyCell(sheet, value)
        if isinstance(value, dt.datetime):
            cell.number_format = "yyyy-mm-dd hh:mm"
        else:  # in brackets, hours go on past 23
            cell.number_format = "[hh]:mm" if value.days else "hh:mm"
        return cell

    def cell(value: Any) -> Any:
        if isinstance(value, int | float) and _fits_a_cell(value):
            return value
        if type(value) in (dt.timedelta, dt.datetime) and not getattr(value, "tzinfo", None):
            return time_cell(value)
        return text_cell(value) if str(value) else None

    headings = list(map(text_cell, header))
    for heading_cell in headings:
        heading_cell.font = Font(bold=True)
    for heading_cell, note in zip(headings, notes, strict=False):
        heading_cell.comment = Comment(note, "nnopt") if note else None
    sheet.append(headings)
    for row in zip(*columns, strict=True):
        sheet.append(list(map(cell, row)))
    sheet.close()  # Each open sheet holds a temporary file.


def _fits_a_cell(number: float) -> bool:
    """Spreadsheets keep 15 digits, which would change a longer identifier."""
    return abs(number) < 10**15 if isinstance(number, int) else math.isfinite(number)
