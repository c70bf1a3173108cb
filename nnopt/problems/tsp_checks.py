"""What a tour problem accepts: size limits, and checks of points, matrices and fixed edges."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.geometry.distance import RULES
from nnopt.problems.symmetry import BAND_ROWS, even_out_rounding, is_symmetric, mirror_triangle

MAX_POINTS = 10_000_000
MAX_COORDINATES = 50_000_000
MAX_MATRIX_CITIES = 20_000
EXACT_TOTAL = 2**53  # float64 holds every whole number up to here
_LARGEST = 1e150  # squares stay finite and, at the reciprocal, above zero

CityName = Callable[[int], str]


def check_size(cities: int, *, matrix: bool) -> None:
    """Refuse a number of cities before anything of that size is built."""
    limit = MAX_MATRIX_CITIES if matrix else MAX_POINTS
    if cities > limit:
        kind = "a matrix or graph" if matrix else "coordinates"
        raise InputError(f"{cities:,} cities are too many: the limit for {kind} is {limit:,}")
    if cities < 1:
        raise InputError("there are no cities")


def count_rows(table: Any, what: str) -> int:
    try:
        return len(table)
    except TypeError:
        raise InputError(f"{what} must be a dense 2-D array, not {type(table).__name__}") from None


def _number_table(table: Any, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(table)
    except ValueError:
        raise InputError(f"the rows of {what} differ in length") from None
    if array.ndim != 2:
        raise InputError(f"{what} must have a row for each city, not the shape {array.shape}")
    if array.dtype.kind not in "iufO":
        raise InputError(f"{what} must hold real numbers, not {array.dtype.name}")
    return array


def _float_copy(array: NDArray[Any], what: str) -> NDArray[np.float64]:
    try:
        return np.array(array, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must hold real numbers: {error}") from None


def known_rule(rule: Any) -> str:
    """A rule's name as `RULES` spells it."""
    for name in RULES:
        if isinstance(rule, str) and rule.lower() == name.lower():
            return name
    raise InputError(f"unknown distance rule {rule!r}; choose from {', '.join(RULES)}")


def checked_points(points: Any, rule: str, name_of: CityName) -> NDArray[np.float64]:
    """A private (n, d) copy of the points, with d >= 2."""
    array = _number_table(points, "the points")
    needed, given = RULES[rule].dimensions, array.shape[1]
    if given == 0 or needed not in (None, given):
        raise InputError(f"{rule} takes {needed or 'some'} coordinates for each city, not {given}")
    if array.size > MAX_COORDINATES:
        raise InputError(
            f"{array.size:,} coordinates are too many: the limit is {MAX_COORDINATES:,}"
        )
    array = _float_copy(array, "the points")
    if np.ma.isMaskedArray(points):
        array[np.ma.getmaskarray(points)] = np.nan
    largest = np.maximum(array.max(), -array.min())
    if not largest <= _LARGEST:
        city, axis = np.argwhere(~(np.abs(array) <= _LARGEST))[0]
        raise InputError(
            f"city {name_of(city)} has the coordinate {array[city, axis]}; "
            f"coordinates must be finite, and at most {_LARGEST:g}"
        )
    if 0 < largest < 1 / _LARGEST:
        raise InputError(f"all coordinates are below {1 / _LARGEST:g}; scale them up")
    if rule == "haversine":
        check_degrees(array, name_of)
    elif RULES[rule].integral and rule != "GEO":
        spans = sum(float(np.ptp(column)) for column in array.T)
        _check_total(len(array) * (spans + 1), "scale the points down, or use an unrounded metric")
    return array if given > 1 else np.column_stack([array, np.zeros(len(array))])


def check_degrees(points: NDArray[np.float64], name_of: CityName) -> None:
    for column, what, limit in zip(points.T, ("latitude", "longitude"), (90, 360), strict=True):
        city = int(np.abs(column).argmax())
        if abs(column[city]) > limit:
            raise InputError(
                f"city {name_of(city)} has the {what} {column[city]:g}, beyond ±{limit}; "
                "points are latitude, then longitude, in degrees"
            )


def checked_matrix(
    distances: Any, symmetric: bool | None, name_of: CityName
) -> tuple[NDArray[np.float64], bool, bool]:
    """Return a private copy with a zero diagonal, whether it is symmetric, and whether integral.

    The masked cells of a masked array are empty: mirrored if `symmetric`, or else forbidden.
    """
    if not isinstance(symmetric, bool | np.bool_ | None):
        raise InputError(f"symmetric must be True, False or None, not {symmetric!r}")
    symmetric = None if symmetric is None else bool(symmetric)
    given = _number_table(distances, "the matrix")
    if given.shape[0] != given.shape[1]:
        raise InputError(f"the matrix must be square, not {given.shape[0]} by {given.shape[1]}")
    matrix = _float_copy(given, "the matrix")
    empty = np.ma.getmaskarray(distances) if np.ma.isMaskedArray(distances) else None
    if empty is not None:
        matrix[empty] = np.nan
    np.fill_diagonal(matrix, 0.0)
    mirror_triangle(matrix, symmetric)
    if empty is not None:
        matrix[(empty | empty.T if symmetric else empty) & np.isnan(matrix)] = np.inf
    whole, longest_tour = _check_entries(matrix, name_of)
    if whole and given.dtype.kind != "f":
        _check_total(longest_tour, "scale the distances down, and write inf to forbid an edge")
    found_symmetric = is_symmetric(matrix)
    if not found_symmetric and symmetric is not False:
        precision = np.float32 if given.dtype == np.float32 else np.float64
        epsilon = 0.0 if whole else float(np.finfo(precision).eps)
        found_symmetric = even_out_rounding(matrix, epsilon, bool(symmetric), name_of)
    return matrix, found_symmetric, whole and longest_tour < EXACT_TOTAL


def _check_entries(matrix: NDArray[np.float64], name_of: CityName) -> tuple[bool, float]:
    """Refuse NaN and overflow. Return whether all entries are whole, and a cap on any tour."""
    whole, longest_tour = True, 0.0
    for first in range(0, len(matrix), BAND_ROWS):
        band = matrix[first : first + BAND_ROWS]
        sizes = np.where(band == np.inf, 0.0, np.abs(band))
        if not sizes.max() <= _LARGEST:
            row, column = np.argwhere(~(sizes <= _LARGEST))[0]
            raise InputError(
                f"the distance from {name_of(first + row)} to {name_of(column)} is "
                f"{band[row, column]}; give a number up to {_LARGEST:g}, or inf to forbid the edge"
            )
        longest_tour += float(sizes.max(axis=1).sum())
        whole = whole and np.array_equal(sizes, np.floor(sizes))
    return whole, longest_tour


def _check_total(longest_tour: float, advice: str) -> None:
    if longest_tour >= EXACT_TOTAL:
        raise InputError(f"a tour could be longer than 2^53, too large to add up exactly; {advice}")


def checked_fixed_edges(edges: Any, size: int, directed: bool) -> NDArray[np.int64]:
    """Distinct pairs of positions, as a (k, 2) array."""
    if edges is None or count_rows(edges, "fixed_edges") == 0:
        return np.empty((0, 2), np.int64)
    pairs = _number_table(edges, "fixed_edges")
    if (
        pairs.shape[1] != 2
        or pairs.dtype.kind not in "iu"
        or pairs.min() < 0
        or pairs.max() >= size
    ):
        raise InputError(f"fixed_edges must be pairs of positions from 0 to {size - 1}")
    return np.unique(pairs if directed else np.sort(pairs), axis=0).astype(np.int64)


def check_fixed_paths(
    edges: NDArray[np.int64],
    size: int,
    directed: bool,
    open_ends: tuple[int | None, int | None] | None,
    name_of: CityName,
) -> None:
    """Refuse fixed edges that no tour can hold. `open_ends` is None for a closed tour."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    leaving, arriving = (np.bincount(side, minlength=size) for side in edges.T)
    start, end = open_ends or (None, None)
    if start is not None:
        arriving[start] += 1
    if end is not None:
        leaving[end] += 1
    crowded = np.maximum(leaving, arriving) > 1 if directed else leaving + arriving > 2
    if crowded.any():
        raise InputError(f"city {name_of(int(crowded.argmax()))} has too many fixed edges")
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(size, size))
    pieces, piece_of = connected_components(graph, directed=False)
    is_whole_tour = pieces == 1 and len(edges) == size and open_ends is None
    if len(edges) > size - pieces and not is_whole_tour:
        raise InputError("the fixed edges form a cycle that is not the whole tour")
    if start is not None and end is not None and pieces > 1 and piece_of[start] == piece_of[end]:
        raise InputError("the fixed edges lead from the start to the end, past the other cities")
