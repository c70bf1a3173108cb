"""A benchmark's table as pictures."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from nnopt.bench.summary import figures_by, prepared, stage_figures, time_fit
from nnopt.plotting.style import GRID, MUTED, STAGE_COLORS, literal, new_axes

if TYPE_CHECKING:
    import pandas as pd

_COLORS = (*STAGE_COLORS, "#0c8599", "#c2255c", "#5c5f66", "#b08900")
_LINEAR_GAP = 0.01  # percent; below it the scale is linear, so that it can show a gap of 0
_MOST_POINTS = 500  # of one entrant; beyond it they are thinned, to keep the page small


def plot_gap_against_time(table: "pd.DataFrame", ax: Any = None) -> Any:
    """Draw a line for each solver through its time limits. A hollow point lacks failed runs.

    Args:
        table: rows from `run_benchmark` or `read_rows`.
        ax: the Matplotlib axes to draw on; by default new ones.

    Returns:
        The axes.
    """
    axes, drawn = ax or new_axes(7.5, 4), []
    figures = figures_by(prepared(table), "solver", "entrant").dropna(subset="mean_gap")
    for (solver, own), style in zip(figures.groupby("solver", sort=False), _styles(), strict=False):
        own = own.sort_values("seconds")
        drawn.append((axes.plot(own.seconds, own.mean_gap, **style)[0], solver))
        partial = own[own.feasible < own.runs]
        axes.plot(partial.seconds, partial.mean_gap, **style, ls="", mfc="white")
    _gap_scale(axes, figures.mean_gap)
    return _finished(axes, "mean seconds", drawn, figures.seconds)


def plot_gap_against_size(table: "pd.DataFrame", ax: Any = None) -> Any:
    """Draw each instance's mean gap, with a bar from its best seed to its worst.

    Args:
        table: rows from `run_benchmark` or `read_rows`.
        ax: the Matplotlib axes to draw on; by default new ones.

    Returns:
        The axes.
    """
    axes, drawn = ax or new_axes(7.5, 4), []
    figures = figures_by(prepared(table), "entrant", "instance").dropna(subset="mean_gap")
    for (name, own), style in zip(figures.groupby("entrant", sort=False), _styles(), strict=False):
        own = own[:: 1 + len(own) // _MOST_POINTS]
        drawn.append((axes.plot(own["size"], own.mean_gap, **style, ls="", ms=4)[0], name))
        axes.vlines(own["size"], own.best_gap, own.worst_gap, color=style["color"], lw=0.8)
    _gap_scale(axes, figures.best_gap)
    return _finished(axes, "size", drawn, figures["size"])


def plot_time_against_size(table: "pd.DataFrame", ax: Any = None) -> Any:
    """Draw the median seconds at each size, and a fitted power for runs without a time limit.

    Args:
        table: rows from `run_benchmark` or `read_rows`.
        ax: the Matplotlib axes to draw on; by default new ones.

    Returns:
        The axes.
    """
    axes, drawn = ax or new_axes(7.5, 4), []
    rows = prepared(table)
    rows = rows[rows.seconds > 0]
    for (name, own), style in zip(rows.groupby("entrant", sort=False), _styles(), strict=False):
        medians = own.groupby("size").seconds.median()
        if own.time_limit.isna().all() and (fit := time_fit(own)):
            ends = medians.index[[0, -1]].to_numpy()
            axes.plot(ends, fit[0] * ends ** fit[1], color=style["color"], lw=1)
            name = f"{name}: exponent {fit[1]:.2f}"
        drawn.append((axes.plot(medians.index, medians, **style, ls="", ms=4)[0], name))
    axes.set(ylabel="seconds", yscale="log" if len(rows) else "linear")
    _plain_numbers(axes.yaxis)
    return _finished(axes, "size", drawn, rows["size"])


def plot_stage_times(table: "pd.DataFrame", ax: Any = None) -> Any:
    """Draw the share of each solver's time that each stage takes.

    Args:
        table: rows from `run_benchmark` or `read_rows`.
        ax: the Matplotlib axes to draw on; by default new ones.

    Returns:
        The axes.
    """
    figures = stage_figures(prepared(table))
    places = {
        name: place for place, name in enumerate(dict.fromkeys(row.entrant for row in figures))
    }
    axes = ax or new_axes(7.5, max(1.2 + 0.3 * len(places), 2.4))
    colors = dict(zip(dict.fromkeys(row.stage for row in figures), itertools.cycle(_COLORS)))
    filled, bars = dict.fromkeys(places, 0.0), {}
    for name, stage, *_, share in figures:
        bars[stage] = axes.barh(places[name], 100 * share, left=filled[name], color=colors[stage])
        filled[name] += 100 * share
    names = [literal(name, 32)["text"] for name in places]
    axes.set_yticks(range(len(places)), names, parse_math=False)
    axes.invert_yaxis()
    return _finished(axes, "percent of the time", [(bar, stage) for stage, bar in bars.items()])


def _styles() -> Iterator[dict[str, str]]:
    pairs = zip(itertools.cycle(_COLORS), itertools.cycle("os^DvPX"))
    return ({"color": color, "marker": marker} for color, marker in pairs)


def _gap_scale(axes: Any, gaps: Any) -> None:
    axes.set_yscale("symlog", linthresh=_LINEAR_GAP, linscale=0.5)
    axes.set_ylabel("gap, percent")
    if len(gaps) and np.isfinite(gaps).all():
        top = max(axes.dataLim.y1, _LINEAR_GAP)
        axes.set_ylim(min(1.5 * gaps.min(), -_LINEAR_GAP / 4), 2 * top)
    _plain_numbers(axes.yaxis)


def _plain_numbers(axis: Any) -> None:
    """Label a logarithmic axis without exponents, and a narrow one at 2, 3 and 5 too."""
    low, high = axis.get_view_interval()
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    narrow = low > 0 and high < 20 * low
    axis.set_minor_formatter(
        lambda value, _: f"{value:,.10g}" if narrow and f"{value:e}"[0] in "235" else ""
    )


def _finished(axes: Any, label: str, drawn: list[tuple[Any, str]], x_values: Any = ()) -> Any:
    """Add the x axis and a legend of the (artist, name) pairs in `drawn`. Return the axes."""
    if len(x_values) and x_values.max() > 0:
        axes.set_xscale("log")
        _plain_numbers(axes.xaxis)
    axes.set_xlabel(label)
    axes.tick_params(which="both", color=MUTED, labelsize=9)
    axes.grid(color=GRID)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    if drawn:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "fontsize": 8}
        legend = axes.legend([line for line, _ in drawn], ["-"] * len(drawn), **place)
        for text, (_, name) in zip(legend.get_texts(), drawn, strict=True):
            text.set(**literal(name, 44))
    return axes
