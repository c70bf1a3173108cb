"""The one place where training runs its solves."""

from collections.abc import Callable, Sequence
from typing import Any

from nnopt.bench.trial import Trial

Tick = Callable[[float], object]  # hears the share of some work that is done


def run_trials(trials: Sequence[Trial], tick: Tick) -> list[dict[str, Any]]:
    """A row for each trial, in their order. A solve that raised an error ends the training."""
    rows: list[dict[str, Any]] = []
    for trial in trials:
        rows.append(trial.run())
        if "objective" not in rows[-1]:
            raise RuntimeError(f"a training run on {trial.problem!r} failed: {rows[-1]['error']}")
        tick(len(rows) / len(trials))
    return rows
