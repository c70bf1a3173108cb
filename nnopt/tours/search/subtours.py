"""The subtours that are left when an AB-cycle is applied to tour A.

The removed edges cut A's array into segments, and the added edges join those into subtours. They
are tracked segment by segment, so the cost follows the length of the cycle, not that of the tour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.trees import root_of
from nnopt.runtime.jit import inline
from nnopt.tours.search.tour import wrapped


class Subtours(NamedTuple):
    """A subtour is named by its root in a union-find forest of the segments."""

    cuts: NDArray[np.int64]  # segment s has the positions from cuts[s] + 1 to cuts[s + 1]
    segment_of: NDArray[np.uint32]  # by city; set only for the ends of segments
    forest: NDArray[np.uint32]  # by segment
    sizes: NDArray[np.int64]  # by root: the number of cities
    marks: NDArray[np.uint8]  # by position: equal to `stamp` in the subtour that was marked last
    stamp: NDArray[np.uint8]  # one number, which changes so that `marks` need not be cleared
    scanned: NDArray[np.int64]  # one number: the cities that all joins have looked at


def empty_subtours(size: int) -> Subtours:
    """Allocate room for the subtours of a tour of `size` cities."""
    segment_of, forest = np.empty((2, size), np.uint32)
    cuts, sizes = np.empty((2, size + 1), np.int64)
    marks, stamp = np.zeros(size, np.uint8), np.zeros(1, np.uint8)
    return Subtours(cuts, segment_of, forest, sizes, marks, stamp, np.zeros(1, np.int64))


@inline
def find_subtours(subtours: Subtours, cities: NDArray[np.uint32], cycle: NDArray[np.int32]) -> int:
    """Group the segments into subtours, and return how many subtours there are.

    `cities` is tour A. `cuts` must hold the positions of the cycle's A edges, in any order.
    """
    size, segments, cuts = len(cities), len(cycle) // 2, subtours.cuts
    _shell_sort(cuts, segments)
    cuts[segments] = cuts[0] + size
    for segment in range(segments):
        subtours.segment_of[cities[wrapped(cuts[segment] + 1, size)]] = segment
        subtours.segment_of[cities[wrapped(cuts[segment + 1], size)]] = segment
        subtours.forest[segment] = segment
        subtours.sizes[segment] = cuts[segment + 1] - cuts[segment]
    count = segments
    for index in range(segments):  # Each B edge joins two segments.
        tail, head = cycle[2 * index - 1], cycle[2 * index]
        count -= unite(subtours, subtours.segment_of[tail], subtours.segment_of[head])
    return count


@inline
def _shell_sort(values: NDArray[np.int64], count: int) -> None:
    """Sort the first `count` values in place. Most cycles are short, but a few are very long."""
    gap = count
    while gap > 1:
        gap = max(gap // 4, 1)
        for index in range(gap, count):
            slot, value = index, values[index]
            while slot >= gap and values[slot - gap] > value:
                values[slot] = values[slot - gap]
                slot -= gap
            values[slot] = value


@inline
def unite(subtours: Subtours, first: np.uint32, second: np.uint32) -> bool:
    """Merge the subtours of two segments. Returns whether they were different."""
    first, second = root_of(subtours.forest, first), root_of(subtours.forest, second)
    if first != second:
        subtours.forest[first] = second
        subtours.sizes[second] += subtours.sizes[first]
    return bool(first != second)


@inline
def belongs(subtours: Subtours, segment: int, subtour: int) -> bool:
    """Whether a segment is part of a subtour."""
    return bool(root_of(subtours.forest, np.uint32(segment)) == subtour)


@inline
def smallest_subtour(subtours: Subtours, segments: int) -> int:
    """Return the subtour with the fewest cities."""
    smallest = -1
    for segment in range(segments):
        if subtours.forest[segment] == segment and (
            smallest < 0 or subtours.sizes[segment] < subtours.sizes[smallest]
        ):
            smallest = segment
    return smallest


@inline
def segment_at(subtours: Subtours, size: int, position: int) -> int:
    """Return the segment that holds a position of tour A."""
    position += size if position <= subtours.cuts[0] else 0
    segment = 0
    while subtours.cuts[segment + 1] < position:
        segment += 1
    return segment


@inline
def mark(subtours: Subtours, size: int, segments: int, subtour: int) -> int:
    """Mark a subtour's positions with a new stamp.

    Returns one of those positions whose successor in tour A lies in another subtour.
    """
    subtours.stamp[0] += 1
    if subtours.stamp[0] == 0:  # The stamp has wrapped around, so old marks could match it.
        for position in range(size):
            subtours.marks[position] = 0
        subtours.stamp[0] = 1
    stamp, border = subtours.stamp[0], 0
    for segment in range(segments):
        if belongs(subtours, segment, subtour):
            low, high = subtours.cuts[segment] + 1, subtours.cuts[segment + 1] + 1
            for position in range(np.uint64(low), np.uint64(min(high, size))):
                subtours.marks[position] = stamp
            for position in range(np.uint64(max(high - size, 0))):
                subtours.marks[position] = stamp
            if not belongs(subtours, wrapped(segment + 1, segments), subtour):
                border = wrapped(high - 1, size)
    return border
