"""A tour or a plan as the user's own rows in visiting order, in a CSV file or a workbook."""

import contextlib
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.itinerary import LEFT_OUT, TIME_HEADINGS, Itinerary, itinerary_of
from nnopt.formats.solution_file import SolutionFile, Stated, as_cost, positions_by_name
from nnopt.formats.table_writing import csv_lines, csv_text, inert, sheets_bytes, xml_safe
from nnopt.formats.text import quoted
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP
from nnopt.tables.clock import TIMES, time_text
from nnopt.tables.labels import name_key
from nnopt.tables.names import key
from nnopt.tables.table import Table

Style = Literal["csv", "xlsx", "json"]  # which of numbers and times a format has types for
_LONGEST_TITLE = 31  # characters of a sheet's name in Excel


def has_names(problem: TSP) -> bool:
    """Whether the stops are more than numbered."""
    return not isinstance(problem.labels.names, range)


def own_table(problem: TSP) -> tuple[Table, int]:
    """The user's table, or one made of what the problem knows; and its column of names."""
    names = list(problem.labels.names)
    table = problem.source
    if isinstance(table, Table):
        for column in range(len(table.header)):
            if table.cells(column) == names:
                return table, column
        header = [_fresh("stop", table.header), *table.header]
        return replace(table, header=header, columns=[names, *table.columns]), 0
    layout = problem.layout
    if layout is None or layout.points.shape[1] > 3:
        return Table(["stop"], [names]), 0
    axes = ["latitude", "longitude"] if layout.geographic else "xyz"[: layout.points.shape[1]]
    return Table(["stop", *axes], [names, *layout.points.T]), 0


def _fresh(heading: str, taken: Sequence[str]) -> str:
    lowered = {name.strip().lower() for name in taken}
    while heading in lowered:
        heading = f"new_{heading}"
    return heading


def _with_unit(problem: TSP, heading: str) -> str:
    return f"{heading}_km" if heading in ("leg", "total") and problem.metric.on_sphere else heading


def added_heading(problem: TSP, heading: str) -> str:
    """What a route calls one of its own columns, beside those of the user's table."""
    return _fresh(_with_unit(problem, heading), own_table(problem)[0].header)


def _added_columns(plan: Itinerary) -> dict[str, NDArray[Any]]:
    """What a route adds to the user's rows, for all trips in turn and then the stops left out."""
    problem, parts = plan.places, []
    for trip in plan.trips:
        totals = trip.legs.cumsum(dtype=np.longdouble).astype(float)  # as the objective's sum
        following = problem.labeled(trip.path[1:]) + [""] * (not trip.closed)
        part: dict[str, Any] = {"vehicle": [trip.vehicle] * len(trip.stops)} if trip.vehicle else {}
        part["visit"] = range(not plan.is_fleet, len(trip.stops) + (not plan.is_fleet))
        part |= {**trip.figures, "next_stop": following}
        for heading, lengths in ("leg", trip.legs.tolist()), ("total", totals.tolist()):
            whole = (int(length) if math.isfinite(length) else length for length in lengths)
            part[heading] = whole if problem.integral else lengths
        parts.append(part)
    columns = {}
    for heading in parts[0] if parts else ["vehicle", "visit"]:
        blanks = [LEFT_OUT if heading == "vehicle" else ""] * len(plan.left_out)
        cells = itertools.chain(*(part[heading] for part in parts), blanks)
        columns[heading] = np.fromiter(cells, object)
    return columns


def route_table(plan: Itinerary, style: Style, rows: Solution | slice = slice(None)) -> Table:
    """The user's rows with `visit`, `next_stop`, the leg that leaves and the running total.

    A fleet's table begins with `vehicle`, `visit`, the name, and the times and loads. `rows` picks
    among the rows, which are by default in visiting order.
    """
    table, names = own_table(plan.places)
    stops, decimal = plan.stops[rows], table.decimal or "."
    own: list[tuple[str, Any]] = []
    for index, (heading, column) in enumerate(zip(table.header, table.columns, strict=True)):
        cells = table.cells(index) if isinstance(column, np.ndarray) else column
        cells = np.fromiter(cells, object, len(cells))[stops].tolist()
        own.append(
            (heading, _as_numbers(cells, decimal) if style == "xlsx" and index != names else cells)
        )
    added = []
    for heading, column in _added_columns(plan).items():
        cells = column[rows].tolist()
        if style != "xlsx" and heading in TIME_HEADINGS:
            cells = [time_text(cell) if isinstance(cell, TIMES) else cell for cell in cells]
        if style == "csv" and decimal == "," and heading not in ("vehicle", "visit", "next_stop"):
            cells = [str(cell).replace(".", ",") for cell in cells]
        added.append((_fresh(_with_unit(plan.places, heading), table.header), cells))
    if plan.is_fleet:
        figures = 2 + (len(plan.trips[0].figures) if plan.trips else 0)
        own, added = [*added[:2], own.pop(names), *added[2:figures], *own], added[figures:]
    header, columns = zip(*own, *added, strict=True)
    return replace(table, header=list(header), columns=list(columns))


def route_csv(problem: Any, solution: Solution, delimiter: str | None = None) -> str:
    """`route_table` as text, by default with the separator of the user's file."""
    plan = itinerary_of(problem, solution)
    rows = np.argsort(plan.stops)  # cells are formatted much faster as they lie in memory
    table = route_table(plan, "csv", rows)
    head, *lines = csv_lines(table.header, table.columns, delimiter or table.delimiter)
    visited = np.fromiter(lines, object, len(lines))[np.argsort(rows)].tolist()
    return "\ufeff" * table.byte_order_mark + head + "".join(visited)


def route_workbook(problem: Any, solution: Solution) -> bytes:
    """`route_table` as an .xlsx file, with a sheet for each vehicle in place of their column."""
    plan = itinerary_of(problem, solution)
    table = route_table(plan, "xlsx")
    if not plan.is_fleet or not plan.groups:
        return sheets_bytes(table.header, [("route", table.columns)])
    titles = sheet_titles(problem.vehicle_names)
    title_of = {problem.vehicle_names[number]: title for number, title in titles.items()}
    ends = itertools.accumulate((len(trip.stops) for trip in plan.groups), initial=0)
    sheets = (
        (
            title_of.get(trip.vehicle, trip.vehicle),
            [cells[first:end] for cells in table.columns[1:]],
        )
        for trip, (first, end) in zip(plan.groups, itertools.pairwise(ends), strict=True)
    )
    return sheets_bytes(table.header[1:], sheets)


def sheet_titles(names: Mapping[int, str]) -> dict[int, str]:
    """A distinct title that Excel accepts for each vehicle that has a name of its own."""
    titles, taken = {}, {"history", LEFT_OUT}  # Excel keeps History for itself
    for number, name in names.items():
        title = re.sub(r"[][:*?/\\\s]", " ", xml_safe(name))[:_LONGEST_TITLE].strip("' ")
        if not title or key(title) in taken or re.fullmatch(r"vehicle \d+", key(title)):
            title = f"vehicle {number + 1}"
        titles[number] = title
        taken.add(key(title))
    return titles


def _as_numbers(cells: Any, decimal: str) -> Any:
    """A column of text as numbers, unless a cell would lose something, as 007 or +49 would."""
    number = re.compile(rf"\s*(-?(0|[1-9]\d{{0,14}})([{decimal}]\d+)?)?\s*", re.ASCII)
    if not all(isinstance(cell, str) and number.fullmatch(cell) for cell in cells):
        return cells
    return [float(cell.replace(decimal, ".")) if cell.strip() else "" for cell in cells]


def names_text(problem: TSP, order: Solution) -> str:
    """One name on each line, quoted as in a CSV file."""
    return csv_text([], [problem.labeled(order)], ",")


def stops_named(
    problem: TSP, names: Sequence[Any], file: SolutionFile, lines: Sequence[int] | None = None
) -> Solution:
    """The positions of these stops. An unknown name is refused, or is -1 if it is to be mended."""
    positions = positions_by_name(problem.labels.names)
    order = np.fromiter(map(positions.get, map(name_key, names), itertools.repeat(-1)), np.int64)
    if not file.mend and (order < 0).any():
        row = int(order.argmin())
        cause = f"there is no city {quoted(str(names[row]))}"
        raise InputError(cause, line=lines[row] if lines else None)
    return order


def named_route(
    problem: TSP,
    names: Sequence[Any],
    cost: float | None,
    file: SolutionFile,
    lines: Sequence[int] | None = None,
) -> Stated:
    """The route through `stops_named`, whose names may only be the numbers of their rows."""
    return Stated(stops_named(problem, names, file, lines), cost, not has_names(problem))


class RouteReader:
    """Finds the stops in the rows of a saved route."""

    def __init__(self, file: SolutionFile, problem: TSP) -> None:
        self.file, self.problem = file, problem
        self.own, self.names = own_table(problem)
        self.heading = _heading_key(self.own.header[self.names])

    def heads(self, row: Sequence[str]) -> bool:
        """Whether a row is the header."""
        return self.heading in map(_heading_key, row)

    def column(self, table: Table, heading: str) -> int | None:
        """The first column with this heading."""
        found = (at for at, cell in enumerate(table.header) if _heading_key(cell) == heading)
        return next(found, None)

    def stops(self, table: Table, cost: float | None = None) -> Stated:
        """The stop of each row."""
        by_cells = self.file.mend and not has_names(self.problem)
        if by_cells and (order := _same_rows(self.own, self.names, table)) is not None:
            return Stated(order, cost)
        names = table.cells(self.column(table, self.heading) or 0)
        return named_route(self.problem, names, cost, self.file, table.lines)


def _heading_key(cell: str) -> str:
    return name_key(inert(cell)).casefold()


def parse_route(file: SolutionFile, problem: TSP) -> Stated:
    """The stops in the order of a table's rows, from the column that names them."""
    reader = RouteReader(file, problem)
    table = file.table(reader.heads)
    if table is None:
        rows, lines = file.sheet.rows, file.sheet.lines
        if any(len(row) > 1 for row in rows):
            cause = f"expected a column headed {reader.heading!r}, or one name on each line"
            raise InputError(cause)
        return Stated(stops_named(problem, [row[0] for row in rows], file, lines))
    total = reader.column(table, added_heading(problem, "total"))
    return reader.stops(table, None if total is None else _last_total(table, total))


def _same_rows(own: Table, names: int, route: Table) -> Solution | None:
    """Stops without names, known by their other cells, since adding a row renumbers the rest.

    Returns -1 for a row that is no longer there, and None if most rows are not.
    """
    others = [heading for column, heading in enumerate(own.header) if column != names]
    if not others or not set(others) <= set(route.header):
        return None

    def rows(table: Table) -> list[tuple[Any, ...]]:
        columns = [table.cells(table.header.index(heading)) for heading in others]
        return list(zip(*(map(_comparable, column) for column in columns), strict=True))

    positions = {row: position for position, row in enumerate(rows(own))}
    order = np.array([positions.get(row, -1) for row in rows(route)], np.int64)
    return order if (order >= 0).mean() >= 0.5 else None


def _comparable(cell: Any) -> Any:
    """The same value for 1.50, "1,5" and "1.5", as a workbook or a CSV file gives it back."""
    number = as_cost(str(cell).replace(",", "."))
    return inert(cell) if number is None else f"{number:.15g}"


def _last_total(table: Table, column: int) -> float | None:
    """The end of a running total. A column that the user has overwritten states nothing."""
    with contextlib.suppress(InputError):
        totals = table.numbers([column])[0][:, 0]
        # The largest is the end even if rows were moved, unless legs are negative.
        return as_cost(totals.max() if totals.min() >= 0 else totals[-1])
    return None
