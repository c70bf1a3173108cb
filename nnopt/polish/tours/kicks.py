"""Iterated Lin-Kernighan: kick the tour, mend it, and keep the result unless it is worse."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import MATRIX
from nnopt.polish.tours.lin_kernighan import find_move
from nnopt.polish.tours.path import (
    MOST_PIECES,
    Path,
    cut,
    empty_path,
    open_path,
    reverse,
    write_back,
)
from nnopt.polish.tours.tour import (
    UNBREAKABLE,
    Graph,
    Tour,
    city_at,
    holds,
    position_of,
    put,
    wrapped,
)
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_unit

_QUEUED, _PIVOT, _LOW, _HIGH, _WRITTEN = range(5)
_MOST_WRITTEN = 1_000_000  # positions in one call
ROUNDING = 1e-13  # a sum of edges is exact to this share of their sizes


class Style(NamedTuple):
    depth: int  # 3-opt steps in one move
    reach: int  # how many cities apart a kick's edges may be
    tolerance: float  # smaller gains are rounding errors


class Search(NamedTuple):
    """The working memory of one thread."""

    path: Path
    queue: NDArray[np.uint32]  # (m, 2): new edges, from which moves are still to be tried
    joints: NDArray[np.uint32]
    kept_cities: NDArray[np.uint32]  # the tour before the kick
    kept_legs: NDArray[np.float64]
    cuts: NDArray[np.int64]
    # The queue's length; then the positions changed since the kick, counted from a pivot;
    # then how many this call has written.
    counters: NDArray[np.int64]
    random: RandomState


def new_search(tour: Tour, random: RandomState) -> Search:
    size = len(tour.cities)
    queue, joints = (np.empty((rows, 2), np.uint32) for rows in (4096, MOST_PIECES))
    cuts, counters = np.zeros(4, np.int64), np.zeros(5, np.int64)
    kept = tour.cities.copy(), tour.legs.copy()
    return Search(empty_path(size), queue, joints, *kept, cuts, counters, random)


@kernel
def improve(
    graph: Graph,
    tour: Tour,
    search: Search,
    style: Style,
    cities: NDArray[np.uint32],
    kick: bool,
) -> tuple[float, int]:
    """At each of these cities, try moves from its edges, or kick there.

    Returns the gain and how many cities are done. In a poor tour one move leads to thousands
    more, so a descent may pause; the next call then takes it up at the same city.
    """
    size, total, counters = len(tour.cities), 0.0, search.counters
    counters[_WRITTEN] = 0
    for done, city in enumerate(cities):
        position = position_of(tour, city)
        counters[_PIVOT], counters[_LOW], counters[_HIGH] = (
            wrapped(position + size // 2, size),
            size,
            0,
        )
        gain = 0.0
        if kick:
            gain = _double_bridge(graph, tour, search, signed(city), style.reach)
        elif not counters[_QUEUED]:
            for step in range(-1, 2, 2):
                _push(search, tour.cities[wrapped(position + step, size)], city)
        # Edges far longer than the whole tour would drown the running gain in rounding errors.
        lopsided = -gain * ROUNDING > 10 * style.tolerance
        tolerance = -gain * ROUNDING if lopsided else style.tolerance
        while counters[_QUEUED] and (kick or counters[_WRITTEN] < _MOST_WRITTEN):
            counters[_QUEUED] -= 1
            t1, t2 = search.queue[counters[_QUEUED], 0], search.queue[counters[_QUEUED], 1]
            start = position_of(tour, t2)
            for step in range(-1, 2, 2):
                if tour.cities[wrapped(start - step, size)] == t1:
                    found = find_move(graph, tour, search.path, start, step, style.depth, tolerance)
                    if found > 0:
                        gain += found
                        _commit(graph, tour, search)
                        if lopsided:
                            gain, error = _recount(tour, search)
                            tolerance = style.tolerance + error
                    break
            if kick and abs(gain) <= style.tolerance:  # the kick is undone, or as good as
                counters[_QUEUED] = 0
        keep = gain >= -style.tolerance
        _settle(tour, search, keep)
        total += gain if keep else 0.0
        if counters[_QUEUED]:
            return total, done
    return total, len(cities)


@inline
def _push(search: Search, t1: np.uint32, t2: np.uint32) -> None:
    queued = search.counters[_QUEUED]
    if queued < len(search.queue):
        search.queue[queued, 0], search.queue[queued, 1] = t1, t2
        search.counters[_QUEUED] += 1


@helper
def _commit(graph: Graph, tour: Tour, search: Search) -> float:
    """Make the path the tour. Returns the total length of the new edges."""
    size, counters = len(tour.cities), search.counters
    first, changed, joints = write_back(search.path, tour, graph.metric, search.joints)
    low = wrapped(first - counters[_PIVOT], size)
    counters[_LOW] = min(counters[_LOW], low if low + changed <= size else 0)
    counters[_HIGH] = max(counters[_HIGH], min(low + changed, size))
    counters[_WRITTEN] += changed
    added = 0.0
    for joint in range(joints):
        tail, head = search.joints[joint, 0], search.joints[joint, 1]
        added += tour.legs[position_of(tour, tail)]
        _push(search, tail, head)
        _push(search, head, tail)
    return added


@helper
def _recount(tour: Tour, search: Search) -> tuple[float, float]:
    """The gain since the kick, from the changed legs themselves, and its rounding error."""
    size, counters = len(tour.cities), search.counters
    gain = sizes = 0.0
    for index in range(counters[_LOW], counters[_HIGH]):
        position = wrapped(counters[_PIVOT] + index, size)
        old, new = search.kept_legs[position], tour.legs[position]
        if old != UNBREAKABLE:
            gain += old
        if new != UNBREAKABLE:
            gain, sizes = gain - new, sizes + abs(new)
    return gain, ROUNDING * sizes


@helper
def _settle(tour: Tour, search: Search, keep: bool) -> None:
    """Bring the tour and its kept copy together again, one way or the other."""
    size, counters = len(tour.cities), search.counters
    for index in range(counters[_LOW], counters[_HIGH]):
        position = wrapped(counters[_PIVOT] + index, size)
        at = np.uint64(position)
        if keep:
            search.kept_cities[at], search.kept_legs[at] = tour.cities[at], tour.legs[at]
        else:
            put(tour, position, search.kept_cities[at], search.kept_legs[at])


@helper
def _double_bridge(graph: Graph, tour: Tour, search: Search, city: int, reach: int) -> float:
    """Cut four edges near a city and turn A B C D into A D C B, which no sequential move undoes
    in one go. Returns the gain, as a rule negative."""
    size, cuts = len(tour.cities), search.cuts
    found, removed = 0, 0.0
    # Every scale is as likely as another: small kicks are quick to mend, and only large ones
    # change which way the tour takes between clusters.
    radius = 5 + int(math.exp(math.log(reach) * random_unit(search.random)))
    for _ in range(32):
        position = wrapped(position_of(tour, city) - random_below(search.random, 2), size)
        fresh = tour.legs[position] != UNBREAKABLE
        for other in range(found):
            fresh &= cuts[other] != position
        if fresh:
            slot = found
            while slot > 0 and cuts[slot - 1] > position:
                cuts[slot] = cuts[slot - 1]
                slot -= 1
            cuts[slot], removed, found = position, removed + tour.legs[position], found + 1
            if found == 4:
                break
        city = _wander(graph, tour, search.random, city, radius)
    if found < 4:
        return 0.0
    path, start = search.path, signed(0)
    open_path(path, size, cuts[0] + 1, 1)
    for index in range(1, 4):
        cut(path, cuts[index] - cuts[0])
        reverse(path, cuts[index - 1] - cuts[0], cuts[index] - cuts[0])
    reverse(path, start, cuts[3] - cuts[0])
    return removed - _commit(graph, tour, search)


@inline
def _wander(graph: Graph, tour: Tour, random: RandomState, city: int, radius: int) -> int:
    """A city up to about `radius` cities away."""
    jump = random_below(random, 2 * radius + 1) - radius
    if graph.metric.tag < MATRIX:  # cities are numbered along a space-filling curve
        other = (city + jump) % len(tour.positions)
    else:
        other = city_at(tour, (position_of(tour, city) + jump) % len(tour.cities))
        other = signed(graph.candidates[other, random_below(random, graph.candidates.shape[1])])
    return other if holds(tour, position_of(tour, other)) else city
