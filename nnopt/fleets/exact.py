"""The best plan for a few stops: every route of every vehicle, then every partition into routes.

Sets of stops are bit masks. A cost is a complex number, since NumPy orders those by the real part
first: that holds the objective, and the imaginary part breaks ties by total length.
"""

import numpy as np

from nnopt.geometry.distance import Metric, distances
from nnopt.problems.base import Solution
from nnopt.problems.routing.amounts import Floats, Integers, padded
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import NO_END

_MOST_STOPS = 7  # They have 13,699 routes, which take a few milliseconds.
_MOST_TYPES = 7  # Of vehicle. Each tries all those routes.
_MOST_SUMS = 3e6  # In all partitions. Only several types under the longest route need more.


def is_tiny(problem: Routing) -> bool:
    """Return whether `best_plan` is quick."""
    stops, types = len(problem.stops), len(problem.fleet.start)
    if stops > _MOST_STOPS or types > _MOST_TYPES:
        return False
    limits = 1 if problem.goal == "total" else types * 2**stops
    return bool(3**stops * limits * np.minimum(problem.fleet.available, stops).sum() <= _MOST_SUMS)


def best_plan(problem: Routing) -> tuple[Solution, bool]:
    """Return the cheapest plan among those that serve the most required stops, and whether it
    serves them all."""
    fleet, stops = problem.fleet, problem.stops
    masks = np.arange(2 ** len(stops))
    found = [_shortest_routes(problem, kind) for kind in range(len(fleet.start))]
    lengths = np.array([length for length, _ in found])
    vehicles = np.repeat(np.arange(len(found)), np.minimum(fleet.available, len(stops)))
    left_out = masks[:, None] >> np.arange(len(stops)) & 1 == 0
    missing, lost = left_out @ problem.required[stops].astype(int), left_out @ problem.prizes[stops]

    # For the longest route, a column of the tables allows only routes up to one length.
    total = problem.goal == "total"
    limits = np.zeros(1) if total else np.unique(np.append(lengths[lengths < np.inf], 0))
    allowed = lengths[..., None] <= (np.finfo(float).max if total else limits)
    prices = np.nan_to_num(lengths, posinf=0) * (total + 1j) + fleet.fixed_cost[:, None]
    prices = np.where(allowed, prices[..., None], np.inf)
    prices[:, 0] = 0
    wholes, parts = np.nonzero(masks[:, None] & masks == masks)
    tables = [np.where(masks == 0, 0j, np.inf)[:, None] + 0 * limits]
    for kind in vehicles:
        sums = tables[-1][wholes ^ parts] + prices[kind, parts]
        tables.append(np.minimum.reduceat(sums, np.searchsorted(wholes, masks)))

    costs = tables[-1] + limits + lost[:, None]
    fewest = missing[np.isfinite(costs).any(axis=1)].min()
    costs[missing > fewest] = np.inf
    served, column = divmod(int(costs.argmin()), len(limits))
    routes = []
    for kind, table in zip(vehicles[::-1], tables[-2::-1], strict=True):
        own = masks[masks & served == masks]
        part = own[(table[served ^ own, column] + prices[kind, own, column]).argmin()]
        routes.append(stops[found[kind][1][part, : int(part).bit_count()]])
        served ^= part
    return problem.solution_of(routes[::-1], types=vehicles), bool(fewest == 0)


def _legs(metric: Metric, stops: Integers, start: int, end: int) -> Floats:
    """Return the legs from each stop and, in the last row, the start; to each stop and the end."""
    origins, destinations = np.append(stops, start), np.append(stops, max(end, 0))
    legs = distances(metric, origins[:, None], destinations)
    legs[:, -1] = 0 if end == NO_END else legs[:, -1]
    return legs


def _shortest_routes(problem: Routing, kind: int) -> tuple[Floats, Integers]:
    """Return for each set of stops the length of its shortest route, or inf, and that route."""
    stops, size, loads = problem.stops, len(problem.stops), problem.loads
    van = type(problem.fleet)._make(column[kind] for column in problem.fleet)
    legs = _legs(problem.metric, stops, int(van.start), int(van.end))
    drives = _legs(problem.durations, stops, int(van.start), int(van.end)) / problem.speed
    drives[np.isinf(drives)] = 0
    ready = np.append(problem.time_windows[stops, 0], 0)
    due = padded(np.append(problem.time_windows[stops, 1], van.latest))
    service = np.append(problem.service_times[stops], 0)
    bits, earlier = 1 << np.arange(size), np.zeros(size, np.int64)
    before, after = np.searchsorted(stops, problem.precedences).T
    np.bitwise_or.at(earlier, after, bits[before])
    shortest, best = np.full(2**size, np.inf), np.zeros((2**size, size), np.int64)

    # Each array has a row for each unfinished route. One that begins at a time t <= `latest` is at
    # max(t + `busy`, `done`) by now. `peak` is its greatest load if no more stops follow.
    paths, mask, length = np.full((1, 1), size), np.zeros(1, np.int64), np.zeros(1)
    busy = problem.service_times[[van.start]]
    done, latest = van.earliest + busy, np.full(1, padded(van.latest_start))
    peak = aboard = np.zeros((1, loads.change.shape[1]))

    def go_on(rows: Integers, to: Integers) -> tuple[Floats, ...]:
        drive = drives[paths[rows, -1], to]
        arrival = done[rows] + drive
        return (
            np.where(arrival <= due[to], length[rows] + legs[paths[rows, -1], to], np.inf),
            busy[rows] + drive + service[to],
            np.maximum(arrival, ready[to]) + service[to],
            np.minimum(latest[rows], due[to] - drive - busy[rows]),
        )

    for count in range(1, size + 1):
        rows, to = np.nonzero(
            (mask[:, None] & (bits | earlier) == earlier) & (length < np.inf)[:, None]
        )
        length, busy, done, latest = go_on(rows, to)
        paths, mask = np.column_stack([paths[rows], to]), mask[rows] | bits[to]
        aboard = aboard[rows] + (loads.change + loads.preload)[stops[to]]
        peak = np.maximum(peak[rows] + loads.preload[stops[to]], aboard)
        length[(peak > padded(van.capacity)).any(axis=1)] = np.inf
        whole, working, ending, beginning = go_on(np.arange(len(to)), np.full(len(to), size))
        whole[np.maximum(working, ending - beginning) > padded(van.max_duration)] = np.inf
        np.minimum.at(shortest, mask, whole)
        winners = np.flatnonzero(whole == shortest[mask])
        best[mask[winners], :count] = paths[winners, 1:]
    masks = np.arange(2**size)[:, None]
    shortest[((masks >> before ^ masks >> after) & 1).any(axis=1)] = np.inf
    return shortest, best
