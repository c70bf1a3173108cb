"""A tour as the user's own rows in visiting order, in a CSV file or a workbook."""

import contextlib
import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.solution_file import SolutionFile, Stated, as_cost, positions_by_name
from nnopt.formats.table_writing import csv_lines, csv_text, inert, workbook_bytes
from nnopt.formats.text import quoted
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP
from nnopt.tables.labels import name_key
from nnopt.tables.table import Table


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


def _length_headings(problem: TSP) -> tuple[str, str]:
    return ("leg_km", "total_km") if problem.metric.on_sphere else ("leg", "total")


def route_table(problem: TSP, order: Solution, visits: Solution | None = None) -> Table:
    """The user's rows with `visit`, `next_stop`, the leg that leaves and the running total.

    `visits` picks the rows, as indices into `order`. By default they are in visiting order.
    """
    visits = np.arange(len(order)) if visits is None else visits
    table, _ = own_table(problem)
    legs = np.append(problem.legs(order), 0.0)[: len(order)]
    totals = legs.cumsum(dtype=np.longdouble).astype(float)  # as wide as the objective's sum
    lengths = [legs[visits].tolist(), totals[visits].tolist()]
    if problem.integral:
        lengths = [[int(n) if math.isfinite(n) else n for n in column] for column in lengths]
    following = problem.labeled(np.roll(order, -1)[visits])
    if not problem.closed:
        following[visits.argmax()] = ""
    columns: list[Any] = []
    for index, column in enumerate(table.columns):
        cells = table.cells(index) if isinstance(column, np.ndarray) else column
        columns.append(np.fromiter(cells, object, len(cells))[order[visits]].tolist())
    added = ["visit", "next_stop", *_length_headings(problem)]
    return replace(
        table,
        header=[*table.header, *(_fresh(heading, table.header) for heading in added)],
        columns=[*columns, (visits + 1).tolist(), list(following), *lengths],
    )


def route_csv(problem: TSP, order: Solution, delimiter: str | None = None) -> str:
    """`route_table` as text, by default with the separator of the user's file."""
    visits = np.argsort(order)  # cells are formatted much faster in the order they lie in memory
    table = route_table(problem, order, visits)
    columns = table.columns
    if table.decimal == ",":
        columns[-2:] = [[str(n).replace(".", ",") for n in column] for column in columns[-2:]]
    head, *lines = csv_lines(table.header, columns, delimiter or table.delimiter)
    visited = np.fromiter(lines, object, len(lines))[np.argsort(visits)].tolist()
    return "\ufeff" * table.byte_order_mark + head + "".join(visited)


def route_workbook(problem: TSP, order: Solution) -> bytes:
    """`route_table` as an .xlsx file, in which the numbers of a CSV file are numbers."""
    table, (_, names) = route_table(problem, order), own_table(problem)
    following = len(table.header) - 3
    columns: list[Any] = [
        cells if index in (names, following) else _as_numbers(cells, table.decimal or ".")
        for index, cells in enumerate(table.columns)
    ]
    return workbook_bytes("route", table.header, columns)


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


def parse_route(file: SolutionFile, problem: TSP) -> Stated:
    """The stops in the order of a table's rows, from the column that names them."""
    own, names = own_table(problem)
    heading = name_key(inert(own.header[names])).casefold()

    def keys(row: Sequence[str]) -> list[str]:
        return [name_key(inert(cell)).casefold() for cell in row]

    table = file.table(lambda row: heading in keys(row))
    if table is None:
        rows, lines = file.sheet.rows, file.sheet.lines
        if any(len(row) > 1 for row in rows):
            raise InputError(f"expected a column headed {heading!r}, or one name on each line")
        return Stated(stops_named(problem, [row[0] for row in rows], file, lines))
    headings = keys(table.header)
    total = _fresh(_length_headings(problem)[1], own.header)
    cost = _last_total(table, headings.index(total)) if total in headings else None
    order = _same_rows(own, names, table) if file.mend and not has_names(problem) else None
    if order is not None:
        return Stated(order, cost)
    return named_route(problem, table.cells(headings.index(heading)), cost, file, table.lines)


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
