"""`read`: any supported file as a problem."""

import functools
import inspect
import os
import pkgutil
import re
from typing import Any, NamedTuple

from nnopt.errors import InputError
from nnopt.formats.sheets import workbook
from nnopt.formats.text import FilePath, blaming, read_text, stem_of, suffix_of
from nnopt.problems.base import Problem
from nnopt.tables.questions import asking_all


class Format(NamedTuple):
    parser: str  # `parse(text, path, *, options)` in this package, imported when first needed
    suffixes: tuple[str, ...]
    signature: str | None = None  # found near the top of a file whose suffix says nothing
    binary: bool = False  # the parser opens the file itself, and its `text` is empty


_COMMENTS = r"\s*([#%].*\n\s*)*"
_COUNTED_TRIPLES = r"\d+[ \t]+\d+[ \t]*\n\s*\d+([ \t]+\S+){2}[ \t]*$"  # `n m`, then `i j value`
# Li and Lim's three numbers, then task 0 without a demand or a partner, and then task 1.
_FLEET_AND_DEPOT = (
    r"\A\s*\d+([ \t]+[\d.]+){2}[ \t]*\n"
    r"\s*0([ \t]+[-\d.]+){2}[ \t]+0([ \t]+[\d.]+){3}([ \t]+0){2}[ \t]*\n\s*1[ \t]"
)
# Cordeau's type and counts, then pairs of limits, and then a place's seven numbers or more.
_TYPE_AND_LIMITS = (
    r"\A\s*\d([ \t]+\d+){3,4}[ \t]*\n(\s*[\d.]+[ \t]+[\d.]+[ \t]*\n)+\s*\d+([ \t]+[-\d.]+){6}"
)
# Signatures are tried in this order.
FORMATS = {
    "xlsx": Format("sheets.spreadsheet:parse_table", workbook.SUFFIXES, binary=True),
    "geojson": Format(
        "sheets.spreadsheet:parse_table",
        (".geojson",),
        r'\A\s*\{[\s\S]*"(features|coordinates)"\s*:',
    ),
    "osrm": Format("sheets.spreadsheet:parse_table", (), r'\A\s*\{\s*"'),
    "tsplib": Format(
        "tsplib_classes:parse_tsplib",
        (".tsp", ".atsp", ".tour", ".vrp", ".sop", ".hcp"),
        r"^[ \t]*(DIMENSION|EDGE_WEIGHT_TYPE|NODE_COORD_SECTION)\b",
    ),
    "solomon": Format(
        "fleets.solomon:parse_solomon", (), r"\bCAPACITY\b[\s\S]{0,400}\bCUST\W*NO\b"
    ),
    "li-lim": Format("fleets.li_lim:parse_li_lim", (), _FLEET_AND_DEPOT),
    "cordeau": Format("fleets.cordeau:parse_cordeau", (), _TYPE_AND_LIMITS),
    "lp": Format("models.reading:parse_lp", (".lp",)),
    "mps": Format("models.reading:parse_mps", (".mps",), r"^ROWS[ \t]*$"),
    "qbsolv": Format("binary.qbsolv:parse_qbsolv", (".qubo",), r"^[ \t]*p[ \t]+qubo\b"),
    "sparse": Format(  # gset or biq-mac, whichever it proves to be
        "binary.bqp:parse_sparse", (".sparse",), rf"\A{_COMMENTS}{_COUNTED_TRIPLES}"
    ),
    "gset": Format("binary.gset:parse_gset", (".gset",)),
    "biq-mac": Format("binary.bqp:parse_biq_mac", ()),
    "or-library": Format(
        "binary.bqp:parse_or_library", (), rf"\A\s*\d+[ \t]*\n\s*{_COUNTED_TRIPLES}"
    ),
    "dimacs": Format(
        "binary.dimacs:parse_dimacs",
        (".clq", ".col", ".mis"),
        r"^[ \t]*p[ \t]+(edges?|col|clq)[ \t]+\d",
    ),
    "clique": Format("binary.dimacs:parse_clique", ()),
    "independent-set": Format("binary.dimacs:parse_independent_set", ()),
    "coloring": Format("binary.dimacs:parse_coloring", ()),
    "qaplib": Format(  # its usual suffix, .dat, may hold anything
        "binary.qaplib:parse_qaplib",
        (".qap",),
        rf"\A{_COMMENTS}\d+([ \t]*[,;]*[ \t]*\n\s*-?\d+[ \t,;]|( +-?\d+)*\s+\d+( +\d+){{3}})",
    ),
    "csv": Format("sheets.spreadsheet:parse_table", (".csv", ".tsv"), r"[,;|\t]|\d +[-+.\d]"),
}
_HEAD = 1 << 16  # characters in which a signature is looked for


def read(
    path: FilePath, format: str | None = None, *, encoding: str | None = None, **options: Any
) -> Problem:
    """Read a problem from a file. A text file may be gzipped.

    Args:
        path: the file.
        format: a key of `FORMATS`. By default the suffix decides, or else the content.
        encoding: that of a text file, such as "cp1252" or "utf-16". By default UTF-8.
        options: what the format takes, such as `maximize=True` for a QUBO, `metric` for
            TSPLIB's coordinates, `vehicles`, `capacity` and `objective` for a fleet,
            or `instance` for one of OR-Library's QUBOs. A table takes:
            `matrix`, the travel times between its stops, as a file, an array or a DataFrame;
            `metric`, the distance rule; `layout`, "stops", "matrix" or "legs"; `header`, whether
            it has one; `name_column`, `coordinate_columns` and `cost_column`, by heading or by
            number from 1; `place_column`; `hidden_rows`; `trust_coordinates`;
            `symmetric`, whether a distance holds both ways; `sheet`; `separator`;
            `decimal`; and for the file `matrix`, `matrix_layout`, `matrix_header`,
            `matrix_sheet`, `matrix_encoding` and `matrix_decimal`. Any option of
            a fleet, such as `vehicles` or `capacity`, makes a table of stops a `Routing`.
            With `partial=True`, a fleet leaves out the stops that no vehicle can serve.

    Returns:
        The problem. Its `reading` says in one line how the file was understood.

    Raises:
        InputError: if the file cannot be read, or can be read as different problems. The message
            then names every open question, each with the option that settles it.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file, not {type(path).__name__}")
    if format is not None and str(format).lower() not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    format = format.lower() if format else _format_by_suffix(path)
    text = "" if format and FORMATS[format].binary else read_text(path, encoding)
    format = format or _format_by_content(path, text)
    parse = pkgutil.resolve_name(f"nnopt.formats.{FORMATS[format].parser}")
    parameters = inspect.signature(parse).parameters
    if "partial" not in parameters:  # Only a fleet has stops that could be left out.
        options.pop("partial", None)
    for option in options:
        if option not in parameters or parameters[option].kind != inspect.Parameter.KEYWORD_ONLY:
            raise InputError(f"the option {option!r} does not apply to a {format} file", path)
    if "encoding" in parameters:  # the parser opens a second file
        options["encoding"] = encoding
    with blaming(path):
        problem = asking_all(functools.partial(parse, text, path), options)
    problem.name = stem_of(path)
    problem.reading = problem.reading or f"{format} file: {problem.describe()}"
    return problem


def _format_by_suffix(path: FilePath) -> str | None:
    suffix = suffix_of(path)
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)


def _is_table(path: FilePath, text: str) -> bool:
    """Whether lines of numbers are a table, though they begin as a QAPLIB file may."""
    lines = [line for line in text.split("\n") if line.strip()[:1] not in ("", "#")]
    if len(lines) < 2:
        return False
    first, second = (len(line.split()) for line in lines[:2])
    # Under a count of its rows, a table has too few numbers for two matrices. A .dat file with
    # too few is more likely a QAP that was cut off.
    rows = len(lines) - 1
    is_counted = lines[0].strip() == str(rows) and suffix_of(path) != ".dat"
    most = rows * max(rows, 3)  # numbers: a square, or a stop's number, x and y in each row
    if is_counted and sum(len(line.split()) for line in lines[1:]) <= most < 2 * rows**2:
        return True
    return first == second > 3  # a QAP's header has at most three numbers


def _format_by_content(path: FilePath, text: str) -> str:
    head = text[:_HEAD]
    for name, format in FORMATS.items():
        if name == "qaplib" and _is_table(path, text):
            continue
        if format.signature and re.search(format.signature, head, re.IGNORECASE | re.MULTILINE):
            return name
    raise InputError(f"cannot tell the format; name one of {', '.join(FORMATS)}", path)
