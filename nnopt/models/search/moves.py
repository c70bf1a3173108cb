"""Choosing one move of a replica: downhill, or to mend a broken group."""

import numpy as np

from nnopt.models.search.gains import (
    Record,
    aim,
    count,
    exclude,
    gain,
    make,
)
from nnopt.models.search.layout import Replica
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import helper, inline
from nnopt.runtime.rng import random_below, random_unit

MOVES_COMPARED = 16  # before one is made
TICKS_PER_MOVE = 8  # The clock also ticks once for each stable state, so that every rest ends.


@inline
def is_free(replica: Replica, move: Record) -> bool:
    return replica.neurons[move.neuron].free_at <= replica.status[0].clock


@inline
def _room(replica: Replica, move: Record) -> int:
    """Return how many levels a move's neuron has left in the move's direction."""
    neuron = replica.neurons[move.neuron]
    return neuron.high - neuron.level if move.step > 0 else neuron.level - neuron.low


@inline
def _least_gain(replica: Replica) -> float:
    """Return the gain below which rounding may be all there is."""
    return 1e-9 * replica.status[0].rise


@inline
def make_and_rest(replica: Replica, number: int) -> None:
    """Make a move, and keep its neuron from stepping straight back."""
    status = replica.status[0]
    make(replica, number)
    # Most rests last a move or two. The rare long ones, of up to 6, break cycles.
    rest = TICKS_PER_MOVE * (1 + 0.2 / (random_unit(replica.random) + 0.04))
    replica.neurons[replica.moves[number].neuron].free_at = status.clock + int(rest)


@inline
def aim_best(replica: Replica, number: int) -> None:
    """Lengthen a single step for as long as the gain grows."""
    move = replica.moves[number]
    direction, room, most = move.step, _room(replica, move), gain(replica, move)
    length, stride, doubling = 1, 1, True
    while stride and room > 1:  # The stride doubles until it overshoots, and then halves.
        rising = length + stride <= room
        if rising:
            aim(replica, number, direction * (length + stride - 1))
            before = gain(replica, move)
            aim(replica, number, direction * (length + stride))
            rising = gain(replica, move) > max(before, most)
        if rising:
            length, most = length + stride, gain(replica, move)
        doubling = doubling and rising
        stride = 2 * stride if doubling else stride // 2
    if room > 1:
        aim(replica, number, direction * length)


@inline
def downhill_move(replica: Replica) -> int:
    """Return the best of some moves that gain, or -1 if the free neurons are stable."""
    unstable, chosen, most, compared = replica.unstable, -1, 0.0, 0
    place = random_below(replica.random, max(count(unstable), 1))
    for _ in range(count(unstable)):
        place = (place if place else count(unstable)) - 1
        number = signed(unstable[0, place])
        move = replica.moves[number]
        replica.status[0].work += 10
        if gain(replica, move) <= _least_gain(replica):
            exclude(unstable, number)
        elif is_free(replica, move):
            if gain(replica, move) > most:
                chosen, most = number, gain(replica, move)
            compared += 1
            if compared == MOVES_COMPARED:
                break
    return chosen


@helper
def mending_move(replica: Replica, group: Record) -> int:
    """Return the move of least loss that takes a broken group towards its limits, or -1.

    It is aimed to go the whole way, if its neuron has that many levels left.
    """
    chosen, most, chosen_step = -1, -np.inf, 0
    needed = min(max(group.sum, group.lower), group.upper) - group.sum
    for place in range(group.first_effect, group.end_effect):
        change, number = replica.effects[place].change, signed(replica.effects[place].move)
        move = replica.moves[number]
        if change * needed <= 0 or not is_free(replica, move):
            continue
        value, single = gain(replica, move), move.step
        step = single * int(min(np.ceil(needed / change), _room(replica, move)))
        if step != single:
            aim(replica, number, step)
            value = gain(replica, move)
            aim(replica, number, single)
        if value > most or (value == most and random_below(replica.random, 2)):
            chosen, most, chosen_step = number, value, step
    replica.status[0].work += 20 + 4 * signed(group.end_effect - group.first_effect)
    if abs(chosen_step) > 1:
        aim(replica, chosen, chosen_step)
    return chosen
