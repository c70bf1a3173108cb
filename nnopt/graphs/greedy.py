"""Greedy colouring, which gives a first answer and the size of a colour net."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from nnopt.graphs.network.inhibition import NO_COLOUR, Colours, neighbours
from nnopt.networks.asynchronous import Rows
from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import kernel

Vertices = NDArray[np.int64]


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
