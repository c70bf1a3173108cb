"""The methods for tours: a network first, then repair and polish as stages of their own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.circuit import Circuit, sites_of
from nnopt.encoders.repair import from_start, needs_repair, repaired
from nnopt.encoders.ring import RingEncoding
from nnopt.errors import InputError, whole_number
from nnopt.geometry.sites import Sites
from nnopt.networks.ring import Ring
from nnopt.pipeline.edge_net import neuron_pairs, run_edge_net
from nnopt.pipeline.job import Job
from nnopt.pipeline.methods import Method, register
from nnopt.polish.tours.record import budget_for
from nnopt.polish.tours.schedule import polish_tour
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.edges.dynamics import HopfieldEdges
from nnopt.solvers.ring import RingSettings, grow_ring, regrow_ring
from nnopt.tuning.candidates import Ranking, candidate_graph, checked_ranking, usual_count
from nnopt.tuning.tunables import tuned_ring

_QUICK_RING = RingSettings(epochs=5, growth=2)
_RING_SHARE, _ROUGH_RING_SHARE = 0.15, 0.05  # of the time, before a polish
_MOST_CANDIDATES = 20
_ROUGH_RING = RingSettings(epochs=1, growth=6)  # to fall back on, before the edge net
_QUICK_EDGE_NET, _EDGE_NET_SHARE = HopfieldEdges(sweeps=1000), 0.3
_FEWEST_FOR_EDGE_NET = 1000
_EDGE_NET_SECONDS = 2e-5  # a city, at the least
_CROSSOVER_SECONDS, _LEAST_CROSSOVER_SECONDS = 5e-8, 1.2e-4  # a pair of cities; a city


@dataclass(frozen=True)
class AutoTour:
    """The settings of the method "auto" for tours.

    Attributes:
        ranking: what chooses the candidate edges: "mlp", "perceptron", "alpha" or "distance".
        candidates: how many each city gets. By default 5 or 7, by the size and the time.
    """

    ranking: Ranking = "mlp"
    candidates: int | None = None

    def __post_init__(self) -> None:
        checked_ranking(self.ranking)
        count = self.candidates
        if count is not None and whole_number("candidates", count, 1) > _MOST_CANDIDATES:
            raise InputError(f"candidates must be at most {_MOST_CANDIDATES}")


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
    job: Job,
    order: Solution,
    sites: Sites | None = None,
    polish: AutoTour | None = None,
    **details: object,
) -> StopReason | None:
    """End a network's stage with its cyclic `order`, then repair and polish as the job asks.

    Returns "budget" after a polish, which never becomes stable.
    """
    problem = job.problem
    assert isinstance(problem, TSP)
    if needs_repair(problem):
        if job.stage != "repair":
            job.finish(from_start(problem, order), **details)
            job.begin("repair")
            details = {}
        order = repaired(problem, order)
    job.finish(from_start(problem, order), **details)
    if not job.polish:
        return None
    _polish(job, problem, order if job.best is None else job.best, sites, polish)
    return "budget"


def _polish(
    job: Job, problem: TSP, solution: Solution, sites: Sites | None, auto: AutoTour | None
) -> None:
    run, settings = job.run, auto or AutoTour()
    if run.should_stop():
        return
    circuit = Circuit(problem, sites)
    tour = circuit.nodes_of(solution)
    if len(tour) < 4:
        return
    job.begin("candidates")
    count = settings.candidates or usual_count(len(tour), run)
    graph = candidate_graph(circuit, tour, count, run, job.model, settings.ranking)
    job.finish()
    if graph is None:
        return
    if auto is not None and _edge_net_pays(problem, run):
        job.begin("hopfield")
        pairs = neuron_pairs(problem, circuit, graph, run)
        if not run.should_stop():
            order, changed, _ = run_edge_net(
                job, problem, circuit, pairs, _QUICK_EDGE_NET, _EDGE_NET_SHARE
            )
            job.finish(from_start(problem, order), edges_changed=changed)
            tour = tour if job.best is None else circuit.nodes_of(job.best)
    job.begin("polish", circuit.objective_of)
    tour = polish_tour(
        graph, circuit.fixed, tour, partial(_ring_starts, problem, circuit, sites), run
    )
    job.finish(from_start(problem, circuit.solution_of(tour)))


def _edge_net_pays(problem: TSP, run: Run) -> bool:
    """Kicks seldom mend a ring's long edges, which the edge net gets right. Where there is time
    for crossover, that mends them."""
    cities = problem.size
    if problem.points is None or cities < _FEWEST_FOR_EDGE_NET:
        return False
    seconds_a_city = (run.time_limit or budget_for(cities, run)) / cities
    for_crossover = max(_CROSSOVER_SECONDS * cities, _LEAST_CROSSOVER_SECONDS) / run.threads
    return _EDGE_NET_SECONDS < seconds_a_city < for_crossover


def _ring_starts(
    problem: TSP, circuit: Circuit, sites: Sites | None, generator: np.random.Generator
) -> Iterator[NDArray[np.uint32]]:
    """Varied tours for the polish to breed, each from a ring of its own."""
    ring = Ring(sites or circuit.sites or sites_of(problem), generator)
    while True:
        regrow_ring(ring)
        if ring.sites is circuit.sites and not needs_repair(problem):
            yield ring.winners().view(np.uint32)
        else:
            yield circuit.nodes_of(repaired(problem, ring.tour()))


def _encode_ring(problem: TSP, _: object) -> RingEncoding:
    if problem.points is None:
        raise InputError('the ring needs coordinates; for a matrix, use "auto" or "hopfield"')
    return RingEncoding(problem)


def _run_ring(
    job: Job,
    encoding: RingEncoding,
    settings: RingSettings,
    share: float = _RING_SHARE,
    polish: AutoTour | None = None,
) -> StopReason:
    ring = encoding.network
    stable = grow_ring(ring, job.run, settings, share if job.polish else 1.0)
    cut_short: StopReason = "budget" if job.run.time_limit is None else "time_limit"
    return finish_tour(job, encoding.decode(ring), ring.sites, polish) or (
        "stable" if stable else cut_short
    )


def _solve_ring(job: Job, settings: RingSettings) -> StopReason:
    problem = begin_tour(job, "ring")
    encoding = _encode_ring(problem, settings)
    return _run_ring(job, encoding, tuned_ring(problem, settings, job.model, job.run.remaining))


def _solve_auto(job: Job, polish: AutoTour) -> StopReason:
    job.polish = job.polish is None or job.polish
    problem = begin_tour(job, "ring")
    rough = _edge_net_pays(problem, job.run)
    quick, share = (_ROUGH_RING, _ROUGH_RING_SHARE) if rough else (_QUICK_RING, _RING_SHARE)
    return _run_ring(
        job, RingEncoding(problem), quick if job.polish else RingSettings(), share, polish
    )


register(
    TSP,
    Method("auto", AutoTour, lambda problem, _: RingEncoding(problem), _solve_auto),
    Method("ring", RingSettings, _encode_ring, _solve_ring),
)
