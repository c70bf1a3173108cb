"""The strongest pipeline that we could build on the same polish, without a network or a learner.

Candidates are ranked by alpha value after Held and Karp's ascent, as in LKH. Starting tours are
greedy: they take edges with a low alpha value that the ascent's 1-trees often held. That beat
greedy tours by length, by penalised length and by alpha value alone. If the time is too short for
1-trees, both go by distance.
"""

import numpy as np

from nnopt.encoders.circuit import Circuit
from nnopt.encoders.joining import joined_circuit
from nnopt.geometry.pool import edges_of, neighbour_pairs
from nnopt.geometry.survey import survey
from nnopt.geometry.trees import Edges
from nnopt.polish.tours.schedule import polish_tour
from nnopt.runtime import costs
from nnopt.runtime.run import Run
from nnopt.tuning.candidates import best_graph, candidate_graph, edge_costs, steps_for, usual_count


def no_networks(problem, time_limit, seed):
    """Return a tour of a problem with coordinates."""
    run, circuit = Run(time_limit, seed=seed, threads=1), Circuit(problem)
    nearest = circuit.sites.neighbours(Run(threads=1))
    graph, edges, unlikeliness, noise = by_alpha(circuit, run) or by_distance(circuit, nearest, run)

    def greedy(ranks):
        return joined_circuit(circuit.metric, edges, np.argsort(ranks))

    def starts(generator):
        while True:
            yield greedy(unlikeliness + noise * generator.random(len(noise)))

    tour = greedy(unlikeliness)
    if graph is not None:
        tour = polish_tour(graph, circuit.fixed, tour, starts, run)
    return circuit.solution_of(tour)


def by_alpha(circuit, run):
    """Return the candidates, the edges for greedy tours, their ranks, and noise to vary those."""
    size = circuit.metric.size
    if run.budget.left < costs.SURVEY * size / 2:
        return None
    steps = steps_for(size, "alpha", run)
    found = survey(circuit.metric, circuit.fixed, circuit.sites, circuit.plain_tour(), steps, run)
    if found is None:
        return None
    alphas, (tails, heads, lengths) = edge_costs(found, None, "alpha", run), found.edges
    spacing = (found.spacing[tails] + found.spacing[heads]) / 2
    unlikeliness = alphas + spacing * (1 - found.usage) + 0.05 * lengths
    kept = alphas <= np.median(alphas)
    edges = Edges(tails[kept], heads[kept], lengths[kept])
    return (
        best_graph(found.metric, found.edges, alphas, usual_count(size, run)),
        edges,
        unlikeliness[kept],
        spacing[kept],
    )


def by_distance(circuit, nearest, run):
    edges = edges_of(circuit.metric, circuit.fixed, neighbour_pairs(nearest[:, :6]))
    count = usual_count(circuit.metric.size, run)
    graph = candidate_graph(circuit, circuit.plain_tour(), count, run, ranking="distance")
    return graph, edges, edges.lengths, edges.lengths / 2
