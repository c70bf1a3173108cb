"""The TSP by edge: a neuron for each candidate edge, and a 2-flop for each city."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.penalties import degree_strength
from nnopt.errors import InputError
from nnopt.geometry.distance import distances
from nnopt.geometry.neighbours import cheapest_edges
from nnopt.geometry.pool import Pairs, edges_of, neighbour_pairs, tour_pairs
from nnopt.geometry.trees import FORCED, Edges
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import SparseWeights, finite_floats
from nnopt.problems.base import Solution
from nnopt.runtime.deferred import sparse
from nnopt.runtime.run import Run
from nnopt.tours import costs
from nnopt.tours.encoders.circuit import Circuit
from nnopt.tours.encoders.joining import joined_circuit

_MOST_PAIRS = 8_000_000  # A neuron takes about 200 bytes.
_FEWEST_PER_NODE = 4  # Candidates that each node keeps, however many nodes there are.
_NEAREST_IN_A_MATRIX = 5  # Near edges that each node of a matrix gets besides.
_ENDS_OFFERED = 20  # Cities at which an open path may end, besides its candidates.


class EdgeEncoding:
    """The net over some `pairs` of a circuit's nodes. Neuron i stands for edge i of `edges`.

    Its bias is the edge's length, negated, so a tour's cost is its length. Fixed edges are clamped
    on, at no cost, and forbidden ones get no neuron.
    """

    def __init__(self, circuit: Circuit, pairs: Pairs) -> None:
        self.circuit = circuit
        tails, heads, lengths = edges_of(circuit.metric, circuit.fixed, pairs)
        allowed = lengths < circuit.metric.barrier
        self.edges = tails, heads, lengths = Edges(tails[allowed], heads[allowed], lengths[allowed])
        count = len(lengths)
        self._fixed = lengths == FORCED
        bias = np.where(self._fixed, 0.0, -lengths)
        members = incidence_of(self.edges, circuit.metric.size)
        self.network = HopfieldNet(
            SparseWeights(sparse.csr_array((count, count))),
            bias,
            Groups(members, 2, 2, strength=degree_strength(bias)),
            dict.fromkeys(np.flatnonzero(self._fixed).tolist(), 1),
        )

    def decode(self, state: Any) -> Solution:
        """Return the tour that bits or activations stand for, repaired if they are not one."""
        return self.circuit.solution_of(self.read_out(state))

    def read_out(self, state: Any) -> NDArray[np.uint32]:
        """Return that tour over the circuit's nodes. Of equally active edges, the shorter wins."""
        activations = finite_floats("a state", state)
        if activations.shape != (self.network.size,):
            raise InputError(f"a state must hold {self.network.size:,} values")
        activations[self._fixed] = np.inf
        # An edge that is off can matter only between two nodes that lack edges.
        (tails, heads, lengths), on = self.edges, activations > 0.5
        lacking = self.network.groups.members @ on < 2
        useful = np.flatnonzero(on | (lacking[tails] & lacking[heads]))
        by_length = useful[np.argsort(lengths[useful])]
        ranking = by_length[np.argsort(-activations[by_length], kind="stable")]
        return joined_circuit(self.circuit.metric, self.edges, ranking)

    def state_of(self, tour: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """Return which neurons stand for edges of a tour over the circuit's nodes."""
        return in_tour(self.edges, tour)


def incidence_of(edges: Edges, nodes: int) -> sparse.csc_array:
    """Return the (nodes, edges) matrix that has a 1 at both ends of each edge."""
    ends = np.column_stack([edges.tails, edges.heads]).astype(np.int32).ravel()
    starts = np.arange(0, len(ends) + 1, 2, dtype=np.int32)
    return sparse.csc_array((np.ones(len(ends)), ends, starts), shape=(nodes, len(edges.tails)))


def in_tour(edges: Edges, tour: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Return which of the edges a closed tour holds."""
    following = np.empty_like(tour)
    following[tour] = np.roll(tour, -1)
    return np.logical_or(
        following[edges.tails] == edges.heads, following[edges.heads] == edges.tails
    )


def neuron_pairs(circuit: Circuit, candidates: NDArray[np.uint32], run: Run) -> Pairs:
    """Return the edges that get a neuron: each node's `candidates`, and a few to spare."""
    size = circuit.metric.size
    if size <= candidates.shape[1] + 1:
        return np.column_stack(np.triu_indices(size, 1))
    pairs = [neighbour_pairs(candidates[:, : max(_MOST_PAIRS // size, _FEWEST_PER_NODE)])]
    if run.budget.left > costs.SPARE_EDGES * size:
        pairs += _spare_pairs(circuit, run)
    return np.concatenate(pairs, dtype=np.uint32, casting="unsafe")


def _spare_pairs(circuit: Circuit, run: Run) -> list[Pairs]:
    """Return the long edges of a triangulation or, in a matrix, near edges and a random cycle.

    The likeliest edges alone may join the clusters only as a tree, which holds no tour.
    """
    metric, sites = circuit.metric, circuit.sites
    if sites is None:
        cities = metric._replace(hub=-1)
        nearest = cheapest_edges(cities, np.zeros(metric.size), _NEAREST_IN_A_MATRIX, run)
        cycle = circuit.nodes_of(np.random.default_rng(0).permutation(len(metric.data)))
        return [] if nearest is None else [neighbour_pairs(nearest), tour_pairs(cycle)]
    if (nearest := sites.neighbours(run)) is None:
        return []
    reach = distances(metric, np.arange(len(nearest)), nearest[:, -1])
    spare = [
        pairs[distances(metric, *pairs.T) > reach[pairs].max(axis=1)]
        for pairs in sites.bridges(run)
    ]
    if metric.hub >= 0:  # A path is likeliest to end where the cities are sparse.
        remote = np.argsort(reach)[-_ENDS_OFFERED:]
        spare.append(np.column_stack([remote, np.full_like(remote, metric.hub)]))
    return spare
