"""What a table's stops ask a fleet to carry: deliveries, returns, and loads between two stops."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.runtime.arrays import Floats
from nnopt.tables.amounts import Amounts, amounts_of, are_convertible, in_one_unit, measuring
from nnopt.tables.cells import (
    DELIVERY,
    PICKUP,
    filled,
    kind_of,
    speaks_of_pickups,
)
from nnopt.tables.columns import StopColumns
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.labels import Labels
from nnopt.tables.options import NO_COLUMN, Choice, listed, option, undecided
from nnopt.tables.roles import stop_role
from nnopt.tables.suspects import has_word, is_plain_number
from nnopt.tables.table import Table, is_number

Supplied = dict[int, list[int]]  # the rows of the deliveries that each pickup's row supplies
_MOST_OFFERED = 4  # columns in one question


class Cargo(NamedTuple):
    """Loads, with a row for each stop and a column for each dimension."""

    demands: Floats
    returns: Floats
    shipments: list[tuple[int, int, Floats]]  # the rows of a pickup and a delivery, and the load
    capacities: Floats  # with a row for each vehicle of a table, and NaN for a blank
    # What each column states, and which it gives of the dimensions of demands and then of returns.
    sources: dict[int, tuple[Amounts, int]]

    @property
    def is_loaded(self) -> NDArray[np.bool_]:
        """Whether each row states a load, or is a shipment's delivery."""
        loaded = np.zeros(len(self.demands), bool)
        for amounts, _ in self.sources.values():
            loaded |= np.nan_to_num(amounts.values) != 0
        loaded[[delivery for _, delivery, _ in self.shipments]] = True
        return loaded


def load_headings(columns: StopColumns) -> list[str]:
    """The heading that stands for each dimension of the load."""
    return columns.headings("demand") or columns.headings("returns")


def check_dimensions(columns: StopColumns, options: FleetOptions, is_limited: bool) -> None:
    """Ask which columns the capacity is for, unless it has a number for each that holds loads."""
    found = columns["demand"] or columns["returns"]
    header, demand = columns.table.header, stop_role("demand")
    if is_limited and not columns["demand"] and not (found and "demand" in columns.given):
        numeric = [
            column
            for column in columns.unused()
            if column not in {*columns.left, *columns.own} and is_plain_number(columns, column)
        ]
        # A column that never varies is rather a limit than the demands.
        varied = [column for column in numeric if len(filled(columns.table, column)) > 1]
        hinted = [column for column in varied if has_word(columns, column, demand.hint)]
        offered = list(dict.fromkeys(hinted + varied + numeric))[:_MOST_OFFERED]
        choices: list[Choice] = [(repr(header[c]), columns.using(demand, [c])) for c in offered]
        cause = "there is a capacity, but no column of demands"
        if choices:
            only_returns = [("returns alone", {demand.option: NO_COLUMN})] if found else []
            raise undecided(cause, [*choices, *only_returns])
        if not found:
            advice = "add one, headed demand or named by --demand-columns"
            raise InputError(f"{cause} among {listed(header, 12)}; {advice}")
    if options.limits and len(options.limits) != len(found):
        count, headings = len(options.limits), [header[column] for column in found]
        choices = [(repr(header[c]), columns.using(demand, [c])) for c in found if count == 1]
        each = ",".join(f"{columns.table.called(column)}=N" for column in found)
        choices.append(("a limit on each", option("capacity", each)))
        cause = f"the capacity has {count} number{'s' * (count > 1)}"
        raise undecided(f"{cause}, but demands stand under {listed(headings)}", choices)


def cargo_of(
    columns: StopColumns,
    labels: Labels,
    capacities: Sequence[Amounts | None],
    options: FleetOptions,
) -> Cargo:
    """The loads of a table, in the unit of the vehicles' `capacities` for each. A blank is 0."""
    table, loads = columns.table, load_headings(columns)
    demands, returns = np.zeros((2, len(table), len(loads)))
    vehicles = max((len(one.values) for one in capacities if one), default=0)
    limits = np.full((vehicles, len(loads)), np.nan)
    sources = {}
    for at, taken in enumerate(_returns_by_dimension(columns)):
        stated = []
        for column, into, first in (
            (columns["demand"][at] if columns["demand"] else None, demands, 0),
            (taken, returns, len(loads)),
        ):
            if column is not None:
                sources[column] = amounts_of(columns, column), first + at
                stated.append((sources[column][0], into))
        stated += [(one, limits) for one in capacities[at : at + 1] if one]
        converted = in_one_unit([amounts for amounts, _ in stated], options)
        for (_, into), values in zip(stated, converted, strict=True):
            into[:, at] = values
    demands, returns = np.nan_to_num(demands), np.nan_to_num(returns)
    kinds = _kinds(columns, demands)
    shipments = _shipments(table, _supplied(columns, labels, kinds, demands), demands)
    is_pickup = np.array([kind == PICKUP for kind in kinds])
    returns[is_pickup] += abs(demands[is_pickup])
    demands[is_pickup] = 0
    return Cargo(demands, returns, shipments, limits, sources)


def _returns_by_dimension(columns: StopColumns) -> list[int | None]:
    """The column of returns that goes with each dimension."""
    if not columns["demand"]:
        return [*columns["returns"]]
    header, loads = columns.table.header, columns.headings("demand")
    headings = {column: header[column] for column in columns["returns"]}
    if "returns" in columns.given and len(headings) == len(loads) == 1:
        return [*headings]
    found = [measuring(load, loads, headings) for load in loads]
    matched = [own[0] if len(own) == 1 else None for own in found]
    for column in (column for column in headings if matched.count(column) != 1):
        cause = f"the returns under {header[column]!r} match no single one of {listed(loads)}"
        choices = [columns.to_leave(column)]
        if len(loads) == 1 and are_convertible(header[column], *loads):
            choices.insert(0, ("the same unit", columns.using(stop_role("returns"), [column])))
        raise undecided(f"{cause}, by heading or unit", choices)
    return matched


def _kinds(columns: StopColumns, demands: Floats) -> list[str | None]:
    """Each row's kind. Beside pickups, a word such as `both` is no sure delivery."""
    cells = columns.cells("kind")
    meanings = {cell: kind_of(cell) if cell else DELIVERY for cell in set(cells)}
    kinds = [meanings[cell] for cell in cells]
    unknown = [cells[row] for row in np.flatnonzero(demands.any(axis=1)) if not kinds[row]]
    has_kinds = any(
        kind == DELIVERY or speaks_of_pickups(cell) for cell, kind in meanings.items() if cell
    )
    if unknown and has_kinds and "kind" not in columns.given:
        choices = [("deliveries", columns.using(stop_role("kind"), columns["kind"]))]
        cause = f"{listed(list(dict.fromkeys(unknown)), 3)} under {columns.headings('kind')[0]!r}"
        raise undecided(f"{cause} is neither of the words delivery and pickup", choices)
    return kinds


def _supplied(
    columns: StopColumns, labels: Labels, kinds: list[str | None], demands: Floats
) -> Supplied:
    supplied: Supplied = {}
    # In benchmarks a 0 is no pickup, as it is the depot's number or no stop's.
    blanks = ("", "-") if "0" in labels.names[1:] or demands[0].any() else ("", "-", "0")
    for row, cell in enumerate(columns.cells("pickup")):
        if cell in blanks:
            continue
        try:
            name = re.sub(r"\.0$", "", cell) if is_number(cell) and cell not in labels else cell
            supplied.setdefault(row_named(labels, name), []).append(row)
        except InputError:
            raise columns.table.error(
                f"{cell[:40]!r} under {columns.headings('pickup')[0]!r} is not the name of a stop; "
                f"to leave the column out, give {option('pickup_column', NO_COLUMN)}",
                row,
            ).assuming(pickup_column=NO_COLUMN) from None
    for pickup, rows in supplied.items():
        if kinds[pickup] == DELIVERY and all(kinds[row] == PICKUP for row in rows):
            cause = f"this pickup names a delivery under {columns.headings('pickup')[0]!r}"
            raise columns.table.error(f"{cause}; there each delivery names its pickup", rows[0])
    if columns["pair"]:
        return supplied | _paired(columns, kinds)
    if PICKUP in kinds and not supplied and "pair" not in columns.given:
        _ask_about_pairs(columns, kinds, demands)
    return supplied


def _groups(cells: Sequence[object], kinds: list[str | None]) -> dict[object, list[list[int]]]:
    """The rows of the pickups, and those of the others, that share each cell."""
    groups: dict[object, list[list[int]]] = {}
    for row, cell in enumerate(cells):
        if str(cell).strip("0-"):
            groups.setdefault(cell, [[], []])[kinds[row] != PICKUP].append(row)
    return groups


def _paired(columns: StopColumns, kinds: list[str | None]) -> Supplied:
    """The rows that share a cell of the column of pairs, of which just one must be a pickup."""
    supplied = {}
    for cell, (pickups, others) in _groups(columns.cells("pair"), kinds).items():
        rows = pickups + others
        if len(pickups) == 1 and others:
            supplied[pickups[0]] = others
        elif len(rows) > 1 or "pair" not in columns.given:  # An order's number may stand alone.
            cause = f"{listed([cell])} under {listed(columns.headings('pair'))} needs one row"
            choices = [("a plan without pairs", {"pair_column": NO_COLUMN})]
            raise columns.table.question(
                f"{cause} of the type pickup, and another", rows[0], choices
            )
    return supplied


def _ask_about_pairs(columns: StopColumns, kinds: list[str | None], demands: Floats) -> None:
    """Ask about a column in which most pickups share a cell with deliveries of their load."""

    def is_shipment(pickups: list[int], others: list[int]) -> bool:
        if len(pickups) != 1 or not others:
            return False
        taken, left = abs(demands[pickups[0]]), abs(demands[others]).sum(axis=0)
        return not taken.any() or not left.any() or np.allclose(taken, left)

    table = columns.table
    for column in (column for column in columns.unused() if column not in columns.left):
        groups = _groups(table.cells(column), kinds).values()
        if 2 * sum(is_shipment(*group) for group in groups) > kinds.count(PICKUP):
            choices = [
                ("loads from one to the other", columns.using(stop_role("pair"), [column])),
                ("pickups that go back to the depot", {"pair_column": NO_COLUMN}),
            ]
            cause = f"the column {table.header[column]!r} pairs pickups with deliveries"
            raise undecided(cause, choices)


def row_named(labels: Labels, name: object) -> int:
    """The row of a stop that an option or a cell names."""
    return labels.position(labels.named(str(name)))


def _shipments(table: Table, supplied: Supplied, demands: Floats) -> list[tuple[int, int, Floats]]:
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
        shipments += [(pickup, row, loads[row]) for row in rows]
    return shipments
