"""Fleets in TSPLIB's .vrp files, with the keywords that VRPLIB, LKH and PyVRP have added."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnopt.errors import InputError, whole_number
from nnopt.formats.solution_file import as_cost
from nnopt.formats.text import blaming, quoted
from nnopt.formats.tours.tsplib import check_keywords, places_of
from nnopt.formats.tours.tsplib_document import Document, terminated_list
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.vehicles import Vehicle
from nnopt.runtime.arrays import Floats
from nnopt.tables.labels import Labels
from nnopt.tables.options import option

# With these types of LKH, PICKUP_AND_DELIVERY_SECTION ends in two amounts, not in a stop's partner.
_AMOUNT_TYPES = "VRPSPD", "VRPSPDTW", "VRPMPD", "VRPMPDTW", "MVRPB"
# Sections alone say what these types ask, except that OVRP's vehicles do not return.
FLEET_TYPES = (
    *("CVRP", "VRP", "ACVRP", "DCVRP", "OVRP", "VRPTW", "CVRPTW", "PCVRPTW"),
    *("MDVRP", "MDVRPTW", "HFVRP", "PDPTW", *_AMOUNT_TYPES),
)
# Each of these is one value for all, or a section with a row for each vehicle or place.
_FIELDS_OR_SECTIONS = {
    *("CAPACITY", "SERVICE_TIME", "VEHICLES_MAX_DURATION", "VEHICLES_MAX_DISTANCE"),
    *("VEHICLES_FIXED_COST", "VEHICLES_UNIT_DISTANCE_COST", "RELEASE_TIME"),
}
_FIELDS = {*_FIELDS_OR_SECTIONS, "VEHICLES", "DISTANCE", "SCALE"}
_SECTIONS = {
    f"{name}_SECTION"
    for name in (
        *_FIELDS_OR_SECTIONS,
        *("NODE_COORD", "EDGE_WEIGHT", "DISPLAY_DATA", "DEPOT", "VEHICLES_DEPOT", "DEMAND"),
        *("LINEHAUL", "BACKHAUL", "TIME_WINDOW", "PRIZE", "PICKUP_AND_DELIVERY"),
    )
}


@dataclass(frozen=True)
class _Rows:
    """Reads the values that a file gives for each place, or for each vehicle."""

    document: Document
    numbers: Labels  # with which the rows begin

    def table(self, key: str, width: int | None = 1) -> Floats | None:
        """A section's rows in the order of `numbers`, or None if it is absent."""
        block = self.document.sections.get(f"{key}_SECTION")
        if block is None:
            return None
        if key in self.document.fields:
            raise block.error(f"{key} is given both as a keyword and as a section")
        _, first_row = next(block.lines(), (0, []))
        rows = block.rows(max(len(first_row), 2) if width is None else 1 + width)
        if len(rows) != len(self.numbers):
            raise block.error(f"{key}_SECTION needs {len(self.numbers):,} rows, not {len(rows):,}")
        with blaming(block.path, block.first_line):
            positions = self.numbers.positions(block.whole(rows[:, 0], "a row's number"))
        _, order = np.unique(positions, return_index=True)
        if len(order) < len(rows):
            repeat = int(np.setdiff1d(np.arange(len(rows)), order)[0])
            raise block.error(f"{self.numbers.show(positions[repeat])} occurs twice", row=repeat)
        return rows[order, 1:]

    def values(self, key: str, width: int | None = 1) -> Any:
        """A section's rows, or else the keyword's one number, or else None."""
        rows = self.table(key, width)
        return _number(self.document, key) if rows is None else rows


def _number(document: Document, key: str) -> float | None:
    if key not in document.fields:
        return None
    value, line, following = document.fields[key]
    if as_cost(value) is None or as_cost(following) is not None:
        given = quoted(f"{value} {following}".strip())
        raise InputError(f"{key} must be one number, not {given}", document.path, line)
    return float(value)


def fleet_problem(
    document: Document, kind: str, metric: str | None, symmetric: bool | None, given: dict[str, Any]
) -> Routing:
    """The fleet that a file describes, with the arguments in `given` in place of its own."""
    check_keywords(document, _FIELDS, _SECTIONS, advice="to solve without it")
    places = places_of(document, "", metric, symmetric)
    rows = _Rows(document, places.labels)
    stops = _stops(rows, kind)
    if kind == "CVRP" and stops["demands"] is None:
        raise _incomplete(document, "DEMAND_SECTION")
    if kind in _AMOUNT_TYPES and stops["demands"] is None and stops["pickups"] is None:
        raise _incomplete(document, "PICKUP_AND_DELIVERY_SECTION")
    if kind.endswith("TW") and stops["time_windows"] is None:
        raise _incomplete(document, "TIME_WINDOW_SECTION")
    is_timed = stops["time_windows"] is not None or np.any(stops["service_times"])
    depots = _depots(rows)
    _check_no_demand(rows, depots, stops["demands"])
    vehicles = _vehicles(document, depots, bool(is_timed), given)
    if kind == "OVRP":
        vehicles = [replace(vehicle, end=None) for vehicle in vehicles]
    has_capacity = any(vehicle.capacity is not None for vehicle in vehicles)
    if (np.any(stops["demands"]) or np.any(stops["pickups"])) and not has_capacity:
        raise InputError(f"CAPACITY is missing; add it, or give {option('capacity', 100)}")
    aims = {name: given[name] for name in ("objective", "partial") if name in given}
    return Routing.from_places(places, vehicles=vehicles, **aims, **stops)


def _incomplete(document: Document, section: str) -> InputError:
    kind, line, _ = document.fields.get("TYPE", ("CVRP", None, ""))
    cause = f"TYPE {quoted(kind)} is stated, but there is no {section}; is the file cut off?"
    return InputError(cause if line else f"there is no {section}", document.path, line)


def _stops(rows: _Rows, kind: str) -> dict[str, Any]:
    """The arguments of `Routing` that describe the stops."""
    _only(rows.values("RELEASE_TIME"), "RELEASE_TIME", 0)
    demands, linehauls = rows.table("DEMAND", None), rows.table("LINEHAUL", None)
    if demands is not None and linehauls is not None:
        raise InputError("DEMAND_SECTION and LINEHAUL_SECTION both give the demands")
    prizes = rows.table("PRIZE")
    stops = {
        "demands": linehauls if demands is None else demands,
        "pickups": rows.table("BACKHAUL", None),
        "time_windows": rows.table("TIME_WINDOW", 2),
        "service_times": rows.values("SERVICE_TIME"),
        "prizes": None if prizes is None else np.where(prizes == 0, np.inf, prizes),
    }
    requests = rows.table("PICKUP_AND_DELIVERY", 6)
    if requests is None:
        return stops
    if kind not in ("PDPTW", *_AMOUNT_TYPES):
        kinds = ", ".join(("PDPTW", *_AMOUNT_TYPES))
        raise InputError(f"PICKUP_AND_DELIVERY_SECTION needs one of the types {kinds}")
    given = {"demands": requests[:, 0], "time_windows": requests[:, 1:3]}
    if requests[:, 3].any() or stops["service_times"] is None:
        given["service_times"] = requests[:, 3]
    if kind in _AMOUNT_TYPES:  # LKH does not use their first column.
        given |= {"pickups": requests[:, 4], "demands": requests[:, 5]}
    if repeated := [name.replace("_", " ") for name in given if stops[name] is not None]:
        raise InputError(f"PICKUP_AND_DELIVERY_SECTION already gives the {repeated[0]}")
    if kind in _AMOUNT_TYPES:
        return stops | given
    partners = list(zip(rows.numbers.names, requests[:, 4:].astype(int).tolist(), strict=True))
    pairs = [(pickup, number) for number, (pickup, _) in partners if pickup]
    pairs += [(number, delivery) for number, (_, delivery) in partners if delivery]
    return stops | given | {"precedences": pairs}


def _only(values: Any, key: str, harmless: float) -> None:
    if values is not None and np.any(values != harmless):
        raise InputError(f"{key} is not supported, unless it is {harmless} throughout")


def _depots(rows: _Rows) -> list[int]:
    """The depots' numbers. Without a section, the first place is the only one."""
    block = rows.document.sections.get("DEPOT_SECTION")
    if block is None:
        return [rows.numbers.names[0]]
    depots = terminated_list(block).tolist()
    if not depots or not all(depot in rows.numbers for depot in depots):
        raise block.error("DEPOT_SECTION must list the numbers of the nodes that are depots")
    return depots


def _check_no_demand(rows: _Rows, depots: list[int], demands: Floats | None) -> None:
    """A demand at a depot would go unserved, and rather shows that the wrong node is named."""
    for depot in depots:
        if demands is not None and demands[rows.numbers.position(depot)].any():
            raise InputError(
                f"node {depot} is taken as a depot, but has a demand; set that to 0, or list the "
                "depots' numbers under DEPOT_SECTION"
            )


def _vehicles(
    document: Document, depots: list[int], is_timed: bool, given: dict[str, Any]
) -> list[Vehicle]:
    stated = _number(document, "VEHICLES")
    sections = [key for key in document.sections if key.startswith(("VEHICLES_", "CAPACITY"))]
    if sections and "vehicles" in given:
        raise InputError(f"{sections[0]} lists the vehicles, so their number cannot be changed")
    if sections and stated is None:
        stated = sum(1 for _ in document.sections[sections[0]].lines())
    if stated is not None:
        stated = whole_number("VEHICLES", int(stated) if stated % 1 == 0 else stated, 1)
    count = whole_number("vehicles", given["vehicles"], 1) if "vehicles" in given else stated
    rows = _Rows(document, Labels(range(1, (count or 0) + 1), noun="vehicle"))
    _only(rows.values("VEHICLES_UNIT_DISTANCE_COST"), "VEHICLES_UNIT_DISTANCE_COST", 1)
    homes = rows.table("VEHICLES_DEPOT")
    if homes is not None and not np.isin(homes, depots).all():
        raise InputError("VEHICLES_DEPOT_SECTION names a node that is not in DEPOT_SECTION")
    if homes is None and len(depots) > 1 and count is not None:
        raise InputError("with several depots, VEHICLES_DEPOT_SECTION must place each vehicle")
    distance = rows.values("VEHICLES_MAX_DISTANCE")
    if distance is not None and is_timed:
        raise InputError("VEHICLES_MAX_DISTANCE is not supported with windows or service times")
    # The keyword DISTANCE, of Christofides' instances, counts the service times too. LKH's files
    # state 0 for no limit.
    limits = distance, rows.values("VEHICLES_MAX_DURATION"), _number(document, "DISTANCE") or None
    duration: Any = np.inf
    for limit in limits:
        duration = duration if limit is None else np.minimum(duration, limit)
    capacity = given.get("capacity", rows.values("CAPACITY", None))
    cost = rows.values("VEHICLES_FIXED_COST")

    def vehicle(row: int, home: int, how_many: int | None) -> Vehicle:
        holds, longest, fixed = (
            np.squeeze(value[row]) if np.ndim(value) == 2 else value
            for value in (capacity, duration, cost)
        )
        return Vehicle(holds, home, max_duration=longest, fixed_cost=fixed, count=how_many)

    if not sections:
        return [vehicle(0, depot, count) for depot in depots]
    starts = [depots[0]] * len(rows.numbers) if homes is None else homes[:, 0].astype(int).tolist()
    unused = [vehicle(0, depot, 0) for depot in depots]  # A depot without vehicles is no stop.
    return [vehicle(row, home, 1) for row, home in enumerate(starts)] + unused
