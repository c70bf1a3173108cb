"""The best plan for a few stops: every route of every vehicle, then every partition into routes.

The route search says which routes keep the rules. This module adds only what a plan costs: the
routes' lengths, the fixed costs and the lost prizes. Sets of stops are bit masks.
"""

from dataclasses import fields
from functools import cache
from itertools import permutations
from math import factorial

import numpy as np

from nnopt.fleets.search.annealer import Annealer
from nnopt.fleets.search.edits import lay, undo
from nnopt.fleets.search.layout import Layout
from nnopt.fleets.search.limits import first_fault
from nnopt.fleets.search.state import NOWHERE, State
from nnopt.fleets.search.task import Floats, Integers, task_of
from nnopt.problems.base import Solution
from nnopt.problems.routing.problem import Routing
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import kernel
from nnopt.runtime.reference import by_address

_MOST_STOPS = 7  # They have 13,699 routes, which take a few milliseconds.
_MOST_TYPES = 7  # Of vehicle. Each tries all those routes.
_MOST_SUMS = 3e6  # In all partitions. Only several types under the longest route need more.

# The fields of a problem, its fleet and its loads for which a proof holds. A problem in which any
# other is not None is left to the search. Add a rule's fields only if it changes no cost, and
# `first_fault` judges it from one route alone.
_UNDERSTOOD = """
    places labels metric durations speed goal vehicle_names depots stops time_windows service_times
    precedences group prizes required clock load_names name reading impossible
    fleet capacity start end earliest latest_start latest max_duration fixed_cost available type_of
    loads change preload least
"""


def is_tiny(problem: Routing) -> bool:
    """Return whether `best_plan` is quick, and knows all of a problem's rules."""
    stops, types = len(problem.stops), len(problem.fleet.start)
    if stops > _MOST_STOPS or types > _MOST_TYPES:
        return False
    data = {field.name: getattr(problem, field.name) for field in fields(problem)}
    data |= problem.fleet._asdict() | problem.loads._asdict()
    if any(data[name] is not None for name in data.keys() - _UNDERSTOOD.split()):
        return False
    limits = 1 if problem.goal == "total" else types * 2**stops
    return bool(3**stops * limits * np.minimum(problem.fleet.available, stops).sum() <= _MOST_SUMS)


def best_plan(problem: Routing) -> tuple[Solution, bool]:
    """Return the cheapest plan among those that serve the most required stops, and whether it
    serves them all. The total length breaks ties."""
    fleet, stops = problem.fleet, problem.stops
    masks = np.arange(2 ** len(stops))
    lengths, routes = _shortest_routes(problem)
    vehicles = np.repeat(np.arange(len(lengths)), np.minimum(fleet.available, len(stops)))
    left_out = masks[:, None] >> np.arange(len(stops)) & 1 == 0
    missing, lost = left_out @ problem.required[stops].astype(int), left_out @ problem.prizes[stops]

    # For the longest route, each column of the tables allows only routes up to one length.
    if problem.goal == "total":
        limits, prices = np.zeros(1), lengths[..., None].copy()
    else:
        limits = np.unique(lengths[lengths < np.inf])
        prices = np.where(lengths[..., None] <= limits, 0.0, np.inf)
    prices[:, 1:] += fleet.fixed_cost[:, None, None]

    # A table has the least cost at which the vehicles so far serve each set, and the length then.
    wholes, parts = np.nonzero(masks[:, None] & masks == masks)
    firsts = np.searchsorted(wholes, masks)
    cost = total = np.where(masks == 0, 0.0, np.inf)[:, None] + np.zeros(len(limits))
    tables = []
    for kind in vehicles:
        tables.append((cost, total))
        costs = cost[wholes ^ parts] + prices[kind, parts]
        totals = total[wholes ^ parts] + lengths[kind, parts, None]
        cost = np.minimum.reduceat(costs, firsts)
        total = np.minimum.reduceat(np.where(costs == cost[wholes], totals, np.inf), firsts)

    cost = cost + limits + lost[:, None]
    fewest = missing[np.isfinite(cost).any(axis=1)].min()
    cost[missing > fewest] = np.inf
    served, column = divmod(_least(cost.ravel(), total.ravel()), len(limits))
    plan = []
    for kind, (cost, total) in zip(vehicles[::-1], tables[::-1], strict=True):
        own = masks[masks & served == masks]
        costs = cost[served ^ own, column] + prices[kind, own, column]
        part = int(own[_least(costs, total[served ^ own, column] + lengths[kind, own])])
        plan.append(routes[kind, part, : part.bit_count()])
        served ^= part
    return problem.solution_of(plan[::-1], types=vehicles), bool(fewest == 0)


def _least(costs: Floats, totals: Floats) -> int:
    """Return the index of the least pair of a cost and a total length."""
    return int(np.where(costs == costs.min(), totals, np.inf).argmin())


def _shortest_routes(problem: Routing) -> tuple[Floats, Integers]:
    """Return by type of vehicle and set of stops the least length of a route, or inf, and that
    route's places."""
    size, types = len(problem.stops), len(problem.fleet.start)
    layout = Layout(task_of(problem), neighbours=np.zeros((problem.size, 0), np.int64))
    state = Annealer(layout, np.random.default_rng(0), pooling=False).state
    lengths, routes = np.full((types, 2**size), np.inf), np.zeros((types, 2**size, size), np.int64)
    lengths[:, 0] = 0.0
    for kind, vehicle in enumerate(layout.kinds["first"].tolist()):
        for orders in _orders(size):
            _try_routes(state, vehicle, orders, lengths[kind], routes[kind])
    masks = np.arange(2**size)[:, None]
    before, after = layout.node_of[problem.precedences].T
    lengths[:, ((masks >> before ^ masks >> after) & 1).any(axis=1)] = np.inf  # Half of a pair.
    return lengths, layout.places[routes]


@cache
def _orders(size: int) -> list[Integers]:
    """Return all routes through one of `size` stops, all through two, and so on."""
    full = np.array(list(permutations(range(size))))
    return [full[:: factorial(size - count), :count].copy() for count in range(1, size + 1)]


@kernel
def _try_routes(
    whole_state: State, vehicle: int, orders: Integers, lengths: Floats, routes: Integers
) -> None:
    """Let a vehicle drive each row of `orders`, and note the shortest sound route of each set."""
    state, count = by_address(whole_state), orders.shape[1]
    for order in orders:
        mask = 0
        for slot in range(count):
            state.order[slot] = order[slot]
            mask |= 1 << order[slot]
        lay(state, vehicle, signed(0), count)
        length = state.routes[vehicle].length
        if length < lengths[mask] and first_fault(state, vehicle) == NOWHERE:
            lengths[mask] = length
            for slot in range(count):
                routes[mask, slot] = order[slot]
        undo(state)
