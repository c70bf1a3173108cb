"""The discrete Hopfield net (Hopfield, 1982)."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError, whole_number
from nnopt.networks.asynchronous import ROUNDING, Descent
from nnopt.networks.groups import Groups
from nnopt.networks.weights import as_weights, finite_floats
from nnopt.runtime.arrays import Floats

State = NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A run of `HopfieldNet.settle`."""

    state: State  # the stable state at its end
    neurons: NDArray[np.int64]  # the neurons that changed, in order
    energies: Floats  # at the start, and after each change


class HopfieldNet:
    """Neurons with states 0 and 1, and the energy E = -1/2 x'Wx - b'x plus the groups' penalties.

    Args:
        weights: symmetric with a zero diagonal: an array, a SciPy sparse matrix or `Weights`.
        bias: each neuron's weight to an extra neuron that is always on.
        groups: sums of neurons to hold within limits, such as "exactly k of these".
        clamped: {neuron: 0 or 1} for the neurons that never change.

    Raises:
        InputError: if the weights are not symmetric with a zero diagonal, a number is not finite,
            or a shape is wrong. A method that takes a state raises it unless that has a 0 or a 1
            for each neuron.

    >>> net = HopfieldNet([[0, 1, -2], [1, 0, 3], [-2, 3, 0]])
    >>> net.energy([0, 1, 1]), net.is_stable([0, 1, 1])
    (-3.0, True)
    """

    def __init__(
        self,
        weights: Any,
        bias: Any = None,
        groups: Groups | None = None,
        clamped: Mapping[int, int] | None = None,
    ) -> None:
        self.weights = as_weights(weights)
        self.size = self.weights.size
        self.bias = np.zeros(self.size) if bias is None else finite_floats("bias", bias)
        if self.bias.shape != (self.size,):
            raise InputError(f"bias must hold {self.size} numbers, not shape {self.bias.shape}")
        self.groups = Groups.none(self.size) if groups is None else groups
        if not isinstance(self.groups, Groups) or self.groups.members.shape[1] != self.size:
            raise InputError(f"groups must be Groups with a column for each of {self.size} neurons")
        if not isinstance(clamped, Mapping | None):
            raise InputError("clamped must be a dict {neuron: 0 or 1}")
        self.clamped = {self._neuron(neuron): on for neuron, on in (clamped or {}).items()}
        if any(on not in (0, 1) for on in self.clamped.values()):
            raise InputError("a neuron can only be clamped at 0 or 1")

    def __repr__(self) -> str:
        return f"<HopfieldNet: {self.size:,} neurons, {len(self.groups):,} groups>"

    @property
    def free(self) -> NDArray[np.int64]:
        """The neurons that are not clamped."""
        return np.delete(np.arange(self.size, dtype=np.int64), list(self.clamped))

    @functools.cached_property
    def magnitudes(self) -> Floats:
        """For each neuron, an upper bound on the sum of its absolute weights."""
        return self.weights.magnitudes()

    @property
    def reach(self) -> Floats:
        """For each neuron, an upper bound on its absolute field, without the groups' part."""
        return self.magnitudes + np.abs(self.bias)

    def clamp(self, values: Mapping[int, int]) -> "HopfieldNet":
        """Return the same net with more neurons held fixed, given as {neuron: 0 or 1}.

        Raises:
            InputError: if a neuron does not exist, or a value is not 0 or 1.
        """
        return HopfieldNet(self.weights, self.bias, self.groups, {**self.clamped, **values})

    def as_state(self, state: Any) -> State:
        """Return a checked copy of a state, with the clamped neurons at their values."""
        values = finite_floats("a state", state)
        if values.shape != (self.size,) or not ((values == 0) | (values == 1)).all():
            raise InputError(f"a state must hold {self.size} values, each 0 or 1")
        values[list(self.clamped)] = list(self.clamped.values())
        return values.astype(np.int8)

    def descent(self, state: Any, generator: np.random.Generator) -> Descent:
        """Return the asynchronous updates from a state, for a caller to run piece by piece."""
        parts = self.weights, self.bias, self.groups, self.reach, self.free
        return Descent(*parts, self.as_state(state), generator)

    def resting_activity(self) -> Floats:
        """Return each neuron's chance of being on, judged by its groups alone.

        It is k/n in a k-of-n group, the mean of that over several groups, and 1/2 in none.
        """
        members = self.groups.members
        group_of = np.repeat(np.arange(len(self.groups)), np.diff(members.indptr))
        totals = np.bincount(group_of, members.data, len(self.groups))
        wanted = np.clip(totals / 2, self.groups.lower, self.groups.upper)
        shares = np.divide(wanted, totals, out=np.full(len(totals), 0.5), where=totals != 0)
        counts = np.bincount(members.indices, minlength=self.size)
        summed = np.bincount(members.indices, shares.clip(0, 1)[group_of], self.size)
        activity = np.where(counts > 0, summed / counts.clip(1), 0.5)
        activity[list(self.clamped)] = list(self.clamped.values())
        return activity

    def random_state(self, seed: int | np.random.Generator | None = None) -> State:
        """Return a state in which each neuron is on with its `resting_activity`."""
        return (_generator(seed).random(self.size) < self.resting_activity()).astype(np.int8)

    def cost(self, state: Any) -> float:
        """Return the state's energy without the groups' penalties."""
        values = self.as_state(state).astype(float)
        # Subtracting from 0.0 avoids a result of -0.0.
        return 0.0 - float((values * (self.weights.product(values) / 2 + self.bias)).sum())

    def energy(self, state: Any) -> float:
        """Return the state's energy, the groups' penalties included."""
        return self.cost(state) + self.groups.energy(self.as_state(state))

    def field(self, state: Any) -> Floats:
        """Return each neuron's input: the state's energy with it off, minus that with it on."""
        values = self.as_state(state).astype(float)
        return self.weights.product(values) + self.bias + self.groups.field(values)

    def step(self, state: Any, neuron: int) -> State:
        """Return the state after one update of `neuron`.

        It turns on if its field is positive, and off if it is negative. At zero, or if it is
        clamped, it stays as it is.

        Raises:
            InputError: if there is no such neuron.
        """
        after = self.as_state(state)
        field = self.field(after)[self._neuron(neuron)]
        if abs(field) > ROUNDING * self.reach[neuron] and neuron not in self.clamped:
            after[neuron] = field > 0
        return after

    def is_stable(self, state: Any) -> bool:
        """Whether no update of a single neuron would change the state."""
        descent = self.descent(state, np.random.default_rng(0))
        while not descent.stable:
            if len(descent.advance()[0]):
                return False
        return True

    def settle(
        self, state: Any = None, seed: int | np.random.Generator | None = None
    ) -> Trajectory:
        """Update one neuron at a time, in random order, until the state is stable.

        Args:
            state: where to start; by default at a random state.
            seed: a number or a NumPy generator, for the order and the random state.

        Returns:
            The stable state, the neurons that changed, and the energies on the way.
        """
        generator = _generator(seed)
        descent = self.descent(self.random_state(generator) if state is None else state, generator)
        start = self.energy(descent.state)
        pieces = []
        while not descent.stable:
            pieces.append(descent.advance())
        neurons, drops = map(np.concatenate, zip(*pieces, strict=True))
        return Trajectory(descent.state, neurons, start - np.append(0, np.cumsum(drops)))

    def matrix(self) -> Floats:
        """Return the dense W, groups included, for which E = -1/2 x'Wx.

        If there is a bias, it is the row and column of an extra, last neuron that is always on.

        Raises:
            InputError: if the net has more than 12,000 neurons, or a group is an inequality.
        """
        weights = self.weights.dense()
        group_weights, group_bias = self.groups.explicit()
        weights, bias = weights + group_weights, self.bias + group_bias
        return np.block([[weights, bias[:, None]], [bias, 0]]) if bias.any() else weights

    def _neuron(self, neuron: Any) -> int:
        if whole_number("a neuron", neuron) >= self.size:
            raise InputError(f"there is no neuron {neuron} among {self.size}")
        return int(neuron)


def _generator(seed: int | np.random.Generator | None) -> np.random.Generator:
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    return np.random.default_rng(whole_number("seed", seed))
