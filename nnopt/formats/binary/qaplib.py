"""QAPLIB's problems: n, then the matrix of flows and that of distances."""

import re

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.text import Block, FilePath
from nnopt.problems.qap import QAP, check_facilities

_LONGEST_HEADER = 3  # numbers: the size, the optimum or a bound, and the best known cost


def parse_qaplib(text: str, path: FilePath) -> QAP:
    """Facilities and locations are numbered from 1. Known costs may follow n on its line."""
    block = numbers_of(text, path)
    line, header = next(block.lines(), (None, []))
    if not header or not re.fullmatch(r"[0-9]{1,15}", header[0]):
        raise InputError("expected the number of facilities", path, line)
    size = int(header[0])
    check_facilities(size)
    numbers, wanted = block.numbers(), 2 * size * size
    # A longer first line, or one that could hold n and a whole row, may begin the flows.
    could_be_row = len(header) - 1 in (size, wanted) and len(numbers) == 1 + wanted
    skipped = 1 if len(header) > _LONGEST_HEADER or could_be_row else len(header)
    entries = numbers[skipped:]
    if len(entries) != wanted:
        raise InputError(
            f"expected two {size} x {size} matrices, {wanted:,} numbers, but found {len(entries):,}"
        )
    whole = (entries == np.floor(entries)).all() and abs(entries).max() < 2**53
    flow, distance = entries.astype(np.int64 if whole else float).reshape(2, size, size)
    problem = QAP(flow, distance, facilities=range(1, size + 1), locations=range(1, size + 1))
    unused = "; the costs in the header are not used" if skipped > 1 else ""
    problem.reading = f"QAPLIB: the flows, then the distances{unused}"
    return problem


def numbers_of(text: str, path: FilePath) -> Block:
    """The numbers of a problem or a .sln file, some of which have commas or # comments."""
    return Block(re.sub("[,;]", " ", re.sub("#.*", "", text)), path)
