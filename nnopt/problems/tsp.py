"""The travelling salesman problem: closed tours and open paths."""

import hashlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.geometry.distance import RULES, Metric, distances, matrix_metric, point_metric
from nnopt.problems import tsp_checks as checks
from nnopt.problems.base import Problem, Solution, Violation
from nnopt.problems.roads import Roads, graph_distances, graph_nodes
from nnopt.problems.tsp_violations import tour_violations
from nnopt.tables.labels import Labels
from nnopt.tables.stops import frame_stops
from nnopt.tables.table import is_data_frame
from nnopt.tables.travel_times import frame_matrix


class Layout(NamedTuple):
    """Where to draw the cities."""

    points: NDArray[np.float64]
    geographic: bool = False  # latitude and longitude, in decimal degrees


@dataclass(eq=False, repr=False)
class TSP(Problem):
    """Visit every city once, by the shortest way. Build one with a `from_` method.

    Solutions and `fixed_edges` hold positions, counted from 0. The arguments `start` and `end`
    are labels, which by default are those positions.
    """

    metric: Metric
    rule: str  # a key of RULES, or EXPLICIT for a matrix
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
    source: Any = None  # the table or graph behind the problem, for answers in the same terms

    objective_name = "length"

    @classmethod
    def from_points(
        cls,
        points: Any,
        metric: str | None = None,
        closed: bool = True,
        start: Hashable | None = None,
        end: Hashable | None = None,
        *,
        labels: Iterable[Hashable] | None = None,
        fixed_edges: Any = None,
    ) -> "TSP":
        """Cities at coordinates: an (n, d) array, a dict by name, or a DataFrame of stops.

        `metric` is "euclidean" (unrounded, the default), "manhattan", "haversine" (latitude and
        longitude in degrees, giving km), or a TSPLIB rule such as "EUC_2D". A DataFrame with
        columns for latitude and longitude is "haversine" by default.
        """
        rule = None if metric is None else checks.known_rule(metric)
        geographic, table = False, None
        if is_data_frame(points):
            checks.check_size(len(points), matrix=False)
            (points, geographic, table), own_names = frame_stops(points, rule)
            labels = own_names if labels is None else labels
        elif isinstance(points, Mapping):
            points, labels = list(points.values()), points if labels is None else labels
        rule = rule or ("haversine" if geographic else "euclidean")
        names = _labels_for(checks.count_rows(points, "the points"), labels, matrix=False)
        points = checks.checked_points(points, rule, names.show)
        measure = point_metric(points, rule)
        drawn = np.degrees(measure.data) if rule == "GEO" else points
        problem = cls(measure, rule, points, True, RULES[rule].integral, names)
        problem.layout, problem.source = Layout(drawn, measure.on_sphere), table
        return problem._fixing(fixed_edges).with_ends(closed, start, end)

    @classmethod
    def from_matrix(
        cls,
        distances: Any,
        closed: bool = True,
        start: Hashable | None = None,
        end: Hashable | None = None,
        *,
        labels: Iterable[Hashable] | None = None,
        fixed_edges: Any = None,
        symmetric: bool | None = None,
    ) -> "TSP":
        """Cities at given distances: a square array, whose rows are the origins.

        The diagonal is ignored, and inf forbids an edge. A DataFrame's rows and columns are
        joined by name, and there a missing value forbids the edge too.
        """
        if is_data_frame(distances):
            checks.check_size(len(distances), matrix=True)
            distances, own_names = frame_matrix(distances)
            labels = own_names if labels is None else labels
        names = _labels_for(checks.count_rows(distances, "the matrix"), labels, matrix=True)
        matrix, two_way, integral = checks.checked_matrix(distances, symmetric, names.show)
        if symmetric is not None and not symmetric and fixed_edges is not None:
            two_way = two_way and not checks.count_rows(fixed_edges, "fixed_edges")
        problem = cls(matrix_metric(matrix), "EXPLICIT", None, two_way, integral, names)
        return problem._fixing(fixed_edges).with_ends(closed, start, end)

    @classmethod
    def from_graph(
        cls,
        graph: Any,
        weight: Any = "weight",
        closed: bool = True,
        start: Hashable | None = None,
        end: Hashable | None = None,
    ) -> "TSP":
        """The nodes of a networkx graph, directed or not.

        `weight` is an edge attribute, a function of (u, v, data), or None to count edges. In an
        incomplete graph each leg is a shortest path, which `walk` spells out.
        """
        nodes = graph_nodes(graph)
        matrix, roads = graph_distances(graph, nodes, weight, closed)
        labels = None if nodes == list(range(len(nodes))) else nodes
        problem = cls.from_matrix(matrix, closed, start, end, labels=labels, symmetric=False)
        return replace(problem, source=roads)

    def with_ends(
        self, closed: bool = True, start: Hashable | None = None, end: Hashable | None = None
    ) -> "TSP":
        """The same cities as a closed tour or an open path, from `start` and to `end` if given."""
        if not isinstance(closed, bool | np.bool_):
            raise InputError(f"closed must be True or False, not {closed!r}")
        first, last = (
            None if city is None else self.labels.position_or_index(city) for city in (start, end)
        )
        if closed and last is not None and last != first:
            raise InputError("a closed tour ends where it starts; an end needs closed=False")
        if not closed and first is not None and first == last and self.size > 1:
            raise InputError("an open path cannot end where it starts; ask for a closed tour")
        if len(self.fixed_edges):
            ends = None if closed else (first, last)
            checks.check_fixed_paths(
                self.fixed_edges, self.size, not self.symmetric, ends, self.labels.show
            )
        return replace(self, closed=bool(closed), start=first, end=None if closed else last)

    def _fixing(self, fixed_edges: Any) -> "TSP":
        edges = checks.checked_fixed_edges(fixed_edges, self.size, not self.symmetric)
        if not self.metric.has_points and np.isinf(self.metric.data[tuple(edges.T)]).any():
            raise InputError("a fixed edge is also forbidden")
        return replace(self, fixed_edges=edges)

    def reordered(self, order: NDArray[np.int64]) -> "TSP":
        """The same problem, with the city now at `order[i]` at position i."""
        rank = np.argsort(order)
        data = self.metric.data
        data = data[order] if self.metric.has_points else data[np.ix_(order, order)]
        return replace(
            self,
            metric=self.metric._replace(data=data),
            points=None if self.points is None else self.points[order],
            labels=Labels(self.labels.take(order)),
            fixed_edges=rank[self.fixed_edges],
            start=None if self.start is None else int(rank[self.start]),
            end=None if self.end is None else int(rank[self.end]),
            layout=self.layout and self.layout._replace(points=self.layout.points[order]),
            source=None,
        )

    @property
    def size(self) -> int:
        return len(self.labels)

    def positions(self, labels: Iterable[Hashable]) -> Solution:
        """The solution that visits these labels in turn: the inverse of `labeled`."""
        return np.fromiter(map(self.labels.position, labels), np.int64)

    def as_solution(self, answer: Any) -> Solution:
        """Whole numbers are positions, from 0. Anything else is taken for labels."""
        if isinstance(answer, str | bytes | set | dict) or not isinstance(answer, Iterable):
            raise InputError(f"a tour is a sequence of cities, not {type(answer).__name__}")
        if isinstance(answer, np.ndarray) and answer.ndim != 1:
            raise InputError(f"a tour is a flat sequence of cities, not of shape {answer.shape}")
        cities = answer if isinstance(answer, np.ndarray) else list(answer)
        try:
            array = np.asarray(cities)
        except ValueError:  # labels of several shapes
            return self.positions(cities)
        if array.ndim != 1 or array.dtype.kind not in "iuf":
            return self.positions(cities)
        if array.dtype.kind == "f" and not np.all(
            (array == np.floor(array)) & (abs(array) < 2**62)
        ):
            return self.positions(array.tolist())
        return array.astype(np.int64, copy=False)

    def known_cities(self, order: Solution) -> Solution:
        """An order without the positions that are out of range."""
        if len(order) == 0 or (order.min() >= 0 and order.max() < self.size):
            return order
        return order[(order >= 0) & (order < self.size)]

    def edges(self, order: Solution) -> tuple[Solution, Solution]:
        """The origin and the destination of each leg, with the return if the tour is closed."""
        return (order, np.roll(order, -1)) if self.closed else (order[:-1], order[1:])

    def legs(self, order: Solution) -> NDArray[np.float64]:
        """The length of each of `edges(order)`."""
        origins, destinations = self.edges(self.known_cities(np.asarray(order)))
        lengths = distances(self.metric, origins, destinations)
        lengths[origins == destinations] = 0.0  # GEO puts a city 1 km from itself
        return lengths

    def objective(self, solution: Solution) -> float:
        # The wider sum keeps a tour's length from depending on where it begins.
        length = float(self.legs(solution).sum(dtype=np.longdouble))
        return int(length) if self.integral and np.isfinite(length) else length

    def violations(self, solution: Solution) -> list[Violation]:
        return list(tour_violations(self, solution))

    def labeled(self, solution: Solution) -> list[Any]:
        return self.labels.take(self.known_cities(np.asarray(solution, np.int64)))

    def walk(self, solution: Any) -> list[Any]:
        """The labels of every city passed: the return too, and nodes on the way in a graph."""
        order = self.known_cities(self.as_solution(solution))
        passed = order[:1].tolist()
        for origin, destination, length in zip(*self.edges(order), self.legs(order), strict=True):
            on_roads = isinstance(self.source, Roads)
            passed += self.source.path(origin, destination, length) if on_roads else [destination]
        return self.labels.take(np.array(passed, np.int64))

    def fingerprint(self) -> str | None:
        return self._content_hash if self.closed else None

    @cached_property
    def _content_hash(self) -> str:
        content, edges = self.metric.data, self.fixed_edges
        if self.points is not None:  # sorted, since the order of the cities changes no optimum
            order = np.lexsort(self.points.T)
            content = self.points[order]
            edges = np.argsort(order)[edges] if len(edges) else edges
        digest = hashlib.sha256(f"TSP {self.rule} {content.shape}".encode())
        digest.update(np.ascontiguousarray(content + 0.0, "<f8").data)  # -0.0 becomes 0.0
        digest.update(repr(sorted((np.sort(edges) if self.symmetric else edges).tolist())).encode())
        return digest.hexdigest()

    def describe(self) -> str:
        matrix = "symmetric matrix" if self.symmetric else "asymmetric matrix"
        words = [
            "1 city" if self.size == 1 else f"{self.size:,} cities",
            {"EXPLICIT": matrix, "haversine": "great-circle km"}.get(self.rule, self.rule),
        ]
        return ", ".join(words if self.closed else [*words, "open path"])

    def __repr__(self) -> str:
        return f"<TSP{f' {self.name}' if self.name else ''}: {self.describe()}>"


def _labels_for(size: int, labels: Iterable[Hashable] | None, matrix: bool) -> Labels:
    checks.check_size(size, matrix=matrix)
    names = Labels(range(size), given=False) if labels is None else Labels(labels)
    if len(names) != size:
        raise InputError(f"there are {len(names):,} labels for {size:,} cities")
    return names
