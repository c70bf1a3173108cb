"""Repair for the edge encoding: any activations become one circuit.

Edges are taken from the most active down while their nodes have room, loose ends are paired with
the nearest, and cycles are joined by the cheapest exchange of two edges (Karp, 1979). Nothing
here shortens a tour that is already whole.

Node i has the ports 2i and 2i + 1, and an edge is two ports that are each other's mates.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance
from nnopt.geometry.trees import FORCED, Edges, root_of
from nnopt.runtime.jit import helper, inline, kernel

Numbers = NDArray[np.int64]

_LOOSE = -1
_PAIRS_TRIED = 1_000_000  # in a round of pairing loose ends that have coordinates
_NARROWEST_WINDOW = 8


class _Ports(NamedTuple):
    mates: Numbers
    fixed: NDArray[np.bool_]
    parent: NDArray[np.uint32]  # by node: a union-find forest of the paths and cycles


def joined_circuit(metric: Metric, edges: Edges, ranking: Numbers) -> NDArray[np.uint32]:
    """The circuit that comes of taking the edges in the order of `ranking`, fixed ones first."""
    size = metric.size
    nodes = np.arange(size, dtype=np.uint32)
    ports = _Ports(np.full(2 * size, _LOOSE), np.zeros(2 * size, bool), nodes.copy())
    _take_edges(ports, edges, ranking)
    while len(loose := np.flatnonzero(ports.mates == _LOOSE)):
        # Sites are numbered along a curve, so near ones are mostly near in the list.
        window = max(_PAIRS_TRIED // len(loose), _NARROWEST_WINDOW) if metric.has_points else size
        partners, gaps = np.empty_like(loose), np.full(len(loose), np.inf)
        _find_partners(metric, ports, loose, min(window, len(loose) // 2), partners, gaps)
        _pair(ports, loose, partners, np.argsort(gaps, kind="stable"))
    for tails, heads in (edges[:2], (nodes[:-1], nodes[1:])):  # the edges may be disconnected
        while len(tails):
            costs = np.empty(len(tails))
            _price_exchanges(metric, ports, tails, heads, costs)
            useful = np.flatnonzero(costs < np.inf)
            useful = useful[np.argsort(costs[useful])]
            tails, heads = tails[useful], heads[useful]
            _exchange(metric, ports, tails, heads, costs[useful])
    _walk(ports.mates, nodes)
    return nodes


@helper
def _link(ports: _Ports, port: int, other: int) -> None:
    ports.mates[port], ports.mates[other] = other, port
    ports.parent[_piece(ports, port >> 1)] = _piece(ports, other >> 1)


@inline
def _piece(ports: _Ports, node: int | np.int64) -> np.uint32:
    return root_of(ports.parent, np.uint32(node))


@helper
def _gap(metric: Metric, port: int, other: int) -> float:
    return 0.0 if port >> 1 == other >> 1 else distance(metric, port >> 1, other >> 1)


@kernel
def _take_edges(ports: _Ports, edges: Edges, ranking: Numbers) -> None:
    mates = ports.mates
    for edge in ranking:
        port, other = 2 * np.int64(edges.tails[edge]), 2 * np.int64(edges.heads[edge])
        port, other = port + (mates[port] != _LOOSE), other + (mates[other] != _LOOSE)
        if mates[port] == _LOOSE and mates[other] == _LOOSE:
            _link(ports, port, other)
            ports.fixed[port] = ports.fixed[other] = edges.lengths[edge] == FORCED


@kernel
def _find_partners(
    metric: Metric,
    ports: _Ports,
    loose: Numbers,
    window: int,
    partners: Numbers,
    gaps: NDArray[np.float64],
) -> None:
    for one in range(len(loose)):
        for ahead in range(one + 1, one + window + 1):
            other = ahead if ahead < len(loose) else ahead - len(loose)
            gap = _gap(metric, loose[one], loose[other])
            if gap <= gaps[one]:
                gaps[one], partners[one] = gap, loose[other]
            if gap < gaps[other]:
                gaps[other], partners[other] = gap, loose[one]


@kernel
def _pair(ports: _Ports, loose: Numbers, partners: Numbers, order: Numbers) -> None:
    for one in order:
        if ports.mates[loose[one]] == _LOOSE and ports.mates[partners[one]] == _LOOSE:
            _link(ports, loose[one], partners[one])


@helper
def _cheapest_exchange(
    metric: Metric, ports: _Ports, tail: np.int64, head: np.int64
) -> tuple[float, int, int]:
    """The cost of joining two cycles by an edge between these nodes, and the ports it takes."""
    best = np.inf, 0, 0
    if _piece(ports, tail) == _piece(ports, head):
        return best
    for port in range(2 * tail, 2 * tail + 2):
        for other in range(2 * head, 2 * head + 2):
            mate, other_mate = ports.mates[port], ports.mates[other]
            cost = _gap(metric, port, other) + _gap(metric, mate, other_mate)
            cost -= _gap(metric, port, mate) + _gap(metric, other, other_mate)
            if cost < best[0] and not (ports.fixed[port] or ports.fixed[other]):
                best = cost, port, other
    return best


@kernel
def _price_exchanges(
    metric: Metric,
    ports: _Ports,
    tails: NDArray[np.uint32],
    heads: NDArray[np.uint32],
    costs: NDArray[np.float64],
) -> None:
    for pair in range(len(costs)):
        tail, head = np.int64(tails[pair]), np.int64(heads[pair])
        costs[pair] = _cheapest_exchange(metric, ports, tail, head)[0]


@kernel
def _exchange(
    metric: Metric,
    ports: _Ports,
    tails: NDArray[np.uint32],
    heads: NDArray[np.uint32],
    costs: NDArray[np.float64],
) -> None:
    """Make each exchange that the ones before it have not made dearer."""
    for pair in range(len(costs)):
        tail, head = np.int64(tails[pair]), np.int64(heads[pair])
        cost, port, other = _cheapest_exchange(metric, ports, tail, head)
        if cost <= costs[pair]:
            _link(ports, ports.mates[port], ports.mates[other])
            _link(ports, port, other)


@kernel
def _walk(mates: Numbers, circuit: NDArray[np.uint32]) -> None:
    port = 0
    for place in range(len(circuit)):
        circuit[place] = port >> 1
        port = mates[port ^ 1]
