"""The edge net's anneal: its settings, its schedule, and the state in which it ends.

The neurons are swept in periods (`graded.py`), and the groups are reviewed after each (`cuts.py`).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError, whole_number
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import ARRAY_STEP
from nnopt.runtime.run import Run, StopReason
from nnopt.tours import costs
from nnopt.tours.geometry.components import connect
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.network.graded import GradedNet
from nnopt.tours.network.start import by_size, first_state

_PERIOD = 8  # Sweeps between two searches for violated cuts.

# The rate is the potential gained in a sweep, from a field as large as the local scale of length.
# A high one decides sooner and a low one better, so it goes by the periods of the anneal.
_RATE_BY_PERIODS = {30: 3.7, 100: 2.4}
# In a small net the loose ends are near each other, and a long, hard anneal joins them by itself.
_LAST_SELF_COUPLING_BY_NODES = {100: 1.2, 1000: 0.5}
_LONGEST_ANNEAL_BY_NODES = {100: 200.0, 1000: 70.0}  # Periods. Rounds make better use of any more.
_ANNEAL_SHARE = 0.4  # Of the budget, at most.
_PARTED_SHARE = 0.75  # The last sweeps take the net whole, which mends the seams between threads.

# A cluster is a set of nodes whose every edge out is longer than its nodes' own by one of these
# gaps, in local scales of length. The second finds the clusters of clusters.
_CLUSTER_GAPS = 5, 50
# Among far clusters a short anneal ends far from any tour, and no search makes up for it.
_CLUSTERED_PERIODS = 50
_CLUSTERED_ANNEAL_SHARE = 0.7

# Without a time limit, the sweeps are as many as make this many updates, within these bounds.
_USUAL_UPDATES = 3e7
_FEWEST_SWEEPS = 600
_MOST_SWEEPS = 4000
_MORE_UNDER_A_LIMIT = 16  # A time limit may buy this many times as many.


@dataclass(frozen=True)
class HopfieldEdges:
    """Settings of the method `hopfield` for tours.

    Args:
        neighbours: how many of each city's likeliest edges get a neuron.
        sweeps: over all neurons, at most, before `effort`. By default 600 to 4,000, and more
            if a time limit allows. With 0 all neurons stay off, and repair alone builds the tour.
        two_state: with False, no path search follows the net and its repair.

    Raises:
        InputError: `neighbours` is below 2, or `sweeps` below 0.
    """

    neighbours: int = 8
    sweeps: int | None = None
    two_state: bool = True

    def __post_init__(self) -> None:
        whole_number("neighbours", self.neighbours, 2)
        if self.sweeps is not None:
            whole_number("sweeps", self.sweeps)


@dataclass(frozen=True)
class EdgeState:
    """An activation for each edge, as the net or the path search left it."""

    activations: Floats
    reason: StopReason  # It is "stable" if the activations above 0.5 form a tour.
    potentials: Floats  # Each tells how near its neuron was to on.

    @property
    def on(self) -> NDArray[np.bool_]:
        return self.activations > 0.5

    @property
    def ranks(self) -> Floats:
        """The activations, with a trace of the potentials that orders the saturated neurons."""
        return 0.999 * self.activations + 0.0005 * (1 + np.tanh(self.potentials - 0.5))


class EdgeNet:
    """The neurons and their groups, and the `budget` that they share with the path search."""

    def __init__(self, net: HopfieldNet, run: Run, sweeps: int | None, budget: Budget) -> None:
        self.run, self.budget, self.bias = run, budget, net.bias
        self.period_cost = _period_cost(net)
        usual = np.clip(_USUAL_UPDATES / net.size, _FEWEST_SWEEPS, _MOST_SWEEPS)
        usual *= _MORE_UNDER_A_LIMIT if budget.timed else 1
        self.periods = math.ceil((sweeps or usual) * budget.effort / _PERIOD)  # With the rounds'.
        self.longest_anneal = int(by_size(len(net.groups), _LONGEST_ANNEAL_BY_NODES))
        affordable = _ANNEAL_SHARE * budget.left / self.period_cost
        rate = by_size(min(self.periods, self.longest_anneal, affordable), _RATE_BY_PERIODS)
        self.cuts = Cuts(net.groups.members, run)
        self._neurons, self._fields, self.scales = first_state(
            net, _at_rest(net), self.cuts, rate, run
        )
        self._graded, self.clamped = GradedNet(self._neurons, self.cuts), self._neurons.rates == 0
        self._has_far_clusters = self._open_clusters()
        if self._has_far_clusters and sweeps is None:
            self.periods = max(self.periods, _CLUSTERED_PERIODS)

    def _open_clusters(self) -> bool:
        """Give each cluster a cut, and return whether there are clusters at the widest gap."""
        ends, roots = self.cuts.ends, np.empty(self.cuts.nodes, np.uint32)
        # By edge: how much longer it is than those that its nodes would choose, in local scales.
        excess = -self._fields * ~self.clamped / self.scales[ends].mean(axis=1)
        for gap in _CLUSTER_GAPS:
            if connect(ends, excess, -np.inf, float(gap), roots) == 1:
                return False
            self._graded.open_clusters(excess < gap)
        return True

    def anneal(self) -> EdgeState:
        """Sweep under a growing self-coupling, until there is a tour or the anneal's share ends."""
        most = min(self.periods, self.longest_anneal) * self.period_cost
        share = _CLUSTERED_ANNEAL_SHARE if self._has_far_clusters else _ANNEAL_SHARE
        budget = self.budget.share(share, most=most)
        last = by_size(self.cuts.nodes, _LAST_SELF_COUPLING_BY_NODES)
        with self.run.team():
            for done, periods in budget.pieces(self.period_cost):
                self._run_periods(periods, done * last, done)
                self.run.report(None, done, self._neurons.activations)
                if self.is_tour():
                    break
        return self.state(budget.ending)

    def sweep(self, budget: Budget, self_coupling: float) -> None:
        """Sweep under a constant self-coupling through `budget`."""
        with self.run.team():
            for done, periods in budget.pieces(self.period_cost):
                self._run_periods(periods, self_coupling, done)

    def _run_periods(self, periods: int, self_coupling: float, done: float) -> None:
        parts = self.cuts.threads if done < _PARTED_SHARE else 1
        for _ in range(periods):
            self._graded.run_period(_PERIOD, self_coupling, parts)

    def is_tour(self) -> bool:
        return self.cuts.is_tour(self._neurons.activations)

    def state(self, ending: StopReason) -> EdgeState:
        """Return a copy of the state. Its reason is `ending`, unless it is a tour."""
        activations, drives, _ = self._neurons
        reason = "stable" if self.is_tour() else ending
        return EdgeState(activations.astype(float), reason, (drives + activations).astype(float))

    def reduced_lengths(self) -> Floats:
        """Return each edge's length less its nodes' multipliers, in the unit of `scales`."""
        return -(self._fields + self.cuts.table.multipliers[self.cuts.ends].sum(axis=1))

    def bias_towards(self, state: Floats, strength: float) -> None:
        """Put the neurons in a state, and make each a little likelier to stay as it is."""
        self._neurons.activations[:] = state
        self._neurons.drives[:] += strength * (state - 0.5)


def anneal_edges(
    net: HopfieldNet, run: Run, sweeps: int | None, budget: Budget
) -> tuple[EdgeState, EdgeNet | None]:
    """Anneal the net in a part of `budget`. Return its state, and its dynamics if they ran.

    Raises:
        InputError: `net` is not an edge net. These dynamics honour any biases and clamps, but
            no weights, and only groups that want two of each node's edges on.
    """
    _check_edge_net(net)
    if sweeps == 0 or not net.size:
        return EdgeState(_at_rest(net), "budget", np.zeros(net.size)), None
    if budget.left < 2 * _period_cost(net):
        return EdgeState(_at_rest(net), "time_limit", np.zeros(net.size)), None
    running = EdgeNet(net, run, sweeps, budget)
    return running.anneal(), running


def _at_rest(net: HopfieldNet) -> Floats:
    state = np.zeros(net.size)
    state[list(net.clamped)] = list(net.clamped.values())
    return state


def _period_cost(net: HopfieldNet) -> float:
    return (costs.EDGE_SWEEP * _PERIOD + costs.EDGE_REVIEW) * net.size + 2 * ARRAY_STEP


def _check_edge_net(net: HopfieldNet) -> None:
    groups, members = net.groups, net.groups.members
    if net.weights.sparse().count_nonzero():
        raise InputError("the edge net's dynamics cannot honour weights between neurons")
    two_ends = (np.bincount(members.indices, minlength=net.size) == 2).all()
    two_on = (groups.lower == 2).all() and (groups.upper == 2).all()
    if not (two_ends and two_on and (members.data == 1).all()):
        raise InputError("the edge net's dynamics need each neuron in two groups, each a 2-flop")
