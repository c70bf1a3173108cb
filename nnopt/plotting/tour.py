"""Cities, and a line through them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.routes.itinerary import LEFT_OUT, Itinerary, itinerary_of, places_of
from nnopt.formats.routes.rows import has_names
from nnopt.plotting.marks import draw_arrows, draw_names
from nnopt.plotting.style import BLUE, INK, ORANGE, add_legend, new_axes
from nnopt.problems.convert import as_problem
from nnopt.problems.tour.data import Layout
from nnopt.problems.tour.problem import TSP

_MOST_NAMES = 300  # with more stops, the few names that fit would hide the route
_MOST_NUMBERS = 40  # the same for stops that are only numbered, since numbers say less
_MOST_LISTED = 12  # vehicles in a legend; more colours cannot be told apart
_LONGEST_KEY = 16  # characters
_MOST_DOTS = 20_000  # more would merge into a blot
_LEAST_STRETCH_COSINE = 0.2  # near a pole, a map is stretched at most fivefold
_WORLD_MAP_GAP = 60  # degrees; cities that leave no wider gap are drawn as a world map
_LINE_PIECE = 10_000  # Matplotlib cannot fill a much longer path in one go


def has_layout(problem: Any) -> bool:
    """Whether a problem has cities with coordinates."""
    places = places_of(problem)
    return isinstance(places, TSP) and places.layout is not None


def layout_of(problem: Any) -> Layout:
    """Where a problem's cities are drawn. Raises `InputError` if it has no coordinates."""
    if not has_layout(problem):
        raise InputError("only cities with coordinates can be drawn")
    return places_of(problem).layout


class CityMap:
    """Axes that show the cities to scale, by their first two coordinates, with room for `rings`."""

    def __init__(
        self, axes: Any, layout: Layout, rings: Sequence[NDArray[np.float64]] = ()
    ) -> None:
        self.axes, self._geographic = axes, layout.geographic
        self._west = _widest_gap(layout.points[:, 1]) if layout.geographic else 0.0
        self.cities = self._project(layout.points)
        shown = np.concatenate([self.cities, *map(self._project, rings)])
        low, high = shown.min(axis=0), shown.max(axis=0)
        span = (high - low).max() or max(abs(high).max() * 1e-6, 1.0)
        margin = np.maximum(0.05 * span, (span / 4 - (high - low)) / 2)
        axes.set(xlim=(low[0] - margin[0], high[0] + margin[0]))
        axes.set(ylim=(low[1] - margin[1], high[1] + margin[1]))
        stretch = 1 / max(math.cos(math.radians((low[1] + high[1]) / 2)), _LEAST_STRETCH_COSINE)
        axes.set_aspect(stretch if layout.geographic else 1)
        axes.set_axis_off()
        if len(self.cities) <= _MOST_DOTS:
            size = 3 * self._scale(len(self.cities))
            axes.plot(*self.cities.T, "o", color=INK, ms=size, mew=0, zorder=3)

    def _scale(self, points: int) -> float:
        """Finer strokes where more points share less room."""
        inches = self.axes.bbox.width / self.axes.figure.dpi
        return min(max(7 * math.sqrt(inches / points), 0.12), 1.2)

    def _project(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Points as (x, y): on the globe, degrees east of the map's cut and the latitude."""
        if not self._geographic:
            return points[:, :2]
        return np.column_stack([(points[:, 1] - self._west) % 360, points[:, 0]])

    def line(
        self, points: NDArray[np.float64], closed: bool, color: str, is_part: bool = False
    ) -> list[Any]:
        """Join points in the problem's own coordinates, and return what was drawn.

        With `is_part`, the line is as fine as one through all cities.
        """
        x, y = self._project(np.concatenate([points, points[: int(closed)]])).T
        if self._geographic:
            x, y = _across_seam(x, y)
        style = {
            "color": color,
            "lw": 1.5 * self._scale(max(len(x), len(self.cities) * is_part, 1)),
            "solid_joinstyle": "round",
        }
        pieces = (slice(at, at + _LINE_PIECE + 1) for at in range(0, len(x), _LINE_PIECE))
        return [self.axes.plot(x[piece], y[piece], **style)[0] for piece in pieces]


def _widest_gap(longitudes: NDArray[np.float64]) -> float:
    """The meridian farthest from any city, where the map is cut; the date line for a world map."""
    around = np.sort(longitudes % 360)
    gaps = np.diff(around, append=around[0] + 360)
    return float(around[gaps.argmax()] + gaps.max() / 2) if gaps.max() > _WORLD_MAP_GAP else -180.0


def _across_seam(x: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Make a leg over the map's cut leave on one side and come back in on the other."""
    legs = np.flatnonzero(abs(np.diff(x)) > 180)
    turn, lift = 360 * np.sign(x[legs] - x[legs + 1]), np.full(len(legs), np.nan)
    at = np.repeat(legs + 1, 3)
    return (
        np.insert(x, at, np.column_stack([x[legs + 1] + turn, lift, x[legs] - turn]).ravel()),
        np.insert(y, at, np.column_stack([y[legs + 1], lift, y[legs]]).ravel()),
    )


def plot_tour(problem: Any, solution: Any, ax: Any = None) -> Any:
    """Draw a tour or a fleet's routes, with arrows and the names of the stops where they fit.

    Each vehicle has a colour of its own, a depot is a square, and a stop left out is a cross.

    Args:
        problem: a tour or routing problem whose stops have coordinates.
        solution: the tour or the plan, as `evaluate` takes it.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.

    Raises:
        InputError: if the stops have no coordinates.
    """
    problem = as_problem(problem)
    layout = layout_of(problem)
    plan = itinerary_of(problem, problem.as_solution(solution))
    places, chart = plan.places, CityMap(ax or new_axes(6, 6), layout)
    for trip in plan.trips:
        chart.line(layout.points[trip.stops], trip.closed, trip.color, plan.is_fleet)
    named = has_names(places)
    if plan.is_fleet:
        _mark_fleet(chart, plan)
    elif named or places.start is not None or not places.closed:
        chart.axes.plot(*chart.cities[plan.stops[:1]].T, "o", color=ORANGE, ms=7, zorder=4)
    paths = [trip.path for trip in plan.trips] or [plan.depots[:1]]
    origins, ends = (
        chart.cities[np.concatenate([path[side] for path in paths])] for side in np.s_[:-1, 1:]
    )
    colors = np.repeat([trip.color for trip in plan.trips] or BLUE, [len(p[1:]) for p in paths])
    if layout.geographic:  # a leg over the map's cut is not drawn as one straight line
        straight = abs(ends[:, 0] - origins[:, 0]) <= 180
        origins, ends, colors = origins[straight], ends[straight], colors[straight]
    if named or places.size <= _MOST_NUMBERS or not (places.closed and places.symmetric):
        draw_arrows(chart.axes, origins, ends, colors)
    if places.size <= (_MOST_NAMES if named else _MOST_NUMBERS):
        order = np.array(list(dict.fromkeys([*plan.depots, *plan.left_out, *plan.stops])), int)
        draw_names(chart.axes, places.labeled(order), chart.cities[order], (origins, ends))
    return chart.axes


def _mark_fleet(chart: CityMap, plan: Itinerary) -> None:
    """Mark the depots and the stops left out, and say which colour is whose."""
    from matplotlib.lines import Line2D

    axes = chart.axes
    axes.plot(*chart.cities[plan.depots].T, "s", color=ORANGE, ms=9, mec="white", zorder=4)
    listed = plan.trips if len(plan.trips) <= _MOST_LISTED else []
    keys = [(Line2D([], [], color=trip.color, lw=3), trip.vehicle) for trip in listed]
    if len(plan.left_out):
        (crosses,) = axes.plot(*chart.cities[plan.left_out].T, "x", color=INK, ms=8, zorder=4)
        keys.append((crosses, LEFT_OUT))
    if keys:
        add_legend(axes, keys, _LONGEST_KEY)
