"""Replicas of a net in vector lanes, swept by Metropolis' rule. The fastest path for sparse nets.

Each neuron sums its field afresh for all replicas at once, so the cost of a sweep does not depend
on how many neurons flip, and no branch depends on the states.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.jit import inline, kernel
from nnopt.networks.weights import Floats
from nnopt.rng import RandomState, random_state
from nnopt.solvers.lanes import (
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
from nnopt.solvers.noise import exponential_noise, next_seed, noise_offset
from nnopt.solvers.quantize import LaneNet, quantize

_WIDTH = {1: 32, 2: 32, 4: 16, 8: 8}  # lanes, by the bytes of one
_NARROW = 4
_CACHE = 2**23  # bytes of states beyond which fewer replicas sweep several times as fast


class Layout:
    """A net prepared for the lanes. Neurons are sorted by degree, so that loops are predictable."""

    def __init__(
        self, weights: sparse.csr_array, bias: Floats, coarsest: float = np.inf, narrow: bool = True
    ) -> None:
        self.order = np.argsort(np.diff(weights.indptr), kind="stable")
        self.place = np.empty(len(bias), dtype=np.int32)
        self.place[self.order] = np.arange(len(bias))
        rows = weights[self.order]
        rows = sparse.csr_array((rows.data, self.place[rows.indices], rows.indptr), rows.shape)
        self.net = quantize(rows, bias[self.order], coarsest)
        dtype = self.net.bias.dtype
        self.width = _WIDTH[dtype.itemsize]
        if narrow and len(bias) * self.width * dtype.itemsize > _CACHE:
            self.width = _NARROW
        self.lanes = blank(dtype, self.width)
        registers = max(1, self.width * dtype.itemsize / 32)
        self.sweep_seconds = 0.5e-9 * (1 + registers) / 2 * (weights.nnz + 5 * len(bias)) + 1e-8


class Replicas:
    """One vector of replicas, for one thread. A state is -1 where it is on, to serve as a mask."""

    def __init__(self, layout: Layout, generator: np.random.Generator) -> None:
        self._layout, self._generator = layout, generator
        dtype = layout.net.bias.dtype
        self._masks = aligned_zeros(len(layout.order), layout.width, dtype)
        self._noise = exponential_noise(generator)
        self._thresholds = np.empty(len(self._noise), dtype)
        self._ceiling = float(np.iinfo(dtype).max) if dtype.kind == "i" else np.inf
        self._random = random_state(generator)

    @property
    def states(self) -> NDArray[np.int8]:
        """A row of 0 and 1 for each replica."""
        return np.ascontiguousarray((self._masks[self._layout.place] != 0).T).view(np.int8)

    @states.setter
    def states(self, states: NDArray[np.int8]) -> None:
        self._masks[:] = -states.T[self._layout.order]

    def randomize(self) -> None:
        bits = np.frombuffer(self._generator.bytes(self._masks.size // 8 + 1), np.uint8)
        self._masks.ravel()[:] = -np.unpackbits(bits, count=self._masks.size).view(np.int8)

    def sweep(self, temperature: float, count: int = 1) -> None:
        net = self._layout.net
        _scale(self._noise, temperature / net.unit, self._ceiling, self._thresholds)
        _sweep(net, self._masks, self._thresholds, count, self._random, self._layout.lanes)

    def energies(self) -> Floats:
        energies = np.empty(self._layout.width)
        _energies(self._layout.net, self._masks, energies, self._layout.lanes)
        return energies

    def keep(self, lanes: NDArray[np.intp]) -> None:
        """Give each lane the state of the one named for it."""
        for lane in np.flatnonzero(lanes != np.arange(len(lanes))):
            self._masks[:, lane] = self._masks[:, lanes[lane]]


@inline
def _field(net: LaneNet, masks: NDArray[Any], neuron: int, lanes: Any) -> Vector:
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
    """Flip each neuron in turn wherever the rise in energy is within the noise."""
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
    total = as_floats(fill(lanes, 0))
    for neuron in range(len(net.bias)):
        doubled = as_floats(_field(net, masks, neuron, lanes)) + net.bias[neuron]
        total += doubled * as_floats(load(masks, neuron, lanes))
    store(energies, 0, total * (net.unit / 2))


@kernel
def _scale(noise: Floats, temperature: float, ceiling: float, thresholds: NDArray[Any]) -> None:
    for index in range(len(noise)):
        thresholds[index] = min(noise[index] * temperature, ceiling)
