"""Partition crossover, a classical step: a state takes the better parts of another.

The neurons in which two states differ fall into connected parts, and each part changes the energy
by the same amount whatever is done with the others. So each can be taken from the better state.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.asynchronous import Rows
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.weights import DenseWeights
from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import kernel
from nnopt.runtime.run import Run

_PATIENCE = 4  # Crossover ends after this many states in a row that gain nothing.


class Crossover:
    """Combines states of one net, until the run has only `reserve` work units left."""

    def __init__(self, net: HopfieldNet, run: Run, reserve: float = 0.0) -> None:
        self._net, self._run, self._reserve = net, run, reserve
        # A part may cut through a group, and on a dense net all differences form one.
        self.applies = not len(net.groups) and not isinstance(net.weights, DenseWeights)

    def combine(self, states: Iterable[State]) -> tuple[State, float]:
        """Return the first state with the better parts of the others, and the drop in energy."""
        weights, others = Rows.of(self._net.weights.sparse()), iter(states)
        state = next(others).copy()
        cluster = np.empty(len(state), np.uint32)
        gain, fruitless = 0.0, 0
        for other in others:
            if fruitless == _PATIENCE or self._run.budget.left <= self._reserve:
                break
            seen = np.zeros(len(state), bool)
            drop = _flip_clusters(weights, self._net.bias, state, state ^ other, seen, cluster)
            gain, fruitless = gain + drop, 0 if drop > 0 else fruitless + 1
        return state, gain


@kernel
def _flip_clusters(
    weights: Rows,
    bias: Floats,
    state: State,
    differs: State,
    seen: NDArray[np.bool_],
    cluster: NDArray[np.uint32],
) -> float:
    """Flip each connected cluster of neurons, unless that raises the energy. Return the drop.

    In a cluster, either all neurons differ from the other state or all agree with it. Flipping
    the latter takes that part from the other state's mirror image, which in max-cut is as good.
    """
    drop = 0.0
    for root in range(len(state)):
        if seen[root]:
            continue
        seen[root], cluster[0] = True, root
        visited, size, rise = 0, 1, 0.0
        while visited < size:
            neuron = cluster[visited]
            visited += 1
            field = bias[neuron]
            for entry in range(weights.starts[neuron], weights.starts[neuron + 1]):
                neighbour = weights.columns[entry]
                inside = differs[neighbour] == differs[neuron]
                # If both ends of a weight flip, each accounts for half of the change in energy.
                field += weights.values[entry] * (0.5 if inside else state[neighbour])
                if inside and not seen[neighbour]:
                    seen[neighbour], cluster[size] = True, neighbour
                    size += 1
            rise += field if state[neuron] else -field
        if rise <= 0:
            drop -= rise
            for member in range(size):
                state[cluster[member]] ^= 1
    return drop
