"""Every column is used or carried along. One that looks like a rule is asked about first."""

import itertools
import re
from collections.abc import Collection, Iterator

import numpy as np

from nnopt.tables import cells as look
from nnopt.tables.cells import IS_IN, filled
from nnopt.tables.columns import Columns, StopColumns, VehicleColumns, announced
from nnopt.tables.headings import name_columns, words
from nnopt.tables.names import counts, is_label_of, key
from nnopt.tables.options import Choice, listed, undecided
from nnopt.tables.roles import TIMES, Role, Unit, is_hinted, stop_role
from nnopt.tables.table import Table
from nnopt.tables.times import LONGEST_CLOCKED_SERVICE, duration_of, time_of, window_of

# Words of a heading. Some say that a column is no rule, and others only excuse its values.
_RECORDS = (
    r"post ?code|postal|zip|zipcode|plz|\w*phone|tel|mobile|fax|e ?mail|url|website|invoice|"
    r"created|updated|modified|timestamp|time ?zone|next stop"
)
_MONEY = r"value|price|revenue|profit|(amount|balance|total|payment) due|cod|eur|usd|gbp"
_LABELS = (
    r"name|id|no|nr|number|code|ref|reference|address|street|house|city|floor|plate|registration|"
    r"reg|vin|type|make|model|year|colou?r"
)
_MEASURES = "visit|leg|total|net|gross|length|width|height|depth|rating|x|y|z|lat|lon"
_TELLING = re.compile(r"\b(demand|earliest|latest|deadline|window|slot|shift|capacity)\b")
_ORIGIN = re.compile(r"\b(from|origin|orig|pick ?up|collection|sender|start|von)\b")
_DESTINATION = re.compile(r"\b(to|destination|dest|drop ?off|drop|delivery|recipient|end|nach)\b")
_PHONE = re.compile(r"(\+|0|\(?\d{3}\)?[ -])[\d ()/-]{6,}")
_NOT_SERVED = re.compile(r"(?i)cancell?ed|on hold|storniert|completed|delivered")
_LATEST_BARE_TIME = 2400  # as 24:00 is written without its colon


def account_for_stops(
    columns: StopColumns, names: Collection[object], is_fleet: bool, has_capacity: bool
) -> None:
    """Ask about each column that is not used, and without which the answer may be wrong.

    Args:
        columns: The columns of the stops. A tour uses none of them.
        names: The names of the stops.
        is_fleet: Whether the stops are a fleet's, or else a tour's.
        has_capacity: Whether loads can matter.
    """
    named = set(columns.own) & set(name_columns(columns.table.header))
    every = columns.unused() if is_fleet else range(len(columns.table.header))
    suspects = {c: _suspected(columns, c, names) for c in every if c not in columns.left | named}
    for column in _trip_ends(columns):
        if column in suspects and not _offers(columns, column, suspects[column], names):
            suspects[column] = [stop_role("trip")]

    def matters(role: Role) -> bool:
        is_declined = role.name in columns.given and (role.several or not columns[role.name])
        is_idle = role.unit is Unit.LOAD and not has_capacity
        return (is_fleet or role.changes_tours) and not is_idle and not is_declined

    plain = [column for column, roles in suspects.items() if not roles and is_fleet]
    suspects = {column: roles for column, roles in suspects.items() if roles and matters(roles[0])}
    if usable := [column for column in suspects if column not in columns.unused()]:
        cause = f"a tour would not keep to {listed([columns.table.header[c] for c in usable])}"
        raise undecided(cause, [("a plan that does", {"vehicles": 1}), columns.to_leave(*usable)])
    timed = [column for column, roles in suspects.items() if roles[0].unit in TIMES]
    _ask_about_windows(columns, plain, timed)
    _ask(columns, suspects, names, "the column")


def account_for_vehicles(
    columns: VehicleColumns, names: Collection[object], lacks_capacity: bool
) -> None:
    """Ask about each of the vehicles' unused columns that holds numbers, times or rules."""
    open_ones = [column for column in columns.unused() if column not in columns.left]
    suspects = {column: _suspected(columns, column, names) for column in open_ones}
    for column in (column for column in open_ones if not suspects[column]):
        heading, cells = _heading(columns, column), filled(columns.table, column)
        has_numbers = any(look.is_amount(cell) and not _PHONE.fullmatch(cell) for cell in cells)
        is_index = not heading and counts(columns.table.cells(column))
        if not has_numbers or is_index or _has_word(f"{_RECORDS}|({_LABELS})$", heading):
            del suspects[column]
        elif lacks_capacity:
            suspects[column] = [role for role in columns.roles if role.name == "capacity"]
    _ask(columns, suspects, names, "the vehicles' column")


def ask_about_links(stops: StopColumns, vehicles: Table) -> None:
    """Ask about a column of the stops whose words are those of a column of the vehicles."""

    def words_in(table: Table, column: int) -> set[str]:
        cells = (cell for cell in filled(table, column) if not look.is_amount(cell))
        return {key(word) for cell in cells for word in re.split(r"\s*[,;|]\s*", cell)}

    for column in (c for c in stops.unused() if c not in {*stops.left, *stops.own}):
        own = words_in(stops.table, column)
        if not own or _has_word(f"{_RECORDS}|city|country|notes?", _heading(stops, column)):
            continue
        for other, heading in enumerate(vehicles.header):
            if own <= words_in(vehicles, other) and look.yes_or_no(min(own)) is None:
                cause = f"nnopt cannot match {stops.table.header[column]!r} with the vehicles'"
                raise undecided(f"{cause} {heading!r}", [stops.to_leave(column)])


def carried_along(columns: Columns) -> str:
    """The columns that hold anything and change nothing, for the reading."""
    table = columns.table
    unused = (column for column in columns.unused() if column not in columns.own)
    headings = [table.header[column] for column in unused if any(table.cells(column))]
    return f"carried along: {listed(headings, len(headings))}" if headings else ""


def _heading(columns: Columns, column: int) -> str:
    """A heading's words, those in brackets too."""
    return " ".join(words(re.sub(r"[()\[\]]", " ", columns.table.header[column])))


def _has_word(pattern: str, heading: str) -> bool:
    return re.search(rf"\b({pattern})\b", heading) is not None


def _most(cells: list[str], unit: Unit) -> bool:
    return 2 * sum(bool(IS_IN[unit](cell)) for cell in cells) > len(cells)


def _suspected(columns: Columns, column: int, names: Collection[object]) -> list[Role]:
    """The roles that a column may have, likeliest first, by its heading and then by its cells."""
    heading, cells = _heading(columns, column), filled(columns.table, column)
    if role := announced(columns.table, column, columns.roles):
        return [] if role.name == "name" else [role]
    is_for_stops = isinstance(columns, StopColumns)
    if not cells or _has_word(_RECORDS + f"|{_MONEY}" * is_for_stops, heading):
        return []
    hinted = [role for role in columns.roles if is_hinted(role, heading)]
    if _most(cells, Unit.DATE) or any(role.unit is Unit.DATE for role in hinted):
        if not any(look.tells_time(cell) and not look.is_day(cell) for cell in cells):
            return [role for role in columns.roles if role.unit is Unit.DATE and len(cells) > 1]
        hinted = []
    if not all(role.sure for role in hinted):  # The kg of a depot's capacity are no demands.
        hinted = [role for role in hinted if role.unit is not Unit.LOAD or not is_for_stops]
    likely = [role for role in hinted if not role.sure or _most(cells, role.unit)]
    if likely or (hinted and _TELLING.search(heading)):
        return _likeliest_first(likely or hinted, cells)
    if _has_word(_LABELS, heading) and not any(map(look.kind_of, cells)):
        return []
    units = _units_shown(columns, column, cells, names)
    shown = [role for role in columns.roles if role.unit in units and role.sure]
    if is_for_stops and any(map(_NOT_SERVED.fullmatch, cells)):
        return [stop_role("status")]
    fitting = [role for role in shown if _most(cells, role.unit)]
    return _likeliest_first(fitting or shown, cells)


def _likeliest_first(roles: list[Role], cells: list[str]) -> list[Role]:
    """A lone time of day is most often a deadline, and a lone number of minutes a service time."""
    likeliest = "latest" if any(map(look.tells_time, cells)) else "service"
    return sorted(roles, key=lambda role: role.name != likeliest)


def _units_shown(
    columns: Columns, column: int, cells: list[str], names: Collection[object]
) -> Collection[Unit]:
    """The units that a column's cells show by themselves, as bare numbers do not."""
    if any(map(look.tells_time, cells)) or all(map(_is_hours, cells)):
        return TIMES
    if all(re.search("(?i)min|h", cell) and duration_of(cell) for cell in cells):
        return [Unit.DURATION]
    if isinstance(columns, VehicleColumns):
        return [Unit.YES_OR_NO] * ({True, False} <= set(map(look.yes_or_no, cells)))
    pickups = [cell for cell in cells if look.kind_of(cell) == look.PICKUP]
    if pickups and (all(map(look.kind_of, cells)) or max(map(len, pickups)) > 2):
        return [Unit.KIND]
    if column in columns.own or any(map(look.is_amount, cells)) or cells[-1] not in names:
        return []
    rows = zip(columns.table.cells(column), names, strict=True)
    others = [cell for cell, name in rows if cell and not is_label_of(name, cell)]
    return [Unit.PLACE] * (bool(others) and set(others) <= set(names))


def _is_hours(cell: str) -> bool:
    """Whether a cell is a window of whole hours, as 9-12 is."""
    opens, closes = window_of(cell) or (None, None)
    return bool(opens and closes and opens.value < closes.value <= 24)


def _trip_ends(columns: StopColumns) -> Iterator[int]:
    """The columns of a from-to pair of places, as `Pickup lat` beside `Dropoff lat` are."""

    def holds_places(column: int) -> bool:
        cells = filled(columns.table, column)
        return _most(cells, Unit.PLACE) and not _most(cells, Unit.DATE)

    sides = [
        [c for c in columns.unused() if end.search(_heading(columns, c)) and holds_places(c)]
        for end in (_ORIGIN, _DESTINATION)
    ]
    if all(sides):
        yield from itertools.chain(*sides)


def _offers(
    columns: Columns, column: int, roles: list[Role], names: Collection[object]
) -> list[Choice]:
    """The roles that a column can be given without a fault, and without ousting another."""
    cells = filled(columns.table, column)
    choices: list[Choice] = []
    for role in (role for role in roles if role.sure):
        others = columns[role.name]
        fits = role.unit is Unit.KIND or all(map(IS_IN[role.unit], cells))
        if role.unit is Unit.PLACE:
            fits = set(map(key, cells)) <= set(map(key, names))
        if role.name == "service":
            fits = fits and all(map(_is_stay, cells))
        if fits and (role.several or not others):
            choices.append((role.holds, columns.using(role, [*others, column])))
    return choices


def _is_stay(cell: str) -> bool:
    """Whether a duration can be a service time, as 9:30 hardly can."""
    time = duration_of(cell)
    return time is not None and (time.kind != "clock" or time.value < LONGEST_CLOCKED_SERVICE)


def _ask(
    columns: Columns, suspects: dict[int, list[Role]], names: Collection[object], noun: str
) -> None:
    """Ask about the first column that can be used, or else about all that cannot."""
    header = columns.table.header
    for column, roles in suspects.items():
        if choices := _offers(columns, column, roles, names):
            cause = f"{noun} {header[column]!r} looks like a rule, but is not used"
            raise undecided(cause, [*choices, columns.to_leave(column)])
    if suspects:
        headings: dict[str, list[str]] = {}
        for column, roles in suspects.items():
            headings.setdefault(_held(roles), []).append(header[column])
        held = ", ".join(f"{listed(some)} ({what})" for what, some in headings.items())
        cause = f"nnopt cannot keep to {noun}{'s' * (len(suspects) > 1)} {held}"
        if not all(suspects.values()):
            cause += ", unless vehicle_columns gives it a role, as HEADING=capacity"
        raise undecided(cause, [columns.to_leave(*suspects)])


def _held(roles: list[Role]) -> str:
    """What a column that cannot be used seems to hold, and what to do about it."""
    if not roles:
        return "numbers"
    role = roles[0]
    return f"{role.holds}: {role.meaning}" if role.meaning and not role.sure else role.holds


def _ask_about_windows(columns: StopColumns, plain: list[int], timed: list[int]) -> None:
    """Ask about two columns side by side, of which the first never has the greater time.

    `timed` look like times by themselves, and `plain` do not.
    """
    table, harmless = columns.table, f"{_RECORDS}|{_MONEY}|{_LABELS}|{_MEASURES}"
    if any(columns[role] for role in ("earliest", "latest", "window")):
        return
    plain = [c for c in plain if not _has_word(harmless, _heading(columns, c))]
    open_ones = timed + [c for c in plain if c not in columns.own and not counts(table.cells(c))]
    for first in (column for column in sorted(open_ones) if column + 1 in open_ones):
        if not all(time_of(cell) for c in (first, first + 1) for cell in filled(table, c)):
            continue
        rows = zip(table.cells(first), table.cells(first + 1), strict=True)
        pairs = ((time_of(str(a)), time_of(str(b))) for a, b in dict.fromkeys(rows))
        opens, closes = np.reshape(
            [(a.value, b.value) for a, b in pairs if a and b and b.value], (-1, 2)
        ).T
        if (opens > closes).any() or not (opens < closes).any():
            continue
        # Postcodes beside smaller numbers are in order too, but neither overlap nor fit a clock.
        if first in timed or opens.max() >= closes.min() or closes.max() <= _LATEST_BARE_TIME:
            windows = columns.using(stop_role("earliest"), [first])
            windows |= columns.using(stop_role("latest"), [first + 1])
            pair = f"{table.header[first]!r} and {table.header[first + 1]!r}"
            choices = [("time windows", windows), columns.to_leave(first, first + 1)]
            raise undecided(f"the columns {pair} look like a rule, but are not used", choices)
