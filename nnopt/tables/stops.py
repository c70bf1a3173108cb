"""A table of stops as named points, in degrees or on a plane."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.tables.coordinates import DEGREES, Axes, coordinate_table, find_axes, no_axes
from nnopt.tables.headings import speaks_of_totals
from nnopt.tables.names import check_copies, counts, stop_codes, stop_names
from nnopt.tables.options import Choice, Options, undecided
from nnopt.tables.table import TOTALS, Table, ends_with_totals, is_number
from nnopt.tables.units import KILOMETRES, unit_in

PATCH_DISTANCE = 3  # in its own widths from the origin: x and y further out may be degrees
LEAST_DEGREES = 2  # from the origin; nearer lie scaled coordinates, and only open sea
STRAY_DISTANCE = 5  # from (0, 0) to the other stops, in their width or in degrees

_Way = dict[str, Any] | str  # options, or words for what no option does


class Stops(NamedTuple):
    """What a table of stops says."""

    points: NDArray[np.float64]
    geographic: bool  # the points are latitude and longitude
    table: Table  # with its decimal mark settled
    names: list[Any] | None
    reading: str  # the columns that were used, in words
    columns: dict[int, str]  # what each of those holds: "name", "point" or an axis
    unit: str | None = None  # of flat coordinates, if their headings state it


def stops_of(
    table: Table, options: Options, headed: bool = True, numbers: Sequence[Any] | None = None
) -> Stops:
    """The name and the coordinates of every row. `headed` is False if the headings are made up.

    `numbers` are what the rows go by without names, if they do not count from 1.

    Raises:
        InputError: A cell is wrong, or it is open which columns to use or whether they are degrees.
    """
    axes = find_axes(table, options, headed)
    if axes is None:
        raise no_axes(table)
    stops = located(table, axes, options)
    is_open = options.rule is None and not stops.geographic and stops.unit is None
    if is_open and _may_be_degrees(stops.points, axes):
        raise undecided("the coordinates may be degrees", _ways_to_measure(stops.points, axes))
    codes = stop_codes(table, axes.columns, numbers=numbers)
    names = stop_names(table, options, codes, axes.columns)
    if names is None:
        return stops
    reading, columns = f"{names.reading}, {stops.reading}", stops.columns | {names.column: "name"}
    return stops._replace(names=names.labels, reading=reading, columns=columns)


def _ways_to_measure(points: NDArray[np.float64], axes: Axes) -> list[Choice]:
    """Each order in which the points are valid degrees, and then a plane."""
    on_sphere = {"metric": "haversine"}
    usual, other = "latitude first", "longitude first"
    points = points[:, :2]
    if axes.names:
        usual, other, points = "x as longitude", "x as latitude", points[:, ::-1]
    choices: list[Choice] = []
    if _are_degrees(points):
        choices.append((f"degrees with {usual}", on_sphere))
    if _are_degrees(points[:, ::-1]):
        way = _swapping(axes)
        choices.append((f"degrees with {other}", way if isinstance(way, str) else on_sphere | way))
    return [*choices, ("a plane", {"metric": "euclidean"})]


def located(table: Table, axes: Axes, options: Options) -> Stops:
    """The stops at `axes`, without names. They are in degrees only if something says so."""
    cells = coordinate_table(table, axes)
    count = len(cells.header)
    geographic = options.is_spherical or DEGREES[0] in (axes.names or ())
    points, decimal = cells.numbers(range(count), under_thousand=geographic)
    if axes.is_wkt and options.rule is None:
        geographic = _are_degrees(points[:, ::-1])
    roles = list(axes.names or ("xyz"[:count] if count <= 3 else ["coordinate"] * count))
    order = list(range(count))
    if geographic and count == 2:
        order = [1, 0] if axes.names and axes.names[0] in ("longitude", "x") else order
        roles, points = list(DEGREES), points[:, order]
    headings = [cells.header[column] for column in order]
    is_named_total = any(speaks_of_totals(column[-1]) for column in table.columns if len(column))
    if is_named_total and (np.isnan(points[-1]).all() or ends_with_totals(points)):
        raise table.error(TOTALS, len(table) - 1)
    _check_range(table, points, headings, _swapping(axes) if geographic and count == 2 else None)
    if not options.trust_coordinates:
        _check_strays(table, points[:, :2] if count == 3 else points, geographic)
    unit = None
    if not geographic:
        points, unit = _in_one_unit(points, headings)
    if len(axes.columns) == 1:
        reading = f"{' then '.join(roles[axis] for axis in order)} in {headings[0]!r}"
        columns = {axes.columns[0]: "point"}
    else:
        held = roles if count <= 3 else [*"xy", *"z" * (count - 2)]
        columns = {axes.columns[at]: role for at, role in zip(order, held, strict=True)}
        reading = ", ".join(f"{role} {head!r}" for role, head in zip(roles, headings, strict=True))
        table = replace(table, decimal=decimal)
    return Stops(points, geographic, table, None, reading, columns, unit)


def _in_one_unit(
    points: NDArray[np.float64], headings: list[str]
) -> tuple[NDArray[np.float64], str | None]:
    """Flat points in the first unit that their headings state, as a height in metres may differ."""
    units = [unit_in(heading, KILOMETRES) for heading in headings]
    unit = next(filter(None, units), None)
    if unit is None:
        return points, None
    return points * [KILOMETRES[own or unit] / KILOMETRES[unit] for own in units], unit


def _swapping(axes: Axes) -> _Way:
    """What makes latitude and longitude change places."""
    is_longitude_first = axes.names is not None and axes.names[0] in ("longitude", "x")
    if len(axes.columns) == 1:
        return f"the heading {'lat_lon' if is_longitude_first else 'lon_lat'!r}"
    if DEGREES[0] in (axes.names or ()):
        return "each column the other's heading"
    numbers = [column + 1 for column in axes.columns[:2]]
    return {"coordinate_columns": numbers if is_longitude_first else numbers[::-1]}


def _check_range(
    table: Table, points: NDArray[np.float64], headings: list[str], swapping: _Way | None
) -> None:
    """Refuse a missing or impossible coordinate. Only degrees have a `swapping` to suggest."""
    outside = ~(np.abs(points) <= ([90, 360] if swapping else np.finfo(float).max))
    if not outside.any():
        return
    row, axis = np.argwhere(outside)[0]
    heading, value = headings[axis], points[row, axis]
    if np.isnan(value):
        raise table.error(f"the cell under {heading!r} is empty or NaN", row)
    cause = f"{value:g} under {heading!r} is out of range"
    if swapping and _are_degrees(points[:, ::-1]):
        raise table.question(cause, row, [("latitude and longitude swapped", swapping)])
    raise table.error(cause, row)


def _are_degrees(points: NDArray[np.float64]) -> bool:
    return bool((np.abs(points) <= [90, 180]).all())


def _may_be_degrees(points: NDArray[np.float64], axes: Axes) -> bool:
    """Whether points that nothing calls degrees look like them.

    Headings x and y speak for a plane, so they are doubted only for a small, far patch of points
    with several decimals. Without them, any fractions within the range of degrees leave it open.
    """
    if axes.names is not None:
        points = points[:, :2]  # z may be a height
    if points.shape[1] != 2 or len(points) < 2:
        return False
    if axes.is_wkt or not (_are_degrees(points) or _are_degrees(points[:, ::-1])):
        return False
    if axes.names is None:
        has_fractions = (points != np.round(points)).any()
        return len(axes.columns) == 1 or bool(has_fractions and abs(points).max() > LEAST_DEGREES)
    if np.array_equal(points, np.round(points, 1)):
        return False
    distance, width = _distance_and_width(points[points.any(axis=1)])
    return distance > max(PATCH_DISTANCE * width, LEAST_DEGREES) and width > 0


def _distance_and_width(points: NDArray[np.float64]) -> tuple[float, float]:
    """How far the points' bounding box is from the origin, and its longer side."""
    low, high = points.min(axis=0), points.max(axis=0)
    return float(np.maximum(low, -high).max()), float((high / 2 - low / 2).max()) * 2


def _check_strays(table: Table, points: NDArray[np.float64], geographic: bool) -> None:
    """A geocoder leaves (0, 0) for an address that it could not find."""
    at_zero = ~points.any(axis=1)
    if not at_zero.any() or at_zero.all():
        return
    others = points[~at_zero]
    if geographic:
        is_stray = np.abs(others).max(axis=1).min() > STRAY_DISTANCE
    else:
        distance, width = _distance_and_width(others)
        is_stray = len(others) > 2 and distance > STRAY_DISTANCE * width
    if is_stray:
        more = f" and {at_zero.sum() - 1:,} more" * int(at_zero.sum() > 1)
        raise table.question(
            f"this stop{more} lies at exactly (0, 0), far from the others, so its coordinates may "
            "be missing; fill them in",
            int(at_zero.argmax()),
            [("a stop that is really there", {"trust_coordinates": True})],
        )


def frame_stops(frame: Any, options: Options) -> Stops:
    """The stops of a DataFrame. A text index names them, or else a column, or any other index."""
    name_column, coordinate_columns = options.name_column, options.coordinate_columns
    table, index = Table.from_frame(frame), frame.index
    if not table.columns:
        raise InputError("the DataFrame has no columns")
    own_index = index.tolist() if index.is_unique and not is_default_index(index) else None
    index_is_text = own_index is not None and index.dtype.kind not in "iu"
    if index_is_text and name_column is None:
        options = replace(options, name_column=False)
    is_array = frame.columns.dtype.kind in "iu" and all(kind.kind in "iuf" for kind in frame.dtypes)
    if is_array and name_column is None and coordinate_columns is None:
        if frame.shape[1] == 2 and not options.trust_coordinates:
            _check_strays(table, frame.to_numpy(float, na_value=np.nan), options.is_spherical)
        return Stops(frame.to_numpy(), False, table, own_index, "every column a coordinate", {})
    is_data = all(map(is_number, table.header)) and not counts(table.header, [0])
    if is_data and frame.columns.dtype.kind not in "iu" and coordinate_columns is None:
        raise InputError(
            "the headings look like the first stop's coordinates; read the file with header=None, "
            f"or give coordinate_columns={list(frame.columns[:2])}"
        )
    stops = stops_of(
        table, options, frame.columns.dtype.kind not in "iu", own_index or range(len(table))
    )
    if name_column is None:  # The frame may become a fleet's.
        check_copies(table, stops.columns)
    if stops.names is None and own_index is not None and name_column is None:
        return stops._replace(names=own_index, reading=f"names in the index, {stops.reading}")
    return stops


def is_default_index(index: Any) -> bool:
    """Whether a pandas index merely counts from 0."""
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
