"""Generated fleets with one feature each, for reports/fleets.py."""

import numpy as np

from nnopt import Routing, Vehicle
from nnopt.training.instances import layout_points

CAPACITY = 200  # About twelve stops.


def variant(name, stops, seed):
    """Return a problem with whole distances, of the kind that a name in VARIANTS stands for."""
    random = np.random.default_rng([seed, stops])
    points = layout_points(("uniform", "clustered")[seed % 2], stops + 1, random)
    points = np.rint(1000 * (points - points.min(axis=0)) / np.ptp(points, axis=0).max())
    points[0] = 500
    options = {"demands": random.integers(1, 33, stops + 1), "capacity": CAPACITY}
    return Routing.from_points(points, "EUC_2D", **options | VARIANTS[name](points, random))


def windows(points, random):
    middle = random.integers(750, 3250, len(points))
    times = np.column_stack([middle - 300, middle + 300])
    times[0] = 0, 4500
    return {"time_windows": times, "service_times": 30}


def mixed_fleet(points, random):
    sizes = (100, 300, None), (200, 700, None), (400, 1600, len(points) // 60)
    return {"vehicles": [Vehicle(size, fixed_cost=cost, count=n) for size, cost, n in sizes]}


def depots(points, random):
    return {"vehicles": [Vehicle(start=depot, count=len(points) // 40) for depot in range(4)]}


def shipments(points, random):
    """Half of the stops are pickups, and each has its delivery. Both have windows."""
    half = len(points) // 2
    pickups, deliveries = np.arange(1, half + 1), np.arange(half + 1, 2 * half + 1)
    begins = random.integers(750, 3000, half)
    ends = begins + np.hypot(*(points[pickups] - points[deliveries]).T).astype(int) + 100
    times = np.array([[0, 7000], *([t - 300, t + 300] for t in (*begins, *ends))])
    triples = list(zip(pickups, deliveries, random.integers(20, 80, half), strict=True))
    return {"demands": None, "precedences": triples, "time_windows": times, "service_times": 30}


def prizes(points, random):
    fleet = len(points) // 25
    return {"prizes": random.integers(20, 200, len(points)), "vehicles": fleet}


def dimensions(points, random):
    return {"demands": random.integers(1, 33, (len(points), 3)), "capacity": [CAPACITY] * 3}


def durations(points, random):
    return windows(points, random) | {"vehicles": [Vehicle(max_duration=2000, count=None)]}


VARIANTS = {
    "mixed fleet": mixed_fleet,
    "several depots": depots,
    "pickup and delivery": shipments,
    "prizes": prizes,
    "open routes": lambda *_: {"vehicles": [Vehicle(end=None, count=None)]},
    "three capacities": dimensions,
    "backhauls": lambda points, random: {"pickups": random.integers(1, 33, len(points))},
    "longest duration": durations,
    "fixed costs and windows": lambda *given: (
        windows(*given) | {"vehicles": [Vehicle(fixed_cost=5000, count=None)]}
    ),
    "three long routes": lambda points, _: {"vehicles": 3, "capacity": 6 * len(points)},
    "longest route": lambda *_: {
        "vehicles": 5,
        "objective": "longest",
        "demands": None,
        "capacity": None,
    },
}
