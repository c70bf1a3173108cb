"""What `solve` gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from nnopt.problems.base import Solution, Violation
from nnopt.runtime.run import StopReason


@dataclass(frozen=True)
class Stage:
    """One step of a method. A step that ends without a solution has no objective."""

    name: str
    objective: float | None
    seconds: float
    gap_percent: float | None = None
    feasible: bool | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Progress:
    """What a callback sees. It stops the run by returning True."""

    stage: str
    elapsed: float
    objective: float | None  # the stage's best so far, by the solver's own count
    done: float | None  # the share of the stage that is behind it
    state: NDArray[Any] | None  # the network now, where it can be drawn; copy it to keep it


@dataclass(frozen=True, eq=False)
class Result:
    """A solution, as the evaluator found it on the original problem."""

    solution: Solution = field(repr=False)
    labeled: Any = field(repr=False)
    objective: float
    feasible: bool
    violations: tuple[Violation, ...]
    gap_percent: float | None
    method: str
    seed: int
    elapsed: float
    stop_reason: StopReason
    stages: tuple[Stage, ...] = field(repr=False)
    trace: tuple[tuple[str, float, float], ...] = field(repr=False)  # stage, seconds, objective


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a solve. `result` is the best so far, or None if there was nothing yet."""

    def __init__(self, result: Result | None = None) -> None:
        super().__init__()
        self.result = result
