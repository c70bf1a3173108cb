"""A table's times and travel times, as `Routing` and `Vehicle` take them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.fleets.places import Places
from nnopt.problems.routing.vehicles import Vehicle, ends_of, working_hours
from nnopt.tables.columns import StopColumns
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.nights import check_mornings
from nnopt.tables.options import Choice, undecided
from nnopt.tables.pace import no_pace, stated_pace
from nnopt.tables.time_entries import WorkingDay
from nnopt.tables.timing import Timing, timing_of
from nnopt.tables.units import MINUTES


class Travel(NamedTuple):
    """How long a leg takes: its distance over `speed`, or its stated duration times `scale`."""

    speed: float | None = None
    scale: float = 1.0
    reading: str = ""


def times_of(
    places: Places, columns: StopColumns, options: FleetOptions, days: list[WorkingDay]
) -> tuple[Timing, Travel]:
    """The table's times, and the travel times on their scale."""
    table, unit, is_matrix = columns.table, places.stops.unit, places.stops.places.points is None
    if (durations := places.durations) is not None:
        if options.speed is not None:
            raise InputError("give durations or a speed, not both")
        timing = timing_of(table, columns.used, options, days, durations.unit is not None)
        if timing.clock and durations.unit not in MINUTES:
            choices: list[Choice] = [(name, {"durations_unit": name}) for name in ("min", "s", "h")]
            raise undecided("the durations need a unit of time", choices)
        words = f"travel times: durations{f' in {durations.unit}' * bool(durations.unit)}"
        return timing, Travel(None, MINUTES.get(durations.unit or "", 1), words)
    pace = stated_pace(options, unit, is_matrix)
    has_windows = columns["earliest"] or columns["latest"] or columns["window"]
    given = [options.service, *(limit for day in days for limit in day[:2])]
    is_limited = has_windows or any(value is not None for value in given)
    if pace is None and not is_limited and not columns["service"]:
        return Timing(None, None, [{}] * len(days), None, []), Travel()
    other_ways = [] if is_limited else [columns.to_leave(*columns["service"])]
    if pace is None and unit is not None:
        raise no_pace(unit, is_matrix, other_ways)
    timing = timing_of(table, columns.used, options, days, pace is not None)
    if pace is None and timing.clock:
        raise no_pace(None, is_matrix, other_ways)
    if pace is None:
        return timing, Travel(reading="travel times: the distances")
    return timing, Travel(pace.speed, reading=f"travel times: {pace.reading}")


def is_timed(timing: Timing, columns: StopColumns) -> NDArray[np.bool_]:
    """Whether each row states a service time, or a window that is not the whole day."""
    timed = np.zeros(len(columns.table), bool)
    if columns["service"] and timing.service_times is not None:
        timed |= timing.service_times > 0
    if timing.windows is not None:
        opens, closes = timing.windows.T
        timed |= (opens > opens.min()) | (closes < closes.max())
    return timed


def begins_with_slot(timing: Timing) -> bool:
    """Whether the first row's window is a part of the day, and no wider than some other's."""
    if timing.windows is None:
        return False
    opens, closes = timing.windows.T
    widths = (closes - opens)[1:]
    is_part = opens[0] > opens.min() or closes[0] < closes.max()
    return bool(is_part and closes[0] - opens[0] <= widths[widths < np.inf].max(initial=0))


def with_hours(fleet: list[Vehicle], timing: Timing) -> list[Vehicle]:
    """Each vehicle with its own shift and longest duration, or its row's, or the options'."""
    shared, *days = timing.days
    timed = []
    for vehicle, day in zip(fleet, days or [shared] * len(fleet), strict=True):
        stated = {name: value for name, value in day.items() if value is not None}
        open_ones = {k: v for k, v in (shared | stated).items() if getattr(vehicle, k) is None}
        timed.append(replace(vehicle, **open_ones))
    return timed


def stays_of(
    places: Places, timing: Timing, fleet: list[Vehicle], bases: list[int], options: FleetOptions
) -> dict[str, Any]:
    """The `time_windows` and `service_times` of every row."""
    windows, service = timing.windows, timing.service_times
    if service is not None:
        service = places.for_all_rows(service, 0)
        if options.service is not None:  # That is the time at a stop, and none for loading.
            service[bases] = 0
    if windows is not None:
        windows = places.for_all_rows(windows, [0, np.inf])
    if windows is not None and timing.clock and timing.clock.of_day:
        shifts = [
            working_hours(one, *ends_of(one, 0, places.labels), windows, timing.clock.show)[::2]
            for one in fleet
        ]
        check_mornings(timing, shifts, bases)
    return {"time_windows": windows, "service_times": service}
