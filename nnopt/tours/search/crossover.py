"""Edge assembly crossover (Nagata and Kobayashi, 2013) over a population of tours.

Parents A and B have one child for each AB-cycle. A is replaced by the child that gains the most
length for each unit of diversity that the population would lose. Diversity is the entropy of the
edges' frequencies, so a child is favoured if it keeps rare edges.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.rng import RandomState
from nnopt.tours.search.ab_cycles import Cycles, Links, empty_cycles, find_cycles
from nnopt.tours.search.child import (
    CITY,
    NEW,
    OLD,
    SLOT,
    Changes,
    Parent,
    empty_changes,
    make_child,
)
from nnopt.tours.search.subtours import Subtours, empty_subtours
from nnopt.tours.search.tour import Graph

HASH_SLOTS = 64  # for each city, in the hash table of edges; a power of 2
_MIN_ENTROPY_LOSS = 1e-9  # so that a child that loses no diversity beats all that do


class Members(NamedTuple):
    """The tours of a population. Each array has a row for each tour."""

    links: NDArray[np.uint32]
    cities: NDArray[np.uint32]
    positions: NDArray[np.uint32]
    lengths: NDArray[np.float64]


class EdgeFrequencies(NamedTuple):
    """How many tours have each edge, in a hash table. A collision only distorts a score."""

    counts: NDArray[np.int16]
    updates: NDArray[np.int16]  # where changes are added: `counts` itself, unless threads share it
    entropy: NDArray[np.float64]  # by count: -p log p, where p is the share of tours with the edge


class CrossoverMemory(NamedTuple):
    """The working memory of one thread."""

    cycles: Cycles
    subtours: Subtours
    changes: Changes  # of the child that is being made
    best_changes: Changes
    random: RandomState


def new_crossover_memory(size: int, children: int, random: RandomState) -> CrossoverMemory:
    """Allocate room for tours of `size` cities, and up to `children` children of each pair."""
    cycles, subtours = empty_cycles(size, children), empty_subtours(size)
    return CrossoverMemory(cycles, subtours, empty_changes(size), empty_changes(size), random)


@kernel
def count_edges(links: Links, counts: NDArray[np.int16], change: int) -> None:
    """Add `change`, 1 or -1, to the count of each edge of a tour."""
    for city in range(len(links)):
        for other in links[city]:
            if city < other:
                counts[_hash(np.uint32(city), other)] += change


@kernel
def breed(
    graph: Graph,
    fixed: Links,
    members: Members,
    frequencies: EdgeFrequencies,
    memory: CrossoverMemory,
    pairs: NDArray[np.int64],
    tolerance: float,
    max_loss: float,
) -> int:
    """For each pair (A, B), replace A by its best child. Returns how many tours were replaced.

    A child must be shorter than A by more than `tolerance`. One with the length of B is taken for a
    copy of B, and refused. `max_loss` is passed to `make_child`.
    """
    cycles, subtours, changes, best_changes, random = memory
    replaced = 0
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        parent = Parent(members.links[a], members.cities[a], members.positions[a])
        best_score, best_gain, best_count = 0.0, 0.0, 0
        for index in range(find_cycles(parent.links, members.links[b], cycles, random)):
            cycle = cycles.cities[cycles.starts[index] : cycles.starts[index + 1]]
            gain, count = make_child(graph, fixed, parent, cycle, subtours, changes, max_loss)
            is_b = abs(members.lengths[a] - gain - members.lengths[b]) <= tolerance
            if gain > tolerance and not is_b:
                score = gain / max(_entropy_lost(frequencies, changes, count), _MIN_ENTROPY_LOSS)
                if score > best_score:
                    best_score, best_gain, best_count = score, gain, count
                    for row in range(count):
                        for column in range(4):
                            best_changes[row, column] = changes[row, column]
            for row in range(count - 1, -1, -1):  # Turn the child back into its parent.
                parent.links[changes[row, CITY], changes[row, SLOT]] = changes[row, OLD]
        if best_count:
            _adopt(parent, frequencies, best_changes, best_count)
            members.lengths[a] -= best_gain
            replaced += 1
    return replaced


@inline
def _hash(low: np.uint32, high: np.uint32) -> np.uint64:
    """Return an edge's slot. Those of its lower city lie together, so they share cache lines."""
    scrambled = np.uint64(high) * np.uint64(2654435761) >> np.uint64(13)  # Knuth's multiplier
    return np.uint64(low) * np.uint64(HASH_SLOTS) + (scrambled & np.uint64(HASH_SLOTS - 1))


@inline
def _entropy_lost(frequencies: EdgeFrequencies, changes: Changes, count: int) -> float:
    """Return by how much the first `count` changes would lower the population's entropy."""
    counts, _, entropy = frequencies
    lost = 0.0
    for row in range(count):
        city = changes[row, CITY]
        for other, step in ((changes[row, OLD], -1), (changes[row, NEW], 1)):
            if city < other:
                # Collisions, and other threads' late updates, can put a count out of range.
                held = min(max(counts[_hash(city, other)], -step, 0), len(entropy) - 2)
                lost += entropy[held] - entropy[held + step]
    return lost


@inline
def _adopt(parent: Parent, frequencies: EdgeFrequencies, changes: Changes, count: int) -> None:
    """Apply a child's changes to its parent for good, and rebuild the parent's arrays."""
    links, cities, positions = parent
    for row in range(count):
        city = changes[row, CITY]
        links[city, changes[row, SLOT]] = changes[row, NEW]
        for other, step in ((changes[row, OLD], -1), (changes[row, NEW], 1)):
            if city < other:
                frequencies.updates[_hash(city, other)] += step
    city, last = np.uint32(0), links[0, 0]
    for position in range(len(cities)):
        cities[position], positions[city] = city, position
        # The XOR of both neighbours and the last city is the other neighbour.
        city, last = np.uint32(links[city, 0] ^ links[city, 1] ^ last), city
