"""Edge assembly crossover (Nagata and Kobayashi, 2013) over a population of tours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.polish.tours.ab_cycles import Cycles, Links, empty_cycles, find_cycles
from nnopt.polish.tours.child import Child, Parent, empty_child, make_child
from nnopt.polish.tours.tour import Graph
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.rng import RandomState

SLOTS = 64  # for each city, in the table of edges


class Members(NamedTuple):
    """A row for each tour."""

    links: NDArray[np.uint32]
    cities: NDArray[np.uint32]
    positions: NDArray[np.uint32]
    lengths: NDArray[np.float64]


class Variety(NamedTuple):
    """How many tours hold each edge, by its hash. A rare collision only blurs a preference."""

    counts: NDArray[np.int16]
    updates: NDArray[np.int16]  # where changes are added: `counts` itself, unless threads share it
    entropy: NDArray[np.float64]  # by count


class Nursery(NamedTuple):
    """The working memory of one thread."""

    cycles: Cycles
    child: Child
    best_changes: NDArray[np.uint32]
    random: RandomState


def new_nursery(size: int, children: int, random: RandomState) -> Nursery:
    child = empty_child(size)
    return Nursery(empty_cycles(size, children), child, np.empty_like(child.changes), random)


@kernel
def count_edges(links: Links, counts: NDArray[np.int16], change: int) -> None:
    """Count a tour's edges in (1) or out (-1)."""
    for city in range(len(links)):
        for other in links[city]:
            if city < other:
                counts[_hash(np.uint32(city), other)] += change


@kernel
def breed(
    graph: Graph,
    fixed: Links,
    members: Members,
    variety: Variety,
    nursery: Nursery,
    pairs: NDArray[np.int64],
    tolerance: float,
    hope: float,
) -> int:
    """For each pair (A, B), replace A by the child that gains most length for the variety that
    it costs the population. Returns how many tours were replaced."""
    cycles, child, best_changes, random = nursery
    replaced = 0
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        parent = Parent(members.links[a], members.cities[a], members.positions[a])
        best_worth, best_gain, best_count = 0.0, 0.0, 0
        for index in range(find_cycles(parent.links, members.links[b], cycles, random)):
            cycle = cycles.cities[cycles.starts[index] : cycles.starts[index + 1]]
            gain, count = make_child(graph, fixed, parent, cycle, child, hope)
            is_b = abs(members.lengths[a] - gain - members.lengths[b]) <= tolerance
            if gain > tolerance and not is_b:
                worth = gain / max(_entropy_lost(variety, child.changes, count), 1e-9)
                if worth > best_worth:
                    best_worth, best_gain, best_count = worth, gain, count
                    for row in range(count):
                        for column in range(4):
                            best_changes[row, column] = child.changes[row, column]
            for row in range(count - 1, -1, -1):
                parent.links[child.changes[row, 0], child.changes[row, 1]] = child.changes[row, 2]
        if best_count:
            _adopt(parent, variety, best_changes, best_count)
            members.lengths[a] -= best_gain
            replaced += 1
    return replaced


@inline
def _hash(low: np.uint32, high: np.uint32) -> np.uint64:
    """Keeps a city's edges together in memory."""
    return np.uint64(low) * np.uint64(SLOTS) + (
        np.uint64(high) * np.uint64(2654435761) >> np.uint64(13) & np.uint64(SLOTS - 1)
    )


@inline
def _entropy_lost(variety: Variety, changes: NDArray[np.uint32], count: int) -> float:
    counts, _, entropy = variety
    lost = 0.0
    for row in range(count):
        city = changes[row, 0]
        for other, step in ((changes[row, 2], -1), (changes[row, 3], 1)):
            if city < other:
                holders = min(max(counts[_hash(city, other)], -step, 0), len(entropy) - 2)
                lost += entropy[holders] - entropy[holders + step]
    return lost


@inline
def _adopt(parent: Parent, variety: Variety, changes: NDArray[np.uint32], count: int) -> None:
    links, cities, positions = parent
    for row in range(count):
        city = changes[row, 0]
        links[city, changes[row, 1]] = changes[row, 3]
        for other, step in ((changes[row, 2], -1), (changes[row, 3], 1)):
            if city < other:
                variety.updates[_hash(city, other)] += step
    city, last = np.uint32(0), links[0, 0]
    for position in range(len(cities)):
        cities[position], positions[city] = city, position
        city, last = np.uint32(links[city, 0] ^ links[city, 1] ^ last), city
