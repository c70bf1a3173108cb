"""Quadratic unconstrained binary optimisation."""

import functools
from collections.abc import Mapping
from typing import Any

from nnopt.problems.base import Solution
from nnopt.problems.binary import BinaryProblem, as_labels
from nnopt.problems.coefficients import (
    as_matrix,
    as_number,
    from_pairs,
    matrix_fingerprint,
    ordered_labels,
    pair_members,
)
from nnopt.tables.frames import square_in_order


class QUBO(BinaryProblem):
    """Minimise, or maximise, x'Qx + offset over x in {0, 1}.

    Args:
        q: an array, a SciPy sparse matrix or {(u, v): value}. Every entry counts, so Q may be
            triangular, symmetric or neither.
        labels: the variables' names, in order. By default 0, 1, ... for a matrix, and for a dict
            its own: ascending if they are whole numbers, else as they first appear.

    >>> QUBO({("a", "a"): 1, ("a", "b"): -3}).labels
    ['a', 'b']
    """

    def __init__(
        self, q: Any, offset: float = 0, maximize: bool = False, *, labels: Any = None
    ) -> None:
        name = "Q's entries"
        if isinstance(q, Mapping) and not hasattr(q, "tocoo"):  # SciPy's DOK is a dict too
            found = ordered_labels(pair_members("Q", q)) if labels is None else labels
            self.labels = as_labels(found)
            self.q = from_pairs(name, q, self.labels)
        else:
            q, labels = square_in_order(q, labels)
            self.q = as_matrix(name, q)
            self.labels = as_labels(labels, self.q.shape[0])
        self.offset = as_number("offset", offset)
        self.maximize = bool(maximize)
        self.objective_name = "value" if maximize else "energy"

    def objective(self, solution: Solution) -> float:
        return (solution * (self.q @ solution)).sum().item() + self.offset

    def fingerprint(self) -> str | None:
        return self._fingerprint

    @functools.cached_property
    def _fingerprint(self) -> str | None:
        kind = f"QUBO {'max' if self.maximize else 'min'} {float(self.offset) + 0.0}"
        return matrix_fingerprint(kind, self.q)
