"""The edges that the path search has chosen, and what it costs to add or drop one.

The cost is the edges' reduced length, plus a penalty on each cut that fewer than two of them cross.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Flags, Floats
from nnopt.runtime.buckets import count_buckets, next_place
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.tours.network.cuts import Cuts, GroupTable
from nnopt.tours.network.separation import Nodes

_SHORT = 30  # Nodes. A cycle up to this length is found by following its edges, without a cut.
_CUT_PENALTY = 1.2  # Times its multiplier, for each edge that a cut lacks. Above 1 it is exact.

# The state at the trail's head, the steps that it has left, and the used lengths of two arrays.
_HEAD = np.dtype([(name, np.int64) for name in ("state", "steps_left", "trail", "visited")])
_DEGREES = "chosen", "locked", "deficits", "neighbours", "slacks"
_WALK = "estimates", "on_trail", "visited", "trail", "head"


class Subgraph(NamedTuple):
    """The chosen edges, and one trail through them.

    The trail's head is in state 2v if node v lacks an edge, and in 2v + 1 if it has one too many.
    """

    starts: Nodes  # The edges of each node and cut, as in the `GroupTable`.
    members: Nodes
    ends: Nodes
    lengths: Floats  # Reduced by the multipliers of both nodes.
    chosen: Flags
    locked: Flags  # Fixed, or on the trail.
    surcharges: Floats  # By edge: what its failures to open a subtour add to its cost.
    scales: Floats  # By node: the local scale of length.
    deficits: NDArray[np.int32]  # By node: 2 less its degree.
    neighbours: Nodes  # By node: the exclusive or of the nodes that its chosen edges lead to.
    cut_starts: Nodes  # The cuts of each edge.
    cuts: Nodes
    slacks: NDArray[np.int32]  # By cut: its chosen edges, less 2.
    multipliers: Floats
    estimates: Floats  # By state: the cost from there to a goal, as learned on this walk.
    on_trail: Flags  # By state.
    visited: Nodes  # The states whose estimate is not 0.
    trail: Nodes  # The edges that this walk has toggled, in order.
    head: NDArray[np.void]  # One record.


def new_subgraph(
    chosen: Flags, lengths: Floats, fixed: Flags, scales: Floats, cuts: Cuts
) -> Subgraph:
    """Return the subgraph of the `chosen` edges, with an empty trail."""
    table, states = cuts.table, 2 * cuts.nodes
    graph = Subgraph(
        starts=table.starts,
        members=table.members,
        ends=cuts.ends,
        lengths=lengths,
        chosen=chosen,
        locked=fixed.copy(),
        surcharges=np.zeros(len(lengths)),
        scales=scales,
        deficits=np.empty(cuts.nodes, np.int32),
        neighbours=np.empty(cuts.nodes, np.uint32),
        cut_starts=np.empty(len(lengths) + 2, np.uint32),
        cuts=np.empty(len(table.members), np.uint32),
        slacks=np.empty(len(table.least), np.int32),
        multipliers=table.multipliers,
        estimates=np.zeros(states),
        on_trail=np.zeros(states, bool),
        visited=np.empty(states + 1, np.uint32),
        trail=np.empty(states + 1, np.uint32),
        head=np.zeros(1, _HEAD),
    )
    recount(table, graph)
    return graph


def copy_of(graph: Subgraph) -> Subgraph:
    """Return a subgraph in which another thread can walk."""
    return graph._replace(**{name: getattr(graph, name).copy() for name in _DEGREES + _WALK})


@kernel
def recount(table: GroupTable, graph: Subgraph) -> None:
    """Work out the nodes' deficits, the cuts' slacks, and each edge's cuts."""
    nodes, starts = len(graph.deficits), graph.cut_starts
    for node in range(nodes):
        graph.deficits[node], graph.neighbours[node] = 2, 0
    for edge in range(len(graph.chosen)):
        if graph.chosen[edge]:
            _count_at_ends(graph, edge, 1)
    count_buckets(table.members[table.starts[nodes] : table.starts[table.used[0]]], starts)
    for cut in range(nodes, table.used[0]):
        graph.slacks[cut] = -2
        for edge in table.members[table.starts[cut] : table.starts[cut + 1]]:
            graph.slacks[cut] += graph.chosen[edge]
            graph.cuts[next_place(starts, edge)] = cut


@inline
def scale_of(graph: Subgraph, edge: int) -> float:
    """Return the local scale of length at an edge."""
    return (graph.scales[graph.ends[edge, 0]] + graph.scales[graph.ends[edge, 1]]) / 2


@inline
def cost_of_toggle(graph: Subgraph, edge: int) -> float:
    """Return what it costs to drop a chosen edge, or to add another."""
    change = 1 - 2 * graph.chosen[edge]
    cost = change * graph.lengths[edge]
    for entry in range(graph.cut_starts[edge], graph.cut_starts[edge + 1]):
        cut = graph.cuts[entry]
        lacking = max(-graph.slacks[cut] - change, 0) - max(-graph.slacks[cut], 0)
        cost += _CUT_PENALTY * graph.multipliers[cut] * lacking
    return cost


@helper
def closes_short_cycle(graph: Subgraph, edge: int) -> bool:
    """Return whether toggling an edge would leave one of its nodes on a short cycle."""
    change, closed = 1 - 2 * graph.chosen[edge], False
    graph.chosen[edge] = change > 0
    _count_at_ends(graph, edge, change)
    for start in graph.ends[edge]:
        if graph.deficits[start]:
            continue
        before = node = start
        for own in graph.members[graph.starts[start] : graph.starts[start + 1]]:
            node = graph.ends[own, 0] ^ graph.ends[own, 1] ^ start if graph.chosen[own] else node
        for _ in range(min(_SHORT, len(graph.deficits) // 2)):
            if graph.deficits[node] or node == start:
                break
            before, node = node, graph.neighbours[node] ^ before
        closed |= node == start
    graph.chosen[edge] = change < 0
    _count_at_ends(graph, edge, -change)
    return closed


@inline
def toggle(graph: Subgraph, edge: int) -> None:
    """Drop a chosen edge, or add another."""
    change = 1 - 2 * graph.chosen[edge]
    graph.chosen[edge] = change > 0
    _count_at_ends(graph, edge, change)
    for entry in range(graph.cut_starts[edge], graph.cut_starts[edge + 1]):
        graph.slacks[graph.cuts[entry]] += change


@inline
def _count_at_ends(graph: Subgraph, edge: int, change: int) -> None:
    """Tell both nodes of an edge that it was added (`change` is 1) or dropped (-1)."""
    tail, head = graph.ends[edge, 0], graph.ends[edge, 1]
    graph.deficits[tail] -= change
    graph.deficits[head] -= change
    graph.neighbours[tail] ^= head
    graph.neighbours[head] ^= tail
