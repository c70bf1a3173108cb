"""The least 1-tree of the complete graph, without looking at every pair of points.

In each round of Boruvka's algorithm, every component takes its cheapest edge out. Each node
searches a ball tree for that edge. It skips the balls that lie wholly in its own component, and
those too far away to beat the component's best edge so far.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance, distances
from nnopt.geometry.pool import Pairs
from nnopt.geometry.trees import root_of
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.run import Run
from nnopt.tours.proofs.balls import Balls

# The factor by which a computed distance may be off. A great circle between opposite points has
# only eight good digits.
DISTANCE_MARGIN = 1 + 1e-7

_DISTANCES_AT_ONCE = 500_000  # between two looks at the clock
_STACK_SIZE = 64  # balls; a depth-first search holds at most one more than the tree has levels
_MIXED = -1  # in place of a component, for a ball with members of several


class _Search(NamedTuple):
    """The state of Boruvka's algorithm, by node."""

    penalties: NDArray[np.float64]
    parent: NDArray[np.uint32]  # a union-find forest; after `_join`, each node's root
    nearest: NDArray[np.uint32]  # the cheapest node outside that it has found, or itself
    bounds: NDArray[np.float64]  # a lower bound on the cost of its edges out of the component
    cheapest: NDArray[np.float64]  # by root: the cost of the component's best edge out
    exits: NDArray[np.uint32]  # by root: the node from which that edge leaves


class _Summaries(NamedTuple):
    """What the search needs to know of each ball's members."""

    least_penalty: NDArray[np.float64]
    component: NDArray[np.int64]  # of all its members, or _MIXED


def complete_one_tree(
    metric: Metric,
    balls: Balls,
    slack: float,
    fixed: Pairs,
    penalties: NDArray[np.float64],
    run: Run,
) -> Pairs | None:
    """Return the least 1-tree that contains the `fixed` edges, or None if the run stops first.

    `balls` holds all nodes but the last. `slack` is the most by which the distances can break the
    triangle inequality, as rounded ones do. No cost is rounded here, so the tree is exact up to the
    last bits of the sums.
    """
    last = metric.size - 1
    nodes = np.arange(last, dtype=np.uint32)
    bounds, cheapest = np.full((2, last), -np.inf)
    search = _Search(penalties, nodes.copy(), nodes.copy(), bounds, cheapest, nodes.copy())
    summaries = _Summaries(np.empty(len(balls.radii)), np.empty(len(balls.radii), np.int64))
    stack = np.empty(_STACK_SIZE, np.int64), np.empty(_STACK_SIZE)
    at_last = (fixed == last).any(axis=1)
    tree = np.empty((last + 1, 2), np.int64)
    offered = fixed[~at_last]
    found = 0
    while (found := _join(search.parent, offered, tree, found)) < last - 1:
        _begin_round(metric, balls, search, summaries)
        node = 0
        while node < last:
            if run.should_stop():
                return None
            node = _find_exits(metric, balls, slack, search, summaries, *stack, node)
        exits = search.exits[search.parent == nodes]
        offered = np.column_stack([exits, search.nearest[exits]]).astype(np.int64)
    costs = distances(metric, nodes, last) + penalties[:-1]
    costs[fixed[at_last].min(axis=1)] = -np.inf
    tree[-2:, 0], tree[-2:, 1] = costs.argpartition(1)[:2], last
    return tree


@kernel
def _join(
    parent: NDArray[np.uint32], offered: NDArray[np.int64], tree: NDArray[np.int64], found: int
) -> int:
    """Append to `tree` the offered edges that close no cycle. Returns its new number of edges.

    The components' cheapest edges can close a cycle only if their costs are equal, so it does not
    matter which one is left out.
    """
    for edge in range(len(offered)):
        tail, head = offered[edge, 0], offered[edge, 1]
        first, second = root_of(parent, np.uint32(tail)), root_of(parent, np.uint32(head))
        if first != second:
            parent[max(first, second)] = min(first, second)
            tree[found, 0], tree[found, 1] = tail, head
            found += 1
    for node in range(len(parent)):
        parent[node] = parent[parent[node]]  # A parent has the lower number, so it is done already.
    return found


@kernel
def _begin_round(metric: Metric, balls: Balls, search: _Search, summaries: _Summaries) -> None:
    """Summarise the balls for the present components, and reset each component's best edge."""
    least_penalty, component = summaries
    leaves = len(balls.members)
    for leaf in range(leaves):
        least, root = math.inf, signed(search.parent[balls.members[leaf, 0]])
        for slot in range(balls.members.shape[1]):
            node = balls.members[leaf, slot]
            least = min(least, search.penalties[node])
            root = root if search.parent[node] == root else _MIXED
        least_penalty[leaves + leaf], component[leaves + leaf] = least, root
    for ball in range(leaves - 1, 0, -1):
        least_penalty[ball] = min(least_penalty[2 * ball], least_penalty[2 * ball + 1])
        same = component[2 * ball] == component[2 * ball + 1]
        component[ball] = component[2 * ball] if same else _MIXED
    for node in range(len(search.parent)):
        search.cheapest[node] = math.inf
    # The last round's edges that still lead outside give each component a bound to prune with.
    for node in range(len(search.parent)):
        root, other = search.parent[node], search.nearest[node]
        if search.parent[other] != root:
            cost = _cost(metric, search.penalties, node, signed(other))
            if cost < search.cheapest[root]:
                search.cheapest[root], search.exits[root] = cost, node


@kernel
def _find_exits(
    metric: Metric,
    balls: Balls,
    slack: float,
    search: _Search,
    summaries: _Summaries,
    stack: NDArray[np.int64],
    stack_bounds: NDArray[np.float64],
    first: int,
) -> int:
    """For each node from `first` on, search the tree for a cheaper edge out of its component.

    The search is depth first. `stack` holds the balls to visit, and `stack_bounds` a lower bound on
    the cost of an edge into each. Returns the node at which the next call should go on.
    """
    penalties, parent, nearest, bounds, cheapest, exits = search
    leaves, work = len(balls.members), 0
    for node in range(first, len(parent)):
        root = parent[node]
        if bounds[node] >= cheapest[root]:
            continue
        if work > _DISTANCES_AT_ONCE:
            return node
        best = ruled_out = math.inf
        stack[0], stack_bounds[0], depth = 1, -math.inf, 1
        while depth:
            depth -= 1
            ball = stack[depth]
            if stack_bounds[depth] >= min(best, cheapest[root]):
                ruled_out = min(ruled_out, stack_bounds[depth])
            elif ball >= leaves:
                work += balls.members.shape[1]
                for slot in range(balls.members.shape[1]):
                    other = balls.members[ball - leaves, slot]
                    if parent[other] != root:
                        cost = _cost(metric, penalties, node, signed(other))
                        if cost < best:
                            best, nearest[node] = cost, other
            else:
                work += 2
                bottom = depth
                for half in range(2 * ball, 2 * ball + 2):
                    if summaries.component[half] != root:
                        reach = distance(metric, node, signed(balls.centres[half]))
                        gap = max(
                            reach / DISTANCE_MARGIN - balls.radii[half] * DISTANCE_MARGIN - slack,
                            0.0,
                        )
                        stack[depth] = half
                        stack_bounds[depth] = gap + (
                            penalties[node] + summaries.least_penalty[half]
                        )
                        depth += 1
                if depth == bottom + 2 and stack_bounds[bottom] < stack_bounds[bottom + 1]:
                    _swap_with_next(stack, stack_bounds, bottom)  # Visit the nearer half first.
        bounds[node] = min(best, ruled_out)
        if best < cheapest[root]:
            cheapest[root], exits[root] = best, node
    return len(parent)


@inline
def _swap_with_next(balls: NDArray[np.int64], bounds: NDArray[np.float64], at: int) -> None:
    """Swap two neighbouring entries of the stack."""
    balls[at], balls[at + 1] = balls[at + 1], balls[at]
    bounds[at], bounds[at + 1] = bounds[at + 1], bounds[at]


@inline
def _cost(metric: Metric, penalties: NDArray[np.float64], tail: int, head: int) -> float:
    """Return an edge's length plus both penalties, summed so that it is the same both ways."""
    return distance(metric, tail, head) + (penalties[tail] + penalties[head])
