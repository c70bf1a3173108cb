"""Graded neurons on a graph's edges, which head for the best fractional tour and then for 0 or 1.

A neuron's activation x is its potential u, cut off at 0 and 1. Its field is its bias plus a
multiplier from each of its groups. Each sweep takes a projected gradient step,

    u = x + self_coupling * (x - 1/2) + rate * field,

and moves each multiplier by the amount by which its group misses its limit. This is the method of
multipliers. The self-coupling grows over the run, and drives the undecided neurons to 0 or 1.

Most neurons are far into saturation. They sleep through a period of several sweeps, which runs on a
compact copy of the others. Then all learn the new multipliers, and those that are called for wake.
Threads each sweep a part of the neurons, and to them the other parts sleep too.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.integers import signed
from nnopt.runtime.jit import inline, kernel
from nnopt.solvers.edges.cuts import Cuts, GroupTable
from nnopt.solvers.edges.shrinking import Nodes, Singles

_ASLEEP_BELOW = -0.6  # The potential at which a neuron that is off sleeps.
_ASLEEP_ABOVE = 2.0  # The same for one that is on.
_MOST_SHIFT = np.float32(1.0)  # Of a potential by one group in one period, lest sleepers stampede.
_DAMPING = np.float32(0.9)  # The share of a full Newton step that a multiplier takes.
_RESPONSIVE = np.float32(0.6)  # A neuron whose potential is this near to 1/2 would follow the step.
_STEEP = np.float32(1000)  # A steep ramp stands in for that test, whose branch would be slow.
_LEAST_SLOPE = np.float32(1.5)  # Times the fastest member's rate, even if all are saturated.
_STUCK_MISS = 0.3  # A group that ends a period with such a miss may need a sleeper.
_SIZE_CLASSES = 24  # Groups are swept by size, so that the processor can predict the loops.
_BLOCK = 4096  # Awake neurons. Groups are swept block by block, to stay in the cache.

# No reordering of sums, with which short loops would be vectorised at a loss.
_FAST = {"nnan", "ninf", "nsz", "contract"}
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_ASLEEP = np.uint32(2**32 - 2)  # The slot of a neuron that sleeps. If it is on, that is one more.


class Neurons(NamedTuple):
    activations: Singles
    drives: Singles  # The rate times the field.
    rates: Singles  # Potential per unit of field, or 0 for a clamped neuron.


class _Awake(NamedTuple):
    """The neurons that are awake, each in a slot."""

    slot: Nodes  # By neuron.
    neuron: Nodes
    potentials: Singles
    feedback: Singles  # The part of the potential that comes from the neuron's own activation.
    rates: Singles


_GROUP = np.dtype(
    [
        ("first", np.uint32),  # Its awake members are the entries from here
        ("last", np.uint32),  # up to here.
        ("least", np.float32),  # What the sleepers leave to them.
        ("fastest", np.float32),  # The highest of their rates.
        ("fall", np.float32),  # The multiplier may still fall by this much in the period,
        ("rise", np.float32),  # or rise by this much.
        ("change", np.float32),  # Of the multiplier, so far.
        ("miss", np.float32),
    ]
)


class _Wiring(NamedTuple):
    """The groups over the awake neurons. They are numbered as in the table."""

    groups: NDArray[np.void]
    slots: Nodes  # By entry.
    signs: Singles
    bucket: Nodes  # By group: its place in the order of sweeping, which others share.
    bucket_ends: Nodes
    order: Nodes


class GradedNet:
    """Runs `neurons` under the groups of `cuts`, and changes both in place."""

    def __init__(self, neurons: Neurons, cuts: Cuts) -> None:
        self._neurons, self._cuts = neurons, cuts
        room, table = len(neurons.rates) + 1, cuts.table
        self._awake = _Awake(*np.empty((2, room), np.uint32), *np.empty((3, room), np.float32))
        self._wiring = _Wiring(
            np.zeros(len(table.least), _GROUP),
            np.empty(len(table.members) + 1, np.uint32),
            np.empty(len(table.members) + 1, np.float32),
            np.empty(len(table.least), np.uint32),
            np.empty((room // _BLOCK + 1 + cuts.threads) * _SIZE_CLASSES + 1, np.uint32),
            np.empty(len(table.least), np.uint32),
        )

    def run_period(self, sweeps: int, self_coupling: float, parts: int) -> None:
        """Sweep the awake neurons in `parts`, one to a thread, and then review the cuts."""
        neurons, awake, wiring, cuts = self._neurons, self._awake, self._wiring, self._cuts
        table, coupling = cuts.table, np.float32(self_coupling)
        count = _wake(neurons, awake, coupling)
        blocks = count // (_BLOCK * parts) + 1  # In each part.
        block = max(math.ceil(count / (blocks * parts)), 1)
        firsts = np.linspace(0, table.starts[table.used[0]], cuts.threads + 1)
        firsts = np.searchsorted(table.starts[: table.used[0]], firsts.astype(np.uint32))
        firsts[-1] = table.used[0]

        def wire(part: int) -> None:
            groups = firsts[part], firsts[part + 1]
            _wire(table, cuts.nodes, *groups, block, blocks, neurons.activations, awake, wiring)

        def sweep(part: int) -> None:
            low, high = (blocks * each for each in (part, part + 1))
            ends = wiring.bucket_ends
            order = wiring.order[ends[low * _SIZE_CLASSES] : ends[high * _SIZE_CLASSES]]
            slots = min(low * block, count), min(high * block, count)
            _sweep(awake, *slots, wiring, order, sweeps, coupling, neurons.activations)

        cuts.map(wire, range(cuts.threads))
        _order(wiring, table.used[0])
        cuts.map(sweep, range(parts))
        _inform_sleepers(table, cuts.nodes, wiring.groups, neurons, coupling)
        first_new = cuts.review(neurons.activations)
        _reach_sleepers(table, first_new, neurons, coupling)


@inline
def _activation(potential: np.float32) -> np.float32:
    """Return the potential, cut off at 0 and 1."""
    return min(max(potential, _ZERO), _ONE)


@inline
def _feedback(activation: np.float32, self_coupling: np.float32) -> np.float32:
    """Return what a neuron's activation adds to its next potential."""
    return activation + self_coupling * (activation - _HALF)


@kernel(fastmath=_FAST)
def _wake(neurons: Neurons, awake: _Awake, self_coupling: np.float32) -> int:
    """Give a slot to each neuron that may change in this period, and return their number."""
    count = 0
    for neuron in range(len(neurons.rates)):
        activation = neurons.activations[neuron]
        potential = neurons.drives[neuron] + _feedback(activation, self_coupling)
        stays_off = (activation == _ZERO) & (potential < np.float32(_ASLEEP_BELOW))
        stays_on = (activation == _ONE) & (potential > np.float32(_ASLEEP_ABOVE))
        awake.slot[neuron] = _ASLEEP * np.uint32(stays_off | stays_on) + stays_on
    for neuron in range(len(neurons.rates)):
        asleep = awake.slot[neuron]
        awake.slot[neuron], awake.neuron[count] = max(count, asleep), neuron
        count += asleep == 0
    for slot in range(count):
        neuron = awake.neuron[slot]
        awake.feedback[slot] = _feedback(neurons.activations[neuron], self_coupling)
        awake.potentials[slot] = neurons.drives[neuron] + awake.feedback[slot]
        awake.rates[slot] = neurons.rates[neuron]
    return count


@kernel(fastmath=_FAST)
def _wire(
    table: GroupTable,
    nodes: int,
    first_group: int,
    last_group: int,
    block: int,
    blocks: int,
    activations: Singles,
    awake: _Awake,
    wiring: _Wiring,
) -> None:
    """Copy these groups' awake members to `wiring`.

    A part is `blocks` blocks of `block` slots. A group keeps only the members in its last one's.
    """
    end = np.uint64(table.starts[first_group])
    for index in range(first_group, last_group):
        group, first, asleep = wiring.groups[index], end, 0
        for entry in range(table.starts[index], table.starts[index + 1]):
            slot, sign = awake.slot[table.members[entry]], table.signs[entry]
            wiring.slots[end], wiring.signs[end] = slot, sign
            end += np.uint64(slot < _ASLEEP)
            asleep += sign * (slot > _ASLEEP)
        least, fastest = table.least[index] - np.float32(asleep), _ZERO
        home = wiring.slots[end - np.uint64(1)] // np.uint32(block) if end > first else np.uint32(0)
        low = home // np.uint32(blocks) * blocks * block
        entries, end = range(first, end), first
        for entry in entries:
            slot, sign = wiring.slots[entry], wiring.signs[entry]
            if low <= slot < low + blocks * block:
                wiring.slots[end], wiring.signs[end] = slot, sign
                end, fastest = end + np.uint64(1), max(fastest, awake.rates[slot])
            else:
                least -= sign * activations[awake.neuron[slot]]
        group.first, group.last, group.least, group.fastest = first, end, least, fastest
        group.change, group.miss, wiring.bucket[index] = 0, least, 0
        if fastest > 0:
            group.rise = group.fall = _MOST_SHIFT / fastest
            if index >= nodes:  # A cut is an inequality, so its multiplier stays at 0 or above.
                group.fall = min(group.fall, np.float32(table.multipliers[index]))
            size = min(signed(end - first), _SIZE_CLASSES)
            wiring.bucket[index] = home * _SIZE_CLASSES + size


@kernel
def _order(wiring: _Wiring, groups: int) -> None:
    """List the groups by bucket in `wiring.order`. Those in bucket 0 have no awake member."""
    ends = wiring.bucket_ends
    for bucket in range(len(ends)):
        ends[bucket] = 0
    for bucket in wiring.bucket[:groups]:
        ends[bucket] += 1
    total = 0
    for bucket in range(len(ends)):
        ends[bucket], total = total, total + ends[bucket]
    for index in range(groups):
        wiring.order[ends[wiring.bucket[index]]] = index
        ends[wiring.bucket[index]] += 1


@kernel(fastmath=_FAST)
def _sweep(
    awake: _Awake,
    low: int,
    high: int,
    wiring: _Wiring,
    order: Nodes,
    sweeps: int,
    self_coupling: np.float32,
    activations: Singles,
) -> None:
    """Adapt the groups in `order` and advance the slots from `low` to `high`, `sweeps` times.

    The last activations go to `activations`.
    """
    potentials, feedback = awake.potentials, awake.feedback
    for sweep in range(sweeps):
        for index in order:
            _adapt(wiring.groups[index], wiring, potentials, awake.rates)
        if sweep == sweeps - 1:
            break
        for slot in range(np.uint64(low), np.uint64(high)):
            latest = _feedback(_activation(potentials[slot]), self_coupling)
            potentials[slot] += latest - feedback[slot]
            feedback[slot] = latest
    for slot in range(low, high):
        activations[awake.neuron[slot]] = _activation(potentials[slot])


@inline
def _adapt(group: np.record, wiring: _Wiring, potentials: Singles, rates: Singles) -> None:
    """Move a group's multiplier by a damped Newton step, and pass that on to its members."""
    miss, slope = group.least, _ZERO
    for entry in range(group.first, group.last):
        slot = wiring.slots[entry]
        miss -= wiring.signs[entry] * _activation(potentials[slot])
        slope += rates[slot] * _activation(_STEEP * (_RESPONSIVE - abs(potentials[slot] - _HALF)))
    wanted = group.change + _DAMPING * miss / max(slope, _LEAST_SLOPE * group.fastest)
    change = min(max(wanted, -group.fall), group.rise)
    step, group.change, group.miss = change - group.change, change, miss
    for entry in range(group.first, group.last):
        slot = wiring.slots[entry]
        potentials[slot] += step * wiring.signs[entry] * rates[slot]


@kernel(fastmath=_FAST)
def _inform_sleepers(
    table: GroupTable,
    nodes: int,
    groups: NDArray[np.void],
    neurons: Neurons,
    self_coupling: np.float32,
) -> None:
    """Pass each multiplier's change on to all members, and let the stuck groups jump."""
    for index in range(table.used[0]):
        change = groups[index].change
        if change != 0:
            _shift(table, index, change, neurons)
            if index >= nodes and table.multipliers[index] < -1e-6 * change:
                table.multipliers[index] = 0  # What is left is only rounding.
    for index in range(table.used[0]):
        miss = groups[index].miss
        if miss > _STUCK_MISS or (miss < -_STUCK_MISS and index < nodes):
            _jump(table, index, np.sign(miss), neurons, self_coupling)


@kernel(fastmath=_FAST)
def _reach_sleepers(
    table: GroupTable, first: int, neurons: Neurons, self_coupling: np.float32
) -> None:
    """Let the new cuts, from `first` on, jump."""
    for index in range(first, table.used[0]):
        _jump(table, index, _ONE, neurons, self_coupling)


@inline
def _shift(table: GroupTable, index: int, step: np.float32, neurons: Neurons) -> None:
    """Add `step` to a group's multiplier, and so to the fields of all its members."""
    table.multipliers[index] += step
    for entry in range(table.starts[index], table.starts[index + 1]):
        neuron = table.members[entry]
        neurons.drives[neuron] += step * np.float32(table.signs[entry]) * neurons.rates[neuron]


@inline
def _jump(
    table: GroupTable, index: int, way: np.float32, neurons: Neurons, self_coupling: np.float32
) -> None:
    """Move a multiplier up (`way` is 1) or down (-1), until a member is about to follow.

    A cluster's cut may have to rise by thousands of its members' usual steps.
    """
    far = step = np.float32(1e30)
    for entry in range(table.starts[index], table.starts[index + 1]):
        neuron = table.members[entry]
        potential = neurons.drives[neuron] + _feedback(neurons.activations[neuron], self_coupling)
        gap = -potential if way * table.signs[entry] > 0 else potential - _ONE
        if gap > -1 and neurons.rates[neuron] > 0:  # Otherwise it has nothing left to give.
            step = min(step, gap / neurons.rates[neuron])
    if 0 < step < far:
        _shift(table, index, way * step, neurons)
