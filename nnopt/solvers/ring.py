"""The ring's schedule: grow while hot, cool, then settle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from nnopt.errors import InputError, positive_number
from nnopt.networks.ring import Ring
from nnopt.runtime import costs
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run

_FIRST_SIZE = 10  # Cities.
_REGROWTH = 4  # The factor between the sizes of a rough ring.
_FASTEST_GROWTH = 8.0  # The same factor when time is shortest.
_CITIES_AT_ONCE = 16_384  # Shown between two looks at the clock, in the plane.
_CITIES_PER_REPORT = 4096  # More frequent reports would cost more than the training.
_SETTLING_EPOCHS = 3  # About as many as stability takes, for planning.
_MOST_SETTLING_EPOCHS = 200  # Beside a vast segment, rounding errors can move neurons for ever.


@dataclass(frozen=True)
class RingSettings:
    """The schedule of the method "ring".

    Args:
        epochs: how often each city is shown at each size, and again while the ring cools.
        growth: the factor from one size to the next.
        rate: how far the winner moves towards a city while the ring is hot; 1 is all the way.
        pull: the same for the winner's two neighbours.

    Raises:
        InputError: `rate` is above 2, `pull` above 1, `growth` below 1.01, or any not above 0.
    """

    epochs: float = 100
    growth: float = 1.3
    rate: float = 1.7
    pull: float = 1.0

    def __post_init__(self) -> None:
        positive_number("epochs", self.epochs)
        check_learning(self.rate, self.pull)
        if positive_number("growth", self.growth) < 1.01:
            raise InputError(f"growth must be at least 1.01, not {self.growth}")


def check_learning(rate: float, pull: float) -> None:
    """Raise InputError unless Kohonen's rule converges with this rate and pull."""
    for name, value, most in (("rate", rate, 2), ("pull", pull, 1)):
        if positive_number(name, value) > most:
            raise InputError(f"{name} must be at most {most}, not {value}")


def grow_ring(ring: Ring, run: Run, settings: RingSettings, share: float = 1.0) -> bool:
    """Run a ring until every city holds a neuron, in about `share` of the time that is left.

    Returns whether it became stable. A ring that is cut short still takes in every city.
    """
    ring.reseed(run.generator())
    cities = len(ring.sites)
    extra_axes = max(ring.sites.space.points.shape[1] - 3, 0)
    showing_cost = costs.RING_SHOWING + costs.RING_AXIS * extra_axes
    # The last pass, which takes every city in, cannot be cut short, and many axes make it long.
    run.budget.keep_back(costs.RING_AXIS * extra_axes * cities)
    budget = run.budget.share(share)
    sizes = list(_sizes(cities, max(settings.growth, _affordable_growth(budget.left / cities))))
    trainer = _Trainer(ring, run, budget, sum(sizes) + cities, showing_cost)
    most_epochs = math.ceil(settings.epochs * budget.effort)

    def affordable_epochs(later_sizes: list[int], shown_now: int) -> int:
        spare = budget.left - sum(later_sizes) * trainer.growing_cost
        showings = spare / trainer.showing_cost - _SETTLING_EPOCHS * cities
        return int(max(min(showings / (shown_now + sum(later_sizes)), most_epochs), 0))

    for level, size in enumerate(sizes):
        if run.should_stop():
            break
        trainer.grow(size)
        epochs = affordable_epochs(sizes[level + 1 :], size + cities)
        # A hot ring is a poor tour, so it is heated only if there will be time to cool it.
        rate, pull = (settings.rate, settings.pull) if epochs else (1.0, 0.0)
        for _ in range(max(epochs, 1)):
            if run.should_stop():
                break
            trainer.train(rate, pull, size / max(epochs, 1))
        run.report(done=trainer.done, state=ring.neurons if run.watched else None)

    heat = 1.0
    while heat > 0 and not run.should_stop() and (epochs := affordable_epochs([], cities)):
        cooling = max(1 / most_epochs, heat / epochs)
        heat = max(heat - cooling, 0.0)
        trainer.train(1 + heat * (settings.rate - 1), heat * settings.pull, cooling * cities)

    ring.grow(cities, run)
    ring.train()
    stable = False
    for _ in range(_MOST_SETTLING_EPOCHS):
        if stable or budget.left == 0:
            break
        stable = trainer.train(1.0, 0.0, 0) == 0 and not run.should_stop()
    run.report(done=1.0, state=ring.neurons if run.watched else None)
    return stable


def regrow_ring(ring: Ring) -> None:
    """Grow the ring anew, quickly and roughly. Each call gives another tour."""
    ring.restart()
    for size in _sizes(len(ring.sites), _REGROWTH):
        ring.grow(size)
        ring.train(RingSettings.rate, RingSettings.pull)
    ring.train()


def _affordable_growth(work_per_city: float) -> float:
    """Return the least growth at which neighbour lists take at most a third of the work.

    Each size needs its own lists, and with growth g the sizes add up to g / (g - 1) full ones.
    """
    full_sizes = work_per_city / (3 * costs.RING_GROWING)
    return min(1 + 1 / max(full_sizes - 1, 1e-9), _FASTEST_GROWTH)


def _sizes(cities: int, growth: float) -> Iterator[int]:
    levels = max(math.ceil(math.log(cities / _FIRST_SIZE, growth) - 0.5), 0)
    return (round(cities / growth**level) for level in range(levels, -1, -1))


class _Trainer:
    """Grows and trains a ring, reports the progress, and learns what each costs for one city."""

    def __init__(
        self, ring: Ring, run: Run, budget: Budget, all_progress: float, showing_cost: float
    ) -> None:
        self._ring, self._run, self._budget, self._all_progress = ring, run, budget, all_progress
        self.done, self._unreported = 0.0, 0
        self.showing_cost = showing_cost
        self._at_once = math.ceil(_CITIES_AT_ONCE * costs.RING_SHOWING / showing_cost)
        self.growing_cost: float = costs.RING_GROWING

    def grow(self, size: int) -> None:
        spent = self._budget.spend(self.growing_cost * size, self._ring.grow, size, self._run)[1]
        self.growing_cost = self._corrected(self.growing_cost, spent, size)

    def train(self, rate: float, pull: float, progress: float) -> int:
        """Show every city once, and return how many won another segment."""
        changes = 0
        for first in range(0, self._ring.size, self._at_once):
            if self._run.should_stop():
                break
            count = min(self._ring.size - first, self._at_once)
            some, estimate = slice(first, first + count), self.showing_cost * count
            changed, spent = self._budget.spend(estimate, self._ring.train, rate, pull, some)
            changes += changed
            self.showing_cost = self._corrected(self.showing_cost, spent, count)
            self.done = min(self.done + progress * count / self._ring.size / self._all_progress, 1)
            self._unreported += count
            if self._unreported >= _CITIES_PER_REPORT:
                self._unreported = 0
                self._run.report(done=self.done)
        return changes

    def _corrected(self, cost: float, spent: float, cities: int) -> float:
        """Move a city's cost towards a measurement. One of few cities counts for little, since the
        cost of the call outweighs theirs."""
        weight = cities / (cities + self._at_once)
        return (1 - weight) * cost + weight * spent / cities
