"""The circuit and the local search on a bare net, for the fleets' recombination."""

from types import SimpleNamespace

from nnopt.models.network.net import Levels, StepNet
from nnopt.models.relaxation import Relaxation, spend
from nnopt.models.search.pool import ElitePool
from nnopt.models.search.rounds import LocalSearch, RoundSettings
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run


class StepSearch:
    def __init__(self, net: StepNet, run: Run, work: float, start: Levels) -> None:
        self._pool, self._relaxation = ElitePool(net, start), Relaxation(net, work)
        self._search = LocalSearch(net, self._relaxation, self._pool, run, RoundSettings())

    @property
    def best(self) -> SimpleNamespace:
        return SimpleNamespace(cost=self._pool.best.rank[1], state=self._pool.best.solution)

    def advance(self, budget: Budget) -> None:
        relaxing = budget.share(0.3)
        for _ in range(12):
            spend(self._relaxation.refine(), relaxing)
        self._search.advance(budget)
