"""The edge net from start to end: graded neurons first, and then two-state ones."""

import math
from dataclasses import dataclass

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.geometry.pool import best_edges
from nnopt.geometry.trees import Edges
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats
from nnopt.runtime import costs
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.edges.binary import BinaryNet
from nnopt.solvers.edges.cuts import Cuts
from nnopt.solvers.edges.graded import GradedNet, Neurons

_PERIOD = 8  # Sweeps between two searches for violated cuts.
_STEPS_IN_A_PERIOD = 2  # What Python adds to a period, in steps of array operations.
# The rate is the potential gained in a sweep, from a field as large as the local scale of length.
# A high one decides sooner and a low one better, so it goes by the number of periods.
_PERIODS = 30, 200
_RATES = 3.7, 2.4
_NEAR_EDGES = 4  # A node's local scale is the spread in length of this many shortest edges.
_LONG_EDGE_SHARE = 0.25  # An edge adds this share of its own excess length to that scale.
_TIE_BREAK = 0.015  # A fixed random potential that tells equal edges apart.
_FINAL_SELF_COUPLING = 0.5
_CLAMPED_DRIVE = 4.0  # It keeps a neuron saturated and asleep.
_GRADED_SHARE = 0.6  # Of the budget, at most.
_HURRIED_SHARE = 0.3  # The same in a hurry: two-state neurons seldom need all of the rest.
_PARTED_SHARE = 0.75  # The last sweeps take the net whole, which mends the seams between threads.
_FLIPS_PER_NODE = 1000  # The most that two-state neurons make, before `effort`.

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

    Raises:
        InputError: `neighbours` is below 2, or `sweeps` below 0.
    """

    neighbours: int = 8
    sweeps: int | None = None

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
    def details(self) -> dict[str, int]:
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
    period_cost = (costs.EDGE_SWEEP * _PERIOD + costs.EDGE_REVIEW) * net.size
    period_cost += _STEPS_IN_A_PERIOD * costs.ARRAY_STEP
    if budget.left < 2 * period_cost:
        return EdgeState(at_rest, "time_limit", np.zeros(net.size))
    usual = np.clip(_USUAL_UPDATES / net.size, _FEWEST_SWEEPS, _MOST_SWEEPS)
    sweeps = settings.sweeps or usual * (_MORE_UNDER_A_LIMIT if budget.timed else 1)
    most = math.ceil(sweeps * budget.effort / _PERIOD) * period_cost
    sweeping = budget.share(_HURRIED_SHARE if hurried else _GRADED_SHARE, most=most)
    rate = np.interp(math.log1p(sweeping.total / period_cost), np.log(_PERIODS), _RATES)
    cuts = Cuts(net.groups.members, run)
    neurons, fields, scales = _first_state(net, at_rest, cuts, float(rate), run.generator())
    activations, graded = neurons.activations, GradedNet(neurons, cuts)
    with run.team():
        for share, count in sweeping.pieces(period_cost):
            parts = cuts.threads if share < _PARTED_SHARE else 1
            for _ in range(count):
                graded.run_period(_PERIOD, _FINAL_SELF_COUPLING * share, parts)
            if cuts.is_tour(activations):
                break
            run.report(None, share, activations)
    del graded  # Its memory goes to the two-state net.
    potentials = (neurons.drives + activations).astype(float)
    flipping = budget.share(most=costs.EDGE_FLIP * _FLIPS_PER_NODE * cuts.nodes * budget.effort)
    if flipping.left > period_cost and not cuts.is_tour(activations):
        fields += cuts.table.multipliers[cuts.ends].sum(axis=1)
        binary = BinaryNet(activations, fields, neurons.rates == 0, scales, cuts, flipping)
        if binary.join_loose_ends() and not hurried:
            binary.open_subtours()
        activations = binary.activations
    reason = "stable" if cuts.is_tour(activations) else flipping.ending
    flipped = np.count_nonzero((activations > 0.5) != (neurons.activations > 0.5))
    return EdgeState(activations.astype(float), reason, potentials, int(flipped))


def _check_edge_net(net: HopfieldNet) -> None:
    groups, members = net.groups, net.groups.members
    if net.weights.sparse().count_nonzero():
        raise InputError("the edge net's dynamics cannot honour weights between neurons")
    two_ends = (np.bincount(members.indices, minlength=net.size) == 2).all()
    two_on = (groups.lower == 2).all() and (groups.upper == 2).all()
    if not (two_ends and two_on and (members.data == 1).all()):
        raise InputError("the edge net's dynamics need each neuron in two groups, each a 2-flop")


def _first_state(
    net: HopfieldNet, at_rest: Floats, cuts: Cuts, rate: float, generator: np.random.Generator
) -> tuple[Neurons, Floats, Floats]:
    """Return the neurons before the first sweep, their fields, and each node's scale of length.

    Each node's multiplier starts at half the length of its second shortest edge, so that about two
    edges are on. A neuron's rate follows the scale of length around it, so that dense and sparse
    parts of the map settle together. These first multipliers go straight into the fields, and
    the table holds only their later changes. All lengths are in units of the median scale.
    """
    bias, free = net.bias, np.ones(net.size, bool)
    free[list(net.clamped)] = False
    tails, heads = np.ascontiguousarray(cuts.ends.T)
    lengths = np.where(free, -bias, np.inf)
    shortest = best_edges(Edges(tails, heads, lengths), lengths, cuts.nodes, _NEAR_EDGES)
    ranked = -bias[np.where(shortest < 0, shortest[:, :1], shortest).T]
    scales = ranked.max(axis=0) - ranked[0]
    flat = scales <= 1e-9 * np.abs(ranked[0])
    unit = (np.ptp(bias) or 1.0) if flat.all() else np.median(scales[~flat])
    scales = np.where(flat, 1.0, scales / unit)
    fields = (bias + (ranked[1][tails] + ranked[1][heads]) / 2) / unit
    rates = free * rate / ((scales[tails] + scales[heads]) / 2 + _LONG_EDGE_SHARE * np.abs(fields))
    noise = _TIE_BREAK * generator.standard_normal(len(bias), np.float32)
    drives = np.where(free, rates * fields + noise, _CLAMPED_DRIVE * (2 * at_rest - 1))
    return Neurons(*(x.astype(np.float32) for x in (at_rest, drives, rates))), fields, scales
