"""How the times of a plan are shown, once a table has given them a unit."""

import datetime as dt
import math
from dataclasses import dataclass

DAY = 24 * 60  # minutes
TIMES = dt.timedelta | dt.datetime  # what `Clock.cell` gives for a time of day


@dataclass(frozen=True)
class Clock:
    """Says that a problem's times are minutes.

    Attributes:
        of_day: Whether they count from midnight, and so are times of day.
        date: The day of that midnight, if the plan spans several dates.
    """

    of_day: bool = True
    date: dt.date | None = None

    def cell(self, minutes: float) -> float | dt.timedelta | dt.datetime:
        """Return a time for a table: to the minute on a clock, or else as a number of minutes."""
        if not self.of_day or not math.isfinite(minutes):
            return round(minutes, 1)
        since = dt.timedelta(minutes=round(minutes))
        return dt.datetime.combine(self.date, dt.time()) + since if self.date else since

    def show(self, minutes: float) -> str:
        """Return a time as `09:30`, `25:10` on the next day, `2027-01-04 09:30` or `95.5 min`."""
        cell = self.cell(minutes)
        return time_text(cell) if isinstance(cell, TIMES) else f"{cell:g} min"

    def span(self, minutes: float) -> str:
        """Return a length of time as `2 h 05 min` or `12.5 min`."""
        if not 60 <= minutes < math.inf:
            return f"{minutes:.3g} min"
        return "{} h {:02} min".format(*divmod(round(minutes), 60))


def time_text(value: dt.time | dt.timedelta | dt.datetime) -> str:
    """Return a workbook's time as people write it, with seconds only if it has any."""
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        text = f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    else:
        text = str(value)
    return text.removesuffix(":00")
