"""A routing problem from a table's stops, its other columns, and the options for its fleet."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from nnopt.errors import InputError, whole_number
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import Vehicle, as_vehicles
from nnopt.problems.tsp import TSP
from nnopt.tables.cargo import (
    capacities,
    cargo_of,
    depot_row,
    limited_columns,
    prizes_of,
    row_named,
)
from nnopt.tables.fleet_columns import fleet_columns, warn_of_unused
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.options import listed, option
from nnopt.tables.pace import no_pace, stated_pace
from nnopt.tables.table import Table
from nnopt.tables.timing import Timing, timing_of
from nnopt.tables.units import MINUTES


class Costed(NamedTuple):
    """Stops, and the unit of their legs' costs if the file or an option states it."""

    places: TSP
    unit: str | None


def fleet_problem(stops: Costed, options: FleetOptions, durations: Costed | None) -> Routing:
    """The problem of serving a table's stops. `durations` are travel times in the same order."""
    places, labels = stops.places, stops.places.labels
    table: Table = places.source
    options = replace(options, capacity=capacities(options.capacity))
    columns = fleet_columns(table, options)
    columns["demand"] = limited_columns(table, columns["demand"], options)
    depot = depot_row(table, labels, options, columns["demand"])
    end = depot if options.end is None else row_named(labels, options.end)
    timing, travel, travel_words = _times(stops, durations, columns, options)
    cargo = cargo_of(table, labels, columns, options.capacity, [depot, end])
    if timing.service_times is not None and options.service is not None:
        timing.service_times[[depot, end]] = 0
    if cargo.columns and cargo.capacity is None and isinstance(options.vehicles, int | None):
        headings = listed([table.header[column] for column in cargo.columns])
        warnings.warn(f"{headings} limits nothing without {option('capacity', 40)}", stacklevel=2)
    warn_of_unused(table, options, [column for used in columns.values() for column in used])

    is_open = options.closed is False and options.end is None
    own: dict[str, Any] = {"shift": timing.shift, "max_duration": timing.max_duration}
    own |= {"end": None} if is_open else {"end": labels.names[end]} if end != depot else {}
    problem = Routing.from_places(
        places,
        **travel,
        clock=timing.clock,
        objective=options.objective or "total",
        depot=labels.names[depot],
        vehicles=_vehicles(options.vehicles, own),
        capacity=cargo.capacity,
        demands=cargo.demands,
        precedences=cargo.precedences,
        time_windows=timing.windows,
        service_times=timing.service_times,
        prizes=prizes_of(table, columns["prize"]),
    )
    ends = f"depot {labels.show(depot)}" + f", end {labels.show(end)}" * (end != depot)
    words = [ends + ", no return" * is_open, *cargo.reading, *timing.reading]
    words += [f"prize {table.header[column]!r}" for column in columns["prize"]]
    if timing.clock and timing.clock.of_day:
        words.append(f"leaving from {timing.clock.show(problem.fleet.earliest.min())}")
    problem.reading = f"{places.reading}; {', '.join(words)}{travel_words}"
    vars(problem)['load_names'] = [table.header[column] for column in cargo.columns]
    return problem


def _times(
    stops: Costed, durations: Costed | None, columns: dict[str, list[int]], options: FleetOptions
) -> tuple[Timing, dict[str, Any], str]:
    """The table's times; the `durations` or `speed` of `Routing` on their scale; that in words."""
    table, is_matrix = stops.places.source, stops.places.points is None
    if durations is not None:
        if options.speed is not None:
            raise InputError("give durations or a speed, not both")
        timing = timing_of(table, columns, options, durations.unit is not None)
        if timing.clock and durations.unit not in MINUTES:
            setting = option("durations_unit", "min")
            raise InputError(f"the durations need a unit of time: give {setting}, or s or h")
        minutes = durations.places.metric.data * MINUTES.get(durations.unit or "", 1)
        words = f"; travel times: durations{f' in {durations.unit}' * bool(durations.unit)}"
        return timing, {"durations": minutes}, words
    pace = stated_pace(options, stops.unit, is_matrix)
    has_windows = columns["earliest"] or columns["latest"] or columns["window"]
    has_options = [options.shift, options.max_duration, options.service] != [None] * 3
    if pace is None and not has_windows and not has_options:
        columns["service"] = []  # Without travel times or limits, it could change nothing.
        return Timing(None, None, None, None, None, []), {}, ""
    if pace is None and stops.unit is not None:
        raise no_pace(stops.unit, is_matrix)
    timing = timing_of(table, columns, options, pace is not None)
    if pace is None and timing.clock:
        raise no_pace(None, is_matrix)
    if pace is None:
        return timing, {}, "; travel times: the distances"
    return timing, {"speed": pace.speed}, f"; travel times: {pace.reading}"


def _vehicles(vehicles: Any, shared: dict[str, Any]) -> Any:
    """The option `vehicles`, with the end, shift and duration for those that state none."""
    if not isinstance(vehicles, Sequence | Vehicle):
        count = None if vehicles is None else whole_number("vehicles", vehicles, 1)
        return Vehicle(count=count, **shared)
    default = Vehicle()
    return [
        replace(one, **{k: v for k, v in shared.items() if getattr(one, k) == getattr(default, k)})
        for one in as_vehicles(vehicles)
    ]
