"""The TSP by edge, beside the same read-out and repair with the dynamics switched off.

Usage: python reports/edges.py symmetric|asymmetric|limits|scale, with NNOPT_DATA set.
"""

import sys

import numpy as np
import pandas as pd

import nnopt
from nnopt import HopfieldEdges
from nnopt.bench import run_benchmark
from nnopt.formats.catalogue import entries, entry_of


def measure(problem, seed=0, time_limit=None):
    details = {}

    def by_edge(shuffled, time_limit, seed):
        result = nnopt.solve(shuffled, "hopfield", time_limit=time_limit, seed=seed, threads=1)
        details.update(item for stage in result.stages for item in stage.details.items())
        return result

    expected = 0.7124 * np.sqrt(problem.size)  # for many uniform points in the unit square
    references = None if entry_of(problem) else [expected]
    solvers = by_edge, HopfieldEdges(sweeps=0)
    runs = run_benchmark([problem], solvers, [seed], [time_limit], references=references)
    assert runs.feasible.all(), runs.error
    return {
        "cities": problem.size,
        "gap": runs.gap_percent[0],
        "gap, dynamics off": runs.gap_percent[1],
        "edges by the net, %": 100 * (1 - details["edges_changed"] / problem.size),
        "settled": float(details["settled"]),
        "seconds": runs.seconds[0],
    }


def library(suffix):
    names = [entry.name for entry in entries() if entry.url and entry.file.endswith(suffix)]
    table = pd.DataFrame({name: measure(nnopt.instance(name)) for name in names}).T
    sizes = table.groupby(pd.cut(table.cities, [0, 200, 1000, 10_000, 100_000]), observed=True)
    means = sizes.mean().assign(instances=sizes.size())
    means.index = means.index.astype(str)
    means.loc["all"] = [*table.mean(), len(table)]
    print("fewest edges by the net:", table["edges by the net, %"].nsmallest(1).to_dict())
    return pd.concat([means, table.nlargest(6, "gap")])


def limits():
    problem = nnopt.instance("pla85900")
    runs = [(0.5, 0), (1, 0), (3, 0), (10, 0), (10, 1), (10, 2)]
    return pd.DataFrame({run: measure(problem, run[1], run[0]) for run in runs}).T


def scale():
    points = (np.random.default_rng(0).random((size, 2)) for size in (1000, 10_000, 100_000))
    return pd.DataFrame(measure(nnopt.TSP.from_points(some)) for some in points)


if __name__ == "__main__":
    measure(nnopt.instance("uniform50"))
    parts = {
        "symmetric": lambda: library(".tsp"),
        "asymmetric": lambda: library(".atsp"),
        "limits": limits,
        "scale": scale,
    }
    print(parts[sys.argv[1]]().round(2).to_string())
