"""Serving stops in nearly linear time, when there is no time to seek their best places.

The stops go to the ends of routes, in an order along a space-filling curve. A route takes twice as
many after each success and half as many after each failure, so it is checked only a few times.
"""

from itertools import chain

import numpy as np

from nnopt.fleets.search.edits import insert, keep, pick_up, start_of, undo
from nnopt.fleets.search.layout import Layout
from nnopt.fleets.search.limits import first_fault
from nnopt.fleets.search.state import ABSENT, NOWHERE, REQUIRED, Nodes, State
from nnopt.fleets.search.task import Integers
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import kernel
from nnopt.runtime.reference import by_address

# With windows, this many stops along the curve are dealt to some routes in order of time.
_DEALT_STOPS = 128
_DEALT_ROUTES = 16


def append_required(layout: Layout, state: State, stops: Nodes) -> None:
    """Serve the required ones among some stops, which hold only whole groups, as far as they fit.

    Idle vehicles of each kind come first, and then those in use.
    """
    routes, vehicles = state.routes[: layout.rules.vehicles], layout.rules.vehicles
    left = np.sort(stops[state.prizes[stops] == REQUIRED]).astype(np.int64)
    is_idle, is_own = routes["stops"] == 0, ~routes["foreign"]
    idle = (is_idle & (layout.kind_of == kind) for kind in range(len(layout.kinds)))
    for takes in chain(idle, [~is_idle]):
        left = left[state.links["route"][left] == vehicles + ABSENT]
        if not len(left):
            return
        _append(state, *_in_order(layout, left), np.flatnonzero(takes & is_own))


def _in_order(layout: Layout, stops: Integers) -> tuple[Integers, Integers]:
    """Return the stops with each group's together, and where each group or lone stop begins."""
    groups, turn = layout.groups, np.arange(len(stops))
    if layout.rules.timed:
        block, middles = turn // _DEALT_STOPS, layout.task.time_windows[layout.places[stops]].sum(1)
        stops = stops[np.lexsort((middles, block))]
        stops = stops[np.lexsort((turn % _DEALT_ROUTES, block))]
    if len(groups.of):
        group, rank = groups.of[stops], np.zeros(layout.rules.stops, np.int64)
        rank[groups.members] = np.arange(len(groups.members))
        first_turn = np.full(len(groups.starts), len(stops))
        np.minimum.at(first_turn, group, turn)
        turn = np.where(group == NOWHERE, turn, first_turn[group])
        order = np.lexsort((rank[stops], turn))
        stops, turn = stops[order], turn[order]
    return stops, np.flatnonzero(np.diff(turn, prepend=-1, append=len(stops)))


@kernel
def _append(whole_state: State, stops: Integers, starts: Integers, vehicles: Integers) -> None:
    """Let each vehicle in turn take the next parts of `stops`, until one does not fit."""
    state, part, parts = by_address(whole_state), 0, len(starts) - 1
    for vehicle in vehicles:
        count, end = 1, start_of(state, vehicle) + 1
        while count and part < parts:
            last = min(part + count, parts)
            for slot in range(starts[part], starts[last]):
                pick_up(state, stops[slot])
                insert(state, stops[slot], signed(state.links[end].pred))
            if first_fault(state, vehicle) == NOWHERE:
                keep(state)
                part, count = last, 2 * count
                continue
            undo(state)
            if state.routes[vehicle].stops:
                count //= 2
            else:  # This part suits no vehicle of the kind.
                part += 1
