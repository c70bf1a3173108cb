"""The search for cuts that a fractional tour violates, and the pool of those that once helped."""

import heapq
from collections.abc import Iterable
from itertools import compress

import numpy as np

from nnopt.geometry.minimum_cuts import LightCuts, light_cuts
from nnopt.geometry.shrinking import Support, shrunk
from nnopt.proofs.tours.blossoms import write_blossoms, write_subtours, write_tightened
from nnopt.proofs.tours.combs import LEAST_VIOLATION, new_comb, new_found
from nnopt.proofs.tours.cuts import Cut, crossings, tape_of
from nnopt.proofs.tours.tightening import new_moves
from nnopt.runtime import costs
from nnopt.runtime.budget import Budget

WHOLE = 1 - 1e-6  # An edge with a higher value counts as taken.
_POOL = 6  # Cuts for each node.
_NEARLY_TIGHT = 0.1
_HANDLE_LIMIT = 1.0
_SHRINKINGS = 6
_ENOUGH = 0.1
_MOST = 0.2
_POOL_TIGHTENED = 100
_P = (0.2, 0.9)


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
        """Return the most violated cuts that it finds, with a subtour's if there is one.

        `binding` are cuts that the graph meets exactly, so that one like them may be violated.
        """
        found = self._subtours(graph)
        if graph.values.min(initial=1.0) < WHOLE:
            enough = _ENOUGH * self._size
            shortfalls, _ = crossings(graph, tape_of(self._pool), len(self._pool))
            missed = shortfalls > LEAST_VIOLATION
            found.update(
                zip(compress(self._pool, missed.tolist()), shortfalls[missed].tolist(), strict=True)
            )
            found |= self._tightened(graph, binding)
            for attempt in range(_SHRINKINGS):
                if (attempt > 1 and len(found) >= enough) or not self._budget.left:
                    break
                found |= self._blossoms(graph, attempt)
            if len(found) < enough and _POOL_TIGHTENED:
                near = np.flatnonzero((shortfalls > -_NEARLY_TIGHT) & ~missed)
                pool = list(self._pool)
                near = self._generator.permutation(near)[:_POOL_TIGHTENED]
                found |= self._tightened(graph, [pool[i] for i in near.tolist()])
        self._budget.charge(costs.separation(self._size, len(binding)))
        return heapq.nlargest(int(_MOST * self._size) + 20, found, key=found.__getitem__)

    def _subtours(self, graph: Support) -> dict[Cut, float]:
        """Contracting a whole edge hides no violated subtour, unless it makes one of a node."""
        small, group = graph, np.arange(self._size, dtype=np.uint32)
        while small.values.max(initial=0.0) > WHOLE:
            small, merged = shrunk(small, small.values, WHOLE)
            group = merged[group]
            degrees = np.bincount(small.ends.ravel(), small.values.repeat(2), small.size)
            if len(light := np.flatnonzero(degrees < 2 - LEAST_VIOLATION)):
                spans = (light[:, None] + [0, 1]).astype(np.uint32)
                nodes = LightCuts(np.arange(small.size, dtype=np.uint32), spans)
                write_subtours(graph, group, nodes, self._comb, self._found)
        cuts = light_cuts(small, small.values, 2 - LEAST_VIOLATION)
        write_subtours(graph, group, cuts, self._comb, self._found)
        return self._found.take()

    def _tightened(self, graph: Support, cuts: list[Cut]) -> dict[Cut, float]:
        write_tightened(graph, tape_of(cuts), self._comb, self._moves, self._found)
        return self._found.take()

    def _blossoms(self, graph: Support, attempt: int) -> dict[Cut, float]:
        small, group = graph, np.arange(self._size, dtype=np.uint32)
        for _ in range(attempt and self._generator.integers(1, 4)):
            chance = self._generator.uniform(*_P)
            scores = small.values * (self._generator.random(len(small.values)) < chance)
            small, merged = shrunk(small, scores, WHOLE)
            group = merged[group]
        handles = light_cuts(small, np.minimum(small.values, 1 - small.values), _HANDLE_LIMIT)
        write_blossoms(graph, small, group, handles, self._comb, self._moves, self._found)
        return self._found.take()
