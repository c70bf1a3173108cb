"""Least 1-trees of a sparse graph, and how far each edge is from being in one.

A 1-tree is a spanning tree of all nodes but the last, plus two edges at the last node (Held and
Karp, 1970). Every tour is a 1-tree, so the least 1-tree is no longer than the best tour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.jit import inline, kernel

# The low bits of an edge's cost are replaced by its index. That breaks ties, and one `min` then
# finds both the least cost and its edge.
_INDEX_MASK = (1 << 27) - 1
FORCED = -1e300  # the length that puts an edge in every tree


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


class OneTrees:
    """Finds 1-trees under changing node penalties. The graph must contain a tour."""

    def __init__(self, edges: Edges, size: int) -> None:
        self._edges = edges
        self._live = Edges._make(np.empty_like(column) for column in edges)
        self._forest = _Forest(np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size))

    def least(self, penalties: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the indices of the least 1-tree's edges, and each node's degree in it.

        The first two edges are those at the last node.
        """
        tree, degrees = np.empty(len(penalties), np.int64), np.zeros(len(penalties), np.int64)
        _boruvka(self._edges, penalties, self._live, self._forest, tree, degrees)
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


@inline
def root_of(parent: NDArray[np.uint32], node: np.uint32) -> np.uint32:
    """Return a node's root in a union-find forest, and halve the path to it."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _boruvka(
    edges: Edges,
    penalties: NDArray[np.float64],
    live: Edges,
    forest: _Forest,
    tree: NDArray[np.int64],
    degrees: NDArray[np.int64],
) -> None:
    """Write the least 1-tree's edges to `tree`, and add its degrees to `degrees`.

    In each round of Boruvka's algorithm, every component takes its cheapest edge out. `live` is
    scratch for the edges that still join two components, stored by their roots.
    """
    parent, roots, cheapest = forest
    for node in range(len(parent)):
        parent[node], roots[node], cheapest[node] = node, node, np.inf
    first = second = np.inf  # the two cheapest edges at the last node
    alive = 0
    for edge in range(len(edges.tails)):
        tail, head = edges.tails[edge], edges.heads[edge]
        cost = with_index(edges.lengths[edge] + penalties[tail] + penalties[head], edge)
        if head == len(parent) - 1:
            first, second = min(first, cost), min(second, max(first, cost))
        else:
            alive += _keep_if_crossing(live, cheapest, alive, tail, head, cost)
    tree[0], tree[1] = index_of(first), index_of(second)
    found, components = 2, len(parent) - 1
    while alive:
        for root in roots[:components]:
            edge = index_of(cheapest[root])
            cheapest[root] = np.inf
            tail, head = root_of(parent, edges.tails[edge]), root_of(parent, edges.heads[edge])
            if tail != head:
                parent[max(tail, head)] = min(tail, head)
                tree[found] = edge
                found += 1
        # Keep the roots that are still roots, and then the edges that still cross.
        before, components = components, 0
        for root in roots[:before]:
            parent[root] = root_of(parent, root)
            roots[components] = root
            components += parent[root] == root
        before, alive = alive, 0
        for edge in range(before):
            tail, head = parent[live.tails[edge]], parent[live.heads[edge]]
            alive += _keep_if_crossing(live, cheapest, alive, tail, head, live.lengths[edge])
    for edge in tree:
        degrees[edges.tails[edge]] += 1
        degrees[edges.heads[edge]] += 1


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
