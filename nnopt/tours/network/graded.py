"""One period of the edge net's sweeps. docs/how/tsp-by-edge.md gives all its equations.

A neuron's activation x is its potential u, cut off at 0 and 1. Its field is its bias plus a
multiplier from each of its groups. As in the method of multipliers, a sweep moves each multiplier
against its group's miss, and takes a projected gradient step:

    u = x + self_coupling * (x - 1/2) + rate * field

Most neurons are far into saturation. They sleep through a period of several sweeps, which runs on a
compact copy of the others. Then all learn the new multipliers, and those that are called for wake.
Threads each sweep a part of the neurons, and to them the other parts sleep too.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Singles
from nnopt.runtime.jit import inline, kernel
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.network.neurons import (
    FAST_MATH,
    HALF,
    ZERO,
    Neurons,
    activation_of,
    feedback_of,
    inform_sleepers,
    reach_sleepers,
)
from nnopt.tours.network.separation import Nodes
from nnopt.tours.network.waking import (
    BLOCK,
    SIZE_CLASSES,
    Awake,
    Wiring,
    new_copy,
    order_groups,
    wake,
    wire_groups,
)

_DAMPING = np.float32(0.9)  # The share of a full Newton step that a multiplier takes.
_RESPONSIVE = np.float32(0.6)  # A neuron whose potential is this near to 1/2 would follow the step.
_STEEP = np.float32(1000)  # A steep ramp stands in for that test, whose branch would be slow.
_LEAST_SLOPE = np.float32(1.5)  # Times the fastest member's rate. It bounds the Newton step.


class GradedNet:
    """Runs `neurons` under the groups of `cuts`, and changes both in place."""

    def __init__(self, neurons: Neurons, cuts: Cuts) -> None:
        self._neurons, self._cuts = neurons, cuts
        self._awake, self._wiring = new_copy(len(neurons.rates), cuts)

    def open_clusters(self, near: NDArray[np.bool_]) -> None:
        """Give a cut to each set of nodes that the `near` edges join.

        The reviews seldom find a far cluster whole, since some subtour within it is always open.
        """
        first_new = self._cuts.review(near.astype(np.float32), odd_cuts=False)
        reach_sleepers(self._cuts.table, first_new, self._neurons, ZERO)

    def run_period(self, sweeps: int, self_coupling: float, parts: int) -> None:
        """Sweep the awake neurons in `parts`, one to a thread, and then review the cuts."""
        neurons, awake, wiring, cuts = self._neurons, self._awake, self._wiring, self._cuts
        table, coupling = cuts.table, np.float32(self_coupling)
        count = wake(neurons, awake, coupling)
        blocks = count // (BLOCK * parts) + 1  # In each part.
        block = max(math.ceil(count / (blocks * parts)), 1)
        firsts = np.linspace(0, table.starts[table.used[0]], cuts.threads + 1)
        firsts = np.searchsorted(table.starts[: table.used[0]], firsts.astype(np.uint32))
        firsts[-1] = table.used[0]

        def wire(part: int) -> None:
            groups = firsts[part], firsts[part + 1]
            wire_groups(
                table, cuts.nodes, *groups, block, blocks, neurons.activations, awake, wiring
            )

        def sweep(part: int) -> None:
            low, high = (blocks * each for each in (part, part + 1))
            starts = wiring.bucket_starts[1:]  # Bucket 0 is for groups without an awake member.
            order = wiring.order[starts[low * SIZE_CLASSES] : starts[high * SIZE_CLASSES]]
            slots = min(low * block, count), min(high * block, count)
            _sweep(awake, *slots, wiring, order, sweeps, coupling, neurons.activations)

        cuts.map(wire, range(cuts.threads))
        order_groups(wiring, table.used[0])
        cuts.map(sweep, range(parts))
        inform_sleepers(table, cuts.nodes, wiring.groups, neurons, coupling)
        first_new = cuts.review(neurons.activations)
        reach_sleepers(table, first_new, neurons, coupling)


@kernel(fastmath=FAST_MATH)
def _sweep(
    awake: Awake,
    low: int,
    high: int,
    wiring: Wiring,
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
            latest = feedback_of(activation_of(potentials[slot]), self_coupling)
            potentials[slot] += latest - feedback[slot]
            feedback[slot] = latest
    for slot in range(low, high):
        activations[awake.neuron[slot]] = activation_of(potentials[slot])


@inline
def _adapt(group: np.record, wiring: Wiring, potentials: Singles, rates: Singles) -> None:
    """Move a group's multiplier by a damped Newton step, and pass that on to its members."""
    miss, slope = group.least, ZERO
    for entry in range(group.first, group.last):
        slot = wiring.slots[entry]
        miss -= wiring.signs[entry] * activation_of(potentials[slot])
        slope += rates[slot] * activation_of(_STEEP * (_RESPONSIVE - abs(potentials[slot] - HALF)))
    wanted = group.change + _DAMPING * miss / max(slope, _LEAST_SLOPE * group.fastest)
    change = min(max(wanted, -group.fall), group.rise)
    step, group.change, group.miss = change - group.change, change, miss
    for entry in range(group.first, group.last):
        slot = wiring.slots[entry]
        potentials[slot] += step * wiring.signs[entry] * rates[slot]
