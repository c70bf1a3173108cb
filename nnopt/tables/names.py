"""The column that names a table's stops."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.tables.headings import all_axis_columns, name_columns, surely_names
from nnopt.tables.labels import name_key
from nnopt.tables.options import NO_COLUMN, Options, column_of, option
from nnopt.tables.table import Table


def given_name_column(header: Sequence[str], options: Options) -> int | None:
    """The column that `name_column` means, or None if it says that there is none."""
    if options.name_column is False or options.name_column == NO_COLUMN:
        return None
    return column_of(header, options.name_column, "name_column")


def name_column(table: Table, options: Options, coordinates: Collection[int] = ()) -> int | None:
    """The first column that is headed as names and tells every stop apart, or else the first
    column of all if it does that. None if the stops are to be numbered."""
    if options.name_column is not None:
        column = given_name_column(table.header, options)
        if column is not None:
            check_names(table, table.cells(column))
        return column
    headed = [column for column in name_columns(table.header) if column not in coordinates]
    for column in headed:
        if name_fault(table, table.cells(column)) is None:
            return column
    if headed and surely_names(table.header[headed[0]]):
        advice = f"; to number the stops, give {option('name_column', NO_COLUMN)}"
        if fault := name_fault(table, table.cells(headed[0]), advice):
            raise fault.assuming(name_column=NO_COLUMN)
    is_axis = 0 in coordinates or 0 in all_axis_columns(table.header)
    if is_axis or isinstance(table.columns[0], np.ndarray):
        return None
    return None if name_fault(table, table.cells(0)) else 0


def check_names(table: Table, names: Sequence[Any], advice: str = "") -> None:
    """Refuse an empty or repeated name."""
    if fault := name_fault(table, names, advice):
        raise fault


def name_fault(table: Table, names: Sequence[Any], advice: str = "") -> InputError | None:
    """The error for the first empty or repeated name, if there is one."""
    distinct = set(map(str, names))
    if len(distinct) == len(names) and "" not in distinct:
        return None
    rows: dict[str, int] = {}
    for row, name in enumerate(map(str, names)):
        if not name:
            return table.error(f"the stop has no name{advice}", row)
        if rows.setdefault(name, row) != row:
            cause = f"the name {name[:40]!r} is a duplicate of {table.place(rows[name])}"
            return table.error(f"{cause}; make the names distinct{advice}", row)
    return None


def key(name: Any) -> str:
    """What two spellings of a name share, whatever their letter case. 7.0 is 7."""
    return name_key(name).casefold().removesuffix(".0")


def counts(names: Collection[Any], starts: Collection[int] = (0, 1)) -> bool:
    """Whether names merely count their positions, up from one of `starts`."""
    return any(
        all(key(name) == str(number) for number, name in enumerate(names, start))
        for start in starts
    )


def in_counting_order(names: Collection[Any]) -> list[Any] | None:
    """The names in order, if they are the numbers up from 0 or 1 in any order."""
    ordered = sorted(names, key=lambda name: (len(key(name)), key(name)))
    return ordered if counts(ordered) else None
