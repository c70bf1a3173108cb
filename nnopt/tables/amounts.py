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
from nnopt.tables.options import option, spelled, undecided
from nnopt.tables.roles import COUNTED_LOADS
from nnopt.tables.table import Table
from nnopt.tables.units import KILOMETRES, LOADS, MINUTES, LoadUnit, unit_in

_CURRENCY = r"[€$£¥₹]|(?<![a-z])(?:eur|euros?|usd|dollars?|gbp|chf|cad|aud|[sdn][eko]k|pln|inr)\b"
_SAME_CURRENCY = {"€": "eur", "euro": "eur", "euros": "eur", "£": "gbp", "$": "usd"}
_NO_UNITS = {"max", "min", "total", "est", "net", "gross", "units", "optional", "count"}
_CELL = re.compile(rf"(?i)({_CURRENCY})?\s*(\W?[\d.,' ]*\d)\s*({_CURRENCY}|[^\W\d_]+3?)?\.?")
_QUANTITIES = {"mass": "weight|wt|gewicht|payload|nutzlast", "volume": "volume|volumen|vol|cube"}
_BLANKS = ("-", "\u2013")


class Amounts(NamedTuple):
    """A column's numbers, with NaN for a blank, and the unit that each cell states or ""."""

    values: NDArray[np.float64]
    units: list[str]
    table: Table
    heading: str
    beside_rate: bool = False  # A fixed cost beside one per km is money, even with no currency.

    @property
    def currencies(self) -> set[str]:
        """Those that a column of costs names. Any word in brackets but a leg's unit is one."""
        named = re.findall(_CURRENCY, " ".join([self.heading, *set(self.units)]).lower())
        if not named and (word := _bracketed(self.heading)) not in ("", *KILOMETRES, *MINUTES):
            named = [word]
        return {_SAME_CURRENCY.get(name, name) for name in named}


def _bracketed(heading: str) -> str:
    """The one word in a heading's brackets, which is taken for its unit."""
    found = re.search(r"[(\[]\s*([^\W\d_]{1,8})\s*[)\]]", heading.lower())
    return found[1] if found and found[1] not in _NO_UNITS else ""


def load_unit_in(heading: str) -> LoadUnit | None:
    """The unit of a column of loads. One that is not known, such as kegs, is like no other."""
    if unit := unit_in(heading, LOADS):
        return LOADS[unit]
    word = _bracketed(heading)
    return LoadUnit(word.removesuffix("s"), 1.0, word.removesuffix("s")) if word else None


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
        way = spelled(columns.leaving([column]))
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
    if unit := load_unit_in(heading):
        return unit.quantity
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
    unknown = [c for c in headings if None in (quantity, quantities[c])]
    if is_alone:
        return [c for c in headings if c in by_word + by_quantity + unknown]
    return by_word or by_quantity


def are_convertible(*headings: str) -> bool:
    """Whether the units that some headings state measure one quantity."""
    return len({unit.quantity for unit in filter(None, map(load_unit_in, headings))}) < 2


def in_one_unit(columns: Sequence[Amounts], options: FleetOptions) -> list[NDArray[np.float64]]:
    """The loads of columns that measure the same. Units that differ need `load_unit`."""
    stated: dict[LoadUnit, str] = {}  # and where each stands
    headed = [load_unit_in(column.heading) for column in columns]
    for column, own in zip(columns, headed, strict=True):
        if set(column.units) - {"", *LOADS}:
            raise InputError(f"{column.heading!r} holds money, and not loads")
        for unit in filter(None, [own, *map(LOADS.get, dict.fromkeys(column.units))]):
            stated.setdefault(unit, f"{unit.name} under {column.heading!r}")
    if not stated:
        return [column.values for column in columns]
    first, seen = next(iter(stated)), list(stated.values())
    if any(unit.quantity != first.quantity for unit in stated):
        raise InputError(f"{' and '.join(seen)} differ in unit; convert one")
    if any(not own and _has_bare_cells(c) for c, own in zip(columns, headed, strict=True)):
        seen.append("numbers without a unit")
    chosen = [
        LOADS[name] for name in _load_units(options) if LOADS[name].quantity == first.quantity
    ]
    if len(seen) > 1 and not chosen:
        meaning = f"loads in {first.name}, converted from each cell's unit or else its heading's"
        choice = {"load_unit": ",".join([*_load_units(options), first.name])}
        raise undecided(f"{' and '.join(seen)} differ in unit", [(meaning, choice)])
    target = chosen[0] if chosen else first
    return [
        column.values * [(LOADS.get(u) or own or target).size / target.size for u in column.units]
        for column, own in zip(columns, headed, strict=True)
    ]


def _has_bare_cells(column: Amounts) -> bool:
    """Whether some of a column's loads have a unit, and others have none."""
    is_bare = np.array([not unit for unit in column.units])
    return not is_bare.all() and bool(np.nan_to_num(column.values)[is_bare].any())


def _load_units(options: FleetOptions) -> list[str]:
    units = [] if options.load_unit is None else str(options.load_unit).lower().split(",")
    if unknown := [unit for unit in units if unit not in LOADS]:
        names = ", ".join(dict.fromkeys(unit.name for unit in LOADS.values()))
        raise InputError(f"unknown load_unit {unknown[0]!r}; choose from {names}")
    return units


def _is_money(costs: Amounts) -> bool:
    return bool((costs.beside_rate or costs.currencies) and np.nan_to_num(costs.values).any())


def cost_per_unit(options: FleetOptions, unit: str | None, costs: Iterable[Amounts]) -> float:
    """What one unit of the legs costs in the unit of `costs`. Money needs `cost_rate`."""
    units = MINUTES if unit in MINUTES else KILOMETRES
    per = "" if unit is None else "/h" if unit in MINUTES else "/mi" if unit == "mi" else "/km"
    what = f"what one {per[1:] or 'unit of distance'} of driving costs"
    way = f"{what}, as {option('cost_rate', f'0.5{per}')}"
    if options.cost_rate is None:
        if money := [column.heading for column in costs if _is_money(column)]:
            cause = f"{money[0]!r} is money, which cannot be added to the legs"
            raise InputError(f"{cause}: give {way}").assuming(cost_rate=f"1{per}")
        return 1.0
    text = re.sub(_CURRENCY, "", str(options.cost_rate).lower())
    found = re.fullmatch(r"\s*(\d*\.?\d+)\s*(?:(?:/|per )\s*(\w+))?\s*", text)
    if not found or not float(found[1]) or (found[2] and (unit is None or found[2] not in units)):
        raise InputError(f"the cost rate {options.cost_rate!r} does not fit the legs: give {way}")
    return float(found[1]) * (units[unit] / units[found[2]] if unit and found[2] else 1.0)
