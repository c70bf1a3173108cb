"""The constraint model: an objective over bounded whole numbers, with named constraints."""

from __future__ import annotations

import functools
import hashlib
import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError, NotApplicable, whole_number
from nnopt.problems.base import Solution, Violation
from nnopt.problems.binary import BinaryProblem, variable_labels
from nnopt.problems.coefficients import as_numbers, check_size
from nnopt.problems.model.bounds import finite_bounds, read_bounds, with_implied_bounds
from nnopt.problems.model.objective import Objective
from nnopt.problems.model.products import term_values
from nnopt.problems.model.rows import Stack
from nnopt.problems.model.statements import Statements
from nnopt.problems.model.terms import Products, Terms
from nnopt.problems.qubo import QUBO
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import Judged, Limits

__all__ = ["ConstraintModel", "Limits", "Terms", "Unmet"]

_USUAL_TOLERANCE = 1e-6  # of MIP solvers, up to which a tolerance does not change a fingerprint


class Unmet(NamedTuple):
    """A soft constraint that a solution misses: by how much, and what that costs."""

    name: str
    detail: str
    amount: float
    cost: float

    def __str__(self) -> str:
        return f"{self.name}: {self.detail}, which costs {self.cost:.15g}"


class ConstraintModel(Statements, BinaryProblem):
    """Whole numbers, by default 0 or 1, with an objective and hard or soft constraints.

    Args:
        variables: Their number, or their names.
        minimize: The objective, if any: {u: value, (u, v): value, (u, v, w): value, ...}, in which
            a tuple is a product; a list with a value for each variable; or a matrix Q for x'Qx.
            A Series or a DataFrame goes by its names.
        maximize: The same, for an objective to maximise.
        offset: A constant that is added to the objective.
        bounds: (low, high), each a number, a list, or a dict or a Series by name; or else
            {variable: (low, high)}. A variable that is not named is 0 or 1.

    Attributes:
        low: Each variable's least value.
        high: Each variable's greatest value.
        implied: The bounds as given, if `from_arrays`, a file or a CQM left some open, or None.

    Raises:
        InputError: Both objectives are given, the objective or the bounds do not fit the
            variables, a bound is infinite, or the objective could overflow.

    >>> model = ConstraintModel("abc", maximize={"a": 3, "b": 2, ("a", "c"): 2})
    >>> model.exactly(2, of="abc", name="pair")
    >>> model.limit({"a": 4, "c": 5}, upper=8, name="weight")
    >>> print(*model.violations(np.array([1, 0, 1])))
    weight: the sum is 9, above 8
    """

    objective_digits = 13  # It is often money, in which cents count.

    def __init__(
        self,
        variables: Any,
        *,
        minimize: Any = None,
        maximize: Any = None,
        offset: float = 0,
        bounds: Any = (0, 1),
    ) -> None:
        if isinstance(variables, Integral):
            check_size(whole_number("variables", variables, 1))
            variables = range(variables)
        names = variable_labels(variables)
        self.labels = names.names
        if minimize is not None and maximize is not None:
            raise InputError("give minimize or maximize, not both")
        self.maximize = maximize is not None
        self.low, self.high = finite_bounds(*read_bounds(bounds, names), names)
        self._products = Products(names, self.low, self.high)
        given = maximize if self.maximize else minimize
        self._objective = Objective(given, offset, self.maximize, self._products)
        self._blocks = []

    @classmethod
    def from_arrays(
        cls,
        c: Any,
        A: Any,
        lower: Any = -math.inf,
        upper: Any = math.inf,
        bounds: Any = (0, 1),
        *,
        maximize: bool = False,
        offset: float = 0,
        labels: Any = None,
        names: Any = "row",
        tolerance: Any = None,
    ) -> ConstraintModel:
        """Minimise `c @ x` over whole numbers x, with `lower <= A @ x <= upper`.

        Args:
            c: A value for each variable, or any other objective that the class takes.
            A: A dense or sparse matrix with a row for each constraint.
            lower: The least sum: a number, or one for each row.
            upper: The greatest sum.
            bounds: As the class takes them. An infinite one is replaced by a bound that the rows
                imply, or else by one beyond which the variable is of no further use.
            maximize: Whether to seek the largest value instead.
            offset: A constant that is added to the objective.
            labels: The variables' names. By default a DataFrame's columns, or else 0, 1, ...
            names: A name for all the constraints, or one for each.
            tolerance: As in `limit`.

        Raises:
            InputError: The arrays do not fit each other, or a variable cannot be bounded.

        >>> model = ConstraintModel.from_arrays([-3, -2], [[2, 1]], upper=7, bounds=(0, None))
        >>> model.high.tolist()
        [3, 7]
        """
        if labels is None:
            shape = A.shape if hasattr(A, "shape") else as_numbers("A's entries", A).shape
            labels = getattr(A, "columns", range(shape[-1] if shape else 0))
        variables = variable_labels(labels)
        goal = {"maximize" if maximize else "minimize": c}

        def build(within: Any) -> ConstraintModel:
            model = cls(variables.names, **goal, offset=offset, bounds=within)
            model.limit(A, lower=lower, upper=upper, name=names, tolerance=tolerance)
            return model

        return with_implied_bounds(build, *read_bounds(bounds, variables))

    @property
    def is_plain(self) -> bool:
        """Whether it has only bits, a quadratic objective, and hard linear constraints."""
        rows = self._stack.limits.rows
        bits = not self.low.any() and (self.high == 1).all() and not len(self._objective.columns)
        return bool(bits and not self._stack.soft.any() and rows.indices.max(initial=0) < self.size)

    @property
    def goal(self) -> QUBO:
        """The objective of a plain model. Any other raises `NotApplicable`."""
        self._require_plain()
        return self._objective.quadratic

    def limits(self) -> Limits:
        """Return a plain model's constraints in the order of their calls. Do not change them."""
        self._require_plain()
        limits = self._stack.limits
        return limits._replace(rows=_with_columns(limits.rows, self.size))

    def terms(self) -> Terms:
        """Return any model as one system that is linear in its variables and their products."""
        return self._terms._replace(cost=self._terms.cost.astype(float, copy=False))

    def term_costs(self) -> NDArray[Any]:
        """Return the `cost` of `terms`, but as int64 if the objective's values are integers."""
        return self._terms.cost

    def as_solution(self, answer: Any) -> Solution:
        """Convert an answer to an array of whole numbers, in the order of `labels`.

        Args:
            answer: The values in that order, or a dict or a Series by label.

        Raises:
            InputError: A variable is missing or unknown, or is not whole or within its bounds.
        """
        solution = self._value_of_each(answer, "values")
        wrong = (solution < self.low) | (solution > self.high) | (solution != np.rint(solution))
        if wrong.any():
            at = int(wrong.argmax())
            low, high = self.low[at], self.high[at]
            allowed = f"{low} or {high}" if high - low == 1 else f"whole, from {low} to {high}"
            raise InputError(f"variable {self.labels[at]!r} must be {allowed}, not {solution[at]}")
        return solution.astype(np.int64, copy=False)

    def objective(self, solution: Solution) -> float:
        """Return the objective, worsened by the costs of unmet soft constraints but no hard one."""
        stack = self._stack
        value = self._objective.value(solution, term_values(self._factors, solution))
        if not stack.soft.any():
            return value
        judged, rows = self._missed(solution, soft=True)
        return value + (-1 if self.maximize else 1) * sum(stack.costs(judged.misses, rows))

    def violations(self, solution: Solution) -> list[Violation]:
        """Return one violation for each broken hard constraint, under the constraint's name."""
        judged, rows = self._missed(solution, soft=False)
        return list(map(Violation, self._stack.names(rows), self._stack.details(judged, rows)))

    def fault_count(self, solution: Solution) -> int:
        """Return the number of broken hard constraints."""
        if getattr(self.violations, "__func__", None) is not ConstraintModel.violations:
            return super().fault_count(solution)  # A subclass has rules of its own.
        return len(self._missed(solution, soft=False)[1])

    def unmet(self, solution: Any) -> list[Unmet]:
        """Return the soft constraints that a solution, by position or by name, misses."""
        stack = self._stack
        judged, rows = self._missed(self.as_solution(solution), soft=True)
        words, misses = (stack.names(rows), stack.details(judged, rows)), judged.misses
        return list(map(Unmet, *words, misses[rows].tolist(), stack.costs(misses, rows)))

    def constraint_name(self, row: int) -> str:
        """Return the name of a constraint, by its row in `terms` or `limits`."""
        return self.constraint_names([row])[0]

    def constraint_names(self, rows: Iterable[int] | None = None) -> list[str]:
        """Return the names of some constraints, by default of all."""
        everything = range(len(self._stack.soft))
        return self._stack.names(np.fromiter(everything if rows is None else rows, np.int64))

    def describe(self) -> str:
        """Return the numbers of variables and constraints."""
        soft = np.count_nonzero(self._stack.soft)
        sizes = f"{self.size:,} variables, {self.constraint_count:,} constraints"
        return f"constraint model, {sizes}" + (f" ({soft:,} soft)" if soft else "")

    @property
    def constraint_count(self) -> int:
        """The number of constraints so far."""
        return sum(len(block.lengths) for block in self._blocks)

    @functools.cached_property
    def _stack(self) -> Stack:
        return Stack(self._blocks, len(self._products.reach()))

    @functools.cached_property
    def _factors(self) -> sparse.csr_array:
        return self._products.factors()

    @functools.cached_property
    def _terms(self) -> Terms:
        stack, offset = self._stack, self._objective.quadratic.offset
        factors, cost = self._objective.over_terms(self._factors, self._products.is_bit)
        limits = stack.limits._replace(rows=_with_columns(stack.limits.rows, len(cost)))
        return Terms(factors, cost, offset, *limits, stack.penalty, stack.squared)

    @functools.cached_property
    def _fingerprint(self) -> str | None:
        if type(self) is not ConstraintModel:  # A subclass may ask another question.
            return None
        q = self._objective.quadratic.q
        pairs = q.nnz if sparse.issparse(q) else np.count_nonzero(q)
        if pairs > np.count_nonzero(q.diagonal()) or self._terms.factors.shape[0]:
            return None
        _, cost, offset, rows, lower, upper, tolerance, penalty, squared = self._terms
        digest = hashlib.sha256(f"model {self.maximize} {rows.shape} {offset + 0.0}".encode())
        parts = cost, self.low, self.high, rows.indptr, rows.indices, rows.data, lower, upper
        wide = np.flatnonzero(tolerance > _USUAL_TOLERANCE)
        for part in (*parts, penalty, squared, wide, tolerance[wide]):
            digest.update((part + 0.0).astype("<f8").tobytes())  # The sum makes 0 of -0.
        return digest.hexdigest()

    def _missed(self, solution: Solution, soft: bool) -> tuple[Judged, NDArray[Any]]:
        """Return all rows' sums and misses, and the soft or the hard rows that are missed."""
        judged = self._stack.judge(term_values(self._factors, solution))
        return judged, np.flatnonzero((judged.misses > 0) & (self._stack.soft == soft))

    def _forget(self) -> None:
        for cached in ("_stack", "_factors", "_terms", "_fingerprint"):
            vars(self).pop(cached, None)

    def _require_plain(self) -> None:
        if not self.is_plain:
            raise NotApplicable(
                "this needs a model of bits, with a quadratic objective and hard linear constraints"
            )


def _with_columns(rows: sparse.csr_array, count: int) -> sparse.csr_array:
    """Return the same entries in a matrix of another width."""
    return sparse.csr_array((rows.data, rows.indices, rows.indptr), shape=(rows.shape[0], count))
