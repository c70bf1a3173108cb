"""The places where a sheet's data may begin, and the layouts that they may have."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from nnopt.tables.borders import Border, bordered_distances, wide_border
from nnopt.tables.coordinates import is_point, point_columns
from nnopt.tables.headings import (
    WIDEST_STOPS,
    axis_columns,
    has_coordinates,
    leg_columns,
    name_columns,
    words,
)
from nnopt.tables.legs import legs_of
from nnopt.tables.matrix import Distances
from nnopt.tables.names import counts, key
from nnopt.tables.options import Options
from nnopt.tables.sheet import TITLE_ROWS, Row, Sheet, made_up_headings, trimmed
from nnopt.tables.squares import (
    Square,
    is_distance,
    square_by_names,
    square_distances,
    squares_by_shape,
)
from nnopt.tables.table import Table, is_number


class Reading(NamedTuple):
    """One way to understand a sheet."""

    sheet: Sheet
    layout: str
    first: int  # the first row of data
    headed: bool  # the row above it is a header
    name_column: int | None = None  # of a matrix
    border: Border | None = None  # of a matrix with several rows of labels

    @property
    def has_words(self) -> bool:
        """Whether there is a header that does more than count the columns."""
        return self.headed and not _is_numbered_header(self.sheet.rows[self.first - 1])

    def table(self) -> Table:
        """The data as columns."""
        if self.headed:
            return self.sheet.table(self.first - 1)
        rows, lines, first = self.sheet.rows, self.sheet.lines, self.first
        is_adjacent = first and lines[first - 1] + 1 == lines[first] and self.layout == "stops"
        is_lone_name = len(trimmed(rows[first - 1])) == 1 < len(rows[first - 1])
        if is_adjacent and is_lone_name and not _is_data(rows[first][0]):
            cause = "this may be a title, or a stop that lacks its numbers"
            raise self.sheet.error(f"{cause}; put an empty row under a title", first - 1)
        width = max(len(trimmed(row)) for row in rows[first : first + TITLE_ROWS])
        return self.sheet.table_from(first, made_up_headings(width))

    def distances(self, options: Options, partial: bool = False) -> Distances:
        """What a matrix or a list of legs says. For `partial`, see `matrix_of`."""
        if self.layout == "legs":
            return legs_of(self.table(), options)
        if self.border is not None:
            return bordered_distances(self.sheet, self.border, options, partial)
        square = Square(self.first, self.headed, self.name_column)
        return square_distances(self.sheet, square, options, partial)


def by_headings(sheet: Sheet, options: Options) -> Iterator[Reading]:
    """The readings that a header announces: names across and down, coordinates, or from and to."""
    if options.layout in (None, "matrix") and (border := wide_border(sheet)):
        yield Reading(sheet, "matrix", border.first, True, border=border)
        if not border.is_sure:
            yield from (bare for bare in by_shape(sheet, options) if not bare.headed)
        return
    square, is_sure = square_by_names(sheet, options)
    row_names: set[str] = set()
    if square is not None and is_sure:
        yield Reading(sheet, "matrix", *square)
        column = square.name_column or 0
        row_names = {key(row[column]) for row in sheet.rows[square.first :] if row[column:]}
    stops = _last_header(sheet, lambda index: _heads_stops(sheet, index, options, row_names))
    legs = _last_header(sheet, lambda index: _heads_legs(sheet.rows[index], options))
    reading = None if stops is None else Reading(sheet, "stops", stops + 1, True)
    if legs is not None and not row_names:
        # Stops may have a time window from and to, but only legs have two places in a row.
        places = max(len(axis_columns(axis, sheet.rows[legs])) for axis in ("latitude", "x"))
        if options.layout == "legs" or (options.layout is None and (stops != legs or places > 1)):
            reading = Reading(sheet, "legs", legs + 1, True)
    if reading is None:
        return
    yield reading
    # The headings may as well name the columns of a matrix, though hardly x, y and z alone.
    rows = len(sheet.rows) - reading.first
    is_plain = has_coordinates([c for c in sheet.rows[reading.first - 1] if len(c.split()) == 1])
    if not row_names and rows > (3 if is_plain else 2):
        squares = squares_by_shape(sheet, reading.first, options)
        yield from (Reading(sheet, "matrix", *square) for square in squares)


def _heads_stops(sheet: Sheet, index: int, options: Options, row_names: set[str]) -> bool:
    """Whether a row names coordinates. In a matrix or a leg, Long Beach and Lat Yao do not."""
    if len(sheet.rows[index]) >= WIDEST_STOPS:
        return False
    header = ["" if key(cell) in row_names else cell for cell in sheet.rows[index]]
    wanted = {key(name) for name in options.coordinate_list if not str(name).strip().isdigit()}
    if wanted:
        return wanted <= set(map(key, header))
    below = sheet.rows[index + 1] if index + 1 < len(sheet.rows) else ()
    if len(header) == 3 and header[2].strip() and is_distance(header[2]):
        return False
    return has_coordinates(header) or bool(point_columns(header, below))


def _heads_legs(row: Row, options: Options) -> bool:
    """Whether a row names the ends of legs. After a stop's name, from and to are its hours."""
    ends = leg_columns(row) if len(trimmed(row)) > 2 and not is_distance(row[2]) else None
    if ends is None:
        return False
    is_named = 0 in name_columns(row) and 0 not in ends and "id" not in words(row[0])
    return options.layout == "legs" or not is_named


def _last_header(sheet: Sheet, accepts: Callable[[int], object]) -> int | None:
    """The last accepted row before any numbers, since a title may also speak of x and y."""
    header = None
    for index, row in enumerate(sheet.rows[:TITLE_ROWS]):
        if header is not None and any(map(_is_data, row)):
            break
        header = index if accepts(index) else header
    return header


def by_shape(sheet: Sheet, options: Options) -> Iterator[Reading]:
    """The readings that the cells themselves allow, or that the option `layout` asks for."""
    named, _ = square_by_names(sheet, options)
    first = _first_data(sheet)
    shaped = [] if first is None else squares_by_shape(sheet, first, options)
    squares = [named, *(other for other in shaped if not other.headed)] if named else list(shaped)
    yield from (Reading(sheet, "matrix", *square) for square in squares)
    if first is None or (options.layout is None and any(square.headed for square in squares)):
        return
    for start, headed in _starts(sheet, first, options, bool(squares)):
        rows, stops = sheet.rows[start:], Reading(sheet, "stops", start, headed)
        if not rows:
            continue
        is_legs, is_numeric = _are_legs(rows), is_number(rows[0][0])
        if options.layout == "legs" or (is_legs and not (is_numeric and squares)):
            yield Reading(sheet, "legs", start, headed)
        # Three columns of numbers may be legs, but only the user can tell them from coordinates.
        is_doubtful = is_legs and is_numeric and not squares
        is_plain = not stops.has_words and _are_points(rows, bool(squares))
        if options.layout == "stops" or is_plain or is_doubtful:
            yield stops


def _starts(sheet: Sheet, first: int, options: Options, is_square: bool) -> list[tuple[int, bool]]:
    """Where rows of stops or legs may begin, and whether a header then stands above them."""
    row = sheet.rows[first]
    above = trimmed(sheet.rows[first - 1]) if first else ()
    if len(above) >= min(len(trimmed(row)), 2) and options.header is not False:
        return [(first, True)]
    if options.header or (_is_numbered_header(row) and (options.layout or not is_square)):
        return [(first + 1, True), (first, False)] if row[0].strip() else [(first + 1, True)]
    return [(first, False)]


def _is_data(cell: str) -> bool:
    return is_number(cell) or is_point(cell)


def _first_data(sheet: Sheet) -> int | None:
    """The first row with a number in it, but for a line that only counts the rows below it."""
    for index, row in enumerate(sheet.rows[:TITLE_ROWS]):
        below = len(sheet.rows) - index - 1
        if below and [cell.strip() for cell in trimmed(row)] == [str(below)]:
            continue
        is_leg = len(row) == 3 and row[0] == row[1]  # from a stop to itself, at no stated cost
        if any(map(_is_data, row)) or all(map(is_distance, row)) or is_leg:
            return index
    return None


def _is_numbered_header(row: Row) -> bool:
    """Whether a row is the `0,1` or `,0,1` that pandas writes above columns without names."""
    cells = trimmed(row if row[0].strip() else row[1:])
    return len(cells) > 1 and counts(cells, [0])


def _are_points(rows: Sequence[Row], is_square: bool) -> bool:
    """Whether rows without headings have just one pair of coordinates, perhaps after a count."""
    if is_square and len(rows) > 3:
        return False
    top = rows[:TITLE_ROWS]
    numbers = max(sum(map(is_number, row)) for row in top)
    if numbers == 3 and counts([row[0] for row in top]):
        return not is_square or list(trimmed(rows[0])) != [row[0] for row in rows]
    is_wider = is_square and len(rows) > 2
    return (numbers == 2 and not is_wider) or any(map(is_point, rows[0]))


def _are_legs(rows: Sequence[Row]) -> bool:
    """Whether each row has two names and a number, and the names recur as those of a tour must."""
    top = [trimmed(row) for row in rows[:TITLE_ROWS]]
    if max(map(len, top)) != 3 or not any(row[2:] and is_number(row[2]) for row in top):
        return False
    if not {row[0].strip() for row in rows} & {row[1].strip() for row in rows if row[1:]}:
        return False
    mentions = Counter(cell.strip() for row in rows for cell in row[:2])
    return 2 * sum(count > 1 for count in mentions.values()) > len(mentions)
