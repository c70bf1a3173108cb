"""The loads of every row, once the bases are known and orders that fit no vehicle are split."""

from typing import Any

import numpy as np

from nnopt.formats.fleets.places import Places
from nnopt.problems.routing.amounts import padded
from nnopt.problems.routing.vehicles import MAX_VEHICLES, Vehicle
from nnopt.runtime.arrays import Floats
from nnopt.tables.amounts import refuse_negative
from nnopt.tables.cargo import Cargo
from nnopt.tables.fleet_options import FleetOptions
from nnopt.tables.options import listed, undecided
from nnopt.tables.splitting import oversized, parts_of

_NOT_NEGATIVE = "; put what is taken back under 'returns', or its loading stop under 'pickup at'"


def loads_of(
    places: Places,
    cargo: Cargo,
    fleet: list[Vehicle],
    bases: list[int],
    prizes: Floats,
    options: FleetOptions,
) -> tuple[dict[str, Any], list[str]]:
    """The `demands`, `pickups` and `precedences` of `Routing`, and what was changed, in words."""
    names, dimensions = places.labels.names, cargo.demands.shape[1]
    pairs = [(names[pickup], names[delivery], load) for pickup, delivery, load in cargo.shipments]
    if not dimensions:
        return {"precedences": [pair[:2] for pair in pairs]}, []
    loads = places.for_all_rows(np.hstack([cargo.demands, cargo.returns]), 0)
    notes = [f"no load at {places.labels.show(row)}" for row in bases if loads[row].any()]
    loads[bases] = 0
    for amounts, at in cargo.sources.values():
        refuse_negative(amounts, loads[:, at], _NOT_NEGATIVE if at < dimensions else "")
    free = np.array([MAX_VEHICLES if one.count is None else one.count for one in fleet], float)
    capacities = np.array([_capacity(one, dimensions, options) for one in fleet])
    capacities = np.hstack([capacities, capacities])  # for the demands, and for the returns
    # An order with a prize may be left out whole, but a part of it has no price.
    large = [row for row in oversized(loads, padded(capacities[free > 0])) if np.isnan(prizes[row])]
    if large and free.any() and options.split is None and not options.partial:
        cause = f"no vehicle can serve stop {listed([names[row] for row in large], 3)}"
        room = (capacities[free > 0] * free[free > 0, None]).sum(axis=0)
        choices = [("several trips", {"split": True})] if all(loads[large].sum(0) <= room) else []
        choices.append(("a plan without it", {"partial": True}))
        cause += f", whose load is over every capacity (at most {capacities[free > 0].max():g})"
        raise undecided(f"{cause}, unless they differ in unit", choices)
    rows = list(loads)
    for row in large if options.split else ():
        parts = parts_of(loads[row], capacities, free)
        twins = [
            places.add_twin(row, f"{names[row]} (part {number})", has_order=True)
            for number in range(2, len(parts) + 1)
        ]
        rows[row], rows[len(rows) :] = parts[0], parts[1:]
        for own, part in zip([row, *twins], parts, strict=True):
            places.write(own, _cells_of_part(cargo, row, loads[row], part, places))
        notes.append(f"{names[row]!r} in {len(parts)} parts")
    demands, returns = np.hsplit(np.array(rows), 2)
    pickups = returns if returns.any() else None
    return {"demands": demands, "pickups": pickups, "precedences": pairs}, notes


def _capacity(vehicle: Vehicle, dimensions: int, options: FleetOptions) -> list[float]:
    """A vehicle's capacity. One of another shape counts as none here, and `Routing` refuses it."""
    given: Any = options.limits if vehicle.capacity is None else vehicle.capacity
    holds = np.ravel(given)
    is_sound = holds.dtype.kind in "iuf" and len(holds) == dimensions
    return holds.tolist() if is_sound else [np.inf] * dimensions


def _cells_of_part(
    cargo: Cargo, row: int, whole: Floats, part: Floats, places: Places
) -> dict[int, str]:
    """The cells that show a part of an order on a driver's sheet, each in its own unit."""
    cells = {}
    for column, (amounts, at) in cargo.sources.items():
        at = at if whole[at] else at + len(whole) // 2  # A pickup's demand is taken back.
        if np.nan_to_num(amounts.values[row]):
            amount = places.text_of(round(amounts.values[row] * part[at] / whole[at], 9))
            cells[column] = f"{amount} {amounts.units[row]}".strip()
    return cells
