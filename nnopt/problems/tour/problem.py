"""The travelling salesman problem: closed tours and open paths."""

import hashlib
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.errors import InputError
from nnopt.geometry.distance import RULES, matrix_metric, point_metric
from nnopt.problems.base import Listing, Solution, Violation
from nnopt.problems.tour import checks, roads
from nnopt.problems.tour.data import Layout, TourData
from nnopt.problems.tour.fixed_edges import check_fixed_paths, checked_fixed_edges
from nnopt.problems.tour.placeholders import forbid_placeholders, placeholder_threshold
from nnopt.problems.tour.violations import tour_violations
from nnopt.tables.frames import is_pandas, label_order
from nnopt.tables.labels import Labels, labels_for
from nnopt.tables.options import Options
from nnopt.tables.stops import frame_stops
from nnopt.tables.travel_times import frame_matrix


class TSP(TourData):
    """Visit every city once, by the shortest way. Build one with a `from_` method.

    Solutions and `fixed_edges` hold positions, counted from 0. The arguments `start` and `end`
    are labels, which by default are those positions.

    Attributes:
        metric: The distances in the form that kernels take. Users call `distances`.
        rule: The name of the distance rule, or "EXPLICIT" for a matrix or a graph.
        points: The coordinates as given, or None for a matrix or a graph.
        symmetric: Whether every distance is the same in both directions.
        integral: Whether every distance is a whole number, so that lengths are exact.
        labels: The cities' names.
        fixed_edges: The (k, 2) pairs of positions that every solution must join.
        closed: Whether the tour returns to its first city.
        start: The position of the first city, if one is required.
        end: The position of an open path's last city, if one is required.
        layout: Where to draw the cities, if that is known.
        source: The table or graph behind the problem, for answers in the same terms.
    """

    objective_name = "length"
    solution_name = "tour"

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
        name_column: Hashable | None = None,
        coordinate_columns: Sequence[Hashable] | None = None,
        trust_coordinates: bool = False,
    ) -> "TSP":
        """Build a tour of cities at coordinates.

        Args:
            points: An (n, d) array, a dict by name, or a DataFrame of stops.
            metric: "euclidean" (unrounded, the default), "manhattan", "chebyshev", "cosine",
                "haversine" (latitude and longitude in degrees, giving km), or a TSPLIB rule such
                as "EUC_2D". A DataFrame with latitude and longitude is "haversine" by default.
            closed: False for an open path.
            start: The first city: its name, or its position if the names are not numbers.
            end: The last city of an open path.
            labels: The cities' names, in order.
            fixed_edges: Pairs of positions that the tour must join.
            name_column: The heading of a DataFrame's names, or "none".
            coordinate_columns: The headings of its x and y, or its latitude and longitude.
            trust_coordinates: Accept its stop at exactly (0, 0), far from the others.

        Raises:
            InputError: A coordinate is missing or does not suit the metric, a DataFrame can be
                read in several ways, or no tour can have these ends and fixed edges.
        """
        rule = None if metric is None else checks.known_rule(metric)
        geographic, table, reading = False, None, None
        if is_pandas(points, "DataFrame"):
            checks.check_size(len(points), matrix=False)
            options = Options(
                name_column=name_column,
                coordinate_columns=coordinate_columns,
                trust_coordinates=trust_coordinates,
                rule=rule,
            )
            points, geographic, table, own_names, reading, *_ = frame_stops(points, options)
            labels = own_names if labels is None else labels
        elif name_column is not None or coordinate_columns is not None:
            raise InputError("name_column and coordinate_columns apply to a DataFrame only")
        elif isinstance(points, Mapping):
            labels = list(points) if labels is None else labels
            points = list(points.values())
        rule = rule or ("haversine" if geographic else "euclidean")
        names = _city_labels(labels, checks.count_rows(points, "the points"), matrix=False)
        points = checks.checked_points(points, rule, names.show)
        measure = point_metric(points, rule)
        drawn = np.degrees(measure.data) if rule == "GEO" else points
        problem = cls(measure, rule, points, True, RULES[rule].integral, names)
        problem.layout, problem.source = Layout(drawn, measure.on_sphere), table
        problem.reading = f"stops, {reading}; distances: {rule}" if reading else None
        return problem._with_fixed_edges(fixed_edges).with_ends(closed, start, end)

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
        """Build a tour of cities at given distances.

        Args:
            distances: A square array whose rows are the origins, a condensed matrix as SciPy's
                `pdist` returns it, or a DataFrame, whose rows and columns are joined by name. The
                diagonal is ignored. An edge is forbidden by inf, or by a DataFrame's empty cell.
            closed: False for an open path.
            start: The first city: its name, or its position if the names are not numbers.
            end: The last city of an open path.
            labels: The cities' names, in order.
            fixed_edges: Pairs of positions that the tour must join, directed if it is one-way.
            symmetric: True mirrors a triangle or a cell that is left out, and False takes every
                distance as one-way. By default a matrix is symmetric if it is so but for rounding.

        Raises:
            InputError: The matrix is not square or holds NaN, one triangle is zero or empty and
                `symmetric` is None, two distances disagree and `symmetric` is True, or no tour
                can have these ends and fixed edges.
        """
        if is_pandas(distances, "DataFrame"):
            checks.check_size(len(distances), matrix=True)
            distances, own_names = frame_matrix(distances, symmetric)
            if labels is None:
                labels = own_names
            elif order := label_order(labels := Labels(labels).names, own_names):
                distances = distances[np.ix_(order, order)]
        distances = checks.uncondensed(distances)
        names = _city_labels(labels, checks.count_rows(distances, "the matrix"), matrix=True)
        matrix, two_way, integral = checks.checked_matrix(distances, symmetric, names.show)
        if symmetric is not None and not symmetric and fixed_edges is not None:
            # Equal distances are searched as symmetric, unless fixed edges need a direction.
            two_way = two_way and not checks.count_rows(fixed_edges, "fixed_edges")
        problem = cls(matrix_metric(matrix), "EXPLICIT", None, two_way, integral, names)
        return problem._with_fixed_edges(fixed_edges).with_ends(closed, start, end)

    @classmethod
    def from_graph(
        cls,
        graph: Any,
        weight: Any = "weight",
        closed: bool = True,
        start: Hashable | None = None,
        end: Hashable | None = None,
        *,
        nodes: Iterable[Hashable] | None = None,
    ) -> "TSP":
        """Build a tour of the nodes of a networkx graph, or of some of them.

        Each leg is a shortest path, which `walk` spells out. Only a complete graph without
        `nodes` keeps its own weights. The nodes' attributes x and y, if any, become the `layout`.

        Args:
            graph: Any networkx graph: directed or not, with or without parallel edges.
            weight: An edge attribute, a function of (u, v, one edge's attributes) that returns a
                length or None to hide the edge, or None to count edges. If no edge has the
                default, "weight", then "length" is used, as osmnx writes it. In a multigraph the
                function may instead take all parallel edges by key, as networkx passes them.
            closed: False for an open path.
            start: The first node.
            end: The last node of an open path.
            nodes: The nodes to visit, in the order of their positions. By default all.

        Raises:
            InputError: An edge has no length or a negative one, a node is unknown or chosen
                twice, or the nodes to visit are not connected.
        """
        matrix, names, source, reading = roads.graph_distances(graph, weight, nodes, closed)
        roads.check_ends(graph, names, start, end)
        labels = None if names == list(range(len(names))) else names
        problem = cls.from_matrix(matrix, closed, start, end, labels=labels, symmetric=False)
        points = roads.node_points(graph, names)
        layout = None if points is None else Layout(*points)
        return replace(problem, source=source, layout=layout, reading=reading)

    def with_ends(
        self, closed: bool = True, start: Hashable | None = None, end: Hashable | None = None
    ) -> "TSP":
        """Return the same cities as a closed tour or an open path, with other ends.

        Args:
            closed: False for an open path.
            start: The first city: its name, or its position if the names are not numbers.
            end: The last city of an open path.

        Raises:
            InputError: A city is unknown, or no tour can have these ends and the fixed edges.
        """
        first, last = self._checked_ends(closed, start, end)
        return replace(self, closed=bool(closed), start=first, end=None if closed else last)

    def _checked_ends(
        self, closed: bool, start: Hashable | None, end: Hashable | None
    ) -> tuple[int | None, int | None]:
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
            check_fixed_paths(
                self.fixed_edges, self.size, not self.symmetric, ends, self.labels.show
            )
        return first, last

    def _with_fixed_edges(self, fixed_edges: Any) -> "TSP":
        edges = checked_fixed_edges(fixed_edges, self.size, not self.symmetric)
        if not self.metric.has_points and np.isinf(self.metric.data[tuple(edges.T)]).any():
            raise InputError("a fixed edge is also forbidden")
        return replace(self, fixed_edges=edges)

    def reordered(self, order: NDArray[np.int64]) -> "TSP":
        """Return the same problem with the city now at `order[i]` at position i."""
        rank = np.argsort(order)
        data = self.metric.data
        data = data[order] if self.metric.has_points else data[np.ix_(order, order)]
        return replace(
            self,
            metric=self.metric._replace(data=data),
            points=None if self.points is None else self.points[order],
            labels=Labels(self.labels.take(order), self.labels.given),
            fixed_edges=rank[self.fixed_edges],
            start=None if self.start is None else int(rank[self.start]),
            end=None if self.end is None else int(rank[self.end]),
            layout=self.layout._replace(points=self.layout.points[order]) if self.layout else None,
            source=None,
        )

    @cached_property
    def placeholder_threshold(self) -> float:
        """The least matrix entry that stands for "no way", such as 1e9; inf if none does."""
        return math.inf if self.metric.has_points else placeholder_threshold(self.metric.data)

    def without_placeholders(self) -> "TSP":
        """Return the problem with inf for each placeholder that is not a fixed edge."""
        if self.placeholder_threshold == math.inf:
            return self
        kept = self.fixed_edges
        kept = np.r_[kept, kept[:, ::-1]] if self.symmetric else kept
        matrix = forbid_placeholders(self.metric.data, self.placeholder_threshold, kept)
        return replace(self, metric=matrix_metric(matrix), integral=checks.is_integral(matrix))

    def distance(self, origin: Hashable, destination: Hashable) -> float:
        """Return the distance from one city to another, each given as `start` is.

        Raises:
            InputError: A city is unknown.
        """
        ends = map(self.labels.position_or_index, (origin, destination))
        return float(self.distances(*ends))

    def distances(
        self, origins: ArrayLike | None = None, destinations: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """Return the distances between chosen pairs of cities, or the whole matrix.

        Args:
            origins: Positions, in an array of any shape. For names, see `positions`.
            destinations: Positions, which broadcast against `origins` as NumPy's arrays do.

        Returns:
            A new array, with 0 from a city to itself and inf for a forbidden edge. Without
            arguments it is the (n, n) matrix, whose rows are the origins.

        Raises:
            InputError: Only one argument is given, a position is out of range, or there are more
                pairs than in a matrix of 20,000 cities.
        """
        if origins is None and destinations is None:
            destinations = np.arange(self.size)
            origins = destinations[:, None]
        origins, destinations = checks.checked_pairs(origins, destinations, self.size)
        return self._lengths(origins, destinations)

    def positions(self, labels: Iterable[Hashable]) -> Solution:
        """Return the solution that visits these labels in turn: the inverse of `labeled`.

        Raises:
            InputError: A label is no city's.
        """
        return self.labels.positions(labels)

    def as_solution(self, answer: Any) -> Solution:
        """Convert a sequence of cities to an array of positions.

        Args:
            answer: Positions from 0, or labels. Whole numbers are positions, unless they come
                from `labeled`, or do not fit as positions and do as labels.

        Raises:
            InputError: The answer is not a flat sequence, or a label is unknown.
        """
        if isinstance(answer, str | bytes | set | dict) or not isinstance(answer, Iterable):
            raise InputError(f"a tour is a sequence of cities, not {type(answer).__name__}")
        if isinstance(answer, np.ndarray) and answer.ndim != 1:
            raise InputError(f"a tour is a flat sequence of cities, not of shape {answer.shape}")
        return self.labels.read_order(answer if isinstance(answer, np.ndarray) else list(answer))

    def objective(self, solution: Solution) -> float:
        """Return a tour's length: an int if distances are whole, and inf past a forbidden edge."""
        # The wider sum keeps a tour's length from depending on where it begins.
        length = float(self.legs(solution).sum(dtype=np.longdouble))
        return int(length) if self.integral and np.isfinite(length) else length

    def violations(self, solution: Solution) -> list[Violation]:
        """Return one violation for each way in which an order of cities is not a tour."""
        return list(tour_violations(self, solution))

    def fault_count(self, solution: Solution) -> int:
        """Return the number of violations, with each forbidden edge counted by itself."""
        return super().fault_count(solution) + int(np.isinf(self.legs(solution)).sum())

    def labeled(self, solution: Solution) -> list[Any]:
        """Return the cities' names, in the order of a solution."""
        return self.labels.take(self.known_cities(np.asarray(solution, np.int64)))

    def listing(self, solution: Solution) -> Listing:
        """Return the route, with the way back if it is closed."""
        names = self.labeled(solution)
        return Listing("route", names + names[: self.closed], len(names), " > ")

    def walk(self, solution: Any) -> list[Any]:
        """Return the name of every city passed: the way back too, and a graph's nodes on the way.

        Args:
            solution: A tour, in any form that `as_solution` takes.

        Raises:
            InputError: The solution is not a sequence of known cities, or a graph has no way
                from one of them to the next.
        """
        order = self.as_solution(solution)
        checks.check_tour(order, self.size)
        passed = np.r_[order, order[:1]] if self.closed else order
        if isinstance(self.source, roads.Roads):
            return self.source.walk(passed, self.legs(order))
        return self.labels.take(passed)

    def fingerprint(self) -> str | None:
        """Return a hash of the distances and the fixed edges, or None for an open path."""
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

    @property
    def kind(self) -> str:
        """The kind of distances, in a word or two."""
        matrix = "symmetric matrix" if self.symmetric else "asymmetric matrix"
        return {"EXPLICIT": matrix, "haversine": "great-circle km"}.get(self.rule, self.rule)

    def describe(self) -> str:
        """Return the number of cities, the kind of distances, and whether the path is open."""
        words = ["1 city" if self.size == 1 else f"{self.size:,} cities", self.kind]
        return ", ".join(words if self.closed else [*words, "open path"])

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Some ways of pickling give read-only arrays, for which every kernel would compile anew.
        vars(self).update(state)
        self.metric = self.metric._replace(
            data=np.require(self.metric.data, requirements=["C", "W"])
        )

    def __repr__(self) -> str:
        return f"<TSP{f' {self.name}' if self.name else ''}: {self.describe()}>"


def _city_labels(labels: Iterable[Hashable] | None, size: int, matrix: bool) -> Labels:
    checks.check_size(size, matrix=matrix)
    return labels_for(labels, size, "city", "cities")
