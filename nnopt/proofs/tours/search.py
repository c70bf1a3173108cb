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
from nnopt.geometry.partners import partners_of
from nnopt.geometry.pool import Pairs, tour_pairs
from nnopt.geometry.shrinking import Indices
from nnopt.proofs.simplex.pivots import OPTIMAL
from nnopt.proofs.tours.branching import Child, branch
from nnopt.proofs.tours.relaxation import Certificate, Relaxation, Subproblem
from nnopt.proofs.tours.separation import WHOLE, Separator
from nnopt.runtime.budget import Budget

TOLERANCE = 1e-9  # Of a tour's length: where distances are not whole, less is no improvement.

# Cutting ends when so many rounds have together closed less than a share of the gap.
_ROUNDS = 3
_ROOT_PROGRESS = 0.01
_NODE_PROGRESS = 0.1
_WIDEST_GAP = 0.01  # Of the objective. A wider one says more about the tour than about the cuts.
_PRICING_SHARE = 0.15  # Of the work at the root.
_FEW_IN_RESERVE = 2  # Edges for each node. So few are better kept in the relaxation.
_MOST_WAITING = 50_000_000  # Subproblems times edges. Past that, the search goes depth first.


class TourSearch:
    """The search for a shortest closed tour of a symmetric metric, and for the proof.

    Args:
        metric: at least four nodes. An edge as long as its `barrier` is forbidden.
        fixed: the edges that every tour must hold.
        tour: an order of the nodes that holds them. It may hold forbidden edges too.
        pairs: edges to begin with. The others are priced in as they are needed.
        whole: whether all distances are whole numbers.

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
        self._metric, self._whole, self._budget = metric, whole, budget
        self._listener: Callable[[TourSearch], object] = lambda search: None
        self.tour, self.length, self._goal = tour, math.inf, metric.barrier / 2
        self.bound, self.subproblems = -math.inf, 0
        pairs = np.concatenate([pairs, tour_pairs(tour)])
        self.relaxation = Relaxation(metric, fixed, pairs, tour, generator, budget)
        self._separator = Separator(metric.size, generator, budget)
        self.offer(tour)

    def offer(self, tour: Indices) -> None:
        """Keep a tour that holds the fixed edges, if it is the shortest so far."""
        legs = distances(self._metric, *tour_pairs(tour).T)
        if legs.max() < self._metric.barrier and (length := math.fsum(legs)) < self.length:
            self.tour, self.length = tour, length
            self._goal = length - (1 if self._whole else TOLERANCE * float(np.abs(legs).sum()))
            self.relaxation.fit_to(legs, self._goal)

    def bound_root(self) -> None:
        """Raise the bound as far as cuts do, without branching."""
        self._cut(-math.inf, is_root=True)

    def run(self, listener: Callable[["TourSearch"], object] | None = None) -> bool:
        """Search until the budget ends. Return whether the tour is proven best, or that none is.

        `listener` is called with the search whenever the relaxation has a solution.
        """
        self._listener = listener or self._listener
        numbers = itertools.count()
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
        relaxation, precise, objectives = self.relaxation, False, []
        self.subproblems += 1
        priced = -math.inf
        while self._budget.left:
            solved = relaxation.solve(self._goal, precise) == OPTIMAL
            if not self._budget.left:
                break
            graph, cuts, integral = relaxation.support(), [], False
            if solved:
                objectives.append(relaxation.objective)
                integral = graph.values.min() > WHOLE
                self._separator.remember(binding := relaxation.binding())
                if integral or not self._tails_off(objectives, is_root):
                    cuts = self._separator.violated(graph, binding)
                if integral and not cuts:
                    self._offer_edges(graph.ends)
                self._listener(self)
            due = (
                is_root and _PRICING_SHARE * (self._budget.spent - priced) > relaxation.reserve.work
            )
            if cuts and not (due and relaxation.reserve.count):
                relaxation.add_cuts(cuts)
                continue
            if (proof := relaxation.certify()) is None:
                break
            priced = self._budget.spent
            bound = max(bound, np.ceil(proof.bound).item() if self._whole else proof.bound)
            if is_root:
                self._raise_bound(bound)
            if bound > self._goal:
                return bound
            if not cuts and not len(proof.entering):
                unsettled = not solved or integral or relaxation.objective > self._goal
                if precise or not unsettled:
                    self._fix(proof, is_root)
                    return bound
                precise = True
            elif is_root:
                relaxation.fix(proof, self._goal, is_root=False)
            if len(proof.entering):
                relaxation.add_edges(proof.entering)
                if solved and relaxation.objective - proof.bound > 0.1 * (self._goal - proof.bound):
                    objectives.clear()
            relaxation.add_cuts(cuts)
        return None

    def _fix(self, proof: Certificate, is_root: bool) -> None:
        relaxation = self.relaxation
        relaxation.fix(proof, self._goal, is_root)
        few = _FEW_IN_RESERVE * relaxation.size
        while is_root and 0 < relaxation.reserve.count <= few and self._budget.left:
            relaxation.call_up()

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
        above_goal = self.length if self._whole or self.length == math.inf else self._goal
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
