"""The column that says at which place of a matrix each stop is. Orders may share a place."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.tables.headings import name_columns, names_places, surely_names, words
from nnopt.tables.labels import name_key
from nnopt.tables.names import (
    counts,
    given_column,
    in_counting_order,
    is_distinct,
    key,
    name_column,
)
from nnopt.tables.options import NO_COLUMN, Choice, Options, listed, undecided
from nnopt.tables.table import Table


class Offered(NamedTuple):
    """The places of a matrix."""

    size: int
    names: Sequence[Sequence[Any]]  # one list for each row of labels that it has

    @property
    def is_numbered(self) -> bool:
        """Whether it has no names, or only counts its rows."""
        return all(map(counts, self.names))


class Match(NamedTuple):
    """A column of the stops, looked up among the matrix's names."""

    column: int
    names: Sequence[Any]
    rows: list[int]  # each stop's row in the matrix, or -1

    @property
    def fits(self) -> bool:
        """Whether the matrix has every stop's place."""
        return -1 not in self.rows

    @property
    def places(self) -> int:
        """How many of the matrix's places the column names."""
        return len(set(self.rows) - {-1})

    @property
    def is_shared(self) -> bool:
        """Whether some stops have the same place."""
        return self.places < len(self.rows)

    @property
    def may_be_chance(self) -> bool:
        """Whether the names are small numbers, such as a column of parcels also holds."""
        return in_counting_order(self.names) is not None


def place_match(
    table: Table,
    options: Options,
    offered: Offered,
    coordinates: Collection[int],
    can_go_by_row: bool,
) -> Match | None:
    """The column that holds the stops' places, or None to join them by row.

    Raises:
        InputError: The matrix lacks a stop's place, or it is open which column holds them.
    """
    if options.place_column is not None:
        column = given_column(table.header, options.place_column, "place_column")
        return _given(table, column, offered, can_go_by_row)
    named = None
    if options.name_column is not None:
        named = given_column(table.header, options.name_column, "name_column")
        if named is None and can_go_by_row:
            return None
    columns = dict.fromkeys([*name_columns(table.header), *range(len(table.header))])
    matches = _matches(
        table, [c for c in columns if c not in coordinates or not offered.is_numbered], offered
    )
    own = name_column(table, coordinates) if named is None else named
    evidence = _Evidence(table, offered, own, can_go_by_row)
    if named is not None:  # It settles what tells the stops apart, but not where they meet.
        is_settled = evidence.by_row or any(m.fits and m.column == named for m in matches)
        matches = [m for m in matches if m.column == named or m.is_shared or not is_settled]
    return evidence.choose(matches, named)


def is_stated(table: Table, options: Options, offered: Offered) -> bool:
    """Whether `place_column` says how to join this matrix. It may be meant for another."""
    if options.place_column is None:
        return False
    column = given_column(table.header, options.place_column, "place_column")
    return column is None or any(match.fits for match in _matches(table, [column], offered))


def _matches(table: Table, columns: Sequence[int], offered: Offered) -> list[Match]:
    """Each column that has any of the matrix's names, or of its numbers from 0 or from 1."""
    matches = []
    for names in offered.names or [range(offered.size), range(1, offered.size + 1)]:
        exact = {name_key(name): row for row, name in enumerate(names)}
        loose: dict[str, int] = {}
        for row, name in enumerate(names):  # Letter case counts only if it tells two apart.
            loose[key(name)] = -1 if key(name) in loose else row
        for column in columns:
            cells = list(map(str, table.cells(column)))
            rows = {cell: exact.get(name_key(cell), loose.get(key(cell), -1)) for cell in {*cells}}
            matches.append(Match(column, names, [rows[cell] for cell in cells]))
    return [match for match in matches if match.places]


def _given(table: Table, column: int | None, offered: Offered, can_go_by_row: bool) -> Match | None:
    """The match for the option `place_column`."""
    if column is None:
        if not can_go_by_row:
            raise _other_size(table, offered)
        return None
    matches = _matches(table, [column], offered)
    fitting = [match for match in matches if match.fits]
    if len(fitting) > 1 and not offered.names:
        cause = f"the numbers under {table.header[column]!r} may count from 0 or from 1"
        raise InputError(f"{cause}; give the matrix a first row and column with its numbers")
    if fitting:
        return fitting[0]
    if offered.names:
        nothing = Match(column, offered.names[0], [-1] * len(table))
        raise _mismatch(table, max(matches, key=lambda match: match.places, default=nothing))
    if not can_go_by_row:
        raise _other_size(table, offered)
    if matches or not is_distinct(table, column):
        cause = f"the matrix has no names, and {table.header[column]!r} does not number its rows"
        raise InputError(f"{cause}; give it a first row and column with the places' names")
    return None  # Each stop is a place of its own, which another matrix may know by this name.


class _Evidence(NamedTuple):
    """What speaks for a column, besides that its cells are found in the matrix."""

    table: Table
    offered: Offered
    own: int | None  # the column that names the stops
    can_go_by_row: bool

    @property
    def by_row(self) -> bool:
        """Whether the matrix is joined by row if no column speaks against it."""
        return self.can_go_by_row and self.offered.is_numbered

    def choose(self, matches: list[Match], named: int | None) -> Match | None:
        """The one likely match, or None for rows. `named` is the user's `name_column`."""
        fitting = [match for match in matches if match.fits]
        if self.by_row:  # Numbers that count the rows agree with them, and so prove nothing.
            fitting = [match for match in fitting if match.rows != list(range(self.offered.size))]
        likely = [match for match in fitting if self.is_likely(match)]
        is_headed = any(self.is_headed(match.column) or match.column == named for match in likely)
        if likely and not is_headed and not self.offered.is_numbered:
            likely += [match for match in fitting if not match.is_shared]
        if likely and all(match.is_shared and match.column != named for match in likely):
            # A billing address fits as well as the one to deliver to, whatever that is headed.
            varied = [match for match in fitting if 2 * match.places > likely[0].places + 1]
            likely += [match for match in varied if not match.may_be_chance]
        candidates = _one_for_each_order(likely or self.doubtful(fitting))
        candidates.sort(key=lambda match: counts(self.table.cells(match.column)))
        missed = self.nearly(matches, max((match.places for match in candidates), default=0))
        if missed is not None and not (likely and missed.may_be_chance):
            if candidates and self.is_sure(candidates[0], named):
                raise undecided(_mismatch(self.table, missed).cause, self.choices(candidates))
            raise _mismatch(self.table, missed)
        if len(candidates) == 1 and self.is_sure(candidates[0], named):
            return candidates[0]
        if candidates:
            raise self.question(candidates)
        if self.by_row:
            return None
        raise self.no_match(matches)

    def is_headed(self, column: int) -> bool:
        """Whether a column's heading is that of names or of places."""
        return column in name_columns(self.table.header) or names_places(self.table.header[column])

    def is_naming(self, column: int) -> bool:
        """Whether a column names the stops or their places. The index of pandas has no heading."""
        is_own = column == self.own and bool(self.table.header[column].strip())
        return is_own or self.is_headed(column)

    def is_likely(self, match: Match) -> bool:
        """Whether the heading promises what the column holds."""
        heading = self.table.header[match.column]
        if match.is_shared:  # Only a heading tells places from parcels, or from a column of depots.
            is_own = match.column == self.own or surely_names(heading) or words(heading) == ["id"]
            return match.places > 1 and (is_own or names_places(heading))
        if not self.offered.names and not self.can_go_by_row:
            return names_places(heading)
        return self.is_naming(match.column)

    def doubtful(self, fitting: list[Match]) -> list[Match]:
        """The columns that may hold the places, though their headings do not say so."""
        distinct = [match for match in fitting if not match.is_shared]
        shared = [match for match in fitting if match.places > 1 and not self.by_row]
        return distinct or shared if self.offered.names else []

    def is_sure(self, match: Match, named: int | None) -> bool:
        """Whether a match that has no rival needs no question."""
        if match.column == named and not match.is_shared:
            return True
        if not self.offered.names:
            return False
        if match.may_be_chance:
            return self.is_likely(match) and not (match.is_shared and self.by_row)
        return not match.is_shared or self.is_likely(match) or 2 * match.places > self.offered.size

    def nearly(self, matches: list[Match], places: int) -> Match | None:
        """A column that would be the best, but for some names that the matrix lacks."""
        fitting = {match.column for match in matches if match.fits}
        missed = [
            match
            for match in matches
            if self.offered.names and match.column not in fitting and match.places > places
            if self.is_naming(match.column) and not counts(self.table.cells(match.column))
            if match.column == self.own or 2 * match.rows.count(-1) < len(match.rows)
        ]
        return max(missed, key=lambda match: match.places, default=None)

    def choices(self, matches: list[Match]) -> list[Choice]:
        """The option that chooses each match, and none if its numbers have two meanings."""
        columns = [match.column for match in matches]
        clear = [c for c in dict.fromkeys(columns) if self.offered.names or columns.count(c) == 1]
        header, called = self.table.header, self.table.called
        return [(repr(header[c].strip() or c + 1), {"place_column": called(c)}) for c in clear]

    def question(self, matches: list[Match]) -> InputError:
        """Ask which of these columns holds the places, or whether any does."""
        choices = self.choices(matches)
        if not choices:
            choices = [("those", "the matrix a first row and column with its numbers")]
        heading = self.table.called(matches[0].column)
        if len({match.column for match in matches}) > 1:
            cause = "several columns hold the names that the matrix uses"
        elif self.can_go_by_row and matches[0].may_be_chance:
            cause = (
                f"the matrix may follow the rows of the stops, or the numbers in column {heading!r}"
            )
        else:
            cause = f"the column {heading!r} may hold each stop's place in the matrix"
        if self.can_go_by_row and matches[0].may_be_chance:
            is_likely = names_places(self.table.header[matches[0].column])
            choices.insert(len(choices) * is_likely, ("rows", {"place_column": NO_COLUMN}))
        return undecided(cause, choices)

    def no_match(self, matches: list[Match]) -> InputError:
        """The refusal of stops that no column joins to the matrix."""
        if self.offered.is_numbered:
            return _other_size(self.table, self.offered)
        if missed := [match for match in matches if not match.fits]:
            return _mismatch(self.table, max(missed, key=lambda match: match.places))
        if matches:
            return self.question(matches)
        names = listed(self.offered.names[0], 3)
        cause = f"no column of the stops has the matrix's names, such as {names}"
        if self.can_go_by_row:
            return undecided(cause, [("joining them by row", {"place_column": NO_COLUMN})])
        return InputError(cause)


def _one_for_each_order(matches: list[Match]) -> list[Match]:
    """Columns that put every stop at the same place are no rivals."""
    first: dict[tuple[int, ...], Match] = {}
    for match in matches:
        first.setdefault(tuple(match.rows), match)
    return list(first.values())


def _mismatch(table: Table, match: Match) -> InputError:
    cells, heading = table.cells(match.column), table.header[match.column]
    absent = [cell for cell, row in zip(cells, match.rows, strict=True) if row < 0]
    if "" in absent:
        return table.error(f"the stop has no place under {heading!r}", cells.index(""))
    names = listed(list(dict.fromkeys(map(str, absent))), 3)
    return InputError(f"the names do not match: {names} in the stops but not the matrix")


def _other_size(table: Table, offered: Offered) -> InputError:
    return InputError(
        f"there are {len(table):,} stops, but the matrix has {offered.size:,} rows "
        "and none of their names"
    )
