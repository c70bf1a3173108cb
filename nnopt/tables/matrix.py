"""A table of distances whose rows are the origins, joined to its columns by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.tables.headings import all_axis_columns, speaks_of_totals
from nnopt.tables.labels import join_by_name
from nnopt.tables.names import check_names, counts, key
from nnopt.tables.options import listed
from nnopt.tables.table import TOTALS, Table, ends_with_totals, is_number

NO_WAY = {"inf", "+inf", "infinity", "∞"}
EMPTY = {"nan", "na"}  # as NumPy and R save a missing value


class Distances(NamedTuple):
    """What a matrix or a list of legs says."""

    matrix: NDArray[Any]  # masked where a cell is empty
    names: list[Any] | None
    table: Table  # a row for each origin, with the decimal mark settled
    reading: str  # the layout, in words
    unit: str | None = None  # of time or of length, where the file states it
    aliases: Sequence[list[Any]] = ()  # further rows and columns of names


def matrix_of(
    table: Table, origins: Sequence[Any] | None, headed: bool = True, partial: bool = False
) -> Distances:
    """The distances in a table. Whatever stands on the diagonal is ignored.

    Args:
        table: A column for each destination, and perhaps columns of remarks.
        origins: The name of each row, if the rows have names.
        headed: Whether the headings name the destinations.
        partial: Whether to leave out names that only the rows or only the columns have.
    """
    size = len(table)
    if origins is not None:
        check_names(table, origins)
    if origins is not None and headed and not _by_position(origins, table.header):
        if partial:
            table, origins = _common_rows(table, origins)
        order = _destinations(table, origins, partial)
        names, named = list(origins), "named rows and columns"
    else:
        order, across = list(range(size)), [heading.strip() for heading in table.header[:size]]
        if origins is not None and not (headed and counts(origins)):
            names, named = list(origins), "named rows"
        elif headed:
            names, named = across, "named columns"
        else:
            names, named = None, "no names"
    remarks = [table.header[c] for c in sorted(set(range(len(table.header))) - set(order))]
    reading = f"matrix with {named}" + f", without {listed(remarks, 3)}" * bool(remarks)
    columns = [_without_marks(table.columns[column], row) for row, column in enumerate(order)]
    table = replace(table, header=[table.header[column] for column in order], columns=columns)
    if all(isinstance(column, np.ndarray) and column.dtype.kind in "iu" for column in columns):
        return Distances(np.column_stack(columns), names, table, reading)
    matrix, decimal = table.numbers(range(len(columns)))
    np.fill_diagonal(matrix, 0)
    masked = np.ma.masked_array(matrix, np.isnan(matrix))
    return Distances(masked, names, replace(table, decimal=decimal), reading)


def part_of(distances: Distances, rows: list[int]) -> Distances:
    """The distances between some of the places, which keep their names or their numbers."""
    names = distances.names or range(1, len(distances.matrix) + 1)
    return distances._replace(
        matrix=distances.matrix[np.ix_(rows, rows)],
        names=[names[row] for row in rows],
        table=_some_rows(distances.table, rows),
        aliases=(),
    )


def _by_position(origins: Sequence[Any], header: Sequence[str]) -> bool:
    """Whether one side only counts positions, as pandas writes an axis that has no names."""
    down, across = set(map(key, origins)), set(map(key, header))
    if len(origins) != len(header) or down == across:
        return False
    starts = (0,) if down & across else (0, 1)
    return counts(origins, starts) or counts(header, starts)


def _common_rows(table: Table, origins: Sequence[Any]) -> tuple[Table, Sequence[Any]]:
    across = set(map(key, table.header))
    rows = [row for row, name in enumerate(origins) if key(name) in across]
    if len(rows) in (0, len(origins)):
        return table, origins
    return _some_rows(table, rows), [origins[row] for row in rows]


def _some_rows(table: Table, rows: list[int]) -> Table:
    columns: list[Any] = [
        cells[rows] if isinstance(cells, np.ndarray) else [cells[row] for row in rows]
        for cells in table.columns
    ]
    lines = None if table.lines is None else [table.lines[row] for row in rows]
    return replace(table, columns=columns, lines=lines)


def _destinations(table: Table, origins: Sequence[Any], partial: bool) -> list[int]:
    """The column of each origin. A column of numbers that no row names may be a lost row's."""
    down = set(map(key, origins))
    axes = all_axis_columns(table.header)
    kept = [
        column
        for column, heading in enumerate(table.header)
        if key(heading) in down
        or not (partial or column in axes or _is_remarks(table.cells(column)))
    ]
    rows, header = _without_point(origins), _without_point([table.header[c] for c in kept])
    order = join_by_name(rows, header, "the rows", "the header")
    return [kept[position] for position in order]


def _without_point(names: Sequence[Any]) -> list[str]:
    """Names without the `.0` that numbers get in a column of floats, but not in its header."""
    return [str(name).strip().removesuffix(".0") for name in names]


def _is_remarks(cells: Sequence[Any]) -> bool:
    filled = [cell for cell in map(str, cells) if cell]
    return 2 * sum(map(is_number, filled)) <= len(filled)


def _without_marks(column: Any, diagonal: int) -> Any:
    """A column with a zero on the diagonal, and one spelling each for "no way" and "empty"."""
    if isinstance(column, np.ndarray):
        return column
    cells = list(column)
    cells[diagonal] = "0"
    text = "".join(map(str, cells)).lower()
    if "n" not in text and "∞" not in text:
        return cells
    marks = dict.fromkeys(NO_WAY, "1e999") | dict.fromkeys(EMPTY, "")
    return [marks.get(str(cell).strip().lower(), cell) for cell in cells]


def check_no_totals(distances: Distances) -> None:
    """Refuse a matrix whose last stop is the row and the column of totals that a pivot adds."""
    if distances.names and speaks_of_totals(distances.names[-1]):
        cells = np.ma.filled(distances.matrix, 0)[:, :-1]
        if ends_with_totals(cells):
            raise distances.table.error(TOTALS, len(cells) - 1)


def check_not_negative(distances: Distances) -> None:
    """Refuse a negative distance in a file, where it more likely means "no way"."""
    negative = np.ma.getdata(distances.matrix) < 0
    if negative.any():
        row, column = np.argwhere(negative)[0]
        cause = f"the distance to {distances.table.header[column].strip()!r} is negative"
        raise distances.table.error(f"{cause}; leave the cell empty to forbid the edge", row)
