"""What every trainer is given: its seed and effort, and the workers that run its solves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.bench.trial import Trial
from nnopt.bench.workers import Workers
from nnopt.problems.base import Problem
from nnopt.training import costs
from nnopt.tuning.model import Model

ProgressCallback = Callable[[float], object]  # called with the share of the work that is done
RunCost = Callable[[Any, float], float]  # the work of one solve, from its problem and its effort
# Short, so that many runs fit, and most end above the optimum, where they can be told apart.
USUAL_SOLVE_EFFORT = 0.25


@dataclass(frozen=True)
class TrainingContext:
    """The settings and resources of one training run."""

    workers: Workers
    seed: int = 0
    effort: float = 1.0  # scales the number of instances and solves
    base: Model | None = None  # the model to train further; None starts from random weights
    on_progress: ProgressCallback = lambda _: None
    solve_effort: float = USUAL_SOLVE_EFFORT  # of the runs of `auto` that choose and judge
    time_limit: float | None = None  # of the same runs, in place of their effort

    def between(self, start: float, end: float) -> "TrainingContext":
        """Return a copy whose progress from 0 to 1 is reported as that from `start` to `end`."""
        return replace(
            self, on_progress=lambda done: self.on_progress((1 - done) * start + done * end)
        )

    def run(self, trials: Sequence[Trial]) -> list[dict[str, Any]]:
        """Run the trials, and return a benchmark row for each, in their order.

        Raises:
            RuntimeError: if a solve raised an error.
        """
        rows = self.workers.map(
            [trial.run_warm if trial.time_limit else trial.run for trial in trials],
            self.on_progress,
        )
        for trial, row in zip(trials, rows, strict=True):
            if "objective" not in row:
                raise RuntimeError(f"a training run on {trial.problem!r} failed: {row['error']}")
        return rows

    def work_of(self, cost: RunCost, problem: Problem, method: str) -> float:
        """Return about how much work a `trial` is, which without a limit `cost` tells."""
        if self.time_limit is None or method != "auto":
            return cost(problem, self.solve_effort)
        return self.time_limit * costs.PLANNED_SPEED

    def trial(self, problem: Problem, model: Model, seed: int, method: str) -> Trial:
        """Return a run with a model. Methods other than `auto` do their usual work."""
        if method != "auto":
            return Trial(problem, {"method": method, "model": model}, seed, None)
        effort = 1.0 if self.time_limit else self.solve_effort
        return Trial(problem, {"effort": effort, "model": model}, seed, self.time_limit)

    def outcomes(self, trials: Sequence[Trial]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Run the trials, and return their costs and their seconds.

        A cost is the objective, negated if that is maximised, or inf if the run is infeasible.
        """
        rows = self.run(trials)
        found = [
            (-1 if trial.problem.maximize else 1) * row["objective"] if row["feasible"] else np.inf
            for trial, row in zip(trials, rows, strict=True)
        ]
        return np.array(found, float), np.array([row["seconds"] for row in rows])
