"""Soft capacity: for most of the cooling a route may be overloaded, at a price of its own.

Where routes are nearly full, few moves lead from one feasible plan to another. A price that rises
while its route is overloaded, and slowly falls while it is not, opens the ways between them.
"""

import math

from nnopt.polish.routes.state import Records
from nnopt.runtime.jit import kernel


@kernel
def weigh_overloads(
    routes: Records, kept: Records, step: float, wanted: float, most_toll: float, most_share: float
) -> None:
    """Adapt each route's price for a unit of overload, and set the most that it may load.

    Args:
        routes, kept: the records of the routes, and their copies for undoing.
        step: by how much the logarithm of an overloaded route's price rises.
        wanted: the share of the time for which a route should be overloaded.
        most_toll, most_share: no overload may cost more, or be a larger share of the capacity.
    """
    for vehicle in range(len(routes)):
        route = routes[vehicle]
        if route.load_weight > 0:
            if route.stops:
                route.load_weight *= math.exp(step * ((route.load > route.capacity) - wanted))
            route.most_load = route.capacity + min(
                most_toll / route.load_weight, most_share * route.capacity
            )
            kept[vehicle].load_weight, kept[vehicle].most_load = route.load_weight, route.most_load
