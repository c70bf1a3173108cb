"""The stage `exact` for a tiny constraint model."""

from nnopt.jobs.exact import bit_terms, exact_stage
from nnopt.jobs.job import Job
from nnopt.models.proofs.states import best_states, nearly_feasible
from nnopt.problems.base import Solution
from nnopt.problems.model.problem import ConstraintModel
from nnopt.runtime.run import StopReason
from nnopt.solvers.exact.bits import best_bits

_MOST_TABLED_CONSTRAINTS = 1000  # A model with more is searched depth first.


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
