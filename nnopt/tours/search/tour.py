"""A tour in arrays, and the candidate graph from which moves draw their new edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.runtime.arrays import rotated, signed
from nnopt.runtime.jit import inline

Order = NDArray[np.uint32]  # the cities, in the order in which a tour visits them

# This is stored as the length of a fixed edge, so that no move that removes it shows a gain.
UNBREAKABLE = -np.inf
_RECOMPUTE_BELOW = 1e-3  # times a length's earlier value: three of its digits are then lost


class Graph(NamedTuple):
    """The distances, and for each city a short list of the neighbours that moves may give it."""

    metric: Metric
    candidates: NDArray[np.uint32]  # (n, k): each city's candidates, nearest first
    lengths: NDArray[np.float64]  # (n, k): the distances to them; inf pads a shorter list


class Tour(NamedTuple):
    """A whole tour, or a stretch of one that is closed into a cycle by an unbreakable edge.

    Threads work on different stretches of one tour. These share the array `positions`, which counts
    along the whole tour; `offset` is where a stretch begins in it.
    """

    cities: NDArray[np.uint32]  # by position
    legs: NDArray[np.float64]  # the length of the edge from each position to the next
    positions: NDArray[np.uint32]  # by city
    offset: int


def length_of(metric: Metric, order: Order) -> float:
    """Return the length of the closed tour through `order`."""
    return float(distances(metric, order, rotated(order)).sum())


def lost_precision(before: ArrayLike, after: ArrayLike) -> NDArray[np.bool_]:
    """Whether a length that is updated by subtracting gains should be summed afresh.

    Its rounding error is that of its earlier, larger value, so it matters once the length has
    shrunk a lot, as when a forbidden edge is removed.
    """
    return np.abs(after) < _RECOMPUTE_BELOW * np.abs(before)


def new_tour(metric: Metric, fixed: NDArray[np.int64], order: NDArray[np.uint32]) -> Tour:
    """Return the tour through `order`, which must contain the (k, 2) `fixed` edges."""
    size = len(order)
    positions = np.empty(size, np.uint32)
    positions[order] = np.arange(size, dtype=np.uint32)
    legs = distances(metric, order, rotated(order))
    first, second = positions[fixed].astype(np.int64).T
    legs[np.where((first + 1) % size == second, first, second)] = UNBREAKABLE
    return Tour(order.copy(), legs, positions, 0)


@inline
def position_of(tour: Tour, city: int) -> int:
    """Return a city's position. It is out of range for a city of another stretch."""
    return signed(tour.positions[np.uint32(city)]) - tour.offset


@inline
def city_at(tour: Tour, position: int) -> int:
    """Return the city at a position."""
    return signed(tour.cities[np.uint64(position)])


@inline
def holds(tour: Tour, position: int) -> bool:
    """Whether a position is in range. A negative one wraps to a huge unsigned number."""
    return bool(np.uint64(position) < np.uint64(len(tour.cities)))


@inline
def wrapped(position: int, size: int) -> int:
    """Return `position % size` without a division. It must be less than one lap out of range."""
    position += size if position < 0 else 0
    return position - (size if position >= size else 0)


@inline
def put(tour: Tour, position: int, city: np.uint32, leg: float) -> None:
    """Store a city at a position, with the length of the edge to the next."""
    tour.cities[np.uint64(position)], tour.legs[np.uint64(position)] = city, leg
    tour.positions[city] = position + tour.offset
