"""Large neighbourhood search: fix most variables of a solution, and let HiGHS solve for the rest.

Each kind of neighbourhood ranks the variables, and frees a share of them. That share grows while
HiGHS finishes its sub-problems, and shrinks when it does not.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.models import costs
from nnopt.models.search.sharing import Turns
from nnopt.problems.model.propagation import tighten
from nnopt.runtime.arrays import Flags, Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.deferred import csgraph, sparse
from nnopt.runtime.highs import solve_program
from nnopt.runtime.programs import TOLERANCE, LinearProgram
from nnopt.runtime.run import Run

# near: variables that are close to each other through constraints.
# disputed: those on which the relaxation and the elite pool disagree with the solution, as in
#     Danna, Rothberg and Le Pape's RINS (2005).
# chosen: like near, but it fixes only bits that are on, and leaves their alternatives free.
# switches: like near, but it fixes only bits, so that the amounts which they allow can follow.
_KINDS = "near", "disputed", "chosen", "switches"
_FIRST_ENTRIES = 1500  # non-zeros in the first sub-problem of each kind
_GROWTH, _SHRINKAGE = 1.1, 0.75  # of a kind's share, after HiGHS has finished, and has not
_FAST_GROWTH, _EASY = 1.4, 0.15  # The growth after a solve within this share of its budget.
# HiGHS's own heuristics and strong branching cost more than they save on such small problems.
_OPTIONS: dict[str, Any] = {
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_detect_symmetry": False,
    "mip_allow_restart": False,
    "mip_pscost_minreliable": 0,
}


class Hints(NamedTuple):
    """What is known about the model's variables, which are the program's first columns."""

    core: Flags  # those worth changing
    reduced_costs: Floats  # how much a change is likely to cost
    solutions: Sequence[NDArray[Any]]  # the relaxation's, and then the pool's


class Neighbourhoods:
    """The search, which remembers the size and the success of each kind of neighbourhood."""

    def __init__(self, generator: np.random.Generator) -> None:
        self._generator = generator
        self._shares: dict[str, float] = {}
        self._turns = Turns(dict.fromkeys(_KINDS, 0.0))

    def improve(
        self, program: LinearProgram, values: Floats, hints: Hints, run: Run, budget: Budget
    ) -> Floats | None:
        """Solve one neighbourhood of `values`, which need not be feasible.

        Returns feasible values that are better, or None.
        """
        sums, size = program.rows @ values, len(hints.core)
        broken = np.maximum(program.lower - sums, sums - program.upper) > TOLERANCE
        own, low, high = values[:size], program.low[:size], program.high[:size]
        movable = (hints.core | (np.abs(own - hints.solutions[0]) > 0.5)) & (low < high)
        bits = movable & (high - low == 1)
        # The variables of which each kind fixes a share. A kind with none, or with the same as
        # `near`, is left out.
        fixable = {"switches": bits, "chosen": bits & (own > low)}
        fixable = {kind: mask for kind, mask in fixable.items() if 0 < mask.sum() < movable.sum()}
        fixable |= {"near": movable, "disputed": movable}
        kind = self._turns.next(dict.fromkeys(fixable, 0.0))
        ranked, rows = fixable[kind], program.rows[:, :size]
        entries = int(movable[rows.indices].sum())
        share = self._shares.get(kind, min(_FIRST_ENTRIES / max(entries, 1), 0.25))
        if kind == "disputed" and not broken.any():
            distance = self._agreement(own, hints)
        else:
            distance = self._distances(rows, movable, broken)
        order = np.flatnonzero(ranked)[np.argsort(distance[ranked], kind="stable")]
        movable[order[int(np.ceil(share * len(order))) :]] = False

        low, high = program.low.copy(), program.high.copy()
        low[:size][~movable] = high[:size][~movable] = own[~movable]
        budget.charge(costs.neighbourhood(program.rows.nnz))
        start = None if broken.any() else values
        if program.whole.all():
            low, high, _ = tighten(program.rows, program.lower, program.upper, low, high)
        found, _, finished = solve_program(
            program._replace(low=low, high=high), run, budget, start, **_OPTIONS
        )
        if found is not None and start is not None:
            gain = program.cost @ (start - found)
            found = found if gain > program.resolution() else None
        growth = _FAST_GROWTH if budget.done < _EASY else _GROWTH
        self._shares[kind] = min(share * (growth if finished else _SHRINKAGE), 1.0)
        self._turns.record(kind, budget.spent, found is not None)
        return found

    def _agreement(self, own: Floats, hints: Hints) -> Floats:
        """Rank the variables: first those that a hint disputes, and then the cheapest to change."""
        other = hints.solutions[int(self._generator.integers(len(hints.solutions)))]
        dispute = np.minimum(np.abs(own - hints.solutions[0]) + np.abs(own - other), 1)
        noise = self._generator.lognormal(0, 1, len(own))
        return np.where(dispute > 0.02, -dispute, hints.reduced_costs.clip(1e-9)) * noise

    def _distances(self, rows: sparse.csr_array, movable: Flags, broken: Flags) -> Floats:
        """Return how far each variable is from the broken rows, or else from a random variable.

        A way leads through rows and movable variables. Each row takes a random time to cross,
        which mostly grows with its length, so that a long row does not bring all its members.
        """
        generator, (count, size) = self._generator, rows.shape
        entries = rows.tocoo()
        row, column = (ends[movable[entries.col]] for ends in entries.coords)
        lengths = np.bincount(row, minlength=count).clip(1)
        crossing = lengths ** generator.uniform(0, 2) * generator.exponential(1, count)
        times = crossing[row] * generator.uniform(1, 1.2, len(row))
        graph = sparse.csr_array((times, (column, size + row)), shape=(size + count, size + count))
        sources = size + np.flatnonzero(broken)
        if not len(sources):
            sources = np.array([np.argmax(movable * generator.random(size))])
        found = csgraph.dijkstra(graph, directed=False, indices=sources, min_only=True)[:size]
        return np.where(found < np.inf, found, 1e30 * generator.uniform(1, 2, size))
