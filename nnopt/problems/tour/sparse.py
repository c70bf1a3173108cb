"""The Hamiltonian cycle problem: a tour that keeps to the edges of a graph."""

import hashlib
import math
from collections.abc import Hashable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, matrix_metric
from nnopt.problems.base import Solution
from nnopt.problems.tour.checks import check_size
from nnopt.problems.tour.fixed_edges import checked_fixed_edges
from nnopt.problems.tour.problem import TSP
from nnopt.tables.labels import Labels

Pairs = NDArray[np.int64]


@dataclass(eq=False, repr=False)
class SparseTour(TSP):
    """A closed tour in which each link has length 1, and every other edge is forbidden.

    Solving and evaluating use the links alone. `metric` builds a matrix when something else asks.

    Attributes:
        links: The distinct (m, 2) pairs of positions, each with the lower first, in order.
    """

    metric: ClassVar[Metric]  # type: ignore  # No field, so that it can be built on first use.
    links: Pairs = field(kw_only=True)

    @classmethod
    def from_links(cls, labels: Labels, links: Pairs, fixed_edges: Any = None) -> "SparseTour":
        """Build the problem from pairs of valid positions. A fixed edge is a link too."""
        size = len(labels)
        fixed = checked_fixed_edges(fixed_edges, size, directed=False)
        low, high = np.sort(np.r_[links, fixed]).T
        distinct = np.column_stack(np.divmod(np.unique((low * size + high)[low < high]), size))
        problem = cls("EXPLICIT", None, True, True, labels, fixed, links=distinct)  # type: ignore
        problem._checked_ends(closed=True, start=None, end=None)
        return problem

    @cached_property  # type: ignore
    def metric(self) -> Metric:  # type: ignore[override]
        """The same distances as a matrix."""
        check_size(self.size, matrix=True, advice=", and this needs the graph as a matrix")
        matrix = np.full((self.size, self.size), np.inf)
        matrix[tuple(self.links.T)] = matrix[tuple(self.links.T[::-1])] = 1.0
        np.fill_diagonal(matrix, 0.0)
        return matrix_metric(matrix)

    @cached_property
    def placeholder_threshold(self) -> float:
        """No link stands for "no way"."""
        return math.inf

    def with_ends(
        self, closed: bool = True, start: Hashable | None = None, end: Hashable | None = None
    ) -> TSP:
        """Do as `TSP.with_ends` does. An open path becomes a problem with a matrix."""
        first, _ = self._checked_ends(closed, start, end)
        if closed:
            return replace(self, start=first)
        return TSP(**{f.name: getattr(self, f.name) for f in fields(TSP)}).with_ends(
            False, start, end
        )

    def reordered(self, order: NDArray[np.int64]) -> TSP:
        """Return the same problem with the city now at `order[i]` at position i."""
        rank, labels = np.argsort(order), Labels(self.labels.take(order), self.labels.given)
        problem = self.from_links(labels, rank[self.links], rank[self.fixed_edges])
        problem.start = None if self.start is None else int(rank[self.start])
        return problem

    @cached_property
    def _keys(self) -> NDArray[np.int64]:
        return np.append(self.links @ [self.size, 1], self.size**2)  # The last is no link's.

    def _lengths(self, origins: Solution, destinations: Solution) -> NDArray[np.float64]:
        keys = np.minimum(origins, destinations) * self.size + np.maximum(origins, destinations)
        is_link = self._keys[np.searchsorted(self._keys, keys)] == keys
        return np.where(origins == destinations, 0.0, np.where(is_link, 1.0, np.inf))

    @cached_property
    def _content_hash(self) -> str:
        digest = hashlib.sha256(f"HCP {self.size} {self.fixed_edges.tolist()}".encode())
        digest.update(self.links.astype("<i8").tobytes())
        return digest.hexdigest()

    @property
    def kind(self) -> str:
        """The number of links."""
        return f"{len(self.links):,} allowed edges"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name != "metric"})
