"""A tour as a web page: a list of the stops beside a Leaflet map."""

import html
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.formats.table_writing import xml_safe
from nnopt.problems.base import Solution
from nnopt.problems.tsp import TSP, Layout

MAX_PAGE_STOPS = 20_000  # a browser takes seconds to lay out a longer list
_DIGITS = 5  # significant digits of a length
_FLAT_SPAN = 256  # map units across flat coordinates: the size of Leaflet's world at zoom 0


def check_page(problem: TSP) -> None:
    """Refuse a problem that `route_page` cannot show."""
    if problem.layout is None:
        raise InputError("a map needs stops with coordinates; try .csv or .xlsx")
    if problem.size > MAX_PAGE_STOPS:
        raise InputError(f"a map page holds up to {MAX_PAGE_STOPS:,} stops; try .csv, or a picture")


def route_page(problem: TSP, order: Solution) -> str:
    """The page's HTML. Places on the globe lie on a street map, and other points on a blank one."""
    import folium
    from folium.template import Template

    assert problem.layout is not None
    if problem.layout.geographic:
        chart = folium.Map(control_scale=True, zoom_snap=0.25)
    else:
        chart = folium.Map(tiles=None, crs="Simple", zoom_snap=0.25)
    # Folium would also load jQuery, Bootstrap and icon fonts, which this page does not use.
    chart.default_js = [link for link in chart.default_js if link[0] == "leaflet"]
    chart.default_css = [link for link in chart.default_css if link[0] == "leaflet_css"]
    chart.glyphicons_css = ""

    visits = np.append(order, order[:1]) if problem.closed else order
    totals = np.append(0.0, problem.legs(order).cumsum())
    unit = " km" if problem.metric.on_sphere else ""
    lengths = [f"{total:,.{_decimals(problem, totals[-1])}f}{unit}" for total in totals]
    title = _as_text(problem.name or "Route")
    route: Any = folium.MacroElement()
    route._template = Template(files("nnopt.formats").joinpath("map_page.jinja").read_text("utf-8"))
    route.title, route.stops = title, len(order)
    route.rows = list(zip(map(_as_text, problem.labeled(visits)), lengths, strict=True))
    route.places = _map_places(problem.layout, visits).round(7).tolist()
    chart.add_child(route)
    page: Any = chart.get_root()
    page.title = title
    return page.render()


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
