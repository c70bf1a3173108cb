"""One child of edge assembly crossover.

The child is tour A with one AB-cycle's A edges replaced by its B edges. That usually leaves several
subtours. The smallest is joined to another by the cheapest exchange of two edges, again and again,
until one tour is left. The child is made in A's own links, with a log from which it can be undone.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import distance
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import inline
from nnopt.tours.search.ab_cycles import Links
from nnopt.tours.search.subtours import (
    Subtours,
    belongs,
    find_subtours,
    mark,
    segment_at,
    smallest_subtour,
    unite,
)
from nnopt.tours.search.tour import Graph, wrapped

# The log. Each row says that `links[CITY, SLOT]` changed from OLD to NEW.
Changes = NDArray[np.uint32]
CITY, SLOT, OLD, NEW = range(4)


class Parent(NamedTuple):
    """Tour A. `links` become the child's, while the other two always keep A's own order."""

    links: Links  # changed for each child, and changed back
    cities: NDArray[np.uint32]  # by position
    positions: NDArray[np.uint32]  # by city


class _Exchange(NamedTuple):
    """The edges a-b and c-d are replaced by a-c and b-d, which lengthens the tour by `cost`."""

    cost: float
    a: int
    b: int
    c: int
    d: int


def empty_changes(size: int) -> Changes:
    """Allocate a log. Each of A's edges can cause two rows in the cycle, and four in a join."""
    return np.empty((6 * size, 4), np.uint32)


@inline
def make_child(
    graph: Graph,
    fixed: Links,
    parent: Parent,
    cycle: NDArray[np.int32],
    subtours: Subtours,
    changes: Changes,
    max_loss: float,
) -> tuple[float, int]:
    """Change the parent's links into the child's. Returns the gain and the rows in `changes`.

    The child is abandoned, with a gain of 0, as soon as it is `max_loss` longer than its parent,
    or if its last join would leave it no shorter. The caller must undo the changes either way.
    """
    size, segments = len(parent.cities), len(cycle) // 2
    gain, rows = 0.0, 0
    for index in range(segments):
        # The cycle runs before-a-b-after. Its edge a-b is from A, and the two beside it from B.
        a, b = signed(cycle[2 * index]), signed(cycle[2 * index + 1])
        before = signed(cycle[2 * index - 1])
        after = signed(cycle[wrapped(2 * index + 2, 2 * segments)])
        gain += distance(graph.metric, a, b) - distance(graph.metric, b, after)
        rows = _relink(parent.links, changes, rows, a, b, before)
        rows = _relink(parent.links, changes, rows, b, a, after)
        first, second = signed(parent.positions[a]), signed(parent.positions[b])
        subtours.cuts[index] = first if wrapped(first + 1, size) == second else second
    if gain < -max_loss:
        return 0.0, rows
    # Each join but the last may leave the child up to `max_loss` longer than its parent.
    joins = find_subtours(subtours, parent.cities, cycle) - 1
    for later_joins in range(joins - 1, -1, -1):
        smallest = smallest_subtour(subtours, segments)
        limit = gain + max_loss if later_joins else gain
        cost, a, b, c, d = _cheapest_join(graph, fixed, parent, subtours, segments, smallest, limit)
        if a < 0:
            return 0.0, rows
        gain -= cost
        for city, old, new in ((a, b, c), (b, a, d), (c, d, a), (d, c, b)):
            rows = _relink(parent.links, changes, rows, city, old, new)
        other = segment_at(subtours, size, signed(parent.positions[c]))
        unite(subtours, np.uint32(smallest), np.uint32(other))
    return gain, rows


@inline
def _relink(links: Links, changes: Changes, row: int, city: int, old: int, new: int) -> int:
    """Replace a city's neighbour `old` by `new`, and log that in `row`. Returns the next row."""
    slot = int(links[city, 0] != old)
    links[city, slot] = new
    changes[row, CITY], changes[row, SLOT] = city, slot
    changes[row, OLD], changes[row, NEW] = old, new
    return row + 1


@inline
def _cheapest_join(
    graph: Graph,
    fixed: Links,
    parent: Parent,
    subtours: Subtours,
    segments: int,
    subtour: int,
    limit: float,
) -> _Exchange:
    """Return the cheapest exchange found with a in the subtour and c, a candidate of a, outside.

    Its `a` is -1 if none costs less than `limit`.
    """
    links, cities, positions = parent
    size = len(cities)
    best = _Exchange(limit, -1, 0, 0, 0)
    # All candidates of the subtour's cities may lie inside it. So first try to put back one of A's
    # edges that the cycle has cut, and that leads out.
    position = mark(subtours, size, segments, subtour)
    a, c = signed(cities[position]), signed(cities[wrapped(position + 1, size)])
    best = _better_exchange(graph, fixed, links, a, c, distance(graph.metric, a, c), best)
    stamp = subtours.stamp[0]
    subtours.scanned[0] += subtours.sizes[subtour]
    for segment in range(segments):
        if belongs(subtours, segment, subtour):
            for position in range(subtours.cuts[segment] + 1, subtours.cuts[segment + 1] + 1):
                a = signed(cities[np.uint64(position - (size if position >= size else 0))])
                for slot in range(graph.candidates.shape[1]):
                    c = signed(graph.candidates[a, slot])
                    if subtours.marks[positions[c]] != stamp:
                        best = _better_exchange(
                            graph, fixed, links, a, c, graph.lengths[a, slot], best
                        )
    return best


@inline
def _better_exchange(
    graph: Graph, fixed: Links, links: Links, a: int, c: int, length: float, best: _Exchange
) -> _Exchange:
    """Return the cheapest of `best` and the exchanges that add a-c, which has this `length`."""
    for b in links[np.uint64(a)]:
        first_half = length - distance(graph.metric, a, signed(b))
        # An exchange that beats the best has a half that costs under half of the best. If that is
        # the other half, the search finds it from b, provided that d is one of b's candidates.
        if 2 * first_half >= best.cost:
            continue
        for d in links[np.uint64(c)]:
            cost = (
                first_half
                + distance(graph.metric, signed(b), signed(d))
                - distance(graph.metric, c, signed(d))
            )
            if cost < best.cost and not (_is_fixed(fixed, a, b) or _is_fixed(fixed, c, d)):
                best = _Exchange(cost, a, signed(b), c, signed(d))
    return best


@inline
def _is_fixed(fixed: Links, city: int, other: np.uint32) -> bool:
    """Whether every tour must have the edge between these cities."""
    return bool((fixed[city, 0] == other) | (fixed[city, 1] == other))
