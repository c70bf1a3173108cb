"""Branch and cut (Padberg and Rinaldi, 1991), with the subproblem of the least bound first.

The search looks for a tour no longer than the `goal`, which is just below the best one so far.
A subproblem is given up, and an edge is fixed, only by a `Certificate`.
"""

import heapq
import itertools
import math
from collections.abc import Callable

import numpy as np

from nnopt.geometry.distance import Metric, distances
from nnopt.geometry.pool import Pairs, tour_pairs
from nnopt.runtime.budget import Budget
from nnopt.tours.geometry.partners import partners_of
from nnopt.tours.geometry.shrinking import Indices
from nnopt.tours.proofs.branch_and_cut.branching import Child, branch
from nnopt.tours.proofs.branch_and_cut.cuts import Cut
from nnopt.tours.proofs.branch_and_cut.relaxation import Relaxation, Subproblem
from nnopt.tours.proofs.branch_and_cut.scale import tolerance_of
from nnopt.tours.proofs.branch_and_cut.separation import WHOLE, Separator
from nnopt.tours.proofs.simplex.pivots import OPTIMAL

# Cutting ends when so many rounds have together closed less than a share of the gap.
_ROUNDS = 3
_ROOT_PROGRESS = 0.02
_NODE_PROGRESS = 0.2
_WIDEST_GAP = 0.01  # Of the objective. A wider one says more about the tour than about the cuts.
_PRICING_SHARE = 0.15  # Of the work at the root.
_UPSET = 0.1  # Of the gap. If new edges may take this much off the objective, cutting starts anew.
_MOST_WAITING = 20_000_000  # Subproblems times edges. Past that, the search goes depth first.


class TourSearch:
    """The search for a shortest closed tour of a symmetric metric, and for the proof.

    Args:
        metric: an edge as long as its `barrier` is forbidden.
        fixed: the edges that every tour must hold.
        tour: any order of the nodes, which is the first best tour if it is feasible.
        pairs: edges to begin with. The others are priced in as they are needed.
        whole: whether all distances are whole numbers.
        generator: for the noise on the costs and the search for cuts.
        budget: is charged the work, and ends the search.

    Attributes:
        tour, length: the best so far. The length is inf while there is none.
        bound: a length that no tour is below.
        subproblems: how many have been taken up.
    """

    def __init__(
        self,
        metric: Metric,
        fixed: Pairs,
        tour: Indices,
        pairs: Pairs,
        whole: bool,
        generator: np.random.Generator,
        budget: Budget,
    ) -> None:
        self._metric, self._fixed, self.whole, self._budget = metric, fixed, whole, budget
        self._listener: Callable[[TourSearch], object] = lambda search: None
        self.tour, self.length, self._goal = tour, math.inf, metric.barrier / 2
        self.bound, self.subproblems = -math.inf, 0
        pairs = np.concatenate([pairs, tour_pairs(tour)])
        self.relaxation = Relaxation(metric, fixed, pairs, tour, generator, budget)
        self._separator = Separator(metric.size, generator, budget)
        self.offer(tour)
        if metric.size < 4:  # There is no other tour.
            self._raise_bound(math.inf)
            self._goal = -math.inf

    def offer(self, tour: Indices) -> None:
        """Keep an order of the nodes if it is feasible, and the shortest so far."""
        steps = np.abs(np.diff(np.argsort(tour)[self._fixed]))
        if ((steps != 1) & (steps != len(tour) - 1)).any():  # A fixed edge is missing.
            return
        legs = distances(self._metric, *tour_pairs(tour).T)
        if legs.max() < self._metric.barrier and (length := math.fsum(legs)) < self.length:
            self.tour, self.length = tour, length
            step = 1 if self.whole else tolerance_of(legs)
            self._goal = min(length - step, math.nextafter(length, -math.inf))
            self.relaxation.fit_to(legs, self._goal)

    def bound_root(self) -> None:
        """Raise the bound as far as cuts do, without branching."""
        if self.bound <= self._goal:
            self._cut(-math.inf, is_root=True)

    def run(self, listener: Callable[["TourSearch"], object]) -> bool:
        """Search until the budget ends. Return whether the tour is proven best, or that none is.

        `listener` is called with the search whenever the relaxation has a solution.
        """
        self._listener, numbers = listener, itertools.count()
        # The deeper of two subproblems with one bound goes first, since it is nearer to a tour.
        waiting = [(self.bound, 0, 0.0, 0, self.relaxation.part)]
        diving: list[tuple[float, int, float, int, Subproblem]] = []
        while (waiting or diving) and self.bound <= self._goal:
            bound, height, _, _, part = diving.pop() if diving else heapq.heappop(waiting)
            if bound <= self._goal:
                self.relaxation.load(part)
                if (raised := self._cut(bound, is_root=height == 0)) is None:
                    return False
                bound = raised
            for estimate, child in self._split() if bound <= self._goal else ():
                entry = bound, height - 1, estimate, next(numbers), child
                if diving or len(waiting) * len(part.low) > _MOST_WAITING:
                    diving.append(entry)
                else:
                    heapq.heappush(waiting, entry)
            self._raise_bound(min((entry[0] for entry in waiting[:1] + diving), default=math.inf))
        return True

    def _cut(self, bound: float, is_root: bool) -> float | None:
        """Add cuts and edges to the loaded subproblem while that pays, and return its bound.

        Returns None if the budget ends first.
        """
        relaxation, budget, objectives = self.relaxation, self._budget, list[float]()
        precise, priced = False, -math.inf
        self.subproblems += 1
        while budget.left:
            solved = relaxation.solve(self._goal, precise) == OPTIMAL
            if not budget.left:
                break
            cuts, fractional = self._separate(objectives, is_root) if solved else ([], False)
            # The root prices often, so that it works on the right edges, and has a bound to show.
            is_due = is_root and _PRICING_SHARE * (budget.spent - priced) > relaxation.reserve.work
            if is_due or not cuts:
                if (proof := relaxation.certify()) is None:
                    break
                priced = budget.spent
                bound = max(bound, float(np.ceil(proof.bound)) if self.whole else proof.bound)
                if is_root:
                    self._raise_bound(bound)
                if bound > self._goal:
                    return bound
                relaxation.fix(proof, self._goal)
                if len(proof.entering):
                    relaxation.add_edges(proof.entering)
                    if relaxation.objective - proof.bound > _UPSET * (self._goal - proof.bound):
                        objectives.clear()
                elif not cuts:
                    if precise or (fractional and relaxation.objective <= self._goal):
                        if is_root:
                            relaxation.thin_reserve(proof, self._goal)
                        return bound
                    precise = True  # It may be only the noise that keeps the bound from the goal.
            relaxation.add_cuts(cuts)
        return None

    def _separate(self, objectives: list[float], is_root: bool) -> tuple[list[Cut], bool]:
        """Take note of a solution. Return the cuts worth adding, and whether it is fractional."""
        relaxation, cuts = self.relaxation, []
        graph, binding = relaxation.support(), relaxation.binding()
        fractional = bool(graph.values.min() < WHOLE)
        objectives.append(relaxation.objective)
        self._separator.remember(binding)
        if not (fractional and self._tails_off(objectives, is_root)):
            cuts = self._separator.violated(graph, binding)
        if not (fractional or cuts):
            self._offer_edges(graph.ends)
        self._listener(self)
        return cuts, fractional

    def _split(self) -> list[Child]:
        """Return the parts of the loaded subproblem that are still to be searched."""
        relaxation = self.relaxation
        if children := branch(relaxation, self._goal):
            return children
        # Every edge that the last solve had is fixed, which only rounding can bring about.
        taken = relaxation.part.low
        if taken.sum() >= relaxation.size:
            self._offer_edges(relaxation.ends[taken])
            return []
        relaxation.call_up()
        is_open = relaxation.reserve.count or (relaxation.part.low < relaxation.part.high).any()
        return [Child(0.0, relaxation.part)] if is_open else []

    def _tails_off(self, objectives: list[float], is_root: bool) -> bool:
        if len(objectives) <= _ROUNDS:
            return False
        latest = objectives[-1]
        gap = min(self._goal - latest, _WIDEST_GAP * abs(latest))
        share = _ROOT_PROGRESS if is_root else _NODE_PROGRESS
        return latest - objectives[-1 - _ROUNDS] <= share * abs(gap)

    def _raise_bound(self, bound: float) -> None:
        """Take the least bound of all subproblems, which says nothing of tours above the goal."""
        above_goal = self.length if self.whole or self.length == math.inf else self._goal
        self.bound = max(self.bound, bound if bound <= self._goal else above_goal)

    def _offer_edges(self, ends: Indices) -> None:
        """Offer the tour that these edges make, if they do."""
        size = self._metric.size
        if (np.bincount(ends.ravel(), minlength=size) == 2).all():
            partners, order = partners_of(ends.astype(np.int64), size, -1).tolist(), [0]
            node = partners[0][0]
            while node:
                order.append(node)
                node = sum(partners[node]) - order[-2]
            if len(order) == size:
                self.offer(np.array(order, np.uint32))
