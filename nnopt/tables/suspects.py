"""The roles that a column may have though it is not used: by its heading, or else by its cells."""

import re
from collections.abc import Collection

from nnopt.tables import cells as look
from nnopt.tables.cells import IS_IN, filled
from nnopt.tables.columns import Columns, StopColumns, announced, roles_named
from nnopt.tables.headings import words
from nnopt.tables.names import counts, is_label_of
from nnopt.tables.roles import TIMES, Role, Unit, is_hinted, stop_role
from nnopt.tables.times import duration_of

# A heading with one of these words is that of a record, which is no rule whatever it holds.
_RECORDS = (
    r"\w*phone|tel|mobile|fax|contact|e ?mail|url|website|invoice|created|updated|modified|"
    r"timestamp|time ?zone|since|birth\w*|next stop|"
    r"last (name|seen|visit|visited|order|ordered|delivered|serviced?|change|changed|edited)"
)
_POSTCODES = "post ?code|postal|zip|zipcode|plz"
_MONEY = r"value|price|revenue|profit|(amount|balance|total|payment) due|cod"
# These only say that the column's numbers and times are no rule.
_LABELS = (
    r"name|id|no|nr|number|code|ref|reference|address|street|house|city|floor|plate|registration|"
    r"reg|vin|type|make|model|year|colou?r"
)
_MEASURES = "visit|leg|total|net|gross|length|width|height|depth|rating|x|y|z|lat|lon"
# These are a rule's whatever else the heading or the cells say.
_TELLING = "demand|earliest|latest|deadline|window|slot|shift|capacity"

_ORIGIN = "from|origin|orig|pick ?up|collection|sender|start|von"
DESTINATION = "to|destination|dest|drop ?off|drop|deliver|delivery|recipient|end|nach"
_PHONE = re.compile(r"(\+|0|\(?\d{3}\)?[ -])[\d ()/-]{6,}")
_NOT_SERVED = re.compile(r"(?i)cancell?ed|on hold|storniert|completed|delivered")


def has_word(columns: Columns, column: int, pattern: str) -> bool:
    """Whether a column's heading has a word that matches, in brackets or not."""
    return re.search(rf"\b({pattern})\b", _heading(columns, column)) is not None


def is_plain_number(columns: Columns, column: int) -> bool:
    """Whether a column holds numbers that are no ids, postcodes or the like, and may be a rule."""
    cells = filled(columns.table, column)
    if not any(look.is_amount(cell) and not _PHONE.fullmatch(cell) for cell in cells):
        return False
    if numbers_rows(columns, column):
        return False
    if isinstance(columns, StopColumns):
        excuses = f"{_MONEY}|{_LABELS}|{_MEASURES}"
    else:
        excuses = f"({_LABELS})$"
    return not has_word(columns, column, f"{_RECORDS}|{_POSTCODES}|{excuses}")


def numbers_rows(columns: Columns, column: int) -> bool:
    """Whether a column only counts the rows, under no heading or under one such as No."""
    is_headed_so = _heading(columns, column) in ("", "no", "nr", "number", "index")
    return is_headed_so and len(columns.table) > 1 and counts(columns.table.cells(column))


def is_record(columns: Columns, column: int) -> bool:
    """Whether a heading is that of something which changes no plan, such as a phone number."""
    if has_word(columns, column, _TELLING):
        return False
    if isinstance(columns, StopColumns):
        return has_word(columns, column, f"{_RECORDS}|{_POSTCODES}|{_MONEY}")
    # A driver's home postcode may be where the route starts.
    is_postcode = has_word(columns, column, _POSTCODES) and not _hinted(columns, column)
    return is_postcode or has_word(columns, column, _RECORDS)


def suspected(columns: Columns, column: int, names: Collection[object]) -> list[Role]:
    """The roles that a column may have, likeliest first. `names` are those of the stops."""
    table, cells = columns.table, filled(columns.table, column)
    if role := announced(table, column, columns.roles):
        is_idle = role.unit is Unit.KIND and not any(map(look.speaks_of_pickups, cells))
        return [] if is_idle or role.name == "name" else [role]
    if not cells or is_record(columns, column):
        return []
    if numbers_rows(columns, column):
        return []
    if _most(cells, Unit.DATE):
        roles = [role for role in columns.roles if role.unit is Unit.DATE]
    else:
        roles = _by_heading(columns, column, cells) or _by_cells(columns, column, cells, names)
    roles = [role for role in roles if not role.only_if_varied or _varies(columns, column, role)]
    # A lone time of day is most often a deadline, and a lone number of minutes a service time.
    likeliest = "latest" if any(map(look.tells_time, cells)) else "service"
    return sorted(roles, key=lambda role: role.name != likeliest)


def trip_ends(columns: StopColumns) -> list[int]:
    """The columns of a from-to pair of places, as `Pickup lat` beside `Dropoff lat` are."""

    def holds_places(column: int) -> bool:
        cells = filled(columns.table, column)
        return _most(cells, Unit.PLACE) and not _most(cells, Unit.DATE)

    origins, destinations = (
        [c for c in columns.unused() if has_word(columns, c, end) and holds_places(c)]
        for end in (_ORIGIN, DESTINATION)
    )
    return origins + destinations if origins and destinations else []


def _heading(columns: Columns, column: int) -> str:
    return " ".join(words(re.sub(r"[()\[\]]", " ", columns.table.header[column])))


def _hinted(columns: Columns, column: int) -> list[Role]:
    return [role for role in columns.roles if is_hinted(role, _heading(columns, column))]


def _most(cells: list[str], unit: Unit) -> bool:
    return 2 * sum(bool(IS_IN[unit](cell)) for cell in cells) > len(cells)


def _varies(columns: Columns, column: int, role: Role) -> bool:
    """Whether rows differ in a column. A depot's blank is no difference, and a date's none."""
    if len(filled(columns.table, column)) > 1:
        return True
    return role.unit is not Unit.DATE and columns.table.cells(column).count("") > 1


def _by_heading(columns: Columns, column: int, cells: list[str]) -> list[Role]:
    """The roles that a word of the heading points to, and that the cells do not rule out."""
    hinted = _hinted(columns, column)
    if any(role.unit is Unit.DATE for role in hinted) and any(map(look.tells_time, cells)):
        return []
    unkept = [role for role in hinted if not role.is_kept]
    if isinstance(columns, StopColumns):
        # The kg of a capacity are no demands, and the earliest pickup is no amount.
        if unkept or has_word(columns, column, "earliest|latest|time"):
            hinted = [role for role in hinted if role.unit is not Unit.LOAD]
    elif unkept and not has_word(columns, column, "per"):  # The start of a break is no shift's.
        return unkept
    elif named := roles_named(columns.table.header[column], columns.roles):
        return [role for role in dict.fromkeys(named + hinted) if role.name != "name"]
    likely = [role for role in hinted if not role.is_kept or _most(cells, role.unit)]
    if not likely and re.search(r"\d", "".join(cells)):
        likely = [role for role in hinted if role.unit in TIMES]
    if not likely and has_word(columns, column, _TELLING):
        likely = [role for role in hinted if not (role.several and columns[role.name])]
    return likely


def _by_cells(
    columns: Columns, column: int, cells: list[str], names: Collection[object]
) -> list[Role]:
    """The roles that a column's cells show by themselves, as bare numbers do not."""
    is_for_stops = isinstance(columns, StopColumns)
    if is_for_stops and any(map(_NOT_SERVED.fullmatch, cells)):
        return [stop_role("status")]
    if is_for_stops and _shows_pickups(columns, column, cells):
        return [stop_role("kind")]
    if has_word(columns, column, _LABELS):
        return []
    units: Collection[Unit] = ()
    if any(map(look.tells_time, cells)) or 2 * sum(map(look.is_hours, cells)) > len(cells):
        units = TIMES
    elif all(re.search("(?i)min|h", cell) and duration_of(cell) for cell in cells):
        units = [Unit.DURATION]
    elif not is_for_stops and {True, False} <= set(map(look.yes_or_no, cells)):
        units = [Unit.YES_OR_NO]
    elif _names_stops(columns, column, cells, names):
        units = [Unit.PLACE]
    shown = [role for role in columns.roles if role.unit in units and role.is_kept]
    return [role for role in shown if _most(cells, role.unit)] or shown


def _shows_pickups(columns: Columns, column: int, cells: list[str]) -> bool:
    if has_word(columns, column, r"type?|kind|\w*art"):
        return any(len(cell) > 2 and look.speaks_of_pickups(cell) for cell in cells)
    pickups = [cell for cell in cells if look.kind_of(cell) == look.PICKUP]
    are_all_kinds = len(cells) > 1 and all(map(look.kind_of, cells))
    return bool(pickups) and (are_all_kinds or max(map(len, pickups)) > 2)


def _names_stops(
    columns: Columns, column: int, cells: list[str], names: Collection[object]
) -> bool:
    """Whether a column holds the names of stops, other than each row's own."""
    if column in columns.own or any(map(look.is_amount, cells)) or cells[-1] not in names:
        return False
    if isinstance(columns, StopColumns):
        rows = zip(columns.table.cells(column), names, strict=True)
        cells = [cell for cell, name in rows if cell and not is_label_of(name, cell)]
    return bool(cells) and set(cells) <= set(names)
