"""Driving a plan: when each vehicle is where, and with what load. No search uses these times."""

from typing import NamedTuple

import numpy as np

from nnopt.geometry.distance import Metric, distances
from nnopt.problems.routing.data import RoutingData
from nnopt.problems.routing.plans import FlatPlan
from nnopt.problems.routing.vehicles import NO_END
from nnopt.runtime.arrays import Floats, Integers
from nnopt.runtime.jit import kernel


class Schedule(NamedTuple):
    """One vehicle's day, with an entry for its start, each stop, and its end if it has one.

    The vehicle ends as early as it can, and begins as late as that and the windows allow.
    """

    vehicle: int  # its number, from 0
    name: str
    stop: Integers  # positions
    arrival: Floats
    wait: Floats
    start: Floats  # of service
    departure: Floats
    load: Floats  # on leaving, with a column for each dimension
    distance: Floats  # since the start


class Visits(NamedTuple):
    """The start, stops and end of all routes. Route r has entries `bounds[r]` to `bounds[r + 1]`.

    A route without an end repeats its last stop, with no travel and no service.
    """

    types: Integers  # of each route's vehicle
    bounds: Integers
    place: Integers
    leg: Floats  # the distance from the entry before

    @property
    def lengths(self) -> Floats:
        """The length of each route."""
        return np.add.reduceat(self.leg, self.bounds[:-1])


class Timetable(NamedTuple):
    """The times and the load at each entry of `Visits`."""

    arrival: Floats
    start: Floats
    departure: Floats
    load: Floats


def visits_of(problem: RoutingData, plan: FlatPlan) -> Visits:
    """Return the places that a plan's vehicles pass."""
    types = problem.types(plan.vehicles)
    bounds = plan.bounds + 2 * np.arange(len(plan.bounds))
    first, last = bounds[:-1], bounds[1:] - 1
    is_stop = np.ones(bounds[-1], bool)
    is_stop[first] = is_stop[last] = False
    place = np.empty(bounds[-1], np.int64)
    place[is_stop], place[first] = plan.stops, problem.fleet.start[types]
    ends = problem.fleet.end[types]
    place[last] = np.where(ends == NO_END, place[last - 1], ends)
    return Visits(types, bounds, place, _legs(problem.metric, place, first))


def _legs(metric: Metric, place: Integers, first: Integers) -> Floats:
    legs = np.zeros(len(place))
    legs[1:] = np.where(place[:-1] == place[1:], 0.0, distances(metric, place[:-1], place[1:]))
    legs[first] = 0.0
    return legs


def timetable_of(problem: RoutingData, visits: Visits) -> Timetable:
    """Drive every route. A forbidden leg takes no time, and a late vehicle still serves."""
    fleet, place = problem.fleet, visits.place
    first, last = visits.bounds[:-1], visits.bounds[1:] - 1
    separate = problem.durations is not problem.metric
    travel = (_legs(problem.durations, place, first) if separate else visits.leg) / problem.speed
    travel[np.isinf(travel)] = 0.0
    windows, service = problem.time_windows[place], problem.service_times[place]
    windows[first, 0] = fleet.earliest[visits.types]
    windows[first, 1] = fleet.latest_start[visits.types]
    windows[last], service[last] = (0.0, np.inf), 0.0
    change, preload = problem.loads.change[place], problem.loads.preload[place]
    change[last] = preload[last] = 0.0
    change[first] = np.add.reduceat(preload, first)
    arrival, start = np.empty(len(place)), np.empty(len(place))
    _drive(visits.bounds, travel, service, windows, arrival, start, change)
    return Timetable(arrival, start, start + service, change)


@kernel
def _drive(
    bounds: Integers,
    travel: Floats,
    service: Floats,
    windows: Floats,
    arrival: Floats,
    start: Floats,
    load: Floats,
) -> None:
    """Fill in `arrival` and `start`, and turn the changes in `load` into running totals.

    A first pass begins at once, and finds how much of its waiting a later beginning would save
    without making any stop late (Savelsbergh, 1992). The second pass begins that much later.
    """
    for route in range(len(bounds) - 1):
        first, end = bounds[route], bounds[route + 1]
        delay = 0.0
        for _ in range(2):
            arrival[first] = start[first] = windows[first, 0] + delay
            waited, slack = 0.0, windows[first, 1] - start[first]
            for visit in range(first + 1, end):
                arrival[visit] = start[visit - 1] + service[visit - 1] + travel[visit]
                start[visit] = max(arrival[visit], windows[visit, 0])
                waited += start[visit] - arrival[visit]
                slack = min(slack, waited + max(windows[visit, 1] - start[visit], 0.0))
            delay = min(waited, slack)
        for visit in range(first + 1, end):
            for dimension in range(load.shape[1]):
                load[visit, dimension] += load[visit - 1, dimension]


def schedules_of(problem: RoutingData, plan: FlatPlan) -> list[Schedule]:
    """Return the day of each vehicle in use."""
    visits = visits_of(problem, plan)
    arrival, start, departure, load = timetable_of(problem, visits)
    load[load <= 1e-12 * load.max(axis=0, initial=0.0)] = 0.0  # Rounding leaves crumbs.
    ends = visits.bounds[1:] - (problem.fleet.end[visits.types] == NO_END)
    columns = visits.place, arrival, start - arrival, start, departure, load
    days = []
    for vehicle, first, end in zip(plan.vehicles.tolist(), visits.bounds, ends, strict=False):
        own = (column[first:end] for column in columns)
        covered = np.cumsum(visits.leg[first:end])
        days.append(Schedule._make([vehicle, problem.vehicle_name(vehicle), *own, covered]))
    return days
