"""Every tour problem as a closed, symmetric one with fixed edges.

An open path is closed through a hub at no distance from anywhere. One-way distances split each
city in two. A forbidden edge costs more than any tour without one. Cities with coordinates are
renumbered as `Sites`.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.penalties import barrier_of
from nnopt.geometry.distance import GEO, SPLIT_MATRIX, Metric
from nnopt.geometry.sites import Sites
from nnopt.geometry.space import space_of
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.tours.encoders.repair import needs_repair, repaired

# Rounding can make it pay to return to a repeated point, which shows only in tiny tours.
_FEWEST_CITIES_TO_MERGE = 30


def sites_of(problem: TSP) -> Sites:
    """The problem's distinct points. Cities with a constraint of their own stay apart."""
    apart = problem.fixed_edges.ravel()
    if problem.size < _FEWEST_CITIES_TO_MERGE:
        apart = np.arange(problem.size)
    elif not problem.closed:
        apart = np.append(
            apart, [city for city in (problem.start, problem.end) if city is not None]
        )
    return Sites(space_of(problem.metric), apart)


class Circuit:
    """The reduced problem: a `metric` over nodes, and the (k, 2) `fixed` edges among them."""

    def __init__(self, problem: TSP, sites: Sites | None = None) -> None:
        self._problem = problem
        tag, data = problem.metric.tag, problem.metric.data
        self.sites = (sites or sites_of(problem)) if problem.metric.has_points else None
        barrier = math.inf
        if self.sites is not None:
            same = not problem.metric.on_sphere
            data = self.sites.space.points if same else data[self.sites.first_city]
        else:
            barrier = barrier_of(data)
        self._split = not problem.symmetric
        nodes = len(data) * (2 if self._split else 1)
        hub = -1 if problem.closed else nodes
        self.metric = Metric(SPLIT_MATRIX if self._split else tag, data, hub, barrier)
        self.fixed = self._fixed_edges()

    def nodes_of(self, solution: Solution) -> NDArray[np.uint32]:
        """The circuit that stands for a solution."""
        nodes = self._sites_of(solution)
        if self.sites is not None and len(self.sites) < len(solution):
            nodes = nodes[np.sort(np.unique(nodes, return_index=True)[1])]
        if self._split:
            nodes = np.column_stack([2 * nodes, 2 * nodes + 1]).ravel()
        return (nodes if self._problem.closed else np.r_[nodes, self.metric.hub]).astype(np.uint32)

    def plain_tour(self) -> NDArray[np.uint32]:
        """The cities as they are numbered, which for sites is along a space-filling curve."""
        if self.sites is not None and not needs_repair(self._problem):
            return np.arange(len(self.sites), dtype=np.uint32)
        order = np.arange(self._problem.size if self.sites is None else len(self.sites))
        cities = order if self.sites is None else self.sites.cities_in(order)
        return self.nodes_of(repaired(self._problem, cities))

    def solution_of(self, circuit: NDArray[np.uint32]) -> Solution:
        """The solution that a circuit stands for."""
        problem, nodes = self._problem, circuit.astype(np.int64)
        if not problem.closed:
            nodes = np.roll(nodes, -int(nodes.argmax()))[1:]
        if self._split:
            # An open path's ends tell its direction, even if a forbidden edge turns a city round.
            forwards = np.count_nonzero((nodes % 2 == 0) & (np.roll(nodes, -1) == nodes + 1))
            nodes = nodes[nodes % 2 == 0][:: 1 if 2 * forwards >= problem.size else -1] // 2
        order = nodes if self.sites is None else self.sites.cities_in(nodes)
        backwards = order[-1] == problem.start or order[0] == problem.end
        return order[::-1] if backwards and not problem.closed else order

    def objective_of(self, length: float) -> float | None:
        """The objective that a circuit's length stands for; None if it holds a forbidden edge."""
        problem = self._problem
        merged = 0 if self.sites is None else problem.size - len(self.sites)
        hidden = merged if self.metric.tag == GEO else 0  # GEO puts a point 1 km from itself.
        if length > self.metric.barrier / 2:
            return None
        return round(length + hidden) if problem.integral else length

    def _sites_of(self, cities: NDArray[np.int64]) -> NDArray[np.int64]:
        return cities if self.sites is None or not cities.size else self.sites.sites_of(cities)

    def _fixed_edges(self) -> NDArray[np.int64]:
        """Return the user's fixed edges, a path's ends, and the two halves of each split city."""
        problem, hub = self._problem, self.metric.hub

        def arrival(cities: Any) -> NDArray[np.int64]:
            return self._sites_of(np.atleast_1d(cities)) * (2 if self._split else 1)

        def departure(cities: Any) -> NDArray[np.int64]:
            return arrival(cities) + self._split

        tails, heads = problem.fixed_edges.T
        edges = [np.column_stack([departure(tails), arrival(heads)])]
        if self._split:
            edges.append(np.arange(2 * problem.size).reshape(-1, 2))
        for city, node_of in ((problem.start, arrival), (problem.end, departure)):
            if city is not None and not problem.closed:
                edges.append(np.column_stack([node_of(city), hub]))
        return np.concatenate(edges).astype(np.int64)
