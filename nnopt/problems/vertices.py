"""Problems on a plain graph: the largest independent set or clique, and the fewest colours."""

import functools
from collections.abc import Sequence, Set
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.problems.base import Listing, Solution, Violation
from nnopt.problems.binary import BinaryProblem, LabeledProblem, variable_labels
from nnopt.problems.coefficients import matrix_fingerprint
from nnopt.problems.graphs import as_graph
from nnopt.runtime.deferred import sparse

MAX_COLOUR = 2**53  # a float64 holds every whole number up to here


class GraphProblem(LabeledProblem):
    """A question about an undirected graph.

    Attributes:
        adjacency: A sparse matrix with 1 for each edge, in both directions.
        title: The problem's name in summaries.
    """

    title: str

    def __init__(self, graph: Any, *, labels: Any = None) -> None:
        weights, self.labels = as_graph(graph, None, labels)
        self.adjacency = sparse.csr_array(weights != 0, dtype=np.int8)
        self.adjacency.sort_indices()

    @functools.cached_property
    def _fingerprint(self) -> str | None:
        return matrix_fingerprint(self.title, self.adjacency)

    def describe(self) -> str:
        """Return the title, and the numbers of vertices and edges."""
        edges = self.adjacency.nnz // 2
        vertices = "1 vertex" if self.size == 1 else f"{self.size:,} vertices"
        return f"{self.title}, {vertices}, {edges:,} edge{'s' * (edges != 1)}"

    def _fault(self, name: str, pair: Sequence[Any], count: int) -> list[Violation]:
        """Return one violation that names the first of `count` pairs of vertices."""
        more = f", and {count - 1:,} more" if count > 1 else ""
        return [Violation(name, f"{self.labels[pair[0]]!r} and {self.labels[pair[1]]!r}{more}")]


class _VertexSet(GraphProblem, BinaryProblem):
    """Choose the most vertices that a rule allows. A solution has a bit for each vertex."""

    maximize = True
    objective_name = "size"

    def as_solution(self, answer: Any) -> Solution:
        """Convert an answer to an array with a bit for each vertex.

        Args:
            answer: The bits, in order or by label, or the `set` of the chosen labels.

        Raises:
            InputError: A vertex is missing or unknown, or a value is not 0 or 1.
        """
        if isinstance(answer, Set):
            chosen = variable_labels(self.labels).read_names(answer)
            answer = np.bincount(chosen, minlength=self.size)
        return super().as_solution(answer)

    def objective(self, solution: Solution) -> float:
        """Return the number of chosen vertices."""
        return int(solution.sum())

    def listing(self, solution: Solution) -> Listing:
        """Return the chosen vertices."""
        chosen = [self.labels[vertex] for vertex in np.flatnonzero(solution).tolist()]
        return Listing("vertices", chosen, len(chosen))


class IndependentSet(_VertexSet):
    """Choose the most vertices of which no two are joined. A solution has a bit for each.

    Args:
        graph: An undirected networkx graph, or a symmetric array, SciPy sparse matrix or
            DataFrame in which any entry but 0 is an edge. Weights and loops are ignored.
        labels: Names for the rows of a matrix.

    Raises:
        InputError: The graph is directed or not symmetric, or the names do not fit.
    """

    title = "independent set"

    def violations(self, solution: Solution) -> list[Violation]:
        """Return the violation "chosen neighbours" if two chosen vertices are joined."""
        inside = solution * (self.adjacency @ solution)
        if not inside.any():
            return []
        first = np.flatnonzero(inside)[0]
        second = (self.adjacency[[first]].toarray()[0] * solution).argmax()
        return self._fault("chosen neighbours", (first, second), inside.sum() // 2)


class Clique(_VertexSet):
    """Choose the most vertices of which all are joined. A solution has a bit for each.

    The arguments `graph` and `labels`, and the errors, are those of `IndependentSet`.
    """

    title = "clique"

    def violations(self, solution: Solution) -> list[Violation]:
        """Return the violation "missing edge" if two chosen vertices are not joined."""
        missing = solution * (solution.sum() - 1 - self.adjacency @ solution)
        if not missing.any():
            return []
        first = np.flatnonzero(missing)[0]
        unjoined = np.flatnonzero(solution > self.adjacency[[first]].toarray()[0])
        second = unjoined[unjoined != first][0]
        return self._fault("missing edge", (first, second), missing.sum() // 2)


class Coloring(GraphProblem):
    """Give neighbours different colours, and use the fewest. Colours are whole numbers.

    The arguments `graph` and `labels`, and the errors, are those of `IndependentSet`.
    """

    title = "colouring"
    objective_name = "colours"

    def as_solution(self, answer: Any) -> Solution:
        """Convert an answer to an array with each vertex's colour.

        Args:
            answer: The colours in the order of `labels`, or a dict or a Series by label.

        Raises:
            InputError: A vertex is missing or unknown, or a colour is not a whole number from 0.
        """
        colours = self._value_of_each(answer, "colours")
        wrong = np.flatnonzero((colours % 1 != 0) | (colours < 0) | (colours > MAX_COLOUR))
        if len(wrong):
            label, colour = self.labels[wrong[0]], colours[wrong[0]]
            raise InputError(f"the colour of {label!r} must be a whole number from 0, not {colour}")
        return colours.astype(np.int64, copy=False)

    def objective(self, solution: Solution) -> float:
        """Return the number of different colours."""
        return len(np.unique(solution))

    def violations(self, solution: Solution) -> list[Violation]:
        """Return the violation "neighbours of one colour" if an edge joins two such."""
        starts, others = self.adjacency.indptr, self.adjacency.indices
        clashes = np.flatnonzero(solution.repeat(np.diff(starts)) == solution[others])
        if not len(clashes):
            return []
        pair = np.searchsorted(starts, clashes[0], side="right") - 1, others[clashes[0]]
        return self._fault("neighbours of one colour", pair, len(clashes) // 2)
