"""What every trainer is given: its seed and effort, and the workers that run its solves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nnopt.bench.trial import Trial
from nnopt.bench.workers import Workers
from nnopt.tuning.model import Model

ProgressCallback = Callable[[float], object]  # called with the share of the work that is done


@dataclass(frozen=True)
class TrainingContext:
    """The settings and resources of one training run."""

    workers: Workers
    seed: int = 0
    effort: float = 1.0  # scales the number of instances and solves
    base: Model | None = None  # the model to train further; None starts from random weights
    on_progress: ProgressCallback = lambda _: None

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
        rows = self.workers.map([trial.run for trial in trials], self.on_progress)
        for trial, row in zip(trials, rows, strict=True):
            if "objective" not in row:
                raise RuntimeError(f"a training run on {trial.problem!r} failed: {row['error']}")
        return rows
