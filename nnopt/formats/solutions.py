"""Solution files, for every kind of problem."""

import json
import re
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.atomic import check_writable, write_text
from nnopt.formats.qaplib import assignment_text, parse_assignment
from nnopt.formats.routes import (
    check_geographic,
    csv_text,
    inert,
    parse_route,
    route_csv,
    route_geojson,
)
from nnopt.formats.sheet import sheet_of
from nnopt.formats.strict_json import to_json
from nnopt.formats.text import Block, FilePath, blaming, read_text, suffix_of
from nnopt.formats.tsplib import parse_tour
from nnopt.formats.writing import tour_text
from nnopt.problems.base import Problem, Solution
from nnopt.problems.convert import as_problem
from nnopt.problems.qap import QAP
from nnopt.problems.tsp import TSP
from nnopt.tables.labels import join_by_name

_HEADER = ("variable", "value")
_NOT_TEXT = (".xlsx", ".xls", ".ods", ".png", ".gif", ".svg", ".pdf", ".gpx", ".kml")


def check_solution_path(problem: Problem, path: FilePath) -> None:
    """Refuse, before any solving, a file that `write_solution` could not write."""
    suffix = suffix_of(path)
    with blaming(path):
        if suffix in _NOT_TEXT:
            raise InputError(f"a solution cannot be saved as {suffix}; try .csv or .json")
        if suffix in (".geojson", ".tour") and not isinstance(problem, TSP):
            raise InputError(f"{suffix} is for tours; try .csv or .json")
        if suffix == ".geojson" and isinstance(problem, TSP):
            check_geographic(problem)
    check_writable(path)


def write_solution(problem: Any, solution: Any, path: FilePath) -> None:
    """Save a solution in the format that the suffix names.

    A tour goes to .csv or .tsv (the stops in order, with each leg), .geojson, .json, or else a
    TSPLIB tour. An assignment goes to .csv, .tsv, .json, or else QAPLIB's .sln. Any other
    solution goes to .json, or else to rows of `variable,value`.
    """
    problem = as_problem(problem)
    solution, suffix = problem.as_solution(solution), suffix_of(path)
    check_solution_path(problem, path)
    if suffix == ".json":
        answer = {"objective": problem.objective(solution), "solution": solution}
        text = to_json(answer | {"labeled": problem.labeled(solution)}) + "\n"
    elif isinstance(problem, TSP):
        text = _tour_file(problem, solution, path)
    elif isinstance(problem, QAP):
        text = assignment_text(problem, solution, path)
    else:
        text = csv_text(
            _HEADER,
            [problem.variable_names(), solution.tolist()],
            "\t" if suffix == ".tsv" else ",",
        )
    write_text(path, text)


def _tour_file(problem: TSP, order: Solution, path: FilePath) -> str:
    suffix = suffix_of(path)
    if len(problem.known_cities(order)) < len(order) or not len(order):
        raise InputError(f"a tour must list positions from 0 to {problem.size - 1}")
    if suffix == ".geojson":
        return route_geojson(problem, order) + "\n"
    if suffix in (".csv", ".tsv"):
        return route_csv(problem, order, tabs=suffix == ".tsv")
    if suffix != ".tour" and _has_names(problem):
        return csv_text([], [problem.labeled(order)], ",")
    return tour_text(problem, order, path)


def _has_names(problem: TSP) -> bool:
    return not isinstance(problem.labels.names, range)


def read_solution(
    problem: Any, path: FilePath, mend: bool = False, encoding: str | None = None
) -> Solution:
    """Read what `write_solution` or `--json` wrote, or a bare list of cities or of values."""
    problem, text = as_problem(problem), read_text(path)
    with blaming(path):
        if suffix_of(path) in (".json", ".geojson") or re.match(r'\s*(\{\s*"|\[\s*-?\d)', text):
            return problem.as_solution(_json_solution(text))
        if isinstance(problem, QAP):
            return parse_assignment(text, path, problem)
        if not isinstance(problem, TSP):
            return problem.as_solution(_values(text, path, problem))
        if re.search(r"(?im)^[ \t]*TOUR_SECTION", text) or suffix_of(path) == ".tour":
            return parse_tour(text, path, problem)
        one_line = "\n" not in text.strip()
        if re.fullmatch(r"[\d\s,;+-]*" if one_line else r"[\d\s+-]*", text) and (
            not _has_names(problem) or re.search(r"\d[ ,;]+\d", text)
        ):
            return parse_tour(re.sub("[,;]", " ", text), path, problem)
        return parse_route(text, problem)


def _json_solution(text: str) -> Any:
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON: {error}") from None
    answer = answer.get("solution") if isinstance(answer, dict) else answer
    if not isinstance(answer, list):
        raise InputError('expected a JSON list, or an object with one under "solution"')
    return answer


def _values(text: str, path: FilePath, problem: Problem) -> Solution:
    if not re.match(r'(?i)\s*"?variable\b', text):
        block = Block(re.sub("[,;]", " ", text), path)
        return block.whole(block.numbers(), "a value")
    table = sheet_of(text).table(0)
    if len(table.header) < len(_HEADER):
        raise InputError(f"expected the columns {' and '.join(_HEADER)}")
    names = [inert(name) for name in problem.variable_names()]
    order = join_by_name(names, list(map(inert, table.cells(0))), "the problem", "the file")
    values = table.numbers([1])[0][:, 0]
    for row in np.flatnonzero((values != np.floor(values)) | ~(abs(values) < 2**53))[:1]:
        raise table.error("the value must be a whole number", row)
    return values[order].astype(np.int64)
