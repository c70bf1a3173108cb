"""The tuned path: annealed replicas on every thread, merged, and settled to a stable state."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.weights import Floats, SparseWeights
from nnopt.run import Run, StopReason
from nnopt.solvers.best import Best
from nnopt.solvers.cooling import HopfieldAnnealing, Search, SoftCooling, StiffCooling
from nnopt.solvers.merge import Merger
from nnopt.solvers.pace import growing_spans
from nnopt.solvers.replicas import Layout
from nnopt.solvers.serial import SerialLayout

_STIFF = 0.33  # a stable state's fields over the norms of the weights; 0.4 to 0.8 without penalties
_BUDGET = 2.0  # estimated seconds of work, at most, for a run without a time limit
_ENOUGH_SWEEPS = 700
_SLICE = 0.02  # seconds between two reports


def anneal(
    net: HopfieldNet, run: Run, settings: HopfieldAnnealing, start: Any = None
) -> tuple[State, StopReason]:
    """The best stable state found. Reports the cost of the best one that meets its groups."""
    if net.clamped:
        return _anneal_free_part(net, run, settings, start)
    best = Best(net, run)
    if start is not None:
        best.offer(start)
    started = run.elapsed
    probe = best.offer(net.random_state(best.generator))
    reserve = (run.elapsed - started) / 4
    best.report(0.0)
    if run.should_stop():
        return best.state, "time_limit"
    norms = net.weights.norms()
    if not norms.any() and best.feasible and not (len(net.groups) and net.bias.any()):
        return best.state, "stable"  # nothing is left to trade off

    merger = Merger(net)
    searches = _searches(net, norms, merger, probe, settings, run)
    seconds, growth = searches[0].sweep_seconds, searches[0].growth
    sweeps = np.clip(_BUDGET / seconds, 200, np.clip(20 * net.size, 2000, 20_000))
    for first, last, span in growing_spans(run, sweeps, seconds, growth, reserve):
        for share in _side_by_side([search.round(span, run) for search in searches], run):
            best.report(first + share * (last - first))
        found = sorted(run.map(lambda search: search.finish(), searches), key=lambda pair: pair[1])
        best.offer(merger.merge([*(state for state, _ in found), best.state])[0])
        best.report(last)
    return best.state, "budget" if run.time_limit is None else "time_limit"


def _searches(
    net: HopfieldNet,
    norms: Floats,
    merger: Merger,
    probe: State,
    settings: HopfieldAnnealing,
    run: Run,
) -> Sequence[Search]:
    """A search for each thread, of the kind that the fields in a stable state call for."""
    generators = [run.generator() for _ in range(run.threads)]
    given = settings.knots()
    gaps = np.abs(net.weights.product(probe.astype(float)) + net.bias)
    if len(net.groups) or _is_stiff(probe, gaps, norms):
        differences = np.append(gaps, norms / 4) if len(net.groups) else gaps
        knots = StiffCooling.schedule(differences) if given is None else given
        return [StiffCooling(merger, net, knots, given is None, one) for one in generators]
    layout = _layout(net, _BUDGET * run.effort if run.time_limit is None else run.remaining)
    knots = SoftCooling.schedule(norms) if given is None else given
    return [SoftCooling(merger, layout, knots, one) for one in generators]


def _is_stiff(probe: State, gaps: Floats, norms: Floats) -> bool:
    """Under a penalty, the many large weights into a neuron all but cancel in a stable state."""
    felt = np.minimum(gaps, 2 * norms)
    return any(felt[side].sum() < _STIFF * norms[side].sum() for side in (probe == 0, probe == 1))


def _layout(net: HopfieldNet, seconds: float) -> Layout | SerialLayout:
    """A vector of replicas, unless it would leave too few sweeps where fewer replicas would not."""
    vector, serial = Layout.vector_seconds(net), SerialLayout.replica_seconds(net)
    if vector < 2 * serial or (vector < 32 * serial and seconds / vector > _ENOUGH_SWEEPS):
        return Layout(net)
    return SerialLayout(net, int(np.clip(np.sqrt(seconds / serial / _ENOUGH_SWEEPS) * 2, 1, 32)))


def _side_by_side(rounds: list[Iterator[float]], run: Run) -> Iterator[float]:
    """Advance the rounds on the run's threads, and come back to this one now and then."""

    def advance(pieces: Iterator[float]) -> float:
        until = time.perf_counter() + _SLICE
        return next((share for share in pieces if time.perf_counter() > until), 1.0)

    while (share := min(run.map(advance, rounds))) < 1:
        yield share


def _anneal_free_part(
    net: HopfieldNet, run: Run, settings: HopfieldAnnealing, start: Any
) -> tuple[State, StopReason]:
    """Clamped neurons are a part of the others' bias, and of their groups' limits."""
    free, groups, listener = net.free, net.groups, run.listener
    state = net.as_state(np.zeros(net.size))
    if not len(free):
        return state, "stable"
    weights, held, cost = net.weights.sparse(), groups.members @ state, net.cost(state)
    limits = groups.lower - held, groups.upper - held, groups.strength, groups.tolerance
    part = HopfieldNet(
        SparseWeights(weights[free][:, free]),
        (weights @ state + net.bias)[free],
        Groups(groups.members[:, free], *limits),
    )
    if listener is not None:
        run.listener = lambda report: listener(
            type(report)(None if report.value is None else report.value + cost, report.done, None)
        )
    try:
        state[free], reason = anneal(part, run, settings, None if start is None else start[free])
    finally:
        run.listener = listener
    return state, reason
