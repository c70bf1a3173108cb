"""Measures the position encoding: `python reports/position.py PART [NAME ...]`.

Needs NNOPT_DATA. See position.md.
"""

import sys
import time

import numpy as np
from scipy.optimize import quadratic_assignment

import nnopt
from nnopt.bench import run_benchmark
from nnopt.formats.catalogue import entries
from nnopt.training.instances import generate


def small_tsplib():
    return [entry.name for entry in entries() if entry.set == "tsplib" and entry.size <= 200]


def tours(names):
    problems = {name: nnopt.instance(name) for name in names or small_tsplib()}
    runs = run_benchmark(problems, ["hopfield-tank", "hopfield-discrete"], range(3), workers=0)
    runs["symmetric"] = [problems[name].symmetric for name in runs.instance]
    for method, own in runs.groupby("solver"):
        own = own.assign(settled=own[f"{method}_objective"].notna())
        for label, part in [("all", own), *own.groupby("symmetric")]:
            print(
                f"{method}, symmetric {label}: {part.instance.nunique()} instances, "
                f"settled {part.settled.sum()} of {len(part)}, gap {part.gap_percent.mean():.2f}% "
                f"(median {part.gap_percent.median():.2f}%), "
                f"{part.seconds.mean():.2f} s (most {part.seconds.max():.2f} s)"
            )
        print(own.groupby("instance").gap_percent.mean().nlargest(6).round(1).to_dict())


def restarted(method):
    """SciPy's solver from random starts, until the time is up."""

    def solve(problem, time_limit, seed):
        generator, deadline = np.random.default_rng(seed), time.perf_counter() + time_limit
        options = {"rng": generator} | ({"P0": "randomized"} if method == "faq" else {})
        flow, distance, best = problem.flow.astype(float), problem.distance.astype(float), None
        while best is None or time.perf_counter() < deadline:
            found = quadratic_assignment(flow, distance, method, dict(options))
            best = found if best is None or found.fun < best.fun else best
        return best.col_ind

    return solve


def qap(names):
    names = names or [entry.name for entry in entries() if entry.kind == "QAP"]
    solvers = {
        "hopfield": "hopfield",
        "hopfield, 0.25 s": {"method": "hopfield", "time_limit": 0.25},
        "tank, no limit": {"method": "hopfield-tank", "time_limit": None},
        "SciPy": restarted("faq"),
    }
    runs = run_benchmark(names, solvers, time_limits=[5], workers=0)
    gaps = runs.pivot(index="instance", columns="solver", values="gap_percent").loc[names]
    gaps.loc["mean"] = gaps.mean()
    print(gaps[list(solvers)].round(2).to_string())


def large_qap(_):
    """Generated instances, up to the limit of the encoding."""
    problems = {}
    for size in 300, 1000:
        points = generate("uniform", size).points
        flow = np.random.default_rng(0).poisson(0.2, (size, size))
        distance = abs(points[:, None] - points).sum(axis=2).astype(int)
        problems[f"QAP of {size}"] = nnopt.QAP(flow + flow.T, distance)
    runs = run_benchmark(problems, {"hopfield": "hopfield", "SciPy": restarted("faq")}, [0], [3])
    print(runs[["instance", "solver", "objective", "seconds"]].to_string())


def large_tours(_):
    runs = run_benchmark(["pcb442", "rat783"], ["hopfield-tank"], time_limits=[1, None], workers=0)
    runs["settled"] = runs.get("hopfield-tank_objective", np.nan) > 0
    columns = ["instance", "time_limit", "gap_percent", "settled", "seconds"]
    print(runs[columns].to_string())


if __name__ == "__main__":
    {"tours": tours, "qap": qap, "large-qap": large_qap, "large-tours": large_tours}[sys.argv[1]](
        sys.argv[2:]
    )
