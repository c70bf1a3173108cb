"""Tabu search with constraint weights: the main loop of one round.

It makes improving moves until it is in a local minimum, where it may try an ejection chain. If that
fails too, it changes the score. The weights of the broken rows grow, as in Morris's breakout method
(1993). If the solution already costs as much as the best one, all weights fall. So the search keeps
crossing the border of the feasible solutions, where the good ones lie.
"""

import numpy as np

from nnopt.models.search.chains import ejection_chain
from nnopt.models.search.gains import (
    count,
    gain,
    include,
    miss,
    raise_weight,
    reset_moves,
    save_if_best,
)
from nnopt.models.search.moves import TICKS_PER_MOVE, improving_move, line_search, make_tabu_move
from nnopt.models.search.state import SearchState
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import random_below, random_unit

_MOVES_CHECKED = 1024  # for a new gain, each time that the weights fall; all would take too long
_MOST_ROWS_RAISED = 64  # at once, for the same reason
_RESCALE_ABOVE = 1e30  # times the least increment, which is far from overflowing
_FIRST_WEIGHT = 0.7  # A miss by one typical coefficient then costs this many typical costs.
_DECAY = 0.015  # The share by which the weights fall at once.
# A broken equality mostly moves its Lagrange multiplier. That draws in what it lacks from afar,
# while a high weight would also wall in the solutions that keep it. Both are in increments.
_MULTIPLIER_STEP, _EQUALITY_WEIGHT_STEP = 1.2, 0.15
_CHAIN_CHANCE = 0.6  # at a local minimum


@inline
def _change_weights(state: SearchState) -> None:
    """Raise the broken rows' weights, and lower all if the solution is no cheaper than the best."""
    status, broken = state.status[0], state.broken
    first = random_below(state.random, max(count(broken), 1))
    for place in range(first, first + min(count(broken), _MOST_ROWS_RAISED)):
        row = state.rows[broken[0, place % count(broken)]]
        increment = status.increment * (0.5 + random_unit(state.random))
        # After a near miss the weight rises further, or the penalty would hardly grow.
        weight_step = increment * max(row.unit, 0.5 / miss(row, row.sum))
        if row.equality:
            multiplier_step = _MULTIPLIER_STEP * increment * row.unit * np.sign(row.lower - row.sum)
            raise_weight(state, row, _EQUALITY_WEIGHT_STEP * weight_step, multiplier_step)
        else:
            raise_weight(state, row, weight_step, 0.0)
    status.increment *= 1 + status.growth
    if status.cost < status.best_cost - 1e-5 * status.least_increment:
        return
    status.cost_weight *= 1 + _DECAY
    status.increment = max(status.increment, status.least_increment * status.cost_weight)
    end = min(status.next_to_check + _MOVES_CHECKED, len(state.moves))
    for number in range(status.next_to_check, end):
        if gain(state, state.moves[number]) > 0:
            include(state.improving, number)
    status.work += end - status.next_to_check
    status.next_to_check = end % len(state.moves)


@kernel
def start(state: SearchState, typical_cost: float, increment: float, growth: float) -> None:
    """Give the weights their first values, and compute the cost and the gains.

    Args:
        typical_cost: that of a move which is worth trying.
        increment: the least rise of a broken row's penalty, in typical costs.
        growth: the share by which that rise grows at each local minimum, so that the rows come to
            outweigh the cost, and recent misses outweigh old ones.
    """
    status = state.status[0]
    status.cost_weight, status.growth = 1.0, growth
    status.increment = status.least_increment = increment * typical_cost
    status.fewest_broken, status.best_cost = len(state.rows) + 1, np.inf
    for number in range(len(state.rows)):
        row = state.rows[number]
        row.weight = _FIRST_WEIGHT * typical_cost * row.unit
        status.cost += row.price * miss(row, row.sum)
        if row.hard and miss(row, row.sum) > 0:
            include(state.broken, number)
    _rescale(state)
    save_if_best(state)


@helper
def _rescale(state: SearchState) -> None:
    """Bring the score back to a modest size, and compute its gains afresh."""
    status = state.status[0]
    factor = status.least_increment / status.increment
    status.cost_weight = max(status.cost_weight * factor, 1e-30)  # At 0, it could never grow again.
    status.increment *= factor
    for row in state.rows:
        row.weight *= factor
        row.multiplier *= factor
    for variable in state.variables:
        reset_moves(state, variable)


@kernel
def advance(state: SearchState, work: int) -> None:
    """Search for this many work units."""
    status = state.status[0]
    until = status.work + work
    while status.work < until:
        status.work += 50
        number = improving_move(state)
        if number >= 0:
            line_search(state, number)
            make_tabu_move(state, number)
            status.clock, status.stalled = status.clock + TICKS_PER_MOVE, 0
        elif random_unit(state.random) < _CHAIN_CHANCE and ejection_chain(state):
            status.clock, status.stalled = status.clock + TICKS_PER_MOVE, 0
        else:
            _change_weights(state)
            status.clock, status.stalled = status.clock + 1, status.stalled + 1
            if status.increment > _RESCALE_ABOVE * status.least_increment:
                _rescale(state)
