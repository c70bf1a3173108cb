"""Linear programs over whole numbers, and what any duals prove about them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import LARGEST_EXACT

TOLERANCE = 1e-6  # HiGHS's own, on costs and on rows
_ROUNDING = 1e-12  # of the sizes of a bound's terms: given away, so that the bound stays valid


class LinearProgram(NamedTuple):
    """Minimise `cost @ x` with `lower <= rows @ x <= upper` and `low <= x <= high`.

    Attributes:
        whole: whether each variable must be a whole number.
        integral: whether each is one in a best solution anyway, as a product of whole numbers is.
    """

    cost: Floats
    rows: sparse.csr_array
    lower: Floats
    upper: Floats
    low: Floats
    high: Floats
    whole: NDArray[np.bool_]
    integral: NDArray[np.bool_] | None = None

    def cost_step(self) -> float:
        """Return a number of which every solution's cost is a multiple, or 0 if none is plain."""
        cost = self.cost
        fractional = (cost != np.rint(cost)).any() or cost[~self.whole].any()
        if fractional or abs(cost).max() > LARGEST_EXACT:
            return 0.0
        return float(np.gcd.reduce(cost.astype(np.int64))) or 1.0

    def resolution(self) -> float:
        """Return how near to a bound a cost must be, to count as optimal."""
        return self.cost_step() / 2 or TOLERANCE * abs(self.cost[self.cost != 0]).min(initial=1.0)

    def proven(self, bound: float) -> float:
        """Return the least cost that a solution can have, given a bound from a search in floats."""
        if not (step := self.cost_step()):
            return bound
        blurred = LARGEST_EXACT < abs(bound) < np.inf
        return rounded_up(bound - (_ROUNDING * abs(bound) if blurred else TOLERANCE), step)

    def dual_bound(self, duals: Floats) -> tuple[float, Floats]:
        """Return a cost that no solution is below, and each variable's reduced cost.

        It is Lagrange's bound, which holds for any duals, however they were found. A positive dual
        prices a row's lower limit, and a negative one its upper limit.
        """
        limits = np.where(duals > 0, self.lower, self.upper)
        duals, limits = (np.where(np.isfinite(limits), part, 0.0) for part in (duals, limits))
        reduced = self.cost - duals @ self.rows
        doubt = _ROUNDING * (abs(self.cost) + abs(duals) @ abs(self.rows))
        least = np.minimum(*(reduced * end - doubt * abs(end) for end in (self.low, self.high)))
        return float(duals @ limits - _ROUNDING * abs(duals) @ abs(limits) + least.sum()), reduced

    def of_rows(self, kept: NDArray[Any]) -> LinearProgram:
        """Return the program with only some of its rows, given as numbers or as a mask."""
        return self._replace(rows=self.rows[kept], lower=self.lower[kept], upper=self.upper[kept])

    def without_fixed(self) -> tuple[LinearProgram, NDArray[np.intp]]:
        """Return the program of the variables that are not fixed, and which those are.

        Rows that then cannot be missed are left out too.
        """
        free = np.flatnonzero(self.low < self.high)
        held = self.rows @ np.where(self.low < self.high, 0.0, self.low)
        rows, low, high = self.rows[:, free], self.low[free], self.high[free]
        limits = self.lower - held, self.upper - held
        part = LinearProgram(self.cost[free], rows, *limits, low, high, self.whole[free])
        ends = rows.data * low[rows.indices], rows.data * high[rows.indices]
        least, most = row_totals(rows, np.minimum(*ends)), row_totals(rows, np.maximum(*ends))
        return part.of_rows(np.flatnonzero((least < part.lower) | (most > part.upper))), free


def entry_rows(rows: sparse.csr_array) -> NDArray[np.intp]:
    """Return the row of each entry."""
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def row_totals(rows: sparse.csr_array, amounts: NDArray[Any]) -> Floats:
    """Return each row's total of the amounts, of which there is one for each entry."""
    return np.bincount(entry_rows(rows), amounts, rows.shape[0]).astype(float, copy=False)


def rounded_up(bound: float, step: float) -> float:
    """Return the least multiple of `step` at or above a bound, or the bound if `step` is 0."""
    return float(step * np.ceil(bound / step)) + 0.0 if step else bound
