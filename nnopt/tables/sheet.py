"""The cells of a file, before it is known which row is the header."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.options import Options
from nnopt.tables.table import Table, is_number

MAX_CELLS = 12_000_000  # each is a Python string, so this many take about 1 GB
TITLE_ROWS = 50  # how far down a header is looked for

Row = tuple[str, ...]  # a tuple, which the garbage collector soon stops visiting


@dataclass(frozen=True)
class Sheet:
    """The rows that hold anything, as text."""

    rows: list[Row]
    lines: Sequence[int]  # where each row stands in its file
    delimiter: str = ","
    decimal: str | None = None
    unit: str = "line"  # what `lines` counts
    name: str = ""  # by which it is chosen, in a file that holds several
    stated: Mapping[str, Any] = field(default_factory=dict)  # options that the format settles
    places: NDArray[np.float64] | None = None  # latitude and longitude of a matrix's rows
    cost_unit: str | None = None  # of a matrix, where the format settles it

    def find_header(self, accepts: Callable[[Sequence[str]], object]) -> int | None:
        """The first of the top rows that `accepts` takes for a header."""
        top = enumerate(self.rows[:TITLE_ROWS])
        return next((index for index, row in top if accepts(row)), None)

    def completed(self, options: Options) -> Options:
        """The user's options, with those that they left open and the format settles."""
        open_ones = [name for name in self.stated if getattr(options, name) is None]
        return replace(options, **{name: self.stated[name] for name in open_ones})

    def error(self, cause: str, row: int) -> InputError:
        """An error at one of `rows`."""
        return Table([], [], self.lines, unit=self.unit).error(cause, row)

    def table(self, header: int) -> Table:
        """The rows under a header. What stands above it must be a title, not data."""
        self.check_titles(header)
        return self.table_from(header + 1, self.rows[header])

    def table_from(self, first: int, headings: Sequence[str]) -> Table:
        """The rows from `first` on, under these headings."""
        width = len(headings)
        cells = list(itertools.chain.from_iterable(self.rows_from(first, width)))
        columns: list[Any] = [cells[column::width] for column in range(width)]
        return replace(self.head(first, headings), columns=columns)

    def head(self, first: int, headings: Sequence[str]) -> Table:
        """`table_from`, without its columns."""
        lines = self.lines[first:]
        return Table(list(headings), [], lines, self.delimiter, self.decimal, unit=self.unit)

    def check_titles(self, header: int) -> None:
        """Refuse a header with nothing under it, or with a row of data above it."""
        if header + 1 == len(self.rows):
            raise self.error("there are no rows under the header", header)
        width = len(trimmed(self.rows[header]))
        for index, row in enumerate(self.rows[:header]):
            if sum(map(is_number, row)) > 1 and len(trimmed(row)) >= width:
                raise self.error("this row stands above the header; move it below", index)

    def rows_from(self, first: int, width: int, least: int = 0) -> list[Row]:
        """The rows from `first` on, at one width. A row of fewer than `least` cells is refused."""
        rows = self.rows[first:]
        check_cells(width * len(rows))
        for index in [index for index, row in enumerate(rows) if len(row) != width]:
            row = rows[index]
            if len(row) < least or "".join(row[width:]).strip():
                hint = "; put quotes around a cell that holds the separator"
                hint *= len(row) > width and self.unit == "line"
                cause = f"the row has {len(row)} cells, but the table has {width} columns"
                raise self.error(cause + hint, first + index)
            rows[index] = (*row[:width], *[""] * (width - len(row)))
        return rows


def check_cells(count: int) -> None:
    """Refuse a table of more than `MAX_CELLS`."""
    if count > MAX_CELLS:
        raise InputError(f"the table has more than the limit of {MAX_CELLS:,} cells")


def made_up_headings(width: int) -> list[str]:
    """Headings for a table that has none."""
    return [f"column {number}" for number in range(1, width + 1)]


def without_margin(rows: list[Row]) -> list[Row]:
    """Rows that hold anything, without the empty columns to the left of the table."""
    if not rows or any(row[0].strip() for row in rows):
        return rows
    margin = min(map(_leading_blanks, rows))
    return [row[margin:] for row in rows]


def trimmed(row: Sequence[str]) -> Sequence[str]:
    """A row without the empty cells at its end."""
    return row[: len(row) - _leading_blanks(row[::-1])]


def _leading_blanks(row: Sequence[str]) -> int:
    return next((index for index, cell in enumerate(row) if cell.strip()), len(row))
