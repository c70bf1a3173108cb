"""A model's constraints: gathered call by call, and stacked into one sparse system."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import Judged, Limits, System, judge_rows, weight_range, whole_rows
from nnopt.runtime.programs import entry_rows

_PRECISION = 1e-12  # of fractions that were themselves computed, such as shares of a total
_MOST_USUAL = 1e-6  # of 1, or of a smaller weight, so that a huge limit hides no term
_NOT_GIVEN = -1.0  # This stands for a tolerance that was left out.
_TYPED_DIGITS = 6  # the most significant digits of a decimal that a computed weight may stand for
_MOST_NOISE = 1e-9  # that is taken out of a weight, so that a huge one keeps its cents


class Block(NamedTuple):
    """The constraints of one call. Each of the last five is one value, or one for each row."""

    name: str | Sequence[str]
    lengths: Any  # the number of terms in each constraint
    columns: NDArray[Any]  # the term of each entry, constraint after constraint
    weights: NDArray[Any]
    lower: Any
    upper: Any
    tolerance: Any
    penalty: Any  # infinite if the constraint is hard
    squared: Any


class Stack:
    """The constraints of all calls, in order, over `term_count` terms.

    Attributes:
        limits: The system. Its columns are the terms.
        penalty: What each unit costs by which a row is missed. It is infinite for a hard row.
        squared: Whether that cost goes by the square.
        soft: Whether each row is soft.
        whole: Whether each row's weights and limits are whole numbers.
    """

    def __init__(self, blocks: Sequence[Block], term_count: int) -> None:
        self._names = [block.name for block in blocks]
        counts = [len(block.lengths) for block in blocks]
        self._firsts = np.cumsum([0, *counts])
        starts = np.cumsum(np.concatenate([[0], *(block.lengths for block in blocks)]), dtype=int)
        columns = np.concatenate([starts[:0], *(block.columns for block in blocks)])
        weights = np.concatenate([[], *(block.weights for block in blocks)])
        rows = sparse.csr_array((weights, columns, starts), shape=(sum(counts), term_count))
        rows.sum_duplicates()
        rows.eliminate_zeros()
        lower, upper, allowed, self.penalty, squared = (
            _of_each_row([getattr(block, field) for block in blocks], counts)
            for field in Block._fields[4:]
        )
        self.soft = np.isfinite(self.penalty)
        self.squared = (squared > 0) & self.soft
        usual = allowed == _NOT_GIVEN
        _restore_decimals(rows, usual)
        self.whole = whole_rows(rows, lower, upper)
        if not self.whole.all():
            allowed = np.where(usual, _usual_tolerance(rows, lower, upper), allowed)
        allowed = np.where(self.whole, np.floor(allowed).clip(0), allowed)
        self.limits = Limits(rows, lower, upper, allowed)
        self._system = System.of(*self.limits)

    def judge(self, terms: NDArray[Any]) -> Judged:
        """Return each row's sum and miss, given the values of the terms."""
        return judge_rows(self._system, terms)

    def costs(self, misses: Floats, rows: NDArray[Any]) -> list[float]:
        """Return what missing these soft rows costs: ints, and exact, where the data are whole."""
        columns = misses[rows], self.penalty[rows], 1 + self.squared[rows], self.whole[rows]
        return [
            int(penalty) * int(miss) ** power
            if whole and penalty % 1 == 0
            else penalty * miss**power
            for miss, penalty, power, whole in zip(*(c.tolist() for c in columns), strict=True)
        ]

    def names(self, rows: NDArray[Any]) -> list[str]:
        """Return the names of some rows."""
        calls = np.searchsorted(self._firsts, rows, side="right") - 1
        places, counts = rows - self._firsts[calls], self._firsts[calls + 1] - self._firsts[calls]
        names = map(self._names.__getitem__, calls.tolist())
        return list(map(row_name, names, counts.tolist(), places.tolist()))

    def details(self, judged: Judged, rows: NDArray[Any]) -> list[str]:
        """Return in words how some rows are missed."""
        columns = judged.sums, judged.residues, self.limits.lower, self.limits.upper
        return list(map(_detail, *(column[rows].tolist() for column in columns)))


def least_sizes(rows: sparse.csr_array, lower: Floats, upper: Floats) -> Floats:
    """Return the size of which each row's tolerance is a share.

    It is that of the limit nearer to 0, but at least the smallest weight or 1, whichever is less.
    """
    limits = np.minimum(abs(lower), abs(upper))
    return np.maximum(np.where(limits < np.inf, limits, 0), weight_range(rows)[0].clip(max=1))


def _restore_decimals(rows: sparse.csr_array, chosen: NDArray[np.bool_]) -> None:
    """In some rows, replace each weight that is a short decimal but for rounding by that decimal.

    As a float, 0.3 - 0.29 is 0.010000000000000009. Large values multiply that noise, and in a
    blend, whose limit is 0, they would soon take it past any tolerance that is safe.
    """
    entries = np.flatnonzero(rows.data != np.rint(rows.data))
    if not len(entries):
        return
    entries = entries[chosen[entry_rows(rows)[entries]]]
    weights = rows.data[entries]
    places = _TYPED_DIGITS - 1 - np.floor(np.log10(abs(weights)))
    scale = 10.0 ** places.clip(0, 22)  # No higher power of 10 is exact.
    decimals = np.rint(weights * scale) / scale
    near = abs(decimals - weights) < np.minimum(_PRECISION * abs(weights), _MOST_NOISE)
    rows.data[entries[near]] = decimals[near]


def _usual_tolerance(rows: sparse.csr_array, lower: Floats, upper: Floats) -> Floats:
    """Return the tolerance of rows that are not whole, and were given none."""
    most = _MOST_USUAL * weight_range(rows)[0].clip(max=1)
    return np.minimum(_PRECISION * least_sizes(rows, lower, upper), most)


def _detail(total: float, residue: float, lower: float, upper: float) -> str:
    side, limit = ("below", lower) if (lower - total) - residue > 0 else ("above", upper)
    if f"{total:.15g}" == f"{limit:.15g}":
        return f"the sum is {abs(total - limit + residue):.3g} {side} {limit:.16g}"
    return f"the sum is {total:.15g}, {side} {limit:.15g}"


def as_limits(what: str, values: Any, count: int, none: float) -> Any:
    """Return one float or `count` of them, which may be infinite. None stands for `none`."""
    if values is None:
        return none
    if isinstance(values, float | int) and (abs(values) < 2**63 or abs(values) == math.inf):
        return float(values)  # The usual case, which must be quick.
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = np.where(np.equal(array, None), none, array)  # type: ignore[call-overload]
        numbers = array.astype(float) if array.dtype.kind in "biufO" else np.array(math.nan)
    except (TypeError, ValueError, OverflowError):
        numbers = np.array(math.nan)
    if np.isnan(numbers).any():
        raise InputError(f"{what} must be numbers, not {values!r:.60}")
    if numbers.shape not in ((), (count,)):
        raise InputError(f"{what} must be one number or {count:,}, not of shape {numbers.shape}")
    return numbers if numbers.ndim else numbers.item()


def checked_block(block: Block) -> Block:
    """Return a call's constraints with their names and limits in one form, or refuse them."""
    count, name = len(block.lengths), block.name
    if not isinstance(name, str):
        name = list(map(str, name))
        if len(name) != count:
            raise InputError(f"there are {len(name):,} names for {count:,} constraints")
    title = name if isinstance(name, str) else "a constraint"
    lower = as_limits(f"the lower limits of {title}", block.lower, count, -math.inf)
    upper = as_limits(f"the upper limits of {title}", block.upper, count, math.inf)
    tolerance = as_limits(f"the tolerances of {title}", block.tolerance, count, _NOT_GIVEN)
    penalty = as_limits(f"the penalties of {title}", block.penalty, count, math.inf)
    squared = as_limits(f"squared, for {title},", block.squared, count, 0.0)
    no_limit = type(lower) is type(upper) is float and math.isinf(lower) and math.isinf(upper)
    unsound = (lower > upper) | (lower == math.inf) | (upper == -math.inf) | no_limit
    stated = as_limits("tolerances", block.tolerance, count, 0.0)
    for wrong, need in (
        (unsound, "a finite lower or upper limit, with lower <= upper"),
        (penalty < 0, "a penalty of at least 0"),
        ((stated < 0) | (stated == math.inf), "a finite tolerance of at least 0"),
        (block.penalty is None and squared > 0, "a penalty to be squared"),
    ):
        if wrong is not False and np.any(wrong):
            raise InputError(f"{row_name(name, count, int(np.argmax(wrong)))} needs {need}")
    return Block(name, *block[1:4], lower, upper, tolerance, penalty, squared)


def row_name(name: str | Sequence[str], count: int, row: int) -> str:
    """Return the name of one of the `count` constraints of a call."""
    if not isinstance(name, str):
        return name[row]
    return f"{name}[{row}]" if count > 1 else name


def _of_each_row(values: list[Any], counts: list[int]) -> Floats:
    single = np.array([value if isinstance(value, float) else math.nan for value in values])
    spread = np.repeat(single, counts)
    spread[np.isnan(spread)] = np.concatenate(
        [[], *(v for v in values if not isinstance(v, float))]
    )
    return spread
