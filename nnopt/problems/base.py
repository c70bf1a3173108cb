"""What every problem tells the evaluator."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Solution = NDArray[Any]


@dataclass(frozen=True)
class Violation:
    """One broken constraint: a short fixed `name`, and a `detail` in the user's own labels."""

    name: str
    detail: str

    def __str__(self) -> str:
        return f"{self.name}: {self.detail}"


class Problem(ABC):
    """A question with a checkable answer. Subclasses validate their data when they are built."""

    maximize: bool = False
    objective_name: str = "objective"  # the column's heading in summaries: length, cut, energy
    name: str | None = None  # for display only
    reading: str | None = None  # one line on how a file or a table was understood

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of cities, vertices or variables."""

    @abstractmethod
    def as_solution(self, answer: Any) -> Solution:
        """A user's answer as a 0-based array. Raises `InputError` if it cannot be one."""

    @abstractmethod
    def objective(self, solution: Solution) -> float:
        """The value of a solution, in the problem's own units: an int where the data are."""

    def violations(self, solution: Solution) -> list[Violation]:
        """The constraints that a solution breaks."""
        return []

    def labeled(self, solution: Solution) -> Any:
        """A solution in the user's own names."""
        return solution.tolist()

    def variable_names(self) -> Sequence[Hashable]:
        """What a solution file calls each entry of a solution."""
        return range(self.size)

    def fingerprint(self) -> str | None:
        """A hash of all that decides the optimum, by which the catalogue knows an instance."""
        return None

    def describe(self) -> str:
        """A few words for a summary's heading."""
        return f"{type(self).__name__}, size {self.size:,}"
