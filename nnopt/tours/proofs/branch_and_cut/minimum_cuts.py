"""The light cuts of a sparse graph, from Gomory and Hu's tree as Gusfield (1990) builds it.

A node that no light cut separates from its parent is merged with it. So flows stop at a limit, and
their searches soon meet a sink.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import inline, kernel
from nnopt.tours.geometry.components import connect
from nnopt.tours.geometry.shrinking import Indices, Support

_EMPTY = 1e-9  # An arc with no more capacity than this has none.


class LightCuts(NamedTuple):
    """One side of cut k is the nodes whose `place` is in `range(*spans[k])`."""

    place: Indices
    spans: Indices


class _Tree(NamedTuple):
    parent: Indices  # A component's root is its own.
    merged: NDArray[np.bool_]
    queue: Indices  # the nodes that a search has reached
    reached_by: Indices  # the arc
    seen: Indices  # the number of the latest search to reach a node
    used: NDArray[np.float64]  # by arc: its flow


def light_cuts(graph: Support, capacities: NDArray[np.float64], limit: float) -> LightCuts:
    """Return a least cut between any two nodes that a cut lighter than `limit` separates.

    Each connected component is one of the cuts, even if it is the whole graph.
    """
    size = graph.size
    parent, queue, reached_by, seen, place, count = np.zeros((6, size), np.uint32)
    connect(graph.ends, capacities, _EMPTY, np.inf, parent)
    tree = _Tree(parent, np.zeros(size, bool), queue, reached_by, seen, np.empty(graph.ends.size))
    _grow_tree(graph, capacities, limit, tree)
    _number_subtrees(tree, place, count)
    return LightCuts(place, np.column_stack([place, place + count])[~tree.merged])


@kernel
def _grow_tree(graph: Support, capacities: NDArray[np.float64], limit: float, tree: _Tree) -> None:
    parent, merged, queue, _, seen, used = tree
    search = 0
    for source in range(len(parent)):
        sink = parent[source]
        if sink == source:
            continue
        for arc in range(len(used)):
            used[arc] = 0.0
        flow, reached = 0.0, 0
        while flow < limit and not reached:
            search += 1
            end, reached = _search(graph, capacities, tree, source, search)
            if not reached:
                flow += _augment(graph, capacities, tree, source, end)
        merged[source] = not reached
        for node in queue[1:reached]:
            if parent[node] == sink:
                parent[node] = source
        if reached and seen[parent[sink]] == search:
            parent[source], parent[sink] = parent[sink], source


@inline
def _search(
    graph: Support, capacities: NDArray[np.float64], tree: _Tree, source: int, search: int
) -> tuple[int, int]:
    """Search breadth first. Return a sink and 0, or else -1 and how many nodes were reached."""
    parent, merged, queue, reached_by, seen, used = tree
    sink, done, count = parent[source], 0, 1
    queue[0], seen[source] = source, search
    while done < count:
        node = queue[done]
        done += 1
        for slot in range(graph.start[node], graph.start[node + 1]):
            other, arc = graph.others[slot], graph.arcs[slot]
            if seen[other] != search and capacities[arc >> 1] - used[arc] > _EMPTY:
                reached_by[other] = arc
                if other == sink or (merged[other] and parent[other] == sink):
                    return signed(other), 0
                queue[count], seen[other] = other, search
                count += 1
    return -1, count


@inline
def _augment(
    graph: Support, capacities: NDArray[np.float64], tree: _Tree, source: int, end: int
) -> float:
    """Send as much as fits along the path that the search found to `end`, and return that."""
    amount, node = np.inf, end
    while node != source:
        arc = tree.reached_by[node]
        amount = min(amount, capacities[arc >> 1] - tree.used[arc])
        node = signed(graph.ends[arc >> 1, arc & 1])
    while end != source:
        arc = tree.reached_by[end]
        tree.used[arc] += amount
        tree.used[arc ^ 1] -= amount
        end = signed(graph.ends[arc >> 1, arc & 1])
    return amount


@kernel
def _number_subtrees(tree: _Tree, place: Indices, count: Indices) -> None:
    """Give the nodes places in which each subtree is a span: `count` of them from its root's."""
    parent, order, children, free = tree.parent, tree.queue, tree.seen, tree.reached_by
    for node in range(len(parent)):
        children[node], count[node] = 0, 1
    for node in range(len(parent)):
        children[parent[node]] += parent[node] != node
    listed = 0
    for leaf in range(len(parent)):
        node = leaf if count[leaf] == 1 and not children[leaf] else -1
        while node >= 0:  # A node is listed after all its children.
            order[listed], above = node, signed(parent[node])
            listed += 1
            if above != node:
                count[above] += count[node]
                children[above] -= 1
            node = above if above != node and not children[above] else -1
    taken = 0
    for node in order[::-1]:
        if parent[node] == node:
            place[node] = taken
            taken += count[node]
        else:
            place[node] = free[parent[node]]
            free[parent[node]] += count[node]
        free[node] = place[node] + 1
