"""The linear relaxation of a tour: two edges at each node, some cuts, and some of the edges.

It is built anew after each change, from the last basis, which costs about as much as a few pivots.
"""

import math
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.pool import Pairs
from nnopt.runtime.arrays import Flags, Floats
from nnopt.runtime.budget import Budget
from nnopt.tours import costs
from nnopt.tours.geometry.shrinking import Indices, Support, support_of
from nnopt.tours.proofs.branch_and_cut.cuts import Cut, rows_of, tape_of
from nnopt.tours.proofs.branch_and_cut.pricing import Prices, Reserve, on_grid, prices_of
from nnopt.tours.proofs.branch_and_cut.scale import unit_of_edges, unit_with_tour
from nnopt.tours.proofs.held_karp import proven_sum
from nnopt.tours.proofs.simplex.solver import Simplex

# A variable's status is one of these two, or else it is basic, and the status is its weight.
_AT_LOW, _AT_HIGH = -1.0, -2.0
# Costs count in typical edges. A little noise on them keeps ties from stalling the simplex method.
_NOISE = 1e-5
_TOLERANCE, _PRECISE_TOLERANCE = 1e-9, 1e-12
_NONZERO = 1e-7  # An edge with a lower value is not used.
_IDLE_SOLVES = 2  # A cut that has not been binding for so long is dropped.
_FEW_IN_RESERVE = 2  # Edges for each node. So few are better kept in play than priced.
_MARGIN = 1 + 1e-12  # on a difference that was rounded once


class Subproblem(NamedTuple):
    """A part of the search, with the basis to begin from. Later edges are free and at 0."""

    low: Flags  # by edge: whether it must be taken
    high: Flags  # whether it may be
    edge_status: NDArray[np.float32]
    decisions: tuple[Cut, ...]  # cuts that hold in this part only
    cuts: list[Cut]
    row_status: NDArray[np.float32]  # for the degrees, the decisions and the cuts


class Certificate(NamedTuple):
    """What the duals prove about the subproblem's tours that use no edge that has been ruled out.

    Attributes:
        bound: a length that none of them is below.
        reduced: for each of the simplex method's edges, what leaving its better bound adds to that.
        prices: what gives the same for the reserve, unless that is empty.
        entering: pairs of nodes from the reserve that would lower the objective.
    """

    bound: float
    reduced: Floats
    prices: Prices | None
    entering: Pairs


class Relaxation:
    """The edges in play, the `reserve` of all others, and the subproblem `part` that is loaded.

    Args:
        fixed: the edges that every tour holds.
        pairs: further edges to begin with.
        order: a tour, or anything like one.
    """

    def __init__(
        self,
        metric: Metric,
        fixed: Pairs,
        pairs: Pairs,
        order: Indices,
        generator: np.random.Generator,
        budget: Budget,
    ) -> None:
        self._metric, self._generator, self._budget = metric, generator, budget
        self.size, self.reserve = metric.size, Reserve(metric, order, budget)
        self.ends, self.lengths = np.empty((0, 2), np.uint32), np.empty(0)
        self._noise = np.empty(0)
        none, slacks = np.empty(0, bool), np.ones(self.size, np.float32)
        self.load(Subproblem(none, none, slacks[:0], (), [], slacks))
        self.add_edges(np.concatenate([fixed, pairs]))
        self._given = np.flatnonzero(np.isin(self._keys(self.ends), self._keys(fixed)))
        self.part.low[self._given] = True
        # `unit` is that of the present `simplex`.
        self.unit = self._next_unit = self._first_unit = unit_of_edges(self.lengths)
        self._longest = math.inf

    def fit_to(self, legs: Floats, goal: float) -> None:
        """Take the scale from a new best tour, and rule out edges too long for a better one.

        Placeholders such as 1e9 would otherwise drown the other lengths in the duals.
        """
        metric, self._next_unit = self._metric, unit_with_tour(self._first_unit, legs)
        others = 0.0 if metric.has_points else self.size * min(float(metric.data.min()), 0.0)
        self._longest = goal - others + abs(others) * (_MARGIN - 1)

    def load(self, part: Subproblem) -> None:
        """Go on with a copy of a subproblem."""
        self.part = part
        self._idle = np.zeros(len(part.cuts), np.int64)
        self._extend()

    def add_edges(self, pairs: Pairs) -> None:
        """Move edges here from the reserve. Loops, repeats and forbidden edges are left out."""
        ends = np.column_stack(np.divmod(np.unique(self._keys(pairs)), self.size)).astype(np.uint32)
        lengths = distances(self._metric, *ends.T)
        allowed = (ends[:, 0] < ends[:, 1]) & (lengths < self._metric.barrier)
        self.reserve.remove(ends)
        self.ends = np.concatenate([self.ends, ends[allowed]])
        self.lengths = np.concatenate([self.lengths, lengths[allowed]])
        self._noise = np.concatenate([self._noise, _NOISE * self._generator.random(allowed.sum())])
        self._extend()

    def call_up(self) -> None:
        """Move some edges here from the reserve, whatever they cost."""
        prices = prices_of(self.size, tape_of([]), np.zeros(self.size))
        if priced := self.reserve.price(prices, math.inf):
            self.add_edges(priced[1])

    def add_cuts(self, cuts: list[Cut]) -> None:
        """Add rows, and drop those that have been idle."""
        part, kept = self.part, self._idle < _IDLE_SOLVES
        first = len(part.row_status) - len(kept)
        status = part.row_status[:first], part.row_status[first:][kept], np.zeros(len(cuts), "f4")
        cuts_kept = list(compress(part.cuts, kept.tolist()))
        self.part = part._replace(cuts=cuts_kept + cuts, row_status=np.concatenate(status))
        self._idle = np.concatenate([self._idle[kept], np.zeros(len(cuts), np.int64)])

    def build(self, precise: bool = False) -> None:
        """Make `simplex` from the subproblem, with `columns` as its edges."""
        part, self.unit = self.part, self._next_unit
        part.high[(self.lengths > self._longest) & ~part.low] = False
        self.columns = columns = np.flatnonzero(part.high | (part.edge_status >= 0))
        graph = support_of(self.size, self.ends[columns], self.lengths[columns])
        self._tape = tape_of([*part.decisions, *part.cuts])
        self._rows = rows = rows_of(graph, self._tape, len(part.row_status) - self.size)
        status = np.concatenate([part.edge_status[columns], part.row_status])
        tolerance = _PRECISE_TOLERANCE if precise else _TOLERANCE
        self.simplex = Simplex(rows.matrix, status >= 0, tolerance, self._budget)
        state, count = self.simplex.state, len(columns)
        noise = 0.0 if precise else self._noise[columns]
        state.cost[:count] = (graph.values / self.unit + noise) * part.high[columns]
        state.low[:count], state.low[count:] = part.low[columns], rows.lower
        state.high[:count], state.high[count:] = part.high[columns], rows.upper
        state.value[:] = np.where(status == _AT_HIGH, state.high, state.low)
        np.maximum(status, 0, out=state.weight)
        self._budget.charge(costs.relaxation(len(self._tape), len(status)))

    def cutoff(self, goal: float) -> float:
        """Return the objective of `simplex` past which its duals prove more than a length."""
        return goal / self.unit + 2 * _NOISE * self.size

    def solve(self, goal: float, precise: bool = False) -> int:
        """Solve until the bound passes `goal`, without noise if `precise`. Return the status."""
        self.build(precise)
        outcome = self.simplex.solve(self.cutoff(goal))
        state, count = self.simplex.state, len(self.columns)
        status = np.where(self.simplex.basic, state.weight, _AT_LOW - (state.side < 0))
        self.part.edge_status[self.columns] = status[:count]
        self.part = self.part._replace(row_status=status[count:].astype(np.float32))
        self._idle = (self._idle + 1) * self.simplex.basic[len(status) - len(self._idle) :]
        if precise:  # Among ties, cuts that were dropped could come back for ever.
            self._idle.clip(max=_IDLE_SOLVES - 1, out=self._idle)
        return outcome

    @property
    def objective(self) -> float:
        """About the length of the solution, which proves nothing."""
        return self.simplex.objective * self.unit

    @property
    def values(self) -> Floats:
        """The solution's value on each of `columns`."""
        return self.simplex.state.value[: len(self.columns)]

    def support(self) -> Support:
        """Return the edges that the solution uses."""
        used = self.values > _NONZERO
        return support_of(self.size, self.ends[self.columns[used]], self.values[used])

    @property
    def given(self) -> Flags:
        """Whether each edge is one that every tour holds."""
        return np.bincount(self._given, minlength=len(self.ends)) > 0

    def unlikeliness(self) -> Floats:
        """Return a number for each of `columns`, the lower the likelier it is in a short tour."""
        return np.maximum(self.simplex.state.reduced[: len(self.columns)], 0.0) - self.values

    def binding(self) -> list[Cut]:
        """Return the cuts that hold the solution where it is."""
        return list(compress(self.part.cuts, (self._idle == 0).tolist()))

    def certify(self) -> Certificate | None:
        """Derive a bound from the last solve's duals. None if the run stops first."""
        (start, index, value), lower, upper, sets = self._rows
        duals, columns = self.simplex.duals * self.unit, self.columns
        # A cut's upper limit is far off, so that a dual just below 0 would cost a lot.
        of_cuts = duals[self.size + len(self.part.decisions) :]
        np.maximum(of_cuts, 0.0, out=of_cuts)
        duals = on_grid(duals, sets)
        terms = value[: start[-1]] * duals.repeat(np.diff(start))
        reduced = self.lengths[columns] - np.bincount(index[: start[-1]], terms)[: len(columns)]
        taken = np.where(reduced < 0, self.part.high[columns], self.part.low[columns])
        prices, saving, entering = None, 0.0, self.ends[:0]
        if self.reserve.count:
            prices = prices_of(self.size, self._tape, duals)
            if (priced := self.reserve.price(prices, -_PRECISE_TOLERANCE * self.unit)) is None:
                return None
            saving, entering = priced
        parts = duals * np.where(duals > 0, lower, upper), reduced[taken], [saving]
        return Certificate(proven_sum(np.concatenate(parts)), reduced, prices, entering)

    def fix(self, proof: Certificate, goal: float) -> None:
        """Fix the edges that cannot change in a tour as short as `goal`."""
        room, low, high = (goal - proof.bound) * _MARGIN, self.part.low, self.part.high
        unused, needed = self.columns[proof.reduced > room], self.columns[proof.reduced < -room]
        high[unused], low[needed] = low[unused], high[needed]

    def thin_reserve(self, proof: Certificate, goal: float) -> None:
        """Drop the reserve's edges that the root's certificate rules out."""
        if proof.prices is not None:
            self.reserve.price(proof.prices, -math.inf, (goal - proof.bound) * _MARGIN)
        while 0 < self.reserve.count <= _FEW_IN_RESERVE * self.size and self._budget.left:
            self.call_up()

    def _extend(self) -> None:
        part, new = self.part, len(self.ends) - len(self.part.low)
        self.part = part._replace(
            low=np.concatenate([part.low, np.zeros(new, bool)]),
            high=np.concatenate([part.high, np.ones(new, bool)]),
            edge_status=np.concatenate([part.edge_status, np.full(new, _AT_LOW, np.float32)]),
        )

    def _keys(self, pairs: Pairs) -> NDArray[np.int64]:
        one, other = pairs.astype(np.int64).T
        return np.minimum(one, other) * self.size + np.maximum(one, other)
