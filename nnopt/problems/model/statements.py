"""The ways to state a model's constraints."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.problems.coefficients import as_numbers, dict_values, is_dict
from nnopt.problems.model.bounds import Implied
from nnopt.problems.model.rows import Block, checked_block, row_name
from nnopt.problems.model.terms import MAX_EXACT, Products
from nnopt.runtime.deferred import sparse
from nnopt.tables.frames import columns_in_order, is_pandas, series_as_dict
from nnopt.tables.labels import join_by_name

Entries = tuple[Any, Any, Any]  # each row's length, the terms and the weights


class Statements(ABC):
    """The calls that add constraints to a `ConstraintModel`."""

    _products: Products
    _blocks: list[Block]
    implied: Implied | None = None

    def exactly(
        self, k: Any, of: Any, name: Any = None, *, penalty: Any = None, squared: bool = False
    ) -> None:
        """Require that exactly k of some variables are on, or that their values add up to k.

        Args:
            k: A whole number, or one for each constraint.
            of: The variables. A 2-D NumPy array gives one constraint for each row.
            name: What reports call the constraints, or a list with a name for each.
            penalty: Makes the constraints soft, at this cost for each unit missed, as in `limit`.
            squared: Whether that cost goes by the square of the miss.

        Raises:
            InputError: k is not a whole number, or a variable is unknown or named twice.
        """
        self._add(name, _counted(k, of, self._products), k, k, 0, penalty, squared)

    def at_most(
        self, k: Any, of: Any, name: Any = None, *, penalty: Any = None, squared: bool = False
    ) -> None:
        """Require that at most k of some variables are on.

        The arguments and the errors are those of `exactly`.
        """
        self._add(name, _counted(k, of, self._products), None, k, 0, penalty, squared)

    def at_least(
        self, k: Any, of: Any, name: Any = None, *, penalty: Any = None, squared: bool = False
    ) -> None:
        """Require that at least k of some variables are on.

        The arguments and the errors are those of `exactly`.
        """
        self._add(name, _counted(k, of, self._products), k, None, 0, penalty, squared)

    def limit(
        self,
        weights: Any,
        *,
        lower: Any = -math.inf,
        upper: Any = math.inf,
        name: Any = None,
        penalty: Any = None,
        squared: bool = False,
        tolerance: Any = None,
    ) -> None:
        """Require that a weighted sum of the variables lies within limits.

        Args:
            weights: {variable: weight}, in which a tuple of variables is their product; a list
                with a weight for each variable; or a dense or sparse matrix that gives one
                constraint for each row. A Series or a DataFrame goes by its names.
            lower: The least allowed sum. Like the other numbers, it may be one for each row.
            upper: The greatest allowed sum.
            name: What reports call the constraints, or a list with a name for each.
            penalty: Makes the constraints soft: each unit by which one is missed worsens the
                objective by this much, and the solution stays feasible.
            squared: Whether that cost goes by the square of the miss.
            tolerance: How far a sum may pass its limit, beyond the last bits of its own fractions,
                so that 0.1 + 0.2 is always 0.3. By default nothing if the row is whole, and else
                about 1e-12 of the limit. Without a tolerance, a computed weight such as
                0.3 - 0.29 also becomes the short decimal that it stands for.

        Raises:
            InputError: The weights do not fit the variables, neither limit is finite, `lower`
                is above `upper`, or a sum of integers could pass 2^53.
        """
        self._forget()  # Even a call that is refused may have numbered a product.
        entries, numbers = _weighted(weights, self._products, (lower, upper, tolerance, penalty))
        if not is_pandas(weights, "DataFrame"):
            numbers = [_by_row_name(side, name) for side in numbers]
        self._add(name, entries, *numbers, squared)

    @abstractmethod
    def _forget(self) -> None:
        """Drop what was worked out from the constraints so far."""

    def _add(self, name: Any, entries: Entries, *numbers: Any) -> None:
        self._forget()
        name = f"constraint {len(self._blocks)}" if name is None else name
        one_name = isinstance(name, str | tuple) or not isinstance(name, Iterable)
        block = checked_block(Block(str(name) if one_name else name, *entries, *numbers))
        _check_exact(block, self._products)
        if self.implied is not None:
            _check_caps(block, self.implied, self._products)
        self._blocks.append(block)


def _counted(k: Any, variables: Any, products: Products) -> Entries:
    """Return the entries of sums of variables, and check the number k that they are held to."""
    for count in np.unique(k).tolist() if np.ndim(k) else [k]:
        whole_number("k", count)
    if getattr(variables, "dtype", None) == np.bool_:
        raise InputError("a constraint takes variables, not a mask; give limit() the mask")
    if isinstance(variables, np.ndarray) and variables.ndim == 2:
        table = products.names.positions(variables.ravel()).reshape(variables.shape)
    else:
        table = products.names.positions(variables)[None]
    if (np.diff(np.sort(table), axis=1) == 0).any():
        raise InputError("a constraint names a variable twice")
    return np.full(len(table), table.shape[1]), table.ravel(), np.ones(table.size, np.int64)


def _weighted(weights: Any, products: Products, numbers: tuple[Any, ...]) -> tuple[Entries, Any]:
    """Return the entries of weighted sums, and the `numbers` of their rows in the rows' order."""
    what, names = "a limit's weights", products.names
    weights = columns_in_order(series_as_dict(weights, names.names), names.names)
    if is_dict(weights):
        values = dict_values(what, weights)
        return ([len(values)], products.columns(weights), values), numbers
    if is_pandas(weights, "DataFrame"):
        numbers = tuple(_in_order(side, weights.index.tolist()) for side in numbers)
    rows = weights if sparse.issparse(weights) else np.atleast_2d(as_numbers(what, weights))
    if rows.shape[1:] != (len(names),):
        raise InputError(f"{what} must be {len(names):,} a row, not of shape {rows.shape}")
    rows = sparse.csr_array(rows)
    return (np.diff(rows.indptr), rows.indices.copy(), as_numbers(what, rows.data)), numbers


def _check_exact(block: Block, products: Products) -> None:
    """Refuse a constraint with integer weights whose sum a float64 might not hold exactly."""
    sizes = np.abs(block.weights)
    if sizes.dtype.kind != "i" or int(sizes.sum()) * int(products.largest) <= MAX_EXACT:
        return
    count = len(block.lengths)
    row_of = np.repeat(np.arange(count), block.lengths)
    totals = np.bincount(row_of, sizes * products.reach()[block.columns], count)
    if totals.max() >= MAX_EXACT:
        name = row_name(block.name, count, int(totals.argmax()))
        raise InputError(f"the weights of {name} add up past 2^53; give them as floats")


def _check_caps(block: Block, implied: Implied, products: Products) -> None:
    """Refuse a constraint that could need a variable beyond where earlier rows had it capped."""
    count, size = len(block.lengths), len(products.names)
    below, above = (
        np.repeat(np.broadcast_to(np.isfinite(side), count), block.lengths)
        for side in (block.lower, block.upper)
    )
    columns, gains, losses = block.columns, block.weights > 0, block.weights < 0
    factors = products.factors()[columns[columns >= size] - size].indices
    raised = np.append(columns[(columns < size) & (gains & below | losses & above)], factors)
    lowered = np.append(columns[(columns < size) & (losses & below | gains & above)], factors)
    wrong = np.append(raised[implied.capped[raised]], lowered[implied.floored[lowered]])
    if len(wrong):
        raise InputError(
            f"variable {products.names.show(wrong[0])} was bounded to suit the first constraints,"
            " and this one may need more: give it finite bounds, or give all the rows at once"
        )


def _by_row_name(side: Any, names: Any) -> Any:
    """Put a Series of limits in the order of the rows' names, if those are its index."""
    if is_pandas(side, "Series") and np.ndim(names) and set(names) == set(side.index):
        return _in_order(side, list(names))
    return side


def _in_order(side: Any, rows: list[Any]) -> Any:
    """Put a Series or a dict of limits in the order of a DataFrame's rows."""
    if is_pandas(side, "Series") and side.index.tolist() == rows:
        return side
    side = series_as_dict(side, rows)
    if not is_dict(side):
        return side
    values = list(side.values())
    return [values[at] for at in join_by_name(rows, list(side), "the weights", "the limits")]
