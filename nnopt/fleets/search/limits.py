"""Time windows, durations, further capacities and precedence along a route.

An edit only marks its route as stale. What these rules need is computed when a place in that route
is next worth a look, so a problem without them never pays for it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.fleets.search.edits import drive, is_forbidden, start_of
from nnopt.fleets.search.state import NOWHERE, State
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline


class Stretch(NamedTuple):
    """Consecutive visits. Reached at a time t <= `due`, they end at max(t + `busy`, `done`)."""

    busy: float
    done: float
    due: float


@inline
def visit(timing: Any) -> Stretch:
    """Return a node's own visit."""
    return Stretch(timing.service, timing.done, timing.due)


@inline
def head(timing: Any) -> Stretch:
    """Return the route from its start up to and including a node."""
    return Stretch(timing.head_busy, timing.head_done, timing.head_due)


@inline
def tail(timing: Any) -> Stretch:
    """Return the route from a node to its end."""
    return Stretch(timing.tail_busy, timing.tail_done, timing.tail_due)


@inline
def then(first: Stretch, driving: float, second: Stretch) -> Stretch:
    """Return one stretch followed by another. The caller checks that it is not late for that."""
    done = max(first.done + (driving + second.busy), second.done)
    due = min(first.due, second.due - (driving + first.busy))
    return Stretch(first.busy + (driving + second.busy), done, due)


@inline
def completes(first: Stretch, driving: float, second: Stretch, route: Any) -> bool:
    """Return whether a head and a tail make a route that is on time and does not last too long."""
    if first.done + driving > second.due:
        return False
    whole = then(first, driving, second)
    return max(whole.busy, whole.done - whole.due) <= route.max_duration


@helper
def _retime(links: NDArray[Any], timings: NDArray[Any], start: int, stops: int) -> None:
    """Compute each node's head, tail and rank. The two passes share a loop, to overlap."""
    forward, backward = start, start + 1
    before, after = visit(timings[forward]), visit(timings[backward])
    for rank in range(1, stops + 2):
        driving, forward = links[forward].drive, signed(links[forward].succ)
        timing = timings[forward]
        before = then(before, driving, visit(timing))
        timing.head_busy, timing.head_done, timing.head_due = before.busy, before.done, before.due
        timing.rank = rank
        backward = signed(links[backward].pred)
        timing = timings[backward]
        after = then(visit(timing), links[backward].drive, after)
        timing.tail_busy, timing.tail_done, timing.tail_due = after.busy, after.done, after.due


@helper
def _reload(
    links: NDArray[Any],
    demands: NDArray[np.float64],
    carried: NDArray[np.float64],
    aboard: NDArray[np.float64],
    start: int,
) -> None:
    """Compute the load with which the vehicle leaves its start and, if loads are carried between
    stops, each stop."""
    for axis in range(demands.shape[1]):
        load, node = 0.0, signed(links[start].succ)
        while node != start + 1:
            load, node = load + demands[node, axis], signed(links[node].succ)
        aboard[start, axis], node = load, signed(links[start].succ)
        while len(carried) and node != start + 1:
            load += carried[node, axis] - demands[node, axis]
            aboard[node, axis], node = load, signed(links[node].succ)


@inline
def refresh(state: State, vehicle: int) -> None:
    """Bring a route's times, ranks and loads up to date."""
    route, start = state.routes[vehicle], start_of(state, vehicle)
    if route.stale:
        route.stale = False
        if len(state.timings):
            _retime(state.links, state.timings, start, signed(route.stops))
        if len(state.aboard):
            _reload(state.links, state.demands, state.carried, state.aboard, start)


@helper
def retime_around(state: State, stop: int) -> None:
    """Bring a route's times up to date after one insertion, where only windows limit it.

    That needs only the earliest ends of heads and the latest beginnings of tails, and a change in
    those stops at the first window that absorbs it.
    """
    links, timings, stops = state.links, state.timings, state.rules.stops
    node = signed(links[stop].pred)
    done = timings[node].head_done
    while True:
        driving, node = links[node].drive, signed(links[node].succ)
        done = max(done + (driving + timings[node].service), timings[node].done)
        if node != stop and done == timings[node].head_done:
            break
        timings[node].head_done = done
        if node >= stops:
            break
    node = signed(links[stop].succ)
    due = timings[node].tail_due
    while True:
        node = signed(links[node].pred)
        due = min(due - (links[node].drive + timings[node].service), timings[node].due)
        if node >= stops or (node != stop and due == timings[node].tail_due):
            break
        timings[node].tail_due = due
    state.routes[links[stop].route].stale = False


@inline
def has_room(state: State, node: int, vehicle: int, loads: NDArray[np.float64], stop: int) -> bool:
    """Return whether a vehicle could leave a node with a stop's row of `loads` on top."""
    for axis in range(loads.shape[1]):
        if state.aboard[node, axis] + loads[stop, axis] > state.capacities[vehicle, axis]:
            return False
    return True


@helper
def admits(state: State, stop: int, after: int, there: float, onward: float) -> bool:
    """Return whether a stop may follow a node, with legs of these lengths to and from it."""
    link = state.links[after]
    vehicle, place = signed(link.route), signed(state.links[stop].place)
    refresh(state, vehicle)
    if state.rules.timed:
        before, own = head(state.timings[after]), visit(state.timings[stop])
        there = drive(state, signed(link.place), place, there)
        if before.done + there > own.due:
            return False
        onward = drive(state, place, signed(state.links[link.succ].place), onward)
        rest = tail(state.timings[link.succ])
        if not completes(then(before, there, own), onward, rest, state.routes[vehicle]):
            return False
    if len(state.aboard):
        start = start_of(state, vehicle)
        node = after if len(state.carried) else start
        while has_room(state, node, vehicle, state.demands, stop):
            if node == start:
                return not len(state.carried) or _can_load(state, stop, after, vehicle)
            node = signed(state.links[node].pred)
        return False
    return True


@inline
def _can_load(state: State, stop: int, after: int, vehicle: int) -> bool:
    """Return whether what a stop loads fits. If it has successors, one of them may unload it."""
    grouped = len(state.groups.of) and state.groups.of[stop] != NOWHERE
    while has_room(state, after, vehicle, state.carried, stop):
        after = signed(state.links[after].succ)
        if grouped or after >= state.rules.stops:
            return True
    return False


@helper
def first_fault(state: State, vehicle: int) -> int:
    """Return a stop at which a route breaks a rule, or NOWHERE. For a rule on the whole route,
    that is its last stop. `load_plan` removes the stop, so it should be the culprit."""
    route, start = state.routes[vehicle], start_of(state, vehicle)
    last = signed(state.links[start + 1].pred)
    if route.stops == 0:
        return NOWHERE
    if route.load > route.most_load:
        return last
    if not state.rules.limited:
        return NOWHERE
    refresh(state, vehicle)
    node, groups = start, state.groups
    bars_legs = state.rules.forbids and not state.tally[0].allows_forbidden
    while node != start + 1:
        link = state.links[node]
        following = signed(link.succ)
        if bars_legs and is_forbidden(state, link):
            return last if node == last else following
        if state.rules.timed:
            before, coming = head(state.timings[node]), visit(state.timings[following])
            if before.done + link.drive > coming.due:
                return last if node == last else following
            if node == last and not completes(before, link.drive, coming, route):
                return last
        # A start has no demand, so this tests the load that is there.
        loaded = len(state.carried) or (node == start and len(state.aboard))
        if loaded and not has_room(state, node, vehicle, state.demands, start):
            return last if node == start else node
        if len(groups.of) and node != start:
            for slot in range(groups.earlier_starts[node], groups.earlier_starts[node + 1]):
                earlier = groups.earlier[slot]
                if state.links[earlier].route != vehicle:
                    return node
                if state.timings[earlier].rank > state.timings[node].rank:
                    return node
        node = following
    return NOWHERE
