"""Vehicle routing: a fleet serves stops within capacities, time windows and precedences."""

import copy
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.geometry.distance import TRUNCATED
from nnopt.problems.base import Listing, Solution, Violation
from nnopt.problems.routing.building import tasks_of, travel_of
from nnopt.problems.routing.data import RoutingData
from nnopt.problems.routing.identity import content_hash, description
from nnopt.problems.routing.plans import Routes, drivers_of, joined, plan_of, read_plan
from nnopt.problems.routing.reach import impossible_stops
from nnopt.problems.routing.schedule import Schedule, schedules_of, visits_of
from nnopt.problems.routing.violations import UNSERVED, faults_of, violations_of
from nnopt.problems.tour.problem import TSP
from nnopt.tables.clock import Clock


class Routing(RoutingData):
    """Serve stops with a fleet, at the least cost. Build one with a `from_` method.

    A place is a depot if a vehicle starts or ends there, and otherwise a stop. A vehicle that
    serves no stop stays where it is and costs nothing. A time or a load may pass its limit by
    1e-11 of that limit, which absorbs the rounding of sums.

    A solution lists each route in turn: `-1 - vehicle`, then the positions of its stops. `routes`
    and `schedule` read it. Arrays have a row for each place, and hold positions, never names.

    Attributes:
        places: The same places as a tour, with their coordinates, layout and source.
        labels: The places' names.
        metric: The distances, in the form that kernels take. A leg of inf is forbidden.
        durations: The travel times, before they are divided by `speed`. Often `metric` itself.
        goal: "total" or "longest".
        fleet: The vehicles' types.
        vehicle_names: The names that were given, by the vehicle's number.
        depots, stops: The positions of each, in order.
        loads: What each stop does to the load.
        time_windows: The earliest and the latest time at which service may begin.
        service_times: How long it takes. At a depot it counts when a route begins there.
        precedences: The (k, 2) pairs of stops, each before and after.
        group: The lowest position among the stops that precedences link with each.
        prizes: What leaving a stop out costs. It is 0 where the stop is required.
        required: Whether a place must be served. No depot is.
        impossible: Why no vehicle can serve some required stops, by position. See `partial`.
        clock: How times are shown, if they are minutes that were typed as times of day.
        load_names: What messages call each dimension of the loads, if they have names.
    """

    objective_name = "cost"
    solution_name = "plan"

    @classmethod
    def from_points(
        cls,
        points: Any,
        metric: str | None = None,
        *,
        labels: Iterable[Hashable] | None = None,
        name_column: Hashable | None = None,
        coordinate_columns: Sequence[Hashable] | None = None,
        trust_coordinates: bool = False,
        **fleet: Any,
    ) -> "Routing":
        """Build a problem from coordinates, without a matrix.

        Args:
            points, metric, labels, name_column, coordinate_columns, trust_coordinates: As for
                `TSP.from_points`. The metric is "euclidean" by default, and "truncated" cuts that
                off after one decimal.
            **fleet: As for `from_places`, which also lists the errors.
        """
        places = TSP.from_points(
            points,
            metric,
            labels=labels,
            name_column=name_column,
            coordinate_columns=coordinate_columns,
            trust_coordinates=trust_coordinates,
        )
        return cls.from_places(places, **fleet)

    @classmethod
    def from_matrix(
        cls,
        distances: Any,
        durations: Any = None,
        *,
        labels: Iterable[Hashable] | None = None,
        symmetric: bool | None = None,
        **fleet: Any,
    ) -> "Routing":
        """Build a problem from distances, which may be one-way.

        Args:
            distances, labels, symmetric: As for `TSP.from_matrix`. No distance may be negative.
            durations, **fleet: As for `from_places`, which also lists the errors.
        """
        places = TSP.from_matrix(distances, labels=labels, symmetric=symmetric)
        return cls.from_places(places, durations, **fleet)

    @classmethod
    def from_places(
        cls,
        places: TSP,
        durations: Any = None,
        *,
        speed: float | None = None,
        objective: str = "total",
        clock: Clock | None = None,
        partial: bool = False,
        **fleet: Any,
    ) -> "Routing":
        """Build a problem on the cities and distances of a tour, such as a road graph's.

        A place is given by its name, or by its position if the names are not numbers. Values for
        each place are an array with a row for the depots too, a dict by name, or one number.

        Args:
            places: The places and their distances.
            durations: A matrix of travel times. By default they are the distances over `speed`.
            speed: Distance for each unit of time; by default 1.
            objective: "total" adds up the routes' distances, and "longest" takes the largest.
                Both add the fixed costs of the vehicles in use and the prizes of stops left out.
            clock: Words times, which are then minutes, as times of day.
            partial: Whether a required stop that no vehicle can serve is left out, with the stops
                that are linked to it, instead of refused. No plan is then feasible.
            depot: Where vehicles start and end unless they say otherwise; by default the first.
            vehicles: None for as many as pay, a number, or a list of `Vehicle`.
            capacity: What a vehicle holds: a number, or one for each column of the demands.
            demands: What is loaded at the start for each stop. A negative demand instead unloads
                the positive demands of stops that precede it, which are then loaded there.
            pickups: What is loaded at each stop, and stays aboard to the end.
            time_windows: When service may begin, as (earliest, latest). An early vehicle waits. A
                depot's window bounds when routes begin and end there. Time starts at 0.
            service_times: How long each stop takes. A depot's own entry is for loading.
            precedences: Pairs (before, after), or (pickup, delivery, load). Stops that they link,
                directly or not, are all served by one vehicle or all left out.
            prizes: What is lost by leaving each stop out. None, NaN or inf makes a stop required,
                and with it those that are linked to it.

        Raises:
            InputError: A value is out of range or of the wrong shape, the precedences form a
                cycle, or a required stop is beyond every vehicle and `partial` is not set.
        """
        if objective not in ("total", "longest"):
            raise InputError(f'objective must be "total" or "longest", not {objective!r}')
        if partial not in (True, False):
            raise InputError(f"partial must be True or False, not {partial!r}")
        labels = copy.copy(places.labels)
        labels.noun = "stop"
        travel = travel_of(places, durations, speed)
        problem = cls(
            places, labels, *travel, objective, clock=clock, **tasks_of(labels, clock, **fleet)
        )
        problem.name, problem.reading = places.name, places.reading
        problem.impossible = impossible_stops(problem, partial)
        return problem

    def solution_of(
        self,
        routes: Sequence[Any],
        vehicles: Iterable[int] | None = None,
        *,
        types: Iterable[int] | None = None,
    ) -> Solution:
        """Return the solution array of some routes, unchecked. Empty routes are dropped.

        Args:
            routes: The positions of each route's stops.
            vehicles: The number of each route's vehicle; by default 0, 1, 2 and so on.
            types: Instead, each route's row in `fleet`. It gets the first free vehicle of its type.
        """
        if types is not None:
            vehicles = drivers_of(routes, types, self.fleet.type_of)
        return joined(routes, range(len(routes)) if vehicles is None else vehicles)

    def as_solution(self, answer: Any) -> Solution:
        """Convert a plan to a solution array.

        Args:
            answer: A solution array; a dict of routes by vehicle, as `labeled` gives; a list of
                routes, for the vehicles in order; or a single route. Routes hold positions or
                names, and may include their own start and end.

        Raises:
            InputError: The answer has none of these forms, or a stop or vehicle is unknown.
        """
        return read_plan(self, answer)

    def routes(self, solution: Any) -> Routes:
        """Return the stops' positions for each vehicle in use. `.vehicles` says who drives each."""
        return plan_of(self.as_solution(solution)).routes()

    def unserved(self, solution: Any) -> list[int]:
        """Return the positions of the stops that a plan leaves out, optional or not."""
        return np.setdiff1d(self.stops, self.as_solution(solution)).tolist()

    def schedule(self, solution: Any) -> list[Schedule]:
        """Return the times, loads and distances of each vehicle in use."""
        return schedules_of(self, plan_of(self.as_solution(solution)))

    def objective(self, solution: Solution) -> float:
        """Return the total or longest distance, plus the fixed costs and the prizes lost."""
        plan = plan_of(solution)
        visits, lost = visits_of(self, plan), self.prizes.copy()
        lost[plan.stops] = 0.0
        total = self.goal == "total"
        cost = float(
            visits.leg.sum(dtype=np.longdouble) if total else visits.lengths.max(initial=0)
        )
        cost = round(cost, 1) if self.metric.tag == TRUNCATED else cost
        cost += float(self.fleet.fixed_cost[visits.types].sum() + lost.sum())
        return int(cost) if self.integral and np.isfinite(cost) else cost

    def violations(self, solution: Solution) -> list[Violation]:
        """Return a violation for each kind of fault, which names its first few cases."""
        return violations_of(self, plan_of(solution))

    def fault_count(self, solution: Solution) -> int:
        """Return the number of required stops left out. Any other fault outweighs them all."""
        faults = faults_of(self, plan_of(solution))
        return sum(len(cases) * (1 if name == UNSERVED else self.size) for name, cases, _ in faults)

    def labeled(self, solution: Solution) -> dict[str, list[Any]]:
        """Return the names of the stops of each vehicle in use, by the vehicle's name."""
        routes = self.routes(solution)
        return {
            self.vehicle_name(vehicle): self.labels.take(np.array(route))
            for vehicle, route in zip(routes.vehicles, routes, strict=True)
        }

    def listing(self, solution: Solution) -> Listing:
        """Return each vehicle's route."""
        routes = self.labeled(solution)
        lines = (f"{name}: {' > '.join(map(str, stops))}" for name, stops in routes.items())
        return Listing("routes", lines, len(routes), "; ")

    def fingerprint(self) -> str:
        """Return a hash of the distances, the stops and the fleet."""
        return self._content_hash

    @cached_property
    def _content_hash(self) -> str:
        return content_hash(self)

    def describe(self) -> str:
        """Return the numbers of stops and vehicles, and the kinds of constraint in use."""
        return description(self)

    def __repr__(self) -> str:
        return f"<Routing{f' {self.name}' if self.name else ''}: {self.describe()}>"
