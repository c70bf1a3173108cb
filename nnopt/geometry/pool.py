"""The sparse graph in which a tour's edges are sought."""

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.neighbours import delaunay_edges
from nnopt.geometry.space import Space
from nnopt.geometry.trees import FORCED, Edges
from nnopt.runtime.jit import kernel
from nnopt.runtime.run import Run

Pairs = NDArray[np.integer]  # (m, 2) nodes
_TRIANGULATED_AT_ONCE = 20_000


def neighbour_pairs(neighbours: NDArray[np.uint32]) -> Pairs:
    size, count = neighbours.shape
    return np.column_stack([np.arange(size, dtype=np.uint32).repeat(count), neighbours.ravel()])


def tour_pairs(tour: NDArray[np.uint32]) -> Pairs:
    return np.column_stack([tour, np.roll(tour, -1)])


def bridging_pairs(space: Space, neighbours: NDArray[np.uint32], run: Run) -> list[Pairs]:
    """Delaunay edges among the points that their neighbours do not surround. Triangulating
    the others would cost most of the time and add little."""
    exposed = np.ones(len(space.points), bool)
    if space.points.shape[1] == 2:
        _mark_exposed(space.points, neighbours, exposed)
    chosen = np.flatnonzero(exposed)
    parts = np.array_split(chosen, len(chosen) // _TRIANGULATED_AT_ONCE + 1)
    return run.map(
        lambda part: delaunay_edges(space, part[: 0 if run.should_stop() else None]), parts
    )


def edges_of(metric: Metric, fixed: Pairs, *pairs: Pairs) -> Edges:
    """The graph of all these pairs. The fixed ones have the length FORCED."""
    keys = np.concatenate([_keys(some) for some in (fixed, *pairs)])
    keys.sort()
    keys = keys[np.r_[True, keys[1:] != keys[:-1]] & (keys >> 32 != keys & 0xFFFFFFFF)]
    tails, heads = (keys >> 32).astype(np.uint32), keys.astype(np.uint32)
    lengths = distances(metric, tails, heads)
    lengths[np.searchsorted(keys, _keys(fixed))] = FORCED
    return Edges(tails, heads, lengths)


def _keys(pairs: Pairs) -> NDArray[np.int64]:
    first, second = pairs.T
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


@kernel
def _mark_exposed(
    points: NDArray[np.float64], neighbours: NDArray[np.uint32], exposed: NDArray[np.bool_]
) -> None:
    """A point is exposed if three adjacent octants around it, 135 degrees, hold no neighbour."""
    for point in range(len(points)):
        filled = 0
        for other in neighbours[point]:
            dx, dy = points[other, 0] - points[point, 0], points[other, 1] - points[point, 1]
            quadrant = 2 * (dy < 0) + ((dx < 0) != (dy < 0))
            filled |= 1 << (2 * quadrant + ((abs(dy) > abs(dx)) != (quadrant & 1)))
        filled |= filled << 8
        exposed[point] = (filled | filled >> 1 | filled >> 2) & 255 != 255


def best_edges(
    edges: Edges, costs: NDArray[np.floating], size: int, count: int
) -> NDArray[np.int64]:
    """For each node, the numbers of its `count` edges of least cost, in order; -1 pads."""
    best = np.full((size, count), -1)
    _keep_least(edges, costs.astype(np.float64), best, np.full((size, count), np.inf))
    return best


@kernel
def _keep_least(
    edges: Edges, costs: NDArray[np.float64], best: NDArray[np.int64], kept: NDArray[np.float64]
) -> None:
    for edge in range(len(costs)):
        for node in (edges.tails[edge], edges.heads[edge]):
            slot = best.shape[1] - 1
            if not costs[edge] < kept[node, slot]:
                continue
            while slot > 0 and kept[node, slot - 1] > costs[edge]:
                kept[node, slot], best[node, slot] = kept[node, slot - 1], best[node, slot - 1]
                slot -= 1
            kept[node, slot], best[node, slot] = costs[edge], edge
