"""Repair for the edge encoding: it turns any activations into a single circuit.

1. Edges are taken from the most active down, as long as both their nodes have room.
2. The loose ends of the paths are paired with the nearest others, which leaves only cycles.
3. Cycles are joined by the cheapest exchanges of two edges, as in Karp's patching (1979).

Nothing here shortens a tour that is already whole. Node i has the two ports 2i and 2i + 1, and an
edge is two ports that are each other's mates.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance
from nnopt.geometry.trees import FORCED, Edges, root_of
from nnopt.runtime.arrays import Integers
from nnopt.runtime.jit import helper, inline, kernel

_LOOSE = -1  # The mate of a port that has no edge.
_PAIRS_TRIED = 1_000_000  # Distances in one round of pairing, if the nodes have coordinates.
_MIN_WINDOW = 8  # Later ends in the list that each loose end is compared with, at least.


class _Ports(NamedTuple):
    """The edges chosen so far."""

    mates: Integers
    fixed: NDArray[np.bool_]  # By port: whether its edge must stay.
    parent: NDArray[np.uint32]  # By node: a union-find forest of the paths and cycles.


def joined_circuit(metric: Metric, edges: Edges, ranking: Integers) -> NDArray[np.uint32]:
    """Return a circuit's nodes in order. `ranking` lists the edges to take, fixed ones first."""
    size = metric.size
    nodes = np.arange(size, dtype=np.uint32)
    ports = _Ports(np.full(2 * size, _LOOSE), np.zeros(2 * size, bool), nodes.copy())
    _take_edges(ports, edges, ranking)
    while len(loose := np.flatnonzero(ports.mates == _LOOSE)):
        # Sites are numbered along a curve, so near ones are mostly near in the list.
        window = max(_PAIRS_TRIED // len(loose), _MIN_WINDOW) if metric.has_points else size
        partners, gaps = np.empty_like(loose), np.full(len(loose), np.inf)
        _find_partners(metric, ports, loose, min(window, len(loose) // 2), partners, gaps)
        _pair(ports, loose, partners, np.argsort(gaps, kind="stable"))
    # Join cycles along the given edges. Those may not connect all nodes, so then try each node with
    # the next.
    for tails, heads in ((edges.tails, edges.heads), (nodes[:-1], nodes[1:])):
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
    """Make two ports mates, and unite their components."""
    ports.mates[port], ports.mates[other] = other, port
    ports.parent[_component(ports, port >> 1)] = _component(ports, other >> 1)


@inline
def _component(ports: _Ports, node: int | np.int64) -> np.uint32:
    """Return the root of the path or cycle that holds a node."""
    return root_of(ports.parent, np.uint32(node))


@helper
def _port_distance(metric: Metric, port: int, other: int) -> float:
    """Return the distance between the nodes of two ports."""
    return 0.0 if port >> 1 == other >> 1 else distance(metric, port >> 1, other >> 1)


@kernel
def _take_edges(ports: _Ports, edges: Edges, ranking: Integers) -> None:
    """Link each edge of `ranking` in turn, if both its nodes still have a loose port."""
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
    loose: Integers,
    window: int,
    partners: Integers,
    gaps: NDArray[np.float64],
) -> None:
    """Write each loose port's nearest other to `partners`, and its distance to `gaps`.

    Only ports within `window` places of each other in the cyclic list `loose` are compared.
    """
    for one in range(len(loose)):
        for ahead in range(one + 1, one + window + 1):
            other = ahead if ahead < len(loose) else ahead - len(loose)
            gap = _port_distance(metric, loose[one], loose[other])
            if gap <= gaps[one]:
                gaps[one], partners[one] = gap, loose[other]
            if gap < gaps[other]:
                gaps[other], partners[other] = gap, loose[one]


@kernel
def _pair(ports: _Ports, loose: Integers, partners: Integers, order: Integers) -> None:
    """Link each loose port to its partner, in this order, if both are still loose."""
    for one in order:
        if ports.mates[loose[one]] == _LOOSE and ports.mates[partners[one]] == _LOOSE:
            _link(ports, loose[one], partners[one])


@helper
def _cheapest_exchange(
    metric: Metric, ports: _Ports, tail: np.int64, head: np.int64
) -> tuple[float, int, int]:
    """Return the least cost of joining two cycles by an edge between these nodes, and its ports.

    The edges at those two ports are removed, and their former mates are linked as well. The cost is
    inf if the nodes are on one cycle, or if every exchange would remove a fixed edge.
    """
    best = np.inf, 0, 0
    if _component(ports, tail) == _component(ports, head):
        return best
    for port in range(2 * tail, 2 * tail + 2):
        for other in range(2 * head, 2 * head + 2):
            mate, other_mate = ports.mates[port], ports.mates[other]
            cost = _port_distance(metric, port, other) + _port_distance(metric, mate, other_mate)
            cost -= _port_distance(metric, port, mate) + _port_distance(metric, other, other_mate)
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
    """Write the cost of the cheapest exchange at each pair of nodes to `costs`."""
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
    """Make each exchange in turn, unless earlier ones have raised its cost or joined its cycles."""
    for pair in range(len(costs)):
        tail, head = np.int64(tails[pair]), np.int64(heads[pair])
        cost, port, other = _cheapest_exchange(metric, ports, tail, head)
        if cost <= costs[pair]:
            _link(ports, ports.mates[port], ports.mates[other])
            _link(ports, port, other)


@kernel
def _walk(mates: Integers, circuit: NDArray[np.uint32]) -> None:
    """Write the nodes of the single cycle to `circuit`, in order."""
    port = 0
    for place in range(len(circuit)):
        circuit[place] = port >> 1
        port = mates[port ^ 1]
