"""Ejection chains out of a local minimum: each move repairs a row that the last one broke."""

import numpy as np

from nnopt.models.search.gains import Record, count, gain, make_move, miss, set_step
from nnopt.models.search.moves import (
    MOVES_COMPARED,
    improving_move,
    is_tabu,
    make_tabu_move,
    repair_move,
)
from nnopt.models.search.state import SearchState
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import inline
from nnopt.runtime.rng import random_below, random_unit

# A stall is a local minimum at which nothing moved. These count the stalls since the last move.
_RANDOM_START = 0.03  # For each stall, the chance that a chain starts with any move at all.
_TEMPERATURE = 5.0  # The mean loss at which a chain is still kept, in increments of a weight.
_REHEATING = 1.15  # The factor on that temperature for each stall.


@inline
def _costliest_break(state: SearchState, move: Record) -> int:
    """Return the hard row with the highest penalty among those of a move, or -1."""
    chosen, most = -1, 0.0
    for link in state.links[move.first_link : move.end_link]:
        row = state.rows[link.row]
        penalty = row.weight * miss(row, row.sum)
        if penalty > most:
            chosen, most = signed(link.row), penalty
    return chosen


@inline
def _first_of_chain(state: SearchState) -> int:
    """Return a move that repairs a broken row or, if none is broken, one that loses little.

    The longer the search has stood still, the likelier it is any move at all.
    """
    broken = state.broken
    stuck = random_unit(state.random) < _RANDOM_START * state.status[0].stalled
    if count(broken) and not stuck:
        row = state.rows[broken[0, random_below(state.random, count(broken))]]
        return repair_move(state, row)
    chosen, most = -1, -np.inf
    for _ in range(1 if stuck else MOVES_COMPARED):
        number = random_below(state.random, len(state.moves))
        move = state.moves[number]
        if move.step and gain(state, move) > most and not is_tabu(state, move):
            chosen, most = number, gain(state, move)
    state.status[0].work += 8 * MOVES_COMPARED
    return chosen


@inline
def ejection_chain(state: SearchState) -> bool:
    """Make a move, then one that repairs what it broke, and so on, while the score is too high.

    Return whether it came low enough. If not, the chain is undone.
    """
    status = state.status[0]
    number, total, length = _first_of_chain(state), 0.0, 0
    temperature = _TEMPERATURE * status.increment * _REHEATING ** min(status.stalled, 200)
    allowed_loss = -temperature * np.log(1 - random_unit(state.random))
    while number >= 0:
        move, logged = state.moves[number], state.chain[length]
        logged.move, logged.step = number, move.step
        logged.tabu_until = state.variables[move.variable].tabu_until
        total, length = total + gain(state, move), length + 1
        make_tabu_move(state, number)
        if total > -allowed_loss:
            return True
        if length == len(state.chain):
            break
        row = _costliest_break(state, move)
        # A move that broke no row may have made room for another.
        number = repair_move(state, state.rows[row]) if row >= 0 else improving_move(state)
    for place in range(length - 1, -1, -1):
        logged = state.chain[place]
        set_step(state, logged.move, -logged.step)
        make_move(state, logged.move)
        state.variables[state.moves[logged.move].variable].tabu_until = logged.tabu_until
    return False
