"""From the arguments of `Routing.from_places` to its checked attributes."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from nnopt.errors import InputError, positive_number
from nnopt.geometry.distance import Metric, matrix_metric
from nnopt.problems.routing import precedences as order, stops
from nnopt.problems.routing.amounts import time_words
from nnopt.problems.routing.vehicles import NO_END, as_vehicles, build_fleet, ends_of
from nnopt.problems.tour.problem import TSP
from nnopt.tables.clock import Clock
from nnopt.tables.labels import Labels


def travel_of(places: TSP, durations: Any, speed: float | None) -> tuple[Metric, Metric, float]:
    """Return the distances, the durations, and the speed that divides those."""
    if len(places.fixed_edges) or not places.closed:
        raise InputError("a fleet has no fixed edges or open path; set each vehicle's end instead")
    _refuse_negative(places, "distance")
    if durations is None:
        return (
            places.metric,
            places.metric,
            1.0 if speed is None else positive_number("speed", speed),
        )
    if speed is not None:
        raise InputError("give durations or a speed, not both")
    try:
        names = places.labels.names if places.labels.given else None
        times = TSP.from_matrix(
            durations, labels=names, symmetric=None if places.symmetric else False
        )
    except InputError as error:
        raise InputError(f"durations: {error.cause}") from None
    if times.size != places.size:
        raise InputError(f"there are durations for {times.size:,} places, not {places.size:,}")
    _refuse_negative(times, "duration")
    forbidden = np.isinf(times.metric.data)
    if not places.metric.has_points:
        times.metric.data[np.isinf(places.metric.data)] = np.inf
    if forbidden.any():
        return matrix_metric(np.where(forbidden, np.inf, places.distances())), times.metric, 1.0
    return places.metric, times.metric, 1.0


def _refuse_negative(places: TSP, what: str) -> None:
    matrix, show = places.metric.data, places.labels.show
    if not places.metric.has_points and matrix.min() < 0:
        origin, destination = divmod(int(matrix.argmin()), len(matrix))
        raise InputError(f"the {what} from {show(origin)} to {show(destination)} is negative")


def tasks_of(
    labels: Labels,
    clock: Clock | None,
    *,
    depot: Hashable | None = None,
    vehicles: Any = None,
    capacity: Any = None,
    demands: Any = None,
    pickups: Any = None,
    time_windows: Any = None,
    service_times: Any = None,
    precedences: Any = (),
    prizes: Any = None,
    **unknown: Any,
) -> dict[str, Any]:
    """Return the attributes of a `Routing` that describe its fleet and its stops."""
    if unknown:
        raise InputError(f"a fleet has no argument {min(unknown)!r}; see `Routing.from_places`")
    listed = as_vehicles(vehicles)
    home = 0 if depot is None else labels.position_or_index(depot)
    ends = [ends_of(vehicle, home, labels) for vehicle in listed]
    depots = np.setdiff1d(np.append(ends, NO_END if depot is None else home), NO_END)
    pairs, shipments = order.read_precedences(precedences, labels)
    pairs = order.without_depots(pairs, np.array(ends), depots, labels)
    predecessors = order.predecessors_in_order(pairs, labels)
    loads = stops.read_loads(demands, pickups, shipments, predecessors, depots, labels)
    windows = stops.read_windows(time_windows, labels)
    fleet, names = build_fleet(
        listed, ends, capacity, loads.change.shape[1], windows, time_words(clock)[0]
    )
    if demands is None and pickups is None and not shipments and (fleet.capacity < np.inf).any():
        raise InputError("a capacity needs demands; demands=1 limits the number of stops")
    group = order.groups_of(pairs, len(labels))
    rewards, required = stops.read_prizes(prizes, group, depots, labels)
    return {
        "fleet": fleet,
        "vehicle_names": names,
        "depots": depots,
        "stops": np.delete(np.arange(len(labels)), depots),
        "loads": loads,
        "time_windows": windows,
        "service_times": stops.read_service_times(service_times, depots, labels),
        "precedences": pairs,
        "group": group,
        "prizes": rewards,
        "required": required,
    }
