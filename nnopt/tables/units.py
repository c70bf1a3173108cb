"""Units of time, length and load, as options, headings and cells spell them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from nnopt.errors import InputError, positive_number


def _spelt(*sizes: tuple[str, float]) -> dict[str, float]:
    return {word: size for spellings, size in sizes for word in spellings.split()}


MINUTES = _spelt(
    ("s sec secs second seconds sek sekunden", 1 / 60),
    ("min mins minute minutes minuten", 1.0),
    ("h hr hrs hour hours std stunden", 60.0),
    ("d day days", 24 * 60.0),
)
KILOMETRES = _spelt(
    ("km kilometre kilometres kilometer kilometers", 1.0),
    ("m metre metres meter meters", 0.001),
    ("mi mile miles", 1.609344),
    ("ft foot feet", 0.0003048),
)


class LoadUnit(NamedTuple):
    """A unit of load. Only those of one quantity can be converted."""

    quantity: str
    size: float  # in kilograms or litres
    name: str


LOADS = {
    word: LoadUnit(quantity, size, spellings.split()[0])
    for spellings, quantity, size in (
        ("g", "mass", 0.001),
        ("kg kgs", "mass", 1.0),
        ("t tonne tonnes", "mass", 1000.0),
        ("lb lbs", "mass", 0.45359237),
        ("oz", "mass", 0.028349523125),
        ("ton tons", "tons", 1.0),  # which may be short, long or metric
        ("l litre litres liter liters dm dm3 dm³", "volume", 1.0),
        ("ml cm cm3 cm³", "volume", 0.001),
        ("m3 m m³ cbm", "volume", 1000.0),
        ("ft3 ft cuft", "volume", 28.316846592),
        ("gal gallons", "gallons", 1.0),
        ("pallet pallets", "pallet", 1.0),
        ("pcs", "pieces", 1.0),
    )
    for word in spellings.split()
}
_SPEEDS = _spelt(  # in km/h
    ("km/h kmh kph kmph km/hr km/hour", 1.0),
    ("mph mi/h miles/h miles/hour", KILOMETRES["mi"]),
    ("m/s", 3.6),
)


def unit_in(heading: str, units: Mapping[str, object]) -> str | None:
    """The unit that a heading names, as `Service (min)` and `duration_s` do."""
    found = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|['\u2019]s\b", " ", heading))
    if len(heading.strip()) == 1:  # d or s is rather the name of a quantity
        return None
    return next((word for word in map(str.lower, reversed(found)) if word in units), None)


def speed_of(speed: object) -> tuple[float, float | None]:
    """A speed's number, and how many km/h its unit is, if it has one."""
    if not isinstance(speed, str):
        return positive_number("speed", speed), None
    text = re.sub(r"(?<=[a-z]) (per )?", "/", speed.strip().lower())
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(\S*)", text)
    if not found or found[2] not in ("", *_SPEEDS):
        raise InputError(f"write the speed as 30km/h, 20mph or 8m/s, not {speed!r}")
    return positive_number("speed", float(found[1])), _SPEEDS.get(found[2])
