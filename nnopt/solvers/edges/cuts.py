"""The groups of a net whose neurons are a graph's edges: one a node, and more as they are needed.

A tour leaves every set of nodes by an even number of edges, and by at least two. That gives two
kinds of group over the edges that leave a set, far too many to wire in advance:

- against a subtour: at least two of them are on;
- against an odd cut: of an odd number that are on now, one goes off, or else another comes on.
  These are Edmonds' blossoms. Without them, odd cycles of edges stay half on for good.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.components import connect
from nnopt.networks.weights import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import helper, kernel
from nnopt.runtime.run import Run

Nodes = NDArray[np.uint32]
Numbers = NDArray[np.int64]


class _Band(NamedTuple):
    """The sets to try are the components of the edges with activations from `low` to `high`."""

    low: float
    high: float
    odd: bool  # Whether they are tried as odd cuts, or else as subtours.


_BANDS = (
    _Band(0.5, np.inf, odd=False),
    _Band(0.1, 0.9, odd=True),
    _Band(0.1, np.inf, odd=False),
    _Band(0.3, 0.7, odd=True),
    _Band(0.8, np.inf, odd=False),
)
_CLEAR_MISS = 0.3  # A cut becomes a group only if it is violated by this much.
_IDLE_REVIEWS = 5  # A cut is dropped after this many reviews in a row with a multiplier of 0.
_ROOM = 6  # The table holds this many times as many members as the nodes' own groups have.


class GroupTable(NamedTuple):
    """Each group wants the signed sum of its members to reach `least`; a node's, to equal it."""

    used: Numbers  # One number: how many groups there are. The nodes' come first.
    starts: Nodes
    members: Nodes
    signs: NDArray[np.float32]
    least: Floats
    multipliers: Floats
    keys: Numbers  # A hash of the members, so that no cut is added twice.
    idle: Numbers  # Reviews since the multiplier was last above 0.


class _Sets(NamedTuple):
    """A partition of the nodes. All arrays but `root` are indexed by a set's root."""

    root: Nodes
    leaving: Numbers  # How many edges leave the set.
    negated: Numbers  # How many of those count with the sign -1.
    total: Floats  # The signed sum of their activations.
    keys: Numbers
    cursor: Numbers  # Where its next member goes in the table, or -1 if it gets no group.


class Cuts:
    """The table of groups, from a (nodes, edges) incidence matrix."""

    def __init__(self, incidence: sparse.csr_array, generator: np.random.Generator) -> None:
        self.nodes, edges = incidence.shape
        self.ends = incidence.tocsc().indices.astype(np.uint32).reshape(-1, 2)
        groups, entries = 3 * self.nodes, _ROOM * incidence.nnz
        self.table = table = GroupTable(
            used=np.array([self.nodes]),
            starts=np.zeros(groups + 1, np.uint32),
            members=np.empty(entries, np.uint32),
            signs=np.empty(entries, np.float32),
            least=np.zeros(groups),
            multipliers=np.zeros(groups),
            keys=np.zeros(groups, np.int64),
            idle=np.zeros(groups, np.int64),
        )
        table.starts[: self.nodes + 1] = incidence.indptr
        table.members[: incidence.nnz] = incidence.indices
        table.signs[: incidence.nnz], table.least[: self.nodes] = 1, 2
        self._keys = generator.integers(2**62, size=edges)
        kinds = np.uint32, np.int64, np.int64, float, np.int64, np.int64
        self._sets = _Sets(*(np.empty(self.nodes, kind) for kind in kinds))
        self._edges = np.empty(edges, np.uint32)

    def is_tour(self, activations: Floats) -> bool:
        """Whether the edges above 0.5 form one cycle through all nodes."""
        on = activations > 0.5
        return (
            np.count_nonzero(on) == self.nodes
            and (np.bincount(self.ends[on].ravel(), minlength=self.nodes) == 2).all()
            and connect(self.ends, activations, 0.5, np.inf, self._sets.root) == 1
        )

    def review(self, activations: Floats, run: Run) -> None:
        """Drop the groups that have long been idle, and add some that these activations break."""
        table, sets = self.table, self._sets
        _drop_idle(table, self.nodes, _IDLE_REVIEWS)
        for low, high, odd in _BANDS:
            if run.should_stop():
                return
            connect(self.ends, activations, low, high, sets.root)
            count = _sum_leaving(self.ends, activations, odd, self._keys, sets, self._edges)
            if odd:
                broken = (sets.negated & 1 == 1) & (sets.total + sets.negated < 1 - _CLEAR_MISS)
            else:
                broken = sets.total < 2 - _CLEAR_MISS
            several = np.bincount(sets.root, minlength=self.nodes) > 2
            roots = np.flatnonzero(broken & several & (sets.leaving >= 2))
            keys, first = np.unique(sets.keys[roots], return_index=True)
            roots = roots[first[~np.isin(keys, table.keys[self.nodes : table.used[0]])]]
            _add(table, self.ends, activations, odd, sets, roots, self._edges[:count])


@helper
def _sign(activation: float, odd: bool) -> int:
    """Return an edge's sign in a cut: -1 if the cut is odd and the edge is on, and else 1."""
    return 1 - 2 * (odd & (activation > 0.5))


@kernel
def _sum_leaving(
    ends: Nodes, activations: Floats, odd: bool, keys: Numbers, sets: _Sets, between: Nodes
) -> int:
    """Sum over the edges that leave each set. List them in `between`, and return their number."""
    for node in range(len(sets.root)):
        sets.leaving[node] = sets.negated[node] = sets.keys[node] = 0
        sets.total[node], sets.cursor[node] = 0.0, -1
    count = 0
    for edge in range(len(ends)):
        between[count] = edge
        count += sets.root[ends[edge, 0]] != sets.root[ends[edge, 1]]
    for edge in between[:count]:
        sign = _sign(activations[edge], odd)
        for end in range(2):
            root = sets.root[ends[edge, end]]
            sets.leaving[root] += 1
            sets.negated[root] += sign < 0
            sets.total[root] += sign * activations[edge]
            sets.keys[root] += sign * keys[edge]
    return count


@kernel
def _add(
    table: GroupTable,
    ends: Nodes,
    activations: Floats,
    odd: bool,
    sets: _Sets,
    roots: Numbers,
    between: Nodes,
) -> None:
    """Add a group for each set in `roots`, over the edges that leave it, while there is room."""
    for root in roots:
        group = table.used[0]
        end = table.starts[group] + sets.leaving[root]
        if group < len(table.least) and end <= len(table.members):
            sets.cursor[root], table.starts[group + 1] = table.starts[group], end
            table.least[group] = 1 - sets.negated[root] if odd else 2
            table.multipliers[group], table.keys[group], table.idle[group] = 0, sets.keys[root], 0
            table.used[0] += 1
    for edge in between:
        for node in ends[edge]:
            entry = sets.cursor[sets.root[node]]
            if entry >= 0:
                table.members[entry], table.signs[entry] = edge, _sign(activations[edge], odd)
                sets.cursor[sets.root[node]] += 1


@kernel
def _drop_idle(table: GroupTable, nodes: int, patience: int) -> None:
    """Remove the cuts that have been idle for `patience` reviews, and close the gaps."""
    kept, end = nodes, table.starts[nodes]
    for group in range(nodes, table.used[0]):
        start, end = end, table.starts[group + 1]
        idle = 0 if table.multipliers[group] > 0 else table.idle[group] + 1
        if idle < patience:
            to = np.int64(table.starts[kept])
            for entry in range(start, end):
                table.members[to], table.signs[to] = table.members[entry], table.signs[entry]
                to += 1
            table.starts[kept + 1], table.least[kept] = to, table.least[group]
            table.multipliers[kept], table.keys[kept] = table.multipliers[group], table.keys[group]
            table.idle[kept] = idle
            kept += 1
    table.used[0] = kept
