"""The terms of one spell of training, and the one place where it runs its solves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nnopt.bench.trial import Trial
from nnopt.bench.workers import Workers
from nnopt.tuning.model import Model

Tick = Callable[[float], object]  # hears the share of some work that is done


@dataclass(frozen=True)
class Lesson:
    workers: Workers
    seed: int = 0
    effort: float = 1.0
    base: Model | None = None  # to train further; None starts from random weights
    tick: Tick = lambda _: None

    def between(self, start: float, end: float) -> "Lesson":
        """The same lesson, for a stretch of its progress."""
        return replace(self, tick=lambda done: self.tick((1 - done) * start + done * end))

    def run(self, trials: Sequence[Trial]) -> list[dict[str, Any]]:
        """A row for each trial, in their order. A solve that raised an error ends the training."""
        rows = self.workers.map([trial.run for trial in trials], self.tick)
        for trial, row in zip(trials, rows, strict=True):
            if "objective" not in row:
                raise RuntimeError(f"a training run on {trial.problem!r} failed: {row['error']}")
        return rows
