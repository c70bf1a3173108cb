"""What the degrees of a graph prove about its Hamiltonian cycles."""

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.deferred import csgraph, sparse

Pairs = NDArray[np.int64]

_MOST_ROUNDS = 30  # Each passes over all links, and the later ones seldom find anything.


def narrowed_links(size: int, links: Pairs, fixed: Pairs) -> tuple[Pairs, Pairs] | None:
    """Return the links that a cycle through all nodes may use, and those that it must.

    A node with only two links needs both, and a node with two needed links can use no other.
    Returns None if that proves that there is no such cycle.
    """
    needed = np.isin(links @ [size, 1], fixed @ [size, 1])
    for _ in range(_MOST_ROUNDS):
        degree = np.bincount(links.ravel(), minlength=size)
        needed |= (degree[links] == 2).any(axis=1)
        taken = np.bincount(links[needed].ravel(), minlength=size)
        if degree.min() < 2 or taken.max() > 2:
            return None
        usable = needed | (taken[links] < 2).all(axis=1)
        if usable.all():
            break
        links, needed = links[usable], needed[usable]
    pieces, forced = _pieces(size, links[needed]), np.count_nonzero(needed)
    closes_early = pieces > 1 and forced > size - pieces
    return None if closes_early or _pieces(size, links) > 1 else (links, links[needed])


def _pieces(size: int, links: Pairs) -> int:
    graph = sparse.coo_array((np.ones(len(links)), tuple(links.T)), shape=(size, size))
    return int(csgraph.connected_components(graph, directed=False)[0])
