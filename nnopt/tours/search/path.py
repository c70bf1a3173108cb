"""A tour opened into a path, on which moves are tried without changing the tour's array.

Most of Lin-Kernighan's attempts fail, and reversing stretches of an array would be most of their
cost. So an attempt describes its path as a few pieces of the unchanged array, each running forwards
or backwards. Only a success is written back.

A city has three indices. Its *position* is its index in the tour's array. Its *rank* also counts
along the array, but from the opened edge. Its *place* counts along the path, from the free end.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import helper, inline
from nnopt.tours.search.tour import UNBREAKABLE, Tour, city_at, put, wrapped

MAX_PIECES = 128  # a 3-opt step makes two cuts, so this allows moves of 63 steps

# Indices into `Path.header`.
_COUNT = 0  # the number of pieces
_ORIGIN = 1  # the position of rank 0


class Path(NamedTuple):
    """The pieces, in the order of the tour's array. Their places give their order on the path."""

    header: NDArray[np.int64]
    starts: NDArray[np.int64]  # each piece's first rank, ascending; then the tour's size
    places: NDArray[np.int64]  # the place of that first rank
    directions: NDArray[np.int64]  # 1 or -1: how the place changes with the rank
    new_cities: NDArray[np.uint32]  # scratch for writing back
    new_legs: NDArray[np.float64]


class Location(NamedTuple):
    """Where a city is on the path."""

    place: int
    position: int
    direction: int  # of its piece
    first: bool  # whether it has the lowest rank in its piece
    last: bool  # whether it has the highest


def empty_path(size: int) -> Path:
    """Allocate a path for a tour of `size` cities."""
    starts, places, directions = np.zeros((3, MAX_PIECES + 1), np.int64)
    header = np.zeros(2, np.int64)
    return Path(header, starts, places, directions, np.empty(size, np.uint32), np.empty(size))


@inline
def open_path(path: Path, size: int, free_end: int, direction: int) -> None:
    """Make the path a single piece, which runs from the position `free_end` in `direction`.

    This removes the edge between `free_end` and the position before it in that direction.
    """
    path.header[_COUNT] = 1
    path.header[_ORIGIN] = free_end if direction > 0 else wrapped(free_end + 1, size)
    path.starts[0], path.starts[1] = 0, size
    path.places[0], path.directions[0] = 0 if direction > 0 else size - 1, direction


@inline
def locate(path: Path, size: int, position: int) -> Location:
    """Return where on the path the city at this position of the tour is."""
    rank = position - path.header[_ORIGIN]
    rank += size if rank < 0 else 0
    index = 0
    while path.starts[np.uint64(index + 1)] <= rank:
        index += 1
    piece = np.uint64(index)
    into, direction = rank - path.starts[piece], path.directions[piece]
    last = rank + 1 == path.starts[np.uint64(index + 1)]
    return Location(path.places[piece] + direction * into, position, direction, into == 0, last)


@inline
def neighbour(tour: Tour, location: Location, side: int) -> tuple[int, float]:
    """Return the city one place before (`side` -1) or after (1), and the edge's length.

    An edge between two pieces was added by this attempt, and may not be removed again. Its length
    is given as UNBREAKABLE, and the city is then meaningless.
    """
    direction = side * location.direction
    position = wrapped(location.position + direction, len(tour.cities))
    leg = tour.legs[np.uint64(location.position if direction > 0 else position)]
    added = location.last if direction > 0 else location.first
    return city_at(tour, position), UNBREAKABLE if added else leg


@inline
def _piece_size(path: Path, piece: int) -> int:
    """Return the number of cities in a piece."""
    return path.starts[piece + 1] - path.starts[piece]


@inline
def _place_range(path: Path, piece: int) -> tuple[int, int]:
    """Return a piece's lowest place, and the one after its highest."""
    count, place = _piece_size(path, piece), path.places[piece]
    return (place, place + count) if path.directions[piece] > 0 else (place - count + 1, place + 1)


@helper
def cut(path: Path, place: int) -> None:
    """Split the piece that holds `place`, so that a piece ends between `place - 1` and `place`."""
    count = path.header[_COUNT]
    for piece in range(count):
        low, high = _place_range(path, piece)
        if low < place < high:
            kept = place - low if path.directions[piece] > 0 else high - place
            for later in range(count, piece - 1, -1):
                path.starts[later + 1] = path.starts[later]
                path.places[later + 1] = path.places[later]
                path.directions[later + 1] = path.directions[later]
            path.starts[piece + 1] += kept
            path.places[piece + 1] += kept * path.directions[piece]
            path.header[_COUNT] += 1
            return


@helper
def reverse(path: Path, low: int, high: int) -> None:
    """Reverse the places from `low` to `high - 1`. The path must already be cut at both ends."""
    for piece in range(path.header[_COUNT]):
        if low <= path.places[piece] < high:
            path.places[piece] = low + high - 1 - path.places[piece]
            path.directions[piece] = -path.directions[piece]


@helper
def write_back(
    path: Path, tour: Tour, metric: Metric, new_edges: NDArray[np.uint32]
) -> tuple[int, int, int]:
    """Close the path and write it into the tour. The longest piece stays where it is.

    Returns the first position that was written, how many were, and the number of new edges. The
    cities of those edges are left in the rows of `new_edges`.
    """
    size, count, origin = len(tour.cities), path.header[_COUNT], path.header[_ORIGIN]
    longest = 0
    for piece in range(count):
        if _piece_size(path, piece) > _piece_size(path, longest):
            longest = piece
    # Copy the other pieces to scratch in the order in which they follow the longest one.
    orientation = path.directions[longest]
    first = wrapped(origin + path.starts[longest + 1] - 1, size)
    path.new_cities[0], written = tour.cities[first], 1
    piece = longest
    for edge in range(count):
        piece = _next_piece(path, size, piece, orientation)
        direction = path.directions[piece] * orientation
        rank = path.starts[piece] if direction > 0 else path.starts[piece + 1] - 1
        position = wrapped(origin + rank, size)
        tail, head = path.new_cities[written - 1], tour.cities[position]
        new_edges[edge, 0], new_edges[edge, 1] = tail, head
        path.new_legs[written - 1] = distance(metric, signed(tail), signed(head))
        if piece != longest:
            for _ in range(_piece_size(path, piece)):
                following = wrapped(position + direction, size)
                path.new_cities[np.uint64(written)] = tour.cities[np.uint64(position)]
                leg = tour.legs[np.uint64(position if direction > 0 else following)]
                path.new_legs[np.uint64(written)] = leg
                position, written = following, written + 1
    for index in range(written):
        put(tour, wrapped(first + index, size), path.new_cities[index], path.new_legs[index])
    return first, written, count


@inline
def _next_piece(path: Path, size: int, piece: int, orientation: int) -> int:
    """Return the piece that follows this one on the closed path, or precedes it (-1)."""
    low, high = _place_range(path, piece)
    place = wrapped(high if orientation > 0 else low - 1, size)
    other = 0
    while not _place_range(path, other)[0] <= place < _place_range(path, other)[1]:
        other += 1
    return other
