"""The inverse of a basis, as a list of row operations, and the solves with it.

A basic variable sits at the position of its pivot row, so nothing is ever permuted. Each later
change of basis adds one dense column in product form, which is undone by forgetting it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import inline

Indices = NDArray[np.uint32]

MOST_UPDATES = 64  # Changes of basis between two factorisations.
LOWER, STEPS, UPDATES = range(3)  # What `Factors.counts` counts.
_NEGLIGIBLE = 1e-13


class Factors(NamedTuple):
    """Step k subtracts `multipliers[k]` times entry `sources[k]` from entry `targets[k]`.

    A solve takes the first `counts[LOWER]` steps, scales, takes the others, and then the updates.
    """

    targets: Indices
    sources: Indices
    multipliers: Floats
    scale: Floats
    updates: Floats  # one row each, to be subtracted in proportion to the replaced entry
    replaced: Indices  # the position that each update gave to another variable
    nonzero: Indices  # scratch: the positions that a unit vector has spread to
    counts: NDArray[np.int64]


def new_factors(rows: int, room: int) -> Factors:
    """Return empty factors for a basis with this many rows, with room for as many steps."""
    targets, sources = np.empty((2, room), np.uint32)
    replaced, nonzero = np.empty((2, MOST_UPDATES + 1), np.uint32)
    scale, updates, counts = np.empty(rows), np.empty((MOST_UPDATES, rows)), np.zeros(3, np.int64)
    return Factors(targets, sources, np.empty(room), scale, updates, replaced, nonzero, counts)


@inline
def solve_columns(factors: Factors, vectors: Floats) -> None:
    """Multiply the inverse by each of three vectors, which costs little more than by one."""
    counts, scale = factors.counts, factors.scale
    _take_steps(factors, vectors, 0, counts[LOWER])
    for which in range(3):
        for row in range(len(scale)):
            vectors[which, row] *= scale[row]
    _take_steps(factors, vectors, counts[LOWER], counts[STEPS])
    for update in range(counts[UPDATES]):
        for which in range(3):
            amount = vectors[which, factors.replaced[update]]
            if abs(amount) > _NEGLIGIBLE:
                vector, column = vectors[which], factors.updates[update]
                for row in range(len(scale)):
                    vector[row] -= amount * column[row]


@inline
def _take_steps(factors: Factors, vectors: Floats, first: int, end: int) -> None:
    for step in range(np.uint64(first), np.uint64(end)):
        target, source, by = factors.targets[step], factors.sources[step], factors.multipliers[step]
        one, two, three = vectors[0, source], vectors[1, source], vectors[2, source]
        vectors[0, target] -= by * one
        vectors[1, target] -= by * two
        vectors[2, target] -= by * three


@inline
def inverse_row(factors: Factors, position: int, sign: float, vector: Floats) -> None:
    """Write a row of the inverse, times `sign`, into `vector`."""
    for row in range(len(vector)):
        vector[row] = 0.0
    # Each update changes one entry, so few are nonzero until the factors are reached.
    nonzero, count = factors.nonzero, 1
    vector[position], nonzero[0] = sign, position
    for update in range(factors.counts[UPDATES] - 1, -1, -1):
        replaced, total, listed = factors.replaced[update], 0.0, False
        for slot in range(count):
            total += factors.updates[update, nonzero[slot]] * vector[nonzero[slot]]
            listed |= nonzero[slot] == replaced
        if total != 0.0:
            vector[replaced] -= total
            nonzero[count] = replaced
            count += not listed
    solve_row(factors, vector)


@inline
def solve_row(factors: Factors, vector: Floats) -> None:
    """Multiply a row vector by the inverse as it was before any update."""
    _take_steps_back(factors, vector, factors.counts[LOWER], factors.counts[STEPS])
    for row in range(len(vector)):
        vector[row] *= factors.scale[row]
    _take_steps_back(factors, vector, 0, factors.counts[LOWER])


@inline
def _take_steps_back(factors: Factors, vector: Floats, first: int, end: int) -> None:
    for back in range(end - first):
        step = np.uint64(end - 1 - back)
        vector[factors.sources[step]] -= factors.multipliers[step] * vector[factors.targets[step]]


@inline
def replace_column(factors: Factors, position: int, column: Floats) -> None:
    """Give a position to the variable whose column, times the inverse, is `column`."""
    update, inverse = factors.counts[UPDATES], 1.0 / column[position]
    stored = factors.updates[update]
    for row in range(len(column)):
        stored[row] = column[row] * inverse
    stored[position] = 1.0 - inverse
    factors.replaced[update] = position
    factors.counts[UPDATES] += 1
