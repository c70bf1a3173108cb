"""The solvers that a benchmark takes besides nnopt's methods and plain functions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Timed:
    """An answer with its own time, which counts instead of the benchmark's clock."""

    solution: Any
    seconds: float


@dataclass(frozen=True)
class Finished:
    """Solutions found elsewhere, with the seconds that each took.

    Both are dicts by the instances' labels, or sequences in the instances' order. A solution is
    a sequence of positions from 0, or the path of a solution file.
    """

    solutions: Any
    seconds: Any
    name: str = "finished"


@dataclass(frozen=True)
class Polished:
    """Any solver, followed by nnopt's polish. A function gets `share` of the time limit."""

    solver: Any
    share: float = 0.5


def label_of(solver: Any) -> str:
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
    """Whether `solve` runs it."""
    return not callable(solver) and not isinstance(solver, Timed | Finished | Polished)


def arguments_of(method: Any) -> dict[str, Any]:
    return {"method": "auto", **method} if isinstance(method, Mapping) else {"method": method}
