"""One child of edge assembly crossover: tour A, with one cycle's edges swapped for B's, and the
subtours that this leaves joined by the cheapest exchanges of two edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import distance
from nnopt.geometry.trees import root_of
from nnopt.polish.tours.ab_cycles import Links
from nnopt.polish.tours.tour import Graph, wrapped
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import inline


class Parent(NamedTuple):
    links: Links  # changed for each child, and changed back
    cities: NDArray[np.uint32]
    positions: NDArray[np.uint32]


class Child(NamedTuple):
    """Working memory. The removed edges cut A's array into segments, which make up subtours."""

    changes: NDArray[np.uint32]  # rows of city, slot, old link, new link
    cuts: NDArray[np.int64]  # segment s follows position cuts[s], and ends at cuts[s + 1]
    segment_of: NDArray[np.uint32]  # by city, for the ends of segments
    subtour: NDArray[np.uint32]  # by segment: a union-find forest
    sizes: NDArray[np.int64]  # by its roots
    inside: NDArray[np.uint8]  # by position: equal to `stamp` in the subtour that is being joined
    stamp: NDArray[np.uint8]


class _Exchange(NamedTuple):
    """Edges a-b and c-d become a-c and b-d."""

    cost: float
    a: int
    b: int
    c: int
    d: int


def empty_child(size: int) -> Child:
    segment_of, subtour = np.empty((2, size), np.uint32)
    cuts, sizes = np.empty((2, size + 1), np.int64)
    changes = np.empty((6 * size, 4), np.uint32)
    return Child(
        changes,
        cuts,
        segment_of,
        subtour,
        sizes,
        np.zeros(size, np.uint8),
        np.zeros(1, np.uint8),
    )


@inline
def make_child(
    graph: Graph,
    fixed: Links,
    parent: Parent,
    cycle: NDArray[np.int32],
    child: Child,
    hope: float,
) -> tuple[float, int]:
    """Change the parent's links into the child's. Returns the gain and the number of changes.

    A child that is ever more than `hope` longer than its parent is left unfinished, with no gain.
    """
    size, count = len(parent.cities), len(cycle) // 2
    gain, changes = 0.0, 0
    for index in range(count):
        a, b = signed(cycle[2 * index]), signed(cycle[2 * index + 1])
        before, after = (
            signed(cycle[2 * index - 1]),
            signed(cycle[wrapped(2 * index + 2, 2 * count)]),
        )
        gain += distance(graph.metric, a, b) - distance(graph.metric, b, after)
        changes = _relink(parent.links, child, changes, a, b, before)
        changes = _relink(parent.links, child, changes, b, a, after)
        first, second = signed(parent.positions[a]), signed(parent.positions[b])
        child.cuts[index] = first if wrapped(first + 1, size) == second else second
    if gain < -hope:
        return 0.0, changes
    for left in range(_find_subtours(parent, cycle, child) - 2, -1, -1):
        smallest = -1
        for segment in range(count):
            if child.subtour[segment] == segment and (
                smallest < 0 or child.sizes[segment] < child.sizes[smallest]
            ):
                smallest = segment
        cost, a, b, c, d = _cheapest_way_out(
            graph, fixed, parent, child, count, smallest, gain + hope if left else gain
        )
        if a < 0:
            return 0.0, changes
        gain -= cost
        for city, old, new in ((a, b, c), (b, a, d), (c, d, a), (d, c, b)):
            changes = _relink(parent.links, child, changes, city, old, new)
        position = signed(parent.positions[c])
        position += size if position <= child.cuts[0] else 0
        segment = 0
        while child.cuts[segment + 1] < position:
            segment += 1
        _unite(child, np.uint32(smallest), np.uint32(segment))
    return gain, changes


@inline
def _relink(links: Links, child: Child, row: int, city: int, old: int, new: int) -> int:
    slot = int(links[city, 0] != old)
    links[city, slot] = new
    changes = child.changes
    changes[row, 0], changes[row, 1], changes[row, 2], changes[row, 3] = city, slot, old, new
    return row + 1


@inline
def _find_subtours(parent: Parent, cycle: NDArray[np.int32], child: Child) -> int:
    size, count, cuts = len(parent.cities), len(cycle) // 2, child.cuts
    gap = count
    while gap > 1:  # Shell's sort: most cycles are short, a few very long
        gap = max(gap // 4, 1)
        for index in range(gap, count):
            slot, value = index, cuts[index]
            while slot >= gap and cuts[slot - gap] > value:
                cuts[slot] = cuts[slot - gap]
                slot -= gap
            cuts[slot] = value
    cuts[count] = cuts[0] + size
    for segment in range(count):
        child.segment_of[parent.cities[wrapped(cuts[segment] + 1, size)]] = segment
        child.segment_of[parent.cities[wrapped(cuts[segment + 1], size)]] = segment
        child.subtour[segment], child.sizes[segment] = segment, cuts[segment + 1] - cuts[segment]
    subtours = count
    for index in range(count):
        ends = cycle[2 * index - 1], cycle[2 * index]
        subtours -= _unite(child, child.segment_of[ends[0]], child.segment_of[ends[1]])
    return subtours


@inline
def _unite(child: Child, first: np.uint32, second: np.uint32) -> bool:
    first, second = root_of(child.subtour, first), root_of(child.subtour, second)
    if first != second:
        child.subtour[first] = second
        child.sizes[second] += child.sizes[first]
    return bool(first != second)


@inline
def _mark(child: Child, size: int, segments: int, subtour: int) -> int:
    """Stamp a subtour's positions. Returns the last one of a segment that another follows."""
    child.stamp[0] += 1
    if child.stamp[0] == 0:
        for position in range(size):
            child.inside[position] = 0
        child.stamp[0] = 1
    stamp, way_out = child.stamp[0], 0
    for segment in range(segments):
        if _belongs(child, segment, subtour):
            low, high = child.cuts[segment] + 1, child.cuts[segment + 1] + 1
            for position in range(np.uint64(low), np.uint64(min(high, size))):
                child.inside[position] = stamp
            for position in range(np.uint64(max(high - size, 0))):
                child.inside[position] = stamp
            if not _belongs(child, wrapped(segment + 1, segments), subtour):
                way_out = wrapped(high - 1, size)
    return way_out


@inline
def _belongs(child: Child, segment: int, subtour: int) -> bool:
    return bool(root_of(child.subtour, np.uint32(segment)) == subtour)


@inline
def _cheapest_way_out(
    graph: Graph,
    fixed: Links,
    parent: Parent,
    child: Child,
    segments: int,
    subtour: int,
    most: float,
) -> _Exchange:
    """The best exchange between a subtour and the rest, or `a = -1` if none costs under `most`."""
    links, cities, positions = parent
    size = len(cities)
    best = _Exchange(most, -1, 0, 0, 0)
    # A removed edge always leads out, even from a cluster whose candidates do not.
    position = _mark(child, size, segments, subtour)
    a, c = signed(cities[position]), signed(cities[wrapped(position + 1, size)])
    best = _better_exchange(graph, fixed, links, a, c, distance(graph.metric, a, c), best)
    stamp = child.stamp[0]
    for segment in range(segments):
        if _belongs(child, segment, subtour):
            for position in range(child.cuts[segment] + 1, child.cuts[segment + 1] + 1):
                a = signed(cities[np.uint64(position - (size if position >= size else 0))])
                for slot in range(graph.candidates.shape[1]):
                    c = signed(graph.candidates[a, slot])
                    if child.inside[positions[c]] != stamp:
                        best = _better_exchange(
                            graph, fixed, links, a, c, graph.lengths[a, slot], best
                        )
    return best


@inline
def _better_exchange(
    graph: Graph, fixed: Links, links: Links, a: int, c: int, length: float, best: _Exchange
) -> _Exchange:
    for b in links[np.uint64(a)]:
        opened = length - distance(graph.metric, a, signed(b))
        if 2 * opened >= best.cost:  # if the other half pays for it, it is found from b
            continue
        for d in links[np.uint64(c)]:
            cost = (
                opened
                + distance(graph.metric, signed(b), signed(d))
                - distance(graph.metric, c, signed(d))
            )
            if cost < best.cost and not (_is_fixed(fixed, a, b) or _is_fixed(fixed, c, d)):
                best = _Exchange(cost, a, signed(b), c, signed(d))
    return best


@inline
def _is_fixed(fixed: Links, city: int, other: np.uint32) -> bool:
    return bool((fixed[city, 0] == other) | (fixed[city, 1] == other))
