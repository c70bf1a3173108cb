"""The cheapest place for one stop, found in time that does not grow with the plan.

The places tried are those in the routes that this iteration has touched, since these are likeliest
to have room; those beside the stop's nearest neighbours; and an idle vehicle of each kind.
Now and then a place is overlooked on purpose, which Christiaens and Vanden Berghe call a blink.
"""

from typing import Any, NamedTuple

from nnopt.fleets.search.edits import leg, priced, start_of
from nnopt.fleets.search.limits import admits
from nnopt.fleets.search.state import NOWHERE, State
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import inline
from nnopt.runtime.reference import merged
from nnopt.runtime.rng import random_below, random_unit

TRIED = 16  # Neighbours beside which a stop is tried.
_REACH = 0.5  # Of the way to a neighbour. Once a place costs less, farther ones are not tried.
_SHORT_ROUTE = 16  # Stops. A touched route with no more is tried at every place.
_GAP_LEGS = 8  # The places tried in a longer one, from its gap on.
_KINDS_TRIED = 4  # Kinds of idle vehicle for one stop, if there are more.


class Place(NamedTuple):
    """A place behind the node `after`, and what it costs to insert a stop there."""

    cost: float
    after: int


@inline
def blinks(state: State) -> bool:
    """Return whether to overlook a place."""
    return random_unit(state.random) < state.tally[0].blink


@inline
def toll_of(state: State, route: Any, load: float) -> float:
    """Return what it costs to add a load to a route, wherever it goes."""
    spare = max(route.capacity - route.load, 0.0)
    opening = state.tally[0].fixed_weight * route.fixed_cost if route.stops == 0 else 0.0
    return opening + route.load_price * load + route.load_weight * max(load - spare, 0.0)


@inline
def scan(state: State, stop: int, node: int, legs: int, best: Place) -> Place:
    """Return the cheapest of `best` and the places in some consecutive legs from a node on."""
    place, link = signed(state.links[stop].place), state.links[node]
    route = state.routes[link.route]
    toll = toll_of(state, route, state.demands[stop, 0])
    if toll >= best.cost:
        return best
    onward = leg(state, place, signed(link.place))
    for _ in range(legs):
        link = state.links[node]
        there = onward if state.rules.symmetric else leg(state, signed(link.place), place)
        onward = leg(state, place, signed(state.links[link.succ].place))
        detour = there + onward - link.leg
        if detour + toll < best.cost:
            cost = toll + (
                priced(state, route, detour, 0.0 * toll) if state.rules.longest else detour
            )
            allowed = cost < best.cost and (
                not state.rules.limited or admits(state, stop, node, there, onward)
            )
            if allowed and not blinks(state):
                best = Place(cost, node)
        node = signed(link.succ)
        if node >= state.rules.stops:
            break
    return best


@inline
def idle_vehicle(state: State, kind: int) -> int:
    """Return a vehicle of this kind that has no stops, or NOWHERE."""
    fleet = state.kinds[kind]
    if fleet.idle == 0:
        return NOWHERE
    while state.routes[fleet.spare].stops or state.routes[fleet.spare].foreign:
        fleet.spare = fleet.spare + 1 if fleet.spare + 1 < fleet.last else fleet.first
    return signed(fleet.spare)


@merged
def best_place(state: State, stop: int, limit: float, thorough: bool) -> Place:
    """Return the cheapest place that costs less than `limit`; its node is NOWHERE if none does.

    A `thorough` search tries every kind of vehicle, and all routes if the near ones have no place
    but beside a forbidden leg.
    """
    best, rules = Place(limit, NOWHERE), state.rules
    demand, place, kinds = state.demands[stop, 0], signed(state.links[stop].place), len(state.kinds)
    for slot in range(state.tally[0].touched):
        vehicle = signed(state.touched[slot])
        route = state.routes[vehicle]
        if route.load + demand <= route.most_load and route.stops:
            node, legs = start_of(state, vehicle), route.stops + 1
            if route.stops > _SHORT_ROUTE:
                node, legs = signed(route.gap), _GAP_LEGS
            best = scan(state, stop, node, legs, best)
    for slot in range(min(TRIED, state.neighbours.shape[1])):
        link = state.links[state.neighbours[stop, slot]]
        if (
            not (rules.timed or rules.forbids)
            and _REACH * leg(state, place, signed(link.place)) > best.cost
        ):
            break
        route = state.routes[link.route]
        scanned = route.touched & (route.stops <= _SHORT_ROUTE)
        if (route.load + demand <= route.most_load) & ~scanned:
            best = scan(state, stop, signed(link.pred), signed(2), best)

    # What is left shares one loop, so that `scan` is compiled into it only once.
    barred = rules.forbids and best.cost > state.tally[0].forbidden_price / 2
    others = rules.vehicles if thorough and (best.after == NOWHERE or barred) else 0
    first_kind = random_below(state.random, kinds) if kinds > _KINDS_TRIED else 0
    for slot in range(others + (kinds if thorough else min(kinds, _KINDS_TRIED))):
        vehicle = slot
        if slot >= others:
            kind = first_kind + slot - others
            vehicle = idle_vehicle(state, kind - kinds if kind >= kinds else kind)
        if vehicle == NOWHERE or (slot < others and state.routes[vehicle].stops == 0):
            continue
        route = state.routes[vehicle]
        if route.load + demand <= route.most_load:
            best = scan(state, stop, start_of(state, vehicle), route.stops + 1, best)
    return best
