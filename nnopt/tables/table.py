"""A user's table, from a CSV file or a DataFrame, and the numbers in its cells."""

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.options import NO_COLUMN, Choice, undecided

TOTALS = "this row holds totals, not a stop; remove it"
_GROUP_MARKS = " \u00a0\u202f'\u2019"  # between thousands, besides a point or a comma
_SAMPLE_ROWS = 50  # enough to tell a column of numbers, though some of its cells are empty


def _number_pattern(decimal: str, group: str) -> str:
    """A regular expression for a number with this decimal mark and this thousands mark."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{_GROUP_MARKS}]\d{{3}})+"
    mantissa = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"[+\-\u2212]?(?:{mantissa})(?:[eE][+-]?\d+)?°?"


# By decimal mark: a line of text that is neither empty nor a number written with that mark.
_NOT_A_NUMBER = {
    decimal: re.compile(rf"^(?!(?:{_number_pattern(decimal, group)})?$).+", re.M | re.ASCII)
    for decimal, group in (".,", ",.")
}


def is_number(text: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    text = text.strip()
    return bool(text) and not all(fault.search(text) for fault in _NOT_A_NUMBER.values())


def ends_with_totals(values: NDArray[Any]) -> bool:
    """Whether the last row holds the sums or the means of the columns above it.

    A matrix's means may leave out its diagonal. The row's name alone does not tell, since a stop
    may well be named Total.
    """
    if len(values) < 3:
        return False
    sums, rows = values[:-1].sum(axis=0), len(values) - 1
    return any(np.allclose(values[-1], sums / count, rtol=1e-3) for count in (1, rows, rows - 1))


@dataclass(frozen=True)
class Table:
    """Columns under a header. A column is a list of cells, or an array of numbers."""

    header: list[str]
    columns: list[Sequence[Any] | NDArray[Any]]
    lines: Sequence[int] | None = None  # where each row stands in its file
    delimiter: str = ","
    decimal: str | None = None  # None: the cells must show it
    byte_order_mark: bool = False
    unit: str = "line"  # what `lines` counts: lines of text, or a workbook's rows
    # By heading, a row where one number fills several cells, which a workbook has merged.
    merged: Mapping[str, int] = field(default_factory=dict)
    decimal_option: str | None = "decimal"  # the one that states this file's mark, if any does

    @classmethod
    def from_frame(cls, frame: Any) -> "Table":
        """The columns of a DataFrame. Missing values in a column of objects become empty."""
        columns = [
            np.array(column)
            if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
            else column.astype(object).where(column.notna(), "").tolist()
            for _, column in frame.items()
        ]
        return cls([str(name) for name in frame.columns], columns)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def place(self, row: int) -> str:
        """Where a row stands, in the words of its file."""
        return f"row {row}" if self.lines is None else f"{self.unit} {self.lines[row]}"

    def error(self, cause: str, row: int) -> InputError:
        """An error at a row."""
        if self.lines is None or self.unit != "line":
            return InputError(f"{self.place(row)}: {cause}")
        return InputError(cause, line=self.lines[row])

    def question(self, cause: str, row: int, choices: Iterable[Choice]) -> InputError:
        """`undecided`, at a row."""
        return undecided(cause, choices, partial(self.error, row=row))

    def called(self, column: int) -> str | int:
        """What an option calls a column: its heading, or its number if that could be misread.

        Options split their text at `,` and `=`, and the command takes a leading `-` for a flag.
        """
        heading = self.header[column].strip()
        is_unique = [one.strip().casefold() for one in self.header].count(heading.casefold()) == 1
        is_plain = heading != NO_COLUMN and re.fullmatch(r"[^,=-][^,=]*", heading)
        return heading if is_unique and is_plain else column + 1

    def cells(self, column: int) -> list[Any]:
        """A column's values, with text stripped and "" for what is missing."""
        values = self.columns[column]
        if isinstance(values, np.ndarray):
            return ["" if value != value else value for value in values.tolist()]
        with contextlib.suppress(TypeError):
            return list(map(str.strip, values))
        return [value.strip() if isinstance(value, str) else value for value in values]

    def numeric_columns(self, is_numeric: Callable[[str], object] = is_number) -> list[int]:
        """The columns that have a number among their first cells."""
        tops = (map(str, column[:_SAMPLE_ROWS]) for column in self.columns)
        return [index for index, top in enumerate(tops) if any(map(is_numeric, top))]

    def check_unmerged(self, columns: Iterable[int]) -> None:
        """Refuse an amount in merged cells, such as one weight beside three orders."""
        for column in columns:
            if (row := self.merged.get(heading := self.header[column])) is not None:
                raise self.error(
                    f"{str(self.columns[column][row])[:40]!r} under {heading!r} stands in merged "
                    "cells, so it may count once or for each of them; unmerge them, and give each "
                    "its own amount",
                    row,
                )

    def numbers(
        self, columns: Sequence[int], under_thousand: bool = False
    ) -> tuple[NDArray[np.float64], str]:
        """Columns as an array with NaN for empty cells, and the decimal mark that they use.

        With `under_thousand`, as for degrees, no mark can be one between thousands. A caller for
        whom a merged number surely holds in each of its cells empties `merged` first.
        """
        self.check_unmerged(columns)
        values = np.empty((len(self), len(columns)))
        written = []
        for index, column in enumerate(columns):
            if isinstance(self.columns[column], np.ndarray):
                values[:, index] = self.columns[column]
            else:
                written.append(index)
        text = "\n".join(_as_lines(self.columns[columns[index]]) for index in written)

        def refuse(match: re.Match[str], cause: str) -> InputError:
            index, row = divmod(text.count("\n", 0, match.start()), len(self))
            heading = self.header[columns[written[index]]]
            return self.error(f"{match[0][:40]!r} under {heading!r} {cause}", row)

        if not written or not len(self):
            return values, self.decimal or "."
        parsed, decimal = self._parse(text, under_thousand, refuse)
        values[:, written] = parsed.reshape(len(written), len(self)).T
        return values, decimal

    @property
    def usual_decimal(self) -> str:
        """The stated decimal mark, or else the one that goes with the separator."""
        return self.decimal or ("," if self.delimiter == ";" else ".")

    def plain_numbers(self, text: str) -> NDArray[np.float64] | None:
        """The common case, without a look at each cell: a bare number or nothing on each line."""
        allowed = f"0123456789eE+-\n{self.usual_decimal}".encode()
        if not text.encode(errors="replace").translate(None, allowed):
            with contextlib.suppress(ValueError):
                return _floats(text, self.usual_decimal)
        return None

    def _parse(
        self, text: str, under_thousand: bool, refuse: Callable[[re.Match[str], str], InputError]
    ) -> tuple[NDArray[np.float64], str]:
        """The number on each line, and the one decimal mark that fits them all."""
        usual = self.usual_decimal
        other = "." if usual == "," else ","
        if (plain := self.plain_numbers(text)) is not None:
            return plain, usual
        against_usual = _NOT_A_NUMBER[usual].search(text)
        against_other = _NOT_A_NUMBER[other].search(text)
        if against_usual and (against_other or self.decimal):
            for match in _NOT_A_NUMBER[usual].finditer(text):
                if not is_number(match[0]):
                    raise refuse(match, "is not a number")
            raise refuse(against_usual, f"lacks the decimal mark {usual!r} of the other numbers")
        decimal = other if against_usual else usual
        doubtful = re.search(rf"(?m)^.*[{other}].*", text)
        if doubtful and not (against_usual or against_other or self.decimal):
            if not under_thousand:
                cause = "may hold a decimal or a thousands mark"
                if self.lines is None:  # A DataFrame has no such option.
                    raise refuse(doubtful, f"{cause}; convert the column to numbers")
                if (name := self.decimal_option) is None:
                    whole, fraction = (doubtful[0].replace(other, mark) for mark in ("", usual))
                    raise refuse(doubtful, f"{cause}; write it as {whole} or as {fraction}")
                choices = [("thousands", {name: usual}), ("a fraction", {name: other})]
                raise undecided(cause, choices, partial(refuse, doubtful))
            decimal = other if usual not in text else usual
        return _floats(text, decimal), decimal


def _as_lines(cells: Any) -> str:
    """A column as text with exactly one line for each cell."""
    try:
        text = "\n".join(map(str.strip, cells))
    except TypeError:  # a DataFrame's column of objects
        text = "\n".join(map(str.strip, map(str, cells)))
    if text.count("\n") >= len(cells):
        return "\n".join(" / ".join(str(cell).strip().split("\n")) for cell in cells)
    return text


def _floats(text: str, decimal: str) -> NDArray[np.float64]:
    for mark in f"{'.' if decimal == ',' else ','}{_GROUP_MARKS}°":
        text = text.replace(mark, "")
    text = f"\n{text}\n".replace(decimal, ".").replace("\u2212", "-")
    text = text.replace("\n\n", "\nnan\n").replace("\n\n", "\nnan\n")  # neighbours overlap
    return np.loadtxt([text.replace("\n", " ")], ndmin=1)
