"""Least 1-trees of a sparse graph, and how far each edge is from being in one.

A 1-tree is a spanning tree of all nodes but the last, plus two edges at the last node (Held and
Karp, 1970). Every tour is a 1-tree, so the least 1-tree is no longer than the best tour.

Threads each grow the tree within a range of nodes, as far as it does not depend on the seams: the
edges between ranges. One thread then joins what is left. The tree is the same for any number.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.run import Run

# The low bits of an edge's cost are replaced by its index. That breaks ties, and one `min` then
# finds both the least cost and its edge.
_INDEX_MASK = (1 << 27) - 1
FORCED = -1e300  # the length that puts an edge in every tree
_FEWEST_NODES_PER_THREAD = 2500  # With fewer, waking a thread takes as long as it saves.
_MOST_SEAMS = 0.1  # Of the edges. More are the rule where near nodes do not have near numbers.


class Edges(NamedTuple):
    """Each edge once, with tail < head."""

    tails: NDArray[np.uint32]
    heads: NDArray[np.uint32]
    lengths: NDArray[np.float64]


class _Forest(NamedTuple):
    """The components that Boruvka's algorithm has built so far."""

    parent: NDArray[np.uint32]  # a union-find forest
    roots: NDArray[np.uint32]  # one node for each component
    cheapest: NDArray[np.float64]  # by root: the cost of its cheapest edge out, with its index
    seam: NDArray[np.float64]  # by root: the same among the seams


# One thread's nodes, and the edges with their tails among those. `alive` counts the edges that
# still join two of its components.
_PART = np.dtype([(name, np.int64) for name in ("low", "high", "first", "last", "alive")])


class _Division(NamedTuple):
    """The graph in parts, one to a thread. The last node is in none."""

    parts: NDArray[np.void]
    seams: NDArray[np.int64]
    at_last: NDArray[np.int64]  # the edges at the last node


class OneTrees:
    """Finds 1-trees under changing node penalties. The graph must contain a tour, and its edges
    must be in the order of their tails, as from `edges_of`.

    It uses the threads of `run`, if there is one.
    """

    def __init__(self, edges: Edges, size: int, run: Run | None = None) -> None:
        self._edges, self._run = edges, run or Run(threads=1)
        self._live = Edges._make(np.empty_like(column) for column in edges)
        self._forest = _Forest(*np.empty((2, size), np.uint32), *np.empty((2, size)))
        self._division = _divided(
            edges, size, self._run.threads_for(size, _FEWEST_NODES_PER_THREAD)
        )

    def least(self, penalties: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the indices of the least 1-tree's edges, and each node's degree in it.

        The first two edges are those at the last node.
        """
        tree, degrees = np.empty(len(penalties), np.int64), np.zeros(len(penalties), np.int64)
        shared = self._edges, penalties, self._division, self._live, self._forest, tree
        self._run.map(lambda part: _grow_part(*shared, part), range(len(self._division.parts)))
        _join_parts(*shared, degrees)
        return tree, degrees

    def alphas(self, penalties: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return each edge's alpha: how much longer the least 1-tree gets if it must contain it.

        That is the edge's cost minus that of the edge that it would replace (Helsgaun, 2000).
        """
        tails, heads, lengths = self._edges
        costs = lengths + penalties[tails] + penalties[heads]
        tree = self.least(penalties)[0]
        by_cost = tree[2:][np.argsort(costs[tree[2:]])]
        size = len(penalties)
        replaced = np.full(len(costs), costs[tree[:2]].max())
        scratch = np.arange(size, dtype=np.uint32), np.ones(size, np.int64), np.full(size, np.inf)
        _costliest_on_paths(self._edges, costs, by_cost, *scratch, replaced)
        return np.maximum(costs - replaced, 0.0)


def _divided(edges: Edges, size: int, count: int) -> _Division:
    """Return the graph in `count` equal parts, or in one if those would have too many seams."""
    nodes = size - 1
    bounds = np.arange(count + 1, dtype=np.uint32) * nodes // count
    firsts, parts = np.searchsorted(edges.tails, bounds), np.zeros(count, _PART)
    parts["low"], parts["high"] = bounds[:-1], bounds[1:]
    parts["first"], parts["last"] = firsts[:-1], firsts[1:]
    leaving = edges.heads >= bounds[1:].repeat(np.diff(firsts))
    seams = np.flatnonzero(leaving & (edges.heads < nodes))
    if len(seams) > _MOST_SEAMS * len(leaving):
        return _divided(edges, size, 1)
    return _Division(parts, seams, np.flatnonzero(edges.heads == nodes))


@inline
def root_of(parent: NDArray[np.uint32], node: np.uint32) -> np.uint32:
    """Return a node's root in a union-find forest, and halve the path to it."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _grow_part(
    edges: Edges,
    penalties: NDArray[np.float64],
    division: _Division,
    live: Edges,
    forest: _Forest,
    tree: NDArray[np.int64],
    index: int,
) -> None:
    """Merge a part's nodes, until the cheapest edge out of each component is a seam.

    `live` is scratch for the edges that still join two components, stored by their roots.
    """
    part, (parent, roots, cheapest, seam) = division.parts[index], forest
    low, high, first, last = part.low, part.high, part.first, part.last
    for node in range(low, high):
        parent[node], roots[node], cheapest[node], seam[node] = node, node, np.inf, np.inf
    for edge in division.seams:
        for end in (edges.tails[edge], edges.heads[edge]):
            if low <= end < high:
                seam[end] = min(seam[end], _cost_of(edges, penalties, edge))
    own, alive = Edges(live.tails[first:], live.heads[first:], live.lengths[first:]), 0
    for edge in range(np.uint64(first), np.uint64(last)):
        tail, head = edges.tails[edge], edges.heads[edge]
        if head < high:
            cost = _cost_of(edges, penalties, edge)
            alive += _keep_if_crossing(own, cheapest, alive, tail, head, cost)
    part.alive = _boruvka(edges, own, alive, forest, roots[low:high], tree)


@kernel
def _join_parts(
    edges: Edges,
    penalties: NDArray[np.float64],
    division: _Division,
    live: Edges,
    forest: _Forest,
    tree: NDArray[np.int64],
    degrees: NDArray[np.int64],
) -> None:
    """Complete the 1-tree from the parts' components, and add its degrees to `degrees`."""
    (parent, roots, cheapest, seam), components, alive = forest, 0, 0
    for node in range(len(parent) - 1):
        roots[components], seam[node] = node, np.inf
        components += parent[node] == node
    for index in range(len(division.parts)):
        part = division.parts[index]
        for edge in range(part.first, part.first + part.alive):
            tail, head = live.tails[edge], live.heads[edge]
            alive += _keep_if_crossing(live, cheapest, alive, tail, head, live.lengths[edge])
    for edge in division.seams:
        tail, head = root_of(parent, edges.tails[edge]), root_of(parent, edges.heads[edge])
        cost = _cost_of(edges, penalties, edge)
        alive += _keep_if_crossing(live, cheapest, alive, tail, head, cost)
    _boruvka(edges, live, alive, forest, roots[:components], tree)
    first = second = np.inf
    for edge in division.at_last:
        cost = _cost_of(edges, penalties, edge)
        first, second = min(first, cost), min(second, max(first, cost))
    tree[0], tree[1] = index_of(first), index_of(second)
    for edge in tree:
        degrees[edges.tails[edge]] += 1
        degrees[edges.heads[edge]] += 1


@helper
def _boruvka(
    edges: Edges,
    live: Edges,
    alive: int,
    forest: _Forest,
    roots: NDArray[np.uint32],
    tree: NDArray[np.int64],
) -> int:
    """Merge the components of `roots` along the first `alive` edges of `live`, and return how many
    of those edges are left.

    In each round of Boruvka's algorithm, every component takes its cheapest edge out, unless that
    is a seam. The edge by which node v stops being a root goes to `tree[v + 1]`.
    """
    parent, cheapest, seam, components = forest.parent, forest.cheapest, forest.seam, len(roots)
    while alive:
        for root in roots[:components]:
            cost, cheapest[root] = cheapest[root], np.inf
            if cost < seam[root]:
                edge = index_of(cost)
                tail, head = root_of(parent, edges.tails[edge]), root_of(parent, edges.heads[edge])
                kept, merged = min(tail, head), max(tail, head)
                if kept != merged:
                    parent[merged], tree[merged + 1] = kept, edge
                    seam[kept] = min(seam[kept], seam[merged])
        # Keep the roots that are still roots, and then the edges that still cross.
        before, components = components, 0
        for root in roots[:before]:
            parent[root] = root_of(parent, root)
            roots[components] = root
            components += parent[root] == root
        if components == before:
            break
        before, alive = alive, 0
        for edge in range(before):
            tail, head = parent[live.tails[edge]], parent[live.heads[edge]]
            alive += _keep_if_crossing(live, cheapest, alive, tail, head, live.lengths[edge])
    return alive


@inline
def _cost_of(edges: Edges, penalties: NDArray[np.float64], edge: int | np.integer) -> float:
    """Return an edge's penalised length, with its index in the low bits."""
    cost = edges.lengths[edge] + penalties[edges.tails[edge]] + penalties[edges.heads[edge]]
    return with_index(cost, signed(edge))


@inline
def _keep_if_crossing(
    live: Edges,
    cheapest: NDArray[np.float64],
    slot: int,
    tail: np.uint32,
    head: np.uint32,
    cost: float,
) -> bool:
    """Write an edge to `slot` of `live`, and offer it to its components as their cheapest.

    Returns whether the components differ; if not, the caller reuses the slot. Always writing avoids
    a branch that the processor could not predict.
    """
    at = np.uint64(slot)
    live.tails[at], live.heads[at], live.lengths[at] = tail, head, cost
    cost = cost if tail != head else np.inf
    cheapest[tail], cheapest[head] = min(cheapest[tail], cost), min(cheapest[head], cost)
    return bool(tail != head)


@inline
def with_index(cost: float, edge: int) -> float:
    """Return the cost with the edge's index in its low bits."""
    return np.int64(np.float64(cost).view(np.int64) & ~_INDEX_MASK | edge).view(np.float64)


@inline
def index_of(cost: float) -> int:
    """Return the edge's index from a cost that `with_index` made."""
    return int(np.float64(cost).view(np.int64) & _INDEX_MASK)


@kernel
def _costliest_on_paths(
    edges: Edges,
    costs: NDArray[np.float64],
    by_cost: NDArray[np.int64],
    parent: NDArray[np.uint32],
    members: NDArray[np.int64],
    joined_at: NDArray[np.float64],
    costliest: NDArray[np.float64],
) -> None:
    """For each edge, write to `costliest` the highest cost on the tree path between its ends.

    The tree's edges are united in the order `by_cost`, as in Kruskal's algorithm, and the highest
    cost is that of the union that first connects the two ends. Without path compression, the
    union-find forest keeps each union's cost in `joined_at`. Edges at the last node are skipped.
    """
    for edge in by_cost:
        small, large = edges.tails[edge], edges.heads[edge]
        while parent[small] != small:
            small = parent[small]
        while parent[large] != large:
            large = parent[large]
        if members[small] > members[large]:
            small, large = large, small
        parent[small], joined_at[small] = large, costs[edge]
        members[large] += members[small]
    for edge in range(len(costs)):
        a, b = edges.tails[edge], edges.heads[edge]
        if b == len(parent) - 1:
            continue
        highest = -np.inf
        while a != b:
            if members[a] > members[b]:
                a, b = b, a
            highest, a = max(highest, joined_at[a]), parent[a]
        costliest[edge] = highest
