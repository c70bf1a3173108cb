"""The best tour so far, and the time that is left to better it."""

from collections.abc import Callable

from nnopt.polish.tours.tour import Graph, Order, length_of
from nnopt.runtime.run import Run


def budget_for(cities: int, run: Run) -> float:
    """The estimated seconds of work in a run without a time limit: about one for 1,000 cities."""
    thousands = cities / 1000
    return run.effort * (0.8 * thousands ** (1.3 if thousands < 1 else 0.7) + 0.01)


class Record:
    """Without a time limit the clock is never read: work is charged at its estimated cost."""

    def __init__(self, graph: Graph, order: Order, run: Run) -> None:
        self._metric, self._run = graph.metric, run
        self.best, self.length = order, length_of(graph.metric, order)
        self._budget = budget_for(len(order), run)
        self._charged = 0.0

    @property
    def seconds_left(self) -> float:
        if self._run.time_limit is not None or self._run.should_stop():
            return self._run.remaining
        return self._budget - self._charged

    def spend(self, work: Callable[[], object], estimate: float) -> float:
        """Do some work, and return the seconds that it counts for."""
        began = self._run.elapsed
        work()
        self._charged += estimate
        return estimate if self._run.time_limit is None else self._run.elapsed - began

    def offer(self, order: Order) -> None:
        if (length := length_of(self._metric, order)) <= self.length:
            self.best, self.length = order, length

    def report(self, length: float) -> None:
        """Tell the run of a tour that will be offered in any case."""
        run = self._run
        done = run.elapsed / run.time_limit if run.time_limit else self._charged / self._budget
        run.report(min(length, self.length), min(done, 1.0))
