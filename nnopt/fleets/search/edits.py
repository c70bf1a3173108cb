"""Changes to a plan, each of which can be kept or undone in time that does not grow with the plan.

An edit notes the nodes and routes that it touches. `keep` copies those into a second set of
records, and `undo` copies them back.

Numba compiles a helper anew for each constant that it is given. So these kernels write `stop < 0`
for False, `0.0 * x` for 0.0, and `signed(1)` for 1.
"""

import math
from typing import Any

from nnopt.fleets.search.state import ABSENT, PENDING, REQUIRED, State
from nnopt.geometry.distance import distance
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline


@inline
def leg(state: State, origin: int, destination: int) -> float:
    """Return the distance between two places, or the price of that leg if it is forbidden."""
    if len(state.table):
        return state.table[origin, destination]
    return _computed(state, origin, destination)


@helper
def _computed(state: State, origin: int, destination: int) -> float:
    if state.rules.forbids:
        return _length_or_price(state, origin, destination)
    return distance(state.metric, origin, destination)


@helper
def _length_or_price(state: State, origin: int, destination: int) -> float:
    hub = state.metric.hub
    length = 0.0 if origin == hub or destination == hub else state.metric.data[origin, destination]
    if length < math.inf:
        return length
    surcharges = state.surcharges[origin, 0] + state.surcharges[destination, 1]
    return state.guesses[origin, destination] + state.tally[0].forbidden_price + surcharges


@inline
def is_forbidden(state: State, link: Any) -> bool:
    """Return whether a route leaves a node by a forbidden leg."""
    if link.leg == 0 or link.route >= state.rules.vehicles:
        return False
    return state.metric.data[link.place, state.links[link.succ].place] == math.inf


@inline
def drive(state: State, origin: int, destination: int, length: float) -> float:
    """Return the time between two places that are `length` apart."""
    if len(state.durations):
        hub = len(state.durations)
        return 0.0 if destination == hub or origin == hub else state.durations[origin, destination]
    return length * state.rules.pace


@inline
def start_of(state: State, vehicle: int) -> int:
    """Return the node at which a vehicle starts. The next node is its end."""
    return state.rules.stops + 2 * vehicle


@inline
def priced(state: State, route: Any, length: float, load: float) -> float:
    """Return what the search pays to add length and load to a route, but for any fixed cost."""
    spare = route.capacity - route.load
    cost = length + route.load_price * load
    cost += route.load_weight * (max(load - spare, 0.0) - max(-spare, 0.0))
    if state.rules.longest:
        tally = state.tally[0]
        spare = tally.length_limit - route.length
        cost += tally.length_weight * (max(length - spare, 0.0) ** 2 - max(-spare, 0.0) ** 2)
    return cost


@inline
def touch(state: State, vehicle: int) -> None:
    """Note that a route changes."""
    route, tally = state.routes[vehicle], state.tally[0]
    route.stale = True
    if not route.touched:
        route.gap = start_of(state, vehicle)
        route.touched = True
        state.touched[tally.touched] = vehicle
        tally.touched += 1


@inline
def _join(state: State, node: int, following: int, empty: bool) -> float:
    """Make one node follow another, and return the leg. A vehicle without stops does not drive."""
    link, onward, tally = state.links[node], state.links[following], state.tally[0]
    link.succ, onward.pred = following, node
    origin, destination = signed(link.place), signed(onward.place)
    link.leg = length = 0.0 if empty else leg(state, origin, destination)
    if state.rules.timed:
        link.drive = 0.0 if empty else drive(state, origin, destination, length)
    count = tally.edited
    state.edited[count], state.edited[count + 1] = node, following
    tally.edited = count + 2
    return length


@inline
def _account(state: State, vehicle: int, length: float, load: float, stops: int) -> None:
    """Add length, load and stops to a route, and what that costs to the iteration's change."""
    touch(state, vehicle)
    route = state.routes[vehicle]
    change = priced(state, route, length, load)
    opened = signed(route.stops == 0) - signed(route.stops + stops == 0)
    if opened:
        change += opened * state.tally[0].fixed_weight * route.fixed_cost
        state.kinds[route.kind].idle -= opened
    route.length += length
    route.load += load
    route.stops += stops
    state.tally[0].change += change


@helper
def remove(state: State, stop: int) -> None:
    """Take a stop out of its route, and add it to the pending ones."""
    link, tally = state.links[stop], state.tally[0]
    vehicle, before = signed(link.route), signed(link.pred)
    saved = state.links[before].leg + link.leg
    bridge = _join(state, before, signed(link.succ), state.routes[vehicle].stops == 1)
    _account(state, vehicle, bridge - saved, -state.demands[stop, 0], signed(-1))
    state.routes[vehicle].gap = before
    link.route = state.rules.vehicles + PENDING
    state.pending[tally.pending] = stop
    tally.pending += 1


@inline
def pick_up(state: State, stop: int) -> None:
    """Add a stop that no route serves to the pending ones."""
    tally = state.tally[0]
    state.links[stop].route = state.rules.vehicles + PENDING
    state.pending[tally.pending] = stop
    tally.pending += 1
    tally.change -= state.penalties[stop]


@inline
def leave_out(state: State, stop: int) -> None:
    """Let a pending stop go unserved."""
    state.links[stop].route = state.rules.vehicles + ABSENT
    state.tally[0].change += state.penalties[stop]


@helper
def insert(state: State, stop: int, after: int) -> None:
    """Put a pending stop behind a node."""
    link = state.links[after]
    vehicle, following, broken = signed(link.route), signed(link.succ), link.leg
    added = _join(state, after, stop, stop < 0) + _join(state, stop, following, stop < 0)
    state.links[stop].route = vehicle
    _account(state, vehicle, added - broken, state.demands[stop, 0], signed(1))


@helper
def lay(state: State, vehicle: int, first: int, last: int) -> None:
    """Make the stops in `state.order[first:last]` a vehicle's whole route."""
    route, node = state.routes[vehicle], start_of(state, vehicle)
    end, length, load = node + 1, 0.0, 0.0
    for slot in range(first, last + 1):
        following = signed(state.order[slot]) if slot < last else end
        length += _join(state, node, following, first == last)
        load += state.demands[following, 0]
        state.links[following].route, node = vehicle, following
    _account(state, vehicle, length - route.length, load - route.load, last - first - route.stops)
    route.gap = end - 1


@helper
def surcharge(state: State, node: int, amount: float) -> None:
    """Make the forbidden leg from a node dearer, and with it all that share one of its ends."""
    link = state.links[node]
    state.surcharges[link.place, 0] += amount
    state.surcharges[state.links[link.succ].place, 1] += amount
    before = link.leg
    added = _join(state, node, signed(link.succ), node < 0) - before
    _account(state, signed(link.route), added, 0.0 * added, signed(0))


@inline
def undo(state: State) -> None:
    """Return to the plan that was last kept."""
    tally = state.tally[0]
    for slot in range(tally.edited):
        state.links[state.edited[slot]] = state.kept_links[state.edited[slot]]
    for slot in range(tally.pending):
        state.links[state.pending[slot]] = state.kept_links[state.pending[slot]]
    for slot in range(tally.touched):
        vehicle = state.touched[slot]
        route, kept = state.routes[vehicle], state.kept_routes[vehicle]
        state.kinds[route.kind].idle += signed(kept.stops == 0) - signed(route.stops == 0)
        state.routes[vehicle] = kept
    tally.edited = tally.pending = tally.touched = 0
    tally.change = 0.0


@inline
def _keep_link(state: State, node: int) -> None:
    link, kept = state.links[node], state.kept_links[node]
    if state.rules.forbids:
        change = signed(is_forbidden(state, link)) - signed(is_forbidden(state, kept))
        state.tally[0].forbidden += change
    state.kept_links[node] = link


@helper
def keep(state: State) -> None:
    """Make the edits last, and bring the plan's totals up to date."""
    tally, absent = state.tally[0], state.rules.vehicles + ABSENT
    for slot in range(tally.pending):
        stop = state.pending[slot]
        link = state.links[stop]
        dropped = signed(link.route == absent) - signed(state.kept_links[stop].route == absent)
        if dropped:
            if state.prizes[stop] < REQUIRED:
                tally.lost += dropped * state.prizes[stop]
            else:
                tally.missing += dropped
        _keep_link(state, stop)
    for slot in range(tally.edited):
        node = state.edited[slot]
        _keep_link(state, node)
        if not state.unsaved[node]:
            state.unsaved[node] = True
            state.to_save[tally.to_save] = node
            tally.to_save += 1
    for slot in range(tally.touched):
        vehicle = state.touched[slot]
        route, kept = state.routes[vehicle], state.kept_routes[vehicle]
        tally.length += route.length - kept.length
        tally.fixed += route.fixed_cost * (signed(kept.stops == 0) - signed(route.stops == 0))
        tally.overloaded += signed(route.load > route.capacity) - signed(kept.load > kept.capacity)
        route.touched = False
        state.kept_routes[vehicle] = route
        kept.stale = True
    tally.edited = tally.pending = tally.touched = 0
    tally.change = 0.0
