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
    """A net whose low states are good solutions. Adapt one with `dataclasses.replace`."""

    network: HopfieldNet
    offset: float = 0.0
    scale: float | None = 1.0  # objective = offset + scale * network.cost; None if it is not so
    read_out: Callable[[State], Solution | None] = _bits  # None: the state is no solution at all
    write_in: Callable[[Solution], Any] = np.asarray  # a solution as a state, to start from
    repair: Callable[[Any], Solution] | None = None  # a feasible solution near any activations

    def decode(self, state: Any) -> Solution:
        """The solution that a state stands for. Activations are thresholded at 0.5."""
        solution = self.read_out(self.network.as_state(finite_floats("a state", state) > 0.5))
        if solution is None:
            assert self.repair is not None, "a read-out that can fail needs a repair"
            return self.repair(np.asarray(state))
        return solution

    def objective_of(self, cost: float) -> float | None:
        """The objective of a feasible state of this cost."""
        return None if self.scale is None else self.offset + self.scale * cost
