"""A matrix with several rows and columns of labels, such as a postcode and an id."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from nnopt.errors import InputError
from nnopt.tables.matrix import Distances
from nnopt.tables.names import counts, key
from nnopt.tables.options import NO_COLUMN, Options, column_of, listed
from nnopt.tables.sheet import TITLE_ROWS, Sheet, trimmed
from nnopt.tables.squares import NAME_COLUMNS, Square, is_distance, square_distances
from nnopt.tables.table import is_number

Levels = Sequence[list[str]]  # for each row or column of labels, that of each place


class Border(NamedTuple):
    """The labels above a matrix and beside it, level by level in the same order."""

    first: int  # the first row of distances
    across: Levels
    down: Levels


def wide_border(sheet: Sheet) -> Border | None:
    """The first rows that hold mostly the same labels as the first columns, if there are such."""
    rows = sheet.rows
    if not rows or len(rows) > len(rows[-1]) + TITLE_ROWS:
        return None
    for top, depth in itertools.product(range(TITLE_ROWS), range(2, NAME_COLUMNS + 1)):
        border, first = rows[top : top + depth], top + depth
        if len(rows) < first + 2 or min(map(len, rows[top:])) <= depth:
            continue
        first += len(trimmed(rows[first])) <= depth  # pandas heads the labels in a row of its own
        if not _is_corner([row[:depth] for row in border], rows[first][depth]):
            continue
        size = max(map(len, map(trimmed, border))) - depth
        across = [_filled([*row[depth:], *[""] * size][:size]) for row in border]
        down = [_filled([row[column] for row in rows[first:]]) for column in range(depth)]
        for levels in itertools.permutations(across):
            shared = set(_places(levels)).intersection(_places(down))
            if len(shared) > 1 and 2 * len(shared) >= max(size, len(rows) - first):
                return Border(first, levels, down)
    return None


def _is_corner(corner: Sequence[Sequence[str]], diagonal: str) -> bool:
    """Whether cells are no part of a symmetric matrix, whose rows also repeat its columns."""
    cells = [cell.strip() for row in corner for cell in row]
    if corner[0][1].strip() == corner[1][0].strip() != "" or any(map(is_number, cells)):
        return False
    return is_number(diagonal) or not all(map(is_distance, cells))


def _filled(labels: Sequence[str]) -> list[str]:
    """Labels with each blank as the one before it, as merged cells and pivot tables mean it."""
    filled: list[str] = []
    for label in map(str.strip, labels):
        filled.append(label or "".join(filled[-1:]))
    return filled


def _places(levels: Levels) -> list[tuple[str, ...]]:
    return list(zip(*(map(key, labels) for labels in levels), strict=True))


def bordered_distances(sheet: Sheet, border: Border, options: Options, partial: bool) -> Distances:
    """The distances, under the first labels that tell the places apart and do more than count.

    If no level tells them apart, they go by all together. For `partial`, see `matrix_of`.
    """
    first, across, down = border
    depth = len(down)
    distinct = [at for at, labels in enumerate(down) if len(set(map(key, labels))) == len(labels)]
    _check_agreement(border, distinct)
    level = min(distinct, key=lambda at: counts(down[at]), default=None)
    if options.name_column not in (None, NO_COLUMN):
        level = column_of(sheet.rows[first - 1][:depth], options.name_column, "name_column")
    header, names = (
        list(map(" ".join, zip(*side, strict=True))) if level is None else side[level]
        for side in (across, down)
    )
    body = sheet.rows_from(first, depth + len(header))
    rows = [("", *header), *((name, *row[depth:]) for name, row in zip(names, body, strict=True))]
    single = replace(sheet, rows=rows, lines=sheet.lines[first - 1 :], merges=())
    found = square_distances(single, Square(1, True, 0), Options(), partial)
    row_of = {name: row for row, name in enumerate(names)}
    kept = [row_of.get(name, row) for row, name in enumerate(found.names or names)]
    return found._replace(aliases=[[down[at][r] for r in kept] for at in distinct if at != level])


def _check_agreement(border: Border, distinct: list[int]) -> None:
    """Refuse a label that has one partner above the matrix and another beside it."""
    for level in distinct:
        beside = {place[level]: place for place in _places(border.down)}
        for place in _places(border.across):
            if (other := beside.get(place[level], place)) != place:
                raise InputError(
                    f"the labels do not match: a column has {listed(place)}, "
                    f"and its row {listed(other)}"
                )
