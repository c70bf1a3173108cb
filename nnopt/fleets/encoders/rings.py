"""A routing problem as elastic rings, one for each vehicle."""

import math

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.fleets.network.rings import FleetRings
from nnopt.fleets.network.state import Kinds, Orders
from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.space import Space, space_of
from nnopt.problems.base import Solution
from nnopt.problems.routing.problem import Routing

_SAMPLED_PAIRS = 256  # from which the scale between the rings' space and the distances is taken
_UNEVENNESS = 1.1  # under the objective "longest", the most stops on a ring, over the mean


class FleetRingEncoding:
    """Rings among the problem's places. A state is the rings themselves.

    The rings feel loads, fixed costs, prizes, and of a matrix's distances what coordinates can
    imitate. They leave every other rule, such as times and precedences, to the search.

    Raises:
        InputError: if the problem has no stops.
    """

    def __init__(self, problem: Routing) -> None:
        if len(problem.stops) == 0:
            raise InputError("rings need at least one stop")
        self._problem = problem
        fleet, space = problem.fleet, space_of(problem.guessed_metric or problem.metric)
        count = fleet.available.clip(max=len(problem.stops))
        demands, capacity = _loads(problem, int(count.sum()))
        scale = _scale(problem, space)
        orders = Orders(demands, np.where(problem.required, math.inf, scale * problem.prizes))
        depots = np.column_stack([fleet.start, fleet.end])
        kinds = Kinds(count, depots, capacity, scale * fleet.fixed_cost)
        self.network = FleetRings(space, problem.stops, orders, kinds)

    def decode(self, state: FleetRings) -> Solution:
        """Return the plan in which each ring's vehicle visits the stops in the neurons' order."""
        return self._problem.solution_of(state.routes(), types=state.kinds)


def _loads(problem: Routing, vehicles: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the demands that add up along a ring, and the capacities for them."""
    loads, capacity = problem.loads, problem.fleet.capacity
    demands, limits = [loads.preload], [capacity]
    if not loads.only_deliveries:  # What is aboard at the end must fit too.
        demands.append(np.maximum(loads.preload + loads.change, 0) * _unlinked(problem))
        limits.append(capacity)
    if problem.goal == "longest":  # An even share of the stops stands in for one of the distance.
        demands.append(np.ones((problem.size, 1)))
        share = math.ceil(_UNEVENNESS * len(problem.stops) / vehicles)
        limits.append(np.full((len(capacity), 1), share))
    return np.hstack(demands), np.hstack(limits)


def _unlinked(problem: Routing) -> NDArray[np.bool_]:
    """Return a column that is False for the stops in a precedence, whose load may leave again."""
    return ~np.isin(np.arange(problem.size), problem.precedences)[:, None]


def _scale(problem: Routing, space: Space) -> float:
    """Return the length in `space` of a unit of distance."""
    origins = np.linspace(1, problem.size - 1, _SAMPLED_PAIRS).astype(int)
    true = distances(problem.metric, origins, origins // 2)
    imitated = distances(Metric(space.norm, space.points), origins, origins // 2)
    allowed = (true > 0) & (true < math.inf)
    return float(imitated[allowed].sum() / true[allowed].sum()) if imitated[allowed].any() else 1.0
