"""Combs, and the one gate through which every cut of the search passes.

A comb is a handle and an odd number k of disjoint teeth, each with nodes in the handle and outside
it. Every tour crosses their borders at least 3k + 1 times in all (Grötschel and Padberg, 1979).
A handle without teeth is crossed at least twice, which rules out a subtour.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import helper, inline
from nnopt.tours.geometry.shrinking import Indices, Support
from nnopt.tours.proofs.branch_and_cut.cuts import LEAST, LENGTH, MOST, SETS, Cut, Tape, members_at

LEAST_VIOLATION = 1e-3  # Crossings. A cut that is missed by less is not worth a row.
_ROOM = 200  # Entries of tape for each node, in one search for cuts.


class Comb(NamedTuple):
    """A comb as labels on the nodes."""

    inside: NDArray[np.uint8]  # whether a node is in the handle
    tooth: Indices  # its tooth, counted from 1, or 0
    sizes: Indices  # by tooth: how many nodes it has outside the handle, and inside


class Found(NamedTuple):
    """The violated cuts that a kernel has written down."""

    tape: Tape
    ends: NDArray[np.int64]  # The first is how many cuts there are; cut k ends at entry k + 2.
    violations: Floats
    cursors: NDArray[np.int64]  # scratch, by tooth

    def take(self) -> dict[Cut, float]:
        """Return each cut with its violation, and forget them."""
        count, self.ends[0] = self.ends[0], 0
        ends = (4 * self.ends[1 : count + 2]).tolist()
        data = self.tape[: ends[-1] // 4].tobytes()
        cuts = [data[begin:end] for begin, end in pairwise(ends)]
        return dict(zip(cuts, self.violations[:count].tolist(), strict=True))


def new_comb(size: int) -> Comb:
    """Return space for a comb on up to `size` nodes."""
    return Comb(np.empty(size, np.uint8), np.empty(size, np.uint32), np.empty((size + 2, 2), "u4"))


def new_found(size: int) -> Found:
    """Return space for cuts on `size` nodes."""
    tape, most = np.empty(_ROOM * size, np.uint32), _ROOM * size // (SETS + 2)
    return Found(tape, np.zeros(most + 2, np.int64), np.empty(most), np.empty(size + 2, np.int64))


@inline
def least_crossings(teeth: int) -> int:
    """Return how often a tour crosses a comb with this many teeth, at least."""
    return 3 * teeth + 1 if teeth else 2


@helper
def slack_of(graph: Support, comb: Comb, teeth: int) -> float:
    """Return by how much a graph's values cross a comb more than they must."""
    total = 0.0
    for edge in range(len(graph.values)):
        one, other = graph.ends[edge, 0], graph.ends[edge, 1]
        first, second = comb.tooth[one], comb.tooth[other]
        crossed = (first != second) * ((first > 0) + (second > 0))
        total += graph.values[edge] * (crossed + (comb.inside[one] != comb.inside[other]))
    return total - least_crossings(teeth)


@helper
def is_comb(comb: Comb, nodes: int, teeth: int) -> bool:
    """Count `sizes` afresh, and return whether the labels make a cut that every tour satisfies."""
    sizes = comb.sizes
    for tooth in range(teeth + 1):
        sizes[tooth, 0] = sizes[tooth, 1] = 0
    inside = 0
    for node in range(nodes):
        inside += comb.inside[node]
        if comb.tooth[node]:
            sizes[comb.tooth[node], comb.inside[node]] += 1
    sizes[0, 0], sizes[0, 1] = nodes - inside, inside  # The handle stands in for tooth 0.
    valid = teeth == 0 or (teeth >= 3 and teeth % 2 == 1)
    for tooth in range(teeth + 1):
        valid &= sizes[tooth, 0] > 0 and sizes[tooth, 1] > 0
    return valid


@helper
def write_comb(comb: Comb, teeth: int, violation: float, found: Found) -> None:
    """Write a comb on all nodes down if it is one, and if there is room.

    It has one spelling: the smaller side is the handle, and teeth go by their first nodes.
    """
    tape, ends, cursors, nodes = found.tape, found.ends, found.cursors, len(comb.inside)
    begin = ends[ends[0] + 1]
    if begin + SETS + 3 * nodes > len(tape) or not is_comb(comb, nodes, teeth):
        return
    side = int(comb.sizes[0, 1] < comb.sizes[0, 0] + comb.inside[0])
    for tooth in range(teeth + 1):
        cursors[tooth] = 0
    tape[begin + SETS], handle = comb.sizes[0, side], begin + SETS + 1
    end = handle + comb.sizes[0, side]
    for node in range(nodes):
        if comb.inside[node] == side:
            tape[handle] = node
            handle += 1
        tooth = comb.tooth[node]
        if tooth:
            if not cursors[tooth]:
                tape[end], cursors[tooth] = comb.sizes[tooth, 0] + comb.sizes[tooth, 1], end + 1
                end += 1 + tape[end]
            tape[cursors[tooth]] = node
            cursors[tooth] += 1
    tape[begin + LENGTH], tape[begin + LEAST] = end - begin, least_crossings(teeth)
    tape[begin + MOST] = 2 * (end - begin)  # No node has more than two edges.
    found.violations[ends[0]], ends[ends[0] + 2] = violation, end
    ends[0] += 1


@inline
def read_comb(tape: Tape, at: int, comb: Comb) -> int:
    """Label the nodes by the cut that begins here, and return its number of teeth."""
    for node in range(len(comb.inside)):
        comb.inside[node] = comb.tooth[node] = 0
    end, teeth = at + tape[at + LENGTH], -1
    at += SETS
    while at < end:
        teeth += 1
        for node in members_at(tape, at):
            comb.inside[node] |= teeth == 0
            comb.tooth[node] = teeth
        at += 1 + tape[at]
    return teeth
