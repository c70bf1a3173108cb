"""Local search for a largest clique, after Pullan and Hoos's dynamic local search (2006).

An episode starts by forcing a random vertex into the clique. It then adds any vertex that is joined
to all members, or else swaps in one that misses a single member. In every other phase of episodes
a vertex gains a penalty whenever an episode ends with it, and the least penalised candidate goes
first. That finds cliques that are hidden among vertices of low degree.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.graphs.network.inhibition import clique_size_bound, entry_of, neighbours
from nnopt.graphs.portfolio import advance_all
from nnopt.networks.asynchronous import Rows
from nnopt.runtime.budget import Budget
from nnopt.runtime.deferred import sparse
from nnopt.runtime.jit import helper, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run, StopReason

Bits = NDArray[np.int64]

_PHASE = 100  # Episodes, enough for penalties to build up.
_PENALTY_DECAY = 1.1  # Times the rate at which penalties are gained, so that they stay bounded.
_ADDING_FIRST = 1e12  # More than any penalty, so that an addition always beats a swap.
_EPISODE_WORK = 20  # Work units to draw a vertex.
_MOVE_WORK = 50  # Work units for a move. Each neighbour of the new member adds 3.
_SIZE, _BEST_SIZE, _EPISODE = range(3)  # The places in `_Search.counts`.


def search_clique(
    graph: sparse.csr_array, run: Run, budget: Budget, start: Bits | None = None
) -> tuple[Bits, StopReason]:
    """Return the largest clique found, as a bit for each vertex, and why the search ended.

    It reports sizes, and ends as "stable" when the degrees allow no larger clique.
    """
    searches = [CliqueSearch(graph, run.generator(), start) for _ in range(run.threads)]
    bound = clique_size_bound(graph)
    for best, _ in advance_all(searches, run, budget):
        run.report(best.size, budget.done, best.clique if run.watched else None)
        if best.size == bound:
            return best.clique, "stable"
    return best.clique, budget.ending


class _Search(NamedTuple):
    members: NDArray[np.uint32]  # The current clique, in the first places.
    best: NDArray[np.uint32]  # The largest clique so far.
    counts: NDArray[np.int64]  # The sizes of those two, and the number of the episode.
    support: NDArray[np.int32]  # By vertex: how many members it is joined to.
    last_episode: NDArray[np.int64]  # By vertex: the last episode in which it was a member.
    penalised_until: NDArray[np.float64]  # By vertex. Its penalty is the time left until then.
    now: NDArray[np.float64]  # One element. It advances with each penalising episode.
    candidates: NDArray[np.uint32]  # Room for `_next_vertex` to work in.
    random: RandomState


class CliqueSearch:
    """The search of one thread. `start`, if given, must be a clique."""

    def __init__(
        self, graph: sparse.csr_array, generator: np.random.Generator, start: Any = None
    ) -> None:
        size = graph.shape[0]
        self._graph = Rows.of(graph)
        self._search = search = _Search(
            members=np.zeros(size, np.uint32),
            best=np.zeros(size, np.uint32),
            counts=np.zeros(3, np.int64),
            support=np.zeros(size, np.int32),
            last_episode=np.zeros(size, np.int64),
            penalised_until=np.zeros(size),
            now=np.zeros(1),
            candidates=np.zeros(2 * size + 1, np.uint32),
            random=random_state(generator),
        )
        if start is not None:
            search.counts[_EPISODE] = 1
            for vertex in np.flatnonzero(start):
                _add(self._graph, search, vertex, False)
            search.best[:], search.counts[_BEST_SIZE] = search.members, search.counts[_SIZE]

    @property
    def size(self) -> int:
        """The size of the largest clique so far."""
        return int(self._search.counts[_BEST_SIZE])

    @property
    def cost(self) -> int:
        return -self.size

    @property
    def clique(self) -> Bits:
        """The largest clique so far, as a bit for each vertex."""
        bits = np.zeros(len(self._search.best), np.int64)
        bits[self._search.best[: self.size]] = 1
        return bits

    def advance(self, work: int) -> None:
        """Run episodes for about this many work units."""
        _run_episodes(self._graph, self._search, work)


@kernel
def _add(graph: Rows, search: _Search, vertex: int, alone: bool) -> None:
    """Add a vertex, and drop the members that it is not joined to, or all if it is to be `alone`.

    A member is not joined to itself, so adding it again first drops it.
    """
    members, support, size = search.members, search.support, search.counts[_SIZE]
    to_drop = size if alone else size - support[vertex]
    slot = size - 1
    while to_drop:
        member = np.int64(members[slot])
        if alone or entry_of(graph, vertex, member) < 0:
            for other in neighbours(graph, member):
                support[other] -= 1
            size, to_drop = size - 1, to_drop - 1
            members[slot] = members[size]
        slot -= 1
    for other in neighbours(graph, vertex):
        support[other] += 1
    members[size], search.counts[_SIZE] = vertex, size + 1
    search.last_episode[vertex] = search.counts[_EPISODE]


@helper
def _next_vertex(graph: Rows, search: _Search, penalising: bool) -> int:
    """Return a vertex to add or swap in, or -1. No vertex is swapped in twice in an episode.

    A candidate misses at most one member, so two members' neighbours hold them all. In a dense
    graph it is quicker to scan every vertex.
    """
    size, found = search.counts[_SIZE], np.uint64(0)
    support, candidates, needed = search.support, search.candidates, np.int32(size - 1)
    if 2 * len(neighbours(graph, search.members[0])) > len(support):
        for vertex in range(np.uint32(len(support))):
            candidates[found] = vertex
            found += np.uint64(support[vertex] >= needed)
    else:
        for member in search.members[: min(size, 2)]:
            for vertex in neighbours(graph, member):
                candidates[found] = vertex
                found += np.uint64(support[vertex] >= needed)
    choice, lowest, ties = -1, np.inf, 0
    for vertex in candidates[:found]:
        addable = support[vertex] == size
        if addable or search.last_episode[vertex] != search.counts[_EPISODE]:
            penalty = 0.0
            if penalising:
                penalty = np.ceil(max(search.penalised_until[vertex] - search.now[0], 0.0))
            rank = penalty - _ADDING_FIRST * addable
            if rank < lowest:
                lowest, ties = rank, 0
            if rank == lowest:
                ties += 1
                if random_below(search.random, ties) == 0:
                    choice = int(vertex)
    return choice


@kernel
def _run_episodes(graph: Rows, search: _Search, work: int) -> None:
    """Run episodes until the work is spent. One ends after more swaps than there are members."""
    counts, vertices = search.counts, len(search.support)
    while work > 0:
        work -= _EPISODE_WORK
        vertex = random_below(search.random, vertices)
        if len(neighbours(graph, vertex)) < counts[_BEST_SIZE]:
            continue  # It is in no larger clique.
        counts[_EPISODE] += 1
        penalising = counts[_EPISODE] // _PHASE % 2 == 1
        _add(graph, search, vertex, penalising)
        for member in search.members[: counts[_SIZE]]:
            search.last_episode[member] = counts[_EPISODE]
        swaps = 0
        while swaps <= counts[_SIZE]:
            vertex = _next_vertex(graph, search, penalising)
            if vertex < 0:
                break
            swaps += search.support[vertex] < counts[_SIZE]
            work -= _MOVE_WORK + 3 * len(neighbours(graph, vertex))
            _add(graph, search, vertex, np.bool_(False))
        if counts[_SIZE] > counts[_BEST_SIZE]:
            counts[_BEST_SIZE] = counts[_SIZE]
            for slot in range(counts[_SIZE]):
                search.best[slot] = search.members[slot]
        if penalising:
            until = search.penalised_until
            for member in search.members[: counts[_SIZE]]:
                until[member] = max(until[member], search.now[0]) + 1
            search.now[0] += _PENALTY_DECAY * counts[_SIZE] / vertices
