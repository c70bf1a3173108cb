"""Puts far clusters in a better order, by a small search among a tour's longest legs.

Few cities have a candidate edge to another cluster, and seldom those at which the tour leaves
one. So moves on the whole tour cannot mend the order, however much that would gain. Here the paths
between the long legs stay as they are, and any end of one may be joined to any other.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import MATRIX, Metric, distances
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import Run
from nnopt.tours import costs
from nnopt.tours.search.record import Record
from nnopt.tours.search.sweeps import Sweeper
from nnopt.tours.search.tour import UNBREAKABLE, Graph, new_tour

_FEWEST_CITIES = 200  # With fewer, kicks reach across the tour, and this only takes their time.
_LONG = 5  # Times the median leg.
_LEAST_SHARE = 0.04  # Of the tour's length, in its long legs.
_FEWEST_LEGS = 4  # A kick cuts four.
_MOST_LEGS = 100  # This bounds the matrix between their ends.
_DEPTH = 5  # The most 3-opt steps in one move.
_KICKS_PER_LEG = 2
_SHARE = 0.1  # Of the budget, at most.


def reconnect_long_legs(
    metric: Metric, fixed: NDArray[np.int64], record: Record, run: Run, budget: Budget
) -> None:
    """Offer the record its own tour with the long legs joined anew, if it has enough of them."""
    if len(record.best) < _FEWEST_CITIES or len(cuts := _long_legs(metric, fixed, record)) == 0:
        return
    paths = np.split(np.roll(record.best, -1 - cuts[0]), cuts[1:] - cuts[0])
    ends = np.array([(path[0], path[-1]) for path in paths]).ravel()
    matrix, nodes = distances(metric, ends[:, None], ends), np.arange(len(ends), dtype=np.uint32)
    lengths = np.where(nodes[:, None] // 2 == nodes // 2, np.inf, matrix)
    nearest = lengths.argsort(axis=1).astype(np.uint32)
    graph = Graph(Metric(MATRIX, matrix, -1, metric.barrier), nearest, np.sort(lengths, axis=1))
    tour = new_tour(graph.metric, nodes.astype(np.int64).reshape(-1, 2), nodes)
    with run.within(part := budget.share(_SHARE)):
        sweeper = Sweeper(graph, tour, run, run.generator())
        sweeper.descend(_DEPTH)
        kicks = int(min(_KICKS_PER_LEG * len(paths), part.left / costs.KICK))
        sweeper.kick(kicks, _DEPTH, len(ends), 1)
        part.charge(costs.KICK * kicks)
    order = tour.cities if tour.cities[0] ^ tour.cities[1] == 1 else np.roll(tour.cities, 1)
    record.offer(np.concatenate([paths[end // 2][:: -1 if end % 2 else 1] for end in order[::2]]))


def _long_legs(metric: Metric, fixed: NDArray[np.int64], record: Record) -> NDArray[np.int64]:
    """Return their positions in rising order, or none if they matter little."""
    _, legs, positions, _ = new_tour(metric, fixed, record.best)
    usual = np.median(legs[legs > 0]) if legs.max() > 0 else np.inf
    long = np.flatnonzero(legs > _LONG * usual)
    long = long[np.argsort(legs[long])[-_MOST_LEGS:]]
    if len(long) < _FEWEST_LEGS or legs[long].sum() < _LEAST_SHARE * record.length:
        return long[:0]
    # In an open path the last node is the hub. Its legs have no length, but they choose the ends.
    at_hub = (int(positions[-1]) - np.arange(2)) % len(legs)
    return np.union1d(long, at_hub[legs[at_hub] != UNBREAKABLE])
