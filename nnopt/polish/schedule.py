"""What the polish spends its time on.

Crossover gives far shorter tours than kicks, but only once its population has converged, which
takes time quadratic in the number of cities. So the population is as large as the time allows,
and kicks take what it leaves: all of the time, if it would be too small.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import distances
from nnopt.polish.population import Order, Population, Starts
from nnopt.polish.sweeps import Sweeper
from nnopt.polish.tour import Graph, new_tour
from nnopt.run import Run

_V = 0
_FIRST_DEPTH = 40
_STRETCH = 100_000  # cities
_KICK_DEPTH = 25
_FIRST_REACH, _KICK_REACH = 10, 2000
_REACH_GROWTH = 1.2
_LEAST_DIFFERING = 0.2  # the share of the cities, on the easiest instances
_FEWEST_TOURS = 12
_MOST_TOURS = 300
_SHARE_FOR_KICKS = 0.03
_MEAN_PACE = 0.8  # of the first generation's
_QUIET_GENERATIONS = 4
_LATE_PACE = 0.7
_FEWEST_CITIES_TO_BREED = 30
_MOST_CITIES_IN_POPULATION = 10_000_000
_GENERATIONS = 0.1  # to converge, for each city whose neighbours differ at the start
# Estimates: for each city, and for a kick.
_FOUNDING_SECONDS, _PAIRING_SECONDS = 3e-6, 4e-8
_KICK_SECONDS = 1e-4


def polish_tour(
    graph: Graph, fixed: NDArray[np.int64], order: Order, starts: Starts, run: Run
) -> Order:
    """A tour at least as short as `order`. Its lengths so far are reported to `run`."""
    polish = _Polish(graph, fixed, order, run)
    polish.descend()
    if polish.might_breed():
        polish.breed(starts)
    polish.kick()
    return polish.best


class _Polish:
    """The best tour so far, and the time that is left.

    Without a time limit the clock is never read: work is charged at its estimated cost, against
    a budget of about a second for 1,000 cities.
    """

    def __init__(self, graph: Graph, fixed: NDArray[np.int64], order: Order, run: Run) -> None:
        self._graph, self._fixed, self._run = graph, fixed, run
        self._cities = len(order)
        thousands = self._cities / 1000
        self._budget = run.effort * (0.8 * thousands ** (1.3 if thousands < 1 else 0.7) + 0.01)
        self._charged = 0.0
        self._take(order)

    @property
    def seconds_left(self) -> float:
        if self._run.time_limit is not None or self._run.should_stop():
            return self._run.remaining
        return self._budget - self._charged

    def might_breed(self) -> bool:
        """Whether a population of the easiest kind could converge in time."""
        cities = self._cities
        each = _GENERATIONS * _LEAST_DIFFERING * cities * _PAIRING_SECONDS * cities
        fits = _FEWEST_CITIES_TO_BREED <= cities <= _MOST_CITIES_IN_POPULATION / _FEWEST_TOURS
        return fits and _FEWEST_TOURS * each < self.seconds_left * self._run.threads

    def descend(self) -> None:
        sweeper = self._sweeper()
        # Where time is short, a shallow pass first makes sure that every city is reached.
        for depth in (4, _FIRST_DEPTH)[self.seconds_left > 2e-5 * self._cities :]:
            sweeper.descend(depth, _STRETCH)
        sweeper.descend(_FIRST_DEPTH, _STRETCH)
        self._take(sweeper.tour.cities)

    def kick(self) -> None:
        if self.seconds_left <= 0:
            return
        sweeper = self._sweeper()
        count = max(self._cities // 20, 200)
        reach = _FIRST_REACH
        while self.seconds_left > 0:
            sweeper.kick(count, _KICK_DEPTH, int(reach), _STRETCH)
            reach = min(reach * _REACH_GROWTH, _KICK_REACH)
            self._charged += count * _KICK_SECONDS * min(self._cities / 500, 1)
        self._take(sweeper.tour.cities)

    def breed(self, starts: Starts) -> None:
        """Let populations converge, one after another, while there is time for them."""
        run, cities = self._run, self._cities
        for_kicks = _SHARE_FOR_KICKS * self.seconds_left
        capacity = min(_MOST_TOURS, _MOST_CITIES_IN_POPULATION // cities)
        population = Population(self._graph, self._fixed, starts, capacity, run)
        trial = max(6, min(4 * run.threads, capacity))
        founding = (
            self._timed(lambda: population.grow(trial), trial * _FOUNDING_SECONDS * (cities + 200))
            / trial
        )
        differing = population.differing_cities()
        generations = 5 + _GENERATIONS * differing
        pairing = self._timed(population.breed, trial * self._pairing_seconds(differing)) / trial
        each = founding + _MEAN_PACE * generations * pairing
        first = True
        while (
            size := min(
                int((self.seconds_left - for_kicks) / each) + len(population) // 2, capacity
            )
        ) >= _FEWEST_TOURS:
            if (first and size * each < 0.7 * self.seconds_left - for_kicks) or (
                first and size * each > 3 and size > 150
            ):
                size = 20  # so that a run that is stopped early has a good tour
            left = self.seconds_left
            self._timed(partial(population.grow, size), size * _FOUNDING_SECONDS * (cities + 200))
            g = self._converge(population, differing, generations, welcome=not first)
            _V and print(
                size,
                len(population),
                g,
                round(generations),
                "%.2f %.2f predicted %.2f" % (left, self.seconds_left, each * size),
                population.lengths.min(),
            )
            generations = g
            each, first = (left - self.seconds_left) / size * 1.1, False
            population.shrink(0)

    def _converge(
        self, population: Population, differing: float, generations: float, welcome: bool
    ) -> int:
        generation = quiet = 0
        shortest, pace = math.inf, 0.0
        while quiet < _QUIET_GENERATIONS and not self._run.should_stop():
            before = population.lengths
            seconds = self._timed(
                population.breed, len(population) * self._pairing_seconds(differing)
            )
            generation += 1
            busy = (
                population.lengths < before
            ).mean() > 0.25 or population.lengths.min() < shortest
            quiet, shortest = 0 if busy else quiet + 1, population.lengths.min()
            if welcome and quiet == _QUIET_GENERATIONS:
                population.welcome(self.best)
                welcome, quiet = False, 0
            self._report(shortest)
            pace = 0.8 * pace + 0.2 * seconds
            if (
                _LATE_PACE * pace * (generations - generation) > self.seconds_left
                and len(population) > 8
            ):
                population.shrink(int(0.9 * len(population)))
                pace *= 0.9
        if len(population) and population.lengths.min() < self._length:
            self._take(population.best)
        return generation

    def _pairing_seconds(self, differing: float) -> float:
        return _PAIRING_SECONDS * (self._cities + 2 * differing)

    def _timed(self, work: Callable[[], object], estimate: float) -> float:
        began = self._run.elapsed
        work()
        self._charged += estimate
        return estimate if self._run.time_limit is None else self._run.elapsed - began

    def _sweeper(self) -> Sweeper:
        tour = new_tour(self._graph.metric, self._fixed, self.best)
        run, length = self._run, self._length
        return Sweeper(
            self._graph, tour, run, run.generator(), lambda gain: self._report(length - gain)
        )

    def _take(self, order: Order) -> None:
        self.best = order
        self._length = float(distances(self._graph.metric, order, np.roll(order, -1)).sum())

    def _report(self, length: float) -> None:
        run = self._run
        done = run.elapsed / run.time_limit if run.time_limit else self._charged / self._budget
        run.report(min(length, self._length), min(done, 1.0))
