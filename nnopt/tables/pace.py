"""How distances become travel times. A unit is stated or asked for, never guessed."""

from typing import NamedTuple

from nnopt.errors import InputError
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.options import Choice, option, undecided
from nnopt.tables.units import KILOMETRES, MINUTES, speed_of

# No stop is late at this speed, so that the other questions are never due to an assumed one.
_ASSUMED_SPEED = 10**9


class Pace(NamedTuple):
    """The cost of the legs that take one minute, or one unit of time if times have no unit."""

    speed: float
    reading: str


def stated_pace(options: FleetOptions, unit: str | None, is_matrix: bool) -> Pace | None:
    """What a speed, or a matrix of times, says. `unit` is that of the legs' costs, if known."""
    if unit in MINUTES:
        if options.speed is not None:
            raise InputError(f"the matrix holds times, in {unit}, so a speed does not apply")
        return Pace(1 / MINUTES[unit], f"the matrix, in {unit}")
    if options.speed is None:
        return None
    number, in_kmh = speed_of(options.speed)
    if unit is None and is_matrix:
        choices: list[Choice] = [(name, {"matrix_unit": name}) for name in ("km", "m", "mi")]
        choices.append(("travel times", f"{option('matrix_unit', 'min')} and no speed"))
        raise undecided("a speed needs the unit of the matrix", choices)
    if unit is None and in_kmh:
        choices = [
            ("kilometres", "them the headings 'x (km)' and 'y (km)'"),
            ("their own units per hour", {"speed": f"{number:g}"}),
        ]
        raise undecided(f"the speed {options.speed!r} needs the unit of the coordinates", choices)
    if unit is None:
        return Pace(number / 60, f"{number:g} units of distance per hour")
    if not in_kmh and KILOMETRES[unit] not in (KILOMETRES["km"], KILOMETRES["m"]):
        choices = [(name, {"speed": f"{number:g}{name}"}) for name in ("mph", "km/h")]
        raise undecided(f"the distances are in {unit}, so the speed needs a unit", choices)
    words = str(options.speed).strip() if in_kmh else f"{number:g} km/h"
    per_minute = number * (in_kmh or 1) / KILOMETRES[unit] / 60
    return Pace(per_minute, words + f" over distances in {unit}" * (unit != "km"))


def no_pace(unit: str | None, is_matrix: bool, other_ways: list[Choice]) -> InputError:
    """The refusal of times of day or minutes, where nothing says how long a leg takes."""
    choices: list[Choice]
    if is_matrix and unit is None:
        names = {"minutes": "min", "seconds": "s", "hours": "h"}
        choices = [(name, {"matrix_unit": short}) for name, short in names.items()]
        choices.append(("distances", f"{option('matrix_unit', 'km')}, or m or mi, and a speed"))
        return undecided("the times have a unit, but the matrix has none", choices + other_ways)
    example = "30km/h" if unit else 30
    choices = [
        (f"one of 30 {'km/h' if unit else 'of their units an hour'}", option("speed", example)),
        ("travel times", option("durations" if is_matrix else "matrix", "FILE")),
    ]
    question = undecided("times need a speed for the distances", choices + other_ways)
    return question.assuming(speed=f"{_ASSUMED_SPEED}{'km/h' * bool(unit)}")
