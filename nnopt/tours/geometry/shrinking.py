"""A sparse graph with a value on each edge, and what it becomes when groups of nodes are merged."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.trees import root_of
from nnopt.runtime.arrays import signed
from nnopt.runtime.buckets import count_buckets, next_place
from nnopt.runtime.hashing import place_of
from nnopt.runtime.jit import kernel
from nnopt.tours.geometry.components import connect

Indices = NDArray[np.uint32]


class Support(NamedTuple):
    """Node v has the slots from `start[v]` to `start[v + 1]`, one for each of its edges."""

    ends: Indices  # (m, 2)
    values: NDArray[np.float64]
    start: Indices
    others: Indices  # by slot: the far end
    arcs: Indices  # by slot: twice the edge, plus which of its ends the node is

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.start) - 1


class Links(NamedTuple):
    """Edges that are contracted in place, and a hash table that finds parallel ones."""

    tails: Indices
    heads: Indices
    weights: NDArray[Any]
    pairs: NDArray[np.uint64]
    link_of_pair: Indices


def new_links(ends: Indices, weights: NDArray[Any]) -> Links:
    """Return a copy of the edges with these (m, 2) `ends`."""
    (tails, heads), places = ends.T.copy(), 2 * len(ends) + 1
    return Links(
        tails, heads, weights.copy(), np.empty(places, np.uint64), np.empty(places, np.uint32)
    )


def support_of(size: int, ends: Indices, values: NDArray[np.float64]) -> Support:
    """Return the graph of these edges among `size` nodes."""
    start, (others, arcs) = np.empty(size + 2, np.uint32), np.empty((2, ends.size), np.uint32)
    _list_arcs(ends.ravel(), start, others, arcs)
    return Support(ends, values, start[:-1], others, arcs)


def shrunk(graph: Support, scores: NDArray[np.float64], above: float) -> tuple[Support, Indices]:
    """Contract each edge whose score is `above` a level, and add up the values of parallel edges.

    Returns the smaller graph, and the node of it that each old node has become.
    """
    root, links = np.empty(graph.size, np.uint32), new_links(graph.ends, graph.values)
    size = connect(graph.ends, scores, above, np.inf, root)
    count = contract(root, links, np.uint64(len(graph.values)))
    group = np.cumsum(root == np.arange(graph.size), dtype=np.uint32)[root] - np.uint32(1)
    ends = group[np.column_stack([links.tails[:count], links.heads[:count]])]
    return support_of(size, ends, links.weights[:count]), group


@kernel
def _list_arcs(ends: Indices, start: Indices, others: Indices, arcs: Indices) -> None:
    """Sort the arcs by their first node. `start` has an entry to spare."""
    count_buckets(ends, start)
    for arc in range(len(ends)):
        slot = next_place(start, ends[arc])
        others[slot], arcs[slot] = ends[arc ^ 1], arc


@kernel
def contract(parent: Indices, links: Links, count: np.uint64) -> np.uint64:
    """Turn the first `count` links into links between the roots of a union-find forest, and return
    their number. Loops are dropped, and parallel links become one with the sum of their weights."""
    crossing = np.uint64(0)
    for link in range(count):
        tail, head = root_of(parent, links.tails[link]), root_of(parent, links.heads[link])
        links.tails[crossing], links.heads[crossing] = min(tail, head), max(tail, head)
        links.weights[crossing] = links.weights[link]
        crossing += np.uint64(tail != head)
    places = 2 * signed(crossing) + 1
    for free in range(places):
        links.pairs[free] = 0
    kept = np.uint64(0)
    for link in range(crossing):
        tail, head, weight = links.tails[link], links.heads[link], links.weights[link]
        pair = np.uint64(tail) << np.uint64(32) | np.uint64(head)
        place = place_of(links.pairs, places, pair)
        if links.pairs[place]:
            links.weights[links.link_of_pair[place]] += weight
        else:
            links.pairs[place], links.link_of_pair[place] = pair, kept
            links.tails[kept], links.heads[kept], links.weights[kept] = tail, head, weight
            kept += np.uint64(1)
    return kept
