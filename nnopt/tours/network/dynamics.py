"""The edge net from start to end.

Graded neurons anneal, and two-state ones take over from them until the edges form a tour. With
effort to spare, the net then melts and settles again in rounds. Each state of rest adds a little to
its own neurons' fields, as in Hebb's rule, so the edges that recur become certain and the
multipliers turn to the others (compare Watson, Buckley and Mills, 2011). Of the states of rest, the
one with the least energy is returned, but the dynamics never go back to it.
"""

import math
from dataclasses import dataclass

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import ARRAY_STEP
from nnopt.runtime.run import Run, StopReason
from nnopt.tours import costs
from nnopt.tours.geometry.components import connect
from nnopt.tours.network.binary import BinaryNet
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.network.graded import GradedNet
from nnopt.tours.network.shrinking import Singles
from nnopt.tours.network.start import by_size, first_state

_PERIOD = 8  # Sweeps between two searches for violated cuts.
_STEPS_IN_A_PERIOD = 2  # What Python adds to a period, in steps of array operations.

# The rate is the potential gained in a sweep, from a field as large as the local scale of length.
# A high one decides sooner and a low one better, so it goes by the periods of the anneal.
_PERIODS = 30, 100
_RATES = 3.7, 2.4
# In a small net the loose ends are near each other, and a long, hard anneal joins them by itself.
_NODES = 100, 1000
_FINAL_SELF_COUPLINGS = 1.2, 0.5
_LONGEST_ANNEALS = 200, 70  # Periods. Rounds make better use of any more.
_ANNEAL_SHARE = 0.4  # Of the budget, at most.
_PARTED_SHARE = 0.75  # The last sweeps take the net whole, which mends the seams between threads.
_FLIPS_PER_NODE = 1000  # The most that two-state neurons make at a time.

# A cluster is a set of nodes whose every edge out is longer than its nodes' own by one of these
# gaps, in local scales of length. The second finds the clusters of clusters.
_CLUSTER_GAPS = 5, 50
# Among far clusters a short anneal ends far from any tour, and flips cannot make up for it.
_CLUSTERED_PERIODS = 50
_CLUSTERED_ANNEAL_SHARE = 0.7

_ROUND = 15  # Periods.
_ROUND_SELF_COUPLING = 0.1
_MEMORY = 2.5  # What all rounds together add to the potential of an edge that is always on.
_MOST_MEMORY = 0.25  # The same for one round.
_RETRY_SHARE = 0.1  # Of the usual flips, for most rounds that follow a failure to settle.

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
        two_state: with False, the graded neurons anneal once and leave their loose ends to repair.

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
    """Where the edge net came to rest."""

    activations: Floats
    reason: StopReason  # It is "stable" if the activations above 0.5 form a tour.
    potentials: Floats  # As the graded neurons left them. Each tells how near its neuron is to on.
    flipped: int = 0  # How many neurons the two-state phase has changed.
    energy: float = math.inf  # Known only for a stable state.

    @property
    def details(self) -> dict[str, bool | int]:
        """What the net's stage reports."""
        settled = self.reason == "stable"
        return {"settled": settled, "neurons": len(self.activations), "flipped": self.flipped}

    @property
    def ranks(self) -> Floats:
        """The activations, with a trace of the potentials that orders the saturated neurons."""
        return 0.999 * self.activations + 0.0005 * (1 + np.tanh(self.potentials - 0.5))


def settle_edges(
    net: HopfieldNet, run: Run, settings: HopfieldEdges, budget: Budget, once: bool = False
) -> EdgeState:
    """Run the net within `budget`. With `once` it has no rounds, and may end as several cycles.

    Each time that it settles, the run hears the least energy so far.

    Raises:
        InputError: `net` is not an edge net. These dynamics honour any biases and clamps, but
            no weights, and only groups that want two of each node's edges on.
    """
    _check_edge_net(net)
    at_rest = np.zeros(net.size)
    at_rest[list(net.clamped)] = list(net.clamped.values())
    if settings.sweeps == 0 or not net.size:
        return EdgeState(at_rest, "budget", np.zeros(net.size))
    period_cost = _period_cost(net)
    if budget.left < 2 * period_cost:
        return EdgeState(at_rest, "time_limit", np.zeros(net.size))
    usual = np.clip(_USUAL_UPDATES / net.size, _FEWEST_SWEEPS, _MOST_SWEEPS)
    sweeps = settings.sweeps or usual * (_MORE_UNDER_A_LIMIT if budget.timed else 1)
    periods = math.ceil(sweeps * budget.effort / _PERIOD)
    longest = int(by_size(len(net.groups), _NODES, _LONGEST_ANNEALS))
    affordable = min(periods, longest, _ANNEAL_SHARE * budget.left / period_cost)
    running = _RunningNet(net, at_rest, by_size(affordable, _PERIODS, _RATES), run)
    if running.has_far_clusters and settings.sweeps is None:
        periods = max(periods, _CLUSTERED_PERIODS)
    running.planned = min(periods, longest) if once else periods
    share = _CLUSTERED_ANNEAL_SHARE if running.has_far_clusters else _ANNEAL_SHARE
    running.anneal(budget.share(share, most=min(periods, longest) * period_cost))
    if not settings.two_state:
        return running.come_to_rest(budget, flips_per_node=0)
    if once:
        # Flips that fail must not take far longer than the anneal that the effort allowed.
        flips = _FLIPS_PER_NODE * min(periods / longest, 1.0)
        return running.come_to_rest(budget, flips, subtours=False)
    return _in_rounds(running, (periods - longest) // _ROUND, budget)


def _in_rounds(running: "_RunningNet", rounds: int, budget: Budget) -> EdgeState:
    """Let the net come to rest, and then melt and settle it up to `rounds` times. Return its
    lowest stable state or, if it had none, its last state."""
    latest, rest_cost = budget.spend(0, running.come_to_rest, budget)
    best, memory, failures = latest, _MEMORY, 0
    round_cost = rest_cost + _ROUND * running.period_cost
    while (rounds := int(min(rounds, budget.left / round_cost))) > 0:
        # Graded neurons that form a tour unaided would only form it again.
        if latest.reason == "stable" and not (latest.flipped and running.tours_differ):
            break
        began, step = budget.spent, min(memory / rounds, _MOST_MEMORY)
        running.memorise(latest.activations, step)
        running.melt(budget.share(most=_ROUND * running.period_cost))
        # A failure uses up all its flips. So in a row of them, only the 1st, 2nd, 4th, 8th and so
        # on are followed by a full try. The last planned round gets one too.
        failures = 0 if latest.reason == "stable" else failures + 1
        full = failures.bit_count() <= 1 or rounds == 1
        latest = running.come_to_rest(budget, _FLIPS_PER_NODE * (1 if full else _RETRY_SHARE))
        best = latest if latest.energy <= best.energy else best
        rounds, memory = rounds - 1, memory - step
        round_cost = (round_cost + budget.spent - began) / 2
    return best


def _period_cost(net: HopfieldNet) -> float:
    per_neuron = costs.EDGE_SWEEP * _PERIOD + costs.EDGE_REVIEW
    return per_neuron * net.size + _STEPS_IN_A_PERIOD * ARRAY_STEP


class _RunningNet:
    """The graded neurons and their groups. Two-state neurons work on a copy of both."""

    def __init__(self, net: HopfieldNet, at_rest: Floats, rate: float, run: Run) -> None:
        self._run, self._bias, self.period_cost = run, net.bias, _period_cost(net)
        self._cuts = cuts = Cuts(net.groups.members, run)
        self._neurons, self._fields, self._scales = first_state(net, at_rest, cuts, rate, run)
        self._graded = GradedNet(self._neurons, cuts)
        self._free = self._neurons.rates > 0
        self.tours_differ = self._free.any() and np.ptp(net.bias[self._free]) > 0
        self.planned, self._swept = 1, 0  # Periods, for the progress that is reported.
        self._least_energy = math.inf
        # By edge: how much longer it is than those that its nodes would choose, in local scales.
        excess = -self._fields * self._free / self._scales[cuts.ends].mean(axis=1)
        self.has_far_clusters, roots = False, np.empty(cuts.nodes, np.uint32)
        for gap in _CLUSTER_GAPS:
            self.has_far_clusters = connect(cuts.ends, excess, -np.inf, float(gap), roots) > 1
            if not self.has_far_clusters:
                break
            self._graded.open_clusters(excess < gap)

    def anneal(self, budget: Budget) -> None:
        """Sweep under a growing self-coupling through `budget`, or until there is a tour."""
        last = by_size(self._cuts.nodes, _NODES, _FINAL_SELF_COUPLINGS)
        with self._run.team():
            for share, periods in budget.pieces(self.period_cost):
                self._sweep(periods, share * last, share)
                if self._cuts.is_tour(self._neurons.activations):
                    break

    def melt(self, budget: Budget) -> None:
        """Sweep under a weak self-coupling through `budget`."""
        with self._run.team():
            for share, periods in budget.pieces(self.period_cost):
                self._sweep(periods, _ROUND_SELF_COUPLING, share)

    def _sweep(self, periods: int, self_coupling: float, share: float) -> None:
        parts = self._cuts.threads if share < _PARTED_SHARE else 1
        for _ in range(periods):
            self._graded.run_period(_PERIOD, self_coupling, parts)
        self._swept += periods
        self._report(self._neurons.activations)

    def _report(self, state: Singles) -> None:
        least = self._least_energy if self._least_energy < math.inf else None
        self._run.report(least, min(self._swept / self.planned, 1.0), state)

    def come_to_rest(
        self, budget: Budget, flips_per_node: float = _FLIPS_PER_NODE, subtours: bool = True
    ) -> EdgeState:
        """Let two-state neurons join the loose ends and, with `subtours`, the cycles too."""
        cuts, graded = self._cuts, self._neurons.activations
        activations, stable = graded, cuts.is_tour(graded)
        budget = budget.share(most=costs.EDGE_FLIP * flips_per_node * cuts.nodes)
        if not stable and budget.left > self.period_cost:
            fields = self._fields + cuts.table.multipliers[cuts.ends].sum(axis=1)
            binary = BinaryNet(graded, fields, ~self._free, self._scales, cuts, budget)
            if binary.join_loose_ends() and subtours:
                binary.open_subtours()
            activations = binary.activations
            stable = cuts.is_tour(activations)
        on = activations > 0.5
        energy = -float(self._bias[on].sum()) if stable else math.inf
        if energy < self._least_energy:
            self._least_energy = energy
            self._report(activations)
        return EdgeState(
            activations.astype(float),
            "stable" if stable else budget.ending,
            (self._neurons.drives + graded).astype(float),
            int(np.count_nonzero(on != (graded > 0.5))),
            energy,
        )

    def memorise(self, state: Floats, strength: float) -> None:
        """Put the graded neurons in a state, and make each a little likelier to stay as it is."""
        self._neurons.activations[:] = state
        self._neurons.drives[:] += strength * (state - 0.5)


def _check_edge_net(net: HopfieldNet) -> None:
    groups, members = net.groups, net.groups.members
    if net.weights.sparse().count_nonzero():
        raise InputError("the edge net's dynamics cannot honour weights between neurons")
    two_ends = (np.bincount(members.indices, minlength=net.size) == 2).all()
    two_on = (groups.lower == 2).all() and (groups.upper == 2).all()
    if not (two_ends and two_on and (members.data == 1).all()):
        raise InputError("the edge net's dynamics need each neuron in two groups, each a 2-flop")
