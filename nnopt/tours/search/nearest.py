"""The nearest neighbour tour, for when there is no time to search."""

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance
from nnopt.runtime.jit import kernel


def nearest_neighbour_tour(metric: Metric, start: int) -> NDArray[np.int64]:
    """Return the order that always goes on to the nearest city not yet visited."""
    order = np.arange(metric.size)
    order[[0, start]] = start, 0
    _go_to_nearest(metric, order)
    return order


@kernel
def _go_to_nearest(metric: Metric, order: NDArray[np.int64]) -> None:
    """Sort `order` in place after its first city. Of equally near cities, the lowest goes first."""
    for place in range(1, len(order)):
        nearest, least = place, np.inf
        for later in range(place, len(order)):
            length = distance(metric, order[place - 1], order[later])
            if length < least or (length == least and order[later] < order[nearest]):
                nearest, least = later, length
        order[place], order[nearest] = order[nearest], order[place]
