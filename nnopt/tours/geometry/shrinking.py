"""A sparse graph with a value on each edge, and what it becomes when groups of nodes are merged."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.buckets import count_buckets, next_place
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


def support_of(size: int, ends: Indices, values: NDArray[np.float64]) -> Support:
    """Return the graph of these edges among `size` nodes."""
    start, (others, arcs) = np.empty(size + 2, np.uint32), np.empty((2, ends.size), np.uint32)
    _list_arcs(ends.ravel(), start, others, arcs)
    return Support(ends, values, start[:-1], others, arcs)


def shrunk(graph: Support, scores: NDArray[np.float64], above: float) -> tuple[Support, Indices]:
    """Contract each edge whose score is `above` a level, and add up the values of parallel edges.

    Returns the smaller graph, and the node of it that each old node has become.
    """
    group = np.empty(graph.size, np.uint32)
    size = connect(graph.ends, scores, above, np.inf, group)
    ends, values = np.empty_like(graph.ends), np.empty_like(graph.values)
    count = _contract(graph, group, ends, values, np.full((3, graph.size), -1))
    return support_of(size, ends[:count], values[:count]), group


@kernel
def _list_arcs(ends: Indices, start: Indices, others: Indices, arcs: Indices) -> None:
    """Sort the arcs by their first node. `start` has an entry to spare."""
    count_buckets(ends, start)
    for arc in range(len(ends)):
        slot = next_place(start, ends[arc])
        others[slot], arcs[slot] = ends[arc ^ 1], arc


@kernel
def _contract(
    graph: Support,
    group: Indices,
    ends: Indices,
    values: NDArray[np.float64],
    scratch: NDArray[np.int64],
) -> int:
    """Renumber `group` from roots to 0, 1, 2..., list the edges between groups, and count them."""
    first, following, edge_to = scratch[0], scratch[1], scratch[2]
    groups = count = 0
    for node in range(len(group)):
        is_root = group[node] == node
        group[node] = groups if is_root else group[group[node]]
        groups += is_root
        following[node], first[group[node]] = first[group[node]], node
    for own in range(groups):
        node, begin = first[own], count
        while node >= 0:
            for slot in range(graph.start[node], graph.start[node + 1]):
                other = group[graph.others[slot]]
                if other > own:
                    if edge_to[other] < begin:
                        ends[count, 0], ends[count, 1], values[count] = own, other, 0.0
                        edge_to[other] = count
                        count += 1
                    values[edge_to[other]] += graph.values[graph.arcs[slot] >> 1]
            node = following[node]
    return count
