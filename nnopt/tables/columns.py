"""Which column of a table has which role: as the options say, or else as the headings do."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, ClassVar

from nnopt.errors import InputError
from nnopt.tables.cells import IS_IN, filled
from nnopt.tables.fleet_options import FleetOptions, is_none, pairs_in
from nnopt.tables.headings import words
from nnopt.tables.names import key
from nnopt.tables.options import NO_COLUMN, Choice, column_of, columns_in, listed, undecided
from nnopt.tables.roles import STOP_ROLES, VEHICLE_ROLES, Role, Unit, is_hinted, is_named
from nnopt.tables.table import Table
from nnopt.tables.units import MINUTES


def roles_named(heading: str, roles: Sequence[Role]) -> list[Role]:
    """The roles that a heading announces, with or without its unit of time."""
    whole = words(heading)
    bare = [word for word in whole if word not in MINUTES and word != "in"]
    return [role for role in roles if any(is_named(role, " ".join(w)) for w in (whole, bare))]


def announced(table: Table, column: int, roles: Sequence[Role]) -> Role | None:
    """The role that a heading announces and the cells bear out, as words under Open do not."""
    heading = table.header[column]
    if not (named := roles_named(heading, roles)):
        return None
    cells = filled(table, column)
    for role in named:
        if role.unit in (Unit.PLACE, Unit.YES_OR_NO):  # An end of "none" is no blank.
            fits = any(table.cells(column)) and all(map(IS_IN[role.unit], cells))
        else:
            fits = any(map(IS_IN[role.unit], cells))
        if fits:
            return role
    # Numbers that can be meant for nothing else are used, so that the fault in them is named.
    rivals = [role for role in roles if is_hinted(role, " ".join(words(heading)))]
    is_alone = len({*named, *rivals}) == 1 and named[0].unit is not Unit.KIND
    return named[0] if is_alone and re.search(r"\d", "".join(cells)) else None


class Columns(ABC):
    """A table's columns by role: `columns["demand"]` lists those that have it.

    Attributes:
        left: The columns that an option leaves unused, so that no question is asked of them.
        own: What those hold that name and locate the rows, such as "name" or "latitude".
    """

    roles: ClassVar[Sequence[Role]]
    own: Mapping[int, str] = {}

    def __init__(self, table: Table, given: dict[str, list[int]], left: Collection[int]) -> None:
        self.table, self.given, self.left = table, given, set(left)
        taken = [column for columns in given.values() for column in columns]
        if len(set(taken)) < len(taken):
            twice = table.header[max(taken, key=taken.count)]
            raise InputError(f"the column {twice!r} is given for two purposes")
        self.used = {role.name: list(given.get(role.name, ())) for role in self.roles}
        for column in range(len(table.header)):
            if column in taken or column in left:
                continue
            if role := announced(table, column, self.roles):
                if self.is_settled(role):
                    self.left.add(column)
                else:
                    self.used[role.name].append(column)
        for role in self.roles:
            if len(found := self[role.name]) > 1 and not role.several and role.name != "name":
                choices = [(repr(table.header[c]), self.using(role, [c])) for c in found]
                raise undecided(f"several columns may hold {role.holds}", choices)

    def __getitem__(self, role: str) -> list[int]:
        return self.used[role]

    def headings(self, role: str) -> list[str]:
        """The headings of a role's columns."""
        return [self.table.header[column] for column in self[role]]

    def cells(self, role: str) -> list[str]:
        """The cells of a role's column, which are blank if there is none."""
        if not self[role]:
            return [""] * len(self.table)
        return list(map(str, self.table.cells(self[role][0])))

    def unused(self) -> list[int]:
        """The columns that have no role."""
        used = {column for columns in self.used.values() for column in columns}
        return [column for column in range(len(self.table.header)) if column not in used]

    def is_settled(self, role: Role) -> bool:
        """Whether the options have said all about a role's columns."""
        return role.name in self.given

    def to_leave(self, *columns: int) -> Choice:
        """The choice to plan without some columns."""
        return f"a plan without {'them' if columns[1:] else 'it'}", self.leaving(columns)

    @abstractmethod
    def using(self, role: Role, columns: Sequence[int]) -> dict[str, Any]:
        """The options that give columns a role."""

    @abstractmethod
    def leaving(self, columns: Sequence[int]) -> dict[str, Any]:
        """The options that leave columns unused, besides those that are left already."""


class StopColumns(Columns):
    """The columns of the stops."""

    roles = STOP_ROLES

    def __init__(self, table: Table, options: FleetOptions, own: Mapping[int, str]) -> None:
        self.own = own
        given = {
            role.name: _given_columns(table.header, wanted, role.option, role.several)
            for role in self.roles
            if (wanted := options.columns.get(role.option)) is not None
        }
        if isinstance(options.capacity, Mapping):
            given["demand"] = _given_columns(table.header, list(options.capacity), "capacity", True)
        if options.service is not None:
            if given.get("service"):
                raise InputError("give a service time for all stops or a column of them, not both")
            given["service"] = []
        self.ignored = _given_columns(table.header, options.ignore_columns, "ignore_columns", True)
        places = [column for column, holds in own.items() if holds != "name"]
        super().__init__(table, given, [*self.ignored, *places])

    def using(self, role: Role, columns: Sequence[int]) -> dict[str, Any]:
        names = list(map(self.table.called, columns))
        return {role.option: names if names[1:] else names[0]}

    def leaving(self, columns: Sequence[int]) -> dict[str, Any]:
        return {"ignore_columns": list(map(self.table.called, (*self.ignored, *columns)))}


def _given_columns(header: Sequence[str], wanted: Any, name: str, several: bool) -> list[int]:
    if wanted is None or is_none(wanted):
        return []
    is_one = not several or (isinstance(wanted, str) and wanted in header)
    return [column_of(header, one, name) for one in ([wanted] if is_one else columns_in(wanted))]


class VehicleColumns(Columns):
    """The columns of the vehicles. `loads` are the headings of the stops' demands.

    Attributes:
        limiting: The demand that a column of capacities limits, where the option says it.
    """

    roles = VEHICLE_ROLES

    def __init__(self, table: Table, options: FleetOptions, loads: Sequence[str]) -> None:
        self.stated = stated_roles(options)
        self.limiting: dict[int, str] = {}
        given: dict[str, list[int]] = {}
        known = [role.name for role in self.roles if role.is_kept]
        for heading, meaning in self.stated.items():
            column = column_of(table.header, heading, "vehicle_columns")
            role = "_".join(words(meaning))
            if demand := next((load for load in loads if key(load) == key(meaning)), None):
                role, self.limiting[column] = "capacity", demand
            if role not in [*known, NO_COLUMN]:
                choices = listed([*known, *loads, NO_COLUMN], 30)
                raise InputError(f"vehicle_columns: {meaning!r} is not one of {choices}")
            given.setdefault(role, []).append(column)
        super().__init__(table, given, given.pop(NO_COLUMN, []))

    def is_settled(self, role: Role) -> bool:
        return role.name in self.given and not role.several

    def using(self, role: Role, columns: Sequence[int]) -> dict[str, Any]:
        return self.meaning(dict.fromkeys(columns, role.name))

    def leaving(self, columns: Sequence[int]) -> dict[str, Any]:
        return self.meaning(dict.fromkeys(columns, NO_COLUMN))

    def meaning(self, meanings: Mapping[int, str]) -> dict[str, Any]:
        """The option that gives columns these meanings, besides those that it has given."""
        header = self.table.header
        stated = {column_of(header, name, ""): role for name, role in self.stated.items()}
        named = {self.table.called(c): role for c, role in (stated | dict(meanings)).items()}
        return {"vehicle_columns": named}


def stated_roles(options: FleetOptions) -> dict[Hashable, str]:
    """The option `vehicle_columns`. As text it is `Payload=capacity,Age=none`."""
    given = options.vehicle_columns or {}
    stated: Any = dict(pairs_in(given)) if isinstance(given, str) else given
    if not isinstance(stated, Mapping) or "" in stated:
        raise InputError("vehicle_columns gives each heading its meaning, as Payload=capacity")
    return {heading: str(role) for heading, role in stated.items()}
