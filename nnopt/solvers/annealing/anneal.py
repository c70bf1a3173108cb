"""Annealing from start to end: replicas on every thread cool in rounds of growing length.

The best state of each round descends to a stable one. That much is the network. Between rounds a
caller may add two classical steps, `select` and `cross_over`, which treat the replicas as a
population. What those find is kept apart, and never returns to the network.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.weights import DenseWeights, SparseWeights
from nnopt.runtime import costs
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.annealing.best import Best
from nnopt.solvers.annealing.cooling import (
    HopfieldAnnealing,
    Race,
    Search,
    SoftCooling,
    Start,
    StiffCooling,
)
from nnopt.solvers.annealing.crossover import Crossover
from nnopt.solvers.annealing.replicas import LaneLayout
from nnopt.solvers.annealing.schedule import is_stiff, soft_schedule
from nnopt.solvers.annealing.serial import SerialLayout
from nnopt.solvers.annealing.unfold import unfold_penalties
from nnopt.solvers.discrete import GRACE_SECONDS

# Sweeps in a run without a time limit, before `effort`.
_SWEEPS_PER_NEURON = 20
_SMALL_NET_SWEEPS = 2000
_MOST_SWEEPS = 20_000
_FEWEST_SWEEPS = 200  # Even a huge net gets this many.

# Such a run ends early once this many replicas, times `effort`, have each found the best state.
_ENOUGH_AGREEING = 16
_MOST_NEURONS_TO_AGREE = 256  # A larger net may freeze into one basin that is not the lowest.

_SHORTEST_ROUND = 64  # Sweeps.
_ROUND_PER_WIND_UP = 2  # Under a time limit, a shorter round would be mostly winding up.
_SLOW_COOLING = 700  # Sweeps. With fewer, a slower schedule gains more than more replicas do.
_WARM_START_AT = 0.5  # The share of a schedule that is over when replicas take up a given state.

# Replicas differ in small islands, as on a lattice, if crossover gains this many standard
# deviations of their energies. Selection would then destroy the diversity that crossover needs.
_ISLAND_GAIN = 2


def anneal(net: HopfieldNet, run: Run, settings: HopfieldAnnealing) -> State:
    """Run the network alone, and return the best stable state found."""
    annealing = Annealing(net, run, settings)
    while True:
        state = annealing.cool()
        if annealing.reason:
            return state


class Annealing:
    """The rounds of one run. Each step returns its best state, and reports the cost of the best
    that keeps all groups within their limits.

    It takes this `fraction` of a time limit. Without a feasible state, it begins no round after the
    share `patience` of its budget.

    Attributes:
        reason: why the rounds are over, or None while there are more.
        may_cross_over, may_select: whether that step would be of use now.
    """

    def __init__(
        self,
        net: HopfieldNet,
        run: Run,
        settings: HopfieldAnnealing,
        start: Any = None,
        fraction: float = 1.0,
        patience: float = 1.0,
    ) -> None:
        self.reason: StopReason | None = None
        self.may_cross_over = self.may_select = False
        self._run, self._patience, self._free = run, patience, net.free
        self._own = best = Best(net, run)  # The best of the network alone.
        if start is not None:
            start = best.offer(start)
        descent, began = run.budget.share(), run.elapsed
        stable = best.offer(net.random_state(best.generator))[self._free]
        self._overall = best.branch()
        # Winding up a round takes about a quarter of that descent, and preparing replicas all of
        # it. Checking the result takes no longer than that descent.
        wind_up = descent.spent / 4 + min(descent.spent, costs.CHECKING)
        self._slow_wind_up = (run.elapsed - began) / 4 > GRACE_SECONDS
        if run.should_stop() or best.unbeatable or not len(stable):
            self.reason = "stable"
        elif run.budget.left < 4 * wind_up:
            self.reason = "time_limit"
        if self.reason:
            return

        part, most = _free_part(net), _MOST_SWEEPS
        if best.feasible:
            most = np.clip(_SWEEPS_PER_NEURON * part.size, _SMALL_NET_SWEEPS, _MOST_SWEEPS)
        usual = min(costs.USUAL_HOPFIELD, most * LaneLayout.vector_cost(part))
        self._searches = _searches(part, stable, settings, run, run.budget.share(usual=usual).left)
        self._crossover = Crossover(part, run, wind_up)
        self._start = None
        if start is not None:
            start = start[self._free]
            self._start = Start(start, part.cost(start), 0 if settings.hot else _WARM_START_AT)
        sweep_cost = self._searches[0].sweep_cost
        sweeps = np.clip(costs.USUAL_HOPFIELD / sweep_cost, _FEWEST_SWEEPS, most)
        self._budget = run.budget.share(fraction, keep=wind_up, usual=sweeps * sweep_cost)
        self._rounds = _rounds(self._budget, self._searches[0], wind_up)
        small = part.size <= _MOST_NEURONS_TO_AGREE
        self._may_agree, self._agreeing = small and start is None and not run.budget.timed, 0

    def cool(self, pauses: Collection[float] = ()) -> State:
        """Run the network until the rounds are over, or a classical step may follow.

        Both steps may come before the last round. Crossover may also come at each share of the
        budget in `pauses`.
        """
        self._own.report(0.0 if self.reason else self._budget.done)
        while not self.reason:
            done, search = self._round(self._own, selecting=False), self._searches[0]
            one_left = done == 1 / search.growth
            self.may_select = one_left and search.can_select
            if self.may_select or (self.may_cross_over and (one_left or done in pauses)):
                break
        self._overall.adopt(self._own)
        return self._own.state

    def select(self) -> State:
        """Run the last round as population annealing: good replicas replace bad ones on the way."""
        self._round(self._overall, selecting=True)
        return self._overall.state

    def cross_over(self) -> State:
        """Combine the latest round's replicas with each other and with the best state so far."""
        best, combine = self._overall, self._crossover.combine
        found = self._run.map(lambda search: combine(search.states()), self._searches)
        gains = [gain for _, gain in found]
        spreads = [search.spread for search in self._searches]
        self.may_select &= bool(sum(gains) <= _ISLAND_GAIN * sum(spreads))
        child, _ = combine([*(state for state, _ in found), best.state[self._free]])
        best.offer(self._whole(child))
        if best.unbeatable:
            self.reason = "stable"
        return best.state

    def _round(self, best: Best, selecting: bool) -> float:
        """Run the next round, and offer its best state. Return the share of the budget so far."""
        run, searches = self._run, self._searches
        first, last, budget = next(self._rounds, (1.0, 1.0, None))
        self.may_cross_over = False
        if budget is not None:
            budgets = zip(searches, budget.for_threads(len(searches)), strict=True)
            tasks = [search.round(own, self._start, selecting) for search, own in budgets]
            for share in run.side_by_side(tasks):
                best.report(first + share * (last - first))
            # A user who has stopped the run should not be kept waiting.
            if not self._slow_wind_up or run.stop_reason in (None, "time_limit"):
                self._wind_up(best)
                best.report(last)
        agreed = self._agreeing >= _ENOUGH_AGREEING * max(run.budget.effort, 1)
        given_up = not best.feasible and last >= self._patience
        if best.unbeatable:
            self.reason, self.may_cross_over = "stable", False
        elif last == 1 or agreed or given_up or run.should_stop():
            self.reason = self._budget.ending
        return last

    def _wind_up(self, best: Best) -> None:
        """Offer the best state of any thread, and count the replicas that have agreed on it."""
        found = self._run.map(lambda search: search.finish(), self._searches)
        found.sort(key=lambda state_and_cost: state_and_cost[1])
        before = best.cost
        best.offer(self._whole(found[0][0]))
        self.may_cross_over = self._crossover.applies
        if self._may_agree:
            if not best.matches(before):
                self._agreeing = 0
            if best.matches(best.net.cost(self._whole(found[-1][0]))):
                self._agreeing += min(search.agreeing for search in self._searches)

    def _whole(self, free_state: State) -> State:
        """Return a state of the free neurons, with the clamped ones put back."""
        state = self._own.state.copy()
        state[self._free] = free_state
        return state


def _rounds(
    budget: Budget, search: Search, wind_up: float
) -> Iterator[tuple[float, float, Budget]]:
    """Split a budget into rounds, each `search.growth` times as long as the last.

    So there is an answer early, and most of the work still goes into one slow schedule. Yields the
    shares of the whole at which a round starts and ends, and its budget. Each round leaves as much
    time for winding up as the one before it took.
    """
    growth = search.growth
    shortest = max(_SHORTEST_ROUND * search.sweep_cost, _ROUND_PER_WIND_UP * wind_up)
    rounds = 1 + int(math.log(max(budget.total / shortest, 1), growth))
    first = 0.0
    for rounds_after in reversed(range(rounds)):
        # The clock is read once, since a second reading might be past the round's end.
        last, done = growth**-rounds_after, budget.done
        if done < last:
            fraction = (last - done) / (1 - done)
            one_round = budget.share(fraction, keep=last * wind_up)
            yield first, last, one_round
            wind_up = max(one_round.spent - one_round.total, 0)
        first = last


def _searches(
    net: HopfieldNet,
    stable: State,
    settings: HopfieldAnnealing,
    run: Run,
    work: float,
) -> Sequence[Search]:
    """Return a search for each thread, of the kind that the fields in a stable state call for."""
    threads = min(run.threads, 1 + int(work / costs.WORTH_A_THREAD))
    generators = [run.generator() for _ in range(threads)]
    given, norms = settings.log_temperatures(), net.weights.norms()
    if not len(net.groups) and norms.any() and not is_stiff(net, stable, norms):
        layout = _layout(net, work)
        schedule = soft_schedule(norms) if given is None else given
        return [SoftCooling(layout, schedule, generator) for generator in generators]

    plain = [StiffCooling(net, stable, given, generator) for generator in generators]
    affordable = run.budget.left > costs.UNFOLDING * net.weights.stored
    if len(net.groups) or given is not None or not affordable:
        return plain
    if (unfolded := unfold_penalties(net, norms)) is None:
        return plain
    grouped = [StiffCooling(unfolded, stable, None, run.generator()) for _ in plain]
    return [Race(net, *pair) for pair in zip(grouped, plain, strict=True)]


def _layout(net: HopfieldNet, work: float) -> LaneLayout | SerialLayout:
    """Choose a vector of replicas, unless only fewer replicas would leave enough sweeps."""
    vector, serial = LaneLayout.vector_cost(net), SerialLayout.replica_cost(net)
    # The larger a net, the less its replicas differ in energy, and the more slow cooling is worth.
    enough = max(_SLOW_COOLING, net.size / 10)
    if vector < 2 * serial or (vector < 32 * serial and work / vector > enough):
        return LaneLayout(net)
    return SerialLayout(net, int(np.clip(2 * np.sqrt(work / serial / enough), 1, 32)))


def _free_part(net: HopfieldNet) -> HopfieldNet:
    """Return the net of the unclamped neurons, with stored weights.

    The clamped neurons become part of the others' biases, and of their groups' limits.
    """
    if not net.clamped and isinstance(net.weights, DenseWeights | SparseWeights):
        return net
    free, groups, state = net.free, net.groups, net.as_state(np.zeros(net.size))
    weights, held = net.weights.sparse(), groups.members @ state
    limits = groups.lower - held, groups.upper - held, groups.strength, groups.tolerance
    return HopfieldNet(
        SparseWeights(weights[free][:, free]),
        (weights @ state + net.bias)[free],
        Groups(groups.members[:, free], *limits),
    )
