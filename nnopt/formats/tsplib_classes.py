"""Which of TSPLIB's problem classes a file holds, and so which reader takes it."""

from typing import Any

from nnopt.errors import InputError
from nnopt.formats.fleets.vrplib import FLEET_TYPES, fleet_problem
from nnopt.formats.text import FilePath, quoted, suffix_of
from nnopt.formats.tours.hcp import hamiltonian_cycle
from nnopt.formats.tours.sop import sequential_ordering
from nnopt.formats.tours.tsplib import tour_problem
from nnopt.formats.tours.tsplib_document import split_document
from nnopt.problems.base import Problem
from nnopt.problems.routing.problem import Routing

_TYPES = "TSP", "ATSP", "SOP", "HCP", *FLEET_TYPES
_OTHER_TYPES = {
    **dict.fromkeys(("VRPB", "VRPBTW"), "a route picks up only after all its deliveries"),
    "SDVRPTW": "each vehicle may serve only some stops",
    "MTVRPTWR": "vehicles reload, and loads are released over time",
    "GVRP": "exactly one stop of each group is served",
}
_TYPE_BY_SUFFIX = {".vrp": "CVRP", ".sop": "SOP", ".hcp": "HCP"}  # for a file that states none


def parse_tsplib(
    text: str,
    path: FilePath,
    *,
    metric: str | None = None,
    symmetric: bool | None = None,
    vehicles: Any = None,
    capacity: Any = None,
    objective: str | None = None,
    partial: bool = False,
) -> Problem:
    """The problem in a TSPLIB or VRPLIB file. Its labels are the file's own numbers.

    `metric` measures the coordinates, as they stand, by another rule than the file's. `symmetric`
    says of a full matrix what it says in `TSP.from_matrix`. The other options replace what a
    fleet's file states, or share a tour's cities among vehicles from the first.
    """
    document = split_document(text, path)
    kind = document.value("TYPE")
    if kind == "TOUR":
        raise InputError("this is a tour, not a problem", path)
    if kind and kind not in _TYPES:
        meaning = f", in which {_OTHER_TYPES[kind]}," if kind in _OTHER_TYPES else ""
        others = "" if meaning else f"; those that are: {', '.join(_TYPES)}"
        cause = f"TYPE {quoted(kind)}{meaning} is not supported{others}"
        raise InputError(cause, path, document.fields["TYPE"].line)
    if not kind and "DEMAND_SECTION" in document.sections:
        kind = "CVRP"
    kind = kind or _TYPE_BY_SUFFIX.get(suffix_of(path), "")
    given = {"vehicles": vehicles, "capacity": capacity, "objective": objective}
    fleet = {name: value for name, value in given.items() if value is not None}
    if kind in FLEET_TYPES:
        return fleet_problem(document, kind, metric, symmetric, fleet | {"partial": partial})
    if kind in ("SOP", "HCP"):
        options = {"metric": metric, "symmetric": symmetric, **fleet}
        if unused := [name for name, value in options.items() if value is not None]:
            raise InputError(f"the option {unused[0]!r} does not apply to TYPE {kind}")
        return (sequential_ordering if kind == "SOP" else hamiltonian_cycle)(document)
    tour = tour_problem(document, kind, metric, symmetric)
    return Routing.from_places(tour, partial=partial, **fleet) if fleet else tour
