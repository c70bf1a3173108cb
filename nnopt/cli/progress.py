"""What the progress bar says during `nnopt solve`."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator

from nnopt.cli.terminal import number, percent
from nnopt.evaluators.evaluation import gap_percent
from nnopt.jobs.result import Progress
from nnopt.problems.base import Problem
from nnopt.runtime.jit import compile_clock

# A small problem is often solved sooner than Rich is imported, so its bar appears only later.
_QUICK_SIZE = 500  # cities or variables
_QUIET_SECONDS = 0.2


@contextlib.contextmanager
def live_progress(
    problem: Problem, time_limit: float | None
) -> Iterator[Callable[[Progress], None] | None]:
    """Yield a callback that shows each stage's progress, or None if stderr is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from nnopt.plotting.progress import ProgressBar

    @functools.cache
    def begin() -> None:
        with compile_clock.counting():  # This keeps the import of Rich off the solve's clock.
            bar.show(0.0, "starting")

    def show(now: Progress) -> None:
        if problem.size <= _QUICK_SIZE and now.elapsed < _QUIET_SECONDS:
            return
        begin()
        text = f"{now.stage}, {now.elapsed:.1f} s"
        if now.objective is not None:
            text += f", {problem.objective_name} {number(now.objective)}"
            if (gap := gap_percent(problem, now.objective)) is not None:
                text += f", gap {percent(gap)}"
        if now.bound is not None:
            text += f", bound {number(now.bound)}"
        bar.show(now.elapsed / time_limit if time_limit else now.done or 0.0, text, estimate=False)

    with ProgressBar() as bar:
        if problem.size > _QUICK_SIZE:
            begin()
        yield show


def calling(*callbacks: Callable[[Progress], object] | None) -> Callable[[Progress], None] | None:
    """One callback that calls those that are given, or None if none is."""

    def call_each(progress: Progress) -> None:
        for callback in filter(None, callbacks):
            callback(progress)

    return call_each if any(callbacks) else None
