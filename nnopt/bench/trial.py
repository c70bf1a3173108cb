"""One solver on one instance, timed from outside and judged by the evaluator."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from nnopt.evaluators.evaluation import evaluate, gap_percent
from nnopt.jit import compile_clock
from nnopt.pipeline.result import Result
from nnopt.pipeline.solve import solve
from nnopt.problems.base import Problem
from nnopt.problems.tsp import TSP


@dataclass(frozen=True)
class Trial:
    problem: Problem
    solver: Any
    seed: int
    time_limit: float | None
    threads: int = 1
    shuffle: bool = True

    def run(self) -> dict[str, Any]:
        """The measured columns. A solver's exception goes in the column `error`."""
        try:
            return self._measure()
        except Exception as error:
            return failure(error)

    def _measure(self) -> dict[str, Any]:
        posed, order = self.problem, None
        if self.shuffle and isinstance(posed, TSP):
            # Some files list their cities in an optimal order.
            order = np.random.default_rng(self.seed).permutation(posed.size)
            posed = replace(posed.reordered(order), name=None)
        with threadpool_limits(self.threads):
            started = time.perf_counter() - compile_clock.seconds
            answer = self._solve(posed)
            seconds = time.perf_counter() - compile_clock.seconds - started
        solution = posed.as_solution(answer.solution if isinstance(answer, Result) else answer)
        if order is not None:
            known = (solution >= 0) & (solution < len(order))
            solution = np.where(known, order.take(solution, mode="clip"), solution)
        checked = evaluate(self.problem, solution)
        row = {
            "objective": checked.objective,
            "feasible": checked.feasible,
            "gap_percent": checked.gap_percent,
            "seconds": seconds,
            "error": "; ".join(map(str, checked.violations)) or None,
        }
        return row | self._stage_columns(answer) if isinstance(answer, Result) else row

    def _solve(self, problem: Problem) -> Any:
        if callable(self.solver):
            return self.solver(problem, self.time_limit, self.seed)
        options = self.solver if isinstance(self.solver, Mapping) else {"method": self.solver}
        common = {"time_limit": self.time_limit, "seed": self.seed, "threads": self.threads}
        return solve(problem, **{**common, **options})

    def _stage_columns(self, result: Result) -> dict[str, Any]:
        row: dict[str, Any] = {"stop_reason": result.stop_reason}
        for stage in result.stages:
            row[f"{stage.name}_seconds"] = row.get(f"{stage.name}_seconds", 0.0) + stage.seconds
            if stage.feasible and stage.objective is not None:
                row[f"{stage.name}_objective"] = stage.objective
                row[f"{stage.name}_gap_percent"] = gap_percent(self.problem, stage.objective)
        return row


def failure(error: Exception) -> dict[str, Any]:
    return {"feasible": False, "error": f"{type(error).__name__}: {error}"}
