"""A pool of edges, and what the ascent finds out about them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import SPLIT_MATRIX, Metric, distances
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.pool import Pairs, edges_of, neighbour_pairs, tour_pairs
from nnopt.geometry.sites import NEIGHBOURS, Sites
from nnopt.geometry.trees import Edges
from nnopt.runtime.run import Run
from nnopt.tours.geometry.ascent import Ascent

# The ascent's steps shrink between these two shares of each node's spacing.
_FIRST_SHARE = 0.3
_LAST_SHARE = 0.02
_NEAREST_IN_POOL = 8  # Edges of each node.
# A scan looks at all pairs of nodes, for edges that the penalties have made cheap.
_MOST_SCANS = 6
_SHARE_FOR_SCANS = 0.3  # Of the time that is left.
_NODES_PER_STEP = 40  # A scan costs as much as one step of the ascent for every this many nodes.


@dataclass(frozen=True)
class Survey:
    """The edges that a tour is likely to use, with the evidence that the edge scorer weighs."""

    metric: Metric
    nearest: NDArray[np.uint32]
    edges: Edges
    spacing: NDArray[np.float64]  # By node: the scale of length around it.
    ascent: Ascent
    usage: NDArray[np.float64]  # By edge: the share of the later 1-trees that held it.
    steps: int


def survey(
    metric: Metric,
    fixed: Pairs,
    sites: Sites | None,
    tour: NDArray[np.uint32],
    steps: int,
    run: Run,
    breadth: int = _NEAREST_IN_POOL,
) -> Survey | None:
    """Run `steps` of the ascent on a pool of near edges and those of `tour`.

    Where scans can be afforded, the edges that the penalties make cheap join the pool on the way.
    The last scan adds `breadth` of them for each node.
    There must be at least four nodes. Returns None if the run stops first.
    """
    size = metric.size
    penalties = np.zeros(size)
    cities = metric._replace(hub=-1)
    first_scan = run.budget.share()
    if sites is None:
        nearest = cheapest_edges(cities, penalties, NEIGHBOURS, run)
    else:
        nearest = sites.neighbours(run)
    if nearest is None:
        return None
    affordable_scans = _SHARE_FOR_SCANS * run.budget.left / (first_scan.spent + 1)
    pairs = [tour_pairs(tour), neighbour_pairs(nearest[:, :_NEAREST_IN_POOL])]
    if sites is not None:
        pairs += sites.bridges(run)
    if metric.hub >= 0:
        pairs.append(np.column_stack([np.arange(size), np.full(size, metric.hub)]))
    spacing = spacing_of(metric, nearest)
    shares = np.geomspace(_FIRST_SHARE, _LAST_SHARE, steps)
    scans = int(sites is None or size < _NODES_PER_STEP * steps / 2)
    if metric.tag == SPLIT_MATRIX:  # Until their penalties rise, a few cities draw all arrivals.
        scans = min(max(_NODES_PER_STEP * 2 * steps // size, 1), _MOST_SCANS)
    scans = int(min(scans, affordable_scans))
    for part, some in enumerate(np.array_split(shares, 1 + scans)):
        count = breadth if part == scans else _NEAREST_IN_POOL
        if part and (cheapest := cheapest_edges(cities, penalties, count, run)) is not None:
            pairs.append(neighbour_pairs(cheapest))
        if run.should_stop():
            return None
        edges = edges_of(metric, fixed, *pairs)
        if run.should_stop():
            return None
        ascent = Ascent(edges, spacing, penalties, run)
        usage = np.zeros(len(edges.tails))
        counted = min(len(some), (steps + 1) // 2)
        with run.team():
            for step, share in enumerate(some):
                if run.should_stop():
                    return None
                tree = ascent.step(share)
                if step >= len(some) - counted:
                    usage[tree] += 1 / counted
        penalties = ascent.penalties
    return Survey(metric, nearest, edges, spacing, ascent, usage, steps)


def spacing_of(metric: Metric, nearest: NDArray[np.uint32]) -> NDArray[np.float64]:
    """Return how much further each node's farthest listed neighbour is than its second nearest.

    It is a difference, since adding a constant to all entries of a matrix changes no tour's rank.
    """
    nodes = np.arange(len(nearest))
    near, far = distances(metric, nodes, nearest.T[[min(1, nearest.shape[1] - 1), -1]])
    for slot in range(nearest.shape[1] - 2, -1, -1):
        if not (forbidden := far >= metric.barrier).any():
            break
        far[forbidden] = distances(metric, nodes[forbidden], nearest[forbidden, slot])
    spacing = np.zeros(metric.size)
    spacing[: len(nearest)] = far - near
    if not (known := spacing > 0).all():
        spacing[~known] = np.median(spacing[known]) if known.any() else 1.0
    return spacing
