"""The ring's schedule: grow while hot, cool, then settle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from nnopt.errors import InputError, positive_number
from nnopt.networks.ring import Ring
from nnopt.runtime.run import Run

_REGROWTH = 4
_FIRST_SIZE = 10
_CITIES_AT_ONCE = 16_384
_SETTLING_EPOCHS = 3  # about what stability takes, for planning
_MOST_SETTLING_EPOCHS = 200  # beside a vast segment, rounding errors can move neurons for ever
# First guesses, in seconds a city, until the run has measured its own.
_SHOWING_COST = 3e-7
_GROWING_COST = 4e-6


@dataclass(frozen=True)
class RingSettings:
    """The schedule of the method "ring".

    Attributes:
        epochs: how often each city is shown at each size, and again while the ring cools.
        growth: the factor from one size to the next.
        rate: how far the winner moves towards a city while the ring is hot; 1 is all the way.
        pull: the same for the winner's two neighbours.
    """

    epochs: float = 100
    growth: float = 1.3
    rate: float = 1.7
    pull: float = 1.0

    def __post_init__(self) -> None:
        for name, most in (("epochs", math.inf), ("growth", math.inf), ("rate", 2), ("pull", 1)):
            if positive_number(name, getattr(self, name)) > most:
                raise InputError(f"{name} must be at most {most}, not {getattr(self, name)}")
        if self.growth < 1.01:
            raise InputError(f"growth must be at least 1.01, not {self.growth}")


def grow_ring(ring: Ring, run: Run, settings: RingSettings, share: float = 1.0) -> bool:
    """Run a ring until every city holds a neuron, in about `share` of the time that is left.

    Returns whether it became stable. A ring that is cut short still takes in every city.
    """
    ring.reseed(run.generator())
    cities = len(ring.sites)
    seconds = share * run.remaining
    deadline = run.elapsed + seconds
    sizes = list(_sizes(cities, max(settings.growth, _affordable_growth(seconds / cities))))
    pace = _Pace(ring, run, sum(sizes) + cities)
    most_epochs = math.ceil(settings.epochs * run.effort)

    def affordable_epochs(later_sizes: list[int], shown_now: int) -> int:
        spare = deadline - run.elapsed - sum(later_sizes) * pace.growing_cost
        showings = spare / pace.showing_cost - _SETTLING_EPOCHS * cities
        return int(max(min(showings / (shown_now + sum(later_sizes)), most_epochs), 0))

    for level, size in enumerate(sizes):
        if run.should_stop():
            break
        pace.grow(size)
        epochs = affordable_epochs(sizes[level + 1 :], size + cities)
        # A hot ring is a poor tour, so it is heated only if there will be time to cool it.
        for rate, pull in [(settings.rate, settings.pull)] * epochs or [(1.0, 0.0)]:
            pace.train(rate, pull, size / max(epochs, 1))
        run.report(done=pace.done, state=ring.neurons if run.watched else None)

    heat = 1.0
    while heat > 0 and not run.should_stop() and (epochs := affordable_epochs([], cities)):
        cooling = max(1 / most_epochs, heat / epochs)
        heat = max(heat - cooling, 0.0)
        pace.train(1 + heat * (settings.rate - 1), heat * settings.pull, cooling * cities)

    ring.grow(cities, run)
    ring.train()
    stable = False
    for _ in range(_MOST_SETTLING_EPOCHS):
        if stable or run.should_stop() or run.elapsed >= deadline:
            break
        stable = pace.train(1.0, 0.0, 0) == 0 and not run.should_stop()
    run.report(done=1.0, state=ring.neurons if run.watched else None)
    return stable


def regrow_ring(ring: Ring) -> None:
    """A quick, rough ring, and another at each call."""
    ring.restart()
    for size in _sizes(len(ring.sites), _REGROWTH):
        ring.grow(size)
        ring.train(RingSettings.rate, RingSettings.pull)
    ring.train()


def _affordable_growth(seconds_a_city: float) -> float:
    """Each size needs its own neighbour lists, which should take a third of the time at most."""
    lists = seconds_a_city / (3 * _GROWING_COST)
    return 8.0 if lists <= 8 / 7 else 1 + 1 / (lists - 1)


def _sizes(cities: int, growth: float) -> Iterator[int]:
    levels = max(math.ceil(math.log(cities / _FIRST_SIZE, growth) - 0.5), 0)
    return (round(cities / growth**level) for level in range(levels, -1, -1))


class _Pace:
    """Works on a ring in pieces, and measures what a city costs."""

    def __init__(self, ring: Ring, run: Run, work: float) -> None:
        self._ring, self._run, self._work = ring, run, work
        self.done = 0.0
        self.showing_cost, self.growing_cost = _SHOWING_COST, _GROWING_COST

    def grow(self, size: int) -> None:
        began = self._run.elapsed
        self._ring.grow(size, self._run)
        self.growing_cost = self._updated(self.growing_cost, began, size)

    def train(self, rate: float, pull: float, work: float) -> int:
        changes = 0
        for first in range(0, self._ring.size, _CITIES_AT_ONCE):
            if self._run.should_stop():
                break
            began = self._run.elapsed
            changes += self._ring.train(rate, pull, slice(first, first + _CITIES_AT_ONCE))
            count = min(self._ring.size - first, _CITIES_AT_ONCE)
            self.showing_cost = self._updated(self.showing_cost, began, count)
            self.done = min(self.done + work * count / self._ring.size / self._work, 1.0)
            if count >= 256:
                self._run.report(done=self.done)
        return changes

    def _updated(self, cost: float, began: float, cities: int) -> float:
        """Few cities say little, since the cost of the call outweighs theirs."""
        weight = cities / (cities + _CITIES_AT_ONCE)
        return (1 - weight) * cost + weight * (self._run.elapsed - began) / cities
