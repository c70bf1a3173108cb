"""The stage `exact`, by which `auto` solves tiny problems of every kind.

It reads the problem's own data, never a net.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.one_way import allowed_lengths, solution_of_cycle
from nnopt.encoders.repair import canonical, repaired
from nnopt.pipeline.job import Job
from nnopt.problems.base import Problem, Solution
from nnopt.problems.coefficients import Matrix, without_diagonal
from nnopt.problems.constrained import ConstraintModel
from nnopt.problems.ising import Ising
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.multiflop import MultiFlop
from nnopt.problems.qap import QAP
from nnopt.problems.qubo import QUBO
from nnopt.problems.tsp import TSP
from nnopt.problems.vertices import Clique, Coloring, IndependentSet
from nnopt.proofs.assignments import best_assignment
from nnopt.proofs.bits import best_bits
from nnopt.proofs.colourings import best_colouring
from nnopt.proofs.states import best_states, is_small, nearly_feasible
from nnopt.proofs.subsets import shortest_cycle
from nnopt.runtime.deferred import sparse
from nnopt.runtime.run import StopReason

# Up to these sizes a proof takes a few milliseconds.
_MOST_CITIES = 14
_MOST_BITS = 20
_MOST_TABLED_CONSTRAINTS = 1000  # A model with more is searched depth first.
_MOST_FACILITIES = 9
_MOST_COLOURED = 20  # Vertices.

# What a coefficient is multiplied by, for each value of its two bits.
_BOTH_ON = np.array([[0, 0], [0, 1]])
_ON_AND_OFF = np.array([[0, 0], [1, 0]])
_SPINS = np.array([[1, -1], [-1, 1]])
_OWN_SPIN = np.array([[-1, 0], [0, 1]])


def solve_tiny(job: Job) -> StopReason:
    """Run the stage on a problem that `is_tiny`."""
    problem = job.problem
    with job.stage("exact", kind="exact") as stage:
        if isinstance(problem, ConstraintModel) and not _fits_tables(problem):
            found, finished = best_states(problem, should_stop=job.run.should_stop)
            feasible = len(found) > 0
            stage.solution = found[0] if feasible else nearly_feasible(problem)
        else:
            (stage.solution, feasible), finished = _solve(problem), True
    if not finished:
        return job.run.stop_reason or "time_limit"
    return "optimal" if feasible else "infeasible"


def _fits_tables(model: ConstraintModel) -> bool:
    return model.is_plain and model.constraint_count <= _MOST_TABLED_CONSTRAINTS


def is_tiny(problem: Problem) -> bool:
    """Return whether the stage takes only a few milliseconds."""
    if isinstance(problem, TSP):
        return problem.size <= _MOST_CITIES
    if isinstance(problem, QAP):
        return problem.size <= _MOST_FACILITIES
    if isinstance(problem, Coloring):
        return problem.size <= _MOST_COLOURED
    if isinstance(problem, ConstraintModel):
        return is_small(problem)
    return problem.size <= _MOST_BITS


def _solve(problem: Problem) -> tuple[Solution, bool]:
    """Return a best solution and True, or an infeasible one and False if there is no other."""
    if isinstance(problem, TSP):
        return _shortest_tour(problem)
    if isinstance(problem, QAP):
        return best_assignment(problem.flow, problem.distance), True
    if isinstance(problem, Coloring):
        return best_colouring(problem.adjacency.toarray()), True
    terms = _objective_terms(problem)
    limits = problem.limits() if isinstance(problem, ConstraintModel) else None
    bits, feasible = best_bits(-terms if problem.maximize else terms, limits)
    return 2 * bits - 1 if isinstance(problem, Ising) else bits, feasible


def _shortest_tour(problem: TSP) -> tuple[Solution, bool]:
    two_way_fixed = problem.fixed_edges[: None if problem.symmetric else 0]
    cycle = shortest_cycle(allowed_lengths(problem), two_way_fixed)
    if cycle is None:  # There is only one city, or else no tour: any order will do.
        return canonical(problem, repaired(problem, np.arange(problem.size))), problem.size == 1
    return solution_of_cycle(problem, cycle), True


def _objective_terms(problem: Problem) -> NDArray[Any]:
    """Return the objective, up to a constant, in the form that `best_bits` takes."""
    own = np.eye(problem.size, dtype=np.int64)
    if isinstance(problem, QUBO):
        return _terms(problem.q, _BOTH_ON)
    if isinstance(problem, ConstraintModel):
        return _terms(problem.goal.q, _BOTH_ON)
    if isinstance(problem, MaxCut):
        return _terms(problem.adjacency, _ON_AND_OFF)
    if isinstance(problem, Ising):
        return _terms(without_diagonal(problem.j), _SPINS) + _terms(own * problem.h, _OWN_SPIN)
    if isinstance(problem, MultiFlop):
        return _terms(1 - 2 * problem.k * own, _BOTH_ON)
    assert isinstance(problem, Clique | IndependentSet)
    joined = problem.adjacency.toarray()
    # A pair in conflict loses 2, so a set always gains by dropping one of them.
    return _terms(own - (1 - own - joined if isinstance(problem, Clique) else joined), _BOTH_ON)


def _terms(matrix: Matrix, factors: NDArray[np.int64]) -> NDArray[Any]:
    dense = matrix.toarray() if sparse.issparse(matrix) else matrix
    return dense[:, None, :, None] * factors[:, None, :]
