"""One solver on one instance, timed from outside and judged by the evaluator."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnopt.bench.entrants import Polished, Timed, arguments_of, is_method, solution_of
from nnopt.bench.rows import solution_status, unsolved
from nnopt.errors import InputError, NotApplicable
from nnopt.evaluators.evaluation import evaluate, gap_percent
from nnopt.jobs.job import Job
from nnopt.jobs.result import Result, Stage
from nnopt.pipeline.solve import solve
from nnopt.problems.base import Problem, Solution
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.jit import compile_clock
from nnopt.runtime.run import Run
from nnopt.runtime.threads import blas_threads
from nnopt.tours.methods import polish_given

_WARM_UP_SECONDS = 0.05  # enough for a method to reach most of its imports
_LONGEST_REPEAT_SECONDS = 10  # in a longer run, the time of an import is lost in the noise
_warmed_up: set[tuple[Any, ...]] = set()


@dataclass(frozen=True)
class Trial:
    """A run that can be made in any process.

    With `shuffle`, the solver sees a tour's cities in another order. Below, `posed` is the problem
    as it sees it, and `order` gives the original position of each of its cities.
    """

    problem: Problem
    solver: Any
    seed: int
    time_limit: float | None
    threads: int = 1
    shuffle: bool = True

    def run(self) -> dict[str, Any]:
        """Return the measured columns. A solver's exception goes in the column `error`."""
        try:
            return self._measure()
        except (Exception, SystemExit) as error:
            return unsolved(error)

    def run_warm(self) -> dict[str, Any]:
        """Like `run`, but without the time of the imports that nnopt makes on first use."""
        is_ours = is_method(self.solver)
        if is_ours or isinstance(self.solver, Polished):
            method = arguments_of(self.solver)["method"] if is_ours else "auto"
            kind = type(self.problem), method if isinstance(method, str) else type(method)
            if kind not in _warmed_up:
                _warmed_up.add(kind)
                replace(self, solver=method, time_limit=_WARM_UP_SECONDS).run()
        module_count = len(sys.modules)
        row = self.run()
        imported = len(sys.modules) > module_count
        if is_ours and imported and row.get("seconds", math.inf) < _LONGEST_REPEAT_SECONDS:
            return self.run()
        return row

    def _measure(self) -> dict[str, Any]:
        posed, order = self.problem, None
        if self.shuffle and isinstance(posed, TSP):
            # Some files list their cities in an optimal order.
            order = np.random.default_rng(self.seed).permutation(posed.size)
            posed = posed.reordered(order)
            posed.name = None
        with blas_threads(self.threads):
            answer, seconds, columns = self._timed(self.solver, posed, order, self.time_limit)
        solution = _renumbered(solution_of(posed, answer), order)
        checked = evaluate(self.problem, solution)
        return columns | {
            "status": solution_status(checked.feasible, seconds, self.time_limit),
            "objective": checked.objective,
            "feasible": checked.feasible,
            "gap_percent": checked.gap_percent,
            "seconds": seconds,
            "error": "; ".join(map(str, checked.violations)) or None,
            "solution": solution,
        }

    def _timed(
        self, solver: Any, posed: Problem, order: Solution | None, limit: float | None
    ) -> tuple[Any, float, dict[str, Any]]:
        """Return the solver's answer, its seconds, and further columns."""
        if isinstance(solver, Polished):
            return self._polished(solver, posed, order)
        if isinstance(solver, Timed):
            return self._as_posed(solver.solution, order), solver.seconds, {}
        if not callable(solver):
            options = arguments_of(solver)
            options = {"time_limit": limit, "seed": self.seed, "threads": self.threads, **options}
            if options.get("initial") is not None:
                options["initial"] = self._as_posed(options["initial"], order)
        started = time.perf_counter() - compile_clock.seconds
        answer = solver(posed, limit, self.seed) if callable(solver) else solve(posed, **options)
        seconds = time.perf_counter() - compile_clock.seconds - started
        columns: dict[str, Any] = {}
        if isinstance(answer, Timed):
            columns["untimed"] = max(seconds - answer.seconds, 0.0)
            answer, seconds = answer.solution, checked_seconds(answer.seconds)
        if isinstance(answer, Result):
            columns |= {"stop_reason": answer.stop_reason, **self._stage_columns(answer.stages)}
            answer = answer.solution
        return answer, seconds, columns

    def _polished(
        self, entrant: Polished, posed: Problem, order: Solution | None
    ) -> tuple[Any, float, dict[str, Any]]:
        if not isinstance(posed, TSP):
            raise NotApplicable("only tours can be polished")
        limit = self.time_limit
        answer, seconds, _ = self._timed(
            entrant.solver, posed, order, limit * entrant.share if limit else None
        )
        answer = solution_of(posed, answer)
        given = evaluate(posed, answer)
        stages = [Stage("given", given.objective, seconds, None, given.feasible)]
        if given.feasible and (limit is None or seconds < limit):
            run = Run(limit - seconds if limit else None, seed=self.seed, threads=self.threads)
            job = Job(posed, run, initial=answer)
            polish_given(job)
            result = job.result("polish", "budget")
            assert result is not None
            answer, seconds = result.solution, seconds + result.elapsed
            stages += result.stages[1:]
        columns = self._stage_columns(stages)
        del columns["given_kind"]  # How another solver works is not known.
        return answer, seconds, columns

    def _as_posed(self, solution: Any, order: Solution | None) -> Solution:
        solution = self.problem.as_solution(solution)
        return _renumbered(solution, None if order is None else np.argsort(order))

    def _stage_columns(self, stages: Sequence[Stage]) -> dict[str, Any]:
        row: dict[str, Any] = {"stages": " ".join(dict.fromkeys(stage.name for stage in stages))}
        for stage in stages:
            row[f"{stage.name}_kind"] = stage.kind
            row[f"{stage.name}_seconds"] = row.get(f"{stage.name}_seconds", 0.0) + stage.seconds
            if stage.feasible and stage.objective is not None:
                row[f"{stage.name}_objective"] = stage.objective
                row[f"{stage.name}_gap_percent"] = gap_percent(self.problem, stage.objective)
        return row


def checked_seconds(seconds: Any) -> float:
    """Return a time that the user states as a float, or raise `InputError`."""
    try:
        if 0 <= float(seconds) < math.inf:
            return float(seconds)
    except (TypeError, ValueError):
        pass
    raise InputError(f"seconds must be a finite number of at least 0, not {seconds!r}")


def _renumbered(solution: Solution, order: Solution | None) -> Solution:
    """Return `order[solution]`. A position out of range is kept, for the evaluator to name."""
    if order is None:
        return solution
    known = (solution >= 0) & (solution < len(order))
    return np.where(known, order.take(solution, mode="clip"), solution)
