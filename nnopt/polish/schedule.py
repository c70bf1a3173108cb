"""What the polish spends its time on."""

import math

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import distances
from nnopt.polish.sweeps import Sweeper
from nnopt.polish.tour import Graph, new_tour
from nnopt.run import Run

P = dict(depth=25, reach=1000, width=20000)


def polish_tour(
    graph: Graph, fixed: NDArray[np.int64], order: NDArray[np.uint32], run: Run
) -> NDArray[np.uint32]:
    """A tour at least as short as `order`. Its lengths so far are reported to `run`."""
    size = len(order)
    length = float(distances(graph.metric, order, np.roll(order, -1)).sum())
    budget = math.inf if run.time_limit else run.effort * 8 * min(size, math.sqrt(1000 * size))
    kicks = 0
    tour = new_tour(graph.metric, fixed, order)
    sweeper = Sweeper(graph, tour, run, lambda gain: run.report(length - gain))
    sweeper.descend(5, 100_000)
    while kicks < budget and not run.should_stop():
        count = max(size // 10, 100)
        sweeper.kick(count, P["depth"], P["reach"], P["width"])
        kicks += count
    return tour.cities
