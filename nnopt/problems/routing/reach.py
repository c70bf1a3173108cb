"""Stops that no vehicle can serve, whatever the rest of the plan."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nnopt.errors import InputError
from nnopt.geometry.distance import COSINE, TRUNCATED, distances
from nnopt.problems.base import first_cases
from nnopt.problems.routing.amounts import Words, figure, time_words, tolerance
from nnopt.problems.routing.data import RoutingData
from nnopt.problems.routing.vehicles import NO_END
from nnopt.runtime.arrays import Floats, Integers
from nnopt.tables.options import option

MAX_DETOUR_POINTS = 3_000  # Finding shortest ways is quadratic, which only a matrix is already.
_TYPES_EXPLAINED = 3  # of vehicle, the roomiest first, so that a message stays short

# The least time from a depot to each place, or with True, from each place to the depot.
TravelTimes = Callable[[int, bool], Floats]


class _Check(NamedTuple):
    """The least that some stops need of a vehicle, against its limit."""

    text: str
    value: Floats
    limit: Floats
    words: Words

    @property
    def fails(self) -> Any:
        return self.value > self.limit + tolerance(self.limit)


def impossible_stops(problem: RoutingData, partial: bool) -> dict[int, str]:
    """Return why no vehicle can serve some required stops, or unless `partial`, refuse them.

    A stop that cannot be served directly may still be served by way of others, if distances are
    rounded or come from a matrix. So it is impossible only if the quickest way fails too.
    """
    everywhere, metric = np.arange(problem.size), problem.durations

    def direct(place: int, backwards: bool) -> Floats:
        ends = (everywhere, place) if backwards else (place, everywhere)
        return np.where(everywhere == place, 0.0, distances(metric, *ends) / problem.speed)

    def quickest(depot: int, backwards: bool) -> Floats:
        if metric.has_points and problem.size > MAX_DETOUR_POINTS:
            return np.zeros(problem.size)
        times, is_open = direct(depot, backwards), np.isin(everywhere, problem.stops)
        for _ in problem.stops:  # Dijkstra's algorithm
            stop = int(np.where(is_open, times, np.inf).argmin())
            is_open[stop] = False
            onwards = times[stop] + problem.service_times[stop] + direct(stop, backwards)
            np.minimum(times, onwards, out=times)
        return times

    reasons = _obstacles(problem, np.flatnonzero(problem.required), cache(direct))
    if reasons and _detours_may_pay(problem):
        reasons = _obstacles(problem, np.array(list(reasons)), cache(quickest))
    if reasons and not partial:
        (named,) = first_cases(
            "",
            np.array(list(reasons)),
            lambda at: f"stop {problem.labels.show(at)} ({reasons[at]})",
        )
        raise InputError(
            f"no vehicle can serve {named.detail}; to plan the rest, give {option('partial', True)}"
        )
    culprits = {problem.group[stop]: problem.labels.show(stop) for stop in reversed(reasons)}
    return {
        stop: reasons.get(stop) or f"it is linked to {culprits[problem.group[stop]]}"
        for stop in np.flatnonzero(np.isin(problem.group, list(culprits))).tolist()
    }


def _detours_may_pay(problem: RoutingData) -> bool:
    metric = problem.durations
    return problem.places.integral or metric.tag in (TRUNCATED, COSINE) or not metric.has_points


def _opening_times(problem: RoutingData) -> Floats:
    """Return when each stop can be served at the earliest, given its direct predecessors."""
    opens, (before, after) = problem.time_windows[:, 0].copy(), problem.precedences.T
    ready = opens[before] + problem.service_times[before]
    if len(before) and not _detours_may_pay(problem):
        ready += distances(problem.durations, before, after) / problem.speed
    np.maximum.at(opens, after, ready)
    return opens


def _obstacles(problem: RoutingData, stops: Integers, travel: TravelTimes) -> dict[int, str]:
    """Return the stops that suit no type of vehicle, each with its reason."""
    fleet, loads, group = problem.fleet, problem.loads, problem.group
    shared = np.zeros_like(loads.preload)
    np.add.at(shared, group, loads.preload)  # A group's goods all leave the depot together.
    least = np.maximum(loads.least, shared[group])
    opens, closes = _opening_times(problem), problem.time_windows[:, 1]
    service = problem.service_times
    time, span = time_words(problem.clock)

    def checks(kind: int, at: Integers) -> list[_Check]:
        start, end = fleet.start[kind], fleet.end[kind]
        out = service[start] + travel(start, False)[at]
        back = service[at] + (0.0 if end == NO_END else travel(end, True)[at])
        served = np.maximum(fleet.earliest[kind] + out, opens[at])
        duration = np.maximum(out, opens[at] - fleet.latest_start[kind]) + back
        return [
            _Check("no way leads there and back", np.isinf(out + back) * 1.0, np.zeros(1), figure),
            *(
                _Check("its load of {} is over the capacity of {}", load, capacity, figure)
                for load, capacity in zip(least[at].T, fleet.capacity[kind], strict=True)
            ),
            _Check("it is reached at {}, but closes at {}", served, closes[at], time),
            _Check("its route ends at {}, but must by {}", served + back, fleet.latest[kind], time),
            _Check("its route takes {}, but may take {}", duration, fleet.max_duration[kind], span),
        ]

    def first_failures(kind: int) -> Iterator[str]:
        found = checks(kind, stops)
        limits = [np.broadcast_to(check.limit, len(stops)) for check in found]
        for row, first in enumerate(np.argmax([check.fails for check in found], axis=0).tolist()):
            text, value, _, words = found[first]
            yield text.format(words(value[row]), words(limits[first][row]))

    for kind in range(len(fleet.start)):
        stops = stops[np.any([check.fails for check in checks(kind, stops)], axis=0)]
        if not len(stops):
            return {}
    explained = np.argsort(-fleet.capacity.sum(axis=1))[:_TYPES_EXPLAINED]
    rows = zip(stops.tolist(), *map(first_failures, explained), strict=True)
    return {stop: ", or ".join(dict.fromkeys(reasons)) for stop, *reasons in rows}
