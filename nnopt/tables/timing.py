"""The windows, service times and shift of a table's stops, all on one scale."""

import datetime as dt
import math
import re
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.clock import DAY, Clock
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.options import option
from nnopt.tables.table import Table
from nnopt.tables.time_entries import (
    MINUTES_OR_SECONDS,
    Entries,
    Entry,
    WorkingDay,
    column_entries,
    given_entry,
    shift_ends,
    unusable,
    window_ends,
)
from nnopt.tables.times import (
    CLOCK,
    LONGEST_CLOCKED_SERVICE,
    PLAIN,
    Time,
    duration_of,
    on_the_clock,
)
from nnopt.tables.units import MINUTES

_USUAL_SERVICE = (1, 120)  # minutes; a bare median outside this may be hours or seconds
_QUARTERS = re.compile(r"[.,](25|50?)$")  # are decimal hours rather than 25 or 50 minutes
_WORKING_HOURS = (5, 24)  # bare times that all lie in here may be hours of the day
_UNIT_NAMES = {"days": "days", "h": "hours", "min": "minutes", "s": "seconds"}
_USUAL_SPAN = (60, 7 * DAY)  # minutes; a unit that puts the latest time outside this is not offered


class Timing(NamedTuple):
    """Times in minutes if there is a `clock`, and else in the unit of the travel times."""

    windows: NDArray[np.float64] | None
    service_times: NDArray[np.float64] | None
    days: list[dict[str, Any]]  # the `shift` and `max_duration` of each `WorkingDay`
    clock: Clock | None
    reading: list[str]
    entries: Sequence[Entry | None] = ()  # the ends of `windows` as they were written


def timing_of(
    table: Table,
    columns: dict[str, list[int]],
    options: FleetOptions,
    days: list[WorkingDay],
    travel_has_unit: bool,
) -> Timing:
    """Read every time of a table and of the options. A unit on any of them makes all minutes.

    The first of `days` is that of the options.
    """
    unit = options.time_unit
    if unit not in (None, CLOCK, PLAIN, *MINUTES):
        raise InputError(f"unknown time_unit {unit!r}; choose from {CLOCK}, h, min, s, {PLAIN}")
    opening = window_ends(table, columns)
    ends, usual = opening.copy(), shift_ends(days[0])
    for day in days:  # The options' shift holds where a vehicle's own leaves an end blank.
        ends += [own or other for own, other in zip(shift_ends(day), usual, strict=True)]
    table.check_unmerged(columns["service"])
    service = column_entries(table, columns, "service", duration_of)
    service = service or [given_entry("service", options.service, duration_of)] * len(table)
    longest = [
        given_entry("max_duration", day.max_duration, duration_of, day.vehicle) for day in days
    ]
    entries = list(filter(None, [*ends, *service, *longest]))
    has_unit = travel_has_unit or any(e.unit or e.time.kind != "bare" for e in entries)
    if unit == PLAIN and has_unit:
        raise InputError(f"{option('time_unit', PLAIN)} is for times and speeds without any unit")
    if has_unit or unit not in (None, PLAIN):
        limits, clock = _limits_in_minutes(opening, ends[len(opening) :], unit)
        stays, said = _service_minutes(service, unit)
        if bare := _without_unit(longest, unit):
            cause = "may be hours or minutes; write 8h or 480min"
            is_minutes = unit is None and bare[0].time.value > _WORKING_HOURS[1]
            raise bare[0].ask(cause, {"min": "minutes"}) if is_minutes else bare[0].refuse(cause)
        most = [entry and _minutes(entry, unit) for entry in longest]
    else:
        _check_not_hours(list(filter(None, ends)), unit)
        limits, clock = [entry and entry.time.value for entry in ends], None
        stays, said = [entry.time.value if entry else 0.0 for entry in service], ""
        most = [entry and entry.time.value for entry in longest]
    windows = _checked_windows(limits, ends)
    reading = [
        f"{name} {table.header[columns[name][0]]!r}{said * (name == 'service')}"
        for name in ("earliest", "latest", "window", "service")
        if columns[name]
    ]
    reading += [f"service {options.service}{said}"] * (options.service is not None)
    if unit in MINUTES and any(entry.time.kind == "bare" for entry in entries):
        reading.append(f"bare times in {unit}")
    stated: list[dict[str, Any]] = [
        {"shift": None if day.shift is None else tuple(shift), "max_duration": duration}
        for day, shift, duration in zip(days, windows[len(table) :].tolist(), most, strict=True)
    ]
    return Timing(
        windows[: len(table)] if any(opening) else None,
        np.array(stays) if any(service) else None,
        stated,
        clock,
        reading,
        opening,
    )


def _without_unit(entries: Entries, unit: str | None) -> list[Entry]:
    """The bare numbers, other than 0, that neither their heading nor the option gives a unit."""
    bare = (entry for entry in entries if entry and entry.time.kind == "bare" and entry.time.value)
    return [entry for entry in bare if (entry.unit or unit) not in MINUTES]


def _minutes(entry: Entry, unit: str | None) -> float:
    """An entry's minutes. A bare number has the unit of its heading, or else of the option."""
    size = MINUTES.get(entry.unit or unit or "", 1) if entry.time.kind == "bare" else 1
    return entry.time.value * size


def _fitting_units(times: list[Time]) -> dict[str, str]:
    """The values of `time_unit` under which bare times make sense, and what each means."""
    latest = max(time.value for time in times)
    units = {CLOCK: "a time of day"} if all(map(on_the_clock, times)) else {}
    for name, meaning in _UNIT_NAMES.items():
        if _USUAL_SPAN[0] <= latest * MINUTES[name] <= _USUAL_SPAN[1]:
            units[name] = meaning
    return units | {"min": "minutes"}


def _service_minutes(entries: Entries, unit: str | None) -> tuple[list[float], str]:
    """Service times, where bare numbers of the usual size are minutes; and their unit in words."""
    filled, stated = list(filter(None, entries)), unit
    for entry in filled:
        size = 60 if entry.unit == CLOCK else MINUTES.get(entry.unit or "")
        is_long = entry.time.value >= (60 if size == 1 else LONGEST_CLOCKED_SERVICE)
        if entry.time.kind == "clock" and is_long and size != 60:
            raise entry.refuse(MINUTES_OR_SECONDS)
    bare = [entry for entry in filled if entry.time.kind == "bare" and entry.time.value]
    if bare and unit not in MINUTES:
        usual = statistics.median(entry.time.value for entry in bare)
        unit = "min" if _USUAL_SERVICE[0] <= usual <= _USUAL_SERVICE[1] else None
    for entry in _without_unit(entries, unit):
        cause = "may not be minutes, and its heading has no unit"
        if stated:
            raise entry.refuse(f"{cause}; add one, as in 'service (s)'")
        likely = "s" if entry.time.value > _USUAL_SERVICE[0] else "h"
        raise entry.ask(cause, {name: _UNIT_NAMES[name] for name in (likely, "min")})
    minutes = [_minutes(entry, unit) if entry else 0.0 for entry in entries]
    return minutes, f" in {bare[0].unit or unit}" if bare else ""


def _check_not_hours(entries: list[Entry], unit: str | None) -> None:
    values = [entry.time.value for entry in entries]
    if values and not unit and _WORKING_HOURS[0] <= min(values) <= max(values) <= _WORKING_HOURS[1]:
        units = {CLOCK: "that", PLAIN: "the unit of the travel times"}
        raise entries[0].ask("may be a time of day", units)


def _limits_in_minutes(
    windows: Entries, shifts: Entries, unit: str | None
) -> tuple[list[float | None], Clock]:
    """The ends of windows and shifts in minutes, and the clock that shows them."""
    is_clocked = any(entry.time.kind == "clock" for entry in filter(None, windows))
    # Whole hours are plain among times of day, and in a shift.
    ends = [
        entry and _clocked(entry, unit, is_clocked or (at >= len(windows) and not unit))
        for at, entry in enumerate(windows + shifts)
    ]
    filled = list(filter(None, ends))
    if unit != CLOCK:
        # A shift of 8:00-17:00 says nothing about the clock that the table keeps to.
        _check_halves(list(filter(None, ends[: len(windows)])))
        _check_halves(filled)
    if unit is None:
        _check_decimal_hours(filled)
    days, first = _days(ends)
    if bare := _without_unit(ends, unit):
        raise bare[0].ask("has no unit", _fitting_units([entry.time for entry in bare]))
    limits = [entry and _minutes(entry, unit) + days[entry.time.date] for entry in ends]
    for at in range(1, len(ends), 2):
        closes = ends[at]
        if closes and closes.time.kind == "clock" and limits[at] == 0:
            limits[at] = DAY  # midnight ends the day
    in_hours = (MINUTES.get(entry.unit or unit or "", 0) >= 60 for entry in filled)
    return limits, Clock(
        any(entry.time.kind == "clock" for entry in filled) or any(in_hours), first
    )


def _clocked(entry: Entry, unit: str | None, takes_hours: bool) -> Entry:
    """A bare number as a time of day, where the option or the times around it say so."""
    time = entry.time
    is_hour = takes_hours and time.text.isdigit() and time.value <= 24
    is_stated = entry.unit == CLOCK or (unit == CLOCK and (not entry.unit or _in_hours(entry)))
    if time.kind != "bare" or not (is_stated or (is_hour and not entry.unit)):
        return entry
    if (clocked := on_the_clock(time)) is None:
        raise entry.refuse("is not a time of day, such as 9.30 or 930")
    return entry._replace(time=clocked)


def _in_hours(entry: Entry) -> bool:
    return entry.time.kind == "bare" and MINUTES.get(entry.unit or "") == 60


def _check_decimal_hours(entries: list[Entry]) -> None:
    """Refuse 9.30 or 1400 under a heading in hours, if all such numbers fit a clock."""
    hours = list(filter(_in_hours, entries))
    clocked = [on_the_clock(entry.time) for entry in hours]
    if all(time and time.value % 5 == 0 and not _QUARTERS.search(time.text) for time in clocked):
        for entry in hours:
            if entry.time.value % 1 or entry.time.value >= 100:
                raise entry.ask("may be a time of day", {CLOCK: "that", "h": "a number of hours"})


def _check_halves(entries: list[Entry]) -> None:
    """Refuse 2:15, unless other times show that the table keeps to a 24-hour clock."""
    clocked = [entry.time for entry in entries if entry.time.kind == "clock"]
    if any(time.value >= 13 * 60 for time in clocked) and not any(time.half for time in clocked):
        return
    beside_pm = any(time.half == "p" for time in clocked)
    for entry in entries:
        if entry.time.may_be_afternoon(beside_pm) and entry.unit != CLOCK:
            cause = "may be morning or afternoon, unless you write AM or PM"
            raise entry.ask(cause, {CLOCK: "a 24-hour clock"})


def _days(ends: Entries) -> tuple[dict[str, float], dt.date | None]:
    """The minutes from the first date to each that is written, and that date if there are more."""
    filled = list(filter(None, ends))
    dated = [entry for entry in filled if entry.time.date]
    if dated and not any(entry.time.value for entry in dated):
        raise unusable(dated[0].refuse, "latest", "is a date without a time")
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


def _checked_windows(limits: list[float | None], ends: Entries) -> NDArray[np.float64]:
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
