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
from nnopt.formats.fleets.times import begins_with_slot, is_timed, stays_of, times_of, with_hours
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import NO_END, Vehicle, as_vehicles, ends_of
from nnopt.runtime.arrays import Floats
from nnopt.tables.accounting import account_for_stops, ask_about_links, carried_along
from nnopt.tables.amounts import amounts_of, cost_per_unit, refuse_negative
from nnopt.tables.cargo import Cargo, cargo_of, check_dimensions, load_headings
from nnopt.tables.columns import StopColumns
from nnopt.tables.depots import Rows
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.options import listed, option
from nnopt.tables.roles import STOP_ROLES, TIMES
from nnopt.tables.time_entries import WorkingDay
from nnopt.tables.vehicle_sheets import has_capacities, table_of_vehicles
from nnopt.tables.vehicles import VehicleTable, read_vehicles


def fleet_problem(places: Places, sheets: FleetSheets, options: FleetOptions) -> Routing:
    """The problem of serving a table's stops, with the tables that list vehicles and depots."""
    depots: list[int] = []
    if sheets.depots:
        sheet, path = sheets.depots
        with within(sheets.depots):
            depots = places.add_depots(sheet, f"sheet {sheet.name!r}" if sheet.name else str(path))
    columns, listing = _columns(places, options, sheets.vehicles)
    options = replace(options, **listing.options) if listing else options
    cargo = cargo_of(columns, places.labels, listing.capacities if listing else (), options)
    days = [WorkingDay(options.shift, options.max_duration)]
    days += [row.day for row in listing.rows] if listing else []
    timing, travel = times_of(places, columns, options, days)
    prizes, fixed_costs = _costs(columns, listing, options, places.stops.unit)

    has_terms = is_timed(timing, columns) | (prizes > 0)
    rows = Rows(columns, places.labels, cargo, has_terms, begins_with_slot(timing), depots)
    finder = Bases(places, rows, sheets.depot, options)
    with within(sheets.vehicles):
        fleet = _listed(listing, finder, cargo, fixed_costs) if listing else _given(finder)
    fleet = finder.placed(with_hours(fleet, timing))
    bases = sorted({row for one in fleet for row in ends_of(one, 0, places.labels)} - {NO_END})
    loads, notes = loads_of(places, cargo, fleet, bases, prizes, options)

    stops, durations = places.finished()
    problem = Routing.from_places(
        stops.places,
        durations.places.metric.data * travel.scale if durations else None,
        speed=travel.speed,
        clock=timing.clock,
        objective=options.objective or "total",
        partial=options.partial,
        vehicles=fleet,
        capacity=options.limits,
        prizes=places.for_all_rows(prizes, np.nan) if columns["prize"] else None,
        **loads,
        **stays_of(places, timing, fleet, bases, options),
    )
    problem.load_names = load_headings(columns)
    words = [*_ends_in_words(problem), *_in_words(columns, problem, options), *notes]
    parts = [stops.places.reading, ", ".join(words + timing.reading), carried_along(columns)]
    parts += [listing and f"vehicles: {listing.reading}", travel.reading, sheets.remark]
    problem.reading = "; ".join(filter(None, parts))
    return problem


def _columns(
    places: Places, options: FleetOptions, vehicles: Listed | None
) -> tuple[StopColumns, VehicleTable | None]:
    """The stops' columns and the vehicles' table, once every column of both is accounted for."""
    columns, names = StopColumns(places.table, options, places.own), places.labels.names
    with within(vehicles):
        table = table_of_vehicles(vehicles.sheet, options) if vehicles else None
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
        return columns, read_vehicles(
            table, load_headings(columns), places.known_names(), options, *legs
        )


def _costs(
    columns: StopColumns, listing: VehicleTable | None, options: FleetOptions, unit: str | None
) -> tuple[Floats, Floats]:
    """Each stop's prize, or NaN, and each listed vehicle's fixed cost, in the unit of the legs."""
    prizes = next((amounts_of(columns, column) for column in columns["prize"]), None)
    fixed = listing.fixed_costs if listing else None
    rate = cost_per_unit(options, unit, filter(None, (prizes, fixed)))
    if prizes:
        refuse_negative(prizes, prizes.values)
    lost = prizes.values if prizes else np.full(len(columns.table), np.nan)
    paid = fixed.values if fixed else np.zeros(len(listing.rows) if listing else 0)
    return lost / rate, np.nan_to_num(paid) / rate


def _listed(
    listing: VehicleTable, bases: Bases, cargo: Cargo, fixed_costs: Floats
) -> list[Vehicle]:
    """The vehicles of a table, without their times."""
    fleet, usual = [], bases.options.limits
    for row, line in enumerate(listing.rows):
        settings: dict[str, Any] = {"name": line.name, "count": line.number}
        for side, spot in ("start", line.start), ("end", line.end):
            try:
                settings |= {side: bases.of_spot(spot, side)} if spot else {}
            except InputError as error:
                raise listing.table.error(error.cause, row).assuming(**error.assumed) from None
        if len(cargo.capacities):
            blank = np.isnan(capacity := cargo.capacities[row])
            if blank.any() and not usual and line.number:
                cause = f"a capacity is blank; fill it in, or give {option('capacity', 40)}"
                raise listing.table.error(cause, row)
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
        held = np.unique(problem.fleet.capacity[:, at])
        limit = " without a limit" if held[0] == np.inf else f" up to {held[-1]:g}"
        yield f"demand {heading!r}{limit}"
    for role in (role for role in STOP_ROLES if role.name != "demand" and role.unit not in TIMES):
        yield from (f"{role.name} {heading!r}" for heading in columns.headings(role.name))
    if options.load_unit:
        yield f"loads in {options.load_unit}"
    if options.cost_rate is not None:
        yield f"money as legs at {options.cost_rate}"
