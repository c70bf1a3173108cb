"""What every encoder for a Hopfield net returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.weights import finite_floats
from nnopt.problems.base import Solution


def _bits(state: State) -> Solution:
    return state.astype(np.int64)


@dataclass(frozen=True, eq=False)
class HopfieldEncoding:
    """A net whose low-energy states are good solutions. Adapt one with `dataclasses.replace`.

    Attributes:
        network: the net.
        offset, scale: a feasible state's objective is `offset + scale * network.cost(state)`.
            `scale` is None if no such formula holds.
        read_out: turns a state into a solution, or into None if it stands for none.
        write_in: turns a solution into a state, for a warm start.
        repair: turns any activations into a feasible solution near them. It is needed if `read_out`
            can return None.
    """

    network: HopfieldNet
    offset: float = 0.0
    scale: float | None = 1.0
    read_out: Callable[[State], Solution | None] = _bits
    write_in: Callable[[Solution], Any] = np.asarray
    repair: Callable[[Any], Solution] | None = None

    def decode(self, state: Any) -> Solution:
        """Return the solution that a state stands for, or if there is none, a repaired one.

        Args:
            state: a value for each neuron. Those above 0.5 count as on.

        Raises:
            InputError: unless the state has one finite number for each neuron.
        """
        solution = self.read_out(self.network.as_state(finite_floats("a state", state) > 0.5))
        if solution is None:
            assert self.repair is not None, "a read-out that can fail needs a repair"
            return self.repair(np.asarray(state))
        return solution

    def objective_of(self, cost: float) -> float | None:
        """Return the objective of a feasible state of this cost, or None if `scale` is None."""
        return None if self.scale is None else self.offset + self.scale * cost
