"""The live display of a solve, on a terminal only."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from nnopt.cli.terminal import number, percent
from nnopt.evaluators.evaluation import gap_percent
from nnopt.pipeline.result import Progress
from nnopt.problems.base import Problem

_REFRESHES_PER_SECOND = 8


@contextlib.contextmanager
def live_progress(
    problem: Problem, time_limit: float | None
) -> Iterator[Callable[[Progress], None] | None]:
    """A callback that shows each stage's progress, or None if nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as bars
    from rich.console import Console

    display = bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=24),
        bars.TextColumn("{task.fields[figures]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=_REFRESHES_PER_SECOND,
    )
    task = display.add_task("starting", total=None, figures="")
    last_stage, last_time = "", 0.0

    def show(now: Progress) -> None:
        nonlocal last_stage, last_time
        if now.stage == last_stage and now.elapsed - last_time < 1 / _REFRESHES_PER_SECOND:
            return
        last_stage, last_time = now.stage, now.elapsed
        figures = [f"{now.elapsed:.1f} s"]
        if now.objective is not None:
            figures.append(f"{problem.objective_name} {number(now.objective)}")
            if (gap := gap_percent(problem, now.objective)) is not None:
                figures.append(f"gap {percent(gap)}")
        done = now.elapsed / time_limit if time_limit else now.done or 0.0
        completed = min(done, 0.999)  # at 1, Rich would take the whole solve for finished
        display.update(
            task, description=now.stage, total=1, completed=completed, figures="  ".join(figures)
        )

    with display:
        yield show
