"""The state of the two-state edge net, and what one flip does to it and to its energy.

The energy is that of the graded net, with its multipliers held: each neuron's field, and a penalty
on each cut that lacks edges.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.weights import Floats
from nnopt.runtime.buckets import count_buckets, next_place
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.tours.network.cuts import Cuts, GroupTable
from nnopt.tours.network.shrinking import Nodes

Numbers = NDArray[np.int32]
Flags = NDArray[np.bool_]

_SHORT = 30  # Nodes. Cycles up to this length are inhibited without a group of their own.
_CUT_PENALTY = 1.2  # Times its multiplier, for each edge that a cut lacks.

# The moving loose end's state, the flips it has left, and the lengths of `trail` and `visited`.
_MOVER = np.dtype([(name, np.int64) for name in ("state", "left", "length", "touched")])
# What changes while a loose end moves.
_CHANGING = [
    "on",
    "held",
    "misses",
    "neighbours",
    "slacks",
    "penalties",
    "on_trail",
    "visited",
    "trail",
    "mover",
]


class Flips(NamedTuple):
    """The neurons and the groups. A node's states 2v and 2v + 1 are too few edges and too many."""

    starts: Nodes  # The groups' members, as in the table.
    members: Nodes
    ends: Nodes
    fields: Floats
    on: Flags
    held: Flags  # Clamped or refractory.
    fatigue: Floats  # What a neuron's failures to open a subtour add to its energy.
    scales: Floats  # By node.
    misses: Numbers  # By node: how many edges it lacks.
    neighbours: Nodes  # By node: the exclusive or of the nodes that its on edges lead to.
    cut_starts: Nodes  # The cuts of each neuron.
    cuts: Nodes
    slacks: Numbers  # By group: its edges beyond the two that it needs.
    multipliers: Floats
    penalties: Floats  # By state. They last as long as one loose end moves.
    on_trail: Flags  # By state.
    visited: Nodes  # The states whose penalty is not 0.
    trail: Nodes  # The refractory neurons, in the order of their flips.
    mover: NDArray[np.void]  # One record.


def new_flips(on: Flags, fields: Floats, clamped: Flags, scales: Floats, cuts: Cuts) -> Flips:
    """Return the net with these neurons on, under the groups of `cuts`."""
    table, states = cuts.table, 2 * cuts.nodes
    net = Flips(
        starts=table.starts,
        members=table.members,
        ends=cuts.ends,
        fields=fields,
        on=on,
        held=clamped.copy(),
        fatigue=np.zeros(len(fields)),
        scales=scales,
        misses=np.empty(cuts.nodes, np.int32),
        neighbours=np.empty(cuts.nodes, np.uint32),
        cut_starts=np.empty(len(fields) + 2, np.uint32),
        cuts=np.empty(len(table.members), np.uint32),
        slacks=np.empty(len(table.least), np.int32),
        multipliers=table.multipliers,
        penalties=np.zeros(states),
        on_trail=np.zeros(states, bool),
        visited=np.empty(states + 1, np.uint32),
        trail=np.empty(states + 1, np.uint32),
        mover=np.zeros(1, _MOVER),
    )
    recount(table, net)
    return net


def copy_of(net: Flips) -> Flips:
    """Return a net in which loose ends can move while others move in this one."""
    return net._replace(**{name: getattr(net, name).copy() for name in _CHANGING})


@kernel
def recount(table: GroupTable, net: Flips) -> None:
    """Work out the nodes' misses, the cuts' slacks, and each neuron's cuts."""
    nodes, starts = len(net.misses), net.cut_starts
    for node in range(nodes):
        net.misses[node], net.neighbours[node] = 2, 0
    for neuron in range(len(net.on)):
        if net.on[neuron]:
            _count_at_ends(net, neuron, 1)
    count_buckets(table.members[table.starts[nodes] : table.starts[table.used[0]]], starts)
    for cut in range(nodes, table.used[0]):
        net.slacks[cut] = -2
        for neuron in table.members[table.starts[cut] : table.starts[cut + 1]]:
            net.slacks[cut] += net.on[neuron]
            net.cuts[next_place(starts, neuron)] = cut


@inline
def scale_of(net: Flips, neuron: int) -> float:
    """Return the local scale of length at an edge."""
    return (net.scales[net.ends[neuron, 0]] + net.scales[net.ends[neuron, 1]]) / 2


@inline
def energy_of_flip(net: Flips, neuron: int) -> float:
    """Return what a flip adds to the energy, apart from the nodes' penalties."""
    way = 1 - 2 * net.on[neuron]
    energy = -way * net.fields[neuron]
    for entry in range(net.cut_starts[neuron], net.cut_starts[neuron + 1]):
        cut = net.cuts[entry]
        lacking = max(-net.slacks[cut] - way, 0) - max(-net.slacks[cut], 0)
        energy += _CUT_PENALTY * net.multipliers[cut] * lacking
    return energy


@helper
def closes_short_cycle(net: Flips, neuron: int) -> bool:
    """Return whether a flip would leave one of its nodes on a short cycle."""
    way, closed = 1 - 2 * net.on[neuron], False
    net.on[neuron] = way > 0
    _count_at_ends(net, neuron, way)
    for start in net.ends[neuron]:
        if net.misses[start]:
            continue
        before = node = start
        for edge in net.members[net.starts[start] : net.starts[start + 1]]:
            node = net.ends[edge, 0] ^ net.ends[edge, 1] ^ start if net.on[edge] else node
        for _ in range(min(_SHORT, len(net.misses) // 2)):
            if net.misses[node] or node == start:
                break
            before, node = node, net.neighbours[node] ^ before
        closed |= node == start
    net.on[neuron] = way < 0
    _count_at_ends(net, neuron, -way)
    return closed


@inline
def flip(net: Flips, neuron: int) -> None:
    """Change a neuron's state, and the sums of its groups."""
    way = 1 - 2 * net.on[neuron]
    net.on[neuron] = way > 0
    _count_at_ends(net, neuron, way)
    for entry in range(net.cut_starts[neuron], net.cut_starts[neuron + 1]):
        net.slacks[net.cuts[entry]] += way


@inline
def _count_at_ends(net: Flips, neuron: int, way: int) -> None:
    """Tell both nodes of an edge that it has turned on (`way` is 1) or off (-1)."""
    tail, head = net.ends[neuron, 0], net.ends[neuron, 1]
    net.misses[tail] -= way
    net.misses[head] -= way
    net.neighbours[tail] ^= head
    net.neighbours[head] ^= tail
