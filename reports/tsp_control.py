"""The strongest pipeline that we could build from the same polish, without a network or a learner.

Candidates are ranked by alpha value after Held and Karp's ascent, as in LKH. Starting tours are
greedy over the same pool of edges, in the order of how often the ascent's 1-trees held them. If the
time is too short for 1-trees, both go by distance.
"""

import numpy as np

from nnopt.encoders.circuit import Circuit
from nnopt.encoders.joining import joined_circuit
from nnopt.geometry.pool import edges_of, neighbour_pairs
from nnopt.geometry.survey import survey
from nnopt.polish.tours.schedule import polish_tour
from nnopt.runtime import costs
from nnopt.runtime.run import Run
from nnopt.tuning.candidates import best_graph, candidate_graph, edge_costs, steps_for, usual_count


def no_networks(problem, time_limit, seed, start="usage", noise=0.5, hurry=1.0):
    """Return a tour of a problem with coordinates."""
    run, circuit = Run(time_limit, seed=seed, threads=1), Circuit(problem)
    tour, size = circuit.plain_tour(), circuit.metric.size
    count, found = usual_count(size, run), None
    nearest = circuit.sites.neighbours(Run(threads=1))
    if run.budget.left > hurry * costs.SURVEY * size:
        steps = steps_for(size, "alpha", run)
        found = survey(circuit.metric, circuit.fixed, circuit.sites, tour, steps, run)
    if found is None or start == "near":
        edges = edges_of(circuit.metric, circuit.fixed, neighbour_pairs(nearest[:, :6]))
        order, scale = edges.lengths, edges.lengths
    if found is None:
        graph = candidate_graph(circuit, tour, count, run, ranking="distance")
    else:
        alphas = edge_costs(found, None, "alpha", run)
        graph = best_graph(found, alphas, count)
        if start != "near":
            edges = found.edges
            pen = found.ascent.penalties
            scale = (found.spacing[edges.tails] + found.spacing[edges.heads]) / 2
            order = {
                "pen": edges.lengths + pen[edges.tails] + pen[edges.heads],
                "usage": alphas + scale * (1 - found.usage) + 0.05 * edges.lengths,
                "alpha": alphas + 0.2 * edges.lengths,
            }[start]
            keep = alphas <= np.quantile(alphas, 0.5)
            edges = type(edges)(*(a[keep] for a in edges))
            order, scale = order[keep], scale[keep]

    def greedy(values):
        return joined_circuit(circuit.metric, edges, np.argsort(values))

    def starts(generator):
        while True:
            yield greedy(order + noise * scale * generator.random(len(order)))

    tour = greedy(order)
    if graph is not None:
        tour = polish_tour(graph, circuit.fixed, tour, starts, run)
    return circuit.solution_of(tour)
