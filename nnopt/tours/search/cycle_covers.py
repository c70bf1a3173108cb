"""Tours in a one-way graph where each city has only a few exits.

There, nearly every short move adds a forbidden edge, so Lin-Kernighan is stuck. This search keeps
to allowed edges and gives up the single cycle instead. Its state is a cycle cover: each city has
one successor and one predecessor. A move lets a city take another exit, which displaces that
city's predecessor, which takes another exit, and so on until the chain meets itself. Covers are
annealed with a penalty for each cycle, and the shortest one with a single cycle is kept.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Integers
from nnopt.runtime.budget import Budget
from nnopt.runtime.deferred import csgraph, sparse
from nnopt.runtime.jit import helper, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state, random_unit
from nnopt.runtime.run import Run
from nnopt.tours import costs

_LENGTH_STEPS = 20_000  # The first cover is the shortest when lengths are rounded to this many.
_ATTEMPT_MOVES = 40  # For each city, in one attempt at a first tour.
_ROUNDS = 4  # Of annealing, once there is a tour.
# Temperatures, in standard deviations of the edges' lengths.
_HOT = 1.5
_COLD = 0.3
# The penalty for a cycle, in temperatures.
_LEAST_PENALTY = 0.5
_MOST_PENALTY = 10.0
_PENALTY_STEP = 1.15  # The factor by which it rises while tours are rare, and else falls.


class _Edges(NamedTuple):
    """City i's exits are the entries from `starts[i]` to `starts[i + 1]`."""

    starts: Integers
    heads: Integers
    lengths: NDArray[np.float64]
    choosers: Integers  # The cities with more than one exit.


class _Cover(NamedTuple):
    exits: Integers  # By city: the edge that it takes.
    predecessors: Integers
    proposed: Integers  # By city: the edge that a move would give it.
    seen: Integers  # By city: the last `stamp` at which a walk came by.
    stamp: Integers
    best_exits: Integers
    best_length: NDArray[np.float64]  # Of the shortest tour, or inf.
    random: RandomState


def sparse_tour(graph: sparse.csr_array, run: Run, budget: Budget) -> Integers | None:
    """Return a short cycle through all cities, or None if none was found.

    Args:
        graph: the length of each allowed edge, from row to column. All are above 0.
    """
    try:
        successors = _cheapest_cover(graph)
    except ValueError:  # There is no cycle cover, and so no tour.
        return None
    cities, generator = len(successors), run.generator()
    edges = _usable_edges(graph, successors)
    cover = _cover_of(edges, successors, generator)
    if cover.best_length[0] == np.inf and len(edges.choosers):
        while not _find_tour(edges, cover, budget) and budget.left > 0:
            # Moves are local, and cannot change how often a cover winds around a hole in the map.
            shuffled = graph.copy()
            shuffled.data = 1 + generator.random(graph.nnz)
            cover = _cover_of(edges, _cheapest_cover(shuffled), generator)
        _shorten(edges, cover, run, budget)
    if cover.best_length[0] == np.inf:
        return None
    successors = edges.heads[cover.best_exits]
    cycle = sparse.csr_array((np.ones(cities), successors, np.arange(cities + 1)))
    return csgraph.depth_first_order(cycle, 0, return_predecessors=False).astype(np.int64)


def _cheapest_cover(graph: sparse.csr_array) -> Integers:
    """Return each city's successor in a short cycle cover, by solving an assignment problem."""
    # SciPy's search can loop for ever on sums that round, so it gets small whole numbers.
    whole = graph.copy()
    whole.data = np.ceil(graph.data * (_LENGTH_STEPS / graph.data.max(initial=1e-300)))
    return csgraph.min_weight_full_bipartite_matching(whole)[1].astype(np.int64)


def _cover_of(edges: _Edges, successors: Integers, generator: np.random.Generator) -> _Cover:
    proposed, seen, best_exits = np.zeros((3, len(successors)), np.int64)
    cover = _Cover(
        exits=np.flatnonzero(edges.heads == successors.repeat(np.diff(edges.starts))),
        predecessors=np.argsort(successors),
        proposed=proposed,
        seen=seen,
        stamp=np.zeros(1, np.int64),
        best_exits=best_exits,
        best_length=np.full(1, np.inf),
        random=random_state(generator),
    )
    _anneal(edges, cover, 0.0, 0.0, 0)  # This keeps the cover if it is a tour already.
    return cover


def _find_tour(edges: _Edges, cover: _Cover, budget: Budget) -> bool:
    """Raise the penalty for cycles, without regard to length. Return whether a tour came up."""
    cities = len(cover.exits)
    move_cost = costs.cover_move(cities)
    for share, moves in budget.share(most=_ATTEMPT_MOVES * cities * move_cost).pieces(move_cost):
        _anneal(edges, cover, 0.0, _LEAST_PENALTY + share * _MOST_PENALTY, moves)
        if cover.best_length[0] < np.inf:
            return True
    return False


def _shorten(edges: _Edges, cover: _Cover, run: Run, budget: Budget) -> None:
    """Anneal the length, with a penalty under which about one cover in ten is a tour."""
    spread, penalty = float(edges.lengths.std()) or 1.0, 1.0
    for rounds_left in range(_ROUNDS, 0, -1):
        one_round = budget.share(1 / rounds_left)
        for share, moves in one_round.pieces(costs.cover_move(len(cover.exits))):
            temperature = spread * _HOT * (_COLD / _HOT) ** share
            tours = _anneal(edges, cover, 1 / temperature, penalty, moves)
            penalty *= 1 / _PENALTY_STEP if tours > moves / 10 else _PENALTY_STEP
            penalty = min(max(penalty, _LEAST_PENALTY), _MOST_PENALTY)
            run.report(None, budget.done)


def _usable_edges(graph: sparse.csr_array, successors: Integers) -> _Edges:
    """Return the edges that are in some cycle cover, given the `successors` in one.

    An edge is in a cover if the chain of displacements that it starts can lead back to its tail.
    Without the others, no chain comes to a dead end.
    """
    cities = len(successors)
    tails = np.repeat(np.arange(cities), np.diff(graph.indptr))
    displaced = np.argsort(successors)[graph.indices]
    displacing = sparse.csr_array((graph.data, (tails, displaced)), graph.shape)
    component = csgraph.connected_components(displacing, connection="strong")[1]
    usable = component[tails] == component[displaced]
    tails, heads = tails[usable], graph.indices[usable].astype(np.int64)
    starts = np.searchsorted(tails, np.arange(cities + 1))
    return _Edges(starts, heads, graph.data[usable], np.flatnonzero(np.diff(starts) > 1))


@kernel
def _anneal(edges: _Edges, cover: _Cover, coldness: float, penalty: float, moves: int) -> int:
    """Try moves by Metropolis's rule on `coldness` times the length plus `penalty` for each cycle.

    Returns after how many of them the cover was a tour.
    """
    cycles, tours = _count_cycles(edges, cover), 0
    for _ in range(moves):
        first, rise = _propose(edges, cover)
        allowance = -math.log(1.0 - random_unit(cover.random)) - coldness * rise
        if allowance > penalty * (1 - cycles):  # Else even a single cycle would not pay for it.
            _apply(edges, cover, first)
            after = _count_cycles(edges, cover)
            if allowance > penalty * (after - cycles):
                cycles = after
            else:
                _apply(edges, cover, first)
        tours += cycles == 1
    return tours


@helper
def _propose(edges: _Edges, cover: _Cover) -> tuple[int, float]:
    """Displace cities at random until the chain meets itself.

    Returns a city on the loop that has formed, and the length that the loop's exits would add.
    """
    cover.stamp[0] += 1
    city = edges.choosers[random_below(cover.random, len(edges.choosers))]
    while cover.seen[city] != cover.stamp[0]:
        cover.seen[city] = cover.stamp[0]
        others = edges.starts[city + 1] - edges.starts[city] - 1
        edge = edges.starts[city] + random_below(cover.random, others)
        cover.proposed[city] = edge + (edge >= cover.exits[city])
        city = cover.predecessors[edges.heads[cover.proposed[city]]]
    first, rise = city, 0.0
    while True:
        rise += edges.lengths[cover.proposed[city]] - edges.lengths[cover.exits[city]]
        city = cover.predecessors[edges.heads[cover.proposed[city]]]
        if city == first:
            return first, rise


@helper
def _apply(edges: _Edges, cover: _Cover, first: int) -> None:
    """Swap the exits of the loop through `first` with those proposed. A second call undoes it."""
    city = first
    while True:
        cover.exits[city], cover.proposed[city] = cover.proposed[city], cover.exits[city]
        head = edges.heads[cover.exits[city]]
        displaced, cover.predecessors[head] = cover.predecessors[head], city
        if displaced == first:
            return
        city = displaced


@helper
def _count_cycles(edges: _Edges, cover: _Cover) -> int:
    """Return the number of cycles. If there is one, and it is the shortest so far, keep it."""
    cover.stamp[0] += 1
    cycles = 0
    for city in range(len(cover.exits)):
        cycles += cover.seen[city] != cover.stamp[0]
        while cover.seen[city] != cover.stamp[0]:
            cover.seen[city] = cover.stamp[0]
            city = cover.predecessors[city]
    if cycles == 1:
        length = 0.0
        for edge in cover.exits:
            length += edges.lengths[edge]
        if length < cover.best_length[0]:
            cover.best_length[0] = length
            for city in range(len(cover.exits)):
                cover.best_exits[city] = cover.exits[city]
    return cycles
