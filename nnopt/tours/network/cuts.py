"""The groups of a net whose neurons are a graph's edges: one a node, and more as they are needed.

A tour leaves every set of nodes by an even number of edges, and by at least two. That gives two
kinds of group over the edges that leave a set, far too many to wire in advance:

- against a subtour: at least two of them are on;
- against an odd cut: of an odd number that are on now, one goes off, or else another comes on.
  These are Edmonds' blossoms. Without them, odd cycles of edges stay half on for good.
"""

from __future__ import annotations

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats, Singles
from nnopt.runtime.deferred import sparse
from nnopt.runtime.hashing import place_of
from nnopt.runtime.jit import helper, kernel
from nnopt.runtime.run import Run
from nnopt.tours.geometry.components import connect
from nnopt.tours.network.separation import NEGLIGIBLE, Keys, Nodes, Separator

_IDLE_REVIEWS = 2  # A cut is dropped after this many reviews in a row with a multiplier of 0.
_ROOM = 6  # The table holds this many times as many members as the nodes' own groups have.
_GROUPS_PER_NODE = 3  # The same for the groups. A cut that finds no room waits for a later review.
_FEWEST_NODES_PER_THREAD = 2000  # With fewer, threads would mostly wait for the interpreter.


class GroupTable(NamedTuple):
    """Each group wants the signed sum of its members to reach `least`; a node's, to equal it."""

    used: NDArray[np.int64]  # One number: how many groups there are. The nodes' come first.
    starts: Nodes
    members: Nodes
    signs: NDArray[np.int8]
    least: Singles
    multipliers: Floats
    keys: Keys  # So that no cut is added twice. Those of odd cuts are odd.
    idle: NDArray[np.int8]  # Reviews since the multiplier was last above 0.


class Cuts:
    """The table of groups, from a (nodes, edges) incidence matrix."""

    def __init__(self, incidence: sparse.csr_array, run: Run) -> None:
        self.nodes, edges = incidence.shape
        self.threads = run.threads_for(self.nodes, _FEWEST_NODES_PER_THREAD)
        self.map = run.map if self.threads > 1 else lambda work, items: list(map(work, items))
        generator = run.generator()
        self.ends = incidence.tocsc().indices.astype(np.uint32).reshape(-1, 2)
        groups, entries = _GROUPS_PER_NODE * self.nodes, _ROOM * incidence.nnz
        self.table = table = GroupTable(
            used=np.array([self.nodes]),
            starts=np.zeros(groups + 1, np.uint32),
            members=np.empty(entries, np.uint32),
            signs=np.empty(entries, np.int8),
            least=np.zeros(groups, np.float32),
            multipliers=np.zeros(groups),
            keys=np.zeros(groups, np.uint64),
            idle=np.zeros(groups, np.int8),
        )
        table.starts[: self.nodes + 1] = incidence.indptr
        table.members[: incidence.nnz] = incidence.indices
        table.signs[: incidence.nnz], table.least[: self.nodes] = 1, 2
        self._subtours = Separator(self.ends, self.nodes, False, generator)
        self._odd_cuts = Separator(self.ends, self.nodes, True, generator)
        self._support = np.empty(edges + 1, np.uint32)
        self._known = np.empty(2 * groups, np.uint64)
        self._inside = np.zeros(self.nodes, bool)

    def is_tour(self, activations: Singles | NDArray[np.bool_]) -> bool:
        """Return whether the edges above 0.5 form one cycle through all nodes."""
        on = activations > 0.5
        if np.count_nonzero(on) != self.nodes:
            return False
        ends, root = self.ends[np.flatnonzero(on)], np.empty(self.nodes, np.uint32)
        two_each = (np.bincount(ends.ravel(), minlength=self.nodes) == 2).all()
        return bool(two_each) and connect(ends, np.ones(self.nodes), 0.0, 2.0, root) == 1

    def review(self, activations: Singles, odd_cuts: bool = True) -> int:
        """Drop the groups that have been idle, and add some that these activations violate.

        Returns the index of the first new group.
        """
        _drop_idle(self.table, self.nodes, _IDLE_REVIEWS)
        first_new = int(self.table.used[0])
        support = self._support[: _list_support(activations, self._support)]
        separators = [self._subtours, self._odd_cuts] if odd_cuts else [self._subtours]
        sets = self.map(lambda separator: separator.violated(activations, support), separators)
        for separator, found in zip(separators, sets, strict=True):
            cuts = separator.odd, separator.sets.following, found
            _add(self.table, self.ends, activations, *cuts, self._known, self._inside)
        return first_new

    def subtours_only(self) -> Cuts:
        """Return a copy without the odd cuts, and without the cuts whose multiplier is 0."""
        other = copy.copy(self)
        groups = int(self.table.used[0])
        used = max(int(self.table.starts[groups]), groups + 1)
        # Most of the room for members is unused, and a full copy would claim that memory.
        other.table = table = GroupTable._make(np.empty_like(column) for column in self.table)
        for old, new in zip(self.table, table, strict=True):
            np.copyto(np.asarray(new)[:used], np.asarray(old)[:used])
        table.multipliers[:groups][table.keys[:groups] & 1 == 1] = 0
        _drop_idle(table, self.nodes, 1)
        return other


@kernel
def _list_support(activations: Singles, support: Nodes) -> int:
    """List the edges whose activations are not negligible, and return their number."""
    count = np.uint64(0)
    for edge in range(len(activations)):
        support[count] = edge
        count += np.uint64(activations[edge] > NEGLIGIBLE)
    return int(count)


@kernel
def _add(
    table: GroupTable,
    ends: Nodes,
    activations: Singles,
    odd: bool,
    following: Nodes,
    found: NDArray[np.void],
    known: Keys,
    inside: NDArray[np.bool_],
) -> None:
    """Add a group over the edges that leave each set in `found`, if it is new and there is room.

    `known` is scratch for a hash table of keys, and `inside` is all False before and after.
    """
    nodes = len(inside)
    places = 2 * (table.used[0] - nodes) + 1
    for place in range(places):
        known[place] = 0
    for key in table.keys[nodes : table.used[0]]:
        known[place_of(known, places, key)] = key
    for index in range(len(found)):
        group, key = table.used[0], found[index].key
        first, size = found[index].first, found[index].size
        if group == len(table.least) or known[place_of(known, places, key)]:
            continue
        _mark(following, first, size, inside, True)
        end, negated, node = np.int64(table.starts[group]), 0, first
        for _ in range(size):
            for edge in table.members[table.starts[node] : table.starts[node + 1]]:
                if end < len(table.members):
                    leaves = not inside[ends[edge, 0] ^ ends[edge, 1] ^ node]
                    negate = odd & (activations[edge] > 0.5)
                    table.members[end], table.signs[end] = edge, 1 - 2 * negate
                    end, negated = end + leaves, negated + (leaves & negate)
            node = following[node]
        _mark(following, first, size, inside, False)
        if table.starts[group] + 2 <= end < len(table.members):
            table.starts[group + 1], table.least[group] = end, 1 - negated if odd else 2
            table.multipliers[group], table.keys[group], table.idle[group] = 0, key, 0
            table.used[0] += 1


@helper
def _mark(
    following: Nodes, node: np.uint32, size: int, marks: NDArray[np.bool_], value: bool
) -> None:
    """Write `value` to the marks of a set's nodes."""
    for _ in range(size):
        marks[node], node = value, following[node]


@kernel
def _drop_idle(table: GroupTable, nodes: int, patience: int) -> None:
    """Remove the cuts that have been idle for `patience` reviews, and close the gaps."""
    kept, end = nodes, table.starts[nodes]
    for group in range(nodes, table.used[0]):
        start, end = end, table.starts[group + 1]
        idle = 0 if table.multipliers[group] > 0 else table.idle[group] + 1
        if idle < patience:
            to = np.uint64(table.starts[kept])
            if to < start:
                for entry in range(start, end):
                    table.members[to], table.signs[to] = table.members[entry], table.signs[entry]
                    to += np.uint64(1)
            table.starts[kept + 1] = table.starts[kept] + end - start
            table.least[kept], table.keys[kept] = table.least[group], table.keys[group]
            table.multipliers[kept], table.idle[kept] = table.multipliers[group], idle
            kept += 1
    table.used[0] = kept
