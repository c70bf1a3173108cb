"""pandas objects, whose own labels say which variable a number belongs to."""

import sys
from collections.abc import Hashable, Sequence
from typing import Any

from nnopt.errors import InputError


def _is_pandas(value: Any, kind: str) -> bool:
    pandas = sys.modules.get("pandas")  # whoever has its objects has loaded it
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def series_as_dict(values: Any) -> Any:
    """A Series as a dict, unless its index merely counts 0, 1, 2, ... Anything else as it is."""
    if not _is_pandas(values, "Series") or list(values.index) == list(range(len(values))):
        return values
    for repeated in values.index[values.index.duplicated()][:1]:
        raise InputError(f"the index of a Series names {repeated!r} twice")
    return values.to_dict()


def columns_in_order(table: Any, labels: Sequence[Hashable]) -> Any:
    """A DataFrame with a column for each label, in their order. Anything else as it is."""
    return table[list(labels)] if _has_columns(table, labels) else table


def square_in_order(matrix: Any, labels: Any) -> tuple[Any, Any]:
    """A DataFrame whose rows and columns have the same names, with both in one order; and the
    labels, which by default are those names. Anything else as it is."""
    if not _is_pandas(matrix, "DataFrame") or not _has_columns(matrix, matrix.index):
        return matrix, labels
    names = matrix.index.tolist()
    labels = names if labels is None else list(labels)
    order = labels if _has_columns(matrix, labels) else names
    return matrix.loc[order, order], labels


def _has_columns(table: Any, labels: Any) -> bool:
    if not _is_pandas(table, "DataFrame") or not table.columns.is_unique:
        return False
    return len(labels) == table.shape[1] and set(labels) == set(table.columns)
