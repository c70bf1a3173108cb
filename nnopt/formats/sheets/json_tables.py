"""The cells in two kinds of JSON: GeoJSON points (RFC 7946), and OSRM's table service."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.sheets.workbook import cell_text
from nnopt.tables.sheet import Sheet, Waypoints, check_cells

_LINES = ("LineString", "MultiLineString")  # a saved route draws one beside its stops
_OSRM_TABLES = {"durations": "s", "distances": "m"}  # and their units
_MOST_BELOW_ZERO = 100  # metres or seconds; a cell further down is no slip along one street
_NUMBERS = (int, float)


def json_sheets(text: str, decimal: str | None = None) -> list[Sheet]:
    """The table of a GeoJSON file, or each table of an OSRM answer."""
    check_cells(text.count(","))
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not valid JSON: {error.msg}", line=error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON: {error}") from None
    try:
        if "type" in content:
            return [_points(content, decimal)]
        return _osrm_tables(content, decimal)
    except InputError:
        raise
    except (TypeError, ValueError, LookupError, AttributeError):
        raise InputError("this is neither GeoJSON nor an OSRM table, or it is damaged") from None


def _points(content: dict[str, Any], decimal: str | None) -> Sheet:
    """A row for each point, with its feature's properties."""
    # The older GeoJSON of 2008 could name another reference system, and GIS programs still do.
    system = json.dumps(content.get("crs") or "CRS84")
    in_degrees = any(code in system for code in ("CRS84", "4326", "4269", "4258"))
    axes = ["longitude", "latitude"] if in_degrees else ["x", "y"]
    records, numbers = [], []
    for number, feature in enumerate(content.get("features", [content]), 1):
        geometry = feature.get("geometry", feature) or {"type": "no geometry"}
        if geometry["type"] in _LINES:
            continue
        if geometry["type"] not in ("Point", "MultiPoint"):
            raise InputError(f"feature {number}: expected a Point, not {geometry['type']!r}")
        properties = {"id": feature["id"]} if "id" in feature else {}
        properties |= feature.get("properties") or {}
        points = geometry["coordinates"]
        for point in [points] if geometry["type"] == "Point" else points:
            records.append(properties | {axes[0]: point[0], axes[1]: point[1]})
            numbers.append(number)
    if not records:
        raise InputError("the file holds no points")
    header = tuple(dict.fromkeys(name for record in records for name in record))
    check_cells(len(header) * len(records))
    rows = [tuple(cell_text(record.get(name), decimal) for name in header) for record in records]
    stated = {"layout": "stops", "header": True, "coordinate_columns": axes}
    return Sheet([header, *rows], [0, *numbers], decimal=decimal, unit="feature", stated=stated)


def _osrm_tables(content: dict[str, Any], decimal: str | None) -> list[Sheet]:
    names = [name for name in _OSRM_TABLES if name in content]
    if not names and "code" in content:
        raise InputError(f"OSRM answered {content['code']!r}, and no table")
    if not names:
        raise InputError("expected GeoJSON, or an OSRM table with 'durations' or 'distances'")
    sources, destinations = (
        [waypoint["location"] for waypoint in content.get(side) or []]
        for side in ("sources", "destinations")
    )
    if sources != destinations:
        raise InputError("the table's sources and destinations must be the same places, in order")
    waypoints = None
    if sources:
        snapped = [waypoint.get("distance") or 0 for waypoint in content["sources"]]
        waypoints = Waypoints(np.array(sources, float)[:, [1, 0]], np.array(snapped, float))
        if not (abs(waypoints.points) <= [90, 180]).all():
            raise InputError("a waypoint's location must be its longitude and then its latitude")
    remarks = [
        f"{_cells(count)} of negative {name} taken as 0"
        for name in names
        if (count := _clip_negatives(content[name], name))
    ]
    if estimated := content.get("fallback_speed_cells"):
        row, column = estimated[0]
        remarks.append(
            f"{_cells(len(estimated))} estimated without a road (fallback_speed_cells), "
            f"the first from waypoint {row + 1} to {column + 1}"
        )
    sheets = []
    for name in names:
        size = len(content[name])
        if {size, len(sources) or size, *map(len, content[name])} != {size} or not size:
            raise InputError(f"{name!r} must have a row and a column for each place")
        # OSRM writes null where there is no way.
        rows = [tuple(cell_text(cell, decimal) or "inf" for cell in row) for row in content[name]]
        stated = {"layout": "matrix", "header": False}
        lines, unit = range(1, size + 1), _OSRM_TABLES[name]
        sheet = Sheet(rows, lines, ",", decimal, "row", name, stated, waypoints, unit)
        sheets.append(replace(sheet, remark=", ".join(remarks)))
    return sheets


def _clip_negatives(table: list[list[Any]], name: str) -> int:
    """Make 0 of what OSRM gives below it for two points on one street. Returns how many."""
    count = 0
    for origin, row in enumerate(table):
        negative = [at for at, cell in enumerate(row) if type(cell) in _NUMBERS and cell < 0]
        for destination in negative:
            if row[destination] < -_MOST_BELOW_ZERO and destination != origin:
                raise InputError(
                    f"{name!r} has {row[destination]} from waypoint {origin + 1} to "
                    f"{destination + 1}; put the true value there, or null to forbid the leg"
                )
            row[destination] = 0
            count += destination != origin
    return count


def _cells(count: int) -> str:
    return f"{count:,} cell{'s' * (count > 1)}"
