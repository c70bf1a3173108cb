"""The ways in which a plan can fail: which vehicle, which stop, and by how much."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.problems.base import Violation, first_cases
from nnopt.problems.routing.amounts import Words, figure, time_words, tolerance
from nnopt.problems.routing.data import RoutingData
from nnopt.problems.routing.plans import FlatPlan
from nnopt.problems.routing.schedule import timetable_of, visits_of

UNSERVED = "unserved stop"


class Faults(NamedTuple):
    """The cases of one kind of fault, and how to put one into words."""

    name: str
    cases: NDArray[Any]
    show: Callable[[Any], str]


def faults_of(problem: RoutingData, plan: FlatPlan) -> list[Faults]:
    """Return each kind of fault that a plan has."""
    kinds = (_coverage, _order, _limits)
    return [faults for kind in kinds for faults in kind(problem, plan) if len(faults.cases)]


def violations_of(problem: RoutingData, plan: FlatPlan) -> list[Violation]:
    """Return a violation for each kind of fault, and what unserved stops say of the fleet."""
    found = [violation for faults in faults_of(problem, plan) for violation in first_cases(*faults)]
    if found and found[0].name == UNSERVED:
        found[0] = Violation(UNSERVED, found[0].detail + shortage(problem))
    return found


def shortage(problem: RoutingData) -> str:
    """Say that the fleet is too small if its capacity proves it, for deliveries or for pickups."""
    fleet, loads, required = problem.fleet, problem.loads, problem.without_impossible().required
    brought = loads.preload[required].sum(axis=0)
    taken = brought + loads.change[required].sum(axis=0)
    needed = np.maximum(brought, taken)
    for need, room in zip(needed, fleet.available @ fleet.capacity, strict=True):
        if need > room + tolerance(room):
            return f"; the fleet is too small: it holds {figure(room)} of {figure(need)}"
    return ""


def _coverage(problem: RoutingData, plan: FlatPlan) -> Iterator[Faults]:
    show, name = problem.labels.show, problem.vehicle_name
    visits = np.bincount(plan.stops, minlength=problem.size)
    fleet_size = len(problem.fleet.type_of)
    unserved, reasons = np.flatnonzero(problem.required & (visits == 0)), problem.impossible
    yield Faults(
        UNSERVED,
        unserved[np.argsort(~np.isin(unserved, list(reasons)), kind="stable")],
        lambda stop: f"{show(stop)} ({reasons[stop]})" if stop in reasons else show(stop),
    )
    yield Faults("depot as a stop", problem.depots[visits[problem.depots] > 0], show)
    yield Faults(
        "repeated stop",
        problem.stops[visits[problem.stops] > 1],
        lambda stop: f"{show(stop)} is served {visits[stop]} times",
    )
    yield Faults(
        "too many routes",
        plan.vehicles[plan.vehicles >= fleet_size],
        lambda vehicle: f"{name(vehicle)} is not in the fleet of {fleet_size:,}",
    )
    vehicles = np.sort(plan.vehicles)
    yield Faults("vehicle used twice", vehicles[1:][vehicles[1:] == vehicles[:-1]], name)


def _order(problem: RoutingData, plan: FlatPlan) -> Iterator[Faults]:
    if not len(problem.precedences):
        return
    show, name = problem.labels.show, problem.vehicle_name
    driver, rank = np.full((2, problem.size), -1)
    driver[plan.stops] = np.repeat(plan.vehicles, np.diff(plan.bounds))
    rank[plan.stops] = np.arange(len(plan.stops))

    def explain(pair: NDArray[np.int64]) -> str:
        before, after = map(show, pair)
        first, second = driver[pair]
        if first == second:
            return f"{name(first)} serves {after} before {before}"
        if min(first, second) >= 0:
            return f"{name(first)} serves {before} but {name(second)} serves {after}"
        served, left = (before, after) if first >= 0 else (after, before)
        return f"{name(max(first, second))} serves {served} without {left}"

    before, after = problem.precedences.T
    broken = (driver[before] != driver[after]) | (rank[before] > rank[after])
    yield Faults("precedence", problem.precedences[broken], explain)


def _limits(problem: RoutingData, plan: FlatPlan) -> Iterator[Faults]:
    fleet, visits = problem.fleet, visits_of(problem, plan)
    _, start, _, load = timetable_of(problem, visits)
    first, last = visits.bounds[:-1], visits.bounds[1:] - 1

    time, span = time_words(problem.clock)

    def late(value: float, limit: float) -> str:
        return f"{time(value)} ({span(value - limit)} after {time(limit)})"

    def over(value: float, limit: float, words: Words = figure) -> str:
        return f"{words(value)} ({words(value - limit)} over {words(limit)})"

    def where(visit: int) -> str:
        return problem.labels.show(visits.place[visit])

    def who(visit: int) -> str:
        return problem.vehicle_name(plan.vehicles[np.searchsorted(last, visit)])

    yield Faults(
        "forbidden leg",
        np.flatnonzero(np.isinf(visits.leg)),
        lambda visit: f"{who(visit)} from {where(visit - 1)} to {where(visit)}",
    )

    capacity = fleet.capacity[visits.types]

    def overload(case: NDArray[np.int64]) -> str:
        route, dimension = case
        visit = first[route] + load[first[route] : last[route], dimension].argmax()
        unit = f" in dimension {dimension + 1}" if load.shape[1] > 1 else ""
        unit = f" in {problem.load_names[dimension]!r}" if unit and problem.load_names else unit
        excess = over(load[visit, dimension], capacity[route, dimension])
        return f"{who(visit)} leaves {where(visit)} with {excess}{unit}"

    is_overloaded = np.maximum.reduceat(load, first) > capacity + tolerance(capacity)
    yield Faults("capacity", np.argwhere(is_overloaded), overload)

    latest = problem.time_windows[visits.place, 1]
    latest[first] = latest[last] = np.inf
    yield Faults(
        "time window",
        np.flatnonzero(start > latest + tolerance(latest)),
        lambda at: f"{who(at)} reaches {where(at)} at {late(start[at], latest[at])}",
    )

    ended, shift = start[last], fleet.latest[visits.types]
    yield Faults(
        "shift",
        np.flatnonzero(ended > shift + tolerance(shift)),
        lambda route: f"{who(last[route])} ends at {late(ended[route], shift[route])}",
    )

    duration, longest = ended - start[first], fleet.max_duration[visits.types]
    yield Faults(
        "duration",
        np.flatnonzero(duration > longest + tolerance(start[first] + longest)),
        lambda route: f"{who(last[route])} takes {over(duration[route], longest[route], span)}",
    )
