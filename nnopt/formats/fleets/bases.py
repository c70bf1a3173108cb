"""Where each vehicle of a table's fleet starts and ends."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nnopt.errors import InputError
from nnopt.formats.fleets.places import Places, Point, point_in
from nnopt.problems.routing.vehicles import Vehicle
from nnopt.tables.depots import Rows
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.names import key
from nnopt.tables.vehicles import Spot

_NO_END = {"open", "none", "anywhere"}
_ITS_START = Vehicle().end


class Bases:
    """Turns what is said of a start or an end into the name of a row that holds no order.

    `depot` is that option, unless it gave a table of depots, whose rows `rows` already has.
    """

    def __init__(self, places: Places, rows: Rows, depot: Any, options: FleetOptions) -> None:
        self.places, self.rows, self.options = places, rows, options
        self._twins: dict[int, int] = {}
        self.depot = None if depot is None else self._row(depot, "Depot")

    def of_spot(self, spot: Spot, side: str) -> Any:
        """The name of a place in a table of vehicles, or None for an open end."""
        point: Point | None = spot.point
        if point is not None and not self.places.in_degrees:
            if not spot.is_flat and self.places.points is not None:
                raise InputError(f"the {side} is in degrees, but the stops are not")
            point = point[::-1]
        row = self.places.row_named(spot.name) if spot.name else None
        if row is None and point is None and side == "end" and key(spot.name) in _NO_END:
            return None
        if row is not None and point is not None and row not in self.places.rows_at(point):
            raise InputError(f"the {side} {spot.name!r} has other coordinates among the stops")
        if row is None and point is not None:
            return self._name(self._at(point, spot.name or "Base"))
        return self.named(spot.name, "Base")

    def named(self, given: Any, noun: str) -> Any:
        """The name of a stop, a place of the matrix or a point. A load there stays an order."""
        row = self._row(given, noun)
        is_stated = row < len(self.rows.labels)
        if is_stated and self.rows.is_loaded[row] and row != self.depot:
            if row not in self._twins and not self.rows.is_depot(row):
                self._twins[row] = self.places.add_twin(row, f"{self._name(row)} (base)", False)
            row = self._twins.get(row, row)
        return self._name(row)

    def placed(self, fleet: Sequence[Vehicle]) -> list[Vehicle]:
        """The vehicles with a start each. Bases that none uses get a type without vehicles."""
        options, has_own = self.options, any(vehicle.start is not None for vehicle in fleet)
        homes = [] if self.depot is None else [self.depot]
        if not homes and any(vehicle.start is None and vehicle.count != 0 for vehicle in fleet):
            homes = self.rows.homes(options)
        starts = [self._name(row) for row in homes]
        end = _ITS_START if options.closed is not False else None
        end = end if options.end is None else self.named(options.end, "End")
        placed = [
            replace(vehicle, start=start, end=end if vehicle.end is _ITS_START else vehicle.end)
            for vehicle in fleet
            for start in (starts if vehicle.start is None else [vehicle.start])
        ]
        names = {name for one in placed for name in (one.start, one.end)} - {None, _ITS_START}
        used = {*homes, *map(self.places.labels.position, names)}
        idle = [*sorted(set(homes) - set(map(self._start, placed)))]
        idle += self.rows.idle_bases(used, has_own, options)
        return placed + [Vehicle(start=self._name(row), count=0) for row in idle]

    def _start(self, vehicle: Vehicle) -> int:
        return self.places.labels.position(vehicle.start)

    def _name(self, row: int) -> Any:
        return self.places.labels.names[row]

    def _row(self, given: Any, noun: str) -> int:
        row, point = self.places.row_named(given), point_in(given)
        if row is None and point is not None:
            return self._at(point, noun)
        if row is None:
            self.places.labels.named(str(given))  # This refuses it, and suggests a similar name.
        assert row is not None
        return row

    def _at(self, point: Point, name: str) -> int:
        """The row at a point that is no order, or else a new one."""
        stated = len(self.rows.labels)
        for row in self.places.rows_at(point):
            if row >= stated or row in self.rows.depots or self.rows.may_be_base(row):
                return row
        return self.places.add_base(name, point)
