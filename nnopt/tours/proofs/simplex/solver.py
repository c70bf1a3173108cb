"""One linear program under the dual simplex method, from any basis.

Nothing here is trusted: a caller that needs a proof derives it from the duals.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats
from nnopt.runtime.buckets import count_buckets, next_place
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import ARRAY_STEP
from nnopt.runtime.jit import kernel
from nnopt.tours import costs
from nnopt.tours.proofs.simplex.elimination import Sparse, factorise, new_active
from nnopt.tours.proofs.simplex.factors import MOST_UPDATES, STEPS, UPDATES, new_factors
from nnopt.tours.proofs.simplex.pivots import (
    INFEASIBLE,
    UNFINISHED,
    Scratch,
    Variables,
    pivot,
    refresh,
)

_MOST_PIVOTS = 50  # For each row. A solve that takes more is taken to cycle.


class Simplex:
    """The program, whose `state` the caller fills with costs, bounds, values and weights.

    Args:
        rows: the matrix. Its last columns are minus the identity, for the slack variables.
        basic: which variables to begin with. Any choice will do.
        tolerance: on reduced costs.
        budget: is charged the work.
    """

    def __init__(
        self, rows: Sparse, basic: NDArray[np.bool_], tolerance: float, budget: Budget
    ) -> None:
        height, width, entries = len(rows.start) - 1, len(basic), int(rows.start[-1])
        self._rows, self._tolerance, self._budget = rows, tolerance, budget
        self._columns = transposed(rows, width)
        self._table = np.zeros((len(Variables._fields), width))
        self.state, self.basic = Variables(*self._table), basic
        self._heads = np.empty(height, np.uint32)
        self._scratch = Scratch(
            np.empty(height), np.empty(width), np.empty((3, height)), np.empty(width + 1, np.uint32)
        )
        self._reserve(4 * entries + width)

    @property
    def objective(self) -> float:
        """The cost of the present values, which rises to the optimum."""
        return float((self.state.cost * self.state.value).sum())

    @property
    def duals(self) -> Floats:
        """The price of each row."""
        slacks = slice(-len(self._heads), None)
        return self.state.reduced[slacks] - self.state.cost[slacks]

    def solve(self, cutoff: float) -> int:
        """Pivot until the objective is optimal or passes `cutoff`, and return `pivot`'s status.

        It is UNFINISHED if the budget ends, or if the method cycles.
        """
        status = UNFINISHED
        for _ in range(_MOST_PIVOTS * len(self._heads) // MOST_UPDATES + _MOST_PIVOTS):
            self.factorise()
            status = self._pivot(cutoff, MOST_UPDATES)
            self.basic[:] = False
            self.basic[self._heads] = True
            if status != UNFINISHED or not self._budget.left:
                break
        return status

    def factorise(self) -> None:
        """Factorise the basis afresh, and compute the state from it."""
        while not factorise(self._rows, self.basic, self._heads, self._active, self._factors):
            self._reserve(2 * len(self._active.values))
        parts = self._heads, self.state, self._factors, self._scratch
        refresh(self._rows, self.basic, *parts, self._tolerance)
        self._budget.charge(costs.FACTORISING * self._pivot_work())

    def probe(self, variable: int, low: float, high: float, cutoff: float, pivots: int) -> float:
        """Return the objective after a few pivots with other bounds on a basic variable.

        All is then put back as it was. Call `factorise` before the first probe.
        """
        if not self._budget.left:
            return self.objective
        table, heads = self._table.copy(), self._heads.copy()
        self.state.low[variable], self.state.high[variable] = low, high
        infeasible = self._pivot(cutoff, min(pivots, MOST_UPDATES)) == INFEASIBLE
        objective = cutoff if infeasible else min(self.objective, cutoff)
        self._table[:], self._heads[:], self._factors.counts[UPDATES] = table, heads, 0
        return objective

    def _pivot(self, cutoff: float, most: int) -> int:
        parts = self._heads, self.state, self._factors, self._scratch
        status, count = pivot(self._rows, self._columns, *parts, self._tolerance, cutoff, most)
        self._budget.charge(count * self._pivot_work() + ARRAY_STEP)
        return int(status)

    def _pivot_work(self) -> float:
        return costs.pivot(len(self._heads), len(self.basic), int(self._factors.counts[STEPS]))

    def _reserve(self, room: int) -> None:
        self._active = new_active(len(self._heads), len(self.basic), room)
        self._factors = new_factors(len(self._heads), room)


def transposed(rows: Sparse, width: int) -> Sparse:
    """Return a matrix by columns."""
    entries = int(rows.start[-1])
    columns = Sparse(np.empty(width + 2, "u4"), np.empty(entries, "u4"), np.empty(entries))
    _transpose(rows, columns)
    return columns


@kernel
def _transpose(rows: Sparse, columns: Sparse) -> None:
    """Fill in `columns`, whose `start` has an entry to spare."""
    count_buckets(rows.indices[: len(columns.indices)], columns.start)
    for row in range(len(rows.start) - 1):
        for entry in range(rows.start[row], rows.start[row + 1]):
            slot = next_place(columns.start, rows.indices[entry])
            columns.indices[slot], columns.value[slot] = row, rows.value[entry]
