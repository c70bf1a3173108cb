"""The best state of a search so far."""

from typing import Any

import numpy as np

from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.runtime.run import Run
from nnopt.solvers.discrete import descend


class Best:
    """Ranks states first by how far they miss their groups' limits, and then by cost."""

    state: State

    def __init__(self, net: HopfieldNet, run: Run) -> None:
        self.net, self.run = net, run
        self.generator = run.generator()
        self._rank = np.inf, np.inf
        # No state costs less than one with every positive weight and bias in use, and no other.
        in_use = net.weights.product(np.ones(net.size)) + net.magnitudes
        self._floor = -(in_use / 4 + net.bias.clip(0)).sum()

    @property
    def feasible(self) -> bool:
        return self._rank[0] == 0

    @property
    def unbeatable(self) -> bool:
        return self.feasible and self._rank[1] <= self._floor

    def offer(self, state: Any) -> State:
        """Let a state settle, keep it if it is the best, and return it."""
        settled = descend(self.net, state, self.run, self.generator)
        # A descent can trade a miss that is too small to feel for a lower cost.
        for candidate in (state, settled) if len(self.net.groups) else (settled,):
            rank = np.abs(self.net.groups.misses(candidate)).sum(), self.net.cost(candidate)
            if rank <= self._rank:
                self.state, self._rank = self.net.as_state(candidate), rank
        return settled

    def report(self, done: float | None = None) -> None:
        self.run.report(self._rank[1] if self.feasible else None, done, self.state)
