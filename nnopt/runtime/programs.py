"""Linear programs over whole numbers, and what any duals prove about them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.deferred import sparse

Floats = NDArray[np.float64]

TOLERANCE = 1e-6  # HiGHS's own, on costs and on rows
_ROUNDING = 1e-12  # of the sizes of a bound's terms: given away, so that the bound stays valid


class LinearProgram(NamedTuple):
    """Minimise `cost @ x` with `lower <= rows @ x <= upper` and `low <= x <= high`.

    Attributes:
        whole: whether each variable must be a whole number.
    """

    cost: Floats
    rows: sparse.csr_array
    lower: Floats
    upper: Floats
    low: Floats
    high: Floats
    whole: NDArray[np.bool_]

    def cost_step(self) -> float:
        """Return a number of which every solution's cost is a multiple, or 0 if none is plain."""
        cost = self.cost
        if (cost != np.rint(cost)).any() or cost[~self.whole].any() or abs(cost).max() > 2**53:
            return 0.0
        return float(np.gcd.reduce(cost.astype(np.int64))) or 1.0

    def resolution(self) -> float:
        """Return how near to a bound a cost must be, to count as optimal."""
        return self.cost_step() / 2 or TOLERANCE * abs(self.cost[self.cost != 0]).min(initial=1.0)

    def dual_bound(self, duals: Floats) -> tuple[float, Floats]:
        """Return a cost that no solution is below, and each variable's reduced cost.

        It is Lagrange's bound, which holds for any duals, however they were found. A positive dual
        prices a row's lower limit, and a negative one its upper limit.
        """
        limits = np.where(duals > 0, self.lower, self.upper)
        duals, limits = (np.where(np.isfinite(limits), part, 0.0) for part in (duals, limits))
        reduced = self.cost - duals @ self.rows
        ends = np.where(reduced > 0, self.low, self.high)
        size = abs(duals) @ abs(limits) + (abs(self.cost) + abs(reduced)) @ abs(ends)
        return float(duals @ limits + reduced @ ends - _ROUNDING * size), reduced

    def without_fixed(self) -> tuple[LinearProgram, NDArray[np.intp]]:
        """Return the program of the variables that are not fixed, and which those are.

        Rows that then cannot be missed are left out too.
        """
        free = np.flatnonzero(self.low < self.high)
        held = self.rows @ np.where(self.low < self.high, 0.0, self.low)
        rows, low, high = self.rows[:, free], self.low[free], self.high[free]
        middle, radius = held + rows @ (low + high) / 2, abs(rows) @ (high - low) / 2
        kept = np.flatnonzero((middle - radius < self.lower) | (middle + radius > self.upper))
        limits = (self.lower - held)[kept], (self.upper - held)[kept]
        return LinearProgram(
            self.cost[free], rows[kept], *limits, low, high, self.whole[free]
        ), free


def rounded_up(bound: float, step: float) -> float:
    """Return the least multiple of `step` at or above a bound, or the bound if `step` is 0."""
    return float(step * np.ceil(bound / step)) + 0.0 if step else bound
