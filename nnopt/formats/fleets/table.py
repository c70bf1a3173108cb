"""A routing problem from a table's stops, its other columns, and the options for its fleet."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.fleets.bases import Bases
from nnopt.formats.fleets.loads import loads_of
from nnopt.formats.fleets.places import Places
from nnopt.formats.fleets.sheets import FleetSheets, Listed, within
from nnopt.formats.fleets.times import is_timed, stays_of, times_of, with_hours
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import NO_END, Vehicle, as_vehicles, ends_of
from nnopt.tables.accounting import account_for_stops, ask_about_links, carried_along
from nnopt.tables.amounts import amounts_of, cost_per_unit, refuse_negative
from nnopt.tables.cargo import Cargo, Floats, cargo_of, check_dimensions, load_headings
from nnopt.tables.columns import StopColumns
from nnopt.tables.depots import Rows
from nnopt.tables.drivers import Drivers, drivers_of, has_capacities, vehicles_table
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.options import listed, option
from nnopt.tables.roles import STOP_ROLES, TIMES
from nnopt.tables.time_entries import WorkingDay


def fleet_problem(places: Places, sheets: FleetSheets, options: FleetOptions) -> Routing:
    """The problem of serving a table's stops, with the tables that list vehicles and depots."""
    depots: list[int] = []
    if sheets.depots:
        sheet, path = sheets.depots
        with within(sheets.depots):
            depots = places.add_depots(sheet, f"sheet {sheet.name!r}" if sheet.name else str(path))
    columns, drivers = _columns(places, options, sheets.vehicles)
    options = replace(options, **drivers.options) if drivers else options
    cargo = cargo_of(columns, places.labels, drivers.capacities if drivers else (), options)
    days = [WorkingDay(options.shift, options.max_duration)]
    days += [row.day for row in drivers.rows] if drivers else []
    timing, travel = times_of(places, columns, options, days)
    prizes, fixed_costs = _costs(columns, drivers, options, places.stops.unit)

    rows = Rows(columns, places.labels, cargo, is_timed(timing, columns) | (prizes > 0), depots)
    finder = Bases(places, rows, sheets.depot, options)
    with within(sheets.vehicles):
        fleet = _listed(drivers, finder, cargo, fixed_costs) if drivers else _given(finder)
    fleet = finder.placed(with_hours(fleet, timing))
    bases = sorted({row for one in fleet for row in ends_of(one, 0, places.labels)} - {NO_END})
    loads, notes = loads_of(places, cargo, fleet, bases, prizes, options)

    stops, durations = places.finished()
    problem = Routing.from_places(
        stops.places,
        durations and durations.places.metric.data * travel.scale,
        speed=travel.speed,
        clock=timing.clock,
        objective=options.objective or "total",
        partial=options.partial,
        vehicles=fleet,
        capacity=options.limits,
        prizes=places.padded(prizes, np.nan) if columns["prize"] else None,
        **loads,
        **stays_of(places, timing, fleet, bases, options),
    )
    problem.load_names = load_headings(columns)
    words = [*_ends_in_words(problem), *_in_words(columns, problem, options), *notes]
    parts = [stops.places.reading, ", ".join(words + timing.reading), carried_along(columns)]
    parts += [drivers and f"vehicles: {drivers.reading}", travel.reading]
    problem.reading = "; ".join(filter(None, parts))
    return problem


def _columns(
    places: Places, options: FleetOptions, vehicles: Listed | None
) -> tuple[StopColumns, Drivers | None]:
    """The stops' columns and the vehicles' table, once every column of both is accounted for."""
    columns, names = StopColumns(places.table, options, places.own), places.labels.names
    with within(vehicles):
        table = vehicles and vehicles_table(vehicles.sheet, options)
    if table is None:
        if options.vehicle_columns is not None:
            raise InputError("vehicle_columns is given, but no table of vehicles (--vehicles FILE)")
        has_own = any(vehicle.capacity is not None for vehicle in as_vehicles(options.vehicles))
    else:
        has_own = has_capacities(table)
    is_limited = has_own or options.capacity is not None
    check_dimensions(columns, options, is_limited)
    account_for_stops(columns, names, is_fleet=True, has_capacity=is_limited or table is not None)
    if table is None:
        return columns, None
    ask_about_links(columns, table)
    legs = places.stops.unit, places.durations is not None
    with within(vehicles):
        return columns, drivers_of(table, load_headings(columns), names, options, *legs)


def _costs(
    columns: StopColumns, drivers: Drivers | None, options: FleetOptions, unit: str | None
) -> tuple[Floats, Floats]:
    """Each stop's prize, or NaN, and each listed vehicle's fixed cost, in the unit of the legs."""
    prizes = next((amounts_of(columns, column) for column in columns["prize"]), None)
    fixed = drivers.fixed_costs if drivers else None
    rate = cost_per_unit(options, unit, filter(None, (prizes, fixed)))
    if prizes:
        refuse_negative(prizes, prizes.values)
    return (
        prizes.values / rate if prizes else np.full(len(columns.table), np.nan),
        np.nan_to_num(fixed.values) / rate
        if fixed
        else np.zeros(len(drivers.rows if drivers else ())),
    )


def _listed(drivers: Drivers, bases: Bases, cargo: Cargo, fixed_costs: Floats) -> list[Vehicle]:
    """The vehicles of a table, without their times."""
    fleet, usual = [], bases.options.limits
    for row, driver in enumerate(drivers.rows):
        settings: dict[str, Any] = {"name": driver.name, "count": driver.number}
        for side, spot in ("start", driver.start), ("end", driver.end):
            try:
                settings |= {side: bases.of_spot(spot, side)} if spot else {}
            except InputError as error:
                raise drivers.table.error(error.cause, row).assuming(**error.assumed) from None
        if len(cargo.capacities):
            blank = np.isnan(capacity := cargo.capacities[row])
            if blank.any() and not usual and driver.number:
                cause = f"a capacity is blank; fill it in, or give {option('capacity', 40)}"
                raise drivers.table.error(cause, row)
            settings["capacity"] = np.where(blank, usual or np.inf, capacity).tolist()
        fleet.append(Vehicle(**settings, fixed_cost=fixed_costs[row]))
    return fleet


def _given(bases: Bases) -> list[Vehicle]:
    """The vehicles that the option gives as a number or a list."""
    fleet, labels = [], bases.rows.labels
    for vehicle in as_vehicles(bases.options.vehicles):
        rows = dict(zip(("start", "end"), ends_of(vehicle, 0, labels), strict=True))
        own = (side for side in rows if getattr(vehicle, side) not in (None, Vehicle().end))
        fleet.append(replace(vehicle, **{s: bases.named(labels.names[rows[s]], "") for s in own}))
    return fleet


def _ends_in_words(problem: Routing) -> Iterator[str]:
    fleet = problem.fleet
    starts, ends = (list(dict.fromkeys(side.tolist())) for side in (fleet.start, fleet.end))
    yield "depot " + " or ".join(map(problem.labels.show, starts))
    if (fleet.start != fleet.end).any():
        names = ("anywhere" if end == NO_END else problem.labels.show(end) for end in ends)
        yield "ending " + " or ".join(names)
    if idle := sorted(set(problem.depots.tolist()) - {*starts, *ends}):
        yield f"no visit to {listed([problem.labels.names[row] for row in idle])}"
    if problem.clock and problem.clock.of_day:
        yield f"leaving from {problem.clock.show(fleet.earliest.min())}"


def _in_words(columns: StopColumns, problem: Routing, options: FleetOptions) -> Iterator[str]:
    """The columns that are used, but for the times."""
    for at, heading in enumerate(columns.headings("demand")):
        is_free = bool(np.isinf(problem.fleet.capacity[:, at]).all())
        limit = f" up to {options.limits[at]:g}" if options.limits else " without a limit" * is_free
        yield f"demand {heading!r}{limit}"
    for role in (role for role in STOP_ROLES if role.name != "demand" and role.unit not in TIMES):
        yield from (f"{role.name} {heading!r}" for heading in columns.headings(role.name))
    if options.load_unit:
        yield f"loads in {options.load_unit}"
    if options.cost_rate is not None:
        yield f"money as legs at {options.cost_rate}"
