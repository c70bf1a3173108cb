"""Runs moves and kicks over a tour: in pieces of a few milliseconds, and on several threads."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.rng import RandomState, random_state
from nnopt.runtime.run import Run
from nnopt.tours.search.kicks import ROUNDING, SearchSettings, improve, new_search
from nnopt.tours.search.tour import UNBREAKABLE, Graph, Tour

# How many cities apart a kick's edges may be in the first sweep.
_REACH_AT_ONE_KICK_PER_CITY = 200
_LEAST_FIRST_REACH = 10
_MOST_FIRST_REACH = 300

# Cities in the first call of the kernel. The budget sizes the later ones.
_FIRST_KICKS = 4
_FIRST_DESCENTS = 1024


class Sweeper:
    """Improves one tour in place.

    A move costs up to the length of the stretch that it is made in, so a long tour is cut into
    stretches, at new places each sweep. Threads take a stretch each.
    """

    def __init__(
        self,
        graph: Graph,
        tour: Tour,
        run: Run,
        generator: np.random.Generator,
        report: Callable[[float], None] = lambda gain: None,
    ) -> None:
        self.tour = tour
        self._gain = 0.0
        self._graph, self._run, self._report = graph, run, report
        self._generator = generator

    def descend(self, depth: int, stretches: int = 1) -> None:
        """Try moves from every edge."""
        self._sweep(None, depth, 1, stretches)

    def kick(self, kicks: int, depth: int, reach: int, stretches: int) -> None:
        """Kick at `kicks` cities, and keep each outcome unless it is longer."""
        self._sweep(kicks, depth, reach, stretches)

    def roam(self, kicks: int, depth: int, reach: int) -> None:
        """Kick with no regard for length: only the number of forbidden edges may not grow."""
        self._sweep(kicks, depth, reach, 1, self._graph.metric.barrier / 2)

    def _sweep(
        self, kicks: int | None, depth: int, reach: int, count: int, tolerance: float = 0.0
    ) -> None:
        tour, run = self.tour, self._run
        size = len(tour.cities)
        settings = SearchSettings(depth, reach, tolerance or tolerance_for(tour))
        if count > 1:
            self._rotate(int(self._generator.integers(size)))
        bounds = np.linspace(0, size, count + 1).astype(int).tolist()

        def task(low: int, high: int) -> tuple[int, int, NDArray[np.uint32], RandomState]:
            cities = tour.cities[low:high].copy()
            if kicks is not None:
                cities = cities[
                    self._kick_positions(cities, tour.legs[low:high], math.ceil(kicks / count))
                ]
            return low, high, cities, random_state(self._generator)

        def work(job: tuple[int, int, NDArray[np.uint32], RandomState]) -> float:
            low, high, cities, random = job
            if count == 1:  # This is the caller's thread, which alone may report.
                return self._in_pieces(
                    tour, cities, random, settings, kicks is not None, self._report_gain
                )
            stretch = Tour(tour.cities[low:high], tour.legs[low:high], tour.positions, low)
            first, last, onward = stretch.cities[0], stretch.cities[-1], stretch.legs[-1]
            # Closed by an edge that no move can remove, a stretch is a tour of its own.
            stretch.legs[-1] = UNBREAKABLE
            gain = self._in_pieces(stretch, cities, random, settings, kicks is not None, None)
            _straighten(stretch, first, last)
            stretch.legs[-1] = onward
            return gain

        for first in range(0, count, run.threads):
            if run.should_stop():
                break
            batch = [
                task(*bounds[part : part + 2])
                for part in range(first, min(first + run.threads, count))
            ]
            self._gain += sum(run.map(work, batch))
            self._report_gain(0.0)

    def _kick_positions(
        self, cities: NDArray[np.uint32], legs: NDArray[np.float64], count: int
    ) -> NDArray[np.int64]:
        """Draw the positions to kick at, in the tour's order, which keeps memory in the cache.

        Edges longer than their city's second candidate are the likeliest to be wrong, so they are
        drawn more often.
        """
        lengths = self._graph.lengths
        excess = np.sqrt(np.maximum(legs - lengths[:, min(1, lengths.shape[1] - 1)][cities], 0))
        weights = np.cumsum(excess + (0.3 * excess.mean() or 1))
        return np.searchsorted(weights, np.sort(self._generator.random(count)) * weights[-1])

    def _in_pieces(
        self,
        tour: Tour,
        cities: NDArray[np.uint32],
        random: RandomState,
        settings: SearchSettings,
        kick: bool,
        report: Callable[[float], None] | None,
    ) -> float:
        """Kick or descend at each of `cities`, and return the gain."""
        search, gain = new_search(tour, random), 0.0

        def improve_at(some: slice) -> int:
            nonlocal gain
            found, done = improve(self._graph, tour, search, settings, cities[some], kick)
            gain += found
            if report is not None:
                report(gain)
            return done

        first = _FIRST_KICKS if kick else _FIRST_DESCENTS
        self._run.budget.work_through(improve_at, len(cities), first)
        return gain

    def _report_gain(self, pending: float) -> None:
        self._report(self._gain + pending)

    def _rotate(self, shift: int) -> None:
        cities, legs, positions, _ = self.tour
        cities[:], legs[:] = np.roll(cities, shift), np.roll(legs, shift)
        positions[cities] = np.arange(len(cities), dtype=np.uint32)


def first_reach(kicks_per_city: float) -> float:
    """Return how many cities apart a kick's edges may be at first.

    Short kicks pay first, so the reach is the smaller, the fewer kicks each city will get.
    """
    reach = _REACH_AT_ONE_KICK_PER_CITY * kicks_per_city**2
    return min(max(reach, _LEAST_FIRST_REACH), _MOST_FIRST_REACH)


def tolerance_for(tour: Tour) -> float:
    """Return a bound on the rounding error of any sum of the tour's edges that a move makes."""
    return ROUNDING * float(np.abs(tour.legs).sum(where=tour.legs != UNBREAKABLE)) + 1e-300


def _straighten(stretch: Tour, first: np.uint32, last: np.uint32) -> None:
    """Make a stretch run from `first` to `last` again, after moves have rotated or reversed it."""
    cities, legs, positions, offset = stretch
    shift = offset - int(positions[first])
    cities[:], legs[:] = np.roll(cities, shift), np.roll(legs, shift)
    if cities[-1] != last:
        cities[1:], legs[:] = cities[:0:-1].copy(), legs[::-1].copy()
    positions[cities] = np.arange(offset, offset + len(cities), dtype=np.uint32)
