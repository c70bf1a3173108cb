"""What a tour problem holds, and the legs of an order of its cities."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.problems.base import Problem, Solution
from nnopt.runtime.arrays import rotated
from nnopt.tables.labels import Labels


class Layout(NamedTuple):
    """Where to draw the cities."""

    points: NDArray[np.float64]
    geographic: bool = False  # latitude and longitude, in decimal degrees


@dataclass(eq=False, repr=False)
class TourData(Problem):
    """The attributes of `TSP`, which describes them."""

    metric: Metric
    rule: str
    points: NDArray[np.float64] | None
    symmetric: bool
    integral: bool
    labels: Labels
    fixed_edges: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 2), np.int64))
    closed: bool = True
    start: int | None = None
    end: int | None = None
    name: str | None = None
    reading: str | None = None
    layout: Layout | None = None
    source: Any = None

    @property
    def size(self) -> int:
        """The number of cities."""
        return len(self.labels)

    def known_cities(self, order: Solution) -> Solution:
        """Return an order without the positions that are out of range."""
        if len(order) == 0 or (order.min() >= 0 and order.max() < self.size):
            return order
        return order[(order >= 0) & (order < self.size)]

    def edges(self, order: Solution) -> tuple[Solution, Solution]:
        """Return each leg's origin and destination, with the way back if the tour is closed."""
        return (order, rotated(order)) if self.closed else (order[:-1], order[1:])

    def legs(self, order: Solution) -> NDArray[np.float64]:
        """Return the length of each of `edges(order)`."""
        return self._lengths(*self.edges(self.known_cities(np.asarray(order))))

    def _lengths(self, origins: Solution, destinations: Solution) -> NDArray[np.float64]:
        lengths = distances(self.metric, origins, destinations)
        lengths[origins == destinations] = 0.0  # GEO puts a city 1 km from itself
        return lengths
