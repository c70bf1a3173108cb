"""Maximum cut."""

import functools
from typing import Any

from nnopt.problems.base import Solution
from nnopt.problems.binary import BinaryProblem
from nnopt.problems.coefficients import matrix_fingerprint
from nnopt.problems.graphs import as_graph


class MaxCut(BinaryProblem):
    """Put each vertex on side 0 or 1, so that the edges between the sides weigh the most.

    Args:
        graph: An undirected networkx graph, or a symmetric array, SciPy sparse matrix or
            DataFrame. A DataFrame's rows and columns are joined by name.
        weight: The edge attribute of a networkx graph. An edge without it weighs 1.
        labels: Names for the rows of a matrix.

    Raises:
        InputError: The graph is directed or not symmetric, a weight is not a finite number, or
            no edge has the attribute that `weight` names.
    """

    maximize = True
    objective_name = "cut"

    def __init__(self, graph: Any, weight: str | None = "weight", *, labels: Any = None) -> None:
        self.adjacency, self.labels = as_graph(graph, weight, labels)

    def objective(self, solution: Solution) -> float:
        """Return the weight of the edges between the two sides."""
        return (solution * (self.adjacency @ (1 - solution))).sum().item()

    @functools.cached_property
    def _fingerprint(self) -> str | None:
        return matrix_fingerprint("MaxCut", self.adjacency)

    def describe(self) -> str:
        """Return "max-cut" and the number of vertices."""
        return f"max-cut, {self.size:,} vertices"
