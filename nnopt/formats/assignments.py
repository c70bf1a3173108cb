"""Solutions that give each variable a value, or each facility a location."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.binary.qaplib import numbers_of
from nnopt.formats.models.solutions import parse_named_values
from nnopt.formats.solution_file import (
    SolutionFile,
    Stated,
    by_labels,
    is_cost,
    positions_by_name,
)
from nnopt.formats.text import Block, quoted
from nnopt.problems.base import Problem, Solution
from nnopt.problems.qap import QAP
from nnopt.tables.labels import join_by_name, name_key
from nnopt.tables.table import Table

_VALUES = ["variable", "value"]
_LOCATIONS = ["facility", "location"]

Columns = tuple[list[str], list[Sequence[Any]]]  # a header, and the columns under it


def value_columns(problem: Problem, solution: Solution) -> Columns:
    """Each variable beside its value."""
    return _VALUES, [problem.variable_names(), solution.tolist()]


def location_columns(problem: QAP, solution: Solution) -> Columns:
    """Each facility beside its location."""
    return _LOCATIONS, [problem.facilities, list(problem.labeled(solution).values())]


def sln_text(problem: QAP, solution: Solution) -> str:
    """QAPLIB's .sln: the size, the cost, and each facility's location from 1."""
    places = " ".join(map(str, (solution + 1).tolist()))
    return f"{problem.size} {problem.objective(solution)}\n{places}\n"


def parse_values(file: SolutionFile, problem: Problem) -> Stated:
    """JSON, rows of `variable,value`, a MIP solver's .sol, or a bare list of values."""
    if file.is_json:
        return _parse_json(file, problem)
    if file.suffix != ".xlsx" and (stated := parse_named_values(file, problem)):
        return stated
    if not _is_table(file, _VALUES):
        block = Block(re.sub("[,;]", " ", file.text), file.path)
        return Stated(problem.as_solution(block.whole(block.numbers(), "a value")))
    table, order = _joined_table(file, _VALUES, problem)
    numbers = table.numbers([1])[0][:, 0]
    wrong = (numbers != np.floor(numbers)) | ~(abs(numbers) < 2**53)
    if wrong.any():
        raise table.error("the value must be a whole number", int(wrong.argmax()))
    return Stated(problem.as_solution(numbers[order].astype(np.int64)))


def parse_locations(file: SolutionFile, problem: QAP) -> Stated:
    """JSON, rows of `facility,location`, a .sln file, or a bare list of locations."""
    if file.is_json:
        return _parse_json(file, problem)
    if not _is_table(file, _LOCATIONS):
        return _parse_sln(file, problem)
    table, order = _joined_table(file, _LOCATIONS, problem)
    positions, names = positions_by_name(problem.locations), table.cells(1)
    for row, name in enumerate(names):
        if name_key(name) not in positions:
            raise table.error(f"there is no location {quoted(name)}", row)
    return Stated(np.array([positions[name_key(name)] for name in names], np.int64)[order])


def _parse_json(file: SolutionFile, problem: Problem) -> Stated:
    """The entries under "solution", which must agree with the names under "labeled"."""
    entries, cost = file.json_solution()
    if isinstance(file.json, list):
        return Stated(problem.as_solution(entries))
    # An array is never taken for names.
    is_whole = all(type(entry) is int for entry in entries)
    solution = problem.as_solution(np.array(entries) if is_whole else entries)
    by_name = solution
    if isinstance(labeled := file.json.get("labeled"), dict):
        with contextlib.suppress(InputError):  # the problem has other names
            by_name = problem.as_solution(labeled)
    return Stated(by_labels(file, solution, by_name), cost)


def _is_table(file: SolutionFile, header: list[str]) -> bool:
    heading = rf'(?im)(^|[,;\t])[ "]*{header[0]}\b'
    return file.suffix == ".xlsx" or re.search(heading, file.text) is not None


def _joined_table(
    file: SolutionFile, header: list[str], problem: Problem
) -> tuple[Table, list[int]]:
    """The two columns of `header`, and the row in them of each of the problem's variables.

    The second may have another heading if it stands right of the first.
    """

    def columns(row: Sequence[str]) -> list[int]:
        found = {cell.strip().lower(): column for column, cell in enumerate(row)}
        first = found.get(header[0], len(row))
        pair = [first, found.get(header[1], first + 1)]
        return pair if max(pair) < len(row) else []

    table = file.table(columns)
    if table is None:
        raise InputError(f"expected the columns {' and '.join(header)}")
    table = replace(table, header=header, columns=[table.columns[c] for c in columns(table.header)])
    names = problem.variable_names()
    known = positions_by_name(names)
    offered = [
        names[known[key]] if (key := name_key(cell)) in known else cell for cell in table.cells(0)
    ]
    return table, join_by_name(names, offered, "the problem", "the file")


def _parse_sln(file: SolutionFile, problem: QAP) -> Stated:
    """Numbers count from 1, unless one of them is 0.

    Some of QAPLIB's files list each location's facility instead. Only their cost tells them.
    """
    block, size, cost = numbers_of(file.text, file.path), problem.size, None
    numbers = block.numbers()
    if len(numbers) == size + 2 and numbers[0] == size:
        cost, numbers = float(numbers[1]), numbers[2:]
    if len(numbers) != size:
        raise InputError(
            f"expected {size:,} locations, alone or after the size {size} and a cost, "
            f"but found {len(numbers):,} numbers"
        )
    places = block.whole(numbers, "a location")
    first = 0 if 0 in places else 1
    outside = places[(places < first) | (places >= first + size)]
    if len(outside):
        raise InputError(f"locations go from {first} to {first + size - 1}, not {outside[0]}")
    places -= first
    if cost is not None and not problem.violations(places):
        for reading in places, np.argsort(places):
            if is_cost(cost, problem.objective(reading)):
                return Stated(reading, cost)
    return Stated(places, cost)
