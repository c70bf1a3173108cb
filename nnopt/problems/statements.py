"""The ways to state constraints, read as entries: each row's length, the terms and the weights."""

from __future__ import annotations

from typing import Any

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.problems.coefficients import as_numbers, dict_values, is_dict
from nnopt.problems.rows import Block, row_name
from nnopt.problems.terms import MAX_EXACT, Products
from nnopt.runtime.deferred import sparse
from nnopt.tables.frames import columns_in_order, is_pandas, series_as_dict
from nnopt.tables.labels import join_by_name

Entries = tuple[Any, Any, Any]


def counted(k: Any, variables: Any, products: Products) -> Entries:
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


def weighted(weights: Any, products: Products, numbers: tuple[Any, ...]) -> tuple[Entries, Any]:
    """Return the entries of weighted sums, and the `numbers` of their rows in the rows' order."""
    what, names = "a limit's weights", products.names
    weights = columns_in_order(series_as_dict(weights, names), names.names)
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


def check_exact(block: Block, products: Products) -> None:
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


def _in_order(side: Any, rows: list[Any]) -> Any:
    """Put a Series or a dict of limits in the order of a DataFrame's rows."""
    if is_pandas(side, "Series") and side.index.tolist() == rows:
        return side
    side = series_as_dict(side)
    if not is_dict(side):
        return side
    values = list(side.values())
    return [values[at] for at in join_by_name(rows, list(side), "the weights", "the limits")]
