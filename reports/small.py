"""Small tours: default settings, short limits beside the peers, and batches.

Usage: python reports/small.py defaults|peers|batch. The peers need `pip install fast-tsp elkai`.
"""

import sys
import time
from functools import cache

import numpy as np
import pandas as pd
from peers import PEERS

import nnopt
from nnopt.training.instances import generate

FIRST_SEED = 70_000  # No instance from here on had a part in choosing a constant.


def points_of(size, count):
    """Uniform and clustered instances, in turn."""
    kinds = ("uniform", "clustered")
    return [generate(kinds[i % 2], size, seed=FIRST_SEED + i).points for i in range(count)]


@cache
def long_runs(size, count):
    """Each instance's length by the edge scorer and crossover, or by the exact stage."""
    problems = [nnopt.TSP.from_points(points) for points in points_of(size, count)]
    results = nnopt.solve_many(problems, nnopt.AutoTour("mlp"), effort=2, seed=1)
    return np.array([result.objective for result in results])


def ours(points, limit, seed):
    started = time.perf_counter()
    result = nnopt.solve(nnopt.TSP.from_points(points), time_limit=limit, seed=seed, threads=1)
    return result.objective, time.perf_counter() - started


def theirs(peer):
    def run(points, limit, seed):
        problem = nnopt.TSP.from_points(points)
        timed = PEERS[peer](problem, limit, seed)
        return nnopt.evaluate(problem, np.array(timed.solution)).objective, timed.seconds

    return run


def side_by_side(size, count, entrants):
    """Return each entrant's mean gap and time. They take turns on every instance."""
    instances = points_of(size, count)
    for solver, limit in entrants.values():
        solver(instances[0], limit, 0)  # This loads its code.
    runs = np.array([[run(p, limit, 0) for run, limit in entrants.values()] for p in instances])
    best = np.minimum(long_runs(size, count), runs[..., 0].min(axis=1))
    gaps, times = 100 * (runs[..., 0] / best[:, None] - 1).mean(axis=0), runs[..., 1].mean(axis=0)
    return {
        name: f"{g:.3f} in {1e3 * t:.2f}" for name, g, t in zip(entrants, gaps, times, strict=True)
    }


def defaults():
    for size in 5, 12, 20, 50, 100, 200:
        yield {"stops": size} | side_by_side(size, 200, {"nnopt": (ours, None)})


def peers():
    for size, count in (50, 200), (100, 200), (200, 60), (500, 30):
        for limit in 0.004, 0.01, 0.04, 0.2:
            if limit * 1000 <= size:
                entrants = {"nnopt": (ours, limit / 2)}
                entrants |= {peer: (theirs(peer), limit) for peer in ("LKH", "fast-tsp")}
                yield {"stops": size, "peers' ms": 1e3 * limit} | side_by_side(
                    size, count, entrants
                )


def batch(size=100, count=10_000, judged=200):
    instances = np.array(points_of(size, count))
    for threads, limit in (1, None), (2, None), (1, 0.0027), (1, 0.0045):
        started = time.perf_counter()
        results = nnopt.solve_many(instances, time_limit=limit, threads=threads, seed=0)
        seconds = time.perf_counter() - started
        lengths = np.array([result.objective for result in results[:judged]])
        gap = 100 * (lengths / np.minimum(lengths, long_runs(size, judged)) - 1).mean()
        yield {"threads": threads, "limit": limit, "gap": round(gap, 3), "seconds": round(seconds)}


if __name__ == "__main__":
    part = {"defaults": defaults, "peers": peers, "batch": batch}[sys.argv[1]]
    print(pd.DataFrame(part()).to_string(index=False))
