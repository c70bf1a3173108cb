"""Annealing the order of a lone route by exchanging two adjacent segments.

That is the one 3-opt move that reverses nothing, so it suits one-way distances, and it respects the
precedences if none leads from the first segment to the second (Gambardella and Dorigo, 2000). It
adds the legs a-b, pred(b)-c and pred(c)-succ(a). The first two are drawn from lists sorted by
length, as long as the move so far stays below the threshold of acceptance.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.fleets import costs
from nnopt.fleets.search.layout import Layout, lists_by_owner
from nnopt.fleets.search.state import Nodes
from nnopt.fleets.search.task import Floats, Integers, Plan
from nnopt.runtime.arrays import signed
from nnopt.runtime.budget import Budget
from nnopt.runtime.jit import inline, kernel
from nnopt.runtime.rng import RandomState, random_below, random_state, random_unit

# Temperatures are in steps: the median of how much longer a near leg is than the nearest.
_HOT = 1.2
_COLD = 0.02
_MELTING = 0.3  # Of the start's longest leg: the temperature from which it first falls to _HOT.
_MELTING_SHARE = 0.15  # Of a cooling, which that takes.
_NEAREST = 8  # Legs from each node that count as near.
_ROUND = 2000  # Tries for each pair of nodes in one cooling, at least.


class Legs(NamedTuple):
    """What never changes. Stops are the nodes up to n - 1, the start is n and the end n + 1."""

    lengths: Floats
    targets: Nodes  # for each node, those that may come next, nearest first
    sorted_lengths: Floats  # of the legs to those, and then inf
    later_starts: Integers
    later: Nodes  # each stop's successors, without those that others imply
    earlier_starts: Integers
    earlier: Nodes


def is_one_sequence(layout: Layout) -> bool:
    """Return whether a task asks only for an order of all its stops, and reversals do not help."""
    rules = layout.rules
    other_rules = rules.timed or rules.optional or rules.reversible or len(layout.carried)
    return rules.vehicles == 1 and rules.stops > 2 and len(layout.table) > 0 and not other_rules


def legs_of(layout: Layout, generator: np.random.Generator) -> Legs:
    """Return the legs that some order allows, and the precedences that no others imply."""
    size, groups, places = layout.rules.stops, layout.groups, layout.links["place"]
    follows, direct = np.zeros((2, size + 2, size + 2), bool)
    for stop in groups.members[::-1].tolist():
        later = groups.later[groups.later_starts[stop] : groups.later_starts[stop + 1]]
        follows[stop] = follows[later].any(axis=0)
        direct[stop, later] = ~follows[stop, later]
        follows[stop, later] = True
    barred = follows.T | (follows & ~direct) | np.eye(size + 2, dtype=bool)
    barred[size], barred[:, size + 1] = follows.any(axis=0), follows.any(axis=1)
    barred[:, size] = barred[size + 1] = barred[size, size + 1] = True
    lengths = layout.table[np.ix_(places, places)]
    allowed = np.where(barred, np.inf, lengths)
    shuffled = generator.permutation(size + 2)  # Ties must not all go to the first few nodes.
    targets = shuffled[np.argsort(allowed[:, shuffled], axis=1, kind="stable")]
    before, after = np.nonzero(direct)
    return Legs(
        lengths,
        targets.astype(np.uint32),
        np.take_along_axis(allowed, targets, axis=1),
        *lists_by_owner(before, after, size + 2),
        *lists_by_owner(after, before, size + 2),
    )


class Sequencer:
    """One thread's annealing of a route that holds every stop.

    Attributes:
        length: that of the best order so far.
    """

    def __init__(
        self, layout: Layout, legs: Legs, plan: Plan, generator: np.random.Generator
    ) -> None:
        self._layout, self._legs, self._random = layout, legs, random_state(generator)
        size = layout.rules.stops
        self._best = np.array([size, *layout.node_of[plan.routes[0]], size + 1], np.uint32)
        self._order, self._ranks = self._best.copy(), np.argsort(self._best).astype(np.uint32)
        self._scratch = self._best.copy()
        self.length = float(legs.lengths[self._best[:-1], self._best[1:]].sum())
        self._lengths = np.full(2, self.length)

    def plan(self) -> Plan:
        """Return the best order."""
        return Plan([self._layout.places[self._best[1:-1]]], [0])

    def anneal(self, budget: Budget) -> Iterator[float]:
        """Cool, several times over if the budget allows. Yields the share of it that is spent."""
        legs, size = self._legs, len(self._order)
        nearest = legs.sorted_lengths[:, :_NEAREST]
        with np.errstate(invalid="ignore"):
            steps = nearest - nearest[:, :1]
        steps = steps[(steps > 0) & (steps < self._layout.task.diameter)]
        scale = float(np.median(steps)) if len(steps) else 1.0
        rounds = max(int(budget.left / costs.SEGMENT_EXCHANGE / (_ROUND * size**2)), 1)
        # Legs between clusters can be far longer than any step, and would never be rearranged.
        longest = legs.lengths[self._order[:-1], self._order[1:]].max()
        heats = np.log([max(_MELTING * longest, _HOT * scale), _HOT * scale, _COLD * scale])
        for done, count in budget.pieces(costs.SEGMENT_EXCHANGE):
            temperature = math.exp(np.interp(done * rounds % 1, [0, _MELTING_SHARE, 1], heats))
            state = self._order, self._ranks, self._best, self._scratch, self._lengths
            _exchange_segments(legs, *state, self._random, count, temperature)
            self.length = float(self._lengths[1])
            yield done


@inline
def _keeps_precedences(
    legs: Legs, order: Nodes, ranks: Nodes, first: int, middle: int, last: int
) -> bool:
    """Return whether no stop in `order[first:middle]` must precede one in `order[middle:last]`.

    It walks the shorter segment, from where they meet, since a conflict is likeliest there.
    """
    if middle - first < last - middle:
        for rank in range(middle - 1, first - 1, -1):
            for slot in range(legs.later_starts[order[rank]], legs.later_starts[order[rank] + 1]):
                if middle <= ranks[legs.later[slot]] < last:
                    return False
        return True
    for rank in range(middle, last):
        for slot in range(legs.earlier_starts[order[rank]], legs.earlier_starts[order[rank] + 1]):
            if first <= ranks[legs.earlier[slot]] < middle:
                return False
    return True


@kernel
def _exchange_segments(
    legs: Legs,
    order: Nodes,
    ranks: Nodes,
    best: Nodes,
    scratch: Nodes,
    totals: NDArray[np.float64],
    random: RandomState,
    steps: int,
    temperature: float,
) -> None:
    """Try some moves. `totals` holds the lengths of `order` and of `best`."""
    lengths, size = legs.lengths, len(order)
    for _ in range(steps):
        behind_a = 1 + random_below(random, size - 1)
        a, after_a = order[behind_a - 1], order[behind_a]
        room = lengths[a, after_a] - temperature * math.log(1.0 - random_unit(random))
        choices = 0
        while legs.sorted_lengths[a, choices] < room:
            choices += 1
        b = legs.targets[a, random_below(random, choices)]
        if b == after_a or choices == 0:
            continue
        at_b = signed(ranks[b])
        before_b = order[at_b - 1]
        change = lengths[a, b] - lengths[a, after_a] - lengths[before_b, b]
        room += lengths[before_b, b] - lengths[a, b]
        for slot in range(size):
            second = legs.sorted_lengths[before_b, slot]
            if second >= room:
                break
            c = legs.targets[before_b, slot]
            at_c = signed(ranks[c])
            # The three cuts must come in this order around the closed route.
            if (behind_a < at_b) + (at_b < at_c) + (at_c < behind_a) != 2:
                continue
            closing = second + lengths[order[at_c - 1], after_a] - lengths[order[at_c - 1], c]
            first, last = min(behind_a, at_b, at_c), max(behind_a, at_b, at_c)
            middle = behind_a + at_b + at_c - first - last
            if closing >= room or not _keeps_precedences(legs, order, ranks, first, middle, last):
                continue
            for rank in range(first, last):
                scratch[rank + (last - middle if rank < middle else first - middle)] = order[rank]
            for rank in range(first, last):
                order[rank], ranks[scratch[rank]] = scratch[rank], rank
            totals[0] += change + closing
            if totals[0] < totals[1] * (1 - 1e-12):
                totals[1] = totals[0]
                for rank in range(size):
                    best[rank] = order[rank]
            break
