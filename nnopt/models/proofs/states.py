"""The best states of a small constraint model, by depth-first search over its variables.

Level i of the search sets one variable. A term is known at the level of its last factor, and then
joins the cost and its rows' partial sums, each of which is stored and never undone, so that nothing
drifts. A branch ends when a hard row is out of reach, or when no completion could be cheap enough.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.models.proofs.levels import Entries, LevelTerms, Rows, by_level
from nnopt.problems.model.problem import ConstraintModel
from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.feasibility import judge_row
from nnopt.runtime.jit import helper, inline, kernel

MOST_STATES = 2**20  # that `auto` searches in full
WORK_PER_CALL = 2_000_000  # terms and entries visited, which takes a few milliseconds
CALLS_FOR_FEW_FAULTS = 5  # spent on a state that breaks few rows, if every state breaks some


class _Search(NamedTuple):
    low: Integers  # By level.
    high: Integers
    bit: Integers  # Its place in masks.
    state: Integers
    nonzero: Integers  # Before each level: the mask of variables that are not 0.
    whole: Integers  # Before each level: the cost so far, in two parts.
    real: Floats
    cursor: Integers  # The level, and the worst of the kept states.
    kept: Integers
    kept_whole: Integers
    kept_real: Floats  # Infinite for a place that is still empty.


def is_small(model: ConstraintModel) -> bool:
    """Whether a model has at most `MOST_STATES` states."""
    return bool(np.log2(model.high - model.low + 1).sum() <= np.log2(MOST_STATES) + 1e-9)


def best_states(
    model: ConstraintModel, count: int = 1, should_stop: Callable[[], bool] = lambda: False
) -> tuple[Integers, bool]:
    """Search a model that `is_small` in full, asking `should_stop` every few milliseconds.

    Returns up to `count` feasible solutions as rows, best first, and whether the search finished.
    """
    terms = model.terms()
    cost = -model.term_costs() if model.maximize else model.term_costs()
    rows = Rows(terms.lower, terms.upper, terms.tolerance, terms.penalty, 1 + terms.squared)
    return _run(model, cost, rows, count, should_stop)


def nearly_feasible(model: ConstraintModel) -> Integers:
    """Return a state of a model that `is_small`, which breaks few hard constraints."""
    terms, calls = model.terms(), iter(range(CALLS_FOR_FEW_FAULTS))
    penalty, power = np.isinf(terms.penalty).astype(float), np.zeros(len(terms.penalty), np.int64)
    rows = Rows(terms.lower, terms.upper, terms.tolerance, penalty, power)
    found, _ = _run(model, 0 * terms.cost, rows, 1, lambda: next(calls, None) is None)
    return found[0] if len(found) else model.low.copy()


def _run(
    model: ConstraintModel, cost: NDArray, rows: Rows, count: int, should_stop: Callable[[], bool]
) -> tuple[Integers, bool]:
    size, free = model.size, model.low < model.high
    order = np.argsort(free, kind="stable")  # Fixed variables come first, and so are set once.
    level_of, low, high = np.argsort(order), model.low[order], model.high[order]
    bit = np.where(free[order], 1 << np.maximum(np.cumsum(free[order]) - 1, 0), 0)
    terms, entries = by_level(model, cost, rows, level_of, bit)
    empty = np.diff(model.terms().rows.indptr) == 0
    missed = np.maximum(rows.lower, -rows.upper) > rows.tolerance
    if (empty & missed & np.isinf(rows.penalty)).any():
        return np.empty((0, size), np.int64), True
    search = _Search(
        low=low,
        high=high,
        bit=bit,
        state=low - 1,
        nonzero=np.zeros(size + 1, np.int64),
        whole=np.zeros(size + 1, np.int64),
        real=np.zeros(size + 1),
        cursor=np.zeros(2, np.int64),
        kept=np.zeros((count, size), np.int64),
        kept_whole=np.zeros(count, np.int64),
        kept_real=np.full(count, np.inf),
    )
    finished = _explore(search, terms, entries, rows, WORK_PER_CALL)
    while not finished and not should_stop():
        finished = _explore(search, terms, entries, rows, WORK_PER_CALL)
    filled = np.isfinite(search.kept_real)
    whole = search.kept_whole[filled]
    ranks = np.argsort(whole - whole[:1] + search.kept_real[filled], kind="stable")
    return search.kept[filled][ranks][:, level_of], finished


@inline
def _excess(search: _Search, whole: int, real: float, other: int) -> float:
    """Return by how much a cost exceeds that of a kept state."""
    return (whole - search.kept_whole[other]) + (real - search.kept_real[other])


@inline
def _descends(search: _Search, terms: LevelTerms, entries: Entries, rows: Rows, level: int) -> bool:
    """Work out what a level's new value adds. Return whether the branch is worth following."""
    nonzero = search.nonzero[level] | (search.bit[level] if search.state[level] else 0)
    whole, real = search.whole[level], search.real[level]
    for term in range(terms.starts[level], terms.starts[level + 1]):
        value = np.int64(terms.mask[term] & nonzero == terms.mask[term])
        for factor in range(terms.factor_starts[term], terms.factor_starts[term + 1]):
            value *= search.state[terms.factor_levels[factor]] ** terms.exponents[factor]
        terms.value[term] = value
        whole += terms.whole_cost[term] * value
        real += terms.real_cost[term] * value
    allowed = -_excess(search, whole, terms.cost_to_come[level], search.cursor[1])
    if real >= allowed:
        return False
    for entry in range(entries.starts[level], entries.starts[level + 1]):
        total = entries.sums[entries.before[entry]]
        total += entries.weight[entry] * terms.value[entries.term[entry]]
        entries.sums[entry] = total
        if total < entries.least[entry] or total > entries.most[entry]:
            return False
        row = entries.closes[entry]
        if row >= 0:
            miss = max(rows.lower[row] - total, total - rows.upper[row])
            if abs(miss - rows.tolerance[row]) < entries.error[row]:
                miss = judge_row(entries.system, row, terms.value)[2]
            if miss > rows.tolerance[row]:
                real += rows.penalty[row] * miss ** rows.power[row]
                if real >= allowed:
                    return False
    search.nonzero[level + 1] = nonzero
    search.whole[level + 1], search.real[level + 1] = whole, real
    return True


@helper
def _keep(search: _Search) -> None:
    """Put the finished state in place of the worst kept one, and find the next worst."""
    size, worst = len(search.state), search.cursor[1]
    for level in range(size):
        search.kept[worst, level] = search.state[level]
    search.kept_whole[worst], search.kept_real[worst] = search.whole[size], search.real[size]
    for other in range(len(search.kept)):
        if _excess(search, search.kept_whole[other], search.kept_real[other], worst) > 0:
            worst = other
    search.cursor[1] = worst


@kernel
def _explore(search: _Search, terms: LevelTerms, entries: Entries, rows: Rows, work: int) -> bool:
    """Search on for about this much work. Return whether every state has been dealt with."""
    level = search.cursor[0]
    while level >= 0 and work > 0:
        if search.state[level] == search.high[level]:
            search.state[level] = search.low[level] - 1
            level -= 1
            continue
        search.state[level] += 1
        work -= 4 + terms.starts[level + 1] - terms.starts[level]
        work -= entries.starts[level + 1] - entries.starts[level]
        if not _descends(search, terms, entries, rows, level):
            continue
        if level + 1 < len(search.state):
            level += 1
        else:
            _keep(search)
            work -= len(search.kept)
    search.cursor[0] = level
    return level < 0
