"""The shortest tour that the polish has found so far."""

from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run
from nnopt.tours.search.tour import Graph, Order, length_of


class Record:
    """Keeps the `best` tour and its `length`, and reports progress through `budget` to the run."""

    def __init__(self, graph: Graph, order: Order, run: Run, budget: Budget) -> None:
        self._metric, self._run, self._budget = graph.metric, run, budget
        self.best, self.length = order, length_of(graph.metric, order)

    def offer(self, order: Order, length: float | None = None) -> None:
        """Keep a copy of a tour unless it is longer. Its `length` is summed if it is not given."""
        length = length_of(self._metric, order) if length is None else length
        if length <= self.length:
            self.best, self.length = order.copy(), length

    def report(self, length: float) -> None:
        """Tell the run of a tour that is still being worked on, and will be offered later."""
        self._run.report(min(length, self.length), self._budget.done)
