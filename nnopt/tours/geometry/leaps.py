"""Whether the cities lie in far clusters, judged by the leaps in their least 1-tree.

A leap is an edge that is far longer than the distances between the cities around one of its ends.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.pool import edges_of, neighbour_pairs, tour_pairs
from nnopt.geometry.sites import Sites
from nnopt.geometry.trees import FORCED, Edges, OneTrees
from nnopt.runtime.run import Run
from nnopt.tours.geometry.survey import Survey

CLUSTERED_ABOVE = 0.05  # The share of leaps from which the cities lie in far clusters.
_LEAP = 4  # Times the distance to a site's tenth nearest.
_NEAR_EDGES = 3  # Of each site. With the bridges, they hold nearly all of the least tree.


def share_of_leaps(metric: Metric, sites: Sites, run: Run) -> float:
    """Return the share of the least 1-tree's length that lies in leaps.

    `metric` is over the sites. Fewer than four of them, or a stopped run, get 0.
    """
    size = len(sites)
    if size < 4 or (nearest := sites.neighbours(run)) is None:
        return 0.0
    nodes = np.arange(size, dtype=np.uint32)
    pairs = tour_pairs(nodes), neighbour_pairs(nearest[:, :_NEAR_EDGES]), *sites.bridges(run)
    if run.should_stop():
        return 0.0
    edges = edges_of(metric, np.empty((0, 2), np.int64), *pairs)
    return _share_in_tree(metric, nearest, edges, OneTrees(edges, size))


def surveyed_share_of_leaps(found: Survey) -> float:
    """Return the same share from a survey, which a matrix can have too."""
    return _share_in_tree(found.metric, found.nearest, found.edges, found.ascent.trees)


def _share_in_tree(
    metric: Metric, nearest: NDArray[np.uint32], edges: Edges, trees: OneTrees
) -> float:
    tree = trees.least(np.zeros(metric.size))[0]
    tree = tree[(edges.lengths[tree] != FORCED) & (edges.heads[tree] != metric.hub)]
    tails, heads, lengths = edges.tails[tree], edges.heads[tree], edges.lengths[tree]
    reach = distances(metric, np.arange(len(nearest)), nearest[:, -1])
    if not metric.has_points:  # A cost that every leg has, such as a service time, is no distance.
        least = lengths.min(initial=reach.min())
        lengths, reach = lengths - least, reach - least
    leaps = lengths > _LEAP * np.minimum(reach[tails], reach[heads])
    return float(lengths[leaps].sum() / (lengths.sum() or 1))
