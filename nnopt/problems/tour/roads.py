"""A networkx graph as distances between the nodes that a tour visits."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.geometry.shortest_paths import Arcs, PathFinder
from nnopt.problems.tour.checks import check_size
from nnopt.problems.tour.graph_edges import GraphEdges, graph_edges
from nnopt.runtime.deferred import sparse
from nnopt.tables.labels import Labels

MAX_GRAPH_NODES = 50_000_000  # with their arcs, they must be countable in 32 bits
# The ways in which osmnx and pyproj name longitude and latitude as a graph's "crs".
_DEGREES = re.compile(r"(?i)epsg:4326$|crs:?84$|^wgs ?84$|\+proj=(longlat|latlong)")


@dataclass(frozen=True)
class Roads:
    """The graph along which a tour's legs run."""

    nodes: Labels
    arcs: Arcs
    stops: NDArray[np.int64]  # by city: its position among the nodes

    def walk(self, cities: NDArray[np.int64], legs: NDArray[np.float64]) -> list[Any]:
        """Return every node on the shortest way through some cities, given the legs' lengths."""
        finder, stops = PathFinder(self.arcs), self.stops[cities].tolist()
        if np.isinf(legs).any():
            origin, destination = map(self.nodes.show, stops[np.isinf(legs).argmax() :][:2])
            raise InputError(f"no way leads from {origin} to {destination}")
        passed = stops[:1]
        for stop in stops[1:]:
            passed += finder.path(passed[-1], stop)
        return self.nodes.take(np.array(passed, np.int64))


class GraphDistances(NamedTuple):
    """The distances between the nodes that a tour visits."""

    matrix: NDArray[Any]
    names: list[Any]
    roads: Roads | None  # None if each leg is one edge
    reading: str


def graph_distances(
    graph: Any, weight: Any, chosen: Iterable[Hashable] | None, closed: bool
) -> GraphDistances:
    """Return a complete graph's own weights, or else the shortest paths between `chosen` nodes."""
    nodes, stops = _graph_nodes(graph, chosen)
    edges = graph_edges(graph, nodes, weight)
    matrix = _complete_matrix(edges, len(nodes)) if chosen is None else None
    if matrix is not None:
        return GraphDistances(matrix, nodes.take(stops), None, edges.measure)
    matrix, roads = _shortest_paths(edges, nodes, stops, closed)
    reading = f"shortest paths among {len(nodes):,} nodes, by {edges.measure}"
    return GraphDistances(matrix, nodes.take(stops), roads, reading)


def check_ends(graph: Any, visited: list[Any], start: Any, end: Any) -> None:
    """Refuse a start or an end that is in the graph, but not among the nodes to visit."""
    for which, node in ("start", start), ("end", end):
        if node in graph and node not in visited:
            raise InputError(f"the {which} {node!r} is not among nodes=; add it there")


def _graph_nodes(graph: Any, chosen: Iterable[Hashable] | None) -> tuple[Labels, NDArray[np.int64]]:
    """Return a graph's nodes, and the positions among them of the `chosen`, by default all.

    Nodes keep the graph's order, except that nodes 0 to n - 1 are their own positions.
    """
    if not hasattr(graph, "is_directed") or not hasattr(graph, "nodes"):
        raise InputError(f"expected a networkx graph, not {type(graph).__name__}")
    if chosen is None:
        check_size(len(graph), matrix=True, advice="; choose some with nodes=")
    elif len(graph) > MAX_GRAPH_NODES:
        raise InputError(f"{len(graph):,} nodes are too many: the limit is {MAX_GRAPH_NODES:,}")
    numbers = range(len(graph))
    nodes = Labels(numbers if all(number in graph for number in numbers) else graph, noun="node")
    if chosen is None:
        return nodes, np.arange(len(nodes))
    stops = nodes.positions(chosen)
    check_size(len(stops), matrix=True)
    stop, count = Counter(stops.tolist()).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"the node {nodes.show(stop)} is in nodes= {count} times; "
            "list each once, as list(dict.fromkeys(nodes)) does"
        )
    return nodes, stops


def _complete_matrix(edges: GraphEdges, size: int) -> NDArray[Any] | None:
    """Return a complete graph's own weights as a matrix, or None if some pair has no edge."""
    if len(edges.lengths) < size * (size - 1):
        return None
    matrix = np.zeros((size, size))
    matrix[edges.tails, edges.heads] = edges.lengths
    return _exact_if(edges.whole, matrix)


def _shortest_paths(
    edges: GraphEdges, nodes: Labels, stops: NDArray[np.int64], closed: bool
) -> tuple[NDArray[Any], Roads]:
    """Return the lengths of the shortest paths between the stops, and the roads behind them.

    Raises:
        InputError: An edge is negative, or the stops are not connected.
    """
    negative = np.flatnonzero(edges.lengths < 0)
    if len(negative):
        tail, head = nodes.show(edges.tails[negative[0]]), nodes.show(edges.heads[negative[0]])
        raise InputError(
            f"the edge {tail} to {head} has a negative weight, which shortest paths do not allow"
        )
    is_open = np.isfinite(edges.lengths)
    starts = np.searchsorted(edges.tails[is_open], np.arange(len(nodes) + 1))
    arcs = Arcs(
        starts.astype(np.uint32), edges.heads[is_open].astype(np.uint32), edges.lengths[is_open]
    )
    graph = sparse.csr_array((arcs.lengths, edges.heads[is_open], starts), (len(nodes),) * 2)
    _check_connected(graph, nodes, stops, closed)
    finder, matrix = PathFinder(arcs), np.zeros((len(stops), len(stops)))
    two_way = _is_two_way(graph)
    for city, stop in enumerate(stops):
        if two_way:  # searching both directions would double the work, and round differently
            matrix[city, city:] = matrix[city:, city] = finder.lengths(stop, stops[city:])
        else:
            matrix[city] = finder.lengths(stop, stops)
    return _exact_if(edges.whole, matrix), Roads(nodes, arcs, stops)


def _check_connected(
    graph: sparse.csr_array, nodes: Labels, stops: NDArray[np.int64], closed: bool
) -> None:
    from scipy.sparse.csgraph import connected_components

    piece_of = connected_components(graph, connection="strong" if closed else "weak")[1][stops]
    in_main_piece = piece_of == np.bincount(piece_of).argmax()
    if not in_main_piece.all():
        inside, outside = stops[in_main_piece.argmax()], stops[in_main_piece.argmin()]
        raise InputError(
            f"the graph is not connected: no way leads from {nodes.show(inside)} to "
            f"{nodes.show(outside)} and back"
        )


def _is_two_way(graph: sparse.csr_array) -> bool:
    """Whether every arc has an opposite of the same length. A stored zero is an arc too."""
    opposite = graph.T.tocsr()
    parts = "indptr", "indices", "data"
    return all(np.array_equal(getattr(graph, part), getattr(opposite, part)) for part in parts)


def _exact_if(whole: bool, matrix: NDArray[np.float64]) -> NDArray[Any]:
    """Return whole lengths as integers, for which `TSP` checks that every tour adds up exactly."""
    fits = whole and np.abs(matrix).max() < 2**62
    return matrix.astype(np.int64) if fits else matrix


def node_points(graph: Any, names: Iterable[Hashable]) -> tuple[NDArray[np.float64], bool] | None:
    """Return the nodes' attributes x and y, or None unless all these nodes have them.

    If the graph's "crs" says that they are degrees, as osmnx's does, the points are latitude and
    longitude, and the flag that comes with them is True.
    """
    places = [(graph.nodes[name].get("x"), graph.nodes[name].get("y")) for name in names]
    if not all(isinstance(value, Real) for place in places for value in place):
        return None
    points = np.array(places, np.float64)
    if not np.isfinite(points).all():
        return None
    geographic = _DEGREES.search(str(graph.graph.get("crs"))) and (abs(points) <= [360, 90]).all()
    return (points[:, ::-1].copy(), True) if geographic else (points, False)
