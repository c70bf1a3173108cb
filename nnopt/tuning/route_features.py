"""Features of the edges from each stop of a routing problem to its near stops.

All are ratios, so that neither the units nor the size of a problem matter. Stored models were
trained on exactly these formulas, so their constants must not change.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance, distances
from nnopt.problems.routing.problem import Routing
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import inline, kernel
from nnopt.tuning.edge_features import squashed

ROUTE_FEATURES = 20
_DETOUR_NEIGHBOURS = 2  # the first of a stop's list, through which a detour is tried
_SCALE_NEIGHBOURS = 6  # the first of its list, whose mean distance is its scale
_MOST_DEPOTS = 16  # that are tried for the nearest
_STOPS_AT_ONCE = 1024  # so that a batch stays in the cache on its way through the net
_FAR = 1e30  # stands for infinity, of which differences would be undefined


class _Places(NamedTuple):
    """What the features need to know of each place."""

    scale: NDArray[np.float64]  # the typical length of its edges
    second: NDArray[np.float64]  # the second shortest of them
    remoteness: NDArray[np.float64]  # from the nearest depot
    bulk: NDArray[np.float64]  # its share of the largest vehicle
    earliest: NDArray[np.float64]  # Times are multiplied by the speed, to compare with durations.
    latest: NDArray[np.float64]
    service: NDArray[np.float64]


def route_features(
    problem: Routing, near: NDArray[np.int64]
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.float32]]]:
    """Yield batches of stops, each with a row of features for each of their edges.

    `near` has a row for each place, which lists at least two stops, nearest first.
    """
    places, stops = _places_of(problem, near), problem.stops
    typical = float(places.remoteness[stops].mean()), float(places.bulk[stops].mean())
    travel = problem.metric._replace(barrier=_FAR), problem.durations._replace(barrier=_FAR)
    for first in range(0, len(stops), _STOPS_AT_ONCE):
        some = stops[first : first + _STOPS_AT_ONCE]
        rows = np.empty((len(some), near.shape[1], ROUTE_FEATURES), np.float32)
        _describe(*travel, places, *typical, near, some, rows)
        yield some, rows.reshape(-1, ROUTE_FEATURES)


def _places_of(problem: Routing, near: NDArray[np.int64]) -> _Places:
    every, fleet = np.arange(problem.size), problem.fleet
    metric = problem.metric._replace(barrier=_FAR)
    lengths = np.sort(distances(metric, every[:, None], near[:, :_SCALE_NEIGHBOURS]))
    scale = lengths.mean(axis=1)
    # Stops at one address have no scale of their own.
    scale += 0.1 * np.median(scale[problem.stops]) + 1 / _FAR
    remoteness = distances(metric, problem.depots[:_MOST_DEPOTS, None], every).min(axis=0)
    bulk = (problem.loads.least / fleet.capacity.max(axis=0).clip(1 / _FAR)).max(axis=1)
    earliest, latest = (problem.speed * problem.time_windows.T).clip(max=_FAR).copy()
    service = problem.speed * problem.service_times
    return _Places(scale, lengths[:, 1].copy(), remoteness, bulk, earliest, latest, service)


@kernel
def _describe(
    metric: Metric,
    durations: Metric,
    places: _Places,
    mean_remoteness: float,
    mean_bulk: float,
    near: NDArray[np.int64],
    stops: NDArray[np.int64],
    rows: NDArray[np.float32],
) -> None:
    """Write the features of each edge of `stops` to `rows`."""
    for index, stop in enumerate(stops):
        scale, away, bulk = places.scale[stop], places.remoteness[stop], places.bulk[stop]
        for slot, other in enumerate(near[stop]):
            row, length = rows[index, slot], _shorter_way(metric, stop, other)
            slot_there = near.shape[1]
            for place in range(near.shape[1]):
                slot_there = place if near[other, place] == stop else slot_there
            detour = 2 * scale
            for nearer in near[stop, : min(slot, _DETOUR_NEIGHBOURS)]:
                by_way = distance(metric, stop, nearer) + distance(metric, nearer, other)
                detour = min(detour, by_way - length)
            # How near the two are, as seen from both ends.
            row[0], row[1] = squashed(slot, 6), squashed(slot_there, 6)
            row[2], row[3] = squashed(length, scale), squashed(length, places.scale[other])
            row[4] = squashed(length - places.second[stop], scale)
            row[5] = squashed(length - places.second[other], scale)
            row[6] = squashed(detour, scale / 4)
            # Whether the edge points at the depot, as the edges of short routes do.
            row[7] = squashed(abs(places.remoteness[other] - away), length / 2 + 1 / _FAR)
            row[8] = squashed(places.remoteness[other] - away, scale)
            row[9], row[10] = squashed(away, 8 * scale), squashed(away, mean_remoteness + scale)
            # How much of a vehicle they fill.
            row[11], row[12] = squashed(bulk, 0.15), squashed(places.bulk[other], 0.15)
            row[13], row[14] = squashed(mean_bulk, 0.15), bulk + places.bulk[other] > 1
            # How their windows fit, in the better of the two orders and in the worse.
            pace = 4 * scale + places.service[stop]
            slack, wait = _slack_and_wait(durations, places, signed(stop), signed(other))
            slack_back, wait_back = _slack_and_wait(durations, places, signed(other), signed(stop))
            if slack_back > slack:
                slack, wait, slack_back = slack_back, wait_back, slack
            row[15], row[16] = squashed(slack, pace), squashed(slack_back, pace)
            row[17] = squashed(wait, pace)
            row[18] = squashed(places.latest[stop] - places.earliest[stop], 2 * pace)
            row[19] = squashed(places.latest[other] - places.earliest[other], 2 * pace)


@inline
def _shorter_way(metric: Metric, first: int, second: int) -> float:
    return min(distance(metric, first, second), distance(metric, second, first))


@inline
def _slack_and_wait(
    durations: Metric, places: _Places, first: int, second: int
) -> tuple[float, float]:
    """Return the most time to spare at `second` straight after `first`, and the least wait."""
    passes = places.service[first] + distance(durations, first, second)
    slack = places.latest[second] - places.earliest[first] - passes
    return slack, places.earliest[second] - places.latest[first] - passes
