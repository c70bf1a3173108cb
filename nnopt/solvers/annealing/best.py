"""The best state of a search so far."""

import copy
import math
from typing import Any

import numpy as np

from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.runtime.feasibility import judge_rows
from nnopt.runtime.run import Run
from nnopt.solvers.discrete import descend

SAME_COST = 1e-12  # Two costs agree if they differ by less than this share.


class Best:
    """Keeps the best state offered: first by how far it misses its groups' limits, then by cost."""

    state: State

    def __init__(self, net: HopfieldNet, run: Run) -> None:
        self.net, self.run = net, run
        self.generator = run.generator()
        self._rank = np.inf, np.inf
        self._system = net.groups.system()
        # No state costs less than one with every positive weight and bias in use, and no other.
        in_use = net.weights.product(np.ones(net.size)) + net.magnitudes
        self._floor = -(in_use / 4 + net.bias.clip(0)).sum()

    @property
    def feasible(self) -> bool:
        return self._rank[0] == 0

    @property
    def cost(self) -> float:
        """The cost of the state, or inf if it is not feasible."""
        return self._rank[1] if self.feasible else np.inf

    def matches(self, cost: float) -> bool:
        """Whether the state is feasible and has this cost, but for rounding."""
        return self.feasible and math.isclose(cost, self.cost, rel_tol=SAME_COST)

    @property
    def unbeatable(self) -> bool:
        """Whether the state is feasible, and no state can cost less."""
        return self.feasible and self._rank[1] <= self._floor

    def offer(self, state: Any) -> State:
        """Let a state descend to a stable one, keep that if it is the best, and return it."""
        settled = descend(self.net, state, self.run, self.generator)
        # A descent may accept a tiny violation for a lower cost, so the state before it counts too.
        for candidate in (state, settled) if len(self.net.groups) else (settled,):
            rank = judge_rows(self._system, candidate).misses.sum(), self.net.cost(candidate)
            if rank <= self._rank:
                self.state, self._rank = self.net.as_state(candidate), rank
        return settled

    def branch(self) -> "Best":
        """Return a copy that goes on by itself, with a random stream of its own."""
        other = copy.copy(self)
        other.generator = self.generator.spawn(1)[0]
        return other

    def adopt(self, other: "Best") -> None:
        """Take another's state if that is better."""
        if other._rank < self._rank:
            self.state, self._rank = other.state, other._rank

    def report(self, done: float | None = None) -> None:
        self.run.report(self._rank[1] if self.feasible else None, done, self.state)
