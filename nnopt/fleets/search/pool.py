"""The pool of distinct routes from good plans, for `recombination.py`.

It is a cache with one row for each hash of a set of stops and a kind of vehicle. Of two routes that
want the same row, the one from the better plan stays.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.fleets.search.edits import start_of
from nnopt.fleets.search.state import State
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper


class RoutePool(NamedTuple):
    """Feasible routes, those from the best plans first.

    Attributes:
        stops, starts: route r visits `stops[starts[r]:starts[r + 1]]`, in that order.
        costs: each one's length plus its vehicle's fixed cost.
        kinds: the kind of its vehicle, a row of the fleet.
    """

    stops: NDArray[np.int64]
    starts: NDArray[np.int64]
    costs: NDArray[np.float64]
    kinds: NDArray[np.int64]


def gathered(states: list[State], places: NDArray[np.int64]) -> RoutePool:
    """Return the distinct routes in these searches' pools. `places` holds each stop's place."""
    used = [(state, state.pool["stops"] > 0) for state in states]
    entries = np.concatenate([state.pool[rows] for state, rows in used])
    stops = np.concatenate([state.pool_stops[rows] for state, rows in used])
    by_cost = np.argsort(entries["cost"], kind="stable")
    chosen = by_cost[np.unique(entries["key"][by_cost], return_index=True)[1]]
    chosen = chosen[np.argsort(entries["plan_cost"][chosen], kind="stable")]
    sizes = entries["stops"][chosen]
    visits = places[stops[chosen][np.arange(stops.shape[1]) < sizes[:, None]]]
    starts = np.append(0, np.cumsum(sizes))
    return RoutePool(visits, starts, entries["cost"][chosen], entries["kind"][chosen])


@helper
def remember_route(state: State, vehicle: int) -> None:
    """Offer a route of the current plan to the pool."""
    route, start = state.routes[vehicle], start_of(state, vehicle)
    if not 0 < route.stops <= state.pool_stops.shape[1] or route.load > route.capacity:
        return
    key, node = state.hashes[state.rules.stops + route.kind], signed(state.links[start].succ)
    while node != start + 1:
        key, node = key ^ state.hashes[node], signed(state.links[node].succ)
    row = key & (len(state.pool) - 1)
    entry, cost = state.pool[row], route.length + route.fixed_cost
    better_plan = entry.stops == 0 or state.tally[0].cost < entry.plan_cost
    if better_plan:
        entry.plan_cost = state.tally[0].cost
    if cost < entry.cost if entry.key == key else better_plan:
        entry.key, entry.cost, entry.kind, entry.stops = key, cost, route.kind, route.stops
        for slot in range(route.stops):
            state.pool_stops[row, slot] = start = signed(state.links[start].succ)
