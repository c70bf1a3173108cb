"""Associative memory: patterns stored as the stable states of a Hopfield net."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.networks.hopfield import HopfieldNet, Trajectory
from nnopt.networks.weights import DenseWeights, check_explicit, finite_floats


class AssociativeMemory:
    """Stores patterns by Hebb's rule, and recalls them from noisy cues.

    Recall is reliable for up to about 0.1 random patterns for each neuron.

    Args:
        patterns: arrays of one shape, all in 0/1 or all in -1/+1.

    Raises:
        InputError: if the patterns differ in shape or values, or have over 12,000 entries each.

    >>> memory = AssociativeMemory([[1, 1, 1, 0, 0, 0]])
    >>> memory.recall([1, 0, 1, 0, 0, 0]).tolist()
    [1, 1, 1, 0, 0, 0]
    >>> memory.energy([1, 0, 1, 0, 0, 0]), memory.energy([1, 1, 1, 0, 0, 0])
    (-5.0, -15.0)
    """

    def __init__(self, patterns: Any) -> None:
        stack = finite_floats("patterns", patterns)
        if stack.ndim < 2 or not stack.size:
            raise InputError("patterns must be a list of arrays of one shape")
        self.shape = stack.shape[1:]
        self._off = -1 if (stack < 0).any() else 0
        check_explicit(stack[0].size)
        self.network = HopfieldNet(DenseWeights(np.zeros((stack[0].size,) * 2)))
        self.store(*stack)

    def store(self, *patterns: Any) -> None:
        """Add more patterns.

        Raises:
            InputError: if one differs from the first patterns in shape or values.
        """
        spins = 2.0 * np.reshape([self._bits(one) for one in patterns], (-1, self.network.size)) - 1
        weights = self.network.weights.dense() + spins.T @ spins
        np.fill_diagonal(weights, 0)
        # Hebb's rule is for states of +-1. This bias gives 0/1 neurons fields of the same sign.
        self.network = HopfieldNet(DenseWeights(weights), -weights.sum(axis=1) / 2)

    def recall(self, cue: Any, seed: int | None = None) -> NDArray[np.int64]:
        """Return the stable state into which a cue settles, in the form of the patterns.

        Args:
            cue: a noisy pattern.
            seed: for the order of the updates.

        Raises:
            InputError: if the cue differs from the patterns in shape or values.
        """
        return self.settle(cue, seed).state.astype(np.int64)

    def settle(self, cue: Any, seed: int | None = None) -> Trajectory:
        """Like `recall`, but with the neurons that changed, and the `energy` after each."""
        run = self.network.settle(self._bits(cue), seed)
        state = np.where(run.state, 1, self._off).reshape(self.shape)
        return Trajectory(state, run.neurons, self._of_spins(run.energies))

    def energy(self, pattern: Any) -> float:
        """Return -1/2 s'Ws, where s is the pattern in -1/+1, and W is the sum of Hebb's products.

        Raises:
            InputError: if the pattern differs from the stored ones in shape or values.
        """
        return float(self._of_spins(self.network.energy(self._bits(pattern))))

    def _of_spins(self, energy: Any) -> Any:
        """The net's energy for states x, as the energy of the spins s = 2x - 1."""
        return 4 * energy + self.network.bias.sum()

    def _bits(self, pattern: Any) -> NDArray[np.bool_]:
        values = finite_floats("a pattern", pattern)
        if values.shape != self.shape or not np.isin(values, (self._off, 1)).all():
            raise InputError(f"a pattern must have shape {self.shape} and values {self._off} or 1")
        return values.ravel() > 0
