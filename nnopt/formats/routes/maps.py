"""Routes on the globe, for map programs and navigators: GeoJSON (RFC 7946) and GPX 1.1."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.routes.itinerary import LEFT_OUT, Trip, cell_words, itinerary_of, places_of
from nnopt.formats.routes.rows import RouteReader, named_route
from nnopt.formats.routes.tables import route_table
from nnopt.formats.sheets.table_writing import xml_safe
from nnopt.formats.solution_file import SolutionFile, Stated, as_cost, stated_length
from nnopt.formats.strict_json import plain
from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.tables.labels import json_name
from nnopt.tables.table import Table


def check_geographic(problem: Any) -> None:
    """Refuse a problem whose stops are not places on the globe."""
    layout = places_of(problem).layout
    if layout is None or not layout.geographic:
        raise InputError("this format needs stops with latitude and longitude; try .csv or .xlsx")


def _places(problem: TSP, order: Solution) -> list[list[float]]:
    """Each stop as [longitude, latitude], with the longitude from -180 to 180."""
    assert problem.layout is not None
    latitudes, longitudes = problem.layout.points[order].T
    longitudes = np.where(abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)
    return np.column_stack([longitudes, latitudes]).tolist()


def route_geojson(problem: Any, solution: Solution) -> str:
    """Each route as a line, then each stop as a point with its row."""
    plan, features = itinerary_of(problem, solution), []
    for trip in plan.trips:
        places = _places(plan.places, trip.path)
        parts = list(_cut_at_date_line(places * (2 if len(places) == 1 else 1)))  # a line has two
        kind, line = ("LineString", parts[0]) if len(parts) == 1 else ("MultiLineString", parts)
        # Map programs take "stroke" for the line's colour.
        driver = {"vehicle": trip.vehicle, "stroke": trip.color} if plan.is_fleet else {}
        features.append(_feature(kind, line, driver | {"length": plain(plan.length(trip))}))
    table = route_table(plan, "json")
    places = _places(plan.places, plan.stops)
    for place, row in zip(places, zip(*plain(table.columns), strict=True), strict=True):
        features.append(_feature("Point", place, dict(zip(table.header, row, strict=True))))
    collection = {"type": "FeatureCollection", "features": features}
    return json.dumps(collection, check_circular=False) + "\n"


def _feature(kind: str, coordinates: Any, properties: dict[str, Any]) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _cut_at_date_line(places: list[list[float]]) -> Iterator[list[list[float]]]:
    """A line of (longitude, latitude) in parts, none of which goes the long way round."""
    part = places[:1]
    for (from_east, from_north), (east, north) in itertools.pairwise(places):
        if abs(east - from_east) > 180:
            edge = math.copysign(180.0, from_east)
            span = east + 2 * edge - from_east
            share = (edge - from_east) / span if span else 0
            crossing = from_north + share * (north - from_north)
            yield [*part, [edge, crossing]]
            part = [[-edge, crossing]]
        part.append([east, north])
    yield part


def geojson_points(reader: RouteReader) -> tuple[Table, float | None]:
    """The properties that all points have, with a row for each; and the last line's length."""
    collection = reader.file.json
    rows, cost = [], None
    try:
        for feature in collection["features"]:
            if feature["geometry"]["type"] == "Point":
                rows.append(feature["properties"])
            else:
                cost = as_cost(feature["properties"].get("length"))
        header = [name for name in rows[0] if all(name in row for row in rows)]
        columns: list[Any] = [[_cell(row[name]) for row in rows] for name in header]
    except (AttributeError, LookupError, TypeError):
        header, columns = [], []
    if not reader.heads(list(map(str, header))):
        heading = reader.own.header[reader.names]
        raise InputError(f"expected a FeatureCollection of points with the property {heading!r}")
    return Table(header, columns), cost


def _cell(value: Any) -> str:
    return "" if value is None else str(json_name(value))


def parse_geojson(file: SolutionFile, problem: TSP) -> Stated:
    """The stops that the points name, in the file's order."""
    reader = RouteReader(file, problem)
    return reader.stops(*geojson_points(reader))


def route_gpx(problem: Any, solution: Solution) -> str:
    """A waypoint for each stop, and a route for each trip, with its way back."""
    from gpxpy import gpx

    plan, document = itinerary_of(problem, solution), gpx.GPX()
    waypoints: dict[int, Any] = {}
    document.creator = "nnopt"
    for trip in plan.groups:
        name = xml_safe(trip.vehicle or plan.name or "route")
        route = gpx.GPXRoute(name, f"length {plan.length(trip)}")
        names, places = plan.places.labeled(trip.stops), _places(plan.places, trip.stops)
        for row, (longitude, latitude) in enumerate(places):
            longitude = -180.0 if longitude == 180 else longitude  # GPX excludes 180
            remark = f"Stop {row + 1}" if not plan.is_fleet else _remark(trip, row)
            text: dict[str, Any] = {"name": xml_safe(names[row]), "description": xml_safe(remark)}
            waypoints.setdefault(trip.stops[row], gpx.GPXWaypoint(latitude, longitude, **text))
            route.points.append(gpx.GPXRoutePoint(latitude, longitude, **text))
        route.points += route.points[: trip.closed]
        document.routes += [route] * (trip.stops is not plan.left_out)
    document.waypoints = list(waypoints.values())
    return document.to_xml("1.1") + "\n"


def _remark(trip: Trip, row: int) -> str:
    if trip.vehicle == LEFT_OUT:
        return LEFT_OUT
    figures = (f"{heading} {cell_words(cells[row])}" for heading, cells in trip.figures.items())
    return ", ".join([trip.vehicle, f"stop {row}", *figures])


class GpxRoute(NamedTuple):
    """What a route of a GPX file says."""

    name: str | None
    names: list[str]  # of its points
    length: float | None


def gpx_routes(file: SolutionFile) -> list[GpxRoute]:
    """The routes of a file, or else its waypoints as one."""
    import gpxpy

    text = file.text
    try:
        document = gpxpy.parse(text)
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise InputError(f"this is not valid GPX: {error}") from None

    def names(points: Iterable[Any]) -> list[str]:
        return [point.name for point in points if point.name]

    routes = [
        GpxRoute(route.name, names(route.points), stated_length(route.description or ""))
        for route in document.routes
    ] or [GpxRoute(None, names(document.waypoints), None)]
    if not any(route.names for route in routes):
        raise InputError("expected a route or waypoints with the names of the stops")
    return routes


def parse_gpx(file: SolutionFile, problem: TSP) -> Stated:
    """The stops that the route's points name, or else the waypoints."""
    routes = gpx_routes(file)
    if len(routes) > 1:
        raise InputError(f"the file holds {len(routes)} routes; keep one")
    _, names, cost = routes[0]
    if len(names) > 1 and names[-1] == names[0]:
        names.pop()
    return named_route(problem, names, cost, file)
