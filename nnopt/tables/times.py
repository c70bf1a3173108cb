"""One cell's time, window or duration, as people type them. Each is None if the text is none."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from nnopt.tables.clock import DAY
from nnopt.tables.units import MINUTES

CLOCK, PLAIN = "clock", "plain"  # as `time_unit`: a 24-hour clock; the unit of the travel times
NO_LIMIT = {"", "-", "\u2013", "any", "anytime", "any time", "all day", "none", "n/a", "na", "nan"}
NO_LIMIT |= {"inf", "24/7"}
LONGEST_CLOCKED_SERVICE = 5 * 60  # minutes; 5:00 and up may be minutes and seconds
_LAST_AFTERNOON_HOUR = 5  # 2:15 may well be meant as 14:15, but 6:30 is an early start
_LAST_EVENING_HOUR = 6  # the same, in a table that shows by a PM that it keeps a 12-hour clock
_REMEMBERED = 4096  # cells; a column repeats few times often

_NUMBER = r"\d{1,15}(?:[.,]\d+)?"
_MONTH = r"(?:\d\d?[- ][a-z]{3,9}\.?|[a-z]{3,9}\.? \d\d?,?)[- ]\d{4}"  # 4 Jan 2027, Jan 4, 2027
_DATE = re.compile(rf"(\d{{1,4}}[-./]\d\d?[-./]\d{{1,4}}|{_MONTH})(?:[,t\s]+|$)")
_ZONE = re.compile(r"\s*(z|utc|[+-]\d\d:?\d\d)$")
_CLOCK = re.compile(
    r"(\d{1,2})(?:[:.h](\d\d)(?::(\d\d(?:\.\d+)?))?)?\s*(?:([ap])\.?(?:\s?m\.?)?|h|hrs|uhr)?"
)
_MILITARY = re.compile(r"(\d{3,4})\s*(?:h|hrs?|hours|uhr)\.?")  # 1400 hrs is no count of hours
_NAMED = {"noon": "12 pm", "midday": "12 pm", "midnight": "12 am"}
_BETWEEN = re.compile(r"[-\u2010-\u2015~]|\.\.|\b(?:to|until|till|and|bis)\b")
_PAIR = re.compile(r"^[(\[]\s*([^,]+),\s*([^,]+)[)\]]$")  # as Python prints a window
_FROM = re.compile(r"^(?:from|after|between|not before|ab|von|>=?)\s*")
_UNTIL = re.compile(r"^(?:before|by|not after|<=?)\s*")
_AMOUNT = re.compile(rf"({_NUMBER})\s*([a-z]+)\.?\s*")
_DURATION_UNITS = MINUTES | {"m": 1.0}


class Time(NamedTuple):
    """A time or a duration. It is in minutes, unless it is a bare number."""

    value: float
    kind: Literal["bare", "elapsed", "clock"]
    text: str
    half: str = ""  # "a" or "p", if the cell says AM or PM
    date: str = ""  # as it is written
    zone: str = ""

    def may_be_afternoon(self, beside_pm: bool) -> bool:
        """Whether this is a time such as 2:15, without a leading zero, AM or PM."""
        last_hour = _LAST_EVENING_HOUR if beside_pm else _LAST_AFTERNOON_HOUR
        is_early = 60 <= self.value < 60 * (last_hour + 1)
        is_short = self.text[0] != "0" and not self.half and not self.date
        return self.kind == "clock" and is_early and is_short


Window = tuple[Time | None, Time | None]  # None is no limit


@lru_cache(_REMEMBERED)
def time_of(text: str) -> Time | None:
    """A time such as 9:30, 9.30 am, 2:15 PM, 0930 hrs, 2027-01-04 09:30, 90 min or a number."""
    rest = _NAMED.get(text.lower(), text.lower())
    if re.fullmatch(_NUMBER, rest):
        return _bare(text)
    if military := _MILITARY.fullmatch(rest):
        return on_the_clock(_bare(military[1]))
    date = zone = ""
    if dated := _DATE.match(rest):
        date, rest = dated[1], rest[dated.end() :]
        if zoned := _ZONE.search(rest):
            zone, rest = zoned[1], rest[: zoned.start()]
    found = _CLOCK.fullmatch(rest)
    if not found:
        elapsed = duration_of(text)
        return elapsed if elapsed and elapsed.kind == "elapsed" else None
    hours, minutes, seconds = (float(part or 0) for part in found.groups()[:3])
    half = found[4] or ""
    if max(minutes, seconds) >= 60 or (half and not 1 <= hours <= 12):
        return None
    hours = hours % 12 + 12 * (half == "p") if half else hours
    return Time(60 * hours + minutes + seconds / 60, "clock", text, half, date, zone)


def is_date(text: str) -> bool:
    """Whether a cell is a date alone. A workbook gives it with the time 00:00."""
    return _DATE.fullmatch(text.lower().removesuffix(" 00:00")) is not None


def _bare(text: str) -> Time:
    return Time(float(text.replace(",", ".")), "bare", text)


def on_the_clock(bare: Time) -> Time | None:
    """A bare number as a time of day: 9, 930, 9.30, or the 9.3 that a workbook makes of that."""
    whole, _, fraction = bare.text.replace(",", ".").partition(".")
    hours, minutes = (whole[:-2], whole[-2:]) if len(whole) > 2 else (whole, f"{fraction:0<2}")
    found = None if len(whole) > 2 and fraction else time_of(f"{hours}:{minutes}")
    return found._replace(text=bare.text) if found and found.value <= DAY else None


@lru_cache(_REMEMBERED)
def window_of(text: str) -> Window | None:
    """A window such as 9:00-12:00, 2-4 pm, 9 to 12, after 14:00 or before noon."""
    text = _PAIR.sub(r"\1-\2", text.lower())
    if text in NO_LIMIT:
        return None, None
    if _UNTIL.match(text):
        text = _UNTIL.sub("-", text)
    elif _FROM.match(text):
        text = _FROM.sub("", text)
        text += "-" * bool(time_of(text))
    for mark in _BETWEEN.finditer(text):  # a date has hyphens too
        sides = text[: mark.start()].strip(), text[mark.end() :].strip()
        if all(not side or time_of(side) for side in sides):
            return _completed(*(time_of(side) for side in sides))
    return None


def _completed(opens: Time | None, closes: Time | None) -> Window | None:
    """Both ends of a window, where one leaves its date or its AM or PM to the other."""
    if opens is None or closes is None:
        return opens, closes
    if closes.half and not opens.half and not opens.text.startswith("0"):
        if closes.value == 0 and opens.value < (12 if opens.kind == "bare" else 12 * 60):
            return None  # 9-12 am is as often the morning as the late evening.
        readings = [time_of(f"{opens.text} {half}m") for half in (closes.half, "a")]
        opens = next((time for time in readings if time and time.value < closes.value), opens)
    if opens.date and not closes.date:
        closes = closes._replace(date=opens.date, zone=opens.zone)
    return opens, closes


@lru_cache(_REMEMBERED)
def duration_of(text: str) -> Time | None:
    """A duration such as 15 min, 1.5 h, 1 h 30 min, 1h30, a bare number, or 0:15 (as "clock")."""
    rest = text.lower()
    if re.fullmatch(_NUMBER, rest):
        return _bare(text)
    if found := re.fullmatch(r"(\d{1,6})([:h])([0-5]\d)(?::([0-5]\d))?(\s*h)?", rest):
        minutes = 60 * int(found[1]) + int(found[3]) + int(found[4] or 0) / 60
        return Time(minutes, "elapsed" if "h" in rest else "clock", text)
    amounts = _AMOUNT.findall(rest)
    if not amounts or _AMOUNT.sub("", rest) or any(u not in _DURATION_UNITS for _, u in amounts):
        return None
    return Time(sum(_bare(n).value * _DURATION_UNITS[u] for n, u in amounts), "elapsed", text)
