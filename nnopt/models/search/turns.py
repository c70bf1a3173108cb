"""The turns that the net, HiGHS on neighbourhoods and HiGHS on the whole model take in `auto`."""

import contextlib
from collections.abc import Iterator

import numpy as np

from nnopt.jobs.job import Job, ObjectiveOf
from nnopt.jobs.result import StageKind
from nnopt.models import costs
from nnopt.models.encoders.linear import LinearForm
from nnopt.models.proofs.checked import solve_checked
from nnopt.models.proofs.halves import solve_by_halves, suits_halves
from nnopt.models.search.neighbourhoods import Hints, Neighbourhoods
from nnopt.models.search.search import StepSearch
from nnopt.models.search.sharing import Turns
from nnopt.runtime.budget import Budget
from nnopt.runtime.programs import TOLERANCE, Floats, LinearProgram, rounded_up
from nnopt.runtime.run import StopReason

_HALVES = 0.8  # of what is left, at most
_TURN = 0.2  # of the work so far
_SUB_PROBLEM = 0.06  # of the work so far, at most
_WHOLE_GROWTH = 3  # HiGHS starts afresh in each turn on the whole model, so each is longer.
_NET_FAVOUR = 1.6  # The net gains in rare leaps, so it gets this much more time for its progress.
_CORE = 8  # of the neighbourhoods; see `StepSearch.core`
_GAP_CLOSED = 0.5  # A turn that leaves at most this share of the gap to the bound made progress.
_ROUNDING = 1e-14  # of a cost that is not whole


class ModelTurns:
    """The three searches on one model, with the bound that they have proven.

    They share their best states through the net's search. Costs here are the linear program's.
    """

    def __init__(
        self, job: Job, search: StepSearch, objective_of: ObjectiveOf, form: LinearForm
    ) -> None:
        self._job, self._search, self._objective_of, self._form = job, search, objective_of, form
        net, low, high = search.net, form.program.low.copy(), form.program.high.copy()
        low[: net.size], high[: net.size] = net.low, net.high
        self._program = form.program._replace(low=low, high=high)
        self._step, self._resolution = self._program.cost_step(), self._program.resolution()
        self._bound = -np.inf
        self._neighbourhoods = [Neighbourhoods(job.run.generator()) for _ in range(job.run.threads)]
        self._least_whole = 0.0  # The shortest turn on the whole model that is still worth a try.

    def take(self, budget: Budget) -> StopReason:
        """Give turns to whichever search is making progress, until one proves the answer."""
        job, search = self._job, self._search
        # Many a small model falls to HiGHS at once, so it gets an early try.
        turns = Turns({"highs": -costs.HIGHS_TURN, "hopfield": 0.0, "neighbourhoods": 0.0})
        promising = self._promising_part()
        if self._gap > 0 and suits_halves(promising, budget.share(_HALVES)):
            with self._stage("halves", "exact"):
                outcome = solve_by_halves(promising, budget)
                self._offer(outcome.solution)
            self._raise_bound(outcome.bound)
        while self._gap > 0 and budget.left and not search.finished:
            lengths = self._turn_lengths(promising, budget)
            name = turns.next(lengths)
            before, gap, turn = search.best.rank, self._gap, budget.share(longest=lengths[name])
            if name == "hopfield":
                with self._stage(name, "network"):
                    search.advance(turn)
            elif name == "neighbourhoods":
                with self._stage(name, "classical"):
                    self._search_neighbourhoods(promising, turn, _SUB_PROBLEM * budget.spent)
            else:
                self._solve_whole(promising, turn)
            closed = name == "highs" and self._gap < _GAP_CLOSED * gap
            work = turn.spent / (_NET_FAVOUR if name == "hopfield" else 1)
            turns.record(name, work, search.best.rank < before or closed)
            promising = self._promising_part()
        if self._gap <= 0 or (search.net.low == search.net.high).all():
            return "optimal" if job.feasible else "infeasible"
        job.bound = self._form.offset + self._form.sense * self._bound
        return "stable" if search.finished else budget.ending

    def _turn_lengths(self, promising: LinearProgram, budget: Budget) -> dict[str, float]:
        """Return the work of the next turn of each search that is worth one."""
        length = max(costs.HIGHS_TURN, _TURN * budget.spent)
        lengths = {"hopfield": length}
        if budget.left > max(costs.HIGHS_TURN / 2, costs.neighbourhood(promising.rows.nnz)):
            lengths["neighbourhoods"] = length
            entries = np.count_nonzero((promising.low < promising.high)[promising.rows.indices])
            # A first feasible solution mostly comes long before the end of the first node.
            first_node = costs.HIGHS_ENTRY * entries * (1 if self._job.feasible else 0.5)
            whole = max(2 * length, self._least_whole, first_node)
            if whole < 1.5 * budget.left:
                lengths["highs"] = whole
        return lengths

    @contextlib.contextmanager
    def _stage(self, name: str, kind: StageKind) -> Iterator[None]:
        """A stage has a solution only if it improved on what it was given."""
        before = self._search.best.rank
        with self._job.stage(name, kind=kind, objective_of=self._objective_of) as stage:
            yield
            if self._search.best.rank < before:
                stage.solution = self._search.best.state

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
        duals[: len(self._search.best_duals)] = self._search.best_duals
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
        search, run = self._search, self._job.run

        def improve(share: tuple[Neighbourhoods, Budget]) -> Floats | None:
            return share[0].improve(program, values, hints, run, share[1])

        while turn.left and run.budget.left > costs.HIGHS_TURN / 4:
            states = [search.activations, *(found.state for found in search.found)]
            hints = Hints(search.core(_CORE), search.reluctance, states)
            values = self._form.lift(search.best.state)
            # A sub-problem may outlast the turn, or the last of each turn would seem too large.
            part = run.budget.share(longest=max(1.5 * costs.HIGHS_TURN, longest))
            shares = zip(self._neighbourhoods, part.for_threads(run.threads), strict=True)
            for found in run.map(improve, shares):
                self._offer(found)
            turn.charge(part.spent)
            run.report(None if search.best.broken else search.best.cost, turn.done)

    def _solve_whole(self, program: LinearProgram, turn: Budget) -> None:
        job, run = self._job, self._job.run
        with self._stage("highs", "exact"):
            start = self._form.lift(job.best) if job.feasible else None
            outcome = solve_checked(
                program, self._form.check, run, turn, start, lambda: run.report(None, turn.done)
            )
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
            self._search.offer(values[: self._search.net.size].astype(np.int64))
