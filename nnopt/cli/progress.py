"""What the progress bar says during `nnopt solve`."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from nnopt.cli.terminal import number, percent
from nnopt.evaluators.evaluation import gap_percent
from nnopt.pipeline.result import Progress
from nnopt.plotting.progress import ProgressBar
from nnopt.problems.base import Problem


@contextlib.contextmanager
def live_progress(
    problem: Problem, time_limit: float | None
) -> Iterator[Callable[[Progress], None] | None]:
    """Yield a callback that shows each stage's progress, or None if stderr is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return

    def show(now: Progress) -> None:
        text = f"{now.stage}, {now.elapsed:.1f} s"
        if now.objective is not None:
            text += f", {problem.objective_name} {number(now.objective)}"
            if (gap := gap_percent(problem, now.objective)) is not None:
                text += f", gap {percent(gap)}"
        bar.show(now.elapsed / time_limit if time_limit else now.done or 0.0, text, estimate=False)

    with ProgressBar() as bar:
        bar.show(0.0, "starting")  # This also keeps the import of Rich off the solve's clock.
        yield show
