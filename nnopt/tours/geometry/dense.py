"""Alpha values among all pairs of a small problem, in a few kernel calls.

This is the ranking of `ascent.py` and `trees.py`. Those take their steps from Python, on a sparse
pool of edges that takes longer to build than a small tour takes to solve. Here Prim's algorithm
finds each 1-tree in the whole matrix.
"""

from typing import NamedTuple

import numpy as np

from nnopt.geometry.trees import FORCED, Edges, index_of, with_index
from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.jit import kernel
from nnopt.tours.geometry.ascent import Clusters, clusters_of, update_penalties

# The ascent's steps shrink between these two shares of each node's spacing.
_FIRST_SHARE = 0.25
_LAST_SHARE = 0.02
_MOAT_SHARE = 0.4  # With longer steps, clusters overshoot, and a short ascent cannot recover.
_WIDEST_MOAT = 1e4  # Times the least spacing. Larger penalties would round the short edges away.
# Of its length, added to each alpha value. It outweighs the rounding of the tree's costs, which
# would otherwise put the edges between far clusters first.
_LENGTH_SHARE = 1e-7
_JOINED = 1e305  # Added to the costs of a node that is in the tree, so that it is not chosen again.


class _OneTree(NamedTuple):
    """A spanning tree of all nodes but the last, and the last node's two cheapest edges."""

    order: Integers  # The nodes as they joined the tree, each after its parent.
    parents: Integers  # For the last node, the far end of its second cheapest edge.
    degrees: Integers
    reach: Floats  # Scratch, by node: its cheapest edge to the tree, with the far end as index.
    surcharge: Floats  # Scratch, by node: its penalty, or _JOINED.


def all_alphas(lengths: Floats, fixed: Integers, spacing: Floats, steps: int) -> Floats:
    """Return each edge's alpha value, after `steps` of Held and Karp's ascent.

    Args:
        lengths: the symmetric, finite matrix of at least four nodes.
        fixed: the (k, 2) edges of every tour. Their values mean nothing.
        spacing: by node, the scale of length around it.
    """
    size = len(lengths)
    if len(fixed):
        lengths = lengths.copy()
        lengths[fixed[:, 0], fixed[:, 1]] = lengths[fixed[:, 1], fixed[:, 0]] = FORCED
    tree = _OneTree(*np.zeros((3, size), np.int64), *np.empty((2, size)))
    penalties, direction = np.zeros((2, size))
    _least_one_tree(lengths, penalties, tree)
    children = tree.order[1:-1]
    ends = children.astype(np.uint32), tree.parents[children].astype(np.uint32)
    edges = Edges(*ends, lengths[ends])
    clusters = clusters_of(edges, edges.lengths.argsort(), spacing)
    moats = clusters.moats[size:]
    np.minimum(_MOAT_SHARE * moats, _WIDEST_MOAT * spacing.min(), out=moats)
    _ascend(lengths, clusters, tree, direction, penalties, steps)
    alphas = np.empty((size, size))
    _fill_alphas(lengths, penalties, tree, alphas)
    return alphas


@kernel
def _ascend(
    lengths: Floats,
    clusters: Clusters,
    tree: _OneTree,
    direction: Floats,
    penalties: Floats,
    steps: int,
) -> None:
    """Take ever shorter subgradient steps, and leave the least 1-tree of the last penalties."""
    for step in range(steps):
        share = _FIRST_SHARE * (_LAST_SHARE / _FIRST_SHARE) ** (step / steps)
        update_penalties(clusters, tree.degrees, direction, penalties, share)
        _least_one_tree(lengths, penalties, tree)


@kernel(fastmath=True)
def _least_one_tree(lengths: Floats, penalties: Floats, tree: _OneTree) -> None:
    """Fill `tree` by Prim's algorithm.

    A cost carries an index in its low bits, so the inner loop needs only minima, and vectorises.
    """
    order, parents, degrees, reach, surcharge = tree
    last = len(lengths) - 1
    for node in range(last):
        reach[node], surcharge[node], degrees[node] = _JOINED, penalties[node], 0
    node = 0
    for joined in range(last):
        order[joined], reach[node], surcharge[node] = node, _JOINED, _JOINED
        row, penalty, least = lengths[node], penalties[node], 2 * _JOINED
        for other in range(np.uint32(last)):
            cost = with_index(row[other] + penalty + surcharge[other], node)
            reach[other] = cost = min(cost, reach[other])
            least = min(least, with_index(cost, other))
        if joined < last - 1:
            node = index_of(least)
            parents[node] = index_of(reach[node])
            degrees[node] += 1
            degrees[parents[node]] += 1
    first = second = _JOINED
    for other in range(last):
        cost = with_index(lengths[last, other] + penalties[other], other)
        first, second = min(first, cost), min(second, max(first, cost))
    parents[last], degrees[last] = index_of(second), 2
    degrees[index_of(first)] += 1
    degrees[index_of(second)] += 1


@kernel
def _fill_alphas(lengths: Floats, penalties: Floats, tree: _OneTree, alphas: Floats) -> None:
    """Write each edge's cost, less that of the tree's edge that it would replace.

    That is the costliest on the tree's path between its ends. It is found for each node from its
    parent's row (Helsgaun, 2000), and kept in `alphas` until the last pass.
    """
    order, parents, last = tree.order, tree.parents, len(lengths) - 1
    alphas[0, 0] = FORCED
    for joined in range(1, last + 1):
        node = order[joined] if joined < last else last
        parent = parents[node]
        own = lengths[node, parent] + penalties[node] + penalties[parent]
        for earlier in range(joined):
            other = order[earlier]
            costliest = max(alphas[parent, other], own) if node < last else own
            alphas[node, other] = alphas[other, node] = costliest
        alphas[node, node] = FORCED
    for node in range(last + 1):
        for other in range(last + 1):
            cost = lengths[node, other] + penalties[node] + penalties[other]
            alphas[node, other] = cost - alphas[node, other] + _LENGTH_SHARE * lengths[node, other]
