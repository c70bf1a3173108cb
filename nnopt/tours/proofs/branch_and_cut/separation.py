"""The search for cuts that a fractional tour violates, and the pool of those that once helped."""

import heapq
from collections.abc import Iterable
from itertools import compress

import numpy as np

from nnopt.runtime.budget import Budget
from nnopt.tours import costs
from nnopt.tours.geometry.shrinking import Support, shrunk
from nnopt.tours.proofs.branch_and_cut.blossoms import (
    write_blossoms,
    write_subtours,
    write_tightened,
)
from nnopt.tours.proofs.branch_and_cut.combs import LEAST_VIOLATION, new_comb, new_found
from nnopt.tours.proofs.branch_and_cut.cuts import Cut, crossings, tape_of
from nnopt.tours.proofs.branch_and_cut.minimum_cuts import light_cuts
from nnopt.tours.proofs.branch_and_cut.tightening import new_moves

WHOLE = 1 - 1e-6  # An edge with a higher value counts as taken.
_POOL = 6  # Cuts for each node.
# Handles are sought in the graph itself, and in graphs with random whole edges contracted.
_FEWEST_GRAPHS, _MOST_GRAPHS = 2, 4
_ENOUGH = 0.03  # Cuts for each node, after which no further graph is tried.
_CONTRACTED = 0.2, 0.9  # The least and the greatest share of the whole edges, in one contraction.
_MOST_CONTRACTIONS = 3
_ADDED, _FEWEST_ADDED = 0.1, 30  # The most cuts of one round: for each node, and beyond those.


class Separator:
    """Finds violated cuts on `size` nodes."""

    def __init__(self, size: int, generator: np.random.Generator, budget: Budget) -> None:
        self._size, self._generator, self._budget = size, generator, budget
        self._comb, self._moves, self._found = new_comb(size), new_moves(size), new_found(size)
        self._pool: dict[Cut, int] = {}  # Each with the round in which it last helped.
        self._round = 0

    def remember(self, cuts: Iterable[Cut]) -> None:
        """Keep cuts that have helped. A full pool forgets those that have long been idle."""
        self._round += 1
        self._pool.update(dict.fromkeys(cuts, self._round))
        if len(self._pool) > _POOL * self._size:
            recent = sorted(self._pool.items(), key=lambda item: item[1])[len(self._pool) // 4 :]
            self._pool = dict(recent)

    def violated(self, graph: Support, binding: list[Cut]) -> list[Cut]:
        """Return the most violated cuts that it finds: some, if the graph has a subtour.

        `binding` are cuts that the graph meets exactly, so that one like them may be violated.
        """
        found = self._subtours(graph)
        if graph.values.min() < WHOLE:
            shortfalls, _ = crossings(graph, tape_of(self._pool), len(self._pool))
            missed = shortfalls > LEAST_VIOLATION
            cuts = compress(self._pool, missed.tolist())
            found.update(zip(cuts, shortfalls[missed].tolist(), strict=True))
            write_tightened(graph, tape_of(binding), self._comb, self._moves, self._found)
            found |= self._found.take()
            for tried in range(_MOST_GRAPHS):
                is_enough = tried >= _FEWEST_GRAPHS and len(found) >= _ENOUGH * self._size
                if is_enough or not self._budget.left:
                    break
                contractions = int(self._generator.integers(_MOST_CONTRACTIONS)) + 1 if tried else 0
                found |= self._blossoms(graph, contractions)
        self._budget.charge(costs.separation(self._size, len(binding)))
        return heapq.nlargest(int(_ADDED * self._size) + _FEWEST_ADDED, found, found.__getitem__)

    def _subtours(self, graph: Support) -> dict[Cut, float]:
        """Contracting the paths of whole edges leaves a violated subtour, if there is one."""
        small, group = shrunk(graph, graph.values, WHOLE)
        cuts = light_cuts(small, small.values, 2 - LEAST_VIOLATION)
        write_subtours(graph, group, cuts, self._comb, self._found)
        return self._found.take()

    def _blossoms(self, graph: Support, contractions: int) -> dict[Cut, float]:
        """A blossom can be violated only if its handle's border is below 1 in min(x, 1 - x)."""
        small, group = graph, np.arange(self._size, dtype=np.uint32)
        for _ in range(contractions):
            chance = self._generator.uniform(*_CONTRACTED)
            scores = small.values * (self._generator.random(len(small.values)) < chance)
            small, merged = shrunk(small, scores, WHOLE)
            group = merged[group]
        handles = light_cuts(small, np.minimum(small.values, 1 - small.values), 1.0)
        write_blossoms(graph, small, group, handles, self._comb, self._moves, self._found)
        return self._found.take()
