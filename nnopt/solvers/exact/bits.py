"""The best of all settings of a few bits, under a quadratic cost and linear constraints.

The bits are cut into two halves, and what each setting of a half adds is tabled. A cost is only
ever a sum of its own terms, so nothing drifts, and a huge term blurs no setting that avoids it.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats
from nnopt.runtime.feasibility import Limits, System, judge_row, plain_error
from nnopt.runtime.jit import helper, kernel
from nnopt.solvers.exact.sums import in_two_parts, total_of_each

_CLOSING_ROUNDS = 2  # How often each half is chosen anew, to break fewer constraints.


class _Costs(NamedTuple):
    """The first axis of each table holds the coarse and the fine part."""

    low: Floats  # By setting of the low half: its own cost.
    high: Floats
    fields: Floats  # By high setting, at 2i + a: what it adds if the low bit i is a.
    between: Floats  # Room for the cost between one high setting and each low one.


class _Rows(NamedTuple):
    """The constraints. The tables rule out most settings, and the terms judge the others."""

    low: Floats  # By setting of the low half, and row: its share of the sum.
    high: Floats
    slack: Floats  # By row: the tolerance, and any rounding.
    least: Floats  # `lower` less that.
    most: Floats
    system: System
    bits: Floats  # Room for one setting.


def best_bits(terms: NDArray[Any], limits: Limits | None = None) -> tuple[NDArray[np.int64], bool]:
    """Return the cheapest bits that keep the limits, and True.

    If there are none, return bits that break few of them, and False.

    Args:
        terms: of shape (n, 2, n, 2). Entry [i, a, j, b] is paid if bit i is a and bit j is b.
        limits: the constraints, which are judged as `ConstraintModel.violations` does.
    """
    size = len(terms)
    half = size // 2
    low, high = _settings(half), _settings(size - half)
    parts, cut = in_two_parts(terms.reshape(2 * size, 2 * size)), 2 * half
    costs = _Costs(
        low=total_of_each(low, parts[:, :cut, :cut]),
        high=total_of_each(high, parts[:, cut:, cut:]),
        fields=high @ (parts[:, cut:, :cut] + parts[:, :cut, cut:].transpose(0, 2, 1)),
        between=np.empty((2, len(low))),
    )
    rows = _tabled(limits, low[:, 1::2], high[:, 1::2])
    too_low = rows.high + rows.low.max(axis=0) < rows.least
    too_high = rows.high + rows.low.min(axis=0) > rows.most
    highs = _shuffled(len(high))
    found = _cheapest(costs, rows, highs[~(too_low | too_high).any(axis=1)[highs]])
    setting = found if found >= 0 else _nearly_feasible(rows)
    return (setting >> np.arange(size)) & 1, found >= 0


@functools.cache
def _settings(size: int) -> Floats:
    """Return a row for each setting of some bits, with 1 at 2i + a if bit i is a."""
    bits = (np.arange(2**size)[:, None] >> np.arange(size)) & 1
    return np.stack([1.0 - bits, bits], axis=2).reshape(2**size, 2 * size)


@functools.cache
def _shuffled(count: int) -> NDArray[np.int64]:
    """Return a fixed order in which few settings beat all before them, and need a full check."""
    return np.random.default_rng(0).permutation(count)


def _tabled(limits: Limits | None, low: Floats, high: Floats) -> _Rows:
    """Return the constraints, given the bits of each setting of the two halves."""
    if limits is None:
        none, no_places = np.empty(0), np.empty(0, np.int64)
        tables = np.empty((len(low), 0)), np.empty((len(high), 0))
        system = System(no_places, no_places, none, none, none, none)
        return _Rows(*tables, none, none, none, system, none)
    rows, lower, upper, tolerance = limits
    dense, half, bits = rows.toarray().T, low.shape[1], np.ones(rows.shape[1])
    slack = tolerance + plain_error(rows, lower, upper, bits)
    tables = low @ dense[:half], high @ dense[half:]
    return _Rows(*tables, slack, lower - slack, upper + slack, System.of(*limits), bits)


def _nearly_feasible(rows: _Rows) -> int:
    """Return a setting that breaks few constraints, by choosing each half in turn."""

    def least_broken(sums: Floats) -> int:
        return int(((sums < rows.least) | (sums > rows.most)).sum(axis=1).argmin())

    low = 0
    for _ in range(_CLOSING_ROUNDS):
        high = least_broken(rows.high + rows.low[low])
        low = least_broken(rows.low + rows.high[high])
    return high * len(rows.low) + low


@helper
def _broken_row(rows: _Rows, low: int, high: int) -> int:
    """Return a row that a setting breaks, or -1."""
    for row in range(len(rows.slack)):
        if not rows.least[row] <= rows.low[low, row] + rows.high[high, row] <= rows.most[row]:
            return row
    setting = high * len(rows.low) + low
    for bit in range(len(rows.bits)):
        rows.bits[bit] = (setting >> bit) & 1
    for row in range(len(rows.slack)):
        tabled = rows.low[low, row] + rows.high[high, row]
        near = min(tabled - rows.least[row], rows.most[row] - tabled) <= 2 * rows.slack[row]
        if near and judge_row(rows.system, row, rows.bits)[2]:
            return row
    return -1


@helper
def _fill_between(fields: Floats, between: Floats) -> None:
    """Write the sum of the fields for each low setting, by doubling the table bit by bit."""
    between[0] = 0.0
    for bit in range(len(fields) // 2):
        off, on, width = fields[2 * bit], fields[2 * bit + 1], 1 << bit
        with_bit = between[width:]
        for low in range(width):
            with_bit[low] = between[low] + on
            between[low] += off


@kernel
def _cheapest(costs: _Costs, rows: _Rows, highs: NDArray[np.int64]) -> int:
    """Return the cheapest feasible setting whose high half is among `highs`, or -1."""
    best, best_coarse, best_fine, row = -1, np.inf, 0.0, -1
    for high in highs:
        for part in range(2):
            _fill_between(costs.fields[part, high], costs.between[part])
        high_coarse, high_fine = costs.high[0, high], costs.high[1, high]
        for low in range(len(rows.low)):
            coarse = high_coarse + costs.low[0, low] + costs.between[0, low]
            fine = high_fine + costs.low[1, low] + costs.between[1, low]
            if coarse - best_coarse >= best_fine - fine:
                continue
            if row >= 0:  # The row that the last setting broke is the likeliest to be broken.
                total = rows.low[low, row] + rows.high[high, row]
                if (total < rows.least[row]) | (total > rows.most[row]):
                    continue
            row = _broken_row(rows, low, high)
            if row < 0:
                best, best_coarse, best_fine = high * len(rows.low) + low, coarse, fine
    return best
