"""A solution as the trips that tables, maps and pictures show. A tour is a single trip."""

import colorsys
from collections.abc import Mapping
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.problems.base import Solution
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.schedule import Schedule
from nnopt.problems.tour.problem import TSP
from nnopt.tables.clock import TIMES, time_text

LEFT_OUT = "left out"  # stands for the vehicle of the stops that have none
TIME_HEADINGS = ("arrival", "service_start", "departure")
# Dark enough for white numbers. Orange is kept for depots, and grey for stops left out.
_COLORS = ("#1c64b8", "#2b8a3e", "#c2255c", "#7048e8", "#0c8599", "#a87b00", "#8d4a24", "#343a40")
_GREY = "#868e96"
_GOLDEN_TURN = 0.381966  # of the colour wheel, which keeps any number of hues apart


class Trip(NamedTuple):
    """One vehicle's way, with a row for each of `stops`. A fleet's trips include their depots."""

    stops: Solution
    legs: NDArray[np.float64]  # the one that leaves each stop, or 0
    closed: bool = False  # it goes on from its last stop to its first, which has no second row
    vehicle: str = ""
    color: str = _COLORS[0]
    figures: Mapping[str, list[Any]] = {}  # times and loads, by heading

    @property
    def path(self) -> Solution:
        """The stops, with the way back."""
        return np.append(self.stops, self.stops[: int(self.closed)])


class Itinerary(NamedTuple):
    """The trips of a solution, over the places of a tour problem."""

    places: TSP
    name: str | None
    trips: list[Trip]
    left_out: Solution
    depots: Solution

    @property
    def is_fleet(self) -> bool:
        """Whether the trips have vehicles, and count their visits from the depot's 0."""
        return len(self.depots) > 0

    @property
    def groups(self) -> list[Trip]:
        """The trips, and then the stops left out as if they were one."""
        rest = Trip(self.left_out, np.zeros(len(self.left_out)), False, LEFT_OUT, _GREY)
        return self.trips + [rest] * bool(len(self.left_out))

    @property
    def stops(self) -> Solution:
        """The stop in each row of `groups`."""
        return np.concatenate([*(trip.stops for trip in self.trips), self.left_out])

    def length(self, trip: Trip) -> float:
        """Return a trip's length: an int if distances are whole."""
        length = float(trip.legs.sum(dtype=np.longdouble))
        return int(length) if self.places.integral and np.isfinite(length) else length


def places_of(problem: Any) -> Any:
    """The tour problem that holds a fleet's names, coordinates and table. Others hold their own."""
    return getattr(problem, "places", problem)


@singledispatch
def itinerary_of(problem: Any, solution: Solution) -> Itinerary:
    """The trips of a tour or of a fleet's plan."""
    order, nowhere = problem.known_cities(solution), np.empty(0, np.int64)
    legs = np.append(problem.legs(order), 0.0)[: len(order)]
    return Itinerary(problem, problem.name, [Trip(order, legs, problem.closed)], nowhere, nowhere)


@itinerary_of.register
def _of_fleet(problem: Routing, solution: Solution) -> Itinerary:
    trips = []
    for at, day in enumerate(problem.schedule(solution)):
        legs = np.append(problem.places.distances(day.stop[:-1], day.stop[1:]), 0.0)
        trips.append(Trip(day.stop, legs, False, day.name, _color(at), _figures(problem, day)))
    left_out = np.array(problem.unserved(solution), np.int64)
    return Itinerary(problem.places, problem.name, trips, left_out, problem.depots)


def _color(number: int) -> str:
    if number < len(_COLORS):
        return _COLORS[number]
    shades = colorsys.hls_to_rgb(number * _GOLDEN_TURN % 1, 0.3 + 0.07 * (number % 3), 0.7)
    return "#" + bytes(round(255 * shade) for shade in shades).hex()


def has_times(problem: Routing) -> bool:
    """Whether a plan's times say more than its distances do."""
    is_paced = problem.durations is not problem.metric or problem.speed != 1
    has_stays = problem.service_times.any() or problem.time_windows[:, 0].any()
    return bool(problem.clock or problem.timed or is_paced or has_stays)


def load_headings(problem: Routing) -> list[str]:
    """What each dimension of the load is called. Empty if nothing is carried."""
    count = problem.loads.change.shape[1] if problem.loads.change.any() else 0
    names = problem.load_names or range(1, count + 1)
    return ["load"] * count if count < 2 else [f"load_{name}" for name in names]


def _figures(problem: Routing, day: Schedule) -> dict[str, list[Any]]:
    figures = {}
    if has_times(problem):
        cell = problem.clock.cell if problem.clock else tidy
        unit = "_min" if problem.clock and not problem.clock.of_day else ""
        times = dict(zip(TIME_HEADINGS, (day.arrival, day.start, day.departure), strict=True))
        figures = {name + unit: list(map(cell, at.tolist())) for name, at in times.items()}
    for heading, loads in zip(load_headings(problem), day.load.T.tolist(), strict=False):
        figures[heading] = list(map(tidy, loads))
    return figures


def counted(count: int, noun: str) -> str:
    """A count with its noun, as `1 stop` or `1,200 stops`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def cell_words(cell: Any) -> str:
    """One of a trip's figures, for a person to read."""
    return time_text(cell) if isinstance(cell, TIMES) else f"{cell:.7g}"


def tidy(amount: float) -> float:
    """A sum without the noise of rounding, and as an int if it is whole."""
    amount = float(f"{amount:.12g}") if amount % 1 else float(amount)
    return int(amount) if amount.is_integer() else amount
