"""A constraint model as a mixed-integer linear program, for HiGHS.

Every product gets a column, tied to its factors by McCormick's inequalities. They are exact when
one factor is a bit, so an integer factor is first written in bits. A soft row gets a column for
its miss on each side, and a square that is minimised lies above the chords between whole numbers.
A column that is in no constraint is tied only on the side that the objective pushes it to.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnopt.problems.base import Solution
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.model.products import term_values
from nnopt.problems.model.terms import Terms, term_bounds
from nnopt.runtime.arrays import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import ROUNDING, whole_rows
from nnopt.runtime.programs import LinearProgram, row_totals

MOST_ADDED_ENTRIES = 2_000_000  # beyond which HiGHS would hardly finish its first relaxation
MOST_INTEGER_STEPS = 5000  # products with an integer's bits, built one by one in about 0.2 s
MOST_CHORDS = 1000  # under one square
LARGEST_PRODUCT = 1e6  # times HiGHS's tolerance for whole numbers, this is one unit
DECIMAL_STEPS = 1e5  # in 1: sums of such decimals miss a limit by a whole step or not at all
LEAST_SOFT_WEIGHT = 1e-4  # of a soft row's largest, so that HiGHS sees its misses
LARGEST_SOFT_TOLERANCE = 1e-4  # a soft row's cost jumps at its tolerance, which is not linear
WEIGHT_RANGE = 1e-8, 1e12  # of sizes; HiGHS drops or refuses weights not far beyond
COST_RANGE = 1e-5, 1e15  # of the largest size; HiGHS's gaps and infinities are absolute


@dataclass(frozen=True)
class LinearForm:
    """A model's objective is `offset + sense * cost`, at the least cost of the extra columns.

    Attributes:
        program: Its first columns are the model's variables, and its first rows the constraints.
        sense: -1 if the model maximises, and else 1.
        lift: Returns all the columns for a solution of the model.
        check: Does the same for any values of the columns, or returns None if they are infeasible.
    """

    program: LinearProgram
    offset: float
    sense: int
    lift: Callable[[Solution], Floats]
    check: Callable[[Floats], Floats | None]


class _Unsuitable(Exception):
    """The linear form would be too large, or numerically unsafe."""


def linearize(model: ConstraintModel) -> LinearForm | None:
    """Return a model's linear form, or None if it would be too large or numerically unsafe."""
    terms, sense = model.terms(), -1 if model.maximize else 1
    if terms.factors.nnz > MOST_ADDED_ENTRIES / 2:
        return None
    builder = _Builder(model, terms, sense * terms.cost)
    try:
        builder.add_misses()
        builder.tie_products()
    except _Unsuitable:
        return None
    program = builder.program()
    weights, cost = abs(program.rows.data), abs(program.cost).max()
    safe = ((WEIGHT_RANGE[0] <= weights) & (weights <= WEIGHT_RANGE[1])).all()
    if not safe or (cost and not COST_RANGE[0] <= cost <= COST_RANGE[1]):
        return None

    def check(values: Floats) -> Floats | None:
        solution = values[: model.size].astype(np.int64)
        return None if model.fault_count(solution) else builder.lift(solution)

    return LinearForm(program, terms.offset, sense, builder.lift, check)


def widest_limits(terms: Terms) -> tuple[Floats, Floats]:
    """Return the rows' limits with their tolerances, where those let more sums through.

    Elsewhere an equality stays one, which HiGHS can use.
    """
    limits = np.array([terms.lower, terms.upper])
    if not terms.tolerance.any() and (limits == np.rint(limits)).all():
        return terms.lower, terms.upper

    def decimal(values: Floats) -> Floats:
        nearest = np.rint(values * DECIMAL_STEPS) / DECIMAL_STEPS
        return np.where(values == np.rint(values), values, nearest)

    def is_decimal(values: Floats) -> Any:
        return np.isclose(values, decimal(values), rtol=ROUNDING, atol=0)

    in_steps = is_decimal(limits).all(axis=0) & (terms.tolerance < 0.5 / DECIMAL_STEPS)
    in_steps &= row_totals(terms.rows, ~is_decimal(terms.rows.data)) == 0
    widened = limits + np.array([-terms.tolerance, terms.tolerance])
    lower, upper = np.where(in_steps, decimal(limits), widened)
    return lower, upper


class _Builder:
    """Gathers columns and rows after those of the terms."""

    def __init__(self, model: ConstraintModel, terms: Terms, cost: Floats) -> None:
        self.terms, self.size = terms, model.size
        self.least, self.most = term_bounds(terms.factors, model.low, model.high)
        self.low, self.high, self.cost = self.least.tolist(), self.most.tolist(), cost.tolist()
        self.whole = [True] * model.size + [False] * terms.factors.shape[0]
        # Some columns, and how their values follow from earlier columns and the rows' sums.
        self.recipes: list[tuple[Any, Callable[[Floats, Floats], Any]]] = []
        self.lower, self.upper = ([side] for side in widest_limits(terms))
        self.entries: list[tuple[Any, Any, Any]] = []  # Rows, columns and weights.
        self.row_count, self.entry_count, self.steps = len(terms.lower), 0, 0
        self.bits: dict[int, list[int]] = {}
        self.fractional: list[int] = []  # The misses of rows that are not whole.

    def add_misses(self) -> None:
        """Let each soft row be missed, at its cost."""
        terms, rows = self.terms, self.terms.rows
        soft = np.flatnonzero(np.isfinite(terms.penalty))
        if not len(soft):
            return
        gains, losses = rows[soft].maximum(0), rows[soft].minimum(0)
        lowest = gains @ self.least + losses @ self.most
        highest = gains @ self.most + losses @ self.least
        fractions = abs(rows[soft] - rows[soft].rint()).sum(axis=1) > 0
        largest = abs(rows[soft]).max(axis=1).data
        faint = ((largest > 0) & (largest < LEAST_SOFT_WEIGHT)).any()
        if faint or terms.tolerance[soft].max() > LARGEST_SOFT_TOLERANCE:
            raise _Unsuitable
        sides = (1, self.lower[0][soft], lowest), (-1, self.upper[0][soft], highest)
        for sign, limits, farthest in sides:
            most = sign * (limits - farthest)
            missed = most > 0
            if (missed & terms.squared[soft] & (fractions | (limits != np.rint(limits)))).any():
                raise _Unsuitable
            self._add_side(sign, soft[missed], limits[missed], most[missed])

    def _add_side(self, sign: int, rows: Any, limits: Floats, most: Floats) -> None:
        """Add the misses of some rows' lower limits, or if `sign` is -1 of their upper ones."""
        penalty, squared = self.terms.penalty[rows], self.terms.squared[rows]
        misses = self._columns(
            most, penalty * ~squared, lambda _, sums: np.maximum(0, sign * (limits - sums[rows]))
        )
        self.entries.append((rows, misses, np.full(len(rows), sign)))
        self.fractional += misses[~whole_rows(self.terms.rows[rows], limits, limits)].tolist()
        bases, most = misses[squared], most[squared]
        squares = self._columns(most**2, penalty[squared], lambda x, _: x[bases] ** 2)
        self._add_chords(squares, bases, np.zeros(len(most)), most)

    def tie_products(self) -> None:
        """Make each product's column follow its factors."""
        factors, size = self.terms.factors, self.size
        if np.maximum(-self.least, self.most)[size:].max(initial=0) > LARGEST_PRODUCT:
            raise _Unsuitable
        in_rows = np.bincount(self.terms.rows.indices, minlength=len(self.least))[size:] > 0
        cost = np.array(self.cost[size : len(self.least)])
        pushed_up, pushed_down = in_rows | (cost < 0), in_rows | (cost > 0)
        of_bits = factors @ ((self.least < 0) | (self.most > 1))[:size].astype(int) == 0
        lengths = np.diff(factors.indptr)
        for length in np.unique(lengths[of_bits]).tolist():
            group = np.flatnonzero(of_bits & (lengths == length))
            members = factors.indices[factors.indptr[group, None] + np.arange(length)]
            table = np.column_stack([size + group, members])
            for factor in range(1, length + 1):
                self._rows(table[pushed_up[group]][:, [0, factor]], [1, -1], -np.inf, 0)
            self._rows(table[pushed_down[group]], [1] + [-1] * length, 1 - length, np.inf)
        of_integers = ~of_bits & (pushed_up | pushed_down)
        bases = factors.indices[factors.indptr[:-1]]
        low, high = self.least[bases], self.most[bases]
        is_square = (lengths == 1) & (factors.sum(axis=1) == 2)
        chorded = of_integers & is_square & ~pushed_up & (high - low <= MOST_CHORDS)
        squares = size + np.flatnonzero(chorded)
        self._add_chords(squares, bases[chorded], low[chorded], high[chorded])
        in_bits = np.flatnonzero(of_integers & ~chorded)
        if len(in_bits) > MOST_INTEGER_STEPS:  # Each takes at least one step.
            raise _Unsuitable
        for product in in_bits.tolist():
            own = slice(*factors.indptr[product : product + 2])
            first, *others = np.repeat(factors.indices[own], factors.data[own]).tolist()
            for other in others:
                first = self._times(first, other)
            self._rows([[size + product, first]], [1, -1], 0, 0)

    def program(self) -> LinearProgram:
        """Return all that has been gathered."""
        rows = self.terms.rows
        if self.entries or len(self.cost) > rows.shape[1]:
            own = rows.tocoo()
            parts = zip((own.row, own.col, own.data), *self.entries, strict=True)
            row, column, weight = map(np.concatenate, parts)
            shape = self.row_count, len(self.cost)
            rows = sparse.csr_array((weight, (row, column)), shape=shape)
            rows.eliminate_zeros()
        limits = np.concatenate(self.lower), np.concatenate(self.upper)
        bounds = np.array(self.low, float), np.array(self.high, float)
        integral = np.ones(len(self.cost), bool)
        integral[self.fractional] = False
        return LinearProgram(
            np.array(self.cost, float), rows, *limits, *bounds, np.array(self.whole), integral
        )

    def lift(self, solution: Solution) -> Floats:
        """Return the value of every column."""
        values = term_values(self.terms.factors, np.asarray(solution))
        sums = self.terms.rows @ values
        columns = np.concatenate([values, np.zeros(len(self.cost) - len(values))])
        for column, recipe in self.recipes:
            columns[column] = recipe(columns, sums)
        return columns

    def _column(self, low: float, high: float, recipe: Any, whole: bool = False) -> int:
        self.low.append(low)
        self.high.append(high)
        self.cost.append(0.0)
        self.whole.append(whole)
        self.recipes.append((len(self.cost) - 1, recipe))
        return len(self.cost) - 1

    def _columns(self, high: Floats, cost: Floats, recipe: Any) -> Any:
        """Add continuous columns that start from 0, and return their numbers."""
        columns = len(self.cost) + np.arange(len(high))
        self.low += [0.0] * len(high)
        self.high += high.tolist()
        self.cost += cost.tolist()
        self.whole += [False] * len(high)
        self.recipes.append((columns, recipe))
        return columns

    def _rows(self, table: Any, weights: Any, lower: Any, upper: Any) -> None:
        """Add a row for each line of a table of columns."""
        table = np.asarray(table)
        count, width = table.shape
        rows = np.repeat(self.row_count + np.arange(count), width)
        self.entries.append((rows, table.ravel(), np.broadcast_to(weights, table.shape).ravel()))
        self.lower.append(np.full(count, lower, float))
        self.upper.append(np.full(count, upper, float))
        self.row_count, self.entry_count = self.row_count + count, self.entry_count + table.size
        if self.entry_count > MOST_ADDED_ENTRIES:
            raise _Unsuitable

    def _add_chords(self, squares: Any, bases: Any, low: Floats, high: Floats) -> None:
        """Keep columns at or above the squares of others, which are whole and in these bounds."""
        counts = np.ceil(high - low).clip(1)
        if not len(counts):
            return
        if counts.max() > MOST_CHORDS or 2 * counts.sum() > MOST_ADDED_ENTRIES:
            raise _Unsuitable
        owner = np.repeat(np.arange(len(counts)), counts.astype(int))
        k = np.arange(len(owner)) + (low + counts - np.cumsum(counts))[owner]
        weights = np.column_stack([np.ones(len(k)), -2 * k - 1])
        self._rows(np.column_stack([squares, bases])[owner], weights, -k * (k + 1), np.inf)

    def _times(self, a: int, b: int) -> int:
        """Return a new column that equals a column times a variable or a bit."""
        if a < self.size and self.high[a] - self.low[a] < self.high[b] - self.low[b]:
            a, b = b, a
        low, high = self.low[a], self.high[a]
        corners = [end * other for end in (low, high) for other in (self.low[b], self.high[b])]
        self.steps += 1
        if max(map(abs, corners)) > LARGEST_PRODUCT or self.steps > MOST_INTEGER_STEPS:
            raise _Unsuitable
        product = self._column(min(corners), max(corners), lambda x, _: x[a] * x[b])
        if (self.low[b], self.high[b]) == (0, 1):
            weights = [[1, 0, -low], [1, -1, -high], [-1, 0, high], [-1, 1, low]]
            self._rows([[product, a, b]] * 4, weights, [0, -high, 0, low], np.inf)
        else:
            parts = [self._times(a, bit) for bit in self._bits_of(b)]
            self._rows([[product, a, *parts]], [-1, self.low[b], *2 ** np.arange(len(parts))], 0, 0)
        return product

    def _bits_of(self, variable: int) -> list[int]:
        """Return the columns of the binary digits of a variable's steps above its least value."""
        if variable not in self.bits:
            low = self.low[variable]
            self.bits[variable] = bits = [
                self._column(0, 1, lambda x, _, k=k: int(x[variable] - low) >> k & 1, whole=True)
                for k in range(int(self.high[variable] - low).bit_length())
            ]
            self._rows([[variable, *bits]], [1, *-(2 ** np.arange(len(bits)))], low, low)
        return self.bits[variable]
