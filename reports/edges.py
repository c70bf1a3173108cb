"""The edge net alone, with the path search, and beside controls that have no net.

Usage: python reports/edges.py PART [PART ...], with NNOPT_DATA set. It prints edges.md's tables.
"""

import sys
import time

import pandas as pd
from tsp import ASYMMETRIC, NET_TUNING, symmetric
from tsp_control import path_searches

import nnopt
from nnopt.bench import run_benchmark
from nnopt.training.instances import generate

KINDS = "uniform", "clustered", "towns", "grid", "drilling", "roads"


def measure(problem, reference=None, controls=True, seed=0, **options):
    """Return one row. The benchmark runner shuffles the cities, and checks each tour."""
    row, lengths = {"cities": problem.size}, {}

    def by_edge(shuffled, time_limit, seed):
        result = nnopt.solve(shuffled, "hopfield", seed=seed, threads=1, **options)
        _, net, repair, *_ = result.stages
        searched = [length for stage, _, length in result.trace if stage == "path-search"]
        lengths["net alone"] = repair.objective
        lengths["one search"] = min([repair.objective, *searched[:1]])
        lengths["all rounds"] = result.objective
        row["settled, %"] = 100.0 * net.details["settled"]
        row["repaired, %"] = 100 * repair.details["edges_changed"] / problem.size
        row["seconds"] = result.elapsed
        if controls:
            off = nnopt.solve(shuffled, nnopt.HopfieldEdges(sweeps=0), seed=seed, threads=1)
            lengths["repair alone"] = off.objective
        if controls and problem.symmetric and problem.size >= 500 and not len(problem.fixed_edges):
            lengths["no net, one search"], lengths["no net"] = no_net(shuffled, result.elapsed)
        return result

    run = run_benchmark([problem], [by_edge], [seed], references=reference and [reference]).iloc[0]
    assert run.feasible, run.error
    best = run.objective / (1 + run.gap_percent / 100)
    return {name: 100 * (length / best - 1) for name, length in lengths.items()} | row


def no_net(problem, seconds):
    """Return the control's first length, and its least once `seconds` have passed."""
    deadline, lengths = time.perf_counter() + seconds, []
    for tour in path_searches(problem):
        lengths.append(problem.objective(tour))
        if time.perf_counter() > deadline:
            break
    return lengths[0], min(lengths)


def measure_all(names, **options):
    return pd.DataFrame({name: measure(nnopt.instance(name), **options) for name in names}).T


def means(groups):
    rows = {
        label: {"instances": len(some), **some.mean(skipna=False)} for label, some in groups.items()
    }
    return pd.DataFrame(rows).T.drop(columns="cities")


def middle():
    table = measure_all(symmetric(500, 20_000))
    print("the worst:", table["all rounds"].nlargest(3).round(1).to_dict())
    print("medians:", table.median().round(2).to_dict())
    print("better than no net:", (table["all rounds"] < table["no net"]).sum())
    aside = table.drop(index=NET_TUNING, errors="ignore")
    return means({"500 to 20,000": table, "of these, set aside": aside})


def others():
    small = measure_all(symmetric(most=499))
    print("the worst:", small["all rounds"].nlargest(3).round(1).to_dict())
    large = measure_all(symmetric(20_001))
    return means({"under 500": small, "over 20,000": large, "asymmetric": measure_all(ASYMMETRIC)})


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
    efforts = 1 / 16, 1 / 4, 1, 4
    return means({each: measure_all(names, controls=False, effort=each) for each in efforts})


def limits():
    problem = nnopt.instance("pla85900")
    rows = {limit: measure(problem, controls=False, time_limit=limit) for limit in (1, 3, 10)}
    return pd.DataFrame(rows).T.drop(columns="cities")


if __name__ == "__main__":
    measure(generate("drilling", 1000, seed=0), 1.0)  # This loads the kernels.
    parts = {part.__name__: part for part in (middle, others, generated, effort, limits)}
    for name in sys.argv[1:]:
        table = parts[name]().dropna(axis=1, how="all").round(2)
        print(table.to_markdown().replace("nan", "   "), end="\n\n", flush=True)
