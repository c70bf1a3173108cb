"""Makes a cyclic order of cities respect a problem's fixed edges and ends."""

import numpy as np
from numpy.typing import NDArray

from nnopt.problems.base import Solution
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.arrays import rotated
from nnopt.runtime.jit import kernel
from nnopt.tours.geometry.partners import partners_of


def needs_repair(problem: TSP) -> bool:
    """Whether there is more to a solution than a cyclic order."""
    return not problem.closed or len(problem.fixed_edges) > 0


def closed_fixed_edges(problem: TSP) -> NDArray[np.int64]:
    """Return the fixed edges, and those that tie a path's ends to an extra city, the last."""
    ends = [[problem.size, problem.start], [problem.end, problem.size]]
    given = [] if problem.closed else [edge for edge in ends if None not in edge]
    return np.r_[problem.fixed_edges, np.array(given, np.int64).reshape(-1, 2)]


def repaired(problem: TSP, order: Solution) -> Solution:
    """Gather each chain of fixed edges at its first city, and cut an open path out of the cycle."""
    first, steps = _fixed_chains(problem)
    if len(problem.fixed_edges):
        place = np.argsort(order)
        if problem.symmetric:  # A chain keeps the direction in which the cycle runs through it.
            seconds = np.flatnonzero(steps == 1)
            ahead = (place[seconds] - place[first[seconds]]) % len(order)
            backwards = np.isin(first, first[seconds[2 * ahead > len(order)]])
            order = np.lexsort((np.where(backwards, -steps, steps), place[first]))
        else:
            order = np.lexsort((steps, place[first]))
    if problem.closed:
        return order
    directions = (order, order[::-1]) if problem.symmetric else (order,)
    paths = [_opened(problem, cycle, first, steps) for cycle in directions]
    return min(paths, key=problem.objective)


def canonical(problem: TSP, order: Solution) -> Solution:
    """Return a tour in the one form that users see, whichever way it was found.

    A closed tour begins at `start`, by default the first city. Where either direction is as good,
    it leaves for the earlier of its two neighbours, and a path begins at the earlier of its ends.
    """
    if problem.closed:
        order = rotated(order, (order == (problem.start or 0)).argmax())
        if problem.symmetric and len(order) > 2 and order[-1] < order[1]:
            order[1:] = order[:0:-1].copy()
        return order
    free_ends = problem.symmetric and problem.start is None and problem.end is None
    return np.ascontiguousarray(order[::-1] if free_ends and order[-1] < order[0] else order)


def _opened(problem: TSP, cycle: Solution, chain_of: Solution, steps: Solution) -> Solution:
    """Return the path that follows a cycle from the given start to the given end, each with its
    chain of fixed edges. Without either, the longest edge that is not fixed is left out."""

    def chain_from(city: int | None) -> list[int]:
        if city is None:
            return []
        members = np.flatnonzero(chain_of == chain_of[city])
        chain = members[np.argsort(steps[members])].tolist()
        return chain if chain[0] == city else chain[::-1]

    head, tail = chain_from(problem.start), chain_from(problem.end)[::-1]
    if len(head) == len(cycle):
        return np.array(head)
    if head or tail:
        first = np.argmax(cycle == (head or tail)[0])
        middle = rotated(cycle, first)
        return np.r_[head, middle[~np.isin(middle, head + tail)], tail].astype(np.int64)
    legs = problem.legs(np.r_[cycle, cycle[0]])
    legs[:-1][chain_of[cycle[:-1]] == chain_of[cycle[1:]]] = -np.inf
    return rotated(cycle, legs.argmax() + 1)


def _fixed_chains(problem: TSP) -> tuple[Solution, Solution]:
    """Return, for each city, the first city of its chain of fixed edges and its steps from there.

    A city without a fixed edge is a chain by itself.
    """
    first, steps = np.arange(problem.size), np.zeros(problem.size, np.int64)
    if len(problem.fixed_edges):
        partners = partners_of(problem.fixed_edges, problem.size, -1)
        begins = partners[:, 1] < 0
        if not problem.symmetric:
            tails, heads = problem.fixed_edges.T
            partners[:], begins = -1, ~np.isin(first, heads)
            partners[tails, 0] = heads
        # Chains are walked from their ends. What is left then is one cycle through all cities.
        _walk_chains(partners, np.append(np.flatnonzero(begins), 0), first, steps)
    return first, steps


@kernel
def _walk_chains(
    partners: Solution, beginnings: Solution, first: Solution, steps: Solution
) -> None:
    """Fill in `first` and `steps` along the chain from each beginning that no walk has reached."""
    for beginning in beginnings:
        if steps[beginning] > 0:
            continue
        before, city = beginning, partners[beginning, 0]
        while city >= 0 and city != beginning:
            first[city], steps[city] = beginning, steps[before] + 1
            onward = partners[city, 1] if partners[city, 0] == before else partners[city, 0]
            before, city = city, onward
