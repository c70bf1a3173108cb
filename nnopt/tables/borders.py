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
from nnopt.tables.squares import (
    FEWEST_NUMBERED,
    FEWEST_SORTED,
    NAME_COLUMNS,
    Square,
    is_distance,
    square_distances,
)
from nnopt.tables.table import is_number

Levels = Sequence[list[str]]  # for each row or column of labels, that of each place


class Border(NamedTuple):
    """The labels above a matrix and beside it, level by level in the same order."""

    first: int  # the first row of distances
    across: Levels
    down: Levels
    is_sure: bool  # They cannot be the first rows of a bare matrix.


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
        corner = [[cell.strip() for cell in row[:depth]] for row in border]
        if corner[0][1] == corner[1][0] != "" or any(map(is_number, itertools.chain(*corner))):
            continue  # One row of labels, or none: a symmetric matrix repeats its columns too.
        size, count = max(map(len, map(trimmed, border))) - depth, len(rows) - first
        across = [_filled([*row[depth:], *[""] * size][:size], count) for row in border]
        down = [_filled([row[column] for row in rows[first:]], count) for column in range(depth)]
        is_sure = not _may_be_distances(corner, down, rows[first][depth].strip())
        if not (is_sure or _may_be_codes(corner, down)):
            continue
        for levels in itertools.permutations(across):
            shared = set(_places(levels)).intersection(_places(down))
            if len(shared) > 1 and 2 * len(shared) >= max(size, count):
                return Border(first, levels, down, is_sure)
    return None


def _may_be_distances(corner: Levels, down: Levels, diagonal: str) -> bool:
    """Whether the labels may be rows of a bare matrix in which the first legs are forbidden."""
    if corner[0][0] != diagonal and is_distance(diagonal):
        return False
    is_counted = len(down[0]) >= FEWEST_SORTED and any(map(counts, down))
    return not is_counted and all(map(is_distance, itertools.chain(*corner, *down)))


def _may_be_codes(corner: Levels, down: Levels) -> bool:
    """Whether numbers under an empty corner may name the places, as postcodes and ids do."""
    is_whole = all(label.isdecimal() for label in itertools.chain(*down))
    return is_whole and not corner[0][0] and len(down[0]) >= FEWEST_NUMBERED


def _filled(labels: Sequence[str], count: int) -> list[str]:
    """Labels with each blank as the one before it, as merged cells and pivot tables mean it.

    What follows the first `count` heads remarks, which belong to no place.
    """
    filled: list[str] = []
    for label in map(str.strip, labels):
        filled.append(label or "".join(filled[-1:]) * (len(filled) < count))
    return filled


def _places(levels: Levels) -> list[tuple[str, ...]]:
    return list(zip(*(map(key, labels) for labels in levels), strict=True))


def bordered_distances(sheet: Sheet, border: Border, options: Options, partial: bool) -> Distances:
    """The distances, under the first labels that tell the places apart and do more than count.

    If no level tells them apart, they go by all together. For `partial`, see `matrix_of`.
    """
    first, across, down, _ = border
    depth = len(down)
    distinct = [at for at, labels in enumerate(down) if len(set(map(key, labels))) == len(labels)]
    _check_agreement(border, distinct)
    level = min(distinct, key=lambda at: counts(down[at]), default=None)
    if options.name_column not in (None, NO_COLUMN):
        level = column_of(sheet.rows[first - 1][:depth], options.name_column, "name_column")
    header, names = _names(across, level), _names(down, level)
    body = sheet.rows_from(first, depth + len(header))
    rows = [("", *header), *((name, *row[depth:]) for name, row in zip(names, body, strict=True))]
    single = replace(sheet, rows=rows, lines=sheet.lines[first - 1 :], merges=())
    found = square_distances(single, Square(1, True, 0), Options(), partial)
    row_of = {name: row for row, name in enumerate(names)}
    kept = [row_of.get(name, row) for row, name in enumerate(found.names or names)]
    return found._replace(aliases=[[down[at][r] for r in kept] for at in distinct if at != level])


def _names(levels: Levels, level: int | None) -> list[str]:
    """Each place's label at one level, or else all its labels together."""
    places = zip(*levels, strict=True)
    return [(level is not None and place[level]) or " ".join(place).strip() for place in places]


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
