"""A tour in arrays, and the graph that its moves are drawn from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import inline

Order = NDArray[np.uint32]
UNBREAKABLE = -np.inf  # stored as a fixed edge's length: no move that removes it shows a gain


class Graph(NamedTuple):
    metric: Metric
    candidates: NDArray[np.uint32]  # (n, k): where a new edge may go, shortest first
    lengths: NDArray[np.float64]  # (n, k): inf where a city has fewer


class Tour(NamedTuple):
    """A whole tour, or a stretch of one that an unbreakable edge closes.

    Stretches share `positions`, in which each has a range of its own, from `offset`.
    """

    cities: NDArray[np.uint32]
    legs: NDArray[np.float64]  # the length of the edge from each position to the next
    positions: NDArray[np.uint32]
    offset: int


def length_of(metric: Metric, order: Order) -> float:
    return float(distances(metric, order, np.roll(order, -1)).sum())


def drowned(before: ArrayLike, after: ArrayLike) -> NDArray[np.bool_]:
    """Whether a length, kept up by subtracting gains, has shrunk so far as to lose its digits."""
    return np.abs(after) < 1e-3 * np.abs(before)


def new_tour(metric: Metric, fixed: NDArray[np.int64], order: NDArray[np.uint32]) -> Tour:
    """The tour through `order`, which must hold the (k, 2) `fixed` edges."""
    size = len(order)
    positions = np.empty(size, np.uint32)
    positions[order] = np.arange(size, dtype=np.uint32)
    legs = distances(metric, order, np.roll(order, -1))
    first, second = positions[fixed].astype(np.int64).T
    legs[np.where((first + 1) % size == second, first, second)] = UNBREAKABLE
    return Tour(order.copy(), legs, positions, 0)


@inline
def position_of(tour: Tour, city: int) -> int:
    """Outside [0, len(tour.cities)) for a city of another stretch."""
    return signed(tour.positions[np.uint32(city)]) - tour.offset


@inline
def city_at(tour: Tour, position: int) -> int:
    return signed(tour.cities[np.uint64(position)])


@inline
def holds(tour: Tour, position: int) -> bool:
    return bool(np.uint64(position) < np.uint64(len(tour.cities)))


@inline
def wrapped(position: int, size: int) -> int:
    """`position % size`, for one that is less than a lap out."""
    position += size if position < 0 else 0
    return position - (size if position >= size else 0)


@inline
def put(tour: Tour, position: int, city: np.uint32, leg: float) -> None:
    tour.cities[np.uint64(position)], tour.legs[np.uint64(position)] = city, leg
    tour.positions[city] = position + tour.offset
