"""What the words in a header promise: coordinates, names, or the two ends of a leg."""

import re
from collections.abc import Sequence

AXES = {
    "latitude": {"lat", "latitude", "latitud", "breite", "breitengrad"},
    "longitude": {"lon", "lng", "long", "longitude", "longitud", "länge", "längengrad"},
    "x": {"x", "xcoord", "xcoordinate", "easting"},
    "y": {"y", "ycoord", "ycoordinate", "northing"},
    "z": {"z", "zcoord", "zcoordinate"},
}
_SURE_NAMES = ("name", "stop name", "stop", "label")
_LIKELY_NAMES = ("location", "place", "site", "customer", "city", "town", "address", "node", "id")
_PLACES = {"location", "place", "site", "address", "city", "town", "node", "customer", "ort"}
_PLACES |= {"zip", "zipcode", "postcode", "postal", "plz", "loc", "waypoint", "matrix"}
_PLACES |= {"client", "kunde"}
_ORDERS = {"order", "job", "shipment", "task", "invoice", "auftrag"}
_ORIGINS = {"from", "origin", "orig", "source", "src", "start", "input", "von"}
_DESTINATIONS = {"to", "destination", "dest", "target", "dst", "end", "nach", "ziel"}
_NUMBERED_END = re.compile(r"(city|town|node|vertex|stop|point|place|location) ?([12ab])")
_TOTALS = {"total", "totals", "sum", "summe", "gesamt", "average", "mean"}
WIDEST_STOPS = 1000  # columns; a wider header is a matrix's, and is not searched for axes
_LETTER = re.compile("[A-Za-z]")


def words(heading: str) -> list[str]:
    """A heading's words in lower case, without a unit in brackets."""
    heading = re.sub(r"[(\[][^()\[\]]*[)\]]", " ", heading)
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())


def axis_columns(axis: str, header: Sequence[str]) -> list[int]:
    """The columns headed by an axis's name alone, or else those with it among their words."""
    names, headings = AXES[axis], [words(heading) for heading in header]
    exact = [column for column, found in enumerate(headings) if "".join(found) in names]
    return exact or [column for column, found in enumerate(headings) if names.intersection(found)]


def all_axis_columns(header: Sequence[str]) -> set[int]:
    """The columns that are headed by any axis."""
    return {column for axis in AXES for column in axis_columns(axis, header)}


def has_axes(header: Sequence[str], *axes: str) -> bool:
    """Whether each of these axes has a column of its own."""
    found = [set(axis_columns(axis, header)) for axis in axes]
    return all(found) and len(set.union(*found)) >= len(axes)


def has_coordinates(header: Sequence[str]) -> bool:
    """Whether columns are headed latitude and longitude, or x and y."""
    if len(header) >= WIDEST_STOPS:
        return False
    header = [cell for cell in header if _LETTER.search(cell)]
    return has_axes(header, "latitude", "longitude") or has_axes(header, "x", "y")


def axes_in(heading: str) -> list[str]:
    """The axes that one heading names, in its order: `lng_lat` gives longitude, latitude."""
    spelt = re.sub(r"(?i)\b(lat|lon|lng|long|x)(lat|lon|lng|long|y)\b", r"\1 \2", heading)
    found = words(spelt.replace("(", " ").replace("[", " "))
    return [axis for word in found for axis, names in AXES.items() if word in names]


def name_columns(header: Sequence[str]) -> list[int]:
    """The columns whose headings promise names, likeliest first."""
    headings = [words(heading) for heading in header]
    known = _SURE_NAMES + _LIKELY_NAMES
    exact = [c for name in known for c, found in enumerate(headings) if " ".join(found) == name]
    partial = [c for name in ("name", "id") for c, found in enumerate(headings) if name in found]
    return list(dict.fromkeys(exact + partial))


def surely_names(heading: str) -> bool:
    """Whether a heading can only be that of the stops' names."""
    return " ".join(words(heading)) in _SURE_NAMES


def names_customers(heading: str) -> bool:
    """Whether a heading is that of names which stand for the stops even if they are repeated."""
    found = words(heading)
    return surely_names(heading) or ("customer" in found and "id" not in found)


def names_orders(heading: str) -> bool:
    """Whether a heading is that of the orders' own numbers."""
    found = set(words(heading))
    return bool(found & _ORDERS) and found <= _ORDERS | {"id", "no", "nr", "number", "ref"}


def names_places(heading: str) -> bool:
    """Whether a heading says where a stop is, as `Zip` does and `Depot zip` does not."""
    found = set(words(heading))
    return bool(found & _PLACES) and not found & {*_ORIGINS, "depot", "pickup", "base"}


def speaks_of_totals(cell: object) -> bool:
    """Whether a cell has a word such as Total, or is the All of a pivot table."""
    return str(cell) == "All" or bool(_TOTALS.intersection(words(str(cell))))


def leg_columns(header: Sequence[str]) -> tuple[int, int] | None:
    """The columns of a leg's origin and destination, as `from_id` and `to_id` are headed."""
    if len(header) >= WIDEST_STOPS:
        return None
    headings = [_end_words(heading) for heading in header]
    pairs = (
        (origin, destination)
        for origin, here in enumerate(headings)
        if here & _ORIGINS
        for destination, there in enumerate(headings)
        if there & _DESTINATIONS and here - _ORIGINS == there - _DESTINATIONS
    )
    return next(pairs, None)


def _end_words(heading: str) -> set[str]:
    """A heading's words, where `city1` and `city2` stand for `from city` and `to city`."""
    if numbered := _NUMBERED_END.fullmatch(" ".join(words(heading))):
        return {numbered[1], "from" if numbered[2] in "1a" else "to"}
    return set() if axes_in(heading) else set(words(heading))
