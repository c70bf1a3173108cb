"""Measures `lower_bound` for bound.md, with the cities shuffled. It needs the TSPLIB files.

python reports/bound.py [tsplib] [uniform] [limits]
"""

import sys
import time

import numpy as np
import pandas as pd

import nnopt
from nnopt.formats.catalogue import entries


def timed_bound(problem, time_limit=None):
    began = time.perf_counter()
    return nnopt.lower_bound(problem, time_limit), time.perf_counter() - began


def uniform_cities(size):
    return nnopt.TSP.from_points(np.random.default_rng(size).random((size, 2)))


def tsplib():
    rows = []
    for entry in (entry for entry in entries() if entry.set == "tsplib"):
        problem = nnopt.instance(entry.name)
        shuffled = problem.reordered(np.random.default_rng(0).permutation(problem.size))
        bound, seconds = timed_bound(shuffled)
        rows.append((entry.name, problem.symmetric, 100 * (1 - bound / entry.best), seconds))
    table = pd.DataFrame(rows, columns=["name", "symmetric", "below", "seconds"]).set_index("name")
    for symmetric, some in table.groupby("symmetric"):
        print("symmetric" if symmetric else "asymmetric", f"above: {(some.below < 0).sum()}")
        print(some.describe().round(3), some.nlargest(5, "below").round(2), sep="\n")


def uniform():
    """The optimum is unknown, so a tour stands in for it, which overstates the distance."""
    for size in (1_000, 10_000, 100_000):
        problem = uniform_cities(size)
        bound, seconds = timed_bound(problem)
        tour = nnopt.solve(problem, time_limit=min(size / 500, 20), seed=0, threads=1).objective
        print(f"{size:,} cities: {100 * (1 - bound / tour):.2f}% below a tour, {seconds:.2f} s")


def limits():
    problem = uniform_cities(10_000)
    full = nnopt.lower_bound(problem)
    for limit in (0.02, 0.1, 0.3, 1):
        bound, seconds = timed_bound(problem, limit)
        print(f"limit {limit} s: {100 * (1 - bound / full):.2f}% below the full, {seconds:.2f} s")


if __name__ == "__main__":
    for name in ("uniform50", "oneway40"):  # compiles
        nnopt.lower_bound(nnopt.instance(name))
    for part in (tsplib, uniform, limits):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
