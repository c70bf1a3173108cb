"""How distances become travel times. A unit is stated or asked for, never guessed."""

from typing import NamedTuple

from nnopt.errors import InputError
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.options import option
from nnopt.tables.units import KILOMETRES, MINUTES, speed_of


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
        setting = option("matrix_unit", "km")
        raise InputError(f"a speed needs the unit of the matrix: give {setting}, or m or mi")
    if unit is None and in_kmh:
        raise InputError(
            f"the speed {options.speed!r} needs the unit of the coordinates: head them 'x (km)' "
            f"and 'y (km)', or give their units per hour, as {option('speed', f'{number:g}')}"
        )
    if unit is None:
        return Pace(number / 60, f"{number:g} units of distance per hour")
    if not in_kmh and KILOMETRES[unit] not in (KILOMETRES["km"], KILOMETRES["m"]):
        setting = option("speed", f"{number:g}mph")
        raise InputError(f"the distances are in {unit}, so the speed needs a unit, as {setting}")
    words = str(options.speed).strip() if in_kmh else f"{number:g} km/h"
    per_minute = number * (in_kmh or 1) / KILOMETRES[unit] / 60
    return Pace(per_minute, words + f" over distances in {unit}" * (unit != "km"))


def no_pace(unit: str | None, is_matrix: bool) -> InputError:
    """The refusal of times of day or minutes, where nothing says how long a leg takes."""
    if is_matrix and unit is None:
        return InputError(
            f"the times have a unit, but the matrix has none: give {option('matrix_unit', 'min')}, "
            "or s or h; or km, m or mi, with a speed"
        )
    speed = option("speed", "30km/h" if unit else 30) + ", in their units per hour" * (not unit)
    times = option("durations" if is_matrix else "matrix", "FILE")
    return InputError(f"times need a speed for the distances, as {speed}; or travel times: {times}")
