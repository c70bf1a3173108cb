"""Dynamics for a colour net: a winner-take-all group of neurons for each vertex.

Of the vertices that clash with a neighbour, the one that sheds the most energy by it hands its
activity to another colour, even if the energy must rise. The neuron that went off is refractory
for a while, as in Hertz and de Werra's tabu search (1987). When no clash is left, the net loses
its least used colour and goes on. In every other spell, the edges that keep clashing grow
heavier, which frees the net on graphs with structure and hinders it on random ones.
"""

from operator import methodcaller
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nnopt.networks.asynchronous import Rows
from nnopt.networks.inhibition import Colours, entry_of, neighbours
from nnopt.polish.cliques import CliqueSearch, pieces_of_work
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state
from nnopt.runtime.run import Run, StopReason

_CLASHING, _STEP = range(2)
_MOST_COMPARED = 48  # clashing vertices in one step
_BLOCKED = np.int32(2**30)
_NEVER = 2**30
_FIRST_SPELL, _LONGEST_SPELL = 4_000_000, 2**31  # work; steps and weights then fit 32 bits
_MOST_NEURONS = 200_000_000
_BOUND_SHARE = 16  # the search for a clique gets one part in this many


def fewest_colours(graph: sparse.csr_array, run: Run, start: Colours) -> tuple[Colours, StopReason]:
    """The best colouring found, from one in colours 0, 1, ... that is no worse than `first_fit`.

    It ends as "stable" when a clique proves that no colour can be spared.
    """
    best = ColourSearch(graph, run.generator(), start)
    if best.size <= 3:  # first_fit needs no more than two colours where two will do
        return start, "stable"
    if run.should_stop() or len(start) * best.size * run.threads > _MOST_NEURONS:
        return start, "budget"
    searches = [
        best,
        *(ColourSearch(graph, run.generator(), start) for _ in range(run.threads - 1)),
    ]
    clique = CliqueSearch(graph, run.generator())
    for done, work in pieces_of_work(run, np.clip(5e4 * graph.nnz, 1e6, 2e9) + 300 * graph.nnz):
        clique.advance(work // _BOUND_SHARE)
        run.map(methodcaller("advance", work), searches)
        best = min(searches, key=lambda search: search.size)
        run.report(best.size, done, best.best)
        if best.size <= max(clique.size, 3):
            return best.best, "stable"
        for search in searches:
            if search.size > best.size:
                search.adopt(best.best)
    return best.best, "budget"


class _Search(NamedTuple):
    colour: NDArray[np.uint32]
    inhibition: NDArray[np.int32]  # (vertices, colours): from the neighbours of each colour
    awake: NDArray[np.int32]  # (vertices, colours): the step at which a neuron may come on again
    weights: NDArray[np.int32]  # by entry of the graph
    clashing: NDArray[np.uint32]
    slot: NDArray[np.int32]  # by vertex: its place among the clashing, or -1
    counts: NDArray[np.int64]  # of the clashing, and of steps
    random: RandomState


class ColourSearch:
    """One replica of the net, for one thread. `best` is its last colouring without a clash."""

    def __init__(
        self, graph: sparse.csr_array, generator: np.random.Generator, start: Colours
    ) -> None:
        self._graph, self._random = Rows.of(graph), random_state(generator)
        self.adopt(start)

    def adopt(self, colours: Colours) -> None:
        """Go on from a colouring, without its least used colour."""
        self.best, self.size = colours, int(colours.max()) + 1
        rarest, last = int(np.bincount(colours).argmin()), self.size - 1
        renamed = np.arange(self.size, dtype=np.uint32)
        renamed[[rarest, last]] = last, rarest
        self._colour = renamed[colours]
        self._spells = self._left = 0

    def advance(self, work: int) -> None:
        while work > 0 and self.size > 3:
            if self._left <= 0:
                work -= self._begin_spell()
            spent = work - _steps(self._graph, self._search, work, self._spells % 2 == 0)
            work, self._left = work - spent, self._left - spent
            if not self._search.counts[_CLASHING]:
                self.adopt(np.unique(self._colour, return_inverse=True)[1])

    def _begin_spell(self) -> int:
        """Reset the weights. Spells grow, and the plain ones are longer. Returns the work done."""
        vertices, entries = len(self._colour), len(self._graph.columns)
        self._search = _Search(
            colour=self._colour,
            inhibition=np.zeros((vertices, self.size - 1), np.int32),
            awake=np.zeros((vertices, self.size - 1), np.int32),
            weights=np.ones(entries, np.int32),
            clashing=np.zeros(vertices, np.uint32),
            slot=np.full(vertices, -1, np.int32),
            counts=np.zeros(2, np.int64),
            random=self._random,
        )
        _start(self._graph, self._search)
        work = 2 * (entries + self._search.awake.size)
        self._left = min((_FIRST_SPELL + 20 * work) << self._spells // 2, _LONGEST_SPELL)
        self._spells += 1
        self._left *= 3 if self._spells % 2 else 1
        return work


@helper
def _review(search: _Search, vertex: np.uint32) -> None:
    """Keep a vertex on the list of the clashing just while it clashes."""
    clashes, slot = search.inhibition[vertex, search.colour[vertex]] > 0, search.slot[vertex]
    if clashes and slot < 0:
        search.slot[vertex] = search.counts[_CLASHING]
        search.clashing[search.counts[_CLASHING]] = vertex
        search.counts[_CLASHING] += 1
    elif slot >= 0 and not clashes:
        search.counts[_CLASHING] -= 1
        last = search.clashing[slot] = search.clashing[search.counts[_CLASHING]]
        search.slot[last] = slot
        search.slot[vertex] = -1


@kernel
def _start(graph: Rows, search: _Search) -> None:
    """The vertices of the colour that is gone, never neighbours, take their least inhibited."""
    vertices, colours = search.inhibition.shape
    for displaced in (False, True):
        for vertex in range(vertices):
            if (search.colour[vertex] == colours) == displaced:
                if displaced:
                    search.colour[vertex] = search.inhibition[vertex].argmin()
                for other in neighbours(graph, vertex):
                    search.inhibition[other, search.colour[vertex]] += 1
    for vertex in range(vertices):
        _review(search, np.uint32(vertex))


@inline
def _best_move(search: _Search, step: np.int32) -> tuple[np.uint32, np.uint32]:
    inhibition, awake, count = search.inhibition, search.awake, search.counts[_CLASHING]
    colours = np.uint32(inhibition.shape[1])
    slot = random_below(search.random, count)
    lowest, ties, chosen = np.int64(_BLOCKED // 2), 0, search.clashing[slot]
    for _ in range(min(count, _MOST_COMPARED)):
        slot = slot + 1 if slot + 1 < count else 0
        vertex = search.clashing[slot]
        own = inhibition[vertex, search.colour[vertex]]
        awake[vertex, search.colour[vertex]] = _NEVER
        least = _BLOCKED
        for colour in range(colours):
            felt = inhibition[vertex, colour]
            least = min(least, felt if awake[vertex, colour] <= step else _BLOCKED)
        if least - own < lowest:
            lowest, ties = least - own, 0
        if least - own == lowest:
            ties += 1
            if random_below(search.random, ties) == 0:
                chosen = vertex
    wanted, ties, new = lowest + inhibition[chosen, search.colour[chosen]], 0, search.colour[chosen]
    for colour in range(colours):
        if inhibition[chosen, colour] == wanted and awake[chosen, colour] <= step:
            ties += 1
            if random_below(search.random, ties) == 0:
                new = np.uint32(colour)
    return chosen, new


@helper
def _recolour(graph: Rows, search: _Search, vertex: np.uint32, new: np.uint32) -> None:
    colour, inhibition, old = search.colour, search.inhibition, search.colour[vertex]
    colour[vertex] = new
    for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
        other, weight = graph.columns[entry], search.weights[entry]
        inhibition[other, old] -= weight
        inhibition[other, new] += weight
        if (colour[other] == old) | (colour[other] == new):
            _review(search, other)
    _review(search, vertex)


@helper
def _strengthen(graph: Rows, search: _Search, vertex: np.uint32) -> None:
    """Add 1 to the weight of each edge on which a vertex clashes."""
    own = search.colour[vertex]
    for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
        other = graph.columns[entry]
        if search.colour[other] == own:
            search.weights[entry] += 1
            search.weights[entry_of(graph, other, vertex)] += 1
            search.inhibition[vertex, own] += 1
            search.inhibition[other, own] += 1


@kernel
def _steps(graph: Rows, search: _Search, work: int, weighing: bool) -> int:
    """Returns the work that is left over."""
    colour, inhibition, counts = search.colour, search.inhibition, search.counts
    while work > 0 and counts[_CLASHING]:
        step = counts[_STEP] = counts[_STEP] + 1
        vertex, new = _best_move(search, np.int32(step))
        old, compared = colour[vertex], min(counts[_CLASHING], _MOST_COMPARED)
        stuck = inhibition[vertex, new] >= inhibition[vertex, old]
        search.awake[vertex, old] = step + 1 + random_below(search.random, 10) + 6 * compared // 10
        _recolour(graph, search, vertex, new)
        if weighing and stuck and counts[_CLASHING]:
            _strengthen(
                graph, search, search.clashing[random_below(search.random, counts[_CLASHING])]
            )
        work -= 50 + 2 * len(neighbours(graph, vertex)) + compared * (10 + inhibition.shape[1] // 2)
    return work
