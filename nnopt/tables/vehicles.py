"""A table of vehicles, with a row for each: its name, capacity, ends, shift and cost."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from nnopt.errors import InputError
from nnopt.tables.accounting import account_for_vehicles, carried_along
from nnopt.tables.amounts import Amounts, amounts_of, are_convertible, measuring, refuse_negative
from nnopt.tables.cells import filled, is_amount, yes_or_no
from nnopt.tables.columns import VehicleColumns, roles_named
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.headings import speaks_of_totals, words
from nnopt.tables.names import check_names, is_distinct, key
from nnopt.tables.options import NO_COLUMN, Choice, listed, undecided
from nnopt.tables.roles import VEHICLE_ROLES
from nnopt.tables.table import Table, is_number
from nnopt.tables.time_entries import WorkingDay
from nnopt.tables.units import KILOMETRES, MINUTES, unit_in

_LIMIT_WORDS = ("capacity", "max", "maximum")
_AS_USUAL = ("-", "\u2013", "n/a", "same")  # for a start or an end
_COUNT_OR_LOAD = ("quantity", "qty", "units")  # As a demand's heading, these say nothing.


class Spot(NamedTuple):
    """Where a vehicle starts or ends, as its row says: by a name, by coordinates, or by both."""

    name: str
    point: tuple[float, float] | None  # latitude and longitude, or y and x
    is_flat: bool


class VehicleRow(NamedTuple):
    """One row, whose places and times are still to be read."""

    name: str | None
    number: int  # of such vehicles
    start: Spot | None
    end: Spot | None
    day: WorkingDay


class VehicleTable(NamedTuple):
    """What a table of vehicles says."""

    table: Table
    rows: list[VehicleRow]
    capacities: list[Amounts | None]  # for each dimension of the load
    fixed_costs: Amounts | None
    options: dict[str, Any]  # those that its columns set for the whole fleet
    reading: str


def read_vehicles(
    table: Table,
    loads: Sequence[str],
    places: Collection[object],
    options: FleetOptions,
    unit: str | None,
    has_durations: bool,
) -> VehicleTable:
    """Read the vehicles.

    Args:
        table: Their rows.
        loads: The headings of the stops' demands.
        places: All that a start or an end may be called.
        options: Those of the fleet.
        unit: That of the legs' costs, if it is known.
        has_durations: Whether travel times are given beside those.
    """
    columns = VehicleColumns(table, options, loads)
    limits = _capacity_columns(columns, loads, options)
    names = _names(columns)
    account_for_vehicles(columns, places, lacks_capacity=None in limits and not options.limits)
    _check_legs(columns, unit, has_durations)
    starts, ends = (_spots(columns, side) for side in ("start", "end"))
    days = [_working_day(columns, row, name) for row, name in enumerate(names)]
    rows = list(map(VehicleRow, names, _counts(columns), starts, ends, days))
    fixed_costs = _fixed_costs(columns)
    shared = _speed(columns, options) | _cost_rate(columns, fixed_costs, options)
    used = [
        f"{role.replace('_', ' ')} {listed(columns.headings(role))}"
        for role in columns.used
        if columns[role]
    ]
    reading = ", ".join(filter(None, [*used, carried_along(columns)]))
    capacities = [None if column is None else _amounts(columns, column) for column in limits]
    return VehicleTable(table, rows, capacities, fixed_costs, shared, reading)


def _amounts(columns: VehicleColumns, column: int) -> Amounts:
    amounts = amounts_of(columns, column)
    refuse_negative(amounts, amounts.values)
    return amounts


def _names(columns: VehicleColumns) -> list[Any]:
    """The first column that is headed as names and tells the vehicles apart, or else the first."""
    table = columns.table
    has_words = not any(map(is_amount, filled(table, 0)))
    offered = columns["name"] or ([0] if has_words and 0 in columns.unused() else [])
    distinct = [column for column in offered if is_distinct(table, column)]
    if columns["name"] and not distinct:
        if "" in (names := table.cells(offered[0])):
            raise table.error("the vehicle has no name", names.index(""))
        check_names(table, names)
    columns.used["name"] = distinct[:1]
    if len(table) > 1 and any(speaks_of_totals(table.cells(column)[-1]) for column in offered):
        raise table.error("this row holds totals, not a vehicle; remove it", len(table) - 1)
    return table.cells(distinct[0]) if distinct else [None] * len(table)


def _capacity_columns(
    columns: VehicleColumns, loads: Sequence[str], options: FleetOptions
) -> list[int | None]:
    """The column that limits each demand. One that is headed as the demand itself counts too."""
    header = columns.table.header
    namesakes = [words(load) for load in loads if " ".join(words(load)) not in _COUNT_OR_LOAD]
    for column in (column for column in columns.unused() if column not in columns.left):
        subject = [word for word in words(header[column]) if word not in _LIMIT_WORDS]
        if subject in namesakes and filled(columns.table, column):
            columns["capacity"].append(column)
    free = {c: header[c] for c in columns["capacity"] if c not in columns.limiting}
    limits: list[int | None] = []
    for load in loads:
        found = [column for column, limited in columns.limiting.items() if limited == load]
        found = found or measuring(load, loads, free)
        if not found and len(loads) == 1:
            found = columns.given.get("capacity", [])
        if len(found) > 1:
            choices = [
                (repr(header[c]), columns.meaning(dict.fromkeys(found, NO_COLUMN) | {c: load}))
                for c in found
            ]
            raise undecided(f"several of the vehicles' columns may limit {load!r}", choices)
        limits.append(found[0] if found else None)
    unlimited = [load for load, column in zip(loads, limits, strict=True) if column is None]
    for column in (column for column in free if limits.count(column) != 1):
        rivals = [load for load, own in zip(loads, limits, strict=True) if own in (None, column)]
        ways: list[Choice] = [
            (repr(load), columns.meaning({column: load}))
            for load in rivals
            if are_convertible(load, header[column])
        ]
        cause = f"it is not plain which demands the vehicles' column {header[column]!r} limits"
        if rivals and not ways:
            cause = f"{header[column]!r} and the stops' {listed(rivals)} differ in unit"
            ways.append(("a limit", "both in one unit"))
        raise undecided(cause, [*ways, columns.to_leave(column)])
    if unlimited and len(unlimited) < len(loads) and not options.limits:
        limited = {"demand_columns": [load for load in loads if load not in unlimited]}
        cause = f"the vehicles have no capacity for {listed(unlimited)}"
        raise undecided(cause, [("no limit", limited), ("one", "them a column headed alike")])
    return limits


def _counts(columns: VehicleColumns) -> list[int]:
    """How many vehicles each row stands for, which is none if it is not available."""
    table, counts = columns.table, np.ones(len(columns.table))
    for column in columns["count"]:
        counts = np.nan_to_num(_amounts(columns, column).values, nan=1)
    for row, count in enumerate(counts.tolist()):
        if not count.is_integer():
            raise table.error(f"{count:g} is not a number of vehicles", row)
    for row, cell in enumerate(columns.cells("available") if columns["available"] else ()):
        if (is_working := yes_or_no(cell)) is None:
            cause = f"{cell[:40]!r} under {columns.headings('available')[0]!r} is neither"
            raise table.error(f"{cause} yes nor no", row)
        counts[row] *= is_working
    return list(map(int, counts))


def _spots(columns: VehicleColumns, side: str) -> list[Spot | None]:
    table, axes = columns.table, [*columns[f"{side}_latitude"], *columns[f"{side}_longitude"]]
    if len(axes) == 1:
        cause = f"the vehicles' column {table.header[axes[0]]!r} lacks its other coordinate"
        raise undecided(cause, [columns.to_leave(*axes)])
    is_flat = not axes or "y" in words(table.header[axes[0]])
    points = table.numbers(axes, under_thousand=not is_flat)[0]
    spots: list[Spot | None] = []
    for row, (name, point) in enumerate(zip(columns.cells(side), points.tolist(), strict=True)):
        if np.isnan(point).sum() == 1:
            raise table.error(f"the {side} has only one of its coordinates", row)
        is_located = not np.isnan(point).all()
        name = "" if key(name) in _AS_USUAL else name
        spot = Spot(name, (point[0], point[1]) if is_located else None, is_flat)
        spots.append(spot if name or is_located else None)
    return spots


def _working_day(columns: VehicleColumns, row: int, name: Any) -> WorkingDay:
    def cell(role: str) -> str | None:
        """A time, with its heading's unit if it has none of its own."""
        text = str(columns.table.columns[columns[role][0]][row]).strip() if columns[role] else ""
        is_bare = text and not re.search(r"[^\d.,]", text)
        unit = unit_in(columns.headings(role)[0], MINUTES) if is_bare else None
        return (text + (unit or "")) or None

    whole, pair = cell("shift"), (cell("shift_start"), cell("shift_end"))
    if whole and any(pair):
        raise columns.table.error("the shift stands both in one column and in two; keep one", row)
    return WorkingDay(pair if any(pair) else whole, cell("max_duration"), name or f"row {row + 1}")


def _fixed_costs(columns: VehicleColumns) -> Amounts | None:
    for column, heading in zip(columns["fixed_cost"], columns.headings("fixed_cost"), strict=True):
        if re.search(r"(?i)(\bper |/ ?)(\d+ ?)?(km|mi|h|min|stop)", heading):
            cause = f"{heading!r} is no fixed cost; head a rate as 'cost per km'"
            raise undecided(cause, [columns.to_leave(column)])
        named = (
            role for other in columns.table.header for role in roles_named(other, VEHICLE_ROLES)
        )
        has_rate = any(role.name == "cost_rate" for role in named)  # even one that is left out
        return _amounts(columns, column)._replace(beside_rate=has_rate)
    return None


def _check_legs(columns: VehicleColumns, unit: str | None, has_durations: bool) -> None:
    """Ask about a speed or a rate that does not go with what is known of the legs."""
    for heading in columns.headings("speed") if has_durations or unit in MINUTES else ():
        cause = f"travel times are given, so {heading!r} cannot set them"
        raise undecided(cause, [columns.to_leave(*columns["speed"])])
    for heading in columns.headings("cost_rate"):
        if unit is None or not unit_in(heading, MINUTES if unit in MINUTES else KILOMETRES):
            cause = f"the legs are in {unit or 'no stated unit'}, so {heading!r} cannot price them"
            raise undecided(cause, [columns.to_leave(*columns["cost_rate"])])


def _shared(columns: VehicleColumns, role: str, options: FleetOptions) -> str | None:
    """The one value of a column that sets the option `role` for all vehicles, if there is any."""
    if not columns[role]:
        return None
    (column,), cells = columns[role], filled(columns.table, columns[role][0])
    if len(set(map(key, cells))) > 1 or getattr(options, role) is not None:
        cause = f"{columns.headings(role)[0]!r} must be alike for all vehicles"
        raise undecided(f"{cause}, and not be given by an option too", [columns.to_leave(column)])
    return cells[0]


def _speed(columns: VehicleColumns, options: FleetOptions) -> dict[str, str]:
    """The option `speed`. Whatever follows that word in the heading is a bare number's unit."""
    if (cell := _shared(columns, "speed", options)) is None:
        return {}
    ending = columns.headings("speed")[0].lower().partition("speed")[2]
    unit = ending.replace("_", " ").strip(" ()[]").removeprefix("in ")
    return {"speed": f"{cell.replace(',', '.')} {unit}".strip() if is_number(cell) else cell}


def _cost_rate(
    columns: VehicleColumns, fixed_costs: Amounts | None, options: FleetOptions
) -> dict[str, str]:
    """The option `cost_rate`, which must be in the currency of the fixed costs."""
    if _shared(columns, "cost_rate", options) is None:
        return {}
    rates = _amounts(columns, columns["cost_rate"][0])
    if fixed_costs and len(rates.currencies | fixed_costs.currencies) > 1:
        cause = f"{rates.heading!r} and {fixed_costs.heading!r} differ in currency"
        raise InputError(f"{cause}; convert one")
    rate = np.format_float_positional(np.nanmax(rates.values), trim="-")
    unit = unit_in(rates.heading, KILOMETRES | MINUTES)
    return {"cost_rate": f"{rate}/{unit}"} if float(rate) else {}
