"""Passes over a large dense matrix in parts that stay in the cache, without a copy of the whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np

STRIP_ROWS = 64
_TILE = 256  # rows and columns; a transposed part any larger would be read from memory many times


def strips(size: int, rows: int = STRIP_ROWS) -> Iterator[slice]:
    """Yield slices of this many rows that cover `size` of them."""
    return (slice(first, first + rows) for first in range(0, size, rows))


def is_symmetric(matrix: Any) -> bool:
    """Whether a square array or SciPy sparse matrix equals its transpose exactly."""
    if not isinstance(matrix, np.ndarray):
        return not (matrix != matrix.T).nnz
    return all(
        np.array_equal(matrix[rows, columns], matrix[columns, rows].T)
        for rows in strips(len(matrix), _TILE)
        for columns in strips(rows.stop, _TILE)
    )
