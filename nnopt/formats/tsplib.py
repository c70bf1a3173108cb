"""Reading TSPLIB problems and tours (Reinelt, "TSPLIB 95")."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.text import Block, FilePath, blaming, quoted
from nnopt.geometry.distance import RULES
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP, Layout
from nnopt.problems.tsp_checks import check_size
from nnopt.tables.labels import Labels

_TEXT_LINE = re.compile(r"\n[^\S\n]*(?!(?i:nan|inf|infinity)\s)([^\s\d.+-][^\n]*)")
_KEYWORD = re.compile(r"(\w*)\s*[:=]?\s*(.*)", re.DOTALL)
_FIELDS = {"TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT"}
_SECTIONS = {
    f"{name}_SECTION"
    for name in ("NODE_COORD", "EDGE_WEIGHT", "DISPLAY_DATA", "FIXED_EDGES", "TOUR")
}
_RULES = [rule for rule in RULES if rule.isupper()]
# A triangle by columns is its mirror image by rows. Values: (lower, with the diagonal).
_TRIANGLES = {
    f"{side}_{diagonal}{direction}": ((side == "LOWER") == (direction == "ROW"), bool(diagonal))
    for side in ("UPPER", "LOWER")
    for diagonal in ("", "DIAG_")
    for direction in ("ROW", "COL")
}


@dataclass(frozen=True)
class _Document:
    path: FilePath
    fields: dict[str, tuple[str, int]]  # the value's first word in capitals, and its line
    sections: dict[str, Block]

    def choice(self, key: str, allowed: Sequence[str], default: str | None = None) -> str:
        value, line = self.fields.get(key, (default, None))
        if value is None or value not in allowed:
            fault = f"{key} is missing" if value is None else f"{key} {quoted(value)} is unknown"
            raise InputError(f"{fault}; expected {', '.join(allowed)}", self.path, line)
        return value

    def section(self, key: str) -> Block:
        if key not in self.sections:
            raise InputError(f"there is no {key}; is the file cut off?", self.path)
        return self.sections[key]

    def dimension(self, matrix: bool) -> int:
        if "DIMENSION" not in self.fields:
            raise InputError("DIMENSION is missing", self.path)
        value, line = self.fields["DIMENSION"]
        with blaming(self.path, line):
            if not re.fullmatch(r"[0-9]{1,30}", value):
                raise InputError(f"DIMENSION must be a whole number, not {quoted(value)}")
            check_size(int(value), matrix=matrix)
        return int(value)


def _split(text: str, path: FilePath) -> _Document:
    """Cut a file at the lines that do not begin with a number."""
    document = _Document(path, {}, {})
    text = f"\n{text}\nEOF"
    section, begin, line = None, 0, 0
    for match in _TEXT_LINE.finditer(text):
        body = Block(text[begin : match.start()], path, line)
        if section:
            document.sections[section] = body
        elif body.text.strip():
            raise body.error("numbers outside a section, such as NODE_COORD_SECTION", row=0)
        begin, line = match.end(), line + body.text.count("\n") + 1
        word, value = _KEYWORD.findall(match[1])[0]
        key = word.upper()
        if key == "EOF":
            break
        is_field = key in _FIELDS or match[1][len(word) :].lstrip().startswith(":")
        if key in document.sections or key in document.fields:
            raise InputError(f"{key} occurs twice", path, line)
        if key.endswith("_SECTION") and key not in _SECTIONS:
            if "TYPE" in document.fields:
                document.choice("TYPE", ["TSP", "ATSP", "TOUR"])
            raise InputError(f"{quoted(key)} is not supported", path, line)
        if section and key not in _SECTIONS and not is_field:
            raise InputError(f"expected numbers, found {quoted(match[1])}", path, line)
        section = key if key in _SECTIONS else None
        if section:
            begin -= len(value)
        elif key in _FIELDS:
            document.fields[key] = (value.upper().split() or [""])[0], line
    return document


def parse_tsplib(text: str, path: FilePath) -> TSP:
    """A TSP or ATSP. Its labels are the file's own city numbers."""
    document = _split(text, path)
    if document.fields.get("TYPE", ("",))[0] == "TOUR":
        raise InputError("this is a tour, not a problem", path)
    kind = document.choice("TYPE", ["TSP", "ATSP", ""], default="")
    rule = document.choice("EDGE_WEIGHT_TYPE", [*_RULES, "EXPLICIT"])
    size = document.dimension(matrix=rule == "EXPLICIT")
    if rule != "EXPLICIT":
        if "EDGE_WEIGHT_SECTION" in document.sections:
            raise InputError(f"an EDGE_WEIGHT_SECTION needs the type EXPLICIT, not {rule}", path)
        block = document.section("NODE_COORD_SECTION")
        numbers, points = _coordinates(block, size, RULES[rule].dimensions or 2)
        fixed = _fixed_edges(document, numbers)
        return TSP.from_points(points, rule, labels=numbers, fixed_edges=fixed)
    numbers = range(1, size + 1)
    fixed = _fixed_edges(document, numbers)
    problem = TSP.from_matrix(_matrix(document, size), labels=numbers, fixed_edges=fixed)
    if kind == "TSP" and not problem.symmetric:
        i, j = np.argwhere(problem.metric.data != problem.metric.data.T)[0] + 1
        raise InputError(
            f"TYPE is TSP, but the distances {i} to {j} and {j} to {i} differ; "
            "write TYPE: ATSP if that is meant",
            path,
        )
    return replace(problem, layout=_display(document, size))


def _coordinates(block: Block, size: int, axes: int) -> tuple[Sequence[int], NDArray[np.float64]]:
    rows = block.rows(1 + axes)
    if len(rows) != size:
        raise block.error(f"DIMENSION is {size:,}, but the section lists {len(rows):,} cities")
    numbers = block.whole(rows[:, 0], "a city's number")
    order = np.argsort(numbers, kind="stable")
    ascending = numbers[order]
    repeats = order[1:][np.diff(ascending) == 0]
    if len(repeats):
        raise block.error(f"city {numbers[repeats.min()]} occurs twice", row=repeats.min())
    if ascending[0] < 0:
        raise block.error(f"a city's number cannot be {ascending[0]}", row=order[0])
    gapless = ascending[-1] - ascending[0] == size - 1
    labels = range(ascending[0], ascending[-1] + 1) if gapless else ascending.tolist()
    return labels, rows[order, 1:]


def _matrix(document: _Document, size: int) -> NDArray[Any]:
    layout = document.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    block = document.section("EDGE_WEIGHT_SECTION")
    values = block.numbers(allow_inf=True)
    with blaming(block.path, block.first_line):
        return unfold_matrix(values, layout, size)


def unfold_matrix(values: NDArray[Any], layout: str, size: int) -> NDArray[Any]:
    """The square matrix that an EDGE_WEIGHT_FORMAT lists as `values`."""
    if layout != "FULL_MATRIX" and layout not in _TRIANGLES:
        raise InputError(f"EDGE_WEIGHT_FORMAT {layout!r} is unknown")
    lower, diagonal = _TRIANGLES.get(layout, (False, False))
    needed = size * size if layout == "FULL_MATRIX" else size * (size - 1) // 2 + diagonal * size
    if len(values) != needed:
        raise InputError(
            f"{layout} with DIMENSION {size:,} takes {needed:,} numbers, not {len(values):,}"
        )
    if np.isfinite(values).all() and np.array_equal(values, np.floor(values)):
        values = values.clip(-(2.0**62), 2.0**62).astype(np.int64)  # so that totals are checked
    if layout == "FULL_MATRIX":
        return values.reshape(size, size)
    filled = np.tri(size, k=0 if diagonal else -1, dtype=bool)
    filled = filled if lower else filled.T
    matrix = np.zeros((size, size), values.dtype)
    matrix[filled] = matrix.T[filled] = values
    return matrix


def _display(document: _Document, size: int) -> Layout | None:
    for key in "DISPLAY_DATA_SECTION", "NODE_COORD_SECTION":
        if block := document.sections.get(key):
            _, first_row = next(block.lines(), (0, []))
            return Layout(_coordinates(block, size, max(len(first_row) - 1, 2))[1])
    return None


def _fixed_edges(document: _Document, numbers: Sequence[int]) -> NDArray[np.int64] | None:
    block = document.sections.get("FIXED_EDGES_SECTION")
    if block is None:
        return None
    cities = _terminated_list(block)
    with blaming(block.path, block.first_line):
        if len(cities) % 2:
            raise InputError("fixed edges must be pairs of cities")
        return np.fromiter(map(Labels(numbers).position, cities), np.int64).reshape(-1, 2)


def _terminated_list(block: Block) -> NDArray[np.int64]:
    numbers = block.whole(block.numbers(), "a city's number")
    ends = np.flatnonzero(numbers == -1)
    if len(ends) and len(ends) < len(numbers) - ends[0]:
        raise block.error("the section goes on after its closing -1; only one list is read")
    return numbers[: len(numbers) - len(ends)]


def tour_labels(problem: TSP) -> Labels:
    """What a tour file calls the cities: their own numbers, or else their rows counted from 1."""
    names = problem.labels.names
    if isinstance(names, range) and problem.labels.given and names.step == 1 and names.start >= 0:
        return problem.labels
    if problem.labels.given and all(re.fullmatch(r"0|[1-9][0-9]{0,14}", str(n)) for n in names):
        return Labels(int(str(name)) for name in names)
    return Labels(range(1, problem.size + 1))


def parse_tour(text: str, path: FilePath, problem: TSP) -> Solution:
    """A TSPLIB tour, or a bare list of city numbers, as positions in `problem`."""
    if _TEXT_LINE.search(f"\n{text}"):
        document = _split(text, path)
        block = document.section("TOUR_SECTION")
        if "DIMENSION" in document.fields and document.dimension(False) != problem.size:
            raise InputError(
                f"the tour's DIMENSION is {document.dimension(False):,}, "
                f"but the problem has {problem.size:,} cities",
                path,
            )
    else:
        block = Block(text, path)
    numbers, labels = _terminated_list(block), tour_labels(problem)
    if isinstance(labels.names, range):
        return numbers - labels.names.start  # the evaluator names any that are out of range
    with blaming(path):
        return np.fromiter(map(labels.position, numbers.tolist()), np.int64)
