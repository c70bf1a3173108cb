"""The tuned path: annealed replicas on every thread, merged, and settled to a stable state."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.weights import DenseWeights, SparseWeights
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
from nnopt.solvers.annealing.replicas import Layout
from nnopt.solvers.annealing.schedule import is_stiff, soft_schedule
from nnopt.solvers.annealing.serial import SerialLayout
from nnopt.solvers.annealing.unfold import unfold_penalties
from nnopt.solvers.discrete import GRACE
from nnopt.solvers.pace import growing_spans, side_by_side

_BUDGET = 2.0  # estimated seconds of work, at most, for a run without a time limit
_ENOUGH_SWEEPS = 700
_WORTH_A_THREAD = 0.04  # seconds: in shorter runs, threads would queue for the interpreter
_REHEATING = 0.5  # the share of a schedule that lies behind when replicas take up a given state
_UNFOLDING = 2e-7  # seconds a weight


def anneal(
    net: HopfieldNet, run: Run, settings: HopfieldAnnealing, start: Any = None
) -> tuple[State, StopReason]:
    """The best stable state found. Reports the cost of the best one that meets its groups."""
    best = Best(net, run)
    if start is not None:
        start = best.offer(start)
    started = run.elapsed
    state = best.offer(net.random_state(best.generator)).copy()
    reserve = (run.elapsed - started) / 4 + 0.001  # seconds for the caller, to check the result
    best.report(0.0)
    free = net.free
    if run.should_stop() or best.unbeatable or not len(free):
        return best.state, "stable"
    if run.remaining < 4 * reserve:
        return best.state, "time_limit"  # preparing replicas takes about as long as a descent

    part = _free_part(net)
    merger = Merger(part, run, reserve)
    most = np.clip(20 * part.size, 2000, 20_000) if best.feasible else 20_000  # sweeps
    budget = min(_BUDGET, most * Layout.vector_seconds(part)) * run.effort
    budget = budget if run.time_limit is None else run.remaining
    searches = _searches(part, merger, state[free], settings, run, budget)
    if start is not None:
        start = Start(start[free], part.cost(start[free]), 0 if settings.hot else _REHEATING)
    seconds, growth = searches[0].sweep_seconds, searches[0].growth
    sweeps = np.clip(_BUDGET / seconds, 200, most)
    for first, last, span in growing_spans(run, sweeps, seconds, growth, reserve):
        for share in side_by_side([search.round(span, run, start) for search in searches], run):
            best.report(first + share * (last - first))
        if run.stop_reason not in (None, "time_limit") and reserve > GRACE:
            break  # winding up would keep the user waiting
        found = sorted(run.map(lambda search: search.finish(), searches), key=lambda pair: pair[1])
        state[free] = merger.merge([*(one for one, _ in found), best.state[free]])[0]
        best.offer(state)
        best.report(last)
        if best.unbeatable:
            return best.state, "stable"
    return best.state, "budget" if run.time_limit is None else "time_limit"


def _searches(
    net: HopfieldNet,
    merger: Merger,
    probe: State,
    settings: HopfieldAnnealing,
    run: Run,
    seconds: float,
) -> Sequence[Search]:
    """A search for each thread, of the kind that the fields in a stable state call for."""
    threads = min(run.threads, 1 + int(seconds / _WORTH_A_THREAD))
    generators = [run.generator() for _ in range(threads)]
    given, norms = settings.knots(), net.weights.norms()
    if len(net.groups) or not norms.any() or is_stiff(net, probe, norms):
        plain = [StiffCooling(merger, net, probe, given, one) for one in generators]
        worth_it = given is None and run.remaining > _UNFOLDING * net.weights.stored
        unfolded = unfold_penalties(net, norms) if worth_it and not len(net.groups) else None
        if unfolded is None:
            return plain
        unmerged = Merger(unfolded, run)
        grouped = [StiffCooling(unmerged, unfolded, probe, None, run.generator()) for _ in plain]
        return [Race(net, *pair) for pair in zip(grouped, plain, strict=True)]
    layout = _layout(net, seconds)
    knots = soft_schedule(norms) if given is None else given
    return [SoftCooling(merger, layout, knots, one) for one in generators]


def _layout(net: HopfieldNet, seconds: float) -> Layout | SerialLayout:
    """A vector of replicas, unless it would leave too few sweeps where fewer replicas would not."""
    vector, serial = Layout.vector_seconds(net), SerialLayout.replica_seconds(net)
    # The larger a net, the less its replicas differ in energy, and the more slow cooling is worth.
    enough = max(_ENOUGH_SWEEPS, net.size / 10)
    if vector < 2 * serial or (vector < 32 * serial and seconds / vector > enough):
        return Layout(net)
    return SerialLayout(net, int(np.clip(2 * np.sqrt(seconds / serial / enough), 1, 32)))


def _free_part(net: HopfieldNet) -> HopfieldNet:
    """The net with stored weights, and with its clamped neurons in the others' bias and limits."""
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
