"""A plan's forms: the solution array, lists of routes, and names.

The array lists each route in turn: `-1 - vehicle`, then the positions of its stops.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from nnopt.errors import InputError
from nnopt.problems.base import Solution
from nnopt.problems.routing.data import RoutingData
from nnopt.problems.routing.vehicles import MAX_VEHICLES
from nnopt.runtime.arrays import Integers


class Routes(list[list[int]]):
    """A list of routes that remembers in `vehicles` who drives each."""

    vehicles: list[int]


class FlatPlan(NamedTuple):
    """The routes of a solution that have stops. Route r is `stops[bounds[r] : bounds[r + 1]]`."""

    vehicles: Integers
    bounds: Integers
    stops: Integers

    def routes(self) -> Routes:
        """Return the stops of each route."""
        stops = self.stops.tolist()
        routes = Routes(stops[first:last] for first, last in pairwise(self.bounds.tolist()))
        routes.vehicles = self.vehicles.tolist()
        return routes


def plan_of(solution: Solution) -> FlatPlan:
    """Split a solution array into its routes."""
    marks = np.flatnonzero(solution < 0)
    sizes = np.append(marks[1:], len(solution)) - marks - 1
    bounds = np.append(0, np.cumsum(sizes[sizes > 0]))
    return FlatPlan(-1 - solution[marks[sizes > 0]], bounds, solution[solution >= 0])


def joined(routes: Iterable[Any], vehicles: Iterable[int]) -> Solution:
    """Return the solution array of routes and their vehicles, in the order of the vehicles."""
    pieces = [np.empty(0, np.int64)]
    for vehicle, route in sorted(zip(vehicles, routes, strict=True), key=lambda pair: pair[0]):
        if len(route):
            pieces += [np.array([-1 - vehicle]), np.asarray(route, np.int64)]
    return np.concatenate(pieces, dtype=np.int64)


def drivers_of(routes: Sequence[Any], types: Iterable[int], type_of: Integers) -> list[int]:
    """Give each route that has stops the first free vehicle of its type."""
    used = np.array([len(route) > 0 for route in routes], bool)
    wanted = np.fromiter(types, np.int64)
    numbers = len(type_of) + np.arange(len(routes))  # beyond the fleet, if a type runs out
    for kind in set(wanted[used].tolist()):
        takers, free = np.flatnonzero(used & (wanted == kind)), np.flatnonzero(type_of == kind)
        numbers[takers[: len(free)]] = free[: len(takers)]
    return numbers.tolist()


def read_plan(problem: RoutingData, answer: Any) -> Solution:
    """Convert any form of a plan to its array, as `Routing.as_solution` describes."""
    if isinstance(answer, str | bytes | set) or not isinstance(answer, Iterable):
        raise InputError(f"a plan is a list of routes, not {type(answer).__name__}")
    if isinstance(answer, Mapping):
        routes = [problem.labels.read_names(_listed(route)) for route in answer.values()]
        return _from_routes(problem, routes, list(map(problem.vehicle_number, answer)))
    entries: Any = answer if isinstance(answer, np.ndarray | Routes) else list(answer)
    if len(entries) and _are_integers(entries) and entries[0] < 0:
        return _in_range(problem, np.asarray(entries, np.int64), least=-2 * MAX_VEHICLES)
    if not all(_is_route(problem, entry) for entry in entries):
        entries = [entries]
    stops = [stop for route in entries for stop in _listed(route)]
    # The stops are read together, so that a number means the same in every route.
    if isinstance(answer, Routes) or all(isinstance(route, np.ndarray) for route in entries):
        order = problem.labels.read_order(np.array(stops))
    else:
        order = problem.labels.read_order(stops)
    routes = np.split(
        _in_range(problem, order), np.cumsum([len(r) for r in entries[:-1]], dtype=int)
    )
    vehicles = getattr(answer, "vehicles", ())
    return _from_routes(problem, routes, vehicles if len(vehicles) == len(routes) else None)


def _are_integers(entries: Any) -> bool:
    if isinstance(entries, np.ndarray):
        return entries.ndim == 1 and entries.dtype.kind == "i"
    return all(isinstance(entry, int | np.integer) and abs(int(entry)) < 2**62 for entry in entries)


def _is_route(problem: RoutingData, entry: Any) -> bool:
    is_name = isinstance(entry, tuple) and entry in problem.labels
    return isinstance(entry, list | tuple | range | np.ndarray) and not is_name


def _listed(route: Any) -> list[Any]:
    if isinstance(route, str | bytes | set) or not isinstance(route, Iterable):
        raise InputError(f"a route is a list of stops, not {route!r:.60}")
    return route.tolist() if isinstance(route, np.ndarray) else list(route)


def _in_range(problem: RoutingData, entries: Integers, least: int = 0) -> Integers:
    wrong = entries[(entries < least) | (entries >= problem.size)]
    if len(wrong):
        raise InputError(f"there is no stop {wrong[0]}; positions run up to {problem.size - 1}")
    return entries


def _from_routes(problem: RoutingData, routes: list[Integers], vehicles: Any) -> Solution:
    """Join routes, without their vehicles' own start and end if they list them."""
    vehicles = range(len(routes)) if vehicles is None else vehicles
    fleet, bare = problem.fleet, []
    for route, kind in zip(routes, problem.types(vehicles), strict=True):
        rest = route[1:] if len(route) and route[0] == fleet.start[kind] else route
        bare.append(rest[:-1] if len(rest) and rest[-1] == fleet.end[kind] else rest)
    return joined(bare, vehicles)
