"""Cutting CSV text into cells, whatever its separator, title and margins."""

import contextlib
import csv
import io
import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nnopt.errors import InputError
from nnopt.tables.stops import (
    has_coordinates,
)
from nnopt.tables.table import Table, is_number

MAX_CELLS = 12_000_000
_DELIMITERS = "\t;|,"  # the comma comes last, since it is also a decimal mark
_LETTER = re.compile("[A-Za-z]")
TITLE_ROWS = 50  # how far down a header is looked for


@dataclass(frozen=True)
class Sheet:
    """The rows of a CSV file that hold anything, before it is known which is the header."""

    rows: list[tuple[str, ...]]  # tuples, which the garbage collector soon stops visiting
    lines: list[int]
    delimiter: str
    decimal: str | None

    def find_header(self, accepts: Callable[[Sequence[str]], object]) -> int | None:
        top = enumerate(self.rows[:TITLE_ROWS])
        return next((index for index, row in top if accepts(row)), None)

    def table(self, header: int, whole_rows: bool = False) -> Table:
        """The rows under a header. What stands above it must be a title, not data."""
        head, rows = self._head_and_rows(header, whole_rows)
        cells, width = list(itertools.chain.from_iterable(rows)), len(head.header)
        return replace(head, columns=[cells[column::width] for column in range(width)])

    def matrix(self, header: int, named: bool) -> Table:
        """A `table` of numbers, after a column of names if `named`. Plain ones are parsed row by
        row, as their cells lie in memory, which is several times faster than by column."""
        head, rows = self._head_and_rows(header, whole_rows=True)
        shape = len(rows), len(head.header) - named
        values = head.plain_numbers("\n".join("\n".join(row[named:]) for row in rows))
        if values is None or values.size != math.prod(shape):
            return self.table(header, whole_rows=True)
        names = [[row[0] for row in rows]] if named else []
        return replace(head, columns=[*names, *values.reshape(shape).T], decimal=head.usual_decimal)

    def _head_and_rows(self, header: int, whole_rows: bool) -> tuple[Table, list[tuple[str, ...]]]:
        """The table without its columns, and the rows, each cut or padded to its width."""
        headings = self.rows[header]
        rows, lines = self.rows[header + 1 :], self.lines[header + 1 :]
        if not rows:
            raise InputError("there are no rows under the header", line=self.lines[header])
        for row, line in zip(self.rows[:header], self.lines, strict=False):
            if sum(map(is_number, row)) > 1 and len(trimmed(row)) >= len(trimmed(headings)):
                raise InputError("this row stands above the header; move it below", line=line)
        width = len(trimmed(headings) if whole_rows else headings)
        _check_cells(width * len(rows))
        for index in [index for index, row in enumerate(rows) if len(row) != width]:
            row = rows[index]
            if (whole_rows and len(row) < width) or "".join(row[width:]).strip():
                hint = f"; put quotes around a cell that holds {self.delimiter!r}"
                cause = f"the row has {len(row)} cells, but the header has {width}"
                raise InputError(cause + hint * (len(row) > width), line=lines[index])
            rows[index] = (*row[:width], *[""] * (width - len(row)))
        return Table(list(headings[:width]), [], lines, self.delimiter, self.decimal), rows


def sheet_of(text: str, decimal: str | None = None) -> Sheet:
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if stray := not text.isascii() and re.search("[\udc80-\udcff]", text):
        line = text.count("\n", 0, stray.start()) + 1
        raise InputError("this is not UTF-8 text; save it as CSV UTF-8", line=line)
    if declared := re.match(r'(?i)"?sep=(.)"?\n', text):  # Excel's own way to say it
        text, delimiter = text[declared.end() - 1 :], declared[1]
    else:
        delimiter = _delimiter(text)
    if delimiter not in _DELIMITERS:
        raise InputError(f"cells cannot be separated by {delimiter!r}", line=1)
    _check_cells(text.count(delimiter) + text.count("\n"))
    rows, lines = _filled_rows(text, delimiter)
    if rows and not any(row[0].strip() for row in rows):  # the table begins in a later column
        margin = min(map(_leading_blanks, rows))
        rows = [row[margin:] for row in rows]
    return Sheet(rows, lines, delimiter, decimal)


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"the table has more than the limit of {MAX_CELLS:,} cells")


def _leading_blanks(row: Sequence[str]) -> int:
    return next(index for index, cell in enumerate(row) if cell.strip())


def trimmed(row: Sequence[str]) -> Sequence[str]:
    return row[: len(row) - _leading_blanks(row[::-1])]


def _reader(text: str, delimiter: str, strict: bool) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _filled_rows(text: str, delimiter: str) -> tuple[list[tuple[str, ...]], list[int]]:
    """The rows that hold anything, and their lines: without a Python loop, if each has one line."""
    reader = _reader(text, delimiter, True)
    with contextlib.suppress(csv.Error):
        rows = list(map(tuple, reader))
        if reader.line_num == len(rows):
            filled = list(map(bool, map(str.strip, map("".join, rows))))
            lines = itertools.compress(itertools.count(1), filled)
            return list(itertools.compress(rows, filled)), list(lines)
    numbered = dict(_rows(text, delimiter))
    return list(numbered.values()), list(numbered)


def _rows(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, tuple[str, ...]]]:
    reader, line = _reader(text, delimiter, strict), 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, tuple(row)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"a quote is out of place or not closed ({error})", line=line
            ) from None


def _delimiter(text: str) -> str:
    """The one that reveals a header of coordinates, or else that splits most of the top rows."""
    head = text[: 1 << 18]
    tops = {
        delimiter: [row for _, row in itertools.islice(_rows(head, delimiter, False), TITLE_ROWS)]
        for delimiter in _DELIMITERS
    }
    headers = [
        (sum(len(below) == len(row) for below in rows[index:]), -rank, delimiter)
        for rank, (delimiter, rows) in enumerate(tops.items())
        for index, row in enumerate(rows)
        if is_stops_header(row)
    ]
    if headers:
        return max(headers)[2]
    splitting = (d for d, rows in tops.items() if 2 * sum(len(r) > 1 for r in rows) > len(rows))
    return next(splitting, ",")


def is_stops_header(row: Sequence[str]) -> bool:
    return len(row) < 1000 and has_coordinates([cell for cell in row if _LETTER.search(cell)])
