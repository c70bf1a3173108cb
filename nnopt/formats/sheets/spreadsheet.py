"""A problem from a table of stops or of travel times: CSV, a workbook, GeoJSON or OSRM."""

import codecs
import functools
import inspect
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnopt.errors import InputError
from nnopt.formats.fleets.places import Places
from nnopt.formats.fleets.sheets import fleet_sheets
from nnopt.formats.fleets.table import fleet_problem
from nnopt.formats.sheets.side_files import SideFile, sheets_of
from nnopt.formats.sheets.table_places import NO_METRIC, Beside, places_alone
from nnopt.formats.text import FilePath
from nnopt.problems.routing.problem import Routing
from nnopt.problems.tour.checks import known_rule
from nnopt.problems.tour.problem import TSP
from nnopt.tables.accounting import account_for_stops
from nnopt.tables.columns import StopColumns
from nnopt.tables.fleet_options import KEYWORDS, FleetOptions, asks_for_fleet
from nnopt.tables.names import check_copies
from nnopt.tables.options import Options


def parse_table(
    text: str,
    path: FilePath,
    *,
    matrix: Any = None,
    metric: str | None = None,
    layout: str | None = None,
    header: bool | None = None,
    name_column: Hashable | None = None,
    coordinate_columns: Sequence[Hashable] | str | None = None,
    cost_column: Hashable | None = None,
    place_column: Hashable | None = None,
    symmetric: bool | None = None,
    hidden_rows: bool | None = None,
    trust_coordinates: bool = False,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    matrix_layout: str | None = None,
    matrix_header: bool | None = None,
    matrix_sheet: str | int | None = None,
    matrix_encoding: str | None = None,
    matrix_decimal: str | None = None,
    durations_decimal: str | None = None,
    **for_fleet: Any,
) -> TSP | Routing:
    """Stops with coordinates, stops with the travel times in `matrix`, or such times alone.

    `text` is empty for a workbook. `nnopt.read` describes the options. Any of `FleetOptions` makes
    it a routing problem.
    """
    rule = None if metric is None else known_rule(metric)
    options = Options(layout, header, sheet, name_column, coordinate_columns, rule=rule)
    options = replace(
        options,
        place_column=place_column,
        hidden_rows=hidden_rows,
        trust_coordinates=trust_coordinates,
    )
    own = sheets_of(text, path, decimal, separator)
    tables, fleet = fleet_sheets(
        own,
        path,
        options,
        FleetOptions.from_keywords(for_fleet),
        lambda other: SideFile(encoding).sheets(other, own),
    )
    sheets = tables.stops
    of_matrix = Options(matrix_layout, matrix_header, matrix_sheet, prefix="matrix_")
    of_matrix = replace(
        of_matrix, cost_column=cost_column, symmetric=symmetric, hidden_rows=hidden_rows
    )
    times = functools.partial(SideFile, matrix_encoding or encoding, "matrix_encoding")
    beside = Beside(
        sheets,
        options,
        times(matrix_decimal, "matrix_decimal"),
        times(durations_decimal, "durations_decimal"),
    )
    if durations_decimal is not None and fleet.durations is None:
        raise InputError("durations_decimal is given, but no durations (--durations FILE)")
    durations = None
    if matrix is None:
        stated = matrix_layout, matrix_header, matrix_sheet, matrix_encoding, matrix_decimal
        if any(value is not None for value in stated):
            raise InputError("an option of the matrix is given, but no matrix (--matrix FILE)")
        stops = places_alone(sheets, replace(options, cost_column=cost_column, symmetric=symmetric))
    elif metric is not None:
        raise InputError(NO_METRIC)
    else:
        stops, durations = beside.costs(matrix, of_matrix, fleet)
    problem = stops.places
    if text and Path(path).is_file():
        with Path(path).open("rb") as file:
            # Excel takes a saved route for UTF-8 only by this mark.
            marked = encoding is not None or file.read(3) == codecs.BOM_UTF8
        problem.source = replace(problem.source, byte_order_mark=marked)
    problem.reading = f"{problem.reading}; distances: {_rule_in_words(problem)}"
    if not asks_for_fleet(vars(fleet)):
        if fleet.end is not None or fleet.closed is not None:
            raise InputError("end and closed apply to a fleet; for a tour, call `with_ends`")
        columns = StopColumns(problem.source, fleet, stops.columns)
        account_for_stops(columns, problem.labels.names, is_fleet=False, has_capacity=False)
        return problem
    if name_column is None:
        check_copies(problem.source, stops.columns)
    if fleet.matrix_unit and problem.points is not None:
        raise InputError("matrix_unit is given, but no matrix (--matrix FILE)")
    if fleet.durations is not None:
        if matrix is None and problem.points is None:
            raise InputError("durations need a table of stops; give this file as their --matrix")
        durations = beside.durations(of_matrix, fleet)
    stops = stops._replace(unit=fleet.matrix_unit or stops.unit)
    return fleet_problem(Places(stops, durations, options), tables, fleet)


# `read` finds the options that a format takes in its parser's signature.
vars(parse_table)["__signature__"] = inspect.Signature(
    [
        *list(inspect.signature(parse_table).parameters.values())[:-1],
        *(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in KEYWORDS),
    ]
)


def _rule_in_words(problem: TSP) -> str:
    if problem.points is None:
        return "as given, symmetric" if problem.symmetric else "as given, one-way"
    return "great-circle km" if problem.rule == "haversine" else problem.rule
