"""Which rows of a table are depots and bases, and which are orders."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from nnopt.tables.cargo import Cargo, row_named
from nnopt.tables.cells import DEPOT, kind_of, yes_or_no
from nnopt.tables.columns import StopColumns
from nnopt.tables.fleet_options import FleetOptions, is_none
from nnopt.tables.headings import words
from nnopt.tables.labels import Labels
from nnopt.tables.options import NO_COLUMN, Choice, columns_in, listed, option, undecided

Flags = NDArray[np.bool_]
_DEPOT_WORD = re.compile(r"(?i)(?<![a-z])(depot|warehouse|lager)(?![a-z])")
_BASE_WORD = re.compile(r"(?i)(?<![a-z])(home|base|yard|hub|hq|headquarters)(?![a-z])")
_ONLY_DEPOT = re.compile(r"(?i)(main )?(depot|warehouse|lager)\W*\d*")
_ORDER_WORDS = {"job", "order", "task", "delivery", "shipment", "customer", "client", "patient"}
_ELSEWHERE = f"{option('depot', 'LAT,LON')} or {option('depot', 'FILE')}"


class Rows:
    """What a table says of each row, by which a depot is told from an order.

    Args:
        columns: The table's columns.
        labels: Its names.
        cargo: Its loads.
        has_terms: Whether each row has a service time, a prize or a narrow window.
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
        self.depots = sorted({*listed_depots, *(row for row in marked if not is_loaded[row])})
        self.is_order = is_loaded if _most(is_loaded) else is_loaded | has_terms

    def is_called(self, row: int, *patterns: re.Pattern[str]) -> bool:
        """Whether a row's kind is depot, or its name has one of some words, by default Depot's."""
        name = str(self.labels.names[row])
        return self.kinds[row] == DEPOT or any(p.search(name) for p in (_DEPOT_WORD, *patterns))

    def is_depot(self, row: int) -> bool:
        """Whether a row can be nothing but a depot, as Home Depot can."""
        return row in self.depots or bool(_ONLY_DEPOT.fullmatch(str(self.labels.names[row])))

    def may_be_base(self, row: int) -> bool:
        """Whether vehicles that are based at a row's coordinates are based at that very row."""
        is_unlike = not self.is_order[row] and _most(self.is_order)
        return not self.is_loaded[row] and (is_unlike or self.is_called(row, _BASE_WORD))

    def homes(self, options: FleetOptions) -> list[int]:
        """Where vehicles start if nothing else says: at the depots, or else at the first row."""
        names = self.labels.names
        if len(self.depots) > 1 and options.vehicles is not None:
            choices: list[Choice] = [("all", "the vehicles as a table with a column 'start'")]
            if options.depot is None:
                choices += [(repr(names[row]), {"depot": names[row]}) for row in self.depots[:4]]
            cause = f"the vehicles may start from {listed([names[row] for row in self.depots])}"
            raise undecided(cause, choices)
        if self.depots:
            return self.depots
        called = next((row for row in range(len(names)) if self.is_called(row)), None)
        if called and not self.is_loaded[called]:
            first = {"depot": names[0], "bases": options.bases or NO_COLUMN}
            choices = [(repr(names[called]), {"depot": names[called]}), (repr(names[0]), first)]
            raise undecided(f"the depot may be the first row or {names[called]!r}", choices)
        if self.is_loaded[0] or (called != 0 and self._first_is_like_an_order()):
            cause = f"the first stop, {names[0]!r}, looks like an order, so it may not be the depot"
            own = "that row" + ", whose load is then not carried" * bool(self.is_loaded[0])
            choices = [("a depot elsewhere", _ELSEWHERE), (own, {"depot": names[0]})]
            raise self.columns.table.question(cause, 0, choices)
        return [0]

    def _first_is_like_an_order(self) -> bool:
        if self.is_order[0] or _most(self.is_order):
            return bool(self.is_order[0])
        header = self.columns.table.header
        headings = (header[column] for column, holds in self.columns.own.items() if holds == "name")
        return bool(self.kinds[0] or any(_ORDER_WORDS & set(words(one)) for one in headings))

    def idle_bases(self, used: Collection[int], has_own: bool, options: FleetOptions) -> list[int]:
        """The bases that no vehicle uses, which are no customers either.

        Args:
            used: The rows where vehicles start or end.
            has_own: Whether vehicles have starts of their own, as at their drivers' homes.
            options: `bases` settles any doubt.
        """
        names = self.labels.names
        others = [row for row in range(len(names)) if row not in used and row not in self._pickups]
        sure = [row for row in others if self.is_depot(row) and not self.is_loaded[row]]
        if options.bases is not None:
            is_one = options.bases in self.labels and isinstance(options.bases, str)
            given = [options.bases] if is_one else columns_in(options.bases)
            rows = [] if is_none(options.bases) else [row_named(self.labels, n) for n in given]
            return sorted({*sure, *rows} - set(used))
        has_several = has_own and len(used) > 1 and _most(self.is_order)
        doubtful = [
            names[row]
            for row in sorted(set(others) - set(sure))
            if self.kinds[row] == DEPOT
            or (
                not self.is_order[row]
                and (has_several or self.is_called(row, *[_BASE_WORD] * has_own))
            )
        ]
        if doubtful:
            choices: list[Choice] = [("no visit", {"bases": doubtful})]
            choices.append(("a visit", {"bases": NO_COLUMN}))
            raise undecided(f"{listed(doubtful)} may be a base that no vehicle uses", choices)
        return sure


def _most(flags: Flags) -> bool:
    """Whether at least half of the rows after the first have a flag."""
    return bool(flags[1:].any() and flags[1:].mean() >= 0.5)
