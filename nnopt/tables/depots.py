"""Which rows of a table are depots and bases, and which are orders."""

import itertools
import re
from collections.abc import Collection, Sequence
from typing import Any

from nnopt.runtime.arrays import Flags
from nnopt.tables.cargo import Cargo, row_named
from nnopt.tables.cells import (
    BASE,
    BASE_WORDS,
    DELIVERY,
    DEPOT,
    DEPOT_WORDS,
    PICKUP,
    kind_of,
    yes_or_no,
)
from nnopt.tables.columns import StopColumns
from nnopt.tables.fleet_options import FleetOptions, is_none
from nnopt.tables.headings import words
from nnopt.tables.labels import Labels
from nnopt.tables.options import NO_COLUMN, Choice, columns_in, listed, option, undecided
from nnopt.tables.suspects import has_word

_DEPOT_WORD = re.compile(rf"(?i)(?<![a-z])({DEPOT_WORDS}|{BASE_WORDS})(?![a-z])")
_HOME_WORD = re.compile(r"(?i)(?<![a-z])(home|base|yard|hub|hq|headquarters)(?![a-z])")
_ONLY_DEPOT = re.compile(rf"(?i)(main )?({DEPOT_WORDS})\W*\d*")
_ORDER_WORDS = {"job", "order", "task", "delivery", "shipment", "customer", "client", "patient"}
_MOST_OFFERED = 3  # depots in one question
_ELSEWHERE = f"{option('depot', 'LAT,LON')} or {option('depot', 'FILE')}"


class Rows:
    """What a table says of each row, by which a depot is told from an order.

    Args:
        columns: The table's columns.
        labels: Its names.
        cargo: Its loads.
        has_terms: Whether each row has a service time, a prize or a narrow window.
        has_slot: Whether the first row's window is as narrow as an order's.
        listed_depots: The rows that come from a table of depots.

    Attributes:
        depots: The rows that a table of depots or a column of kinds calls depots.
        is_order: Whether each row has what most orders have.
    """

    def __init__(
        self,
        columns: StopColumns,
        labels: Labels,
        cargo: Cargo,
        has_terms: Flags,
        has_slot: bool,
        listed_depots: Sequence[int],
    ) -> None:
        self.columns, self.labels = columns, labels
        self.is_loaded = is_loaded = cargo.is_loaded
        self._pickups = {pickup for pickup, *_ in cargo.shipments}
        cells = columns.cells("kind")
        meanings = {cell: kind_of(cell) for cell in set(cells)}
        flags = map(yes_or_no, columns.cells("is_depot"))
        self.kinds = [DEPOT if flag else meanings[c] for c, flag in zip(cells, flags, strict=True)]
        marked = [row for row, kind in enumerate(self.kinds) if kind == DEPOT]
        self.depots = sorted({*listed_depots, *marked})
        self._listed, self._has_slot = listed_depots, has_slot
        self.is_order = is_loaded if _most(is_loaded) else is_loaded | has_terms
        self._has_orders = _most(self.is_order)

    def is_called_depot(self, row: int) -> bool:
        """Whether a row's kind or a word of its name is one such as Depot or Warehouse."""
        name = str(self.labels.names[row])
        return self.kinds[row] in (DEPOT, BASE) or bool(_DEPOT_WORD.search(name))

    def is_called_base(self, row: int) -> bool:
        """Like `is_called_depot`, with words such as Home and Yard too."""
        return self.is_called_depot(row) or bool(_HOME_WORD.search(str(self.labels.names[row])))

    def is_depot(self, row: int) -> bool:
        """Whether a row's kind or its whole name is Depot, so that a load there is no order."""
        return self.kinds[row] == DEPOT or bool(_ONLY_DEPOT.fullmatch(str(self.labels.names[row])))

    def may_be_base(self, row: int) -> bool:
        """Whether vehicles that are based at a row's coordinates are based at that very row."""
        return self._is_unlike_orders(row) or (self.is_called_base(row) and not self.is_loaded[row])

    def _is_unlike_orders(self, row: int) -> bool:
        return self._has_orders and not self.is_order[row]

    def homes(self, options: FleetOptions, vehicle: str | None, spare: Sequence[Any]) -> list[int]:
        """Where a vehicle starts if nothing else says: at the depots, or else at the first row.

        Args:
            options: Those of the fleet.
            vehicle: Its name, if it has one.
            spare: The places of the matrix at which no stop lies.
        """
        names = self.labels.names
        if len(self.depots) > 1 and options.vehicles is not None:
            choices: list[Choice] = [("a start for each", "it in a table of vehicles, as 'start'")]
            if vehicle is None:
                choices.append(("as many as pay at each", "no number of vehicles"))
            if options.depot is None:
                choices += [
                    (repr(names[row]), {"depot": names[row]}) for row in self.depots[:_MOST_OFFERED]
                ]
            who = "the vehicles" if vehicle is None else repr(vehicle)
            cause = f"{who} may start from {listed([names[row] for row in self.depots])}"
            raise undecided(cause, choices)
        if self.depots:
            return self.depots
        called = next((row for row in range(len(names)) if self.is_called_depot(row)), None)
        if called is not None and called > 0 and not self.is_loaded[called]:
            first = {"depot": names[0], "bases": options.bases or NO_COLUMN}
            choices = [(repr(names[called]), {"depot": names[called]}), (repr(names[0]), first)]
            raise undecided(f"the depot may be the first row or {names[called]!r}", choices)
        if self.is_loaded[0] or (called != 0 and self._first_is_like_an_order()):
            cause = f"the first stop, {names[0]!r}, looks like an order, so it may not be the depot"
            own = "that row, whose load is then not carried" if self.is_loaded[0] else "that row"
            choices = [
                (f"the matrix's {name!r}", {"depot": name}) for name in spare[:_MOST_OFFERED]
            ]
            choices += [("a depot elsewhere", _ELSEWHERE), (own, {"depot": names[0]})]
            error = self.columns.table.question(cause, 0, choices)
            # Reading goes on with this row as the depot. Its time window would then make later
            # stops seem out of reach, so `partial` keeps that false question from being asked.
            raise error.assuming(**error.assumed, partial=True) if self._has_slot else error
        return [0]

    def _first_is_like_an_order(self) -> bool:
        if self.kinds[0] in (DELIVERY, PICKUP) or self._has_slot:
            return True
        if self.is_order[0] or self._has_orders:
            return bool(self.is_order[0])
        header = self.columns.table.header
        headings = (header[column] for column, holds in self.columns.own.items() if holds == "name")
        return any(_ORDER_WORDS & set(words(heading)) for heading in headings)

    def idle_bases(self, used: Collection[int], has_own: bool, options: FleetOptions) -> list[int]:
        """The bases that no vehicle uses, which are no customers either.

        Args:
            used: The rows where vehicles start or end.
            has_own: Whether vehicles have starts of their own, as at their drivers' homes.
            options: `bases` settles any doubt.
        """
        names = self.labels.names
        others = [row for row in range(len(names)) if row not in used and row not in self._pickups]
        sure = [row for row in others if self._is_surely_idle(row)]
        if is_none(options.bases):
            return [row for row in sure if row in self._listed]
        if options.bases is not None:
            is_one = isinstance(options.bases, str) and options.bases in self.labels
            given = [options.bases] if is_one else columns_in(options.bases)
            return sorted({*sure, *(row_named(self.labels, name) for name in given)} - set(used))
        is_called = self.is_called_base if has_own else self.is_called_depot
        # Where vehicles have several starts, any row that is unlike the orders may be another.
        has_several = has_own and len(used) > 1 and self._has_orders
        apart = self._of_other_types()
        doubtful = [
            names[row]
            for row in sorted(set(others) - set(sure))
            if self.kinds[row] == DEPOT
            or (not self.is_order[row] and (has_several or is_called(row) or row in apart))
        ]
        if doubtful:
            visit = {"bases": [names[row] for row in sure] or NO_COLUMN}
            choices: list[Choice] = [("no visit", {"bases": doubtful}), ("a visit", visit)]
            raise undecided(f"{listed(doubtful)} may be no order, but a base or a station", choices)
        return sure

    def _of_other_types(self) -> set[int]:
        """The rows whose type no order has, as a place for refilling does not."""
        rows, table = set(), self.columns.table
        for column in range(len(table.header)) if self._has_orders else ():
            if column not in self.columns.left and has_word(self.columns, column, "type|kind"):
                cells = table.cells(column)
                usual = {"", *itertools.compress(cells, self.is_order)}
                rows |= {row for row, cell in enumerate(cells) if cell not in usual}
        return rows

    def _is_surely_idle(self, row: int) -> bool:
        if row in self.depots:
            return not self.is_loaded[row]
        return (
            self.is_depot(row)
            and (row == 0 or self._is_unlike_orders(row))
            and not self.is_loaded[row]
        )


def _most(flags: Flags) -> bool:
    """Whether at least half of the rows after the first have a flag."""
    return bool(flags[1:].any() and flags[1:].mean() >= 0.5)
