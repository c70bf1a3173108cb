"""Solving a program by HiGHS, without taking its word where its tolerances could decide.

A solution counts once the caller has checked it exactly. A bound counts if it is that of a
well-scaled relaxation, which for most programs is the program itself. If the relaxation's best
solution fails the check, the search branches on a variable of a row that it misses. Each branch
has fewer free variables in that row, until it is well scaled.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from nnopt.models import costs
from nnopt.models.proofs.conditioning import FARTHEST, Relaxation, is_well_scaled, relax
from nnopt.problems.model.propagation import tighten
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import System, judge_rows, weight_range
from nnopt.runtime.highs import Outcome, solve_program
from nnopt.runtime.programs import LinearProgram
from nnopt.runtime.run import Run

# Takes HiGHS's values. Returns the exact values of all columns, or None if they are not feasible.
Check = Callable[[Floats], Floats | None]

_UNCHECKED_SHARE = 0.5  # of the budget, in which HiGHS looks for solutions of an ill-scaled program


@dataclass(eq=False)
class CheckedSearch:
    """Depth-first branch and bound. A node is the program within narrower bounds.

    Attributes:
        best: the best feasible values so far, which may be given as a start.
        waiting: is called now and then.
    """

    program: LinearProgram
    check: Check
    run: Run
    budget: Budget
    best: Floats | None = None
    waiting: Callable[[], object] = lambda: None

    def __post_init__(self) -> None:
        self._resolution, self._tried_unchecked = self.program.resolution(), False

    def solve(self) -> Outcome:
        """Return a feasible solution and a bound that holds, `finished` if they cannot improve."""
        nodes, bound, finished = [(self.program, -np.inf)], np.inf, True
        while nodes:
            node, least = nodes.pop()
            if least < self._cutoff:
                node, outcome = self._bound(node)
                least, finished = max(least, outcome.bound), finished and outcome.finished
                if least < self._cutoff and outcome.finished and outcome.solution is not None:
                    children = [(child, least) for child in _branches(node, outcome.solution)]
                    nodes += children
                    least = np.inf if children else least
            if least < self._cutoff:
                bound = min(bound, least)
            self.waiting()
            if not self.budget.left:
                break
        bound = min(bound, self._cost, *(least for _, least in nodes))
        return Outcome(self.best, bound, finished and not nodes)

    @property
    def _cost(self) -> float:
        return np.inf if self.best is None else float(self.program.cost @ self.best)

    @property
    def _cutoff(self) -> float:
        """A node whose bound reaches this holds no better solution."""
        return self._cost - self._resolution

    def _bound(self, node: LinearProgram) -> tuple[LinearProgram, Outcome]:
        """Return a node, perhaps narrowed, and the outcome of its relaxation."""
        if node is self.program and is_well_scaled(node):
            return node, self._highs(_as_given(node), self.budget)
        if not self.budget.left:
            return node, Outcome(None, -np.inf, False)
        if node.integral is not None:
            node = node._replace(whole=node.integral)
        if (narrowed := self._narrowed(node)) is None:
            return node, Outcome(None, np.inf, True)
        node, before = narrowed, self._cost
        relaxation = relax(node, np.zeros(len(node.cost)) if self.best is None else self.best)
        if (node.low == node.high)[node.whole].all():
            self._offer(relaxation.origin)
            return node, Outcome(None, np.inf, True)
        if relaxation.loose and not self._tried_unchecked:
            self._tried_unchecked = True
            share = 1.0 if self.best is None else _UNCHECKED_SHARE  # A first solution comes first.
            self._highs(_as_given(node), self.budget.share(share))
            return self._bound(node)
        outcome = self._highs(relaxation, self.budget)
        if outcome.bound == -np.inf and self._cost < before:  # The next try starts from there.
            return self._bound(node)
        return node, outcome

    def _highs(self, relaxation: Relaxation, budget: Budget) -> Outcome:
        """Solve a relaxation. The outcome has a solution only if that is worth branching on."""
        program, origin, offset, loose = relaxation
        start = None if self.best is None else self.best - origin
        if start is not None and ((start < program.low) | (start > program.high)).any():
            start = None
        steps, bound, finished = solve_program(program, self.run, budget, start, self.waiting)
        if steps is None:
            return Outcome(None, bound + offset, finished)
        values, believed = steps + origin, abs(steps[program.whole]).max() <= FARTHEST
        settled = self._offer(values) and not loose
        bound = bound + offset if believed else -np.inf
        return Outcome(values if believed and not settled else None, bound, finished)

    def _offer(self, values: Floats) -> bool:
        """Keep values if they are the best so far. Return whether they are feasible."""
        program = self.program
        outside = program.whole & ((values < program.low) | (values > program.high))
        exact = None if outside.any() else self.check(values)
        if exact is not None and program.cost @ exact < self._cost:
            self.best = exact
        return exact is not None

    def _narrowed(self, node: LinearProgram) -> LinearProgram | None:
        """Return a node within the bounds that a better solution keeps, or None if it has none."""
        self.budget.charge(costs.neighbourhood(node.rows.nnz))
        rows = sparse.vstack([node.rows, sparse.csr_array(node.cost[None])], format="csr")
        limits = np.append(node.lower, -np.inf), np.append(node.upper, self._cutoff)
        low, high, broken = tighten(rows, *limits, node.low, node.high, whole=node.whole)
        return None if broken >= 0 else node._replace(low=low, high=high)


def _as_given(program: LinearProgram) -> Relaxation:
    return Relaxation(program, np.zeros(len(program.cost)), 0.0, loose=False)


def _branches(node: LinearProgram, values: Floats) -> Iterator[LinearProgram]:
    """Part a node at the value of one variable, for the sake of the row that is missed the most."""
    rows, free = node.rows, node.whole & (node.low < node.high)
    outside = free & ((values < node.low) | (values > node.high))
    system = System.of(rows, node.lower, node.upper, np.zeros(rows.shape[0]))
    misses = judge_rows(system, values).misses / weight_range(rows)[0]
    if outside.any():
        variable = outside.argmax()
    elif misses.any() and free.any():
        variable = np.where(free, abs(rows[[misses.argmax()]].toarray()[0]), -1).argmax()
    else:
        return
    low, high = node.low[variable], node.high[variable]
    value = np.clip(values[variable], low, high)
    for least, most in (low, value - 1), (value + 1, high), (value, value):
        if least <= most:
            child = node._replace(low=node.low.copy(), high=node.high.copy())
            child.low[variable], child.high[variable] = least, most
            yield child
