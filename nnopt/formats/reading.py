"""`read`: any supported file as a problem."""

import inspect
import os
import pkgutil
import re
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.formats.text import FilePath, blaming, read_text, stem_of, suffix_of
from nnopt.problems.base import Problem


class Format(NamedTuple):
    parser: str  # `parse(text, path, *, options)` in this package, imported when first needed
    suffixes: tuple[str, ...]
    signature: str | None = None  # found near the top of a file whose suffix says nothing


# Signatures are tried in this order.
FORMATS = {
    "tsplib": Format(
        "tsplib:parse_tsplib",
        (".tsp", ".atsp", ".tour"),
        r"^[ \t]*(DIMENSION|EDGE_WEIGHT_TYPE|NODE_COORD_SECTION)\b",
    ),
    "qbsolv": Format("qbsolv:parse_qbsolv", (".qubo",), r"^[ \t]*p[ \t]+qubo\b"),
    "gset": Format(
        "gset:parse_gset", (".gset",), r"\A\s*\d+[ \t]+\d+\s*\n\s*\d+([ \t]+\S+){2}\s*$"
    ),
    "dimacs": Format(
        "dimacs:parse_dimacs", (".clq", ".col", ".mis"), r"^[ \t]*p[ \t]+(edges?|col|clq)[ \t]+\d"
    ),
    "clique": Format("dimacs:parse_clique", ()),
    "independent-set": Format("dimacs:parse_independent_set", ()),
    "coloring": Format("dimacs:parse_coloring", ()),
    "qaplib": Format(  # its usual suffix, .dat, may hold anything
        "qaplib:parse_qaplib",
        (".qap",),
        r"\A\s*(#.*\n\s*)*\d+([ \t]*[,;]*[ \t]*\n\s*-?\d+[ \t,;]|( +\d+)*\s+\d+( +\d+){3})",
    ),
    "csv": Format("spreadsheet:parse_table", (".csv", ".tsv"), r"[,;\t]"),
}
_HEAD = 1 << 16


def read(path: FilePath, format: str | None = None, **options: Any) -> Problem:
    """Read a problem from a file, which may be gzipped.

    Args:
        format: a key of `FORMATS`. By default the suffix decides, or else the content.
        options: what that format takes, such as `maximize=True` for a QUBO, or `matrix=path`
            for the travel times between the stops of a CSV file.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file, not {type(path).__name__}")
    if format is not None and str(format).lower() not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    text = read_text(path)
    format = format.lower() if format else _guess_format(path, text[:_HEAD])
    parse = pkgutil.resolve_name(f"nnopt.formats.{FORMATS[format].parser}")
    parameters = inspect.signature(parse).parameters
    for option in options:
        if option not in parameters or parameters[option].kind != inspect.Parameter.KEYWORD_ONLY:
            raise InputError(f"the option {option!r} does not apply to a {format} file", path)
    with blaming(path):
        problem = parse(text, path, **options)
    problem.name = stem_of(path)
    return problem


def _guess_format(path: FilePath, head: str) -> str:
    for name, format in FORMATS.items():
        if suffix_of(path) in format.suffixes:
            return name
    for name, format in FORMATS.items():
        if format.signature and re.search(format.signature, head, re.IGNORECASE | re.MULTILINE):
            return name
    raise InputError(f"cannot tell the format; name one of {', '.join(FORMATS)}", path)
