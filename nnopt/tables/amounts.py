"""Loads and costs in a table's cells, and the units that cells and headings give them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.columns import Columns
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.headings import words
from nnopt.tables.options import option, undecided
from nnopt.tables.roles import COUNTED_LOADS
from nnopt.tables.table import Table
from nnopt.tables.units import KILOMETRES, LOADS, MINUTES, unit_in

_CURRENCY = r"[€$£¥₹]|(?<![a-z])(?:eur|euros?|usd|dollars?|gbp|chf|cad|aud|[sdn][eko]k|pln|inr)\b"
_CELL = re.compile(rf"(?i)({_CURRENCY})?\s*(\W?[\d.,' ]*\d)\s*({_CURRENCY}|[^\W\d_]+3?)?\.?")
_QUANTITIES = {"mass": "weight|wt|gewicht|payload|nutzlast", "volume": "volume|volumen|vol|cube"}
_BLANKS = ("-", "\u2013")


class Amounts(NamedTuple):
    """A column's numbers, with NaN for a blank, and the unit that each cell states or ""."""

    values: NDArray[np.float64]
    units: list[str]
    table: Table
    heading: str

    @property
    def is_money(self) -> bool:
        """Whether the heading or a cell names a currency."""
        return re.search(f"(?i){_CURRENCY}", " ".join([self.heading, *set(self.units)])) is not None


def amounts_of(columns: Columns, column: int) -> Amounts:
    """Read a column of numbers, which may carry units of load or currencies."""
    table, heading = columns.table, columns.table.header[column]
    cells = ["" if cell in _BLANKS else str(cell) for cell in table.cells(column)]
    units = [""] * len(cells)
    for row, cell in enumerate(cells if re.search(r"[^\d.,\n]", "\n".join(cells)) else ()):
        found = _CELL.fullmatch(cell)
        unit = (found[1] or found[3] or "").lower() if found else ""
        if found and (unit in LOADS or re.fullmatch(_CURRENCY, unit)):
            cells[row], units[row] = found[2], unit
    try:
        values = replace(table, header=[heading], columns=[cells]).numbers([0])[0][:, 0]
    except InputError as error:
        if error.assumed:
            raise
        way = " and ".join(option(*one) for one in columns.leaving([column]).items())
        cause = f"{error.cause}; to leave the column out, give {way}"
        raise InputError(cause, line=error.line) from None
    return Amounts(values, units, table, heading)


def refuse_negative(amounts: Amounts, values: NDArray[np.float64], advice: str = "") -> None:
    """Refuse the first of a column's `values` that is below 0."""
    if (values < 0).any():
        row = int((values < 0).argmax())
        cause = f"{values[row]:g} under {amounts.heading!r} is negative"
        raise amounts.table.error(cause + advice, row)


def quantity_of(heading: str) -> str | None:
    """What a column of loads measures, if its heading says: mass, volume, or what it counts."""
    if unit := unit_in(heading, LOADS):
        return LOADS[unit].quantity
    text = " ".join(words(heading))
    if counted := re.search(rf"\b({COUNTED_LOADS})\b", text):
        return counted[1].removesuffix("s")
    return next((q for q, names in _QUANTITIES.items() if re.search(rf"\b({names})\b", text)), None)


def measuring(load: str, loads: Sequence[str], headings: dict[int, str]) -> list[int]:
    """The columns among `headings` that measure the same as the demands under `load`."""
    own = set(words(load))
    is_alone = len(loads) == 1
    quantity, quantities = quantity_of(load), {c: quantity_of(h) for c, h in headings.items()}
    by_word = [c for c, heading in headings.items() if own and own <= set(words(heading))]
    by_quantity = [c for c in headings if quantity and quantities[c] == quantity]
    unknown = [c for c in headings if is_alone and None in (quantity, quantities[c])]
    return sorted({*(by_word or by_quantity), *unknown})


def are_convertible(*headings: str) -> bool:
    """Whether the units that some headings state measure one quantity."""
    units = filter(None, (unit_in(heading, LOADS) for heading in headings))
    return len({LOADS[unit].quantity for unit in units}) < 2


def in_one_unit(columns: Sequence[Amounts], options: FleetOptions) -> list[NDArray[np.float64]]:
    """The loads of columns that measure the same. Units that differ need `load_unit`."""
    headed = [unit_in(column.heading, LOADS) or "" for column in columns]
    for column in (column for column in columns if column.is_money):
        raise InputError(f"{column.heading!r} holds money, and not loads")
    stated = {
        LOADS[unit]: f"{unit} {'in' if unit == own else 'under'} {column.heading!r}"
        for column, own in zip(columns, headed, strict=True)
        for unit in dict.fromkeys([own, *column.units])
        if unit
    }
    if not stated:
        return [column.values for column in columns]
    first = next(iter(stated))
    if len({unit.quantity for unit in stated}) > 1:
        raise InputError(f"{' and '.join(stated.values())} differ in unit; convert one")
    target = next((u for u in map(LOADS.get, _load_units(options)) if u and u[0] == first[0]), None)
    is_mixed = any(
        not own and any(column.units) and _has_bare_cells(column)
        for column, own in zip(columns, headed, strict=True)
    )
    if target is None and (len(stated) > 1 or is_mixed):
        seen = [*stated.values(), *["numbers without a unit"] * is_mixed]
        name = next(iter(stated.values())).split()[0]
        meaning = f"loads in {name}, converted from the unit of each cell or else of its heading"
        choice = {"load_unit": ",".join([*_load_units(options), name])}
        raise undecided(f"{' and '.join(seen)} differ in unit", [(meaning, choice)])
    size = (target or first).size
    return [
        column.values * [LOADS[u or own].size / size if u or own else 1.0 for u in column.units]
        for column, own in zip(columns, headed, strict=True)
    ]


def _has_bare_cells(column: Amounts) -> bool:
    return bool((np.nan_to_num(column.values) * [not unit for unit in column.units]).any())


def _load_units(options: FleetOptions) -> list[str]:
    units = [] if options.load_unit is None else str(options.load_unit).lower().split(",")
    for unit in (unit for unit in units if unit not in LOADS):
        raise InputError(f"unknown load_unit {unit!r}; choose from kg, g, t, lb, l, m3")
    return units


def cost_per_unit(options: FleetOptions, unit: str | None, costs: Iterable[Amounts]) -> float:
    """What one unit of the legs costs in the unit of `costs`. Money needs `cost_rate`."""
    units = MINUTES if unit in MINUTES else KILOMETRES
    per = "" if unit is None else "/h" if unit in MINUTES else "/mi" if unit == "mi" else "/km"
    what = f"what one {per[1:] or 'unit of distance'} of driving costs"
    way = f"{what}, as {option('cost_rate', f'0.5{per}')}"
    if options.cost_rate is None:
        for column in (column for column in costs if column.is_money):
            cause = f"{column.heading!r} is money, which cannot be added to the legs"
            raise InputError(f"{cause}: give {way}").assuming(cost_rate=f"1{per}")
        return 1.0
    text = re.sub(_CURRENCY, "", str(options.cost_rate).lower())
    found = re.fullmatch(r"\s*(\d*\.?\d+)\s*(?:(?:/|per )\s*(\w+))?\s*", text)
    if not found or not float(found[1]) or (found[2] and (unit is None or found[2] not in units)):
        raise InputError(f"the cost rate {options.cost_rate!r} does not fit the legs: give {way}")
    return float(found[1]) * (units[unit] / units[found[2]] if unit and found[2] else 1.0)
