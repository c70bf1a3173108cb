"""Vehicles as users describe them, and the fleet as solvers take it."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.problems.routing.amounts import Words, amounts
from nnopt.runtime.arrays import Floats, Integers
from nnopt.tables.labels import Labels

NO_END = -1  # in `Fleet.end`: the route ends at its last stop
MAX_VEHICLES = 10_000_000


class _Default(Enum):
    START = "where it starts"


@dataclass(frozen=True)
class Vehicle:
    """One vehicle, or several alike. Each drives at most one route.

    Attributes:
        capacity: The most that it holds: a number, or one for each dimension of the demands. By
            default the problem's `capacity`.
        start: The place that it leaves from, given as `depot` is. By default the depot.
        end: The place that it ends at. By default its start. None ends the route at its last stop.
        shift: The earliest time at which it may begin, and the latest by which it must have ended.
        max_duration: The most time from beginning to end, with service and waiting. The vehicle
            begins as late as helps, so only waiting that the windows force counts.
        fixed_cost: What using it costs, in units of distance.
        count: How many there are. None is as many as pay.
        name: What outputs call it. By default vehicles are "vehicle 1", "vehicle 2" and so on.
    """

    capacity: float | Sequence[float] | None = None
    start: Hashable | None = None
    end: Hashable | None = _Default.START
    shift: tuple[float | None, float | None] | None = None
    max_duration: float | None = None
    fixed_cost: float = 0
    count: int | None = 1
    name: str | None = None


class Fleet(NamedTuple):
    """The vehicles, with a row for each type. Vehicles that differ only in name share a type.

    A missing limit is inf. The times combine a shift with the windows of its depots. The fields
    follow the row in `build_fleet`, and `type_of` stays last, since the hash leaves it out.
    """

    capacity: Floats  # (types, dimensions)
    start: Integers
    end: Integers  # or NO_END
    earliest: Floats  # when service may begin at the start
    latest_start: Floats  # by when it must
    latest: Floats  # by when the vehicle must reach its end, or without one, finish its last stop
    max_duration: Floats
    fixed_cost: Floats
    available: Integers  # how many there are; "as many as pay" is one for each place
    type_of: Integers  # the type of each vehicle, in the order in which they were given


def as_vehicles(vehicles: Any) -> list[Vehicle]:
    """Return the argument `vehicles` as a list: it may also be None, a number or one `Vehicle`."""
    if isinstance(vehicles, Vehicle):
        return [vehicles]
    if not isinstance(vehicles, Iterable):
        return [Vehicle(count=None if vehicles is None else whole_number("vehicles", vehicles, 1))]
    listed = list(vehicles)
    if not listed or not all(isinstance(vehicle, Vehicle) for vehicle in listed):
        raise InputError(
            f"vehicles must be a number or a list of nnopt.Vehicle, not {vehicles!r:.60}"
        )
    return listed


def ends_of(vehicle: Vehicle, depot: int, labels: Labels) -> tuple[int, int]:
    """Return the positions of a vehicle's start and end."""
    start = depot if vehicle.start is None else labels.position_or_index(vehicle.start)
    if vehicle.end is _Default.START:
        return start, start
    return start, NO_END if vehicle.end is None else labels.position_or_index(vehicle.end)


def build_fleet(
    vehicles: list[Vehicle],
    ends: list[tuple[int, int]],
    capacity: Any,
    dimensions: int,
    windows: Floats,
    time: Words,
) -> tuple[Fleet, dict[int, str]]:
    """Return the fleet, and the names of the vehicles that have one."""
    types: dict[tuple[Any, ...], int] = {}
    type_of: list[int] = []
    names = {}
    for vehicle, (start, end) in zip(vehicles, ends, strict=True):
        count = len(windows) if vehicle.count is None else whole_number("count", vehicle.count)
        if len(type_of) + count > MAX_VEHICLES:
            raise InputError(f"there are too many vehicles: the limit is {MAX_VEHICLES:,}")
        holds = _capacity(capacity if vehicle.capacity is None else vehicle.capacity, dimensions)
        row = (
            holds,
            start,
            end,
            *working_hours(vehicle, start, end, windows, time),
            *_duration_and_cost(vehicle),
        )
        for number in range(count if vehicle.name is not None else 0):
            suffix = "" if vehicle.count == 1 else f" {number + 1}"
            names[len(type_of) + number] = f"{vehicle.name}{suffix}"
        if count:
            type_of += [types.setdefault(row, len(types))] * count
    if not types:
        raise InputError("there are no vehicles")
    _check_names(names, len(type_of))
    columns = [np.array(column) for column in zip(*types, strict=True)]
    return Fleet._make([*columns, np.bincount(type_of), np.array(type_of)]), names


def numbered(name: str) -> int | None:
    """Return the number of the vehicle that has this name by default, if any does."""
    found = re.fullmatch("vehicle ([1-9][0-9]{0,8})", name)
    return int(found[1]) - 1 if found else None


def _check_names(names: dict[int, str], vehicles: int) -> None:
    for name, count in Counter(names.values()).items():
        namesake = numbered(name)
        if count > 1 or (namesake is not None and namesake < vehicles and namesake not in names):
            raise InputError(f"two vehicles are named {name!r:.60}")


def _capacity(capacity: Any, dimensions: int) -> tuple[float, ...]:
    if capacity is None:
        return (math.inf,) * dimensions
    holds = np.atleast_1d(amounts(capacity, "a capacity", math.inf, unlimited=True))
    if holds.shape != (dimensions,):
        raise InputError(
            f"the capacity {capacity!r:.60} must have one number for each dimension of the "
            f"demands, which have {dimensions}; for vehicles that differ, list nnopt.Vehicle"
        )
    return tuple(holds.tolist())


def working_hours(
    vehicle: Vehicle, start: int, end: int, windows: Floats, time: Words
) -> tuple[float, float, float]:
    """Return a vehicle's `earliest`, `latest_start` and `latest`."""
    given: Any = (None, None) if vehicle.shift is None else vehicle.shift
    if np.shape(given) != (2,):
        raise InputError(f"a shift is a pair of times, not {given!r:.60}")
    begins, ends = amounts(given, "a shift's time", [0, math.inf], unlimited=True)
    earliest = max(begins, windows[start, 0])
    latest = ends if end == NO_END else min(ends, windows[end, 1])
    latest_start = min(latest, windows[start, 1])
    if earliest > latest_start or earliest == math.inf:
        raise InputError(
            f"a vehicle may not begin before {time(earliest)} nor after {time(latest_start)}; "
            "check its shift and the time windows of its depots"
        )
    return earliest, latest_start, latest


def _duration_and_cost(vehicle: Vehicle) -> tuple[float, float]:
    duration = amounts(vehicle.max_duration, "max_duration", math.inf, unlimited=True)
    cost = amounts(vehicle.fixed_cost, "fixed_cost", 0)
    if duration.ndim or cost.ndim:
        raise InputError("max_duration and fixed_cost are one number for each vehicle")
    return float(duration), float(cost)
