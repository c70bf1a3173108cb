"""Stops beside a separate matrix: which of the matrix's rows belongs to each."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.tables.candidates import Reading
from nnopt.tables.coordinates import Axes, find_axes, possible_axes
from nnopt.tables.headings import name_columns, names_places
from nnopt.tables.names import Codes, counts, key, stop_codes, stop_names
from nnopt.tables.options import NO_COLUMN, Options, option, undecided
from nnopt.tables.places import Offered, is_stated, place_match
from nnopt.tables.readings import choose, readings
from nnopt.tables.sheet import TITLE_ROWS, Sheet, trimmed
from nnopt.tables.stops import Stops, located
from nnopt.tables.table import Table, is_number

Locator = Callable[[Stops], list[int] | None]  # each stop's row, if its coordinates can tell


class Joined(NamedTuple):
    """Stops, and their rows in a matrix."""

    table: Table
    names: list[Any] | None
    order: list[int]  # each stop's position in the matrix, which several may share
    located: Stops | None  # their coordinates
    reading: str
    columns: dict[int, str]  # what each column that was used holds
    places: Sequence[Any] | None  # the matrix's names, as the stops know them


def join(sheet: Sheet, options: Options, offered: Offered, locate: Locator | None) -> Joined:
    """Join a sheet of stops to a matrix: by where they lie, by their places' names, or by row."""
    reading = _stops_reading(sheet, options, offered)
    table = reading.table()
    axes = find_axes(table, options, reading.has_words)
    # Without a heading, two columns of numbers may be anything.
    is_sure = axes is not None and (axes.names is not None or options.coordinate_columns)
    stops = located(table, axes, options) if axes and is_sure else None
    coordinates = axes.columns if axes and (is_sure or not reading.has_words) else []
    order, match, how = None, None, "coordinates"
    if locate and not is_stated(table, options, offered):
        if axes is None:
            order = _rows_by_any_columns(table, options, locate)
        elif points := stops or _unheaded_points(table, axes, options):
            order = locate(points)
    if order is None:
        rows = _own_rows(sheet, table, offered.size)
        match = place_match(table, options, offered, coordinates, can_go_by_row=rows is not None)
        order, how = (rows or [], "row") if match is None else (match.rows, "name")
    place = None if match is None else match.column
    codes = stop_codes(table, coordinates, place)
    if codes and _is_index(table, codes.column, place):
        codes = Codes(None, range(1, len(table) + 1))
    names = stop_names(table, options, codes, coordinates, place)
    if names and options.name_column is None and _is_index(table, names.column, place):
        names = None
    columns = dict(stops.columns) if stops else {}
    columns |= {} if place is None else {place: "place"}
    columns |= {} if names is None else {names.column: "name"}
    parts = ["stops" if reading.headed else "stops without a header"]
    parts += [names.reading] if names else []
    parts += [f"places {table.header[c]!r}" for c, role in columns.items() if role == "place"]
    parts += [stops.reading] if stops else []
    parts.append(f"joined by {how}")
    return Joined(
        stops.table if stops else table,
        names.labels if names else None,
        order,
        stops,
        ", ".join(parts),
        columns,
        match.names if match and offered.names else None,
    )


def _is_index(table: Table, column: int | None, place: int | None) -> bool:
    """Whether a column is the index that pandas saves, and names nothing."""
    return column is not None and column != place and not table.header[column].strip()


def _unheaded_points(table: Table, axes: Axes, options: Options) -> Stops | None:
    with contextlib.suppress(InputError):
        return located(table, axes, replace(options, trust_coordinates=True))
    return None


def _rows_by_any_columns(table: Table, options: Options, locate: Locator) -> list[int] | None:
    """Each stop's row by numbers under unknown headings, if they turn out to be its coordinates."""
    for axes in possible_axes(table):
        with contextlib.suppress(InputError):  # They may as well be weights and volumes.
            if (points := _unheaded_points(table, axes, options)) and (rows := locate(points)):
                return rows
    return None


def _own_rows(sheet: Sheet, table: Table, size: int) -> list[int] | None:
    """Each stop's row in a matrix with a row for each, which may count those that are hidden."""
    if len(table) == size:
        return list(range(size))
    lines = table.lines or ()
    above = max((line for line in sheet.lines if line < lines[0]), default=0) if lines else 0
    everyone = sorted([*lines, *(line for line in sheet.left_out if line > above)])
    shown = set(lines)
    rows = [row for row, line in enumerate(everyone) if line in shown]
    return rows if len(everyone) == size else None


def _stops_reading(sheet: Sheet, options: Options, offered: Offered) -> Reading:
    """Stops need no coordinates here, so the matrix's names may have to show where they begin."""
    if options.layout not in (None, "stops"):
        setting = option("matrix_layout", options.layout)
        cause = f"beside a matrix, the table holds stops; in place of layout, give {setting}"
        raise InputError(cause).assuming(layout=None, matrix_layout=options.layout)
    size = offered.size
    known = {key(name) for names in offered.names if not counts(names) for name in names}
    first = sheet.find_header(lambda row: known.intersection(map(key, row)))
    header = sheet.find_header(lambda row: _heads_names(row, known, options))
    if first is not None and _heads_places(sheet.rows[first : first + 2], known):
        header, first = first, first + 1  # A heading such as Depot may be a place's name too.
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


def _heads_places(rows: Sequence[Sequence[str]], known: set[str]) -> bool:
    """Whether the first of two rows has a heading of places over one of the matrix's names."""
    return len(rows) == 2 and any(
        key(below) in known and key(cell) not in known and _is_heading(cell)
        for cell, below in zip(*rows, strict=False)
    )


def _is_heading(cell: str) -> bool:
    return bool(name_columns([cell])) or (cell.strip().isalpha() and names_places(cell))


def _heads_names(row: Sequence[str], known: set[str], options: Options) -> bool:
    for wanted in options.name_column, options.place_column:
        if isinstance(wanted, str) and wanted != NO_COLUMN and not wanted.isdigit():
            return key(wanted) in map(key, row)
    # Alone in its row, a word such as Town may as well be a stop.
    is_header = any(map(_is_heading, row)) if len(trimmed(row)) > 1 else bool(name_columns(row))
    return is_header and not known.intersection(map(key, row))
