"""The stages that the methods for tours are made of. Each function runs at most one."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.sites import Sites
from nnopt.jobs.job import Job
from nnopt.jobs.position import PositionOutcome
from nnopt.networks.ring import Ring
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.run import StopReason
from nnopt.solvers.ring import RingSettings, grow_ring, regrow_ring
from nnopt.tours import costs
from nnopt.tours.candidates.choice import Ranking, choose_edges, usual_count
from nnopt.tours.candidates.sampled_tours import ScoredEdges, sampled_tours
from nnopt.tours.candidates.small import small_graph
from nnopt.tours.encoders.circuit import Circuit, sites_of
from nnopt.tours.encoders.one_way import allowed_graph, has_few_exits, solution_of_cycle
from nnopt.tours.encoders.position import edges_changed
from nnopt.tours.encoders.repair import canonical, needs_repair, repaired
from nnopt.tours.encoders.ring import RingEncoding
from nnopt.tours.search.cycle_covers import sparse_tour
from nnopt.tours.search.nearest import nearest_neighbour_tour
from nnopt.tours.search.schedule import polish_small_tour, polish_tour
from nnopt.tours.search.tour import Graph

_COVER_SHARE = 0.6  # Of the time left, for the search among cycle covers.
_NEAREST_SHARE = 0.1  # Of the time left. A nearest neighbour tour that takes more is costly.
_MOST_NEAREST_WORK = 50_000_000  # Pairs of cities times axes, for the nearest neighbour tour.


class Candidates(NamedTuple):
    """The problem as a plain closed tour, and the edges that each of its nodes may take."""

    circuit: Circuit
    graph: Graph | None  # None if the run stopped before they were chosen.
    scored: ScoredEdges | None = None  # As in `EdgeChoice`. If None, crossover begins with rings.
    small: bool = False  # Whether they were chosen for the polish of small tours.


def tour_problem(job: Job) -> TSP:
    assert isinstance(job.searched, TSP)
    return job.searched


def ring(job: Job, settings: RingSettings, share: float) -> tuple[Solution, Sites, StopReason]:
    """Grow a ring in `share` of the time. Return its cyclic order, its points, and why it ended."""
    problem = tour_problem(job)
    with job.stage("ring", kind="network") as stage:
        encoding = RingEncoding(problem)
        stable = grow_ring(encoding.network, job.run, settings, share)
        order = encoding.decode(encoding.network)
        stage.solution = canonical(problem, order)
    return order, encoding.network.sites, "stable" if stable else job.run.budget.ending


def repair(job: Job, order: Solution) -> None:
    """Put the fixed edges and a path's ends into a cyclic order, if the problem has any."""
    problem = tour_problem(job)
    if needs_repair(problem):
        with job.stage("repair", kind="classical") as stage:
            stage.solution = canonical(problem, repaired(problem, order))


def nearest_neighbour(job: Job) -> bool:
    """Build the nearest neighbour tour if the time is too short to be sure of a better one, and
    return whether it was."""
    problem, run = tour_problem(job), job.run
    if not run.budget.timed or run.budget.left > costs.first_descent(problem.size):
        return False
    slow = problem.points is not None and problem.size * problem.points.size > _MOST_NEAREST_WORK
    if slow or run.stop_reason not in (None, "time_limit"):
        return False
    # From a tour in hand, a shallow descent gains more than a slow pass over all pairs would.
    # A matrix needs such a pass for its candidates anyway.
    costly = costs.NEAREST_PAIR * problem.size**2 > _NEAREST_SHARE * run.budget.left
    can_descend = problem.points is not None and run.budget.left > costs.DESCENT * problem.size
    if job.feasible and costly and can_descend:
        return False
    with job.stage("nearest-neighbour", kind="classical") as stage:
        if problem.start is None and problem.end is not None and problem.symmetric:
            order = nearest_neighbour_tour(problem.metric, problem.end)[::-1]
        else:
            order = nearest_neighbour_tour(problem.metric, problem.start or 0)
        order = repaired(problem, order) if needs_repair(problem) else order
        stage.solution = canonical(problem, order)
    return True


def cycle_covers(job: Job) -> None:
    """Search among the allowed edges alone, if distances are one-way and few edges are allowed."""
    run = job.run
    if run.should_stop() or tour_problem(job).symmetric:
        return
    if not has_few_exits(problem := tour_problem(job).without_placeholders()):
        return
    with job.stage("cycle-covers", kind="classical") as stage:
        budget = run.budget.share(_COVER_SHARE, usual=costs.usual_polish(2 * problem.size))
        cycle = sparse_tour(allowed_graph(problem), run, budget)
        if cycle is not None:
            stage.solution = solution_of_cycle(problem, cycle)


def repair_positions(job: Job, outcome: PositionOutcome) -> None:
    """Make a tour of a position net's activations, whether or not they are one."""
    problem = tour_problem(job)
    with job.stage("repair", kind="classical") as stage:
        order = outcome.encoding.decode(outcome.activations)
        order = repaired(problem, order) if needs_repair(problem) else order
        stage.solution = canonical(problem, order)
        stage.details["edges_changed"] = edges_changed(problem, order, outcome.activations)


def candidates(
    job: Job,
    sites: Sites | None = None,
    count: int | None = None,
    ranking: Ranking | None = None,
    required: bool = False,
) -> Candidates | None:
    """Choose the `count` likeliest edges of each city.

    A learner ranks them, but no network's dynamics run, so the stage is classical. A stopped run
    skips it, and gets None, unless a later stage is `required` to give the first tour.
    """
    run = job.run
    if run.should_stop() and not required:
        return None
    with job.stage("candidates", kind="classical"):
        circuit = Circuit(tour_problem(job), sites)
        tour = circuit.plain_tour() if required else circuit.nodes_of(job.best)
        count = count or usual_count(run)
        graph, scored = choose_edges(circuit, tour, count, run, job.model, ranking or "mlp")
    return Candidates(circuit, graph, scored)


def small_candidates(job: Job, sites: Sites | None, count: int | None) -> Candidates | None:
    """Choose each city's candidate edges without the learner. A stopped run gets None."""
    run = job.run
    if run.should_stop():
        return None
    with job.stage("candidates", kind="classical"):
        circuit = Circuit(tour_problem(job), sites)
        work = run.budget.share(usual=costs.small_polish(circuit.metric.size)).left
        graph = small_graph(circuit, count, work, run) if circuit.metric.size >= 4 else None
    return Candidates(circuit, graph, small=True)


def polish(job: Job, chosen: Candidates | None, sites: Sites | None = None) -> None:
    """Improve the best tour so far by Lin-Kernighan moves, crossover and kicks."""
    if chosen is None or chosen.graph is None or chosen.circuit.metric.size < 4:
        return
    problem, circuit = tour_problem(job), chosen.circuit
    with job.stage("polish", kind="classical", objective_of=circuit.objective_of) as stage:
        if chosen.scored is None:
            starts = partial(_ring_starts, problem, circuit, sites)
        else:
            starts = partial(sampled_tours, circuit.metric, chosen.scored)
        start, persist = circuit.nodes_of(job.best), problem is job.problem
        search = polish_small_tour if chosen.small else polish_tour
        tour = search(chosen.graph, circuit.fixed, start, starts, job.run, persist)
        stage.solution = canonical(problem, circuit.solution_of(tour))


def _ring_starts(
    problem: TSP, circuit: Circuit, sites: Sites | None, generator: np.random.Generator
) -> Iterator[NDArray[np.uint32]]:
    """Yield varied tours for crossover to begin with, each from a rough ring of its own."""
    rough = Ring(sites or circuit.sites or sites_of(problem), generator)
    while True:
        regrow_ring(rough)
        if rough.sites is circuit.sites and not needs_repair(problem):
            yield rough.winners().view(np.uint32)
        else:
            yield circuit.nodes_of(repaired(problem, rough.tour()))
