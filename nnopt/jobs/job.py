"""One solve in progress: its stages, its best solution, and who listens."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from typing import Any

from nnopt.evaluators.evaluation import Evaluation, evaluate
from nnopt.jobs.result import Progress, Result, Stage, StageKind
from nnopt.problems.base import Problem, Solution
from nnopt.runtime.run import Report, Run, StopReason
from nnopt.tuning.model import Model, as_model

# Naming this many variables would eat into a short time limit, so it waits until it is asked for.
# Fewer are named at once, so that a result does not keep its problem in memory.
_FEWEST_LABELLED_LATE = 50_000

PROOFS = ("optimal", "infeasible")  # These reasons stand even if the run has also been stopped.

# Turns a value that a solver reports into an objective, or None if no feasible solution has it.
ObjectiveOf = Callable[[float], float | None]


@dataclass
class OpenStage:
    """A stage that is running. Before it ends, it fills in what it found."""

    name: str
    objective_of: ObjectiveOf
    solution: Solution | None = None
    details: dict[str, Any] = field(default_factory=dict)


class Job:
    """What a method works on: the problem, the `Run`, and the options of `nnopt.solve`.

    A method runs each of its stages in `with job.stage(...)`. The job has each stage's solution
    evaluated, and keeps the best.
    """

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
        self.searched = problem  # A method may put a form here that is easier to search.
        self.run = run
        self.polish = polish
        self.initial = initial
        self.model = as_model(model)
        self.tuned = model is not None and self.model.scores_small_tours
        self.provable = True  # False if a subclass judges solutions by rules of its own.
        self.bound: float | None = None
        self.conflict: tuple[str, ...] = ()
        self.alternatives: Sequence[Solution] = ()
        self.target = target
        self._callback = callback
        self._open: OpenStage | None = None
        self._stages: list[Stage] = []
        self._trace: list[tuple[str, float, float]] = []
        self._best: tuple[Solution, Evaluation] | None = None
        self._latest: Solution | None = None
        self._last_end = 0.0
        run.listener, run.watched = self._hear, callback is not None
        if initial is not None:
            with self.stage("initial", kind="classical") as stage:
                stage.solution = initial

    @contextlib.contextmanager
    def stage(
        self, name: str, kind: StageKind, objective_of: ObjectiveOf = float
    ) -> Iterator[OpenStage]:
        """Run the block as a stage. Stages follow each other, and never nest."""
        assert self._open is None, f"the stage {self._open.name} is still open"
        self._open = stage = OpenStage(name, objective_of)
        try:
            yield stage
        finally:
            self._open = None
        objective = gap = feasible = None
        if stage.solution is not None:
            self._latest = stage.solution
            checked = evaluate(self.problem, stage.solution)
            objective, gap, feasible = checked.objective, checked.gap_percent, checked.feasible
            if self._best is None or self._rank(stage.solution, checked) <= self._rank(*self._best):
                self._best = stage.solution, checked
            if feasible:
                self._note(name, objective)
        now = self.run.elapsed
        seconds, self._last_end = now - self._last_end, now
        self._stages.append(Stage(name, objective, seconds, gap, feasible, stage.details, kind))

    @property
    def feasible(self) -> bool:
        """Whether any stage so far has found a feasible solution."""
        return self._best is not None and self._best[1].feasible

    @property
    def best(self) -> Solution:
        """What a stage goes on from: the best feasible solution, or else the latest one."""
        best = self._best[0] if self._best is not None and self.feasible else self._latest
        assert best is not None, "no stage has ended with a solution"
        return best

    @property
    def best_objective(self) -> float | None:
        """The objective of the best feasible solution, if there is one."""
        return self._best[1].objective if self._best is not None and self.feasible else None

    def result(self, method: str, reason: StopReason) -> Result | None:
        """Return the best solution with the account of the run, or None if there is none yet."""
        if self._best is None:
            return None
        solution, checked = self._best
        label = partial(self.problem.labeled, solution.copy())
        return Result(
            solution=solution,
            objective=checked.objective,
            feasible=checked.feasible,
            violations=tuple(checked.violations),
            gap_percent=checked.gap_percent,
            method=method,
            seed=self.run.seed,
            elapsed=self.run.elapsed,
            compile_seconds=self.run.compile_seconds,
            stop_reason=reason if reason in PROOFS else self.run.stop_reason or reason,
            stages=tuple(self._stages),
            trace=tuple(self._trace),
            bound=checked.objective if reason == "optimal" else self.bound,
            conflict=self.conflict,
            alternatives=tuple(self.alternatives),
            _labeled=label() if self.problem.size < _FEWEST_LABELLED_LATE else label,
        )

    def _cost(self, objective: float) -> float:
        return -objective if self.problem.maximize else objective

    def _rank(self, solution: Solution, checked: Evaluation) -> tuple[int, float]:
        """Infeasible solutions rank by their faults alone, since their objectives mean little."""
        if checked.feasible:
            return 0, self._cost(checked.objective)
        return self.problem.fault_count(solution), 0.0

    def _note(self, stage: str, objective: float) -> None:
        """Add a feasible objective to the trace, and stop the run if it meets the target."""
        if not self._trace or self._trace[-1][::2] != (stage, objective):
            self._trace.append((stage, self.run.elapsed, objective))
        if self.target is not None and self._cost(objective) <= self._cost(self.target):
            self.run.stop("target")

    def _hear(self, report: Report) -> None:
        stage = self._open
        assert stage is not None, "a solver ran outside any stage"
        objective = None if report.value is None else stage.objective_of(report.value)
        if objective is not None:
            self._note(stage.name, objective)
        if self._callback is not None and self._callback(
            Progress(stage.name, self.run.elapsed, objective, report.done, report.state, self.bound)
        ):
            self.run.stop("callback")
