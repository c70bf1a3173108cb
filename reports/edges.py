"""The TSP by edge, beside the same read-out and repair with some or all dynamics switched off.

Usage: python reports/edges.py PART [PART ...], with NNOPT_DATA set. It prints edges.md's tables.
"""

import sys

import numpy as np
import pandas as pd
from tsp import ASYMMETRIC, NET_TUNING, symmetric
from tsp_control import path_search

import nnopt
from nnopt import HopfieldEdges
from nnopt.bench import run_benchmark
from nnopt.training.instances import generate

KINDS = "uniform", "clustered", "towns", "grid", "drilling", "roads"


def measure(problem, reference=None, control=True, seed=0, **options):
    details = {}

    def by_edge(shuffled, time_limit, seed):
        result = nnopt.solve(shuffled, "hopfield", seed=seed, threads=1, **options)
        details.update(item for stage in result.stages for item in stage.details.items())
        return result

    solvers = [by_edge, HopfieldEdges(two_state=False), HopfieldEdges(sweeps=0)][: 1 + 2 * control]
    plain = problem.symmetric and not len(problem.fixed_edges)
    solvers += [path_search] * (searched := control and plain and problem.size >= 500)
    runs = run_benchmark([problem], solvers, [seed], references=reference and [reference])
    assert runs.feasible.all(), runs.error
    return {
        "cities": problem.size,
        "gap": runs.gap_percent[0],
        "graded alone": runs.gap_percent[1] if control else np.nan,
        "path search": runs.gap_percent[3] if searched else np.nan,
        "dynamics off": runs.gap_percent[2] if control else np.nan,
        "settled, %": 100.0 * details["settled"],
        "flipped, %": 100 * details["flipped"] / problem.size,
        "repaired, %": 100 * details["edges_changed"] / problem.size,
        "seconds": runs.seconds[0],
    }


def measure_all(names, **options):
    return pd.DataFrame({name: measure(nnopt.instance(name), **options) for name in names}).T


def means(groups):
    rows = {
        label: {"instances": len(some), **some.mean(skipna=False)} for label, some in groups.items()
    }
    return pd.DataFrame(rows).T.drop(columns="cities")


def tsplib():
    table = measure_all(symmetric())
    middle = table[table.cities.between(500, 20_000)]
    print("the worst:", table.gap.nlargest(5).round(1).to_dict())
    return means(
        {
            "under 500 cities": table[table.cities < 500],
            "500 to 20,000": middle,
            "of these, set aside": middle.drop(index=NET_TUNING, errors="ignore"),
            "more": table[table.cities > 20_000],
            "all symmetric": table,
            "asymmetric": measure_all(ASYMMETRIC),
        }
    )


def generated():
    """Gaps are from a tour by `auto` in a quarter of a millisecond a city."""
    rows = {}
    for kind in KINDS:
        for size in 1000, 4000, 16_000:
            problem = generate(kind, size, seed=17)
            best = nnopt.solve(problem, time_limit=size / 4000, seed=0, threads=1).objective
            rows[kind, size] = measure(problem, best)
    table = pd.DataFrame(rows).T
    return means({**{kind: table.loc[kind] for kind in KINDS}, "all": table})


def effort():
    names = [name for name in symmetric(500, 3000) if name not in NET_TUNING]
    efforts = 1 / 16, 1 / 4, 1, 4, 16
    return means({each: measure_all(names, control=False, effort=each) for each in efforts})


def limits():
    problem = nnopt.instance("pla85900")
    runs = [(1, 0), (3, 0), (10, 0), (10, 1), (10, 2)]
    rows = {run: measure(problem, None, False, run[1], time_limit=run[0]) for run in runs}
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    measure(nnopt.instance("grid1024"))
    parts = {part.__name__: part for part in (tsplib, generated, effort, limits)}
    for name in sys.argv[1:]:
        table = parts[name]().dropna(axis=1, how="all").round(2)
        print(table.to_markdown().replace("nan", "   "), end="\n\n", flush=True)
