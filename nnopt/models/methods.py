"""The methods `hopfield` and `auto` for constraint models, each as its list of stages."""

from functools import partial

from nnopt.encoders.constrained import encode_model
from nnopt.jobs.hopfield import textbook_methods
from nnopt.jobs.job import Job
from nnopt.jobs.method import Kind, Method
from nnopt.jobs.proofs import Proofs
from nnopt.models import stages
from nnopt.models.encoders.steps import encode_any_model
from nnopt.models.proofs.conflicts import name_conflict
from nnopt.models.proofs.stages import linear_form, prove_model, solve_tiny
from nnopt.models.proofs.states import is_small
from nnopt.models.turns import take_turns
from nnopt.problems.model.problem import ConstraintModel
from nnopt.runtime.run import StopReason
from nnopt.runtime.threads import blas_threads
from nnopt.solvers.annealing.cooling import HopfieldAnnealing


@blas_threads(1)  # BLAS gets only products of vectors here, on which more threads would just spin.
def solve_hopfield(job: Job, settings: HopfieldAnnealing) -> StopReason:
    """The networks, and then the local search. An annealed net's feasible answer mostly stands."""
    encoding = stages.encode(job)
    if reason := stages.hopfield(job, encoding, settings, highs_follows=False):
        return reason
    task = stages.simplify(job, encoding)
    stages.first_solution(task)
    stages.circuit(task)
    stages.local_search(task, task.budget)
    return task.conclude()


@blas_threads(1)
def solve_auto(job: Job, settings: HopfieldAnnealing) -> StopReason:
    """The same, but the local search takes turns with HiGHS, which proves what it can."""
    if not job.provable:
        return solve_hopfield(job, settings)
    encoding = stages.encode(job)
    if reason := stages.hopfield(job, encoding, settings, highs_follows=True):
        return reason
    task = stages.simplify(job, encoding)
    if task.conflicting:
        return "infeasible"
    stages.first_solution(task)
    stages.circuit(task)
    return task.conclude(take_turns(task))  # local-search, halves, neighbourhoods, highs


_method = partial(
    Method, settings=HopfieldAnnealing, encode=lambda model, _: encode_any_model(model)
)
KINDS = (
    Kind(
        ConstraintModel,
        [
            _method("auto", solve=solve_auto),
            _method("hopfield", solve=solve_hopfield),
            *textbook_methods(encode_model),
        ],
        Proofs(ConstraintModel, is_small, solve_tiny, linear_form, prove_model, name_conflict),
    ),
)
