"""One thread's part in annealing: it takes its replicas through a round of falling temperatures."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from nnopt.errors import InputError, positive_number
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.runtime import costs
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import Budget
from nnopt.solvers.annealing.best import SAME_COST
from nnopt.solvers.annealing.exchange import ExchangeReplicas
from nnopt.solvers.annealing.exchange_sweep import WIDTH
from nnopt.solvers.annealing.replicas import LaneLayout
from nnopt.solvers.annealing.schedule import stiff_schedule
from nnopt.solvers.annealing.serial import SerialLayout
from nnopt.solvers.pacing import cooling_pieces

_SELECTIONS = 12  # In a round, at most.
_SWEEPS_BETWEEN_SELECTIONS = 40  # At least, so that the copies can drift apart again.

# A stiff net dwells from this far above its freezing point to this far below, in log temperature.
_ABOVE_FREEZING = 1.2
_BELOW_FREEZING = 0.7
_HURRIED_SHARE = 0.05  # Of a round, at each end, for the temperatures outside that range.
_PENALTY_GROWTH_PER_ROUND = 50  # The most that a penalty can rise in a round, in e-foldings.
_LEAST_PENALTY_GROWTH = 0.15  # The same in a sweep, at least.
_MOST_PENALTY_GROWTH = 0.5  # And at most.
_FIRST_LENIENCY = 0.5  # How often a group may be violated at first, for each time that it holds.


@dataclass(frozen=True)
class HopfieldAnnealing:
    """Settings of the method `hopfield` for binary problems.

    Args:
        hot, cold: the temperatures at which cooling starts and ends, in the units of the net's
            energy. By default both come from the instance.

    Raises:
        InputError: only one is given, one is not above 0, or `hot` is below `cold`.
    """

    hot: float | None = None
    cold: float | None = None

    def __post_init__(self) -> None:
        if self.hot is None and self.cold is None:
            return
        if positive_number("hot", self.hot) < positive_number("cold", self.cold):
            raise InputError(f"hot must be at least cold, but {self.hot} < {self.cold}")

    def log_temperatures(self) -> Floats | None:
        """Return the schedule from `hot` to `cold`, or None if the net is to decide it."""
        return None if self.hot is None else np.log(np.array([self.hot, self.cold], dtype=float))


class Start(NamedTuple):
    """The caller's state, which half of the replicas take up in each round."""

    state: State
    cost: float
    share: float  # How far into the round they do. Any earlier, the heat would erase it.

    def rows(self, replicas: int) -> State:
        return np.tile(self.state, ((replicas + 1) // 2, 1))


class Search(ABC):
    """Replicas that can be run, round after round, from random states to good ones."""

    sweep_cost: float  # In work units.
    growth: float  # The length of each round over that of the last.
    can_select = False
    # These two hold after `finish`.
    agreeing = 0  # How many replicas reached the lowest cost.
    spread = 0.0  # The standard deviation of their costs, in a search that can select.

    @abstractmethod
    def round(self, budget: Budget, start: Start | None, selecting: bool) -> Iterator[float]:
        """Cool once. Between pieces of work, yield the share of the budget that is spent."""

    @abstractmethod
    def finish(self) -> tuple[State, float]:
        """Return the round's best state and its cost."""

    @abstractmethod
    def states(self) -> Iterator[State]:
        """After `finish`, yield each replica's state, from the best to the worst."""


class SoftCooling(Search):
    """For nets in which a neuron's field is a sum of many comparable terms, such as max-cut."""

    growth = 8.0

    def __init__(
        self, layout: LaneLayout | SerialLayout, schedule: Floats, generator: np.random.Generator
    ) -> None:
        self._replicas, self._schedule = layout.replicas(generator), schedule
        self._replaced = layout.width // 4  # In each selection.
        self.sweep_cost, self.can_select = layout.sweep_cost, self._replaced > 0

    def round(self, budget: Budget, start: Start | None, selecting: bool) -> Iterator[float]:
        replicas = self._replicas
        replicas.randomize()
        shares = np.linspace(0, 1, len(self._schedule))
        selected_at = sweeps = 0.0
        for share, count in cooling_pieces(budget, self.sweep_cost):
            if start is not None and share >= start.share:
                if start.cost < (energies := replicas.energies()).mean():
                    replicas.start_from(start.rows(len(energies)))
                start = None
            replicas.sweep(np.exp(np.interp(share, shares, self._schedule)), count)
            sweeps += count
            due = share > selected_at + 1 / _SELECTIONS
            if selecting and due and sweeps >= _SWEEPS_BETWEEN_SELECTIONS:
                ranking = np.argsort(replicas.energies(), kind="stable")
                replicas.copy(ranking[: self._replaced], ranking[::-1][: self._replaced])
                selected_at, sweeps = share, 0
            yield share
        replicas.sweep(0.0, 2)

    def finish(self) -> tuple[State, float]:
        energies = self._replicas.energies()
        self._ranking = np.argsort(energies, kind="stable")
        self.agreeing, self.spread = _count_lowest(energies), energies.std()
        return next(self.states()), energies.min()

    def states(self) -> Iterator[State]:
        return map(self._replicas.state, self._ranking)


class StiffCooling(Search):
    """For nets with penalties, whose energy differences span many scales.

    The first round cools evenly from the largest difference to the smallest. Later ones hurry
    through both ends, and dwell where the round before stopped improving.
    """

    growth = 2.0

    def __init__(
        self,
        net: HopfieldNet,
        stable: State,
        schedule: Floats | None,
        generator: np.random.Generator,
    ) -> None:
        self._replicas = ExchangeReplicas(net, generator)
        self._adaptive = schedule is None
        schedule = stiff_schedule(net, stable, generator) if schedule is None else schedule
        self._top, self._bottom = self._hot, self._cold = schedule
        self._groups = max(len(net.groups), 1)
        self.sweep_cost = costs.exchange_sweep(net.size, net.weights.stored, net.groups.members.nnz)

    def round(self, budget: Budget, start: Start | None, selecting: bool) -> Iterator[float]:
        replicas = self._replicas
        schedule = self._top, self._hot, self._cold, self._bottom
        replicas.randomize(np.exp(self._hot))
        history = []
        done = 0
        for share, count in cooling_pieces(budget, self.sweep_cost):
            if start is not None and share >= start.share:
                replicas.start_from(start.rows(WIDTH))
                start = None
            level = np.interp(share, (0, _HURRIED_SHARE, 1 - _HURRIED_SHARE, 1), schedule)
            done += count
            rate = _PENALTY_GROWTH_PER_ROUND * share / done
            rate = min(max(rate, _LEAST_PENALTY_GROWTH), _MOST_PENALTY_GROWTH)
            # At first each group may often be violated. Later, all must often hold at once.
            leniency = _FIRST_LENIENCY * self._groups**-share if share < 1 - _HURRIED_SHARE else 0.0
            replicas.sweep(np.exp(level), count, rate, leniency)
            history.append((level, *replicas.best_costs.tolist()))
            yield share
        if self._adaptive and history:
            self._focus(np.array(history))

    def finish(self) -> tuple[State, float]:
        lowest = self._replicas.best_costs
        self.agreeing = _count_lowest(lowest)
        return next(self.states()), lowest.min()

    def states(self) -> Iterator[State]:
        return iter(self._replicas.states[np.argsort(self._replicas.best_costs, kind="stable")])

    def _focus(self, history: Floats) -> None:
        """Centre the next round on the temperature at which this one froze.

        A replica has frozen once its best cost is as near to its final one as the final costs are
        to each other. A row of `history` holds a log temperature, then each replica's best cost.
        """
        levels, lowest = history[:, 0], history[:, 1:]
        if np.isfinite(lowest[-1]).all():
            frozen_at = (lowest <= lowest[-1] + lowest[-1].std() / 2).argmax(axis=0)
            freezing = np.median(levels[frozen_at])
            self._hot = min(freezing + _ABOVE_FREEZING, self._top)
            self._cold = max(freezing - _BELOW_FREEZING, self._bottom)


class Race(Search):
    """Two searches for one net's low states. Most rounds go to the one that has found the lower.

    No replicas count as agreeing, since those of one search may agree and the other find lower.
    A recovered group is mostly the better guide, but under a weak penalty the optimum breaks it.
    """

    # Which search gets these early rounds, whoever leads. The first shows its worth only in longer
    # rounds, so it gets more of them.
    _OPENING: ClassVar = {0: 0, 1: 1, 2: 0, 4: 0}

    def __init__(self, net: HopfieldNet, first: Search, second: Search) -> None:
        self._net, self._searches = net, (first, second)
        self._lowest = [np.inf, np.inf]
        self._rounds = self._turn = 0
        self.sweep_cost, self.growth = second.sweep_cost, second.growth

    def round(self, budget: Budget, start: Start | None, selecting: bool) -> Iterator[float]:
        leader = int(self._lowest[1] < self._lowest[0])
        self._turn = self._OPENING.get(self._rounds, leader)
        self._rounds += 1
        return self._searches[self._turn].round(budget, start, selecting)

    def finish(self) -> tuple[State, float]:
        state = self._searches[self._turn].finish()[0]
        cost = self._net.cost(state)
        self._lowest[self._turn] = min(self._lowest[self._turn], cost)
        return state, cost

    def states(self) -> Iterator[State]:
        return self._searches[self._turn].states()


def _count_lowest(energies: Floats) -> int:
    """Return how many energies are the lowest, but for rounding, or 0 if that is not finite."""
    lowest = energies.min()
    return int((energies <= lowest + SAME_COST * abs(lowest)).sum()) if lowest < np.inf else 0
