"""Violations that list their first few cases."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from nnopt.problems.base import Violation

CASES_SHOWN = 5  # in one violation, which should fit on a line


def listing(name: str, cases: NDArray[Any], show: Callable[[Any], str]) -> list[Violation]:
    """Return one violation that names the first few `cases` through `show`, or none if empty."""
    if len(cases) == 0:
        return []
    more = f" and {len(cases) - CASES_SHOWN:,} more" if len(cases) > CASES_SHOWN else ""
    return [Violation(name, ", ".join(map(show, cases[:CASES_SHOWN])) + more)]
