"""Bound propagation: what linear rows imply for the bounds of whole-number variables.

A row's other terms are at least their least sum, so each term has only the rest of the row's limit
to itself. Rows wait in a queue, and return to it whenever a bound of one of their variables moves.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import ROUNDING
from nnopt.runtime.jit import helper, kernel

PASSES = 20  # the work limit, in visits to each entry. The bounds are valid wherever it stops.
LEAST_WORK = 100_000  # entries, which a small system may visit in any case


class Tightened(NamedTuple):
    """Bounds that every solution keeps. If `broken` is a row and not -1, there is no solution."""

    low: Floats
    high: Floats
    broken: int


class _System(NamedTuple):
    starts: Integers
    columns: Integers
    weights: Floats
    column_starts: Integers
    column_rows: Integers
    lower: Floats
    upper: Floats
    low: Floats
    high: Floats
    whole: NDArray[np.bool_]
    queue: Integers  # A ring with a place for each row.
    waiting: NDArray[np.bool_]
    ends: Integers  # How many rows have left the queue, and how many have entered it.


def tighten(
    rows: sparse.csr_array, lower: Any, upper: Any, low: Any, high: Any, whole: Any = True
) -> Tightened:
    """Tighten the bounds of whole numbers x with `lower <= rows @ x <= upper`.

    Args:
        rows: a matrix without repeated entries.
        lower: each row's least sum, less any tolerance. It may be infinite, as may the next three.
        upper: each row's greatest sum, plus any tolerance.
        low: each variable's least value, a whole number. It is not changed.
        high: each variable's greatest value.
        whole: False for each variable that may also lie between whole numbers.

    Returns:
        New bounds, and a row that cannot hold within them, if one was found.
    """
    by_column, count = rows.tocsc(), rows.shape[0]
    system = _System(
        rows.indptr.astype(np.int64),
        rows.indices.astype(np.int64),
        rows.data.astype(float),
        by_column.indptr.astype(np.int64),
        by_column.indices.astype(np.int64),
        np.array(lower, dtype=float),
        np.array(upper, dtype=float),
        np.array(low, dtype=float),
        np.array(high, dtype=float),
        np.full(rows.shape[1], whole),
        np.arange(count),
        np.ones(count, np.bool_),
        np.array([0, count]),
    )
    broken = _propagate(system, LEAST_WORK + PASSES * rows.nnz)
    return Tightened(system.low, system.high, broken)


@helper
def _requeue(system: _System, column: int) -> int:
    """Put a variable's rows into the queue, and return the work."""
    first, last = system.column_starts[column], system.column_starts[column + 1]
    for entry in range(first, last):
        row = system.column_rows[entry]
        if not system.waiting[row]:
            system.waiting[row] = True
            system.queue[system.ends[1] % len(system.queue)] = row
            system.ends[1] += 1
    return last - first


@helper
def _apply(system: _System, row: int, sign: float, limit: float) -> int:
    """Tighten by `sign * row @ x <= limit`. Return the work, or -1 if that cannot hold."""
    first, last = system.starts[row], system.starts[row + 1]
    least, size, unbounded = 0.0, abs(limit), 0
    for entry in range(first, last):
        weight, column = sign * system.weights[entry], system.columns[entry]
        end = system.low[column] if weight > 0 else system.high[column]
        if abs(end) < np.inf:
            least += weight * end
            size += abs(weight * end)
        elif weight != 0:
            unbounded += 1
    # The terms of any solution are at most twice this size, so none is cut off by rounding.
    room, work = limit - least + (last - first + 4) * ROUNDING * size, last - first
    if unbounded == 0 and room < 0:
        return -1
    for entry in range(first, last if unbounded < 2 else first):
        weight, column = sign * system.weights[entry], system.columns[entry]
        end = system.low[column] if weight > 0 else system.high[column]
        if weight == 0 or (unbounded == 1 and abs(end) < np.inf):
            continue
        start, steps = 0.0 if unbounded else end, room / abs(weight)
        # A variable that is not whole still gets whole bounds, which cannot creep for ever.
        steps = np.floor(steps) if system.whole[column] else np.floor(steps) + 1
        if weight > 0 and start + steps < system.high[column]:
            system.high[column] = start + steps
            work += _requeue(system, column)
        elif weight < 0 and start - steps > system.low[column]:
            system.low[column] = start - steps
            work += _requeue(system, column)
    return work


@kernel
def _propagate(system: _System, work: int) -> int:
    """Empty the queue, or use up the work. Return a row that cannot hold, or -1."""
    while system.ends[0] < system.ends[1] and work > 0:
        row = system.queue[system.ends[0] % len(system.queue)]
        system.ends[0] += 1
        system.waiting[row] = False
        for sign, limit in ((1.0, system.upper[row]), (-1.0, -system.lower[row])):
            if limit < np.inf:
                spent = _apply(system, row, sign, limit)
                if spent < 0:
                    return row
                work -= spent
    return -1
