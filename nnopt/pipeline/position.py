"""The methods that give a neuron to each item at each place: for tours, and for QAP."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.position import edges_changed, encode_tour
from nnopt.encoders.qap import encode_qap
from nnopt.encoders.repair import needs_repair, repaired
from nnopt.errors import InputError, positive_number
from nnopt.pipeline.job import Job
from nnopt.pipeline.methods import Method, register
from nnopt.pipeline.tours import begin_tour, finish_tour
from nnopt.problems.base import Solution
from nnopt.problems.qap import QAP
from nnopt.problems.tsp import TSP
from nnopt.runtime.run import StopReason
from nnopt.solvers.arrays import blas_threads
from nnopt.solvers.discrete import HopfieldDiscrete, settle
from nnopt.solvers.permutation.fields import landscape_of
from nnopt.solvers.permutation.softassign import PositionTank, anneals
from nnopt.solvers.permutation.swaps import anneal_swaps
from nnopt.tuning.tunables import POSITION
from nnopt.tuning.tuner import proposals

_SHARE_ALONE, _SHARE_BEFORE_MORE = 0.95, 0.4  # of the time, for the continuous net
_FEWEST_FOR_MEAN_FIELD = 50  # facilities, from which `hopfield` starts with continuous neurons
_FEWEST_FOR_THREADS = 300  # smaller products lose more by waking threads than they gain
_QAP_TANK = {"hot": 0.8, "cold": 0.03, "self_coupling": 0.5, "penalty": 0, "reach": 0}


@dataclass(frozen=True)
class PositionDiscrete:
    """Settings of `hopfield-discrete` for tours and QAP.

    Args:
        penalty: the strength of the 1-flops. From 1 up, every stable state is a permutation;
            weaker ones give better solutions, or none.
    """

    penalty: float = 1.0

    def __post_init__(self) -> None:
        if not 1e-6 <= positive_number("penalty", self.penalty) <= 1e6:
            raise InputError(f"penalty must be from 1e-6 to 1e6, not {self.penalty}")


@dataclass(frozen=True)
class QapAnnealing:
    """The method `hopfield` for QAP, which draws its temperatures from the instance."""


@dataclass(frozen=True, eq=False)
class _Outcome:
    """Where a net came to rest."""

    activations: NDArray[Any]
    solution: Solution | None  # None unless they are a permutation when thresholded at 0.5
    reason: StopReason
    details: dict[str, Any]


def _encode(problem: Any, settings: object) -> HopfieldEncoding:
    penalty = settings.penalty if isinstance(settings, PositionDiscrete) else 1.0
    return (encode_tour if isinstance(problem, TSP) else encode_qap)(problem, penalty)


def _descend(job: Job, encoding: HopfieldEncoding) -> _Outcome:
    start = None if job.initial is None else encoding.write_in(job.initial)
    state, reason = settle(encoding.network, job.run, HopfieldDiscrete(), start)
    return _Outcome(state, encoding.read_out(state), reason, {})


def _relax(job: Job, encoding: HopfieldEncoding, settings: PositionTank, share: float) -> _Outcome:
    """The best of several anneals: feasible before not, and settled before repaired."""
    problem, run, net = job.problem, job.run, encoding.network
    if problem.size < 2 or run.should_stop():
        resting = net.resting_activity()
        return _Outcome(resting, encoding.read_out(net.as_state(resting > 0.5)), "stable", {})
    start = None if job.initial is None else encoding.write_in(job.initial)
    ends = anneals(landscape_of(net), run, _tank_settings(job, settings), start, share)
    reason: StopReason = "budget" if run.time_limit is None else "time_limit"

    def ranked(ends: Iterable[Any]) -> Iterator[tuple[tuple[bool, bool, float], _Outcome]]:
        lowest = None
        for activations, used in ends:
            solution = encoding.read_out((activations > 0.5).ravel())
            answer = encoding.decode(activations.ravel()) if solution is None else solution
            objective, faulty = problem.objective(answer), bool(problem.violations(answer))
            if solution is not None and not faulty:
                run.report(lowest := objective if lowest is None else min(lowest, objective))
            outcome = _Outcome(activations.ravel(), solution, reason, {"settings": used})
            yield (faulty, solution is None, objective), outcome

    return min(ranked(ends), key=lambda pair: pair[0])[1]


def _tank_settings(job: Job, settings: PositionTank) -> Iterator[PositionTank]:
    """Settings for one anneal after another, with each None filled in."""
    given = {name: v for name in POSITION.knobs if (v := getattr(settings, name)) is not None}
    values: Iterator[Any] = itertools.repeat(_QAP_TANK | given)
    if isinstance(job.problem, TSP) and len(given) < len(POSITION.knobs):
        values = proposals(POSITION, job.problem, job.model, given)
    return (replace(settings, **chosen) for chosen in values)


def _run_net(job: Job, settings: Any, share: float) -> tuple[HopfieldEncoding, _Outcome]:
    """The stages `encode`, and `hopfield-tank` or `hopfield-discrete`."""
    encoding = _encode(job.problem, settings)
    job.finish()
    with blas_threads(job.run.threads if job.problem.size >= _FEWEST_FOR_THREADS else 1):
        if isinstance(settings, PositionTank):
            job.begin("hopfield-tank")
            outcome = _relax(job, encoding, settings, share)
        else:
            job.begin("hopfield-discrete")
            outcome = _descend(job, encoding)
    job.finish(outcome.solution, settled=outcome.solution is not None, **outcome.details)
    return encoding, outcome


def _solve_tour(job: Job, settings: PositionTank | PositionDiscrete) -> StopReason:
    problem = begin_tour(job, "encode")
    share = _SHARE_BEFORE_MORE if job.polish else _SHARE_ALONE
    encoding, outcome = _run_net(job, settings, share)
    job.begin("repair")
    order = encoding.decode(outcome.activations)
    final = repaired(problem, order) if needs_repair(problem) else order
    changed = edges_changed(problem, final, outcome.activations)
    return finish_tour(job, order, edges_changed=changed) or outcome.reason


def _begin_qap(job: Job) -> None:
    if job.initial is not None:
        for fault in job.problem.violations(job.initial)[:1]:
            raise InputError(f"initial must use each location once: {fault}")
    job.begin("encode")


def _run_qap_net(job: Job, settings: Any, share: float) -> tuple[HopfieldEncoding, StopReason]:
    encoding, outcome = _run_net(job, settings, share)
    if outcome.solution is None:
        job.begin("repair")
        job.finish(encoding.decode(outcome.activations))
    return encoding, outcome.reason


def _solve_qap(job: Job, settings: PositionTank | PositionDiscrete) -> StopReason:
    _begin_qap(job)
    return _run_qap_net(job, settings, _SHARE_ALONE)[1]


def _anneal_qap(job: Job, settings: QapAnnealing) -> StopReason:
    problem, run = job.problem, job.run
    _begin_qap(job)
    if problem.size < _FEWEST_FOR_MEAN_FIELD or job.initial is not None:
        encoding = _encode(problem, settings)
        job.finish()
    else:
        share = min(problem.size / 500, 0.8)
        encoding = _run_qap_net(job, PositionTank(anneals=1), share)[0]
        if run.should_stop():
            return "time_limit"
    # Rounded, so that a whole target is met when the cost equals it.
    exact = round if isinstance(problem, QAP) and problem.integral else float
    job.begin("hopfield", lambda cost: exact(encoding.offset + cost))
    with blas_threads(1):
        job.finish(anneal_swaps(encoding.network, run, job.best))
    return "budget" if run.time_limit is None else "time_limit"


register(
    TSP,
    Method("hopfield-tank", PositionTank, _encode, _solve_tour),
    Method("hopfield-discrete", PositionDiscrete, _encode, _solve_tour),
)
register(
    QAP,
    Method("auto", QapAnnealing, _encode, _anneal_qap),
    Method("hopfield", QapAnnealing, _encode, _anneal_qap),
    Method("hopfield-tank", PositionTank, _encode, _solve_qap),
    Method("hopfield-discrete", PositionDiscrete, _encode, _solve_qap),
)
