"""The edge scorer's features. All come from distances, and are free of scale.

Stored models were trained on exactly these formulas, so their constants must not change.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance, distances
from nnopt.geometry.pool import best_edges
from nnopt.geometry.trees import FORCED, Edges
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.run import Output, Run
from nnopt.tours.geometry.survey import Survey

FEATURES = 18
_DETOUR_NEIGHBOURS = 4  # of each end of an edge, through which a detour is tried
_EDGES_AT_ONCE = 8192  # so that a batch stays in the cache on its way through the net
_FEWEST_BATCHES_FOR_THREADS = 3


def edge_features(
    found: Survey, run: Run, use: Callable[[NDArray[np.float32]], Output]
) -> list[Output] | None:
    """Hand a row of `FEATURES` numbers for each edge to `use`, in batches, on the run's threads.

    Returns its outputs in order, or None if the run stops first.
    """
    edges, penalties = found.edges, found.ascent.penalties
    size = len(penalties)
    alphas = found.ascent.trees.alphas(penalties)
    reduced = edges.lengths + penalties[edges.tails] + penalties[edges.heads]
    measures = np.stack([edges.lengths, reduced, alphas])
    # An edge must be among a node's best two to be in the tour, so each measure is compared with
    # the node's second best. For alpha it is the third best, since two edges usually have alpha 0.
    thresholds = np.empty((size, 3))
    for column, (measure, rank) in enumerate(zip(measures, (2, 2, 3), strict=True)):
        thresholds[:, column] = measure[best_edges(edges, measure, size, rank)[:, -1]]
    thresholds[thresholds < FORCED / 2] = 0.0
    near_lengths = distances(
        found.metric, np.arange(len(found.nearest))[:, None], found.nearest[:, :_DETOUR_NEIGHBOURS]
    )
    uncertainty = 1 / math.sqrt(1 + found.steps)  # The longer the ascent, the more alpha tells.

    def batch(first: int) -> Output | None:
        if run.should_stop():
            return None
        rows = np.empty((min(_EDGES_AT_ONCE, len(alphas) - first), FEATURES), np.float32)
        _describe(edges, measures, found.usage, thresholds, found.spacing, uncertainty, first, rows)
        _describe_detours(
            found.metric, edges, found.nearest, near_lengths, found.spacing, first, rows
        )
        return use(rows)

    firsts = range(0, len(alphas), _EDGES_AT_ONCE)
    threaded = len(firsts) >= _FEWEST_BATCHES_FOR_THREADS
    outputs = run.map(batch, firsts) if threaded else map(batch, firsts)
    done = [output for output in outputs if output is not None]
    return done if len(done) == len(firsts) else None


@inline
def squashed(value: float, scale: float) -> float:
    """Map `value` smoothly into (-1, 1), so that `scale` becomes 1/2."""
    return value / (abs(value) + scale)


@kernel
def _describe(
    edges: Edges,
    measures: NDArray[np.float64],
    usage: NDArray[np.float64],
    thresholds: NDArray[np.float64],
    spacing: NDArray[np.float64],
    uncertainty: float,
    first: int,
    rows: NDArray[np.float32],
) -> None:
    """Write columns 0 to 13 of the rows of the edges from `first` on.

    0-5: the length, the penalised length and alpha, each against its threshold at both ends.
    6-8: alpha, on three scales.
    9: how much longer the edge is than the lower of its ends' length thresholds.
    10-11: the share of the ascent's 1-trees that held the edge, on two scales.
    12: how unequal the spacing at its two ends is.
    13: how short the ascent was.
    """
    for index in range(len(rows)):
        edge, row = first + index, rows[index]
        a, b = edges.tails[edge], edges.heads[edge]
        scale, alpha = (spacing[a] + spacing[b]) / 2, measures[2, edge]
        for column in range(3):
            at_a = squashed(measures[column, edge] - thresholds[a, column], spacing[a] / 2)
            at_b = squashed(measures[column, edge] - thresholds[b, column], spacing[b] / 2)
            row[2 * column], row[2 * column + 1] = min(at_a, at_b), max(at_a, at_b)
        excess = max(measures[0, edge] - min(thresholds[a, 0], thresholds[b, 0]), 0.0)
        row[6], row[7] = squashed(alpha, scale / 8), squashed(alpha, 2 * scale)
        row[8] = squashed(alpha, (scale + excess) / 2)
        row[9] = squashed(excess, 5 * scale)
        row[10], row[11] = usage[edge], squashed(usage[edge], 0.05)
        row[12] = min(spacing[a], spacing[b]) / scale
        row[13] = uncertainty


@kernel
def _describe_detours(
    metric: Metric,
    edges: Edges,
    nearest: NDArray[np.uint32],
    near_lengths: NDArray[np.float64],
    spacing: NDArray[np.float64],
    first: int,
    rows: NDArray[np.float32],
) -> None:
    """Write columns 14 to 17, on detours from each edge through a near city.

    A good tour seldom passes a city that it could visit at little extra cost, as in a row of holes.

    14-15: the extra length of the cheapest detour, on two scales.
    16: the least, over the detours, of the longer leg minus the edge.
    17: the number of detours that cost nearly nothing.
    """
    for index in range(len(rows)):
        edge, row = first + index, rows[index]
        a, b, length = signed(edges.tails[edge]), signed(edges.heads[edge]), edges.lengths[edge]
        scale = (spacing[a] + spacing[b]) / 2
        least_detour, least_longer_leg, cheap_detours = 4 * scale, 4 * scale, 0.0
        for end, far_end in ((a, b), (b, a)):
            for slot in range(near_lengths.shape[1] if b != metric.hub else 0):
                via, there = signed(nearest[end, slot]), near_lengths[end, slot]
                if via != far_end:
                    onward = distance(metric, via, far_end)
                    detour = there + onward - length
                    least_detour = min(least_detour, detour)
                    least_longer_leg = min(least_longer_leg, max(there, onward) - length)
                    cheap_detours += detour < scale / 4
        row[14], row[15] = squashed(least_detour, scale / 16), squashed(least_detour, scale)
        row[16], row[17] = squashed(least_longer_leg, scale / 2), cheap_detours / 4
