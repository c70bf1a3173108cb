"""The classical control of the clique net: dynamic local search, after Pullan and Hoos (2006).

An episode forces a random vertex into the clique. It then adds any vertex that is joined to all
members, or else swaps in one that misses a single member. In every other phase of episodes, the
vertex that has ended the fewest episodes goes first, which finds cliques among low degrees.
"""

import time

import numba
import numpy as np

PHASE = 100  # episodes


def largest_clique(graph, seconds):
    """Return a bit for each vertex, and the second at which the search first had that clique."""
    apart = (graph.toarray() == 0).astype(np.int32) - np.eye(graph.shape[0], dtype=np.int32)
    generator, best = np.random.default_rng(0), np.zeros(len(apart), bool)
    _phase(apart, generator, True)  # This compiles it.
    began, penalising = time.perf_counter(), False
    while time.perf_counter() - began < seconds:
        clique, penalising = _phase(apart, generator, penalising), not penalising
        if clique.sum() > best.sum():
            best, found_at = clique, time.perf_counter() - began
    return best.astype(int), found_at


@numba.njit
def _phase(apart, generator, penalising):
    size = len(apart)
    inside, misses, penalty = np.zeros(size, np.bool_), np.zeros(size, np.int32), np.zeros(size)
    best = inside.copy()
    for _ in range(PHASE):
        used, vertex, swaps = inside.copy(), generator.integers(0, size), 0
        while vertex >= 0 and swaps <= inside.sum():
            if not inside[vertex]:
                for other in np.flatnonzero(inside & (apart[vertex] == 1)):
                    inside[other] = False
                    misses -= apart[other]
                    swaps += 1
                inside[vertex] = used[vertex] = True
                misses += apart[vertex]
            vertex, lowest = -1, np.inf
            for other in range(size):
                if misses[other] <= 1 - used[other] and not inside[other]:
                    rank = PHASE * misses[other] + penalty[other] + generator.random()
                    if rank < lowest:
                        vertex, lowest = other, rank
        if inside.sum() > best.sum():
            best = inside.copy()
        if penalising:
            penalty += inside
    return best
