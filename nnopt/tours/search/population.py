"""A population of tours that breed until they agree."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import rotated
from nnopt.runtime.rng import random_state
from nnopt.runtime.run import Run
from nnopt.tours.geometry.partners import partners_of
from nnopt.tours.search.crossover import (
    HASH_SLOTS,
    EdgeFrequencies,
    Members,
    breed,
    count_edges,
    new_crossover_memory,
)
from nnopt.tours.search.sweeps import Sweeper
from nnopt.tours.search.tour import Graph, Order, length_of, lost_precision, new_tour

# Given a generator, an endless supply of varied tours. Each thread asks for a supply of its own.
Starts = Callable[[np.random.Generator], Iterator[Order]]

_CHILDREN = 30  # Of each pair.
_START_DEPTH = 6  # The most 3-opt steps in a move of a new member's descent.
_ABANDON_CHILD_ABOVE = 0.3  # Mean edge lengths over its parent.
_FEWEST_CITIES_PER_THREAD = 400  # With fewer, threads would mostly wait for the interpreter.
_MOST_THREADS = 16
_CITIES_AT_ONCE = 100_000  # The parents' cities, between two looks at the clock.


class Population:
    """Room for `capacity` tours, which `grow` fills."""

    def __init__(
        self, graph: Graph, fixed: NDArray[np.int64], starts: Starts, capacity: int, run: Run
    ) -> None:
        cities = len(graph.candidates)
        self._graph, self._fixed, self._run = graph, fixed, run
        self._generator = run.generator()
        self._members = Members(
            np.empty((capacity, cities, 2), np.uint32),
            np.empty((capacity, cities), np.uint32),
            np.empty((capacity, cities), np.uint32),
            np.empty(capacity),
        )
        self._alive = np.empty(0, np.int64)
        self._counts = np.zeros(HASH_SLOTS * cities, np.int16)
        self._fixed_links = partners_of(fixed, cities, missing=cities).astype(np.uint32)
        self._threads = min(run.threads, cities // _FEWEST_CITIES_PER_THREAD + 1, _MOST_THREADS)
        self._generators = self._generator.spawn(self._threads)
        self._supplies = [starts(each) for each in self._generators]
        self._memories = [
            new_crossover_memory(cities, _CHILDREN, random_state(each)) for each in self._generators
        ]

    def grow(self, size: int) -> None:
        """Add starting tours, each taken to a shallow local optimum, until the run stops."""
        run, cities = self._run, len(self._graph.candidates)
        free = np.setdiff1d(np.arange(len(self._members.lengths)), self._alive)
        free = free[: max(size - len(self), 0)]
        batch = self._threads * (_CITIES_AT_ONCE // 8 // cities + 1)
        for first in range(0, len(free), batch):
            shares = np.array_split(free[first : first + batch], self._threads)
            for member in chain(*run.map(self._found, enumerate(shares))):
                count_edges(self._members.links[member], self._counts, 1)
                self._alive = np.append(self._alive, member)
            run.report()

    def _found(self, share: tuple[int, NDArray[np.int64]]) -> list[int]:
        """Make one thread's new members, and return those that there was time for."""
        thread, members = share
        founded = []
        for member in members:
            if self._run.should_stop():
                break
            tour = new_tour(self._graph.metric, self._fixed, next(self._supplies[thread]))
            sweeper = Sweeper(self._graph, tour, self._run, self._generators[thread])
            sweeper.descend(_START_DEPTH)
            self._store(member, tour.cities)
            founded.append(member)
        return founded

    def differing_cities(self) -> float:
        """Return how many cities have other neighbours in one tour than in the next, on average."""
        links = self._members.links[self._alive[:8]]
        pairs = links[..., 0].astype(np.int64) * links[..., 1] + links[..., 0] + links[..., 1]
        return float((pairs[1:] != pairs[:-1]).sum() / max(len(pairs) - 1, 1))

    @property
    def scanned(self) -> float:
        """The cities that joining subtours has looked at so far, for each thread."""
        return sum(int(memory.subtours.scanned[0]) for memory in self._memories) / self._threads

    def __len__(self) -> int:
        return len(self._alive)

    @property
    def lengths(self) -> NDArray[np.float64]:
        return self._members.lengths[self._alive]

    @property
    def best(self) -> Order:
        return self._members.cities[self._alive[self.lengths.argmin()]].copy()

    def shrink(self, size: int) -> None:
        """Drop the longest tours."""
        self._alive = self._alive[np.argsort(self.lengths, kind="stable")]
        for member in self._alive[size:]:
            count_edges(self._members.links[member], self._counts, -1)
        self._alive = self._alive[:size]

    def insert_elite(self, order: Order) -> None:
        """Put a tour in the place of the longest."""
        member = self._alive[self.lengths.argmax()]
        count_edges(self._members.links[member], self._counts, -1)
        self._store(member, order)
        count_edges(self._members.links[member], self._counts, 1)

    def breed(self) -> int:
        """Cross each tour with one other, and return how many were replaced by a child."""
        run, cities, before = self._run, len(self._graph.candidates), self.lengths
        if not len(self):  # The run stopped before the first tour was founded.
            return 0
        shares = np.arange(len(self) + 2) / len(self)
        # An edge that k tours hold adds entropy[k] to the diversity, which selection tries to keep.
        entropy = -shares * np.log(shares + 1e-300)
        longest = float(np.abs(before).max())
        tolerance, max_loss = 1e-12 * longest, _ABANDON_CHILD_ABOVE * longest / cities
        threads = max(min(self._threads, len(self) // 4), 1)
        # Threads breed groups of their own, and see each other's changes in the next generation.
        groups = np.array_split(self._generator.permutation(self._alive), threads)
        updates = (
            [self._counts] if threads == 1 else np.zeros((threads, HASH_SLOTS * cities), np.int16)
        )

        def breed_group(thread: int) -> int:
            pairs = np.column_stack([groups[thread], np.roll(groups[thread], 1)])
            counts = EdgeFrequencies(self._counts, updates[thread], entropy)
            state = self._graph, self._fixed_links, self._members, counts, self._memories[thread]
            piece = _CITIES_AT_ONCE // max(cities, 2000) + 1
            return sum(
                breed(*state, pairs[first : first + piece], tolerance, max_loss)
                for first in range(0, len(pairs), piece)
                if not run.should_stop()
            )

        replaced = sum(run.map(breed_group, range(threads)))
        if threads > 1:
            for some in updates:
                self._counts += some
        for member in self._alive[lost_precision(before, self.lengths)]:
            order = self._members.cities[member]
            self._members.lengths[member] = length_of(self._graph.metric, order)
        return replaced

    def _store(self, member: int, order: Order) -> None:
        links, cities, positions, lengths = self._members
        following = rotated(order)
        cities[member] = order
        positions[member, order] = np.arange(len(order))
        links[member, order, 0], links[member, following, 1] = following, order
        lengths[member] = length_of(self._graph.metric, order)
