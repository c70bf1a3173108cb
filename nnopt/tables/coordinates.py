"""Which columns of a table hold the coordinates, and in which order."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from nnopt.errors import InputError
from nnopt.tables.headings import (
    AXES,
    axes_in,
    axis_columns,
    has_axes,
    has_coordinates,
    name_columns,
    words,
)
from nnopt.tables.names import counts
from nnopt.tables.options import Choice, Options, column_of, listed, undecided
from nnopt.tables.sheet import TITLE_ROWS
from nnopt.tables.table import Table, is_number

DEGREES = ("latitude", "longitude")
_MOST_PAIRS = 3  # of columns that a question offers as coordinates

_NUMBER = r"([+\-\u2212]?[\d.]+(?:,\d+)??(?:[eE][+-]?\d+)?)°?"
_WKT = re.compile(rf"(?i)(?:SRID=\d+;)?POINT ?Z? ?\(\s*{_NUMBER}\s+{_NUMBER}(?:\s+\S+)?\s*\)")
_PAIR = re.compile(rf"[(\[]?\s*{_NUMBER}(?:\s*[,;]\s*|\s+){_NUMBER}\s*[)\]]?")
_POINT_WORDS = {"coordinates", "coordinate", "coords", "coord", "location", "position", "point"}
_POINT_WORDS |= {"pos", "gps", "geo", "geometry", "koordinaten"}


class Axes(NamedTuple):
    """The columns of the coordinates. One column holds both in each cell."""

    columns: list[int]
    names: Sequence[str] | None  # each coordinate's axis; None where the table does not say
    is_wkt: bool = False


def is_point(cell: object) -> bool:
    """Whether a cell holds two coordinates, as `52.5, 13.4` and `POINT (13.4 52.5)` do."""
    text = str(cell).strip()
    return bool(_WKT.fullmatch(text) or (_PAIR.fullmatch(text) and not is_number(text)))


def point_columns(header: Sequence[str], row: Sequence[object]) -> list[int]:
    """The columns that hold a point in each cell, going by the header and one row under it."""
    return [
        column
        for column, (heading, cell) in enumerate(zip(header, map(str, row), strict=False))
        if _WKT.fullmatch(cell.strip())
        or (len(set(axes_in(heading))) == 2 and _PAIR.fullmatch(cell.strip()))
        or (_POINT_WORDS.intersection(words(heading)) and is_point(cell))
    ]


def find_axes(table: Table, options: Options, headed: bool = True) -> Axes | None:
    """Where the coordinates are, or None if neither the options nor the table say."""
    header = table.header
    if options.coordinate_columns is not None:
        return _given_axes(table, options)
    if has_coordinates(header):
        names = _headed_axes(header, options)
        return Axes(_headed_columns(table, names), names)
    row = [column[0] for column in table.columns]
    if headed:
        points = point_columns(header, row)
    else:
        points = [column for column, cell in enumerate(row) if is_point(cell)]
    if len(points) > 1:
        headings = " and ".join(repr(header[column]) for column in points)
        choices = [_choice(table, [column]) for column in points]
        raise undecided(f"the columns {headings} each hold points", choices)
    if points:
        return _in_one_cell(table, points[0])
    numeric = table.numeric_columns()
    if not headed and len(numeric) == 3 and numeric[0] == 0 and counts(table.columns[0]):
        return Axes(numeric[1:], None)
    # Headings that say nothing are safe to ignore only if no column can be an extra one.
    is_plain = not headed or (
        len(header) == 2 and not name_columns(header) and not any(map(axes_in, header))
    )
    return Axes(numeric, None) if len(numeric) == 2 and is_plain else None


def no_axes(table: Table) -> InputError:
    """The refusal of stops whose coordinates `find_axes` did not find."""
    cause = "expected columns headed x and y, or latitude and longitude, but found "
    cause += listed(table.header, 12)
    choices = coordinate_choices(table)
    return undecided(cause, choices) if choices else InputError(cause)


def coordinate_choices(table: Table) -> list[Choice]:
    """The option that chooses each of `possible_axes`."""
    return [_choice(table, axes.columns) for axes in possible_axes(table)]


def possible_axes(table: Table) -> list[Axes]:
    """The columns that may hold coordinates whatever their headings, likeliest first."""
    cells = {c: list(map(str, table.cells(c)[:TITLE_ROWS])) for c in table.numeric_columns()}

    def doubts(pair: tuple[int, int]) -> tuple[int, int, int]:
        gaps = sum(not all(map(is_number, cells[c])) for c in pair)
        naming = sum(c in name_columns(table.header) or counts(cells[c]) for c in pair)
        whole = sum(all(cell.lstrip("-").isdigit() for cell in cells[c]) for c in pair)
        return gaps, naming, whole

    pairs = sorted(itertools.pairwise(cells), key=doubts)[:_MOST_PAIRS]
    likely = [pair for pair in pairs if doubts(pair)[0] == doubts(pairs[0])[0]]
    points = [_in_one_cell(table, c) for c, cells in enumerate(table.columns) if is_point(cells[0])]
    return points + [Axes(list(pair), None) for pair in likely]


def _choice(table: Table, columns: Sequence[int]) -> Choice:
    headings = " and ".join(repr(table.header[column].strip()) for column in columns)
    numbers = [column + 1 for column in columns]
    return f"coordinates in {headings}", {"coordinate_columns": numbers}


def coordinate_table(table: Table, axes: Axes) -> Table:
    """The coordinates alone, with a column for each."""
    header, table = [table.header[column] for column in axes.columns], replace(table, merged={})
    if len(header) > 1:
        return replace(table, header=header, columns=[table.columns[c] for c in axes.columns])
    cells = list(map(str, table.cells(axes.columns[0])))
    matches = list(map((_WKT if axes.is_wkt else _PAIR).fullmatch, cells))
    if None in matches:
        row = matches.index(None)
        raise table.error(f"{cells[row][:40]!r} under {header[0]!r} is not a point", row)
    columns = [[match[part] for match in matches if match] for part in (1, 2)]
    # A cell's own marks do not follow the separator of the file around it.
    return replace(table, header=header * 2, columns=[*columns], delimiter=",", decimal=None)


def _given_axes(table: Table, options: Options) -> Axes:
    """The user's columns: latitude or x first, unless their headings say latitude and longitude."""
    header, wanted = table.header, options.coordinate_list
    if isinstance(options.coordinate_columns, str) and options.coordinate_columns in header:
        wanted = [options.coordinate_columns]  # a heading with a comma, such as "lat, lon"
    columns = [column_of(header, name, "coordinate_columns") for name in wanted]
    if not columns or len(set(columns)) < len(columns):
        raise InputError(f"coordinate_columns must name distinct columns, not {wanted!r}")
    if len(columns) == 1:
        return _in_one_cell(table, columns[0])
    names = ["".join(axes_in(header[column])) for column in columns]
    if sorted(names) == sorted(DEGREES):
        return Axes(columns, names)
    if not options.is_spherical:
        return Axes(columns, names if names in (list("xy"), list("xyz")) else None)
    if names == ["x", "y"] and not str(wanted[0]).isdigit():
        raise undecided(
            "latitude comes first, but x usually is the longitude",
            [
                ("x as longitude", {"coordinate_columns": wanted[::-1]}),
                ("x as latitude", {"coordinate_columns": [c + 1 for c in columns]}),
            ],
        )
    return Axes(columns, None)


def _in_one_cell(table: Table, column: int) -> Axes:
    if _WKT.fullmatch(str(table.columns[column][0]).strip()):
        return Axes([column], ["x", "y"], is_wkt=True)
    names = axes_in(table.header[column])
    return Axes([column], names if sorted(names) in (sorted(DEGREES), ["x", "y"]) else None)


def _headed_axes(header: Sequence[str], options: Options) -> list[str]:
    """Latitude and longitude go before x and y, unless the rule is a flat one."""
    rule = options.rule
    if has_axes(header, *DEGREES) and (
        rule is None or options.is_spherical or not has_axes(header, "x", "y")
    ):
        return list(DEGREES)
    if options.is_spherical or (rule is not None and rule.endswith(("2D", "ATT"))):
        return ["x", "y"]
    has_z = any("".join(words(heading)) in AXES["z"] for heading in header)
    if not has_z:  # "pos_z" is an axis only beside "pos_x"
        x_heading = header[axis_columns("x", header)[0]]
        has_z = x_heading.lower().replace("x", "z") in {h.lower() for h in header if h != x_heading}
    return ["x", "y", "z"] if has_z else ["x", "y"]


def _headed_columns(table: Table, axes: Sequence[str]) -> list[int]:
    """The one column of each axis."""
    found = [axis_columns(axis, table.header) for axis in axes]
    for axis, columns in zip(axes, found, strict=True):
        if not columns:
            raise no_axes(table)
        if len(columns) > 1:
            headings = " and ".join(repr(table.header[column]) for column in columns)
            is_paired = len(set(map(len, found))) == 1
            sets = zip(*found, strict=True) if is_paired else itertools.product(*found)
            choices = [_choice(table, one) for one in itertools.islice(sets, _MOST_PAIRS)]
            raise undecided(f"the columns {headings} could each be {axis}", choices)
    return [columns[0] for columns in found]
