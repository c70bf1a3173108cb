"""Other libraries' problem objects, accepted wherever a problem is."""

import importlib
from typing import Any

from nnopt.errors import InputError
from nnopt.problems.base import Problem

# Modules with a `to_problem(foreign)`, by the foreign package. Named rather than imported, so
# that those packages stay optional and load only for a user who already has their objects.
_CONVERTERS = {"dimod": "nnopt.interop.dimod", "tsplib95": "nnopt.interop.tsplib95"}


def as_problem(problem: Any) -> Problem:
    """Return a problem as it is, and convert a dimod model or a tsplib95 problem.

    Raises:
        InputError: The object is none of these, or cannot be converted.
    """
    if isinstance(problem, Problem):
        return problem
    for kind in type(problem).__mro__:
        if converter := _CONVERTERS.get(kind.__module__.partition(".")[0]):
            return importlib.import_module(converter).to_problem(problem)
    raise InputError(
        f"expected a problem, not {type(problem).__name__}; "
        "make one with nnopt.read(path), nnopt.TSP.from_points(points) or the like"
    )
