"""pandas objects, whose own labels say which city or variable a number belongs to."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from nnopt.errors import InputError
from nnopt.tables.labels import Labels, join_by_name, name_key


def is_pandas(value: Any, kind: str) -> bool:
    """Whether a value is a pandas "Series" or "DataFrame", found without importing pandas."""
    pandas = sys.modules.get("pandas")  # whoever has its objects has loaded it
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def _only_counts(index: Any) -> bool:
    """Whether an axis is 0, 1, 2, ..., which pandas gives to data without names."""
    return index.tolist() == list(range(len(index)))


def _goes_by_position(index: Any, names: Sequence[Hashable]) -> bool:
    """Whether an axis only counts, and its numbers are not just the names in another order."""
    if not _only_counts(index):
        return False
    counts = index.tolist()
    return len(names) != len(counts) or list(names) == counts or set(names) != set(counts)


def series_as_dict(values: Any, names: Sequence[Hashable] = ()) -> Any:
    """Return a Series as a dict, unless its index only counts. Return anything else as it is.

    An index that counts is still read by name if the `names` are its numbers in another order.
    """
    if not is_pandas(values, "Series") or _goes_by_position(values.index, names):
        return values
    if not values.index.is_unique:
        repeated = values.index[values.index.duplicated()].tolist()[0]
        raise InputError(f"the index of a Series names {repeated!r} twice")
    return values.to_dict()


def named_square(frame: Any, what: str = "the matrix") -> tuple[Any, list[Any] | None]:
    """Put the columns of a square DataFrame in the order of its rows, joined by name.

    The rows are named by the index, or by a first column. An axis without names takes the other's.

    Returns:
        The frame, and its names, or None if it has none.

    Raises:
        InputError: The rows and the columns have different names.
    """
    height, width = frame.shape
    if width == height + 1 and _only_counts(frame.index) and not _only_counts(frame.columns):
        frame = frame.set_index(frame.columns[0])
    rows, columns = frame.index.tolist(), frame.columns.tolist()
    if len(rows) != len(columns) and (_only_counts(frame.index) or _only_counts(frame.columns)):
        raise InputError(f"{what} must be square, not {height} by {width}")
    if set(map(name_key, rows)) != set(map(name_key, columns)):
        if _only_counts(frame.index):
            return frame, columns
        if _only_counts(frame.columns):
            return frame, rows
    if rows != columns or not frame.index.is_unique:
        frame = frame.iloc[:, join_by_name(rows, columns, "the rows", "the header")]
    return frame, None if _only_counts(frame.index) else rows


def square_in_order(matrix: Any, labels: Any, what: str = "the matrix") -> tuple[Any, Any]:
    """Align a DataFrame's rows and columns with each other, and with `labels` if there are any.

    Returns:
        The matrix, and the labels, which by default are the frame's own names. Anything but a
        DataFrame comes back as it is.
    """
    if not is_pandas(matrix, "DataFrame"):
        return matrix, labels
    matrix, names = named_square(matrix, what)
    if labels is None:
        return matrix, names
    labels = Labels(labels).names
    order = label_order(labels, names)
    return (matrix if order is None else matrix.iloc[order, order]), labels


def both_axes_in_order(matrix: Any, labels: Sequence[Hashable]) -> Any:
    """Put a square DataFrame in the order of labels that were given apart from it."""
    if is_pandas(matrix, "DataFrame") and all(map(_only_counts, matrix.axes)):
        return columns_in_order(columns_in_order(matrix, labels).T, labels).T
    return square_in_order(matrix, labels)[0]


def columns_in_order(table: Any, labels: Sequence[Hashable]) -> Any:
    """Put a DataFrame's columns in the order of `labels`. Return anything else as it is."""
    if not is_pandas(table, "DataFrame") or _goes_by_position(table.columns, labels):
        return table
    order = label_order(labels, table.columns.tolist())
    return table if order is None else table.iloc[:, order]


def label_order(labels: Sequence[Hashable], names: Sequence[Any] | None) -> list[int] | None:
    """Return where each label stands among a table's own names, or None to go by position.

    Labels that are the table's names reorder it. Other labels rename it.

    Raises:
        InputError: Only some of the labels are its names, and renaming would move one of those.
    """
    if names is None or len(names) != len(labels):
        return None
    label_keys, name_keys = _folded(labels), _folded(names)
    if set(label_keys) != set(name_keys):
        shared = set(label_keys).intersection(name_keys)
        pairs = zip(label_keys, name_keys, strict=True)
        moves_a_name = any(label != name and name in shared for label, name in pairs)
        if not moves_a_name or labels == range(len(labels)):
            return None
    return join_by_name(labels, names, "the labels", "the DataFrame")


def _folded(names: Iterable[Any]) -> list[str]:
    return [name_key(name).casefold() for name in names]
