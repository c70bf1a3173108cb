"""QUBOs as Biq Mac and OR-Library give them: `n m`, then one triangle of a symmetric Q, from 1."""

import re

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.formats.binary.gset import as_max_cut
from nnopt.formats.binary.triples import Triples, first_line, read_counted, without_comments
from nnopt.formats.text import Block, FilePath, suffix_of
from nnopt.problems.coefficients import from_entries
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.qubo import QUBO
from nnopt.tables.options import option, undecided

_SIZE_LINE = re.compile(r"\n[ \t]*\d+[ \t]+\d+[ \t]*(?=\n|$)")


def parse_biq_mac(text: str, path: FilePath, *, maximize: bool = False) -> QUBO:
    """One problem, which Biq Mac minimises."""
    return _as_qubo(read_counted(without_comments(text, path), "variable"), maximize, "Biq Mac")


def parse_or_library(
    text: str, path: FilePath, *, instance: int | None = None, maximize: bool = True
) -> QUBO:
    """The number of problems, then each of them. OR-Library maximises. `instance` counts from 1."""
    header, body = first_line(without_comments(text, path))
    if not re.fullmatch(r"\d{1,15}", header):
        raise body.error("expected the number of problems in the file")
    starts = [found.start() for found in _SIZE_LINE.finditer(body.text)]
    if not starts or len(starts) != int(header):
        raise body.error(
            f"the header announces {int(header):,} problems, but {len(starts):,} follow"
        )
    if instance is None and len(starts) > 1:
        raise InputError(
            f"this file in OR-Library's bqp format holds {len(starts):,} QUBOs; "
            f"choose one, as with {option('instance', 1)}"
        )
    number = 1 if instance is None else whole_number("instance", instance, least=1)
    if number > len(starts):
        raise InputError(f"instance must be from 1 to {len(starts):,}, not {number:,}")
    bounds = [0, *starts[1:], len(body.text)]
    begin, end = bounds[number - 1 : number + 1]
    part = Block(body.text[begin:end], path, body.first_line + body.text.count("\n", 0, begin))
    source = f"OR-Library, problem {number} of {len(starts)}"
    return _as_qubo(read_counted(part, "variable"), maximize, source)


def parse_sparse(text: str, path: FilePath, *, maximize: bool = False) -> MaxCut | QUBO:
    """A Gset graph or a Biq Mac QUBO, which look alike.

    Only a QUBO has use for a diagonal, and Biq Mac names its QUBOs .sparse. Both signs must agree.
    """
    entries = read_counted(without_comments(text, path), "vertex")
    has_diagonal, named_so = (entries.rows == entries.columns).any(), suffix_of(path) == ".sparse"
    if has_diagonal and named_so:
        return _as_qubo(entries, maximize, "Biq Mac")
    if not (has_diagonal or named_so or maximize):
        return as_max_cut(entries)
    raise undecided(
        "these lines `i j value` may be a matrix or a graph",
        [
            ("a symmetric QUBO by one triangle", option("format", "biq-mac")),
            ("the edges of a max-cut graph", option("format", "gset")),
        ],
    )


def _as_qubo(triangle: Triples, maximize: bool, source: str) -> QUBO:
    """Each entry off the diagonal stands for its mirror image too, and so counts twice."""
    size, rows, columns, values = triangle
    low, high = np.minimum(rows, columns), np.maximum(rows, columns)
    pairs = np.sort(low * size + high)
    repeated = pairs[1:][np.diff(pairs) == 0]
    if len(repeated):
        i, j = divmod(int(repeated[0]), size)
        raise InputError(
            f"the pair {i + 1} {j + 1} occurs twice, but this format lists one triangle of Q"
        )
    q = from_entries(size, low, high, np.where(low == high, values, 2 * values))
    problem = QUBO(q, maximize=maximize, labels=range(1, size + 1))
    sense = "maximised" if maximize else "minimised"
    problem.reading = f"{source}: one triangle of a symmetric Q; x'Qx is {sense}"
    return problem
