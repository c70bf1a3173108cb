"""The cells in two kinds of JSON: GeoJSON points (RFC 7946), and OSRM's table service."""

import json
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.workbook import cell_text
from nnopt.tables.sheet import Sheet, check_cells

_LINES = ("LineString", "MultiLineString")  # a saved route draws one beside its stops
_OSRM_TABLES = {"durations": "s", "distances": "m"}  # and their units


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
    places = np.array(sources, float)[:, [1, 0]] if sources else None
    sheets = []
    for name in names:
        size = len(content[name])
        if {size, len(sources) or size, *map(len, content[name])} != {size} or not size:
            raise InputError(f"{name!r} must have a row and a column for each place")
        # OSRM writes null where there is no way.
        rows = [tuple(cell_text(cell, decimal) or "inf" for cell in row) for row in content[name]]
        stated = {"layout": "matrix", "header": False}
        lines, unit = range(1, size + 1), _OSRM_TABLES[name]
        sheets.append(Sheet(rows, lines, ",", decimal, "row", name, stated, places, unit))
    return sheets
