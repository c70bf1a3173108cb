"""The method `hopfield` for tours: a neuron for each candidate edge."""

import numpy as np

from nnopt.encoders.circuit import Circuit
from nnopt.encoders.edges import EdgeEncoding
from nnopt.geometry.pool import Pairs, neighbour_pairs
from nnopt.pipeline.edge_net import FEW, neuron_pairs, run_edge_net
from nnopt.pipeline.job import Job
from nnopt.pipeline.methods import Method, register
from nnopt.pipeline.tours import begin_tour, finish_tour
from nnopt.problems.tsp import TSP
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.edges.dynamics import HopfieldEdges
from nnopt.tuning.candidates import candidate_graph
from nnopt.tuning.model import Model

_SHARE_BEFORE_POLISH = 0.3
_SURVEY_SECONDS = 2.5e-5  # a node: with less time, the nearest neighbours must do
_LEAST_SECONDS = 3e-7  # a pair of nodes, to encode and repair


def _candidate_pairs(
    problem: TSP, circuit: Circuit, count: int, run: Run, model: Model | None = None
) -> Pairs | None:
    """The edges that get a neuron. None if the run stops first."""
    size = circuit.metric.size
    if size <= count + 1:
        return np.column_stack(np.triu_indices(size, 1))
    if circuit.sites is not None and run.remaining < _SURVEY_SECONDS * size:
        nearest = circuit.sites.neighbours(run)
        return None if nearest is None else neighbour_pairs(nearest[:, : min(count, FEW)])
    graph = candidate_graph(circuit, circuit.plain_tour(), count, run, model)
    return None if graph is None else neuron_pairs(problem, circuit, graph, run)


def _encode(problem: TSP, settings: HopfieldEdges) -> EdgeEncoding:
    circuit = Circuit(problem)
    pairs = _candidate_pairs(problem, circuit, settings.neighbours, Run(seed=0))
    assert pairs is not None
    return EdgeEncoding(circuit, pairs)


def _solve(job: Job, settings: HopfieldEdges) -> StopReason:
    problem, run = begin_tour(job, "candidates"), job.run
    circuit = Circuit(problem)
    pairs = _candidate_pairs(problem, circuit, settings.neighbours, run, job.model)
    job.finish()
    job.begin("hopfield")
    if pairs is None or run.remaining < _LEAST_SECONDS * len(pairs):
        job.finish(settled=False)
        job.begin("repair")
        order = circuit.solution_of(circuit.plain_tour())
        finish_tour(job, order, circuit.sites, edges_changed=problem.size - (not problem.closed))
        return "time_limit"

    share = _SHARE_BEFORE_POLISH if job.polish else 1.0
    order, changed, reason = run_edge_net(job, problem, circuit, pairs, settings, share)
    return finish_tour(job, order, circuit.sites, edges_changed=changed) or reason


register(TSP, Method("hopfield", HopfieldEdges, _encode, _solve))
