"""The verdict on a solution, from the original problem alone."""

from dataclasses import dataclass
from typing import Any

from nnopt.formats.catalogue import entry_of
from nnopt.problems.base import Problem, Violation
from nnopt.problems.convert import as_problem


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found.

    Attributes:
        feasible: Whether the solution breaks no constraint.
        violations: The constraints that it breaks.
        objective: Its value in the problem's own units, feasible or not.
        gap_percent: How much worse that is than the best known value. None if the solution is
            infeasible, or the problem is not in the catalogue.
    """

    feasible: bool
    violations: tuple[Violation, ...]
    objective: float
    gap_percent: float | None


def evaluate(problem: Any, solution: Any) -> Evaluation:
    """Check a solution, and compute its objective and its gap to the best known value.

    Args:
        problem: Any problem that `solve` takes.
        solution: An answer by position like `result.solution`, or by name like `result.labeled`.

    Returns:
        The verdict. A solution that breaks a constraint is no error: its `violations` say which.

    Raises:
        InputError: The answer does not have the form of a solution to this problem.
    """
    problem = as_problem(problem)
    solution = problem.as_solution(solution)
    violations = tuple(problem.violations(solution))
    objective = problem.objective(solution)
    gap = None if violations else gap_percent(problem, objective)
    return Evaluation(not violations, violations, objective, gap)


def gap_percent(problem: Problem, objective: float) -> float | None:
    """Return how much worse an objective is than the catalogue's value, or None without one."""
    entry = entry_of(problem)
    if entry is None:
        return None
    shortfall = entry.best - objective if problem.maximize else objective - entry.best
    return 100 * shortfall / (abs(entry.best) or 1)  # Against 0, one unit counts as 100%.
