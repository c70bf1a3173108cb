"""A small delivery day as a workbook, for users to fill with their own."""

from collections.abc import Sequence
from typing import Any

from nnopt.formats.sheets.table_writing import tables_bytes
from nnopt.tables.roles import STOP_ROLES, VEHICLE_ROLES, Role

_STOPS = {
    "Name": "Depot Bakery Clinic School Florist Garage Printer Library Hotel".split(),  # noqa: SIM905
    "Latitude": [48.2082, 48.2215, 48.2334, 48.1906, 48.1802, 48.2451, 48.1985, 48.1743, 48.2148],
    "Longitude": [16.3738, 16.3412, 16.3825, 16.3204, 16.3967, 16.4311, 16.4102, 16.3551, 16.4096],
}


def template_bytes() -> bytes:
    """An .xlsx file with a sheet of stops and one of vehicles. Each heading has a note."""
    return tables_bytes(
        [_sheet("Stops", _STOPS, STOP_ROLES), _sheet("Vehicles", {}, VEHICLE_ROLES)]
    )


def _sheet(title: str, first: dict[str, Any], roles: Sequence[Role]) -> tuple[Any, ...]:
    kept = [role for role in roles if role.is_kept]
    count = max(len(role.example) for role in kept)
    header = [*first, *(role.headings.split(",")[0] for role in kept)]
    cells = ([*role.example, *[""] * (count - len(role.example))] for role in kept)
    notes = [f"{role.meaning.capitalize()}. A blank is {role.blank}." for role in kept]
    notes = [*[""] * len(first), *(note.replace("`", "") for note in notes)]
    return title, header, [*first.values(), *cells], notes
