"""Inserting stops that precedences tie to one vehicle.

A pickup and its delivery are placed together, at the best pair of places. The members of a larger
group go in one by one, in an order that respects the precedences, each between its last
predecessor and its first successor.
"""

from typing import NamedTuple

from nnopt.fleets.search.edits import drive, insert, leg, priced, remove, start_of
from nnopt.fleets.search.insertion import TRIED, Place, blinks, idle_vehicle, scan, toll_of
from nnopt.fleets.search.limits import completes, has_room, head, refresh, tail, then, visit
from nnopt.fleets.search.state import NOWHERE, PENDING, State
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper
from nnopt.runtime.reference import merged
from nnopt.runtime.rng import random_below

_ALL_ROUTES = 4  # In a fleet of up to this many vehicles, a pair tries each.


class _Places(NamedTuple):
    """The nodes that two stops follow. If they are the same, the second follows the first."""

    cost: float
    first: int
    second: int


@merged
def _scan_pair(state: State, pickup: int, delivery: int, vehicle: int, best: _Places) -> _Places:
    """Return the cheapest of `best` and the pairs of places in one route."""
    route, links, timings = state.routes[vehicle], state.links, state.timings
    demand = state.demands[pickup, 0] + state.demands[delivery, 0]
    toll = toll_of(state, route, demand)
    if route.load + demand > route.most_load or toll >= best.cost:
        return best
    refresh(state, vehicle)
    source, sink = signed(links[pickup].place), signed(links[delivery].place)
    first, end = start_of(state, vehicle), start_of(state, vehicle) + 1
    while first != end and timings[first].head_done <= timings[pickup].due:
        link = links[first]
        there = leg(state, signed(link.place), source)
        onward = leg(state, source, signed(links[link.succ].place))
        driving = drive(state, signed(link.place), source, there)
        on_time = timings[first].head_done + driving <= timings[pickup].due
        # The delivery can only add to the detour, unless it replaces a forbidden leg.
        if on_time and (there + onward - link.leg + toll < best.cost or state.rules.forbids):
            # The vehicle is at `place`, has done `so_far`, and would go on by `skipped` to the
            # successor of `second`.
            so_far = then(head(timings[first]), driving, visit(timings[pickup]))
            second, place, skipped, detour = first, source, onward, there + onward - link.leg
            while not len(state.carried) or has_room(state, second, vehicle, state.carried, pickup):
                following = signed(links[second].succ)
                next_place = signed(links[following].place)
                there, onward = leg(state, place, sink), leg(state, sink, next_place)
                length = detour + there + onward - skipped
                if length + toll < best.cost:
                    cost = toll + priced(state, route, length, 0.0 * toll)
                    driving = drive(state, place, sink, there)
                    done = then(so_far, driving, visit(timings[delivery]))
                    onward = drive(state, sink, next_place, onward)
                    if (
                        cost < best.cost
                        and so_far.done + driving <= timings[delivery].due
                        and completes(done, onward, tail(timings[following]), route)
                        and not blinks(state)
                    ):
                        best = _Places(cost, first, second)
                driving = drive(state, place, next_place, skipped)
                latest = min(timings[following].tail_due, timings[delivery].due)
                if following == end or so_far.done + driving > latest:
                    break
                so_far = then(so_far, driving, visit(timings[following]))
                second, place, skipped = following, next_place, links[following].leg
        first = signed(link.succ)
    return best


@merged
def _insert_pair(state: State, pickup: int, delivery: int, limit: float, thorough: bool) -> bool:
    """Insert two stops, if that costs less than `limit`. Return whether it does."""
    best, rules, tally = _Places(limit, NOWHERE, NOWHERE), state.rules, state.tally[0]
    tally.searches += 1
    everywhere = thorough or rules.vehicles <= _ALL_ROUTES
    near = rules.vehicles if everywhere else tally.touched + min(TRIED, state.neighbours.shape[1])
    for slot in range(near + len(state.kinds)):
        if slot >= near:
            vehicle = idle_vehicle(state, slot - near)
        elif everywhere:
            vehicle = slot
        elif slot < tally.touched:
            vehicle = signed(state.touched[slot])
        else:
            rank = slot - tally.touched
            neighbour = state.neighbours[delivery if rank & 1 else pickup, rank >> 1]
            vehicle = signed(state.links[neighbour].route)
        if vehicle == NOWHERE or (slot < near and state.routes[vehicle].stops == 0):
            continue
        if state.searched[vehicle] != tally.searches:
            state.searched[vehicle] = tally.searches
            best = _scan_pair(state, pickup, delivery, vehicle, best)
    if best.first == NOWHERE:
        return False
    for turn in range(2):
        insert(state, pickup if turn else delivery, best.first if turn else best.second)
    return True


@merged
def _find_bounds(state: State, first: int, last: int, vehicle: int) -> None:
    """Give each pending member the earliest node in the route that must come after it."""
    groups, waiting = state.groups, state.rules.vehicles + PENDING
    for member in range(last - 1, first - 1, -1):
        stop, bound = groups.members[member], start_of(state, vehicle) + 1
        if state.links[stop].route == waiting:
            for slot in range(groups.later_starts[stop], groups.later_starts[stop + 1]):
                later = signed(groups.later[slot])
                if state.links[later].route == waiting:
                    later = signed(state.bounds[later])
                if state.timings[later].rank < state.timings[bound].rank:
                    bound = later
            state.bounds[stop] = bound


@merged
def _place_member(state: State, stop: int, vehicle: int, limit: float) -> Place:
    """Return the best place for a stop, behind its predecessors and before its bound."""
    groups, timings, node = state.groups, state.timings, start_of(state, vehicle)
    refresh(state, vehicle)
    for slot in range(groups.earlier_starts[stop], groups.earlier_starts[stop + 1]):
        if timings[groups.earlier[slot]].rank > timings[node].rank:
            node = signed(groups.earlier[slot])
    legs = signed(timings[state.bounds[stop]].rank) - signed(timings[node].rank)
    return scan(state, stop, node, legs, Place(limit, NOWHERE))


@merged
def _some_vehicle(state: State, stop: int) -> int:
    """Return a random vehicle for a whole group: its own, that of a stop near its first member,
    one that the iteration has touched, or an idle one."""
    tally, rules = state.tally[0], state.rules
    # Half of the groups go back, since a ruin that moves them all at random hardly ever pays.
    if state.kept_links[stop].route < rules.vehicles and random_below(state.random, 2):
        return signed(state.kept_links[stop].route)
    draw = random_below(state.random, 3)
    if draw == 0 and tally.touched:
        return signed(state.touched[random_below(state.random, signed(tally.touched))])
    if draw == 1:
        near = state.neighbours[
            stop, random_below(state.random, min(TRIED, state.neighbours.shape[1]))
        ]
        if state.links[near].route < rules.vehicles:
            return signed(state.links[near].route)
    vehicle = idle_vehicle(state, random_below(state.random, len(state.kinds)))
    return random_below(state.random, rules.vehicles) if vehicle == NOWHERE else vehicle


@helper
def insert_group(state: State, group: int, limit: float, thorough: bool) -> bool:
    """Insert the pending members of a group, if that costs less than `limit`.

    Returns whether it does. If not, no member that was pending is in a route.
    """
    groups, tally, waiting = state.groups, state.tally[0], state.rules.vehicles + PENDING
    first, last = signed(groups.starts[group]), signed(groups.starts[group + 1])
    if last - first == 2:
        pickup, delivery = signed(groups.members[first]), signed(groups.members[first + 1])
        return _insert_pair(state, pickup, delivery, limit, thorough)
    vehicle, count = NOWHERE, 0
    for member in range(first, last):
        if state.links[groups.members[member]].route != waiting:
            vehicle = signed(state.links[groups.members[member]].route)
    if vehicle == NOWHERE:
        vehicle = _some_vehicle(state, signed(groups.members[first]))
    if state.routes[vehicle].foreign:
        return False
    refresh(state, vehicle)
    _find_bounds(state, first, last, vehicle)
    limit += tally.change
    for member in range(first, last):
        stop = signed(groups.members[member])
        if state.links[stop].route == waiting:
            best = _place_member(state, stop, vehicle, limit - tally.change)
            if best.after == NOWHERE:
                for slot in range(count):
                    remove(state, signed(state.order[slot]))
                    tally.pending -= 1  # It is listed already.
                return False
            insert(state, stop, best.after)
            state.order[count], count = stop, count + 1
    return True
