"""A matrix with several rows and columns of labels, such as a postcode and an id."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from nnopt.tables.names import counts, key
from nnopt.tables.options import NO_COLUMN, Options, column_of
from nnopt.tables.sheet import TITLE_ROWS, Sheet, trimmed
from nnopt.tables.squares import NAME_COLUMNS, is_distance
from nnopt.tables.table import is_number


class Bordered(NamedTuple):
    """Such a matrix, under one of its labels."""

    sheet: Sheet  # with a header in its first row, and names in its first column
    aliases: list[list[str]]  # the other labels that tell the places apart, in the same order


def single_border(sheet: Sheet, options: Options) -> Bordered | None:
    """The matrix whose first rows hold the same labels as its first columns, if there is one."""
    rows = sheet.rows
    if not rows or len(rows) > len(rows[-1]) + TITLE_ROWS or options.header is False:
        return None
    for top, depth in itertools.product(range(TITLE_ROWS), range(2, NAME_COLUMNS + 1)):
        border, first = rows[top : top + depth], top + depth
        size = max(map(len, map(trimmed, border)), default=0) - depth
        if size < 2:
            continue
        # pandas puts the headings of the labels in a row of their own.
        first += len(rows) == first + size + 1 and len(trimmed(rows[first])) <= depth
        if len(rows) != first + size or min(map(len, rows[top:])) < depth:
            continue
        if not _is_corner([row[:depth] for row in border], rows[first][depth:]):
            continue
        across = [_filled([*row[depth:], *[""] * size][:size]) for row in border]
        down = [_filled([row[column] for row in rows[first:]]) for column in range(depth)]
        for levels in itertools.permutations(across):
            if _places(levels) == _places(down) and len(_places(down)) == size:
                headings = [cell.strip() for cell in rows[first - 1][:depth]]
                return _under_one(sheet, first, levels, down, _level(down, headings, options))
    return None


def _is_corner(corner: Sequence[Sequence[str]], below: Sequence[str]) -> bool:
    """Whether cells are no part of a symmetric matrix, whose rows also repeat its columns."""
    cells = [cell.strip() for row in corner for cell in row]
    mirrored = corner[0][1].strip() == corner[1][0].strip() != ""
    if mirrored or any(map(is_number, cells)):
        return False
    return not all(map(is_distance, cells)) or all(map(is_number, below[:1]))


def _filled(labels: Sequence[str]) -> list[str]:
    """Labels with each blank as the one before it, as merged cells and pivot tables mean it."""
    return list(itertools.accumulate(map(str.strip, labels), lambda last, label: label or last))


def _places(levels: Sequence[Sequence[str]]) -> set[tuple[str, ...]]:
    return set(zip(*(map(key, labels) for labels in levels), strict=True))


def _is_distinct(labels: Sequence[str]) -> bool:
    return len(set(map(key, labels))) == len(labels)


def _level(down: list[list[str]], headings: list[str], options: Options) -> int | None:
    """Which labels name the places: the first that are distinct, and if possible do not count."""
    if options.name_column not in (None, NO_COLUMN):
        return column_of(headings, options.name_column, "name_column")
    distinct = [level for level, labels in enumerate(down) if _is_distinct(labels)]
    return min(distinct, key=lambda level: counts(down[level]), default=None)


def _under_one(
    sheet: Sheet,
    first: int,
    across: Sequence[list[str]],
    down: list[list[str]],
    level: int | None,
) -> Bordered:
    """The matrix under the labels of one level, or of all together if `level` is None."""
    depth = len(down)
    header, names = (
        list(map(" ".join, zip(*side, strict=True))) if level is None else side[level]
        for side in (across, down)
    )
    body = sheet.rows_from(first, depth + len(names))
    rows = [("from/to", *header), *((n, *row[depth:]) for n, row in zip(names, body, strict=True))]
    aliases = [labels for labels in down if labels is not names and _is_distinct(labels)]
    return Bordered(replace(sheet, rows=rows, lines=sheet.lines[first - 1 :], merges=()), aliases)
