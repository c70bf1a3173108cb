"""The ring's schedule: grow while hot, cool, then settle.

A long schedule trains a `HotRing`. A short one could not repay that set-up, and trains the ring
itself.
"""

import math
from dataclasses import dataclass

from nnopt.errors import InputError, positive_number
from nnopt.networks.hot_chain import NEAR_CITIES
from nnopt.networks.hot_ring import HotRing
from nnopt.networks.ring import Ring
from nnopt.runtime import costs
from nnopt.runtime.budget import PIECE, Budget
from nnopt.runtime.run import Run

_FIRST_SIZE = 10  # Cities.
_FIRST_HOT_SIZE = 5  # The same on a long schedule.
_LONG_EPOCHS = 30  # From here on, a schedule is long.
_SPARE_CITIES = 50  # A long schedule runs as if there were so many more, which helps small rings.
COOLING = 5  # A long schedule cools for so many times its epochs.
_SIZE_HEATS = 1.6, 0.5  # At each size the heat, a factor on the settings, falls from and to these.
_COOLING_HEATS = 1.4, 0.2  # The same while cooling. A colder ring hardly changes.
_TIMED_PIECES = 4  # In each fall under a time limit, at least, so that the heat follows the clock.
_HOT_SPEED = 3  # A long schedule takes as long as a short one with so many times fewer epochs.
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
        epochs: how often each city is shown at each size, and again while the ring cools. From 30
            on, the ring follows a faster rule, and cools for five times as many.
        growth: the factor from one size to the next.
        rate: how far the winner moves towards a city while the ring is hot; 1 is all the way.
        pull: the same for the winner's neighbours.
        fatigue: the handicap of a city's last winner under the faster rule, in city spacings.

    Raises:
        InputError: `rate` is above 2, `pull` above 1, `growth` below 1.01, or any not above 0.
    """

    epochs: float = 300
    growth: float = 1.3
    rate: float = 1.7
    pull: float = 1.0
    fatigue: float = 0.15

    def __post_init__(self) -> None:
        positive_number("epochs", self.epochs)
        positive_number("fatigue", self.fatigue)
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
    cities, axes = ring.sites.space.points.shape
    # The last pass, which takes every city in, cannot be cut short, and many axes make it long.
    run.budget.keep_back((costs.ring_showing(axes) - costs.RING_SHOWING) * cities)
    budget = run.budget.share(share)
    growth = max(settings.growth, _affordable_growth(budget.left / cities))
    epochs = settings.epochs * budget.effort
    affordable = budget.left >= costs.LONG_RING * cities
    long = epochs >= _LONG_EPOCHS and affordable and cities > _FIRST_HOT_SIZE
    sizes = _sizes(cities, growth, _FIRST_HOT_SIZE if long else _FIRST_SIZE)
    trainer = _Trainer(ring, run, budget, sum(sizes) + cities * (COOLING if long else 1))
    (_long_anneal if long else _short_anneal)(trainer, sizes, settings, epochs)

    ring.grow(cities, run)
    ring.train()
    stable = False
    for _ in range(_MOST_SETTLING_EPOCHS):
        if stable or budget.left == 0:
            break
        stable = trainer.train(1.0, 0.0, 0) == 0 and not run.should_stop()
    run.report(done=1.0, state=ring.neurons if run.watched else None)
    return stable


def _long_anneal(
    trainer: "_Trainer", sizes: list[int], settings: RingSettings, epochs: float
) -> None:
    """Take in the cities of each size and shake a `HotRing` among them; then cool it."""
    ring, run, cities = trainer.ring, trainer.run, sizes[-1]
    ring.neighbours = NEAR_CITIES
    hot = HotRing(ring, (float(settings.rate), float(settings.pull), float(settings.fatigue)))
    cost = costs.hot_showing(ring.sites.space.points.shape[1])
    work = epochs * (1 + _SPARE_CITIES / cities) * cost

    def shake(weight: int, later: int, heats: tuple[float, float]) -> None:
        """Show `weight` cities for each epoch, or fewer to leave time for a `later` weight."""
        to_take_in = max(later - COOLING * cities, 0)
        keep = to_take_in * trainer.growing_cost
        keep += (to_take_in + _SETTLING_EPOCHS * cities) * trainer.showing_cost
        fraction = weight / (weight + later)
        part = trainer.budget.share(fraction, keep=fraction * keep, most=weight * work)
        piece = min(PIECE, part.total / (_TIMED_PIECES if part.timed else 1))
        while (count := int(min(part.left, piece) / cost)) and not run.should_stop():
            began = part.done
            shares = began, min(began + count * cost / part.total, 1.0)
            hot.shake(count, *(heats[0] + share * (heats[1] - heats[0]) for share in shares))
            part.charge(count * cost)
            trainer.advance(weight * (part.done - began), count)

    for level, size in enumerate(sizes):
        trainer.grow(size)
        trainer.train(1.0, 0.0, 0)
        if run.should_stop():
            return
        if not hot.follow():  # The ring's own rule has double precision.
            _short_anneal(trainer, sizes[level:], settings, epochs / _HOT_SPEED)
            return
        shake(size, sum(sizes[level + 1 :]) + COOLING * cities, _SIZE_HEATS)
        run.report(done=trainer.done, state=ring.neurons if run.watched else None)
    shake(COOLING * cities, 0, _COOLING_HEATS)


def _short_anneal(
    trainer: "_Trainer", sizes: list[int], settings: RingSettings, epochs: float
) -> None:
    """Train the ring by its own rule at each size; then cool it."""
    ring, run, budget = trainer.ring, trainer.run, trainer.budget
    cities, most_epochs = sizes[-1], math.ceil(epochs)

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


def regrow_ring(ring: Ring) -> None:
    """Grow the ring anew, quickly and roughly. Each call gives another tour."""
    ring.restart()
    for size in _sizes(len(ring.sites), _REGROWTH, _FIRST_SIZE):
        ring.grow(size)
        ring.train(RingSettings.rate, RingSettings.pull)
    ring.train()


def _affordable_growth(work_per_city: float) -> float:
    """Return the least growth at which neighbour lists take at most a third of the work.

    Each size needs its own lists, and with growth g the sizes add up to g / (g - 1) full ones.
    """
    full_sizes = work_per_city / (3 * costs.RING_GROWING)
    return min(1 + 1 / max(full_sizes - 1, 1e-9), _FASTEST_GROWTH)


def _sizes(cities: int, growth: float, first: int) -> list[int]:
    levels = max(math.ceil(math.log(cities / first, growth) - 0.5), 0)
    return [round(cities / growth**level) for level in range(levels, -1, -1)]


class _Trainer:
    """Grows and trains a ring, reports the progress, and learns what each costs for one city."""

    def __init__(self, ring: Ring, run: Run, budget: Budget, all_progress: float) -> None:
        self.ring, self.run, self.budget, self._all_progress = ring, run, budget, all_progress
        self.done, self._unreported = 0.0, 0
        self.showing_cost = costs.ring_showing(ring.sites.space.points.shape[1])
        self._at_once = math.ceil(_CITIES_AT_ONCE * costs.RING_SHOWING / self.showing_cost)
        self.growing_cost: float = costs.RING_GROWING

    def grow(self, size: int) -> None:
        spent = self.budget.spend(self.growing_cost * size, self.ring.grow, size, self.run)[1]
        self.growing_cost = self._corrected(self.growing_cost, spent, size)

    def train(self, rate: float, pull: float, progress: float) -> int:
        """Show every city once, and return how many won another segment."""
        changes = 0
        for first in range(0, self.ring.size, self._at_once):
            if self.run.should_stop():
                break
            count = min(self.ring.size - first, self._at_once)
            some, estimate = slice(first, first + count), self.showing_cost * count
            changed, spent = self.budget.spend(estimate, self.ring.train, rate, pull, some)
            changes += changed
            self.showing_cost = self._corrected(self.showing_cost, spent, count)
            self.advance(progress * count / self.ring.size, count)
        return changes

    def advance(self, progress: float, showings: int) -> None:
        """Count some progress, and report it if enough cities have been shown since the last."""
        self.done = min(self.done + progress / self._all_progress, 1)
        self._unreported += showings
        if self._unreported >= _CITIES_PER_REPORT:
            self._unreported = 0
            self.run.report(done=self.done)

    def _corrected(self, cost: float, spent: float, cities: int) -> float:
        """Move a city's cost towards a measurement. One of few cities counts for little, since the
        cost of the call outweighs theirs."""
        weight = cities / (cities + self._at_once)
        return (1 - weight) * cost + weight * spent / cities
