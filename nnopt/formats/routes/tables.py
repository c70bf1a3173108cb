"""A tour or a plan as the user's own rows in visiting order, in a CSV file or a workbook."""

import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nnopt.formats.routes.itinerary import LEFT_OUT, TIME_HEADINGS, Itinerary, itinerary_of
from nnopt.formats.routes.rows import fresh, own_table, with_unit
from nnopt.formats.sheets.table_writing import csv_lines, sheets_bytes, xml_safe
from nnopt.problems.base import Solution
from nnopt.tables.clock import TIMES, time_text
from nnopt.tables.names import key
from nnopt.tables.table import Table

Style = Literal["csv", "xlsx", "json"]  # which of numbers and times a format has types for
_LONGEST_TITLE = 31  # characters of a sheet's name in Excel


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
        added.append((fresh(with_unit(plan.places, heading), table.header), cells))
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
