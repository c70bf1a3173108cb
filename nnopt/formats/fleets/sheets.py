"""Which sheets hold a fleet's stops, its vehicles and its depots."""

import contextlib
import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.formats.text import FilePath, blaming
from nnopt.tables.drivers import lists_vehicles
from nnopt.tables.fleet_options import FleetOptions, asks_for_fleet, is_none
from nnopt.tables.options import Options, listed
from nnopt.tables.readings import choose_sheet
from nnopt.tables.sheet import Sheet

_DEPOTS = re.compile(r"(?i)\s*((depot|warehouse|base)s?|lager)\s*")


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
    chosen = [] if options.sheet is None else [choose_sheet(sheets, options).name]
    others = [sheet for sheet in sheets if sheet.name not in chosen and sheets[1:]]
    of_vehicles = [sheet for sheet in others if lists_vehicles(sheet)]
    of_vehicles *= len(of_vehicles) < len(sheets)
    vehicles = None
    if is_none(fleet.vehicles):
        fleet = replace(fleet, vehicles=None)
    elif found := sheets_in(fleet.vehicles):
        vehicles = _one(found, fleet.vehicles, lists_vehicles, "vehicles", options)
    elif _visible(of_vehicles) and fleet.vehicles is None:
        vehicles = _one(of_vehicles, path, lists_vehicles, "vehicles", options)
        fleet = replace(fleet, vehicles=path)
    of_depots = [sheet for sheet in others if _lists_depots(sheet)]
    of_depots *= asks_for_fleet(vars(fleet)) and len(of_vehicles + of_depots) < len(sheets)
    depot, depots = fleet.depot, None
    if isinstance(depot, str | os.PathLike) and _is_file(depot):
        depots = _one(sheets_in(depot), depot, _lists_depots, "depots", options)
        depot = None
    elif _visible(of_depots):
        depots = _one(of_depots, path, _lists_depots, "depots", options)
        depot = None if str(depot).casefold() == depots.sheet.name.casefold() else depot
    taken = {sheet.name for sheet in of_vehicles + of_depots}
    stops = sheets if chosen else [sheet for sheet in sheets if sheet.name not in taken]
    return FleetSheets(stops, vehicles, depots, depot), fleet


def _is_file(depot: FilePath) -> bool:
    """Whether the option names a file. One that is missing is refused as a file, not as a stop."""
    return Path(depot).suffix.lower() in (".csv", ".tsv", ".xlsx") or os.path.isfile(depot)  # noqa: PTH113


def _visible(sheets: list[Sheet]) -> list[Sheet]:
    return [sheet for sheet in sheets if not sheet.is_hidden]


def _lists_depots(sheet: Sheet) -> bool:
    return _DEPOTS.fullmatch(sheet.name) is not None


def _one(
    sheets: list[Sheet], path: FilePath, holds: Callable[[Sheet], bool], noun: str, options: Options
) -> Listed:
    """A file's only sheet, or the only one that `holds` what is wanted."""
    found = list(filter(holds, sheets)) if sheets[1:] else sheets
    found = _visible(found) or found
    if len(found) != 1:
        names = listed([sheet.name for sheet in found or sheets])
        raise InputError(f"expected one sheet of {noun}, titled so, among {names}", path)
    with blaming(path):
        return Listed(found[0].shown(options.hidden_rows), path)
