"""The textbook's update rule: one neuron at a time, in random order, follows its field."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.networks.weights import Floats, SparseWeights
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state

if TYPE_CHECKING:
    from nnopt.networks.hopfield import HopfieldNet

_PIECE = 1_000_000  # neurons and weights that one call may touch
ROUNDING = 8 * np.finfo(float).eps


class Rows(NamedTuple):
    """A CSR matrix for kernels. Unsigned indices spare Numba the test for negative ones."""

    starts: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    values: NDArray[Any]

    @classmethod
    def of(cls, matrix: Any) -> "Rows":
        matrix = matrix.tocsr()
        columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(matrix.indptr.astype(np.uint32), columns, matrix.data)


class _Net(NamedTuple):
    weights: Rows
    groups_of: Rows
    lower: Floats
    upper: Floats
    strength: Floats
    tolerance: Floats
    zero: Floats  # a field this small is rounding error


class _Walk(NamedTuple):
    state: NDArray[np.int8]
    field: Floats  # without the groups' part
    sums: Floats
    order: NDArray[np.int64]  # the free neurons
    cursor: NDArray[np.int64]  # the place in this sweep, and whether the sweep has changed any
    random: RandomState


class Descent:
    """A state on its way down to a stable one."""

    def __init__(self, net: "HopfieldNet", state: Any, generator: np.random.Generator) -> None:
        self.state = net.as_state(state)
        self.stable = False
        self._weights = net.weights
        self._in_kernel = isinstance(net.weights, SparseWeights)
        stored = net.weights.sparse() if self._in_kernel else sparse.csr_array((net.size, 1))
        groups = net.groups
        limits = groups.lower, groups.upper, groups.strength, groups.tolerance
        self._net = _Net(Rows.of(stored), Rows.of(groups.members.T), *limits, ROUNDING * net.reach)
        self._walk = _Walk(
            self.state,
            net.weights.product(self.state.astype(float)) + net.bias,
            groups.members @ self.state.astype(float),
            net.free,
            np.zeros(2, dtype=np.int64),
            random_state(generator),
        )

    def advance(self) -> tuple[NDArray[np.int64], Floats]:
        """Update for a few milliseconds. Returns the changed neurons and the energy each shed."""
        room = 2**15 if self._in_kernel else 1
        neurons, drops = np.empty(room, dtype=np.int64), np.empty(room)
        count, self.stable = _update(self._net, self._walk, neurons, drops)
        if count and not self._in_kernel:
            move = np.add if self.state[neurons[0]] else np.subtract
            move(self._walk.field, self._weights.column(neurons[0]), out=self._walk.field)
        return neurons[:count], drops[:count]


@inline
def _penalty(net: _Net, group: int, total: float) -> float:
    miss = max(net.lower[group] - total, total - net.upper[group])
    return net.strength[group] * miss * miss if miss > net.tolerance[group] else 0.0


@inline
def _drop(net: _Net, walk: _Walk, neuron: int, change: int) -> float:
    """The energy that is shed by adding `change`, 1 or -1, to a neuron; 0 if it is rounding."""
    drop, zero = change * walk.field[neuron], net.zero[neuron]
    for entry in range(net.groups_of.starts[neuron], net.groups_of.starts[neuron + 1]):
        group = net.groups_of.columns[entry]
        before = _penalty(net, group, walk.sums[group])
        drop += before - _penalty(
            net, group, walk.sums[group] + change * net.groups_of.values[entry]
        )
        zero += ROUNDING * before
    return drop if drop > zero else 0.0


@inline
def _add_row(totals: Floats, rows: Rows, row: int, factor: int) -> int:
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        totals[rows.columns[entry]] += factor * rows.values[entry]
    return np.int64(rows.starts[row + 1] - rows.starts[row])  # type: ignore[return-value]


@kernel
def _update(net: _Net, walk: _Walk, neurons: NDArray[np.int64], drops: Floats) -> tuple[int, bool]:
    """Sweep the neurons in fresh random orders, until a whole sweep changes none."""
    order, cursor = walk.order, walk.cursor
    count = work = 0
    while count < len(neurons) and work < _PIECE:
        place = cursor[0]
        if place == len(order):
            if not cursor[1]:
                return count, True
            place = cursor[1] = 0
        cursor[0] = place + 1
        pick = place + random_below(walk.random, len(order) - place)
        neuron = order[pick]
        order[pick], order[place] = order[place], neuron
        change = 1 - 2 * walk.state[neuron]
        drop = _drop(net, walk, neuron, change)
        work += 16
        if drop > 0:
            walk.state[neuron] += change
            work += _add_row(walk.field, net.weights, neuron, change)
            work += _add_row(walk.sums, net.groups_of, neuron, change)
            neurons[count], drops[count] = neuron, drop
            count += 1
            cursor[1] = 1
    return count, False
