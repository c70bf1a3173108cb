"""Every column is used or carried along. One that looks like a rule is asked about first."""

import re
from collections.abc import Collection

import numpy as np

from nnopt.tables.cells import IS_IN, filled, is_amount, yes_or_no
from nnopt.tables.columns import Columns, StopColumns, VehicleColumns
from nnopt.tables.headings import name_columns
from nnopt.tables.names import counts, key
from nnopt.tables.options import Choice, listed, undecided
from nnopt.tables.roles import TIMES, Role, Unit, stop_role
from nnopt.tables.suspects import (
    DESTINATION,
    has_word,
    is_plain_number,
    is_record,
    suspected,
    trip_ends,
)
from nnopt.tables.table import Table
from nnopt.tables.times import LONGEST_CLOCKED_SERVICE, duration_of, time_of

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
    suspects = {c: suspected(columns, c, names) for c in every if c not in columns.left | named}
    for column in trip_ends(columns):
        if column in suspects and not _offers(columns, column, suspects[column], names):
            suspects[column] = [stop_role("trip")]

    def matters(role: Role) -> bool:
        is_declined = role.name in columns.given and (role.several or not columns[role.name])
        is_idle = role.unit is Unit.LOAD and not has_capacity
        return (is_fleet or role.changes_tours) and not is_idle and not is_declined

    plain = [column for column, roles in suspects.items() if not roles and is_fleet]
    suspects = {c: kept for c, roles in suspects.items() if (kept := list(filter(matters, roles)))}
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
    capacity = [role for role in columns.roles if role.name == "capacity" and lacks_capacity]
    suspects = {}
    for column in (column for column in columns.unused() if column not in columns.left):
        roles = suspected(columns, column, names)
        # An address is only a remark on a start that has its coordinates.
        is_remark = roles and roles[0].unit is Unit.PLACE and columns[f"{roles[0].name}_latitude"]
        if not is_remark and (roles or is_plain_number(columns, column)):
            suspects[column] = roles or capacity
    _ask(columns, suspects, names, "the vehicles' column")


def ask_about_links(stops: StopColumns, vehicles: Table) -> None:
    """Ask about a column of the stops whose words are those of a column of the vehicles."""

    def words_in(table: Table, column: int) -> set[str]:
        cells = (cell for cell in filled(table, column) if not is_amount(cell))
        return {key(word) for cell in cells for word in re.split(r"\s*[,;|]\s*", cell)}

    for column in (c for c in stops.unused() if c not in {*stops.left, *stops.own}):
        own = words_in(stops.table, column)
        if not own or is_record(stops, column) or has_word(stops, column, "city|country|notes?"):
            continue
        for other, heading in enumerate(vehicles.header):
            if own <= words_in(vehicles, other) and yes_or_no(min(own)) is None:
                cause = f"nnopt cannot match {stops.table.header[column]!r} with the vehicles'"
                raise undecided(f"{cause} {heading!r}", [stops.to_leave(column)])


def carried_along(columns: Columns) -> str:
    """The columns that hold anything and change nothing, for the reading."""
    table = columns.table
    unused = (column for column in columns.unused() if column not in columns.own)
    headings = [table.header[column] for column in unused if any(table.cells(column))]
    return f"carried along: {listed(headings, len(headings))}" if headings else ""


def _offers(
    columns: Columns, column: int, roles: list[Role], names: Collection[object]
) -> list[Choice]:
    """The roles that a column can be given without a fault, and without ousting another."""
    cells = filled(columns.table, column)
    choices: list[Choice] = []
    for role in (role for role in roles if role.is_kept):
        others = columns[role.name]
        fits = role.unit is Unit.KIND or all(map(IS_IN[role.unit], cells))
        if role.unit is Unit.PLACE:
            fits = set(map(key, cells)) <= set(map(key, names))
        if role.name == "pickup":
            fits = fits and _can_be_pickups(columns, column, names)
        if role.name == "service":
            fits = fits and all(map(_is_stay, cells))
        if fits and (role.several or not others):
            choices.append((role.holds, columns.using(role, [*others, column])))
    return choices


def _is_stay(cell: str) -> bool:
    """Whether a duration can be a service time, as 9:30 hardly can."""
    time = duration_of(cell)
    return time is not None and (time.kind == "bare" or time.value < LONGEST_CLOCKED_SERVICE)


def _can_be_pickups(columns: Columns, column: int, names: Collection[object]) -> bool:
    """Whether a column of names leads back to pickups, and neither onwards nor both ways."""
    links = set(zip(map(key, names), map(key, columns.table.cells(column)), strict=True))
    is_mutual = any((other, own) in links for own, other in links if own != other)
    return not is_mutual and not has_word(columns, column, f"{DESTINATION}|before|precedes")


def _ask(
    columns: Columns, suspects: dict[int, list[Role]], names: Collection[object], noun: str
) -> None:
    """Ask about the first column that can be used, or else about all that cannot."""
    header = columns.table.header
    for column, roles in suspects.items():
        if choices := _offers(columns, column, roles, names):
            cause = f"{noun} {header[column]!r} looks like a rule, but is not used"
            # A second column of loads is less often a rule than the first.
            is_second = roles[0].several and columns[roles[0].name]
            choices.insert(0 if is_second else len(choices), columns.to_leave(column))
            raise undecided(cause, choices)
    if suspects:
        headings: dict[str, list[str]] = {}
        for column, roles in suspects.items():
            headings.setdefault(_held(roles), []).append(header[column])
        held = ", ".join(f"{listed(some)} ({what})" for what, some in headings.items())
        is_unkept = all(roles and not roles[0].is_kept for roles in suspects.values())
        verb = "cannot keep to" if is_unkept else "finds no use for"
        cause = f"nnopt {verb} {noun}{'s' * (len(suspects) > 1)} {held}"
        if isinstance(columns, VehicleColumns) and not is_unkept:
            cause += ", unless vehicle_columns gives it a role, as HEADING=capacity"
        raise undecided(cause, [columns.to_leave(*suspects)])


def _held(roles: list[Role]) -> str:
    """What a column that cannot be used seems to hold, and what to do about it."""
    if not roles:
        return "numbers"
    role = roles[0]
    return f"{role.holds}: {role.meaning}" if role.meaning and not role.is_kept else role.holds


def _ask_about_windows(columns: StopColumns, plain: list[int], timed: list[int]) -> None:
    """Ask about two columns side by side, of which the first never has the greater time.

    `timed` look like times by themselves, and `plain` do not.
    """
    table = columns.table
    if any(columns[role] for role in ("earliest", "latest", "window")):
        return
    plain = [column for column in plain if is_plain_number(columns, column)]
    open_ones = timed + [c for c in plain if c not in columns.own and not counts(table.cells(c))]
    for first in (column for column in sorted(open_ones) if column + 1 in open_ones):
        if not all(time_of(cell) for c in (first, first + 1) for cell in filled(table, c)):
            continue
        rows = zip(table.cells(first), table.cells(first + 1), strict=True)
        pairs = ((time_of(str(a)), time_of(str(b))) for a, b in dict.fromkeys(rows))
        values = [(a.value, b.value) for a, b in pairs if a and b and b.value]
        opens, closes = np.reshape(values, (-1, 2)).T
        if (opens > closes).any() or not (opens < closes).any():
            continue
        # Postcodes beside smaller numbers are in order too, but neither overlap nor fit a clock.
        if first in timed or opens.max() >= closes.min() or closes.max() <= _LATEST_BARE_TIME:
            windows = columns.using(stop_role("earliest"), [first])
            windows |= columns.using(stop_role("latest"), [first + 1])
            pair = f"{table.header[first]!r} and {table.header[first + 1]!r}"
            choices = [("time windows", windows), columns.to_leave(first, first + 1)]
            raise undecided(f"the columns {pair} look like a rule, but are not used", choices)
