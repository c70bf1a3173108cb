"""The look that all pictures share."""

import sys
import threading
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

INK = "#1f2933"
MUTED = "#7b8794"
GRID = "#e4e7eb"
ORANGE = "#e8590c"
BLUE = "#1c64b8"
STAGE_COLORS = (ORANGE, BLUE, "#2b8a3e", "#862e9c")
_KEYS_HIGH = 16  # a legend gains a column for each this many

# The bounds and the former width of axes that made room for a legend. A redrawing, as in an
# animation, then takes no more room.
_narrowed: WeakKeyDictionary[Any, tuple[Any, float]] = WeakKeyDictionary()


def new_figure(width: float, height: float) -> Any:
    """Return a figure, sized in inches, that needs no window and leaves pyplot's state alone."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained", facecolor="white")


def in_notebook() -> bool:
    """Whether this process is a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def shown_figure(width: float, height: float) -> Any:
    """Like `new_figure`, but pyplot has it, for `plt.show()` and for a notebook's cell.

    Other threads, such as a web server's, get no window: pyplot is not safe there.
    """
    if threading.current_thread() is not threading.main_thread() and not in_notebook():
        return new_figure(width, height)
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained", facecolor="white")


def new_axes(width: float, height: float) -> Any:
    """Return the single axes of a new `shown_figure`."""
    return shown_figure(width, height).add_subplot()


def panels(ax: Any) -> list[Any]:
    """Return the user's `ax` argument as a list: it may be None, one axes or an array of them."""
    return [] if ax is None else np.ravel(ax).tolist()


def new_panels(count: int) -> list[Any]:
    """Return a row of `count` axes in a new `shown_figure`."""
    return panels(shown_figure(3 * count, 3.2).subplots(1, count))


def literal(text: object, longest: int = 80) -> dict[str, Any]:
    """Return `Text` properties that draw a user's text as it is, never as a formula.

    Unprintable characters become spaces, and the text is cut to `longest` characters.
    """
    shown = "".join(c if c.isprintable() else " " for c in str(text))
    shown = shown if len(shown) <= longest else shown[: longest - 3] + "..."
    return {"text": shown, "parse_math": False, "usetex": False}


def add_legend(
    axes: Any, keys: Sequence[tuple[Any, object]], longest: int = 24, title: str | None = None
) -> None:
    """List (artist, name) pairs to the right of the axes, where they cover nothing."""
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + len(keys) // _KEYS_HIGH}
    look = {"frameon": False, "fontsize": 8, "title_fontsize": 9, "handlelength": 1.5}
    legend = axes.legend([key for key, _ in keys], [" "] * len(keys), title=title, **place, **look)
    for text, (_, name) in zip(legend.get_texts(), keys, strict=True):
        text.set(**literal(name, longest))
    if axes.figure.figure.get_layout_engine() is None or axes.get_subplotspec() is None:
        # No layout will make room, so the axes give it up, as they do for a colour bar.
        left, bottom, width, height = now = axes.get_position(original=True).bounds
        narrowed, before = _narrowed.get(axes, (None, width))
        width = before if now == narrowed else width
        needed = 1.1 * legend.get_window_extent().width / axes.figure.bbox.width
        axes.set_position((left, bottom, max(width - needed, width / 2), height))
        axes.set_in_layout(True)
        _narrowed[axes] = axes.get_position(original=True).bounds, width


def set_title(axes: Any, text: str) -> None:
    """Set a title that may hold a user's text."""
    axes.set_title(" ", fontsize=10, color=INK).set(**literal(text))
