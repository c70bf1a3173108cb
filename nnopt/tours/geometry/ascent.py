"""Held and Karp's subgradient ascent (1971), which finds node penalties for 1-trees.

A node's penalty is added to the length of each of its edges. That changes every tour's length by
the same amount, so the best tour stays the best. But the least 1-tree changes: penalising nodes of
degree above 2 makes it more like a tour. Its length then gives a sharper lower bound, and its edges
are likelier to be in the best tour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.trees import FORCED, Edges, OneTrees, root_of
from nnopt.runtime.jit import kernel
from nnopt.runtime.run import Run


class Clusters(NamedTuple):
    """The single-linkage hierarchy. The first clusters are the nodes; each later one joins two."""

    enclosing: NDArray[np.uint32]  # the next larger cluster
    moats: NDArray[np.float64]  # how much longer the edge out is than the longest edge within
    moves: NDArray[np.float64]  # scratch


class Ascent:
    """Subgradient steps on a sparse graph, which must contain a tour.

    A node whose degree is not 2 changes its penalty by a share of its `spacing`, the scale of
    length around it. A well separated cluster also changes all its penalties together, by a share
    of its moat. Node by node, that would take thousands of steps.
    """

    def __init__(
        self, edges: Edges, spacing: NDArray[np.float64], penalties: NDArray[np.float64], run: Run
    ) -> None:
        size = len(spacing)
        self.trees = OneTrees(edges, size, run)
        self.penalties = penalties.copy()
        self._direction = np.zeros(size)
        tree = self.trees.least(np.zeros(size))[0][2:]
        self._clusters = clusters_of(edges, tree[np.argsort(edges.lengths[tree])], spacing)

    def step(self, share: float) -> NDArray[np.int64]:
        """Step by `share` of the spacings and moats. Return the least 1-tree before the step."""
        tree, degrees = self.trees.least(self.penalties)
        update_penalties(self._clusters, degrees, self._direction, self.penalties, float(share))
        return tree


def clusters_of(edges: Edges, tree: NDArray[np.int64], spacing: NDArray[np.float64]) -> Clusters:
    """Return the hierarchy of a spanning tree, whose edges are listed shortest first."""
    count = 2 * len(spacing) - 2
    clusters = Clusters(np.zeros(count, np.uint32), *np.zeros((2, count)))
    _build_clusters(edges, tree, np.arange(count, dtype=np.uint32), clusters)
    clusters.moats[: len(spacing)] = spacing
    return clusters


@kernel
def _build_clusters(
    edges: Edges, tree: NDArray[np.int64], parent: NDArray[np.uint32], clusters: Clusters
) -> None:
    """Fill `clusters` by joining along the spanning tree's edges, which come shortest first.

    `parent` is a union-find forest over all clusters, each of which starts as its own root.
    """
    heights = clusters.moves  # the length of the edge that made each cluster
    for step in range(len(tree)):
        edge, union = tree[step], len(tree) + 2 + step
        heights[union] = edges.lengths[edge]
        for node in (edges.tails[edge], edges.heads[edge]):
            part = root_of(parent, node)
            parent[part] = clusters.enclosing[part] = union
            clusters.moats[part] = heights[union] - heights[part] if heights[part] > FORCED else 0
    # The last node is not in the spanning tree, and goes straight into the largest cluster.
    clusters.enclosing[len(tree) + 1] = len(parent) - 1


@kernel
def update_penalties(
    clusters: Clusters,
    degrees: NDArray[np.int64],
    direction: NDArray[np.float64],
    penalties: NDArray[np.float64],
    share: float,
) -> None:
    """Move the penalties along the subgradient, which is each node's degree minus 2."""
    enclosing, moats, moves = clusters
    size = len(degrees)
    for node in range(size):
        # Averaging with the previous direction damps zigzags.
        direction[node] = (direction[node] + degrees[node] - 2) / 2
        moves[node] = direction[node]
    for cluster in range(size, len(enclosing)):
        moves[cluster] = 0.0
    # Upwards: a cluster's direction is the sum of its nodes' directions.
    for cluster in range(len(enclosing) - 1):
        moves[enclosing[cluster]] += moves[cluster]
    moves[-1] = 0.0
    # Downwards: a cluster moves by its own step, plus the steps of all clusters around it.
    for cluster in range(len(enclosing) - 2, -1, -1):
        moves[cluster] = share * moats[cluster] * moves[cluster] + moves[enclosing[cluster]]
    for node in range(size):
        penalties[node] += moves[node]
