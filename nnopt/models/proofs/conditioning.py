"""Relaxing a program to one on which HiGHS's bounds can be believed.

HiGHS takes a value within 1e-6 of a whole number for that number. Where such a sliver of one term
outweighs another, or tells two sums apart, it may throw good solutions away and still claim a
proof. So it may where values are so large that floats are coarser than its tolerances. The limits
below are where, on small models with a known optimum, its claims began to fail.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nnopt.runtime.arrays import Flags, Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import ROUNDING, plain_error, weight_range
from nnopt.runtime.programs import LinearProgram, entry_rows, row_totals

FARTHEST = 1e7  # steps of a variable from the origin
_WIDEST_RATIO = 1e5  # of a row's largest weight to its smallest
_SMALLEST_WEIGHT, _LARGEST_WEIGHT = 1e-3, 1e10
_NEAR_TIE = 1e-4  # of a row's largest weight
_LARGEST_TIE = 1e6  # Beyond this even equal weights may nearly tie, with the limit.
_TIED_SHARE = 2 / 3  # of a row's weights
_MOST_PARTS = 6  # into which the largest weight is cut, to look for near ties
_COARSE_BITS = 13  # of the largest weight in a row that is rounded
_UNFELT = 1e-7  # An error that is well within HiGHS's tolerance for rows.
_FAINT_COST, _FAINT_SHARE = 1e-4, 1e-13  # A cost below both, the second of the largest, is unseen.


class Relaxation(NamedTuple):
    """A program over `x - origin`, which keeps every solution, at a cost lower by `offset` or more.

    Attributes:
        loose: whether its best solution is unlikely to be one of the original.
    """

    program: LinearProgram
    origin: Floats
    offset: float
    loose: bool


def is_well_scaled(program: LinearProgram) -> bool:
    """Whether HiGHS can be believed on a program as it is."""
    rows, limits = program.rows, (program.lower, program.upper)
    if np.maximum(-program.low, program.high).max() > FARTHEST or _faint(program.cost).any():
        return False
    smallest, _ = weight_range(rows)
    fixed = abs(program.low) * (program.low == program.high)
    blurred = plain_error(rows, *limits, fixed) + _rounding(program) > _UNFELT
    return not (_delicate(rows) | (smallest < _SMALLEST_WEIGHT) | blurred).any()


def relax(program: LinearProgram, near: Floats) -> Relaxation:
    """Return a well-scaled relaxation, which is tightest around the values `near`."""
    origin = np.clip(np.rint(near), program.low, program.high)
    local = _shifted(program, origin)
    delicate, loose = _delicate(local.rows), False
    if delicate.any():
        sides = _without_big_m(_one_sided(local, delicate))
        coarse = _delicate(sides.rows)
        parts = local.of_rows(~delicate), sides.of_rows(~coarse), _rounded(sides.of_rows(coarse))
        local, loose = _stacked(*parts), bool(coarse.any())
    faint, ends = _faint(local.cost), np.where(local.cost > 0, local.low, local.high)
    offset = float(program.cost @ origin + local.cost[faint] @ ends[faint])
    loose |= bool((abs(ends[local.cost != 0]) > FARTHEST).any())

    smallest, largest = weight_range(local.rows)
    scale = np.where(smallest < _SMALLEST_WEIGHT, 2.0 ** -np.floor(np.log2(smallest)), 1.0)
    far_below, far_above = (abs(side) > FARTHEST * largest for side in (local.lower, local.upper))
    loose |= bool((far_below & (local.lower > 0) | far_above & (local.upper < 0)).any())
    rounding = _rounding(local)
    rounding[rounding * scale < _UNFELT] = 0
    relaxed = LinearProgram(
        local.cost * ~faint,
        _with_weights(local.rows, local.rows.data * scale[entry_rows(local.rows)]),
        np.where(far_below, -np.inf, (local.lower - rounding) * scale),
        np.where(far_above, np.inf, (local.upper + rounding) * scale),
        np.where(local.low < -FARTHEST, -np.inf, local.low),
        np.where(local.high > FARTHEST, np.inf, local.high),
        local.whole,
    )
    return Relaxation(relaxed, origin, offset, loose)


def _rounding(program: LinearProgram) -> Floats:
    """Return the most that the rule of feasibility allows each row for its fractions."""
    rows, reach = program.rows, np.maximum(-program.low, program.high).clip(max=FARTHEST)
    fractions = abs(rows.data) * (rows.data != np.rint(rows.data))
    return 2 * ROUNDING * row_totals(rows, fractions * reach[rows.indices])


def _faint(cost: Floats) -> Flags:
    return (cost != 0) & (abs(cost) < min(_FAINT_COST, _FAINT_SHARE * abs(cost).max()))


def _delicate(rows: sparse.csr_array) -> Flags:
    """Return the rows whose weights are far apart, or mostly very near multiples of one unit."""
    sizes = abs(rows.data)
    if sizes.max(initial=0) < 1 / _NEAR_TIE and (sizes == np.rint(sizes)).all():
        return np.zeros(rows.shape[0], bool)
    smallest, largest = weight_range(rows)
    delicate = (largest > _WIDEST_RATIO * smallest) | (largest > _LARGEST_WEIGHT)
    shares = sizes / largest[entry_rows(rows)]
    for parts in range(1, _MOST_PARTS + 1):
        multiples = np.rint(shares * parts)
        off = abs(shares - multiples / parts)
        tied = off < _NEAR_TIE
        unequal = (tied & (multiples > 0) & (off > 1e-14)) | (sizes > _LARGEST_TIE)
        mostly = row_totals(rows, tied) >= _TIED_SHARE * np.diff(rows.indptr)
        delicate |= mostly & (row_totals(rows, unequal) > 0)
    return delicate


def _shifted(program: LinearProgram, origin: Floats) -> LinearProgram:
    """Return the program over `x - origin`, without the entries of fixed variables."""
    rows, lower, upper = program.rows, program.lower, program.upper
    held, error = rows @ origin, plain_error(rows, lower, upper, abs(origin))
    error[error < _UNFELT * weight_range(rows)[0].clip(max=1)] = 0  # An equality then stays one.
    return program._replace(
        rows=_with_weights(rows, rows.data * (program.low < program.high)[rows.indices]),
        lower=lower - held - error,
        upper=upper - held + error,
        low=program.low - origin,
        high=program.high - origin,
    )


def _one_sided(program: LinearProgram, chosen: Flags) -> LinearProgram:
    """Return some rows as rows that have only an upper limit."""
    below = program.of_rows(chosen & (program.lower > -np.inf))
    above = program.of_rows(chosen & (program.upper < np.inf))
    both = _stacked(above, below._replace(rows=-below.rows, upper=-below.lower))
    return both._replace(lower=np.full(len(both.upper), -np.inf))


def _without_big_m(sides: LinearProgram) -> LinearProgram:
    """Lower each weight of which a single step makes its row hold, to the least that does."""
    rows = sides.rows
    ends = np.where(rows.data > 0, sides.high[rows.indices], sides.low[rows.indices])
    excess = row_totals(rows, rows.data * ends) - sides.upper + _error(sides, ends)
    most = np.maximum(excess, weight_range(rows)[0])[entry_rows(rows)]
    lowered = sides.whole[rows.indices] & (abs(rows.data) > most)
    weights = np.where(lowered, np.sign(rows.data) * most, rows.data)
    ends[~lowered] = 0
    upper = sides.upper - row_totals(rows, (rows.data - weights) * ends) + _error(sides, ends)
    return sides._replace(rows=_with_weights(rows, weights), upper=upper).of_rows(excess > 0)


def _rounded(sides: LinearProgram) -> LinearProgram:
    """Round weights to small whole numbers, in the direction that loses no solution.

    Each variable counts from its nearer bound, where the rounding then makes no difference.
    """
    rows = sides.rows
    low, high = sides.low[rows.indices], sides.high[rows.indices]
    ends = np.where(-low <= high, low, high)
    endless = np.isinf(ends)
    ends[endless] = 0
    unit = 2.0 ** (np.ceil(np.log2(weight_range(rows)[1])) - _COARSE_BITS)
    exact = rows.data / unit[entry_rows(rows)]
    weights = np.where(-low <= high, np.floor(exact), np.ceil(exact))
    room = (sides.upper - row_totals(rows, rows.data * ends) + _error(sides, ends)) / unit
    whole = row_totals(rows, ~sides.whole[rows.indices]) == 0
    room += _UNFELT * 2**_COARSE_BITS  # This covers what `_shifted` has left out.
    upper = np.where(whole, np.floor(room), room) + row_totals(rows, weights * ends)
    rounded = sides._replace(rows=_with_weights(rows, weights), upper=upper)
    return rounded.of_rows(row_totals(rows, endless) == 0)


def _error(sides: LinearProgram, ends: Floats) -> Floats:
    """Return the `plain_error` of each row, given a value for each of its entries."""
    rows = sides.rows
    apart = sparse.csr_array(
        (rows.data, np.arange(rows.nnz), rows.indptr), (len(sides.upper), rows.nnz)
    )
    return plain_error(apart, sides.lower, sides.upper, abs(ends))


def _with_weights(rows: sparse.csr_array, weights: Floats) -> sparse.csr_array:
    changed = sparse.csr_array((weights, rows.indices, rows.indptr), rows.shape, copy=True)
    changed.eliminate_zeros()
    return changed


def _stacked(*parts: LinearProgram) -> LinearProgram:
    return parts[0]._replace(
        rows=sparse.vstack([part.rows for part in parts], format="csr"),
        lower=np.concatenate([part.lower for part in parts]),
        upper=np.concatenate([part.upper for part in parts]),
    )
