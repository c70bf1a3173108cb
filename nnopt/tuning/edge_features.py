"""What the edge scorer sees of an edge. All of it comes from distances, and is free of scale."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.pool import best_edges
from nnopt.geometry.survey import Survey
from nnopt.geometry.trees import FORCED, Edges
from nnopt.jit import inline, kernel

FEATURES = 14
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
    doubt = 1 / math.sqrt(1 + found.steps)
    for first in range(0, len(alphas), _EDGES_AT_ONCE):
        rows = np.empty((min(_EDGES_AT_ONCE, len(alphas) - first), FEATURES), np.float32)
        _describe(edges, measures, found.usage, rivals, found.spacing, doubt, first, rows)
        yield rows


@inline
def _squashed(value: float, scale: float) -> float:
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
            at_a = _squashed(measures[column, edge] - rivals[a, column], spacing[a] / 2)
            at_b = _squashed(measures[column, edge] - rivals[b, column], spacing[b] / 2)
            row[2 * column], row[2 * column + 1] = min(at_a, at_b), max(at_a, at_b)
        excess = max(measures[0, edge] - min(rivals[a, 0], rivals[b, 0]), 0.0)
        row[6], row[7] = _squashed(alpha, scale / 8), _squashed(alpha, 2 * scale)
        row[8] = _squashed(alpha, (scale + excess) / 2)
        row[9] = _squashed(excess, 5 * scale)
        row[10], row[11] = usage[edge], _squashed(usage[edge], 0.05)
        row[12] = min(spacing[a], spacing[b]) / scale
        row[13] = doubt
