"""The progress bar: on a terminal, in a notebook, or as lines in a log."""

import html
import math
import sys
import time
from typing import Any, Self

from nnopt.jobs.result import Progress
from nnopt.plotting.style import in_notebook

_REFRESH_SECONDS = 0.15  # between redraws, which looks smooth and costs the work little
_LOG_SECONDS = 10  # between lines of a log, which are not overwritten
_BAR_WIDTH = 24  # characters, which leaves room for the text on a line of 80


class ProgressBar:
    """Shows progress within a `with` block. Pass it as the `callback` of `solve`, or call `show`.

    Args:
        visible: whether to show anything. By default only on a terminal or in a notebook.
            Elsewhere, a visible bar writes a line to stderr every ten seconds.
    """

    def __init__(self, visible: bool | None = None) -> None:
        self._live = in_notebook() or (sys.stderr is not None and sys.stderr.isatty())
        self._visible = self._live if visible is None else visible
        self._display: Any = None
        self._first_step: tuple[float, float] | None = None  # its time, and the share then done
        self._drawn_at = -math.inf
        self._undrawn: tuple[float, str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._undrawn is not None:
            self._draw(*self._undrawn)
        if self._display is not None and not in_notebook():
            self._display.stop()

    def __call__(self, progress: Progress) -> None:
        value = "" if progress.objective is None else f", {progress.objective:.10g}"
        value += "" if progress.bound is None else f", bound {progress.bound:.10g}"
        text = f"{progress.stage}, {progress.elapsed:.1f} s{value}"
        # The share is that of one stage, which says little about the time left for the whole.
        self.show(progress.done or 0.0, text, estimate=False)

    def show(self, done: float, text: str, estimate: bool = True) -> None:
        """Move the bar. It is redrawn only a few times a second, so call this as often as you like.

        Args:
            done: the share of the work that is finished, from 0 to 1.
            text: what stands beside the bar.
            estimate: whether to add the time left, at the pace so far.
        """
        if not self._visible:
            return
        now = time.monotonic()
        if estimate:
            text += self._time_left(done, now)
        self._undrawn = done, text
        if now - self._drawn_at >= (_REFRESH_SECONDS if self._live else _LOG_SECONDS):
            self._drawn_at, self._undrawn = now, None
            self._draw(done, text)

    def _time_left(self, done: float, now: float) -> str:
        """The pace is measured from the first step, since the start-up before it is slower."""
        if self._first_step is None:
            self._first_step = (now, done) if done > 0 else None
            return ""
        first_time, first_done = self._first_step
        if not first_done < done < 1:
            return ""
        return f", about {_duration((now - first_time) * (1 - done) / (done - first_done))} left"

    def _draw(self, done: float, text: str) -> None:
        if in_notebook():
            page = f'<progress value="{done:.3f}"></progress> {html.escape(text)}'
            content = {"text/html": page, "text/plain": text}
            if self._display is None:
                display = sys.modules["IPython"].display.display
                self._display = display(content, raw=True, display_id=True)
            else:
                self._display.update(content, raw=True)
        elif self._live:
            self._display = self._display or _terminal_bar()
            self._display.update(self._display.task_ids[0], completed=done, description=text)
        else:
            print(f"nnopt: {text}", file=sys.stderr, flush=True)


def _terminal_bar() -> Any:
    from rich import progress as bars
    from rich.console import Console

    bar = bars.Progress(
        bars.BarColumn(_BAR_WIDTH),
        bars.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=1)
    bar.start()
    return bar


def _duration(seconds: float) -> str:
    """Return the time in the smallest unit that keeps it to two digits."""
    if seconds < 100:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 100 * 60 else f"{seconds / 3600:.1f} h"
