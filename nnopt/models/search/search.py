"""The whole search on a `StepNet`: the circuit relaxes it, and then replicas take steps in rounds.

A round starts from the best state so far, or from one that the circuit decides on afresh. Its core,
the neurons that it may move, are those that the circuit holds least firmly. Models differ in the
core and the heat that suit them, so each round draws its own.
"""

from collections.abc import Generator, Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.models import costs
from nnopt.models.network.circuit import Circuit
from nnopt.models.network.net import Levels, StepNet
from nnopt.models.search import weighting as dynamics
from nnopt.models.search.state import lay_out
from nnopt.networks.weights import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import WORTH_A_THREAD
from nnopt.runtime.programs import rounded_up
from nnopt.runtime.run import Run

Work = Iterator[float]  # A task that yields the work units that it has just done.

STATES_KEPT = 8
_PIECE = 500_000  # Work units between two pauses.
_FIRST_PHASES = 12  # of the circuit, before any round follows it
_MOST_PHASES = 120
_CIRCUIT_SHARE = 0.2  # Of the whole search. The first phases end sooner if they take more.
_REFINING = 0.15  # The share of the work that the later phases get.
_OPENING = 0.4  # The share of the work that the first replica gets during the first phases.
_OPENING_HEAT, _OPENING_PATIENCE = 0.15, 100  # The pace of that first replica.
_CORES = 2, 4, 8, np.inf  # Firmly held neurons in a core, for each group.
_FEWEST_CORE_GROUPS = 60  # A net with fewer has the cores of one with this many.
_HEATS = 0.02, 0.35  # See `dynamics.start`.
_INFEASIBLE_HEATS = 0.1, 1.5  # The same, while no feasible state is known.
# Urgencies, times the number of groups. While no feasible state is known, rounds try both.
_CALM, _URGENT = 0.1, 2.0
_FEWEST_GROUPS = 300  # A net with fewer has the urgency of one with this many.
_PATIENCE = 3000  # Work units for each link, after which a round without a better state ends.
_OVERHEAD = 4000  # Links, for what Python adds to each round on a small net.
_PATIENCE_GROWTH = 1.15  # from one round to the next


class Pace(NamedTuple):
    """How one replica runs. See `dynamics.start` and `_PATIENCE`."""

    heat: float
    urgency: float
    patience: float


class Style(NamedTuple):
    """Factors on what the rounds draw, which `tune` finds for a family of models."""

    heat: float = 1.0
    core: float = 1.0
    patience: float = 1.0


_USUAL_STYLE = Style()


class Found(NamedTuple):
    """A state, with the number of hard groups that it misses and its cost."""

    broken: int
    cost: float
    state: Levels

    @property
    def rank(self) -> tuple[int, float]:
        """Lower is better."""
        return self.broken, self.cost


class StepSearch:
    """A search that can be paused, given states from elsewhere, and taken up again.

    Args:
        work: about how much the whole search will get.
        start: a state to start from.

    Attributes:
        found: the best distinct states so far, the best first.
        activations, duals: where the circuit has got to. A net with products has no circuit.
        under_way: whether a round has begun to take steps. Until then the states tell little.
        best_duals: the duals that have given the highest bound on the cost.
        reluctance: for each neuron, how firmly the circuit holds it; see `Circuit.reluctance`.
    """

    def __init__(
        self,
        net: StepNet,
        run: Run,
        work: float,
        start: Levels | None = None,
        style: Style = _USUAL_STYLE,
    ) -> None:
        self.net, self._run, self._style = net, run, style
        self._pass = costs.net_pass(net.size, net.groups.members.nnz)
        self._circuit_work = _CIRCUIT_SHARE * work
        self.found: list[Found] = []
        self.offer(np.clip(0 if start is None else start, net.low, net.high))
        self.activations, self.duals = self.best.state.astype(float), np.zeros(len(net.groups))
        self.reluctance: Floats = np.where(net.low < net.high, 0.0, np.inf)
        self._typical_cost = self._mean_size(net.bias, net.price)
        self._circuit: Circuit | None = None
        self.best_duals, self._bound = self.duals, -np.inf
        self._floor = -np.inf  # A feasible state that costs no more than this is optimal.
        self._raise_floor()
        # Each thread leaves its latest state here, since only the caller's may change `found`.
        self._news: list[list[Levels]] = [[] for _ in range(run.threads)]
        self._prepared = not (net.linear and len(net.groups))
        self.under_way = False
        self._relaxing: Work = iter(()) if self._prepared else self._relax()
        # A replica without duals runs beside the circuit, so that there is an early answer.
        opening = Pace(_OPENING_HEAT, _URGENT, _OPENING_PATIENCE)
        self._opening = self._take_steps(
            self.best.state, net.low < net.high, opening, run.generator(), self._news[0]
        )
        self._rounds = [self._run_rounds(run.generator(), news) for news in self._news]

    @property
    def best(self) -> Found:
        return self.found[0]

    @property
    def finished(self) -> bool:
        """Whether no state can be better than the best."""
        unbeatable = not self.best.broken and self.best.cost <= self._floor
        return unbeatable or bool((self.net.low == self.net.high).all())

    def offer(self, state: Levels) -> None:
        """Keep a state if it is among the best."""
        if not any(np.array_equal(state, known.state) for known in self.found):
            found = [*self.found, Found(*self.net.judge(state), state)]
            self.found = sorted(found, key=attrgetter("rank"))[:STATES_KEPT]

    def advance(self, budget: Budget) -> None:
        """Search until the budget is spent, reporting the cost of the best feasible state."""
        run = self._run
        while budget.left and not self.finished:
            stretch = budget.share(most=max(WORTH_A_THREAD / 2, 8 * self._pass))
            if self._prepared:
                _spend(self._relaxing, stretch.share(_REFINING))
                shares = zip(self._rounds, stretch.for_threads(run.threads), strict=True)
                run.map(lambda share: _spend(*share), shares)
            else:
                _spend(self._opening, stretch.share(_OPENING))
                _spend(self._relaxing, stretch)
            for news in self._news:
                while news:
                    self.offer(news.pop())
            best = self.best
            run.report(None if best.broken else best.cost, budget.done, best.state)

    def _relax(self) -> Work:
        circuit = self._circuit = Circuit(self.net)
        yield (spent := self._pass)
        for phase in range(1, _MOST_PHASES):
            for work in circuit.relax():
                spent += work
                yield work
            self.activations, self.duals = circuit.activations, circuit.duals
            self.reluctance = circuit.reluctance()
            self._raise_floor()
            # A typical cost is that of moving one of the neurons that are held least firmly.
            held = self.reluctance[self.core(_CORES[0])]
            held = held[held > 1e-4 * self._mean_size(self.net.bias)]
            if len(held) > 10:
                self._typical_cost = self._mean_size(held)
            self.offer(np.rint(self.activations).astype(np.int64))
            self._prepared = circuit.at_rest or phase >= _FIRST_PHASES or spent > self._circuit_work
            yield 2 * self._pass
            if circuit.at_rest:
                return

    def core(self, per_group: float) -> NDArray[np.bool_]:
        """Return the neurons that the circuit does not hold, and those that it holds least."""
        reluctance, net = self.reluctance, self.net
        groups = max(min(len(net.groups), net.size // 4), _FEWEST_CORE_GROUPS)
        count = (reluctance <= 0).sum() + per_group * groups
        limit = np.partition(reluctance, int(count))[int(count)] if count < net.size else np.inf
        return (reluctance <= limit) & (reluctance < np.inf)

    def _run_rounds(self, generator: np.random.Generator, news: list[Levels]) -> Work:
        patience, afresh = self._style.patience * _PATIENCE, True
        while True:
            state, feasible = self.best.state, not self.best.broken
            if afresh and self._circuit is not None:
                state = yield from self._circuit.decide(
                    self._typical_cost, self._circuit_work / 2, generator
                )
            elif afresh and not self.net.linear:
                redrawn = generator.random(self.net.size) < generator.random()
                anywhere = generator.integers(self.net.low, self.net.high, endpoint=True)
                state = np.where(redrawn, anywhere, state)
            core = self.core(
                self._style.core * generator.choice(_CORES if feasible else _CORES[2:])
            )
            core |= np.abs(state - self.activations) > 0.5
            heat = np.exp(generator.uniform(*np.log(_HEATS if feasible else _INFEASIBLE_HEATS)))
            urgency = _CALM if feasible or generator.random() < 0.5 else _URGENT
            pace, self.under_way = Pace(self._style.heat * heat, urgency, patience), True
            yield from self._take_steps(state, core, pace, generator, news)
            patience, afresh = patience * _PATIENCE_GROWTH, not afresh

    def _take_steps(
        self,
        state: Levels,
        core: NDArray[np.bool_],
        pace: Pace,
        generator: np.random.Generator,
        news: list[Levels],
    ) -> Generator[float, None, None]:
        """Run a replica until it has long found nothing better, and put its best in `news`."""
        replica = lay_out(self.net, state, core, self.duals, generator)
        urgency = pace.urgency / max(len(self.net.groups), _FEWEST_GROUPS)
        dynamics.start(replica, self._typical_cost, pace.heat, urgency)
        status = replica.status[0]
        piece = max(_PIECE, 4 * self.net.size)
        allowed = max(pace.patience * (len(replica.links) + _OVERHEAD), 8 * self._pass)
        to_beat, better_at = (np.inf, np.inf), status["work"]
        yield 3 * self._pass + costs.STEP_LINK * len(replica.links)
        while status["work"] - better_at <= allowed and len(replica.moves):
            before = status["work"]
            dynamics.advance(replica, piece)
            broken, cost = status["fewest_broken"], status["best_cost"]
            if (broken, cost) < to_beat:
                # The margin keeps the drift of a running sum from counting as progress.
                to_beat = broken, np.inf if broken else cost - 1e-12 * abs(cost)
                news[:], better_at = [replica.variables["best"].copy()], status["work"]
            yield status["work"] - before
            if cost <= self._floor:
                break
        yield 0

    def _raise_floor(self) -> None:
        if not self.net.linear:
            return
        program = self.net.relaxation()
        bound = program.dual_bound(self.duals)[0]
        if bound > self._bound:
            self._bound, self._floor, self.best_duals = bound, bound, self.duals
            if (self.net.price == np.inf).all():  # Then the cost is that of the program.
                self._floor = rounded_up(bound, program.cost_step()) + program.resolution()

    @staticmethod
    def _mean_size(*parts: Floats) -> float:
        sizes = np.abs(np.concatenate(parts))
        sizes = sizes[(sizes > 0) & (sizes < np.inf)]
        return float(sizes.mean()) if len(sizes) else 1.0


def _spend(task: Work, budget: Budget) -> None:
    """Go on with a task while there is work left. It yields 0 to have its news looked at."""
    while budget.left and (work := next(task, 0)):
        budget.charge(work)
