"""Names and arrows on a drawn route, wherever there is room for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.plotting.style import INK, literal

_FONT_SIZE = 8  # points
_LONGEST_NAME = 24  # characters
_GAP = 4  # points between a stop and its name
_SHORTEST_ARROWED_LEG = 20  # points; on a shorter leg an arrow would touch the stops
_MOST_ARROWS = 40
_SAMPLES_PER_LEG = 20  # points of a leg that are tested for lying under a name
# Where a name may stand, as steps to the right and up from its stop, best first.
_SIDES = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)])
_HORIZONTAL = {1: "left", 0: "center", -1: "right"}
_VERTICAL = {1: "bottom", 0: "center", -1: "top"}


def _on_paper(axes: Any, places: NDArray[np.float64]) -> NDArray[np.float64]:
    """Data coordinates in points from the figure's corner."""
    axes.apply_aspect()
    return axes.transData.transform(places) * 72 / axes.figure.dpi


def draw_arrows(
    axes: Any, origins: NDArray[np.float64], ends: NDArray[np.float64], colors: NDArray[np.str_]
) -> None:
    """Put an arrowhead in the middle of the longest legs."""
    from matplotlib.patches import FancyArrowPatch

    lengths = np.hypot(*(_on_paper(axes, ends) - _on_paper(axes, origins)).T)
    longest = np.argsort(-lengths, kind="stable")[:_MOST_ARROWS]
    for leg in longest[lengths[longest] >= _SHORTEST_ARROWED_LEG]:
        middle, step = (origins[leg] + ends[leg]) / 2, (ends[leg] - origins[leg]) / lengths[leg]
        style: dict[str, Any] = {
            "arrowstyle": "-|>",
            "color": colors[leg],
            "shrinkA": 0,
            "shrinkB": 0,
            "lw": 0,
        }
        arrow = FancyArrowPatch(middle - 3 * step, middle + 3 * step, mutation_scale=17, **style)
        axes.add_artist(arrow)


def draw_names(
    axes: Any,
    names: Sequence[Any],
    places: NDArray[np.float64],
    legs: tuple[NDArray[np.float64], NDArray[np.float64]],
) -> None:
    """Write each name beside its stop, on the side that hides the least of the legs.

    A name is left out if on every side it would cover another name or stop, or leave the axes'
    room. Earlier names go first.
    """
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    stops = _on_paper(axes, places)
    origins, ends = (_on_paper(axes, side) for side in legs)
    route = np.linspace(origins, ends, _SAMPLES_PER_LEG).reshape(-1, 2)
    room = axes.figure.transSubfigure.transform(axes.get_position(original=True).get_points())
    room = room * 72 / axes.figure.dpi
    if axes.get_legend():  # It begins at the right edge of the map.
        room[1, 0] = axes.bbox.x1 * 72 / axes.figure.dpi
    taken = np.stack([stops - _GAP / 2, stops + _GAP / 2], axis=1)  # boxes, as two corners each
    font = FontProperties(size=_FONT_SIZE)
    for name, place, stop in zip(names, places, stops, strict=True):
        text = literal(name, _LONGEST_NAME)
        width, _, _ = text_to_path.get_text_width_height_descent(text["text"], font, False)
        half = np.array([width, _FONT_SIZE]) / 2 + 1
        centres = stop + _SIDES * (_GAP + half)
        low, high = (centres - half)[:, None], (centres + half)[:, None]
        free = ((low >= room[0]) & (high <= room[1])).all(axis=(1, 2))
        free &= ~((low < taken[:, 1]) & (high > taken[:, 0])).all(axis=2).any(axis=1)
        if not free.any():
            continue
        hidden = ((low < route) & (route < high)).all(axis=2).sum(axis=1)
        side = np.where(free, hidden, np.inf).argmin()
        taken = np.append(taken, [[low[side, 0], high[side, 0]]], axis=0)
        right, up = _SIDES[side]
        label = axes.annotate("", place, _GAP * _SIDES[side], textcoords="offset points")
        label.set(ha=_HORIZONTAL[right], va=_VERTICAL[up], fontsize=_FONT_SIZE, color=INK, **text)
        label.set(in_layout=False, bbox={"fc": "white", "ec": "none", "alpha": 0.7, "pad": 0.5})
