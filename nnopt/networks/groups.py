"""Groups of neurons whose weighted sum is held within limits, such as "exactly k of these n"."""

import functools
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.networks.weights import finite_floats
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import System

_SIZES_KEPT = 64  # Building even empty groups costs as much as a small net.


class Groups:
    """Constraints `lower <= members @ state <= upper`. A miss by d costs `strength * d^2`.

    "Exactly k" with strength 1 is the multi-flop: it acts as weight -2 between any two members and
    bias 2k - 1, but stores neither.

    Args:
        members: a row for each group and a column for each neuron; an array or a sparse matrix.
        lower, upper: the limits of each sum, which may be infinite.
        strength: the factor of each penalty, above 0. The energy and the textbook's dynamics use
            it. All other dynamics hold a group as a hard constraint, whatever its strength.
        tolerance: a miss up to this size counts as none.

    Each of the last four is one number for all groups, or one for each.

    Raises:
        InputError: if a shape is wrong, `lower` is above `upper`, or a strength is not above 0.
    """

    def __init__(
        self, members: Any, lower: Any, upper: Any, strength: Any = 1.0, tolerance: Any = 0.0
    ) -> None:
        if not sparse.issparse(members):
            members = np.atleast_2d(finite_floats("members", members))
        if members.ndim != 2:
            raise InputError(f"members must have a row for each group, not shape {members.shape}")
        self.members = sparse.csr_array(members, dtype=float, copy=True)
        self.members.sum_duplicates()
        self.members.eliminate_zeros()
        self.lower = self._per_group("lower", lower)
        self.upper = self._per_group("upper", upper)
        self.strength = self._per_group("strength", strength)
        self.tolerance = self._per_group("tolerance", tolerance)
        if not (self.lower <= self.upper).all():
            raise InputError("a group's lower limit must not be above its upper limit")
        if not (np.isfinite(self.members.data).all() and (self.strength > 0).all()):
            raise InputError("groups need finite members and a strength above 0")

    @classmethod
    @functools.lru_cache(_SIZES_KEPT)
    def none(cls, size: int) -> "Groups":
        """Return no groups, for a net of `size` neurons. Nets of one size share the object."""
        return cls(sparse.csr_array((0, size)), 0, 0)

    def __len__(self) -> int:
        return self.members.shape[0]

    def misses(self, state: Any) -> Floats:
        """Return how far each group's sum is above (positive) or below (negative) its limits."""
        return self._miss(self.members @ state, slice(None))

    def system(self) -> System:
        """Return the groups as they are now, to be judged by the rule of a model's constraints."""
        return System.of(self.members, self.lower, self.upper, self.tolerance)

    def energy(self, state: Any) -> float:
        """Return the state's penalties, minus those of the state with every neuron off."""
        at_rest = self._miss(np.zeros(len(self)), slice(None))
        return float(self.strength @ (self.misses(state) ** 2 - at_rest**2))

    def field(self, state: Any) -> Floats:
        """Return, for each neuron, the penalties with it off minus those with it on."""
        entries = self.members.tocoo()
        group, neuron = entries.coords
        without = (self.members @ state)[group] - entries.data * state[neuron]
        saving = self._miss(without, group) ** 2 - self._miss(without + entries.data, group) ** 2
        return np.bincount(neuron, self.strength[group] * saving, len(state)).astype(float)

    def explicit(self) -> tuple[Floats, Floats]:
        """Return the dense weights and the bias that give the same energy as the groups.

        Raises:
            InputError: if a group is an inequality, whose penalty is not quadratic.
        """
        if (self.lower != self.upper).any():
            raise InputError("a net with an inequality among its groups has no weight matrix")
        weights = -2 * (self.members.T @ (self.members * self.strength[:, None])).toarray()
        bias = 2 * (self.strength * self.lower) @ self.members + weights.diagonal() / 2
        np.fill_diagonal(weights, 0)
        return weights, bias

    def _miss(self, sums: Floats, group: Any) -> Floats:
        miss = sums - np.clip(sums, self.lower[group], self.upper[group])
        return np.where(np.abs(miss) > self.tolerance[group], miss, 0.0)

    def _per_group(self, name: str, values: Any) -> Floats:
        try:
            return np.broadcast_to(values, len(self)).astype(float)
        except (TypeError, ValueError):
            raise InputError(f"{name} must be a number, or one for each group") from None
