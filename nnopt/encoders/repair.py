"""Makes a cyclic order of cities respect a problem's fixed edges and ends."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP


def needs_repair(problem: TSP) -> bool:
    """Whether there is more to a solution than a cyclic order."""
    return not problem.closed or len(problem.fixed_edges) > 0


def repaired(problem: TSP, order: Solution) -> Solution:
    """Gather each chain of fixed edges at its first city, and cut an open path out of the cycle."""
    chains = list(_fixed_chains(problem))
    place = np.empty(len(order))
    place[order] = np.arange(len(order))
    for chain in chains:
        ahead = (place[chain[1]] - place[chain[0]]) % len(order)
        if problem.symmetric and 2 * ahead > len(order):  # the cycle runs through it backwards
            chain.reverse()
        place[chain] = place[chain[0]] + np.arange(len(chain)) / len(chain)
    order = np.argsort(place) if chains else order
    if problem.closed:
        return order
    directions = (order, order[::-1]) if problem.symmetric else (order,)
    paths = [_opened(problem, cycle, chains) for cycle in directions]
    return min(paths, key=problem.objective)


def canonical(problem: TSP, order: Solution) -> Solution:
    """Return a tour in the one form that users see, whichever way it was found.

    A closed tour begins at `start`, by default the first city. Where either direction is as good,
    it leaves for the earlier of its two neighbours, and a path begins at the earlier of its ends.
    """
    if problem.closed:
        order = np.roll(order, -int(np.argmax(order == (problem.start or 0))))
        if problem.symmetric and len(order) > 2 and order[-1] < order[1]:
            order[1:] = order[:0:-1].copy()
        return order
    free_ends = problem.symmetric and problem.start is None and problem.end is None
    return np.ascontiguousarray(order[::-1] if free_ends and order[-1] < order[0] else order)


def _opened(problem: TSP, cycle: Solution, chains: list[list[int]]) -> Solution:
    def chain_from(city: int | None) -> list[int]:
        for chain in chains:
            if city in (chain[0], chain[-1]):
                return chain if chain[0] == city else chain[::-1]
        return [] if city is None else [city]

    head, tail = chain_from(problem.start), chain_from(problem.end)[::-1]
    if len(head) == len(cycle):
        return np.array(head)
    if head or tail:
        first = np.argmax(cycle == (head or tail)[0])
        middle = np.roll(cycle, -first)
        return np.r_[head, middle[~np.isin(middle, head + tail)], tail].astype(np.int64)
    chain_of = np.arange(len(cycle))
    for chain in chains:
        chain_of[chain] = chain[0]
    legs = problem.legs(np.r_[cycle, cycle[0]])
    legs[:-1][chain_of[cycle[:-1]] == chain_of[cycle[1:]]] = -np.inf
    return np.roll(cycle, -1 - int(legs.argmax()))


def _fixed_chains(problem: TSP) -> Iterator[list[int]]:
    """The paths that the fixed edges form, each in its direction if edges have one."""
    onward, arrivals = defaultdict(list), set()
    for tail, head in problem.fixed_edges.tolist():
        onward[tail].append(head)
        if problem.symmetric:
            onward[head].append(tail)
        else:
            arrivals.add(head)
    seen = set()
    for city in sorted(onward, key=lambda city: city in arrivals or len(onward[city]) == 2):
        chain, ahead = [], [city]
        while ahead := [other for other in ahead if other not in seen]:
            chain.append(ahead[0])
            seen.add(ahead[0])
            ahead = onward.get(ahead[0], [])
        if chain:
            yield chain
