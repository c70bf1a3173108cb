"""A pool of edges, and what the ascent finds out about them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.ascent import Ascent
from nnopt.geometry.distance import SPLIT_MATRIX, Metric, distances
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.pool import Pairs, bridging_pairs, edges_of, neighbour_pairs, tour_pairs
from nnopt.geometry.sites import NEIGHBOURS, Sites
from nnopt.geometry.trees import Edges
from nnopt.runtime.run import Run

_FIRST_SHARE, _LAST_SHARE = 0.3, 0.02
_NEAREST_IN_POOL = 8
_MOST_SCANS, _SHARE_FOR_SCANS = 6, 0.3
_SCANS_PER_STEP = 40  # trying all pairs costs as much as one step per this many nodes


@dataclass(frozen=True)
class Survey:
    metric: Metric
    nearest: NDArray[np.uint32]
    edges: Edges
    spacing: NDArray[np.float64]  # by node: the scale of length around it
    ascent: Ascent
    usage: NDArray[np.float64]  # by edge: the share of the later 1-trees that held it
    steps: int


def survey(
    metric: Metric,
    fixed: Pairs,
    sites: Sites | None,
    tour: NDArray[np.uint32],
    steps: int,
    run: Run,
    last_share: float = _LAST_SHARE,
) -> Survey | None:
    """Ascend on near edges and those of `tour`, of four nodes or more. None if the run stops.

    Where all pairs can be afforded, the edges that the penalties make cheap join on the way.
    """
    size = metric.size
    penalties = np.zeros(size)
    cities = metric._replace(hub=-1)
    began = run.elapsed
    if sites is None:
        nearest = cheapest_edges(cities, penalties, NEIGHBOURS, run)
    else:
        nearest = sites.neighbours(run)
    if nearest is None:
        return None
    affordable_scans = _SHARE_FOR_SCANS * run.remaining / (run.elapsed - began + 1e-9)
    pairs = [tour_pairs(tour), neighbour_pairs(nearest[:, :_NEAREST_IN_POOL])]
    if sites is not None:
        pairs += bridging_pairs(sites.space, nearest, run)
    if metric.hub >= 0:
        pairs.append(np.column_stack([np.arange(size), np.full(size, metric.hub)]))
    spacing = _spacing(metric, nearest)
    shares = np.geomspace(_FIRST_SHARE, last_share, steps)
    scans = int(sites is None or size < _SCANS_PER_STEP * steps / 2)
    if metric.tag == SPLIT_MATRIX:  # the cheapest arrivals crowd on a few cities until they move
        scans = min(max(_SCANS_PER_STEP * 2 * steps // size, 1), _MOST_SCANS)
    for part, some in enumerate(np.array_split(shares, 1 + int(min(scans, affordable_scans)))):
        if (
            part
            and (cheapest := cheapest_edges(cities, penalties, _NEAREST_IN_POOL, run)) is not None
        ):
            pairs.append(neighbour_pairs(cheapest))
        if run.should_stop():
            return None
        edges = edges_of(metric, fixed, *pairs)
        if run.should_stop():
            return None
        ascent = Ascent(edges, spacing, penalties)
        usage = np.zeros(len(edges.tails))
        counted = min(len(some), (steps + 1) // 2)
        for step, share in enumerate(some):
            if run.should_stop():
                return None
            tree, _ = ascent.step(share)
            if step >= len(some) - counted:
                usage[tree] += 1 / counted
        penalties = ascent.penalties
    return Survey(metric, nearest, edges, spacing, ascent, usage, steps)


def _spacing(metric: Metric, nearest: NDArray[np.uint32]) -> NDArray[np.float64]:
    """How much further a node's farther neighbours are than its nearest. A difference, since a
    matrix may add any amount to all its entries."""
    nodes = np.arange(len(nearest))
    near, far = (
        distances(metric, nodes, nearest[:, slot]) for slot in (min(1, nearest.shape[1] - 1), -1)
    )
    for slot in range(nearest.shape[1] - 2, -1, -1):
        if not (forbidden := far >= metric.barrier).any():
            break
        far[forbidden] = distances(metric, nodes[forbidden], nearest[forbidden, slot])
    spread = np.maximum(far - near, 0.0)
    typical = float(np.median(spread[spread > 0])) if spread.any() else 1.0
    spacing = np.where(spread > 0, spread, typical)
    return np.r_[spacing, np.full(metric.size - len(spacing), typical)]
