"""The shortest tour of a few cities, by dynamic programming over subsets (Bellman, 1962).

For each set of cities and each city in it, a table holds the shortest path that leaves the origin,
visits just that set, and ends at that city. The origin is the last row of the matrix.
"""

import numpy as np

from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.jit import kernel


def shortest_cycle(lengths: Floats, two_way_fixed: Integers) -> Integers | None:
    """Return the cities of a shortest cycle, with the last row's city last, or None without one.

    Args:
        lengths: from row to column, with inf for a forbidden edge.
        two_way_fixed: the (k, 2) edges that the cycle must take, in either direction.
    """
    others = len(lengths) - 1
    if not others:
        return None
    partners = np.zeros(others + 1, np.int64)
    for one, other in two_way_fixed.tolist():
        partners[one] |= 1 << other
        partners[other] |= 1 << one
    table, cycle = np.empty((1 << others, others)), np.empty(others + 1, np.int64)
    return cycle if _shortest(np.ascontiguousarray(lengths.T), partners, table, cycle) else None


@kernel
def _shortest(arriving: Floats, partners: Integers, table: Floats, cycle: Integers) -> bool:
    """Fill the table, and trace the best cycle back through it. Return whether there is one.

    `arriving` has a row for each destination. `partners` holds, as bits, the cities to which each
    city has a fixed edge.
    """
    subsets, origin = table.shape
    members = cycle  # Scratch, until the table is full.
    for visited in range(1, subsets):
        count = 0
        for city in range(origin):
            members[count], table[visited, city] = city, np.inf
            count += visited >> city & 1
        for city in members[:count]:
            if partners[city] >> origin and 1 < count < origin:
                continue  # A city with a fixed edge to the origin comes first or last.
            before = visited ^ 1 << city
            paths, edges = table[np.uint64(before)], arriving[np.uint64(city)]
            shortest = np.inf if before else edges[origin]
            # Of the two cities of a fixed edge, the later must follow the earlier at once.
            earlier = partners[city] & before
            for last in members[: count if before else 0]:
                if earlier == 0 or earlier == 1 << last:
                    shortest = min(shortest, paths[np.uint64(last)] + edges[np.uint64(last)])
            table[visited, city] = shortest

    city = cycle[origin] = origin
    visited = subsets - 1
    for place in range(origin - 1, -1, -1):
        earlier, shortest = partners[city] & visited if city < origin else 0, np.inf
        for last in range(origin):
            length = table[visited, last] + arriving[city, last]
            if length < shortest and (earlier == 0 or earlier == 1 << last):
                shortest, cycle[place] = length, last
        if shortest == np.inf:
            return False
        city = cycle[place]
        visited &= ~(1 << city)
    return True
