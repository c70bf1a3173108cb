"""Moves tried without touching the tour.

Most of Lin-Kernighan's attempts fail, and reversing stretches of an array would be most of their
cost. So an attempt opens the tour into a path, and describes it as a few pieces of the unchanged
array. A city's *rank* counts along the array from the opened edge; its *place* counts along the
path from the free end. Only a success is written back.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance
from nnopt.polish.tours.tour import UNBREAKABLE, Tour, city_at, put, wrapped
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import helper, inline

MOST_PIECES = 128
_COUNT, _ORIGIN = range(2)


class Path(NamedTuple):
    head: NDArray[np.int64]  # the number of pieces, and the position of rank 0
    starts: NDArray[np.int64]  # each piece's first rank, ascending; then the tour's size
    places: NDArray[np.int64]  # the place of that first rank
    steps: NDArray[np.int64]  # 1 or -1: how the place changes with the rank
    new_cities: NDArray[np.uint32]  # scratch for writing back
    new_legs: NDArray[np.float64]


class Spot(NamedTuple):
    """Where a city is."""

    place: int
    position: int
    step: int
    first: bool  # in its piece, by rank
    last: bool


def empty_path(size: int) -> Path:
    starts, places, steps = np.zeros((3, MOST_PIECES + 1), np.int64)
    head = np.zeros(2, np.int64)
    return Path(head, starts, places, steps, np.empty(size, np.uint32), np.empty(size))


@inline
def open_path(path: Path, size: int, free_end: int, step: int) -> None:
    """Cut the edge behind the position `free_end`. The path runs from there in direction `step`."""
    path.head[_COUNT] = 1
    path.head[_ORIGIN] = free_end if step > 0 else wrapped(free_end + 1, size)
    path.starts[0], path.starts[1] = 0, size
    path.places[0], path.steps[0] = 0 if step > 0 else size - 1, step


@inline
def locate(path: Path, size: int, position: int) -> Spot:
    rank = position - path.head[_ORIGIN]
    rank += size if rank < 0 else 0
    index = 0
    while path.starts[np.uint64(index + 1)] <= rank:
        index += 1
    piece = np.uint64(index)
    into, step = rank - path.starts[piece], path.steps[piece]
    last = rank + 1 == path.starts[np.uint64(index + 1)]
    return Spot(path.places[piece] + step * into, position, step, into == 0, last)


@inline
def beside(tour: Tour, spot: Spot, side: int) -> tuple[int, float]:
    """The city one place before (-1) or after (1), and the length of the edge to it.

    An edge between pieces is one that this attempt added, and so may not be removed.
    """
    step = side * spot.step
    position = wrapped(spot.position + step, len(tour.cities))
    leg = tour.legs[np.uint64(spot.position if step > 0 else position)]
    added = spot.last if step > 0 else spot.first
    return city_at(tour, position), UNBREAKABLE if added else leg


@inline
def _place_range(path: Path, piece: int) -> tuple[int, int]:
    count, place = path.starts[piece + 1] - path.starts[piece], path.places[piece]
    return (place, place + count) if path.steps[piece] > 0 else (place - count + 1, place + 1)


@helper
def cut(path: Path, place: int) -> None:
    """Make a piece end just before `place`."""
    count = path.head[_COUNT]
    for piece in range(count):
        low, high = _place_range(path, piece)
        if low < place < high:
            kept = place - low if path.steps[piece] > 0 else high - place
            for later in range(count, piece - 1, -1):
                path.starts[later + 1] = path.starts[later]
                path.places[later + 1], path.steps[later + 1] = (
                    path.places[later],
                    path.steps[later],
                )
            path.starts[piece + 1] += kept
            path.places[piece + 1] += kept * path.steps[piece]
            path.head[_COUNT] += 1
            return


@helper
def reverse(path: Path, low: int, high: int) -> None:
    """Turn round the places from `low` up to `high`. Both must be cuts."""
    for piece in range(path.head[_COUNT]):
        if low <= path.places[piece] < high:
            path.places[piece] = low + high - 1 - path.places[piece]
            path.steps[piece] = -path.steps[piece]


@helper
def write_back(
    path: Path, tour: Tour, metric: Metric, joints: NDArray[np.uint32]
) -> tuple[int, int, int]:
    """Close the path and make it the tour. The longest piece stays where it is.

    Returns the first position that changed, how many did, and the number of new edges, whose
    cities are then the rows of `joints`.
    """
    size, count, origin = len(tour.cities), path.head[_COUNT], path.head[_ORIGIN]
    longest = 0
    for piece in range(count):
        if (
            path.starts[piece + 1] - path.starts[piece]
            > path.starts[longest + 1] - path.starts[longest]
        ):
            longest = piece
    heading = path.steps[longest]
    first = wrapped(origin + path.starts[longest + 1] - 1, size)
    path.new_cities[0], written = tour.cities[first], 1
    piece = longest
    for joint in range(count):
        piece = _next_piece(path, size, piece, heading)
        step = path.steps[piece] * heading
        rank = path.starts[piece] if step > 0 else path.starts[piece + 1] - 1
        position = wrapped(origin + rank, size)
        tail, head = path.new_cities[written - 1], tour.cities[position]
        joints[joint, 0], joints[joint, 1] = tail, head
        path.new_legs[written - 1] = distance(metric, signed(tail), signed(head))
        if piece != longest:
            for _ in range(path.starts[piece + 1] - path.starts[piece]):
                following = wrapped(position + step, size)
                path.new_cities[np.uint64(written)] = tour.cities[np.uint64(position)]
                path.new_legs[np.uint64(written)] = tour.legs[
                    np.uint64(position if step > 0 else following)
                ]
                position, written = following, written + 1
    for index in range(written):
        put(tour, wrapped(first + index, size), path.new_cities[index], path.new_legs[index])
    return first, written, count


@inline
def _next_piece(path: Path, size: int, piece: int, heading: int) -> int:
    low, high = _place_range(path, piece)
    place = wrapped(high if heading > 0 else low - 1, size)
    other = 0
    while not _place_range(path, other)[0] <= place < _place_range(path, other)[1]:
        other += 1
    return other
