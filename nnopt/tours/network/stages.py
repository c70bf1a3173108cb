"""The edge net's stages: its candidates, its anneal, its repair, and what the polish learns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.sites import Sites
from nnopt.jobs.job import Job
from nnopt.problems.base import Solution
from nnopt.runtime.budget import Budget
from nnopt.tours import costs
from nnopt.tours.candidates.choice import best_graph, usual_count
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.edges import EdgeEncoding, neuron_pairs
from nnopt.tours.encoders.repair import canonical
from nnopt.tours.network.dynamics import EdgeNet, EdgeState, HopfieldEdges, anneal_edges
from nnopt.tours.stages import Candidates, tour_problem

_REPAIR = 2.0  # The work kept back to repair and check the net's tour, over that of its encoding.


class Pool(NamedTuple):
    """The problem as a plain closed tour, and the neighbours to which each node gets a neuron."""

    circuit: Circuit
    neighbours: NDArray[np.uint32] | None  # None if the run stopped before they were chosen.


class EdgeOutcome(NamedTuple):
    """The state of the edges. There is no `encoding` if there was no time to build it."""

    circuit: Circuit
    encoding: EdgeEncoding | None
    state: EdgeState = EdgeState(np.empty(0), "time_limit", np.empty(0))
    net: EdgeNet | None = None  # Only while a path search is to follow.


def near_edges(job: Job, sites: Sites) -> Pool:
    """Find each city's nearest, as candidates that need no survey."""
    with job.stage("candidates", kind="classical"):
        return Pool(Circuit(tour_problem(job), sites), sites.neighbours(job.run))


def pool_of(chosen: Candidates) -> Pool:
    """Return the polish's candidates as the net's."""
    return Pool(chosen.circuit, None if chosen.graph is None else chosen.graph.candidates)


def edge_net(job: Job, pool: Pool, settings: HopfieldEdges, share: float) -> EdgeOutcome:
    """Build and anneal the edge net. It and the path search together get `share` of the time."""
    (circuit, candidates), run = pool, job.run
    if candidates is not None and run.budget.left >= costs.EDGE_ENCODING * candidates.size:
        pairs = neuron_pairs(circuit, candidates, run)
        if not run.should_stop():
            encoding, work = run.budget.spend(0, EdgeEncoding, circuit, pairs)
            budget = run.budget.share(keep=max((1 - share) * run.budget.left, _REPAIR * work))
            return anneal(job, encoding, settings, budget)
    with job.stage("hopfield", kind="network") as stage:
        stage.details["settled"] = False
    return EdgeOutcome(circuit, None)


def anneal(
    job: Job, encoding: EdgeEncoding, settings: HopfieldEdges, budget: Budget
) -> EdgeOutcome:
    """Run the stage `hopfield`, which has a tour only if the net settles."""
    with job.stage("hopfield", kind="network") as stage:
        state, net = anneal_edges(encoding.network, job.run, settings.sweeps, budget)
        settled = state.reason == "stable"
        stage.details.update(settled=settled, neurons=encoding.network.size)
        if settled:
            stage.solution = canonical(tour_problem(job), encoding.decode(state.activations))
    searches = settings.two_state and not settled
    return EdgeOutcome(encoding.circuit, encoding, state, net if searches else None)


def repair_edges(job: Job, outcome: EdgeOutcome) -> None:
    """Join the edge net's most active edges into a tour."""
    with job.stage("repair", kind="classical") as stage:
        stage.solution, stage.details["edges_changed"] = joined_tour(job, outcome)


def joined_tour(job: Job, outcome: EdgeOutcome) -> tuple[Solution, int]:
    """Return the tour that repair makes of a state, and how many of its edges were not on."""
    (circuit, encoding, state, _), problem = outcome, tour_problem(job)
    if encoding is None:
        tour, added = circuit.plain_tour(), problem.size - (not problem.closed)
    else:
        tour = encoding.read_out(state.ranks)
        added = len(tour) - int((encoding.state_of(tour) & state.on).sum())
    return canonical(problem, circuit.solution_of(tour)), added


def candidates_of_net(job: Job, outcome: EdgeOutcome, count: int | None) -> Candidates | None:
    """Return each node's `count` edges whose neurons are on or nearest to it, for the polish."""
    circuit, encoding, state, _ = outcome
    if encoding is None or not state.potentials.any() or job.run.should_stop():
        return None
    count = count or usual_count(circuit.metric.size, job.run)
    # The polish is best at finding short edges by itself, so this favours long ones.
    lengths = np.maximum(encoding.edges.lengths, 0.0)
    unlikeliness = -state.potentials / np.sqrt(lengths + (0.1 * lengths.mean() or 1.0))
    return Candidates(circuit, best_graph(circuit.metric, encoding.edges, unlikeliness, count))
