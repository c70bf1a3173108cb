"""QUBOs in qbsolv's format: `p qubo 0 n diagonal others`, then lines `i j value`, from 0."""

import re

from nnopt.errors import InputError
from nnopt.formats.text import Block, FilePath
from nnopt.formats.triples import read_triples
from nnopt.problems.coefficients import check_size, from_entries
from nnopt.problems.qubo import QUBO

_HEADER = re.compile(r"p[ \t]+qubo[ \t]+\S+" + r"[ \t]+(\d{1,15})" * 3 + r"\s*", re.IGNORECASE)


def parse_qbsolv(text: str, path: FilePath, *, maximize: bool = False) -> QUBO:
    """Each line counts once. The file does not say its sense: qbsolv minimises by default."""
    text = re.sub(r"(?m)^[ \t]*[cC#].*", "", text)
    first = re.search(r"\S.*", text)
    if first is None:
        raise InputError("the file holds only comments", path)
    line = text.count("\n", 0, first.start()) + 1
    header = _HEADER.fullmatch(first[0])
    if header is None:
        raise InputError("expected the header `p qubo 0 variables diagonal others`", path, line)
    size, diagonal, others = map(int, header.groups())
    check_size(size)
    block = Block(text[first.end() :], path, line)
    entries = read_triples(block, diagonal + others, range(size), "variable")
    return QUBO(from_entries(size, *entries), maximize=maximize)
