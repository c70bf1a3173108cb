"""One picture of a whole run, and saving it."""

import io
import warnings
from pathlib import Path
from typing import Any

from nnopt.errors import InputError
from nnopt.formats.atomic import check_writable, write_bytes
from nnopt.formats.catalogue import entry_of
from nnopt.formats.text import FilePath
from nnopt.jobs.result import Result
from nnopt.plotting.convergence import plot_convergence
from nnopt.plotting.growth import RingRecorder, growth_gif, ring_is_on_the_map
from nnopt.plotting.position import ActivationRecorder
from nnopt.plotting.style import INK, literal, new_figure, set_title, shown_figure
from nnopt.plotting.tour import has_layout, plot_tour
from nnopt.problems.base import Problem
from nnopt.problems.convert import as_problem

Recorder = RingRecorder | ActivationRecorder

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".gif")
_STILLS = 4  # recorded states of the network in one picture
_DIGITS = 6  # of an objective that is not whole


def plot_result(problem: Any, result: Result, recorder: Recorder | None = None) -> Any:
    """Draw a whole run: the tour if it can be drawn, the convergence curve, and what was recorded.

    A user's own route fills most of the figure. For a catalogue instance the search gets more room.

    Args:
        problem: what was solved.
        result: from `solve`.
        recorder: the callback of that solve, if its pictures are to be shown.

    Returns:
        The figure.
    """
    return _overview(shown_figure(7, 4.5), as_problem(problem), result, recorder)


def _overview(figure: Any, problem: Problem, result: Result, recorder: Recorder | None) -> Any:
    stills = recorder.pictures(problem, _STILLS) if recorder else 0
    has_map = has_layout(problem)
    if has_map and entry_of(problem) is None:
        route, curve, row = _route_panels(figure, stills)
    else:
        route, curve, row = _search_panels(figure, stills, has_map)
    if recorder and stills:
        recorder.draw(problem, row)
    plot_convergence(problem, result, curve)
    if has_map:
        plot_tour(problem, result.solution, route)
    set_title(route if has_map else curve, _outcome(problem, result))
    heading = f"{problem.name}: {problem.describe()}" if problem.name else problem.describe()
    figure.suptitle(" ", color=INK).set(**literal(heading))
    return figure


def _route_panels(figure: Any, stills: int) -> tuple[Any, Any, list[Any]]:
    """Axes for the route, and in a strip below it for the curve and the stills."""
    figure.set_size_inches(11, 10)
    top, strip = figure.subfigures(2, height_ratios=(5, 1))
    route = top.add_axes((0.02, 0.01, 0.96, 0.92))  # fixed, so that names are placed for its size
    *row, curve = strip.subplots(1, stills + 1, squeeze=False, width_ratios=[1] * stills + [2])[0]
    return route, curve, row


def _search_panels(figure: Any, stills: int, has_map: bool) -> tuple[Any, Any, list[Any]]:
    """Axes for the route, or None, and for the curve beside it; and for the stills above both."""
    row, panel = [], figure
    if stills:
        figure.set_size_inches(11, 8.2)
        top, panel = figure.subfigures(2, height_ratios=(3, 5))
        row = list(top.subplots(1, stills, squeeze=False)[0])
    elif has_map:
        figure.set_size_inches(11, 5.2)
    if not has_map:
        return None, panel.add_subplot(), row
    route, curve = panel.subplots(1, 2, width_ratios=(6, 5))
    return route, curve, row


def _outcome(problem: Problem, result: Result) -> str:
    if not result.feasible:
        return "not feasible: " + ", ".join(violation.name for violation in result.violations[:3])
    gap = "" if result.gap_percent is None else f", gap {result.gap_percent:.2f}%"
    whole = isinstance(result.objective, int) or abs(result.objective) >= 10**_DIGITS
    value = f"{result.objective:,.0f}" if whole else f"{result.objective:,.{_DIGITS}g}"
    return f"{problem.objective_name} {value}{gap}"


def check_plot_path(problem: Problem, path: FilePath) -> None:
    """Refuse, before any solving, a picture that `save_plot` could not write."""
    suffix = Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"a picture's name must end in one of {', '.join(_SUFFIXES)}", path)
    if suffix == ".gif" and not ring_is_on_the_map(problem):
        raise InputError("a GIF shows a tour's ring, which needs distances from coordinates", path)
    check_writable(path)


def save_plot(
    problem: Any, result: Result, path: FilePath, recorder: Recorder | None = None
) -> None:
    """Save `plot_result`, or to a .gif the recorded ring's growth.

    Args:
        problem, result, recorder: as for `plot_result`.
        path: a .png, .svg, .pdf, .jpg or .gif file.

    Raises:
        InputError: for another suffix, a GIF of a problem without coordinates, or a file that
            cannot be written.
    """
    problem = as_problem(problem)
    check_plot_path(problem, path)
    suffix, file = Path(path).suffix.lower(), io.BytesIO()
    if suffix == ".gif":
        ring = recorder if isinstance(recorder, RingRecorder) else RingRecorder()
        file.write(growth_gif(problem, result, ring, _outcome(problem, result)))
    else:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the picture shows a box
            figure = _overview(new_figure(7, 4.5), problem, result, recorder)
            figure.savefig(file, format=suffix[1:], dpi=110)
    write_bytes(path, file.getvalue())
