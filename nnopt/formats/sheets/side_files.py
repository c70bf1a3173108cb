"""The sheets of a table's file and of those beside it, each with its own decimal mark."""

import os
import re
from dataclasses import replace
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.formats.sheets import workbook
from nnopt.formats.sheets.csv_cells import is_spaced, sheet_of
from nnopt.formats.sheets.json_tables import json_sheets
from nnopt.formats.text import FilePath, blaming, check_decoded, read_text, suffix_of
from nnopt.tables.sheet import Sheet


def sheets_of(
    text: str, path: FilePath, decimal: str | None, separator: str | None = None
) -> list[Sheet]:
    """The cells of each table in a file."""
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if not text:
        return workbook.workbook_sheets(path, decimal)
    if re.match(r'\s*\{\s*["}]', text):
        check_decoded(text)
        return json_sheets(text, decimal)
    return [sheet_of(text, decimal, separator or (" " if is_spaced(text) else None))]


class SideFile(NamedTuple):
    """How to read a file beside the stops, and the options that say so."""

    encoding: str | None
    encoding_option: str = "encoding"
    decimal: str | None = None
    decimal_option: str | None = None  # None if the file has no option of its own

    def sheets(self, path: Any, stops: list[Sheet]) -> list[Sheet]:
        """The sheets of the file. Anything that is no path has none."""
        if not isinstance(path, str | os.PathLike):
            return []
        with blaming(path):
            is_workbook = suffix_of(path) in workbook.SUFFIXES
            text = "" if is_workbook else read_text(path, self.encoding, self.encoding_option)
            check_decoded(text, self.encoding_option)
            sheets = sheets_of(text, path, self.decimal)
            if self.decimal is None and _shares_mark(sheets, stops):
                sheets = sheets_of(text, path, stops[0].decimal)
        return [replace(sheet, decimal_option=self.decimal_option) for sheet in sheets]


def _shares_mark(sheets: list[Sheet], stops: list[Sheet]) -> bool:
    """Whether the decimal mark that is stated for the stops holds for another file too.

    It does if both are written alike, or if only the other file gave a reason to state it.
    """
    if not (sheets and stops and stops[0].decimal):
        return False
    is_alike = (sheets[0].delimiter, sheets[0].unit) == (stops[0].delimiter, stops[0].unit)
    return is_alike or (any(map(_has_doubt, sheets)) and not any(map(_has_doubt, stops)))


def _has_doubt(sheet: Sheet) -> bool:
    """Whether a number may have thousands or a fraction, as `1.250` between semicolons."""
    mark = "." if sheet.delimiter == ";" else ","
    doubtful = re.compile(rf"\s*[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}\s*")
    return any(doubtful.fullmatch(cell) for row in sheet.rows for cell in row if mark in cell)
