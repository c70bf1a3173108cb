"""Graded neurons on a graph's edges, which settle on one cycle through all its nodes.

A neuron's activation is its potential, cut off at 0 and 1. It integrates its field: the bias, and
a multiplier from each of its groups, which in turn integrates the group's miss (the method of
multipliers). That alone heads for the best fractional tour. A self-coupling, which grows over the
run, drives the undecided neurons to 0 or 1.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import whole_number
from nnopt.geometry.pool import best_edges
from nnopt.geometry.trees import Edges
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import Floats
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.edges.cuts import Cuts, Table
from nnopt.solvers.pace import Span

SWEEP_SECONDS = 3e-8  # a neuron, reviews included; an estimate
_REVIEW_EVERY = 10  # sweeps
_RATE = 2.0  # potential gained in a sweep from a field as large as the spread of nearby biases
_NEAR = 6  # edges of a node that set that spread
_LONG = 0.25  # of an edge's own excess length, which adds to it
_NOISE = 0.02  # in potential: a fixed random bias that tells equal edges apart
_SELF_COUPLING, _LATENESS = 4.0, 5  # at the end, and the power of the time by which it grows
_DAMPING = 0.8
_RESPONSIVE = 0.7  # a potential this near to 1/2 counts in its groups' Newton steps
_NEGLIGIBLE = 1e-3  # of a miss
_PATIENCE = 16  # how many times the usual number of sweeps a time limit may buy


@dataclass(frozen=True)
class HopfieldEdges:
    """Settings of the method `hopfield` for tours.

    Args:
        neighbours: how many of each city's likeliest edges get a neuron.
        sweeps: over all neurons, at most, before `effort`. By default 600 to 4,000, and more
            if a time limit allows. With 0 all neurons stay off, and repair alone builds the tour.
    """

    neighbours: int = 8
    sweeps: int | None = None

    def __post_init__(self) -> None:
        whole_number("neighbours", self.neighbours, 2)
        if self.sweeps is not None:
            whole_number("sweeps", self.sweeps)


class _Neurons(NamedTuple):
    potentials: Floats
    memory: Floats  # the part of a potential that its last activation left
    rates: Floats  # potential per unit of field; 0 for a clamped neuron
    totals: Floats  # of the activations since the last review


def settle_edges(
    net: HopfieldNet, run: Run, settings: HopfieldEdges, deadline: float = math.inf
) -> tuple[Floats, StopReason]:
    """The activations at the end, which is "stable" once those above 0.5 form a tour.

    Each neuron of `net` is in two groups, its nodes, and the clamped ones are on.
    """
    activations = net.as_state(np.zeros(net.size)).astype(float)
    if settings.sweeps == 0 or not net.size:
        return activations, "budget"
    if run.elapsed + _REVIEW_EVERY * SWEEP_SECONDS * net.size > deadline:
        return activations, "time_limit"
    usual = np.clip(3e7 / net.size, 600, 4000) * (_PATIENCE if deadline < math.inf else 1)
    sweeps = math.ceil((settings.sweeps or usual) * run.effort)
    generator = run.generator()
    cuts = Cuts(net.groups.members, generator)
    neurons = _at_rest(net.bias, activations == 0, cuts, generator)
    done = 0
    for share, count in Span(sweeps, deadline).pieces(run, SWEEP_SECONDS * net.size + 3e-5):
        for _ in range(count):
            _adapt(neurons, cuts.table, cuts.nodes)
            _integrate(neurons, _SELF_COUPLING * share**_LATENESS)
            done += 1
            if done % _REVIEW_EVERY == 0:
                activations = neurons.totals / _REVIEW_EVERY
                neurons.totals[:] = 0
                if cuts.is_tour(activations):
                    return activations, "stable"
                cuts.review(activations, run)
        run.report(None, share, activations)
    # Repair then knows which of the saturated neurons were nearest to a change.
    margins = 0.5 + 0.5 * np.tanh(neurons.potentials - 0.5)
    return 0.999 * activations + 0.001 * margins, "budget" if done >= sweeps else "time_limit"


def _at_rest(
    bias: Floats, free: NDArray[np.bool_], cuts: Cuts, generator: np.random.Generator
) -> _Neurons:
    """Each node's multiplier starts by offsetting half of its second shortest edge. A neuron's
    rate follows the scale of length around it, so that dense and sparse parts settle together."""
    tails, heads = np.ascontiguousarray(cuts.ends.T)
    lengths = np.where(free, -bias, np.inf)
    shortest = best_edges(Edges(tails, heads, lengths), lengths, cuts.nodes, _NEAR)
    ranked = -bias[np.where(shortest < 0, shortest[:, :1], shortest)]
    spread = ranked.max(axis=1) - ranked[:, 0]
    flat = spread <= 1e-9 * np.abs(ranked[:, 0])
    spread[flat] = (np.ptp(bias) or 1.0) if flat.all() else np.median(spread[~flat])
    fields = bias + (ranked[tails, 1] + ranked[heads, 1]) / 2
    rates = free * _RATE / ((spread[tails] + spread[heads]) / 2 + _LONG * np.abs(fields))
    noise = _NOISE * generator.standard_normal(len(bias))
    potentials = np.where(free, rates * fields + noise, 2.0)
    return _Neurons(potentials, np.zeros(len(bias)), rates, np.zeros(len(bias)))


@inline
def _activation(potential: float) -> float:
    return min(max(potential, 0.0), 1.0)


@kernel(fastmath=True)
def _integrate(neurons: _Neurons, self_coupling: float) -> None:
    potentials, memory, _, totals = neurons
    for neuron in range(len(potentials)):
        activation = _activation(potentials[neuron])
        drive = potentials[neuron] - memory[neuron]
        memory[neuron] = activation + self_coupling * (activation - 0.5)
        potentials[neuron] = memory[neuron] + drive
        totals[neuron] += activation


@kernel(fastmath=True)
def _adapt(neurons: _Neurons, table: Table, nodes: int) -> None:
    """Each group in turn moves its multiplier by a damped Newton step; a cut never below 0."""
    potentials, rates = neurons.potentials, neurons.rates
    for group in range(table.used[0]):
        entries = range(table.starts[group], table.starts[group + 1])
        miss = table.least[group]
        for entry in entries:
            miss -= table.signs[entry] * _activation(potentials[table.members[entry]])
        slack = group >= nodes and miss < 0 and table.multipliers[group] == 0
        if slack or abs(miss) < _NEGLIGIBLE:
            continue
        response = fastest = 0.0
        for entry in entries:
            neuron = table.members[entry]
            response += rates[neuron] * (abs(potentials[neuron] - 0.5) < _RESPONSIVE)
            fastest = max(fastest, rates[neuron])
        step = _DAMPING * miss / max(response, fastest) if fastest else 0.0
        if group >= nodes:
            step = max(step, -table.multipliers[group])
        table.multipliers[group] += step
        for entry in entries:
            neuron = table.members[entry]
            potentials[neuron] += step * table.signs[entry] * rates[neuron]
