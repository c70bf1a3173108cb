"""How far a map falls apart into clusters."""

import numpy as np

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.pool import edges_of, neighbour_pairs, tour_pairs
from nnopt.geometry.sites import Sites
from nnopt.geometry.trees import OneTrees
from nnopt.runtime.run import Run

_LEAP = 4  # Times the distance to a site's tenth nearest.
_NEAR_EDGES = 3  # Of each site. With the bridges, they hold nearly all of the least tree.


def share_of_leaps(metric: Metric, sites: Sites, run: Run) -> float:
    """Return the share of the least 1-tree's length in edges far longer than the spacing of their
    sites. `metric` is over those sites. Fewer than four of them, or a stopped run, get 0."""
    size = len(sites)
    if size < 4 or (nearest := sites.neighbours(run)) is None:
        return 0.0
    nodes = np.arange(size, dtype=np.uint32)
    pairs = tour_pairs(nodes), neighbour_pairs(nearest[:, :_NEAR_EDGES]), *sites.bridges(run)
    if run.should_stop():
        return 0.0
    edges = edges_of(metric, np.empty((0, 2), np.int64), *pairs)
    tree = OneTrees(edges, size).least(np.zeros(size))[0]
    tails, heads, lengths = edges.tails[tree], edges.heads[tree], edges.lengths[tree]
    reach = distances(metric, nodes, nearest[:, -1])
    leaps = lengths > _LEAP * np.minimum(reach[tails], reach[heads])
    return float(lengths[leaps].sum() / (lengths.sum() or 1))
