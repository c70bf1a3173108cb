"""Quadratic unconstrained binary optimisation."""

import functools
from typing import Any

from nnopt.problems.base import Solution
from nnopt.problems.binary import BinaryProblem, variable_labels
from nnopt.problems.coefficients import (
    as_matrix,
    as_number,
    from_pairs,
    is_dict,
    matrix_fingerprint,
    ordered_labels,
    pair_members,
)
from nnopt.tables.frames import square_in_order


class QUBO(BinaryProblem):
    """Minimise, or maximise, x'Qx + offset over x in {0, 1}.

    Args:
        q: An array, a SciPy sparse matrix, {(u, v): value}, or a DataFrame, whose rows and columns
            are joined by name. Every entry counts, so Q may be triangular, symmetric or neither.
        offset: A constant that is added to the objective.
        maximize: Whether to seek the largest value.
        labels: The variables' names, in order. By default 0, 1, ... for a matrix, and for a dict
            its own: ascending if they are whole numbers, else as they first appear.

    Raises:
        InputError: Q is not square, an entry is not a finite number, or the names do not fit.

    >>> QUBO({("a", "a"): 1, ("a", "b"): -3}).labels
    ['a', 'b']
    """

    def __init__(
        self, q: Any, offset: float = 0, maximize: bool = False, *, labels: Any = None
    ) -> None:
        what = "Q's entries"
        if is_dict(q):
            names = variable_labels(
                ordered_labels(pair_members("Q", q)) if labels is None else labels
            )
            self.q = from_pairs(what, q, names)
        else:
            q, labels = square_in_order(q, labels, "Q")
            self.q = as_matrix(what, q)
            names = variable_labels(labels, self.q.shape[0])
        self.labels = names.names
        self.offset = as_number("offset", offset)
        self.maximize = bool(maximize)
        self.objective_name = "value" if maximize else "energy"

    def objective(self, solution: Solution) -> float:
        """Return x'Qx + offset for the bits x of a solution."""
        return (solution * (self.q @ solution)).sum().item() + self.offset

    @functools.cached_property
    def _fingerprint(self) -> str | None:
        kind = f"QUBO {'max' if self.maximize else 'min'} {float(self.offset) + 0.0}"
        return matrix_fingerprint(kind, self.q)
