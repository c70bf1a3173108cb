"""Independent searches, one for each thread, whose kernels count their own work."""

from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter, methodcaller
from typing import Protocol, TypeVar

from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run

_FIRST_PIECE = 50_000  # Work units. It is short, since easy searches end within it.
_STEP = 400_000  # Work units, beside which the Python between two pieces hardly counts.


class Search(Protocol):
    """A search that can be paused and taken up again."""

    @property
    def cost(self) -> float:
        """The cost of its best answer so far. Lower is better."""

    def advance(self, work: int) -> None:
        """Search for about this many work units."""


OneSearch = TypeVar("OneSearch", bound=Search)


def advance_all(
    searches: Sequence[OneSearch], run: Run, budget: Budget
) -> Iterator[tuple[OneSearch, int]]:
    """Advance the searches side by side, piece by piece, until the budget is spent.

    After each piece, yields the search with the lowest cost and the work that each did in it. The
    first piece is done even without a budget, so that there is always an answer.
    """
    for work in chain([_FIRST_PIECE], (steps * _STEP for _, steps in budget.pieces(_STEP))):
        run.map(methodcaller("advance", work), searches)
        yield min(searches, key=attrgetter("cost")), work
