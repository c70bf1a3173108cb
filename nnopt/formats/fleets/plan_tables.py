"""Reading a fleet's plan back from a table, a workbook, GeoJSON or GPX."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.fleets.plan_files import parse_plan_text
from nnopt.formats.routes.itinerary import LEFT_OUT
from nnopt.formats.routes.maps import geojson_points, gpx_routes
from nnopt.formats.routes.rows import RouteReader, added_heading, stops_named
from nnopt.formats.routes.tables import sheet_titles
from nnopt.formats.sheets.table_writing import inert, xml_safe
from nnopt.formats.sheets.workbook import workbook_sheets
from nnopt.formats.solution_file import SolutionFile, Stated
from nnopt.formats.text import quoted
from nnopt.problems.routing.plans import Routes
from nnopt.problems.routing.problem import Routing
from nnopt.tables.names import key

Visit = tuple[str, int]  # a vehicle as the file calls it, and a stop's position or -1


def parse_any_plan(file: SolutionFile, problem: Routing) -> Stated:
    """A plan in the format that the suffix names, or else as JSON or a .sol file."""
    by_suffix = dict.fromkeys((".csv", ".tsv", ".xlsx"), _from_table)
    by_suffix |= {".geojson": _from_geojson, ".gpx": _from_gpx}
    return by_suffix.get(file.suffix, parse_plan_text)(file, problem)


def _from_table(file: SolutionFile, problem: Routing) -> Stated:
    """Each vehicle's stops in the order of the rows. A column or a sheet names the vehicle."""
    reader, heading = RouteReader(file, problem.places), added_heading(problem.places, "vehicle")
    if file.suffix == ".xlsx":
        tops = [(sheet, sheet.find_header(reader.heads)) for sheet in workbook_sheets(file.path)]
        headed = [(sheet, top) for sheet, top in tops if top is not None]
        tables = {sheet.name: sheet.table(top) for sheet, top in headed if sheet.rows[top + 1 :]}
    else:
        tables = {"": table} if (table := file.table(reader.heads)) is not None else {}
    if not tables:
        raise InputError(f"expected columns headed {heading!r} and {reader.heading!r}")
    visits: list[Visit] = []
    started: set[str] = set()
    for title, table in tables.items():
        column = reader.column(table, heading)
        drivers = [title] * len(table) if column is None else table.cells(column)
        if not all(drivers):
            cause = f"the stop has no vehicle under {heading!r}; name one, or write {LEFT_OUT!r}"
            raise table.error(cause, drivers.index(""))
        visits += zip(drivers, reader.stops(table).solution.tolist(), strict=True)
        if (counted := reader.column(table, added_heading(problem.places, "visit"))) is not None:
            rows = zip(drivers, table.cells(counted), strict=True)
            started.update(driver for driver, visit in rows if visit == "0")
    return _plan(problem, visits, file, started)


def _from_geojson(file: SolutionFile, problem: Routing) -> Stated:
    """Each vehicle's stops in the order of the points."""
    reader, heading = RouteReader(file, problem.places), added_heading(problem.places, "vehicle")
    table, _ = geojson_points(reader)
    if heading not in table.header:
        raise InputError(f"expected points with the property {heading!r}")
    drivers, stops = table.cells(table.header.index(heading)), reader.stops(table).solution.tolist()
    return _plan(problem, zip(drivers, stops, strict=True), file, set(drivers))


def _from_gpx(file: SolutionFile, problem: Routing) -> Stated:
    """Each route as the stops of the vehicle that it is named for."""
    visits: list[Visit] = []
    for number, route in enumerate(gpx_routes(file), 1):
        stops = stops_named(problem.places, route.names, file).tolist()
        visits += [(route.name or str(number), stop) for stop in stops]
    return _plan(problem, visits, file, {driver for driver, _ in visits})


def _plan(
    problem: Routing, visits: Iterable[Visit], file: SolutionFile, started: Collection[str]
) -> Stated:
    """The plan of these visits. The drivers in `started` have their start as their first."""
    by_driver: dict[str, list[int]] = {}
    for driver, stop in visits:
        if key(driver) != LEFT_OUT and stop >= 0:
            by_driver.setdefault(driver, []).append(stop)
    routes = Routes(by_driver.values())
    routes.vehicles = _vehicle_numbers(problem, list(by_driver), file.mend)
    for driver, route, kind in zip(by_driver, routes, problem.types(routes.vehicles), strict=True):
        if driver in started:
            _move_ends_to_base(problem, route, kind)
    return Stated(problem.as_solution(routes) if routes else np.empty(0, np.int64))


def _move_ends_to_base(problem: Routing, route: list[int], kind: int) -> None:
    """A start that is given as the order at the vehicle's base is that base, and so is the end."""
    start, order = int(problem.fleet.start[kind]), route[0]
    if not problem.places.distances(np.array([start]), np.array([order])).any():
        route[0] = start
        if route[-1] == order and problem.fleet.end[kind] == start:
            route[-1] = start


def _vehicle_numbers(problem: Routing, drivers: list[str], mend: bool) -> list[int]:
    """The vehicle that each name means. Where all are alike, an unknown name takes a free one."""
    named = problem.vehicle_names
    known = {title: number for number, title in sheet_titles(named).items()}
    for spelling in xml_safe, inert, str:
        known |= {spelling(name).strip(): number for number, name in named.items()}
    known = {key(name): number for name, number in known.items()} | known
    numbers = []
    for driver in drivers:
        counted = re.fullmatch(r"(?:vehicle ?)?([1-9]\d{0,6})", key(driver))
        by_count = int(counted[1]) - 1 if counted else -1
        numbers.append(known.get(driver, known.get(key(driver), by_count)))
    if -1 in numbers and len(problem.fleet.start) > 1 and not mend:
        raise InputError(f"there is no vehicle {quoted(drivers[numbers.index(-1)])}")
    free = iter(sorted(set(range(len(numbers))) - set(numbers)))
    return [next(free) if number < 0 else number for number in numbers]
