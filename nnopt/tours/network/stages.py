"""The stages of the edge net: its neurons, its run, its repair, and what the polish learns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import distances
from nnopt.geometry.sites import Sites
from nnopt.jobs.job import Job
from nnopt.problems.base import Solution
from nnopt.tours import costs
from nnopt.tours.candidates.choice import best_graph, usual_count
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.edges import EdgeEncoding, neuron_pairs
from nnopt.tours.encoders.repair import canonical
from nnopt.tours.network.dynamics import EdgeState, HopfieldEdges, settle_edges
from nnopt.tours.stages import Candidates, tour_problem

_REPAIR = 2.0  # The work kept back to repair and check the net's tour, over that of its encoding.


class Pool(NamedTuple):
    """The problem as a plain closed tour, and the neighbours to which each node gets a neuron."""

    circuit: Circuit
    neighbours: NDArray[np.uint32] | None  # None if the run stopped before they were chosen.


class EdgeOutcome(NamedTuple):
    """Where the edge net came to rest. There is no `encoding` if there was no time to build it."""

    circuit: Circuit
    encoding: EdgeEncoding | None
    state: EdgeState = EdgeState(np.empty(0), "time_limit", np.empty(0))


def near_edges(job: Job, sites: Sites) -> Pool:
    """Find each city's nearest, as candidates that need no survey."""
    with job.stage("candidates", kind="classical"):
        return Pool(Circuit(tour_problem(job), sites), sites.neighbours(job.run))


def pool_of(chosen: Candidates) -> Pool:
    """Return the polish's candidates as the net's."""
    return Pool(chosen.circuit, None if chosen.graph is None else chosen.graph.candidates)


def edge_net(
    job: Job, pool: Pool, settings: HopfieldEdges, share: float, once: bool = False
) -> EdgeOutcome:
    """Run the edge net in `share` of the time. The stage has a tour only if the net settles.

    With `once`, the net has no rounds, and leaves its last few cycles to repair.
    """
    (circuit, candidates), run = pool, job.run
    fixed = float(distances(circuit.metric, *circuit.fixed.T).sum())  # They add no energy.
    with job.stage("hopfield", "network", lambda cost: circuit.objective_of(cost + fixed)) as stage:
        stage.details["settled"] = False
        if candidates is None or run.budget.left < costs.EDGE_ENCODING * candidates.size:
            return EdgeOutcome(circuit, None)
        pairs = neuron_pairs(circuit, candidates, run)
        if run.should_stop():
            return EdgeOutcome(circuit, None)
        encoding, work = run.budget.spend(0, EdgeEncoding, circuit, pairs)
        # The net gets its share, but no more than leaves time for the repair.
        budget = run.budget.share(keep=max((1 - share) * run.budget.left, _REPAIR * work))
        state = settle_edges(encoding.network, run, settings, budget, once)
        stage.details.update(state.details)
        if state.reason == "stable":
            stage.solution = canonical(tour_problem(job), encoding.decode(state.activations))
    return EdgeOutcome(circuit, encoding, state)


def repair_edges(job: Job, outcome: EdgeOutcome) -> Solution:
    """Join the edge net's most active edges into a tour, and return that."""
    circuit, encoding, state = outcome
    problem = tour_problem(job)
    with job.stage("repair", kind="classical") as stage:
        if encoding is None:
            tour, changed = circuit.plain_tour(), problem.size - (not problem.closed)
        else:
            tour = encoding.read_out(state.ranks)
            changed = len(tour) - int((encoding.state_of(tour) & (state.activations > 0.5)).sum())
        stage.solution = canonical(problem, circuit.solution_of(tour))
        stage.details["edges_changed"] = changed
    return stage.solution


def candidates_of_net(job: Job, outcome: EdgeOutcome, count: int | None) -> Candidates | None:
    """Return each node's `count` edges whose neurons are on or nearest to it, for the polish."""
    circuit, encoding, state = outcome
    if encoding is None or not state.potentials.any() or job.run.should_stop():
        return None
    count = count or usual_count(circuit.metric.size, job.run)
    # The polish is best at finding short edges by itself, so long ones are given the benefit.
    lengths = np.maximum(encoding.edges.lengths, 0.0)
    unlikeliness = -state.potentials / np.sqrt(lengths + (0.1 * lengths.mean() or 1.0))
    return Candidates(circuit, best_graph(circuit.metric, encoding.edges, unlikeliness, count))
