"""Users' coefficients, as arrays, sparse matrices or dicts, checked and given one form."""

import hashlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.errors import InputError

Matrix = Any  # a square ndarray or csr_array, of int64 or float64

MAX_VARIABLES = 50_000_000
_MAX_INTEGER_TOTAL = 2.0**62
_MAX_FLOAT_TOTAL = 1e100


def as_numbers(name: str, values: Any) -> NDArray[Any]:
    """A copy as int64 or float64, of which no sum can overflow."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be numbers, in rows of one length") from None
    whole = array.dtype.kind in "biu"
    if array.dtype.kind == "O" and all(isinstance(value, Real) for value in array.flat):
        whole = all(isinstance(value, Integral) for value in array.flat)
    elif array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers")
    largest = max(map(abs, np.array([array.min(initial=0), array.max(initial=0)]).tolist()))
    if not whole and not np.isfinite(array.astype(float, copy=False)).all():
        raise InputError(f"{name} must be finite")
    limit = _MAX_INTEGER_TOTAL if whole else _MAX_FLOAT_TOTAL
    if largest > limit or (largest * array.size > limit and abs(array.astype(float)).sum() > limit):
        advice = (
            "the integers add up past 2^62; give them as floats" if whole else "scale them down"
        )
        raise InputError(f"{name} are too large: {advice}")
    return array.astype(np.int64 if whole or not array.size else float)


def as_number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not abs(value) < _MAX_FLOAT_TOTAL:  # type: ignore[operator]
        raise InputError(f"{name} must be a finite number, not {value!r}")
    return int(value) if isinstance(value, Integral) else float(value)


def as_matrix(name: str, values: Any) -> Matrix:
    """A square matrix, which stays dense or sparse as it came."""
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
    """A sparse matrix in which repeated entries add up."""
    places = np.asarray(rows, dtype=np.int32), np.asarray(columns, dtype=np.int32)
    matrix = sparse.csr_array((values, places), shape=(size, size))
    matrix.eliminate_zeros()
    return matrix


def check_size(size: int) -> None:
    if not 0 < size <= MAX_VARIABLES:
        raise InputError(f"a problem has 1 to {MAX_VARIABLES:,} variables, not {size:,}")


def pair_members(name: str, pairs: Mapping[Any, Any]) -> list[Hashable]:
    """u0, v0, u1, v1, ... of a dict keyed by pairs (u, v)."""
    for key in pairs:
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(f"{name} must be keyed by pairs (u, v), not by {key!r}")
    return [label for pair in pairs for label in pair]


def ordered_labels(mentions: Iterable[Hashable]) -> list[Hashable]:
    """Each label once: whole numbers in ascending order, others as they first appear."""
    labels: list[Any] = list(dict.fromkeys(mentions))
    whole = all(issubclass(kind, Integral) for kind in set(map(type, labels)))
    return sorted(labels) if whole else labels


def from_pairs(name: str, pairs: Mapping[Any, Any], labels: Sequence[Hashable]) -> sparse.csr_array:
    """The matrix of {(u, v): value}."""
    places = positions(pair_members(name, pairs), index_of(labels))
    return from_entries(len(labels), places[::2], places[1::2], dict_values(name, pairs))


def dict_values(name: str, mapping: Mapping[Any, Any]) -> NDArray[Any]:
    values = as_numbers(name, list(mapping.values()))
    if values.ndim != 1:
        raise InputError(f"{name} must be single numbers")
    return values


def index_of(labels: Sequence[Hashable]) -> dict[Hashable, int]:
    return dict(zip(labels, range(len(labels)), strict=True))


def positions(labels: Iterable[Hashable], index: Mapping[Hashable, int]) -> NDArray[np.int64]:
    try:
        return np.fromiter(map(index.__getitem__, labels), np.int64)
    except KeyError as error:
        raise InputError(f"there is no variable {error.args[0]!r}") from None
    except TypeError:
        raise InputError(f"expected a list of variables, not {labels!r:.60}") from None


def without_diagonal(matrix: Matrix) -> Matrix:
    diagonal = matrix.diagonal()
    if not diagonal.any():
        return matrix
    if sparse.issparse(matrix):
        return matrix - sparse.diags_array(diagonal, dtype=matrix.dtype, format="csr")
    return matrix - np.diag(diagonal)


def matrix_fingerprint(kind: str, matrix: Matrix) -> str | None:
    """A hash of M + M', whatever its storage; None unless it is whole, as catalogued data are.

    It hashes the product with a fixed random vector, modulo 2^64, which takes a single pass.
    """
    if matrix.dtype.kind == "f":
        values = matrix.data if sparse.issparse(matrix) else matrix
        # A symmetric Q holds halves. Other floats mostly show in the first few.
        for part in values.flat[:1000], values:
            if (2 * part != np.rint(2 * part)).any():
                return None
        if np.abs(values).sum() > _MAX_INTEGER_TOTAL / 2:
            return None
        matrix, factor = (2 * matrix).astype(np.int64), 1
    else:
        factor = 2
    probe = np.random.PCG64(0).random_raw(matrix.shape[0]).view(np.int64)
    image = factor * (matrix @ probe + _transposed_product(matrix, probe))
    return hashlib.sha256(kind.encode() + image.astype("<i8").tobytes()).hexdigest()


def _transposed_product(matrix: Matrix, vector: NDArray[Any]) -> NDArray[Any]:
    """NumPy's own product walks a dense integer matrix by columns, which is ten times slower."""
    return vector @ matrix if sparse.issparse(matrix) else np.einsum("i,ij->j", vector, matrix)
