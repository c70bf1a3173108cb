"""Cutting CSV text into cells, whatever its separator and margins."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

from nnopt.errors import InputError
from nnopt.formats.text import check_decoded
from nnopt.tables.coordinates import is_point, point_columns
from nnopt.tables.headings import has_coordinates
from nnopt.tables.sheet import TITLE_ROWS, Row, Sheet, check_cells, without_margin
from nnopt.tables.table import is_number

_SEPARATORS = "\t;|,"  # the comma comes last, since it is also a decimal mark
_BY_NAME = {"tab": "\t", "\\t": "\t", "space": " "}
_FOOTER = re.compile(r"# [^\t;|,]*")  # with a separator, it may be a stop named "# 5"
_DECIMAL_COMMAS = re.compile(r"[^\t;|,]*\d,\d+( +-?\d+(,\d+)?)+")  # 52,52 13,405
_HEAD = 1 << 18  # characters from which the separator is judged


def sheet_of(text: str, decimal: str | None = None, separator: str | None = None) -> Sheet:
    """The cells of CSV text. By default the text shows its separator and its decimal mark."""
    check_decoded(text)
    if declared := re.match(r'(?i)"?sep=(.)"?\n', text):  # Excel's own way to say it
        text, separator = text[declared.end() - 1 :], separator or declared[1]
    separator = _BY_NAME.get(str(separator), separator) or _separator(text)
    if separator not in [*_SEPARATORS, " "]:
        raise InputError(f"cells cannot be separated by {separator!r}")
    if separator == " ":
        text = re.sub(r"[ \t]{2,}|\t", " ", text)
    text = _without_comments(text, separator)
    check_cells(text.count(separator) + text.count("\n"))
    rows, lines = _filled_rows(text, separator)
    return Sheet(without_margin(rows), lines, separator.replace(" ", ","), decimal)


def _without_comments(text: str, separator: str) -> str:
    """Empty the `# ` lines that `numpy.savetxt` puts around numbers, but for a header."""
    last = _last_line(text)
    if "# " not in text or not is_number(re.split(f"[{_SEPARATORS} ]", last)[-1]):
        return text
    lines = text.rstrip().split("\n")
    width = len(last.split(separator))
    for index, line in enumerate(lines):
        if not line.startswith("# "):
            break
        cells = line[2:].strip().split(separator)
        # Spaces split a title too, so its words must name coordinates or fit a wider table.
        is_header = has_coordinates(cells) or len(cells) == width > 2
        lines[index] = line[2:] if is_header or (separator != " " and len(cells) > 1) else ""
    while lines and _FOOTER.fullmatch(lines[-1]):
        lines.pop()
    return "\n".join([*lines, ""])


def _reader(text: str, separator: str, strict: bool) -> Any:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _filled_rows(text: str, separator: str) -> tuple[list[Row], list[int]]:
    """The rows that hold anything, and their lines: without a Python loop, if each has one line."""
    reader = _reader(text, separator, True)
    with contextlib.suppress(csv.Error):
        rows = list(map(tuple, reader))
        if reader.line_num == len(rows):
            filled = list(map(bool, map(str.strip, map("".join, rows))))
            lines = itertools.compress(itertools.count(1), filled)
            return list(itertools.compress(rows, filled)), list(lines)
    numbered = dict(_rows(text, separator))
    return list(numbered.values()), list(numbered)


def _rows(text: str, separator: str, strict: bool = True) -> Iterator[tuple[int, Row]]:
    reader, line = _reader(text, separator, strict), 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, tuple(row)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            cause = f"a quote is out of place or not closed ({error})"
            raise InputError(cause, line=line) from None


def _top_rows(text: str, separator: str) -> list[Row]:
    return [row for _, row in itertools.islice(_rows(text[:_HEAD], separator, False), TITLE_ROWS)]


def _separator(text: str) -> str:
    """The first that reveals coordinates over rows as wide, or else that splits most rows."""
    tops = {separator: _top_rows(text, separator) for separator in _SEPARATORS}
    for separator, rows in tops.items():
        for row, below in itertools.pairwise(rows):
            if len(below) == len(row) and has_coordinates(row):
                return separator
    if _is_one_column(text):
        return "\t"
    for separator, rows in tops.items():
        if 2 * sum(len(row) > 1 for row in rows) > len(rows):
            return separator
    return ","


def _is_one_column(text: str) -> bool:
    """Whether each line is one point, whose comma separates no cells: `(52.5, 13.4)`."""
    first, last = _first_line(text), _last_line(text)
    is_headed = not any(mark in first for mark in _SEPARATORS) and point_columns([first], [last])
    return "," in last and is_point(last) and bool(is_headed or last[0] in "([")


def _first_line(text: str) -> str:
    return text[:_HEAD].strip().partition("\n")[0]


def _last_line(text: str) -> str:
    """The last line that is no comment."""
    lines = text[-_HEAD:].strip().split("\n")
    return next((line for line in reversed(lines) if not _FOOTER.fullmatch(line)), "")


def is_spaced(text: str) -> bool:
    """Whether the last line is numbers between spaces, perhaps after names, as NumPy saves them."""
    first, last = _first_line(text), _last_line(text)
    has_decimal_commas = _DECIMAL_COMMAS.fullmatch(last) and not re.search(r"\D,|,\D", first)
    if any(mark in last for mark in _SEPARATORS) and not has_decimal_commas:
        return False
    is_leg = len(last.split()) == len(first.split()) == 3
    return sum(map(is_number, last.split())) >= (1 if is_leg else 2)
