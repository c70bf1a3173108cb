"""A compact copy of the neurons that may change in the next sweeps, and of their groups."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Singles, signed
from nnopt.runtime.buckets import count_buckets, next_place
from nnopt.runtime.jit import kernel
from nnopt.tours.network.cuts import Cuts, GroupTable
from nnopt.tours.network.neurons import FAST_MATH, ONE, ZERO, Neurons, feedback_of
from nnopt.tours.network.separation import Nodes

_ASLEEP_BELOW = -0.6  # The potential at which a neuron that is off sleeps.
_ASLEEP_ABOVE = 2.0  # The same for one that is on.
_MOST_SHIFT = np.float32(1.0)  # Of a potential by one group in a period, since sleepers lag.
SIZE_CLASSES = 24  # Groups are swept by size, so that the processor can predict the loops.
BLOCK = 4096  # Awake neurons. Groups are swept block by block, to stay in the cache.
_ASLEEP = np.uint32(2**32 - 2)  # The slot of a neuron that sleeps: one more, if it is on.


class Awake(NamedTuple):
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
        ("miss", np.float32),  # What their sum lacked in the latest sweep.
    ]
)


class Wiring(NamedTuple):
    """The groups over the awake neurons. They are numbered as in the table."""

    groups: NDArray[np.void]
    slots: Nodes  # By entry.
    signs: Singles
    bucket: Nodes  # By group: its place in the order of sweeping, which others share.
    bucket_starts: Nodes
    order: Nodes


def new_copy(neurons: int, cuts: Cuts) -> tuple[Awake, Wiring]:
    """Return room for all neurons and all groups."""
    room, groups, entries = neurons + 1, len(cuts.table.least), len(cuts.table.members) + 1
    awake = Awake(*np.empty((2, room), np.uint32), *np.empty((3, room), np.float32))
    wiring = Wiring(
        groups=np.zeros(groups, _GROUP),
        slots=np.empty(entries, np.uint32),
        signs=np.empty(entries, np.float32),
        bucket=np.empty(groups, np.uint32),
        bucket_starts=np.empty((room // BLOCK + 1 + cuts.threads) * SIZE_CLASSES + 3, np.uint32),
        order=np.empty(groups, np.uint32),
    )
    return awake, wiring


@kernel(fastmath=FAST_MATH)
def wake(neurons: Neurons, awake: Awake, self_coupling: np.float32) -> int:
    """Give a slot to each neuron that may change in this period, and return their number."""
    count = 0  # These loops have no branches, which the processor would fail to predict.
    for neuron in range(len(neurons.rates)):
        activation = neurons.activations[neuron]
        potential = neurons.drives[neuron] + feedback_of(activation, self_coupling)
        stays_off = (activation == ZERO) & (potential < np.float32(_ASLEEP_BELOW))
        stays_on = (activation == ONE) & (potential > np.float32(_ASLEEP_ABOVE))
        awake.slot[neuron] = _ASLEEP * np.uint32(stays_off | stays_on) + stays_on
    for neuron in range(len(neurons.rates)):
        asleep = awake.slot[neuron]
        awake.slot[neuron], awake.neuron[count] = max(count, asleep), neuron
        count += asleep == 0
    for slot in range(count):
        neuron = awake.neuron[slot]
        awake.feedback[slot] = feedback_of(neurons.activations[neuron], self_coupling)
        awake.potentials[slot] = neurons.drives[neuron] + awake.feedback[slot]
        awake.rates[slot] = neurons.rates[neuron]
    return count


@kernel(fastmath=FAST_MATH)
def wire_groups(
    table: GroupTable,
    nodes: int,
    first_group: int,
    last_group: int,
    block: int,
    blocks: int,
    activations: Singles,
    awake: Awake,
    wiring: Wiring,
) -> None:
    """Copy these groups' awake members to `wiring`.

    A part is `blocks` blocks of `block` slots. A group adapts in its last member's part only.
    """
    end = np.uint64(table.starts[first_group])
    for index in range(first_group, last_group):
        group, first, asleep = wiring.groups[index], end, 0
        for entry in range(table.starts[index], table.starts[index + 1]):
            slot, sign = awake.slot[table.members[entry]], table.signs[entry]
            wiring.slots[end], wiring.signs[end] = slot, sign
            end += np.uint64(slot < _ASLEEP)
            asleep += sign * (slot > _ASLEEP)
        least, fastest = table.least[index] - np.float32(asleep), ZERO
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
            size = min(signed(end - first), SIZE_CLASSES)
            wiring.bucket[index] = home * SIZE_CLASSES + size


@kernel
def order_groups(wiring: Wiring, groups: int) -> None:
    """List the groups by bucket in `wiring.order`. Those in bucket 0 have no awake member."""
    count_buckets(wiring.bucket[:groups], wiring.bucket_starts)
    for index in range(groups):
        wiring.order[next_place(wiring.bucket_starts, wiring.bucket[index])] = index
