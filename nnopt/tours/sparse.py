"""The methods for a tour that keeps to the edges of a graph."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnopt.jobs.job import Job
from nnopt.jobs.method import Kind, Method
from nnopt.problems.tour.sparse import Pairs, SparseTour
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import ARRAY_STEP
from nnopt.runtime.run import StopReason
from nnopt.tours import costs
from nnopt.tours.encoders.edges import EdgeEncoding
from nnopt.tours.encoders.links import encode_links
from nnopt.tours.encoders.repair import canonical, repaired
from nnopt.tours.methods import as_start
from nnopt.tours.network.dynamics import HopfieldEdges
from nnopt.tours.network.stages import anneal, repair_edges
from nnopt.tours.path_search.stage import search_paths
from nnopt.tours.proofs.links import narrowed_links
from nnopt.tours.proofs.stages import proofs_for
from nnopt.tours.search.two_factors import hamiltonian_cycle

_NET_SHARE = 0.6  # Of the time left, if the walks follow.
_FIRST_SWEEPS = 40  # They leave few loose ends, and in most graphs the walks then take no time.
_GROWTH = 4  # Of the sweeps and the walks, from one round to the next.


def encode(problem: SparseTour, settings: HopfieldEdges) -> EdgeEncoding:
    """Return the edge net, without the links that the degrees rule out."""
    given = problem.links, problem.fixed_edges
    return encode_links(problem, *(narrowed_links(problem.size, *given) or given))


def _solve(job: Job, settings: HopfieldEdges, walks: bool) -> StopReason:
    """The edge net, the path search and, with `walks` or `polish=True`, walks that merge cycles.

    Any tour is optimal. If the walks fail too, a longer try of all three starts afresh.
    """
    problem, run = job.problem, job.run
    assert isinstance(problem, SparseTour)
    narrowed = narrowed_links(problem.size, problem.links, problem.fixed_edges)
    if narrowed is None:
        with job.stage("exact", kind="exact") as stage:
            stage.solution = canonical(problem, repaired(problem, np.arange(problem.size)))
        return "infeasible"
    if not (walks if job.polish is None else job.polish):
        reason = _edge_net(job, problem, narrowed, settings, run.budget)
        return "optimal" if job.feasible else reason
    budget = run.budget.share(usual=costs.usual_walks(problem.size))
    sweeps = _FIRST_SWEEPS if settings.sweeps is None else settings.sweeps
    walking = costs.FIRST_WALKS * problem.size
    while True:
        settings = replace(settings, sweeps=sweeps)
        _edge_net(job, problem, narrowed, settings, budget.share(_NET_SHARE))
        if not job.feasible:
            with job.stage("polish", kind="classical") as stage:
                order, stage.details["cycles"] = hamiltonian_cycle(
                    *narrowed, job.best, run, budget.share(most=walking)
                )
                stage.solution = None if order is None else canonical(problem, order)
        if job.feasible or budget.left < ARRAY_STEP:
            return "optimal" if job.feasible else budget.ending
        sweeps, walking = _GROWTH * sweeps, _GROWTH * walking


def _edge_net(
    job: Job,
    problem: SparseTour,
    links: tuple[Pairs, Pairs],
    settings: HopfieldEdges,
    budget: Budget,
) -> StopReason:
    """Run the net, then its repair, then the path search, until one of them has a tour."""
    outcome = anneal(job, encode_links(problem, *links), settings, budget)
    if outcome.state.reason != "stable":
        repair_edges(job, outcome)
    if not job.feasible:
        outcome = search_paths(job, outcome)
    return outcome.state.reason


KINDS = (
    Kind(
        SparseTour,
        [
            Method("auto", HopfieldEdges, encode, partial(_solve, walks=True), as_start),
            Method("hopfield", HopfieldEdges, encode, partial(_solve, walks=False), as_start),
        ],
        proofs_for(SparseTour),
        has_polish=True,
    ),
)
