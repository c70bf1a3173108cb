"""What `solve` gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

from numpy.typing import NDArray

from nnopt.problems.base import Solution, Violation
from nnopt.runtime.run import StopReason

StageKind = Literal["network", "classical", "exact"]


@dataclass(frozen=True)
class Stage:
    """One step of a method.

    Attributes:
        name: such as "ring", "repair" or "polish".
        objective: of the solution that this stage ended with, or None if it had none.
        seconds: since the stage before it ended.
        gap_percent: from the catalogue's best value, if the instance is in it.
        feasible: whether that solution is, or None if there was none.
        details: what else the stage tells, such as whether a net settled.
        kind: "network" if it is a network's dynamics alone, "exact" if it proves what it finds,
            and else "classical".
    """

    name: str
    objective: float | None
    seconds: float
    gap_percent: float | None = None
    feasible: bool | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    kind: StageKind = "classical"


@dataclass(frozen=True)
class Progress:
    """What a callback sees. It stops the run by returning True.

    Attributes:
        stage: the name of the stage that is running.
        elapsed: seconds since the solve began.
        objective: the stage's best feasible one so far, by the solver's own count, if it has one.
        done: the share of the stage that is behind it, if that is known.
        state: the network now, where it can be drawn. Copy it to keep it.
        bound: an objective that no solution can beat, if one is proven so far.
    """

    stage: str
    elapsed: float
    objective: float | None
    done: float | None
    state: NDArray[Any] | None
    bound: float | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """The best solution of any stage, as the evaluator found it on the original problem.

    Attributes:
        solution: an array, in which cities and locations count from 0.
        labeled: the same in the user's own names.
        objective: its length, energy, cut or size.
        feasible: whether it breaks no constraint.
        violations: those that it breaks.
        gap_percent: from the catalogue's best value, if the instance is in it.
        method: the name of the method that ran.
        seed: pass it to `solve` to repeat the run.
        elapsed: seconds, without one-off compilation.
        compile_seconds: what this call spent compiling kernels or loading them from disk.
        stop_reason: "stable", "budget", "time_limit", "target", "callback" or "interrupted"; or
            "optimal" or "infeasible", if that is proven.
        stages: each stage, in the order in which they ran.
        trace: (stage, seconds, objective) at each improvement.
        bound: an objective that no solution can beat, or None if this run has proven none.
        conflict: for a model that is proven infeasible, constraints that cannot hold together.
        alternatives: for a constraint model, some good solutions that differ, the best first.
    """

    solution: Solution = field(repr=False)
    objective: float
    feasible: bool
    violations: tuple[Violation, ...]
    gap_percent: float | None
    method: str
    seed: int
    elapsed: float
    compile_seconds: float
    stop_reason: StopReason
    stages: tuple[Stage, ...] = field(repr=False)
    trace: tuple[tuple[str, float, float], ...] = field(repr=False)
    _labeled: Any = field(repr=False)  # The names, or a `partial` that will make them.
    bound: float | None = None
    conflict: tuple[str, ...] = field(default=(), repr=False)
    alternatives: tuple[Solution, ...] = field(default=(), repr=False)

    @property
    def optimal(self) -> bool:
        """Whether it is proven that no solution is better."""
        return self.stop_reason == "optimal"

    @cached_property
    def labeled(self) -> Any:
        return self._labeled() if isinstance(self._labeled, partial) else self._labeled


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a solve.

    Attributes:
        result: from `solve`, the best so far, or None if there was nothing yet.
        results: from `solve_many`, the same for each problem.
    """

    def __init__(self, result: Result | None = None, results: Sequence[Result | None] = ()) -> None:
        super().__init__()
        self.result, self.results = result, results
