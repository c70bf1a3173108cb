"""How hot the search begins, how cold it ends, and whether it cools one plan or breeds several."""

import math
from typing import NamedTuple

from nnopt.fleets.search.sectors import SECTOR_STOPS

# Temperatures are in mean legs, and work is in sweeps: iterations for each stop.
_HOT = 1.2
_HOT_RUGGED = 3.5  # Windows and precedences make routes cross, and it takes more heat to empty one.
_COLD = 0.015
_FULL_HEAT_SWEEPS = 2000  # A shorter cooling could not undo the damage of so hot a start.
_HEAT_POWER = 0.35  # How the first temperature grows with the sweeps below that.

FOUNDING_SHARE = 0.45  # Of a population's work, which goes to its first members.
_FOUNDER_SWEEPS = 4.0  # For each stop, at least: a larger plan needs a longer cooling.
_FOUNDER_SWEEPS_RUGGED = 1.0  # Such routes freeze early, so new starts pay sooner.
_FOUNDERS = 3, 10  # The fewest that repay their shorter coolings, and the most.


class Temper(NamedTuple):
    """Factors by which a tuned search differs from the usual one."""

    hot: float = 1.0  # of the first temperature
    cold: float = 1.0  # of the last
    ruin: float = 1.0  # of the stops that an iteration removes, and so of its work


class Schedule(NamedTuple):
    """One cooling.

    Attributes:
        mean_leg: the unit of the temperature.
        hot: the first temperature, in that unit.
        step_cost: the work of an iteration.
        founders: the size of the population, or 0 to cool one plan.
    """

    mean_leg: float
    hot: float
    step_cost: float
    founders: int
    temper: Temper

    def temperature(self, share: float) -> float:
        """Return the temperature at a share of the cooling."""
        cold = _COLD * self.temper.cold
        hot = max(self.hot * self.temper.hot, cold)
        return self.mean_leg * hot * (cold / hot) ** share


def schedule_for(
    stops: int,
    rugged: bool,
    mean_leg: float,
    work: float,
    step_cost: float,
    threads: int,
    temper: Temper,
) -> Schedule:
    """Return the schedule that suits this much work on each thread.

    A problem is `rugged` if it has time windows or precedences.
    """
    step_cost *= temper.ruin
    sweeps = work / step_cost / stops
    spare_threads = max(threads // max(stops // SECTOR_STOPS, 1), 1)
    least = (_FOUNDER_SWEEPS_RUGGED if rugged else _FOUNDER_SWEEPS) * stops
    founders = int(min(FOUNDING_SHARE * sweeps * spare_threads / least, _FOUNDERS[1]))
    if founders < _FOUNDERS[0]:
        founders = 0
    else:
        sweeps *= FOUNDING_SHARE / math.ceil(founders / threads)
    heat = min(sweeps / _FULL_HEAT_SWEEPS, 1.0) ** _HEAT_POWER
    hot = max((_HOT_RUGGED if rugged else _HOT) * heat, _COLD)
    return Schedule(mean_leg, hot, step_cost, founders, temper)
