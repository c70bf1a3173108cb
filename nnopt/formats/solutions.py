"""Solution files: which formats each kind of problem has, and reading and writing them."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.formats import assignments
from nnopt.formats.atomic import check_writable, write_text
from nnopt.formats.drafts import write_workbook
from nnopt.formats.fleets.plan_files import mended_plan, rule_hint, sol_text
from nnopt.formats.fleets.plan_tables import parse_any_plan
from nnopt.formats.models.solutions import values_text
from nnopt.formats.routes import rows as routes
from nnopt.formats.routes.itinerary import places_of
from nnopt.formats.routes.map_page import check_page, route_page
from nnopt.formats.routes.maps import check_geographic, route_geojson, route_gpx
from nnopt.formats.routes.mending import mended
from nnopt.formats.routes.tables import route_csv, route_workbook
from nnopt.formats.sheets.table_writing import MAX_WORKBOOK_ROWS, csv_text, workbook_bytes
from nnopt.formats.solution_file import SolutionFile, Stated, is_cost, is_route_cost
from nnopt.formats.strict_json import to_json
from nnopt.formats.text import FilePath, blaming, suffix_of
from nnopt.formats.tours.tour_files import parse_any_tour
from nnopt.formats.writing import tour_text
from nnopt.problems.base import Problem, Solution
from nnopt.problems.convert import as_problem
from nnopt.problems.qap import QAP
from nnopt.problems.routing.problem import Routing
from nnopt.problems.tour.checks import check_tour
from nnopt.problems.tour.problem import TSP
from nnopt.tables.labels import AmbiguousNumbers

Writer = Callable[[Any, Solution], str | bytes]


def _has_cost(problem: Problem, solution: Solution, cost: float) -> bool:
    return is_cost(cost, problem.objective(solution))


def _route_has_cost(problem: TSP | Routing, solution: Solution, cost: float) -> bool:
    return is_route_cost(cost, problem.objective(solution), places_of(problem).rule, len(solution))


class _Formats(NamedTuple):
    """The solution files of one kind of problem."""

    writers: Mapping[str, Writer]  # by suffix
    other_writer: Writer  # for a suffix that names no format, such as .txt
    reader: Callable[[SolutionFile, Any], Stated]
    mender: Callable[[Any, Stated], Solution] = lambda problem, stated: stated.solution
    check: Callable[[Any, Solution], None] = lambda problem, solution: None  # before writing
    has_cost: Callable[[Any, Solution, float], bool] = _has_cost
    cost_hint: Callable[[Any, Solution, float], str] = lambda *_: ""  # why a stated cost differs


def _json_text(problem: Problem, solution: Solution) -> str:
    answer = {"objective": problem.objective(solution), "solution": solution}
    return to_json(answer | {"labeled": problem.labeled(solution)}) + "\n"


def _tour_list(problem: TSP, order: Solution) -> str:
    return (routes.names_text if routes.has_names(problem) else tour_text)(problem, order)


def _table_writers(columns: Callable[[Any, Solution], assignments.Columns]) -> dict[str, Writer]:
    return {
        ".csv": lambda *answer: csv_text(*columns(*answer), ","),
        ".tsv": lambda *answer: csv_text(*columns(*answer), "\t"),
        ".xlsx": lambda *answer: workbook_bytes("solution", *columns(*answer)),
        ".json": _json_text,
    }


def _check_tour(problem: TSP, order: Solution) -> None:
    check_tour(order, problem.size)


def _check_workbook(problem: Problem) -> None:
    if problem.size > MAX_WORKBOOK_ROWS:
        raise InputError(f"a workbook holds up to {MAX_WORKBOOK_ROWS:,} rows; try .csv")


_ROUTE_WRITERS: dict[str, Writer] = {
    ".csv": route_csv,
    ".tsv": partial(route_csv, delimiter="\t"),
    ".xlsx": route_workbook,
    ".json": _json_text,
    ".html": route_page,
    ".htm": route_page,
    ".gpx": route_gpx,
    ".geojson": route_geojson,
}
_TOUR_WRITERS = _ROUTE_WRITERS | {".tour": tour_text}
_PLAN_WRITERS = _ROUTE_WRITERS | {".sol": sol_text}
_LOCATION_WRITERS = _table_writers(assignments.location_columns)
_VALUE_WRITERS = _table_writers(assignments.value_columns) | {".sol": values_text}
# A problem has the formats of its nearest class here.
_FORMATS: dict[type, _Formats] = {
    TSP: _Formats(_TOUR_WRITERS, _tour_list, parse_any_tour, mended, _check_tour, _route_has_cost),
    Routing: _Formats(
        _PLAN_WRITERS,
        sol_text,
        parse_any_plan,
        mended_plan,
        has_cost=_route_has_cost,
        cost_hint=rule_hint,
    ),
    QAP: _Formats(_LOCATION_WRITERS, assignments.sln_text, assignments.parse_locations),
    Problem: _Formats(_VALUE_WRITERS, _VALUE_WRITERS[".csv"], assignments.parse_values),
}
# What a format asks of a problem. Each raises InputError.
_CHECKS: dict[str, Callable[[Any], None]] = {
    ".xlsx": _check_workbook,
    ".html": check_page,
    ".htm": check_page,
    ".gpx": check_geographic,
    ".geojson": check_geographic,
}
# Plain text under one of these suffixes would be a broken file.
_OTHER_FORMATS = (".xls", ".ods", ".kml", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")


def _formats_of(problem: Problem) -> _Formats:
    return next(_FORMATS[kind] for kind in type(problem).__mro__ if kind in _FORMATS)


def check_solution_path(problem: Problem, path: FilePath) -> None:
    """Refuse, before any solving, a file that `write_solution` could not write."""
    suffix, writers = suffix_of(path), _formats_of(problem).writers
    with blaming(path):
        if suffix in _OTHER_FORMATS:
            raise InputError(f"a solution cannot be saved as {suffix}; try .csv, .xlsx or .json")
        if suffix in _TOUR_WRITERS and suffix not in writers:
            raise InputError(f"{suffix} is for tours; try .csv, .xlsx or .json")
        if suffix in _CHECKS:
            _CHECKS[suffix](problem)
    check_writable(path)


def write_solution(problem: Any, solution: Any, path: FilePath) -> None:
    """Save a solution in the format that the suffix names. No server is contacted.

    Args:
        problem: the problem that was solved.
        solution: anything that `evaluate` takes, such as `result.solution`.
        path: for any problem .csv, .tsv, .xlsx or .json, and for a tour or a fleet also .html
            (a map), .gpx or .geojson. For values, .sol gives lines of `name value`. Another suffix
            gives plain text: a tour's names or a TSPLIB .tour, a fleet's .sol, QAPLIB's .sln, or
            rows of `variable,value`.

    Raises:
        InputError: if the format does not suit the problem, the solution is none of this problem,
            or the file cannot be written. An existing file is then left as it was.
    """
    problem = as_problem(problem)
    solution, formats = problem.as_solution(solution), _formats_of(problem)
    check_solution_path(problem, path)
    formats.check(problem, solution)
    writer: Any = formats.writers.get(suffix_of(path), formats.other_writer)
    if suffix_of(path) == ".xlsx":
        write_workbook(path, partial(writer, problem, solution))
    else:
        write_text(path, writer(problem, solution))


def read_solution(
    problem: Any, path: FilePath, mend: bool = False, encoding: str | None = None
) -> Solution:
    """Read what `write_solution` or `--json` wrote, another solver's file, or a bare list.

    Args:
        problem: the problem that the solution is for.
        path: the file, in any format but .html.
        mend: take the file as a start for data that may have changed. Its stated cost is then not
            checked. A route loses the stops that are gone, and gains each new one where it adds
            least.
        encoding: the file's text encoding, if it is not UTF-8.

    Returns:
        The solution, counted from 0. `evaluate` says whether it is feasible.

    Raises:
        InputError: if the file cannot be read, or holds no solution of this problem.

    Warns:
        UserWarning: if the file states a cost that its solution does not have, or was mended.
    """
    problem = as_problem(problem)
    formats = _formats_of(problem)
    if suffix_of(path) in (".html", ".htm"):
        raise InputError("a map page cannot be read back; save the route as .csv too", path)
    try:
        stated = formats.reader(SolutionFile(path, mend, encoding), problem)
        if mend:
            return formats.mender(problem, stated)
    except AmbiguousNumbers as error:
        cause = error.cause.partition("; ")[0]
        advice = 'for names, put each in quotes; for positions, use the "solution" of a .json file'
        raise InputError(f"{cause}; {advice}", path) from None
    except InputError as error:
        # The command's --encoding is that of the problem's file.
        cause = error.cause.replace("(--encoding ", "(--solution-encoding ")
        raise InputError(cause, path, error.line) from None
    solution, cost = stated.solution, stated.cost
    if cost is not None and not formats.has_cost(problem, solution, cost):
        warnings.warn(
            f"{path}: the stated {problem.objective_name} {cost:.15g} differs from "
            f"{problem.objective(solution):.15g}, which its solution has on this problem"
            + formats.cost_hint(problem, solution, cost),
            stacklevel=2,
        )
    return solution
