"""The stage `exact`, by which `auto` solves tiny problems in a few milliseconds.

It reads the problem's own data, never a net.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.jobs.job import Job
from nnopt.jobs.proofs import Proofs
from nnopt.problems.base import Problem, Solution
from nnopt.problems.coefficients import Matrix
from nnopt.runtime.deferred import sparse
from nnopt.runtime.run import StopReason

# Returns a best solution and True, or an infeasible one and False if there is no other.
Enumeration = Callable[[Any], tuple[Solution, bool]]

MOST_BITS = 20
BOTH_ON = np.array([[0, 0], [0, 1]])


def exact_stage(best_of: Enumeration, job: Job) -> StopReason:
    """Run the stage."""
    with job.stage("exact", kind="exact") as stage:
        stage.solution, feasible = best_of(job.problem)
    return "optimal" if feasible else "infeasible"


def tiny_proofs(kind: type[Problem], most: int, best_of: Enumeration, **others: Any) -> Proofs:
    """Return the `Proofs` that run the stage on problems whose size is at `most` this."""
    return Proofs(
        kind, lambda problem: problem.size <= most, partial(exact_stage, best_of), **others
    )


def bit_terms(matrix: Matrix, factors: NDArray[np.int64] = BOTH_ON) -> NDArray[Any]:
    """Return a quadratic cost in the form that `best_bits` takes.

    `factors` holds what a coefficient is multiplied by, for each value of its two bits.
    """
    dense = matrix.toarray() if sparse.issparse(matrix) else matrix
    return dense[:, None, :, None] * factors[:, None, :]
