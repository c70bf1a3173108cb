"""Tiny routing problems of every variant, and their optima by brute force.

A `Case` is plain lists and whole numbers, and is judged without any of nnopt's code.
"""

import math
import random
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations, pairwise, permutations

import numpy as np

import nnopt

VARIANTS = (
    *("capacity", "dimensions", "pickups", "windows", "one-way", "durations", "forbidden"),
    *("mixed fleet", "depots", "open", "shifts", "max duration", "fixed costs"),
    *("precedence", "shipments", "prizes", "longest", "floats", "small fleet"),
)
HORIZON = 400  # No window opens later, so that trying each whole time to begin is enough.


@dataclass
class Van:
    capacity: list
    start: int = 0
    end: int | None = 0
    shift: tuple = (0, math.inf)
    max_duration: float = math.inf
    fixed_cost: int = 0


@dataclass
class Case:
    distances: list
    durations: list
    vans: list
    stops: list
    demands: list
    pickups: list
    windows: list
    service: list
    precedences: list = field(default_factory=list)  # (before, after, load)
    prizes: dict = field(default_factory=dict)  # of the optional stops
    objective: str = "total"
    unit: float = 1  # `problem` multiplies every amount by this, and so `optimum` its cost

    def problem(self, partial=False):
        """The same as a `Routing`. It raises InputError if a required stop is beyond every van."""

        def scaled(values):
            return np.array(values) * self.unit

        vehicles = [
            nnopt.Vehicle(
                scaled(van.capacity),
                van.start,
                van.end,
                *map(scaled, (van.shift, van.max_duration, van.fixed_cost)),
            )
            for van in self.vans
        ]
        return nnopt.Routing.from_matrix(
            scaled(self.distances),
            None if self.durations is self.distances else scaled(self.durations),
            symmetric=False,
            vehicles=vehicles,
            demands=scaled(self.demands),
            pickups=scaled(self.pickups),
            time_windows=scaled(self.windows),
            service_times=scaled(self.service),
            precedences=[(a, b, scaled(load)) for a, b, load in self.precedences],
            prizes={stop: prize * self.unit for stop, prize in self.prizes.items()},
            objective=self.objective,
            partial=partial,
        )

    def length(self, van, route):
        """The distance of a route, or inf if it breaks a rule."""
        for before, after, _ in self.precedences:
            if (before in route) != (after in route):
                return math.inf
            if before in route and route.index(before) > route.index(after):
                return math.inf
        path = [van.start, *route, *([] if van.end is None else [van.end])]
        length = sum(self.distances[a][b] for a, b in pairwise(path))
        return length if self._fits(van, route) and self._is_punctual(van, route) else math.inf

    def _fits(self, van, route):
        for done in range(len(route) + 1):
            served, ahead = route[:done], route[done:]
            aboard = [self.demands[stop] for stop in ahead] + [self.pickups[s] for s in served]
            aboard += [load for a, b, load in self.precedences if a in served and b in ahead]
            if any(sum(column) > most for most, *column in zip(van.capacity, *aboard, strict=True)):
                return False
        return True

    def _is_punctual(self, van, route):
        for begin in range(van.shift[0], HORIZON + 1):
            time, here = begin, van.start
            for stop in route:
                time = max(time + self.durations[here][stop], self.windows[stop][0])
                if time > self.windows[stop][1]:
                    return False
                time, here = time + self.service[stop], stop
            time += 0 if van.end is None else self.durations[here][van.end]
            if time > van.shift[1]:
                return False
            if time - begin <= van.max_duration:
                return True
        return False

    def optimum(self):
        """The fewest required stops that a sound plan leaves out, and the least cost of such."""
        required = set(self.stops) - set(self.prizes)
        for _ in self.stops:
            required |= {s for a, b, _ in self.precedences if {a, b} & required for s in (a, b)}

        @cache
        def shortest(van, stops):
            return min(self.length(self.vans[van], route) for route in permutations(stops))

        def plans(van, left, lengths, fixed):
            if van == len(self.vans):
                lost = sum(self.prizes[stop] for stop in left if stop not in required)
                length = sum(lengths) if self.objective == "total" else max(lengths, default=0)
                yield len(required.intersection(left)), (length + fixed + lost) * self.unit
                return
            yield from plans(van + 1, left, lengths, fixed)
            for count in range(1, len(left) + 1):
                for stops in combinations(left, count):
                    if (length := shortest(van, stops)) < math.inf:
                        rest = [stop for stop in left if stop not in stops]
                        cost = fixed + self.vans[van].fixed_cost
                        yield from plans(van + 1, rest, [*lengths, length], cost)

        return min(plans(0, self.stops, [], 0))


def random_case(seed, *variants, stops=5):
    """A case with these of `VARIANTS`, or else a random few. It need not be feasible."""
    rng = random.Random(seed)
    has = set(variants or rng.sample(VARIANTS, rng.randint(2, 7)))
    assert has <= set(VARIANTS)
    depots = 2 if "depots" in has else 1
    places, dimensions = range(depots + stops), 1 + ("dimensions" in has)
    clients = list(places[depots:])
    points = [(rng.randint(0, 50), rng.randint(0, 50)) for _ in places]

    def matrix(noise):
        return [
            [round(math.dist(a, b)) + rng.randint(0, noise) * (a is not b) for b in points]
            for a in points
        ]

    def load(most):
        return [rng.randint(0, most) for _ in range(dimensions)]

    def loads(most):
        return [load(most * (place in clients)) for place in places]

    distances = matrix(40 * ("one-way" in has))
    for _ in range(stops * ("forbidden" in has)):
        origin, destination = rng.sample(places, 2)
        distances[origin][destination] = math.inf
    timed = bool(has & {"windows", "durations", "shifts", "max duration"})
    opens = [rng.randint(0, 160) for _ in places]
    narrow = clients if has & {"windows", "durations"} else []
    case = Case(
        distances,
        matrix(30) if "durations" in has else distances,
        [_random_van(rng, has, depots, dimensions) for _ in range(3 - ("small fleet" in has))],
        clients,
        loads(9 * bool(has & {"capacity", "dimensions", "pickups", "mixed fleet", "small fleet"})),
        loads(9 * ("pickups" in has)),
        [
            (opens[p], opens[p] + rng.randint(40, 90)) if p in narrow else (0, math.inf)
            for p in places
        ],
        [rng.randint(0, 12) * (timed and place in clients) for place in places],
        objective="longest" if "longest" in has else "total",
        unit=0.1 if "floats" in has else 1,
    )
    order = rng.sample(clients, stops)
    if "precedence" in has:
        case.precedences += [(a, b, load(0)) for a, b in rng.sample([*combinations(order, 2)], 3)]
    if "shipments" in has:
        case.precedences += [
            (a, b, load(12)) for a, b in zip(order[::2], order[1::2], strict=False)
        ]
    if "prizes" in has:
        case.prizes = {stop: rng.randint(0, 45) for stop in clients if rng.random() < 0.8}
    return case


def _random_van(rng, has, depots, dimensions):
    room = 10 if "small fleet" in has else 15
    van = Van([rng.randint(6, 22) if "mixed fleet" in has else room for _ in range(dimensions)])
    if depots > 1:
        van.start = rng.randrange(depots)
        van.end = 1 - van.start  # so that both are depots
    if "open" in has and depots == 1 and rng.random() < 0.7:
        van.end = None
    if "shifts" in has:
        van.shift = (begin := rng.randint(0, 50), begin + rng.randint(110, 230))
    if "max duration" in has:
        van.max_duration = rng.randint(90, 150)
    if "fixed costs" in has:
        van.fixed_cost = rng.randint(0, 40)
    return van


def solvable_cases(count, *variants, stops=5):
    """Yield (case, problem) for the first `count` seeds whose problem is not refused."""
    for seed in range(100 * count):
        case = random_case(seed, *variants, stops=stops)
        try:
            problem = case.problem()
        except nnopt.InputError:
            continue
        yield case, problem
        if (count := count - 1) == 0:
            return
    raise AssertionError("too few of these cases can be solved")


def planted_fleet(seed, stops, vans, forbidden, loads=False, windows=False):
    """A problem and a plan for it that takes every van, each through its own part of the map.

    A van goes on to the nearest stop if the seed is odd, and else to any. The share `forbidden` of
    all other legs is inf. Capacities and windows leave the plan little slack.
    """
    rng = np.random.default_rng(seed)
    points = 1000 * rng.random((stops + 1, 2))
    lengths = np.round(np.linalg.norm(points[:, None] - points, axis=2))
    angles = np.arctan2(*(points[1:] - points[0]).T) + rng.normal(0, 0.3, stops)
    routes = [rng.permutation(part) for part in np.array_split(1 + np.argsort(angles), vans)]
    for route in routes[: vans * (seed % 2)]:
        for rank in range(len(route)):
            nearest = rank + lengths[route[rank - 1] if rank else 0, route[rank:]].argmin()
            route[[rank, nearest]] = route[[nearest, rank]]
    barred, times = rng.random(lengths.shape) < forbidden, np.zeros(stops + 1)
    for route in routes:
        barred[[0, *route], [*route, 0]] = False
        times[route] = np.cumsum(lengths[[0, *route[:-1]], route] + 10)
    np.fill_diagonal(barred, False)
    fleet = {"vehicles": vans}
    if loads:
        demands = rng.integers(1, 10, stops + 1)
        fleet |= {"demands": demands, "capacity": max(demands[route].sum() for route in routes)}
    if windows:
        hours = times[:, None] + [-1, 1] * (times.max() / 10 * rng.random((stops + 1, 2)))
        hours[0] = 0, math.inf
        fleet |= {"time_windows": hours.clip(0), "service_times": 10}
    problem = nnopt.Routing.from_matrix(np.where(barred, np.inf, lengths), symmetric=False, **fleet)
    return problem, problem.solution_of(routes)


def one_way_streets(seed, stops, chain, **fleet):
    """A problem in which the stops 1 to `chain` lie along a one-way street without turnings."""
    points = 1000 * np.random.default_rng(seed).random((stops + 1, 2))
    lengths = np.round(np.linalg.norm(points[:, None] - points, axis=2))
    for stop in range(1, chain):
        others = ~np.isin(np.arange(stops + 1), [stop, stop + 1])
        lengths[stop, others] = lengths[others, stop + 1] = np.inf
    return nnopt.Routing.from_matrix(lengths, symmetric=False, **fleet)
