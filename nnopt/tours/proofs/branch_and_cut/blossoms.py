"""The kernels that turn sets of nodes into violated cuts: subtours, and combs around handles.

The best teeth of single edges for a handle are the edges across its border whose values are above
one half, with the cheapest change that makes their number odd (Letchford, Reinelt and Theis, 2008).
In a graph whose nodes stand for sets, such a blossom is a comb with larger teeth.
"""

from nnopt.runtime.jit import helper, inline, kernel
from nnopt.tours.geometry.shrinking import Indices, Support
from nnopt.tours.proofs.branch_and_cut.combs import (
    LEAST_VIOLATION,
    Comb,
    Found,
    is_comb,
    read_comb,
    slack_of,
    write_comb,
)
from nnopt.tours.proofs.branch_and_cut.cuts import LENGTH, Tape
from nnopt.tours.proofs.branch_and_cut.minimum_cuts import LightCuts
from nnopt.tours.proofs.branch_and_cut.tightening import Moves, tighten

_PROMISING = 0.6  # A comb with less slack is worth tightening.


@kernel
def write_subtours(
    graph: Support, group: Indices, cuts: LightCuts, comb: Comb, found: Found
) -> None:
    """Write down the `cuts` of a shrunk graph, in which each node has become its `group`."""
    for cut in range(len(cuts.spans)):
        for node in range(len(group)):
            comb.inside[node] = cuts.spans[cut, 0] <= cuts.place[group[node]] < cuts.spans[cut, 1]
            comb.tooth[node] = 0
        slack = slack_of(graph, comb, 0)
        if slack < -LEAST_VIOLATION:
            write_comb(comb, 0, -slack, found)


@kernel
def write_blossoms(
    graph: Support,
    small: Support,
    group: Indices,
    handles: LightCuts,
    comb: Comb,
    moves: Moves,
    found: Found,
) -> None:
    """Make a blossom of each handle in the `small` graph, and tighten it there and in `graph`."""
    nodes = len(handles.place)
    for handle in range(len(handles.spans)):
        first, end = handles.spans[handle, 0], handles.spans[handle, 1]
        if end - first < 3:
            continue
        for node in range(nodes):
            comb.inside[node], comb.tooth[node] = first <= handles.place[node] < end, 0
        teeth = _choose_teeth(small, comb)
        if teeth < 3 or not is_comb(comb, nodes, teeth):
            continue
        slack = slack_of(small, comb, teeth)
        if slack > _PROMISING:
            continue
        if slack - tighten(small, comb, moves) > _PROMISING / 2:
            continue
        for node in range(len(group) - 1, -1, -1):  # No node's group has a higher number.
            comb.inside[node], comb.tooth[node] = comb.inside[group[node]], comb.tooth[group[node]]
        _write_tightened(graph, comb, teeth, moves, found)


@kernel
def write_tightened(graph: Support, tape: Tape, comb: Comb, moves: Moves, found: Found) -> None:
    """Tighten each comb of a tape, and write down those that are then violated."""
    at = 0
    while at < len(tape):
        teeth = read_comb(tape, at, comb)
        if teeth:
            _write_tightened(graph, comb, teeth, moves, found)
        at += tape[at + LENGTH]


@helper
def _write_tightened(graph: Support, comb: Comb, teeth: int, moves: Moves, found: Found) -> None:
    if is_comb(comb, len(comb.inside), teeth):
        tighten(graph, comb, moves)
        slack = slack_of(graph, comb, teeth)
        if slack < -LEAST_VIOLATION:
            write_comb(comb, teeth, -slack, found)


@inline
def _choose_teeth(graph: Support, comb: Comb) -> int:
    """Give a handle an odd number of disjoint edges as teeth, if possible. Return how many."""
    inside, tooth, _ = comb
    for node in range(len(graph.start) - 1):
        heavy = 0
        for slot in range(graph.start[node], graph.start[node + 1]):
            across = inside[graph.others[slot]] != inside[node]
            heavy += across & (graph.values[graph.arcs[slot] >> 1] > 0.5)
        inside[node] ^= heavy > 1  # Two teeth would meet here, and the comb is better without.
    teeth, spare, least = 0, -1, 2.0
    for turn in range(2):  # The heavy edges, and then the light ones that are still free.
        for edge in range(len(graph.ends)):
            one, other, value = graph.ends[edge, 0], graph.ends[edge, 1], graph.values[edge]
            if inside[one] == inside[other] or tooth[one] or tooth[other]:
                continue
            if turn == 0 and value > 0.5:
                teeth += 1
                tooth[one] = tooth[other] = teeth
            if (turn == 0) == (value > 0.5) and abs(1 - 2 * value) < least:
                spare, least = edge, abs(1 - 2 * value)
    if teeth % 2 or spare < 0:
        return teeth
    one, other = graph.ends[spare, 0], graph.ends[spare, 1]
    dropped = tooth[one]
    if not dropped:
        tooth[one] = tooth[other] = teeth + 1
        return teeth + 1
    for node in range(len(graph.start) - 1):
        tooth[node] = dropped if tooth[node] == teeth else tooth[node]
    tooth[one] = tooth[other] = 0
    return teeth - 1
