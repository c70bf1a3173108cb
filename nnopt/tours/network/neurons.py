"""The edge net's graded neurons, and how those that sleep learn of the multipliers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Singles
from nnopt.runtime.jit import inline, kernel
from nnopt.tours.network.cuts import GroupTable

_STUCK_MISS = 0.3  # A group that ends a period with such a miss may need a sleeper.

# No reordering of sums, with which short loops would be vectorised at a loss.
FAST_MATH = {"nnan", "ninf", "nsz", "contract"}
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Neurons(NamedTuple):
    activations: Singles
    drives: Singles  # The rate times the field.
    rates: Singles  # Potential per unit of field, or 0 for a clamped neuron.


@inline
def activation_of(potential: np.float32) -> np.float32:
    """Return the potential, cut off at 0 and 1."""
    return min(max(potential, ZERO), ONE)


@inline
def feedback_of(activation: np.float32, self_coupling: np.float32) -> np.float32:
    """Return what a neuron's activation adds to its next potential."""
    return activation + self_coupling * (activation - HALF)


@kernel(fastmath=FAST_MATH)
def inform_sleepers(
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


@kernel(fastmath=FAST_MATH)
def reach_sleepers(
    table: GroupTable, first: int, neurons: Neurons, self_coupling: np.float32
) -> None:
    """Let the new cuts, from `first` on, jump."""
    for index in range(first, table.used[0]):
        _jump(table, index, ONE, neurons, self_coupling)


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
        potential = neurons.drives[neuron] + feedback_of(neurons.activations[neuron], self_coupling)
        gap = -potential if way * table.signs[entry] > 0 else potential - ONE
        if gap > -1 and neurons.rates[neuron] > 0:  # Otherwise it has nothing left to give.
            step = min(step, gap / neurons.rates[neuron])
    if 0 < step < far:
        _shift(table, index, way * step, neurons)
