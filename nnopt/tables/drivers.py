"""A table of vehicles, with a row for each: its name, capacity, ends, shift and cost."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nnopt.errors import InputError
from nnopt.tables.cargo import row_named
from nnopt.tables.headings import has_coordinates, speaks_of_totals, words
from nnopt.tables.labels import Labels
from nnopt.tables.names import check_names, key
from nnopt.tables.options import listed, option
from nnopt.tables.sheet import Sheet
from nnopt.tables.table import Table
from nnopt.tables.time_entries import WorkingDay
from nnopt.tables.times import window_of
from nnopt.tables.units import LOADS, MINUTES, unit_in

_HEADINGS = {
    "name": r"(vehicle|van|truck|driver)( (name|id))?|name|id",
    "start": r"(start|from)( (at|depot|location))?|depot",
    "end": r"(end|to)( (at|depot|location))?",
    "shift": r"shift|(working )?hours",
    "shift start": r"shift (start|from)|start time|earliest",
    "shift end": r"shift (end|to|until)|end time|latest",
    "max_duration": r"(max|maximum|longest) (duration|hours|time)( \w+)?",
    "fixed_cost": r"(fixed )?cost",
    "count": r"count|how many",
}
_NO_END = {"open", "none", "anywhere"}


class Driver(NamedTuple):
    """One row: its arguments of `Vehicle`, but for the times, which are still to be read."""

    settings: dict[str, Any]
    day: WorkingDay


def drivers_of(
    sheets: Sequence[Sheet], labels: Labels, loads: Sequence[str], usual: list[float] | None
) -> list[Driver]:
    """The vehicles of the one sheet that lists any.

    `loads` are the headings of the demands, and `usual` the capacity where a cell is blank.
    """
    tops = [(sheet, sheet.find_header(_heads_vehicles)) for sheet in sheets]
    tables = [sheet.table(top) for sheet, top in tops if top is not None]
    if len(tables) != 1:
        raise InputError(
            "expected one table with a column headed vehicle or driver, and others such as "
            f"capacity, start and shift; found {len(tables)}"
        )
    table = tables[0]
    columns = _columns(table.header)
    limits = _capacity_columns(table.header, loads)
    for column, heading in enumerate(table.header):
        if column not in [*columns.values(), *limits] and table.cells(column) != [""] * len(table):
            warnings.warn(f"the vehicles' column {heading!r} is not used", stacklevel=2)
    cells = {role: table.cells(column) for role, column in columns.items()}
    check_names(table, cells["name"])
    _check_meanings(table, columns, dict(zip(limits, loads, strict=False)))
    counted = [role for role in ("fixed_cost", "count") if role in columns]
    numbers = table.numbers([*(columns[role] for role in counted), *limits])[0]
    drivers = []
    for row, name in enumerate(cells["name"]):
        own = {role: column[row] for role, column in cells.items() if column[row]}
        settings = {"name": name, **_ends(table, row, own, labels)}
        for role, number in zip(counted, numbers[row].tolist(), strict=False):
            if role in own:
                settings[role] = int(number) if number.is_integer() else number
        blank = np.isnan(capacity := numbers[row, len(counted) :])
        if blank.any() and not usual:
            cause = f"a capacity is blank; fill it in, or give {option('capacity', 40)}"
            raise table.error(cause, row)
        if not blank.all():
            settings["capacity"] = np.where(blank, usual or np.inf, capacity).tolist()
        longest = own.get("max_duration")
        if longest and not re.search(r"[^\d.,]", longest):
            longest += unit_in(table.header[columns["max_duration"]], MINUTES) or ""
        pair = own.get("shift start"), own.get("shift end")
        shift = pair if any(pair) else own.get("shift")
        drivers.append(Driver(settings, WorkingDay(shift, longest, name)))
    return drivers


def lists_vehicles(sheet: Sheet) -> bool:
    """Whether a sheet is a table of vehicles."""
    return sheet.find_header(_heads_vehicles) is not None


def _heads_vehicles(row: Sequence[str]) -> bool:
    """Whether a row has a heading that only vehicles have, which a table of stops lacks."""
    headings = [" ".join(words(cell)) for cell in row]
    is_named = any(re.fullmatch(_HEADINGS["name"], heading) for heading in headings)
    marks = r"(vehicle|van|truck|driver)( name| id)?$|capacity|shift"
    return (
        is_named
        and any(re.match(marks, heading) for heading in headings)
        and not has_coordinates(row)
    )


def _columns(header: Sequence[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for role, pattern in _HEADINGS.items():
        found = [c for c, cell in enumerate(header) if re.fullmatch(pattern, " ".join(words(cell)))]
        if len(found) > 1 and role != "name":
            raise InputError(f"{listed([header[c] for c in found])} each give the {role}; keep one")
        if found:
            columns[role] = found[0]
    if "shift" in columns and {"shift start", "shift end"} & set(columns):
        raise InputError("the shifts stand both in one column and in two; keep one kind")
    return columns


def _check_meanings(table: Table, columns: dict[str, int], loads: dict[int, str]) -> None:
    """Refuse totals, and columns that hold something else than they would be read as.

    `loads` has the heading of the demands that each column of capacities limits.
    """
    names = table.cells(columns["name"])
    if len(names) > 1 and speaks_of_totals(names[-1]):
        raise table.error("this row holds totals, not a vehicle; remove it", len(names) - 1)
    for column, load in loads.items():
        heading = table.header[column]
        if len({LOADS[unit] for text in (heading, load) if (unit := unit_in(text, LOADS))}) > 1:
            raise InputError(f"{heading!r} and the stops' {load!r} differ in unit; convert one")
    headings = {role: table.header[column] for role, column in columns.items()}
    if re.search(r"(?i)(\bper |/ ?)(km|mi|h|min|stop)", cost := headings.get("fixed_cost", "")):
        raise InputError(f"{cost!r} is no fixed cost, and vehicles have no other; remove it")
    if "hours" in words(headings.get("shift", "")):
        for row, cell in enumerate(table.cells(columns["shift"])):
            if not window_of(cell):
                cause = f"{cell[:40]!r} is no shift, such as 8:00-17:00; head a length 'max hours'"
                raise table.error(cause, row)


def _capacity_columns(header: Sequence[str], loads: Sequence[str]) -> list[int]:
    """A column for each demand: headed as that is, perhaps after Capacity or Max."""

    def subject(heading: str) -> list[str]:
        return [word for word in words(heading) if word not in ("capacity", "max", "maximum")]

    plain = [column for column, heading in enumerate(header) if "capacity" in words(heading)]
    named = [[c for c, own in enumerate(header) if subject(own) == words(load)] for load in loads]
    if loads and all(len(found) == 1 for found in named):
        return [found[0] for found in named]
    if len(plain) == len(loads) == 1 or not (plain or any(named)):
        return plain
    if not loads:
        raise InputError("the vehicles have capacities, but the stops have no column of demands")
    raise InputError(
        f"the stops have demands under {listed(loads)}; head a column of capacities as each of "
        "them, or choose among them with demand_columns (--demand-columns)"
    )


def _ends(table: Table, row: int, own: dict[str, str], labels: Labels) -> dict[str, Any]:
    ends: dict[str, Any] = {}
    for role in (role for role in ("start", "end") if role in own):
        try:
            ends[role] = labels.names[row_named(labels, own[role])]
        except InputError:
            if role == "start" or key(own[role]) not in _NO_END:
                cause = f"the {role} {own[role][:40]!r} is not the name of a stop"
                raise table.error(f"{cause}; head a time 'shift {role}'", row) from None
            ends[role] = None
    return ends
