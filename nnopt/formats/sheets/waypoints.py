"""Stops with coordinates beside OSRM's table: which of its waypoints belongs to each.

OSRM moves each point that it is asked for to the nearest road, and states by how much. So a stop's
waypoint lies at just that distance from it, and hardly any other lies nearer.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.geometry.distance import distances, point_metric
from nnopt.tables.options import NO_COLUMN, Choice, undecided
from nnopt.tables.sheet import Waypoints
from nnopt.tables.stops import Stops

# All are in metres.
FAR = 1000  # from a stop to its road: the matrix then leaves out a real part of the way
NEAR = 250  # from a stop to a waypoint that it may share, as rounded coordinates explain
EXACT = 2  # what two ways to measure one distance may differ by, besides `EARTH_SHAPE`
EARTH_SHAPE = 0.006  # of a distance, since the earth is no sphere

_TRUSTED: Choice = "that waypoint", {"trust_coordinates": True}


class _Pairing(NamedTuple):
    """Each stop's likeliest waypoint."""

    rows: NDArray[np.int64]
    metres: NDArray[np.float64]
    unexplained: NDArray[np.bool_]  # it is too far off to be surely that stop's
    is_one_to_one: bool  # no such stop takes a waypoint that a stop elsewhere has too


def waypoint_rows(stops: Stops, waypoints: Waypoints, trust: bool) -> list[int] | None:
    """Each stop's waypoint, or None if the stops' coordinates are no degrees.

    Raises:
        InputError: A stop has no waypoint near it. With `trust`, one of its own will do.
    """
    points = stops.points[:, :2]
    if not (orders := _as_degrees(points)):
        return None
    pairings = []
    for order in orders:
        pairings.append(pairing := _pairing(order, waypoints))
        if pairing.unexplained.any():
            continue
        if stops.geographic and len(pairings) > 1:
            raise InputError(
                "the stops are OSRM's waypoints with latitude and longitude swapped; ask OSRM "
                "again with the longitude first, or correct the stops' headings"
            )
        return pairing.rows.tolist()
    if not stops.geographic and (points == points.round()).all():
        return None
    pairing = pairings[0] if stops.geographic else min(pairings, key=lambda one: one.metres.sum())
    can_trust = pairing.is_one_to_one and not pairing.unexplained.all()
    if trust and can_trust:
        return pairing.rows.tolist()
    row = int(np.where(pairing.unexplained, pairing.metres, -1).argmax())
    cause, choices = _too_far(pairing, row, "this stop"), [_TRUSTED] * can_trust
    if len(points) == len(waypoints.points):
        choices.append(("a waypoint for each row in turn", {"place_column": NO_COLUMN}))
    raise stops.table.question(cause, row, choices) if choices else stops.table.error(cause, row)


def waypoint_of(
    name: str,
    point: Sequence[float],
    geographic: bool,
    waypoints: Waypoints,
    taken: Collection[int],
    trust: bool,
) -> int | None:
    """The waypoint of one more place, such as a depot, or None if it has none.

    Args:
        name, point: The place.
        geographic: Whether its latitude surely comes first.
        waypoints, taken: The matrix's waypoints, and those that other places have.
        trust: Whether a far waypoint will do, if it is no other place's.

    Raises:
        InputError: Only `trust` would give it one.
    """
    orders = _as_degrees(np.array([point[:2]], float))[: 1 if geographic else 2]
    if not orders:
        return None
    pairings = (_pairing(order, waypoints, taken) for order in orders)
    pairing = min(pairings, key=lambda one: (one.unexplained[0], one.metres[0]))
    if not pairing.is_one_to_one:
        return None
    if pairing.unexplained[0] and not trust:
        raise undecided(_too_far(pairing, 0, repr(name)), [_TRUSTED])
    return int(pairing.rows[0])


def _as_degrees(points: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """The orders of two coordinates in which they may be latitude and longitude."""
    orders = (points, points[:, ::-1]) if points.shape[1] == 2 else ()
    return [order for order in orders if (abs(order) <= [90, 360]).all()]


def _too_far(pairing: _Pairing, row: int, place: str) -> str:
    return (
        f"the nearest of the matrix's waypoints lies {pairing.metres[row] / 1000:,.1f} km from "
        f"{place}; ask OSRM again for these stops"
    )


def _pairing(
    points: NDArray[np.float64], waypoints: Waypoints, taken: Collection[int] = ()
) -> _Pairing:
    """Pair points with waypoints, some of which other places have `taken` already."""
    size, count, snapped = len(points), len(waypoints.points), waypoints.snapped
    metric = point_metric(np.vstack([points, waypoints.points]), "haversine")
    stops = np.arange(size)
    metres = 1000 * distances(metric, stops[:, None], size + np.arange(count))
    is_exact = abs(metres - snapped) <= EXACT + EARTH_SHAPE * snapped
    rows = np.where(
        is_exact.any(axis=1),
        np.where(is_exact, metres, np.inf).argmin(axis=1),
        metres.argmin(axis=1),
    )
    if size == count:  # Two waypoints at one spot may face opposite ways, so rows settle a tie.
        is_own = is_exact.diagonal() | (metres.diagonal() <= metres[stops, rows] + EXACT)
        rows = np.where(is_own, stops, rows)
    lengths = metres[stops, rows]
    gaps = np.minimum(lengths, abs(lengths - snapped[rows]) - EARTH_SHAPE * snapped[rows])
    # How many different spots claim each waypoint. Stops at the very same one count once.
    spots = np.unique(np.column_stack([rows, points]), axis=0)[:, 0].astype(np.int64)
    claims = np.bincount(spots, minlength=count) + np.isin(np.arange(count), list(taken))
    # If each waypoint has one stop, none was added since the request, and a wider gap may come from
    # rounding. But where most stops lie just as OSRM states, one that does not has been replaced.
    is_precise = snapped.any() and 2 * is_exact[stops, rows].sum() > size
    unexplained = gaps > (FAR if (claims == 1).all() and not is_precise else NEAR)
    return _Pairing(rows, lengths, unexplained, bool((claims[rows[unexplained]] == 1).all()))


def check_snapping(waypoints: Waypoints, rows: Sequence[int], names: Sequence[object]) -> None:
    """Ask about a stop that OSRM moved far, as it does with one that is off its map."""
    snapped = waypoints.snapped[list(rows)]
    if count := int((snapped > FAR).sum()):
        name = names[int(snapped.argmax())]
        more = f", and {count - 1:,} more by over {FAR / 1000:g} km" * (count > 1)
        raise undecided(
            f"OSRM moved the stop {name!r} by {snapped.max() / 1000:,.1f} km "
            f"to reach a road{more}, so its coordinates may be wrong or off the map",
            [("the legs from that road", {"trust_coordinates": True})],
        )
