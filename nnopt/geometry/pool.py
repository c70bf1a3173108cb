"""The pool: a sparse graph that should contain the edges of the best tours."""

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.neighbours import delaunay_edges
from nnopt.geometry.space import Space
from nnopt.geometry.trees import FORCED, Edges
from nnopt.runtime.insertion import insert_sorted
from nnopt.runtime.jit import kernel
from nnopt.runtime.run import Run

Pairs = NDArray[np.integer]  # (m, 2): the two nodes of each edge

_TRIANGULATED_AT_ONCE = 20_000  # points; Qhull cannot be interrupted, and threads share the parts


def neighbour_pairs(neighbours: NDArray[np.uint32]) -> Pairs:
    """Pair each node with each entry in its row of `neighbours`."""
    size, count = neighbours.shape
    return np.column_stack([np.arange(size, dtype=np.uint32).repeat(count), neighbours.ravel()])


def tour_pairs(tour: NDArray[np.uint32]) -> Pairs:
    """Return the edges of a closed tour."""
    return np.column_stack([tour, np.roll(tour, -1)])


def bridging_pairs(space: Space, neighbours: NDArray[np.uint32], run: Run) -> list[Pairs]:
    """Return Delaunay edges, which cross the gaps between clusters, in batches.

    In the plane, only the points that their neighbours do not surround are triangulated. The others
    would cost most of the time and add little. Once the run stops, the batches are empty.
    """
    exposed = np.ones(len(space.points), bool)
    if space.points.shape[1] == 2:
        _mark_exposed(space.points, neighbours, exposed)
    chosen = np.flatnonzero(exposed)
    parts = np.array_split(chosen, len(chosen) // _TRIANGULATED_AT_ONCE + 1)

    def triangulate(part: NDArray[np.int64]) -> Pairs:
        return np.empty((0, 2), np.int64) if run.should_stop() else delaunay_edges(space, part)

    return run.map(triangulate, parts)


def edges_of(metric: Metric, fixed: Pairs, *pairs: Pairs) -> Edges:
    """Return the graph of all these pairs, without repeats or loops.

    The `fixed` ones get the length FORCED.
    """
    keys = np.concatenate([_keys(some) for some in (fixed, *pairs)])
    keys.sort()
    is_first = np.r_[True, keys[1:] != keys[:-1]]
    is_loop = keys >> 32 == keys & 0xFFFFFFFF
    keys = keys[is_first & ~is_loop]
    tails, heads = (keys >> 32).astype(np.uint32), keys.astype(np.uint32)
    lengths = distances(metric, tails, heads)
    lengths[np.searchsorted(keys, _keys(fixed))] = FORCED
    return Edges(tails, heads, lengths)


def _keys(pairs: Pairs) -> NDArray[np.int64]:
    """Pack each pair into one number, with its smaller node in the high 32 bits."""
    first, second = pairs.T
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


@kernel
def _mark_exposed(
    points: NDArray[np.float64], neighbours: NDArray[np.uint32], exposed: NDArray[np.bool_]
) -> None:
    """Set `exposed` for each point with no neighbour in three adjacent octants (135 degrees)."""
    for point in range(len(points)):
        filled = 0  # a bit for each octant that holds a neighbour
        for other in neighbours[point]:
            dx, dy = points[other, 0] - points[point, 0], points[other, 1] - points[point, 1]
            quadrant = 2 * (dy < 0) + ((dx < 0) != (dy < 0))
            filled |= 1 << (2 * quadrant + ((abs(dy) > abs(dx)) != (quadrant & 1)))
        filled |= filled << 8  # The octants wrap around.
        exposed[point] = (filled | filled >> 1 | filled >> 2) & 255 != 255


def best_edges(
    edges: Edges, costs: NDArray[np.floating], size: int, count: int
) -> NDArray[np.int64]:
    """For each of `size` nodes, return the indices of its `count` cheapest edges, cheapest first.

    A node with fewer edges of finite cost is padded with -1.
    """
    best = np.full((size, count), -1)
    _keep_least(edges, costs.astype(np.float64), best, np.full((size, count), np.inf))
    return best


@kernel
def _keep_least(
    edges: Edges, costs: NDArray[np.float64], best: NDArray[np.int64], kept: NDArray[np.float64]
) -> None:
    """Insert each edge into the sorted rows of its two nodes: `best` by index, `kept` by cost."""
    last = best.shape[1] - 1
    for edge in range(len(costs)):
        for node in (edges.tails[edge], edges.heads[edge]):
            if costs[edge] < kept[node, last]:
                insert_sorted(kept[node], best[node], last, costs[edge], edge)
