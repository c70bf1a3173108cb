"""Where each vehicle of a table's fleet starts and ends."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nnopt.errors import InputError
from nnopt.formats.fleets.places import Places, Point, point_in
from nnopt.problems.routing.vehicles import Vehicle
from nnopt.tables.cargo import row_named
from nnopt.tables.depots import Rows
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.names import key
from nnopt.tables.times import time_of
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
        row = self._named(spot.name) if spot.name else None
        if point is None:
            if row is None and side == "end" and key(spot.name) in _NO_END:
                return None
            if row is None and time_of(spot.name):
                cause = f"the {side} {spot.name!r} is not the name of a stop"
                raise InputError(f"{cause}; head a time 'shift {side}'")
            return self.named(spot.name, "Base")
        if row is None or row >= len(self.rows.labels):  # Two drivers' homes may both be Home.
            return self._name(self._at(point, spot.name or "Base"))
        if row not in self.places.rows_at(point):
            raise InputError(f"the {side} {spot.name!r} has other coordinates among the stops")
        return self._without_order(row)

    def named(self, given: Any, noun: str) -> Any:
        """The name of the base at a stop, at a place of the matrix or at a point."""
        row = self._row(given, noun)
        return self._name(row) if row == self.depot else self._without_order(row)

    def placed(self, fleet: Sequence[Vehicle]) -> list[Vehicle]:
        """The vehicles with a start each. Bases that none uses get a type without vehicles."""
        options, has_own = self.options, any(vehicle.start is not None for vehicle in fleet)
        starts = [] if self.depot is None else [self._name(self.depot)]
        homeless = [vehicle for vehicle in fleet if vehicle.start is None and vehicle.count != 0]
        if homeless and not starts:
            rows = self.rows.homes(options, homeless[0].name, self.places.spare_places())
            starts = list(map(self._without_order, rows))
        end = _ITS_START if options.closed is not False else None
        end = end if options.end is None else self.named(options.end, "End")
        if len(starts) > 1:  # Each depot gets as many as pay, and numbers its own.
            fleet = [replace(fleet[0], start=start, name=f"{start} vehicle") for start in starts]
        placed = [
            replace(vehicle, start=start, end=end if vehicle.end is _ITS_START else vehicle.end)
            for vehicle in fleet
            for start in (starts if vehicle.start is None else [vehicle.start])
        ]
        position = self.places.labels.position
        ends = {name for one in placed for name in (one.start, one.end)} - {None, _ITS_START}
        used, homes = set(map(position, ends)), set(map(position, starts))
        idle = sorted(homes - used) + self.rows.idle_bases(used | homes, has_own, options)
        return placed + [Vehicle(start=self._name(row), count=0) for row in idle]

    def _without_order(self, row: int) -> Any:
        """The name of a row, or of a new one at its place, since a load there is still an order."""
        rows = self.rows
        if row >= len(rows.labels) or not rows.is_loaded[row] or rows.is_depot(row):
            return self._name(row)
        if row not in self._twins:
            name = f"{self._name(row)} (base)"
            self._twins[row] = self.places.add_twin(row, name, has_order=False)
        return self._name(self._twins[row])

    def _name(self, row: int) -> Any:
        return self.places.labels.names[row]

    def _row(self, given: Any, noun: str) -> int:
        row, point = self._named(given), point_in(given)
        if row is None and point is not None:
            return self._at(point, noun)
        # An unknown name is refused there, with a similar one if there is any.
        return row_named(self.places.labels, given) if row is None else row

    def _named(self, name: Any) -> int | None:
        """The row with a name, or one at the matrix's place of that name.

        Orders may be numbered as the places are, and then the place is meant.
        """
        row, there = self.places.row_named(name), self.places.rows_at_place(name)
        if there is None or (row is not None and not self._is_order(row)):
            return row
        if row in there and (row == 0 or self.rows.is_called_base(row)):
            return row  # Its load may be the depot's whole stock.
        free = [row for row in there if not self._is_order(row)]
        return free[0] if free else self.places.add_base(str(name), None)

    def _is_order(self, row: int) -> bool:
        stated = len(self.rows.labels)
        return row < stated and row not in self.rows.depots and not self.rows.may_be_base(row)

    def _at(self, point: Point, name: str) -> int:
        """The row at a point that is no order, or else a new one."""
        free = [row for row in self.places.rows_at(point) if not self._is_order(row)]
        return free[0] if free else self.places.add_base(name, point)
