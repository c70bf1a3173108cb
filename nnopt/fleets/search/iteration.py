"""The search's kernels: iterations of ruin and recreate, and the loading of a plan.

An iteration draws first how much worse a plan it would accept. Since an insertion never saves
anything where the triangle inequality holds, it ends as soon as it has spent that.

While the plan has forbidden legs, many iterations ruin around one and raise its price, so that the
search leaves a plan that no single move mends.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nnopt.fleets.search.edits import (
    insert,
    is_forbidden,
    keep,
    lay,
    leave_out,
    pick_up,
    remove,
    start_of,
    surcharge,
    undo,
)
from nnopt.fleets.search.groups import insert_group
from nnopt.fleets.search.insertion import best_place, idle_vehicle
from nnopt.fleets.search.limits import first_fault, retime_around
from nnopt.fleets.search.pool import remember_route
from nnopt.fleets.search.ruin import complete_groups, relink, ruin
from nnopt.fleets.search.state import ABSENT, NOWHERE, PENDING, REQUIRED, State
from nnopt.runtime.arrays import signed
from nnopt.runtime.insertion import insert_sorted
from nnopt.runtime.jit import helper, kernel
from nnopt.runtime.reference import by_address, merged
from nnopt.runtime.rng import random_below, random_unit

# Seeds come from this many stops that lie together, so that their records stay in the cache.
_SEED_WINDOW = 512
_FORCED_SHARE = 0.2  # Of iterations that insert optional stops at a loss, which others may repay.
_RELINK_SHARE = 0.2  # Of iterations that try to join two gaps crosswise.
_RELINK_ROOM = 0.3  # Of what the ruin saved, which that may spend.
_VEHICLE_SWAP_SHARE = 0.1  # Of iterations in a mixed fleet that give a route another vehicle.
_PRESSING_SHARE = 0.4  # Of iterations that ruin around a forbidden leg, while the plan has any.
_SURCHARGE = 0.5  # Of its price, over the number of stops: what each of those adds to its ends.
_MENDING_RELINKS = 0.6, 1.0  # The share and the room of crosswise joins, while the plan has any.
_CUTTING_SHARE = 0.3  # Of those joins, which give the tail of a route to an idle vehicle.
_EVICTED_SINGLY = 100  # Stops that leave a loaded route one at a time, for breaking a rule.


@helper
def _press_on_forbidden_leg(state: State) -> int:
    """Raise the price of one of the plan's forbidden legs, and return a stop at one end of it."""
    node = random_below(state.random, len(state.links))
    while not is_forbidden(state, state.links[node]):
        node = node + 1 if node + 1 < len(state.links) else 0
    surcharge(state, node, _SURCHARGE * state.tally[0].forbidden_price / state.rules.stops)
    keep(state)
    following, stops = signed(state.links[node].succ), state.rules.stops
    if node >= stops or (following < stops and random_below(state.random, 2)):
        return following
    return node


@merged
def _choose_seed(state: State) -> int:
    """Return the stop around which to ruin. If required stops are missing, one becomes pending."""
    tally, count = state.tally[0], state.tally[0].seeds
    tally.window = tally.window + 1 if tally.window + 1 < 4 * count else 0
    slot = (tally.window >> 2) + random_below(state.random, min(count, _SEED_WINDOW))
    slot = slot - count if slot >= count else slot
    seed = signed(state.seeds[slot])
    if tally.forbidden and random_unit(state.random) < _PRESSING_SHARE:
        return _press_on_forbidden_leg(state)
    if tally.missing:
        slot = random_below(state.random, signed(count))
        while True:
            stop = signed(state.seeds[slot])
            absent = state.links[stop].route == state.rules.vehicles + ABSENT
            if absent and state.prizes[stop] == REQUIRED:
                break
            slot = slot + 1 if slot + 1 < count else 0
        # The longer a stop stays out, the more it is worth serving in place of an easier one.
        state.penalties[stop] += tally.penalty_step
        pick_up(state, stop)
        return stop if random_below(state.random, 2) else seed
    return seed


@merged
def _sort_pending(state: State) -> None:
    """Order the pending stops by one of the keys, or at random."""
    row = signed(state.key_choices[random_below(state.random, len(state.key_choices))])
    for slot in range(state.tally[0].pending):
        stop = state.pending[slot]
        if row == NOWHERE:
            other = random_below(state.random, slot + 1)
            state.pending[slot] = state.pending[other]
            state.pending[other] = stop
        else:
            insert_sorted(state.sorted_keys, state.pending, slot, state.keys[stop, row], stop)


@merged
def _recreate(state: State, threshold: float) -> bool:
    """Insert each pending stop, or leave it out. Return False once the change passes the threshold
    or a rule is broken."""
    tally, rules, groups = state.tally[0], state.rules, state.groups
    shortcut = max(rules.shortcut, tally.forbidden_price)  # An insertion may replace such a leg.
    forced = rules.optional and random_unit(state.random) < _FORCED_SHARE
    for slot in range(tally.pending):
        stop = signed(state.pending[slot])
        if state.links[stop].route != rules.vehicles + PENDING:
            continue
        room = threshold - tally.change + shortcut * (tally.pending - slot - 1)
        was_absent = state.kept_links[stop].route >= rules.vehicles
        thorough = was_absent and state.prizes[stop] == REQUIRED
        if len(groups.of) and groups.of[stop] != NOWHERE:
            group = signed(groups.of[stop])
            first, last = groups.starts[group], groups.starts[group + 1]
            penalty = 0.0
            for member in range(first, last):
                penalty += state.penalties[groups.members[member]]
            if not insert_group(state, group, room if forced else min(room, penalty), thorough):
                for member in range(first, last):
                    if state.links[groups.members[member]].route < rules.vehicles:
                        return False
                    leave_out(state, signed(groups.members[member]))
        else:
            limit = room if forced else min(room, state.penalties[stop])
            best = best_place(state, stop, limit, thorough)
            if best.after == NOWHERE:
                leave_out(state, stop)
            else:
                insert(state, stop, best.after)
                if rules.only_windows:
                    retime_around(state, stop)
        if tally.change >= threshold + shortcut * (tally.pending - slot - 1):
            return False
    if tally.change >= threshold:
        return False
    # Where a detour can be quicker than the direct way, even a removal can make a route late.
    for slot in range(tally.touched if rules.limited else 0):
        if first_fault(state, signed(state.touched[slot])) != NOWHERE:
            return False
    return True


@helper
def _note_plan(state: State) -> None:
    """Save the plan if it is the best so far. Only the links that changed since then are copied."""
    tally, rules = state.tally[0], state.rules
    total = cost = tally.length + tally.fixed + tally.lost
    longest = 0.0
    if rules.longest:
        for vehicle in range(rules.vehicles):
            longest = max(longest, state.routes[vehicle].length)
        cost += longest - tally.length
    tally.cost = cost
    if tally.overloaded or tally.forbidden or tally.missing > tally.best_missing:
        return
    margin = 1e-12 * abs(total)
    as_good = cost <= tally.best_cost + margin and total < tally.best_total - margin
    if tally.missing < tally.best_missing or cost < tally.best_cost - margin or as_good:
        tally.best_missing, tally.best_cost, tally.best_total = tally.missing, cost, total
        tally.best_longest = longest
        for slot in range(tally.to_save):
            node = state.to_save[slot]
            state.best[node], state.unsaved[node] = state.links[node].succ, False
        tally.to_save = 0


@kernel
def iterate(whole_state: State, steps: int, temperature: float, fill: NDArray[np.uint32]) -> None:
    """Do some iterations at a temperature, or insert those stops of `fill` that are absent."""
    state = by_address(whole_state)
    tally, rules = state.tally[0], state.rules
    for step in range(len(fill) or steps):
        sound, threshold, gap, other_gap = True, math.inf, NOWHERE, NOWHERE
        if not len(fill):
            threshold = -temperature * math.log(1.0 - random_unit(state.random))
            gap, other_gap = ruin(state, _choose_seed(state))
        elif state.links[fill[step]].route == rules.vehicles + ABSENT:
            pick_up(state, signed(fill[step]))
        whole = not len(state.groups.of) or complete_groups(state, len(fill) > 0)
        if gap != NOWHERE and whole:
            draw = random_unit(state.random)
            swaps = len(state.kinds) > 1 and draw > 1 - _VEHICLE_SWAP_SHARE
            if tally.forbidden and random_unit(state.random) < _CUTTING_SHARE:
                idle = idle_vehicle(state, random_below(state.random, len(state.kinds)))
                other_gap = other_gap if idle == NOWHERE else start_of(state, idle)
            share, room = _MENDING_RELINKS if tally.forbidden else (_RELINK_SHARE, _RELINK_ROOM)
            if swaps or (draw < share and other_gap != NOWHERE):
                room *= threshold - tally.change
                sound = relink(state, gap, NOWHERE if swaps else other_gap, room)
        if sound:
            _sort_pending(state)
            sound = _recreate(state, threshold)
        if not sound:
            undo(state)
        else:
            changed = tally.touched if abs(tally.change) > 1e-9 * temperature else 0
            keep(state)
            if not len(fill):
                _note_plan(state)
            if (
                tally.pooling
                and changed
                and not (tally.missing or tally.forbidden)
                and tally.cost <= tally.best_cost + tally.pool_margin
            ):
                for slot in range(changed):
                    remember_route(state, signed(state.touched[slot]))
    _note_plan(state)


@merged
def _evict(state: State, stop: int) -> None:
    """Leave a stop unserved, with its whole group."""
    remove(state, stop)
    if len(state.groups.of):
        complete_groups(state, stop >= 0)
    for slot in range(state.tally[0].pending):
        leave_out(state, signed(state.pending[slot]))


@kernel
def load_plan(whole_state: State, stops: NDArray[np.uint32], starts: NDArray[np.int64]) -> None:
    """Give each vehicle its part of `stops`, less those that break a rule. All must be absent."""
    state = by_address(whole_state)
    tally = state.tally[0]
    for vehicle in range(len(starts) - 1):
        tally.pending = count = starts[vehicle + 1] - starts[vehicle]
        for slot in range(count):
            state.order[slot] = state.pending[slot] = stops[starts[vehicle] + slot]
        if count:
            lay(state, vehicle, signed(0), count)
        evicted, end = 0, start_of(state, vehicle) + 1
        while True:
            keep(state)
            fault = first_fault(state, vehicle)
            if fault == NOWHERE:
                break
            # Each check takes a pass, so a route with many faults sheds more and more at once.
            for _ in range(1 + evicted // _EVICTED_SINGLY):
                following = signed(state.links[fault].succ)
                _evict(state, fault)
                keep(state)
                evicted += 1
                stays = following != end and state.links[following].route == vehicle
                fault = following if stays else signed(state.links[end].pred)
                if fault >= state.rules.stops:
                    break
