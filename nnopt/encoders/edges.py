"""The TSP by edge: a neuron for each candidate edge, and a 2-flop for each city."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.encoders.circuit import Circuit
from nnopt.encoders.joining import joined_circuit
from nnopt.errors import InputError
from nnopt.geometry.pool import Pairs, edges_of
from nnopt.geometry.trees import FORCED, Edges
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import SparseWeights, finite_floats
from nnopt.problems.base import Solution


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
        ends = np.column_stack([tails, heads]).astype(np.int32).ravel()
        members = sparse.csc_array(
            (np.ones(2 * count), ends, np.arange(0, 2 * count + 1, 2, dtype=np.int32)),
            shape=(circuit.metric.size, count),
        )
        self.network = HopfieldNet(
            SparseWeights(sparse.csr_array((count, count))),
            bias,
            Groups(members, 2, 2, strength=np.abs(bias).max(initial=0) or 1.0),
            dict.fromkeys(np.flatnonzero(self._fixed).tolist(), 1),
        )

    def decode(self, state: Any) -> Solution:
        """The tour that bits or activations stand for, repaired if they are not one."""
        return self.circuit.solution_of(self.read_out(state))

    def read_out(self, state: Any) -> NDArray[np.uint32]:
        """That tour, over the circuit's nodes. Of equally active edges the shorter goes first."""
        activations = finite_floats("a state", state)
        if activations.shape != (self.network.size,):
            raise InputError(f"a state must hold {self.network.size:,} values")
        activations[self._fixed] = np.inf
        by_length = np.argsort(self.edges.lengths)
        ranking = by_length[np.argsort(-activations[by_length], kind="stable")]
        return joined_circuit(self.circuit.metric, self.edges, ranking)

    def state_of(self, tour: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """Which neurons stand for edges of a tour over the circuit's nodes."""
        following = np.empty_like(tour)
        following[tour] = np.roll(tour, -1)
        tails, heads, _ = self.edges
        return (following[tails] == heads) | (following[heads] == tails)
