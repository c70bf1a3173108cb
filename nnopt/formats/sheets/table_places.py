"""The places in a table's files and the costs of the legs between them, as a tour."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.sheets.side_files import SideFile
from nnopt.formats.sheets.waypoints import check_snapping, waypoint_rows
from nnopt.formats.text import blaming
from nnopt.problems.tour.checks import check_size
from nnopt.problems.tour.data import Layout
from nnopt.problems.tour.problem import TSP
from nnopt.tables.candidates import Reading
from nnopt.tables.fleet_options import FleetOptions, asks_for_fleet
from nnopt.tables.joining import join
from nnopt.tables.labels import Labels
from nnopt.tables.matrix import Distances, part_of
from nnopt.tables.options import Options
from nnopt.tables.places import Offered
from nnopt.tables.readings import choose, choose_sheet, readings
from nnopt.tables.sheet import Sheet, Waypoints
from nnopt.tables.stops import stops_of
from nnopt.tables.travel_times import given_distances

_TIMES = ("matrix", "legs")  # the layouts that give distances
NO_METRIC = "a matrix gives the distances, so there is no metric to choose"


class Costed(NamedTuple):
    """Stops, and the unit of their legs' costs if the file or an option states it."""

    places: TSP
    unit: str | None
    whole: TSP | None = None  # the matrix beside the stops, which may have more places
    rows: Sequence[int] = ()  # each stop's place in `whole`
    # What the columns of `places.source` that were used hold: "name", "place", "latitude",
    # "longitude", "x", "y", "z", or "point" for two coordinates in a cell.
    columns: dict[int, str] = {}  # noqa: RUF012
    waypoints: Waypoints | None = None  # of the matrix, if it is OSRM's


class Beside(NamedTuple):
    """The sheets of the stops, for joining them to the files beside them."""

    sheets: list[Sheet]
    options: Options
    matrix_file: SideFile
    durations_file: SideFile

    def costs(
        self, matrix: Any, options: Options, fleet: FleetOptions
    ) -> tuple[Costed, Costed | None]:
        """The stops at the costs in `matrix`. A fleet also takes the durations of OSRM's answer."""
        tables = self.matrix_file.sheets(matrix, self.sheets)
        has_both = [table.cost_unit for table in tables] == ["s", "m"]
        is_timed = asks_for_fleet(vars(fleet)) and fleet.speed is None and fleet.durations is None
        if not (has_both and is_timed and options.sheet in (None, "distances")):
            return self._joined(matrix, tables, options), None
        durations, distances = (
            self._joined(matrix, [table], replace(options, sheet=None)) for table in tables
        )
        return distances, durations

    def durations(self, options: Options, fleet: FleetOptions) -> Costed:
        """The stops at the travel times in the option `durations`."""
        tables = self.durations_file.sheets(fleet.durations, self.sheets)
        if tables:
            tables = [table for table in tables if table.cost_unit == "s"] or tables
            with blaming(fleet.durations):
                which = Options(sheet=fleet.durations_sheet, prefix="durations_")
                tables = [choose_sheet(tables, which, _TIMES)]
        options = replace(options, sheet=None, cost_column=None, wants_times=True)
        times = self._joined(fleet.durations, tables, options)
        return times._replace(unit=fleet.durations_unit or times.unit)

    def _joined(self, matrix: Any, tables: list[Sheet], options: Options) -> Costed:
        if not tables:
            distances, waypoints = given_distances(matrix, options), None
            times = _matrix_problem(distances, options, waypoints)
        else:
            with blaming(matrix):
                sheet = choose_sheet(tables, options, _TIMES)
                # The stops pick their own rows of a matrix, whichever of them are hidden.
                if sheet.hidden and not _is_matrix(sheet, options):
                    sheet = sheet.shown(options.hidden_rows)
                distances = _distances(choose(sheet, options, _TIMES), options, partial=True)
                waypoints = sheet.waypoints
                times = _matrix_problem(distances, options, waypoints)
        costed = _joined(self.sheets, self.options, times.places, distances.aliases, waypoints)
        return costed._replace(unit=times.unit)


def _in_sheet(sheet: Sheet, reading: str) -> str:
    reading += f" ({sheet.remark})" * bool(sheet.remark)
    return f"{sheet.name!r}: {reading}" if sheet.name else reading


def places_alone(sheets: list[Sheet], options: Options) -> Costed:
    """The problem of a file that has no matrix beside it."""
    if options.place_column is not None:
        raise InputError("place_column is given, but no matrix (--matrix FILE)")
    sheet = choose_sheet(sheets, options)
    is_square = bool(sheet.hidden) and _is_matrix(sheet, options)
    shown = sheet.shown(options.hidden_rows)
    # A filter hides the rows of a matrix but not its columns, which are dropped with them below.
    reading = choose(replace(sheet, remark=shown.remark) if is_square else shown, options)
    if reading.layout != "stops":
        if options.rule is not None:
            raise InputError(NO_METRIC)
        distances = _distances(reading, options)
        if is_square and shown.left_out:
            lines = enumerate(distances.table.lines or ())
            distances = part_of(distances, [row for row, line in lines if line not in sheet.hidden])
        costed = _matrix_problem(distances, options, sheet.waypoints)
        if sheet.waypoints is not None and not options.trust_coordinates:
            check_snapping(sheet.waypoints, range(costed.places.size), costed.places.labels.names)
        return costed
    if options.symmetric is False:
        raise InputError("distances between coordinates are always symmetric")
    stops = stops_of(reading.table(), reading.sheet.completed(options), reading.has_words)
    rule = options.rule or ("haversine" if stops.geographic else "euclidean")
    labels = stops.names or range(1, len(stops.table) + 1)
    words = f"stops{'' if reading.headed else ' without a header'}, {stops.reading}"
    problem = TSP.from_points(stops.points, rule, labels=labels)
    problem = replace(problem, source=stops.table, reading=_in_sheet(reading.sheet, words))
    return Costed(problem, "km" if problem.metric.on_sphere else stops.unit, columns=stops.columns)


def _distances(reading: Reading, options: Options, partial: bool = False) -> Distances:
    distances = reading.distances(options, partial)
    unit = reading.sheet.cost_unit or distances.unit
    return distances._replace(reading=_in_sheet(reading.sheet, distances.reading), unit=unit)


def _matrix_problem(distances: Distances, options: Options, waypoints: Waypoints | None) -> Costed:
    """The problem of a matrix alone. Stops without names are numbered from 1."""
    problem = TSP.from_matrix(distances.matrix, labels=distances.names, symmetric=options.symmetric)
    if distances.names is None:
        problem = replace(problem, labels=Labels(range(1, problem.size + 1)))
    table = replace(distances.table, header=["stop"], columns=[problem.labels.names], lines=None)
    if waypoints is not None:
        problem.layout = Layout(waypoints.points, geographic=True)
        header, columns = ["stop", "latitude", "longitude"], [*table.columns, *waypoints.points.T]
        table = replace(table, header=header, columns=columns)
    problem = replace(problem, source=table, reading=distances.reading)
    roles = dict(enumerate(["name", *table.header[1:]]))
    return Costed(problem, distances.unit, columns=roles, waypoints=waypoints)


def _is_matrix(sheet: Sheet, options: Options) -> bool:
    return {reading.layout for reading in readings(sheet, options)} == {"matrix"}


def _joined(
    sheets: list[Sheet],
    options: Options,
    times: TSP,
    aliases: Sequence[Sequence[Any]],
    waypoints: Waypoints | None,
) -> Costed:
    """The problem of the stops, with their part of the travel times."""
    if options.sheet is None and len(sheets) > 1:  # the times may be in the same workbook
        sheets = [sheet for sheet in sheets if not _is_matrix(sheet, Options())] or sheets
    sheet = choose_sheet(sheets, options, ["stops"]).shown(options.hidden_rows)
    names = [] if isinstance(times.labels.names, range) else [times.labels.names, *aliases]
    locate = None
    if waypoints is not None:
        locate = functools.partial(
            waypoint_rows, waypoints=waypoints, trust=options.trust_coordinates
        )
    joined = join(sheet, sheet.completed(options), Offered(times.size, names), locate)
    labels = joined.names or range(1, len(joined.order) + 1)
    if waypoints is not None and not options.trust_coordinates:
        check_snapping(waypoints, joined.order, labels)
    check_size(len(joined.order), matrix=True)
    # The diagonal of `times` is 0, and so is the leg between two stops at one place.
    part = times.metric.data[np.ix_(joined.order, joined.order)]
    problem = TSP.from_matrix(part, labels=labels, symmetric=False)
    if joined.located is not None:
        problem.layout = Layout(joined.located.points, joined.located.geographic)
    elif times.layout is not None:
        problem.layout = times.layout._replace(points=times.layout.points[joined.order])
    if joined.places is not None:
        times = replace(times, labels=Labels(joined.places))
    used = len(set(joined.order))
    share = f"{used:,} of {times.size:,} rows of " * (used < times.size)
    reading = f"{_in_sheet(sheet, joined.reading)} to {share}{times.reading}"
    problem = replace(problem, source=joined.table, reading=reading)
    return Costed(problem, None, times, joined.order, joined.columns, waypoints)
