"""What a table's stops ask of a fleet besides times: the depot, loads, pickups and prizes."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.headings import words
from nnopt.tables.labels import Labels
from nnopt.tables.options import NO_COLUMN, listed, option, undecided
from nnopt.tables.table import Table, is_number

_UNITS = {"kg", "g", "t", "lb", "lbs", "l", "L", "m3", "m³", "pcs"}
_DEPOT = re.compile(r"(?i)(?<![a-z])(depot|warehouse|lager)(?![a-z])")
_KIND = re.compile(r"(?i)(?<![a-z])(type?|kind|role|category)$")


class Cargo(NamedTuple):
    """The arguments of `Routing` that concern loads."""

    demands: NDArray[np.float64] | None
    precedences: list[tuple[Any, ...]]
    reading: list[str]


def depot_row(table: Table, labels: Labels, options: FleetOptions, loads: list[int]) -> int:
    """The row that the option names, or else the first, unless that looks like a customer's."""
    if options.depot is not None:
        return row_named(labels, options.depot)
    first = labels.names[0]
    if row := _row_called_depot(table, labels):
        choices = [(repr(name), option("depot", name)) for name in (labels.names[row], first)]
        raise undecided(f"the depot may be the first row or {labels.names[row]!r}", choices)
    for column in loads:
        if (demand := _amounts(table, [column], "demand_columns")[0, 0]) and not np.isnan(demand):
            raise table.error(
                f"the first stop has {demand:g} under {table.header[column]!r}, so it may not be "
                f"the depot; name the depot, as {option('depot', first)}",
                0,
            )
    return 0


def _row_called_depot(table: Table, labels: Labels) -> int:
    """The first row with a word such as Depot in its name, or as its type; or else 0."""
    kinds = [table.cells(c) for c, head in enumerate(table.header) if _KIND.search(head)]
    rows = enumerate(zip(labels.names, *kinds, strict=True))
    return next((row for row, cells in rows if any(_DEPOT.search(str(c)) for c in cells)), 0)


def row_named(labels: Labels, name: Any) -> int:
    """The row of a stop that an option names."""
    return labels.position(labels.named(str(name)))


def capacities(capacity: Any) -> dict[Any, float] | list[float] | None:
    """The option `capacity`, by column if it names them. As text it is `40,12` or `kg=40,m3=12`."""
    if capacity is None:
        return None
    if isinstance(capacity, str):
        parts = [part.rpartition("=") for part in capacity.split(",")]
        named = {name.strip(): number for name, _, number in parts}
        capacity = named if all(named) else [number for *_, number in parts]
    try:
        is_named = isinstance(capacity, Mapping)
        numbers = np.array(list(capacity.values()) if is_named else capacity, float).ravel()
        if not len(numbers) or np.isnan(numbers).any():
            raise ValueError
        return dict(zip(capacity, numbers.tolist(), strict=True)) if is_named else numbers.tolist()
    except (TypeError, ValueError):
        examples = (
            f"{option('capacity', 40)}, or for several columns {option('capacity', [40, 12])}"
        )
        raise InputError(f"a capacity is a number in its column's unit: give {examples}") from None


def limited_columns(table: Table, found: list[int], options: FleetOptions) -> list[int]:
    """Those of the columns of demands that the capacity is for, in the order of its numbers."""
    capacity, headings = options.capacity, [table.header[column] for column in found]
    if not isinstance(capacity, list) or len(capacity) == len(found):
        return found
    if not found:
        raise InputError(
            f"there is a capacity, but no column of demands among {listed(table.header, 12)}; "
            f"name it, as {option('demand_columns', table.header[-1])}"
        )
    plain = [column for column in found if words(table.header[column])[:1] == ["demand"]]
    if len(plain) == len(capacity) and options.demand_columns is None:
        return plain
    cause = f"the capacity has {len(capacity)} number{'s' * (len(capacity) > 1)}, but demands stand"
    each = ",".join(f"{heading}=N" for heading in headings)
    advice = f"give a number for each column that has a limit, as {option('capacity', each)}"
    raise InputError(f"{cause} under {listed(headings)}; {advice}")


def cargo_of(
    table: Table,
    labels: Labels,
    columns: dict[str, list[int]],
    limits: list[float] | None,
    starts: set[int],
    ends: set[int],
) -> Cargo:
    """The loads of a table. A blank is 0. The rows where routes start and end have none."""
    loads = columns["demand"]
    demands = np.nan_to_num(_amounts(table, loads, "demand_columns"))
    for row in (row for row in sorted(starts | ends) if demands[row].any()):
        if row not in starts:
            raise table.error("routes end here, so give its demand a row of its own", row)
        warnings.warn(f"the demand of the depot {labels.show(row)} is not used", stacklevel=2)
        demands[row] = 0
    reading = [
        f"demand {table.header[column]!r}" + (f" up to {limits[at]:g}" if limits else "")
        for at, column in enumerate(loads)
    ]
    pairs: list[tuple[Any, ...]] = []
    for column in columns["pickup"]:
        pairs = _shipments(table, labels, _pickups(table, labels, column), demands)
        reading.append(f"picked up at {table.header[column]!r}")
    _refuse_negative(table, demands, loads, "; name the stop that loads it in a column 'pickup at'")
    return Cargo(demands if loads else None, pairs, reading)


def prizes_of(table: Table, columns: list[int]) -> NDArray[np.float64] | None:
    """What leaving out each stop costs, with NaN for those that are required."""
    prizes = _amounts(table, columns, "prize_column")
    _refuse_negative(table, prizes, columns)
    return prizes[:, 0] if columns else None


def _bare(cells: list[str]) -> list[str]:
    """Cells without their unit, if all that are filled end in the same one."""
    cells = ["" if cell in ("-", "\u2013") else cell for cell in cells]
    units = {cell.lstrip("0123456789.,- ") for cell in cells if cell.strip("0")}
    unit = units.pop() if len(units) == 1 else ""
    return [cell.removesuffix(unit) for cell in cells] if unit in _UNITS else cells


def _amounts(table: Table, columns: list[int], name: str) -> NDArray[np.float64]:
    """Columns as numbers, with NaN for a blank or a dash."""
    if not columns:
        return np.empty((len(table), 0))
    header, cells = [table.header[c] for c in columns], [_bare(table.cells(c)) for c in columns]
    try:
        return replace(table, header=header, columns=[*cells]).numbers(range(len(columns)))[0]
    except InputError as error:
        advice = f"; to leave the column out, give {option(name, NO_COLUMN)}"
        cause = error.cause + advice * error.cause.endswith("not a number")
        raise InputError(cause, line=error.line) from None


def _refuse_negative(
    table: Table, values: NDArray[np.float64], columns: list[int], advice: str = ""
) -> None:
    if (values < 0).any():
        row, at = np.argwhere(values < 0)[0]
        cause = f"{values[row, at]:g} under {table.header[columns[at]]!r} is negative"
        raise table.error(cause + advice, row)


def _pickups(table: Table, labels: Labels, column: int) -> dict[int, list[int]]:
    """The rows that each pickup's row supplies."""
    supplied: dict[int, list[int]] = {}
    for row, cell in enumerate(map(str, table.cells(column))):
        if not cell:
            continue
        try:
            name = re.sub(r"\.0$", "", cell) if is_number(cell) and cell not in labels else cell
            pickup = row_named(labels, name)
        except InputError:
            raise table.error(
                f"{cell[:40]!r} under {table.header[column]!r} is not the name of a stop; "
                f"to leave the column out, give {option('pickup_column', NO_COLUMN)}",
                row,
            ) from None
        supplied.setdefault(pickup, []).append(row)
    return supplied


def _shipments(
    table: Table, labels: Labels, supplied: dict[int, list[int]], demands: NDArray[np.float64]
) -> list[tuple[Any, ...]]:
    """Each (pickup, delivery, load), whose load leaves `demands`.

    A load may stand in the delivery's row, in the pickup's, or in both, with either sign.
    """
    loads, shipments = abs(demands), []
    deliveries = {row for rows in supplied.values() for row in rows}
    for pickup, rows in supplied.items():
        if pickup not in deliveries and loads[pickup].any():
            if len(rows) == 1 and not loads[rows].any():
                loads[rows] = loads[pickup]
            if not np.allclose(loads[pickup], loads[rows].sum(axis=0)):
                cause = "this pickup's demand is not the sum of its deliveries'"
                raise table.error(f"{cause}; leave it blank, or give it a row of its own", pickup)
        demands[[pickup, *rows]] = 0
        for row in rows:
            load = [loads[row]] if loads.shape[1] else []
            shipments.append((labels.names[pickup], labels.names[row], *load))
    return shipments
