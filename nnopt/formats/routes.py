"""A tour in the user's own terms: their rows in visiting order, or a map."""

import csv
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.sheet import sheet_of
from nnopt.formats.strict_json import plain
from nnopt.formats.text import quoted
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP
from nnopt.tables.labels import name_key
from nnopt.tables.table import Table, is_number

_FORMULA_STARTS = ("=", "+", "-", "@")


def inert(cell: Any) -> str:
    """A cell that a spreadsheet shows as text, even if it looks like a formula."""
    text = str(cell)
    risky = text.lstrip().startswith(_FORMULA_STARTS) and not is_number(text.strip())
    return f"'{text}" if risky or text.startswith(("\t", "\r")) else text


def csv_text(header: Sequence[str], columns: Iterable[Iterable[Any]], delimiter: str) -> str:
    return "".join(_csv_lines(header, columns, delimiter))


def _csv_lines(
    header: Sequence[str], columns: Iterable[Iterable[Any]], delimiter: str
) -> list[str]:
    lines: list[str] = []
    writer = csv.writer(
        SimpleNamespace(write=lines.append), delimiter=delimiter, lineterminator="\n"
    )
    writer.writerows([map(inert, header)] if header else [])
    cells = list(map(_inert_column, columns))
    rows = zip(*cells, strict=True)
    quotable = any(mark in text for text in map("".join, cells) for mark in f'{delimiter}"\r\n')
    if quotable or len(cells) == 1:  # a lone empty cell needs quotes too
        writer.writerows(rows)
    else:  # much faster
        lines += [f"{line}\n" for line in map(delimiter.join, rows)]
    return lines


def _inert_column(column: Iterable[Any]) -> list[str]:
    cells = list(map(str, column))
    risky = re.search(r"\n[^\S\n]*[=+@\t\r-]", "\n" + "\n".join(cells))
    return list(map(inert, cells)) if risky else cells


def _own_table(problem: TSP) -> Table:
    """The user's table with a column of names, or one made of what the problem knows."""
    names = list(problem.labels.names)
    table = problem.source
    if isinstance(table, Table):
        if _name_column(table, problem) is not None:
            return table
        header, columns = [_fresh("stop", table.header), *table.header], [names, *table.columns]
        return Table(header, columns, None, table.delimiter, table.decimal, table.byte_order_mark)
    layout = problem.layout
    if layout is None or layout.points.shape[1] > 3:
        return Table(["stop"], [names])
    axes = ["latitude", "longitude"] if layout.geographic else "xyz"[: layout.points.shape[1]]
    return Table(["stop", *axes], [names, *layout.points.T])


def _name_column(table: Table, problem: TSP) -> int | None:
    names = list(problem.labels.names)
    return next((c for c in range(len(table.header)) if table.cells(c) == names), None)


def _fresh(heading: str, taken: Sequence[str]) -> str:
    lowered = {name.strip().lower() for name in taken}
    while heading in lowered:
        heading = f"new_{heading}"
    return heading


def _route(
    problem: TSP, order: Solution, visits: Solution
) -> tuple[Table, list[str], list[Sequence[Any]]]:
    """The user's table; and the header and columns of these visits, with the legs last."""
    table = _own_table(problem)
    legs = np.append(problem.legs(order), 0.0)[visits].tolist()
    if problem.integral:
        legs = [int(leg) if math.isfinite(leg) else leg for leg in legs]
    following = problem.labeled(np.roll(order, -1)[visits])
    if not problem.closed:
        following[visits.argmax()] = ""
    added = {
        "visit": (visits + 1).tolist(),
        "next_stop": following,
        "leg_km" if problem.metric.on_sphere else "leg": legs,
    }
    columns: list[Sequence[Any]] = []
    for index, column in enumerate(table.columns):
        cells = table.cells(index) if isinstance(column, np.ndarray) else column
        columns.append(np.fromiter(cells, object, len(cells))[order[visits]].tolist())
    header = [*table.header, *(_fresh(heading, table.header) for heading in added)]
    return table, header, [*columns, *added.values()]


def route_csv(problem: TSP, order: Solution, tabs: bool = False) -> str:
    """A row for each stop, with the leg that leaves it; in the separator of the user's file."""
    visits = np.argsort(order)  # in the table's order, as its cells lie in memory
    table, header, columns = _route(problem, order, visits)
    if table.decimal == ",":
        columns[-1] = [str(leg).replace(".", ",") for leg in columns[-1]]
    head, *lines = _csv_lines(header, columns, "\t" if tabs else table.delimiter)
    visited = np.fromiter(lines, object, len(lines))[np.argsort(visits)].tolist()
    return "\ufeff" * table.byte_order_mark + head + "".join(visited)


def parse_route(text: str, problem: TSP) -> Solution:
    """The order of the stops in a CSV file, from the column that names them."""
    sheet = sheet_of(text)
    names = list(map(str, problem.labels.names))
    positions = dict(zip(map(name_key, names), itertools.count()))
    if (as_saved := _inert_column(names)) != names:
        positions = dict(zip(map(name_key, as_saved), itertools.count())) | positions
    own = _own_table(problem)
    heading = name_key(inert(own.header[_name_column(own, problem) or 0]))
    header = sheet.find_header(lambda row: heading in map(name_key, row))
    if header is not None and (heading not in positions or len(sheet.rows) > problem.size):
        table = sheet.table(header)
        column = list(map(name_key, table.header)).index(heading)
        cells, lines = table.cells(column), sheet.lines[header + 1 :]
    elif all(len(row) == 1 for row in sheet.rows):
        cells, lines = [row[0] for row in sheet.rows], sheet.lines
    else:
        raise InputError(f"expected a column headed {heading!r}, or one name on each line")
    order = np.fromiter(map(positions.get, map(name_key, cells), itertools.repeat(-1)), np.int64)
    for row in np.flatnonzero(order < 0)[:1]:
        raise InputError(f"there is no city {quoted(cells[row])}", line=lines[row])
    return order


def check_geographic(problem: TSP) -> None:
    if problem.layout is None or not problem.layout.geographic:
        raise InputError("GeoJSON needs stops with latitude and longitude")


def route_geojson(problem: TSP, order: Solution) -> str:
    """The route as a line, then each stop as a point with its row (RFC 7946)."""
    check_geographic(problem)
    assert problem.layout is not None
    latitudes, longitudes = problem.layout.points[order].T
    longitudes = np.where(abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)
    places = np.column_stack([longitudes, latitudes]).tolist()
    parts = list(cut_at_date_line(places + places[: problem.closed or len(places) == 1]))
    kind, line = ("LineString", parts[0]) if len(parts) == 1 else ("MultiLineString", parts)
    _, header, columns = _route(problem, order, np.arange(len(order)))
    features = [_feature(kind, line, {"length": plain(problem.objective(order))})]
    for place, row in zip(places, zip(*plain(columns), strict=True), strict=True):
        features.append(_feature("Point", place, dict(zip(header, row, strict=True))))
    return json.dumps({"type": "FeatureCollection", "features": features}, check_circular=False)


def _feature(kind: str, coordinates: Any, properties: dict[str, Any]) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def cut_at_date_line(places: list[list[float]]) -> Iterator[list[list[float]]]:
    """A line of (longitude, latitude) in parts, none of which goes the long way round."""
    part = places[:1]
    for (from_east, from_north), (east, north) in itertools.pairwise(places):
        if abs(east - from_east) > 180:
            edge = math.copysign(180.0, from_east)
            span = east + 2 * edge - from_east
            crossing = from_north + (north - from_north) * (
                (edge - from_east) / span if span else 0
            )
            yield [*part, [edge, crossing]]
            part = [[-edge, crossing]]
        part.append([east, north])
    yield part
