"""Independent set, clique and colouring as nets of mutual inhibition."""

from typing import Any

import numpy as np
from scipy import sparse

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.errors import InputError
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.inhibition import NO_COLOUR, ColourWeights, StrangerWeights, first_fit
from nnopt.networks.weights import SparseWeights, Weights
from nnopt.problems.base import Solution
from nnopt.problems.coefficients import MAX_VARIABLES
from nnopt.problems.vertices import Clique, Coloring, IndependentSet

INHIBITION = 1.125  # just above the bias of 1, so that the stable states are the maximal sets
_FLOP_STRENGTH = 0.75  # below the inhibition: a vertex would rather have no colour than clash
_MOST_STORED = 5_000_000  # weights; a colour net descends faster with stored ones


def encode_independent_set(problem: IndependentSet) -> HopfieldEncoding:
    """A neuron a vertex, with bias 1. Neighbours inhibit each other."""
    graph = problem.adjacency
    net = HopfieldNet(SparseWeights(-INHIBITION * graph), np.ones(problem.size))

    def repair(activations: Any) -> Solution:
        chosen = (activations > 0.5).astype(np.int64)
        independent = chosen * (sparse.tril(graph) @ chosen == 0)
        return net.settle(independent, seed=0).state.astype(np.int64)  # which only adds vertices

    return HopfieldEncoding(net, scale=-1.0, repair=repair)


def encode_clique(problem: Clique) -> HopfieldEncoding:
    """A neuron a vertex, with bias 1. Those that are not neighbours inhibit each other."""
    graph = problem.adjacency

    def repair(activations: Any) -> Solution:
        chosen, left = np.zeros(problem.size, np.int64), np.arange(problem.size)
        while len(left):
            vertex = left[activations[left].argmax()]
            chosen[vertex], left = 1, np.intersect1d(left, graph[[vertex]].indices)
        return chosen

    net = HopfieldNet(StrangerWeights(graph, INHIBITION), np.ones(problem.size))
    return HopfieldEncoding(net, scale=-1.0, repair=repair)


def encode_coloring(problem: Coloring, colours: int | None = None) -> HopfieldEncoding:
    """A 1-flop over the colours for each vertex. By default as many as a greedy pass needs."""
    graph, size = problem.adjacency, problem.size
    count = colours or int(first_fit(graph).max()) + 1
    if size * count > MAX_VARIABLES:
        raise InputError(f"a net holds at most {MAX_VARIABLES:,} neurons, not {size * count:,}")
    weights: Weights = ColourWeights(graph, count)
    if graph.nnz * count <= _MOST_STORED:
        weights = SparseWeights(weights.sparse())
    neurons = np.arange(size * count + 1)
    rows = sparse.csr_array((np.ones(size * count), neurons[:-1], neurons[::count]))

    def read_out(state: State) -> Solution | None:
        table = state.reshape(size, count)
        return from_zero(table.argmax(axis=1)) if table.any(axis=1).all() else None

    def write_in(solution: Solution) -> Any:
        return (from_zero(solution)[:, None] == np.arange(count)).ravel()

    def repair(activations: Any) -> Solution:
        table = activations.reshape(size, count)
        return from_zero(
            first_fit(graph, np.where(table.any(axis=1), table.argmax(axis=1), NO_COLOUR))
        )

    net = HopfieldNet(weights, groups=Groups(rows, 1, 1, _FLOP_STRENGTH))
    return HopfieldEncoding(net, 0.0, None, read_out, write_in, repair)


def from_zero(colours: Solution) -> Solution:
    """The same colouring in the colours 0, 1, 2, ..."""
    return np.unique(colours, return_inverse=True)[1]
