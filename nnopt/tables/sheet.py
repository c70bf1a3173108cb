"""The cells of a file, before it is known which row is the header."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.merges import Merge, covered, header_rows, joined_headings
from nnopt.tables.options import Options, undecided
from nnopt.tables.table import Table, is_number

MAX_CELLS = 12_000_000  # each is a Python string, so this many take about 1 GB
TITLE_ROWS = 50  # how far down a header is looked for

Row = tuple[str, ...]  # a tuple, which the garbage collector soon stops visiting


class Waypoints(NamedTuple):
    """Where on the roads the rows of a matrix lie."""

    points: NDArray[np.float64]  # latitude and longitude
    snapped: NDArray[np.float64]  # metres from the point that was asked for; 0 if not stated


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
    waypoints: Waypoints | None = None
    cost_unit: str | None = None  # of a matrix, where the format settles it
    remark: str = ""  # what the problem's reading adds about these cells
    merges: Sequence[Merge] = ()
    is_hidden: bool = False  # the workbook does not show this sheet
    hidden: frozenset[int] = frozenset()  # the `lines` that it does not show, as under a filter
    left_out: Sequence[int] = ()  # those of them that `shown` has dropped
    decimal_option: str | None = "decimal"  # as in `Table`

    def shown(self, hidden_rows: bool | None) -> "Sheet":
        """The sheet with its hidden rows or without them. If it has any, the option must say."""
        if not self.hidden:
            return self
        kept = [row for row, line in enumerate(self.lines) if line not in self.hidden]
        count = f"{len(self.hidden):,} hidden row{'s' * (len(self.hidden) > 1)}"
        if hidden_rows is None:
            choices = [("the rows that are shown", {"hidden_rows": False})] * (len(kept) > 1)
            choices.append(("all rows", {"hidden_rows": True}))
            cause = f"the sheet {self.name!r} has {count}, from row {min(self.hidden)} on"
            raise undecided(cause, choices)
        if hidden_rows:
            return replace(self, hidden=frozenset(), remark=f"with {count}")
        return replace(
            self,
            rows=[self.rows[row] for row in kept],
            lines=[self.lines[row] for row in kept],
            hidden=frozenset(),
            left_out=sorted(self.hidden),
            remark=f"without {count}",
        )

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
        span = header_rows(self.merges, self.rows, self.lines, header)
        self.check_titles(span[-1])
        headings: Sequence[str] = self.rows[header]
        if len(span) > 1:
            part = slice(span.start, span.stop)
            headings = joined_headings(self.merges, self.rows[part], self.lines[part])
        return self.table_from(span.stop, headings)

    def table_from(self, first: int, headings: Sequence[str]) -> Table:
        """The rows from `first` on, under these headings."""
        width = len(headings)
        cells = list(itertools.chain.from_iterable(self.rows_from(first, width)))
        columns: list[Any] = [cells[column::width] for column in range(width)]
        merged: dict[str, int] = {}
        for merge, rows, across in covered(self.merges, self.rows, self.lines, first):
            is_shared = (len(rows) + len(merge.rows(self.left_out))) * len(across) > 1
            if is_shared and re.search("[1-9]", merge.text):
                merged = {headings[c]: rows[0] - first for c in across if c < width} | merged
        return replace(self.head(first, headings), columns=columns, merged=merged)

    def head(self, first: int, headings: Sequence[str]) -> Table:
        """`table_from`, without its columns."""
        table = Table(list(headings), [], self.lines[first:], self.delimiter, self.decimal)
        return replace(table, unit=self.unit, decimal_option=self.decimal_option)

    def check_titles(self, header: int) -> None:
        """Refuse a header with nothing under it, or with a row of data above it."""
        if header + 1 == len(self.rows):
            raise self.error("there are no rows under the header", header)
        width = len(trimmed(self.rows[header]))
        for index, row in enumerate(self.rows[:header]):
            if sum(map(is_number, row)) > 1 and len(trimmed(row)) >= width:
                raise self.error("this row stands above the header; move it below", index)

    def rows_from(self, first: int, width: int, least: int = 0) -> list[Row]:
        """The rows from `first` on, at one width, with a merged value in each of its cells.

        A row of fewer than `least` cells is refused.
        """
        rows = self.rows[first:]
        check_cells(width * len(rows))
        filled: dict[int, list[str]] = {}
        for merge, span, columns in covered(self.merges, self.rows, self.lines, first):
            for index, column in itertools.product(span, columns):
                if index not in filled:
                    filled[index] = list(self.rows[index])
                filled[index][column] = merge.text
        for index, cells in filled.items():
            rows[index - first] = tuple(cells)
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
