"""A workbook's merged cells: one heading over several rows, or one value for several stops."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nnopt.tables.table import is_number

_TALLEST_HEADER = 3  # rows; a taller range beside the header is a label in the margin


class Merge(NamedTuple):
    """Cells that show one value, which the rows hold in the first of them only."""

    top: int  # the workbook's own numbers of the first and the last row
    bottom: int
    columns: range
    text: str

    def rows(self, lines: Sequence[int]) -> range:
        """Which of these rising row numbers it covers."""
        return range(bisect_left(lines, self.top), bisect_right(lines, self.bottom))


def header_rows(
    merges: Sequence[Merge], rows: Sequence[Sequence[str]], lines: Sequence[int], header: int
) -> range:
    """The rows of a header: `header`, and those that its cells are merged with."""
    spans = [span for merge in merges if header in (span := merge.rows(lines))]
    spans = [span for span in spans if len(span) <= _TALLEST_HEADER]
    first = min((span.start for span in spans), default=header)
    end = max((span.stop for span in spans), default=header + 1)
    data = (row for row in range(header + 1, end) if any(map(is_number, rows[row])))
    return range(first, next(data, end))


def joined_headings(
    merges: Sequence[Merge], rows: Sequence[Sequence[str]], lines: Sequence[int]
) -> list[str]:
    """The rows of a header as one: `Window`, merged over `from` and `to`, begins both headings."""
    cells = [list(row) for row in rows]
    for merge in merges:
        for row in merge.rows(lines)[:1]:
            for column in merge.columns:
                if any(below[column].strip() for below in rows[row + 1 :]):
                    cells[row][column] = merge.text
    return [" ".join(filter(None, map(str.strip, parts))) for parts in zip(*cells, strict=True)]


def covered(
    merges: Sequence[Merge], rows: Sequence[Sequence[str]], lines: Sequence[int], first: int
) -> Iterator[tuple[Merge, range, list[int]]]:
    """Each merge among the data, which begins at row `first`, with its rows and columns.

    A column with nothing of its own only widens its neighbour, and a cell that is alone in its
    row is a note.
    """
    if not merges:
        return
    in_use = {c for row in rows[max(first - 1, 0) :] for c, cell in enumerate(row) if cell.strip()}
    for merge in merges:
        span = merge.rows(lines)
        if not span or span.start < first:
            continue
        if len(span) > 1 or "".join(rows[span.start]).strip() != merge.text.strip():
            yield merge, span, sorted(in_use.intersection(merge.columns) | {merge.columns[0]})
