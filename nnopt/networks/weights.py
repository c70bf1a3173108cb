"""A Hopfield net's weights: dense, sparse or structured, behind one interface."""

import functools
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from nnopt.errors import InputError

Floats = NDArray[np.float64]

MAX_EXPLICIT = 12_000  # neurons in an explicit matrix, which then takes 1.2 GB
_SMALLEST_DENSE = 200  # below this, the sparse kernels are as fast


class Weights(ABC):
    """A symmetric matrix with a zero diagonal.

    Structured weights need only `size` and `product`. The other methods fall back on those, and
    are worth overriding where the structure gives them cheaply.
    """

    size: int
    stored: int = 0  # the numbers kept in memory, from which solvers estimate their work

    @abstractmethod
    def product(self, states: Any) -> Any:
        """W x, for one state of shape (size,) or for one in each column."""

    def column(self, neuron: int) -> Floats:
        """The weights between one neuron and all others."""
        return self.product((np.arange(self.size) == neuron).astype(float))

    def magnitudes(self) -> Floats:
        """For each neuron, the sum of the sizes of its weights, or a bound above it."""
        return abs(self.sparse()).sum(axis=1)

    def norms(self) -> Floats:
        """For each neuron, the Euclidean norm of its weights."""
        return np.sqrt(self.sparse().power(2).sum(axis=1))

    def dense(self) -> Floats:
        check_explicit(self.size)
        return self.product(np.eye(self.size))

    def sparse(self) -> csr_array:
        return csr_array(self.dense())


class DenseWeights(Weights):
    def __init__(self, matrix: Floats) -> None:
        self._matrix = np.ascontiguousarray(matrix, dtype=float)
        self.size, self.stored = len(matrix), matrix.size

    def product(self, states: Any) -> Any:
        return self._matrix @ states

    def column(self, neuron: int) -> Floats:
        return self._matrix[neuron]

    def magnitudes(self) -> Floats:
        return np.array([np.abs(row).sum() for row in self._matrix])

    def norms(self) -> Floats:
        return np.sqrt(np.einsum("ij,ij->i", self._matrix, self._matrix))

    def dense(self) -> Floats:
        return self._matrix

    def sparse(self) -> csr_array:
        return self._sparse

    @functools.cached_property
    def _sparse(self) -> csr_array:
        present = self._matrix != 0
        columns = np.broadcast_to(np.arange(self.size, dtype=np.int32), present.shape)[present]
        starts = np.append(0, np.cumsum(present.sum(axis=1))).astype(np.int32)
        return csr_array((self._matrix[present], columns, starts), present.shape)


class SparseWeights(Weights):
    def __init__(self, matrix: Any) -> None:
        self._matrix = csr_array(matrix, dtype=float)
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
    if size > MAX_EXPLICIT:
        raise InputError(f"an explicit matrix holds at most {MAX_EXPLICIT:,} neurons, not {size:,}")


def stored_weights(matrix: Any) -> Weights:
    """A matrix known to be symmetric with a zero diagonal, in the form that suits it."""
    stored = matrix.nnz if issparse(matrix) else np.count_nonzero(matrix)
    if matrix.shape[0] < _SMALLEST_DENSE or stored < matrix.shape[0] ** 2 // 4:
        return SparseWeights(matrix)
    return DenseWeights(matrix.toarray() if issparse(matrix) else matrix)


def as_weights(weights: Any) -> Weights:
    """A user's array, SciPy sparse matrix or `Weights`, checked."""
    if isinstance(weights, Weights):
        return weights
    if issparse(weights):
        matrix = csr_array(weights, copy=True)
        matrix.data = finite_floats("weights", matrix.data)
    else:
        matrix = finite_floats("weights", weights)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"weights must be a square matrix, not of shape {matrix.shape}")
    if (matrix != matrix.T).sum():
        raise InputError("weights must be symmetric; (W + W.T) / 2 has the same energy")
    if matrix.diagonal().any():
        raise InputError("weights must have a zero diagonal; give it as the bias, halved")
    return stored_weights(matrix)


def finite_floats(name: str, values: Any) -> Floats:
    """A copy of `values` as floats, or a refusal by `name`."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite")
    return array
