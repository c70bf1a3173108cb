"""The user's own rows behind a route, and reading a route back from a table of them."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.sheets.table_writing import csv_text, inert
from nnopt.formats.solution_file import SolutionFile, Stated, as_cost
from nnopt.formats.text import quoted
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.tables.labels import name_key
from nnopt.tables.names import is_label_of
from nnopt.tables.options import listed
from nnopt.tables.table import Table


def has_names(problem: TSP) -> bool:
    """Whether the stops are more than numbered."""
    return not isinstance(problem.labels.names, range)


def counts_rows(problem: TSP, names: Sequence[Any]) -> bool:
    """Whether a file's names are only the numbers of the rows, which change as rows move."""
    if not isinstance(problem.labels.aliases, range):
        return not has_names(problem)
    return all(name_key(name).isdecimal() for name in names)


def own_table(problem: TSP) -> tuple[Table, int]:
    """The user's table, or one made of what the problem knows; and its column of names."""
    names = list(problem.labels.names)
    table = problem.source
    if isinstance(table, Table):
        for column in range(len(table.header)):
            if table.cells(column) == names:
                return table, column
        header = [fresh("stop", table.header), *table.header]
        return replace(table, header=header, columns=[names, *table.columns]), 0
    layout = problem.layout
    if layout is None or layout.points.shape[1] > 3:
        return Table(["stop"], [names]), 0
    axes = ["latitude", "longitude"] if layout.geographic else "xyz"[: layout.points.shape[1]]
    return Table(["stop", *axes], [names, *layout.points.T]), 0


def fresh(heading: str, taken: Sequence[str]) -> str:
    """A heading that differs from those that are taken."""
    lowered = {name.strip().lower() for name in taken}
    while heading in lowered:
        heading = f"new_{heading}"
    return heading


def with_unit(problem: TSP, heading: str) -> str:
    """The heading of a length says km, if that is its unit."""
    return f"{heading}_km" if heading in ("leg", "total") and problem.metric.on_sphere else heading


def added_heading(problem: TSP, heading: str) -> str:
    """What a route calls one of its own columns, beside those of the user's table."""
    return fresh(with_unit(problem, heading), own_table(problem)[0].header)


def names_text(problem: TSP, order: Solution) -> str:
    """One name on each line, quoted as in a CSV file."""
    return csv_text([], [problem.labeled(order)], ",")


def stops_named(
    problem: TSP, names: Sequence[Any], file: SolutionFile, lines: Sequence[int] | None = None
) -> Solution:
    """The positions of these stops. An unknown name is refused, or is -1 if it is to be mended."""
    positions = file.positions(problem.labels)
    order = np.fromiter(map(positions.get, map(name_key, names), itertools.repeat(-1)), np.int64)
    if not file.mend and (order < 0).any():
        row = int(order.argmin())
        cause = f"there is no city {quoted(str(names[row]))}"
        if alike := [label for label in problem.labels.names if is_label_of(label, names[row])]:
            cause += f"; say which of {listed(alike, 3)} is meant"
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
    return Stated(stops_named(problem, names, file, lines), cost, counts_rows(problem, names))


class RouteReader:
    """Finds the stops in the rows of a saved route."""

    def __init__(self, file: SolutionFile, problem: TSP) -> None:
        self.file, self.problem = file, problem
        self.own, self.names = own_table(problem)
        self.heading = _heading_key(self.own.header[self.names])
        # Repeated names stand in the user's own column, beside the labels that tell them apart.
        self.repeated = _repeated_names(self.own, self.names) if has_names(problem) else None
        self.headings = [self.heading]
        if self.repeated is not None:
            self.headings.append(_heading_key(self.own.header[self.repeated]))
        if aliases := list(problem.labels.aliases):
            self.headings += [
                _heading_key(heading)
                for column, heading in enumerate(self.own.header)
                if self.own.cells(column)[: len(aliases)] == aliases
            ]

    def heads(self, row: Sequence[str]) -> bool:
        """Whether a row is the header."""
        return not set(self.headings).isdisjoint(map(_heading_key, row))

    def column(self, table: Table, heading: str) -> int | None:
        """The first column with this heading."""
        found = (at for at, cell in enumerate(table.header) if _heading_key(cell) == heading)
        return next(found, None)

    def stops(self, table: Table, cost: float | None = None) -> Stated:
        """The stop of each row."""
        by_cells = self.file.mend and not has_names(self.problem)
        if by_cells and (order := _same_rows(self.own, self.names, table)) is not None:
            return Stated(order, cost)
        found = (self.column(table, heading) for heading in self.headings)
        names = table.cells(next((column for column in found if column is not None), 0))
        if self.repeated is not None or (self.file.mend and len(set(names)) < len(names)):
            names = self._by_their_cells(names, table)
        return named_route(self.problem, names, cost, self.file, table.lines)

    def _by_their_cells(self, names: list[Any], table: Table) -> list[Any]:
        """The label of each row, since `Bakery (2)` is another order once the first is deleted."""
        labels, positions = self.problem.labels.names, self.file.positions(self.problem.labels)
        stated = [positions.get(name_key(name)) for name in names]
        name_column = self.names if self.repeated is None else self.repeated
        own_rows, rows = _shared_cells(self.own, self.names, name_column, table)
        alike = defaultdict(list)
        for at, cells in enumerate(own_rows):
            alike[cells].append(at)
        stems = list(map(name_key, self.own.cells(name_column)))
        found: dict[int, int] = {}
        for row, (cells, position) in enumerate(zip(rows, stated, strict=True)):
            same = alike.get(cells, [])
            if position is not None and own_rows[position] == cells:
                found[row] = position
            elif len(same) == 1 and (position is None or stems[position] == stems[same[0]]):
                found[row] = same[0]
        taken = set(found.values())
        if counts_rows(self.problem, names) and len(own_rows[0]) > 1:
            stated = [None] * len(names)  # The number of a row that is gone is now another's.
        for row, cells in enumerate(rows if self.file.mend else ()):
            if row not in found:
                # An empty row of cells is like every other, and so says nothing.
                same = alike.get(cells, []) if len(cells) > 1 else []
                free = (at for at in (*same, stated[row]) if at is not None)
                found[row] = next((at for at in free if at not in taken), -1)
                taken.add(found[row])
        label_of = {row: labels[at] if at >= 0 else "" for row, at in found.items()}
        return [label_of.get(row, name) for row, name in enumerate(names)]


def _repeated_names(own: Table, labels: int) -> int | None:
    """The column that the labels were made of, if they are not its very cells."""
    names = own.cells(labels)
    for column in range(len(own.header)):
        cells = own.cells(column)
        if cells != names and all(map(is_label_of, names, cells)):
            return column
    return None


def _shared_cells(
    own: Table, labels: int, names: int, route: Table
) -> tuple[list[tuple[Any, ...]], list[tuple[Any, ...]]]:
    """The rows of both tables, in the column of names and the others that have mostly stayed."""
    ours, theirs = [[""] * len(own)], [[""] * len(route)]  # They may share no column.
    for column, heading in enumerate(own.header):
        if heading in route.header and (column != labels or column == names):
            new = list(map(_comparable, own.cells(column)))
            old = list(map(_comparable, route.cells(route.header.index(heading))))
            if column == names or 2 * sum(map(set(new).__contains__, old)) >= len(old):
                ours.append(new)
                theirs.append(old)
    return list(zip(*ours, strict=True)), list(zip(*theirs, strict=True))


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
