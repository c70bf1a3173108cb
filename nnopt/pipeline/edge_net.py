"""The edge net's two stages, which the methods `hopfield` and `auto` share."""

import numpy as np

from nnopt.encoders.circuit import Circuit
from nnopt.encoders.edges import EdgeEncoding
from nnopt.encoders.repair import from_start
from nnopt.geometry.distance import distances
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.pool import Pairs, bridging_pairs, neighbour_pairs, tour_pairs
from nnopt.pipeline.job import Job
from nnopt.polish.tours.tour import Graph
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.edges.dynamics import HopfieldEdges, settle_edges

FEW = 5  # nearest neighbours
_MOST_PAIRS, _FEWEST_A_NODE = 4_000_000, 4  # a neuron takes about 200 bytes
_WIND_UP = 4.0  # the time kept back for repair and evaluation, over that which encoding took


def neuron_pairs(problem: TSP, circuit: Circuit, graph: Graph, run: Run) -> Pairs:
    """The edges that get a neuron: the candidates, and a few to spare."""
    candidates = graph.candidates[:, : max(_MOST_PAIRS // circuit.metric.size, _FEWEST_A_NODE)]
    pairs = [neighbour_pairs(candidates), *_spare_pairs(problem, circuit, run)]
    return np.concatenate(pairs, dtype=np.uint32, casting="unsafe")


def run_edge_net(
    job: Job, problem: TSP, circuit: Circuit, pairs: Pairs, settings: HopfieldEdges, share: float
) -> tuple[Solution, int, StopReason]:
    """Finish the stage "hopfield" in `share` of the time left, and begin "repair".

    Returns the repaired order, how many of its edges are not the net's, and why the net stopped.
    """
    run = job.run
    started = run.elapsed
    encoding = EdgeEncoding(circuit, pairs)
    deadline = run.elapsed + share * run.remaining
    deadline = min(deadline, run.elapsed + run.remaining - _WIND_UP * (run.elapsed - started))
    activations, reason = settle_edges(encoding.network, run, settings, deadline)
    settled = reason == "stable"
    tour = encoding.read_out(activations) if settled else None
    found = None if tour is None else from_start(problem, circuit.solution_of(tour))
    job.finish(found, settled=settled, neurons=encoding.network.size)

    job.begin("repair")
    tour = encoding.read_out(activations) if tour is None else tour
    changed = len(tour) - np.count_nonzero(encoding.state_of(tour) & (activations > 0.5))
    return circuit.solution_of(tour), int(changed), reason


def _spare_pairs(problem: TSP, circuit: Circuit, run: Run) -> list[Pairs]:
    """The likeliest edges alone may join clusters only as a tree, which the net would have to walk
    twice. Add the long edges of a triangulation or, in a matrix, near edges and a random cycle."""
    metric, sites = circuit.metric, circuit.sites
    if sites is None:
        nearest = cheapest_edges(metric._replace(hub=-1), np.zeros(metric.size), FEW, run)
        cycle = circuit.nodes_of(np.random.default_rng(0).permutation(problem.size))
        return [] if nearest is None else [neighbour_pairs(nearest), tour_pairs(cycle)]
    if (nearest := sites.neighbours(run)) is None:
        return []
    reach = distances(metric, np.arange(len(nearest)), nearest[:, -1])
    return [
        pairs[distances(metric, *pairs.T) > reach[pairs].max(axis=1)]
        for pairs in bridging_pairs(sites.space, nearest, run)
    ]
