"""A Hopfield net's weights: dense, sparse or structured, behind one interface."""

from __future__ import annotations

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.strips import is_symmetric, strips

if TYPE_CHECKING:
    from scipy.sparse import csr_array


MAX_EXPLICIT = 12_000  # neurons in an explicit matrix, which then takes 1.2 GB
_MIN_DENSE_SIZE = 200  # neurons; with fewer, the sparse kernels are as fast


class Weights(ABC):
    """A symmetric matrix W with a zero diagonal, which need not be stored.

    A subclass must define `size`, the number of neurons, and `product`. The other methods have
    defaults that use those two, and are worth overriding where the structure makes them cheap.
    """

    size: int
    stored: int = 0  # the numbers kept in memory, from which solvers estimate their work

    @abstractmethod
    def product(self, states: Any) -> Any:
        """Return W x, for one state of shape (size,), or for a state in each column."""

    def column(self, neuron: int) -> Floats:
        """Return the weights between one neuron and all others."""
        return self.product((np.arange(self.size) == neuron).astype(float))

    def magnitudes(self) -> Floats:
        """Return, for each neuron, the sum of its absolute weights or an upper bound on it."""
        return abs(self.sparse()).sum(axis=1)

    def norms(self) -> Floats:
        """Return, for each neuron, the Euclidean norm of its weights."""
        return np.sqrt(self.sparse().power(2).sum(axis=1))

    def dense(self) -> Floats:
        """Return W as an array.

        Raises:
            InputError: if it would have to be built for more than `MAX_EXPLICIT` neurons.
        """
        check_explicit(self.size)
        return self.product(np.eye(self.size))

    def factored(self) -> tuple[NDArray[Any], float]:
        """Return an array and a factor whose product is W, without a copy if there is one."""
        return self.dense(), 1.0

    def sparse(self) -> csr_array:
        """Return W as a CSR matrix. By default this goes through `dense`, and has its limit."""
        return sparse.csr_array(self.dense())


class DenseWeights(Weights):
    """An array of floats or integers, which is not checked, times a factor.

    They are multiplied out only for `dense`, since a large copy takes longer than a GPU's solve.
    """

    def __init__(self, matrix: NDArray[Any], factor: float = 1.0) -> None:
        self._factored = np.ascontiguousarray(matrix), factor
        self.size, self.stored = len(matrix), matrix.size

    def product(self, states: Any) -> Any:
        matrix, factor = self._factored
        if matrix.dtype != float:
            return factor * _by_strips(matrix, lambda strip: strip @ states)
        return matrix @ states if factor == 1 else factor * (matrix @ states)

    def column(self, neuron: int) -> Floats:
        matrix, factor = self._factored
        return np.multiply(matrix[neuron], factor, dtype=float)

    def magnitudes(self) -> Floats:
        matrix, factor = self._factored
        return abs(factor) * _by_strips(matrix, lambda strip: np.abs(strip).sum(axis=1))

    def norms(self) -> Floats:
        matrix, factor = self._factored
        squares = _by_strips(matrix, lambda strip: np.einsum("ij,ij->i", strip, strip))
        return abs(factor) * np.sqrt(squares)

    def dense(self) -> Floats:
        matrix, factor = self._factored
        if factor != 1 or matrix.dtype != float:
            matrix = np.multiply(matrix, factor, dtype=float)
            self._factored = matrix, 1.0
        return matrix

    def factored(self) -> tuple[NDArray[Any], float]:
        return self._factored

    def sparse(self) -> csr_array:
        return self._sparse

    @functools.cached_property
    def _sparse(self) -> csr_array:
        matrix = self.dense()
        present = matrix != 0
        columns = np.broadcast_to(np.arange(self.size, dtype=np.int32), present.shape)[present]
        starts = np.append(0, np.cumsum(present.sum(axis=1))).astype(np.int32)
        return sparse.csr_array((matrix[present], columns, starts), present.shape)


def _by_strips(matrix: NDArray[Any], of_rows: Callable[[Floats], Floats]) -> Floats:
    parts = (matrix[rows].astype(float, copy=False) for rows in strips(max(len(matrix), 1)))
    return np.concatenate([of_rows(part) for part in parts])


class SparseWeights(Weights):
    """Weights in a CSR matrix with sorted rows, which is not checked."""

    def __init__(self, matrix: Any) -> None:
        self._matrix = sparse.csr_array(matrix, dtype=float)
        self._matrix.sum_duplicates()  # which also sorts the rows
        self.size, self.stored = matrix.shape[0], self._matrix.nnz

    def product(self, states: Any) -> Any:
        return self._matrix @ states

    def dense(self) -> Floats:
        check_explicit(self.size)
        return self._matrix.toarray()

    def sparse(self) -> csr_array:
        return self._matrix


def check_explicit(size: int) -> None:
    """Raise InputError if a dense matrix for this many neurons would be too large."""
    if size > MAX_EXPLICIT:
        raise InputError(f"an explicit matrix holds at most {MAX_EXPLICIT:,} neurons, not {size:,}")


def stored_weights(matrix: Any, factor: float = 1.0) -> Weights:
    """Wrap `factor * matrix` unchecked: dense if it is large and a quarter full, else sparse."""
    size, is_sparse = matrix.shape[0], sparse.issparse(matrix)
    counts = (
        [matrix.nnz] if is_sparse else (np.count_nonzero(matrix[rows]) for rows in strips(size))
    )
    if size >= _MIN_DENSE_SIZE and any(n >= size**2 // 4 for n in itertools.accumulate(counts)):
        return DenseWeights(matrix.toarray() if is_sparse else matrix, factor)
    if is_sparse:
        return SparseWeights(matrix if factor == 1 else factor * matrix)
    return SparseWeights(DenseWeights(matrix, factor).sparse())  # quicker than SciPy's own way


def as_weights(weights: Any) -> Weights:
    """Return a user's array, SciPy sparse matrix or `Weights` as `Weights`.

    Raises:
        InputError: unless a matrix is square, finite and symmetric, with a zero diagonal.
    """
    if isinstance(weights, Weights):
        return weights
    if sparse.issparse(weights):
        matrix = sparse.csr_array(weights, copy=True)
        matrix.data = finite_floats("weights", matrix.data)
    else:
        matrix = finite_floats("weights", weights)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"weights must be a square matrix, not of shape {matrix.shape}")
    if not is_symmetric(matrix):
        raise InputError("weights must be symmetric; (W + W.T) / 2 has the same energy")
    if matrix.diagonal().any():
        raise InputError("weights must have a zero diagonal; give it as the bias, halved")
    return stored_weights(matrix)


def finite_floats(name: str, values: Any) -> Floats:
    """Return a copy of `values` as finite floats, or raise an InputError that uses `name`."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite")
    return array
