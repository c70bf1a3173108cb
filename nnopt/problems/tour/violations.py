"""The ways in which an order of cities can fail to be a tour."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nnopt.problems.base import Solution, Violation, first_cases
from nnopt.problems.tour.data import TourData


def tour_violations(problem: TourData, order: Solution) -> Iterator[Violation]:
    """Yield one violation for each kind of fault, which names its first few cases."""
    show, size = problem.labels.show, problem.size

    def show_edge(edge: NDArray[np.int64]) -> str:
        return f"{show(edge[0])} to {show(edge[1])}"

    def show_unknown(position: int) -> str:
        # Where the cities are numbered, as in a TSPLIB file, the message uses that numbering.
        numbers = problem.labels.names
        return str(int(position) + numbers.start if isinstance(numbers, range) else position)

    known = problem.known_cities(order)
    if len(known) < len(order):
        yield from first_cases("unknown city", order[(order < 0) | (order >= size)], show_unknown)
    visited = np.zeros(size, bool)
    visited[known] = True
    if len(known) != size or not visited.all():
        yield from first_cases("missing city", np.flatnonzero(~visited), show)
        yield from first_cases("repeated city", np.flatnonzero(np.bincount(known) > 1), show)
    if len(problem.fixed_edges):
        yield from first_cases("fixed edge absent", _absent_fixed_edges(problem, known), show_edge)
    if problem.points is None:
        origins, destinations = problem.edges(known)
        forbidden = np.isinf(problem.legs(known))
        edges = np.column_stack([origins[forbidden], destinations[forbidden]])
        yield from first_cases("forbidden edge", edges, show_edge)
    if not problem.closed and len(known):
        for side, wanted, found in (
            ("start", problem.start, known[0]),
            ("end", problem.end, known[-1]),
        ):
            if wanted is not None and found != wanted:
                yield Violation(f"wrong {side}", f"{show(found)} in place of {show(wanted)}")


def _absent_fixed_edges(problem: TourData, order: Solution) -> NDArray[np.int64]:
    origins, destinations = problem.edges(order)
    successor = np.full(problem.size, -1)
    successor[origins] = destinations
    tails, heads = problem.fixed_edges.T
    present = successor[tails] == heads
    if problem.symmetric:
        present |= successor[heads] == tails
    return problem.fixed_edges[~present]
