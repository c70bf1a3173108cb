"""The stages `exact`, for a tiny model, and `proof`: HiGHS, after the method's own search."""

from collections.abc import Callable

import numpy as np

from nnopt.errors import NotApplicable
from nnopt.jobs.exact import bit_terms, exact_stage
from nnopt.jobs.job import PROOFS, Job
from nnopt.models import costs
from nnopt.models.encoders.linear import LinearForm, linearize
from nnopt.models.proofs.checked import CheckedSearch
from nnopt.models.proofs.states import best_states, nearly_feasible
from nnopt.problems.base import Solution
from nnopt.problems.model.problem import ConstraintModel
from nnopt.runtime.costs import CHECKING
from nnopt.runtime.run import StopReason
from nnopt.solvers.exact.bits import best_bits

_MOST_TABLED_CONSTRAINTS = 1000  # A model with more is searched depth first.
_SEARCH_SHARE = 0.3  # Of a time limit, at most, before HiGHS has the rest.


def solve_tiny(job: Job) -> StopReason:
    """Try every setting of a plain model's bits, and search any other model depth first."""
    model = job.problem
    assert isinstance(model, ConstraintModel)
    if model.is_plain and model.constraint_count <= _MOST_TABLED_CONSTRAINTS:
        return exact_stage(_best_bits, job)
    with job.stage("exact", kind="exact") as stage:
        found, finished = best_states(model, should_stop=job.run.should_stop)
        stage.solution = found[0] if len(found) else nearly_feasible(model)
    if not finished:
        return job.run.stop_reason or "time_limit"
    return "optimal" if len(found) else "infeasible"


def _best_bits(model: ConstraintModel) -> tuple[Solution, bool]:
    terms = bit_terms(model.goal.q)
    return best_bits(-terms if model.maximize else terms, model.limits())


def linear_form(model: ConstraintModel) -> LinearForm:
    """Return what HiGHS works on, or refuse a model that has no such form."""
    if (form := linearize(model)) is None:
        raise NotApplicable(
            "prove needs a linear form of the model, which would be too large, "
            "or have numbers too far apart in size"
        )
    return form


def prove_model(job: Job, search: Callable[[], StopReason]) -> StopReason:
    """Search for a solution, and then let HiGHS go on from it to the end."""
    model, run = job.problem, job.run
    assert isinstance(model, ConstraintModel)
    form = linear_form(model)
    program = form.program
    usual = run.budget.effort * costs.usual_model(program.rows.nnz) if run.budget.timed else np.inf
    with run.within(run.budget.share(_SEARCH_SHARE, longest=usual)):
        reason = search()
    if reason in PROOFS or run.should_stop():
        return reason
    with job.stage("proof", kind="exact") as stage:
        start, before = form.lift(job.best) if job.feasible else None, job.best_objective
        budget = run.budget.share(keep=CHECKING)
        proof = CheckedSearch(program, form.check, run, budget, start, lambda: run.report(before))
        outcome = proof.solve()
        if outcome.solution is not None:
            stage.solution = outcome.solution[: model.size].astype(np.int64)
    bound, objective = program.proven(outcome.bound), job.best_objective
    if objective is None and bound == np.inf:
        return "infeasible"
    gap = np.inf if objective is None else form.sense * (objective - form.offset) - bound
    if abs(gap) <= program.resolution():
        return "optimal"
    if gap > 0 and np.isfinite(bound):
        earlier = -np.inf if job.bound is None else form.sense * (job.bound - form.offset)
        job.bound = form.offset + form.sense * max(bound, earlier)
    return "stable" if outcome.finished or budget.left else "time_limit"
