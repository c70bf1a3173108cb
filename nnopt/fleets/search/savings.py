"""Clarke and Wright's savings (1964), among neighbours only."""

import numpy as np

from nnopt.fleets.search.task import Floats, Integers, Plan, Task
from nnopt.geometry.distance import distances
from nnopt.runtime.jit import kernel

_FREE = -1  # A side of a stop that still leads to the depot.


def savings_suit(task: Task) -> bool:
    """Return whether a task has little but the one capacity that savings heed."""
    other_rules = task.timed or task.longest or len(task.precedences)
    return len(task.fleet.start) == 1 and not other_rules


def savings(task: Task, neighbours: Integers) -> Plan:
    """Return routes for the first kind of vehicle, fullest first, within its first capacity.

    Each stop starts in a route of its own. Routes are then joined end to end, in the order of what
    that saves.
    """
    fleet, metric, stops, size = task.fleet, task.metric, task.stops, task.metric.size
    places, near = np.arange(size), neighbours[stops]
    outward = distances(metric, fleet.start[0], places)
    homeward = distances(metric, places, fleet.end[0]) if fleet.end[0] >= 0 else np.zeros(size)
    with np.errstate(invalid="ignore"):  # Forbidden legs give NaN, which saves nothing.
        saved = homeward[stops, None] + outward[near] - distances(metric, stops[:, None], near)
    pairs = np.flatnonzero(saved >= -fleet.fixed_cost[0])
    pairs = pairs[np.argsort(-saved.ravel()[pairs])]
    sides, loads = np.full((size, 2), _FREE), task.demands[:, 0].copy()
    turns = bool(task.symmetric and fleet.start[0] == fleet.end[0])
    firsts, seconds = stops[pairs // max(near.shape[1], 1)], near.ravel()[pairs]
    _join_routes(firsts, seconds, float(fleet.capacity[0, 0]), turns, sides, places, loads)

    # `places` now holds the other end of each route's ends.
    is_first = sides[:, 0] == _FREE
    if turns:
        is_first = (sides == _FREE).any(axis=1) & (np.arange(size) <= places)
    beginnings, routes, beside = stops[is_first[stops]], [], sides.tolist()
    for stop in beginnings[np.argsort(-loads[beginnings], kind="stable")].tolist():
        route, previous = [], _FREE
        while stop != _FREE:
            route.append(stop)
            previous, stop = stop, sum(beside[stop]) - previous
        routes.append(np.array(route))
    return Plan(routes, [0] * len(routes))


@kernel
def _join_routes(
    firsts: Integers,
    seconds: Integers,
    capacity: float,
    turns: bool,
    sides: Integers,
    other_end: Integers,
    loads: Floats,
) -> None:
    """Link each pair of stops that end two routes whose loads fit together.

    `sides` holds each stop's predecessor and successor, in either order if `turns` lets routes turn
    round. `other_end` and `loads` are kept up to date at the ends of routes.
    """
    for pair in range(len(firsts)):
        first, second = firsts[pair], seconds[pair]
        leaving = 0 if turns and sides[first, 1] != _FREE else 1
        entering = 1 if turns and sides[second, 0] != _FREE else 0
        if sides[first, leaving] != _FREE or sides[second, entering] != _FREE:
            continue
        load = loads[first] + loads[second]
        if other_end[first] != second and load <= capacity:
            sides[first, leaving], sides[second, entering] = second, first
            one, other = other_end[first], other_end[second]
            other_end[one], other_end[other] = other, one
            loads[one] = loads[other] = load
