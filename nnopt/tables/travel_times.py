"""Labelled matrices: a row is the origin, and rows, columns and stops are joined by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.labels import join_by_name, name_key
from nnopt.tables.stops import is_default_index, name_fault
from nnopt.tables.table import Table

_NO_WAY = {"inf", "+inf", "infinity", "∞"}


def matrix_of(table: Table, origins: Sequence[Any]) -> tuple[NDArray[Any], str]:
    """The distances in a table headed by the destinations, and their decimal mark.

    An empty cell forbids its edge. Whatever stands on the diagonal is ignored.
    """
    if fault := name_fault(table, origins):
        raise fault
    order = join_by_name(origins, table.header, "the rows", "the header")
    columns = [_without_marks(table.columns[column], row) for row, column in enumerate(order)]
    table = replace(table, header=[table.header[column] for column in order], columns=columns)
    if all(isinstance(column, np.ndarray) and column.dtype.kind in "iu" for column in columns):
        return np.column_stack(columns), "."
    matrix, decimal = table.numbers(range(len(columns)))
    empty = np.isnan(matrix)
    for triangle in empty, empty.T:
        below = np.tri(len(matrix), k=-1, dtype=bool)
        if len(matrix) > 2 and triangle[below].all() and not triangle.T[below].any():
            raise InputError(
                "only one triangle of the matrix is filled in, and an empty cell forbids its "
                "edge; copy the distances to the other triangle"
            )
    matrix[empty] = np.inf
    return matrix, decimal


def _without_marks(column: Any, diagonal: int) -> Any:
    if isinstance(column, np.ndarray):
        return column
    cells = list(column)
    cells[diagonal] = "0"
    text = "".join(map(str, cells)).lower()
    if "inf" in text or "∞" in text:
        return ["" if str(cell).strip().lower() in _NO_WAY else cell for cell in cells]
    return cells


def frame_matrix(
    frame: Any, symmetric: bool | None = None
) -> tuple[NDArray[Any], list[Any] | None]:
    """The distances in a DataFrame, and their names: from the index, or from a first column."""
    if is_default_index(frame.columns) and frame.shape[0] != frame.shape[1]:
        raise InputError(f"the matrix must be square, not {frame.shape[0]} by {frame.shape[1]}")
    if frame.shape[1] == len(frame) + 1 and is_default_index(frame.index):
        frame = frame.set_index(frame.columns[0])
    if frame.shape[0] == frame.shape[1]:
        if is_default_index(frame.index) and set(frame.columns) != set(frame.index):
            numbered = {name_key(name) for name in frame.columns} == set(map(str, frame.index))
            frame = frame if numbered else frame.set_axis(frame.columns, axis="index")
        elif is_default_index(frame.columns) and set(frame.columns) != set(frame.index):
            frame = frame.set_axis(frame.index, axis="columns")
    origins = frame.index.tolist()
    matrix, _ = matrix_of(Table.from_frame(frame), origins)
    return matrix, None if is_default_index(frame.index) else origins
