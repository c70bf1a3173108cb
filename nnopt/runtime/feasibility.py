"""The one rule by which a solution meets a row `lower <= weights @ values <= upper`.

The sum may pass a limit by the row's tolerance, plus what a float cannot hold of this solution's
own terms. A whole weight times a whole value is exact, so even a huge one allows nothing. Bounds
play no part.

The evaluator, the nets and the exact searches all ask `judge_row`. Whatever only prunes or steers
may add up plain floats, and then gives away `plain_error` or `drift`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import helper, inline, kernel

ROUNDING = 2.0**-51  # of a term: its weight and its product are each rounded once, with some room
LARGEST_EXACT = 2.0**53  # below which a float holds every whole number
_DRIFT = 1e-13  # of the sizes of its terms: how far a running sum strays in a million changes
_MOST_DRIFT = 1e-4  # of a row's smallest weight, so that a search still feels that weight


class Limits(NamedTuple):
    """All of a model's constraints: lower <= rows @ x <= upper, give or take the tolerance."""

    rows: sparse.csr_array
    lower: Floats
    upper: Floats
    tolerance: Floats


class System(NamedTuple):
    """Rows and their limits, as kernels take them."""

    starts: Integers
    columns: Integers
    weights: Floats
    lower: Floats
    upper: Floats
    tolerance: Floats

    @classmethod
    def of(cls, rows: sparse.csr_array, lower: Any, upper: Any, tolerance: Any) -> System:
        """Return the system of a sparse matrix and three arrays with a number for each row."""
        places = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
        return cls(*places, *(np.array(a, float) for a in (rows.data, lower, upper, tolerance)))


class Judged(NamedTuple):
    """What the rule says of each row."""

    sums: Floats
    residues: Floats  # what each sum lacks, for being one float
    misses: Floats  # how far it lies beyond a limit, or 0 if the row is met


def judge_rows(system: System, values: NDArray[Any]) -> Judged:
    """Apply the rule to every row, given the whole value of each column."""
    judged = Judged(*np.empty((3, len(system.lower))))
    if len(system.lower):
        _judge_rows(system, np.array(values, float), judged)
    return judged


def whole_rows(rows: sparse.csr_array, lower: Floats, upper: Floats) -> NDArray[np.bool_]:
    """Return whether each row's weights and limits are all whole numbers."""
    whole = (lower == np.rint(lower)) & (upper == np.rint(upper))
    fractions = np.flatnonzero(rows.data != np.rint(rows.data))
    whole[np.searchsorted(rows.indptr, fractions, side="right") - 1] = False
    return whole


def weight_range(rows: sparse.csr_array) -> tuple[Floats, Floats]:
    """Return the sizes of each row's smallest and largest weight. An empty row has 1 and 1."""
    filled, sizes = np.diff(rows.indptr) > 0, abs(rows.data)
    smallest, largest = np.ones((2, len(filled)))
    smallest[filled] = np.minimum.reduceat(sizes, rows.indptr[:-1][filled])
    largest[filled] = np.maximum.reduceat(sizes, rows.indptr[:-1][filled])
    return smallest, largest


def plain_error(rows: sparse.csr_array, lower: Floats, upper: Floats, reach: Any) -> Floats:
    """Return how far a plain sum of each row may be from what the rule accepts, beyond its
    tolerance, while no value is larger than its `reach`. It is 0 where sums are exact."""
    sizes = abs(rows) @ reach
    exact = whole_rows(rows, lower, upper) & (sizes < LARGEST_EXACT)
    return np.where(exact, 0.0, (np.diff(rows.indptr) + 4) * ROUNDING * sizes)


def drift(rows: sparse.csr_array, lower: Floats, upper: Floats, values: Any) -> Floats:
    """Return what a search adds to each tolerance, while it keeps running sums near `values`."""
    whole = whole_rows(rows, lower, upper)
    if whole.all():
        return np.zeros(len(whole))
    sizes = abs(rows) @ np.maximum(abs(values), 1)
    return ~whole * np.minimum(_DRIFT * sizes, _MOST_DRIFT * weight_range(rows)[0])


@inline
def add_exactly(total: float, residue: float, term: float) -> tuple[float, float]:
    """Add to a sum that is held in two floats, by Knuth's two-sum."""
    rough = total + term
    taken = rough - total
    residue += (total - (rough - taken)) + (term - taken)
    total = rough + residue
    return total, residue - (total - rough)


@helper
def judge_row(system: System, row: int, values: NDArray[Any]) -> tuple[float, float, float]:
    """Return a row's entry in each part of `Judged`."""
    total = residue = inexact = 0.0
    for entry in range(system.starts[row], system.starts[row + 1]):
        weight = system.weights[entry]
        term = weight * values[system.columns[entry]]
        if term != 0:
            total, residue = add_exactly(total, residue, term)
            if weight != np.rint(weight) or abs(term) > LARGEST_EXACT:
                inexact += abs(term)
    below, above = (system.lower[row] - total) - residue, (total - system.upper[row]) + residue
    miss, limit = (below, system.lower[row]) if below > above else (above, system.upper[row])
    if limit != np.rint(limit) or abs(limit) > LARGEST_EXACT:
        inexact += abs(limit)
    return total, residue, miss if miss > system.tolerance[row] + ROUNDING * inexact else 0.0


@kernel
def _judge_rows(system: System, values: Floats, judged: Judged) -> None:
    for row in range(len(system.lower)):
        judged.sums[row], judged.residues[row], judged.misses[row] = judge_row(system, row, values)
