"""Shortest paths between chosen nodes of a sparse graph, by Dijkstra's algorithm.

SciPy's version searches the whole graph from every origin and returns a row of that size. This
one stops when the chosen nodes are settled, which for one leg of a tour is almost at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.jit import inline, kernel

_ONE = np.uint64(1)  # slots in the heap are unsigned, which skips Numba's test for negative indices


class Arcs(NamedTuple):
    """A directed graph in compressed rows: node v's arcs are those from starts[v] to the next."""

    starts: NDArray[np.uint32]
    heads: NDArray[np.uint32]
    lengths: NDArray[np.float64]  # finite, and not negative


class _Search(NamedTuple):
    """The arrays of one search, which the next one uses again."""

    reached: NDArray[np.float64]  # by node: the length of the shortest way found so far
    previous: NDArray[np.uint32]  # by node: the node before it on that way
    wanted: NDArray[np.bool_]  # by node: whether the search must settle it
    keys: NDArray[np.float64]  # a binary heap of lengths, with its root at 1,
    nodes: NDArray[np.uint32]  # and the nodes that they lead to


class PathFinder:
    """Searches in one graph, one after another."""

    def __init__(self, arcs: Arcs) -> None:
        self._arcs = arcs
        size, heap_size = len(arcs.starts) - 1, len(arcs.heads) + 3  # one entry an arc at most
        self._search = _Search(
            np.empty(size),
            np.empty(size, np.uint32),
            np.zeros(size, bool),
            np.empty(heap_size),
            np.empty(heap_size, np.uint32),
        )

    def lengths(self, origin: int, destinations: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return the length of a shortest path to each of some distinct nodes, or inf if none."""
        search = self._search
        search.reached.fill(np.inf)
        search.wanted[destinations] = True
        _settle(self._arcs, search, int(origin), len(destinations))
        search.wanted[destinations] = False
        return search.reached[destinations]

    def path(self, origin: int, destination: int) -> list[int]:
        """Return the nodes after `origin` on a shortest path; if there is none, only its end."""
        if np.isinf(self.lengths(origin, np.array([destination]))[0]):
            return [destination]
        nodes = []
        while destination != origin:
            nodes.append(destination)
            destination = int(self._search.previous[destination])
        return nodes[::-1]


@kernel
def _settle(arcs: Arcs, search: _Search, origin: int, unsettled: int) -> None:
    """Fill in `reached` and `previous` from `origin` outwards, until the `unsettled` wanted nodes
    have their final lengths or no other node can be reached."""
    reached, previous, wanted, keys, nodes = search
    reached[origin] = 0.0
    count, keys[1], nodes[1] = _ONE, 0.0, origin
    while count and unsettled:
        length, node = keys[1], nodes[1]
        count = _pop(keys, nodes, count)
        if length > reached[node]:  # a shorter way was found after this entry was made
            continue
        unsettled -= wanted[node]
        for arc in range(arcs.starts[node], arcs.starts[node + np.uint32(1)]):
            head, onward = arcs.heads[arc], length + arcs.lengths[arc]
            if onward < reached[head]:
                reached[head], previous[head] = onward, node
                count += _ONE
                _sift_up(keys, nodes, count, onward, head)


@inline
def _pop(keys: NDArray[np.float64], nodes: NDArray[np.uint32], count: np.uint64) -> np.uint64:
    """Remove the least entry of a heap of `count` entries, and return the new count.

    The hole sinks to a leaf and the last entry rises from there (Floyd's method), so that the
    way down has no branch that the processor could mispredict.
    """
    slot, child = _ONE, _ONE + _ONE
    while child < count:
        child += np.uint64(keys[child + _ONE] < keys[child])
        keys[slot], nodes[slot] = keys[child], nodes[child]
        slot, child = child, child + child
    if slot < count:
        _sift_up(keys, nodes, slot, keys[count], nodes[count])
    return count - _ONE


@inline
def _sift_up(
    keys: NDArray[np.float64],
    nodes: NDArray[np.uint32],
    slot: np.uint64,
    key: float,
    node: np.uint32,
) -> None:
    """Put an entry into the hole at `slot`, or above it if a parent has a larger key."""
    while slot > _ONE and keys[slot >> _ONE] > key:
        keys[slot], nodes[slot] = keys[slot >> _ONE], nodes[slot >> _ONE]
        slot >>= _ONE
    keys[slot], nodes[slot] = key, node
