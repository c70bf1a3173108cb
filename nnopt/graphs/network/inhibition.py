"""Inhibition that follows a graph, without a stored weight for each pair of neurons."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.asynchronous import Rows
from nnopt.networks.weights import Weights
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import kernel

Colours = NDArray[np.int64]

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


def clique_size_bound(graph: sparse.csr_array) -> int:
    """Return a size that no clique exceeds: a clique of k needs k vertices of degree k - 1."""
    degrees = np.sort(np.diff(graph.indptr))[::-1]
    return int(np.count_nonzero(degrees >= np.arange(len(degrees))))


def from_zero(colours: Colours) -> Colours:
    """Return the same colouring in the colours 0, 1, 2, ..."""
    return np.unique(colours, return_inverse=True)[1]


def most_used(colours: Colours, count: int) -> tuple[NDArray[np.intp], Colours]:
    """Return the `count` colours that have the most vertices, and each vertex's place among them.

    The other vertices get NO_COLOUR, as do those that have it already.
    """
    sizes = np.bincount(colours[colours != NO_COLOUR], minlength=count)
    kept = np.sort(np.argsort(sizes, kind="stable")[len(sizes) - count :])
    place = np.full(len(sizes) + 1, NO_COLOUR)  # NO_COLOUR reads the spare last entry.
    place[kept] = np.arange(count)
    return kept, place[colours]


def count_colours(colours: Colours) -> int:
    """Return how many colours a complete colouring uses."""
    return int(np.count_nonzero(np.bincount(colours)))
