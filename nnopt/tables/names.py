"""The column that names a table's stops."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nnopt.tables.headings import (
    all_axis_columns,
    name_columns,
    names_customers,
    names_orders,
    surely_names,
    words,
)
from nnopt.tables.labels import Aliased, name_key
from nnopt.tables.options import NO_COLUMN, Choice, Options, column_of
from nnopt.tables.table import Table, is_number

_NAMELESS = "unnamed"  # stands for an empty cell among customers
_CODE = re.compile(r"(?=\S*\d)\S+")  # one word with a digit, as 8010 or SO-17


class Names(NamedTuple):
    """What a table calls its stops."""

    column: int
    labels: list[Any]  # its cells, with a tag after each that is repeated: `Bakery (2)`
    reading: str


def given_column(header: Sequence[str], wanted: Hashable, name: str) -> int | None:
    """The column that the option `name` means, or None if it says that there is none."""
    return None if wanted is False or wanted == NO_COLUMN else column_of(header, wanted, name)


class Codes(NamedTuple):
    """What tells the stops apart without a look at what it means: a column, or else numbers.

    Saved routes and programs know stops by these, so they stay valid beside any better names.
    """

    column: int | None
    cells: Sequence[Any]


def stop_codes(
    table: Table,
    coordinates: Collection[int],
    place: int | None = None,
    numbers: Sequence[Any] | None = None,
) -> Codes | None:
    """The stops' places in a matrix, or the first column that names them all, or their `numbers`.

    Those count from 1 by default. Stops that share a place or a sure name have no codes.
    """
    if place is not None:
        return Codes(place, table.cells(place)) if is_distinct(table, place) else None
    headed = [column for column in name_columns(table.header) if column not in coordinates]
    is_refused = bool(headed) and surely_names(table.header[headed[0]])
    for column in headed + _first_column(table, coordinates) * (not is_refused):
        if is_distinct(table, column):
            return Codes(column, table.cells(column))
    return None if is_refused else Codes(None, numbers or range(1, len(table) + 1))


def stop_names(
    table: Table,
    options: Options,
    codes: Codes | None,
    coordinates: Collection[int] = (),
    place: int | None = None,
) -> Names | None:
    """The stops' names, with their `codes` as aliases; or None if they are to be numbered.

    `place` is the column that joins them to a matrix.
    """
    used = [*coordinates, *([] if place is None else [place])]
    is_given = options.name_column is not None
    if is_given:
        column = given_column(table.header, options.name_column, "name_column")
    else:
        column = name_column(table, used)
        if place is not None and column not in name_columns(table.header):
            column = next(iter(_order_columns(table, used)), column)
        if place is not None and (column is None or _names_better(table, place, column)):
            column = place
    if column is None:
        return None
    if codes is None or codes.column == column or (is_given and is_distinct(table, column)):
        return _names_in(table, options, column, used, place)
    if is_given or _says_more_than_codes(table, column):
        names = _names_in(table, options, column, used, place)
        if not _are_confusable(names.labels, codes.cells):
            return names._replace(labels=Aliased(names.labels, codes.cells))
        if is_given:
            return names
    return None if codes.column is None else _names_in(table, options, codes.column, used, place)


def _says_more_than_codes(table: Table, column: int) -> bool:
    """Whether a column holds names that a person would know the stops by."""
    heading, cells = table.header[column], list(map(str, table.cells(column)))
    if names_orders(heading) or ("" in cells and surely_names(heading)):
        return False
    return 2 * sum(map(bool, map(_CODE.fullmatch, cells))) <= len(cells)


def _are_confusable(labels: Sequence[Any], codes: Sequence[Any]) -> bool:
    """Whether a file could spell two stops alike, by their labels or their codes."""
    rows = {name_key(label): row for row, label in enumerate(labels)}
    return any(rows.setdefault(name_key(code), row) != row for row, code in enumerate(codes))


def _names_in(
    table: Table, options: Options, column: int, used: Collection[int], place: int | None
) -> Names:
    cells, reading = table.cells(column), f"names {table.header[column]!r}"
    if is_distinct(table, column):
        return Names(column, cells, reading)
    if "" in cells and (options.name_column is not None or surely_names(table.header[column])):
        choice: Choice = "stops that are numbered", {"name_column": NO_COLUMN}
        if place is not None:  # Without names, they would be joined by row.
            choice = "stops named by their places", {"name_column": table.called(place)}
        raise table.question("the stop has no name", cells.index(""), [choice])
    return Names(column, _tagged(table, column, used), f"{reading}, repeats told apart in brackets")


def name_column(table: Table, used: Collection[int] = ()) -> int | None:
    """The likeliest column of names. One that tells every stop apart goes first, but customers
    are not given up for the numbers of their orders."""
    headed = [column for column in name_columns(table.header) if column not in used]
    for column in headed:
        if is_distinct(table, column):
            return column
    customers = [c for c in headed if names_customers(table.header[c]) and any(table.cells(c))]
    first = _first_column(table, used)
    if first and is_distinct(table, 0) and not (customers and _are_codes(table.cells(0))):
        return 0
    worded = [column for column in first if not any(map(is_number, map(str, table.cells(column))))]
    varied = [c for c in headed + worded if 2 * len(set(map(str, table.cells(c)))) > len(table) > 1]
    return next(iter(customers + varied), None)


def _first_column(table: Table, used: Collection[int]) -> list[int]:
    """The first column, if it may hold names."""
    is_axis = 0 in used or 0 in all_axis_columns(table.header)
    return [] if is_axis or isinstance(table.columns[0], np.ndarray) else [0]


def is_distinct(table: Table, column: int) -> bool:
    """Whether a column tells every row apart."""
    names = set(map(str, table.cells(column)))
    return len(names) == len(table) and "" not in names


def _names_better(table: Table, place: int, other: int) -> bool:
    """Whether stops go by their places, as they do if those are their own names or ids."""
    heading, rival = table.header[place], table.header[other]
    if not rival.strip():  # the index that pandas saves
        return True
    if names_customers(heading) and not names_customers(rival):
        return True
    if not is_distinct(table, place) or names_orders(rival):
        return False
    is_key = place == 0 or surely_names(heading) or not {"id", "name"}.isdisjoint(words(heading))
    return is_key or all(is_number(str(cell)) for cell in table.cells(other))


def _order_columns(table: Table, used: Collection[int]) -> list[int]:
    """The columns that number the orders, by their heading or by codes such as `SO-17`."""
    found = [column for column, heading in enumerate(table.header) if names_orders(heading)]
    firsts = table.cells(0)
    found += [0] * (_are_codes(firsts) and not any(is_number(str(cell)) for cell in firsts))
    return [column for column in found if column not in used and is_distinct(table, column)]


def _are_codes(cells: Sequence[Any]) -> bool:
    return all(re.search(r"\d", str(cell)) for cell in cells)


def check_copies(table: Table, used: Mapping[int, str]) -> None:
    """Ask about a named row that is another's copy, which would double what is delivered.

    `used` says what the columns hold that name and locate the stops. Only others can hold a load.
    """
    column = next((column for column, holds in used.items() if holds == "name"), None)
    if column is None or len(used) == len(table.header) or table.merged:
        return
    seen: dict[tuple[str, ...], int] = {}
    columns = (map(str, table.cells(other)) for other in range(len(table.header)))
    for row, cells in enumerate(zip(*columns, strict=True)):
        if seen.setdefault(cells, row) != row:
            cause = f"this row is a duplicate of {table.place(seen[cells])}; remove it"
            raise table.question(cause, row, [("two stops", {"name_column": table.called(column)})])


def _tagged(table: Table, column: int, used: Collection[int]) -> list[Any]:
    """Distinct labels. A repeated name gets its order's number, or else a count.

    The count goes by where the stops lie, so that sorting the rows swaps no two branches.
    """
    labels = [_NAMELESS if cell == "" else cell for cell in table.cells(column)]
    rows_of = defaultdict(list)
    for row, label in enumerate(labels):
        rows_of[str(label)].append(row)
    orders = [table.cells(other) for other in _order_columns(table, [*used, column])]
    codes = [cells for cells in orders if not counts(cells)]
    places = [table.cells(other) for other in used]
    taken = set(rows_of)
    for name, rows in rows_of.items():
        rows.sort(key=lambda row: [str(cells[row]) for cells in places])
        numbers = itertools.count(1)
        for row in rows if len(rows) > 1 else ():
            tags = itertools.chain((cells[row] for cells in codes), numbers)
            labels[row] = next(one for tag in tags if (one := f"{name} ({tag})") not in taken)
            taken.add(labels[row])
    return labels


def is_label_of(label: Any, cell: Any) -> bool:
    """Whether `stop_names` may have made a label of this cell."""
    name = _NAMELESS if cell == "" else cell
    return bool(label == name) or str(label).startswith(f"{name} (")


def check_names(table: Table, names: Sequence[Any]) -> None:
    """Refuse an empty or repeated name."""
    rows: dict[str, int] = {}
    for row, name in enumerate(map(str, names)):
        if not name:
            raise table.error("the stop has no name", row)
        if rows.setdefault(name, row) != row:
            cause = f"the name {name[:40]!r} is a duplicate of {table.place(rows[name])}"
            raise table.error(f"{cause}; make the names distinct", row)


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
