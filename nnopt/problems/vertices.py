"""Problems on a plain graph: the largest independent set or clique, and the fewest colours."""

import functools
from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from scipy import sparse

from nnopt.errors import InputError
from nnopt.problems.base import Problem, Solution, Violation
from nnopt.problems.binary import BinaryProblem, in_label_order
from nnopt.problems.coefficients import as_numbers, index_of, matrix_fingerprint, positions
from nnopt.problems.graphs import as_graph
from nnopt.tables.frames import series_as_dict


class GraphProblem(Problem):
    """A question about an undirected graph. Weights and loops are ignored."""

    title: str

    def __init__(self, graph: Any, *, labels: Any = None) -> None:
        """
        Args:
            graph: a networkx graph, or a symmetric array or SciPy sparse matrix in which any
                entry but 0 is an edge.
            labels: names for the rows of a matrix.
        """
        weights, self.labels = as_graph(graph, None, labels)
        self.adjacency = sparse.csr_array(weights != 0, dtype=np.int8)
        self.adjacency.sort_indices()

    @property
    def size(self) -> int:
        return len(self.labels)

    def fingerprint(self) -> str | None:
        return self._fingerprint

    @functools.cached_property
    def _fingerprint(self) -> str | None:
        return matrix_fingerprint(self.title, self.adjacency)

    def describe(self) -> str:
        edges = self.adjacency.nnz // 2
        vertices = "1 vertex" if self.size == 1 else f"{self.size:,} vertices"
        return f"{self.title}, {vertices}, {edges:,} edge{'s' * (edges != 1)}"

    def _fault(self, name: str, pair: Sequence[Any], count: int) -> list[Violation]:
        """One violation that names the first of `count` pairs of vertices."""
        more = f", and {count - 1:,} more" if count > 1 else ""
        return [Violation(name, f"{self.labels[pair[0]]!r} and {self.labels[pair[1]]!r}{more}")]


class _VertexSet(GraphProblem, BinaryProblem):
    maximize = True
    objective_name = "size"

    def as_solution(self, answer: Any) -> Solution:
        """Takes a bit for each vertex, in order or by label, or the `set` of the chosen labels."""
        if isinstance(answer, Set):
            answer = np.bincount(positions(answer, index_of(self.labels)), minlength=self.size)
        return super().as_solution(answer)

    def objective(self, solution: Solution) -> float:
        return int(solution.sum())


class IndependentSet(_VertexSet):
    """Choose the most vertices of which no two are joined. A solution has a bit for each."""

    title = "independent set"

    def violations(self, solution: Solution) -> list[Violation]:
        inside = solution * (self.adjacency @ solution)
        if not inside.any():
            return []
        first = np.flatnonzero(inside)[0]
        second = (self.adjacency[[first]].toarray()[0] * solution).argmax()
        return self._fault("chosen neighbours", (first, second), inside.sum() // 2)


class Clique(_VertexSet):
    """Choose the most vertices of which all are joined. A solution has a bit for each."""

    title = "clique"

    def violations(self, solution: Solution) -> list[Violation]:
        missing = solution * (solution.sum() - 1 - self.adjacency @ solution)
        if not missing.any():
            return []
        first = np.flatnonzero(missing)[0]
        strangers = np.flatnonzero(solution > self.adjacency[[first]].toarray()[0])
        return self._fault(
            "missing edge", (first, strangers[strangers != first][0]), missing.sum() // 2
        )


class Coloring(GraphProblem):
    """Give neighbours different colours, and use the fewest. Colours are whole numbers."""

    title = "colouring"
    objective_name = "colours"

    def as_solution(self, answer: Any) -> Solution:
        """Takes the colours in the order of `labels`, or a dict by label."""
        if isinstance(answer := series_as_dict(answer), Mapping):
            answer = in_label_order(answer, self.labels)
        colours = as_numbers("a solution's colours", answer)
        if colours.shape != (self.size,):
            found = len(colours) if colours.ndim == 1 else f"shape {colours.shape}"
            raise InputError(f"a solution must hold {self.size:,} colours, not {found}")
        for place in np.flatnonzero((colours % 1 != 0) | (colours < 0) | (colours > 2**53))[:1]:
            label, colour = self.labels[place], colours[place]
            raise InputError(f"the colour of {label!r} must be a whole number from 0, not {colour}")
        return colours.astype(np.int64, copy=False)

    def objective(self, solution: Solution) -> float:
        return len(np.unique(solution))

    def violations(self, solution: Solution) -> list[Violation]:
        starts, others = self.adjacency.indptr, self.adjacency.indices
        clashes = np.flatnonzero(solution.repeat(np.diff(starts)) == solution[others])
        if not len(clashes):
            return []
        pair = np.searchsorted(starts, clashes[0], side="right") - 1, others[clashes[0]]
        return self._fault("neighbours of one colour", pair, len(clashes) // 2)

    def variable_names(self) -> Sequence[Hashable]:
        return self.labels

    def labeled(self, solution: Solution) -> Any:
        return dict(zip(self.labels, solution.tolist(), strict=True))
