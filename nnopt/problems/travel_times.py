"""Labelled matrices: a row is the origin, and rows, columns and stops are joined by name."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.stops import is_default_index, name_fault
from nnopt.problems.tables import Table

_NO_WAY = {"inf", "+inf", "infinity", "∞"}


def name_key(name: Any) -> str:
    """What two spellings of one name share, such as 7 and "7", or two encodings of an accent."""
    return unicodedata.normalize("NFC", str(name).strip())


def join_by_name(
    wanted: Sequence[Any], offered: Sequence[Any], wanted_in: str, offered_in: str
) -> list[int]:
    """Where each wanted name stands among the offered. Both must be the same set."""
    keys = [name_key(name) for name in wanted]
    positions = {name_key(name): position for position, name in enumerate(offered)}
    faults = []
    for extra, place in (
        ([key for key in keys if key not in positions], f"{wanted_in} but not {offered_in}"),
        (sorted(positions.keys() - set(keys)), f"{offered_in} but not {wanted_in}"),
    ):
        if extra:
            more = f" and {len(extra) - 3:,} more" if len(extra) > 3 else ""
            faults.append(f"{', '.join(repr(key[:40]) for key in extra[:3])}{more} in {place}")
    if faults:
        raise InputError(f"the names do not match: {'; '.join(faults)}")
    if len(positions) < max(len(offered), len(wanted)):
        side, place = (offered, offered_in) if len(positions) < len(offered) else (keys, wanted_in)
        ordered = sorted(map(name_key, side))
        twice = next(a for a, b in zip(ordered, ordered[1:], strict=False) if a == b)  # noqa: RUF007
        raise InputError(f"the name {twice!r} occurs twice in {place}")
    return [positions[key] for key in keys]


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
    cells = ["" if str(cell).strip().lower() in _NO_WAY else cell for cell in column]
    cells[diagonal] = "0"
    return cells


def frame_matrix(frame: Any) -> tuple[NDArray[Any], list[Any] | None]:
    """The distances in a DataFrame, and their names: from the index, or from a first column."""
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
