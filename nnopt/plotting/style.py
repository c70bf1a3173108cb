"""The look that all pictures share."""

import sys
from typing import Any

import numpy as np

INK = "#1f2933"
MUTED = "#7b8794"
GRID = "#e4e7eb"
ORANGE = "#e8590c"
BLUE = "#1c64b8"
STAGE_COLORS = (ORANGE, BLUE, "#2b8a3e", "#862e9c")


def new_figure(width: float, height: float) -> Any:
    """Return a figure, sized in inches, that needs no window and leaves pyplot's state alone."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained", facecolor="white")


def in_notebook() -> bool:
    """Whether this process is a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def shown_figure(width: float, height: float) -> Any:
    """Like `new_figure`, but in a notebook the figure appears below its cell."""
    if not in_notebook():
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


def set_title(axes: Any, text: str) -> None:
    """Set a title that may hold a user's text."""
    axes.set_title(" ", fontsize=10, color=INK).set(**literal(text))
