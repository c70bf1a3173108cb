"""The verdict on a solution, from the original problem alone."""

from dataclasses import dataclass
from typing import Any

from nnopt.problems.base import Violation
from nnopt.problems.convert import as_problem


@dataclass(frozen=True)
class Evaluation:
    feasible: bool
    violations: tuple[Violation, ...]
    objective: float
    gap_percent: float | None


def evaluate(problem: Any, solution: Any) -> Evaluation:
    """Check a solution and compute its objective."""
    problem = as_problem(problem)
    solution = problem.as_solution(solution)
    violations = tuple(problem.violations(solution))
    return Evaluation(not violations, violations, problem.objective(solution), None)
