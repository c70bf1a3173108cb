"""The edge net's anneal: its settings, its schedule, and the state in which it ends.

The neurons are swept in periods (`graded.py`), and the groups are reviewed after each (`cuts.py`).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError, whole_number
from nnopt.networks.hopfield import HopfieldNet
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import ARRAY_STEP
from nnopt.runtime.run import Run, StopReason
from nnopt.tours import costs
from nnopt.tours.geometry.components import connect
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.network.graded import GradedNet
from nnopt.tours.network.start import at_rest, by_size, first_state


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


class Schedule:
    """How the net is annealed. A gap or a field is measured in local scales of length."""

    period = 8  # Sweeps between two reviews of the groups. A review costs about 13 sweeps.
    # The potential that a field of 1 adds in a sweep, by the periods of the anneal. A high rate
    # decides sooner, and a low one better.
    rate = ((30, 3.7), (100, 2.4))
    share = 0.4  # Of the budget, at most.
    parted_share = 0.75  # Of the sweeps. The rest take one thread, which mends the parts' seams.
    # By the number of nodes. A long anneal and a strong self-coupling let a small net settle. In a
    # large one the coupling harms, and the path search makes better use of the time.
    periods = ((100, 200), (1000, 70))
    last_self_coupling = ((100, 1.2), (1000, 0.5))

    # Every edge out of a cluster is longer than its nodes' own by one of these gaps. Among those of
    # the second, a short anneal ends far from any tour, so it gets more.
    cluster_gaps = (5.0, 50.0)
    clustered_periods = 50  # At least, whatever the effort.
    clustered_share = 0.7

    # The anneal and the rounds together update this many neurons, within these numbers of sweeps.
    updates = 3e7
    fewest_sweeps, most_sweeps = 600, 4000
    timed_factor = 16  # A time limit may buy this many times as many.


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
    """The neurons and their groups, with the `budget` and `periods` of anneal and search."""

    def __init__(self, net: HopfieldNet, run: Run, sweeps: int | None, budget: Budget) -> None:
        self.run, self.budget, self.bias = run, budget, net.bias
        self.period_cost = _period_cost(net)
        usual = np.clip(Schedule.updates / net.size, Schedule.fewest_sweeps, Schedule.most_sweeps)
        usual *= Schedule.timed_factor if budget.timed else 1
        self.periods = math.ceil((sweeps or usual) * budget.effort / Schedule.period)
        self.longest_anneal = int(by_size(len(net.groups), Schedule.periods))
        affordable = Schedule.share * budget.left / self.period_cost
        rate = by_size(min(self.periods, self.longest_anneal, affordable), Schedule.rate)
        self.cuts = Cuts(net.groups.members, run)
        self._neurons, self._fields, self.scales = first_state(net, self.cuts, rate, run)
        self._graded, self.clamped = GradedNet(self._neurons, self.cuts), self._neurons.rates == 0
        self._has_far_clusters = self._open_clusters()
        if self._has_far_clusters and sweeps is None:
            self.periods = max(self.periods, Schedule.clustered_periods)

    def _open_clusters(self) -> bool:
        """Give each cluster a cut, and return whether there are clusters at the widest gap."""
        ends, roots = self.cuts.ends, np.empty(self.cuts.nodes, np.uint32)
        # By edge: how much longer it is than those that its nodes would choose, in local scales.
        excess = -self._fields * ~self.clamped / self.scales[ends].mean(axis=1)
        for gap in Schedule.cluster_gaps:
            if connect(ends, excess, -np.inf, gap, roots) == 1:
                return False
            self._graded.open_clusters(excess < gap)
        return True

    def anneal(self) -> EdgeState:
        """Sweep under a growing self-coupling, until there is a tour or the anneal's share ends."""
        most = min(self.periods, self.longest_anneal) * self.period_cost
        share = Schedule.clustered_share if self._has_far_clusters else Schedule.share
        budget = self.budget.share(share, most=most)
        last = by_size(self.cuts.nodes, Schedule.last_self_coupling)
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
        parts = self.cuts.threads if done < Schedule.parted_share else 1
        for _ in range(periods):
            self._graded.run_period(Schedule.period, self_coupling, parts)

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
        return EdgeState(at_rest(net), "budget", np.zeros(net.size)), None
    if budget.left < 2 * _period_cost(net):
        return EdgeState(at_rest(net), "time_limit", np.zeros(net.size)), None
    running = EdgeNet(net, run, sweeps, budget)
    return running.anneal(), running


def _period_cost(net: HopfieldNet) -> float:
    return (costs.EDGE_SWEEP * Schedule.period + costs.EDGE_REVIEW) * net.size + 2 * ARRAY_STEP


def _check_edge_net(net: HopfieldNet) -> None:
    groups, members = net.groups, net.groups.members
    if net.weights.sparse().count_nonzero():
        raise InputError("the edge net's dynamics cannot honour weights between neurons")
    two_ends = (np.bincount(members.indices, minlength=net.size) == 2).all()
    two_on = (groups.lower == 2).all() and (groups.upper == 2).all()
    if not (two_ends and two_on and (members.data == 1).all()):
        raise InputError("the edge net's dynamics need each neuron in two groups, each a 2-flop")
