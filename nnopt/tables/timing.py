"""The windows, service times and shift of a table's stops, all on one scale."""

import datetime as dt
import math
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.clock import DAY, Clock, time_text
from nnopt.tables.fleet_columns import ROLES
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.options import NO_COLUMN, option
from nnopt.tables.table import Table
from nnopt.tables.times import NO_LIMIT, Time, duration_of, on_the_clock, time_of, window_of
from nnopt.tables.units import MINUTES, unit_in

CLOCK, PLAIN = "clock", "plain"  # as `time_unit`: a 24-hour clock; the unit of the travel times
_USUAL_SERVICE = (1, 120)  # minutes; a bare median outside this may be hours or seconds
_LONGEST_CLOCKED_SERVICE = 5 * 60  # minutes; 5:00 and up may be minutes and seconds
_WORKING_HOURS = (5, 24)  # bare times that all lie in here may be hours of the day


class Timing(NamedTuple):
    """Times in minutes if there is a `clock`, and else in the unit of the travel times."""

    windows: NDArray[np.float64] | None
    service_times: NDArray[np.float64] | None
    shift: tuple[float, float] | None
    max_duration: float | None
    clock: Clock | None
    reading: list[str]


class _Entry(NamedTuple):
    """A time, and where the user wrote it."""

    time: Time
    unit: str | None  # as its heading names it
    refuse: Callable[[str], InputError]


_Entries = list[_Entry | None]  # None is a blank


def timing_of(
    table: Table, columns: dict[str, list[int]], options: FleetOptions, travel_has_unit: bool
) -> Timing:
    """Read every time of a table and of the options. A unit on any of them makes all minutes."""
    unit = options.time_unit
    if unit not in (None, CLOCK, PLAIN, *MINUTES):
        raise InputError(f"unknown time_unit {unit!r}; choose from {CLOCK}, h, min, s, {PLAIN}")
    ends = [*_window_ends(table, columns), *_shift_ends(options.shift)]
    service = _column(table, columns, "service", duration_of)
    service = service or [_given("service", options.service, duration_of)] * len(table)
    longest = _given("max_duration", options.max_duration, duration_of)
    entries = list(filter(None, [*ends, *service, longest]))
    has_unit = travel_has_unit or any(e.unit or e.time.kind != "bare" for e in entries)
    if unit == PLAIN and has_unit:
        raise InputError(f"{option('time_unit', PLAIN)} is for times and speeds without any unit")
    if has_unit or unit not in (None, PLAIN):
        limits, clock = _limits_in_minutes(ends, unit)
        stays, said = _service_minutes(service, unit)
        most = longest and _minutes(longest, unit, "may be hours or minutes; write 8h or 480min")
    else:
        _check_not_hours(list(filter(None, ends)), unit)
        limits, clock = [entry and entry.time.value for entry in ends], None
        stays, said = [entry.time.value if entry else 0.0 for entry in service], ""
        most = longest and longest.time.value
    windows = _checked_windows(limits, ends)
    reading = [
        f"{name} {table.header[columns[name][0]]!r}{said * (name == 'service')}"
        for name in ("earliest", "latest", "window", "service")
        if columns[name]
    ]
    reading += [f"service {options.service}{said}"] * (options.service is not None)
    if any(ends[:-2]) and unit in MINUTES:
        reading.append(f"bare times in {unit}")
    return Timing(
        windows[:-1] if any(ends[:-2]) else None,
        np.array(stays) if any(service) else None,
        (float(windows[-1, 0]), float(windows[-1, 1])) if any(ends[-2:]) else None,
        most,
        clock,
        reading,
    )


def _cells(
    table: Table, column: int, role: str
) -> Iterator[tuple[str, str | None, Callable[..., InputError]]]:
    """Each cell's text, its heading's unit, and the way to refuse it."""
    heading = table.header[column]
    # Opening hours are times of day, not a count of hours.
    unit = None if re.fullmatch(r"(?i)[\w ]*hours", heading) and role == "window" else heading
    unit = unit and unit_in(unit, MINUTES)
    doubtful = re.compile(rf"[1-9]\d?\d?[{'.' if table.usual_decimal == ',' else ','}]\d{{3}}\b")

    def refuse(row: int, text: str, cause: str) -> InputError:
        return table.error(f"{text[:40]!r} under {heading!r} {cause}", row)

    for row, text in enumerate(map(str, table.cells(column))):
        if doubtful.match(text):
            raise refuse(row, text, "may hold a decimal or a thousands mark; write it without")
        yield text, unit, partial(refuse, row, text)


def _advice(role: str, example: str) -> str:
    return f"{example}; to leave the column out, give {option(ROLES[role].option, NO_COLUMN)}"


def _column(
    table: Table, columns: dict[str, list[int]], role: str, parse: Callable[[str], Time | None]
) -> _Entries:
    """A column's times or durations, or nothing if there is no such column."""
    example = "duration, such as 15 min or 0:15" if role == "service" else "time, such as 9:30"
    entries: _Entries = []
    for text, unit, refuse in _cells(table, columns[role][0], role) if columns[role] else ():
        time = parse(text)
        if time is None and text.lower() not in NO_LIMIT:
            raise refuse(_advice(role, f"is not a {example}"))
        entries.append(time and _Entry(time, unit, refuse))
    return entries


def _window_ends(table: Table, columns: dict[str, list[int]]) -> Iterator[_Entry | None]:
    """Each stop's earliest time, and then its latest."""
    if not columns["window"]:
        blank: _Entries = [None] * len(table)
        sides = (_column(table, columns, role, time_of) or blank for role in ("earliest", "latest"))
        yield from (end for pair in zip(*sides, strict=True) for end in pair)
        return
    for text, unit, refuse in _cells(table, columns["window"][0], "window"):
        window = window_of(text)
        if window is None:
            raise refuse(_advice("window", "is not one window, such as 9:00-12:00"))
        yield from (time and _Entry(time, unit, refuse) for time in window)


def _refusal(name: str, text: str) -> Callable[[str], InputError]:
    return lambda cause: InputError(f"{option(name, text)} {cause}")


def _given(name: str, value: Any, parse: Callable[[str], Time | None]) -> _Entry | None:
    """The time or the duration in an option."""
    if value is None:
        return None
    text = time_text(value) if isinstance(value, dt.time | dt.timedelta) else str(value).strip()
    if (time := parse(text)) is None:
        example = "8:00-17:00" if name == "shift" else "15min, 8h or 7:30"
        raise _refusal(name, text)(f"is not understood; write it as {example}")
    return _Entry(time, None, _refusal(name, text))


def _shift_ends(shift: Any) -> _Entries:
    """The ends of a shift, which is a window, a pair, or only the time at which it starts."""
    if isinstance(shift, Sequence) and not isinstance(shift, str) and len(shift) == 2:
        return [_given("shift", end, time_of) for end in shift]
    if isinstance(shift, str) and (window := window_of(shift.strip())):
        return [time and _Entry(time, None, _refusal("shift", shift)) for time in window]
    return [_given("shift", shift, time_of), None]


def _minutes(entry: _Entry, unit: str | None, doubt: str) -> float:
    """An entry's minutes. A bare number needs a unit from its heading or from the option."""
    if entry.time.kind != "bare" or not entry.time.value:
        return entry.time.value
    if (size := MINUTES.get(entry.unit or unit or "")) is None:
        raise entry.refuse(doubt)
    return entry.time.value * size


def _service_minutes(entries: _Entries, unit: str | None) -> tuple[list[float], str]:
    """Service times, where bare numbers of the usual size are minutes; and their unit in words."""
    filled = list(filter(None, entries))
    for entry in filled:
        is_clocked = entry.time.kind == "clock" and entry.unit not in ("h", "hours")
        is_long = entry.time.value >= _LONGEST_CLOCKED_SERVICE
        if is_clocked and (is_long or entry.unit in ("min", "mins", "minutes")):
            raise entry.refuse("may be hours or minutes; write it as 5 h or 5 min")
    bare = [entry for entry in filled if entry.time.kind == "bare" and entry.time.value]
    if bare and unit not in MINUTES:
        usual = statistics.median(entry.time.value for entry in bare)
        unit = "min" if _USUAL_SERVICE[0] <= usual <= _USUAL_SERVICE[1] else None
    doubt = f"may not be minutes; give {option('time_unit', 'min')}, or s or h"
    minutes = [_minutes(entry, unit, doubt) if entry else 0.0 for entry in entries]
    return minutes, f" in {bare[0].unit or unit}" if bare else ""


def _check_not_hours(entries: list[_Entry], unit: str | None) -> None:
    values = [entry.time.value for entry in entries]
    if values and not unit and _WORKING_HOURS[0] <= min(values) <= max(values) <= _WORKING_HOURS[1]:
        raise entries[0].refuse(
            f"may be a time of day: for that, give {option('time_unit', CLOCK)}; "
            f"for the unit of the travel times, give {option('time_unit', PLAIN)}"
        )


def _limits_in_minutes(ends: _Entries, unit: str | None) -> tuple[list[float | None], Clock]:
    """The ends of windows in minutes, and the clock that shows them as they were written."""
    is_clocked = any(entry.time.kind == "clock" for entry in filter(None, ends[:-2]))
    # Whole hours are plain among times of day, and in a shift.
    ends = [
        entry and _clocked(entry, unit, is_clocked or at >= len(ends) - 2)
        for at, entry in enumerate(ends)
    ]
    filled = list(filter(None, ends))
    if unit != CLOCK:
        _check_halves(filled)
    days, first = _days(ends)
    doubt = (
        f"has no unit: for a time of day, give {option('time_unit', CLOCK)}; "
        f"for minutes, give {option('time_unit', 'min')}, and likewise h, s or days"
    )
    limits = [entry and _minutes(entry, unit, doubt) + days[entry.time.date] for entry in ends]
    for at in range(1, len(ends), 2):
        closes = ends[at]
        if closes and closes.time.kind == "clock" and limits[at] == 0:
            limits[at] = DAY  # midnight ends the day
    in_hours = (MINUTES.get(entry.unit or unit or "", 0) >= 60 for entry in filled)
    return limits, Clock(
        any(entry.time.kind == "clock" for entry in filled) or any(in_hours), first
    )


def _clocked(entry: _Entry, unit: str | None, takes_hours: bool) -> _Entry:
    """A bare number as a time of day, where the option or the times around it say so."""
    time = entry.time
    is_hour = takes_hours and unit is None and time.text.isdigit() and time.value <= 24
    if time.kind != "bare" or entry.unit or not (unit == CLOCK or is_hour):
        return entry
    if (clocked := on_the_clock(time)) is None:
        raise entry.refuse("is not a time of day, such as 9.30 or 930")
    return entry._replace(time=clocked)


def _check_halves(entries: list[_Entry]) -> None:
    """Refuse 2:15, unless other times show that the table keeps to a 24-hour clock."""
    clocked = [entry.time for entry in entries if entry.time.kind == "clock"]
    if any(time.value >= 13 * 60 for time in clocked) and not any(time.half for time in clocked):
        return
    for entry in entries:
        if entry.time.may_be_afternoon:
            raise entry.refuse(
                "may be morning or afternoon; write AM or PM, or for a 24-hour clock give "
                + option("time_unit", CLOCK)
            )


def _days(ends: _Entries) -> tuple[dict[str, float], dt.date | None]:
    """The minutes from the first date to each that is written, and that date if there are more."""
    filled = list(filter(None, ends))
    dated = [entry for entry in filled if entry.time.date]
    if dated and not any(entry.time.value for entry in dated):
        raise dated[0].refuse(_advice("latest", "is a date without a time"))
    for entry in dated:
        if entry.time.zone != dated[0].time.zone:
            raise entry.refuse("is in another time zone than the times before it")
    if len({entry.time.date for entry in dated}) <= 1:
        return {entry.time.date: 0.0 for entry in filled}, None
    dates = {}
    for entry in filled:
        try:
            dates[entry.time.date] = dt.date.fromisoformat(entry.time.date)
        except ValueError:
            cause = "needs a date such as 2027-01-31, since the times span several days"
            raise entry.refuse(cause) from None
    first = min(dates.values())
    return {text: (date - first).days * DAY for text, date in dates.items()}, first


def _checked_windows(limits: list[float | None], ends: _Entries) -> NDArray[np.float64]:
    windows = np.array(limits, float).reshape(-1, 2)
    windows = np.where(np.isnan(windows), [0, math.inf], windows)
    backwards = np.flatnonzero(windows[:, 1] < windows[:, 0])
    if len(backwards):
        opens, closes = filter(None, ends[2 * backwards[0] :][:2])
        raise closes.refuse(
            f"ends before its start, {opens.time.text!r}; "
            "write an afternoon as 17:00 or 5 PM, and the next morning as 29:00 or with its date"
        )
    return windows
