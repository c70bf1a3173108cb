"""The polish without any network: greedy starts, and nearest neighbours as candidates."""

import numpy as np

from nnopt.encoders.circuit import Circuit
from nnopt.encoders.joining import joined_circuit
from nnopt.geometry.pool import edges_of, neighbour_pairs
from nnopt.polish.tours.schedule import polish_tour
from nnopt.runtime.run import Run
from nnopt.tuning.candidates import candidate_graph, usual_count

NOISE = 0.5  # on the lengths, so that a population's greedy tours differ


def no_networks(problem, time_limit, seed):
    """Takes the shortest edges while their cities have room, and patches the cycles together."""
    run = Run(time_limit, seed=seed, threads=1)
    circuit = Circuit(problem)
    nearest = circuit.sites.neighbours(Run(threads=1))
    edges = edges_of(circuit.metric, circuit.fixed, neighbour_pairs(nearest[:, :6]))

    def greedy(lengths):
        return joined_circuit(circuit.metric, edges, np.argsort(lengths))

    def starts(generator):
        while True:
            yield greedy(edges.lengths * (1 + NOISE * generator.random(len(edges.lengths))))

    tour = greedy(edges.lengths)
    graph = candidate_graph(circuit, tour, usual_count(len(tour), run), run, ranking="distance")
    if graph is not None:
        tour = polish_tour(graph, circuit.fixed, tour, starts, run)
    return circuit.solution_of(tour)
