"""The stage `conflict`, which follows a proof that a constraint model is infeasible."""

from functools import partial

import numpy as np

from nnopt.jobs.job import Job
from nnopt.models import costs
from nnopt.models.encoders.linear import linearize, widest_limits
from nnopt.models.proofs.conflicts import Rows, find_conflict
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.model.products import term_values
from nnopt.problems.model.propagation import tighten
from nnopt.runtime.feasibility import System, judge_rows
from nnopt.runtime.programs import Floats, LinearProgram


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
