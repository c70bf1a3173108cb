"""Choosing a move that is not tabu: one that improves the score, or repairs a broken row."""

import numpy as np

from nnopt.models.search.gains import Record, count, exclude, gain, make_move, set_step
from nnopt.models.search.state import SearchState
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline
from nnopt.runtime.rng import random_below, random_unit

MOVES_COMPARED = 16  # before one is made
TICKS_PER_MOVE = 8  # The clock also ticks once at each local minimum, so that every tenure ends.


@inline
def is_tabu(state: SearchState, move: Record) -> bool:
    return state.variables[move.variable].tabu_until > state.status[0].clock


@inline
def _room(state: SearchState, move: Record) -> int:
    """Return how many values a move's variable has left in the move's direction."""
    variable = state.variables[move.variable]
    return variable.high - variable.value if move.step > 0 else variable.value - variable.low


@inline
def _least_gain(state: SearchState) -> float:
    """Return the gain below which rounding may be all there is."""
    return 1e-9 * state.status[0].increment


@inline
def make_tabu_move(state: SearchState, number: int) -> None:
    """Make a move, and forbid its variable to move again for a random tenure."""
    status = state.status[0]
    make_move(state, number)
    # Most tenures last a move or two. The rare long ones, of up to 6, break cycles.
    tenure = TICKS_PER_MOVE * (1 + 0.2 / (random_unit(state.random) + 0.04))
    state.variables[state.moves[number].variable].tabu_until = status.clock + int(tenure)


@inline
def line_search(state: SearchState, number: int) -> None:
    """Lengthen a single step for as long as the gain grows."""
    move = state.moves[number]
    direction, room, most = move.step, _room(state, move), gain(state, move)
    length, stride, doubling = 1, 1, True
    while stride and room > 1:  # The stride doubles until it overshoots, and then halves.
        rising = length + stride <= room
        if rising:
            set_step(state, number, direction * (length + stride - 1))
            before = gain(state, move)
            set_step(state, number, direction * (length + stride))
            rising = gain(state, move) > max(before, most)
        if rising:
            length, most = length + stride, gain(state, move)
        doubling = doubling and rising
        stride = 2 * stride if doubling else stride // 2
    if room > 1:
        set_step(state, number, direction * length)


@inline
def improving_move(state: SearchState) -> int:
    """Return the best of some moves that gain, or -1 if all of those are tabu."""
    improving, chosen, most, compared = state.improving, -1, 0.0, 0
    place = random_below(state.random, max(count(improving), 1))
    for _ in range(count(improving)):
        place = (place if place else count(improving)) - 1
        number = signed(improving[0, place])
        move = state.moves[number]
        state.status[0].work += 10
        if gain(state, move) <= _least_gain(state):
            exclude(improving, number)
        elif not is_tabu(state, move):
            if gain(state, move) > most:
                chosen, most = number, gain(state, move)
            compared += 1
            if compared == MOVES_COMPARED:
                break
    return chosen


@helper
def repair_move(state: SearchState, row: Record) -> int:
    """Return the move of least loss that takes a broken row towards its limits, or -1.

    Its step goes the whole way, if its variable has that many values left.
    """
    chosen, most, chosen_step = -1, -np.inf, 0
    needed = min(max(row.sum, row.lower), row.upper) - row.sum
    for place in range(row.first_effect, row.end_effect):
        change, number = state.effects[place].change, signed(state.effects[place].move)
        move = state.moves[number]
        if change * needed <= 0 or is_tabu(state, move):
            continue
        gained, single = gain(state, move), move.step
        step = single * int(min(np.ceil(needed / change), _room(state, move)))
        if step != single:
            set_step(state, number, step)
            gained = gain(state, move)
            set_step(state, number, single)
        if gained > most or (gained == most and random_below(state.random, 2)):
            chosen, most, chosen_step = number, gained, step
    state.status[0].work += 20 + 4 * signed(row.end_effect - row.first_effect)
    if abs(chosen_step) > 1:
        set_step(state, chosen, chosen_step)
    return chosen
