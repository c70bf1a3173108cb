"""The turns that the local search, neighbourhoods and HiGHS on the whole model take in `auto`."""

import numpy as np

from nnopt.models import costs
from nnopt.models.encoders.linear import LinearForm, linearize
from nnopt.models.proofs.checked import CheckedSearch
from nnopt.models.proofs.halves import solve_by_halves, suits_halves
from nnopt.models.search.neighbourhoods import Hints, Neighbourhoods
from nnopt.models.search.sharing import Turns
from nnopt.models.stages import Task, local_search, model_of
from nnopt.runtime.arrays import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.programs import TOLERANCE, LinearProgram, rounded_up
from nnopt.runtime.run import StopReason

_FIRST_TURN = 0.6  # of what is left, at most, so that HiGHS has a turn even in a short run
_HALVES = 0.8  # of what is left, at most
_TURN = 0.2  # of the work so far
_SUB_PROBLEM = 0.06  # of the work so far, at most
_WHOLE_GROWTH = 3  # HiGHS starts afresh in each turn on the whole model, so each is longer.
_CORE = 8  # of the neighbourhoods; see `Relaxation.core`
_GAP_CLOSED = 0.5  # A turn that leaves at most this share of the gap to the bound made progress.
_ROUNDING = 1e-14  # of a cost that is not whole


def take_turns(task: Task) -> StopReason | None:
    """Run the searches, the local search first. Return "optimal" or "infeasible", if proven."""
    budget, net = task.budget, task.net
    local_search(task, budget.share(_FIRST_TURN, longest=max(costs.HIGHS_TURN, budget.spent / 2)))
    affordable = budget.left > costs.linear_form(len(net.groups), net.entries)
    if affordable and (form := linearize(model_of(task.job))):
        return _Portfolio(task, form).run()
    if budget.left and not task.search.finished:
        local_search(task, budget)
    return None


class _Portfolio:
    """The searches on one model, with the bound that they have proven, in the program's costs."""

    def __init__(self, task: Task, form: LinearForm) -> None:
        self._task, self._job, self._pool, self._form = task, task.job, task.pool, form
        net, low, high = task.net, form.program.low.copy(), form.program.high.copy()
        low[: net.size], high[: net.size] = net.low, net.high
        self._program = form.program._replace(low=low, high=high)
        self._step, self._resolution = self._program.cost_step(), self._program.resolution()
        self._bound, run = -np.inf, task.job.run
        self._neighbourhoods = [Neighbourhoods(run.generator()) for _ in range(run.threads)]
        self._least_whole = 0.0  # The shortest turn on the whole model that is still worth a try.

    def run(self) -> StopReason | None:
        """Give turns to whichever search is making progress, until one proves the answer."""
        task, job, budget = self._task, self._job, self._task.budget
        # Many a small model falls to HiGHS at once, so it gets an early try.
        turns = Turns({"highs": -costs.HIGHS_TURN, "local-search": 0.0, "neighbourhoods": 0.0})
        promising = self._promising_part()
        if self._gap > 0 and suits_halves(promising, budget.share(_HALVES)):
            with task.stage("halves", "exact"):
                outcome = solve_by_halves(promising, budget)
                self._offer(outcome.solution)
            self._raise_bound(outcome.bound)
        while self._gap > 0 and budget.left and not task.search.finished:
            lengths = self._turn_lengths(promising, budget)
            name = turns.next(lengths)
            before, gap, turn = self._pool.best.rank, self._gap, budget.share(longest=lengths[name])
            if name == "local-search":
                with task.stage(name, "classical"):
                    task.search.advance(turn)
            elif name == "neighbourhoods":
                with task.stage(name, "classical"):
                    self._search_neighbourhoods(promising, turn, _SUB_PROBLEM * budget.spent)
            else:
                self._solve_whole(promising, turn)
            closed = name == "highs" and self._gap < _GAP_CLOSED * gap
            turns.record(name, turn.spent, self._pool.best.rank < before or closed)
            promising = self._promising_part()
        if self._gap <= 0 or (task.net.low == task.net.high).all():
            return "optimal" if job.feasible else "infeasible"
        job.bound = self._form.offset + self._form.sense * self._bound
        return None

    def _turn_lengths(self, promising: LinearProgram, budget: Budget) -> dict[str, float]:
        """Return the work of the next turn of each search that is worth one."""
        length = max(costs.HIGHS_TURN, _TURN * budget.spent)
        lengths = {"local-search": length}
        if budget.left > max(costs.HIGHS_TURN / 2, costs.neighbourhood(promising.rows.nnz)):
            lengths["neighbourhoods"] = length
            entries = np.count_nonzero((promising.low < promising.high)[promising.rows.indices])
            # A first feasible solution mostly comes long before the end of the first node.
            first_node = costs.HIGHS_ENTRY * entries * (1 if self._job.feasible else 0.5)
            whole = max(2 * length, self._least_whole, first_node)
            if whole < 1.5 * budget.left:
                lengths["highs"] = whole
        return lengths

    @property
    def _cost(self) -> float:
        """That of the best feasible solution, or inf."""
        objective = self._job.best_objective
        return np.inf if objective is None else self._form.sense * (objective - self._form.offset)

    @property
    def _gap(self) -> float:
        if not self._job.feasible:
            return 0.0 if self._bound == np.inf else np.inf
        return self._cost - self._bound - self._tolerance

    def _promising_part(self) -> LinearProgram:
        """Raise the bound by the circuit's duals, and return the program without the values at
        which those duals prove a higher cost than the best solution's."""
        program, duals = self._program, np.zeros(len(self._program.lower))
        duals[: len(self._task.net.groups)] = self._task.relaxation.best_duals
        bound, reduced = program.dual_bound(duals)
        self._bound = max(self._bound, rounded_up(bound, self._step))
        if not self._job.feasible:
            return program
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            room = np.floor(max(self._cost - bound, 0) / np.abs(reduced) + TOLERANCE)
        up, down = program.whole & (reduced > 0), program.whole & (reduced < 0)
        return program._replace(
            low=np.where(down, np.maximum(program.low, program.high - room), program.low),
            high=np.where(up, np.minimum(program.high, program.low + room), program.high),
        )

    def _search_neighbourhoods(self, program: LinearProgram, turn: Budget, longest: float) -> None:
        relaxation, pool, run = self._task.relaxation, self._pool, self._job.run

        def improve(share: tuple[Neighbourhoods, Budget]) -> Floats | None:
            return share[0].improve(program, values, hints, run, share[1])

        while turn.left and run.budget.left > costs.HIGHS_TURN / 4:
            solutions = [relaxation.values, *(elite.solution for elite in pool.members)]
            hints = Hints(relaxation.core(_CORE), relaxation.reduced_costs, solutions)
            values = self._form.lift(pool.best.solution)
            # A sub-problem may outlast the turn, or the last of each turn would seem too large.
            part = run.budget.share(longest=max(1.5 * costs.HIGHS_TURN, longest))
            shares = zip(self._neighbourhoods, part.for_threads(run.threads), strict=True)
            for found in run.map(improve, shares):
                self._offer(found)
            turn.charge(part.spent)
            run.report(pool.cost, turn.done)

    def _solve_whole(self, program: LinearProgram, turn: Budget) -> None:
        job, run = self._job, self._job.run
        with self._task.stage("highs", "exact"):
            start = self._form.lift(job.best) if job.feasible else None
            outcome = CheckedSearch(
                program, self._form.check, run, turn, start, lambda: run.report(None, turn.done)
            ).solve()
            self._offer(outcome.solution)
        self._least_whole = np.inf if outcome.finished else _WHOLE_GROWTH * turn.spent
        self._raise_bound(outcome.bound)

    def _raise_bound(self, bound: float) -> None:
        """Take the bound from a search of the promising part, unless a solution belies it."""
        if not self._job.feasible or bound <= self._cost + self._tolerance:
            self._bound = max(self._bound, self._program.proven(bound))

    @property
    def _tolerance(self) -> float:
        return self._resolution + _ROUNDING * abs(self._cost) * (not self._step)

    def _offer(self, values: Floats | None) -> None:
        if values is not None:
            self._pool.offer(values[: self._task.net.size].astype(np.int64))
