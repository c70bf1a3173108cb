"""Reading a self-organising map: winners, errors, the U-matrix, and labels for its units.

A map is a `Grid` and its `weights`, which hold a pattern vector per unit. A point's winner is the
unit nearest to it. An idle unit is the winner of no point.
"""

import numpy as np

from nnopt.errors import InputError
from nnopt.learners.checks import Floats
from nnopt.learners.grid import Grid
from nnopt.runtime.arrays import Integers

MAX_CLUSTERED_UNITS = 20_000  # Ward's linkage stores the distance of every pair
_BLOCK_SCORES = 2**16  # point-unit pairs in one product, so that their scores stay in the cache
_ADJACENT = 1.5  # grid steps: includes a square's diagonal, but not a hexagon's second ring


def with_ones(points: Floats) -> Floats:
    """Return the points with a last column of ones."""
    return np.hstack([points, np.ones((len(points), 1), points.dtype)])


def nearest_units(weights: Floats, extended: Floats, count: int = 1) -> Integers:
    """Return the `count` nearest units of each point, shape (count, points).

    `extended` is `with_ones(points)`, and its dtype sets the precision. `|w|^2 / 2 - w.x` ranks the
    units as their distance does, and is one matrix product. It loses digits far from the origin, so
    the caller centres the points and the weights.
    """
    scoring = np.vstack([-weights.T, (weights**2).sum(axis=1) / 2])
    scoring = np.ascontiguousarray(scoring, extended.dtype)
    nearest = np.empty((count, len(extended)), np.int64)
    block = max(_BLOCK_SCORES // len(weights), 4 * extended.shape[1])
    for start in range(0, len(extended), block):
        rows = slice(start, start + block)
        scores = extended[rows] @ scoring
        scores.argmin(axis=1, out=nearest[0, rows])
        for rank in range(1, count):
            scores[np.arange(len(scores)), nearest[rank - 1, rows]] = np.inf
            scores.argmin(axis=1, out=nearest[rank, rows])
    return nearest


def winners(weights: Floats, points: Floats, count: int = 1) -> Integers:
    """Each point's nearest unit, second nearest and so on, shape (count, points)."""
    centre = np.median(weights, axis=0).astype(np.float64)
    return nearest_units(weights - centre, with_ones(points - centre), count)


def quantization_error(weights: Floats, points: Floats) -> float:
    """The mean distance from a point to its winner."""
    return float(np.linalg.norm(points - weights[winners(weights, points)[0]], axis=1).mean())


def topographic_error(grid: Grid, weights: Floats, points: Floats) -> float:
    """The share of points whose two nearest units do not touch on the grid."""
    first, second = winners(weights, points, 2)
    return float(np.mean(grid.distance(first, second) > _ADJACENT))


def u_matrix(grid: Grid, weights: Floats) -> Floats:
    """Each unit's mean distance in pattern space to its neighbours, shape (rows, columns)."""
    links = grid.links()
    lengths = np.linalg.norm(weights[links[:, 0]] - weights[links[:, 1]], axis=1)
    totals = np.bincount(links.ravel(), np.repeat(lengths, 2), grid.size)
    neighbours = np.bincount(links.ravel(), minlength=grid.size)
    return (totals / np.maximum(neighbours, 1)).reshape(grid.rows, grid.columns)


def classify_units(weights: Floats, winner: Integers, labels: Integers) -> Integers:
    """Return each unit's commonest label among its points. `winner` gives each point's unit."""
    used, voter = np.unique(winner, return_inverse=True)
    votes = np.zeros((len(used), labels.max() + 1), np.int64)
    np.add.at(votes, (voter, labels), 1)
    return _extend_to_idle_units(weights, used, votes.argmax(axis=1))


def cluster_units(weights: Floats, winner: Integers, clusters: int) -> Integers:
    """Return each unit's cluster, by Ward's linkage. `winner` gives each point's unit.

    Idle units are left out of the linkage: they lie in the gaps between clusters, and would bridge
    them.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    used = np.unique(winner)
    if len(used) > MAX_CLUSTERED_UNITS:
        raise InputError(f"at most {MAX_CLUSTERED_UNITS:,} units can be merged into clusters")
    if len(used) <= clusters:
        return _extend_to_idle_units(weights, used, np.arange(len(used)))
    merges = ward(weights[used])
    merges[:, 2] = np.arange(len(merges))  # `fcluster` cannot separate merges of equal height.
    labels = fcluster(merges, clusters, "maxclust").astype(np.int64) - 1
    return _extend_to_idle_units(weights, used, labels)


def _extend_to_idle_units(weights: Floats, used: Integers, labels: Integers) -> Integers:
    """Given the labels of the `used` units, give every other unit that of the nearest used one."""
    extended = labels[winners(weights[used], weights)[0]]
    extended[used] = labels
    return extended
