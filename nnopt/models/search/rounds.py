"""The local search: rounds of tabu search with constraint weights, one series on each thread.

Rounds start in turn afresh, and from the best solution so far. A round moves only its core: the
variables with the least reduced costs. Models differ in the core and the increment of the weights
that suit them, so each round draws its own.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from nnopt.models import costs
from nnopt.models.network.net import Levels
from nnopt.models.relaxation import Relaxation, Work, spend
from nnopt.models.search import weighting
from nnopt.models.search.pool import ElitePool
from nnopt.models.search.state import lay_out
from nnopt.runtime.arrays import Flags
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import WORTH_A_THREAD
from nnopt.runtime.run import Run

_PIECE = 500_000  # Work units between two pauses.
_REFINING = 0.15  # The share of the work in which the circuit refines its duals, until it rests.
_MOST_REFINEMENTS = 108  # phases
_CORES = 2, 4, 8, np.inf  # Variables with a reduced cost in a core, for each row.
_INCREMENTS = 0.02, 0.35  # The range of the draws; see `weighting.start`.
_INFEASIBLE_INCREMENTS = 0.1, 1.5  # The same, while no feasible solution is known.
# The growth of the increment, times the number of rows. While infeasible, rounds try both.
_SLOW_GROWTH, _FAST_GROWTH = 0.1, 2.0
_FEWEST_ROWS = 300  # A model with fewer has the growth of one with this many.
_PATIENCE = 3000  # Work units for each link, after which a round without a better solution ends.
_OVERHEAD = 4000  # Links, for what Python adds to each round on a small model.
_PATIENCE_GROWTH = 1.15  # from one round to the next
# The opening round only seeks a feasible solution, so that the next ones can draw gentler settings.
_OPENING_INCREMENT, _OPENING_PATIENCE = 0.15, 100


@dataclass(frozen=True)
class RoundSettings:
    """Factors on what the rounds draw, which `tune` finds for a family of models.

    Attributes:
        heat: on the increment by which a broken row's weight rises.
        core: on the number of variables that may move.
        patience: on the work after which a round without a better solution ends.
    """

    heat: float = 1.0
    core: float = 1.0
    patience: float = 1.0


class LocalSearch:
    """A search that can be paused and taken up again. It puts what it finds in the pool."""

    def __init__(
        self, relaxation: Relaxation, pool: ElitePool, run: Run, settings: RoundSettings
    ) -> None:
        self._net, self._relaxation, self._pool = relaxation.net, relaxation, pool
        self._run, self._settings = run, settings
        self.rounding: Levels | None = None  # The circuit's first, which the rounds start from.
        # Each thread leaves its latest solution here, since only the caller's may change the pool.
        self._news: list[list[Levels]] = [[] for _ in range(run.threads)]
        self._opening = self._open(run.generator(), self._news[0])
        self._series = [self._rounds(run.generator(), news) for news in self._news]
        self._refining = self._refine()

    @property
    def finished(self) -> bool:
        """Whether no solution can be better than the pool's best."""
        cost, net = self._pool.cost, self._net
        unbeatable = cost is not None and cost <= self._relaxation.floor
        return unbeatable or bool((net.low == net.high).all())

    def open(self, budget: Budget) -> None:
        """Go on with the opening round, on one thread, until there is a feasible solution."""
        ended = False
        while budget.left and self._pool.cost is None and not ended:
            ended = spend(self._opening, budget.share(most=WORTH_A_THREAD / 2))
            self._collect(budget)

    def advance(self, budget: Budget) -> None:
        """Search until the budget is spent, reporting the cost of the best feasible solution."""
        run = self._run
        if self._net.linear:  # With products, the first round starts at random instead.
            self.open(budget)
        while budget.left and not self.finished:
            stretch = budget.share(most=max(WORTH_A_THREAD / 2, 8 * self._net.pass_work))
            spend(self._refining, stretch.share(_REFINING))
            shares = zip(self._series, stretch.for_threads(run.threads), strict=True)
            run.map(lambda share: spend(*share), shares)
            self._collect(budget)

    def _collect(self, budget: Budget) -> None:
        for news in self._news:
            while news:
                self._pool.offer(news.pop())
        self._run.report(self._pool.cost, budget.done, self._pool.best.solution)

    def _refine(self) -> Work:
        relaxation = self._relaxation
        for _ in range(_MOST_REFINEMENTS):
            if not relaxation.refinable:
                return
            yield from relaxation.refine()
            self._pool.offer(relaxation.nearest())

    def _open(self, generator: np.random.Generator, news: list[Levels]) -> Work:
        pace = _OPENING_INCREMENT, _FAST_GROWTH, _OPENING_PATIENCE
        free = self._net.low < self._net.high
        yield from self._round(self._pool.best.solution, free, *pace, generator, news)

    def _rounds(self, generator: np.random.Generator, news: list[Levels]) -> Work:
        net, patience = self._net, self._settings.patience * _PATIENCE
        for number in itertools.count():
            start, afresh = self._pool.best.solution, number % 2 == 0
            if afresh and not net.linear:
                redrawn = generator.random(net.size) < generator.random()
                start = np.where(redrawn, generator.integers(net.low, net.high + 1), start)
            elif number == 0:
                start = start if self.rounding is None else self.rounding
            elif afresh:
                start = yield from self._relaxation.round_off(generator)
            yield from self._round(start, *self._draw(start, generator), patience, generator, news)
            patience *= _PATIENCE_GROWTH

    def _draw(self, start: Levels, generator: np.random.Generator) -> tuple[Flags, float, float]:
        """Return a round's core, its increment, and the growth of that."""
        relaxation, feasible = self._relaxation, self._pool.cost is not None
        per_row = self._settings.core * generator.choice(_CORES if feasible else _CORES[2:])
        core = relaxation.core(per_row) | (np.abs(start - relaxation.values) > 0.5)
        increments = _INCREMENTS if feasible else _INFEASIBLE_INCREMENTS
        increment = self._settings.heat * np.exp(generator.uniform(*np.log(increments)))
        growth = _SLOW_GROWTH if feasible or generator.random() < 0.5 else _FAST_GROWTH
        return core, increment, growth

    def _round(
        self,
        start: Levels,
        core: Flags,
        increment: float,
        growth: float,
        patience: float,
        generator: np.random.Generator,
        news: list[Levels],
    ) -> Work:
        """Search until nothing better has been found for long, and keep the best in `news`."""
        net, relaxation = self._net, self._relaxation
        growth /= max(len(net.groups), _FEWEST_ROWS)
        state = lay_out(net, start, core, relaxation.duals, generator)
        weighting.start(state, relaxation.typical_cost, increment, growth)
        status = state.status[0]
        allowed = max(patience * (len(state.links) + _OVERHEAD), 8 * net.pass_work)
        to_beat, better_at = (np.inf, np.inf), status["work"]
        yield 3 * net.pass_work + costs.SEARCH_LINK * len(state.links)
        while status["work"] - better_at <= allowed and len(state.moves):
            before = status["work"]
            weighting.advance(state, max(_PIECE, 4 * net.size))
            broken, cost = status["fewest_broken"], status["best_cost"]
            if (broken, cost) < to_beat:
                # The margin keeps the drift of a running sum from counting as progress.
                to_beat = broken, np.inf if broken else cost - 1e-12 * abs(cost)
                news[:], better_at = [state.variables["best"].copy()], status["work"]
            yield status["work"] - before
            if cost <= relaxation.floor:
                break
        yield 0  # The next round must see this one's best in the pool.
