"""Ruin by string removal (Christiaens and Vanden Berghe, 2020), and new links across the gaps.

Strings of consecutive stops leave routes that pass near one stop, the seed. That frees room and
time just where the stops can move to. Recreating alone never moves the long tail of a route, so now
and then two gaps are joined crosswise first, or a route changes its vehicle.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.fleets.search.edits import lay, leg, pick_up, remove, start_of
from nnopt.fleets.search.insertion import idle_vehicle
from nnopt.fleets.search.limits import first_fault
from nnopt.fleets.search.state import ABSENT, NOWHERE, State
from nnopt.fleets.search.task import LONG_ROUTE
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline
from nnopt.runtime.reference import merged
from nnopt.runtime.rng import random_below, random_unit

_SPLIT_SHARE = 0.5  # Of strings, in whose middle some stops stay.
_MOST_SPARED = 10  # Stops that stay there.
_REPEAT_SHARE = 0.1  # Of ruins that may take several strings from one route.
WHOLE_GROUPS = 0.3  # The share of ruins in which a large group leaves whole, to change vehicles.
_MOST_PICKED_UP = 5  # Unserved stops near the seed that one iteration tries, at most.


@merged
def _remove_string(state: State, stop: int, longest: int) -> int:
    """Remove a string around a stop, and return the node before it."""
    links, rules = state.links, state.rules
    size = signed(state.routes[links[stop].route].stops)
    length = 1 + random_below(state.random, min(size, longest))
    spared = split = 0
    if 1 < length < size and random_unit(state.random) < _SPLIT_SHARE:
        split = 1 + random_below(state.random, length - 1)
        spared = 1 + random_below(state.random, min(size - length, _MOST_SPARED))
    # The string grows from the stop towards both sides, as far as the route allows.
    first = last = stop
    span, backwards = 1, random_below(state.random, length + spared)
    while span <= backwards and links[first].pred < rules.stops:
        first, span = signed(links[first].pred), span + 1
    while span < length + spared:
        if links[last].succ < rules.stops:
            last = signed(links[last].succ)
        else:
            first = signed(links[first].pred)
        span += 1
    before = signed(links[first].pred)
    for step in range(span):
        following = signed(links[first].succ)
        if not split <= step < split + spared:
            remove(state, first)
        first = following
    state.routes[links[before].route].gap = before
    return before


@inline
def ruin(state: State, seed: int) -> tuple[int, int]:
    """Make stops near the seed pending. Return the nodes before the first two gaps, or NOWHERE."""
    rules, tally = state.rules, state.tally[0]
    strings = 1 + int(random_unit(state.random) * tally.most_strings)
    once_a_route = random_unit(state.random) >= _REPEAT_SHARE
    picked = random_below(state.random, _MOST_PICKED_UP + 1) if rules.optional else 0
    gap = other_gap = NOWHERE
    for slot in range(-1, state.neighbours.shape[1]):
        stop = seed if slot < 0 else signed(state.neighbours[seed, slot])
        vehicle = signed(state.links[stop].route)
        if vehicle >= rules.vehicles:
            if vehicle == rules.vehicles + ABSENT and (picked > 0 or slot < 0):
                pick_up(state, stop)
                picked -= 1
        elif strings and not (once_a_route and state.routes[vehicle].touched):
            before = _remove_string(state, stop, signed(tally.longest_string))
            if gap == NOWHERE:
                gap = before
            elif other_gap == NOWHERE:
                other_gap = before
            strings -= 1
        if strings == 0 and picked <= 0:
            break
    return gap, other_gap


@helper
def complete_groups(state: State, always: bool) -> bool:
    """Make the other members of pending stops' groups pending too. Unless `always`, a large group
    usually keeps them in its route, and a huge one does so every time. Returns whether every group
    is whole."""
    groups, tally, vehicles = state.groups, state.tally[0], state.rules.vehicles
    movable = vehicles > 1 or state.rules.optional
    whole = always or (movable and random_unit(state.random) < WHOLE_GROUPS)
    all_whole = True
    for slot in range(tally.pending):
        stop = state.pending[slot]
        group = groups.of[stop]
        if group == NOWHERE:
            continue
        first, last = groups.starts[group], groups.starts[group + 1]
        leaves = always or (whole and last - first <= LONG_ROUTE) or last - first == 2
        if not (leaves or state.kept_links[stop].route >= vehicles):
            all_whole = False
            continue
        for member in range(first, last):
            other = signed(groups.members[member])
            if state.links[other].route < vehicles:
                remove(state, other)
            elif state.links[other].route == vehicles + ABSENT:
                pick_up(state, other)
    return all_whole


@helper
def _reverse(order: NDArray[np.uint32], first: int, last: int) -> None:
    """Reverse `order[first:last]`."""
    for step in range((last - first) // 2):
        order[first + step], order[last - 1 - step] = order[last - 1 - step], order[first + step]


@helper
def _list_route(
    links: NDArray[Any], order: NDArray[np.uint32], start: int, count: int, gap: int
) -> tuple[int, int]:
    """Append a route to the first `count` stops of `order`. Return where the part behind the node
    `gap` begins, and where the route ends."""
    cut, node = count, signed(links[start].succ)
    while node != start + 1:
        order[count], count = node, count + 1
        cut, node = count if node == gap else cut, signed(links[node].succ)
    return cut, count


@inline
def _load_of(state: State, first: int, last: int) -> float:
    load = 0.0
    for slot in range(first, last):
        load += state.demands[state.order[slot], 0]
    return load


@inline
def _added_length(state: State, gap: int, other_gap: int, crosswise: bool) -> float:
    """Return what it adds to join each head to the other tail or, crosswise, head to head."""
    one, other = state.links[gap], state.links[other_gap]
    head, tail = signed(one.place), signed(state.links[one.succ].place)
    other_head, other_tail = signed(other.place), signed(state.links[other.succ].place)
    if crosswise:
        other_head, other_tail = other_tail, other_head
    return leg(state, head, other_tail) + leg(state, other_head, tail) - one.leg - other.leg


@helper
def relink(state: State, gap: int, other_gap: int, room: float) -> bool:
    """Join the routes anew at two gaps, if that adds less than `room` and the loads fit.

    Two routes swap their tails, or one takes both heads; within a route, the part between the gaps
    is reversed. Without a second gap, the route swaps vehicles with another, perhaps an idle one.
    Returns False if the plan now breaks a rule.
    """
    links, order, rules = state.links, state.order, state.rules
    one = other = signed(links[gap].route)
    if one >= rules.vehicles:
        return True
    if other_gap == NOWHERE:
        other = idle_vehicle(state, random_below(state.random, len(state.kinds)))
        if other == NOWHERE or random_below(state.random, 2):
            slot = random_below(state.random, signed(state.tally[0].touched))
            other = signed(state.touched[slot])
        if state.routes[one].kind == state.routes[other].kind:
            return True
        gap, other_gap, crosswise = start_of(state, one), start_of(state, other), False
    else:
        other = signed(links[other_gap].route)
        crosswise = one == other or (rules.reversible and random_below(state.random, 2) == 0)
        if other >= rules.vehicles or (crosswise and not rules.reversible):
            return True
        if _added_length(state, gap, other_gap, crosswise) >= room:
            return True

    cut, middle = _list_route(links, order, start_of(state, one), signed(0), gap)
    other_cut, end = _list_route(
        links, order, start_of(state, other), signed(0) if one == other else middle, other_gap
    )
    if one == other:
        _reverse(order, min(cut, other_cut), max(cut, other_cut))
    else:
        first, last = (middle, other_cut) if crosswise else (other_cut, end)
        moved = _load_of(state, first, last) - _load_of(state, cut, middle)
        receiver = state.routes[one if moved > 0 else other]
        if receiver.load + abs(moved) > receiver.most_load:
            return True
        _reverse(order, cut, last)
        if not crosswise:  # Turning each of the three parts back leaves the tails swapped.
            _reverse(order, cut, cut + end - other_cut)
            _reverse(order, cut + end - other_cut, end - middle + cut)
            _reverse(order, end - middle + cut, end)
        middle = cut + last - first
    for turn in range(1 if one == other else 2):
        lay(state, other if turn else one, middle if turn else 0, end if turn else middle)
    for node in gap, other_gap:
        state.routes[links[node].route].gap = node
    return first_fault(state, one) == NOWHERE and first_fault(state, other) == NOWHERE
