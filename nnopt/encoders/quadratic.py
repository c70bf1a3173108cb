"""QUBO, Ising and max-cut: three ways to write a Hopfield net's energy."""

import numpy as np

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import stored_weights
from nnopt.problems.coefficients import without_diagonal
from nnopt.problems.ising import Ising
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.qubo import QUBO


def encode_qubo(problem: QUBO) -> HopfieldEncoding:
    """W = -(Q + Q') off the diagonal, and the diagonal is the bias, since x^2 = x."""
    sense = -1.0 if problem.maximize else 1.0
    pairs = without_diagonal(problem.q)
    net = HopfieldNet(stored_weights((pairs + pairs.T) * -sense), -sense * problem.q.diagonal())
    return HopfieldEncoding(net, problem.offset, sense)


def encode_ising(problem: Ising) -> HopfieldEncoding:
    """Substitutes s = 2x - 1."""
    pairs = without_diagonal(problem.j)
    pairs = (pairs + pairs.T).astype(float, copy=False)
    net = HopfieldNet(stored_weights(-4 * pairs), 2 * (pairs.sum(axis=1) - problem.h))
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
