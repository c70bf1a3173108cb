"""Narrowing an infeasible program down to a few rows that cannot hold together."""

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime import costs
from nnopt.runtime.budget import Budget
from nnopt.runtime.highs import solve_program
from nnopt.runtime.programs import LinearProgram
from nnopt.runtime.propagation import tighten
from nnopt.runtime.run import Run

Rows = NDArray[np.intp]

_SHARE_PER_TRY = 0.2  # of what is left of the budget, so that one hard subset does not take it all


def find_conflict(program: LinearProgram, suspects: Rows, run: Run, budget: Budget) -> Rows:
    """Return some of the `suspects` with which a program that is infeasible still is.

    This is Chinneck's deletion filter, on blocks that halve. If the budget lasts, none of the rows
    that it returns can be spared.
    """
    always = np.setdiff1d(np.arange(len(program.lower)), suspects)

    def subset(rows: Rows) -> LinearProgram:
        kept = np.append(rows, always)
        lower, upper, cost = program.lower[kept], program.upper[kept], 0 * program.cost
        return program._replace(cost=cost, rows=program.rows[kept], lower=lower, upper=upper)

    def fails_by_propagation(rows: Rows) -> bool:
        part = subset(rows)
        budget.charge(2 * costs.net_pass(len(part.low), part.rows.nnz))
        return tighten(part.rows, part.lower, part.upper, part.low, part.high).broken >= 0

    def fails(rows: Rows) -> bool:
        return solve_program(subset(rows), run, budget.share(_SHARE_PER_TRY)).bound == np.inf

    # Where propagation shows the conflict, it removes most rows far sooner than HiGHS would.
    propagates = program.whole.all() and fails_by_propagation(suspects)
    for is_infeasible in (fails_by_propagation, fails) if propagates else (fails,):
        block = len(suspects)
        while block > 1:
            block, first = (min(block, len(suspects)) + 1) // 2, 0
            while first < len(suspects) and budget.left:
                rest = np.delete(suspects, slice(first, first + block))
                if is_infeasible(rest):
                    suspects = rest
                else:
                    first += block
    return suspects
