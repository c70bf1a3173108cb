"""The kernel of `ExchangeReplicas`: Metropolis sweeps of flips and exchanges, in vector lanes.

All lanes try the same move, and each accepts it or not by its own noise. A `change` is a vector
that holds 1, -1 or 0 for each lane: what is added to a neuron's state there.

Groups are enforced by an augmented Lagrangian (Hestenes, 1969; Powell, 1969). A group's sum is
shifted by an amount that stands for its multiplier. The penalty is the group's strength times the
square of what the shifted sum misses its limits by.
"""

from typing import NamedTuple

import numpy as np

from nnopt.networks.asynchronous import Rows
from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.lanes import Vector, any_lane, blank, fill, load, store, where
from nnopt.runtime.rng import RandomState
from nnopt.solvers.annealing.noise import next_seed, noise_offset

WIDTH = 8  # replicas in a vector of float64
_LANES = blank(np.float64, WIDTH)  # Tells `load` and `fill` the width. Its values do not matter.
_EXCHANGES_TRIED = 4  # by each active neuron in each sweep
_RESET_PENALTY_ABOVE = 30  # times a group's safe strength
# Below this share of the strength at which a violation costs the temperature, a strength grows even
# if its group holds.
_MIN_PENALTY = 1e-9


class GroupedNet(NamedTuple):
    """A net and its groups, in arrays."""

    weights: Rows
    members: Rows  # by group
    groups_of: Rows  # by neuron, with a last, empty row that stands for no neuron
    lower: Floats
    upper: Floats
    tolerance: Floats
    safe_strength: Floats  # at which no flip gains by violating the group
    unit_strength: Floats  # at which a violation by one typical member costs 1
    check_each_move: bool  # whether to look for a best state after each move, or only each sweep


class LaneState(NamedTuple):
    """The replicas. Each array has a row of lanes for each neuron, for each group, or one row."""

    states: Floats
    fields: Floats  # without the groups' part
    cost: Floats  # the energy without the groups' penalties
    sums: Floats  # of each group's members
    strength: Floats
    shift: Floats  # a group's Lagrange multiplier, divided by twice its strength
    best_states: Floats
    best_cost: Floats


@inline
def _violation(net: GroupedNet, group: int, sums: Vector) -> Vector:
    """Return how far each sum is above (positive) or below (negative) the group's limits."""
    above, below = sums - net.upper[group], sums - net.lower[group]
    return where(above > 0.0, above, where(below < 0.0, below, 0.0))


@inline
def _penalty_rise(
    net: GroupedNet, lanes: LaneState, first: int, second: int, change: Vector
) -> Vector:
    """Return the rise in penalties if `change` is added to `first` and subtracted from `second`.

    The two neurons' sorted lists of groups are merged, so that a group with both is counted once.
    """
    starts, groups, coefficients = net.groups_of
    rise = fill(_LANES, 0)
    one, other = np.int64(starts[first]), np.int64(starts[second])
    while one < starts[first + 1] or other < starts[second + 1]:
        group_of_one = groups[one] if one < starts[first + 1] else len(net.lower)
        group_of_other = groups[other] if other < starts[second + 1] else len(net.lower)
        group, step = min(group_of_one, group_of_other), 0.0
        if group_of_one == group:
            step += coefficients[one]
            one += 1
        if group_of_other == group:
            step -= coefficients[other]
            other += 1
        sums = load(lanes.sums, group, _LANES) + load(lanes.shift, group, _LANES)
        before, after = _violation(net, group, sums), _violation(net, group, sums + change * step)
        rise += load(lanes.strength, group, _LANES) * (after - before) * (after + before)
    return rise


@inline
def _add_row(totals: Floats, rows: Rows, row: int, change: Vector) -> None:
    """Add `change` times one row of a sparse matrix to `totals`."""
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        column = rows.columns[entry]
        store(totals, column, load(totals, column, _LANES) + change * rows.values[entry])


@inline
def _apply(net: GroupedNet, lanes: LaneState, neuron: int, change: Vector) -> None:
    """Add `change` to a neuron's state, and update the cost, the fields and the groups' sums."""
    store(lanes.states, neuron, load(lanes.states, neuron, _LANES) + change)
    store(lanes.cost, 0, load(lanes.cost, 0, _LANES) - change * load(lanes.fields, neuron, _LANES))
    _add_row(lanes.fields, net.weights, neuron, change)
    _add_row(lanes.sums, net.groups_of, neuron, change)


@inline
def _pick(rows: Rows, row: int, bits: np.uint64) -> int:
    """Return the index of a random entry in a row that is not empty, from the low 20 `bits`."""
    length = np.int64(rows.starts[row + 1] - rows.starts[row])
    return rows.starts[row] + (np.int64(bits & np.uint64(2**20 - 1)) * length >> 20)


@inline
def _partner(net: GroupedNet, neuron: int, seed: np.uint64) -> tuple[int, float]:
    """Return a neuron to exchange with, and the weight between the two.

    It is a random member of one of the neuron's groups or, if it is in none, a random neighbour. A
    neuron with neither gets itself. Bits 12 to 31 of `seed` pick the group, and the next 20 the
    partner; the rest are left for the noise.
    """
    starts, columns, values = net.weights
    if net.groups_of.starts[neuron] < net.groups_of.starts[neuron + 1]:
        group = net.groups_of.columns[_pick(net.groups_of, neuron, seed >> np.uint64(12))]
        partner = net.members.columns[_pick(net.members, group, seed >> np.uint64(32))]
        low, high = np.int64(starts[neuron]), np.int64(starts[neuron + 1])
        while low < high:  # Find the weight by binary search.
            middle = (low + high) >> 1
            if columns[middle] == partner:
                return np.int64(partner), values[middle]  # type: ignore[return-value]
            low, high = (middle + 1, high) if columns[middle] < partner else (low, middle)
        return np.int64(partner), 0.0  # type: ignore[return-value]
    if starts[neuron] == starts[neuron + 1]:
        return neuron, 0.0
    entry = _pick(net.weights, neuron, seed >> np.uint64(32))
    return np.int64(columns[entry]), values[entry]  # type: ignore[return-value]


@inline
def _is_violated(net: GroupedNet, group: int, sums: Vector) -> Vector:
    """Return the mask of the lanes whose sum misses the limits by more than the tolerance."""
    violation = _violation(net, group, sums)
    return violation * violation > net.tolerance[group] ** 2


@helper
def _adapt_penalties(
    net: GroupedNet, lanes: LaneState, temperature: float, rate: float, leniency: float
) -> None:
    """Update each group's multiplier, and raise its strength if it is violated, else lower it.

    A strength rises by the share `rate`, and falls by `rate * leniency`. If it passes
    `_RESET_PENALTY_ABOVE` times its safe value, or times the temperature in a hot net, the replica
    is trapped. The penalty is then reset to about the temperature, so that the replica can escape.
    """
    for group in range(len(net.lower)):
        sums, shift = load(lanes.sums, group, _LANES), load(lanes.shift, group, _LANES)
        # A damped step of the method of multipliers, whose full step is shift = violation.
        shift += (_violation(net, group, sums + shift) - shift) * rate
        before = load(lanes.strength, group, _LANES)
        thermal = temperature * net.unit_strength[group]  # A violation then costs the temperature.
        factor = where(_is_violated(net, group, sums), fill(sums, 1 + rate), 1 - rate * leniency)
        after = where(before < _MIN_PENALTY * thermal, before * (1 + rate), before * factor)
        stuck = after > _RESET_PENALTY_ABOVE * max(net.safe_strength[group], temperature, thermal)
        store(lanes.strength, group, where(stuck, thermal, after))
        # The shift is rescaled so that the multiplier, 2 * strength * shift, stays the same.
        store(lanes.shift, group, where(stuck, 0.0, shift * before / after))


@helper
def _keep_best(net: GroupedNet, lanes: LaneState) -> None:
    """Save each lane's state if it is feasible and the cheapest of that lane so far."""
    cost, best = load(lanes.cost, 0, _LANES), load(lanes.best_cost, 0, _LANES)
    for group in range(len(net.lower)):
        cost = where(_is_violated(net, group, load(lanes.sums, group, _LANES)), np.inf, cost)
    better = cost < best
    if any_lane(better):
        store(lanes.best_cost, 0, where(better, cost, best))
        for neuron in range(len(lanes.states)):
            now, kept = load(lanes.states, neuron, _LANES), load(lanes.best_states, neuron, _LANES)
            store(lanes.best_states, neuron, where(better, now, kept))


@kernel
def sweep_lanes(
    net: GroupedNet,
    lanes: LaneState,
    noise: Floats,
    random: RandomState,
    temperature: float,
    count: int,
    rate: float,
    leniency: float,
) -> None:
    """Run `count` sweeps. Each neuron tries a flip and, if it is on in any lane, some exchanges."""
    seed, size = random[0], len(lanes.states)
    no_neuron = size  # The empty last row of `groups_of`.
    for _ in range(count):
        for neuron in range(size):
            change = fill(_LANES, 1) - load(lanes.states, neuron, _LANES) * 2.0
            rise = _penalty_rise(net, lanes, neuron, no_neuron, change)
            rise -= change * load(lanes.fields, neuron, _LANES)
            seed = next_seed(seed)
            accepted = rise < load(noise, noise_offset(seed), _LANES) * temperature
            if any_lane(accepted):
                _apply(net, lanes, neuron, where(accepted, change, 0.0))
                if net.check_each_move:
                    _keep_best(net, lanes)
            if not any_lane(load(lanes.states, neuron, _LANES) > 0.5):
                continue
            for _ in range(_EXCHANGES_TRIED):
                seed = next_seed(seed)
                partner, weight = _partner(net, neuron, seed)
                # This swaps the two states, and is 0 in the lanes where they are equal.
                change = load(lanes.states, partner, _LANES) - load(lanes.states, neuron, _LANES)
                field_gap = load(lanes.fields, partner, _LANES) - load(lanes.fields, neuron, _LANES)
                rise = _penalty_rise(net, lanes, neuron, partner, change)
                # Each field assumes that the other neuron stays, which adding `weight` corrects.
                rise = rise + change * field_gap + weight
                threshold = load(noise, noise_offset(seed), _LANES) * temperature
                accepted = (rise < threshold) & (change * change > 0.5)
                if any_lane(accepted):
                    _apply(net, lanes, neuron, where(accepted, change, 0.0))
                    _apply(net, lanes, partner, where(accepted, fill(_LANES, 0) - change, 0.0))
                    if net.check_each_move:
                        _keep_best(net, lanes)
        _keep_best(net, lanes)
        _adapt_penalties(net, lanes, temperature, rate, leniency)
    random[0] = seed
