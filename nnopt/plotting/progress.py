"""Progress with the time left: on a terminal, in a notebook, or as lines in a log."""

import html
import math
import sys
import time
from typing import Any, Self

from nnopt.pipeline.result import Progress
from nnopt.plotting.style import in_notebook

_REFRESH_SECONDS, _LOG_SECONDS = 0.15, 10


class ProgressBar:
    """Use it in a `with` block, by `show` or as the `callback` of `solve`.

    By default it is `visible` only on a terminal or in a notebook.
    """

    def __init__(self, visible: bool | None = None) -> None:
        self._live = in_notebook() or (sys.stderr is not None and sys.stderr.isatty())
        self._visible = self._live if visible is None else visible
        self._display: Any = None
        self._first: tuple[float, float] | None = None  # when it first moved, and how far
        self._shown = -math.inf
        self._held: tuple[float, str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._held is not None:
            self._draw(*self._held)
        if self._display is not None and not in_notebook():
            self._display.stop()

    def __call__(self, progress: Progress) -> None:
        value = "" if progress.objective is None else f", {progress.objective:.10g}"
        self._first = None  # the share is of one stage, which says little about the whole
        self.show(progress.done or 0.0, f"{progress.stage}, {progress.elapsed:.1f} s{value}")

    def show(self, done: float, text: str) -> None:
        """`done` is the share of the work that is behind."""
        if not self._visible:
            return
        now = time.monotonic()
        if self._first is None:
            self._first = (now, done) if done > 0 else None  # start-up says nothing of the pace
        elif self._first[1] < done < 1:
            left = (now - self._first[0]) * (1 - done) / (done - self._first[1])
            text += f", about {_span(left)} left"
        self._held = done, text
        if now - self._shown >= (_REFRESH_SECONDS if self._live else _LOG_SECONDS):
            self._shown, self._held = now, None
            self._draw(done, text)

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

    columns = bars.BarColumn(24), bars.TextColumn("{task.description}", markup=False)
    bar = bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    bar.add_task("", total=1)
    bar.start()
    return bar


def _span(seconds: float) -> str:
    if seconds < 100:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
