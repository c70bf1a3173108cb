"""Whether a sheet is a table of vehicles, and which of its rows is the header."""

import re
from collections.abc import Sequence

from nnopt.errors import InputError
from nnopt.tables.columns import announced, roles_named, stated_roles
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.names import key
from nnopt.tables.roles import VEHICLE_ROLES
from nnopt.tables.sheet import TITLE_ROWS, Sheet, trimmed
from nnopt.tables.table import Table, is_number

_VEHICLES = re.compile(r"(?i)\s*((vehicle|van|truck|driver)s?|fleet|fahrzeuge?|fahrer)\s*")
# A sheet with another title is known as the vehicles' by these words in its headings.
_TELLING = re.compile("(?i)capacity|payload|shift|max|fixed")
_LONGEST_AMOUNT = 6  # characters; longer numbers beside drivers are rather their phones


def names_vehicles(sheet: Sheet) -> bool:
    """Whether a sheet is titled as vehicles or drivers, or has a column of them."""

    def heads_names(row: Sequence[str]) -> bool:
        return any(_VEHICLES.match(cell) and _roles_in([cell]) == {"name"} for cell in row)

    return bool(_VEHICLES.fullmatch(sheet.name)) or sheet.find_header(heads_names) is not None


def lists_vehicles(sheet: Sheet) -> bool:
    """Whether a sheet says what vehicles can do, as a list of drivers' phone numbers does not."""

    def has_terms(row: Sequence[str]) -> bool:
        has_amount = any(is_number(cell) and len(cell) <= _LONGEST_AMOUNT for cell in row[1:])
        return has_amount or (len(trimmed(row)) > 1 and bool(_roles_in(row) - {"name"}))

    def has_own_terms(row: Sequence[str]) -> bool:
        return bool(_roles_in(list(filter(_TELLING.search, row))))

    if _VEHICLES.fullmatch(sheet.name):
        return sheet.find_header(has_terms) is not None
    return sheet.find_header(has_own_terms) is not None and names_vehicles(sheet)


def table_of_vehicles(sheet: Sheet, options: FleetOptions) -> Table:
    """The rows under the header: the row without numbers that has the most known headings."""
    stated = set(map(key, stated_roles(options)))
    rows = sheet.rows[:TITLE_ROWS]
    scores = {
        index: (len(_roles_in(row)) + len(stated & set(map(key, row))), len(trimmed(row)))
        for index, row in enumerate(rows[:-1] or rows)
        if not any(map(is_number, row))
    }
    if not scores:
        raise InputError("the vehicles need a header, such as vehicle, capacity, start and shift")
    widest = max(width for _, width in scores.values())
    # A row of data, such as Truck and Depot, may have more known words than an unusual header.
    top = min(index for index, (_, width) in scores.items() if width == widest)
    return sheet.table(max((index for index in scores if index <= top), key=scores.__getitem__))


def has_capacities(table: Table) -> bool:
    """Whether a table of vehicles plainly has a column of capacities."""
    roles = (announced(table, column, VEHICLE_ROLES) for column in range(len(table.header)))
    return any(role and role.name == "capacity" for role in roles)


def _roles_in(row: Sequence[str]) -> set[str]:
    return {role.name for cell in row for role in roles_named(cell, VEHICLE_ROLES)[:1]}
