"""Cuts, as the relaxation keeps them, and their rows.

A cut bounds how often a tour crosses the borders of some sets of nodes, in all. It is stored as
bytes, which makes it easy to share and to compare. Read as int32 they are its own length, the
least and the most crossings, and each set as its size and its members in order. Kernels read many
cuts from one tape.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.arrays import Floats
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.reference import merged
from nnopt.tours.geometry.shrinking import Indices, Support
from nnopt.tours.proofs.simplex.elimination import Sparse

Cut = bytes
Tape = NDArray[np.uint32]

LENGTH, LEAST, MOST, SETS = range(4)  # Where each is, from the beginning of a cut.
# A set of k nodes with m tour edges inside is crossed 2k - 2m times. Up to this size that form
# gives the sparser row.
COUNTED_INSIDE = 5


class Rows(NamedTuple):
    """The degree rows and the cuts, with a slack variable each, which `lower` and `upper` bound."""

    matrix: Sparse
    lower: Floats
    upper: Floats
    sets: Floats  # how many each row has; a degree row has one


def tape_of(cuts: Iterable[Cut]) -> Tape:
    """Return cuts as one array."""
    return np.frombuffer(bytearray().join(cuts), np.uint32)


def border_cut(members: Indices, least: int, most: int | None = None) -> Cut:
    """Return the cut on one set, by default with no upper limit that matters."""
    head = [SETS + 1 + len(members), least, most or 2 * len(members) + 1, len(members)]
    return np.array(head, np.uint32).tobytes() + members.tobytes()


def rows_of(graph: Support, tape: Tape, count: int) -> Rows:
    """Return the rows of the degrees and of a tape of `count` cuts, over a graph's edges."""
    height, edges = graph.size + count, len(graph.ends)
    lower, upper = np.full((2, height), 2.0)
    start, room = np.empty(height + 1, np.uint32), 4 * edges + height + 2 * len(tape)
    scratch = np.zeros(graph.size, bool), np.zeros(edges)
    while True:
        rows = Rows(
            Sparse(start, np.empty(room, np.uint32), np.empty(room)), lower, upper, np.ones(height)
        )
        if _fill_rows(graph, tape, rows, *scratch):
            return rows
        room *= 2


def crossings(graph: Support, tape: Tape, count: int) -> tuple[Floats, Floats]:
    """Return by how much a graph's values fall short of each of `count` cuts; and the values on
    each set's border, at the place on the tape where the set begins, with 0 elsewhere."""
    shortfalls, borders = np.empty(count), np.zeros(len(tape))
    _sum_borders(graph, tape, np.zeros(graph.size, bool), shortfalls, borders)
    return shortfalls, borders


@merged
def members_at(tape: Tape, at: int) -> Indices:
    """Return the set that begins at this place."""
    return tape[at + 1 : at + 1 + tape[at]]


@kernel
def _sum_borders(
    graph: Support, tape: Tape, inside: NDArray[np.bool_], shortfalls: Floats, borders: Floats
) -> None:
    at = 0
    for cut in range(len(shortfalls)):
        end, shortfalls[cut] = at + tape[at + LENGTH], tape[at + LEAST]
        at += SETS
        while at < end:
            members, total = members_at(tape, at), 0.0
            _mark(inside, members, True)
            for node in members:
                for slot in range(graph.start[node], graph.start[node + 1]):
                    total += graph.values[graph.arcs[slot] >> 1] * (not inside[graph.others[slot]])
            _mark(inside, members, False)
            borders[at] = total
            shortfalls[cut] -= total
            at += 1 + len(members)


@kernel
def _fill_rows(
    graph: Support, tape: Tape, rows: Rows, inside: NDArray[np.bool_], sums: Floats
) -> bool:
    """Write all rows, and return whether they fit. `inside` and `sums` are clear, and stay so."""
    start, index, value = rows.matrix
    nodes, edges, at, used = len(inside), len(sums), 0, 0
    for row in range(len(rows.lower)):
        start[row] = used
        if row < nodes:
            for slot in range(graph.start[row], graph.start[row + 1]):
                index[used], value[used] = graph.arcs[slot] >> 1, 1.0
                used += 1
        else:
            if used + 2 * edges + 2 > len(index):
                return False
            end, rows.lower[row], rows.upper[row] = at + tape[at], tape[at + LEAST], tape[at + MOST]
            at, listed, rows.sets[row] = at + SETS, used, 0
            while at < end:
                members = members_at(tape, at)
                listed = _add_set(graph, members, inside, sums, index, listed)
                rows.sets[row] += 1
                if len(members) <= COUNTED_INSIDE:
                    rows.lower[row] -= 2 * len(members)
                    rows.upper[row] -= 2 * len(members)
                at += 1 + len(members)
            for edge in index[used:listed]:
                index[used], value[used] = edge, sums[edge]
                used += sums[edge] != 0
                sums[edge] = 0.0
        index[used], value[used] = edges + row, -1.0
        used += 1
    start[len(rows.lower)] = used
    return True


@inline
def _add_set(
    graph: Support,
    members: Indices,
    inside: NDArray[np.bool_],
    sums: Floats,
    touched: Indices,
    count: int,
) -> int:
    """Add a set's coefficients to `sums`. Append to `touched` the edges that had none."""
    is_small = len(members) <= COUNTED_INSIDE
    _mark(inside, members, True)
    for node in members:
        for slot in range(graph.start[node], graph.start[node + 1]):
            if inside[graph.others[slot]] == is_small:
                edge = graph.arcs[slot] >> 1
                touched[count] = edge
                count += sums[edge] == 0
                sums[edge] += -1.0 if is_small else 1.0  # An edge inside is met from both ends.
    _mark(inside, members, False)
    return count


@inline
def _mark(flags: NDArray[np.bool_], members: Indices, flag: bool) -> None:
    for node in members:
        flags[node] = flag
