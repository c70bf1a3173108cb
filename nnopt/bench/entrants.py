"""The solvers that a benchmark takes besides nnopt's methods and plain functions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.problems.base import Problem, Solution
from nnopt.tables.labels import AmbiguousNumbers


@dataclass(frozen=True)
class Timed:
    """What a solver's function returns to state its own time, which then counts.

    Args:
        solution: as the function would otherwise return it.
        seconds: the time to record. The rest of the call goes in the column `untimed`.
    """

    solution: Any
    seconds: float


@dataclass(frozen=True)
class Finished:
    """Solutions found elsewhere, with the seconds that each took.

    Args:
        solutions: a dict by the instances' labels, or a sequence in the instances' order. Each is
            a sequence of positions from 0, or the path of a solution file.
        seconds: a dict or a sequence like `solutions`.
        name: the solver's label in the table.
    """

    solutions: Any
    seconds: Any
    name: str = "finished"


@dataclass(frozen=True)
class Polished:
    """Any solver, followed by nnopt's polish.

    Args:
        solver: a method, a function or a `Finished`.
        share: of the time limit, for a function. The polish gets whatever is left.
    """

    solver: Any
    share: float = 0.5


def solution_of(problem: Problem, answer: Any) -> Solution:
    """Return a solver's answer as an array. Its plain numbers are positions, even if also names."""
    try:
        return problem.as_solution(answer)
    except AmbiguousNumbers:
        entries = [np.asarray(entry) if np.ndim(entry) else entry for entry in answer]
        return problem.as_solution(entries if np.ndim(entries[0]) else np.array(entries))


def label_of(solver: Any) -> str:
    """Return the name of a solver in the table, where the user gave it none."""
    if isinstance(solver, Polished):
        return f"{label_of(solver.solver)} + polish"
    if isinstance(solver, Finished):
        return solver.name
    if isinstance(solver, Mapping):
        return ", ".join(f"{key}={value}" for key, value in solver.items())
    function = getattr(solver, "func", solver)
    if callable(function):
        return getattr(function, "__name__", type(function).__name__)
    return str(solver)


def is_method(solver: Any) -> bool:
    """Return whether the solver is one of nnopt's methods, which `solve` runs."""
    return not callable(solver) and not isinstance(solver, Timed | Finished | Polished)


def arguments_of(method: Any) -> dict[str, Any]:
    """Return a method's name, settings or dict of arguments as keywords for `solve`."""
    return {"method": "auto", **method} if isinstance(method, Mapping) else {"method": method}
