"""The stage `conflict`: a few rows of an infeasible model that cannot hold together."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nnopt.jobs.job import Job
from nnopt.models import costs
from nnopt.models.encoders.linear import linearize, widest_limits
from nnopt.models.proofs.checked import CheckedSearch
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.model.products import term_values
from nnopt.problems.model.propagation import tighten
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.feasibility import System, judge_rows
from nnopt.runtime.programs import LinearProgram
from nnopt.runtime.run import Run

Rows = NDArray[np.intp]

_SHARE_PER_TRY = 0.2  # of what is left of the budget, so that one hard subset does not take it all


def name_conflict(job: Job) -> None:
    """Find a few constraints that cannot hold together."""
    model, run = job.problem, job.run
    assert isinstance(model, ConstraintModel)
    with job.stage("conflict", kind="exact"):
        terms = model.terms()
        rows = np.flatnonzero(terms.penalty == np.inf)
        system = System.of(terms.rows, terms.lower, terms.upper, terms.tolerance)

        def check(some: Rows, values: Floats) -> Floats | None:
            misses = judge_rows(system, term_values(terms.factors, values[: model.size])).misses
            return None if misses[some].any() else values

        if program := _hard_part(model):
            budget = run.budget.share(usual=costs.usual_model(program.rows.nnz))
            rows = find_conflict(
                program, rows, check, partial(_covers, model, program), run, budget
            )
        job.conflict = tuple(map(model.constraint_name, rows.tolist()))


def _hard_part(model: ConstraintModel) -> LinearProgram | None:
    """Return a program whose first rows are the model's, and which is feasible just when it is."""
    terms, size = model.terms(), model.size
    if terms.rows[terms.penalty == np.inf][:, size:].nnz:
        form = linearize(model)
        return None if form is None else form.program
    # A bound that follows from some rows must not stand in for them.
    bounds = model.implied or model
    low, high = bounds.low.astype(float), bounds.high.astype(float)
    lower, upper = np.where(terms.penalty == np.inf, widest_limits(terms), [[-np.inf], [np.inf]])
    rows, whole = terms.rows[:, :size], np.ones(size, bool)
    return LinearProgram(np.zeros(size), rows, lower, upper, low, high, whole)


def _covers(model: ConstraintModel, program: LinearProgram, some: Rows) -> bool:
    """Whether some rows imply the bounds which products needed, but the user left open."""
    given, size = model.implied, model.size
    low, high = program.low[:size], program.high[:size]
    if given is None or ((low <= given.low) & (given.high <= high)).all():
        return True
    terms = model.terms()
    rows, (lower, upper) = terms.rows[some], terms.hard_limits()
    linear = some[np.diff(rows[:, size:].indptr) == 0]
    limits = lower[linear], upper[linear]
    least, most, broken = tighten(terms.rows[linear][:, :size], *limits, given.low, given.high)
    used = np.append(rows[:, :size].indices, terms.factors[rows[:, size:].indices].indices)
    return broken >= 0 or bool(((low <= least) & (most <= high))[used].all())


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
        return CheckedSearch(subset(rows), partial(check, rows), run, share).solve().bound == np.inf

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
