"""Inhibition that follows a graph, without a stored weight for each pair of neurons."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.networks.asynchronous import Rows
from nnopt.networks.weights import Floats, Weights
from nnopt.runtime.jit import helper, kernel

Colours = NDArray[np.int64]

NO_COLOUR = -1


class StrangerWeights(Weights):
    """Any two neurons inhibit each other by `strength`, unless the graph joins them."""

    def __init__(self, graph: sparse.csr_array, strength: float) -> None:
        self.graph, self._strength = graph, strength
        self.size = graph.shape[0]

    def product(self, states: Any) -> Any:
        return self._strength * (self.graph @ states + states - states.sum(axis=0))

    def column(self, neuron: int) -> Floats:
        weights = np.full(self.size, -self._strength)
        weights[neuron] = weights[_row(self.graph, neuron)] = 0
        return weights

    def magnitudes(self) -> Floats:
        return self._strength * (self.size - 1.0 - np.diff(self.graph.indptr))


class ColourWeights(Weights):
    """A neuron for each vertex and colour, by rows. Neighbours of one colour inhibit by 1."""

    def __init__(self, graph: sparse.csr_array, colours: int) -> None:
        self.graph, self.colours = graph, colours
        self.size = graph.shape[0] * colours

    def product(self, states: Any) -> Any:
        return -(self.graph @ states.reshape(self.graph.shape[0], -1)).reshape(states.shape)

    def column(self, neuron: int) -> Floats:
        vertex, colour = divmod(neuron, self.colours)
        weights = np.zeros(self.size)
        weights[colour :: self.colours][_row(self.graph, vertex)] = -1
        return weights

    def magnitudes(self) -> Floats:
        return np.diff(self.graph.indptr).repeat(self.colours).astype(float)

    def sparse(self) -> sparse.csr_array:
        return sparse.kron(self.graph, -sparse.eye_array(self.colours), format="csr")


def _row(graph: sparse.csr_array, vertex: int) -> NDArray[np.integer]:
    return graph.indices[graph.indptr[vertex] : graph.indptr[vertex + 1]]


@kernel(inline="always")  # without reference counts, a call cannot return a slice
def neighbours(graph: Rows, vertex: int) -> NDArray[np.uint32]:
    return graph.columns[graph.starts[vertex] : graph.starts[vertex + 1]]


@helper
def entry_of(graph: Rows, vertex: int, other: int | np.integer) -> int:
    """Where an edge is stored in a graph with sorted rows, or -1."""
    low, count = np.int64(graph.starts[vertex]), len(neighbours(graph, vertex))
    while count > 1:
        half = count >> 1
        low += half * (graph.columns[np.uint64(low + half)] <= other)
        count -= half
    return int(low) if count and graph.columns[low] == other else -1


def first_fit(graph: sparse.csr_array, wanted: Colours | None = None) -> Colours:
    """One pass of a colour net from all off, which is a greedy colouring.

    The most inhibited vertex goes next. It takes the colour `wanted` for it if no neighbour has
    that yet, and else the first that none has.
    """
    size = graph.shape[0]
    order = np.argsort(np.diff(graph.indptr), kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(size)
    starts = np.full(size + 1, size)
    _order_by_inhibition(Rows.of(graph), order, place, np.zeros_like(order), starts)
    colours = np.full(size, NO_COLOUR)
    wanted = colours.copy() if wanted is None else wanted
    taken = np.full(max(size, wanted.max()) + 2, -1)
    _fit(Rows.of(graph), order[::-1].copy(), wanted, colours, taken)
    return colours


@kernel
def _order_by_inhibition(
    graph: Rows, order: Colours, place: Colours, inhibition: Colours, starts: Colours
) -> None:
    """Maximum cardinality search, from the back. `order` stays sorted by inhibition, and `starts`
    says where each amount of it begins."""
    for last in range(len(order) - 1, 0, -1):
        vertex = order[last]
        for other in neighbours(graph, vertex):
            if place[other] < last:
                inhibition[other] += 1
                slot = starts[inhibition[other]] = min(starts[inhibition[other]], last) - 1
                displaced = order[slot]
                order[place[other]], place[displaced] = displaced, place[other]
                order[slot], place[other] = other, slot


@kernel
def _fit(graph: Rows, order: Colours, wanted: Colours, colours: Colours, taken: Colours) -> None:
    for vertex in order:
        for other in neighbours(graph, vertex):
            taken[colours[other]] = vertex  # NO_COLOUR marks the spare last entry
        colour = wanted[vertex]
        if colour == NO_COLOUR or taken[colour] == vertex:
            colour = 0
            while taken[colour] == vertex:
                colour += 1
        colours[vertex] = colour
