"""Steps under growing multipliers.

Neurons step downhill until the net is stable. There a chain of steps may be tried, each of which
mends a group that the one before it broke. If that gains nothing either, the energy is changed so
that the state stops being stable. The multipliers of the broken groups grow, as in Morris's
breakout method (1993), and a broken equality also tilts the energy towards what it lacks. If the
state already costs as much as the best one, all multipliers fall. So the net keeps crossing the
border of the feasible states, where the good ones lie.
"""

import numpy as np

from nnopt.runtime.integers import signed
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import random_below, random_unit
from nnopt.solvers.steps.gains import (
    Record,
    aim,
    aim_single_steps,
    count,
    exclude,
    gain,
    include,
    make,
    miss,
    raise_multiplier,
    save_if_best,
)
from nnopt.solvers.steps.layout import Replica

_MOVES_COMPARED = 16  # before one is made
_MOVES_CHECKED = 1024  # for a new gain, each time that the multipliers fall
_MOST_GROUPS_RAISED = 64  # at once
_TICKS_PER_MOVE = 8  # The clock also ticks once for each stable state, so that every rest ends.
_RESCALE_ABOVE = 1e30  # times the least rise
_FIRST_MULTIPLIER = 0.7  # A miss by one typical member then costs this many typical costs.
_FALL = 0.015  # The share by which the multipliers fall at once.
# A broken equality mostly tilts, as a Lagrange multiplier does. That draws in what it lacks from
# afar, while a high multiplier would also wall in the states that keep it. Both are in rises.
_TILT, _HARDENING = 1.2, 0.15
_RANDOM_START = 0.03  # The chance that a chain starts anywhere, for each stable state in a row.
_CHAIN_CHANCE = 0.6  # at a stable state
_NOISE = 5.0  # The mean loss at which a chain is still kept, in rises of a multiplier.
_NOISE_GROWTH = 1.15  # For each stable state in a row.


@inline
def _is_free(replica: Replica, move: Record) -> bool:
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
def _make_and_rest(replica: Replica, number: int) -> None:
    """Make a move, and keep its neuron from stepping straight back."""
    status = replica.status[0]
    make(replica, number)
    # Most rests last a move or two. The rare long ones, of up to 6, break cycles.
    rest = _TICKS_PER_MOVE * (1 + 0.2 / (random_unit(replica.random) + 0.04))
    replica.neurons[replica.moves[number].neuron].free_at = status.clock + int(rest)


@inline
def _aim_best(replica: Replica, number: int) -> None:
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
def _downhill_move(replica: Replica) -> int:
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
        elif _is_free(replica, move):
            if gain(replica, move) > most:
                chosen, most = number, gain(replica, move)
            compared += 1
            if compared == _MOVES_COMPARED:
                break
    return chosen


@helper
def _mending_move(replica: Replica, group: Record) -> int:
    """Return the move of least loss that takes a broken group towards its limits, or -1.

    It is aimed to go the whole way, if its neuron has that many levels left.
    """
    chosen, most, chosen_step = -1, -np.inf, 0
    needed = min(max(group.sum, group.lower), group.upper) - group.sum
    for place in range(group.first_effect, group.end_effect):
        change, number = replica.effects[place].change, signed(replica.effects[place].move)
        move = replica.moves[number]
        if change * needed <= 0 or not _is_free(replica, move):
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
        return _mending_move(replica, group)
    chosen, most = -1, -np.inf
    for _ in range(1 if stuck else _MOVES_COMPARED):
        number = random_below(replica.random, len(replica.moves))
        move = replica.moves[number]
        if move.step and gain(replica, move) > most and _is_free(replica, move):
            chosen, most = number, gain(replica, move)
    replica.status[0].work += 8 * _MOVES_COMPARED
    return chosen


@inline
def _follow_chain(replica: Replica) -> bool:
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
        _make_and_rest(replica, number)
        if total > -allowed_loss:
            return True
        if length == len(replica.chain):
            break
        group = _costliest_break(replica, move)
        if group >= 0:
            number = _mending_move(replica, replica.groups[group])
        else:  # The move may have made room for another.
            number = _downhill_move(replica)
    for place in range(length - 1, -1, -1):
        logged = replica.chain[place]
        aim(replica, logged.move, -logged.step)
        make(replica, logged.move)
        replica.neurons[replica.moves[logged.move].neuron].free_at = logged.free_at
    return False


@inline
def _change_multipliers(replica: Replica) -> None:
    """Raise those of the broken groups, and lower all if the state is no cheaper than the best."""
    status, broken = replica.status[0], replica.broken
    first = random_below(replica.random, max(count(broken), 1))
    for place in range(first, first + min(count(broken), _MOST_GROUPS_RAISED)):
        group = replica.groups[broken[0, place % count(broken)]]
        rise = status.rise * (0.5 + random_unit(replica.random))
        tilt = _TILT * rise * group.unit * np.sign(group.lower - group.sum) * group.equality
        # After a near miss the multiplier rises further, or the penalty would hardly grow.
        rise *= max(group.unit, 0.5 / miss(group, group.sum))
        raise_multiplier(replica, group, _HARDENING * rise if group.equality else rise, tilt)
    status.rise *= 1 + status.urgency
    if status.cost < status.best_cost - 1e-5 * status.least_rise:
        return
    status.scale *= 1 + _FALL
    status.rise = max(status.rise, status.least_rise * status.scale)
    end = min(status.next_to_check + _MOVES_CHECKED, len(replica.moves))
    for number in range(status.next_to_check, end):
        if gain(replica, replica.moves[number]) > 0:
            include(replica.unstable, number)
    status.work += end - status.next_to_check
    status.next_to_check = end % len(replica.moves)


@kernel
def start(replica: Replica, typical_cost: float, heat: float, urgency: float) -> None:
    """Give the multipliers their first values, and compute the charges and the gains.

    Args:
        typical_cost: that of a move which is worth trying.
        heat: the least rise of a broken group's penalty, in typical costs.
        urgency: the share by which that rise grows at each stable state, so that the groups come
            to outweigh the cost, and recent misses outweigh old ones.
    """
    status = replica.status[0]
    status.scale, status.urgency = 1.0, urgency
    status.rise = status.least_rise = heat * typical_cost
    status.fewest_broken, status.best_cost = len(replica.groups) + 1, np.inf
    for number in range(len(replica.groups)):
        group = replica.groups[number]
        group.multiplier = _FIRST_MULTIPLIER * typical_cost * group.unit
        status.cost += group.charge * miss(group, group.sum)
        if group.hard and miss(group, group.sum) > 0:
            include(replica.broken, number)
    _rescale(replica)
    save_if_best(replica)


@helper
def _rescale(replica: Replica) -> None:
    """Bring the energy back to a modest size, and compute its gains afresh."""
    status = replica.status[0]
    factor = status.least_rise / status.rise
    status.scale = max(status.scale * factor, 1e-30)  # At 0, it could never grow again.
    status.rise *= factor
    for group in replica.groups:
        group.multiplier *= factor
        group.tilt *= factor
    for neuron in replica.neurons:
        aim_single_steps(replica, neuron)


@kernel
def advance(replica: Replica, work: int) -> None:
    """Run the dynamics for this many work units."""
    status = replica.status[0]
    until = status.work + work
    while status.work < until:
        status.work += 50
        number = _downhill_move(replica)
        if number >= 0:
            _aim_best(replica, number)
            _make_and_rest(replica, number)
            status.clock, status.stalled = status.clock + _TICKS_PER_MOVE, 0
        elif random_unit(replica.random) < _CHAIN_CHANCE and _follow_chain(replica):
            status.clock, status.stalled = status.clock + _TICKS_PER_MOVE, 0
        else:
            _change_multipliers(replica)
            status.clock, status.stalled = status.clock + 1, status.stalled + 1
            if status.rise > _RESCALE_ABOVE * status.least_rise:
                _rescale(replica)
