"""The schedule of a fleet's rings: grow while hot and lenient, cool, then hold to the limits."""

from dataclasses import dataclass

from nnopt.errors import positive_number
from nnopt.fleets import costs
from nnopt.fleets.network.rings import FleetRings
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run
from nnopt.solvers.ring import check_learning

_STOPS_AT_ONCE = 8192  # Shown between two looks at the clock.
_COARSE_EPOCHS = 0.2  # At each coarser level, as a share of those with every stop.
# While hot and when cold, in typical costs of a stop; see `FleetRings.train`.
_FIRMNESS = (0.1, 1.0)
_REMORSE = (0.15, 0.6)
_HARDENING = 0.2  # The last share of the epochs, in which cold rings shed their overloads.
_HARD = 50.0  # The firmness at its end. A sudden rise would open more rings than are needed.
_SETTLING_EPOCHS = 4  # About as many as stability takes, for planning.
_MOST_SETTLING_EPOCHS = 8  # Random rings join each contest, so a large fleet is never quite still.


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


def grow_rings(rings: FleetRings, run: Run, settings: FleetRingSettings, budget: Budget) -> bool:
    """Run the rings within `budget`, and return whether they became stable.

    Rings that are cut short still take in every stop, but may be overloaded or late.
    """
    rings.reseed(run.generator())
    stops = len(rings.stops)

    def train(**learning: float) -> int:
        changes = 0
        for first in range(0, rings.size, _STOPS_AT_ONCE):
            if not run.should_stop():
                changes += rings.train(part=slice(first, first + _STOPS_AT_ONCE), **learning)
        return changes

    def train_at(done: float) -> None:
        heat = 1 - done / (1 - _HARDENING)
        if heat <= 0:
            train(firmness=_HARD ** (1 - (1 - done) / _HARDENING))
            return
        firmness = _FIRMNESS[0] * (_FIRMNESS[1] / _FIRMNESS[0]) ** (1 - heat) ** 2
        remorse = _REMORSE[0] * (_REMORSE[1] / _REMORSE[0]) ** (1 - heat)
        rate, pull = 1 + heat * (settings.rate - 1), heat * settings.pull
        train(rate=rate, pull=pull, firmness=firmness, remorse=remorse)

    epoch = costs.fleet_epoch(stops)
    finish = _SETTLING_EPOCHS * epoch
    epochs = settings.epochs * budget.effort
    # No level is skipped, since stops that find no neuron near them open far too many rings.
    for level in range(rings.level, 0, -1):
        rings.grow(level, run)
        cost = costs.fleet_epoch(rings.size)
        part = budget.share(_COARSE_EPOCHS, most=_COARSE_EPOCHS * epochs * cost)
        for _, steps in part.pieces(cost):
            for _ in range(steps):
                train_at(0.0)
            run.report(done=0.0)
    rings.grow(0, run)
    for done, steps in budget.share(keep=finish, most=epochs * epoch).pieces(epoch):
        for _ in range(steps):
            train_at(done)
        run.report(done=done)
    stable = False
    for _ in range(_MOST_SETTLING_EPOCHS):
        # Rings that had no time to harden would shed each overload into a new ring.
        if stable or budget.left == 0:
            break
        stable = train() == 0 and not run.should_stop()
    run.report(done=1.0)
    return stable
