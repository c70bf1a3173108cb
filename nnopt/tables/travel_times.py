"""Travel times that are given as a DataFrame or an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.frames import is_pandas, named_square
from nnopt.tables.headings import leg_columns
from nnopt.tables.legs import legs_of
from nnopt.tables.matrix import Distances, check_no_totals, matrix_of
from nnopt.tables.names import counts, key
from nnopt.tables.options import Options
from nnopt.tables.table import Table, is_number


def given_distances(value: Any, options: Options) -> Distances:
    """The travel times in a DataFrame, or in an array, which is left for the problem to check."""
    if is_pandas(value, "DataFrame"):
        distances = _frame_distances(value, options, partial=True)
        if value.index.nlevels == 1 or not all(
            isinstance(n, tuple) for n in distances.names or [0]
        ):
            return distances
        levels = map(list, zip(*distances.names or (), strict=True))
        return distances._replace(aliases=[one for one in levels if len(set(one)) == len(one)])
    return Distances(value, None, Table([], []), "array")


def frame_matrix(
    frame: Any, symmetric: bool | None = None
) -> tuple[NDArray[Any], list[Any] | None]:
    """The distances in a DataFrame, masked where they are missing, and the stops' names."""
    distances = _frame_distances(frame, Options(symmetric=symmetric), partial=False)
    check_no_totals(distances)
    return distances.matrix, distances.names


def _frame_distances(frame: Any, options: Options, partial: bool) -> Distances:
    """A list of legs, or a matrix that is named by its index, its first column or its header."""
    if options.layout == "legs" or _is_list_of_legs(frame):
        return legs_of(Table.from_frame(frame), options)
    if frame.shape[1] > len(frame) and counts(frame.index, [0]) and _begins_with_names(frame):
        frame = frame.set_index(frame.columns[0])
    _check_corner(frame)
    if len(frame) != frame.shape[1] and not any(counts(axis, [0]) for axis in frame.axes):
        return matrix_of(Table.from_frame(frame), frame.index.tolist(), partial=partial)
    frame, names = named_square(frame)
    distances = matrix_of(Table.from_frame(frame), None, headed=False)
    return distances._replace(names=names, reading="DataFrame")


def _is_list_of_legs(frame: Any) -> bool:
    """Whether the headings say so. In a matrix, Start and End are the names of rows too."""
    is_numeric = all(dtype.kind in "iuf" for dtype in frame.dtypes)
    ends = leg_columns([str(name) for name in frame.columns])
    if ends is None or (is_numeric and len(frame) == frame.shape[1] and frame.index[0] in frame):
        return False
    return not any(key(frame.columns[end]) in map(key, frame.iloc[:, 0]) for end in ends)


def _begins_with_names(frame: Any) -> bool:
    first = frame.iloc[:, 0]
    if counts(frame.columns, [0]):
        return False
    return first.dtype.kind not in "iuf" or set(map(key, first)) <= set(map(key, frame.columns))


def _check_corner(frame: Any) -> None:
    """Refuse a bare symmetric matrix whose first row `read_csv` took for a header."""
    corner = frame.index.name
    if not isinstance(corner, str) or not is_number(corner) or counts(frame.index.tolist()):
        return
    if frame.size and np.all(frame.iloc[0, 0] == float(corner)):
        raise InputError(
            "the header and the first column look like distances, not names; "
            "read the file with header=None, or with nnopt.read"
        )
