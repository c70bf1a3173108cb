"""The difference between two tours, as cycles whose edges come from each in turn."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.integers import signed
from nnopt.runtime.jit import inline
from nnopt.runtime.rng import RandomState, random_below

Links = NDArray[np.uint32]  # (n, 2): each city's neighbours in a tour
_USED = -1


class Cycles(NamedTuple):
    cities: NDArray[np.int32]  # one cycle after another, each beginning with an edge of A
    starts: NDArray[np.int64]
    differing: NDArray[np.int32]  # the cities whose neighbours differ
    unused: NDArray[np.int32]  # (n, tour, 2): their edges that are in no cycle yet
    route: NDArray[np.int32]
    on_route: NDArray[np.int32]  # (n, 2): a city's even and odd index in `route`


def empty_cycles(size: int, most: int) -> Cycles:
    cities, differing, route = np.empty((3, 2 * size + 1), np.int32)
    unused, on_route = np.empty((size, 2, 2), np.int32), np.empty((size, 2), np.int32)
    return Cycles(cities, np.zeros(most + 1, np.int64), differing, unused, route, on_route)


@inline
def find_cycles(a: Links, b: Links, cycles: Cycles, random: RandomState) -> int:
    """Walk at random along edges that only A or only B has, alternately, and cut off each loop
    that closes. Returns the number of cycles, up to as many as `cycles` has room for."""
    unused, route, on_route = cycles.unused, cycles.route, cycles.on_route
    left = _note_differences(a, b, cycles)
    found = end = 0
    while found < len(cycles.starts) - 1:
        if end == 0:
            if left == 0:
                break
            drawn = random_below(random, left)
            route[0] = cycles.differing[drawn]
            if unused[route[0], 0, 0] == _USED and unused[route[0], 0, 1] == _USED:
                left -= 1
                cycles.differing[drawn] = cycles.differing[left]
                continue
            on_route[route[0], 0] = 0
        city, tour = route[end], end & 1
        slot = random_below(random, 2)
        slot ^= unused[city, tour, slot] == _USED
        other = unused[city, tour, slot]
        unused[city, tour, slot] = _USED
        unused[other, tour, int(unused[other, tour, 0] != city)] = _USED
        end += 1
        route[end], first = other, on_route[other, end & 1]
        if first == _USED:
            on_route[other, end & 1] = end
            continue
        for index in range(first, end):
            cycles.cities[cycles.starts[found] + index - first] = route[index + (first & 1)]
            if index > first or first == 0:
                on_route[route[index], index & 1] = _USED
        cycles.starts[found + 1] = cycles.starts[found] + end - first
        found, end = found + 1, signed(first)
    return found


@inline
def _note_differences(a: Links, b: Links, cycles: Cycles) -> int:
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
            cycles.unused[at, 0, slot] = _USED if (in_a == b[at, 0]) | (in_a == b[at, 1]) else in_a
            cycles.unused[at, 1, slot] = _USED if (in_b == a[at, 0]) | (in_b == a[at, 1]) else in_b
            cycles.on_route[at, slot] = _USED
    return count
