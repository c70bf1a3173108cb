"""Replicas for stiff nets, in which penalties wall in every good state.

Few flips succeed there, so fields are kept and updated rather than summed afresh. Beside single
flips, a neuron hands its activity to one that it competes with, which passes under the wall.
Each replica remembers its best feasible state, and adapts its own penalties for the groups.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.asynchronous import Rows
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.lanes import Vector, aligned_zeros, any_lane, blank, fill, load, store, where
from nnopt.runtime.rng import RandomState, random_state
from nnopt.solvers.annealing.noise import exponential_noise, next_seed, noise_offset

WIDTH = 8
_LANES = blank(np.float64, WIDTH)
_OFFERS = 4  # exchanges that an active neuron tries in each sweep
_STUCK = 30  # times the safe strength: a group still broken there needs to melt, not to harden
_WEAKEST = 1e-9  # of the strength that is just felt


class _Net(NamedTuple):
    weights: Rows
    members: Rows
    groups_of: Rows  # with a last, empty row that stands for no neuron
    lower: Floats
    upper: Floats
    tolerance: Floats
    safe: Floats  # the strength at which no flip gains by breaking a group
    felt: Floats  # the strength at which a typical flip costs 1
    eager: bool  # whether to look for a best state after each move, and not just each sweep


class _Lanes(NamedTuple):
    """Each array has a row of lanes for every neuron or every group, or a single row."""

    states: Floats
    fields: Floats
    cost: Floats
    sums: Floats
    strength: Floats
    shift: Floats  # of a group's sum: its Lagrange multiplier, over twice its strength
    best_states: Floats
    best_cost: Floats


class ExchangeReplicas:
    """One vector of replicas, for one thread."""

    def __init__(self, net: HopfieldNet, generator: np.random.Generator) -> None:
        self._source, self._generator = net, generator
        groups = net.groups
        groups_of = groups.members.T.tocsr()
        groups_of.resize(net.size + 1, len(groups))
        rows = Rows.of(net.weights.sparse()), Rows.of(groups.members), Rows.of(groups_of)
        squares = groups.members.power(2).sum(axis=1) / np.diff(groups.members.indptr).clip(1)
        felt = 1 / np.where(squares > 0, squares, 1)
        # An equality may hold only for an instant. Looking is cheap beside a flip in these nets.
        eager = len(groups) <= 8 and (net.size <= 256 or 4 * net.weights.stored > net.size**2)
        limits = groups.lower, groups.upper, groups.tolerance
        self._net = _Net(*rows, *limits, groups.strength, felt, eager)
        heights = net.size, net.size, 1, len(groups), len(groups), len(groups), net.size, 1
        self._lanes = _Lanes(*(aligned_zeros(height, WIDTH, float) for height in heights))
        self._noise = exponential_noise(generator)
        self._random = random_state(generator)
        self._activity = net.resting_activity()[:, None]

    @property
    def best_costs(self) -> Floats:
        """Infinite for a replica that has not been feasible yet."""
        return self._lanes.best_cost[0].copy()

    @property
    def states(self) -> NDArray[np.int8]:
        """A row for each replica: its best state or, if it has none, its last."""
        lanes = self._lanes
        states = np.where(lanes.best_cost < np.inf, lanes.best_states, lanes.states)
        return np.ascontiguousarray(states.T, dtype=np.int8)

    def start_from(self, states: NDArray[np.int8 | np.bool_]) -> None:
        """Give the first replicas these states, a row each, with penalties that hold them."""
        lanes, bias, first = self._lanes, self._source.bias[:, None], slice(len(states))
        lanes.states[:, first] = states.T
        lanes.strength[:, first], lanes.shift[:, first] = self._net.safe[:, None], 0
        lanes.fields[:] = self._source.weights.product(lanes.states) + bias
        lanes.cost[:] = -(lanes.states * (lanes.fields + bias)).sum(axis=0) / 2
        lanes.sums[:] = self._source.groups.members @ lanes.states

    def randomize(self, temperature: float) -> None:
        """Start anew, with penalties that are just felt at this temperature."""
        lanes = self._lanes
        self.start_from((self._generator.random(lanes.states.shape) < self._activity).T)
        lanes.strength[:] = temperature * self._net.felt[:, None]
        lanes.best_cost[:] = np.inf

    def sweep(self, temperature: float, count: int, rate: float, leniency: float) -> None:
        """Penalties change by `rate` a sweep, aiming to be broken `leniency` of the time."""
        steps = float(temperature), count, float(rate), float(leniency)
        _sweep(self._net, self._lanes, self._noise, self._random, *steps)


@inline
def _miss(net: _Net, group: int, sums: Vector) -> Vector:
    above, below = sums - net.upper[group], sums - net.lower[group]
    return where(above > 0.0, above, where(below < 0.0, below, 0.0))


@inline
def _penalty_rise(net: _Net, lanes: _Lanes, first: int, second: int, change: Vector) -> Vector:
    """What the groups charge for adding `change` to one neuron and taking it from another."""
    starts, groups, weights = net.groups_of
    rise = fill(change, 0)
    one, other = np.int64(starts[first]), np.int64(starts[second])
    while one < starts[first + 1] or other < starts[second + 1]:
        group_of_one = groups[one] if one < starts[first + 1] else len(net.lower)
        group_of_other = groups[other] if other < starts[second + 1] else len(net.lower)
        group, step = min(group_of_one, group_of_other), 0.0
        if group_of_one == group:
            step += weights[one]
            one += 1
        if group_of_other == group:
            step -= weights[other]
            other += 1
        sums = load(lanes.sums, group, change) + load(lanes.shift, group, change)
        before, after = _miss(net, group, sums), _miss(net, group, sums + change * step)
        rise += load(lanes.strength, group, change) * (after - before) * (after + before)
    return rise


@inline
def _add_row(totals: Floats, rows: Rows, row: int, change: Vector) -> None:
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        column = rows.columns[entry]
        store(totals, column, load(totals, column, change) + change * rows.values[entry])


@inline
def _change(net: _Net, lanes: _Lanes, neuron: int, change: Vector) -> None:
    store(lanes.states, neuron, load(lanes.states, neuron, change) + change)
    store(lanes.cost, 0, load(lanes.cost, 0, change) - change * load(lanes.fields, neuron, change))
    _add_row(lanes.fields, net.weights, neuron, change)
    _add_row(lanes.sums, net.groups_of, neuron, change)


@inline
def _pick(rows: Rows, row: int, bits: np.uint64) -> int:
    """A random entry of a row that has some, by the low 20 of `bits`."""
    length = np.int64(rows.starts[row + 1] - rows.starts[row])
    return rows.starts[row] + (np.int64(bits & np.uint64(2**20 - 1)) * length >> 20)


@inline
def _rival(net: _Net, neuron: int, seed: np.uint64) -> tuple[int, float]:
    """A random member of one of a neuron's groups, else a neighbour; and the weight to it."""
    starts, columns, values = net.weights
    if net.groups_of.starts[neuron] < net.groups_of.starts[neuron + 1]:
        group = net.groups_of.columns[_pick(net.groups_of, neuron, seed >> np.uint64(12))]
        rival = net.members.columns[_pick(net.members, group, seed >> np.uint64(32))]
        low, high = np.int64(starts[neuron]), np.int64(starts[neuron + 1])
        while low < high:
            middle = (low + high) >> 1
            if columns[middle] == rival:
                return np.int64(rival), values[middle]  # type: ignore[return-value]
            low, high = (middle + 1, high) if columns[middle] < rival else (low, middle)
        return np.int64(rival), 0.0  # type: ignore[return-value]
    if starts[neuron] == starts[neuron + 1]:
        return neuron, 0.0
    entry = _pick(net.weights, neuron, seed >> np.uint64(32))
    return np.int64(columns[entry]), values[entry]  # type: ignore[return-value]


@inline
def _is_broken(net: _Net, group: int, sums: Vector) -> Vector:
    miss = _miss(net, group, sums)
    return miss * miss > net.tolerance[group] ** 2


@helper
def _adapt(net: _Net, lanes: _Lanes, temperature: float, rate: float, leniency: float) -> None:
    """A step of the method of multipliers, with a strength that rises while a group is broken."""
    for group in range(len(net.lower)):
        sums, shift = load(lanes.sums, group, _LANES), load(lanes.shift, group, _LANES)
        shift += (_miss(net, group, sums + shift) - shift) * rate
        before, felt = load(lanes.strength, group, _LANES), temperature * net.felt[group]
        factor = where(_is_broken(net, group, sums), fill(sums, 1 + rate), 1 - rate * leniency)
        after = where(before < _WEAKEST * felt, before * (1 + rate), before * factor)
        stuck = after > _STUCK * max(net.safe[group], temperature, felt)
        store(lanes.strength, group, where(stuck, felt, after))
        store(lanes.shift, group, where(stuck, 0.0, shift * before / after))


@helper
def _remember(net: _Net, lanes: _Lanes) -> None:
    """Keep each state that is feasible and the cheapest of its replica so far."""
    cost, best = load(lanes.cost, 0, _LANES), load(lanes.best_cost, 0, _LANES)
    for group in range(len(net.lower)):
        cost = where(_is_broken(net, group, load(lanes.sums, group, _LANES)), np.inf, cost)
    better = cost < best
    if any_lane(better):
        store(lanes.best_cost, 0, where(better, cost, best))
        for neuron in range(len(lanes.states)):
            now, kept = load(lanes.states, neuron, cost), load(lanes.best_states, neuron, cost)
            store(lanes.best_states, neuron, where(better, now, kept))


@kernel
def _sweep(
    net: _Net,
    lanes: _Lanes,
    noise: Floats,
    random: RandomState,
    temperature: float,
    count: int,
    rate: float,
    leniency: float,
) -> None:
    """Offer each neuron a flip and, where it is on, some exchanges, all by Metropolis' rule."""
    seed, size = random[0], len(lanes.states)
    for _ in range(count):
        for neuron in range(size):
            change = fill(_LANES, 1) - load(lanes.states, neuron, _LANES) * 2.0
            rise = _penalty_rise(net, lanes, neuron, size, change)
            rise -= change * load(lanes.fields, neuron, _LANES)
            seed = next_seed(seed)
            accepted = rise < load(noise, noise_offset(seed), _LANES) * temperature
            if any_lane(accepted):
                _change(net, lanes, neuron, where(accepted, change, 0.0))
                if net.eager:
                    _remember(net, lanes)
            if not any_lane(load(lanes.states, neuron, _LANES) > 0.5):
                continue
            for _ in range(_OFFERS):
                seed = next_seed(seed)
                rival, weight = _rival(net, neuron, seed)
                change = load(lanes.states, rival, _LANES) - load(lanes.states, neuron, _LANES)
                pull = load(lanes.fields, rival, _LANES) - load(lanes.fields, neuron, _LANES)
                rise = _penalty_rise(net, lanes, neuron, rival, change) + change * pull + weight
                threshold = load(noise, noise_offset(seed), _LANES) * temperature
                accepted = (rise < threshold) & (change * change > 0.5)
                if any_lane(accepted):
                    _change(net, lanes, neuron, where(accepted, change, 0.0))
                    _change(net, lanes, rival, where(accepted, fill(_LANES, 0) - change, 0.0))
                    if net.eager:
                        _remember(net, lanes)
        _remember(net, lanes)
        _adapt(net, lanes, temperature, rate, leniency)
    random[0] = seed
