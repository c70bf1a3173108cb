"""One picture of a whole run, and saving it."""

import io
import warnings
from pathlib import Path
from typing import Any

from nnopt.errors import InputError
from nnopt.formats.atomic import check_writable, write_bytes
from nnopt.formats.text import FilePath
from nnopt.pipeline.result import Result
from nnopt.plotting.convergence import plot_convergence
from nnopt.plotting.growth import RingRecorder, growth_gif, plot_growth, ring_is_on_the_map
from nnopt.plotting.position import ActivationRecorder, plot_activations
from nnopt.plotting.style import INK, literal, new_figure, set_title, shown_figure
from nnopt.plotting.tour import plot_tour
from nnopt.problems.base import Problem
from nnopt.problems.convert import as_problem
from nnopt.problems.tsp import TSP

Recorder = RingRecorder | ActivationRecorder

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".gif")


def plot_result(problem: Any, result: Result, recorder: Recorder | None = None) -> Any:
    """A figure with the convergence curve, the tour if it can be drawn, and what was recorded."""
    return _overview(shown_figure(7, 4.5), as_problem(problem), result, recorder)


def _overview(figure: Any, problem: Problem, result: Result, recorder: Recorder | None) -> Any:
    has_map = isinstance(problem, TSP) and problem.layout is not None
    panel = figure
    if has_map:
        figure.set_size_inches(11, 5.2)
    if isinstance(recorder, RingRecorder) and not ring_is_on_the_map(problem):
        recorder = None
    if recorder and recorder.frames:
        figure.set_size_inches(11, 8.2)
        stills, panel = figure.subfigures(2, height_ratios=(3, 5))
        row = stills.subplots(1, len(recorder.stills(4)))
        if isinstance(recorder, RingRecorder):
            plot_growth(problem, recorder, row)
        else:
            plot_activations(problem, recorder, row)
    if not has_map:
        set_title(plot_convergence(problem, result, panel.add_subplot()), _outcome(problem, result))
    else:
        left, right = panel.subplots(1, 2, width_ratios=(6, 5))
        set_title(plot_tour(problem, result.solution, left), _outcome(problem, result))
        plot_convergence(problem, result, right)
    heading = f"{problem.name}: {problem.describe()}" if problem.name else problem.describe()
    figure.suptitle(" ", color=INK).set(**literal(heading))
    return figure


def _outcome(problem: Problem, result: Result) -> str:
    if not result.feasible:
        return "not feasible"
    gap = "" if result.gap_percent is None else f", gap {result.gap_percent:.2f}%"
    return f"{problem.objective_name} {result.objective:,.10g}{gap}"


def check_plot_path(problem: Problem, path: FilePath) -> None:
    """Refuse, before any solving, a picture that `save_plot` could not write."""
    suffix = Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"a picture's name must end in one of {', '.join(_SUFFIXES)}", path)
    if suffix == ".gif" and not ring_is_on_the_map(problem):
        raise InputError("a GIF shows the ring, which needs distances from coordinates", path)
    check_writable(path)


def save_plot(
    problem: Any, result: Result, path: FilePath, recorder: Recorder | None = None
) -> None:
    """Save `plot_result`, or to a .gif the recorded ring's growth."""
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
