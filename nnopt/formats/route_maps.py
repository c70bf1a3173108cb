"""A tour on the globe, for map programs and navigators: GeoJSON (RFC 7946) and GPX 1.1."""

import itertools
import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.routes import named_route, own_table, route_table
from nnopt.formats.solution_file import SolutionFile, Stated, as_cost, stated_length
from nnopt.formats.strict_json import plain
from nnopt.formats.table_writing import xml_safe
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP
from nnopt.tables.labels import json_name


def check_geographic(problem: TSP) -> None:
    """Refuse a problem whose stops are not places on the globe."""
    if problem.layout is None or not problem.layout.geographic:
        raise InputError("this format needs stops with latitude and longitude; try .csv or .xlsx")


def _places(problem: TSP, order: Solution) -> list[list[float]]:
    """Each stop as [longitude, latitude], with the longitude from -180 to 180."""
    assert problem.layout is not None
    latitudes, longitudes = problem.layout.points[order].T
    longitudes = np.where(abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)
    return np.column_stack([longitudes, latitudes]).tolist()


def route_geojson(problem: TSP, order: Solution) -> str:
    """The route as a line, then each stop as a point with its row."""
    places = _places(problem, order)
    returns = problem.closed or len(places) == 1  # a line needs two positions
    parts = list(_cut_at_date_line(places + places[:1] if returns else places))
    kind, line = ("LineString", parts[0]) if len(parts) == 1 else ("MultiLineString", parts)
    table = route_table(problem, order)
    features = [_feature(kind, line, {"length": plain(problem.objective(order))})]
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


def parse_geojson(file: SolutionFile, problem: TSP) -> Stated:
    """The stops that the points name, in the file's order."""
    own, column = own_table(problem)
    heading, collection = own.header[column], file.json
    names, cost = [], None
    try:
        for feature in collection["features"]:
            if feature["geometry"]["type"] == "Point":
                names.append(json_name(feature["properties"][heading]))
            else:
                cost = as_cost(feature["properties"].get("length"))
    except (AttributeError, KeyError, TypeError):
        names = []
    if not names:
        raise InputError(f"expected a FeatureCollection of points with the property {heading!r}")
    return named_route(problem, names, cost, file)


def route_gpx(problem: TSP, order: Solution) -> str:
    """A waypoint for each stop, and a route through them that returns if the tour is closed."""
    from gpxpy import gpx

    document = gpx.GPX()
    document.creator = "nnopt"
    route = gpx.GPXRoute(xml_safe(problem.name or "route"), f"length {problem.objective(order)}")
    stops = zip(problem.labeled(order), _places(problem, order), strict=True)
    for visit, (name, (longitude, latitude)) in enumerate(stops, 1):
        longitude = -180.0 if longitude == 180 else longitude  # GPX excludes 180
        text: dict[str, Any] = {"name": xml_safe(name), "description": f"Stop {visit}"}
        document.waypoints.append(gpx.GPXWaypoint(latitude, longitude, **text))
        route.points.append(gpx.GPXRoutePoint(latitude, longitude, **text))
    if problem.closed:
        route.points.append(route.points[0])
    document.routes.append(route)
    return document.to_xml("1.1") + "\n"


def parse_gpx(file: SolutionFile, problem: TSP) -> Stated:
    """The stops that the route's points name, or else the waypoints."""
    import gpxpy

    text = file.text
    try:
        document = gpxpy.parse(text)
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise InputError(f"this is not valid GPX: {error}") from None
    if len(document.routes) > 1:
        raise InputError(f"the file holds {len(document.routes)} routes; keep one")
    route = document.routes[0] if document.routes else None
    names = [point.name for point in (route.points if route else document.waypoints) if point.name]
    if not names:
        raise InputError("expected a route or waypoints with the names of the stops")
    if len(names) > 1 and names[-1] == names[0]:
        names.pop()
    cost = stated_length(route.description or "") if route else None
    return named_route(problem, names, cost, file)
