"""A routing problem as plain arrays, and a plan for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.sites import curve_keys
from nnopt.geometry.space import Space, space_of
from nnopt.problems.base import Solution
from nnopt.problems.routing.amounts import padded
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import Fleet
from nnopt.runtime.arrays import Floats, Integers

LONG_ROUTE = 1000  # Stops. In a longer route, a pass for each of its stops would take too long.


class Plan(NamedTuple):
    """The places of each route's stops in order, and the kind of vehicle that drives it."""

    routes: list[Integers]
    kinds: list[int]


@dataclass(frozen=True, eq=False)
class Task:
    """What the search needs to know. Arrays have a row for each place, depots included.

    Attributes:
        metric, symmetric: the distances, and whether each is the same both ways.
        guessed_metric: the same with a guess for each forbidden leg, or None if there is none.
        durations: a matrix of travel times, or None if they are the distances over `speed`.
        stops: the places that are not depots.
        fleet: the kinds of vehicle. Like the windows' ends, its limits include the tolerance.
        demands: what is loaded at the start for each stop, with a column for each dimension.
        carried: what is loaded at each stop, less what it unloads of other stops' goods.
        timed: whether times limit any route.
        precedences: (k, 2) pairs of stops.
        group: a number that stops share if precedences link them.
        prizes: what leaving a stop out costs, which is inf if it is required.
        longest: whether the longest route counts, in place of the total length.
    """

    metric: Metric
    symmetric: bool
    guessed_metric: Metric | None
    durations: Floats | None
    speed: float
    stops: Integers
    fleet: Fleet
    demands: Floats
    carried: Floats
    timed: bool
    time_windows: Floats
    service_times: Floats
    precedences: Integers
    group: Integers
    prizes: Floats
    longest: bool

    @cached_property
    def space(self) -> Space:
        """Coordinates for the places, even if they have only a matrix."""
        return space_of(self.guessed_metric or self.metric)

    @cached_property
    def along_curve(self) -> Integers:
        """The stops in an order in which near ones are mostly close."""
        return self.stops[np.argsort(curve_keys(self.space.points[self.stops]), kind="stable")]

    @cached_property
    def overbooked(self) -> bool:
        """Whether the required stops need more than all vehicles together can hold."""
        return self.overfills(self.fleet.available)

    def overfills(self, supply: Integers) -> bool:
        """Return whether the required deliveries, or pickups, exceed so many of each kind."""
        required, used = self.prizes == np.inf, supply > 0
        needed = np.maximum(self.demands[required].sum(axis=0), self.carried[required].sum(axis=0))
        return bool((needed > supply[used] @ self.fleet.capacity[used]).any())

    @property
    def forbids(self) -> bool:
        """Whether any leg is forbidden."""
        return self.guessed_metric is not None

    @cached_property
    def allowed_shares(self) -> tuple[Floats, Floats]:
        """The share of a matrix's legs that is allowed from each place, and to each."""
        allowed = np.isfinite(self.metric.data)
        return allowed.mean(axis=1), allowed.mean(axis=0)

    @cached_property
    def diameter(self) -> float:
        """A length that no allowed leg exceeds."""
        metric = self.metric
        if metric.has_points:
            return 2 * float(distances(metric, 0, np.arange(metric.size)).max())
        return float(metric.data.max(where=np.isfinite(metric.data), initial=0.0))


def task_of(problem: Routing) -> Task:
    """Return a problem in the form that the route search takes."""
    loads, fleet = problem.loads, problem.fleet
    limits = "capacity", "latest_start", "latest", "max_duration"
    ready, due = problem.time_windows.T
    return Task(
        metric=problem.metric,
        symmetric=problem.symmetric,
        guessed_metric=problem.guessed_metric,
        durations=None if problem.durations is problem.metric else problem.durations.data,
        speed=problem.speed,
        stops=problem.stops,
        fleet=fleet._replace(**{name: padded(getattr(fleet, name)) for name in limits}),
        demands=loads.preload,
        carried=loads.change + loads.preload,
        timed=problem.timed,
        time_windows=np.column_stack([ready, padded(due)]),
        service_times=problem.service_times,
        precedences=problem.precedences,
        group=problem.group,
        prizes=np.where(problem.required, np.inf, problem.prizes),
        longest=problem.goal == "longest",
    )


def search_plan(problem: Routing, solution: Solution) -> Plan:
    """Return a solution in the form that the route search takes."""
    routes = problem.routes(solution)
    return Plan([np.array(route) for route in routes], problem.types(routes.vehicles).tolist())


def solution_of(problem: Routing, plan: Plan) -> Solution:
    """Return a plan as a solution."""
    return problem.solution_of(plan.routes, types=plan.kinds)


def cleaned(task: Task, plan: Plan) -> Plan:
    """Return a plan without depots, repeated stops, and groups that no route holds whole.

    A long route also loses the groups that are out of order, which others shed one at a time.
    """
    sizes = [len(route) for route in plan.routes]
    visits = np.concatenate([np.zeros(0, np.int64), *plan.routes]).astype(np.int64)
    routes = np.repeat(np.arange(len(sizes)), sizes)
    kept = np.zeros(len(visits), bool)
    kept[np.unique(visits, return_index=True)[1]] = True
    kept &= np.isin(visits, task.stops)
    route_of = np.full(task.metric.size, -1)
    route_of[visits[kept]] = routes[kept]
    before, after = task.precedences.T
    rank = np.zeros(task.metric.size, np.int64)
    rank[visits[kept]] = np.flatnonzero(kept)
    is_long = np.append(sizes, 0)[route_of[before]] > LONG_ROUTE
    is_reversed = is_long & (rank[before] > rank[after])
    broken = task.group[before[(route_of[before] != route_of[after]) | is_reversed]]
    kept &= ~np.isin(task.group[visits], broken)
    ends = np.cumsum(np.bincount(routes[kept], minlength=len(sizes)))
    return Plan(np.split(visits[kept], ends)[:-1], plan.kinds)
