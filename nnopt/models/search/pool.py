"""The elite pool, through which all the searches on a model share their solutions."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from nnopt.models.network.net import Levels, StepNet

_SIZE = 8  # solutions, which are also a result's `alternatives`


class Elite(NamedTuple):
    """A solution, with the number of hard rows that it breaks and its cost. Lower ranks better."""

    rank: tuple[int, float]
    solution: Levels


class ElitePool:
    """The best distinct solutions so far, in `members`, the best first."""

    def __init__(self, net: StepNet) -> None:
        self._net = net
        self.members: list[Elite] = []

    @property
    def best(self) -> Elite:
        return self.members[0]

    @property
    def cost(self) -> float | None:
        """That of the best solution, if there is a feasible one."""
        return next((cost for (broken, cost), _ in self.members if not broken), None)

    def offer(self, solution: Levels) -> None:
        """Keep a solution if it is among the best."""
        if not any(np.array_equal(solution, known.solution) for known in self.members):
            members = [*self.members, Elite(self._net.judge(solution), solution)]
            self.members = sorted(members, key=attrgetter("rank"))[:_SIZE]
