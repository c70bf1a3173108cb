"""The rows of a fleet's table, and those that it gains: depots, bases, and parts of orders."""

import contextlib
import copy
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.sheets.table_places import Costed
from nnopt.formats.sheets.waypoints import check_snapping, waypoint_of
from nnopt.formats.sheets.workbook import cell_text
from nnopt.geometry.distance import distances, point_metric
from nnopt.problems.tour.problem import TSP
from nnopt.tables.cargo import row_named
from nnopt.tables.columns import announced
from nnopt.tables.coordinates import find_axes
from nnopt.tables.headings import has_coordinates, name_columns
from nnopt.tables.labels import Aliased, Labels
from nnopt.tables.names import key, name_column
from nnopt.tables.options import Options, listed, undecided
from nnopt.tables.roles import STOP_ROLES, TIMES
from nnopt.tables.sheet import Sheet, Waypoints
from nnopt.tables.stops import located
from nnopt.tables.table import Table, is_number
from nnopt.tables.units import KILOMETRES, MINUTES, unit_in

Point = Sequence[float]  # in the order of the stops' own coordinates
NO_ORDER = -1  # in `Places.origin`
_SAME_PLACE_KM = 0.05  # between two statements of one place, which may be rounded
_KM_A_DEGREE = 111  # of latitude
_SAMPLE = 1000  # stops that show where all of them lie
_FAR = 10  # times the stops' own width; a base further off than this is in doubt


@dataclass(frozen=True)
class _Grown(Table):
    """A table whose last rows stand elsewhere."""

    sources: dict[int, str] = field(default_factory=dict)

    def place(self, row: int) -> str:
        return self.sources.get(row) or super().place(row)

    def error(self, cause: str, row: int) -> InputError:
        if row in self.sources:
            return InputError(f"{self.place(row)}: {cause}")
        return super().error(cause, row)


class Places:
    """Stops to which rows can be added, each with its coordinates or its place in the matrices.

    Attributes:
        table, labels: As they stand now.
        own: What the columns hold that name and locate the rows.
        origin: For each row, the one that states its order: itself, another, or `NO_ORDER`.
    """

    def __init__(self, stops: Costed, durations: Costed | None, options: Options) -> None:
        places = stops.places
        self.stops, self.durations, self.options = stops, durations, options
        self.table: Table = places.source
        self.labels, self.own = copy.copy(places.labels), stops.columns
        self.labels.noun = "stop"
        self.origin = list(range(places.size))
        self.in_degrees = "latitude" in self.own.values() or places.metric.on_sphere
        self.in_degrees |= bool(places.layout and places.layout.geographic)
        self.points = places.points
        if self.points is None and places.layout is not None:
            self.points = places.layout.points
        costs = [one for one in (stops, durations) if one and one.places.points is None]
        self._matrices = [one.whole or one.places for one in costs]
        self._waypoints = [one.waypoints for one in costs]
        self._rows = [list(one.rows if one.whole else self.origin) for one in costs]
        self._depot_ids: dict[str, int] = {}  # by which vehicles may name listed depots
        self._is_changed = False

    def for_all_rows(self, values: NDArray[Any], blank: Any) -> NDArray[Any]:
        """Values of the stated rows, for all rows."""
        return np.insert(values, len(values), blank, axis=0)[self.origin]

    def row_named(self, name: Any) -> int | None:
        """The row of a depot or a stop."""
        if key(name) in self._depot_ids:  # Depots and orders may both be numbered from 1.
            return self._depot_ids[key(name)]
        with contextlib.suppress(InputError):
            return row_named(self.labels, name)
        return None

    def rows_at_place(self, name: Any) -> list[int] | None:
        """The rows at a place of the matrix, or None if it has no such place."""
        place = _row_in(self._matrices[0], [name]) if self._matrices else None
        return None if place is None else [r for r, at in enumerate(self._rows[0]) if at == place]

    def known_names(self) -> list[Any]:
        """All that a vehicle's start may be called: a row, a depot's id, a place of the matrix."""
        named = (matrix.labels.names for matrix in self._matrices[:1])
        places = [name for names in named if not isinstance(names, range) for name in names]
        return [*self.labels.names, *self._depot_ids, *places]

    def spare_places(self) -> list[Any]:
        """The names of the matrix's places at which no row lies."""
        if not self._matrices or isinstance(names := self._matrices[0].labels.names, range):
            return []
        used = set(self._rows[0])
        return [name for place, name in enumerate(names) if place not in used]

    def rows_at(self, point: Point) -> list[int]:
        """The rows that lie at a point."""
        if self.points is None or len(point) != self.points.shape[1]:
            return []
        near = np.flatnonzero(abs(self.points[:, 0] - point[0]) <= _SAME_PLACE_KM / _KM_A_DEGREE)
        apart = self._from(point, self.points[near])
        return near[apart <= _SAME_PLACE_KM * self.in_degrees].tolist()

    def add_twin(self, row: int, name: str, has_order: bool) -> int:
        """Add a row at the place of another, with its cells or without them."""
        kept = range(len(self.table.header)) if has_order else self.own
        cells = {column: self.table.columns[column][row] for column in kept}
        point = None if self.points is None else self.points[row]
        rows = [rows[row] for rows in self._rows]
        return self._add(name, point, rows, cells, row if has_order else NO_ORDER)

    def add_base(self, name: str, point: Point | None, keys: Iterable[Any] = ()) -> int:
        """Add a row without an order. A matrix knows it by `keys`, by its name, or by its point."""
        if point is not None:
            self._check(name, point)
        elif self.stops.places.points is not None:
            raise InputError(f"{name!r} needs coordinates, as the stops have")
        keys, rows = [*keys, name], []
        for matrix, own, waypoints in zip(self._matrices, self._rows, self._waypoints, strict=True):
            row = _row_in(matrix, keys)
            if row is None and point is not None:
                row = self._row_at(name, point, own, waypoints)
            if row is None:
                cause = f"the matrix has no row for {name!r}, by name or by coordinates"
                spare = self.spare_places()
                raise InputError(f"{cause}; no stop lies at {listed(spare, 3)}" if spare else cause)
            if waypoints is not None and not self.options.trust_coordinates:
                check_snapping(waypoints, [row], [name])
            rows.append(row)
        layout = self._matrices[0].layout if rows else None
        point = layout.points[rows[0]] if point is None and layout is not None else point
        cells = self._cells_at(point)
        for column in (column for column, holds in self.own.items() if holds == "place"):
            cells[column] = self._matrices[0].labels.names[rows[0]]
        return self._add(name, point, rows, cells, NO_ORDER)

    def add_depots(self, sheet: Sheet, source: str) -> list[int]:
        """Add the rows of a table of depots, whose other columns join the stops' by their roles."""
        top = sheet.find_header(has_coordinates)
        top = sheet.find_header(name_columns) if top is None else top
        table = sheet.table(top or 0)
        options = sheet.completed(Options(rule=self.options.rule))
        if self.options.coordinate_columns is not None:  # It holds for headings that are alike.
            axes_at = [self._column_of(role) for role in ("latitude", "longitude")]
            headings = [self.table.header[column] for column in axes_at if column is not None]
            if len(headings) == 2 and set(headings) <= set(table.header):
                numbers = [table.header.index(heading) + 1 for heading in headings]
                options = replace(options, coordinate_columns=numbers)
        axes = find_axes(table, options)
        stops = located(table, axes, replace(options, trust_coordinates=True)) if axes else None
        if stops and self.points is not None and stops.geographic != self.in_degrees:
            raise InputError("the depots and the stops have different kinds of coordinates")
        names = name_column(table, axes.columns if axes else ())
        others = [c for c in range(len(table.header)) if c not in (axes.columns if axes else ())]
        places = {key(self.table.header[c]) for c, holds in self.own.items() if holds == "place"}
        ids = [c for c in others if c in name_columns(table.header) or c == names]
        ids += [c for c in others if key(table.header[c]) in places]
        joined = {c: self._column_like(table, c) for c in others if c not in ids}
        spare = [c for c in joined if not announced(table, c, STOP_ROLES)]  # such as a postcode
        units = (stops.unit if stops else None), self.stops.unit
        is_flat = self.stops.places.points is not None and not self.in_degrees
        scale = (
            KILOMETRES[units[0]] / KILOMETRES[units[1]] if is_flat and units[0] and units[1] else 1
        )
        rows = []
        for row in range(len(table)):
            cells = {column: table.cells(column)[row] for column in others}
            name = "Depot" if names is None else str(cells[names])
            point = (stops.points[row] * scale).tolist() if stops else None
            keys = [cells[column] for column in reversed(ids)]
            added = self._same_row(name, point)
            if added is None:
                name = f"Depot {name}" if name in self.labels and is_number(name) else name
                added = self.add_base(name, point, keys + [cells[column] for column in spare])
                self.origin[added] = added
                self._grown().sources[added] = f"{source}, {table.place(row)}"
            stated = {into: cells[c] for c, into in joined.items() if into not in self.own}
            self.write(added, {column: cell for column, cell in stated.items() if cell})
            self._depot_ids |= dict.fromkeys(map(key, keys), added)
            rows.append(added)
        return rows

    def write(self, row: int, cells: Mapping[int, Any]) -> None:
        """Change some cells of a row."""
        columns: Any = self._grown().columns
        for column, cell in cells.items():
            columns[column][row] = cell

    def text_of(self, number: float) -> str:
        """A number as the table would write it."""
        return cell_text(float(number), self.table.usual_decimal)

    def finished(self) -> tuple[Costed, Costed | None]:
        """The stops and their travel times, with every row."""
        if not self._is_changed:
            return self.stops, self.durations
        names, old = Aliased(self.labels.names, self.labels.aliases), self.stops.places
        tours = [
            TSP.from_matrix(matrix.metric.data[np.ix_(rows, rows)], labels=names, symmetric=False)
            for matrix, rows in zip(self._matrices, self._rows, strict=True)
        ]
        if old.points is not None:
            tours.insert(0, TSP.from_points(self.points, old.rule, labels=names))
        elif old.layout is not None and self.points is not None:
            tours[0].layout = old.layout._replace(points=self.points)
        stops = replace(tours[0], source=self.table, reading=old.reading)
        durations = self.durations._replace(places=tours[1]) if self.durations else None
        return self.stops._replace(places=stops), durations

    def _grown(self) -> _Grown:
        """The table, with columns of its own that can be written to."""
        if not isinstance(self.table, _Grown):
            table, copied = self.table, dict(vars(self.table))
            copied["header"] = list(table.header)
            copied["columns"] = [table.cells(column) for column in range(len(table.header))]
            self.table = _Grown(**copied)
            self._is_changed = True
        return self.table

    def _add(
        self, name: str, point: Any, rows: list[int], cells: Mapping[int, Any], origin: int
    ) -> int:
        row, fresh, count = len(self.labels), name, 1
        while fresh in self.labels:
            fresh = f"{name} {(count := count + 1)}"
        names = Aliased([*self.labels.names, fresh], self.labels.aliases)
        self.labels = Labels(names, noun=self.labels.noun)
        self.origin.append(origin)
        for own, place in zip(self._rows, rows, strict=True):
            own.append(place)
        if self.points is not None:  # A depot that only a matrix knows is drawn amid the stops.
            self.points = np.vstack([self.points, self.points.mean(0) if point is None else point])
        table: Any = self._grown()
        table.sources[row] = repr(fresh)
        for column in table.columns:
            column.append("")
        self.write(row, {**cells, **{c: fresh for c, holds in self.own.items() if holds == "name"}})
        return row

    def _column_of(self, holds: str) -> int | None:
        return next((column for column, own in self.own.items() if own == holds), None)

    def _same_row(self, name: str, point: Point | None) -> int | None:
        """The stop that a depot's row repeats, by its name and its place."""
        row = self.labels.position(name) if name in self.labels else None
        return row if point is None or row in self.rows_at(point) else None

    def _column_like(self, depots: Table, column: int) -> int:
        """The stops' column with that heading, or for times that role; or else a new one."""
        table, heading = self._grown(), depots.header[column]
        role = announced(depots, column, STOP_ROLES)
        for own, other in enumerate(table.header):
            has_role = role and role.unit in TIMES and announced(table, own, STOP_ROLES) is role
            units = {MINUTES[unit_in(text, MINUTES) or "min"] for text in (other, heading)}
            if key(other) == key(heading) or (has_role and len(units) == 1):
                return own
        table.header.append(heading)
        table.columns.append([""] * len(table))
        return len(table.header) - 1

    def _cells_at(self, point: Any) -> dict[int, Any]:
        if point is None:
            return {}
        axes = dict(zip(("latitude", "longitude") if self.in_degrees else "xyz", point))  # noqa: B905
        return {c: self.text_of(axes[holds]) for c, holds in self.own.items() if holds in axes}

    def _from(self, point: Point, points: NDArray[np.float64]) -> NDArray[np.float64]:
        rule = "haversine" if self.in_degrees else "euclidean"
        metric = point_metric(np.vstack([point, points]), rule)
        return distances(metric, 0, np.arange(1, len(points) + 1))

    def _row_at(
        self, name: str, point: Point, rows: list[int], waypoints: Waypoints | None
    ) -> int | None:
        """The row of a matrix at a point: that of its waypoint, or else of a stop there."""
        row, trust = None, self.options.trust_coordinates
        if waypoints is not None:
            row = waypoint_of(name, point, self.in_degrees, waypoints, rows, trust)
        return next((rows[same] for same in self.rows_at(point)), None) if row is None else row

    def _check(self, name: str, point: Point) -> None:
        """Refuse coordinates that cannot be right, and ask about those that are hardly."""
        shown = f"{name!r} at {', '.join(f'{value:g}' for value in point)}"
        if self.points is None:
            return
        if len(point) != self.points.shape[1]:
            raise InputError(f"{shown} needs {self.points.shape[1]} coordinates, as the stops have")
        if self.in_degrees and (abs(point[0]) > 90 or abs(point[1]) > 360):
            raise InputError(f"{shown} is out of range; write the latitude first")
        stops = self.points[:: len(self.points) // _SAMPLE + 1]
        width = self._from(stops.min(axis=0), stops.max(axis=0)[None])[0]
        apart, swapped = (self._from(one, stops).min() for one in (point, point[::-1]))
        in_other_unit = not self.in_degrees and apart > _FAR**2 * width
        is_odd = apart > _FAR * swapped or not any(point) or in_other_unit
        if is_odd and apart > _FAR * width > 0 and not self.options.trust_coordinates:
            cause = f"{shown} is far from the stops, so its coordinates may be wrong or swapped"
            raise undecided(cause, [("a base that is really there", {"trust_coordinates": True})])


def _row_in(matrix: TSP, keys: Sequence[Any]) -> int | None:
    """The row of a matrix that has one of these names. Rows that are only counted have none."""
    if isinstance(matrix.labels.names, range):
        return None
    rows = {key(name): row for row, name in enumerate(matrix.labels.names)}
    return next((rows[key(name)] for name in keys if key(name) in rows), None)


def point_in(value: Any) -> list[float] | None:
    """The coordinates in `47.07,15.44` or in a pair of numbers."""
    text = ",".join(map(str, value)) if isinstance(value, tuple | list | np.ndarray) else str(value)
    parts = re.split(r"\s*[,;]\s*|\s+", text.strip(" ()[]"))
    is_point = len(parts) in (2, 3) and all(re.fullmatch(r"[-+]?\d*\.?\d+", p) for p in parts)
    return list(map(float, parts)) if is_point else None
