"""Routes as a web page: a list of the stops beside a Leaflet map."""

import html
from collections.abc import Callable
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.routes.itinerary import (
    LEFT_OUT,
    TIME_HEADINGS,
    Itinerary,
    Trip,
    cell_words,
    counted,
    itinerary_of,
    places_of,
)
from nnopt.formats.sheets.table_writing import xml_safe
from nnopt.problems.base import Solution
from nnopt.problems.tour.data import Layout
from nnopt.problems.tour.problem import TSP

MAX_PAGE_STOPS = 20_000  # a browser takes seconds to lay out a longer list
_DIGITS = 5  # significant digits of a length
_FLAT_SPAN = 256  # map units across flat coordinates: the size of Leaflet's world at zoom 0


class _Section(NamedTuple):
    """A trip in the page's list. Its text is already escaped."""

    heading: str
    color: str
    rows: list[list[str]]


def check_page(problem: Any) -> None:
    """Refuse a problem that `route_page` cannot show."""
    if places_of(problem).layout is None:
        raise InputError("a map needs stops with coordinates; try .csv or .xlsx")
    if problem.size > MAX_PAGE_STOPS:
        raise InputError(f"a map page holds up to {MAX_PAGE_STOPS:,} stops; try .csv, or a picture")


def route_page(problem: Any, solution: Solution) -> str:
    """The page's HTML. Places on the globe lie on a street map, and other points on a blank one."""
    import folium
    from folium.template import Template

    plan = itinerary_of(problem, solution)
    layout = plan.places.layout
    assert layout is not None
    if layout.geographic:
        chart = folium.Map(control_scale=True, zoom_snap=0.25)
    else:
        chart = folium.Map(tiles=None, crs="Simple", zoom_snap=0.25)
    # Folium would also load jQuery, Bootstrap and icon fonts, which this page does not use.
    chart.default_js = [link for link in chart.default_js if link[0] == "leaflet"]
    chart.default_css = [link for link in chart.default_css if link[0] == "leaflet_css"]
    chart.glyphicons_css = ""

    length = sum(map(plan.length, plan.trips))
    decimals, unit = _decimals(plan.places, length), " km" * plan.places.metric.on_sphere
    show = f"{{:,.{decimals}f}}{unit}".format
    visits = np.concatenate([*(trip.path for trip in plan.groups), plan.depots])
    _, first_rows, rows = np.unique(visits, return_index=True, return_inverse=True)
    ends = np.cumsum([0, *(len(trip.path) for trip in plan.groups)]).tolist()
    served = len(first_rows) - len(plan.depots) - len(plan.left_out)
    counts = [counted(len(plan.trips), "vehicle")] * plan.is_fleet + [counted(served, "stop")]
    counts += [f"{len(plan.left_out):,} {LEFT_OUT}"] * bool(len(plan.left_out))
    route: Any = folium.MacroElement()
    route._template = Template(files(__package__).joinpath("map_page.jinja").read_text("utf-8"))
    route.title = title = _as_text(plan.name or "Route")
    route.summary = ", ".join([*counts, f"length {show(length)}"])
    route.headings = ["No.", "Stop", *_shown_figures(plan.trips[:1]).values(), "So far"]
    route.sections = [_section(plan, trip, show) for trip in plan.groups]
    route.widths = _widths(route.headings, route.sections)
    route.drawing = {
        "lines": [
            {"first": first, "end": end, "color": trip.color}
            for trip, first, end in zip(plan.trips, ends, ends[1:], strict=False)
        ],
        "marked": first_rows[rows[: ends[-1]]].tolist(),
        "starts": first_rows[rows[ends[-1] :]].tolist() or [0],
    }
    route.places = _map_places(layout, visits[: ends[-1]]).round(7).tolist()
    chart.add_child(route)
    page: Any = chart.get_root()
    page.title = title
    return page.render()


def _shown_figures(trips: list[Trip]) -> dict[str, str]:
    """The list has room for the arrival and the loads. Returns what it calls each."""
    headings = (heading for trip in trips for heading in trip.figures)
    shown = (heading for heading in headings if not heading.startswith(TIME_HEADINGS[1:]))
    return {name: _as_text(name[0].upper() + name[1:].replace("_", " ")) for name in shown}


def _section(plan: Itinerary, trip: Trip, show: Callable[[float], str]) -> _Section:
    names = list(map(_as_text, plan.places.labeled(trip.path)))
    if trip.stops is plan.left_out:
        return _Section(LEFT_OUT, trip.color, [["&times;", name] for name in names])
    numbers = np.arange(len(names)) % len(trip.stops) + (not plan.is_fleet)
    numbers[np.isin(trip.path, plan.depots)] = 0
    figures = [map(cell_words, trip.figures[heading]) for heading in _shown_figures([trip])]
    totals = np.append(0.0, trip.legs.cumsum())[: len(names)]
    rows = zip(map(str, numbers), names, *figures, map(show, totals), strict=True)
    return _Section(_as_text(trip.vehicle), trip.color, list(map(list, rows)))


def _widths(headings: list[str], sections: list[_Section]) -> list[int]:
    """The characters that each column but the names takes, with its margin. Headings may wrap."""
    words = [max(html.unescape(heading).split(), key=len) for heading in headings]
    rows = (row for section in sections for row in section.rows if len(row) == len(words))
    widths = [max(map(len, column)) + 2 for column in zip(words, *rows, strict=True)]
    return [widths[0], *widths[2:]]


def _decimals(problem: TSP, length: float) -> int:
    """As many decimals as show `_DIGITS` of the whole length."""
    if problem.integral or not 0 < abs(length) < np.inf:
        return 0
    return max(0, _DIGITS - 1 - int(np.floor(np.log10(abs(length)))))


def _as_text(name: object) -> str:
    """HTML that shows a name as it is. Folium renders its output again, so braces must go too."""
    return html.escape(xml_safe(name)).replace("{", "&#123;")


def _map_places(layout: Layout, visits: Solution) -> NDArray[np.float64]:
    """Leaflet's (north, east) of each visit. No leg goes the long way round the globe."""
    points = layout.points[visits]
    if layout.geographic:
        return np.column_stack([points[:, 0], np.unwrap(points[:, 1], period=360)])
    flat = points[:, 1::-1] - points[:, 1::-1].min(axis=0)
    return flat * (_FLAT_SPAN / (flat.max() or 1))
