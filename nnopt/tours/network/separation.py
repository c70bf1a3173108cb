"""Finds sets of nodes whose cuts the activations violate, by shrinking the graph.

Nodes that heavy edges join are merged into sets, and the edges between two sets into one. That is
repeated, as in Padberg and Rinaldi's minimum cut (1990), and each new set is checked:

- For subtours, an edge weighs its activation. A set is violated if less than 2 leaves it.
- For odd cuts, an edge weighs how undecided it is: its distance from 0 or 1. A set is violated if
  less than 1 leaves it, and an odd number of the edges that leave it is above one half.

Most sets around a violated one are violated too, and are reported only once they are much larger.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.trees import root_of
from nnopt.runtime.arrays import Singles
from nnopt.runtime.jit import inline, kernel
from nnopt.tours.geometry.shrinking import Links, contract, new_links

Nodes = NDArray[np.uint32]
Keys = NDArray[np.uint64]

NEGLIGIBLE = 0.015  # A lighter edge is left out.
_SUBTOUR_BELOW = 1.7  # A set is reported only if its cut is clearly violated.
_ODD_CUT_BELOW = 0.87  # The same, where the limit is 1 and not 2.
_HEAVY_IN_SUBTOUR = 0.85  # An edge of this weight is always merged.
_HEAVY_IN_ODD_CUT = 0.4  # The same, where weights reach only 1/2.
_HEAVY_ROUNDS = 2  # After these, two sets also merge if each is the other's heaviest neighbour.
_MOST_ROUNDS = 16  # This bounds the time where few sets merge in each.
_REPORT_GROWTH = 2  # The least factor in size between two reported sets, one within the other.

_VIOLATED = np.dtype([("first", np.uint32), ("size", np.uint32), ("key", np.uint64)])


class Sets(NamedTuple):
    """A partition of the nodes. All arrays but the first two are indexed by a set's root."""

    parent: Nodes  # A union-find forest.
    following: Nodes  # Each set is a linked list that begins at its root.
    last: Nodes
    size: Nodes
    key: Keys  # Tells cuts apart. Its lowest bit is set if an odd number of on edges leaves.
    leaving: Singles  # The weight of the edges that leave the set.
    heaviest: Singles  # The most that one of them weighs.
    reported: Nodes  # The size of the largest set within it that has been reported.
    grown: Nodes  # The roots of the sets that grew in this round.
    violated: NDArray[np.void]  # The sets to report.


class Separator:
    """Searches one kind of cut in the graph of the (m, 2) `ends`."""

    def __init__(self, ends: Nodes, nodes: int, odd: bool, generator: np.random.Generator) -> None:
        self.odd, self._ends = odd, ends
        self._node_keys = 2 * generator.integers(1, 2**63, size=nodes, dtype=np.uint64)
        kinds = {"key": "u8", "leaving": "f4", "heaviest": "f4", "violated": _VIOLATED}
        self.sets = Sets(*(np.empty(nodes, kinds.get(name, "u4")) for name in Sets._fields))
        self._links = new_links(ends, np.empty(len(ends), np.float32))

    def violated(self, activations: Singles, support: Nodes) -> NDArray[np.void]:
        """Return violated sets of at most half the nodes, as stretches of `sets.following`.

        `support` lists the edges whose activations are not negligible.
        """
        graph = self._ends, activations, support, self._node_keys
        return self.sets.violated[: _shrink(*graph, self.odd, self.sets, self._links)]


@kernel
def _shrink(
    ends: Nodes,
    activations: Singles,
    support: Nodes,
    node_keys: Keys,
    odd: bool,
    sets: Sets,
    links: Links,
) -> int:
    """List the violated sets in `sets.violated`, and return their number."""
    nodes = len(node_keys)
    for node in range(nodes):
        sets.parent[node] = sets.last[node] = node
        sets.size[node], sets.key[node], sets.heaviest[node] = 1, node_keys[node], 0
        sets.reported[node] = 0
    count = np.uint64(0)
    for edge in support:
        tail, head, weight = ends[edge, 0], ends[edge, 1], activations[edge]
        if odd:
            # Within a set, the edge's key cancels. So a set's key tells which on edges leave it.
            on = weight > 0.5
            key = (node_keys[tail] * node_keys[head] | np.uint64(1)) * np.uint64(on)
            sets.key[tail] ^= key
            sets.key[head] ^= key
            weight = min(weight, np.float32(1) - weight)
        links.tails[count], links.heads[count], links.weights[count] = tail, head, weight
        count += np.uint64(weight > NEGLIGIBLE)
    heavy = _HEAVY_IN_ODD_CUT if odd else _HEAVY_IN_SUBTOUR
    limit = _ODD_CUT_BELOW if odd else _SUBTOUR_BELOW
    found = 0
    for done in range(_MOST_ROUNDS):
        grown = _merge(sets, links, count, heavy, done >= _HEAVY_ROUNDS)
        if not grown and done >= _HEAVY_ROUNDS:
            break
        count = contract(sets.parent, links, count)
        _weigh(sets, links, count)
        for root in sets.grown[:grown]:
            size, key = sets.size[root], sets.key[root]
            smallest = max(_REPORT_GROWTH * sets.reported[root], 2)
            is_new = sets.parent[root] == root and smallest < size <= nodes // 2
            if is_new and sets.leaving[root] < limit and (key & np.uint64(1) != 0) == odd:
                violated, sets.reported[root] = sets.violated[found], size
                violated.first, violated.size, violated.key = root, size, key
                found += 1
    return found


@inline
def _merge(sets: Sets, links: Links, count: np.uint64, heavy: float, mutual: bool) -> int:
    """Merge along the heavy links and, with `mutual`, those that are the heaviest at both ends.
    Return how many roots that puts in `sets.grown`."""
    grown = 0
    for link in range(count):
        tail, head, weight = links.tails[link], links.heads[link], links.weights[link]
        rival = max(sets.heaviest[tail], sets.heaviest[head])
        if weight >= heavy or (mutual and weight >= rival):
            tail, head = root_of(sets.parent, tail), root_of(sets.parent, head)
            if tail != head:
                root, other = min(tail, head), max(tail, head)
                sets.parent[other], sets.following[sets.last[root]] = root, other
                sets.last[root] = sets.last[other]
                sets.size[root] += sets.size[other]
                sets.reported[root] = max(sets.reported[root], sets.reported[other])
                sets.key[root] ^= sets.key[other]
                sets.leaving[root], sets.grown[grown] = 0, root
                grown += 1
    return grown


@inline
def _weigh(sets: Sets, links: Links, count: np.uint64) -> None:
    """Work out what leaves each set that has a link."""
    for link in range(count):
        for root in links.tails[link], links.heads[link]:
            sets.leaving[root] = sets.heaviest[root] = 0
    for link in range(count):
        for root in links.tails[link], links.heads[link]:
            sets.leaving[root] += links.weights[link]
            sets.heaviest[root] = max(sets.heaviest[root], links.weights[link])
