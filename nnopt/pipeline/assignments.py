"""The methods for the quadratic assignment problem."""

from dataclasses import dataclass
from functools import partial
from itertools import repeat

from nnopt.encoders.qap import encode_qap
from nnopt.errors import InputError
from nnopt.jobs.exact import tiny_proofs
from nnopt.jobs.job import Job
from nnopt.jobs.method import Kind, Method
from nnopt.jobs.position import ByPosition, PositionDiscrete, PositionOutcome, position_net
from nnopt.problems.base import Solution
from nnopt.problems.qap import QAP
from nnopt.runtime.run import StopReason
from nnopt.runtime.threads import blas_threads
from nnopt.solvers.exact.assignments import best_assignment
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.solvers.permutation.swaps import anneal_swaps

_FEWEST_FOR_MEAN_FIELD = 50  # Facilities. From here on, continuous neurons give the start.
_MEAN_FIELD_SHARE = 1 / 500  # Of the time, for each facility.
_MOST_MEAN_FIELD_SHARE = 0.8
_MOST_FOR_EXACT = 9  # Facilities.
_KNOBS = {"hot": 0.8, "cold": 0.03, "self_coupling": 0.5, "penalty": 0, "reach": 0}
_BY_POSITION = ByPosition(encode_qap, "facilities", lambda job, given: repeat(_KNOBS | given))


@dataclass(frozen=True)
class QapAnnealing:
    """Settings of the method `hopfield` for QAP. It has none: the net sets its temperatures."""


def solve(job: Job, settings: PositionTank | PositionDiscrete) -> StopReason:
    """Continuous neurons or the textbook's, and a repair if they do not settle."""
    outcome = position_net(job, _BY_POSITION, settings, 1.0)
    _repair(job, outcome)
    return outcome.reason


def solve_by_swaps(job: Job, settings: QapAnnealing) -> StopReason:
    """Stochastic neurons that swap places, on a large problem from the continuous ones' answer."""
    problem, run = job.problem, job.run
    assert isinstance(problem, QAP)
    if problem.size < _FEWEST_FOR_MEAN_FIELD or job.initial is not None:
        with job.stage("encode", kind="classical"):
            encoding = _BY_POSITION.encode(problem, settings)
    else:
        share = min(_MEAN_FIELD_SHARE * problem.size, _MOST_MEAN_FIELD_SHARE)
        outcome = position_net(job, _BY_POSITION, PositionTank(anneals=1), share)
        _repair(job, outcome)
        if run.should_stop():
            return outcome.reason
        encoding = outcome.encoding

    def objective_of(cost: float) -> float | None:
        objective = encoding.objective_of(cost)
        # Rounding lets a whole target be met when the cost equals it.
        return round(objective) if objective is not None and problem.integral else objective

    with job.stage("hopfield", kind="network", objective_of=objective_of) as stage, blas_threads(1):
        stage.solution = anneal_swaps(encoding.network, run, job.best if job.feasible else None)
    return run.budget.ending


def _repair(job: Job, outcome: PositionOutcome) -> None:
    if not outcome.settled:
        with job.stage("repair", kind="classical") as stage:
            stage.solution = outcome.encoding.decode(outcome.activations)


def as_start(problem: QAP, initial: Solution) -> Solution:
    """Return a warm start, which must be a permutation."""
    if faults := problem.violations(initial):
        raise InputError(f"initial must use each location once: {faults[0]}")
    return initial


_method = partial(Method, encode=_BY_POSITION.encode, as_start=as_start, check=_BY_POSITION.check)
KINDS = (
    Kind(
        QAP,
        [
            _method("auto", QapAnnealing, solve=solve_by_swaps),
            _method("hopfield", QapAnnealing, solve=solve_by_swaps),
            _method("hopfield-tank", PositionTank, solve=solve),
            _method("hopfield-discrete", PositionDiscrete, solve=solve),
        ],
        tiny_proofs(QAP, _MOST_FOR_EXACT, lambda p: (best_assignment(p.flow, p.distance), True)),
    ),
)
