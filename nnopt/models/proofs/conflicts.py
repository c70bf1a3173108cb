"""Narrowing an infeasible program down to a few rows that cannot hold together."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nnopt.models import costs
from nnopt.models.proofs.checked import solve_checked
from nnopt.problems.model.propagation import tighten
from nnopt.runtime.budget import Budget
from nnopt.runtime.programs import Floats, LinearProgram
from nnopt.runtime.run import Run

Rows = NDArray[np.intp]

_SHARE_PER_TRY = 0.2  # of what is left of the budget, so that one hard subset does not take it all


def find_conflict(
    program: LinearProgram,
    suspects: Rows,
    check: Callable[[Rows, Floats], Floats | None],
    covers: Callable[[Rows], bool],
    run: Run,
    budget: Budget,
) -> Rows:
    """Return some of the `suspects` with which a program that is infeasible still is.

    This is Chinneck's deletion filter, on blocks that halve. If the budget lasts, none of the rows
    that it returns can be spared.

    Args:
        check: a `Check` of values against some of the suspects.
        covers: whether the program's bounds hold every solution of some of the suspects.
    """
    always = np.setdiff1d(np.arange(len(program.lower)), suspects)

    def subset(rows: Rows) -> LinearProgram:
        return program.of_rows(np.append(rows, always))._replace(cost=0 * program.cost)

    def fails_by_propagation(rows: Rows) -> bool:
        part = subset(rows)
        budget.charge(2 * costs.net_pass(len(part.low), part.rows.nnz))
        return tighten(part.rows, part.lower, part.upper, part.low, part.high).broken >= 0

    def fails(rows: Rows) -> bool:
        share = budget.share(_SHARE_PER_TRY)
        return solve_checked(subset(rows), partial(check, rows), run, share).bound == np.inf

    # Where propagation shows the conflict, it removes most rows far sooner than HiGHS would.
    propagates = program.whole.all() and fails_by_propagation(suspects)
    for is_infeasible in (fails_by_propagation, fails) if propagates else (fails,):
        block = len(suspects)
        while block > 1:
            block, first = (min(block, len(suspects)) + 1) // 2, 0
            while first < len(suspects) and budget.left:
                rest = np.delete(suspects, slice(first, first + block))
                if covers(rest) and is_infeasible(rest):
                    suspects = rest
                else:
                    first += block
    return suspects
