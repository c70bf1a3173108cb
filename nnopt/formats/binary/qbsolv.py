"""QUBOs in qbsolv's format: `p qubo 0 n diagonal others`, then lines `i j value`, from 0."""

import re

from nnopt.errors import InputError
from nnopt.formats.binary.triples import first_line, read_triples
from nnopt.formats.text import Block, FilePath
from nnopt.problems.coefficients import from_entries
from nnopt.problems.qubo import QUBO

_HEADER = re.compile(r"p\s+qubo\s+\S+" + r"\s+(\d{1,15})" * 3, re.IGNORECASE)
_SPINS = re.compile(r"vartype\s*[=:]\s*spin", re.IGNORECASE)  # dimod says so in a comment


def parse_qbsolv(text: str, path: FilePath, *, maximize: bool = False) -> QUBO:
    """Each line counts once. The file does not say its sense: qbsolv minimises by default."""
    header, body = first_line(Block(re.sub(r"(?m)^[ \t]*[cC#].*", "", text), path))
    sizes = _HEADER.fullmatch(header)
    if sizes is None:
        raise body.error("expected the header `p qubo 0 variables diagonal others`")
    if _SPINS.search(text, 0, text.find(header)):
        raise InputError("vartype=SPIN is not supported: a qbsolv file's variables are 0 or 1")
    size, diagonal, others = map(int, sizes.groups())
    entries = read_triples(body, diagonal + others, range(size), "variable")
    problem = QUBO(from_entries(*entries), maximize=maximize)
    sense = "maximised" if maximize else "minimised"
    problem.reading = f"qbsolv: each entry of Q counts once; x'Qx is {sense}"
    return problem
