"""Finding the names and coordinates in a table of stops."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.table import Table

_AXES = {
    "latitude": {"lat", "latitude", "latitud", "breite", "breitengrad"},
    "longitude": {"lon", "lng", "long", "longitude", "longitud", "länge", "längengrad"},
    "x": {"x", "xcoord", "xcoordinate", "easting"},
    "y": {"y", "ycoord", "ycoordinate", "northing"},
    "z": {"z", "zcoord", "zcoordinate"},
}
_SURE_NAMES = ("name", "stop name", "stop", "label")
_LIKELY_NAMES = ("location", "place", "site", "customer", "city", "town", "address", "node", "id")
_TOTALS = {"total", "totals", "sum", "summe", "gesamt", "average", "mean"}
NEEDED_COLUMNS = "columns headed x and y, or latitude and longitude"


class Stops(NamedTuple):
    points: NDArray[np.float64]
    geographic: bool
    table: Table  # with its decimal mark settled


def _words(heading: str) -> list[str]:
    """A heading's words in lower case, without a unit in brackets."""
    heading = re.sub(r"[(\[][^()\[\]]*[)\]]", " ", heading)
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())


def _columns_for(axis: str, header: Sequence[str]) -> list[int]:
    """The columns headed by an axis's name alone, or else those with it among their words."""
    names, words = _AXES[axis], [_words(heading) for heading in header]
    exact = [column for column, found in enumerate(words) if "".join(found) in names]
    return exact or [column for column, found in enumerate(words) if names.intersection(found)]


def _has(header: Sequence[str], *axes: str) -> bool:
    found = [set(_columns_for(axis, header)) for axis in axes]
    return all(found) and len(set.union(*found)) >= len(axes)


def has_coordinates(header: Sequence[str]) -> bool:
    return _has(header, "latitude", "longitude") or _has(header, "x", "y")


def _axes(header: Sequence[str], rule: str | None) -> tuple[list[str], bool]:
    spherical = rule in ("haversine", "GEO")
    if _has(header, "latitude", "longitude") and (
        rule is None or spherical or not _has(header, "x", "y")
    ):
        return ["latitude", "longitude"], True
    if spherical:
        return ["y", "x"], True
    flat = rule is not None and rule.endswith(("2D", "ATT"))
    has_z = any("".join(_words(heading)) in _AXES["z"] for heading in header)
    if not has_z:  # "pos_z" is an axis only beside "pos_x"
        x_heading = header[_columns_for("x", header)[0]]
        has_z = x_heading.lower().replace("x", "z") in {h.lower() for h in header if h != x_heading}
    return ["x", "y", "z"] if has_z and not flat else ["x", "y"], False


def stops_of(table: Table, rule: str | None = None) -> Stops:
    """The coordinates of every row. Latitude and longitude go before x and y."""
    if not has_coordinates(table.header):
        raise InputError(f"expected {NEEDED_COLUMNS}, found {str(table.header[:12])[1:-1]}")
    axes, geographic = _axes(table.header, rule)
    columns = []
    for axis in axes:
        found = _columns_for(axis, table.header)
        if len(found) != 1:
            headings = " and ".join(repr(table.header[column]) for column in found)
            raise InputError(f"the columns {headings} could each be {axis}; rename all but one")
        columns += found
    points, decimal = table.numbers(columns, under_thousand=geographic)
    if _ends_with_totals(table, points):
        raise table.error("this row holds totals, not a stop; remove it", len(table) - 1)
    limits = [90, 360] if geographic else np.finfo(float).max
    for row, axis in np.argwhere(~(np.abs(points) <= limits))[:1]:
        heading, value = table.header[columns[axis]], points[row, axis]
        if np.isnan(value):
            raise table.error(f"the cell under {heading!r} is empty or NaN", row)
        hint = "; are latitude and longitude swapped?" if geographic and axis == 0 else ""
        raise table.error(f"{value:g} under {heading!r} is out of range{hint}", row)
    return Stops(points, geographic, replace(table, decimal=decimal))


def _ends_with_totals(table: Table, points: NDArray[np.float64]) -> bool:
    """The word alone does not tell: a stop may well be named Total."""
    words = {word for column in table.columns for word in _words(str(column[-1]))}
    if len(points) < 3 or not words & _TOTALS:
        return False
    sums = points[:-1].sum(axis=0)
    return any(np.allclose(points[-1], sums / n, rtol=1e-3) for n in (1, len(points) - 1))


def name_columns(header: Sequence[str]) -> list[int]:
    """The columns whose headings promise names, likeliest first."""
    words = [_words(heading) for heading in header]
    known = _SURE_NAMES + _LIKELY_NAMES
    exact = [c for name in known for c, found in enumerate(words) if " ".join(found) == name]
    partial = [c for name in ("name", "id") for c, found in enumerate(words) if name in found]
    return list(dict.fromkeys(exact + partial))


def names_of(table: Table) -> list[Any] | None:
    """The first column that tells every stop apart, or None if the table names none."""
    headed = name_columns(table.header)
    for column in headed:
        if name_fault(table, names := table.cells(column)) is None:
            return names
    if headed and " ".join(_words(table.header[headed[0]])) in _SURE_NAMES:
        raise name_fault(table, table.cells(headed[0])) or AssertionError()
    axes = {column for axis in _AXES for column in _columns_for(axis, table.header)}
    if 0 not in axes and not isinstance(table.columns[0], np.ndarray):
        return None if name_fault(table, table.cells(0)) else table.cells(0)
    return None


def name_fault(table: Table, names: Sequence[Any]) -> InputError | None:
    """The first empty or repeated name, if any."""
    distinct = set(map(str, names))
    if len(distinct) == len(names) and "" not in distinct:
        return None
    rows: dict[str, int] = {}
    for row, name in enumerate(map(str, names)):
        if not name:
            return table.error("the stop has no name", row)
        if rows.setdefault(name, row) != row:
            cause = f"the name {name[:40]!r} is a duplicate of {table.place(rows[name])}"
            return table.error(f"{cause}; make the names distinct, or add an id column", row)
    return None


def frame_stops(
    frame: Any, rule: str | None, name_column: Any = None, coordinate_columns: Any = None
) -> tuple[Stops, list[Any] | None]:
    """The stops of a DataFrame, and their names: a text index, a column, or any other index."""
    table, index = Table.from_frame(frame), frame.index
    # Headings that say nothing are safe to ignore only if no column can be an extra one.
    unheaded = frame.columns.dtype.kind in "iu" or (
        len(table.header) == 2
        and not name_columns(table.header)
        and not any(_columns_for(axis, table.header) for axis in _AXES)
    )
    stops = Stops(frame.to_numpy(), False, table) if unheaded else stops_of(table, rule)
    own_index = index.tolist() if index.is_unique and not is_default_index(index) else None
    if own_index and index.dtype.kind not in "iu":
        return stops, own_index
    return stops, (names_of(table) if table.columns else None) or own_index


def is_default_index(index: Any) -> bool:
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
