"""The stage `conflict`, which follows a proof that a constraint model is infeasible."""

import numpy as np

from nnopt.encoders.linear import linearize
from nnopt.pipeline.job import Job
from nnopt.problems.constrained import ConstraintModel
from nnopt.proofs.conflicts import find_conflict
from nnopt.runtime import costs
from nnopt.runtime.programs import LinearProgram

_WIDE = 1e9  # This stands for a bound that the user left open.


def name_conflict(job: Job) -> None:
    """Find a few constraints that cannot hold together."""
    model, run = job.problem, job.run
    assert isinstance(model, ConstraintModel)
    with job.stage("conflict", kind="exact"):
        rows = np.flatnonzero(model.terms().penalty == np.inf)
        if program := _hard_part(model):
            budget = run.budget.share(usual=costs.usual_model(program.rows.nnz))
            rows = find_conflict(program, rows, run, budget)
        job.conflict = tuple(map(model.constraint_name, rows.tolist()))


def _hard_part(model: ConstraintModel) -> LinearProgram | None:
    """Return a program whose first rows are the model's, and which is feasible just when it is."""
    terms, size = model.terms(), model.size
    if terms.rows[terms.penalty == np.inf][:, size:].nnz:
        form = linearize(model)
        return None if form is None else form.program
    low, high = model.low.astype(float), model.high.astype(float)
    if model.implied:  # A bound that follows from some rows must not stand in for them.
        low = np.where(np.isinf(model.implied.low), np.minimum(low, -_WIDE), low)
        high = np.where(np.isinf(model.implied.high), np.maximum(high, _WIDE), high)
    rows, whole = terms.rows[:, :size], np.ones(size, bool)
    return LinearProgram(np.zeros(size), rows, *terms.hard_limits(), low, high, whole)
