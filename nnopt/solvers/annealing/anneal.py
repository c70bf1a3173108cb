"""Annealing from start to end: replicas on every thread cool in rounds of growing length.

After each round their best states are merged, and the result descends to a stable state.
"""

import math
from collections.abc import Iterator, Sequence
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
from nnopt.solvers.annealing.merge import Merger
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


def anneal(
    net: HopfieldNet,
    run: Run,
    settings: HopfieldAnnealing,
    start: Any = None,
    fraction: float = 1.0,
    patience: float = 1.0,
) -> tuple[State, StopReason]:
    """Return the best stable state found, and why the search ended.

    On the way it reports the cost of the best state that keeps all groups within their limits.
    It takes this `fraction` of a time limit. Without such a state, it begins no round after the
    share `patience` of its budget.
    """
    best = Best(net, run)
    if start is not None:
        start = best.offer(start)
    descent, began = run.budget.share(), run.elapsed
    state = best.offer(net.random_state(best.generator)).copy()
    # Winding up a round takes about a quarter of that descent, and preparing replicas all of it.
    # Checking the result takes no longer than that descent.
    wind_up = descent.spent / 4 + min(descent.spent, costs.CHECKING)
    slow_wind_up = (run.elapsed - began) / 4 > GRACE_SECONDS
    best.report(0.0)
    free = net.free
    if run.should_stop() or best.unbeatable or not len(free):
        return best.state, "stable"
    if run.budget.left < 4 * wind_up:
        return best.state, "time_limit"

    part = _free_part(net)
    merger = Merger(part, run, wind_up)
    most = _MOST_SWEEPS
    if best.feasible:
        most = np.clip(_SWEEPS_PER_NEURON * part.size, _SMALL_NET_SWEEPS, _MOST_SWEEPS)
    expected = run.budget.share(
        usual=min(costs.USUAL_HOPFIELD, most * LaneLayout.vector_cost(part))
    )
    searches = _searches(part, merger, state[free], settings, run, expected.left)
    if start is not None:
        start = Start(start[free], part.cost(start[free]), 0 if settings.hot else _WARM_START_AT)
    sweep_cost = searches[0].sweep_cost
    sweeps = np.clip(costs.USUAL_HOPFIELD / sweep_cost, _FEWEST_SWEEPS, most)
    budget = run.budget.share(fraction, keep=wind_up, usual=sweeps * sweep_cost)
    may_agree = not budget.timed and start is None and part.size <= _MOST_NEURONS_TO_AGREE
    agreeing = 0

    for first, last, one_round in _rounds(budget, searches[0], wind_up):
        budgets = one_round.for_threads(len(searches))
        tasks = [search.round(own, start) for search, own in zip(searches, budgets, strict=True)]
        for share in run.side_by_side(tasks):
            best.report(first + share * (last - first))
        if slow_wind_up and run.stop_reason not in (None, "time_limit"):
            break  # The user has stopped the run, and should not be kept waiting.
        found = sorted(run.map(lambda search: search.finish(), searches), key=lambda pair: pair[1])
        state[free] = found[-1][0]
        before, reached = best.cost, net.cost(state) if may_agree else np.inf
        state[free] = merger.merge([*(one for one, _ in found), best.state[free]])[0]
        best.offer(state)
        best.report(last)
        if best.unbeatable:
            return best.state, "stable"
        if not best.feasible and last >= patience:
            break
        if may_agree:
            agreeing = agreeing if best.matches(before) else 0
            agreeing += min(search.agreeing for search in searches) * best.matches(reached)
        if run.should_stop() or agreeing >= _ENOUGH_AGREEING * max(budget.effort, 1):
            break
    return best.state, budget.ending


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
    merger: Merger,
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
        return [SoftCooling(merger, layout, schedule, generator) for generator in generators]

    plain = [StiffCooling(merger, net, stable, given, generator) for generator in generators]
    affordable = run.budget.left > costs.UNFOLDING * net.weights.stored
    if len(net.groups) or given is not None or not affordable:
        return plain
    if (unfolded := unfold_penalties(net, norms)) is None:
        return plain
    no_merger = Merger(unfolded, run)
    grouped = [StiffCooling(no_merger, unfolded, stable, None, run.generator()) for _ in plain]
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
