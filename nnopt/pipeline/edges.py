"""The method `hopfield` for tours: a neuron for each candidate edge."""

import numpy as np

from nnopt.encoders.circuit import Circuit
from nnopt.encoders.edges import EdgeEncoding
from nnopt.encoders.repair import from_start
from nnopt.geometry.distance import distances
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.pool import Pairs, bridging_pairs, neighbour_pairs, tour_pairs
from nnopt.pipeline.job import Job
from nnopt.pipeline.methods import Method, register
from nnopt.pipeline.tours import begin_tour, finish_tour
from nnopt.problems.tsp import TSP
from nnopt.run import Run, StopReason
from nnopt.solvers.edges import HopfieldEdges, settle_edges
from nnopt.tuning.candidates import candidate_graph
from nnopt.tuning.model import Model

_FEW = 5  # nearest neighbours
_SHARE_BEFORE_POLISH = 0.3
_WIND_UP = 4.0  # the time kept back for repair and evaluation, over that which encoding took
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
        return None if nearest is None else neighbour_pairs(nearest[:, : min(count, _FEW)])
    graph = candidate_graph(circuit, circuit.plain_tour(), count, run, model)
    if graph is None:
        return None
    return np.concatenate([neighbour_pairs(graph.candidates), *_spare_pairs(problem, circuit, run)])


def _spare_pairs(problem: TSP, circuit: Circuit, run: Run) -> list[Pairs]:
    """The likeliest edges alone may join clusters only as a tree, which the net would have to walk
    twice. Add the long edges of a triangulation or, in a matrix, near edges and a random cycle."""
    metric, sites = circuit.metric, circuit.sites
    if sites is None:
        nearest = cheapest_edges(metric._replace(hub=-1), np.zeros(metric.size), _FEW, run)
        cycle = circuit.nodes_of(np.random.default_rng(0).permutation(problem.size))
        return [] if nearest is None else [neighbour_pairs(nearest), tour_pairs(cycle)]
    if (nearest := sites.neighbours(run)) is None:
        return []
    reach = distances(metric, np.arange(len(nearest)), nearest[:, -1])
    return [
        pairs[distances(metric, *pairs.T) > reach[pairs].max(axis=1)]
        for pairs in bridging_pairs(sites.space, nearest, run)
    ]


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

    started = run.elapsed
    encoding = EdgeEncoding(circuit, pairs)
    seconds = run.remaining * (_SHARE_BEFORE_POLISH if job.polish else 1.0)
    deadline = run.elapsed + seconds - _WIND_UP * (run.elapsed - started)
    activations, reason = settle_edges(encoding.network, run, settings, deadline)
    settled = reason == "stable"
    tour = encoding.read_out(activations) if settled else None
    found = None if tour is None else from_start(problem, circuit.solution_of(tour))
    job.finish(found, settled=settled, neurons=encoding.network.size)

    job.begin("repair")
    tour = encoding.read_out(activations) if tour is None else tour
    changed = len(tour) - np.count_nonzero(encoding.state_of(tour) & (activations > 0.5))
    order = circuit.solution_of(tour)
    return finish_tour(job, order, circuit.sites, edges_changed=int(changed)) or reason


register(TSP, Method("hopfield", HopfieldEdges, _encode, _solve))
