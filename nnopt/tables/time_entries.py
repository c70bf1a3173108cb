"""The times in a table's columns and in the options, each with the way to refuse it."""

import datetime as dt
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.tables.clock import time_text
from nnopt.tables.options import NO_COLUMN, option, undecided
from nnopt.tables.roles import stop_role
from nnopt.tables.table import Table
from nnopt.tables.times import CLOCK, NO_LIMIT, Time, duration_of, time_of, window_of
from nnopt.tables.units import MINUTES, unit_in

MINUTES_OR_SECONDS = "may be hours and minutes, or minutes and seconds; write h or min"
_CLOCK_HEADING = re.compile(r"(?i)24\W?h|h[:.]?mm")  # as Due (24h) or Due (hh.mm)
_SECONDS_HEADING = re.compile(r"(?i)(?<![:a-z])(mm?|min):s|\bs(ec|ecs|econds)?\W*$")


class WorkingDay(NamedTuple):
    """A shift and a longest duration as they were written: in the options, or for one vehicle."""

    shift: Any
    max_duration: Any
    vehicle: str | None = None


class Entry(NamedTuple):
    """A time, and where the user wrote it."""

    time: Time
    unit: str | None  # as its heading names it
    refuse: Callable[[str], InputError]

    def ask(self, cause: str, units: dict[str, str]) -> InputError:
        """The question which `time_unit` holds. `units` says what each would mean."""
        choices = [(meaning, {"time_unit": unit}) for unit, meaning in units.items()]
        return undecided(cause, choices, self.refuse)


Entries = list[Entry | None]  # None is a blank


def _cells(
    table: Table, column: int, role: str
) -> Iterator[tuple[str, str | None, Callable[..., InputError]]]:
    """Each cell's text, its heading's unit, and the way to refuse it."""
    heading = table.header[column]
    # Opening hours are times of day, not a count of hours.
    unit = None if re.fullmatch(r"(?i)[\w ]*hours", heading) and role == "window" else heading
    if _CLOCK_HEADING.search(heading):
        unit = CLOCK
    elif unit:
        unit = unit_in(unit, MINUTES)
    counts_seconds = role == "service" and _SECONDS_HEADING.search(heading)
    doubtful = re.compile(rf"[1-9]\d?\d?[{'.' if table.usual_decimal == ',' else ','}]\d{{3}}\b")

    def refuse(row: int, text: str, cause: str) -> InputError:
        return table.error(f"{text[:40]!r} under {heading!r} {cause}", row)

    for row, text in enumerate(map(str, table.cells(column))):
        if doubtful.match(text):
            raise refuse(row, text, "may hold a decimal or a thousands mark; write it without")
        if counts_seconds and text.count(":") == 1:
            raise refuse(row, text, MINUTES_OR_SECONDS)
        yield text, unit, partial(refuse, row, text)


def unusable(refuse: Callable[[str], InputError], role: str, cause: str) -> InputError:
    """The refusal of a cell, with the option that leaves its column out."""
    name = stop_role(role).option
    return refuse(f"{cause}; to leave the column out, give {option(name, NO_COLUMN)}")


def column_entries(
    table: Table, columns: dict[str, list[int]], role: str, parse: Callable[[str], Time | None]
) -> Entries:
    """A column's times or durations, or nothing if there is no such column."""
    example = "duration, such as 15 min or 0:15" if role == "service" else "time, such as 9:30"
    entries: Entries = []
    for text, unit, refuse in _cells(table, columns[role][0], role) if columns[role] else ():
        time = parse(text)
        if time is None and text.lower() not in NO_LIMIT:
            raise unusable(refuse, role, f"is not a {example}")
        entries.append(Entry(time, unit, refuse) if time else None)
    return entries


def window_ends(table: Table, columns: dict[str, list[int]]) -> Entries:
    """Each stop's earliest time, and then its latest, from two columns or from one."""
    ends: Entries = [None] * (2 * len(table))
    for side, role in enumerate(("earliest", "latest")):
        ends[side::2] = column_entries(table, columns, role, time_of) or ends[side::2]
    cells = _cells(table, columns["window"][0], "window") if columns["window"] else ()
    for row, (text, unit, refuse) in enumerate(cells):
        window = window_of(text)
        if window is None:
            raise unusable(refuse, "window", "is not one window, such as 9:00-12:00")
        if any(window) and any(ends[2 * row : 2 * row + 2]):
            whole, end = columns["window"][0], (columns["earliest"] + columns["latest"])[0]
            only = {f"{role}_column": NO_COLUMN for role in ("earliest", "latest") if columns[role]}
            choices = [
                (repr(table.header[whole]), only),
                (repr(table.header[end]), {"window_column": NO_COLUMN}),
            ]
            raise table.question("two columns hold time windows", row, choices)
        if any(window):
            ends[2 * row : 2 * row + 2] = [
                Entry(time, unit, refuse) if time else None for time in window
            ]
    return ends


def _refusal(name: str, text: str, vehicle: str | None) -> Callable[[str], InputError]:
    what = option(name, text) if vehicle is None else f"the {name} {text!r} of {vehicle!r}"
    return lambda cause: InputError(f"{what} {cause}")


def given_entry(
    name: str, value: Any, parse: Callable[[str], Time | None], vehicle: str | None = None
) -> Entry | None:
    """The time or the duration in an option."""
    if value is None:
        return None
    text = time_text(value) if isinstance(value, dt.time | dt.timedelta) else str(value).strip()
    if (time := parse(text)) is None:
        example = "8:00-17:00" if name == "shift" else "15min, 8h or 7:30"
        raise _refusal(name, text, vehicle)(f"is not understood; write it as {example}")
    return Entry(time, None, _refusal(name, text, vehicle))


def shift_ends(day: WorkingDay) -> Entries:
    """The ends of a shift, which is a window, a pair, or only the time at which it starts."""
    shift, _, vehicle = day
    if isinstance(shift, str) and (window := window_of(shift.strip())):
        return [time and Entry(time, None, _refusal("shift", shift, vehicle)) for time in window]
    is_pair = isinstance(shift, list | tuple) and len(shift) == 2
    if (length := duration_of(str(shift).strip())) and length.kind != "clock" and length.value:
        cause = "may be a start or a length; write a start as 8:00, or give a max duration"
        raise _refusal("shift", str(shift), vehicle)(cause)
    return [
        given_entry("shift", end, time_of, vehicle) for end in (shift if is_pair else (shift, None))
    ]
