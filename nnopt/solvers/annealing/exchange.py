"""Replicas for nets whose constraints put high barriers around every feasible state.

Few flips succeed in such a net, so fields are stored and updated, not summed afresh. Besides single
flips there are exchanges: one neuron turns off as another turns on, which avoids the barrier
between the two states. Each replica keeps its best feasible state, and adapts its own penalties.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.asynchronous import Rows
from nnopt.networks.hopfield import HopfieldNet
from nnopt.runtime.arrays import Floats
from nnopt.runtime.feasibility import drift
from nnopt.runtime.lanes import aligned_zeros
from nnopt.runtime.rng import random_state
from nnopt.solvers.annealing.exchange_sweep import WIDTH, GroupedNet, LaneState, sweep_lanes
from nnopt.solvers.annealing.noise import exponential_noise

# An equality may hold only between two moves of a sweep. So the state is checked after every move,
# if that is cheap beside a flip: with few groups, in a net that is small or dense.
_CHECK_MAX_GROUPS = 8
_CHECK_MAX_NEURONS = 256
_CHECK_MIN_DENSITY = 0.25  # the share of all weights that are stored


class ExchangeReplicas:
    """One vector of replicas, for one thread."""

    def __init__(self, net: HopfieldNet, generator: np.random.Generator) -> None:
        self._source, self._generator = net, generator
        groups = net.groups
        groups_of = groups.members.T.tocsr()
        groups_of.resize(net.size + 1, len(groups))
        squares = groups.members.power(2).sum(axis=1) / np.diff(groups.members.indptr).clip(1)
        dense = net.weights.stored > _CHECK_MIN_DENSITY * net.size**2
        ones = np.ones(net.size)
        self._net = GroupedNet(
            weights=Rows.of(net.weights.sparse()),
            members=Rows.of(groups.members),
            groups_of=Rows.of(groups_of),
            lower=groups.lower,
            upper=groups.upper,
            tolerance=groups.tolerance + drift(groups.members, groups.lower, groups.upper, ones),
            safe_strength=groups.strength,
            unit_strength=1 / np.where(squares > 0, squares, 1),
            check_each_move=(
                len(groups) <= _CHECK_MAX_GROUPS and (net.size <= _CHECK_MAX_NEURONS or dense)
            ),
        )
        heights = net.size, net.size, 1, len(groups), len(groups), len(groups), net.size, 1
        self._lanes = LaneState(*(aligned_zeros(height, WIDTH, float) for height in heights))
        self._noise = exponential_noise(generator)
        self._random = random_state(generator)
        self._activity = net.resting_activity()[:, None]

    @property
    def best_costs(self) -> Floats:
        """The cost of each replica's best feasible state; inf if it has not had one."""
        return self._lanes.best_cost[0].copy()

    @property
    def states(self) -> NDArray[np.int8]:
        """A row for each replica: its best feasible state or, if it has none, its present one."""
        lanes = self._lanes
        states = np.where(lanes.best_cost < np.inf, lanes.best_states, lanes.states)
        return np.ascontiguousarray(states.T, dtype=np.int8)

    def start_from(self, states: NDArray[np.int8 | np.bool_]) -> None:
        """Give the first replicas these states, a row each, and the safe penalties."""
        lanes, bias, first = self._lanes, self._source.bias[:, None], slice(len(states))
        lanes.states[:, first] = states.T
        lanes.strength[:, first], lanes.shift[:, first] = self._net.safe_strength[:, None], 0
        lanes.fields[:] = self._source.weights.product(lanes.states) + bias
        lanes.cost[:] = -(lanes.states * (lanes.fields + bias)).sum(axis=0) / 2
        lanes.sums[:] = self._source.groups.members @ lanes.states

    def randomize(self, temperature: float) -> None:
        """Start from random states, with penalties at which a violation costs `temperature`."""
        lanes = self._lanes
        self.start_from((self._generator.random(lanes.states.shape) < self._activity).T)
        lanes.strength[:] = temperature * self._net.unit_strength[:, None]
        lanes.best_cost[:] = np.inf

    def sweep(self, temperature: float, count: int, rate: float, leniency: float) -> None:
        """Run `count` sweeps.

        After each, a penalty changes by a share of up to `rate`. It settles where its group is
        violated in about a share `leniency` of the sweeps.
        """
        sweep_lanes(
            self._net,
            self._lanes,
            self._noise,
            self._random,
            float(temperature),
            count,
            float(rate),
            float(leniency),
        )
