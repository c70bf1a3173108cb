"""Inhibition that follows a graph, without a stored weight for each pair of neurons.

The kernels' view of a graph and the greedy colouring that sizes a colour net are here too.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.asynchronous import Rows
from nnopt.networks.weights import Floats, Weights
from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import helper, kernel

Colours = NDArray[np.int64]
Vertices = NDArray[np.int64]

NO_COLOUR = -1


class ComplementWeights(Weights):
    """Any two neurons inhibit each other by `strength`, unless `graph` has a 1 for them."""

    def __init__(self, graph: sparse.csr_array, strength: float) -> None:
        self.graph, self.strength = graph, strength
        self.size = graph.shape[0]

    def product(self, states: Any) -> Any:
        return self.strength * (self.graph @ states + states - states.sum(axis=0))

    def column(self, neuron: int) -> Floats:
        weights = np.full(self.size, -self.strength)
        weights[neuron] = weights[self.graph.indices[_entries(self.graph, neuron)]] = 0
        return weights

    def magnitudes(self) -> Floats:
        return self.strength * (self.size - 1.0 - np.diff(self.graph.indptr))


class ColourWeights(Weights):
    """A neuron for each vertex and colour, numbered vertex by vertex.

    Two neurons of one colour inhibit each other by the entry that `graph` has for their vertices.
    """

    def __init__(self, graph: sparse.csr_array, colours: int) -> None:
        self.graph, self.colours = graph, colours
        self.size = graph.shape[0] * colours

    def product(self, states: Any) -> Any:
        return -(self.graph @ states.reshape(self.graph.shape[0], -1)).reshape(states.shape)

    def column(self, neuron: int) -> Floats:
        vertex, colour = divmod(neuron, self.colours)
        weights, entries = np.zeros(self.size), _entries(self.graph, vertex)
        weights[colour :: self.colours][self.graph.indices[entries]] = -self.graph.data[entries]
        return weights

    def magnitudes(self) -> Floats:
        return abs(self.graph).sum(axis=1).repeat(self.colours).astype(float)

    def sparse(self) -> sparse.csr_array:
        return sparse.kron(self.graph, -sparse.eye_array(self.colours), format="csr")


def _entries(graph: sparse.csr_array, vertex: int) -> slice:
    return slice(graph.indptr[vertex], graph.indptr[vertex + 1])


@kernel(inline="always")  # Without reference counts, only an inlined call can return a slice.
def neighbours(graph: Rows, vertex: int) -> NDArray[np.uint32]:
    """Return a vertex's neighbours, in ascending order."""
    return graph.columns[graph.starts[vertex] : graph.starts[vertex + 1]]


@helper
def entry_of(graph: Rows, vertex: int, other: int | np.integer) -> int:
    """Return where an edge is stored in a graph with sorted rows, or -1 if there is none."""
    low, count = np.int64(graph.starts[vertex]), len(neighbours(graph, vertex))
    while count > 1:
        half = count >> 1
        low += half * (graph.columns[np.uint64(low + half)] <= other)
        count -= half
    return int(low) if count and graph.columns[low] == other else -1


def clique_size_bound(graph: sparse.csr_array) -> int:
    """Return a size that no clique exceeds: a clique of k needs k vertices of degree k - 1."""
    degrees = np.sort(np.diff(graph.indptr))[::-1]
    return int(np.count_nonzero(degrees >= np.arange(len(degrees))))


def maximum_cardinality_order(graph: sparse.csr_array) -> Vertices:
    """Return the vertices in an order in which each has the most neighbours among those before it.

    A greedy colouring in this order is optimal on chordal and on bipartite graphs.
    """
    size = graph.shape[0]
    order = np.argsort(np.diff(graph.indptr), kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(size)
    starts = np.full(size + 1, size)
    _order_from_the_back(Rows.of(graph), order, place, np.zeros_like(order), starts)
    return order[::-1].copy()


def first_fit(graph: sparse.csr_array, wanted: Colours | None = None) -> Colours:
    """Return a greedy colouring, made in the `maximum_cardinality_order`.

    A vertex takes the colour `wanted` for it if no neighbour has that yet, and else the first that
    none has.
    """
    size = graph.shape[0]
    colours = np.full(size, NO_COLOUR)
    wanted = colours.copy() if wanted is None else wanted
    taken = np.full(max(size, wanted.max()) + 2, -1)
    _fit(Rows.of(graph), maximum_cardinality_order(graph), wanted, colours, taken)
    return colours


def from_zero(colours: Colours) -> Colours:
    """Return the same colouring in the colours 0, 1, 2, ..."""
    return np.unique(colours, return_inverse=True)[1]


def without_rarest(colours: Colours) -> tuple[NDArray[np.intp], Colours]:
    """Return the colours in use but the rarest, and each vertex's place among them.

    The vertices of the rarest colour get NO_COLOUR.
    """
    counts = np.bincount(colours)
    used = np.flatnonzero(counts)
    kept = np.delete(used, counts[used].argmin())
    place = np.full(len(counts), NO_COLOUR)
    place[kept] = np.arange(len(kept))
    return kept, place[colours]


@kernel
def _order_from_the_back(
    graph: Rows, order: Vertices, place: Vertices, seen: Vertices, starts: Vertices
) -> None:
    """Rearrange `order` by maximum cardinality search, so that it reads from the back.

    `seen` counts each vertex's neighbours that are already placed. The vertices still to be placed
    stay sorted by it, `starts` says where each count begins, and `place` is the inverse of `order`.
    """
    for last in range(len(order) - 1, 0, -1):
        vertex = order[last]
        for other in neighbours(graph, vertex):
            if place[other] < last:
                seen[other] += 1
                slot = starts[seen[other]] = min(starts[seen[other]], last) - 1
                displaced = order[slot]
                order[place[other]], place[displaced] = displaced, place[other]
                order[slot], place[other] = other, slot


@kernel
def _fit(graph: Rows, order: Vertices, wanted: Colours, colours: Colours, taken: Vertices) -> None:
    """Fill in `colours`. `taken[colour]` is the last vertex that had a neighbour of that colour."""
    for vertex in order:
        for other in neighbours(graph, vertex):
            taken[colours[other]] = vertex  # NO_COLOUR marks the spare last entry.
        colour = wanted[vertex]
        if colour == NO_COLOUR or taken[colour] == vertex:
            colour = 0
            while taken[colour] == vertex:
                colour += 1
        colours[vertex] = colour
