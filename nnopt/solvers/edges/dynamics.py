"""Graded neurons on a graph's edges, which settle on one cycle through all its nodes.

A neuron's activation x is its potential u, cut off at 0 and 1. Its field is its bias plus a
multiplier from each of its groups. Each sweep takes a projected gradient step,

    u = x + self_coupling * (x - 1/2) + rate * field,

and moves each multiplier by the amount by which its group misses its limit. This is the method of
multipliers, and by itself it heads for the best fractional tour. The self-coupling grows over the
run, and drives the undecided neurons to 0 or 1. The field is not stored: it is part of u.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.geometry.pool import best_edges
from nnopt.geometry.trees import Edges
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats
from nnopt.runtime import costs
from nnopt.runtime.budget import Budget
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.edges.cuts import Cuts, GroupTable

_REVIEW_EVERY = 10  # Sweeps between two searches for violated cuts.
_RATE = 2.0  # The potential gained in a sweep, from a field as large as the local scale of length.
_NEAR_EDGES = 6  # A node's local scale is the spread in length of this many shortest edges.
_LONG_EDGE_SHARE = 0.25  # An edge adds this share of its own excess length to that scale.
_TIE_BREAK = 0.02  # A fixed random potential that tells equal edges apart.
_FINAL_SELF_COUPLING = 4.0
_SELF_COUPLING_POWER = 5  # It grows by this power of the time, so it stays weak for long.
_DAMPING = 0.8  # The share of a full Newton step that a multiplier takes.
_RESPONSIVE = 0.7  # A neuron whose potential is this near to 1/2 would follow such a step.
_NEGLIGIBLE_MISS = 1e-3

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


class _Neurons(NamedTuple):
    potentials: Floats  # Each is `feedback` plus the neuron's rate times its field.
    feedback: Floats  # The last activation, with its self-coupling.
    rates: Floats  # Potential per unit of field, or 0 for a clamped neuron.
    totals: Floats  # The sum of the activations since the last review.


def settle_edges(
    net: HopfieldNet, run: Run, settings: HopfieldEdges, budget: Budget
) -> tuple[Floats, StopReason]:
    """Return the final activations, and "stable" if those above 0.5 form a tour.

    Raises:
        InputError: `net` is not an edge net. These dynamics honour any biases and clamps, but
            no weights, and only groups that want two of each node's edges on.
    """
    _check_edge_net(net)
    activations = net.as_state(np.zeros(net.size)).astype(float)
    if settings.sweeps == 0 or not net.size:
        return activations, "budget"
    sweep_cost = costs.EDGE_SWEEP * net.size + costs.ARRAY_STEP
    if budget.left < _REVIEW_EVERY * sweep_cost:
        return activations, "time_limit"
    usual = np.clip(_USUAL_UPDATES / net.size, _FEWEST_SWEEPS, _MOST_SWEEPS)
    sweeps = settings.sweeps or usual * (_MORE_UNDER_A_LIMIT if budget.timed else 1)
    generator = run.generator()
    cuts = Cuts(net.groups.members, generator)
    neurons = _at_rest(net, cuts, generator)
    budget = budget.share(most=math.ceil(sweeps * budget.effort) * sweep_cost)
    done = 0
    for share, count in budget.pieces(sweep_cost):
        for _ in range(count):
            _adapt(neurons, cuts.table, cuts.nodes)
            _integrate(neurons, _FINAL_SELF_COUPLING * share**_SELF_COUPLING_POWER)
            done += 1
            if done % _REVIEW_EVERY == 0:
                activations = neurons.totals / _REVIEW_EVERY
                neurons.totals[:] = 0
                if cuts.is_tour(activations):
                    return activations, "stable"
                cuts.review(activations, run)
        run.report(None, share, activations)
    # A trace of the potentials tells repair which saturated neurons were nearest to a change.
    margins = 0.5 + 0.5 * np.tanh(neurons.potentials - 0.5)
    return 0.999 * activations + 0.001 * margins, budget.ending


def _check_edge_net(net: HopfieldNet) -> None:
    groups, members = net.groups, net.groups.members
    if net.weights.sparse().count_nonzero():
        raise InputError("the edge net's dynamics cannot honour weights between neurons")
    two_ends = (np.bincount(members.indices, minlength=net.size) == 2).all()
    two_on = (groups.lower == 2).all() and (groups.upper == 2).all()
    if not (two_ends and two_on and (members.data == 1).all()):
        raise InputError("the edge net's dynamics need each neuron in two groups, each a 2-flop")


def _at_rest(net: HopfieldNet, cuts: Cuts, generator: np.random.Generator) -> _Neurons:
    """Return the neurons before the first sweep.

    Each node's multiplier starts at half the length of its second shortest edge, so that about two
    edges are on. A neuron's rate follows the scale of length around it, so that dense and sparse
    parts of the map settle together. These first multipliers go straight into the potentials, and
    the table holds only their later changes.
    """
    bias, free = net.bias, np.ones(net.size, bool)
    free[list(net.clamped)] = False
    tails, heads = np.ascontiguousarray(cuts.ends.T)
    lengths = np.where(free, -bias, np.inf)
    shortest = best_edges(Edges(tails, heads, lengths), lengths, cuts.nodes, _NEAR_EDGES)
    ranked = -bias[np.where(shortest < 0, shortest[:, :1], shortest)]
    spread = ranked.max(axis=1) - ranked[:, 0]
    flat = spread <= 1e-9 * np.abs(ranked[:, 0])
    spread[flat] = (np.ptp(bias) or 1.0) if flat.all() else np.median(spread[~flat])
    fields = bias + (ranked[tails, 1] + ranked[heads, 1]) / 2
    rates = free * _RATE / ((spread[tails] + spread[heads]) / 2 + _LONG_EDGE_SHARE * np.abs(fields))
    noise = _TIE_BREAK * generator.standard_normal(len(bias))
    potentials = np.where(free, rates * fields + noise, 3.0 * net.as_state(np.zeros(net.size)) - 1)
    return _Neurons(potentials, np.zeros(len(bias)), rates, np.zeros(len(bias)))


@inline
def _activation(potential: float) -> float:
    """Return the potential, cut off at 0 and 1."""
    return min(max(potential, 0.0), 1.0)


@kernel(fastmath=True)
def _integrate(neurons: _Neurons, self_coupling: float) -> None:
    """Advance every neuron by one step: its new activation replaces the last in its potential."""
    potentials, feedback, _, totals = neurons
    for neuron in range(len(potentials)):
        activation = _activation(potentials[neuron])
        drive = potentials[neuron] - feedback[neuron]  # The rate times the field.
        feedback[neuron] = activation + self_coupling * (activation - 0.5)
        potentials[neuron] = feedback[neuron] + drive
        totals[neuron] += activation


@kernel(fastmath=True)
def _adapt(neurons: _Neurons, table: GroupTable, nodes: int) -> None:
    """Move each group's multiplier by a damped Newton step, and pass that on to its members.

    The first `nodes` groups are equalities. The others are cuts, which are inequalities, so their
    multipliers never fall below 0.
    """
    potentials, rates = neurons.potentials, neurons.rates
    for group in range(table.used[0]):
        entries = range(table.starts[group], table.starts[group + 1])
        miss = table.least[group]
        for entry in entries:
            miss -= table.signs[entry] * _activation(potentials[table.members[entry]])
        slack = group >= nodes and miss < 0 and table.multipliers[group] == 0
        if slack or abs(miss) < _NEGLIGIBLE_MISS:
            continue
        # The slope of the group's sum in its multiplier. If all members are saturated, the fastest
        # one's rate stands in for it.
        slope = fastest = 0.0
        for entry in entries:
            neuron = table.members[entry]
            slope += rates[neuron] * (abs(potentials[neuron] - 0.5) < _RESPONSIVE)
            fastest = max(fastest, rates[neuron])
        step = _DAMPING * miss / max(slope, fastest) if fastest else 0.0
        if group >= nodes:
            step = max(step, -table.multipliers[group])
        table.multipliers[group] += step
        for entry in entries:
            neuron = table.members[entry]
            potentials[neuron] += step * table.signs[entry] * rates[neuron]
