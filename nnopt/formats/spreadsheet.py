"""CSV files of stops or of travel times, as spreadsheets save them."""

import codecs
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.sheet import TITLE_ROWS, Sheet, is_stops_header, sheet_of, trimmed
from nnopt.formats.text import FilePath, blaming, read_text
from nnopt.problems.tsp import TSP, Layout
from nnopt.problems.tsp_checks import known_rule
from nnopt.tables.labels import Labels, join_by_name, name_key
from nnopt.tables.stops import (
    NEEDED_COLUMNS,
    name_columns,
    name_fault,
    names_of,
    stops_of,
)
from nnopt.tables.table import Table, is_number
from nnopt.tables.travel_times import matrix_of

_MOSTLY = 0.5  # the share of names in common that marks a matrix, though one with a mismatch
_NEEDED_NAMES = "a matrix with the same names in its first row and its first column"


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
    if matrix is not None:
        problem = _stops_with_matrix(sheet, header, matrix)
    elif header is None or _heads_matrix(sheet, header) >= _MOSTLY:
        problem = _matrix_problem(sheet, f"expected {NEEDED_COLUMNS}, or {_NEEDED_NAMES}")
    else:
        points, geographic, table = stops_of(sheet.table(header), rule)
        labels = names_of(table) or range(1, len(table) + 1)
        rule = rule or ("haversine" if geographic else "euclidean")
        problem = replace(TSP.from_points(points, rule, labels=labels), source=table)
    if metric is not None and problem.points is None:
        raise InputError("a matrix gives the distances, so there is no metric to choose")
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            marked = file.read(3) == codecs.BOM_UTF8
        problem.source = replace(problem.source, byte_order_mark=marked)
    return problem


def _stops_header(sheet: Sheet) -> int | None:
    """The last such row before any numbers, since a title may also speak of x and y."""
    header = sheet.find_header(is_stops_header)
    if header is not None:
        for index, row in enumerate(sheet.rows[header:TITLE_ROWS], header):
            if any(map(is_number, row)) and index > header:
                break
            header = index if is_stops_header(row) else header
    return header


def _heads_matrix(sheet: Sheet, header: int) -> float:
    """The share of names that a row has in common with the first column below it."""
    across = {name_key(cell).casefold() for cell in trimmed(sheet.rows[header])[1:]}
    if len(sheet.rows) - header > 4 * (len(across) + 1):
        return 0.0
    down = {name_key(row[0]).casefold() for row in sheet.rows[header + 1 :]}
    return len(across & down) / max(len(across | down), 1)


def _matrix_problem(sheet: Sheet, expectation: str) -> TSP:
    widths = [len(trimmed(row)) for row in sheet.rows[:TITLE_ROWS]]
    # Titles are narrower than the matrix, so its header is at the latest the first full row.
    candidates = widths.index(max(widths)) + 1 if widths else 0
    shares = [_heads_matrix(sheet, index) for index in range(candidates)]
    bare = _bare_matrix(sheet)
    origins: Sequence[Any]
    if bare is not None and max(shares) == 1:
        raise InputError(
            "the first row and column may be names or distances; "
            "empty the top left cell if they are names, or else add names"
        )
    if bare is not None:
        table, origins = bare
    elif max(shares, default=0) >= _MOSTLY:
        table = sheet.matrix(shares.index(max(shares)), named=True)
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
    if not sheet.rows[0][0].strip():  # the corner above a column of names
        return None
    origins = [cell.strip() for cell in sheet.rows[0]] if top else range(1, size + 1)
    headed = replace(
        sheet, rows=[tuple(map(str, origins)), *sheet.rows[top:]], lines=[0, *sheet.lines[top:]]
    )
    return headed.matrix(0, named=False), origins


def _stops_with_matrix(sheet: Sheet, header: int | None, path: FilePath) -> TSP:
    text = read_text(path)
    with blaming(path):
        times = _matrix_problem(sheet_of(text, sheet.decimal), f"expected {_NEEDED_NAMES}")
    offered = {name_key(name).casefold() for name in times.labels.names}

    def matches(cells: Sequence[Any]) -> int:
        return len(offered & {name_key(cell).casefold() for cell in cells})

    layout = None
    if header is not None:
        stops = stops_of(sheet.table(header))
        table, layout = stops.table, Layout(stops.points, stops.geographic)
    else:
        header = sheet.find_header(matches)
        if not header:
            raise InputError("expected a header, and under it the names that the matrix uses")
        table = sheet.table(header - 1)
    columns = dict.fromkeys([*name_columns(table.header), *range(len(table.header))])
    names = max(map(table.cells, columns), key=matches)
    if fault := name_fault(table, names):
        raise fault
    order = join_by_name(names, times.labels.names, "the stops", f"the matrix {path}")
    problem = times.reordered(np.array(order))
    return replace(problem, labels=Labels(names), layout=layout, source=table)
