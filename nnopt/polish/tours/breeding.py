"""Fits populations to the time that is left.

A population gives a short tour only once it has converged, and a larger one gives a shorter tour.
A few trial tours tell what a member costs and how many generations there will be.
"""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nnopt.polish.tours.population import Population, Starts
from nnopt.polish.tours.record import Record
from nnopt.polish.tours.tour import Graph
from nnopt.runtime.run import Run

_FEWEST_CITIES = 30
_FEWEST_TOURS, _MOST_TOURS = 12, 300  # with fewer, kicks do better; with more, a restart does
_MOST_CITIES_IN_ALL_TOURS = 10_000_000
_TRIAL_TOURS, _FIRST_TOURS, _LAST_TOURS = 6, 20, 8
_SHARE_FOR_KICKS = 0.03
_QUIET_GENERATIONS = 4

_GENERATIONS = 0.1  # to converge, for each city whose neighbours differ at the start
_LEAST_DIFFERING = 0.2  # the share of such cities on the easiest instances
_FOUNDING_SECONDS, _PAIRING_SECONDS = 4e-6, 4e-8  # a city, where nothing is measured
_SLOWING = 0.75  # later generations are quicker, since their tours differ less


def breed_tours(
    graph: Graph, fixed: NDArray[np.int64], starts: Starts, record: Record, run: Run
) -> None:
    """Let populations converge, one after another, while there is time for them."""
    cities = len(record.best)
    capacity = min(_MOST_TOURS * run.threads, _MOST_CITIES_IN_ALL_TOURS // cities)
    generations = _GENERATIONS * _LEAST_DIFFERING * cities
    least_work = _FEWEST_TOURS * cities * (_FOUNDING_SECONDS + generations * _PAIRING_SECONDS)
    hopeless = least_work > record.seconds_left * run.threads
    if hopeless or cities < _FEWEST_CITIES or capacity < _FEWEST_TOURS:
        return
    for_kicks = _SHARE_FOR_KICKS * record.seconds_left
    breeder = _Breeder(Population(graph, fixed, starts, capacity, run), record, cities)
    each = breeder.try_out(min(max(_TRIAL_TOURS, 4 * run.threads), capacity))
    rounds = 0
    while (size := min(int((record.seconds_left - for_kicks) / each), capacity)) >= _FEWEST_TOURS:
        left = record.seconds_left
        if rounds == 0 and size == capacity and left > (capacity + _FIRST_TOURS) * each:
            size = _FIRST_TOURS  # so that a run that is stopped early has a good tour
        breeder.converge(size, welcome=rounds > 0)
        each, rounds = 1.1 * (left - record.seconds_left) / size or math.inf, rounds + 1


class _Breeder:
    def __init__(self, population: Population, record: Record, cities: int) -> None:
        self._population, self._record, self._cities = population, record, cities
        self._differing = self._generations = 0.0

    def try_out(self, size: int) -> float:
        """The seconds that each member adds to a whole run. The trial tours stay."""
        founding = self._grow(size)
        self._differing = self._population.differing_cities()
        self._generations = 5 + _GENERATIONS * self._differing
        return (founding + _SLOWING * self._generations * self._breed()) / size or math.inf

    def converge(self, size: int, welcome: bool) -> None:
        """Breed until little changes; with `welcome`, then again with the best tour so far."""
        population, record = self._population, self._record
        self._grow(size)
        generation, quiet, pace = 0, 0, 0.0
        while quiet < _QUIET_GENERATIONS and len(population) and record.seconds_left > 0:
            before = population.lengths
            pace = 0.8 * pace + 0.2 * self._breed()
            after, generation = population.lengths, generation + 1
            busy = after.min() < before.min() or (after < before).mean() > 0.25
            quiet = 0 if busy else quiet + 1
            if welcome and quiet == _QUIET_GENERATIONS:
                population.welcome(record.best)
                welcome, quiet = False, 0
            record.report(after.min())
            late = _SLOWING * pace * (self._generations - generation) > record.seconds_left
            if late and len(population) > _LAST_TOURS:
                population.shrink(int(0.9 * len(population)))
                pace *= 0.9
        if len(population):
            record.offer(population.best)
        self._generations = generation
        population.shrink(0)

    def _grow(self, size: int) -> float:
        estimate = (size - len(self._population)) * _FOUNDING_SECONDS * (self._cities + 100)
        return self._record.spend(partial(self._population.grow, size), max(estimate, 0))

    def _breed(self) -> float:
        pairing = _PAIRING_SECONDS * (self._cities + 2 * self._differing)
        return self._record.spend(self._population.breed, len(self._population) * pairing)
