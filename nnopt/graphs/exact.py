"""The best answer for a tiny graph. In the backtracking, a set is the bits of an integer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.jobs.exact import bit_terms
from nnopt.problems.base import Solution
from nnopt.problems.vertices import Clique, IndependentSet
from nnopt.solvers.exact.bits import best_bits


def best_set(problem: Clique | IndependentSet) -> tuple[Solution, bool]:
    """Return a largest set, and that it is feasible."""
    own, joined = np.eye(problem.size, dtype=np.int64), problem.adjacency.toarray()
    conflicts = 1 - own - joined if isinstance(problem, Clique) else joined
    # A pair in conflict loses 2, so a set always gains by dropping one of them.
    return best_bits(bit_terms(conflicts - own), None)


def best_colouring(adjacency: NDArray[Any]) -> NDArray[np.int64]:
    """Return a colour from 0 for each vertex of a dense matrix, with as few colours as possible."""
    size = len(adjacency)
    neighbours = (adjacency @ (1 << np.arange(size))).tolist()
    colours = np.empty(size, np.int64)

    def extend(left: int, barred: list[int]) -> bool:
        """Colour the vertices `left`, if that can be done. Each colour is barred from some."""
        if not left:
            return True
        vertex = _most_constrained(left, barred, neighbours)
        for colour, others in enumerate(barred):
            # Colours that are barred from the same vertices are alike, so one of them is enough.
            if not others >> vertex & 1 and others not in barred[:colour]:
                rest, after = left ^ 1 << vertex, barred.copy()
                after[colour] |= neighbours[vertex]
                if extend(rest, [vertices & rest for vertices in after]):
                    colours[vertex] = colour
                    return True
        return False

    count = 1
    while not extend(2**size - 1, [0] * count):
        count += 1
    return colours


def _most_constrained(left: int, barred: list[int], neighbours: list[int]) -> int:
    """Return the vertex with the most barred colours, and then the most neighbours left."""
    at_least = [left]  # At k: the vertices from which k or more colours are barred.
    for vertices in barred:
        at_least.append(0)
        for count in range(len(at_least) - 1, 0, -1):
            at_least[count] |= at_least[count - 1] & vertices
    most = next(vertices for vertices in reversed(at_least) if vertices)
    tied = (vertex for vertex in range(len(neighbours)) if most >> vertex & 1)
    return max(tied, key=lambda vertex: (neighbours[vertex] & left).bit_count())
