"""Which columns of a table hold demands, times, prizes and pickups, and which only look so."""

import itertools
import re
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.tables.fleet_options import FleetOptions, asks_for_fleet, is_no_column
from nnopt.tables.headings import all_axis_columns, name_columns, words
from nnopt.tables.options import NO_COLUMN, column_of, columns_in, option, undecided
from nnopt.tables.table import Table
from nnopt.tables.times import NO_LIMIT, window_of
from nnopt.tables.units import MINUTES


class Role(NamedTuple):
    """What a column may hold. Its patterns match a heading's words, joined by single spaces."""

    option: str
    meaning: str
    sure: str  # the whole heading, which is then used
    hint: str  # any of its words, for which the column is reported if it goes unused


_LOADS = (
    "demands?|loads?|quantity|qty|weight|volume|parcels?|packages?|pallets?|boxes|cases|crates|"
    "cartons|items|units|pieces|passengers|kg|lbs?|tons|tonnes|m3|m³|cbm|litres|liters|"
    "menge|bedarf|gewicht|volumen|pakete|paletten"
)
_COUNT = r"((no|num|number|total|order|delivery)( of)? )?"
_OF_WINDOW = r"((time ?)?window|tw|time|slot|delivery|deliver|arrive|arrival|available|service)"
_EARLY = "earliest|early|ready|opens?|opening|start|begin|from|after|not before|von|ab|frühestens"
_LATE = "latest|late|due|deadline|closes?|closing|end|to|until|before|not after|by|bis|spätestens"
_AT = r"( (time|at|arrival|delivery|start|date))*"
_STAY = "service|stop|visit|dwell|unload|unloading|handling"
ROLES = {
    "demand": Role(
        "demand_columns",
        "demands",
        rf"{_COUNT}({_LOADS})( (in )?({_LOADS}|count|\d+))?|demand .*",
        f"{_LOADS}|wt|vol|cube|size|amount|bags|^(orders|delivery|returns)$",
    ),
    "earliest": Role(
        "earliest_column",
        "earliest times",
        rf"({_OF_WINDOW} )*({_EARLY}){_AT}|(open|ready|opening) from",
        "earliest|ready|opens?|opening|start|after",
    ),
    "latest": Role(
        "latest_column",
        "latest times",
        rf"({_OF_WINDOW} )*({_LATE}){_AT}|(open|opening|due) (to|until|by)",
        "latest|due|deadline|closes?|closing|end|until|before|cutoff",
    ),
    "service": Role(
        "service_column",
        "service times",
        rf"({_STAY}) ?(time|duration)|service|dwell|unload(ing)?|duration|"
        r"time (on site|at stop)|dauer|servicezeit|standzeit",
        "service|duration|stay|dwell|unload(ing)?|loading|handling|wait(ing)?|minutes|mins",
    ),
    "window": Role(
        "window_column",
        "time windows",
        r"((delivery|time|arrival|service) ?)*(windows?|slot)|tw|zeitfenster|öffnungszeiten|"
        r"((opening|open|business|delivery) )?hours|opening times",
        "windows?|slot|hours|time|appointment",
    ),
    "prize": Role(
        "prize_column", "prizes", "prizes?|rewards?", "prizes?|rewards?|profit|penalty|priority"
    ),
    "pickup": Role(
        "pickup_column",
        "pickups",
        r"(pick ?up|picked up|collect)( (from|at|stop|id|name))*",
        "pick ?up|predecessor|pair",
    ),
}
_TIME_OF_DAY = re.compile(r"(?i)\d:\d\d|\d ?[ap]m\b")
_TELLING = re.compile(r"\b(demand|earliest|latest|deadline|window|slot)\b")  # even over words
_DAY = re.compile(r"((delivery|service|visit) )?(date|day|weekday)|(liefer)?datum")
_SAMPLE_ROWS = 1000  # that decide whether a column holds what its heading promises


def fleet_columns(table: Table, options: FleetOptions) -> dict[str, list[int]]:
    """The columns of each of `ROLES`: as the options say, or else as the headings do.

    Only demands may have several. Which of them a capacity limits is left to the caller.
    """
    given = {
        name: _given_columns(table.header, wanted, role.option)
        for name, role in ROLES.items()
        if (wanted := getattr(options, role.option)) is not None
    }
    if isinstance(options.capacity, Mapping):
        given["demand"] = _given_columns(table.header, list(options.capacity), "capacity")
    if options.service is not None:
        if given.get("service"):
            raise InputError("give a service time for all stops or a column of them, not both")
        given["service"] = []
    taken = [column for columns in given.values() for column in columns]
    if len(set(taken)) < len(taken):
        twice = table.header[max(taken, key=taken.count)]
        raise InputError(f"the column {twice!r} is given for two purposes")
    roles = {c: _sure_role(table, c) for c in range(len(table.header)) if c not in taken}
    found = {name: [c for c, role in roles.items() if role == name] for name in ROLES} | given
    for name, columns in found.items():
        if len(columns) > 1 and name != "demand":
            role, headings = ROLES[name], [table.header[column] for column in columns]
            choices = [(repr(heading), option(role.option, heading)) for heading in headings]
            raise undecided(f"several columns may hold {role.meaning}", choices)
    return _one_kind_of_window(table, found, given)


def _given_columns(header: Sequence[str], wanted: Any, name: str) -> list[int]:
    if is_no_column(wanted):
        return []
    is_one = not name.endswith("s") and name != "capacity"
    names: list[Hashable] = [wanted] if is_one or wanted in list(header) else columns_in(wanted)
    return [column_of(header, heading, name) for heading in names]


def _one_kind_of_window(
    table: Table, found: dict[str, list[int]], given: dict[str, list[int]]
) -> dict[str, list[int]]:
    """Windows stand in one column or in two. The kind that an option names goes first."""
    ends = found["earliest"] + found["latest"]
    if not ends or not found["window"]:
        return found
    are_ends_given = bool(given.get("earliest") or given.get("latest"))
    if are_ends_given != ("window" in given):
        return found | ({"window": []} if are_ends_given else {"earliest": [], "latest": []})
    whole, end = table.header[found["window"][0]], table.header[ends[0]]
    raise undecided(
        "two columns hold time windows",
        [
            (repr(whole), f"only {option('window_column', whole)}"),
            (repr(end), option("window_column", NO_COLUMN)),
        ],
    )


def _filled(table: Table, column: int) -> list[str]:
    cells = (str(cell).strip() for cell in table.columns[column])
    return list(itertools.islice((c for c in cells if c.lower() not in NO_LIMIT), _SAMPLE_ROWS))


def _has_digits(cells: Sequence[str]) -> bool:
    return re.search(r"\d|noon|midnight", "\n".join(cells).lower()) is not None


def _sure_role(table: Table, column: int) -> str | None:
    """What a heading announces, unless the cells are words, as under Open or Service."""
    heading, cells = words(table.header[column]), _filled(table, column)
    is_about_time = re.fullmatch(r"((delivery|arrival) )?times?", " ".join(heading))
    if is_about_time and cells and all(map(window_of, cells)):
        return "window"
    without_unit = [word for word in heading if word not in MINUTES and word != "in"]
    for spelling in map(" ".join, (heading, without_unit)):
        for name, role in ROLES.items():
            if re.fullmatch(role.sure, spelling) and cells:
                if name == "pickup":  # Numbers under Pickup alone may be amounts, or times.
                    is_numeric = not re.search(r"[^\W\d_]{3}", "".join(cells))
                    return None if is_numeric and "".join(heading) == "pickup" else name
                return name if _has_digits(cells) else None
    return None


def warn_of_unused(table: Table, options: FleetOptions, used: Sequence[int] = ()) -> None:
    """Report the other columns that may be meant for a fleet, unless an option says they aren't."""
    others = {*used, *all_axis_columns(table.header), *name_columns(table.header)}
    for column in (column for column in range(len(table.header)) if column not in others):
        role, heading = ROLES.get(_likely_role(table, column) or ""), table.header[column]
        if role is None and asks_for_fleet(vars(options)) and (loss := _loss(table, column)):
            warnings.warn(f"the column {heading!r} is not used, so {loss}", stacklevel=2)
        if role is None or is_no_column(getattr(options, role.option)):
            continue
        is_idle = role is ROLES["service"] and _sure_role(table, column) and not options.service
        use = option("speed", "30km/h") if is_idle else option(role.option, heading or column + 1)
        if not asks_for_fleet(vars(options)):
            use = f"{option('vehicles', 1)} or more, since a tour has no {role.meaning}"
        warnings.warn(
            f"the column {heading!r} is not used, but may hold {role.meaning}; to use it, give "
            f"{use}; to leave it, {option(role.option, NO_COLUMN)}",
            stacklevel=2,
        )


def _loss(table: Table, column: int) -> str | None:
    """What a plan gets wrong without a column that no option can use."""
    cells = {cell.lower() for cell in _filled(table, column)}
    if len(cells) > 1 and _DAY.fullmatch(" ".join(words(table.header[column]))):
        return "its days are not kept apart; write each date with its times, or plan a day alone"
    if cells & {"pickup", "pick up", "pick-up", "collection"}:
        return "pickups count as deliveries, unless a column 'pickup at' pairs them"
    return None


def _likely_role(table: Table, column: int) -> str | None:
    """What a column may hold, going by a word of its heading and by the look of its cells."""
    if role := _sure_role(table, column):
        return role
    heading = " ".join(words(table.header[column].replace("(", " ")))
    hinted = [name for name, role in ROLES.items() if re.search(rf"\b({role.hint})\b", heading)]
    cells = _filled(table, column)
    if not cells:
        return None
    if all(map(_TIME_OF_DAY.search, cells)):
        timed = (name for name in hinted if name in ("earliest", "latest", "service"))
        return "window" if window_of(cells[0]) else next(timed, "latest")
    is_likely = _TELLING.search(heading) or 2 * sum(map(_is_amount, cells)) > len(cells)
    return hinted[0] if hinted and is_likely else None


def _is_amount(cell: str) -> bool:
    return re.fullmatch(r"\W?\d[\d.,:\- ]*\w{0,7}", cell) is not None
