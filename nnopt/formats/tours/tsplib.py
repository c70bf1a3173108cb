"""Reading TSPLIB problems (Reinelt, "TSPLIB 95")."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.solution_file import as_cost
from nnopt.formats.text import Block, blaming, quoted
from nnopt.formats.tours.tsplib_document import Document, terminated_list
from nnopt.formats.tours.tsplib_rules import rule_of, scale_of, stated_rule, unrounded
from nnopt.geometry.distance import distances
from nnopt.problems.tour.data import Layout
from nnopt.problems.tour.problem import TSP
from nnopt.tables.labels import Labels
from nnopt.tables.options import undecided

_KEYWORDS = {
    *("TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT"),
    *("NODE_COORD_TYPE", "DISPLAY_DATA_TYPE"),  # the sections themselves show these
}
_REMARKS = {"AUTHOR", "SOURCE", "DATE", "DESCRIPTION", "BEST_KNOWN", "OPTIMUM", "OPTIMAL_VALUE"}
_HARMLESS_AT_ONE = {"VEHICLES", "SALESMEN", "SCALE"}  # LKH's keywords, whose default is 1
_SECTIONS = {
    f"{name}_SECTION"
    for name in ("NODE_COORD", "EDGE_WEIGHT", "DISPLAY_DATA", "FIXED_EDGES", "TOUR")
}
_ROUNDED_UP = ("CEIL_2D", "ATT", "GEO")  # under these, distinct cities are at least 1 apart
_ROUNDING_SAMPLE = 15  # cities whose distances to all others show what rounding leaves
_MAX_MISLABELLED = 100  # cities in a triangle whose layout is found from its numbers, in cubic time
_SHORTCUT_RATIO = 3  # between two layouts' faults, above which the better one is taken
# A triangle by columns is its mirror image by rows. Values: (lower, with the diagonal).
_TRIANGLES = {
    f"{side}_{diagonal}{direction}": ((side == "LOWER") == (direction == "ROW"), bool(diagonal))
    for side in ("UPPER", "LOWER")
    for diagonal in ("", "DIAG_")
    for direction in ("ROW", "COL")
}


def tour_problem(document: Document, kind: str, metric: str | None, symmetric: bool | None) -> TSP:
    """A TSP or ATSP, with the options of `parse_tsplib`."""
    stated_rule(document)
    check_keywords(document, {"SCALE"})
    problem = places_of(document, kind, metric, symmetric)
    if len(problem.fixed_edges):
        problem.reading = f"{problem.reading}; fixed edges: {len(problem.fixed_edges):,}"
    return problem


def places_of(document: Document, kind: str, metric: str | None, symmetric: bool | None) -> TSP:
    """A file's places and their distances."""
    stated = stated_rule(document)
    if stated != "EXPLICIT":
        return _point_problem(document, stated, metric)
    if metric is not None:
        raise InputError("a matrix gives the distances, so there is no metric to choose")
    return _matrix_problem(document, kind, symmetric)


def check_keywords(
    document: Document,
    fields: Collection[str] = (),
    sections: Collection[str] = _SECTIONS,
    advice: str = "to solve a single tour without it",
) -> None:
    """Refuse by name whatever might change the problem and is not among those honoured."""
    for key, (value, line, _) in document.fields.items():
        if key in {*_KEYWORDS, *_REMARKS, *fields} or (
            key in _HARMLESS_AT_ONE and as_cost(value) == 1
        ):
            continue
        raise InputError(
            f"the keyword {quoted(key)} is not supported, and may change the problem; "
            f"{advice}, delete the line or begin it with COMMENT:",
            document.path,
            line,
        )
    for key, block in document.sections.items():
        if key not in sections:
            raise block.error(f"{quoted(key)} is not supported")


def _point_problem(document: Document, stated: str, metric: str | None) -> TSP:
    rule, why = rule_of(document, metric)
    size = document.dimension(matrix=False)
    if "EDGE_WEIGHT_SECTION" in document.sections:
        raise InputError(f"an EDGE_WEIGHT_SECTION needs the type EXPLICIT, not {stated}")
    axes = 3 if stated.endswith("3D") else 2
    numbers, points = _coordinates(document.section("NODE_COORD_SECTION"), size, axes)
    fixed = fixed_edges_of(document, numbers)
    problem = TSP.from_points(points, rule, labels=numbers, fixed_edges=fixed)
    if metric is None and problem.integral and _rounding_erases_distances(problem):
        raise undecided(
            f"{rule} rounds to whole numbers, which erases most distances between these points",
            [
                ("unrounded distances", {"metric": unrounded(rule)}),
                ("rounded ones", {"metric": rule}),
            ],
        )
    problem.reading = f"TSPLIB coordinates, by the rule {rule}{why}"
    return problem


def _rounding_erases_distances(problem: TSP) -> bool:
    """Whether most cities are no distance from their nearest, or at most 1 from most others."""
    points = problem.points
    assert points is not None
    if np.array_equal(points, np.floor(points)):  # whole coordinates were made for rounding
        return False
    everyone, erased = np.arange(problem.size), []
    least = 1 if problem.rule in _ROUNDED_UP else 0
    for city in np.unique(np.linspace(0, problem.size - 1, _ROUNDING_SAMPLE).astype(int)):
        lengths = distances(problem.metric, city, everyone)
        shortest = lengths <= least
        distinct = (points[shortest] != points[city]).any()
        beyond_one, up_to_one = np.count_nonzero(lengths > 1), np.count_nonzero(lengths == 1)
        erased.append(bool(distinct or up_to_one > beyond_one))
    return 2 * sum(erased) > len(erased)


def _matrix_problem(document: Document, kind: str, symmetric: bool | None) -> TSP:
    if kind == "ATSP" and symmetric is None:
        symmetric = False
    size = document.dimension(matrix=True)
    numbers = range(1, size + 1)
    fixed = fixed_edges_of(document, numbers)
    matrix, layout = _matrix(document, size, is_fleet="DEMAND_SECTION" in document.sections)
    problem = TSP.from_matrix(matrix, labels=numbers, fixed_edges=fixed, symmetric=symmetric)
    if kind == "TSP" and not problem.symmetric:
        i, j = np.argwhere(problem.metric.data != problem.metric.data.T)[0] + 1
        raise InputError(
            f"TYPE is TSP, but the distances {i} to {j} and {j} to {i} differ; "
            "write TYPE: ATSP if that is meant"
        )
    reading = f"TSPLIB matrix, as {layout}"
    return replace(problem, layout=_display(document, size), reading=reading)


def _coordinates(block: Block, size: int, axes: int) -> tuple[Sequence[int], NDArray[np.float64]]:
    """The cities' numbers in ascending order, and their coordinates."""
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


def _matrix(document: Document, size: int, is_fleet: bool) -> tuple[NDArray[Any], str]:
    """The matrix, and how its numbers were laid out."""
    layout = document.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    block = document.section("EDGE_WEIGHT_SECTION")
    values, scale = block.numbers(allow_inf=True), scale_of(document)
    if scale != 1 and not np.allclose(values * scale, np.rint(values * scale), 1e-12, 0):
        raise InputError(
            f"'SCALE' {scale}, by which LKH rounds this matrix to 1/{scale}, is not supported; "
            "to take the matrix as it stands, delete the line",
            line=document.fields["SCALE"].line,
        )
    # TSPLIB's eil7, eil13 and eil31 state this layout, but list an upper triangle by rows. That
    # reading is taken only if it obeys the triangle inequality far better than the stated order.
    lacks_diagonal = layout == "LOWER_DIAG_ROW" and len(values) == size * (size - 1) // 2
    if is_fleet and lacks_diagonal and size <= _MAX_MISLABELLED:
        upper, lower = (unfold_matrix(values, side, size) for side in ("UPPER_ROW", "LOWER_ROW"))
        if _SHORTCUT_RATIO * _shortcuts(upper) < _shortcuts(lower):
            return upper, f"UPPER_ROW, which its numbers fit, in place of {layout}"
    with blaming(block.path, block.first_line):
        return unfold_matrix(values, layout, size), layout


def _shortcuts(matrix: NDArray[Any]) -> float:
    """How much all ways through a third city save over the direct ones."""
    return float(np.maximum(matrix[:, None] - matrix[:, :, None] - matrix, 0).sum())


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


def _display(document: Document, size: int) -> Layout | None:
    """Where to draw the cities of a matrix, if the file says."""
    for key in "DISPLAY_DATA_SECTION", "NODE_COORD_SECTION":
        if block := document.sections.get(key):
            _, first_row = next(block.lines(), (0, []))
            return Layout(_coordinates(block, size, max(len(first_row) - 1, 2))[1])
    return None


def fixed_edges_of(document: Document, numbers: Sequence[int]) -> NDArray[np.int64] | None:
    """The pairs of positions that a file fixes, if it has such a section."""
    block = document.sections.get("FIXED_EDGES_SECTION")
    if block is None:
        return None
    cities = terminated_list(block)
    with blaming(block.path, block.first_line):
        if len(cities) % 2:
            raise InputError("fixed edges must be pairs of cities")
        return np.fromiter(map(Labels(numbers).position, cities), np.int64).reshape(-1, 2)
