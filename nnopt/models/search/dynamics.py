"""Steps under growing multipliers.

Neurons step downhill until the net is stable. There a chain of steps may be tried, each of which
mends a group that the one before it broke. If that gains nothing either, the energy is changed so
that the state stops being stable. The multipliers of the broken groups grow, as in Morris's
breakout method (1993), and a broken equality also tilts the energy towards what it lacks. If the
state already costs as much as the best one, all multipliers fall. So the net keeps crossing the
border of the feasible states, where the good ones lie.
"""

import numpy as np

from nnopt.models.search.chains import follow_chain
from nnopt.models.search.gains import (
    aim_single_steps,
    count,
    gain,
    include,
    miss,
    raise_multiplier,
    save_if_best,
)
from nnopt.models.search.layout import Replica
from nnopt.models.search.moves import (
    TICKS_PER_MOVE,
    aim_best,
    downhill_move,
    make_and_rest,
)
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import random_below, random_unit

_MOVES_CHECKED = 1024  # for a new gain, each time that the multipliers fall
_MOST_GROUPS_RAISED = 64  # at once
_RESCALE_ABOVE = 1e30  # times the least rise
_FIRST_MULTIPLIER = 0.7  # A miss by one typical member then costs this many typical costs.
_FALL = 0.015  # The share by which the multipliers fall at once.
# A broken equality mostly tilts, as a Lagrange multiplier does. That draws in what it lacks from
# afar, while a high multiplier would also wall in the states that keep it. Both are in rises.
_TILT, _HARDENING = 1.2, 0.15
_CHAIN_CHANCE = 0.6  # at a stable state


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
        number = downhill_move(replica)
        if number >= 0:
            aim_best(replica, number)
            make_and_rest(replica, number)
            status.clock, status.stalled = status.clock + TICKS_PER_MOVE, 0
        elif random_unit(replica.random) < _CHAIN_CHANCE and follow_chain(replica):
            status.clock, status.stalled = status.clock + TICKS_PER_MOVE, 0
        else:
            _change_multipliers(replica)
            status.clock, status.stalled = status.clock + 1, status.stalled + 1
            if status.rise > _RESCALE_ABOVE * status.least_rise:
                _rescale(replica)
