"""A Hamiltonian cycle in an undirected graph, by random walks among its 2-factors.

A 2-factor gives each node two mates, and so is a set of cycles. A move cuts an edge and lets one
loose end wander: it links to a neighbour, which drops one of its own mates, which is then the loose
end. These are Pósa's rotations (1976), but long cycles may split off, so a step takes constant
time. The move is over when the two ends meet, and is kept by Metropolis's rule on the number of
cycles.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Integers
from nnopt.runtime.budget import Budget
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state, random_unit
from nnopt.runtime.run import Run
from nnopt.tours import costs

_LOOSE = -1
_SHORTEST_WALK = 8  # Steps. A walk may take k times as many with chance 1/k.
_LONGEST_WALK = 4  # Steps for each node.
_CYCLE_PENALTY = 6.0  # For each cycle that a move adds, in temperatures.
_SIGHT = 48  # Nodes. A step closes no shorter cycle, which a sparse graph could seldom merge.
_BLIND = 0.01  # The share of steps that may close one anyway, since rotations alone get trapped.
_LISTED_PER_STEP = 12  # Nodes whose cycles are listed in the time of one step.
_FOCUS = 0.8  # The share of the moves that begin outside the largest cycle.


class _Factor(NamedTuple):
    """The free links, and two mates for each node. A fixed edge is never a free link."""

    starts: Integers  # Node i's free links lead to `heads[starts[i] : starts[i + 1]]`.
    heads: Integers
    fixed: Integers  # By node: how many of its mates, the first ones, are fixed.
    mates: Integers  # (n, 2), with _LOOSE for none
    journal: Integers  # Rows of node, side and earlier mate, by which a move is undone.
    order: Integers  # The nodes, cycle by cycle.
    seen: NDArray[np.bool_]
    counts: Integers  # By the names below.
    random: RandomState


# In `counts`: the journal's rows, the cycles, the largest cycle's place in `order` and its size,
# and the first node that may be loose.
_ROWS, _CYCLES, _LARGEST_AT, _LARGEST_SIZE, _FIRST_LOOSE = range(5)


def hamiltonian_cycle(
    links: Integers, fixed: Integers, start: Integers, run: Run, budget: Budget
) -> tuple[Integers | None, int]:
    """Search from the links that the order `start` uses. Every node must have two links.

    Returns:
        The nodes of a 2-factor, cycle by cycle, and the number of its cycles, which is 1 for a
        Hamiltonian cycle. If no 2-factor was found, None and 0.
    """
    factor = _first_factor(links, fixed, start, run.generator())
    for share, steps in budget.pieces(costs.FACTOR_STEP):
        if _search(factor, steps) == 1:
            break
        run.report(None, share)
    cycles = int(factor.counts[_CYCLES])
    if cycles:
        cycles = _search(factor, 0)
    return factor.order if cycles else None, cycles


def _first_factor(
    links: Integers, fixed: Integers, start: Integers, generator: np.random.Generator
) -> _Factor:
    size = len(start)
    free = links[~np.isin(links @ [size, 1], fixed @ [size, 1])]
    following = np.empty(size, np.int64)
    following[start] = np.roll(start, -1)
    used = free[(following[free] == free[:, ::-1]).any(axis=1)]
    tails, heads = np.r_[free, free[:, ::-1]].T
    by_tail = np.argsort(tails, kind="stable")
    factor = _Factor(
        starts=np.searchsorted(tails[by_tail], np.arange(size + 1)),
        heads=heads[by_tail],
        fixed=np.bincount(fixed.ravel(), minlength=size),
        mates=np.full((size, 2), _LOOSE),
        journal=np.empty((4 * (_LONGEST_WALK * size + 2), 3), np.int64),
        order=np.empty(size, np.int64),
        seen=np.zeros(size, bool),
        counts=np.zeros(5, np.int64),
        random=random_state(generator),
    )
    _link_all(factor, np.ascontiguousarray(np.r_[fixed, used]))
    return factor


@kernel
def _link_all(factor: _Factor, pairs: Integers) -> None:
    """Link each pair in turn, if both its nodes are still loose."""
    for pair in range(len(pairs)):
        if _is_loose(factor, pairs[pair, 0]) and _is_loose(factor, pairs[pair, 1]):
            factor.counts[_ROWS] = 0
            _link(factor, pairs[pair, 0], pairs[pair, 1])


@kernel
def _search(factor: _Factor, steps: int) -> int:
    """Complete the 2-factor, then merge its cycles, for about `steps` steps.

    Returns the number of cycles, or 0 while some node is loose. With 0 steps it only lists them.
    """
    counts, size = factor.counts, len(factor.mates)
    if steps == 0:
        return _list_cycles(factor)
    while steps > 0 and counts[_CYCLES] != 1:
        counts[_ROWS] = 0
        limit = int(min(_SHORTEST_WALK / (1.0 - random_unit(factor.random)), _LONGEST_WALK * size))
        if counts[_CYCLES] > 0:
            steps -= _move(factor, limit)
        elif counts[_FIRST_LOOSE] == size:
            counts[_CYCLES] = _list_cycles(factor)
        elif _is_loose(factor, counts[_FIRST_LOOSE]):
            end, taken = _walk(factor, counts[_FIRST_LOOSE], _LONGEST_WALK * size)
            steps -= taken
            if end != _LOOSE:
                counts[_FIRST_LOOSE] = 0
        else:
            counts[_FIRST_LOOSE] += 1
            steps -= 1
    return int(counts[_CYCLES])


@helper
def _move(factor: _Factor, limit: int) -> int:
    """Cut an edge, walk for up to `limit` steps, and keep or undo that. Return the work done."""
    counts, size = factor.counts, len(factor.mates)
    place = random_below(factor.random, size)
    if random_unit(factor.random) < _FOCUS:
        beyond = random_below(factor.random, size - counts[_LARGEST_SIZE])
        place = (counts[_LARGEST_AT] + counts[_LARGEST_SIZE] + beyond) % size
    node = factor.order[place]
    if factor.fixed[node] == 2:
        return 1
    other = _free_mate(factor, node)
    _cut(factor, node, other)
    end, work = _walk(factor, node, limit, other)
    if end == _LOOSE and _has_changed(factor):
        cycles = _list_cycles(factor)
        work += size // _LISTED_PER_STEP
        allowance = -math.log(1.0 - random_unit(factor.random))
        if _CYCLE_PENALTY * (cycles - counts[_CYCLES]) <= allowance:
            counts[_CYCLES] = cycles
            return work
    for row in range(counts[_ROWS] - 1, -1, -1):
        factor.mates[factor.journal[row, 0], factor.journal[row, 1]] = factor.journal[row, 2]
    return work


@inline
def _has_changed(factor: _Factor) -> bool:
    """Whether a closed walk did more than cut an edge and link it again."""
    return bool(factor.counts[_ROWS] > 4)


@helper
def _walk(factor: _Factor, node: int, limit: int, previous: int = _LOOSE) -> tuple[int, int]:
    """Move a loose end until it links to another. Return where it stays loose, and the steps.

    It does not go straight back to `previous`, the mate that it has just lost, if it has a choice.
    """
    for step in range(limit):
        choice, choices = previous, 0
        for link in range(factor.starts[node], factor.starts[node + 1]):
            other = factor.heads[link]
            if (
                other == previous
                or other == factor.mates[node, 0]
                or other == factor.mates[node, 1]
            ):
                continue
            if _is_loose(factor, other):
                _link(factor, node, other)
                return _LOOSE, step + 1
            if factor.fixed[other] < 2:
                choices += 1
                choice = other if random_below(factor.random, choices) == 0 else choice
        if choice == _LOOSE:
            return node, step + 1
        if _is_loose(factor, choice):
            _link(factor, node, choice)
            return _LOOSE, step + 1
        looks = random_unit(factor.random) > _BLIND
        dropped = _mate_towards(factor, node, choice) if looks else _LOOSE
        if dropped == _LOOSE:
            dropped = _free_mate(factor, choice)
        elif factor.fixed[choice] == 1 and dropped == factor.mates[choice, 0]:
            previous = _LOOSE  # Only the other mate could go, which would close a cycle.
            continue
        _cut(factor, choice, dropped)
        _link(factor, node, choice)
        node, previous = dropped, choice
    return node, limit


@inline
def _is_loose(factor: _Factor, node: int) -> bool:
    """Whether a node lacks a mate."""
    return bool(min(factor.mates[node, 0], factor.mates[node, 1]) == _LOOSE)


@inline
def _set_mate(factor: _Factor, node: int, old: int, new: int) -> None:
    """Replace one of a node's mates, and note that in the journal."""
    side, row = int(factor.mates[node, 0] != old), factor.counts[_ROWS]
    factor.journal[row, 0], factor.journal[row, 1], factor.journal[row, 2] = node, side, old
    factor.mates[node, side] = new
    factor.counts[_ROWS] += 1


@inline
def _link(factor: _Factor, node: int, other: int) -> None:
    """Make two loose nodes mates."""
    _set_mate(factor, node, _LOOSE, other)
    _set_mate(factor, other, _LOOSE, node)


@inline
def _free_mate(factor: _Factor, node: int) -> int:
    """Return a random one of a full node's mates that are not fixed."""
    return int(factor.mates[node, 1 - random_below(factor.random, 2 - factor.fixed[node])])


@inline
def _cut(factor: _Factor, node: int, other: int) -> None:
    """Make two mates loose."""
    _set_mate(factor, node, other, _LOOSE)
    _set_mate(factor, other, node, _LOOSE)


@inline
def _mate_towards(factor: _Factor, end: int, target: int) -> int:
    """Return the node before `target` on the path from a loose end, or _LOOSE if out of sight."""
    node, previous = end, np.int64(_LOOSE)
    for _ in range(_SIGHT):
        node, previous = factor.mates[node, 0] + factor.mates[node, 1] - previous, node
        if node == target or node == _LOOSE:
            return int(previous) if node == target else _LOOSE
    return _LOOSE


@helper
def _list_cycles(factor: _Factor) -> int:
    """Write the cycles into `order`, note the largest, and return their number."""
    mates, counts, seen = factor.mates, factor.counts, factor.seen
    cycles = listed = counts[_LARGEST_SIZE] = 0
    for node in range(len(mates)):
        seen[node] = False
    for first in range(len(mates)):
        began, node, previous = listed, first, mates[first, 0]
        while not seen[node]:
            seen[node], factor.order[listed] = True, node
            node, previous, listed = mates[node, 0] + mates[node, 1] - previous, node, listed + 1
        cycles += listed > began
        if listed - began > counts[_LARGEST_SIZE]:
            counts[_LARGEST_AT], counts[_LARGEST_SIZE] = began, listed - began
    return cycles
