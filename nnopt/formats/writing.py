"""Writing problems, and TSPLIB tours."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.atomic import write_text
from nnopt.formats.models.writing import MODEL_SUFFIXES, model_text
from nnopt.formats.text import FilePath, stem_of, suffix_of
from nnopt.formats.tours.tour_files import tour_labels
from nnopt.geometry.distance import distances
from nnopt.problems.base import Solution
from nnopt.problems.convert import as_problem
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.tour.problem import TSP

MAX_WRITTEN_MATRIX = 4_000  # at 25 characters a distance, `read` still takes the file


def write(problem: Any, path: FilePath) -> None:
    """Write a tour problem in TSPLIB format, or a constraint model as .lp or .mps.

    A tour problem keeps exactly its distances. TSPLIB's coordinate rules all round, so unrounded
    points are written as a matrix.

    Args:
        problem: a closed `TSP` or a `ConstraintModel`, or anything that `solve` takes for one.
        path: the file, which is gzipped if it is named .gz.

    Raises:
        InputError: for another kind of problem, an open path, a matrix of more than
            `MAX_WRITTEN_MATRIX` cities, a model that the format cannot hold, or a file that cannot
            be written.
    """
    problem = as_problem(problem)
    for kind, text_of in _WRITERS.items():
        if isinstance(problem, kind):
            return write_text(path, text_of(problem, path))
    kinds = " or a ".join(kind.__name__ for kind in _WRITERS)
    raise InputError(f"only a {kinds} can be written, not a {type(problem).__name__}")


def _tsplib_text(problem: TSP, path: FilePath) -> str:
    if suffix_of(path) in MODEL_SUFFIXES:
        raise InputError("a tour problem is written in TSPLIB format; try .tsp", path)
    if not problem.closed:
        raise InputError("TSPLIB files hold closed tours only, and this is an open path")
    if problem.rule.islower() or problem.points is None:  # TSPLIB's own rules are in capitals
        numbers, body = list(range(1, problem.size + 1)), _matrix_lines(problem)
    else:
        numbers, body = _numbers(problem, np.arange(problem.size)), _point_lines(problem)
    lines = _header(stem_of(path), "TSP" if problem.symmetric else "ATSP", problem.size)
    lines += body
    if len(problem.fixed_edges):
        pairs = (f"{numbers[tail]} {numbers[head]}" for tail, head in problem.fixed_edges)
        lines += ["FIXED_EDGES_SECTION", *pairs, "-1"]
    return "\n".join([*lines, "EOF\n"])


_WRITERS: dict[type, Callable[[Any, FilePath], str]] = {
    TSP: _tsplib_text,
    ConstraintModel: model_text,
}


def tour_text(problem: TSP, solution: Solution) -> str:
    """A TSPLIB tour file, with the length in its comment."""
    header = _header(f"{problem.name or 'route'}.tour", "TOUR", problem.size)
    comment = f"COMMENT: {problem.describe()}; length {problem.objective(solution)}"
    cities = map(str, _numbers(problem, solution))
    return "\n".join([*header, comment, "TOUR_SECTION", *cities, "-1", "EOF\n"])


def _header(name: str, kind: str, size: int) -> list[str]:
    return [f"NAME: {' '.join(name.split())}", f"TYPE: {kind}", f"DIMENSION: {size}"]


def _numbers(problem: TSP, positions: Solution) -> list[int]:
    return tour_labels(problem).take(positions)


def _point_lines(problem: TSP) -> Iterator[str]:
    assert problem.points is not None
    yield f"EDGE_WEIGHT_TYPE: {problem.rule}"
    if problem.points.shape[1] == 3:
        yield "NODE_COORD_TYPE: THREED_COORDS"
    yield "NODE_COORD_SECTION"
    numbers = _numbers(problem, np.arange(problem.size))
    for number, point in zip(numbers, problem.points.tolist(), strict=True):
        yield f"{number} {_exact(point, problem.integral)}"


def _matrix_lines(problem: TSP) -> Iterator[str]:
    if problem.size > MAX_WRITTEN_MATRIX:
        raise InputError(
            f"these distances can only be written as a matrix, for up to {MAX_WRITTEN_MATRIX:,} "
            "cities; for more, scale the points and choose a TSPLIB rule such as EUC_2D"
        )
    yield "EDGE_WEIGHT_TYPE: EXPLICIT"
    yield f"EDGE_WEIGHT_FORMAT: {'LOWER_DIAG_ROW' if problem.symmetric else 'FULL_MATRIX'}"
    yield "EDGE_WEIGHT_SECTION"
    for city in range(problem.size):
        others = np.arange(city + 1 if problem.symmetric else problem.size)
        yield _exact(distances(problem.metric, city, others).tolist(), problem.integral)


def _exact(values: Iterable[float], whole: bool) -> str:
    """The shortest digits that read back as the same floats."""
    return " ".join(repr(value).removesuffix(".0") if whole else repr(value) for value in values)
