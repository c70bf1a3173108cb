"""Replicas swept one after another, for nets too dense or too large for vector lanes.

A replica stores its fields, and adds a row of weights to them at each flip. A neuron that does not
flip then costs one comparison. A dense row is added in vector registers, and one replica of a huge
net may fit in the cache where a vector of them would not.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.asynchronous import Rows
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.weights import DenseWeights
from nnopt.runtime import costs
from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.solvers.annealing.noise import (
    NOISE_SIZE,
    Noise,
    Thresholds,
    exponential_noise,
    next_seed,
    noise_offset,
)
from nnopt.solvers.annealing.quantize import quantize

_NOISE_BLOCK = 64  # neurons that read consecutive thresholds from one random offset
_FLIP_SHARE = 0.15  # of the neurons in a sweep, on average over an anneal


class SerialLayout:
    """A net prepared for serial sweeps, which all threads share. Dense rows have no `columns`.

    Each thread gets this many `replicas`. `coarsest` is passed to `quantize`. With `random_order`,
    each update of a sweep picks its neuron at random.
    """

    def __init__(
        self, net: HopfieldNet, replicas: int, coarsest: float = np.inf, random_order: bool = False
    ) -> None:
        if isinstance(net.weights, DenseWeights):
            starts = np.arange(net.size + 1, dtype=np.uint32) * np.uint32(net.size)
            rows = Rows(starts, starts[:0], net.weights.dense().ravel())
        else:
            rows = Rows.of(net.weights.sparse())
        self.net = quantize(rows, net.bias, coarsest, narrowest=np.int16)
        values = self.net.weights.values
        # The fields may need 16 bits or more, but 8-bit weights are quicker to read.
        whole = values.dtype.kind == "i"
        if whole and values.min(initial=0) >= -128 and values.max(initial=0) < 128:
            self.net = self.net._replace(weights=rows._replace(values=values.astype(np.int8)))
        self.width, self.random_order = replicas, random_order
        self.sweep_cost = replicas * self.replica_cost(net)

    @staticmethod
    def replica_cost(net: HopfieldNet) -> float:
        """Return the work units of one sweep of one replica."""
        dense = isinstance(net.weights, DenseWeights)
        weights = net.size**2 if dense else net.weights.sparse().nnz
        return costs.serial_sweep(net.size, _FLIP_SHARE * weights, dense)

    def replicas(
        self, generator: np.random.Generator, noise: Noise = exponential_noise
    ) -> "SerialReplicas":
        """Return new replicas, with every neuron off."""
        return SerialReplicas(self, generator, noise)


class SerialReplicas:
    """The replicas of one thread, with the same methods as `Replicas`."""

    def __init__(self, layout: SerialLayout, generator: np.random.Generator, noise: Noise) -> None:
        self._net, self._generator = layout.net, generator
        self._states = np.zeros((layout.width, len(layout.net.bias)), np.int8)
        self._fields = np.tile(layout.net.bias, (layout.width, 1))
        self._thresholds = Thresholds(layout.net.bias.dtype, layout.net.unit, noise(generator))
        self._sweep = _sweep_at_random if layout.random_order else _sweep
        self._random = random_state(generator)

    def state(self, replica: int) -> State:
        """Return a copy of one replica's state."""
        return self._states[replica].copy()

    def start_from(self, states: NDArray[np.int8]) -> None:
        """Give the first replicas these states, a row each."""
        for replica, state in enumerate(states):
            _move_to(self._net.weights, self._states[replica], self._fields[replica], state)

    def randomize(self) -> None:
        """Turn each neuron of each replica on with probability 1/2."""
        self.start_from(self._generator.integers(2, size=self._states.shape, dtype=np.int8))

    def sweep(self, temperature: float, count: int = 1) -> None:
        """Run `count` sweeps of each replica."""
        thresholds = self._thresholds.at(temperature)
        self._sweep(self._net.weights, self._states, self._fields, thresholds, count, self._random)

    def energies(self) -> Floats:
        """Return each replica's energy under the quantised weights."""
        doubled = np.add(self._fields, self._net.bias, dtype=float)
        return (doubled * self._states).sum(axis=1) * (-self._net.unit / 2)

    def copy(self, sources: NDArray[np.intp], targets: NDArray[np.intp]) -> None:
        """Overwrite each of the replicas `targets` with the matching one of `sources`."""
        self._states[targets], self._fields[targets] = self._states[sources], self._fields[sources]


@inline
def _add_row(fields: NDArray[Any], weights: Rows, neuron: int, on: bool) -> None:
    """Update the fields for a neuron that has just turned `on`, or off."""
    first, last = weights.starts[neuron], weights.starts[neuron + 1]
    row = weights.values[first:last]
    if len(weights.columns):
        sign = 1 if on else -1
        for entry in range(first, last):
            fields[weights.columns[entry]] += sign * weights.values[entry]
    elif on:
        for column in range(len(row)):
            fields[column] += row[column]
    else:
        for column in range(len(row)):
            fields[column] -= row[column]


@kernel
def _move_to(weights: Rows, state: State, fields: NDArray[Any], target: State) -> None:
    """Change `state` into `target`, and keep its fields up to date."""
    for neuron in range(len(state)):
        if state[neuron] != target[neuron]:
            state[neuron] = target[neuron]
            _add_row(fields, weights, neuron, state[neuron] == 1)


@kernel
def _sweep(
    weights: Rows,
    states: NDArray[np.int8],
    all_fields: NDArray[Any],
    thresholds: NDArray[Any],
    count: int,
    random: RandomState,
) -> None:
    """Run `count` sweeps. Each neuron in turn flips if the rise is within a random threshold."""
    seed, offset = random[0], np.uint64(0)
    for replica in range(len(states)):
        state, fields = states[replica], all_fields[replica]
        for _ in range(count):
            for neuron in range(len(state)):
                if neuron % _NOISE_BLOCK == 0:
                    seed = next_seed(seed)
                    offset = noise_offset(seed)
                rise = (2 * state[neuron] - 1) * fields[neuron]
                if rise <= thresholds[offset + np.uint64(neuron % _NOISE_BLOCK)]:
                    state[neuron] ^= 1
                    _add_row(fields, weights, neuron, state[neuron] == 1)
    random[0] = seed


@kernel
def _sweep_at_random(
    weights: Rows,
    states: NDArray[np.int8],
    all_fields: NDArray[Any],
    thresholds: NDArray[Any],
    count: int,
    random: RandomState,
) -> None:
    """Make as many updates as `_sweep` does, each of a neuron drawn at random."""
    for replica in range(len(states)):
        state, fields = states[replica], all_fields[replica]
        for _ in range(count * len(state)):
            neuron = random_below(random, len(state))
            rise = (2 * state[neuron] - 1) * fields[neuron]
            if rise <= thresholds[random_below(random, NOISE_SIZE)]:
                state[neuron] ^= 1
                _add_row(fields, weights, neuron, state[neuron] == 1)
