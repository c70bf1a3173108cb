"""The dual simplex method's pivots: steepest edge (Forrest and Goldfarb), with bound flipping.

The program is to minimise `cost @ x` with `rows @ x == 0`, where each row has a slack variable
and every variable has two finite bounds. So any basis is dual feasible once each nonbasic variable
is at the right bound, and there is no first phase.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats, signed
from nnopt.runtime.jit import inline, kernel
from nnopt.tours.proofs.simplex.elimination import Sparse
from nnopt.tours.proofs.simplex.factors import (
    UPDATES,
    Factors,
    Indices,
    inverse_row,
    replace_column,
    solve_columns,
    solve_row,
)

OPTIMAL, CUT_OFF, INFEASIBLE, UNFINISHED = range(4)

_FEASIBLE = 1e-8  # By how much a variable may pass its bound.
_LEAST_PIVOT = 1e-7
_DISAGREEMENT = 1e-7  # Between a pivot's values by row and by column, which calls for new factors.
_LEAST_WEIGHT = 1e-3
_SHIFTED = 100  # Tolerances. A reduced cost that is wrong by less moves the cost, not the variable.
_DOUBTFUL = 1e-5  # An infeasibility that may be only the updates' rounding.
_CUTOFF_PIVOTS = 8  # Between two looks at the objective.


class Variables(NamedTuple):
    """The state of the method, by variable."""

    cost: Floats
    low: Floats
    high: Floats
    value: Floats
    reduced: Floats
    side: Floats  # 1 if it is nonbasic and may rise, -1 if it may fall, and else 0
    weight: Floats  # the squared length of a basic variable's row of the inverse; 0 if unknown


class Scratch(NamedTuple):
    """What one pivot works out."""

    inverse: Floats  # the leaving variable's row of the inverse
    row: Floats  # that times the matrix
    vectors: Floats  # the entering column, `inverse`, and the flipped columns, for one solve
    candidates: Indices


@kernel(fastmath={"contract"})
def refresh(
    rows: Sparse,
    basic: NDArray[np.bool_],
    heads: Indices,
    state: Variables,
    factors: Factors,
    scratch: Scratch,
    tolerance: float,
) -> None:
    """Compute the whole state from new factors. `tolerance` is that on reduced costs."""
    cost, low, high, value, reduced, side, weight = state
    duals, vectors = scratch.inverse, scratch.vectors
    for position in range(len(heads)):
        duals[position] = cost[heads[position]]
    solve_row(factors, duals)
    _times_matrix(duals, rows, scratch.row)
    for variable in range(len(cost)):
        price = cost[variable] - scratch.row[variable]
        way = 1.0 if 2 * value[variable] <= low[variable] + high[variable] else -1.0
        if basic[variable] or low[variable] == high[variable]:
            way = 0.0
        elif way * price < -_SHIFTED * tolerance:
            way = -way
        elif way * price < 0:
            cost[variable], price = scratch.row[variable], 0.0
        side[variable], reduced[variable] = way, price
        value[variable] = 0.0 if basic[variable] else high[variable] if way < 0 else low[variable]
    for row in range(len(heads)):
        total = 0.0
        for entry in range(rows.start[row], rows.start[row + 1]):
            total += rows.value[entry] * value[rows.indices[entry]]
        vectors[0, row], vectors[1, row], vectors[2, row] = -total, 0.0, 0.0
    solve_columns(factors, vectors)
    for position in range(len(heads)):
        value[heads[position]] = vectors[0, position]
        if weight[heads[position]] == 0:
            inverse_row(factors, position, 1.0, duals)
            weight[heads[position]] = _dot(duals, duals)


@kernel(fastmath={"contract", "reassoc"})
def pivot(
    rows: Sparse,
    columns: Sparse,
    heads: Indices,
    state: Variables,
    factors: Factors,
    scratch: Scratch,
    tolerance: float,
    cutoff: float,
    most: int,
) -> tuple[int, int]:
    """Pivot at most `most` times, until the objective passes `cutoff`. Return a status and a count.

    If it is INFEASIBLE, the reduced costs have moved along a ray far enough to pass the cutoff.
    """
    cost, low, high, value, reduced, side, weight = state
    inverse, row, vectors, candidates = scratch
    column, steepness, flipped = vectors[0], vectors[1], vectors[2]
    for count in range(most):
        position = _leaving(heads, state)
        if (position < 0 or count % _CUTOFF_PIVOTS == 0) and _dot(cost, value) > cutoff:
            return CUT_OFF, count
        if position < 0:
            return OPTIMAL, count
        leaving = heads[position]
        sign = 1.0 if value[leaving] > high[leaving] else -1.0
        bound = high[leaving] if sign > 0 else low[leaving]
        inverse_row(factors, position, sign, inverse)
        _times_matrix(inverse, rows, row)
        excess = abs(value[leaving] - bound)
        entering, flips, slope, step = _entering(state, row, candidates, excess, tolerance)
        if entering < 0:
            if factors.counts[UPDATES] and slope < _DOUBTFUL:
                return UNFINISHED, count  # New factors will tell whether this is only rounding.
            step += 2 * (abs(cutoff - _dot(cost, value)) + 1) / slope
            _subtract(reduced, step, row)
            return INFEASIBLE, count

        for at in range(len(heads)):
            column[at], steepness[at], flipped[at] = 0.0, sign * inverse[at], 0.0
        _add_column(columns, entering, 1.0, column)
        for variable in candidates[:flips]:
            _add_column(
                columns, variable, side[variable] * (high[variable] - low[variable]), flipped
            )
        solve_columns(factors, vectors)
        size = column[position]
        if abs(size - sign * row[entering]) > _DISAGREEMENT * abs(size) and factors.counts[UPDATES]:
            return UNFINISHED, count

        if step < 0:  # Harris's test let its reduced cost be slightly wrong.
            cost[entering] -= reduced[entering]
        else:
            _subtract(reduced, step, row)
        for variable in candidates[:flips]:
            value[variable] = high[variable] if side[variable] > 0 else low[variable]
            side[variable] = -side[variable]
        move, length = (value[leaving] - flipped[position] - bound) / size, _dot(inverse, inverse)
        for at in range(len(heads)):
            variable, ratio = heads[at], column[at] / size
            value[variable] -= flipped[at] + move * column[at]
            changed = weight[variable] + ratio * (ratio * length - 2 * steepness[at])
            weight[variable] = max(changed, _LEAST_WEIGHT)
        value[leaving], side[leaving] = bound, -sign * (low[leaving] < high[leaving])
        value[entering] += move
        reduced[entering], side[entering], weight[entering] = 0.0, 0.0, length / size**2
        heads[position] = entering
        replace_column(factors, position, column)
    return UNFINISHED, most


@inline
def _leaving(heads: Indices, state: Variables) -> int:
    """Return the position whose variable is furthest out of bounds for its weight, or -1."""
    best, score = -1, 0.0
    for position in range(len(heads)):
        variable = heads[position]
        value = state.value[variable]
        excess = max(state.low[variable] - value, value - state.high[variable])
        if (excess > _FEASIBLE) & (excess * excess > score * state.weight[variable]):
            best, score = position, excess * excess / state.weight[variable]
    return best


@inline
def _entering(
    state: Variables, row: Floats, candidates: Indices, slope: float, tolerance: float
) -> tuple[int, int, float, float]:
    """Pass groups of nearly tied breakpoints while the dual objective still rises.

    Returns the last group's variable with the largest pivot, or -1 if the objective rises for ever;
    how many variables were passed, which `candidates` then begins with; the slope; and the step.
    """
    side, reduced, count, passed, step = state.side, state.reduced, 0, 0, 0.0
    for variable in range(len(row)):
        candidates[np.uint64(count)] = variable
        count += row[variable] * side[variable] > _LEAST_PIVOT
    while passed < count:
        step = np.inf
        for variable in candidates[passed:count]:
            step = min(step, (reduced[variable] + side[variable] * tolerance) / row[variable])
        end, best, largest, drop = passed, -1, 0.0, 0.0
        for slot in range(passed, count):
            variable = candidates[slot]
            size = abs(row[variable])
            if reduced[variable] * side[variable] <= (step + 1e-14 * abs(step)) * size:
                candidates[slot], candidates[end] = candidates[end], variable
                end += 1
                drop += size * (state.high[variable] - state.low[variable])
                if size > largest:
                    best, largest = signed(variable), size
        if best < 0:
            break
        if drop >= slope - _FEASIBLE / 2:
            return best, passed, slope, reduced[best] / row[best]
        passed, slope = end, slope - drop
    return -1, passed, slope, step


@inline
def _times_matrix(vector: Floats, rows: Sparse, product: Floats) -> None:
    for variable in range(len(product)):
        product[variable] = 0.0
    for row in range(len(vector)):
        factor = vector[row]
        if abs(factor) > 1e-13:
            for entry in range(rows.start[row], rows.start[row + 1]):
                product[rows.indices[entry]] += factor * rows.value[entry]


@inline
def _add_column(columns: Sparse, variable: int, factor: float, vector: Floats) -> None:
    for entry in range(columns.start[variable], columns.start[variable + 1]):
        vector[columns.indices[entry]] += factor * columns.value[entry]


@inline
def _subtract(vector: Floats, factor: float, other: Floats) -> None:
    for at in range(len(vector)):
        vector[at] -= factor * other[at]


@inline
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for at in range(len(one)):
        total += one[at] * other[at]
    return total
