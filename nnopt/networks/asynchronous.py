"""Hopfield's asynchronous update: one neuron at a time, in random order, follows its field."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.groups import Groups
from nnopt.networks.weights import SparseWeights, Weights
from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state

ROUNDING = 8 * np.finfo(float).eps  # the error of a field, relative to the sum of its terms' sizes

_WORK_PER_CALL = 1_000_000  # weights added in one call of the kernel: a few milliseconds
_WORK_PER_VISIT = 16  # weights that take as long as a look at one neuron
_CHANGES_PER_CALL = 2**15  # neurons that one call has room to report

# Indices into `_Progress.cursor`.
_VISITED = 0  # how many neurons this sweep has visited
_CHANGED = 1  # whether it has changed any


class Rows(NamedTuple):
    """A CSR matrix for kernels. Unsigned indices spare Numba the test for negative ones."""

    starts: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    values: NDArray[Any]

    @classmethod
    def of(cls, matrix: Any) -> "Rows":
        """Convert a SciPy sparse matrix, sharing its arrays where possible."""
        matrix = matrix.tocsr()
        columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(matrix.indptr.astype(np.uint32), columns, matrix.data)


class _Net(NamedTuple):
    """A net and its groups, in arrays."""

    weights: Rows
    groups_of: Rows  # by neuron
    lower: Floats
    upper: Floats
    strength: Floats
    tolerance: Floats
    zero: Floats  # by neuron: a field this small is rounding error


class _Progress(NamedTuple):
    """The state, and how far the present sweep has got."""

    state: NDArray[np.int8]
    field: Floats  # without the groups' part
    sums: Floats  # of each group's members
    order: NDArray[np.int64]  # the free neurons
    cursor: NDArray[np.int64]
    random: RandomState


class Descent:
    """Runs the updates, piece by piece, until `stable` is true. `HopfieldNet.descent` makes one.

    The kernel can add only rows of sparse weights. With any others it returns after each change,
    and the field is updated here.
    """

    def __init__(
        self,
        weights: Weights,
        bias: Floats,
        groups: Groups,
        reach: Floats,
        free: NDArray[np.int64],
        state: NDArray[np.int8],
        generator: np.random.Generator,
    ) -> None:
        self.state = state
        self.stable = False
        self._weights = weights
        self._in_kernel = isinstance(weights, SparseWeights)
        no_rows = Rows(np.zeros(weights.size + 1, np.uint32), np.empty(0, np.uint32), np.empty(0))
        stored = Rows.of(weights.sparse()) if self._in_kernel else no_rows
        groups_of = Rows.of(groups.members.T) if len(groups) else no_rows
        limits = groups.lower, groups.upper, groups.strength, groups.tolerance
        self._net = _Net(stored, groups_of, *limits, ROUNDING * reach)
        self._progress = _Progress(
            self.state,
            weights.product(self.state.astype(float)) + bias,
            groups.members @ self.state.astype(float),
            free,
            np.zeros(2, dtype=np.int64),
            random_state(generator),
        )

    def advance(self) -> tuple[NDArray[np.int64], Floats]:
        """Update for a few milliseconds. Returns the changed neurons, and each energy drop."""
        room = _CHANGES_PER_CALL if self._in_kernel else 1
        neurons, drops = np.empty(room, dtype=np.int64), np.empty(room)
        count, self.stable = _update(self._net, self._progress, neurons, drops)
        if count and not self._in_kernel:
            move = np.add if self.state[neurons[0]] else np.subtract
            move(self._progress.field, self._weights.column(neurons[0]), out=self._progress.field)
        return neurons[:count], drops[:count]


@inline
def _penalty(net: _Net, group: int, total: float) -> float:
    """Return a group's penalty if its members sum to `total`."""
    miss = max(net.lower[group] - total, total - net.upper[group])
    return net.strength[group] * miss * miss if miss > net.tolerance[group] else 0.0


@inline
def _energy_drop(net: _Net, progress: _Progress, neuron: int, change: int) -> float:
    """Return the fall in energy if `change`, 1 or -1, is added to a neuron.

    A rise, or a fall within rounding error, gives 0.
    """
    drop, zero = change * progress.field[neuron], net.zero[neuron]
    for entry in range(net.groups_of.starts[neuron], net.groups_of.starts[neuron + 1]):
        group = net.groups_of.columns[entry]
        before = _penalty(net, group, progress.sums[group])
        total = progress.sums[group] + change * net.groups_of.values[entry]
        drop += before - _penalty(net, group, total)
        zero += ROUNDING * before
    return drop if drop > zero else 0.0


@inline
def _add_row(totals: Floats, rows: Rows, row: int, factor: int) -> int:
    """Add `factor` times one row of a sparse matrix to `totals`. Returns the row's length."""
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        totals[rows.columns[entry]] += factor * rows.values[entry]
    return np.int64(rows.starts[row + 1] - rows.starts[row])  # type: ignore[return-value]


@kernel
def _update(
    net: _Net, progress: _Progress, neurons: NDArray[np.int64], drops: Floats
) -> tuple[int, bool]:
    """Go on sweeping the neurons, each sweep in a new random order, and log each change.

    Returns the number of changes, and whether the state is stable: a whole sweep changed nothing.
    It returns early when the log is full or the work for one call is done.
    """
    order, cursor = progress.order, progress.cursor
    count = work = 0
    while count < len(neurons) and work < _WORK_PER_CALL:
        place = cursor[_VISITED]
        if place == len(order):
            if not cursor[_CHANGED]:
                return count, True
            place = cursor[_CHANGED] = 0
        cursor[_VISITED] = place + 1
        # One step of the Fisher-Yates shuffle draws the next neuron.
        pick = place + random_below(progress.random, len(order) - place)
        neuron = order[pick]
        order[pick], order[place] = order[place], neuron
        change = 1 - 2 * progress.state[neuron]
        drop = _energy_drop(net, progress, neuron, change)
        work += _WORK_PER_VISIT
        if drop > 0:
            progress.state[neuron] += change
            work += _add_row(progress.field, net.weights, neuron, change)
            work += _add_row(progress.sums, net.groups_of, neuron, change)
            neurons[count], drops[count] = neuron, drop
            count += 1
            cursor[_CHANGED] = 1
    return count, False
