"""Independent set, clique and colouring as nets of mutual inhibition."""

from __future__ import annotations

from typing import Any

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.penalties import COLOUR_FLOP_STRENGTH, SET_INHIBITION
from nnopt.errors import NotApplicable
from nnopt.graphs.greedy import first_fit
from nnopt.graphs.network.inhibition import (
    NO_COLOUR,
    ColourWeights,
    ComplementWeights,
    from_zero,
)
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.weights import SparseWeights, Weights
from nnopt.problems.base import Solution
from nnopt.problems.coefficients import MAX_VARIABLES
from nnopt.problems.vertices import Clique, Coloring, IndependentSet
from nnopt.runtime.deferred import sparse

_SMALL_GRAPH = 200  # Vertices, up to which a complement is cheap at any density.
_DENSE_GRAPH = 1 / 12  # The density from which a set is found faster on the complement.
_MOST_STORED = 5_000_000  # Weights of a colour net, about 60 MB.


def encode_independent_set(problem: IndependentSet) -> HopfieldEncoding:
    """Return a net with a neuron of bias 1 for each vertex. Neighbours inhibit each other."""
    graph = problem.adjacency
    net = HopfieldNet(SparseWeights(-SET_INHIBITION * graph), np.ones(problem.size))

    def repair(activations: Any) -> Solution:
        chosen = (activations > 0.5).astype(np.int64)
        independent = chosen * (sparse.tril(graph) @ chosen == 0)
        # From an independent set, a descent only adds vertices.
        return net.settle(independent, seed=0).state.astype(np.int64)

    return HopfieldEncoding(net, scale=-1.0, repair=repair)


def encode_clique(problem: Clique) -> HopfieldEncoding:
    """Return a net with a neuron of bias 1 for each vertex. Non-neighbours inhibit each other."""
    return _encode_clique_of(problem.adjacency)


def encode_set(problem: Clique | IndependentSet) -> HopfieldEncoding:
    """Return the same nets, but hold a small or dense graph's independent sets as the cliques of
    its complement, on which neurons are updated faster."""
    graph, size = problem.adjacency, problem.size
    if isinstance(problem, Clique):
        return encode_clique(problem)
    if size > _SMALL_GRAPH and graph.nnz < _DENSE_GRAPH * size**2:
        return encode_independent_set(problem)
    complement = ~(graph.astype(bool).toarray() | np.eye(size, dtype=bool))
    return _encode_clique_of(sparse.csr_array(complement, dtype=np.int8))


def _encode_clique_of(graph: sparse.csr_array) -> HopfieldEncoding:
    size = graph.shape[0]

    def repair(activations: Any) -> Solution:
        chosen, left = np.zeros(size, np.int64), np.arange(size)
        while len(left):
            vertex = left[activations[left].argmax()]
            chosen[vertex], left = 1, np.intersect1d(left, graph[[vertex]].indices)
        return chosen

    net = HopfieldNet(ComplementWeights(graph, SET_INHIBITION), np.ones(size))
    return HopfieldEncoding(net, scale=-1.0, repair=repair)


def encode_coloring(
    problem: Coloring, colours: int | None = None, store: bool = False
) -> HopfieldEncoding:
    """Return a net with a 1-flop over the colours for each vertex.

    Args:
        colours: by default as many as a greedy colouring needs.
        store: whether to store a small net's weights, on which the textbook dynamics run faster.

    Raises:
        NotApplicable: the net would have too many neurons.
    """
    graph, size = problem.adjacency, problem.size
    count = colours or int(first_fit(graph).max()) + 1
    if size * count > MAX_VARIABLES:
        raise NotApplicable(
            f"a net holds at most {MAX_VARIABLES:,} neurons, not {size * count:,}; "
            "use the method auto"
        )
    weights: Weights = ColourWeights(graph, count)
    if store and graph.nnz * count <= _MOST_STORED:
        weights = SparseWeights(weights.sparse())
    neurons = np.arange(size * count + 1, dtype=np.int32)
    rows = sparse.csr_array((np.ones(size * count), neurons[:-1], neurons[::count].copy()))

    def read_out(state: State) -> Solution | None:
        table = state.reshape(size, count)
        return from_zero(table.argmax(axis=1)) if table.any(axis=1).all() else None

    def write_in(solution: Solution) -> Any:
        return (from_zero(solution)[:, None] == np.arange(count)).ravel()

    def repair(activations: Any) -> Solution:
        table = activations.reshape(size, count)
        wanted = np.where(table.any(axis=1), table.argmax(axis=1), NO_COLOUR)
        return from_zero(first_fit(graph, wanted))

    net = HopfieldNet(weights, groups=Groups(rows, 1, 1, COLOUR_FLOP_STRENGTH))
    return HopfieldEncoding(net, 0.0, None, read_out, write_in, repair)
