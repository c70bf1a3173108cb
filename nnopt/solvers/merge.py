"""Combining two states by the connected parts in which they differ."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from nnopt.jit import kernel
from nnopt.networks.asynchronous import Rows
from nnopt.networks.hopfield import State
from nnopt.networks.weights import Floats

_PATIENCE = 4  # fruitless merges in a row: on dense nets, all differences form one cluster


def merge(weights: Rows, bias: Floats, states: Iterable[State]) -> State:
    """The first state, improved by the better parts of the others and of their mirror images."""
    others = iter(states)
    state = next(others).copy()
    cluster = np.empty(len(state), np.uint32)
    fruitless = 0
    for other in others:
        drop = _merge(weights, bias, state, state ^ other, np.zeros(len(state), bool), cluster)
        fruitless = 0 if drop > 0 else fruitless + 1
        if fruitless == _PATIENCE:
            break
    return state


@kernel
def _merge(
    weights: Rows,
    bias: Floats,
    state: State,
    differs: State,
    seen: NDArray[np.bool_],
    cluster: NDArray[np.uint32],
) -> float:
    """Flip each connected cluster of differing, or of agreeing, neurons if the energy allows."""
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
                neighbor = weights.columns[entry]
                inside = differs[neighbor] == differs[neuron]
                # Each end of a weight that flips at both ends answers for half of its change.
                field += weights.values[entry] * (0.5 if inside else state[neighbor])
                if inside and not seen[neighbor]:
                    seen[neighbor], cluster[size] = True, neighbor
                    size += 1
            rise += field if state[neuron] else -field
        if rise <= 0:
            drop -= rise
            for member in range(size):
                state[cluster[member]] ^= 1
    return drop
