"""The verdict on a solution, from the original problem alone."""

from dataclasses import dataclass
from typing import Any

from nnopt.formats.catalogue import entry_of
from nnopt.problems.base import Problem, Violation
from nnopt.problems.convert import as_problem


@dataclass(frozen=True)
class Evaluation:
    feasible: bool
    violations: tuple[Violation, ...]
    objective: float
    gap_percent: float | None  # None if infeasible, or where no optimum is known


def evaluate(problem: Any, solution: Any) -> Evaluation:
    """Check a solution, and compute its objective and its gap to the best known value."""
    problem = as_problem(problem)
    solution = problem.as_solution(solution)
    violations = tuple(problem.violations(solution))
    objective = problem.objective(solution)
    gap = None if violations else gap_percent(problem, objective)
    return Evaluation(not violations, violations, objective, gap)


def gap_percent(problem: Problem, objective: float) -> float | None:
    """How much worse an objective is than the catalogue's value for the same data."""
    entry = entry_of(problem)
    if entry is None:
        return None
    shortfall = entry.best - objective if problem.maximize else objective - entry.best
    return 100 * shortfall / abs(entry.best)
