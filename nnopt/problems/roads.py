"""A networkx graph as distances between all its nodes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.tsp_checks import check_size


@dataclass(frozen=True)
class Roads:
    """The edges of an incomplete graph, along which a tour's legs run."""

    lengths: Any  # SciPy sparse; a stored zero is an edge

    def path(self, origin: int, destination: int, length: float) -> list[int]:
        """The nodes after `origin` on a shortest path, whose length is known."""
        from scipy.sparse.csgraph import dijkstra

        _, previous = dijkstra(
            self.lengths, indices=origin, return_predecessors=True, limit=length * (1 + 1e-9)
        )
        nodes = []
        while destination != origin and destination >= 0:
            nodes.append(destination)
            destination = previous[destination]
        return nodes[::-1]


def graph_nodes(graph: Any) -> list[Any]:
    """The nodes in the graph's order, except that nodes 0 to n - 1 are their own positions."""
    if not hasattr(graph, "is_directed") or not hasattr(graph, "nodes"):
        raise InputError(f"expected a networkx graph, not {type(graph).__name__}")
    check_size(len(graph), matrix=True)
    return sorted(graph) if set(graph) == set(range(len(graph))) else list(graph)


def graph_distances(
    graph: Any, nodes: list[Any], weight: Any, closed: bool
) -> tuple[NDArray[Any], Roads | None]:
    """A complete graph's own weights, or else the lengths of the shortest paths."""
    size, position = len(nodes), {node: index for index, node in enumerate(nodes)}
    matrix, whole = np.full((size, size), np.nan), True
    for tail, head, length in _weighted_edges(graph, weight):
        i, j = position[tail], position[head]
        whole = whole and isinstance(length, Integral)
        if not matrix[i, j] <= length:  # the shortest of parallel edges
            matrix[i, j] = length
    if not graph.is_directed():
        matrix = np.fmin(matrix, matrix.T)
    np.fill_diagonal(matrix, 0.0)
    roads = None
    if np.isnan(matrix).any():
        matrix, roads = _shortest_paths(matrix, nodes, graph.is_directed(), closed)
    if whole and np.abs(matrix).max() < 2**62:
        return matrix.astype(np.int64), roads  # so that totals are checked
    return matrix, roads


def _weighted_edges(graph: Any, weight: Any) -> Iterator[tuple[Any, Any, float]]:
    edges = [edge for edge in graph.edges(data=True) if edge[0] != edge[1]]
    unweighted = weight is None or (weight == "weight" and not any(data for *_, data in edges))
    for tail, head, data in edges:
        if callable(weight):
            length = weight(tail, head, data)
            if length is None:  # networkx's way to hide an edge
                continue
        elif unweighted:
            length = 1
        elif weight in data:
            length = data[weight]
        else:
            raise InputError(
                f"the edge {tail!r} to {head!r} has no {weight!r}, only {list(data)}; "
                "name the lengths with weight=, or pass weight=None to count edges"
            )
        is_number = type(length) in (int, float) or isinstance(length, Real)
        if not is_number or not (abs(length) < 1e150 or length == math.inf):
            raise InputError(f"the edge {tail!r} to {head!r} has the weight {length!r}")
        yield tail, head, length


def _shortest_paths(
    direct: NDArray[np.float64], nodes: list[Any], directed: bool, closed: bool
) -> tuple[NDArray[np.float64], Roads]:
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import connected_components, dijkstra

    for i, j in np.argwhere(direct < 0)[:1]:
        raise InputError(
            f"the edge {nodes[i]!r} to {nodes[j]!r} has a negative weight, "
            "which shortest paths through an incomplete graph do not allow"
        )
    edges = np.nonzero(np.isfinite(direct))
    lengths = csr_matrix((direct[edges], edges), shape=direct.shape)
    pieces, piece_of = connected_components(lengths, connection="strong" if closed else "weak")
    if pieces > 1:
        apart = nodes[int((piece_of != piece_of[0]).argmax())]
        raise InputError(
            f"the graph is not connected: no way leads from {nodes[0]!r} to {apart!r} and back"
        )
    matrix = dijkstra(lengths)
    # The two directions add up the same path in another order, and may round differently.
    return matrix if directed else np.minimum(matrix, matrix.T), Roads(lengths)
