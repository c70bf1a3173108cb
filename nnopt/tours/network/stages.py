"""The edge net's stages: its anneal on the candidate edges, and its repair."""

from typing import NamedTuple

import numpy as np

from nnopt.jobs.job import Job
from nnopt.problems.base import Solution
from nnopt.runtime.budget import Budget
from nnopt.tours import costs
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.edges import EdgeEncoding, neuron_pairs
from nnopt.tours.encoders.repair import canonical
from nnopt.tours.network.dynamics import EdgeNet, EdgeState, HopfieldEdges, anneal_edges
from nnopt.tours.stages import Candidates, tour_problem

_REPAIR = 2.0  # The work kept back to repair and check the net's tour, over that of its encoding.


class EdgeOutcome(NamedTuple):
    """The state of the edges. There is no `encoding` if there was no time to build it."""

    circuit: Circuit
    encoding: EdgeEncoding | None
    state: EdgeState = EdgeState(np.empty(0), "time_limit", np.empty(0))
    net: EdgeNet | None = None  # Only while a path search is to follow.


def edge_net(job: Job, chosen: Candidates, settings: HopfieldEdges, share: float) -> EdgeOutcome:
    """Build and anneal the edge net. It and the path search together get `share` of the time."""
    circuit, graph, run = chosen.circuit, chosen.graph, job.run
    if graph is not None and run.budget.left >= costs.EDGE_ENCODING * graph.candidates.size:
        pairs = neuron_pairs(circuit, graph.candidates, run)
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
