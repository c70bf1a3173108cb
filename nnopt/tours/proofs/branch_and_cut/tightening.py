"""Local search on a comb, which moves nodes in and out of its sets so that it is crossed less.

As in Kernighan and Lin's bisection, it takes the best move even if that gains nothing, never takes
one back, and ends at the best comb on the way. Moves along a path of whole edges gain nothing, and
are often what opens the way.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats, signed
from nnopt.runtime.jit import helper, inline
from nnopt.tours.geometry.shrinking import Indices, Support
from nnopt.tours.proofs.branch_and_cut.combs import Comb

_HANDLE, _TOOTH = range(2)  # The kinds of move. Move 2s + kind is that of the node in slot s.
_PATIENCE = 25  # Moves in a row that find no better comb.
_WORST_MOVE = -0.5
_RECENT = 1e-9  # Of two equal moves, the one that the latest move touched goes first.
_GAIN = 1e-6  # Less is rounding.


class Moves(NamedTuple):
    """The nodes at a comb's borders, and what moving each would gain."""

    border: Indices  # by slot: the node
    slots: NDArray[np.int32]  # by node: its slot, or -1
    targets: Indices  # by slot: the tooth that it would move to, or once moved, that it left
    gains: Floats  # by move
    taken: NDArray[np.bool_]  # by move
    trail: Indices  # the moves so far


def new_moves(size: int) -> Moves:
    """Return space for the search among `size` nodes."""
    border, targets, trail = np.empty((3, 2 * size), np.uint32)
    gains, taken = np.empty(2 * size), np.empty(2 * size, bool)
    return Moves(border, np.full(size, -1, np.int32), targets, gains, taken, trail)


@helper
def tighten(graph: Support, comb: Comb, moves: Moves) -> float:
    """Improve a comb whose `sizes` are counted, and return by how much it is crossed less."""
    inside, tooth, sizes = comb
    count = 0
    for edge in range(len(graph.ends)):
        one, other = graph.ends[edge, 0], graph.ends[edge, 1]
        if (inside[one] != inside[other]) | (tooth[one] != tooth[other]):
            for node in (one, other):
                if moves.slots[node] < 0:
                    count = _rate(graph, comb, moves, node, count, 0.0)
    total, best, steps, best_steps = 0.0, 0.0, 0, 0
    while steps - best_steps < _PATIENCE:
        move, gain = -1, _WORST_MOVE
        for option in range(2 * count):
            if moves.gains[option] > gain:
                node = moves.border[option >> 1]
                if not tooth[node] or sizes[tooth[node], inside[node]] > 1:
                    move, gain = option, moves.gains[option]
        if move < 0:
            break
        node = _apply(comb, moves, move)
        moves.taken[move], moves.trail[steps] = True, move
        total, steps = total + gain, steps + 1
        if total > best + _GAIN * steps:
            best, best_steps = total, steps
        count = _rate(graph, comb, moves, node, count, 0.0)
        for slot in range(graph.start[node], graph.start[node + 1]):
            count = _rate(graph, comb, moves, graph.others[slot], count, _RECENT * steps)
    for step in range(steps - 1, best_steps - 1, -1):
        _apply(comb, moves, signed(moves.trail[step]))
    for node in moves.border[:count]:
        moves.slots[node] = -1
    return best


@inline
def _apply(comb: Comb, moves: Moves, move: int) -> np.uint32:
    """Take a move, or take it back. Return its node."""
    inside, tooth, sizes = comb
    node = moves.border[move >> 1]
    sizes[tooth[node], inside[node]] -= 1
    if move & 1 == _HANDLE:
        inside[node] ^= 1
    else:
        tooth[node], moves.targets[move >> 1] = moves.targets[move >> 1], tooth[node]
    sizes[tooth[node], inside[node]] += 1
    return node


@inline
def _rate(
    graph: Support, comb: Comb, moves: Moves, node: np.uint32, count: int, bonus: float
) -> int:
    """Work out a node's moves. It gets a slot if it has none; return how many are taken."""
    inside, tooth, _ = comb
    own = signed(moves.slots[node])
    if own < 0:
        own, moves.slots[node] = count, count
        moves.border[own], moves.taken[2 * own], moves.taken[2 * own + 1] = node, False, False
        count += 1
    degree = across = within = pull = 0.0
    target, slots = np.uint32(0), range(graph.start[node], graph.start[node + 1])
    for slot in slots:
        other, value = graph.others[slot], graph.values[graph.arcs[slot] >> 1]
        degree += value
        across += value * (inside[other] != inside[node])
        within += value * (tooth[other] == tooth[node])
        if tooth[other] and tooth[other] != tooth[node] and tooth[other] != target:
            joined = 0.0
            for twin in slots:
                same = tooth[graph.others[twin]] == tooth[other]
                joined += graph.values[graph.arcs[twin] >> 1] * same
            if joined > pull:
                target, pull = tooth[other], joined
    joining, leaving = 2 * pull - degree, degree - 2 * within
    if tooth[node]:
        target, joining = (target, joining) if joining > 0 else (np.uint32(0), 0.0)
    gain = joining + (leaving if tooth[node] else 0.0) + bonus
    moves.gains[2 * own + _HANDLE] = (
        -np.inf if moves.taken[2 * own] else 2 * across - degree + bonus
    )
    moves.gains[2 * own + _TOOTH] = -np.inf
    if not moves.taken[2 * own + _TOOTH] and target != tooth[node]:
        moves.gains[2 * own + _TOOTH], moves.targets[own] = gain, target
    return count
