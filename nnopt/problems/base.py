"""What every problem tells the evaluator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

Solution = NDArray[Any]
_CASES_SHOWN = 5  # in one violation, which should fit on a line


@dataclass(frozen=True)
class Violation:
    """One broken constraint.

    Attributes:
        name: The kind of fault, or the constraint's name: short, and the same for every solution.
        detail: Where the fault lies, in the user's own labels.
    """

    name: str
    detail: str

    def __str__(self) -> str:
        return f"{self.name}: {self.detail}"


def first_cases(name: str, cases: NDArray[Any], show: Callable[[Any], str]) -> list[Violation]:
    """Return one violation that names the first few `cases` through `show`, or none if empty."""
    if len(cases) == 0:
        return []
    more = f" and {len(cases) - _CASES_SHOWN:,} more" if len(cases) > _CASES_SHOWN else ""
    return [Violation(name, ", ".join(map(show, cases[:_CASES_SHOWN])) + more)]


class Listing(NamedTuple):
    """A solution in words, for a summary, which may show only the first entries."""

    heading: str
    entries: Iterable[Any]
    size: int  # the number of cities, vertices or variables among the entries
    separator: str = " "


class Problem(ABC):
    """A question with a checkable answer. Subclasses validate their data when they are built.

    Methods that take a `solution` expect an array as `as_solution` returns it, and do not check it.

    Attributes:
        maximize: Whether a larger objective is better.
        objective_name: The objective's heading in summaries, such as "length" or "cut".
        objective_digits: The significant digits with which summaries print it.
        solution_name: What summaries call a solution, such as "tour".
        name: The instance's name, for display only.
        reading: One line on how a file, a table or a graph was understood.
    """

    maximize: bool = False
    objective_name: str = "objective"
    objective_digits: int = 6
    solution_name: str = "solution"
    name: str | None = None
    reading: str | None = None

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of cities, vertices or variables."""

    @abstractmethod
    def as_solution(self, answer: Any) -> Solution:
        """Convert a user's answer to the array that the other methods take.

        Args:
            answer: A solution by position, or what `labeled` returns for one.

        Returns:
            The solution by position, counted from 0. It need not be feasible.

        Raises:
            InputError: The answer does not have the form of a solution to this problem.
        """

    @abstractmethod
    def objective(self, solution: Solution) -> float:
        """Return a solution's value in the problem's own units: an int if the data are whole."""

    def violations(self, solution: Solution) -> list[Violation]:
        """Return the constraints that a solution breaks. A feasible one breaks none."""
        return []

    def fault_count(self, solution: Solution) -> int:
        """Return how many faults a solution has, by which infeasible solutions are compared."""
        return len(self.violations(solution))

    def labeled(self, solution: Solution) -> Any:
        """Return a solution in the user's own names, which `as_solution` reads back."""
        return solution.tolist()

    def listing(self, solution: Solution) -> Listing:
        """Return how a summary shows a solution."""
        labeled = self.labeled(solution)
        if isinstance(labeled, Mapping):
            pairs = (f"{name}={value}" for name, value in labeled.items())
            return Listing("solution", pairs, len(labeled))
        return Listing("solution", labeled, len(labeled))

    def variable_names(self) -> Sequence[Hashable]:
        """Return what a solution file calls each entry of a solution."""
        return range(self.size)

    def fingerprint(self) -> str | None:
        """Return a hash of all that decides the optimum, by which the catalogue knows it."""
        return None

    def describe(self) -> str:
        """Return a few words on the problem's kind and size, for a summary's heading."""
        return f"{type(self).__name__}, size {self.size:,}"
