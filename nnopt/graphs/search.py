"""Tabu search for a colouring with fewer colours, after Hertz and de Werra (1987).

Of the vertices that clash with a neighbour, the one that gains most by it changes colour, even if
the clashes must grow. Going back is then tabu for a while. When no clash is left, the rarest colour
is dropped and the search goes on. In every other phase, edges that keep clashing grow heavier,
which helps on graphs with structure and hinders on random ones.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.graphs.network.complement import CLIQUE_RATIO, clique_replica
from nnopt.graphs.network.inhibition import Colours, count_colours, from_zero, most_used, neighbours
from nnopt.graphs.portfolio import advance_all
from nnopt.networks.asynchronous import Rows
from nnopt.runtime.budget import Budget
from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run, StopReason

_MOST_COMPARED = 48  # Clashing vertices in one step, so that steps stay cheap on a large graph.
# The tabu tenure, in steps, is a random part plus a part for each clashing vertex compared.
_RANDOM_TENURE = 10
_TENURE_PER_CLASH = 0.6
_SHORTEST_PHASE = 4_000_000  # Work units: a few milliseconds.
_LONGEST_PHASE = 2**31  # Work units. Steps and weights then fit 32 bits.
_PHASE_WORK_PER_SETUP = 20  # This keeps the set-up a small share of a phase.
_PLAIN_RATIO = 3  # A phase without weights is this many times as long as one with them.
_STEP_WORK = 50  # Work units for a step, before its neighbours and comparisons.
_BLOCKED = np.int32(2**30)  # More than any clashes, and later than any step.
_CLASHING, _STEP = range(2)  # The places in `_Search.counts`.


def search_colouring(
    graph: sparse.csr_array, run: Run, budget: Budget, start: Colours, fewest: int = 1
) -> tuple[Colours, StopReason]:
    """Return the best colouring found from the colouring `start`, and why the search ended.

    It reports numbers of colours. It ends as "stable" at `fewest` colours, or at as many as a
    clique has vertices.
    """
    searches = [TabuSearch(graph, run.generator(), start, fewest) for _ in range(run.threads)]
    clique = clique_replica(graph, run.generator())
    for best, work in advance_all(searches, run, budget):
        run.report(best.cost, budget.done, best.colouring)
        clique.advance(work // CLIQUE_RATIO)
        if best.cost <= max(fewest, -clique.cost):
            return from_zero(best.colouring), "stable"
        for search in searches:
            if search.cost > best.cost:
                search.adopt(best.colouring)
    return from_zero(best.colouring), budget.ending


class _Search(NamedTuple):
    colour: NDArray[np.uint32]  # By vertex.
    clashes: NDArray[np.int32]  # (vertices, colours): the weight of the edges to that colour.
    tabu_until: NDArray[np.int32]  # (vertices, colours): the step from which a move is allowed.
    weights: NDArray[np.int32]  # By entry of the graph.
    clashing: NDArray[np.uint32]  # The vertices that have a neighbour of their own colour.
    slot: NDArray[np.int32]  # By vertex: its place in `clashing`, or -1.
    counts: NDArray[np.int64]  # The number of clashing vertices, and of steps.
    random: RandomState


class TabuSearch:
    """The search of one thread. `colouring` is its last without a clash, in `cost` colours."""

    def __init__(
        self, graph: sparse.csr_array, generator: np.random.Generator, start: Colours, fewest: int
    ) -> None:
        self._graph, self._random, self._fewest = Rows.of(graph), random_state(generator), fewest
        self.adopt(start)

    def adopt(self, colouring: Colours) -> None:
        """Take a colouring as the best, and go on from it without its rarest colour."""
        self.colouring, self.cost = colouring, count_colours(colouring)
        kept, places = most_used(colouring, self.cost - 1)
        self._colour = np.where(places < 0, len(kept), places).astype(np.uint32)
        self._phases = self._work_left = 0

    def advance(self, work: int) -> None:
        """Search for about this many work units, or until no colour can be spared."""
        while work > 0 and self.cost > self._fewest:
            if self._work_left <= 0:
                work -= self._begin_phase()
            spent = work - _take_steps(self._graph, self._search, work, self._phases % 2 == 0)
            work, self._work_left = work - spent, self._work_left - spent
            if not self._search.counts[_CLASHING]:
                self.adopt(self._colour.astype(np.int64))

    def _begin_phase(self) -> int:
        """Reset the weights, for a phase that is longer than the last. Return the work done."""
        vertices, entries = len(self._colour), len(self._graph.columns)
        self._search = _Search(
            colour=self._colour,
            clashes=np.zeros((vertices, self.cost - 1), np.int32),
            tabu_until=np.zeros((vertices, self.cost - 1), np.int32),
            weights=np.ones(entries, np.int32),
            clashing=np.zeros(vertices, np.uint32),
            slot=np.full(vertices, -1, np.int32),
            counts=np.zeros(2, np.int64),
            random=self._random,
        )
        _count_clashes(self._graph, self._search)
        setup = 2 * (entries + self._search.clashes.size)
        length = (_SHORTEST_PHASE + _PHASE_WORK_PER_SETUP * setup) * 2 ** (self._phases // 2)
        self._phases += 1
        self._work_left = min(length, _LONGEST_PHASE) * (_PLAIN_RATIO if self._phases % 2 else 1)
        return setup


@helper
def _update_clashing(search: _Search, vertex: np.uint32) -> None:
    """Put a vertex on the list of clashing vertices if it clashes, and else take it off."""
    clashing, slot = search.clashes[vertex, search.colour[vertex]] > 0, search.slot[vertex]
    if clashing and slot < 0:
        search.slot[vertex] = search.counts[_CLASHING]
        search.clashing[search.counts[_CLASHING]] = vertex
        search.counts[_CLASHING] += 1
    elif slot >= 0 and not clashing:
        search.counts[_CLASHING] -= 1
        last = search.clashing[slot] = search.clashing[search.counts[_CLASHING]]
        search.slot[last] = slot
        search.slot[vertex] = -1


@kernel
def _count_clashes(graph: Rows, search: _Search) -> None:
    """Fill in the tables of a new phase.

    The vertices of a dropped colour have a number past the last. They are not neighbours, so each
    can take the colour that clashes least.
    """
    vertices, colours = search.clashes.shape
    for displaced in (False, True):
        for vertex in range(vertices):
            if (search.colour[vertex] == colours) == displaced:
                if displaced:
                    search.colour[vertex] = search.clashes[vertex].argmin()
                for other in neighbours(graph, vertex):
                    search.clashes[other, search.colour[vertex]] += 1
    for vertex in range(vertices):
        _update_clashing(search, np.uint32(vertex))


@inline
def _best_move(search: _Search, step: np.int32) -> tuple[np.uint32, np.uint32]:
    """Return the clashing vertex and the colour of the best move that is not tabu.

    Ties are broken at random. If every move is tabu, the colour is the one that the vertex has.
    """
    clashes, tabu_until, count = search.clashes, search.tabu_until, search.counts[_CLASHING]
    colours = np.uint32(clashes.shape[1])
    slot = random_below(search.random, count)
    lowest, ties, chosen = np.int64(_BLOCKED // 2), 0, search.clashing[slot]
    for _ in range(min(count, _MOST_COMPARED)):
        slot = slot + 1 if slot + 1 < count else 0
        vertex = search.clashing[slot]
        own = clashes[vertex, search.colour[vertex]]
        tabu_until[vertex, search.colour[vertex]] = _BLOCKED  # Staying is no move.
        least = _BLOCKED
        for colour in range(colours):
            weight = clashes[vertex, colour]
            least = min(least, weight if tabu_until[vertex, colour] <= step else _BLOCKED)
        if least - own < lowest:
            lowest, ties = least - own, 0
        if least - own == lowest:
            ties += 1
            if random_below(search.random, ties) == 0:
                chosen = vertex
    wanted, ties, new = lowest + clashes[chosen, search.colour[chosen]], 0, search.colour[chosen]
    for colour in range(colours):
        if clashes[chosen, colour] == wanted and tabu_until[chosen, colour] <= step:
            ties += 1
            if random_below(search.random, ties) == 0:
                new = np.uint32(colour)
    return chosen, new


@helper
def _recolour(graph: Rows, search: _Search, vertex: np.uint32, new: np.uint32) -> None:
    """Give a vertex a new colour, and update the tables of its neighbours."""
    colour, clashes, old = search.colour, search.clashes, search.colour[vertex]
    colour[vertex] = new
    for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
        other, weight = graph.columns[entry], search.weights[entry]
        clashes[other, old] -= weight
        clashes[other, new] += weight
        if (colour[other] == old) | (colour[other] == new):
            _update_clashing(search, other)
    _update_clashing(search, vertex)


@helper
def _entry_of(graph: Rows, vertex: int, other: int | np.integer) -> int:
    """Return where an edge is stored in a graph with sorted rows, or -1 if there is none."""
    low, count = np.int64(graph.starts[vertex]), len(neighbours(graph, vertex))
    while count > 1:
        half = count >> 1
        low += half * (graph.columns[np.uint64(low + half)] <= other)
        count -= half
    return int(low) if count and graph.columns[low] == other else -1


@helper
def _strengthen(graph: Rows, search: _Search, vertex: np.uint32) -> None:
    """Add 1 to the weight of each edge on which a vertex clashes."""
    own = search.colour[vertex]
    for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
        other = graph.columns[entry]
        if search.colour[other] == own:
            search.weights[entry] += 1
            search.weights[_entry_of(graph, other, vertex)] += 1
            search.clashes[vertex, own] += 1
            search.clashes[other, own] += 1


@kernel
def _take_steps(graph: Rows, search: _Search, work: int, weighted: bool) -> int:
    """Move vertices while there is work and a clash. Return the work that is left over."""
    colour, clashes, counts = search.colour, search.clashes, search.counts
    while work > 0 and counts[_CLASHING]:
        step = counts[_STEP] = counts[_STEP] + 1
        vertex, new = _best_move(search, np.int32(step))
        old, compared = colour[vertex], min(counts[_CLASHING], _MOST_COMPARED)
        stuck = clashes[vertex, new] >= clashes[vertex, old]
        tenure = random_below(search.random, _RANDOM_TENURE) + int(_TENURE_PER_CLASH * compared)
        search.tabu_until[vertex, old] = step + 1 + tenure
        _recolour(graph, search, vertex, new)
        if weighted and stuck and counts[_CLASHING]:
            _strengthen(
                graph, search, search.clashing[random_below(search.random, counts[_CLASHING])]
            )
        comparing = compared * (10 + clashes.shape[1] // 2)
        work -= _STEP_WORK + 2 * len(neighbours(graph, vertex)) + comparing
    return work
