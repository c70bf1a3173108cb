"""Replicas of a net in vector lanes, swept by Metropolis' rule. This is fastest for sparse nets.

Each neuron sums its field afresh for all replicas at once. So the cost of a sweep does not depend
on how many neurons flip, and no branch depends on the states.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.asynchronous import Rows
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.runtime import costs
from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.lanes import (
    Vector,
    aligned_zeros,
    as_floats,
    blank,
    fill,
    gated,
    load,
    store,
    where,
)
from nnopt.runtime.rng import RandomState, random_state
from nnopt.solvers.annealing.noise import (
    Noise,
    Thresholds,
    exponential_noise,
    next_seed,
    noise_offset,
)
from nnopt.solvers.annealing.quantize import LaneNet, quantize

_WIDTHS = {1: 32, 2: 32, 4: 16, 8: 8}  # lanes in a vector, by the bytes in one lane
_MAX_CACHED = 2**17  # neurons; with more, nearly every weight costs a cache miss
_WIDE_LANE_COST = 1.5  # of a sweep, relative to one in int8


class LaneLayout:
    """A net prepared for the lanes, which all threads share. `coarsest` is passed to `quantize`.

    Neurons are sorted by degree, so that the processor can predict the lengths of their loops.
    `order` lists them as sorted, and `place` is its inverse.
    """

    def __init__(self, net: HopfieldNet, coarsest: float = np.inf) -> None:
        weights = net.weights.sparse()
        self.order = np.argsort(np.diff(weights.indptr), kind="stable")
        self.place = np.empty(net.size, dtype=np.uint32)
        self.place[self.order] = np.arange(net.size)
        rows = Rows.of(weights[self.order])
        rows = rows._replace(columns=self.place[rows.columns])
        self.net = quantize(rows, net.bias[self.order], coarsest)
        dtype = self.net.bias.dtype
        self.width = _WIDTHS[dtype.itemsize]
        self.lanes = blank(dtype, self.width)
        self.sweep_cost = self.vector_cost(net) * (1 if dtype == np.int8 else _WIDE_LANE_COST)

    @staticmethod
    def vector_cost(net: HopfieldNet) -> float:
        """Return the work units of one sweep of a vector of int8 replicas."""
        entries = net.weights.stored or net.weights.sparse().nnz
        return costs.vector_sweep(net.size, entries, cached=net.size < _MAX_CACHED)

    def replicas(
        self, generator: np.random.Generator, noise: Noise = exponential_noise
    ) -> "Replicas":
        """Return a new vector of replicas, with every neuron off."""
        return Replicas(self, generator, noise)


class Replicas:
    """One vector of replicas, for one thread. On is stored as -1, all bits set, to be a mask."""

    def __init__(self, layout: LaneLayout, generator: np.random.Generator, noise: Noise) -> None:
        self._layout, self._generator = layout, generator
        dtype = layout.net.bias.dtype
        self._masks = aligned_zeros(len(layout.order), layout.width, dtype)
        self._thresholds = Thresholds(dtype, layout.net.unit, noise(generator))
        self._random = random_state(generator)

    def state(self, replica: int) -> State:
        """Return one replica's state, in the net's own order of neurons."""
        return (self._masks[:, replica] != 0)[self._layout.place].view(np.int8)

    def start_from(self, states: NDArray[np.int8]) -> None:
        """Give the first replicas these states, a row each."""
        self._masks[:, : len(states)] = -states.T[self._layout.order]

    def randomize(self) -> None:
        """Turn each neuron of each replica on with probability 1/2."""
        bits = np.frombuffer(self._generator.bytes(self._masks.size // 8 + 1), np.uint8)
        self._masks.ravel()[:] = -np.unpackbits(bits, count=self._masks.size).view(np.int8)

    def sweep(self, temperature: float, count: int = 1) -> None:
        """Update every neuron `count` times."""
        layout, thresholds = self._layout, self._thresholds.at(temperature)
        _sweep(layout.net, self._masks, thresholds, count, self._random, layout.lanes)

    def energies(self) -> Floats:
        """Return each replica's energy under the quantised weights."""
        energies = np.empty(self._layout.width)
        _energies(self._layout.net, self._masks, energies, self._layout.lanes)
        return energies

    def copy(self, sources: NDArray[np.intp], targets: NDArray[np.intp]) -> None:
        """Overwrite each of the replicas `targets` with the matching one of `sources`."""
        for source, target in zip(sources, targets, strict=True):
            self._masks[:, target] = self._masks[:, source]


@inline
def _field(net: LaneNet, masks: NDArray[Any], neuron: int, lanes: Any) -> Vector:
    """Return a neuron's field in every lane: its bias plus its weights to neurons that are on."""
    weights = net.weights
    field = fill(lanes, net.bias[neuron])
    for entry in range(weights.starts[neuron], weights.starts[neuron + 1]):
        field += gated(load(masks, weights.columns[entry], lanes), weights.values[entry])
    return field


@kernel
def _sweep(
    net: LaneNet,
    masks: NDArray[Any],
    thresholds: NDArray[Any],
    count: int,
    random: RandomState,
    lanes: Any,
) -> None:
    """Run `count` sweeps. Each neuron in turn flips where the rise is within a random threshold."""
    seed = random[0]
    for _ in range(count):
        for neuron in range(len(net.bias)):
            state = load(masks, neuron, lanes)
            field = _field(net, masks, neuron, lanes)
            rise = where(state < 0, field, fill(lanes, 0) - field)
            seed = next_seed(seed)
            flips = rise <= load(thresholds, noise_offset(seed), lanes)
            store(masks, neuron, where(flips, fill(lanes, -1) - state, state))
    random[0] = seed


@kernel
def _energies(net: LaneNet, masks: NDArray[Any], energies: Floats, lanes: Any) -> None:
    """Write each lane's energy to `energies`: -1/2 times the sum of state * (field + bias)."""
    total = as_floats(fill(lanes, 0))
    for neuron in range(len(net.bias)):
        doubled = as_floats(_field(net, masks, neuron, lanes)) + net.bias[neuron]
        total += doubled * as_floats(load(masks, neuron, lanes))
    store(energies, 0, total * (net.unit / 2))
