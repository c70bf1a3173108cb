"""Iterated Lin-Kernighan (Martin, Otto and Felten, 1991).

A kick is a random double bridge among near cities. Lin-Kernighan moves are then tried from each new
edge, and from each edge that those moves add. If the tour ends up longer than before the kick, the
changed positions are restored from a copy.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import MATRIX
from nnopt.runtime.arrays import signed
from nnopt.runtime.insertion import insert_sorted
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_unit
from nnopt.tours.search.lin_kernighan import find_move
from nnopt.tours.search.path import (
    MAX_PIECES,
    Path,
    cut,
    empty_path,
    open_path,
    reverse,
    write_back,
)
from nnopt.tours.search.tour import (
    UNBREAKABLE,
    Graph,
    Tour,
    city_at,
    holds,
    position_of,
    put,
    wrapped,
)

ROUNDING = 1e-13  # the relative error of a sum of edge lengths, at most

_MAX_WRITTEN = 1_000_000  # positions; a descent then pauses, so that its caller can read the clock
_QUEUE_CAPACITY = 4096  # edges; further ones are dropped
_MIN_KICK_RADIUS = 5  # cities, so that four different edges are soon found
_KICK_ATTEMPTS = 32  # random edges that are tried for those four

# Indices into `Search.counters`.
_QUEUED = 0  # the length of the queue
_PIVOT = 1  # the position opposite the kick; counted from here, changes seldom wrap around
_LOW = 2  # the first position that has changed since the kick, counted from the pivot
_HIGH = 3  # the one after the last
_WRITTEN = 4  # how many positions this call has written


class SearchSettings(NamedTuple):
    """The settings of moves and kicks."""

    depth: int  # the most 3-opt steps in one move
    reach: int  # how many cities apart a kick's edges may be
    tolerance: float  # smaller gains are rounding errors


class Search(NamedTuple):
    """The working memory of one thread."""

    path: Path
    queue: NDArray[np.uint32]  # (m, 2): new edges, from which moves are still to be tried
    new_edges: NDArray[np.uint32]  # (m, 2): those of the last move
    saved_cities: NDArray[np.uint32]  # the tour before the kick
    saved_legs: NDArray[np.float64]
    cuts: NDArray[np.int64]  # the positions of a kick's four edges, ascending
    counters: NDArray[np.int64]
    random: RandomState


def new_search(tour: Tour, random: RandomState) -> Search:
    """Allocate the working memory for a search on this tour."""
    size = len(tour.cities)
    queue, new_edges = (np.empty((rows, 2), np.uint32) for rows in (_QUEUE_CAPACITY, MAX_PIECES))
    cuts, counters = np.zeros(4, np.int64), np.zeros(5, np.int64)
    saved = tour.cities.copy(), tour.legs.copy()
    return Search(empty_path(size), queue, new_edges, *saved, cuts, counters, random)


@kernel
def improve(
    graph: Graph,
    tour: Tour,
    search: Search,
    settings: SearchSettings,
    cities: NDArray[np.uint32],
    kick: bool,
) -> tuple[float, int]:
    """Improve the tour in place: at each of `cities`, try moves from its two edges, or `kick`.

    Returns the gain and how many of the cities are done. In a poor tour one move leads to thousands
    more, so a descent may pause. The next call must then begin with the same city.
    """
    size, total, counters = len(tour.cities), 0.0, search.counters
    counters[_WRITTEN] = 0
    for done, city in enumerate(cities):
        position = position_of(tour, city)
        counters[_PIVOT] = wrapped(position + size // 2, size)
        counters[_LOW], counters[_HIGH] = size, 0
        gain = 0.0
        if kick:
            gain = _double_bridge(graph, tour, search, signed(city), settings.reach)
        elif not counters[_QUEUED]:
            for direction in range(-1, 2, 2):
                _push(search, tour.cities[wrapped(position + direction, size)], city)
        # If the kick added a huge edge, such as a forbidden one, the running gain has a rounding
        # error above the tolerance. It is then summed afresh after each move.
        imprecise = -gain * ROUNDING > 10 * settings.tolerance
        tolerance = -gain * ROUNDING if imprecise else settings.tolerance
        while counters[_QUEUED] and (kick or counters[_WRITTEN] < _MAX_WRITTEN):
            counters[_QUEUED] -= 1
            t1, t2 = search.queue[counters[_QUEUED], 0], search.queue[counters[_QUEUED], 1]
            start = position_of(tour, t2)
            for direction in range(-1, 2, 2):
                if tour.cities[wrapped(start - direction, size)] == t1:
                    found = find_move(
                        graph, tour, search.path, start, direction, settings.depth, tolerance
                    )
                    if found > 0:
                        gain += found
                        _commit(graph, tour, search)
                        if imprecise:
                            gain, error = _exact_gain(tour, search)
                            tolerance = settings.tolerance + error
                    break
            if kick and abs(gain) <= settings.tolerance:  # Most likely the kick has been undone.
                counters[_QUEUED] = 0
        keep = gain >= -settings.tolerance
        _keep_or_undo(tour, search, keep)
        total += gain if keep else 0.0
        if counters[_QUEUED]:
            return total, done
    return total, len(cities)


@inline
def _push(search: Search, t1: np.uint32, t2: np.uint32) -> None:
    """Queue a move from the edge t1-t2 with the free end t2, unless the queue is full."""
    queued = search.counters[_QUEUED]
    if queued < len(search.queue):
        search.queue[queued, 0], search.queue[queued, 1] = t1, t2
        search.counters[_QUEUED] += 1


@helper
def _commit(graph: Graph, tour: Tour, search: Search) -> float:
    """Write the path into the tour, note which positions changed, and queue the new edges.

    Returns the total length of the new edges.
    """
    size, counters = len(tour.cities), search.counters
    first, changed, edge_count = write_back(search.path, tour, graph.metric, search.new_edges)
    low = wrapped(first - counters[_PIVOT], size)
    counters[_LOW] = min(counters[_LOW], low if low + changed <= size else 0)
    counters[_HIGH] = max(counters[_HIGH], min(low + changed, size))
    counters[_WRITTEN] += changed
    added = 0.0
    for edge in range(edge_count):
        tail, head = search.new_edges[edge, 0], search.new_edges[edge, 1]
        added += tour.legs[position_of(tour, tail)]
        _push(search, tail, head)
        _push(search, head, tail)
    return added


@helper
def _exact_gain(tour: Tour, search: Search) -> tuple[float, float]:
    """Return the gain since the kick, summed from the changed legs, and a bound on its error."""
    size, counters = len(tour.cities), search.counters
    gain = sizes = 0.0
    for index in range(counters[_LOW], counters[_HIGH]):
        position = wrapped(counters[_PIVOT] + index, size)
        old, new = search.saved_legs[position], tour.legs[position]
        if old != UNBREAKABLE:
            gain += old
        if new != UNBREAKABLE:
            gain, sizes = gain - new, sizes + abs(new)
    return gain, ROUNDING * sizes


@helper
def _keep_or_undo(tour: Tour, search: Search, keep: bool) -> None:
    """Copy the changed positions from the tour to its saved copy if `keep`, else the other way."""
    size, counters = len(tour.cities), search.counters
    for index in range(counters[_LOW], counters[_HIGH]):
        position = wrapped(counters[_PIVOT] + index, size)
        at = np.uint64(position)
        if keep:
            search.saved_cities[at], search.saved_legs[at] = tour.cities[at], tour.legs[at]
        else:
            put(tour, position, search.saved_cities[at], search.saved_legs[at])


@helper
def _double_bridge(graph: Graph, tour: Tour, search: Search, city: int, reach: int) -> float:
    """Cut four edges near a city, and turn the tour A B C D into A D C B.

    No single sequential move undoes that. Returns the gain, which is usually negative, or 0 if four
    breakable edges were not found.
    """
    size, cuts = len(tour.cities), search.cuts
    found, removed = 0, 0.0
    # The radius is log-uniform. Small kicks are quick to repair, but only large ones change how the
    # tour runs between clusters.
    radius = _MIN_KICK_RADIUS + int(math.exp(math.log(reach) * random_unit(search.random)))
    for _ in range(_KICK_ATTEMPTS):
        position = wrapped(position_of(tour, city) - random_below(search.random, 2), size)
        usable = tour.legs[position] != UNBREAKABLE
        for other in range(found):
            usable &= cuts[other] != position
        if usable:
            insert_sorted(cuts, cuts, found, position, position)
            removed, found = removed + tour.legs[position], found + 1
            if found == 4:
                break
        city = _random_near_city(graph, tour, search.random, city, radius)
    if found < 4:
        return 0.0
    path, start = search.path, signed(0)
    open_path(path, size, cuts[0] + 1, 1)
    # Reversing B, C and D one by one, and then all together, puts them in the opposite order.
    for index in range(1, 4):
        cut(path, cuts[index] - cuts[0])
        reverse(path, cuts[index - 1] - cuts[0], cuts[index] - cuts[0])
    reverse(path, start, cuts[3] - cuts[0])
    return removed - _commit(graph, tour, search)


@inline
def _random_near_city(graph: Graph, tour: Tour, random: RandomState, city: int, radius: int) -> int:
    """Return a random city about `radius` cities away at most, in the same stretch of the tour."""
    jump = random_below(random, 2 * radius + 1) - radius
    if graph.metric.tag < MATRIX:  # Cities with coordinates are numbered along a curve.
        other = (city + jump) % len(tour.positions)
    else:
        other = city_at(tour, (position_of(tour, city) + jump) % len(tour.cities))
        other = signed(graph.candidates[other, random_below(random, graph.candidates.shape[1])])
    return other if holds(tour, position_of(tour, other)) else city
