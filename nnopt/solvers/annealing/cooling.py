"""One thread's part in annealing: a schedule, drawn from the net itself, over its replicas."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from nnopt.errors import InputError, positive_number
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.weights import Floats
from nnopt.runtime.run import Run
from nnopt.solvers.annealing.exchange import WIDTH, ExchangeReplicas
from nnopt.solvers.annealing.merge import Merger
from nnopt.solvers.annealing.replicas import Layout
from nnopt.solvers.annealing.schedule import stiff_schedule
from nnopt.solvers.annealing.serial import SerialLayout
from nnopt.solvers.pace import Span

_ABOVE, _BELOW = 1.2, 0.7  # in log temperature, around the one at which a stiff net freezes
_RATE = 50  # e-foldings that a penalty can rise by in a round
_RATE_MIN = 0.15  # in a sweep
_LENIENCY = 0.5  # how often a group may be broken at first, for each time that it holds


@dataclass(frozen=True)
class HopfieldAnnealing:
    """Settings of the method `hopfield` for binary problems.

    Args:
        hot, cold: the temperatures at which cooling starts and ends, in the units of the net's
            energy. By default both come from the instance.
    """

    hot: float | None = None
    cold: float | None = None

    def __post_init__(self) -> None:
        if self.hot is None and self.cold is None:
            return
        if positive_number("hot", self.hot) < positive_number("cold", self.cold):
            raise InputError(f"hot must be at least cold, but {self.hot} < {self.cold}")

    def knots(self) -> Floats | None:
        return None if self.hot is None else np.log(np.array([self.hot, self.cold], dtype=float))


class Start(NamedTuple):
    """The caller's state, which half of the replicas take up in each round."""

    state: State
    cost: float
    share: float  # of the round at which they do: any earlier, the heat would erase it

    def rows(self, replicas: int) -> State:
        return np.tile(self.state, ((replicas + 1) // 2, 1))


class Search(Protocol):
    """Replicas that can be run, round after round, from random states to good ones."""

    sweep_seconds: float  # an estimate
    growth: float  # of each round over the last

    def round(self, span: Span, run: Run, start: Start | None) -> Iterator[float]:
        """Yields the share of the span that is done, between pieces of work."""

    def finish(self) -> tuple[State, float]:
        """The round's best state and its cost."""


class SoftCooling:
    """For nets in which a neuron's field is a sum of many comparable terms, such as max-cut.

    Where replicas differ in small islands, as on a lattice, merging them gains much and needs
    them diverse. Elsewhere it pays to copy good replicas over bad ones on the way. Each round
    tells the next which is the case.
    """

    growth = 8.0
    _SELECTIONS = 12
    _SWEEPS_BETWEEN_SELECTIONS = 40  # at least

    def __init__(
        self,
        merger: Merger,
        layout: Layout | SerialLayout,
        knots: Floats,
        generator: np.random.Generator,
    ) -> None:
        self._merger, self._knots = merger, knots
        self._replicas = layout.replicas(generator)
        self._selecting = False
        self.sweep_seconds = layout.sweep_seconds

    def round(self, span: Span, run: Run, start: Start | None) -> Iterator[float]:
        replicas = self._replicas
        replicas.randomize()
        shares = np.linspace(0, 1, len(self._knots))
        selected_at = sweeps = 0.0
        for share, count in span.pieces(run, self.sweep_seconds):
            if start is not None and share >= start.share:
                if start.cost < (energies := replicas.energies()).mean():
                    replicas.start_from(start.rows(len(energies)))
                start = None
            replicas.sweep(np.exp(np.interp(share, shares, self._knots)), count)
            sweeps += count
            due = share > selected_at + 1 / self._SELECTIONS
            if self._selecting and due and sweeps >= self._SWEEPS_BETWEEN_SELECTIONS:
                ranking = np.argsort(replicas.energies(), kind="stable")
                quarter = len(ranking) // 4
                replicas.copy(ranking[:quarter], ranking[::-1][:quarter])
                selected_at, sweeps = share, 0
            yield share
        replicas.sweep(0.0, 2)

    def finish(self) -> tuple[State, float]:
        energies = self._replicas.energies()
        ranking = np.argsort(energies, kind="stable")
        state, gain = self._merger.merge(map(self._replicas.state, ranking))
        self._selecting = self._selecting or gain <= 2 * energies.std()
        return state, energies.min() - gain


class StiffCooling:
    """For nets with penalties, whose energy differences span many scales.

    The first round cools evenly from the largest difference to the smallest. Later ones hurry
    through both ends, and dwell where the round before stopped improving.
    """

    growth = 2.0
    _SHARES = (0, 0.05, 0.95, 1)

    def __init__(
        self,
        merger: Merger,
        net: HopfieldNet,
        probe: State,
        knots: Floats | None,
        generator: np.random.Generator,
    ) -> None:
        self._merger = merger
        self._replicas = ExchangeReplicas(net, generator)
        self._adaptive = knots is None
        knots = stiff_schedule(net, probe, generator) if knots is None else knots
        self._top, self._bottom = self._hot, self._cold = knots
        self._groups = max(len(net.groups), 1)
        self.sweep_seconds = 1e-9 * (
            50 * net.size + 15 * net.groups.members.nnz + net.weights.stored / 4
        )

    def round(self, span: Span, run: Run, start: Start | None) -> Iterator[float]:
        replicas = self._replicas
        knots = self._top, self._hot, self._cold, self._bottom
        replicas.randomize(np.exp(self._hot))
        history = []
        done = 0
        for share, count in span.pieces(run, self.sweep_seconds):
            if start is not None and share >= start.share:
                replicas.start_from(start.rows(WIDTH))
                start = None
            level = np.interp(share, self._SHARES, knots)
            done += count
            rate = np.clip(_RATE * share / done, _RATE_MIN, 0.5)
            # At first a group may often be broken; in the end all must often hold at once.
            leniency = _LENIENCY * self._groups**-share if share < self._SHARES[2] else 0.0
            replicas.sweep(np.exp(level), count, rate, leniency)
            history.append((level, *replicas.best_costs))
            yield share
        if self._adaptive and history:
            self._focus(np.array(history))

    def finish(self) -> tuple[State, float]:
        costs = self._replicas.best_costs
        ranked = self._replicas.states[np.argsort(costs, kind="stable")]
        state, gain = self._merger.merge(ranked)
        return state, costs.min() - gain

    def _focus(self, history: Floats) -> None:
        """Find where the replicas came as near to their final costs as those are to each other."""
        levels, costs = history[:, 0], history[:, 1:]
        if np.isfinite(costs[-1]).all():
            arrivals = (costs <= costs[-1] + costs[-1].std() / 2).argmax(axis=0)
            freezing = np.median(levels[arrivals])
            self._hot = min(freezing + _ABOVE, self._top)
            self._cold = max(freezing - _BELOW, self._bottom)


class Race:
    """Two searches for one net's low states. Most rounds go to the one that has found the lower."""

    _OPENING: ClassVar = {0: 0, 1: 1, 2: 0, 4: 0}  # by round; the first needs longer ones to show

    def __init__(self, net: HopfieldNet, first: Search, second: Search) -> None:
        self._net, self._searches = net, (first, second)
        self._lowest = [np.inf, np.inf]
        self._rounds = self._turn = 0
        self.sweep_seconds, self.growth = second.sweep_seconds, second.growth

    def round(self, span: Span, run: Run, start: Start | None) -> Iterator[float]:
        leader = int(self._lowest[1] < self._lowest[0])
        self._turn = self._OPENING.get(self._rounds, leader)
        self._rounds += 1
        return self._searches[self._turn].round(span, run, start)

    def finish(self) -> tuple[State, float]:
        state = self._searches[self._turn].finish()[0]
        cost = self._net.cost(state)
        self._lowest[self._turn] = min(self._lowest[self._turn], cost)
        return state, cost
