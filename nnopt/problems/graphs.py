"""Undirected graphs as users give them: networkx, or a symmetric matrix."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.problems.binary import variable_labels
from nnopt.problems.coefficients import (
    Matrix,
    as_matrix,
    as_numbers,
    from_entries,
    without_diagonal,
)
from nnopt.runtime.strips import is_symmetric
from nnopt.tables.frames import square_in_order
from nnopt.tables.labels import Labels

SYMMETRY_TOLERANCE = 1e-12  # of the largest weight: what rounding can put between two halves


def as_graph(
    graph: Any, weight: str | None = "weight", labels: Any = None
) -> tuple[Matrix, Sequence[Hashable]]:
    """Return a symmetric matrix of edge weights without loops, and the names of the vertices.

    A networkx graph keeps the order of its nodes. An edge without the attribute `weight` weighs
    1, and parallel edges add up.
    """
    if hasattr(graph, "is_directed") and hasattr(graph, "nodes"):
        names = variable_labels(graph.nodes if labels is None else labels)
        return _from_networkx(graph, weight, names), names.names
    graph, labels = square_in_order(graph, labels, "the graph's matrix")
    matrix = as_matrix("the graph's weights", graph)
    if not is_symmetric(matrix):
        matrix = _rounded_to_symmetric(matrix)
    return without_diagonal(matrix), variable_labels(labels, matrix.shape[0]).names


def from_edges(size: int, tails: Any, heads: Any, weights: Any) -> Matrix:
    """Return the symmetric matrix of a list of edges, with vertices counted from 0."""
    one_way = from_entries(size, tails, heads, as_numbers("the graph's weights", weights))
    return without_diagonal(one_way + one_way.T)


def _from_networkx(graph: Any, weight: str | None, labels: Labels) -> Matrix:
    if graph.is_directed():
        raise InputError("the graph must be undirected; see its to_undirected()")
    edges = list(graph.edges(data=True))
    weights = [data.get(weight, 1) for _, _, data in edges]
    if edges and weight not in ("weight", None) and not any(weight in edge[2] for edge in edges):
        raise InputError(f"no edge of the graph has the attribute {weight!r}")
    ends = labels.positions(end for edge in edges for end in edge[:2])
    return from_edges(len(labels), ends[::2], ends[1::2], weights)


def _rounded_to_symmetric(matrix: Matrix) -> Matrix:
    """Average a matrix with its transpose if only rounding parts them, or else refuse it."""
    difference = abs(matrix - matrix.T)
    if matrix.dtype.kind == "f" and difference.max() <= SYMMETRY_TOLERANCE * abs(matrix).max():
        return (matrix + matrix.T) / 2
    row, column = np.unravel_index(difference.argmax(), matrix.shape)
    raise InputError(
        f"the graph's matrix must be symmetric, but [{row}, {column}] is {matrix[row, column]} "
        f"and [{column}, {row}] is {matrix[column, row]}"
    )
