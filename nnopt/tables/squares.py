"""The ways in which a sheet can be a matrix: with names across, down, both or neither."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from nnopt.tables.matrix import Distances, check_no_totals, check_not_negative, matrix_of
from nnopt.tables.names import counts, key
from nnopt.tables.options import Options, column_of
from nnopt.tables.sheet import TITLE_ROWS, Row, Sheet, made_up_headings, trimmed
from nnopt.tables.table import is_number

NAME_COLUMNS = 3  # how many of the first columns may hold the rows' names
FEWEST_NUMBERED = 3  # stops that are named by numbers; with fewer, those are distances
FEWEST_SORTED = 5  # numbers in rising order that look like names rather than like chance
LEAST_CODE = 100  # numbers that follow one another from here on are codes, not distances
ROUNDING = 1  # by how much distances in whole numbers may break the triangle inequality
ZERO_DIGITS = 3  # decimals to which the cells of a diagonal agree, despite rounding errors
_MARKS = {"", "-", "\u2013", "\u2014", "inf", "∞", "nan", "na"}  # written in place of a distance


class Square(NamedTuple):
    """Where a matrix lies in a sheet."""

    first: int  # the first row of distances
    headed: bool  # the row above it names the destinations
    name_column: int | None  # the distances begin after it


def square_by_names(sheet: Sheet, options: Options) -> tuple[Square | None, bool]:
    """The matrix whose header has mostly the same names as a column below it, if there is one.

    Also returns whether those are surely names. Numbers may be the first row and column of a bare
    symmetric matrix instead.
    """
    for index, row in enumerate(sheet.rows[: min(TITLE_ROWS, len(sheet.rows) - 1)]):
        body = sheet.rows[index + 1 :] if len(sheet.rows) - index <= 2 * len(row) + 1 else []
        headings = _headings(sheet, index) if body else ()
        for column in range(min(NAME_COLUMNS, len(headings) - 1)):
            across = {key(cell) for cell in headings[column + 1 :]} - {""}
            down = set(map(key, _column(body, column)))
            shared = across & down
            if 2 * len(shared) < max(len(across), len(down), 1 if across == down else 3):
                continue
            square = Square(index + 1, True, column)
            if not all(map(is_distance, shared)) or _is_titled(headings[column], body, shared):
                return square, True
            is_under_header = index > 0 and len(trimmed(sheet.rows[index - 1])) > len(body) > 1
            if (
                column == 0
                and not is_under_header
                and _may_be_names(headings, body, bool(options.header))
            ):
                return square, _cannot_be_distances(headings, body)
        if sum(map(is_number, row[:TITLE_ROWS])) > 1:  # no header lies below numbers
            break
    return None, False


def _is_titled(corner: str, body: Sequence[Row], names: set[str]) -> bool:
    """Whether whole numbers follow a corner such as `from/to`, and not a diagonal's own mark."""
    is_mark = is_distance(corner) or key(corner) in map(key, _diagonal(body[:1], 1))
    return not is_mark and not any(_value(name) % 1 for name in names)


def _may_be_names(headings: Row, body: Sequence[Row], is_stated: bool) -> bool:
    """Whether a first row of numbers may name the stops. With `is_stated`, the user says so."""
    corner, names = headings[0].strip(), headings[1 : _width_of_numbers(headings)]
    numbers = list(map(_value, names))
    if len(set(numbers)) < len(numbers) or not (is_stated or all(n % 1 == 0 for n in numbers)):
        return False
    if len(names) != len(body) and (is_number(corner) or len(names) < FEWEST_NUMBERED):
        return False
    if is_stated or not corner:
        return True
    diagonal = _diagonal(body, 1)
    if not _is_uniform([corner, *diagonal]):
        return not is_number(corner) or (len(names) >= FEWEST_NUMBERED and _is_uniform(diagonal))
    if len(numbers) >= FEWEST_NUMBERED and _follow_one_another(numbers):
        return True
    is_sorted = len(numbers) >= FEWEST_SORTED and numbers == sorted(numbers)
    return is_sorted and _breaks_triangle_inequality(numbers, body)


def _cannot_be_distances(headings: Row, body: Sequence[Row]) -> bool:
    """Whether a header such as `,0,1,2` is no row of a bare matrix with an empty diagonal.

    The numbers must follow one another: from 0, as pandas counts, or as codes such as 101 do.
    From 1, they must be too many for chance, and impossible as distances from a first stop.
    """
    corner, *names = trimmed(headings)
    numbers = list(map(_value, names))
    is_long = len(numbers) >= FEWEST_SORTED
    if corner.strip():
        return False
    if not _follow_one_another(sorted(numbers) if is_long else numbers):
        return False
    if min(numbers) == 0 or (min(numbers) >= LEAST_CODE and len(numbers) >= FEWEST_NUMBERED):
        return True
    return is_long and _breaks_triangle_inequality(numbers, body)


def _follow_one_another(numbers: Sequence[float]) -> bool:
    return all(after == before + 1 for before, after in pairwise(numbers))


def _breaks_triangle_inequality(numbers: Sequence[float], body: Sequence[Row]) -> bool:
    """Whether the first row and column are impossible as the distances of one more stop."""
    return any(
        2 * max(sides := (_value(row[0]), number, _value(cell))) > sum(sides) + ROUNDING
        for row in body[:TITLE_ROWS]
        for number, cell in zip(numbers, row[1:], strict=False)
        if number != _value(row[0])
    )


def squares_by_shape(sheet: Sheet, first: int, options: Options) -> Iterator[Square]:
    """The matrices that only their shape reveals: a square, with one value all down its diagonal.

    `first` is the first row that holds a number. Any diagonal will do if the layout is given.
    """
    rows = sheet.rows[first:]
    if len(rows) > max(len(rows[0]), len(rows[-1])) + 1:
        return
    width = max(map(_width_of_numbers, rows))
    has_names = not all(map(is_distance, _column(rows[1:], 0)))
    has_header = first > 0 and len(trimmed(sheet.rows[first - 1])) >= max(2, len(rows))
    starts = [(first, has_header and options.header is not False)]
    if not has_header and (options.header or _numbers_columns(rows[0], len(rows) - 1)):
        starts.append((first + 1, True))
    for start, headed in starts:
        body = sheet.rows[start:]
        named = has_names or width == len(body) + 1
        if width != len(body) + named or len(body) < 2:
            continue
        diagonal = _diagonal(body, named)
        if not headed and _lacks_diagonal(body[0][named:], body[-1][named:], diagonal):
            continue
        # A corner that differs by a number does not tell names from a symmetric first row.
        has_corner = len(body) > FEWEST_NUMBERED and not named and is_number(body[0][0])
        is_bordered = has_corner and list(body[0][: len(body)]) == _column(body, 0)
        if _is_uniform(diagonal[1:] if is_bordered else diagonal) or options.layout == "matrix":
            yield Square(start, headed, 0 if named else None)


def _numbers_columns(row: Row, size: int) -> bool:
    """Whether a row of numbers may name `size` columns, after an empty corner or none."""
    cells = trimmed(row)
    if len(cells) > size:
        return not is_number(cells[0]) and counts(cells[1:])
    numbers = set(map(_value, cells))
    return len(numbers) == size >= FEWEST_NUMBERED and not any(number % 1 for number in numbers)


def _lacks_diagonal(top: Row, bottom: Row, diagonal: Sequence[str]) -> bool:
    """Whether a bare triangle was saved without its diagonal, and so has lost a row."""
    is_triangle = len(trimmed(top)) == 1 or not "".join(bottom[: len(diagonal) - 1]).strip()
    largest = max((_value(cell) for cell in (*top, *bottom) if is_number(cell)), default=0)
    return is_triangle and any(0 < _value(cell) < largest for cell in diagonal)


def square_distances(sheet: Sheet, square: Square, options: Options, partial: bool) -> Distances:
    """The distances in a square. For `partial`, see `matrix_of`."""
    first, headed, column = square
    body = sheet.rows[first:]
    skipped = 0 if column is None else column + 1
    headings = list(trimmed(_headings(sheet, first - 1))) if headed else []
    if headed:
        sheet.check_titles(first - 1)
    if headed and column is not None:  # the one column past the header may hold remarks
        width = len(headings) + (not all(map(is_distance, _column(body, len(headings)))))
    else:
        width = max(len(headings), *(len(trimmed(row)) for row in body))
    headings += made_up_headings(width)[len(headings) :]
    if column is not None and options.name_column is not None:
        column = column_of(headings, options.name_column, "name_column")
    is_triangle = all(len(below) == len(row) + 1 for row, below in pairwise(body))
    rows = sheet.rows_from(first, width, 0 if is_triangle else min(width, skipped + len(body)))
    table = sheet.head(first, headings[skipped:])
    # Parsing row by row, as the cells lie in memory, is several times faster than by column.
    values = table.plain_numbers("\n".join("\n".join(row[skipped:]) for row in rows))
    if values is not None and values.size == len(rows) * len(table.header):
        columns = [*values.reshape(len(rows), -1).T]
        table = replace(table, columns=columns, decimal=table.usual_decimal)
    else:
        table = replace(table, columns=[*list(zip(*rows, strict=True))[skipped:]])
    origins = None if column is None else [row[column].strip() for row in rows]
    distances = matrix_of(table, origins, headed, partial)
    check_not_negative(distances)
    if not partial:
        check_no_totals(distances)
    return distances


def is_distance(cell: str) -> bool:
    """Whether a cell may stand in a matrix: a number, or a mark in place of one."""
    return is_number(cell) or cell.strip().lower() in _MARKS


def _headings(sheet: Sheet, index: int) -> Row:
    """A header, with the empty corner that R and printed DataFrames leave out."""
    row, below = sheet.rows[index : index + 2]
    lacks_corner = len(below) == len(row) + 1 and row[0].strip() == below[0].strip() != ""
    is_full = len(sheet.rows[-1]) == len(below) == len(sheet.rows) - index
    return ("", *row) if lacks_corner and is_full else row


def _column(rows: Sequence[Row], column: int) -> list[str]:
    return [row[column] if column < len(row) else "" for row in rows]


def _diagonal(rows: Sequence[Row], offset: int) -> list[str]:
    return [_column([row], column)[0] for column, row in enumerate(rows, offset)]


def _value(cell: str) -> float:
    """A cell's number, roughly, or NaN. `Table.numbers` reads those that count."""
    try:
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return math.nan


def _is_uniform(diagonal: Sequence[str]) -> bool:
    numbers = {round(_value(cell), ZERO_DIGITS) for cell in diagonal}
    return len(numbers) == 1 or len({cell.strip().lower() for cell in diagonal}) == 1


def _width_of_numbers(row: Row) -> int:
    """The row's length without a remark and empty cells at its end."""
    cells = trimmed(row)
    is_remark = len(cells) > 1 and len(cells[-1].strip()) > 1 and not is_distance(cells[-1])
    return len(trimmed(cells[:-1])) if is_remark else len(cells)
