"""The edge net from start to end.

Graded neurons anneal, and two-state ones take over from them until the edges form a tour. With
effort to spare, the net then melts and settles again in rounds. Each state of rest adds a little to
its own neurons' fields, as in Hebb's rule, so the edges that recur become certain and the
multipliers turn to the others (compare Watson, Buckley and Mills, 2011). No two tours are compared.
"""

import math
from dataclasses import dataclass

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats
from nnopt.runtime import costs
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.edges.binary import BinaryNet
from nnopt.solvers.edges.cuts import Cuts
from nnopt.solvers.edges.graded import GradedNet
from nnopt.solvers.edges.start import by_size, first_state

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

_CLUSTER_GAPS = 5, 50  # Local scales of length.

_ROUND = 15  # Periods.
_ROUND_SELF_COUPLING = 0.1
_MEMORY = 2.5  # What all rounds together add to the potential of an edge that is always on.
_MOST_MEMORY = 0.25  # The same for one round.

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
    net: HopfieldNet, run: Run, settings: HopfieldEdges, budget: Budget, hurried: bool = False
) -> EdgeState:
    """Run the net within `budget`. A `hurried` net may end as several long cycles.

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
    most = min(periods, longest) * period_cost
    anneal = budget.share(_ANNEAL_SHARE, most=most)
    rate = by_size(anneal.total / period_cost, _PERIODS, _RATES)
    running = _RunningNet(net, at_rest, rate, min(periods, longest) if hurried else periods, run)
    running.sweep(anneal, 0.0, by_size(len(net.groups), _NODES, _FINAL_SELF_COUPLINGS))
    if not settings.two_state:
        return running.come_to_rest(budget.share(most=0), False)
    state, round_cost = budget.spend(0, running.come_to_rest, budget, not hurried)
    rounds = 0 if hurried else (periods - longest) // _ROUND
    return _in_rounds(running, state, rounds, round_cost + _ROUND * period_cost, budget)


def _in_rounds(
    running: "_RunningNet", state: EdgeState, rounds: int, round_cost: float, budget: Budget
) -> EdgeState:
    """Melt and settle the net from `state`, up to `rounds` times. Return its last tour or, if it
    never had one, its last state."""
    latest, memory = state, _MEMORY
    while (rounds := int(min(rounds, budget.left / round_cost))) > 0:
        if latest.reason == "stable" and not (latest.flipped and running.tours_differ):
            break
        began, step = budget.spent, min(memory / rounds, _MOST_MEMORY)
        running.memorise(latest.activations, step)
        melt = budget.share(most=_ROUND * running.period_cost)
        running.sweep(melt, _ROUND_SELF_COUPLING, _ROUND_SELF_COUPLING)
        latest = running.come_to_rest(budget, True)
        if latest.reason == "stable" or state.reason != "stable":
            state = latest
        rounds, memory = rounds - 1, memory - step
        round_cost = (round_cost + budget.spent - began) / 2
    return state


def _period_cost(net: HopfieldNet) -> float:
    per_neuron = costs.EDGE_SWEEP * _PERIOD + costs.EDGE_REVIEW
    return per_neuron * net.size + _STEPS_IN_A_PERIOD * costs.ARRAY_STEP


class _RunningNet:
    """The graded neurons and their groups. Two-state neurons work on a copy of both."""

    def __init__(
        self, net: HopfieldNet, at_rest: Floats, rate: float, periods: int, run: Run
    ) -> None:
        self._run, self.period_cost = run, _period_cost(net)
        self._cuts = cuts = Cuts(net.groups.members, run)
        self._neurons, self._fields, self._scales = first_state(net, at_rest, cuts, rate, run)
        self._graded = GradedNet(self._neurons, cuts)
        self._free = self._neurons.rates > 0
        self.tours_differ = self._free.any() and np.ptp(net.bias[self._free]) > 0
        self._planned, self._swept = periods, 0
        excess = -self._fields * self._free / self._scales[cuts.ends].mean(axis=1)
        for gap in _CLUSTER_GAPS:
            if excess.max() > gap:
                self._graded.open_clusters(excess < gap)

    def sweep(self, budget: Budget, first: float, last: float) -> None:
        """Run the graded neurons through `budget`, or until they form a tour. The self-coupling
        goes from `first` to `last`."""
        run, cuts, activations = self._run, self._cuts, self._neurons.activations
        with run.team():
            for share, count in budget.pieces(self.period_cost):
                parts = cuts.threads if share < _PARTED_SHARE else 1
                for _ in range(count):
                    self._graded.run_period(_PERIOD, first + share * (last - first), parts)
                if first < last and cuts.is_tour(activations):
                    break
                self._swept += count
                run.report(None, min(self._swept / self._planned, 1.0), activations)

    def come_to_rest(self, budget: Budget, subtours: bool) -> EdgeState:
        """Let two-state neurons join the loose ends and, with `subtours`, the cycles too."""
        cuts, graded = self._cuts, self._neurons.activations
        activations = graded
        budget = budget.share(most=costs.EDGE_FLIP * _FLIPS_PER_NODE * cuts.nodes)
        if budget.left > self.period_cost and not cuts.is_tour(graded):
            fields = self._fields + cuts.table.multipliers[cuts.ends].sum(axis=1)
            binary = BinaryNet(graded, fields, ~self._free, self._scales, cuts, budget)
            if binary.join_loose_ends() and subtours:
                binary.open_subtours()
            activations = binary.activations
        return EdgeState(
            activations.astype(float),
            "stable" if cuts.is_tour(activations) else budget.ending,
            (self._neurons.drives + graded).astype(float),
            int(np.count_nonzero((activations > 0.5) != (graded > 0.5))),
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
