"""Meeting in the middle (Horowitz and Sahni, 1974), for a few dozen variables under equalities.

Sums of unrelated weights, such as invoices that must add up to a payment, defeat both relaxations
and local search. But each half of the variables has few enough states to list. Two of them fit
together only if their sums on the equalities complete each other, which sorting finds.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.models import costs
from nnopt.runtime.budget import Budget
from nnopt.runtime.highs import Outcome
from nnopt.runtime.programs import LinearProgram

_MOST_STATES = 2**22  # of the larger half
_MOST_CHECKS = 5e6  # Pairs that fit, times the non-zeros and variables that each is checked on.


def suits_halves(program: LinearProgram, budget: Budget) -> bool:
    """Whether a program has whole weights, an equality, and few enough states for the budget."""
    states = _half_states(program)
    if states > _MOST_STATES or costs.HALF_STATE * states > budget.left:
        return False
    rows, equal = program.rows, program.lower == program.upper
    numbers = np.append(rows.data, program.lower[equal])
    largest = (abs(rows) @ np.maximum(abs(program.low), abs(program.high))).max(initial=0)
    whole = program.whole.all() and (numbers == np.rint(numbers)).all()
    return bool(whole and equal.any() and largest < 2**53)


def solve_by_halves(program: LinearProgram, budget: Budget) -> Outcome:
    """Solve a program that `suits_halves`, unless too many pairs of states fit together."""
    rows, equal = program.rows, program.lower == program.upper
    # Random factors, modulo 2^64, merge the equalities. A pair that fits by chance fails its check.
    factors = np.random.PCG64(0).random_raw(equal.sum()).view(np.int64) | 1
    weights = factors @ rows[equal].astype(np.int64)
    wanted = factors @ (program.lower - rows @ program.low)[equal].astype(np.int64)
    levels = (program.high - program.low).astype(np.int64) + 1
    middle = int(np.searchsorted(np.cumsum(np.log2(levels)), np.log2(levels).sum() / 2))
    lacking = wanted - _sums(weights[:middle], levels[:middle])
    offered = _sums(weights[middle:], levels[middle:])
    budget.charge(costs.HALF_STATE * _half_states(program))

    lefts, rights = np.argsort(lacking), np.argsort(offered)
    lacking, offered = lacking[lefts], offered[rights]
    first, end = offered.searchsorted(lacking), offered.searchsorted(lacking, "right")
    counts = end - first
    if counts.sum() * (rows.nnz + len(levels)) > _MOST_CHECKS:
        return Outcome(None, -np.inf, False)
    places = np.arange(counts.sum()) + np.repeat(end - np.cumsum(counts), counts)
    pairs = np.repeat(lefts, counts) * len(offered) + rights[places]
    strides = np.append(np.cumprod(levels[:0:-1])[::-1], 1)
    values = pairs[:, None] // strides % levels + program.low
    sums = (rows @ values.T).T
    values = values[((program.lower <= sums) & (sums <= program.upper)).all(axis=1)]
    if not len(values):
        return Outcome(None, np.inf, True)
    best = values[np.argmin(values @ program.cost)]
    return Outcome(best, float(best @ program.cost), True)


def _half_states(program: LinearProgram) -> float:
    """Return how many states the larger half has at most."""
    bits = np.log2(program.high - program.low + 1)
    return 2 ** min(bits.sum() / 2 + bits.max(), 64)


def _sums(weights: NDArray[np.int64], levels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the weighted sum of every state, with the last variable counting fastest."""
    sums = np.zeros(1, np.int64)
    for weight, count in zip(weights, levels, strict=True):
        sums = (sums[:, None] + weight * np.arange(count)).ravel()
    return sums
