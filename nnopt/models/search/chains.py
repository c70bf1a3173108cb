"""Chains of steps out of a stable state, each of which mends a group that the last one broke."""

import numpy as np

from nnopt.models.search.gains import (
    Record,
    aim,
    count,
    gain,
    make,
    miss,
)
from nnopt.models.search.layout import Replica
from nnopt.models.search.moves import (
    MOVES_COMPARED,
    downhill_move,
    is_free,
    make_and_rest,
    mending_move,
)
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import inline
from nnopt.runtime.rng import random_below, random_unit

_RANDOM_START = 0.03  # The chance that a chain starts anywhere, for each stable state in a row.
_NOISE = 5.0  # The mean loss at which a chain is still kept, in rises of a multiplier.
_NOISE_GROWTH = 1.15  # For each stable state in a row.


@inline
def _costliest_break(replica: Replica, move: Record) -> int:
    """Return the hard group with the highest penalty among those of a move, or -1."""
    chosen, most = -1, 0.0
    for link in replica.links[move.first_link : move.end_link]:
        group = replica.groups[link.group]
        penalty = group.multiplier * miss(group, group.sum)
        if penalty > most:
            chosen, most = signed(link.group), penalty
    return chosen


@inline
def _first_of_chain(replica: Replica) -> int:
    """Return a move that mends a broken group or, if none is broken, one that loses little.

    The longer the net has stood still, the likelier it is any move at all.
    """
    broken = replica.broken
    stuck = random_unit(replica.random) < _RANDOM_START * replica.status[0].stalled
    if count(broken) and not stuck:
        group = replica.groups[broken[0, random_below(replica.random, count(broken))]]
        return mending_move(replica, group)
    chosen, most = -1, -np.inf
    for _ in range(1 if stuck else MOVES_COMPARED):
        number = random_below(replica.random, len(replica.moves))
        move = replica.moves[number]
        if move.step and gain(replica, move) > most and is_free(replica, move):
            chosen, most = number, gain(replica, move)
    replica.status[0].work += 8 * MOVES_COMPARED
    return chosen


@inline
def follow_chain(replica: Replica) -> bool:
    """Make a move, then one that mends what it broke, and so on, while the energy is too high.

    Return whether it came low enough. If not, the chain is undone.
    """
    status = replica.status[0]
    number, total, length = _first_of_chain(replica), 0.0, 0
    noise = _NOISE * status.rise * _NOISE_GROWTH ** min(status.stalled, 200)
    allowed_loss = -noise * np.log(1 - random_unit(replica.random))
    while number >= 0:
        move, logged = replica.moves[number], replica.chain[length]
        logged.move, logged.step = number, move.step
        logged.free_at = replica.neurons[move.neuron].free_at
        total, length = total + gain(replica, move), length + 1
        make_and_rest(replica, number)
        if total > -allowed_loss:
            return True
        if length == len(replica.chain):
            break
        group = _costliest_break(replica, move)
        if group >= 0:
            number = mending_move(replica, replica.groups[group])
        else:  # The move may have made room for another.
            number = downhill_move(replica)
    for place in range(length - 1, -1, -1):
        logged = replica.chain[place]
        aim(replica, logged.move, -logged.step)
        make(replica, logged.move)
        replica.neurons[replica.moves[logged.move].neuron].free_at = logged.free_at
    return False
