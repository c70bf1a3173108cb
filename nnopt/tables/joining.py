"""Stops beside a separate matrix: which of the matrix's rows belongs to each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.tables.candidates import Reading
from nnopt.tables.coordinates import find_axes
from nnopt.tables.headings import name_columns
from nnopt.tables.labels import join_by_name
from nnopt.tables.names import (
    check_names,
    counts,
    given_name_column,
    in_counting_order,
    key,
    name_column,
)
from nnopt.tables.options import NO_COLUMN, Options, listed, option, undecided
from nnopt.tables.readings import choose, readings
from nnopt.tables.sheet import TITLE_ROWS, Sheet, trimmed
from nnopt.tables.stops import Stops, located
from nnopt.tables.table import Table, is_number


class Joined(NamedTuple):
    """Stops, and their rows in a matrix."""

    table: Table
    names: list[Any] | None
    order: list[int]  # each stop's position in the matrix
    located: Stops | None  # their coordinates, which only serve to draw them
    reading: str
    columns: dict[int, str]  # what each column that was used holds


def join(sheet: Sheet, options: Options, offered: Sequence[Any] | None, size: int) -> Joined:
    """Join a sheet of stops to a matrix of `size` rows, which are named `offered` or nothing."""
    reading = _stops_reading(sheet, options, offered, size)
    table = reading.table()
    axes = find_axes(table, options, reading.has_words)
    # Without a heading, two columns of numbers may be anything.
    is_sure = axes is not None and (axes.names is not None or options.coordinate_columns)
    stops = located(table, axes, options) if axes and is_sure else None
    coordinates = axes.columns if axes and (is_sure or not reading.has_words) else []
    if offered is None or counts(offered):
        column, order = _to_numbered(table, options, coordinates, offered, size)
    else:
        column, order = _to_named(table, options, offered)
    parts = ["stops" if reading.headed else "stops without a header"]
    parts += [] if column is None else [f"names {table.header[column]!r}"]
    parts += [stops.reading] if stops else []
    parts.append(f"joined by {'row' if order is None else 'name'}")
    return Joined(
        stops.table if stops else table,
        None if column is None else table.cells(column),
        list(range(size)) if order is None else order,
        stops,
        ", ".join(parts),
        (stops.columns if stops else {}) | ({} if column is None else {column: "name"}),
    )


def _stops_reading(
    sheet: Sheet, options: Options, offered: Sequence[Any] | None, size: int
) -> Reading:
    """Stops need no coordinates here, so the matrix's names may have to show where they begin."""
    if options.layout not in (None, "stops"):
        setting = option("matrix_layout", options.layout)
        cause = f"beside a matrix, the table holds stops; in place of layout, give {setting}"
        raise InputError(cause).assuming(layout=None, matrix_layout=options.layout)
    known = set() if offered is None or counts(offered) else set(map(key, offered))
    first = sheet.find_header(lambda row: known.intersection(map(key, row)))
    header = sheet.find_header(lambda row: _heads_names(row, known, options))
    found = readings(sheet, options, ["stops"])
    # Under a header, a depot with blank cells is no title, and the numbers below are no points.
    if header is not None and len(trimmed(sheet.rows[header])) > 1 and options.header is None:
        found = [reading for reading in found if reading.headed or reading.first <= header + 1]
    if found:
        return choose(sheet, options, ["stops"])
    if not sheet.rows:
        raise InputError("there are no stops")
    if options.header is False:
        return Reading(sheet, "stops", 0, False)
    if header is not None and (first is None or header < first):
        return Reading(sheet, "stops", header + 1, True)
    widths = [len(trimmed(row)) for row in sheet.rows[:TITLE_ROWS]]
    top = min(widths.index(max(widths)), TITLE_ROWS if first is None else first)
    above_stops = len(sheet.rows) - size - 1
    if not known and above_stops > top and _follows_empty_row(sheet, above_stops):
        top = above_stops  # the rows before it are a title
    has_numbers = [any(map(is_number, row)) for row in sheet.rows[top : top + 2]]
    if options.header or (top != first and has_numbers == [False, True]):
        return Reading(sheet, "stops", top + 1, True)
    if known and first is not None and len(sheet.rows) - first == size:
        return Reading(sheet, "stops", first, first > 0)
    if top == first or has_numbers[0]:
        return Reading(sheet, "stops", top, False)
    raise undecided(
        "the first row may be a header or a stop",
        [("a header", {"header": True}), ("a stop", {"header": False})],
    )


def _follows_empty_row(sheet: Sheet, row: int) -> bool:
    return sheet.lines[row] > sheet.lines[row - 1] + 1


def _heads_names(row: Sequence[str], known: set[str], options: Options) -> bool:
    wanted = options.name_column
    if isinstance(wanted, str) and wanted != NO_COLUMN and not wanted.isdigit():
        return key(wanted) in map(key, row)
    return bool(name_columns(row)) and not known.intersection(map(key, row))


def _to_named(
    table: Table, options: Options, offered: Sequence[Any]
) -> tuple[int | None, list[int] | None]:
    """The column that holds the matrix's names, and where they stand in the matrix."""
    if options.name_column is not None:
        column = given_name_column(table.header, options)
        if column is None:
            _check_sizes(table, len(offered))
        return column, None if column is None else _order(table, column, offered)
    known = set(map(key, offered))
    columns = list(dict.fromkeys([*name_columns(table.header), *range(len(table.header))]))
    shared = [column for column in columns if known.intersection(map(key, table.cells(column)))]
    fitting = [column for column in shared if _all_among(table, column, known)]
    # Numbers under another heading, such as parcels, may match the names only by chance.
    headed = [column for column in fitting if column in name_columns(table.header)]
    if fitting and not headed and 0 not in fitting and in_counting_order(offered):
        raise _rows_or_numbers(table, fitting[0], NO_COLUMN)
    fitting = headed or fitting
    if len({tuple(map(key, table.cells(column))) for column in fitting}) > 1:
        raise undecided(
            "several columns hold the names that the matrix uses",
            [(repr(table.header[c]), {"name_column": table.called(c)}) for c in fitting],
        )
    if not shared:
        cause = f"no column of the stops has the matrix's names, such as {listed(offered, 3)}"
        if len(table) != len(offered):
            raise InputError(cause)
        raise undecided(cause, [("joining them by row", {"name_column": NO_COLUMN})])
    column = (fitting or shared)[0]  # if none fits, `_order` says what is amiss
    return column, _order(table, column, offered)


def _to_numbered(
    table: Table,
    options: Options,
    coordinates: list[int],
    offered: Sequence[Any] | None,
    size: int,
) -> tuple[int | None, list[int] | None]:
    """Like `_to_named`, for a matrix that has no names or only counts its rows.

    It is joined by row, unless the stops are themselves named by its numbers.
    """
    column = name_column(table, options, coordinates)
    if options.name_column is None:
        if column is not None and not table.header[column].strip():
            column = None  # the index that pandas saves
        column = _numbered_column(table, column, coordinates, offered, size)
    if column is not None:
        names = table.cells(column)
        numbers = _numbering(table, column, offered, size)
        if numbers is not None and (offered or len(table) == size):
            return column, _order(table, column, numbers)
        # Some of the matrix's numbers among the names, but not all, is a mismatch to be named.
        if offered and set(map(key, offered)) & set(map(key, names)) and not counts(names):
            return column, _order(table, column, offered)
    _check_sizes(table, size)
    return column, None


def _numbered_column(
    table: Table, own: int | None, coordinates: list[int], offered: Sequence[Any] | None, size: int
) -> int | None:
    """The column by which to join: `own`, which names the stops, or one of the matrix's numbers.

    A column that has those numbers out of order is taken only if it names the stops and the matrix
    states them. Otherwise the rows would fit as well, and the user must choose.
    """
    naming = [*([] if own is None else [own]), *name_columns(table.header)]
    others = [column for column in range(len(table.header)) if column not in coordinates]
    for column in naming + others if offered else naming:
        is_in_order = len(table) == size and counts(table.cells(column))
        if is_in_order or _numbering(table, column, offered, size) is None:
            continue
        if offered and column in naming:
            return column
        if not offered and len(table) != size:
            break
        by_row = NO_COLUMN if own is None or own == column else table.header[own]
        raise _rows_or_numbers(table, column, by_row)
    return own


def _rows_or_numbers(table: Table, column: int, by_row: str) -> InputError:
    """The question whether to join by a column of numbers. `by_row` is the other `name_column`."""
    heading = table.header[column].strip() or column + 1
    return undecided(
        f"the matrix may follow the rows of the stops, or the numbers in column {heading!r}",
        [("rows", {"name_column": by_row}), ("those", {"name_column": heading})],
    )


def _numbering(
    table: Table, column: int, offered: Sequence[Any] | None, size: int
) -> Sequence[Any] | None:
    """The matrix's numbers, from 0 or from 1 if it states none, if a column holds only those."""
    for numbers in [offered] if offered else [range(size), range(1, size + 1)]:
        if _all_among(table, column, set(map(key, numbers))):
            return numbers
    return None


def _all_among(table: Table, column: int, known: set[str]) -> bool:
    """Whether a column's cells are distinct, and all known."""
    cells = table.cells(column)
    return known.issuperset(map(key, cells)) and len(set(cells)) == len(cells)


def _order(table: Table, column: int, offered: Sequence[Any]) -> list[int]:
    names = table.cells(column)
    check_names(table, names)
    return join_by_name(names, offered, "the stops", "the matrix", allow_extra=True)


def _check_sizes(table: Table, size: int) -> None:
    if len(table) != size:
        raise InputError(
            f"there are {len(table):,} stops, but the matrix has {size:,} rows "
            "and none of their names"
        )
