"""A model's terms and entries, in the order in which a search over its variables meets them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.model.terms import term_bounds
from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.feasibility import System, plain_error
from nnopt.runtime.jit import kernel
from nnopt.runtime.programs import entry_rows

ROUNDING = 1e-12  # of the sizes of what a bound adds up: given away, so that it is safe


class LevelTerms(NamedTuple):
    """The terms, in order of level."""

    starts: Integers  # By level.
    mask: Integers  # The levels of a term's factors, a bit for each one that is not fixed.
    factor_starts: Integers  # A product of bits lists no factors, since its mask says it all.
    factor_levels: Integers
    exponents: Integers
    whole_cost: Integers  # One of the two costs is zero. Whole ones add up exactly.
    real_cost: Floats
    cost_to_come: Floats  # By level: the least that the deeper terms can add.
    value: Integers


class Entries(NamedTuple):
    """The rows' entries, in order of level."""

    starts: Integers  # By level.
    term: Integers
    weight: Floats
    before: Integers  # The same row's previous entry, or the last place of `sums`, which is 0.
    least: Floats  # A partial sum outside this range dooms the row.
    most: Floats
    closes: Integers  # The row that this entry is the last of, or -1.
    sums: Floats
    error: Floats  # By row: within this of its tolerance, a miss is left to `system`.
    system: System  # The rows over the terms in their new order.


class Rows(NamedTuple):
    """What the rows ask for, and what missing them costs."""

    lower: Floats
    upper: Floats
    tolerance: Floats
    penalty: Floats
    power: Integers  # Of the miss, in its cost.


def by_level(
    model: ConstraintModel, cost: NDArray, rows: Rows, level_of: Integers, bit: Integers
) -> tuple[LevelTerms, Entries]:
    """Order a model's terms and entries, given each variable's level and each level's bit."""
    size, system = model.size, model.terms()
    least, most = term_bounds(system.factors, model.low, model.high)
    factors = system.factors
    members = level_of[np.concatenate([np.arange(size), factors.indices])]
    exponents = np.concatenate([np.ones(size, np.int64), factors.data])
    firsts = np.concatenate([np.arange(size), size + factors.indptr])
    level = np.maximum.reduceat(members, firsts[:-1])
    order = np.argsort(level, kind="stable")
    place, owner = np.argsort(order), np.repeat(np.arange(len(level)), np.diff(firsts))
    is_bit = ((model.low == 0) & (model.high == 1))[np.argsort(level_of)]
    listed = np.flatnonzero(~is_bit[members])
    listed = listed[np.argsort(place[owner[listed]], kind="stable")]
    cheapest = np.minimum(cost * least, cost * most)
    of_level = np.bincount(level, cheapest - ROUNDING * abs(cheapest), size)
    whole = cost.dtype.kind == "i"
    terms = LevelTerms(
        starts=np.searchsorted(level[order], np.arange(size + 1)),
        mask=np.bitwise_or.reduceat(bit[members], firsts[:-1])[order],
        factor_starts=np.searchsorted(place[owner[listed]], np.arange(len(level) + 1)),
        factor_levels=members[listed],
        exponents=exponents[listed],
        whole_cost=(cost[order] * whole).astype(np.int64),
        real_cost=(cost[order] * (not whole)).astype(float),
        cost_to_come=np.append(np.cumsum(of_level[:0:-1])[::-1], 0.0),
        value=np.zeros(len(level), np.int64),
    )
    matrix = system.rows[:, order]
    matrix.sort_indices()
    row, term = entry_rows(matrix), order[matrix.indices]
    ends = matrix.data * least[term], matrix.data * most[term]
    rest = np.zeros((2, matrix.nnz + 1))
    _sums_to_come(np.array([np.minimum(*ends), np.maximum(*ends)]), row, rest)
    error = plain_error(system.rows, rows.lower, rows.upper, np.maximum(-least, most))
    margin = np.where(np.isinf(rows.penalty), rows.tolerance + error, np.inf)[row]
    entry = np.argsort(level[term], kind="stable")
    new_place = np.argsort(entry)
    is_first = entry == matrix.indptr[row[entry]]
    is_last = entry + 1 == matrix.indptr[row[entry] + 1]
    return terms, Entries(
        starts=np.searchsorted(level[term][entry], np.arange(size + 1)),
        term=place[term][entry],
        weight=matrix.data[entry],
        before=np.where(is_first, matrix.nnz, new_place[entry - 1]),
        least=(rows.lower[row] - rest[1, :-1] - margin)[entry],
        most=(rows.upper[row] - rest[0, :-1] + margin)[entry],
        closes=np.where(is_last, row[entry], -1),
        sums=np.zeros(matrix.nnz + 1),
        error=error,
        system=System.of(matrix, rows.lower, rows.upper, rows.tolerance),
    )


@kernel
def _sums_to_come(parts: Floats, row: Integers, rest: Floats) -> None:
    """Write, for each entry, the sums of the parts of its row's later entries."""
    for part in range(len(parts)):
        for entry in range(len(row) - 2, -1, -1):
            if row[entry] == row[entry + 1]:
                rest[part, entry] = rest[part, entry + 1] + parts[part, entry + 1]
