"""The objective over time, stage by stage."""

import itertools
from typing import Any

from nnopt.formats.catalogue import entry_of
from nnopt.jobs.result import Result
from nnopt.plotting.style import GRID, MUTED, STAGE_COLORS, add_legend, new_axes
from nnopt.problems.convert import as_problem


def plot_convergence(problem: Any, result: Result, ax: Any = None) -> Any:
    """Draw the objective over time, in a colour for each stage.

    Args:
        problem: what was solved. A catalogue instance gets a line at its best known value.
        result: from `solve`.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    problem = as_problem(problem)
    axes = ax or new_axes(6, 4)
    by_stage = itertools.groupby(result.trace, key=lambda point: point[0])
    stages = [(name, list(points)) for name, points in by_stage]
    colors = dict(zip(dict(stages), itertools.cycle(STAGE_COLORS)))
    starts = [points[0][1] for _, points in stages] + [result.elapsed]
    for index, (name, points) in enumerate(stages):
        _, seconds, objectives = zip(*points, strict=True)
        # A stage's last value stands until the next stage has one, or the run ends.
        until = starts[index + 1]
        axes.step(
            [*seconds, until],
            [*objectives, objectives[-1]],
            where="post",
            color=colors[name],
            label=None if name in dict(stages[:index]) else name,
            marker="o",
            markersize=4,
            markevery=[0, len(points) - 1],
        )
    if entry := entry_of(problem):
        label = "optimum" if entry.proven else "best known"
        axes.axhline(entry.best, color=MUTED, linestyle="--", linewidth=1, label=label, zorder=1)
    if not stages:
        axes.text(0.5, 0.5, "no feasible solution", ha="center", transform=axes.transAxes)
    else:
        add_legend(axes, list(zip(*axes.get_legend_handles_labels(), strict=True)))
    axes.set(xlabel="seconds", ylabel=problem.objective_name, xlim=(0, None))
    low, high = axes.get_ylim()
    if high - low < 1e-6 * abs(high):  # Rounding noise would fill the axis of a flat curve.
        axes.set_ylim(low - 0.01 * abs(low), high + 0.01 * abs(high))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.tick_params(colors=MUTED, labelsize=9)
    axes.grid(axis="y", color=GRID)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    return axes
