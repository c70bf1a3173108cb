"""What the work of training costs, in the units of `runtime/costs.py`."""

from nnopt.fleets.costs import usual_routes
from nnopt.tours.costs import usual_polish

USUAL_TRAINING = 2e10  # All the trial runs of one part.
PLANNED_SPEED = 1e9  # A second of a time limit, only to choose how many such runs to make.
USUAL_JUDGING = 1.5e10  # All the runs that judge it.


def auto_tour(nodes: int, effort: float) -> float:
    """One run of `auto` on a tour, with its ring and candidates."""
    return 100_000 * nodes + effort * usual_polish(nodes)


def auto_routes(stops: int, effort: float) -> float:
    """One run of `auto` on a fleet, with its rings."""
    return 100_000 * stops + effort * usual_routes(stops)


def position_trial(cities: int) -> float:
    """One anneal of a tour by position."""
    return 1.5e7 + 4000 * cities**2


def ring_trial(cities: int) -> float:
    """One run of the ring."""
    return 1.5e7 + 70_000 * cities
