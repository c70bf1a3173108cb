"""CSV files of stops or of travel times, as spreadsheets save them."""

import codecs
import csv
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.text import FilePath, blaming, read_text
from nnopt.problems.labels import Labels
from nnopt.problems.stops import (
    NEEDED_COLUMNS,
    has_coordinates,
    name_columns,
    name_fault,
    names_of,
    stops_of,
)
from nnopt.problems.tables import Table, is_number
from nnopt.problems.travel_times import join_by_name, matrix_of, name_key
from nnopt.problems.tsp import TSP, Layout
from nnopt.problems.tsp_checks import known_rule

MAX_CELLS = 12_000_000
_DELIMITERS = "\t;|,"  # the comma comes last, since it is also a decimal mark
_TITLE_ROWS = 50  # how far down a header is looked for


@dataclass(frozen=True)
class Sheet:
    """The rows of a CSV file that hold anything, before it is known which is the header."""

    rows: list[list[str]]
    lines: list[int]
    delimiter: str
    decimal: str | None

    def find_header(self, accepts: Callable[[Sequence[str]], object]) -> int | None:
        top = enumerate(self.rows[:_TITLE_ROWS])
        return next((index for index, row in top if accepts(row)), None)

    def table(self, header: int, whole_rows: bool = False) -> Table:
        """The rows under a header. What stands above it must be a title, not data."""
        headings = self.rows[header]
        rows, lines = self.rows[header + 1 :], self.lines[header + 1 :]
        if not rows:
            raise InputError("there are no rows under the header", line=self.lines[header])
        for row, line in zip(self.rows[:header], self.lines, strict=False):
            if sum(map(is_number, row)) > 1 and len(_trimmed(row)) >= len(_trimmed(headings)):
                raise InputError("this row stands above the header; move it below", line=line)
        width = len(_trimmed(headings) if whole_rows else headings)
        for row, line in zip(rows, lines, strict=True):
            if len(row) != width and (
                len(_trimmed(row)) > width or (whole_rows and len(row) < width)
            ):
                hint = f"; put quotes around a cell that holds {self.delimiter!r}"
                cause = f"the row has {len(row)} cells, but the header has {width}"
                raise InputError(cause + hint * (len(row) > width), line=line)
        columns: list[Any] = list(itertools.zip_longest(*rows, fillvalue=""))[:width]
        columns += [("",) * len(rows)] * (width - len(columns))
        return Table(headings[:width], columns, lines, self.delimiter, self.decimal)


def sheet_of(text: str, decimal: str | None = None) -> Sheet:
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if stray := re.search("[\udc80-\udcff]", text):
        line = text.count("\n", 0, stray.start()) + 1
        raise InputError("this is not UTF-8 text; save it as CSV UTF-8", line=line)
    if declared := re.match(r'(?i)"?sep=(.)"?\n', text):  # Excel's own way to say it
        text, delimiter = text[declared.end() - 1 :], declared[1]
    else:
        delimiter = _delimiter(text)
    if delimiter not in _DELIMITERS:
        raise InputError(f"cells cannot be separated by {delimiter!r}", line=1)
    if text.count(delimiter) + text.count("\n") > MAX_CELLS:
        raise InputError(f"the table has more than the limit of {MAX_CELLS:,} cells")
    rows, lines = [], []
    for line, row in _rows(text, delimiter):
        rows.append(row)
        lines.append(line)
    margin = min((_leading_blanks(row) for row in rows if row[0].strip() == ""), default=0)
    if margin and not any(row[0].strip() for row in rows):  # the table begins in a later column
        rows = [row[margin:] for row in rows]
    return Sheet(rows, lines, delimiter, decimal)


def _leading_blanks(row: Sequence[str]) -> int:
    return next(index for index, cell in enumerate(row) if cell.strip())


def _trimmed(row: Sequence[str]) -> Sequence[str]:
    return row[: len(row) - _leading_blanks(row[::-1])]


def _rows(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"a quote is out of place or not closed ({error})", line=line
            ) from None


def _delimiter(text: str) -> str:
    """The one that reveals a header of coordinates, or else that splits most of the top rows."""
    head = text[: 1 << 18]
    tops = {
        delimiter: [row for _, row in itertools.islice(_rows(head, delimiter, False), _TITLE_ROWS)]
        for delimiter in _DELIMITERS
    }
    headers = [
        (sum(len(below) == len(row) for below in rows[index:]), -rank, delimiter)
        for rank, (delimiter, rows) in enumerate(tops.items())
        for index, row in enumerate(rows)
        if _is_stops_header(row)
    ]
    if headers:
        return max(headers)[2]
    splitting = (d for d, rows in tops.items() if 2 * sum(len(r) > 1 for r in rows) > len(rows))
    return next(splitting, ",")


def _is_stops_header(row: Sequence[str]) -> bool:
    return len(row) < 1000 and has_coordinates(row)


def parse_table(
    text: str,
    path: FilePath,
    *,
    metric: str | None = None,
    matrix: FilePath | None = None,
    decimal: str | None = None,
) -> TSP:
    """Stops with coordinates, stops with the travel times in `matrix`, or such times alone."""
    sheet = sheet_of(text, decimal)
    rule = None if metric is None else known_rule(metric)
    header = _stops_header(sheet)
    if matrix is not None and rule is not None:
        raise InputError("a matrix gives the distances, so there is no metric to choose")
    if matrix is not None:
        problem = _stops_with_matrix(sheet, header, matrix)
    elif header is None or rule is None and _heads_matrix(sheet, header) == 1:  # noqa: RUF021
        problem = _matrix_problem(sheet, f"expected {NEEDED_COLUMNS}, or a labelled matrix")
        if rule is not None:
            raise InputError("a matrix gives the distances, so there is no metric to choose")
    else:
        points, geographic, table = stops_of(sheet.table(header), rule)
        labels = names_of(table) or range(1, len(table) + 1)
        rule = rule or ("haversine" if geographic else "euclidean")
        problem = replace(TSP.from_points(points, rule, labels=labels), source=table)
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            marked = file.read(3) == codecs.BOM_UTF8
        problem.source = replace(problem.source, byte_order_mark=marked)
    return problem


def _stops_header(sheet: Sheet) -> int | None:
    """The last such row before any numbers, since a title may also speak of x and y."""
    header = sheet.find_header(_is_stops_header)
    if header is not None:
        for index, row in enumerate(sheet.rows[header:_TITLE_ROWS], header):
            if any(map(is_number, row)) and index > header:
                break
            header = index if _is_stops_header(row) else header
    return header


def _heads_matrix(sheet: Sheet, header: int) -> float:
    """The share of names that a row has in common with the first column below it."""
    across = {name_key(cell) for cell in _trimmed(sheet.rows[header])[1:]}
    if len(sheet.rows) - header > 4 * (len(across) + 1):
        return 0.0
    down = {name_key(row[0]) for row in sheet.rows[header + 1 :]}
    return len(across & down) / max(len(across | down), 1)


def _matrix_problem(sheet: Sheet, expectation: str) -> TSP:
    shares = [_heads_matrix(sheet, index) for index in range(min(len(sheet.rows), _TITLE_ROWS))]
    bare = _bare_matrix(sheet) if max(shares, default=0) < 1 else None
    origins: Sequence[Any]
    if bare is not None:
        table, origins = bare
    elif max(shares, default=0) >= 1 / 3:
        table = sheet.table(shares.index(max(shares)), whole_rows=True)
        origins = table.cells(0)
        table = replace(table, header=table.header[1:], columns=table.columns[1:])
    else:
        found = str(sheet.rows[0][:8])[1:-1][:120] if sheet.rows else "no cells"
        raise InputError(f"{expectation}; the first row has {found}")
    distances, decimal = matrix_of(table, origins)
    for row, column in np.argwhere(distances < 0)[:1]:
        cause = f"the distance to {origins[column]!r} is negative"
        raise table.error(f"{cause}; leave the cell empty to forbid the edge", row)
    names = replace(table, header=["stop"], columns=[origins], decimal=decimal)
    return replace(TSP.from_matrix(distances, labels=origins), source=names)


def _bare_matrix(sheet: Sheet) -> tuple[Table, Sequence[Any]] | None:
    """A square without row names, known by its zero or empty diagonal. It may have a header."""
    size = len(sheet.rows[-1]) if sheet.rows else 0
    top = len(sheet.rows) - size
    if size < 2 or top not in (0, 1) or any(len(row) != size for row in sheet.rows):
        return None
    if any(row[index].strip(" 0.,") for index, row in enumerate(sheet.rows[top:])):
        return None
    origins = [cell.strip() for cell in sheet.rows[0]] if top else range(1, size + 1)
    headed = replace(
        sheet, rows=[list(map(str, origins)), *sheet.rows[top:]], lines=[0, *sheet.lines[top:]]
    )
    return headed.table(0), origins


def _stops_with_matrix(sheet: Sheet, header: int | None, path: FilePath) -> TSP:
    text = read_text(path)
    with blaming(path):
        expectation = "expected a matrix with the same names across the top and down the side"
        times = _matrix_problem(sheet_of(text, sheet.decimal), expectation)
    offered = {name_key(name) for name in times.labels.names}
    layout = None
    if header is not None:
        stops = stops_of(sheet.table(header))
        table, layout = stops.table, Layout(stops.points, stops.geographic)
    else:
        header = sheet.find_header(lambda row: offered.intersection(map(name_key, row)))
        if not header:
            raise InputError("expected a header, and under it the names that the matrix uses")
        table = sheet.table(header - 1)
    columns = dict.fromkeys([*name_columns(table.header), *range(len(table.header))])
    names = max(map(table.cells, columns), key=lambda c: len(offered & set(map(name_key, c))))
    if fault := name_fault(table, names):
        raise fault
    order = join_by_name(names, times.labels.names, "the stops", f"the matrix {path}")
    problem = times.reordered(np.array(order))
    return replace(problem, labels=Labels(names), layout=layout, source=table)
