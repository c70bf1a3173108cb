"""The constraint model: a quadratic objective over bits, with named linear constraints."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError, whole_number
from nnopt.problems.base import Solution, Violation
from nnopt.problems.binary import BinaryProblem, variable_labels
from nnopt.problems.coefficients import as_numbers, check_size, dict_values, is_dict
from nnopt.problems.qubo import QUBO
from nnopt.runtime.deferred import sparse
from nnopt.tables.frames import columns_in_order, series_as_dict, square_in_order
from nnopt.tables.labels import Labels

RELATIVE_TOLERANCE = 1e-12  # of a row's total weight: the rounding allowed if it is not whole
MAX_WHOLE_WEIGHT = 2**53  # of one call's weights together, so that float64 sums are exact


class Limits(NamedTuple):
    """All of a model's constraints: lower <= rows @ x <= upper, give or take the tolerance."""

    rows: sparse.csr_array
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    tolerance: NDArray[np.float64]


class _Block(NamedTuple):
    """The constraints of one call."""

    name: str
    lengths: NDArray[Any]  # the number of terms in each constraint
    columns: NDArray[Any]  # the variable of each term, constraint after constraint
    weights: NDArray[Any]
    lower: float
    upper: float


class ConstraintModel(BinaryProblem):
    """Bits with a quadratic objective and linear constraints. Penalties are chosen for you.

    Args:
        variables: Their number, or their names.
        minimize: The objective, if any: {u: value, (u, v): value, ...}, a list with a value for
            each variable, or a matrix Q for x'Qx. A Series or a DataFrame goes by its names.
        maximize: The same, for an objective to maximise.
        offset: A constant that is added to the objective.

    Raises:
        InputError: Both objectives are given, or the objective does not fit the variables.

    >>> model = ConstraintModel("abc", maximize={"a": 3, "b": 2, ("a", "c"): 2})
    >>> model.exactly(2, of="abc", name="pair")
    >>> model.limit({"a": 4, "c": 5}, upper=8, name="weight")
    >>> print(*model.violations(np.array([1, 0, 1])))
    weight: the sum is 9, above 8
    """

    def __init__(
        self, variables: Any, *, minimize: Any = None, maximize: Any = None, offset: float = 0
    ) -> None:
        if isinstance(variables, Integral):
            check_size(whole_number("variables", variables, 1))
            variables = range(variables)
        self.labels = variable_labels(variables).names
        if minimize is not None and maximize is not None:
            raise InputError("give minimize or maximize, not both")
        self.maximize = maximize is not None
        q = self._quadratic(maximize if self.maximize else minimize)
        self.goal = QUBO(q, offset, self.maximize, labels=self.labels)
        self._blocks: list[_Block] = []

    def exactly(self, k: int, of: Any, name: str | None = None) -> None:
        """Require that exactly k of some variables are on.

        Args:
            k: The number of variables.
            of: The variables. A 2-D NumPy array gives one constraint for each row.
            name: What violations call the constraint.

        Raises:
            InputError: k is not a whole number, or a variable is unknown or named twice.
        """
        self._count(of, whole_number("k", k), k, name)

    def at_most(self, k: int, of: Any, name: str | None = None) -> None:
        """Require that at most k of some variables are on.

        The arguments and the errors are those of `exactly`.
        """
        self._count(of, -math.inf, whole_number("k", k), name)

    def at_least(self, k: int, of: Any, name: str | None = None) -> None:
        """Require that at least k of some variables are on.

        The arguments and the errors are those of `exactly`.
        """
        self._count(of, whole_number("k", k), math.inf, name)

    def limit(
        self,
        weights: Any,
        *,
        lower: float = -math.inf,
        upper: float = math.inf,
        name: str | None = None,
    ) -> None:
        """Require that a weighted sum of the variables lies within limits.

        Args:
            weights: {variable: weight}, a list with a weight for each variable, or a dense or
                sparse matrix that gives one constraint for each row. A Series or a DataFrame goes
                by its names.
            lower: The least allowed sum.
            upper: The greatest allowed sum.
            name: What violations call the constraint.

        Raises:
            InputError: The weights do not fit the variables, neither limit is finite, or `lower`
                is above `upper`.
        """
        what = "a limit's weights"
        weights = columns_in_order(series_as_dict(weights, self._names), self.labels)
        if is_dict(weights):
            values = dict_values(what, weights)
            self._add(name, [len(values)], self._names.positions(weights), values, lower, upper)
            return
        rows = weights if sparse.issparse(weights) else np.atleast_2d(as_numbers(what, weights))
        if rows.shape[1:] != (self.size,):
            raise InputError(f"{what} must be {self.size:,} a row, not of shape {rows.shape}")
        rows = sparse.csr_array(rows)
        values = as_numbers(what, rows.data)
        self._add(name, np.diff(rows.indptr), rows.indices.copy(), values, lower, upper)

    def limits(self) -> Limits:
        """Return all constraints so far as one sparse system, in the order of their calls."""
        blocks = self._blocks
        counts = [len(block.lengths) for block in blocks]
        starts = np.cumsum(np.concatenate([[0], *(block.lengths for block in blocks)]), dtype=int)
        columns = np.concatenate([starts[:0], *(block.columns for block in blocks)])
        weights = np.concatenate([[], *(block.weights for block in blocks)])
        rows = sparse.csr_array((weights, columns, starts), shape=(sum(counts), self.size))
        lower = np.repeat([float(block.lower) for block in blocks], counts)
        upper = np.repeat([float(block.upper) for block in blocks], counts)
        rows.sum_duplicates()
        row_of = np.repeat(np.arange(len(lower)), np.diff(rows.indptr))
        rounded = np.bincount(row_of, rows.data != np.rint(rows.data), len(lower)) > 0
        rounded |= (lower != np.rint(lower)) | (upper != np.rint(upper))
        totals = np.bincount(row_of, np.abs(rows.data), len(lower))
        return Limits(rows, lower, upper, rounded * RELATIVE_TOLERANCE * totals)

    def objective(self, solution: Solution) -> float:
        """Return the value of the objective, without any penalty for broken constraints."""
        return self.goal.objective(solution)

    def violations(self, solution: Solution) -> list[Violation]:
        """Return one violation for each broken constraint, under the constraint's name."""
        rows, lower, upper, tolerance = self.limits()
        sums = rows @ solution
        ends = np.cumsum([len(block.lengths) for block in self._blocks])
        found = []
        for row in np.flatnonzero((lower - sums > tolerance) | (sums - upper > tolerance)):
            number = np.searchsorted(ends, row, side="right")
            block = self._blocks[number]
            count = len(block.lengths)
            name = block.name if count == 1 else f"{block.name}[{row - ends[number] + count}]"
            side, bound = ("below", lower) if sums[row] < lower[row] else ("above", upper)
            found.append(Violation(name, f"the sum is {sums[row]:.15g}, {side} {bound[row]:.15g}"))
        return found

    def describe(self) -> str:
        """Return the numbers of variables and constraints."""
        return f"constraint model, {self.size:,} variables, {self.constraint_count:,} constraints"

    @property
    def constraint_count(self) -> int:
        """The number of constraints so far."""
        return sum(len(block.lengths) for block in self._blocks)

    @functools.cached_property
    def _names(self) -> Labels:
        return variable_labels(self.labels)

    def _quadratic(self, objective: Any) -> Any:
        """Return an objective in a form that `QUBO` takes."""
        if objective is None:
            return sparse.csr_array((self.size, self.size), dtype=np.int64)
        if sparse.issparse(objective):
            return objective
        objective, _ = square_in_order(series_as_dict(objective, self._names), self.labels)
        if not isinstance(objective, Mapping):
            values = as_numbers("the objective's values", objective)
            return sparse.diags_array(values, dtype=values.dtype) if values.ndim == 1 else values
        q: dict[Any, Any] = {}
        values = dict_values("the objective's values", objective)
        for key, value in zip(objective, values.tolist(), strict=True):
            pair = key if isinstance(key, tuple) and key not in self._names else (key, key)
            q[pair] = q.get(pair, 0) + value
        return q

    def _count(self, variables: Any, lower: float, upper: float, name: str | None) -> None:
        """Add constraints on how many of some variables are on."""
        if getattr(variables, "dtype", None) == np.bool_:
            raise InputError("a constraint takes variables, not a mask; give limit() the mask")
        if isinstance(variables, np.ndarray) and variables.ndim == 2:
            table = self._names.positions(variables.ravel()).reshape(variables.shape)
        else:
            table = self._names.positions(variables)[None]
        if (np.diff(np.sort(table), axis=1) == 0).any():
            raise InputError("a constraint names a variable twice")
        lengths = np.full(len(table), table.shape[1])
        self._add(name, lengths, table.ravel(), np.ones(table.size), lower, upper)

    def _add(
        self, name: str | None, lengths: Any, columns: Any, weights: Any, lower: Any, upper: Any
    ) -> None:
        name = f"constraint {len(self._blocks)}" if name is None else str(name)
        numbers = isinstance(lower, Real) and isinstance(upper, Real)
        if not (numbers and lower <= upper and (math.isfinite(lower) or math.isfinite(upper))):
            raise InputError(f"{name} needs a finite lower or upper limit, with lower <= upper")
        if weights.dtype.kind == "i" and np.abs(weights).sum() > MAX_WHOLE_WEIGHT:
            raise InputError(f"the weights of {name} add up past 2^53; give them as floats")
        self._blocks.append(_Block(name, lengths, columns, weights, lower, upper))
