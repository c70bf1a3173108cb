"""QAPLIB's files: .dat holds n and two matrices, and .sln holds n, a cost and a permutation."""

import re

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.routes import csv_text, inert
from nnopt.formats.sheet import sheet_of
from nnopt.formats.text import Block, FilePath, quoted, suffix_of
from nnopt.problems.base import Solution
from nnopt.problems.qap import QAP, check_facilities
from nnopt.tables.labels import join_by_name, name_key

_HEADER = ("facility", "location")


def parse_qaplib(text: str, path: FilePath) -> QAP:
    """Facilities and locations are numbered from 1. The best cost may follow n on its line."""
    block = _numbers_of(text, path)
    line, header = next(block.lines(), (None, []))
    if not header or not re.fullmatch(r"[0-9]{1,15}", header[0]):
        raise InputError("expected the number of facilities", path, line)
    size = int(header[0])
    check_facilities(size)
    numbers, wanted = block.numbers(), 2 * size * size
    entries = numbers[len(header) if len(header) == 2 and size > 1 else 1 :]
    if len(entries) != wanted:
        raise InputError(
            f"expected two {size} x {size} matrices, {wanted:,} numbers, but found {len(entries):,}"
        )
    whole = (entries == np.floor(entries)).all() and abs(entries).max() < 2**53
    flow, distance = entries.astype(np.int64 if whole else float).reshape(2, size, size)
    return QAP(flow, distance, facilities=range(1, size + 1), locations=range(1, size + 1))


def parse_assignment(text: str, path: FilePath, problem: QAP) -> Solution:
    """A .sln file, a bare list of locations, or rows of `facility,location`.

    Numbers count from 1, unless one of them is 0. A stated cost is not trusted.
    """
    if re.search(r'(?im)^\s*"?facility"?\s*[,;\t]', text):
        return _from_table(text, problem)
    block, size = _numbers_of(text, path), problem.size
    numbers = block.numbers()
    if len(numbers) == size + 2 and numbers[0] == size:
        numbers = numbers[2:]
    if len(numbers) != size:
        raise InputError(
            f"expected {size:,} locations, alone or after the size {size} and a cost, "
            f"but found {len(numbers):,} numbers"
        )
    places = block.whole(numbers, "a location")
    first = 0 if 0 in places else 1
    for place in places[(places < first) | (places >= first + size)][:1]:
        raise InputError(f"locations go from {first} to {first + size - 1}, not {place}")
    return places - first


def assignment_text(problem: QAP, solution: Solution, path: FilePath) -> str:
    """Rows of names for a .csv or .tsv file, and else QAPLIB's .sln."""
    if separator := {".csv": ",", ".tsv": "\t"}.get(suffix_of(path)):
        locations = list(problem.labeled(solution).values())
        return csv_text(_HEADER, [problem.facilities, locations], separator)
    places = " ".join(map(str, (solution + 1).tolist()))
    return f"{problem.size} {problem.objective(solution)}\n{places}\n"


def _numbers_of(text: str, path: FilePath) -> Block:
    return Block(re.sub("[,;]", " ", re.sub("#.*", "", text)), path)


def _from_table(text: str, problem: QAP) -> Solution:
    start = re.search(r'(?im)^[ \t]*"?facility\b', text)
    table = sheet_of(text[start.start() if start else 0 :]).table(0)
    if len(table.header) < len(_HEADER):
        raise InputError(f"expected the columns {' and '.join(_HEADER)}")
    names = [inert(name) for name in problem.facilities]
    order = join_by_name(names, list(map(inert, table.cells(0))), "the problem", "the file")
    index = {name_key(inert(name)): place for place, name in enumerate(problem.locations)}
    index |= {inert(name): place for place, name in enumerate(problem.locations)}
    places = []
    for cell in map(inert, table.cells(1)):
        if (place := index.get(cell, index.get(name_key(cell)))) is None:
            raise InputError(f"there is no location {quoted(cell)}")
        places.append(place)
    return np.array(places, np.int64)[order]
