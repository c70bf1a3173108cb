"""AB-cycles: the edges in which two tours A and B differ, split into cycles.

The edges of a cycle come from A and B in turn. Swapping its A edges for its B edges therefore
leaves every city with two neighbours (Nagata and Kobayashi, 2013).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import inline
from nnopt.runtime.rng import RandomState, random_below

Links = NDArray[np.uint32]  # (n, 2): each city's neighbours in a tour
_NONE = -1  # in place of a neighbour or an index


class Cycles(NamedTuple):
    """The cycles that were found, and the working memory for finding them."""

    cities: NDArray[np.int32]  # one cycle after another, each beginning with an edge of A
    starts: NDArray[np.int64]  # where each cycle begins in `cities`
    differing: NDArray[np.int32]  # the cities whose neighbours differ
    unused: NDArray[np.int32]  # (city, A or B, 2): the ends of edges that are not yet walked
    walk: NDArray[np.int32]  # its cities; the edge that leaves an even index is one of A
    on_walk: NDArray[np.int32]  # (n, 2): a city's even and its odd index in `walk`


def empty_cycles(size: int, max_cycles: int) -> Cycles:
    """Allocate room for `max_cycles` cycles between tours of `size` cities."""
    cities, differing, walk = np.empty((3, 2 * size + 1), np.int32)
    unused, on_walk = np.empty((size, 2, 2), np.int32), np.empty((size, 2), np.int32)
    return Cycles(cities, np.zeros(max_cycles + 1, np.int64), differing, unused, walk, on_walk)


@inline
def find_cycles(a: Links, b: Links, cycles: Cycles, random: RandomState) -> int:
    """Fill `cycles` with random AB-cycles, as many as fit. Returns their number.

    A random walk takes in turn an edge that only A has and one that only B has. When it reaches a
    city again after an even number of edges, that loop is a cycle, and is cut off the walk.
    """
    unused, walk, on_walk = cycles.unused, cycles.walk, cycles.on_walk
    left = _find_differences(a, b, cycles)
    found = end = 0
    while found < len(cycles.starts) - 1:
        if end == 0:  # Start a new walk, at a city that still has unused edges.
            if left == 0:
                break
            drawn = random_below(random, left)
            walk[0] = cycles.differing[drawn]
            if unused[walk[0], 0, 0] == _NONE and unused[walk[0], 0, 1] == _NONE:
                left -= 1
                cycles.differing[drawn] = cycles.differing[left]
                continue
            on_walk[walk[0], 0] = 0
        city, tour = walk[end], end & 1
        slot = random_below(random, 2)
        slot ^= unused[city, tour, slot] == _NONE  # If that edge is used, take the other.
        other = unused[city, tour, slot]
        unused[city, tour, slot] = _NONE
        unused[other, tour, int(unused[other, tour, 0] != city)] = _NONE
        end += 1
        walk[end], first = other, on_walk[other, end & 1]
        if first == _NONE:
            on_walk[other, end & 1] = end
            continue
        # The walk has closed a loop. If that begins with an edge of B, copy it from one city later.
        for index in range(first, end):
            cycles.cities[cycles.starts[found] + index - first] = walk[index + (first & 1)]
            if index > first or first == 0:
                on_walk[walk[index], index & 1] = _NONE
        cycles.starts[found + 1] = cycles.starts[found] + end - first
        found, end = found + 1, signed(first)
    return found


@inline
def _find_differences(a: Links, b: Links, cycles: Cycles) -> int:
    """List the cities whose neighbours differ, with their unshared edges. Returns how many."""
    count = 0
    for city in range(len(a)):
        cycles.differing[np.uint64(count)] = city
        count += (min(a[city, 0], a[city, 1]) != min(b[city, 0], b[city, 1])) | (
            max(a[city, 0], a[city, 1]) != max(b[city, 0], b[city, 1])
        )
    for index in range(count):
        at = np.uint32(cycles.differing[index])
        for slot in range(2):
            in_a, in_b = a[at, slot], b[at, slot]
            cycles.unused[at, 0, slot] = _NONE if (in_a == b[at, 0]) | (in_a == b[at, 1]) else in_a
            cycles.unused[at, 1, slot] = _NONE if (in_b == a[at, 0]) | (in_b == a[at, 1]) else in_b
            cycles.on_walk[at, slot] = _NONE
    return count
