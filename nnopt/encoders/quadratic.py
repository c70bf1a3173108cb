"""QUBO, Ising and max-cut: three ways to write a Hopfield net's energy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.narrowing import narrowed, widened
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import stored_weights
from nnopt.problems.coefficients import Matrix, without_diagonal
from nnopt.problems.ising import Ising
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.qubo import QUBO
from nnopt.runtime.deferred import sparse
from nnopt.runtime.strips import strips

_SMALL_MATRIX = 128  # Rows. Up to here, dense sums take less time than setting up sparse ones.


def encode_qubo(problem: QUBO, constrained: bool = False, narrow: bool = True) -> HopfieldEncoding:
    """W = -(Q + Q') off the diagonal, and the diagonal is the bias, since x^2 = x.

    If it is the goal of a `constrained` model, no cost can be assumed to be avoidable. If the
    caller will add to the energy, it must not `narrow` huge coefficients.
    """
    sense = -1 if problem.maximize else 1
    avoidable_sign = 0 if constrained else sense
    narrowing = narrowed(_entries(problem.q), None, avoidable_sign) if narrow else None
    q = problem.q if narrowing is None else _with_entries(problem.q, narrowing.values)
    net = HopfieldNet(stored_weights(_both_ways(q, -float(sense))), -float(sense) * q.diagonal())
    return widened(HopfieldEncoding(net, problem.offset, sense), narrowing, problem.offset)


def encode_ising(problem: Ising) -> HopfieldEncoding:
    """Substitute s = 2x - 1 for each spin."""
    h, j = problem.h, problem.j
    if narrowing := narrowed(np.append(h, _entries(j))):
        h, j = narrowing.values[: len(h)], _with_entries(j, narrowing.values[len(h) :])
    weights = _both_ways(j, -4.0)
    encoding = HopfieldEncoding(
        HopfieldNet(stored_weights(weights), 2 * (weights.sum(axis=1) / -4 - h)),
        offset=(j.sum() - h.sum()).item() + problem.offset,
        read_out=lambda state: 2 * state.astype(np.int64) - 1,
        write_in=lambda spins: spins > 0,
    )
    return widened(encoding, narrowing, problem.offset)


def encode_maxcut(problem: MaxCut) -> HopfieldEncoding:
    """An edge is cut if x + y - 2xy is 1, so neighbours inhibit each other."""
    graph = problem.adjacency
    if narrowing := narrowed(_entries(graph)):
        graph = _with_entries(graph, narrowing.values)
    net = HopfieldNet(stored_weights(graph, -2.0), graph.sum(axis=1))
    return widened(HopfieldEncoding(net, scale=-1.0), narrowing, 0.0)


def _entries(matrix: Matrix) -> NDArray[Any]:
    return matrix.data if sparse.issparse(matrix) else matrix.ravel()


def _with_entries(matrix: Matrix, entries: NDArray[Any]) -> Matrix:
    if sparse.issparse(matrix):
        return sparse.csr_array((entries, matrix.indices, matrix.indptr), matrix.shape)
    return entries.reshape(matrix.shape)


def _both_ways(matrix: Matrix, factor: float) -> Matrix:
    """Return factor (M + M') without its diagonal, as floats."""
    if sparse.issparse(matrix) and matrix.shape[0] <= _SMALL_MATRIX:
        matrix = matrix.toarray()
    if sparse.issparse(matrix):
        pairs = without_diagonal(matrix)
        return (pairs + pairs.T) * factor
    total = np.empty(matrix.shape)
    for rows in strips(len(matrix)):
        np.add(matrix[rows], matrix[:, rows].T, out=total[rows])
        total[rows] *= factor
    np.fill_diagonal(total, 0)
    return total
