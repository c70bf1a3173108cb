"""The least 1-tree of the complete graph, without looking at every pair of points."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distance, distances
from nnopt.geometry.pool import Pairs
from nnopt.geometry.trees import root_of
from nnopt.proofs.balls import Balls
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.run import Run

_DISTANCES_AT_ONCE = 500_000
_MIXED = -1
STRETCH = 1 + 1e-7  # great circles between opposite points have only eight good digits


class _Search(NamedTuple):
    """What Boruvka's rounds know, by node."""

    penalties: NDArray[np.float64]
    parent: NDArray[np.uint32]  # between joins, the root of the node's component
    nearest: NDArray[np.uint32]  # the cheapest node that it has seen outside, or itself
    floor: NDArray[np.float64]  # none of its edges to the outside costs less
    cheapest: NDArray[np.float64]  # by root: the cost of the component's best edge out,
    exits: NDArray[np.uint32]  # and the node that it leaves from


class _Summaries(NamedTuple):
    """By ball."""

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
    """The edges of the least 1-tree that holds the `fixed` ones. None if the run stops first.

    `balls` holds all nodes but the last. `slack` is by how much rounding can break the triangle
    inequality. No cost is rounded here: the tree is exact up to the last bits of the sums.
    """
    last = metric.size - 1
    nodes = np.arange(last, dtype=np.uint32)
    floor, cheapest = np.full((2, last), -np.inf)
    search = _Search(penalties, nodes.copy(), nodes.copy(), floor, cheapest, nodes.copy())
    summaries = _Summaries(np.empty(len(balls.radii)), np.empty(len(balls.radii), np.int64))
    stack = np.empty(64, np.int64), np.empty(64)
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
            node = _look_outside(metric, balls, slack, search, summaries, *stack, node)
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
    """Add the edges that close no cycle. Among best exits only equal costs can close one."""
    for edge in range(len(offered)):
        tail, head = offered[edge, 0], offered[edge, 1]
        first, second = root_of(parent, np.uint32(tail)), root_of(parent, np.uint32(head))
        if first != second:
            parent[max(first, second)] = min(first, second)
            tree[found, 0], tree[found, 1] = tail, head
            found += 1
    for node in range(len(parent)):
        parent[node] = parent[parent[node]]  # parents come before their children
    return found


@kernel
def _begin_round(metric: Metric, balls: Balls, search: _Search, summaries: _Summaries) -> None:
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
    for node in range(len(search.parent)):  # last round's finds that are still outside
        root, other = search.parent[node], search.nearest[node]
        if search.parent[other] != root:
            cost = _cost(metric, search.penalties, node, signed(other))
            if cost < search.cheapest[root]:
                search.cheapest[root], search.exits[root] = cost, node


@kernel
def _look_outside(
    metric: Metric,
    balls: Balls,
    slack: float,
    search: _Search,
    summaries: _Summaries,
    stack: NDArray[np.int64],
    stack_floors: NDArray[np.float64],
    first: int,
) -> int:
    """Let the nodes from `first` on try to better their components' exits, by branch and bound.
    Returns the node to go on with."""
    penalties, parent, nearest, floors, cheapest, exits = search
    leaves, work = len(balls.members), 0
    for node in range(first, len(parent)):
        root = parent[node]
        if floors[node] >= cheapest[root]:
            continue
        if work > _DISTANCES_AT_ONCE:
            return node
        best = ruled_out = math.inf
        stack[0], stack_floors[0], depth = 1, -math.inf, 1
        while depth:
            depth -= 1
            ball = stack[depth]
            if stack_floors[depth] >= min(best, cheapest[root]):
                ruled_out = min(ruled_out, stack_floors[depth])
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
                        gap = max(reach / STRETCH - balls.radii[half] * STRETCH - slack, 0.0)
                        stack[depth] = half
                        stack_floors[depth] = gap + (
                            penalties[node] + summaries.least_penalty[half]
                        )
                        depth += 1
                if depth == bottom + 2 and stack_floors[bottom] < stack_floors[bottom + 1]:
                    _swap_with_next(stack, stack_floors, bottom)  # the more hopeful half first
        floors[node] = min(best, ruled_out)
        if best < cheapest[root]:
            cheapest[root], exits[root] = best, node
    return len(parent)


@inline
def _swap_with_next(balls: NDArray[np.int64], floors: NDArray[np.float64], at: int) -> None:
    balls[at], balls[at + 1] = balls[at + 1], balls[at]
    floors[at], floors[at + 1] = floors[at + 1], floors[at]


@inline
def _cost(metric: Metric, penalties: NDArray[np.float64], tail: int, head: int) -> float:
    return distance(metric, tail, head) + (penalties[tail] + penalties[head])
