"""Users' coefficients, as arrays, sparse matrices or dicts, checked and given one form."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.runtime.deferred import sparse
from nnopt.runtime.strips import strips
from nnopt.tables.labels import Labels

Matrix = Any  # a square ndarray or csr_array, of int64 or float64

MAX_VARIABLES = 50_000_000  # a few arrays of this length still fit in memory
MAX_INTEGER_TOTAL = 2.0**62  # of the sizes of whole coefficients, so that sums fit an int64
MAX_FLOAT_TOTAL = 1e100  # of the sizes of other coefficients, so that squares fit a float64


def is_dict(value: Any) -> bool:
    """Whether a value is a mapping, other than SciPy's sparse matrix that is built on one."""
    return isinstance(value, Mapping) and not sparse.issparse(value)


def as_numbers(name: str, values: Any) -> NDArray[Any]:
    """Return a copy as int64 or float64, of which no sum can overflow, or refuse it by `name`."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be numbers, in rows of one length") from None
    whole = array.dtype.kind in "biu"
    if array.dtype.kind == "O" and all(isinstance(value, Real) for value in array.flat):
        whole = all(isinstance(value, Integral) for value in array.flat)
    elif array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers")
    extremes = np.array([array.min(initial=0), array.max(initial=0)])
    largest = max(map(abs, extremes.tolist()))
    # A NaN shows in the extremes, except among objects.
    if (
        not whole
        and not np.isfinite((array if array.dtype == object else extremes).astype(float)).all()
    ):
        raise InputError(f"{name} must be finite")
    limit = MAX_INTEGER_TOTAL if whole else MAX_FLOAT_TOTAL
    if largest > limit or (largest * array.size > limit and abs(array.astype(float)).sum() > limit):
        advice = (
            "the integers add up past 2^62; give them as floats" if whole else "scale them down"
        )
        raise InputError(f"{name} are too large: {advice}")
    return array.astype(np.int64 if whole or not array.size else float)


def as_number(name: str, value: Any) -> float:
    """Return one finite number as an int or a float, or refuse it by `name`."""
    if not isinstance(value, Real) or not abs(value) < MAX_FLOAT_TOTAL:  # type: ignore[operator]
        raise InputError(f"{name} must be a finite number, not {value!r}")
    return int(value) if isinstance(value, Integral) else float(value)


def as_matrix(name: str, values: Any) -> Matrix:
    """Return a checked copy of a square matrix, which stays dense or sparse as it came."""
    matrix: Matrix = values if sparse.issparse(values) else as_numbers(name, values)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} must form a square matrix, not shape {matrix.shape}")
    check_size(matrix.shape[0])
    if not sparse.issparse(matrix):
        return matrix
    if matrix.format == "csr" and matrix.has_canonical_format:
        arrays = as_numbers(name, matrix.data), matrix.indices.copy(), matrix.indptr.copy()
        matrix = sparse.csr_array(arrays, matrix.shape)
        matrix.eliminate_zeros()
        return matrix
    entries = matrix.tocoo()
    return from_entries(matrix.shape[0], entries.row, entries.col, as_numbers(name, entries.data))


def from_entries(size: int, rows: Any, columns: Any, values: NDArray[Any]) -> sparse.csr_array:
    """Return a sparse matrix in which repeated entries add up."""
    places = np.asarray(rows, dtype=np.int32), np.asarray(columns, dtype=np.int32)
    matrix = sparse.csr_array((values, places), shape=(size, size))
    matrix.eliminate_zeros()
    return matrix


def check_size(size: int) -> None:
    """Refuse a number of variables before anything of that size is built."""
    if not 0 < size <= MAX_VARIABLES:
        raise InputError(f"a problem has 1 to {MAX_VARIABLES:,} variables, not {size:,}")


def pair_members(name: str, pairs: Mapping[Any, Any]) -> list[Hashable]:
    """Return u0, v0, u1, v1, ... of a dict keyed by pairs (u, v)."""
    for key in pairs:
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(f"{name} must be keyed by pairs (u, v), not by {key!r}")
    return [label for pair in pairs for label in pair]


def ordered_labels(mentions: Iterable[Hashable]) -> list[Hashable]:
    """Return each label once: whole numbers in ascending order, others as they first appear."""
    labels: list[Any] = list(dict.fromkeys(mentions))
    whole = all(issubclass(kind, Integral) for kind in set(map(type, labels)))
    return sorted(labels) if whole else labels


def from_pairs(name: str, pairs: Mapping[Any, Any], labels: Labels) -> sparse.csr_array:
    """Return the matrix of {(u, v): value}."""
    places = labels.positions(pair_members(name, pairs))
    return from_entries(len(labels), places[::2], places[1::2], dict_values(name, pairs))


def dict_values(name: str, mapping: Mapping[Any, Any]) -> NDArray[Any]:
    """Return the values of a dict as checked numbers."""
    values = as_numbers(name, list(mapping.values()))
    if values.ndim != 1:
        raise InputError(f"{name} must be single numbers")
    return values


def without_diagonal(matrix: Matrix) -> Matrix:
    """Return a matrix with a zero diagonal: itself if it has one, or else a copy."""
    diagonal = matrix.diagonal()
    if not diagonal.any():
        return matrix
    if sparse.issparse(matrix):
        return matrix - sparse.diags_array(diagonal, dtype=matrix.dtype, format="csr")
    return matrix - np.diag(diagonal)


def matrix_fingerprint(kind: str, matrix: Matrix) -> str | None:
    """Return a hash of M + M', whatever its storage, or None if that is not whole.

    Catalogued data are all whole. The hash is of the product with a fixed random vector, modulo
    2^64, which takes a single pass.
    """
    probe = np.random.PCG64(0).random_raw(matrix.shape[0]).view(np.int64)
    image, total, whole = np.zeros_like(probe), 0.0, matrix.dtype.kind != "f"
    for rows in [slice(None)] if sparse.issparse(matrix) else strips(len(matrix)):
        part = matrix if sparse.issparse(matrix) else matrix[rows]
        if not whole:  # It may hold halves, as the symmetric form of a whole Q does.
            part = 2 * part
            values = part.data if sparse.issparse(part) else part
            total += np.abs(values).sum()
            if total > MAX_INTEGER_TOTAL or (values != np.rint(values)).any():
                return None
            part = part.astype(np.int64)
        image[rows] += part @ probe
        image += _transposed_product(part, probe[rows])
    image *= 2 if whole else 1
    return hashlib.sha256(kind.encode() + image.astype("<i8").tobytes()).hexdigest()


def _transposed_product(matrix: Matrix, vector: NDArray[Any]) -> NDArray[Any]:
    """Return M'v. NumPy's own product walks an integer matrix by columns, ten times slower."""
    return vector @ matrix if sparse.issparse(matrix) else np.einsum("i,ij->j", vector, matrix)
