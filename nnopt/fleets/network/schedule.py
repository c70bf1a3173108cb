"""The schedule of a fleet's rings: grow while hot and lenient, then cool and hold to the limits."""

from dataclasses import dataclass

from nnopt.errors import positive_number
from nnopt.fleets import costs
from nnopt.fleets.network.rings import FleetRings
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run
from nnopt.solvers.ring import check_learning

_STOPS_AT_ONCE = 8192  # Shown between two looks at the clock.
_COARSE_EPOCHS = 0.2  # At each coarser level, as a share of those with every stop.
# At first and when hardening begins, in typical costs of a stop; see `FleetRings.train`.
_FIRMNESS = (0.1, 1.0)
_REMORSE = (0.15, 0.6)
_HARDENING = 0.2  # The last share of the epochs, in which the rings shed their overloads.
_HARD = 50.0  # The firmness at its end. A sudden rise would open more rings than are needed.
_MOST_RELOCATING_EPOCHS = 8  # Random rings join each contest, so a large fleet is never still.


@dataclass(frozen=True)
class FleetRingSettings:
    """The schedule of the method "ring" for routing problems.

    Args:
        epochs: how often each stop is shown while the rings cool and harden.
        rate: how far the winner moves towards a stop while the rings are hot; 1 is all the way.
        pull: the same for the winner's two neighbours.

    Raises:
        InputError: `rate` is above 2, `pull` above 1, or any not above 0.
    """

    epochs: float = 100
    rate: float = 1.5
    pull: float = 0.6

    def __post_init__(self) -> None:
        positive_number("epochs", self.epochs)
        check_learning(self.rate, self.pull)


def grow_rings(rings: FleetRings, run: Run, settings: FleetRingSettings, budget: Budget) -> None:
    """Train the rings within `budget`. Even if cut short, they take in every stop."""
    rings.reseed(run.generator())

    def train_at(done: float) -> None:
        heat, lenient = 1 - done, done / (1 - _HARDENING)
        if lenient < 1:
            firmness = _FIRMNESS[0] * (_FIRMNESS[1] / _FIRMNESS[0]) ** lenient**2
            remorse = _REMORSE[0] * (_REMORSE[1] / _REMORSE[0]) ** lenient
        else:
            firmness, remorse = _HARD ** (1 - heat / _HARDENING), 0.0
        rate, pull = 1 + heat * (settings.rate - 1), heat * settings.pull
        _train(rings, run, rate=rate, pull=pull, firmness=firmness, remorse=remorse)

    epochs = settings.epochs * budget.effort
    # No level is skipped, since stops that find no neuron near them open far too many rings.
    for level in range(rings.level, -1, -1):
        rings.grow(level, run)
        cost, share = costs.fleet_epoch(rings.size), _COARSE_EPOCHS if level else 1.0
        for done, steps in budget.share(share, most=share * epochs * cost).pieces(cost):
            done = 0.0 if level else done
            for _ in range(steps):
                train_at(done)
            run.report(done=done)
    run.report(done=1.0)


def relocate(rings: FleetRings, run: Run, budget: Budget) -> bool:
    """Move one stop at a time to its cheapest place, and return whether none moves any more.

    This is the rings' rule without learning, which is a classical local search.
    """
    for _ in range(_MOST_RELOCATING_EPOCHS):
        if budget.left and _train(rings, run) == 0:
            return not run.should_stop()
    return False


def _train(rings: FleetRings, run: Run, **learning: float) -> int:
    """Show each stop once, unless the run stops. Return how many won another segment."""
    changes = 0
    for first in range(0, rings.size, _STOPS_AT_ONCE):
        if not run.should_stop():
            changes += rings.train(part=slice(first, first + _STOPS_AT_ONCE), **learning)
    return changes
