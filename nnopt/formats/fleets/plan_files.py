"""A fleet's plan as CVRPLIB's .sol file or as JSON, and an old plan fitted to new stops."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.routes.rows import has_names, stops_named
from nnopt.formats.solution_file import SolutionFile, Stated, as_cost, by_labels, is_route_cost
from nnopt.formats.text import Block, quoted
from nnopt.formats.tours.tsplib_document import split_document, terminated_list
from nnopt.geometry.distance import point_metric
from nnopt.problems.base import Solution
from nnopt.problems.routing.plans import Routes, plan_of
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import MAX_VEHICLES
from nnopt.tables.labels import json_name
from nnopt.tables.options import option

_BENCHMARK_RULES = "truncated", "EUC_2D", "euclidean"
_ROUTE = re.compile(r"\s*route\s*#?\s*(\d{1,9})\s*:(.*)", re.IGNORECASE)
_COST = re.compile(r"\s*cost\s*[:=]?\s*(\S+)\s*", re.IGNORECASE)


def sol_text(problem: Routing, solution: Solution) -> str:
    """CVRPLIB's format. Route k is the kth vehicle's, and stops are positions, counted from 0."""
    routes = problem.routes(solution)
    by_vehicle = list(zip(routes.vehicles, routes, strict=True))
    if len(problem.fleet.start) > 1:  # Other readers tell the vehicles apart by their lines.
        idle = set(range(max(routes.vehicles, default=0))).difference(routes.vehicles)
        by_vehicle = sorted(by_vehicle + [(vehicle, []) for vehicle in idle])
    lines = [
        " ".join([f"Route #{vehicle + 1}:", *map(str, route)]) for vehicle, route in by_vehicle
    ]
    return "\n".join([*lines, f"Cost {problem.objective(solution)}\n"])


def parse_plan_text(file: SolutionFile, problem: Routing) -> Stated:
    """A plan from JSON, from a .sol file, or from a TSPLIB tour of a single vehicle."""
    if file.is_json:
        return _json_plan(file, problem)
    if re.search(r"(?im)^[ \t]*TOUR_SECTION", file.text):
        tour = split_document(file.text, file.path).section("TOUR_SECTION")
        return Stated(_solution(file, problem, [terminated_list(tour) - 1], [0]), by_row=True)
    routes, numbers, cost = [], [], None
    for line, text in enumerate(file.text.split("\n"), 1):
        if route := _ROUTE.fullmatch(text):
            block = Block(route[2].replace(",", " "), file.path, line)
            routes.append(block.whole(block.numbers(), "a stop's number"))
            numbers.append(int(route[1]))
        elif stated := _COST.fullmatch(text):
            cost = as_cost(stated[1])
        elif re.match(r"(?i)\s*(\d|route\b)", text):
            raise InputError(f"expected 'Route #1: 5 2 7', found {quoted(text)}", line=line)
    if not routes and cost is None:
        raise InputError("there are no routes, such as 'Route #1: 5 2 7'")
    if max(numbers, default=0) > MAX_VEHICLES:
        raise InputError(f"there is no vehicle {max(numbers):,}")
    first = 0 if 0 in numbers else 1
    vehicles = [number - first for number in numbers]
    return Stated(_solution(file, problem, routes, vehicles), cost, by_row=True)


def _solution(
    file: SolutionFile, problem: Routing, routes: list[Any], vehicles: list[int]
) -> Solution:
    """The solution of routes by position. Mending drops the positions that are out of range."""
    kept = (problem.places.known_cities(route) if file.mend else route for route in routes)
    listed = Routes(route.tolist() for route in kept)
    listed.vehicles = vehicles
    return problem.as_solution(listed)


def _json_plan(file: SolutionFile, problem: Routing) -> Stated:
    """The array under "solution", which must agree with "labeled"; or any plan by itself."""
    fields = file.json
    if not isinstance(fields, dict) or "solution" not in fields:
        is_named = isinstance(fields, dict)
        return Stated(_by_name(file, problem, fields) if is_named else problem.as_solution(fields))
    entries, cost = file.json_solution()
    labeled = fields.get("labeled")
    if not has_names(problem.places) or not isinstance(labeled, dict):
        if file.mend:
            entries = [at for at in entries if not isinstance(at, int) or at < problem.size]
        return Stated(problem.as_solution(entries), cost, by_row=True)
    by_name = _by_name(file, problem, labeled)
    return Stated(
        by_name if file.mend else by_labels(file, problem.as_solution(entries), by_name), cost
    )


def _by_name(file: SolutionFile, problem: Routing, labeled: dict[str, Any]) -> Solution:
    if not all(isinstance(route, list) for route in labeled.values()):
        raise InputError('expected a list of stops for each vehicle, or an array under "solution"')
    routes = [stops_named(problem.places, list(map(json_name, r)), file) for r in labeled.values()]
    return _solution(file, problem, routes, list(map(problem.vehicle_number, labeled)))


def rule_hint(problem: Routing, solution: Solution, cost: float) -> str:
    """Name the rounding rule, if any, under which a plan has the cost that its file states."""
    points = problem.places.points
    for rule in _BENCHMARK_RULES if points is not None and points.shape[1] == 2 else ():
        metric = point_metric(np.asarray(points), rule)
        places = replace(problem.places, integral=False)
        actual = float(replace(problem, metric=metric, places=places).objective(solution))
        if is_route_cost(cost, actual, rule, len(solution)):
            return f"; it is right if the problem is read with {option('metric', rule)}"
    return ""


def mended_plan(problem: Routing, stated: Stated) -> Solution:
    """The plan without its depots and repeats. New stops stay out, for the search to insert."""
    old = stated.solution
    keep = np.zeros(len(old), bool)
    keep[np.unique(old, return_index=True)[1]] = True
    solution = old[(old < 0) | (keep & ~np.isin(old, problem.depots))]
    served = plan_of(solution).stops
    if not len(served) and problem.required.any():
        raise InputError("the plan holds none of this problem's stops")
    if new := int(problem.required.sum() - problem.required[served].sum()):
        counts = f"{len(served):,} kept, {new:,} to be inserted"
        warnings.warn(f"the old plan's stops were mended: {counts}", stacklevel=3)
    return solution
