"""What the work on fleets costs, in the units of `runtime/costs.py`."""

from nnopt.runtime.costs import ARRAY_STEP, CHECKING


# The ring.
def fleet_epoch(stops: int) -> float:
    """Showing each stop once to the rings of a fleet."""
    return 1200 * stops + 2 * ARRAY_STEP


# The route search.
SEGMENT_EXCHANGE = 100  # One try at exchanging two segments of a route.


def route_iteration(timed: bool, paired: bool) -> float:
    """One ruin and recreate. It takes longer with windows, and with stops that go in as pairs."""
    return 10_000 if paired else 6_000 if timed else 4_000


def route_timing(stops: int) -> float:
    """Timing or checking one route from end to end."""
    return 8 * stops


def group_insertion(members: int, route: int) -> float:
    """Inserting a group of linked stops, one by one, into a route that has this many."""
    return members * route_timing(route + members)


def windowed_neighbours(stops: int) -> float:
    """Choosing each stop's neighbours, by their windows, from a longer list of near stops."""
    return 20_000 * stops


def recombination(stops: int) -> float:
    """The least budget in which a search has work to spare for recombining its routes."""
    return max(5e8, 1e5 * stops**2)


def route_pricing(visits: int) -> float:
    """One step of the duals, for a pool whose routes have this many stops in all."""
    return 2 * visits + ARRAY_STEP


def route_checking(stops: int) -> float:
    """Reading a plan from the search, evaluating it and handing it over."""
    return CHECKING + 1_000 * stops


def short_routes(stops: int) -> float:
    """The search that follows the rings alone, where times undo their plan."""
    return 60_000 * stops


def usual_routes(stops: int) -> float:
    """The whole search in a run without a time limit."""
    return 6e7 * (stops / 50) ** 1.5 + 5e6 if stops < 500 else 2e9 * (stops / 500) ** 0.7
