"""A routing problem from a table's stops, its other columns, and the options for its fleet."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.table_places import Costed
from nnopt.formats.text import blaming
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import NO_END, Vehicle, as_vehicles, ends_of, working_hours
from nnopt.tables.cargo import (
    capacities,
    cargo_of,
    depot_row,
    limited_columns,
    prizes_of,
    row_named,
)
from nnopt.tables.drivers import Driver, drivers_of
from nnopt.tables.fleet_columns import fleet_columns, warn_of_unused
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.labels import Labels
from nnopt.tables.nights import check_mornings
from nnopt.tables.options import listed, option
from nnopt.tables.pace import no_pace, stated_pace
from nnopt.tables.sheet import Sheet
from nnopt.tables.table import Table
from nnopt.tables.time_entries import WorkingDay
from nnopt.tables.timing import Timing, timing_of
from nnopt.tables.units import MINUTES


def fleet_problem(
    stops: Costed, options: FleetOptions, durations: Costed | None, vehicles: list[Sheet]
) -> Routing:
    """The problem of serving a table's stops.

    `durations` are travel times in the same order, and `vehicles` the sheets of the file that the
    option of that name gives, if it gives one.
    """
    places, labels = stops.places, stops.places.labels
    table: Table = places.source
    capacity = capacities(options.capacity)
    limits = list(capacity.values()) if isinstance(capacity, dict) else capacity
    options = replace(options, capacity=capacity)
    columns = fleet_columns(table, options)
    columns["demand"] = limited_columns(table, columns["demand"], options)
    loads = [table.header[column] for column in columns["demand"]]
    drivers: list[Driver] = []
    if vehicles:
        with blaming(options.vehicles):
            drivers = drivers_of(vehicles, labels, loads, limits)
    days = [WorkingDay(options.shift, options.max_duration), *(driver.day for driver in drivers)]
    timing, travel, travel_words = _times(stops, durations, columns, options, days)
    fleet = _vehicles(options, drivers, timing, labels)
    home = None
    if options.depot is not None or any(vehicle.start is None for vehicle in fleet):
        home = depot_row(table, labels, options, columns["demand"])
    pairs = [ends_of(vehicle, home or 0, labels) for vehicle in fleet]
    starts = {start for start, _ in pairs} | ({home} if home is not None else set())
    ends = {end for _, end in pairs} - {NO_END}
    if timing.windows is not None and timing.clock and timing.clock.of_day:
        shifts = [
            working_hours(vehicle, *pair, timing.windows, timing.clock.show)[::2]
            for vehicle, pair in zip(fleet, pairs, strict=True)
        ]
        check_mornings(timing, shifts, starts | ends)
    cargo = cargo_of(table, labels, columns, limits, starts, ends)
    if timing.service_times is not None and options.service is not None:
        timing.service_times[list(starts | ends)] = 0
    warn_of_unused(table, options, [column for used in columns.values() for column in used])
    problem = Routing.from_places(
        places,
        **travel,
        clock=timing.clock,
        objective=options.objective or "total",
        depot=None if home is None else labels.names[home],
        vehicles=fleet,
        capacity=limits,
        demands=cargo.demands,
        precedences=cargo.precedences,
        time_windows=timing.windows,
        service_times=timing.service_times,
        prizes=prizes_of(table, columns["prize"]),
    )
    if loads and np.isinf(problem.fleet.capacity).all():
        warnings.warn(
            f"{listed(loads)} limits nothing without {option('capacity', 40)}", stacklevel=2
        )
    words = [*_ends_in_words(problem), *cargo.reading, *timing.reading]
    words += [f"prize {table.header[column]!r}" for column in columns["prize"]]
    problem.reading = f"{places.reading}; {', '.join(words)}{travel_words}"
    problem.load_names = loads
    return problem


def _ends_in_words(problem: Routing) -> Iterator[str]:
    fleet = problem.fleet
    starts, ends = (list(dict.fromkeys(side.tolist())) for side in (fleet.start, fleet.end))
    yield "depot " + " or ".join(map(problem.labels.show, starts))
    if (fleet.start != fleet.end).any():
        names = ("anywhere" if end == NO_END else problem.labels.show(end) for end in ends)
        yield "ending " + " or ".join(names)
    if problem.clock and problem.clock.of_day:
        yield f"leaving from {problem.clock.show(fleet.earliest.min())}"


def _times(
    stops: Costed,
    durations: Costed | None,
    columns: dict[str, list[int]],
    options: FleetOptions,
    days: list[WorkingDay],
) -> tuple[Timing, dict[str, Any], str]:
    """The table's times; the `durations` or `speed` of `Routing` on their scale; that in words."""
    table, is_matrix = stops.places.source, stops.places.points is None
    if durations is not None:
        if options.speed is not None:
            raise InputError("give durations or a speed, not both")
        timing = timing_of(table, columns, options, days, durations.unit is not None)
        if timing.clock and durations.unit not in MINUTES:
            setting = option("durations_unit", "min")
            raise InputError(f"the durations need a unit of time: give {setting}, or s or h")
        minutes = durations.places.metric.data * MINUTES.get(durations.unit or "", 1)
        words = f"; travel times: durations{f' in {durations.unit}' * bool(durations.unit)}"
        return timing, {"durations": minutes}, words
    pace = stated_pace(options, stops.unit, is_matrix)
    has_windows = columns["earliest"] or columns["latest"] or columns["window"]
    given = [options.service, *(limit for day in days for limit in day[:2])]
    if pace is None and not has_windows and all(value is None for value in given):
        columns["service"] = []  # Without travel times or limits, it could change nothing.
        return Timing(None, None, [{}] * len(days), None, []), {}, ""
    if pace is None and stops.unit is not None:
        raise no_pace(stops.unit, is_matrix)
    timing = timing_of(table, columns, options, days, pace is not None)
    if pace is None and timing.clock:
        raise no_pace(None, is_matrix)
    if pace is None:
        return timing, {}, "; travel times: the distances"
    return timing, {"speed": pace.speed}, f"; travel times: {pace.reading}"


def _vehicles(
    options: FleetOptions, drivers: list[Driver], timing: Timing, labels: Labels
) -> list[Vehicle]:
    """The vehicles, with the options' end, shift and duration for those that state none."""
    shared, *days = timing.days
    if options.end is not None:
        shared = shared | {"end": labels.names[row_named(labels, options.end)]}
    elif options.closed is False:
        shared = shared | {"end": None}
    own = [Vehicle(**driver.settings, **day) for driver, day in zip(drivers, days, strict=True)]
    default = Vehicle()
    return [
        replace(one, **{k: v for k, v in shared.items() if getattr(one, k) == getattr(default, k)})
        for one in own or as_vehicles(options.vehicles)
    ]
