"""Lin and Kernighan's move (1973), built of 3-opt steps.

The edge t1-t2 is removed, which leaves a path with the free end t2. A step adds t2-t3, removes
t3-t4, adds t4-t5 and removes t5-t6, so that t6 is the new free end. The move succeeds as soon as
closing the path with t6-t1 shortens the tour. Otherwise the step with the greatest gain is taken,
and the next one starts from there. The gain must stay positive all along.
"""

from typing import NamedTuple

import numpy as np

from nnopt.geometry.distance import distance
from nnopt.runtime.arrays import signed
from nnopt.runtime.jit import inline
from nnopt.tours.search.path import Path, cut, locate, neighbour, open_path, reverse
from nnopt.tours.search.tour import UNBREAKABLE, Graph, Tour, city_at, holds, position_of, wrapped


class _Step(NamedTuple):
    """One 3-opt step. Its cities t3 and t5 are given by their places on the path."""

    gain: float  # of the whole move so far; UNBREAKABLE if there is no step
    closes: bool  # whether the move ends here; the gain then includes the closing edge
    free_end: int
    place3: int
    side3: int  # t4 is one place before (-1) or after (1) t3
    place5: int
    side5: int  # likewise for t6; 0 if the step is a 2-opt move that ends at t4


@inline
def find_move(
    graph: Graph, tour: Tour, path: Path, start: int, direction: int, depth: int, tolerance: float
) -> float:
    """Search for a move of at most `depth` steps, in which t2 is the city at position `start`.

    t1 is the city before it, seen in `direction` (1 or -1). Returns the gain, with the better tour
    in `path`, or 0 if no move gains more than `tolerance`.
    """
    size = len(tour.cities)
    behind = wrapped(start - direction, size)
    t1, free_end = city_at(tour, behind), city_at(tour, start)
    gain = tour.legs[behind if direction > 0 else start]
    open_path(path, size, start, direction)
    for _ in range(depth):
        best = _best_step(graph, tour, path, t1, free_end, gain, tolerance)
        if best.gain == UNBREAKABLE:
            break
        _apply(path, best)
        if best.closes:
            return best.gain
        gain, free_end = best.gain, best.free_end
    return 0.0


@inline
def _best_step(
    graph: Graph, tour: Tour, path: Path, t1: int, t2: int, gain: float, tolerance: float
) -> _Step:
    """Return the first step from the free end t2 that closes to a shorter tour.

    If there is none, return the step with the greatest gain, among those whose gain is enough to
    add another edge at t6. `gain` is that of the move so far.
    """
    metric, candidates, lengths = graph
    size = len(tour.cities)
    best = _Step(UNBREAKABLE, False, 0, 0, 0, 0, 0)
    for slot3 in range(candidates.shape[1]):
        gain1 = gain - lengths[np.uint64(t2), slot3]
        if not gain1 > tolerance:
            break
        position3 = position_of(tour, candidates[np.uint64(t2), slot3])
        if not holds(tour, position3):
            continue
        t3 = locate(path, size, position3)
        if t3.place <= 1:  # The edge t2-t3 is on the path already.
            continue
        for side3 in range(-1, 2, 2):
            t4, leg = neighbour(tour, t3, side3)
            gain2 = gain1 + leg
            if leg == UNBREAKABLE:
                continue
            if side3 < 0:  # Only then does t4-t1 close a tour: a 2-opt move.
                closed = gain2 - distance(metric, t4, t1)
                if closed > tolerance:
                    return _Step(closed, True, t4, t3.place, side3, 0, 0)
            for slot5 in range(candidates.shape[1]):
                gain3 = gain2 - lengths[np.uint64(t4), slot5]
                if not gain3 > tolerance:
                    break
                position5 = position_of(tour, candidates[np.uint64(t4), slot5])
                if not holds(tour, position5):
                    continue
                t5 = locate(path, size, position5)
                first_side, last_side = _valid_sides(t3.place, side3, t5.place)
                for side5 in range(first_side, last_side + 1, 2):
                    t6, leg = neighbour(tour, t5, side5)
                    gain4 = gain3 + leg
                    closed = gain4 - distance(metric, t6, t1)
                    if closed > tolerance:
                        return _Step(closed, True, t6, t3.place, side3, t5.place, side5)
                    if gain4 > best.gain and gain4 > lengths[np.uint64(t6), 0]:
                        best = _Step(gain4, False, t6, t3.place, side3, t5.place, side5)
    return best


@inline
def _valid_sides(place3: int, side3: int, place5: int) -> tuple[int, int]:
    """Return the first and last side of t5 on which t6 may be, so that a single path is left.

    (1, -1) is the empty range.
    """
    if side3 > 0:  # The cities from t2 to t3 now form a cycle, which removing t5-t6 must open.
        return (-1, 1) if place5 < place3 else (1, -1)
    if place5 > place3:
        return -1, -1
    return (1, 1) if place5 < place3 - 2 else (1, -1)


@inline
def _apply(path: Path, step: _Step) -> None:
    """Carry out a step on the path, as up to three reversals."""
    cut3 = step.place3 + (step.side3 > 0)
    cut5 = step.place5 + (step.side5 > 0)
    start = signed(0)  # A literal 0 would make Numba compile `reverse` a second time.
    cut(path, cut3)
    cut(path, cut5)
    if step.side3 < 0:
        reverse(path, start, cut3)
        if step.side5 != 0:
            reverse(path, start, cut5 if cut5 > cut3 else cut3 - cut5)
    else:
        reverse(path, start, cut5)
        reverse(path, cut5, cut3)
        if step.side5 > 0:
            reverse(path, start, cut3)
