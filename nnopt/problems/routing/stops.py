"""What each place asks for, as solvers take it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.errors import InputError
from nnopt.problems.routing.amounts import by_place, check_range
from nnopt.problems.routing.precedences import Shipment, take_shipments
from nnopt.problems.tour.checks import MAX_MAGNITUDE
from nnopt.runtime.arrays import Floats, Integers
from nnopt.tables.labels import Labels


class Loads(NamedTuple):
    """What a visit does to the load, in a row for each place and a column for each dimension.

    A vehicle leaves with the sum of `preload` over its stops. Each stop then adds its `change`.
    """

    preload: Floats
    change: Floats
    least: Floats  # what is aboard on arriving or leaving for this stop alone, whichever is more

    @property
    def only_deliveries(self) -> bool:
        """Whether nothing is loaded on the way, so that a vehicle is fullest when it leaves."""
        return np.array_equal(self.change, -self.preload)


def read_loads(
    demands: Any,
    pickups: Any,
    shipments: list[Shipment],
    predecessors: dict[int, list[int]],
    depots: Integers,
    labels: Labels,
) -> Loads:
    """Combine goods from the depot, goods to the depot, and goods between stops."""
    given = {
        what: by_place(values, f"{what}s", labels)
        for what, values in (("demand", demands), ("pickup", pickups))
        if values is not None
    }
    shapes = {rows.shape[1:] for rows in given.values()} | {load.shape for *_, load in shipments}
    if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
        raise InputError("demands, pickups and loads must all have the same number of dimensions")
    shape = (len(labels), *(shapes.pop() if shapes else (1,)))
    preload, loaded = (given.get(what, np.zeros(shape)) for what in ("demand", "pickup"))
    preload[depots] = loaded[depots] = 0
    check_range(preload, "demand", labels, least=-MAX_MAGNITUDE)
    check_range(loaded, "pickup", labels)
    shipments = shipments + take_shipments(preload, predecessors, labels)
    unloaded = preload.copy()
    for pickup, delivery, load in shipments:
        if pickup in depots:
            preload[delivery] += load
        else:
            loaded[pickup] += load
        if delivery not in depots:
            unloaded[delivery] += load
    return Loads(preload, loaded - unloaded, np.maximum(loaded, unloaded))


def read_windows(time_windows: Any, labels: Labels) -> Floats:
    """Return each place's earliest and latest time, which are 0 and inf where none is given."""
    windows = np.full((len(labels), 2), np.nan)
    if time_windows is not None:
        windows = by_place(time_windows, "time_windows", labels, np.nan)
    if windows.shape[1] != 2:
        raise InputError("time_windows must have two times for each place: earliest and latest")
    windows = np.where(np.isnan(windows) | (windows == [-np.inf, np.inf]), [0, np.inf], windows)
    check_range(windows[:, 0], "earliest time", labels)
    reversed_windows = np.flatnonzero(windows[:, 0] > windows[:, 1])
    if len(reversed_windows):
        place = reversed_windows[0]
        raise InputError(
            f"the time window of stop {labels.show(place)} opens at {windows[place, 0]:g}, "
            f"after it closes at {windows[place, 1]:g}"
        )
    return windows


def read_service_times(service_times: Any, depots: Integers, labels: Labels) -> Floats:
    """Return each place's service time. One number for all leaves out the depots."""
    times = _column(0 if service_times is None else service_times, "service_times", labels, 0.0)
    is_for_all = np.isscalar(service_times) or getattr(service_times, "ndim", 1) == 0
    times[depots[np.isnan(times[depots]) | is_for_all]] = 0
    check_range(times, "service time", labels)
    return times


def read_prizes(
    prizes: Any, group: Integers, depots: Integers, labels: Labels
) -> tuple[Floats, NDArray[np.bool_]]:
    """Return each place's prize, which is 0 unless it is optional, and whether it is required."""
    values = _column(prizes, "prizes", labels, math.inf)
    values[np.isnan(values)] = math.inf
    values[depots] = 0
    check_range(np.where(values == math.inf, 0, values), "prize", labels)
    required = np.isin(group, group[values == math.inf])
    return np.where(required, 0.0, values), required


def _column(given: Any, what: str, labels: Labels, blank: float) -> Floats:
    rows = by_place(given, what, labels, blank)
    if rows.shape[1] != 1:
        raise InputError(f"{what} must have one number for each place, not {rows.shape[1]}")
    return rows.ravel()
