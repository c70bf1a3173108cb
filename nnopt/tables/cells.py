"""What a cell looks like, by which a column's unit is told from its values."""

import itertools
import re
from collections.abc import Callable

from nnopt.tables.roles import Unit
from nnopt.tables.table import Table
from nnopt.tables.times import NO_LIMIT, duration_of, is_date, on_the_clock, time_of, window_of

DEPOT, BASE, DELIVERY, PICKUP = "depot", "base", "delivery", "pickup"
DEPOT_WORDS = "depot|dépôt|depósito"
BASE_WORDS = "warehouse|lager"  # These may as well be a customer's.
_KINDS = {
    DEPOT: rf"((main|home|start) )?({DEPOT_WORDS})",
    BASE: rf"(main )?({BASE_WORDS}|base|hub|dc|start|end)",
    DELIVERY: "d|del|deliver(y|ies)?|drop( ?off)?|unload|linehaul|outbound|customer|client|"
    "lieferung|liefern|zustellung|levering|leveren|livraison|entrega|consegna",
    PICKUP: "p|pu|pick ?ups?|collect(ions?)?|returns?|backhaul|load|inbound|"
    "abholung|abholen|retoure?|ophalen|enlèvement|ramassage|recogida|coleta|ritiro",
}
_YES = {"yes", "y", "true", "1", "x", "ja", "available", "active", "✓", "✔"}
_NO = {"no", "n", "false", "0", "nein", "unavailable", "inactive", "off", "absent", "sick"}
_TIME_OF_DAY = re.compile(
    r"(?i)(?<![\d:+])\d\d?[:h][0-5]\d\b|\d ?[ap]m\b(?! [^\W\d_]{4})|\d ?(uhr|o'clock)\b|\dh ?- ?\d"
)
_PART_OF_DAY = re.compile(r"(?i)[ap]\.?m\.?|mornings?|afternoons?|evenings?|(vor|nach)mittags?")
_WEEKDAY = (
    r"((mon|tue|wed|thu|fri|sat|sun)(s|r|rs|day|sday|nesday|rsday|urday)?\.?|"
    "(mon|diens|donners|frei|sams|sonn)tag|mittwoch|(lun|mar|mercre|jeu|vendre|same)di|dimanche|"
    "lunes|martes|miércoles|jueves|viernes|sábado|domingo)"
)
_WEEKDAYS = re.compile(rf"(?i){_WEEKDAY}(\W+{_WEEKDAY})*")
_SAMPLE = 1000  # distinct cells, which decide what a column holds


def filled(table: Table, column: int) -> list[str]:
    """A column's distinct cells, without blanks and the words for no limit."""
    cells = map(str, dict.fromkeys(table.cells(column)))
    return list(itertools.islice((c for c in cells if c.lower() not in NO_LIMIT), _SAMPLE))


def kind_of(cell: str) -> str | None:
    """`DEPOT`, `BASE`, `DELIVERY` or `PICKUP`, if a cell is a word for one."""
    text = re.sub(r"[-_]", " ", cell.lower())
    return next((kind for kind, words in _KINDS.items() if re.fullmatch(words, text)), None)


def speaks_of_pickups(cell: str) -> bool:
    """Whether a cell is a word for a pickup, or has one among others."""
    return kind_of(cell) == PICKUP or bool(re.search(r"(?i)pick\W?up|collect|return|abhol", cell))


def yes_or_no(cell: str) -> bool | None:
    """True or False, if a cell is a word for either."""
    return True if cell.lower() in _YES else False if cell.lower() in _NO else None


def is_amount(cell: str) -> bool:
    """Whether a cell is a number, perhaps with a unit or a currency."""
    return re.fullmatch(r"\W?\s?\d[\d.,'\s]*([eE][-+]?\d+|[^\d\s]{0,7}3?)", cell) is not None


def tells_time(cell: str) -> bool:
    """Whether a cell holds a time of day, or a word such as morning, whatever its heading."""
    return bool(_TIME_OF_DAY.search(cell) or _PART_OF_DAY.fullmatch(cell))


def is_hours(cell: str) -> bool:
    """Whether a cell is a window on the clock without its colons, as 9-12 and 0800-1000 are."""
    opens, closes = (time and on_the_clock(time) for time in window_of(cell) or (None, None))
    return bool(opens and closes and opens.value < closes.value)


def is_day(cell: str) -> bool:
    """Whether a cell is a date without a time, or days of the week."""
    return is_date(cell) or bool(_WEEKDAYS.fullmatch(cell))


IS_IN: dict[Unit, Callable[[str], object]] = {
    Unit.LOAD: is_amount,
    Unit.COST: is_amount,
    Unit.NUMBER: is_amount,
    Unit.TIME: time_of,
    Unit.WINDOW: window_of,
    Unit.DURATION: duration_of,
    Unit.PLACE: lambda cell: not (tells_time(cell) and time_of(cell)),
    Unit.KIND: lambda cell: kind_of(cell) or speaks_of_pickups(cell),
    Unit.YES_OR_NO: lambda cell: yes_or_no(cell) is not None,
    Unit.DATE: is_day,
    Unit.TEXT: bool,
}
