"""What tells one routing problem from another: in words, and as a hash."""

import hashlib

import numpy as np

from nnopt.problems.routing.data import RoutingData

_HASHED_AT_ONCE = 2**15  # Numbers. Copies of so few stay in the cache.


def content_hash(problem: RoutingData) -> str:
    """Return a hash of the distances, the stops and the fleet. The catalogue stores these."""
    digest = hashlib.sha256(
        f"Routing {problem.places.rule} {problem.goal} {problem.speed}".encode()
    )
    given = problem.metric.data if problem.places.points is None else problem.places.points
    times = [] if problem.durations is problem.metric else [problem.durations.data]
    stops = (
        problem.time_windows,
        problem.service_times,
        problem.precedences,
        problem.prizes,
        problem.required,
    )
    for array in (given, *times, *problem.fleet[:-1], *problem.loads[:2], *stops):
        digest.update(str(array.shape).encode())
        for rows in np.array_split(array, 1 + array.size // _HASHED_AT_ONCE):
            digest.update((np.asarray(rows, "<f8") + 0.0).tobytes())
    return digest.hexdigest()


def description(problem: RoutingData) -> str:
    """Return the numbers of stops and vehicles, and the kinds of constraint in use."""
    vehicles, stops = len(problem.fleet.type_of), len(problem.stops)
    words = {
        f"{stops:,} stop{'s' * (stops != 1)}": True,
        f"{vehicles:,} vehicle{'s' * (vehicles != 1)}": vehicles < problem.size,
        f"{len(problem.depots):,} depots": len(set(problem.fleet.start)) > 1,
        "capacities": np.isfinite(problem.fleet.capacity).any(),
        "time windows": np.isfinite(problem.time_windows[problem.stops, 1]).any(),
        "precedences": len(problem.precedences),
        "optional stops": problem.required.sum() < stops,
        "longest route": problem.goal == "longest",
    }
    return ", ".join([*(word for word, holds in words.items() if holds), problem.places.kind])
