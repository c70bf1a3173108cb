"""What the summary and --json say of a solution beyond its objective, for each kind of problem."""

import itertools
from collections.abc import Iterable, Iterator
from functools import singledispatch
from typing import Any

from nnopt.cli.terminal import number, printable, table
from nnopt.formats.routes.itinerary import LEFT_OUT, has_times, load_headings, tidy
from nnopt.problems.base import Listing, Problem, Solution
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.schedule import Schedule

_SHOWN_WHOLE = 30  # entries of a list that is printed in full
_SHOWN_PART = 8  # entries that are printed of a longer one; the rest is for --output and --json
_MOST_STOPS = 200  # of a plan whose routes are spelt out
_MOST_ROUTES = 15  # likewise


def shortened(listing: Listing, rest: str = "--output FILE") -> str:
    """A listing in one line, which names the option that gives the `rest` of a long one."""
    entries = listing.entries
    if listing.size > _SHOWN_WHOLE:
        entries = [*itertools.islice(entries, _SHOWN_PART), f"... (all of it with {rest})"]
    return printable(f"{listing.heading} {listing.separator.join(map(str, entries))}".rstrip())


def _first_lines(lines: list[str]) -> Iterator[str]:
    shown = lines if len(lines) <= _SHOWN_WHOLE else lines[:_SHOWN_PART]
    yield from (f"  {line}" for line in shown)
    if len(shown) < len(lines):
        yield f"  ... and {len(lines) - len(shown):,} more (all of them with --json)"


@singledispatch
def solution_lines(problem: Problem, solution: Solution, feasible: bool) -> Iterable[str]:
    """The solution itself. Unless it is a fleet's, one that is not feasible is not shown."""
    return [shortened(problem.listing(solution))] if feasible else []


@singledispatch
def account_lines(problem: Problem, solution: Solution) -> Iterable[str]:
    """How a solution's objective comes about, which `evaluate` prints too."""
    return []


@singledispatch
def account_fields(problem: Problem, solution: Solution) -> dict[str, Any]:
    """The same in full, for --json."""
    return {}


@account_lines.register
def _unmet_lines(problem: ConstraintModel, solution: Solution) -> Iterator[str]:
    if unmet := problem.unmet(solution):
        cost = number(sum(missed.cost for missed in unmet), problem.objective_digits)
        yield f"unmet soft constraints, costing {cost}"
        yield from _first_lines([printable(missed) for missed in unmet])


@account_fields.register
def _unmet_fields(problem: ConstraintModel, solution: Solution) -> dict[str, Any]:
    return {"unmet": [missed._asdict() for missed in problem.unmet(solution)]}


@account_lines.register
def _fleet_lines(problem: Routing, solution: Solution) -> Iterator[str]:
    loads, is_timed = load_headings(problem), has_times(problem)
    time, span = (problem.clock.show, problem.clock.span) if problem.clock else (number, number)
    rows = [["vehicle", "stops", "km" if problem.metric.on_sphere else "distance", *loads]]
    rows[0] += ["starts", "ends", "takes"] * is_timed
    for day, route in zip(problem.schedule(solution), problem.routes(solution), strict=True):
        capacity = problem.fleet.capacity[problem.types(day.vehicle)]
        held = map(_held, day.load.max(axis=0)[: len(loads)], capacity)
        begins, ends = day.start[0], day.departure[-1]
        times = [time(begins), time(ends), span(ends - begins)] * is_timed
        rows.append([day.name, f"{len(route):,}", number(day.distance[-1]), *held, *times])
    unserved, stops = problem.unserved(solution), len(problem.stops)
    if problem.required[unserved].any():
        yield f"partial plan, for {stops - len(unserved):,} of {stops:,} stops"
    if len(rows) > 1:
        cells = [list(map(printable, row)) for row in rows]
        yield from _first_lines(table(cells, "<" + ">" * (len(rows[0]) - 1)))
    names = problem.labels.names
    if left_out := [names[stop] for stop in unserved]:
        yield shortened(Listing(f"{LEFT_OUT}:", left_out, len(left_out), ", "), "--json")
    if reasons := problem.impossible:
        yield "no vehicle can serve"
        yield from _first_lines([printable(f"{names[at]}: {why}") for at, why in reasons.items()])


def _held(load: float, capacity: float) -> str:
    return number(load) + f" of {number(capacity)}" * bool(capacity < float("inf"))


@solution_lines.register
def _route_lines(problem: Routing, solution: Solution, feasible: bool) -> Iterator[str]:
    days = problem.schedule(solution)
    if len(days) > (1 if problem.size > _MOST_STOPS else _MOST_ROUTES):
        yield "routes: with --output FILE or --json"
        return
    for day in days:
        names = problem.labels.take(day.stop)
        if problem.clock and problem.clock.of_day:
            starts = map(problem.clock.show, day.start)
            names = [f"{name} {start}" for name, start in zip(names, starts, strict=True)]
        size = len(names) * (problem.size > _MOST_STOPS)
        yield shortened(Listing(f"{day.name}:", names, size, " > "))


@account_fields.register
def _fleet_fields(problem: Routing, solution: Solution) -> dict[str, Any]:
    days = zip(problem.schedule(solution), problem.routes(solution), strict=True)
    return {
        "routes": [_day_fields(problem, day, route) for day, route in days],
        "unserved": [problem.labels.names[stop] for stop in problem.unserved(solution)],
        "impossible": [
            {"stop": problem.labels.names[stop], "reason": reason}
            for stop, reason in problem.impossible.items()
        ],
        "time_unit": "min" if problem.clock else None,
    }


def _day_fields(problem: Routing, day: Schedule, route: list[int]) -> dict[str, Any]:
    columns: dict[str, Any] = {"stop": problem.labels.take(day.stop), "distance": day.distance}
    columns["load"] = [list(map(tidy, load)) for load in day.load.tolist()]
    fields = {
        "vehicle": day.name,
        "stops": [problem.labels.names[stop] for stop in route],
        "distance": day.distance[-1],
        "load": list(map(tidy, day.load.max(axis=0))),
    }
    if has_times(problem):
        fields |= {"start": day.start[0], "end": day.departure[-1]}
        columns |= {"arrival": day.arrival, "service_start": day.start, "departure": day.departure}
    if problem.clock and problem.clock.of_day:
        columns["arrival_clock"] = map(problem.clock.show, day.arrival)
    visits = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return fields | {"visits": visits}
