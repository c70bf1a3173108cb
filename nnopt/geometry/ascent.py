"""Held and Karp's ascent: node penalties that bend the least 1-tree towards a tour.

A penalty on a node changes every tour's length alike, so the best tour stays the best, while the
1-tree's length becomes a sharper bound and its edges better guesses.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.trees import FORCED, Edges, OneTrees, root_of
from nnopt.runtime.jit import kernel


class _Clusters(NamedTuple):
    """Single-linkage clusters: first the nodes, then each union in turn."""

    inside: NDArray[np.uint32]  # the next larger cluster
    moats: NDArray[np.float64]  # the length that it takes to leave, beyond that of its own edges
    pushes: NDArray[np.float64]


class Ascent:
    """Subgradient steps on a graph that holds a tour.

    A node whose degree is not 2 moves by a share of the local `spacing`. A well separated cluster
    also moves as one, by a share of its moat; node by node that would take thousands of steps.
    """

    def __init__(
        self, edges: Edges, spacing: NDArray[np.float64], penalties: NDArray[np.float64]
    ) -> None:
        size = len(spacing)
        self.trees = OneTrees(edges, size)
        self.penalties = penalties.copy()
        self._direction = np.zeros(size)
        tree = self.trees.least(np.zeros(size))[0][2:]
        tree = tree[np.argsort(edges.lengths[tree])]
        self._clusters = _Clusters(np.zeros(2 * size - 2, np.uint32), *np.zeros((2, 2 * size - 2)))
        _link(edges, tree, np.arange(2 * size - 2, dtype=np.uint32), self._clusters)
        self._clusters.moats[:size] = spacing

    def step(self, share: float) -> tuple[NDArray[np.int64], float]:
        """Returns the 1-tree before the step, and what the penalties added to its length."""
        tree, degrees = self.trees.least(self.penalties)
        arrays = self._direction, self.penalties
        return tree, _move(self._clusters, degrees, *arrays, float(share))


@kernel
def _link(
    edges: Edges, tree: NDArray[np.int64], parent: NDArray[np.uint32], clusters: _Clusters
) -> None:
    heights = clusters.pushes
    for step in range(len(tree)):
        edge, union = tree[step], len(tree) + 2 + step
        heights[union] = edges.lengths[edge]
        for node in (edges.tails[edge], edges.heads[edge]):
            part = root_of(parent, node)
            parent[part] = clusters.inside[part] = union
            clusters.moats[part] = heights[union] - heights[part] if heights[part] > FORCED else 0
    clusters.inside[len(tree) + 1] = len(parent) - 1  # the node that the spanning tree leaves out


@kernel
def _move(
    clusters: _Clusters,
    degrees: NDArray[np.int64],
    direction: NDArray[np.float64],
    penalties: NDArray[np.float64],
    share: float,
) -> float:
    inside, moats, pushes = clusters
    size, added = len(degrees), 0.0
    for node in range(size):
        added += (degrees[node] - 2) * penalties[node]
        direction[node] = (direction[node] + degrees[node] - 2) / 2  # damps zigzags
        pushes[node] = direction[node]
    for cluster in range(size, len(inside)):
        pushes[cluster] = 0.0
    for cluster in range(len(inside) - 1):
        pushes[inside[cluster]] += pushes[cluster]
    pushes[-1] = 0.0
    for cluster in range(len(inside) - 2, -1, -1):
        pushes[cluster] = share * moats[cluster] * pushes[cluster] + pushes[inside[cluster]]
    for node in range(size):
        penalties[node] += pushes[node]
    return added
