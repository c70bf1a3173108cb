"""One solve in progress: its stages, its best solution, and who listens."""

from collections.abc import Callable
from os import PathLike
from typing import Any

from nnopt.evaluators.evaluation import Evaluation, evaluate
from nnopt.pipeline.result import Progress, Result, Stage
from nnopt.problems.base import Problem, Solution
from nnopt.runtime.run import Report, Run, StopReason
from nnopt.tuning.model import Model, as_model


class Job:
    """What a method works on. It brackets each of its stages with `begin` and `finish`."""

    def __init__(
        self,
        problem: Problem,
        run: Run,
        polish: bool | None = None,
        initial: Solution | None = None,
        target: float | None = None,
        callback: Callable[[Progress], object] | None = None,
        model: Model | str | PathLike[str] | None = None,
    ) -> None:
        self.problem = problem
        self.run = run
        self.polish = polish
        self.initial = initial
        self.model = as_model(model)
        self._target = target
        self._callback = callback
        self._stages: list[Stage] = []
        self._trace: list[tuple[str, float, float]] = []
        self._best: tuple[Solution, Evaluation] | None = None
        self._last_finish = 0.0
        run.listener, run.watched = self._hear, callback is not None
        self.begin("initial")
        if initial is not None:
            self.finish(initial)

    def begin(self, name: str, objective_of: Callable[[float], float | None] = float) -> None:
        """Start a stage. `objective_of` turns the values that its solver reports into objectives,
        or into None for a value that no feasible solution stands behind."""
        self.stage = name
        self._objective_of = objective_of

    def finish(self, solution: Solution | None = None, **details: Any) -> None:
        """End the stage, and keep its solution unless an earlier one is better."""
        objective = gap = feasible = None
        if solution is not None:
            checked = evaluate(self.problem, solution)
            objective, gap, feasible = checked.objective, checked.gap_percent, checked.feasible
            if self._best is None or self._rank(checked) <= self._rank(self._best[1]):
                self._best = solution, checked
            if feasible:
                self._note(objective)
        now = self.run.elapsed
        seconds, self._last_finish = now - self._last_finish, now
        self._stages.append(Stage(self.stage, objective, seconds, gap, feasible, details))

    @property
    def best(self) -> Solution | None:
        """The best feasible solution of any stage so far."""
        return self._best[0] if self._best is not None and self._best[1].feasible else None

    def replace_best(self, solution: Solution) -> None:
        """Restate the best solution so far in an equivalent form."""
        assert self._best is not None
        self._best = solution, self._best[1]

    def result(self, method: str, reason: StopReason) -> Result | None:
        """The best solution of any stage, or None if no stage has given one."""
        if self._best is None:
            return None
        solution, checked = self._best
        return Result(
            solution=solution,
            labeled=self.problem.labeled(solution),
            objective=checked.objective,
            feasible=checked.feasible,
            violations=tuple(checked.violations),
            gap_percent=checked.gap_percent,
            method=method,
            seed=self.run.seed,
            elapsed=self.run.elapsed,
            stop_reason=self.run.stop_reason or reason,
            stages=tuple(self._stages),
            trace=tuple(self._trace),
        )

    def _cost(self, objective: float) -> float:
        return -objective if self.problem.maximize else objective

    def _rank(self, checked: Evaluation) -> tuple[bool, float]:
        # Among infeasible solutions the latest wins: their objectives are not comparable.
        return not checked.feasible, self._cost(checked.objective) if checked.feasible else 0.0

    def _note(self, objective: float) -> None:
        if not self._trace or self._trace[-1][::2] != (self.stage, objective):
            self._trace.append((self.stage, self.run.elapsed, objective))
        if self._target is not None and self._cost(objective) <= self._cost(self._target):
            self.run.stop("target")

    def _hear(self, report: Report) -> None:
        objective = None if report.value is None else self._objective_of(report.value)
        if objective is not None:
            self._note(objective)
        if self._callback is not None and self._callback(
            Progress(self.stage, self.run.elapsed, objective, report.done, report.state)
        ):
            self.run.stop("callback")
