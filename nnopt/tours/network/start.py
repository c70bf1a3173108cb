"""Where the edge net's graded neurons start, and how fast each of them moves."""

import numpy as np

from nnopt.geometry.pool import best_edges
from nnopt.geometry.trees import Edges
from nnopt.networks.hopfield import HopfieldNet
from nnopt.runtime.arrays import Floats
from nnopt.runtime.run import Run
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.network.neurons import Neurons

_NEAR_EDGES = 4  # A node's local scale is the spread in length of this many shortest edges.
_LONG_EDGE_SHARE = 0.25  # An edge adds this share of its own excess length to that scale.
_TIE_BREAK = 0.015  # The deviation of a fixed random potential, which tells equal edges apart.
_CLAMPED_DRIVE = 4.0  # It keeps a neuron saturated and asleep.


def by_size(size: float, points: tuple[tuple[int, float], ...]) -> float:
    """Interpolate a setting between (size, value) `points`, by the logarithm of the size."""
    sizes, values = zip(*points, strict=True)
    return float(np.interp(np.log(max(size, 1)), np.log(sizes), values))


def at_rest(net: HopfieldNet) -> Floats:
    """Return the state in which only the neurons that are clamped on are on."""
    state = np.zeros(net.size)
    state[list(net.clamped)] = list(net.clamped.values())
    return state


def first_state(
    net: HopfieldNet, cuts: Cuts, rate: float, run: Run
) -> tuple[Neurons, Floats, Floats]:
    """Return the neurons before the first sweep, their fields, and each node's scale of length.

    Each node's multiplier starts at half the length of its second shortest edge, so that about two
    edges are on. A neuron's rate follows the scale of length around it, so that dense and sparse
    parts of the map settle together. These first multipliers go straight into the fields, and
    the table holds only their later changes. All lengths are in units of the median scale.
    """
    bias, state, free = net.bias, at_rest(net), np.ones(net.size, bool)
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
    noise = _TIE_BREAK * run.generator().standard_normal(len(bias), np.float32)
    drives = np.where(free, rates * fields + noise, _CLAMPED_DRIVE * (2 * state - 1))
    return Neurons(*(x.astype(np.float32) for x in (state, drives, rates))), fields, scales
