"""The polish of a small tour: the same moves and kicks, in many short episodes.

On a small tour, kicks either find the best tour quickly or get stuck for long. So an episode ends
once kicks have stopped paying, and the next starts from a scrambled tour. When several episodes
have ended at the same best length, a shorter tour is unlikely.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import distances
from nnopt.runtime.budget import Budget
from nnopt.runtime.rng import random_state
from nnopt.runtime.run import Run
from nnopt.tours import costs
from nnopt.tours.search.kicks import SearchSettings, improve, new_search
from nnopt.tours.search.record import Record
from nnopt.tours.search.sweeps import first_reach, tolerance_for
from nnopt.tours.search.tour import UNBREAKABLE, Graph, Order, new_tour

_DEPTH = 25  # The most 3-opt steps in one move.
_PATIENCE = 0.3  # An episode ends after this many kicks for each city in a row that gain nothing.
_SCRAMBLING = 0.5  # Kicks for each city that are kept whatever they cost, between two episodes.
_AGREEMENT = 3  # Without a time limit, this many episodes at the best length end the search.
_FIRST_DESCENTS = 64  # Cities in the first call of the kernel.


class Episodes:
    """Searches from the record's tour, and offers it the end of each episode."""

    def __init__(
        self, graph: Graph, fixed: NDArray[np.int64], record: Record, run: Run, budget: Budget
    ) -> None:
        tour = new_tour(graph.metric, fixed, record.best)
        self._graph, self._tour, self._record, self._budget = graph, tour, record, budget
        self._generator = run.generator()
        self._search = new_search(tour, random_state(self._generator))
        self._size = len(tour.cities)
        self._kick_cost = costs.kicks(1, self._size)
        reach = int(first_reach(budget.left / self._kick_cost / self._size))
        self._settings = SearchSettings(_DEPTH, reach, tolerance_for(tour))
        self._fixed_length = float(distances(graph.metric, *fixed.T).sum()) if len(fixed) else 0.0

    def descend(self) -> None:
        """Try moves from every edge."""
        cities = self._tour.cities.copy()
        self._budget.work_through(
            lambda some: self._improve(cities[some], self._settings, kick=False)[1],
            self._size,
            _FIRST_DESCENTS,
        )
        self._budget.charge(costs.DESCENT * self._size)
        self._record.offer(self._tour.cities, self._length())

    def search(self) -> None:
        """Run episodes until the budget ends or, without a time limit, enough of them agree."""
        budget, record = self._budget, self._record
        # The descent may have removed a forbidden edge, and with it most of the rounding error.
        self._settings = self._settings._replace(tolerance=tolerance_for(self._tour))
        wanted = np.inf if budget.timed else _AGREEMENT * budget.effort
        best, agreeing = np.inf, 0
        while True:
            length = self._kick_until_stuck()
            if length < best - self._settings.tolerance:
                best, agreeing = length, 0
            agreeing += length <= best + self._settings.tolerance
            record.offer(self._tour.cities, length)
            if agreeing >= wanted or budget.left == 0:
                return
            # Scramble the tour. With this huge tolerance no move mends a kick, and every kick is
            # kept unless it adds a forbidden edge.
            accept_all = self._settings._replace(tolerance=self._graph.metric.barrier / 2)
            self._improve(self._random_cities(_SCRAMBLING * self._size), accept_all, kick=True)
            self.descend()

    def _kick_until_stuck(self) -> float:
        """Return the tour's length at the end."""
        gain = np.inf
        while gain > self._settings.tolerance and (left := self._budget.left) > 0:
            cities = self._random_cities(min(_PATIENCE * self._size, left / self._kick_cost))
            gain = self._improve(cities, self._settings, kick=True)[0]
            self._budget.charge(len(cities) * self._kick_cost)
            self._record.report(self._length())
        return self._length()

    def _length(self) -> float:
        legs = self._tour.legs
        return float(legs[legs != UNBREAKABLE].sum()) + self._fixed_length

    def _random_cities(self, count: float) -> Order:
        return (self._size * self._generator.random(int(count) + 1)).astype(np.uint32)

    def _improve(self, cities: Order, settings: SearchSettings, kick: bool) -> tuple[float, int]:
        return improve(self._graph, self._tour, self._search, settings, cities, kick)
