"""The methods for tours: a network first, then repair and polish as stages of their own."""

from dataclasses import dataclass

from nnopt.encoders.circuit import Circuit
from nnopt.encoders.repair import from_start, needs_repair, repaired
from nnopt.encoders.ring import RingEncoding
from nnopt.errors import InputError
from nnopt.geometry.sites import Sites
from nnopt.pipeline.job import Job
from nnopt.pipeline.methods import Method, register
from nnopt.polish.schedule import polish_tour
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP
from nnopt.run import StopReason
from nnopt.solvers.ring import RingSettings, grow_ring
from nnopt.tuning.candidates import candidate_graph

_QUICK_RING = RingSettings(epochs=5, growth=2)
_RING_SHARE_BEFORE_POLISH = 0.15


@dataclass(frozen=True)
class AutoTour:
    """The method "auto" for tours, which chooses its own settings."""


def begin_tour(job: Job, stage: str) -> TSP:
    """Start a network's stage. A warm start that is no order of the cities is refused."""
    problem = job.problem
    assert isinstance(problem, TSP)
    if job.initial is not None:
        for fault in problem.violations(job.initial):
            if fault.name in ("unknown city", "missing city", "repeated city"):
                raise InputError(f"initial must hold each city once, by position from 0: {fault}")
        job.initial = from_start(problem, job.initial)
        job.replace_best(job.initial)
    job.begin(stage)
    return problem


def finish_tour(
    job: Job, order: Solution, sites: Sites | None = None, **details: object
) -> StopReason | None:
    """End a network's stage with its cyclic `order`, then repair and polish as the job asks.

    Returns "budget" after a polish, which never becomes stable.
    """
    problem = job.problem
    assert isinstance(problem, TSP)
    if needs_repair(problem):
        job.finish(order if not problem.closed else from_start(problem, order), **details)
        job.begin("repair")
        order, details = repaired(problem, order), {}
    job.finish(from_start(problem, order), **details)
    if not job.polish:
        return None
    _polish(job, problem, order if job.best is None else job.best, sites)
    return "budget"


def _polish(job: Job, problem: TSP, solution: Solution, sites: Sites | None) -> None:
    run = job.run
    if run.should_stop():
        return
    circuit = Circuit(problem, sites)
    tour = circuit.nodes_of(solution)
    if len(tour) < 4:
        return
    job.begin("candidates")
    graph = candidate_graph(circuit, tour, 5, run)
    job.finish()
    if graph is None:
        return
    job.begin("polish", circuit.objective_of)
    job.finish(
        from_start(problem, circuit.solution_of(polish_tour(graph, circuit.fixed, tour, run)))
    )


def _encode_ring(problem: TSP, _: object) -> RingEncoding:
    if problem.points is None:
        raise InputError('the ring needs coordinates; for a matrix, use "auto" or "hopfield"')
    return RingEncoding(problem)


def _run_ring(job: Job, encoding: RingEncoding, settings: RingSettings) -> StopReason:
    ring = encoding.network
    share = _RING_SHARE_BEFORE_POLISH if job.polish else 1.0
    stable = grow_ring(ring, job.run, settings, share)
    return finish_tour(job, encoding.decode(ring), ring.sites) or (
        "stable" if stable else "time_limit"
    )


def _solve_ring(job: Job, settings: RingSettings) -> StopReason:
    return _run_ring(job, _encode_ring(begin_tour(job, "ring"), settings), settings)


def _solve_auto(job: Job, _: AutoTour) -> StopReason:
    job.polish = job.polish is None or job.polish
    settings = _QUICK_RING if job.polish else RingSettings()
    return _run_ring(job, RingEncoding(begin_tour(job, "ring")), settings)


register(
    TSP,
    Method("auto", AutoTour, lambda problem, _: RingEncoding(problem), _solve_auto),
    Method("ring", RingSettings, _encode_ring, _solve_ring),
)
