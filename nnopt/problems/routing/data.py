"""What a routing problem holds, and what follows from that without any plan."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.errors import InputError
from nnopt.geometry.distance import Metric
from nnopt.problems.base import Problem
from nnopt.problems.routing.forbidden import with_guessed_legs
from nnopt.problems.routing.stops import Loads
from nnopt.problems.routing.vehicles import MAX_VEHICLES, Fleet, numbered
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.arrays import Floats, Integers
from nnopt.tables.clock import Clock
from nnopt.tables.labels import Labels


@dataclass(eq=False, repr=False)
class RoutingData(Problem):
    """The attributes of `Routing`, which describes them."""

    places: TSP
    labels: Labels
    metric: Metric
    durations: Metric
    speed: float
    goal: str
    fleet: Fleet
    vehicle_names: dict[int, str]
    depots: Integers
    stops: Integers
    loads: Loads
    time_windows: Floats
    service_times: Floats
    precedences: Integers
    group: Integers
    prizes: Floats
    required: NDArray[np.bool_]
    clock: Clock | None = None
    load_names: Sequence[str] = ()
    name: str | None = None
    reading: str | None = None
    impossible: dict[int, str] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of places, depots included."""
        return len(self.labels)

    @property
    def timed(self) -> bool:
        """Whether any window, shift or longest duration limits the routes."""
        limits = self.time_windows[self.stops, 1], self.fleet.latest, self.fleet.max_duration
        return any(np.isfinite(limit).any() for limit in limits)

    @cached_property
    def integral(self) -> bool:
        """Whether the distances, fixed costs and prizes are all whole numbers."""
        costs = np.append(self.fleet.fixed_cost, self.prizes)
        return self.places.integral and bool((costs == np.floor(costs)).all())

    @cached_property
    def symmetric(self) -> bool:
        """Whether each leg is as long as the way back, and allowed if that is."""
        if self.durations is self.metric or self.metric.has_points:
            return self.places.symmetric
        return self.places.symmetric and np.array_equal(self.metric.data, self.metric.data.T)

    @cached_property
    def guessed_metric(self) -> Metric | None:
        """The distances with a guess for each forbidden leg, or None if no leg is forbidden."""
        if self.metric.has_points or self.metric.data.max() < np.inf:
            return None
        return with_guessed_legs(self.metric)

    def without_impossible(self) -> Self:
        """Return the problem that remains to be solved, in which places keep their positions."""
        if not self.impossible:
            return self
        rest, possible = copy.copy(self), ~np.isin(np.arange(self.size), list(self.impossible))
        rest.stops = self.stops[possible[self.stops]]
        rest.precedences = self.precedences[possible[self.precedences[:, 0]]]
        rest.required, rest.impossible = self.required & possible, {}
        return rest

    def types(self, vehicles: ArrayLike) -> Integers:
        """Return each vehicle's row in `fleet`. One beyond the fleet counts as its last."""
        return self.fleet.type_of.take(np.asarray(vehicles, np.int64), mode="clip")

    def vehicle_name(self, vehicle: int) -> str:
        """Return what outputs call the vehicle with this number, counted from 0."""
        return self.vehicle_names.get(vehicle, f"vehicle {vehicle + 1}")

    def vehicle_number(self, name: Any) -> int:
        """Return the number of a vehicle given by name or by number, or raise `InputError`."""
        is_number = isinstance(name, int | np.integer) and 0 <= name < MAX_VEHICLES
        number = self._numbers.get(str(name), int(name) if is_number else numbered(str(name)))
        if number is None:
            raise InputError(f"there is no vehicle {name!r:.60}")
        return number

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: vehicle for vehicle, name in self.vehicle_names.items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Some ways of pickling give read-only arrays, for which every kernel would compile anew.
        is_frozen = not state["stops"].flags.writeable or not state["metric"].data.flags.writeable
        vars(self).update(copy.deepcopy(state) if is_frozen else state)
