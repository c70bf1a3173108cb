"""Edge assembly crossover, with populations as large as the budget allows.

A population gives a short tour only once it has converged, and a larger one gives a shorter tour.
A few trial tours tell what a member costs and how many generations there will be.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run
from nnopt.tours import costs
from nnopt.tours.search.population import Population, Starts
from nnopt.tours.search.record import Record
from nnopt.tours.search.tour import Graph

_FEWEST_CITIES = 30  # Kicks alone solve a smaller tour.
_FEWEST_TOURS = 12  # With a smaller population, kicks do better.
_MOST_TOURS = 300  # For each thread. With a larger population, a restart does better.
_MOST_CITIES_IN_ALL_TOURS = 10_000_000  # This bounds the memory.
_TRIAL_TOURS = 6  # At least. They are bred once, to measure the cost of a member.
_FIRST_TOURS = 20  # A long run breeds this many first, so that stopping it early gives a good tour.
_LAST_TOURS = 8  # A population that is late shrinks, down to this many.
_SHARE_FOR_KICKS = 0.03  # Of the budget, left for the kicks that follow.
_QUIET_GENERATIONS = 4  # A population has converged after this many with little change.

_GENERATIONS = 0.1  # To converge, for each city whose neighbours differ between the first tours.
_LEAST_DIFFERING = 0.2  # The share of such cities on the easiest instances.
_MEAN_GENERATION = 0.75  # The mean cost of a generation over that of the first.


def breed_tours(
    graph: Graph, fixed: NDArray[np.int64], starts: Starts, record: Record, run: Run, budget: Budget
) -> None:
    """Let populations converge, one after another, while the budget allows."""
    cities = len(record.best)
    capacity = min(_MOST_TOURS * run.threads, _MOST_CITIES_IN_ALL_TOURS // cities)
    generations = _GENERATIONS * _LEAST_DIFFERING * cities
    least_work = _FEWEST_TOURS * cities * (costs.FOUNDING + generations * costs.PAIRING)
    if (
        least_work > budget.left * run.threads
        or cities < _FEWEST_CITIES
        or capacity < _FEWEST_TOURS
    ):
        return
    for_kicks = _SHARE_FOR_KICKS * budget.left
    breeder = _Breeder(Population(graph, fixed, starts, capacity, run), record, budget)
    member_cost = breeder.try_out(min(max(_TRIAL_TOURS, 4 * run.threads), capacity))
    first = True
    while (size := min(int((budget.left - for_kicks) / member_cost), capacity)) >= _FEWEST_TOURS:
        left = budget.left
        if first and size == capacity and left > (capacity + _FIRST_TOURS) * member_cost:
            size = _FIRST_TOURS
        breeder.converge(size, with_elite=not first)
        member_cost, first = 1.1 * (left - budget.left) / size or math.inf, False


class _Breeder:
    """Takes a population from its founding to convergence, and learns how long that takes."""

    def __init__(self, population: Population, record: Record, budget: Budget) -> None:
        self._population, self._record, self._budget = population, record, budget
        self._cities = len(record.best)
        self._differing = self._generations = 0.0

    def try_out(self, size: int) -> float:
        """Breed `size` tours once, and return what each member will cost until convergence.

        The trial tours stay in the population.
        """
        founding = self._grow(size)
        self._differing = self._population.differing_cities()
        self._generations = 5 + _GENERATIONS * self._differing
        return (founding + _MEAN_GENERATION * self._generations * self._breed()) / size or math.inf

    def converge(self, size: int, with_elite: bool) -> None:
        """Breed `size` tours until little changes, and offer the best to the record.

        With `with_elite`, the record's tour then joins them, and they converge once more. Any
        earlier, it would take the population over.
        """
        population, record, budget = self._population, self._record, self._budget
        self._grow(size)
        generation, quiet, generation_cost = 0, 0, 0.0
        while quiet < _QUIET_GENERATIONS and len(population) and budget.left > 0:
            before = population.lengths
            generation_cost = 0.8 * generation_cost + 0.2 * self._breed()
            after, generation = population.lengths, generation + 1
            improving = after.min() < before.min() or (after < before).mean() > 0.25
            quiet = 0 if improving else quiet + 1
            if with_elite and quiet == _QUIET_GENERATIONS:
                population.insert_elite(record.best)
                with_elite, quiet = False, 0
            record.report(after.min())
            still_needed = _MEAN_GENERATION * generation_cost * (self._generations - generation)
            if still_needed > budget.left and len(population) > _LAST_TOURS:
                population.shrink(int(0.9 * len(population)))
                generation_cost *= 0.9
        if len(population):
            record.offer(population.best)
        self._generations = generation
        population.shrink(0)

    def _grow(self, size: int) -> float:
        estimate = max(size - len(self._population), 0) * costs.FOUNDING * (self._cities + 100)
        return self._budget.spend(estimate, self._population.grow, size)[1]

    def _breed(self) -> float:
        population, budget = self._population, self._budget
        estimate = len(population) * costs.PAIRING * (self._cities + 2 * self._differing)
        before = population.scanned
        spent = budget.spend(estimate, population.breed)[1]
        # Many fixed edges leave large subtours, whose joins then outweigh all the rest.
        excess = max(costs.JOINING * (population.scanned - before) - estimate, 0.0)
        budget.charge(excess)
        return spent if budget.timed else spent + excess
