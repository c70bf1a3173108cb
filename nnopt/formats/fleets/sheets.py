"""Which sheets hold a fleet's stops, its vehicles and its depots."""

import contextlib
import os
import re
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.formats.text import FilePath, blaming
from nnopt.tables.cells import DEPOT_WORDS
from nnopt.tables.columns import roles_named
from nnopt.tables.fleet_options import FleetOptions, asks_for_fleet, is_none
from nnopt.tables.headings import has_coordinates, leg_columns
from nnopt.tables.names import key
from nnopt.tables.options import Choice, Options, listed, option, undecided
from nnopt.tables.readings import choose_sheet, readings
from nnopt.tables.roles import stop_role
from nnopt.tables.sheet import Sheet
from nnopt.tables.vehicle_sheets import (
    has_capacities,
    lists_vehicles,
    names_vehicles,
    table_of_vehicles,
)

_DEPOTS = re.compile(rf"(?i)\s*({DEPOT_WORDS})s?\s*")


class Listed(NamedTuple):
    """A table of vehicles or of depots, and its file."""

    sheet: Sheet
    path: FilePath


class FleetSheets(NamedTuple):
    """The tables of a fleet. `depot` is that option, unless it only said where the depots are."""

    stops: list[Sheet]
    vehicles: Listed | None
    depots: Listed | None
    depot: Any
    remark: str  # for the reading


def within(table: Listed | None) -> contextlib.AbstractContextManager[None]:
    """Add a table's file to any error inside."""
    return blaming(table.path) if table else contextlib.nullcontext()


def fleet_sheets(
    sheets: list[Sheet],
    path: FilePath,
    options: Options,
    fleet: FleetOptions,
    sheets_in: Callable[[Any], list[Sheet]],
) -> tuple[FleetSheets, FleetOptions]:
    """Sort out a file's sheets and those of the files that options name.

    A workbook that has a sheet of vehicles is a fleet's without any option, and the options that
    come back say so.
    """
    chosen = None if options.sheet is None else choose_sheet(sheets, options)
    others = [sheet for sheet in sheets if sheet is not chosen] if len(sheets) > 1 else []
    of_depots = [sheet for sheet in others if _lists_depots(sheet, fleet.depot)]
    of_vehicles = [one for one in others if lists_vehicles(one) and not _lists_depots(one)]
    vehicles, remark = None, ""
    if is_none(fleet.vehicles):
        fleet = replace(fleet, vehicles=None)
    elif found := sheets_in(fleet.vehicles):
        listing = list(filter(lists_vehicles, found)) or list(filter(names_vehicles, found))
        vehicles = _one(found, listing, fleet.vehicles, "vehicles", options)
        of_vehicles += [sheet for sheet in others if sheet.name == vehicles.sheet.name]
    elif _visible(of_vehicles) and fleet.vehicles is None:
        vehicles = _one(of_vehicles, of_vehicles, path, "vehicles", options)
        fleet = replace(fleet, vehicles=path)
    elif _visible(of_vehicles):
        remark = _passed_over(_visible(of_vehicles)[0], path, fleet)
    if not asks_for_fleet(vars(fleet)):
        of_depots = []
    depot, depots = fleet.depot, None
    if isinstance(depot, str | os.PathLike) and _is_file(depot):
        found = sheets_in(depot)
        depots = _one(found, list(filter(_lists_depots, found)), depot, "depots", options)
        depot = None
    elif _visible(of_depots):
        depots = _one(of_depots, of_depots, path, "depots", options)
        depot = None if key(depot) == key(depots.sheet.name) else depot
    taken = {sheet.name for sheet in of_vehicles + of_depots}
    stops = sheets if chosen else [sheet for sheet in sheets if sheet.name not in taken]
    if asks_for_fleet(vars(fleet)) and options.layout is None and len(stops) == 1:
        _check_not_shipments(stops[0], options)
    return FleetSheets(stops or sheets, vehicles, depots, depot, remark), fleet


def _check_not_shipments(sheet: Sheet, options: Options) -> None:
    """Ask about a from and a to beside a load, which would be read as the length of a leg."""
    top = sheet.find_header(leg_columns)
    loads = (
        [] if top is None else [c for c in sheet.rows[top] if roles_named(c, [stop_role("demand")])]
    )
    if loads and {reading.layout for reading in readings(sheet, options)} == {"legs"}:
        trip = stop_role("trip")
        choices: list[Choice] = [("the costs of legs", {"layout": "legs"})]
        cause = f"the rows may be {trip.holds}, with loads under {listed(loads)} ({trip.meaning})"
        raise undecided(cause, choices)


def _passed_over(sheet: Sheet, path: FilePath, fleet: FleetOptions) -> str:
    """The remark on a sheet of vehicles that an option replaces, or else a question."""
    is_unlimited = fleet.capacity is None and isinstance(fleet.vehicles, Integral)
    if is_unlimited and has_capacities(table_of_vehicles(sheet, fleet)):
        choices: list[Choice] = [("those", {"vehicles": str(path)})]
        choices.append(("others", option("capacity", "N")))
        raise undecided(f"the vehicles in the sheet {sheet.name!r} have capacities", choices)
    return f"the sheet {sheet.name!r} is not used"


def _is_file(depot: FilePath) -> bool:
    """Whether the option names a file. One that is missing is refused as a file, not as a stop."""
    return Path(depot).suffix.lower() in (".csv", ".tsv", ".xlsx") or os.path.isfile(depot)  # noqa: PTH113


def _visible(sheets: list[Sheet]) -> list[Sheet]:
    return [sheet for sheet in sheets if not sheet.is_hidden]


def _lists_depots(sheet: Sheet, depot: Any = None) -> bool:
    """Whether a sheet is titled as depots, or is the one with coordinates that the option names."""
    is_named = key(sheet.name) == key(depot) and sheet.find_header(has_coordinates) is not None
    return is_named or _DEPOTS.fullmatch(sheet.name) is not None


def _one(
    sheets: list[Sheet], fitting: list[Sheet], path: FilePath, noun: str, options: Options
) -> Listed:
    """A file's only sheet, or the only one of those that are `fitting`."""
    found = sheets if len(sheets) == 1 else _visible(fitting) or fitting
    if len(found) != 1:
        names = listed([sheet.name for sheet in found or sheets])
        advice = "save the one to use in a file of its own"
        raise InputError(f"expected one sheet of {noun} among {names}; {advice}", path)
    with blaming(path):
        return Listed(found[0].shown(options.hidden_rows), path)
