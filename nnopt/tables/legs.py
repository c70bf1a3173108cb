"""A list of legs: a row for each origin, destination and cost."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.headings import axes_in, leg_columns, name_columns
from nnopt.tables.labels import name_key
from nnopt.tables.matrix import EMPTY, NO_WAY, Distances
from nnopt.tables.names import counts, in_counting_order, key
from nnopt.tables.options import Options, column_of, listed, undecided
from nnopt.tables.table import Table, is_number
from nnopt.tables.units import KILOMETRES, MINUTES, unit_in

MAX_LEG_STOPS = 10_000  # the legs become a matrix, which takes 800 MB at this size
_NO_COST = NO_WAY | EMPTY
_AMOUNT = re.compile(r"\W*\d\S*( \d\S*)*( \w+)?\s*")  # 12.5, but also 0:45, $3 or 1 200 km


def legs_of(table: Table, options: Options) -> Distances:
    """The distances that a list gives. A pair that it lacks, or leaves empty, is forbidden."""
    if len(table.header) < 3:
        raise InputError("a list of legs needs three columns: origin, destination and cost")
    ends = leg_columns(table.header) or ((0, 1) if table.header[0].strip() else (1, 2))
    cost = _cost_column(table, ends, options)
    names, (origins, destinations) = _stops(table, ends)
    cells = [
        "" if origin == destination or str(cell).lower() in _NO_COST else cell
        for origin, destination, cell in zip(origins, destinations, table.cells(cost), strict=True)
    ]
    alone = replace(table, header=[table.header[cost]], columns=[cells], merged={})
    values, decimal = alone.numbers([0])
    costs = np.where(np.isnan(values[:, 0]), np.inf, values[:, 0])
    if (costs < 0).any():
        cause = "the cost is negative; leave the cell empty to forbid the leg"
        raise table.error(cause, int((costs < 0).argmax()))
    matrix = np.full((len(names), len(names)), np.nan)
    matrix[origins, destinations] = costs
    differs = matrix[origins, destinations] != costs
    if differs.any():
        row = int(differs.argmax())
        leg = f"from {names[origins[row]]!r} to {names[destinations[row]]!r}"
        raise table.error(f"the leg {leg} is listed again further down, at another cost", row)
    np.fill_diagonal(matrix, np.nan)
    two_way = _is_two_way(matrix) if options.symmetric is None else options.symmetric
    if two_way:
        np.copyto(matrix, matrix.T, where=np.isnan(matrix))
    np.fill_diagonal(matrix, 0)
    unlisted = np.isnan(matrix)
    matrix[unlisted] = np.inf
    origin, destination = (table.header[column] for column in ends)
    reading = f"{'two' if two_way else 'one'}-way legs from {origin!r} to {destination!r}"
    reading += f" at {table.header[cost]!r}" + ", other pairs forbidden" * bool(unlisted.any())
    unit = unit_in(table.header[cost], MINUTES | KILOMETRES)
    return Distances(matrix, names, replace(table, decimal=decimal), reading, unit=unit)


def _cost_column(table: Table, ends: tuple[int, int], options: Options) -> int:
    if options.cost_column is not None:
        return column_of(table.header, options.cost_column, "cost_column")
    not_costs = {*ends, *name_columns(table.header)}
    if counts(table.columns[0]):
        not_costs.add(0)  # it numbers the legs
    # A column of times or units is refused later, rather than passed over for one of tolls.
    found = [
        column
        for column in table.numeric_columns(_AMOUNT.fullmatch)
        if column not in not_costs and table.header[column].strip()
        if not axes_in(table.header[column])
    ]
    if options.wants_times:
        found = [column for column in found if unit_in(table.header[column], MINUTES)] or found
    if not found:
        raise InputError(f"no column holds numbers for the legs' costs: {listed(table.header)}")
    if len(found) > 1:
        headings = [table.header[column].strip() for column in found[:4]]
        if table.lines is None and not options.prefix:  # `TSP.from_matrix` has no such option
            raise InputError(f"several columns may hold the cost; keep one of {listed(headings)}")
        choices = [
            (repr(heading), {"cost_column": table.called(column)})
            for heading, column in zip(headings, found, strict=False)
        ]
        raise undecided("several columns may hold the cost of a leg", choices)
    return found[0]


def _stops(table: Table, ends: tuple[int, int]) -> tuple[list[Any], list[list[int]]]:
    """The names, and the positions of each leg's ends.

    Stops that are numbered from 0 or 1 come in that order, and others as they are first mentioned.
    """
    sides = [table.cells(column) for column in ends]
    spellings = dict.fromkeys(name for leg in zip(*sides, strict=True) for name in leg)
    if "" in spellings:
        row = min(side.index("") for side in sides if "" in side)
        raise table.error("the leg lacks its origin or its destination", row)
    keys = _stop_keys(spellings, sides)
    names: dict[str, Any] = {}
    for name in spellings:
        names.setdefault(keys[name], name)
    if len(names) > MAX_LEG_STOPS:
        raise InputError(f"the legs join more than the limit of {MAX_LEG_STOPS:,} stops")
    ordered = in_counting_order(names.values()) or list(names.values())
    positions = {keys[name]: position for position, name in enumerate(ordered)}
    return ordered, [[positions[keys[name]] for name in side] for side in sides]


def _stop_keys(spellings: Iterable[Any], sides: list[list[Any]]) -> dict[Any, str]:
    """What the spellings of one stop share: Depot is DEPOT, and 2 is 2.0.

    Letter case tells stops apart if they are single letters, or if a leg joins two such spellings.
    """
    keys = {name: key(name) for name in spellings}
    if len(set(keys.values())) == len(keys):
        return keys
    are_letters = all(len(name) == 1 and name.isalpha() for name in keys.values())
    worded = (leg for leg in zip(*sides, strict=True) if not is_number(str(leg[0])))
    if are_letters or any(a != b and keys[a] == keys[b] for a, b in worded):
        return {name: name_key(name) for name in keys}
    return keys


def _is_two_way(matrix: NDArray[np.float64]) -> bool:
    """Whether a leg that is listed in one direction also holds in the other. NaN is unlisted."""
    listed = ~np.isnan(matrix)
    both = listed & listed.T
    pairs, pairs_both_ways = int((listed | listed.T).sum()), int(both.sum())
    if 2 * pairs_both_ways >= pairs or (matrix[both] != matrix.T[both]).any():
        return False
    is_complete = pairs == len(matrix) * (len(matrix) - 1)
    has_dead_end = not (listed.any(axis=0) & listed.any(axis=1)).all()
    if not pairs_both_ways and (is_complete or has_dead_end):
        return True
    raise undecided(
        "most legs are listed in one direction only",
        [("two-way legs", {"symmetric": True}), ("one-way legs", {"symmetric": False})],
    )
