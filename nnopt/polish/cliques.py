"""Dynamics for a net in which all neurons inhibit each other but those that a graph joins.

Its stable states are the maximal cliques. An episode starts by forcing a random neuron on. Then
any neuron without inhibition comes on, or else one with a single inhibitor takes that one's place,
which leaves the energy as it is. In every other spell of episodes neurons tire while they are on,
and the most rested goes first: Pullan and Hoos's (2006) penalties, which find hidden cliques.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.networks.asynchronous import Rows
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.inhibition import StrangerWeights, entry_of, neighbours
from nnopt.runtime.jit import helper, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.annealing.anneal import anneal
from nnopt.solvers.annealing.cooling import HopfieldAnnealing

Numbers = NDArray[np.int64]

_FIRST_PIECE, _PIECE = 50_000, 3_000_000  # units of work, each about a nanosecond
_MOST_COMPLEMENTED = 200  # neurons of a sparse net
_SPELL = 100  # episodes
_RECOVERY = 1.1  # of the fatigue that is shed, if all neurons are tired, over that which is gained
_SIZE, _BEST, _EPISODE = range(3)


@dataclass(frozen=True)
class HopfieldExchange:
    """Settings of the method `hopfield` for independent set, clique and colouring. It has none."""


def find_clique(
    net: HopfieldNet, run: Run, settings: HopfieldExchange, start: Any = None
) -> tuple[State, StopReason]:
    """The lowest stable state found, of a net with `StrangerWeights` and a bias of 1."""
    assert isinstance(net.weights, StrangerWeights)
    return _largest_clique(net.weights.graph, run, start)


def find_independent_set(
    net: HopfieldNet, run: Run, settings: HopfieldExchange, start: Any = None
) -> tuple[State, StopReason]:
    """The same for stored inhibition. Where that is sparse, annealing makes faster steps."""
    inhibition = net.weights.sparse()
    if net.size > _MOST_COMPLEMENTED and 12 * inhibition.nnz < net.size**2:
        return anneal(net, run, HopfieldAnnealing(), start)
    allies = ~(inhibition.astype(bool).toarray() | np.eye(net.size, dtype=bool))
    return _largest_clique(sparse.csr_array(allies, dtype=np.int8), run, start)


def _largest_clique(graph: sparse.csr_array, run: Run, start: Any) -> tuple[State, StopReason]:
    searches = [CliqueSearch(graph, run.generator(), start) for _ in range(run.threads)]
    for done, work in pieces_of_work(run, np.clip(1e4 * graph.nnz, 1e6, 1e9) + 100 * graph.nnz):
        run.map(methodcaller("advance", work), searches)
        best = max(searches, key=lambda search: search.size)
        run.report(-best.size, done, best.state if run.watched else None)
        if best.size == best.most:
            return best.state, "stable"
    return best.state, "budget"


def pieces_of_work(run: Run, usual: float) -> Iterator[tuple[float, int]]:
    """Yields the share that is done and the work to do next, at least once, until the time limit
    or else the budget ends. The first pieces are short, as most searches are."""
    budget, done = run.budget.share(usual=usual), 0
    while not done or budget.left > 0:
        work = min(max(done // 2, _FIRST_PIECE), _PIECE)
        done += work
        budget.charge(work)
        yield budget.done, work


class _Search(NamedTuple):
    active: NDArray[np.uint32]  # the neurons that are on
    best: NDArray[np.uint32]
    counts: Numbers  # of those two, and of episodes
    support: NDArray[np.int32]  # by neuron: how many of its neighbours are on
    joined: Numbers  # by neuron: the last episode in which it came on, or was found on
    rested: NDArray[np.float64]  # by neuron: when its fatigue ends
    clock: NDArray[np.float64]
    ready: NDArray[np.uint32]
    random: RandomState


class CliqueSearch:
    """One replica of the net, for one thread."""

    def __init__(
        self, graph: sparse.csr_array, generator: np.random.Generator, start: Any = None
    ) -> None:
        size = graph.shape[0]
        self._graph = Rows.of(graph)
        self._search = search = _Search(
            active=np.zeros(size, np.uint32),
            best=np.zeros(size, np.uint32),
            counts=np.zeros(3, np.int64),
            support=np.zeros(size, np.int32),
            joined=np.zeros(size, np.int64),
            rested=np.zeros(size),
            clock=np.zeros(1),
            ready=np.zeros(2 * size + 1, np.uint32),
            random=random_state(generator),
        )
        # A clique of k needs k vertices with k - 1 neighbours.
        degrees = np.sort(np.diff(graph.indptr))[::-1]
        self.most = int(np.count_nonzero(degrees >= np.arange(size)))
        if start is not None:
            search.counts[_EPISODE] = 1
            for neuron in np.flatnonzero(start):
                _switch_on(self._graph, search, neuron, False)
            search.best[:], search.counts[_BEST] = search.active, search.counts[_SIZE]

    @property
    def size(self) -> int:
        """Of the largest clique so far."""
        return int(self._search.counts[_BEST])

    @property
    def state(self) -> State:
        state = np.zeros(len(self._search.best), np.int8)
        state[self._search.best[: self.size]] = 1
        return state

    def advance(self, work: int) -> None:
        _episodes(self._graph, self._search, work)


@kernel
def _switch_on(graph: Rows, search: _Search, neuron: int, alone: bool) -> None:
    """Its inhibitors go off, or if it is to be `alone`, all others."""
    active, support, size = search.active, search.support, search.counts[_SIZE]
    surplus = size if alone else size - support[neuron]
    slot = size - 1  # a neuron that is on already counts as its own inhibitor
    while surplus:
        rival = np.int64(active[slot])
        if alone or entry_of(graph, neuron, rival) < 0:
            for other in neighbours(graph, rival):
                support[other] -= 1
            size, surplus = size - 1, surplus - 1
            active[slot] = active[size]
        slot -= 1
    for other in neighbours(graph, neuron):
        support[other] += 1
    active[size], search.counts[_SIZE] = neuron, size + 1
    search.joined[neuron] = search.counts[_EPISODE]


@helper
def _next_neuron(graph: Rows, search: _Search, tiring: bool) -> int:
    """The neuron to come on, or -1. With at most one inhibitor, it neighbours one of any two."""
    size, found = search.counts[_SIZE], np.uint64(0)
    support, ready, size32 = search.support, search.ready, np.int32(size - 1)
    if 2 * len(neighbours(graph, search.active[0])) > len(support):
        for neuron in range(np.uint32(len(support))):
            ready[found] = neuron
            found += np.uint64(support[neuron] >= size32)
    else:
        for member in search.active[: min(size, 2)]:
            for neuron in neighbours(graph, member):
                ready[found] = neuron
                found += np.uint64(support[neuron] >= size32)
    choice, lowest, ties = -1, np.inf, 0
    for neuron in ready[:found]:
        free = support[neuron] == size
        if free or search.joined[neuron] != search.counts[_EPISODE]:
            fatigue = np.ceil(max(search.rested[neuron] - search.clock[0], 0.0)) if tiring else 0.0
            rank = fatigue - 1e12 * free
            if rank < lowest:
                lowest, ties = rank, 0
            if rank == lowest:
                ties += 1
                if random_below(search.random, ties) == 0:
                    choice = int(neuron)
    return choice


@kernel
def _episodes(graph: Rows, search: _Search, work: int) -> None:
    counts, neurons = search.counts, len(search.support)
    while work > 0:
        work -= 20
        neuron = random_below(search.random, neurons)
        if len(neighbours(graph, neuron)) < counts[_BEST]:
            continue  # it is in no larger clique
        counts[_EPISODE] += 1
        tiring = counts[_EPISODE] // _SPELL % 2 == 1
        _switch_on(graph, search, neuron, tiring)
        for member in search.active[: counts[_SIZE]]:
            search.joined[member] = counts[_EPISODE]
        exchanges = 0
        while exchanges <= counts[_SIZE]:
            neuron = _next_neuron(graph, search, tiring)
            if neuron < 0:
                break
            exchanges += search.support[neuron] < counts[_SIZE]
            work -= 50 + 3 * len(neighbours(graph, neuron))
            _switch_on(graph, search, neuron, np.bool_(False))
        if counts[_SIZE] > counts[_BEST]:
            counts[_BEST] = counts[_SIZE]
            for slot in range(counts[_SIZE]):
                search.best[slot] = search.active[slot]
        if tiring:
            for member in search.active[: counts[_SIZE]]:
                search.rested[member] = max(search.rested[member], search.clock[0]) + 1
            search.clock[0] += _RECOVERY * counts[_SIZE] / neurons
