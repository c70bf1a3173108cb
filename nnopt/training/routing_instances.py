"""Random routing problems, to train on.

Depots, demands and route lengths vary along the lines of Uchoa and others (2017), and windows along
those of Solomon (1987).
"""

from typing import Any

import numpy as np

from nnopt.errors import whole_number
from nnopt.problems.routing.problem import Routing
from nnopt.training.instances import Points, Random, layout_points

_LAYOUTS = ("uniform", "uniform", "clustered", "clustered", "towns", "roads")
_STOPS_PER_ROUTE = (3, 40)  # drawn log-uniformly
_MOST_DEMAND = 100


def generate_routing(stops: int, windows: bool, seed: int | Random = 0) -> Routing:
    """Return a random problem with capacities, whole distances and as many vehicles as pay.

    Args:
        stops: how many there are, beside the depot.
        windows: whether they have time windows and service times.
        seed: a number or a NumPy generator.

    Raises:
        InputError: if `stops` is below 1.
    """
    random, stops = np.random.default_rng(seed), whole_number("stops", stops, 1)
    points = layout_points(random.choice(_LAYOUTS), stops + 1, random)
    points[0] = [points[0], points.mean(axis=0), points.min(axis=0)][random.integers(3)]
    demands = _demands(stops + 1, random)
    per_route = min(np.exp(random.uniform(*np.log(_STOPS_PER_ROUTE))), stops / 3)
    capacity = max(round(per_route * demands[1:].mean()), demands.max())
    times = _times(points, per_route, random) if windows else {}
    problem = Routing.from_points(points, "EUC_2D", demands=demands, capacity=capacity, **times)
    problem.name = f"{'windows' if windows else 'loads'}{stops}"
    return problem


def _demands(size: int, random: Random) -> Points:
    """All alike, varied, similar, or many small and a few large. The depot has none."""
    small = random.random(size) < 0.85
    least: list[Any] = [_MOST_DEMAND, 1, 50, np.where(small, 1, 50)]
    most: list[Any] = [_MOST_DEMAND, _MOST_DEMAND, _MOST_DEMAND, np.where(small, 10, _MOST_DEMAND)]
    kind = random.integers(len(least))
    return np.append(0.0, random.integers(least[kind], most[kind], size, endpoint=True)[1:])


def _times(points: Points, per_route: float, random: Random) -> dict[str, Any]:
    """Service times, and windows of which each can be met by driving straight from the depot."""
    size = len(points)
    away = np.ceil(np.linalg.norm(points - points[0], axis=1))
    spacing = np.sqrt(np.ptp(points, axis=0).prod() / size)
    service = np.ceil(spacing * random.choice([0.3, 1, 1, 8]))
    day = np.ceil(
        2 * away.max() + service + random.uniform(0.7, 2) * per_route * (service + spacing)
    )
    middle = random.uniform(away, day - away - service)
    width = day * np.exp(random.uniform(np.log(0.02), np.log(0.4))) * random.uniform(0.5, 1.5, size)
    windows = np.column_stack([np.floor(middle - width / 2), np.ceil(middle + width / 2)])
    windows[random.random(size) > random.choice([0.25, 0.5, 0.75, 1, 1])] = 0, day
    windows[0] = 0, day
    services = np.append(0, np.full(size - 1, service))
    return {"time_windows": windows.clip(0, day), "service_times": services}


def generate_routings(count: int, stops: tuple[int, int], seed: int = 0) -> list[Routing]:
    """Return `count` problems, every other one with windows.

    Their sizes are drawn log-uniformly between the two numbers of `stops`.
    """
    streams = np.random.default_rng(whole_number("seed", seed)).spawn(count)
    return [
        generate_routing(round(np.exp(random.uniform(*np.log(stops)))), index % 2 == 1, random)
        for index, random in enumerate(streams)
    ]
