"""What the edge scorer sees of an edge. All of it comes from distances, and is free of scale."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance, distances
from nnopt.geometry.pool import best_edges
from nnopt.geometry.survey import Survey
from nnopt.geometry.trees import FORCED, Edges
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import inline, kernel

FEATURES = 18
_BYSTANDERS = 4
_EDGES_AT_ONCE = 8192  # so that a batch stays in the cache on its way through the net


def edge_features(found: Survey) -> Iterator[NDArray[np.float32]]:
    """A row for each edge of the survey, in batches."""
    edges, penalties = found.edges, found.ascent.penalties
    size = len(penalties)
    alphas = found.ascent.trees.alphas(penalties)
    reduced = edges.lengths + penalties[edges.tails] + penalties[edges.heads]
    measures = np.stack([edges.lengths, reduced, alphas])
    # What an edge competes with at each end: the second best there, or by alpha the third, since
    # two are usually in the tree.
    rivals = np.empty((size, 3))
    for column, (measure, rank) in enumerate(zip(measures, (2, 2, 3), strict=True)):
        rivals[:, column] = measure[best_edges(edges, measure, size, rank)[:, -1]]
    rivals[rivals < FORCED / 2] = 0.0
    near_lengths = distances(
        found.metric, np.arange(len(found.nearest))[:, None], found.nearest[:, :_BYSTANDERS]
    )
    doubt = 1 / math.sqrt(1 + found.steps)
    for first in range(0, len(alphas), _EDGES_AT_ONCE):
        rows = np.empty((min(_EDGES_AT_ONCE, len(alphas) - first), FEATURES), np.float32)
        _describe(edges, measures, found.usage, rivals, found.spacing, doubt, first, rows)
        _describe_detours(
            found.metric, edges, found.nearest, near_lengths, found.spacing, first, rows
        )
        yield rows


@inline
def squashed(value: float, scale: float) -> float:
    return value / (abs(value) + scale)


@kernel
def _describe(
    edges: Edges,
    measures: NDArray[np.float64],
    usage: NDArray[np.float64],
    rivals: NDArray[np.float64],
    spacing: NDArray[np.float64],
    doubt: float,
    first: int,
    rows: NDArray[np.float32],
) -> None:
    for index in range(len(rows)):
        edge, row = first + index, rows[index]
        a, b = edges.tails[edge], edges.heads[edge]
        scale, alpha = (spacing[a] + spacing[b]) / 2, measures[2, edge]
        for column in range(3):
            at_a = squashed(measures[column, edge] - rivals[a, column], spacing[a] / 2)
            at_b = squashed(measures[column, edge] - rivals[b, column], spacing[b] / 2)
            row[2 * column], row[2 * column + 1] = min(at_a, at_b), max(at_a, at_b)
        excess = max(measures[0, edge] - min(rivals[a, 0], rivals[b, 0]), 0.0)
        row[6], row[7] = squashed(alpha, scale / 8), squashed(alpha, 2 * scale)
        row[8] = squashed(alpha, (scale + excess) / 2)
        row[9] = squashed(excess, 5 * scale)
        row[10], row[11] = usage[edge], squashed(usage[edge], 0.05)
        row[12] = min(spacing[a], spacing[b]) / scale
        row[13] = doubt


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
    """A tour seldom passes a city that it could take in at little cost, as along a row of holes."""
    for index in range(len(rows)):
        edge, row = first + index, rows[index]
        a, b, length = signed(edges.tails[edge]), signed(edges.heads[edge]), edges.lengths[edge]
        scale = (spacing[a] + spacing[b]) / 2
        least_detour, least_longer_leg, passed = 4 * scale, 4 * scale, 0.0
        for end, far_end in ((a, b), (b, a)):
            for slot in range(near_lengths.shape[1] if b != metric.hub else 0):
                bystander, there = signed(nearest[end, slot]), near_lengths[end, slot]
                if bystander != far_end:
                    onward = distance(metric, bystander, far_end)
                    detour = there + onward - length
                    least_detour = min(least_detour, detour)
                    least_longer_leg = min(least_longer_leg, max(there, onward) - length)
                    passed += detour < scale / 4
        row[14], row[15] = squashed(least_detour, scale / 16), squashed(least_detour, scale)
        row[16], row[17] = squashed(least_longer_leg, scale / 2), passed / 4
