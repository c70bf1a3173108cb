"""QUBO, Ising and max-cut: three ways to write a Hopfield net's energy."""

import numpy as np
from scipy import sparse

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import stored_weights
from nnopt.problems.coefficients import Matrix, without_diagonal
from nnopt.problems.ising import Ising
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.qubo import QUBO

_STRIP = 64  # rows whose transposes stay in the cache


def encode_qubo(problem: QUBO) -> HopfieldEncoding:
    """W = -(Q + Q') off the diagonal, and the diagonal is the bias, since x^2 = x."""
    sense = -1.0 if problem.maximize else 1.0
    net = HopfieldNet(stored_weights(_both_ways(problem.q, -sense)), -sense * problem.q.diagonal())
    return HopfieldEncoding(net, problem.offset, sense)


def encode_ising(problem: Ising) -> HopfieldEncoding:
    """Substitutes s = 2x - 1."""
    weights = _both_ways(problem.j, -4.0)
    net = HopfieldNet(stored_weights(weights), 2 * (weights.sum(axis=1) / -4 - problem.h))
    return HopfieldEncoding(
        net,
        offset=problem.objective(np.full(problem.size, -1)),
        read_out=lambda state: 2 * state.astype(np.int64) - 1,
        write_in=lambda spins: spins > 0,
    )


def encode_maxcut(problem: MaxCut) -> HopfieldEncoding:
    """An edge is cut if x + y - 2xy is 1, so neighbours inhibit each other."""
    net = HopfieldNet(stored_weights(-2.0 * problem.adjacency), problem.adjacency.sum(axis=1))
    return HopfieldEncoding(net, scale=-1.0)


def _both_ways(matrix: Matrix, factor: float) -> Matrix:
    """factor (M + M') without its diagonal, as floats."""
    if sparse.issparse(matrix):
        pairs = without_diagonal(matrix)
        return (pairs + pairs.T) * factor
    total = np.empty(matrix.shape)
    for first in range(0, len(matrix), _STRIP):
        rows = slice(first, first + _STRIP)
        np.add(matrix[rows], matrix[:, rows].T, out=total[rows])
        total[rows] *= factor
    np.fill_diagonal(total, 0)
    return total
