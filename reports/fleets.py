"""Fleets beside PyVRP and OR-Tools, on one thread.

Usage: python reports/fleets.py [PART ...] [--solvers nnopt control peer] [--seeds 3] [--csv FILE]

Each run adds a row to the CSV file, and runs that it already holds are skipped. Then the tables of
the whole file are printed. Without a part, it prints how long each would take, and the tables.
"""

import argparse
import csv
import resource
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from fleet_peers import ortools_costs, pyvrp_costs
from fleet_variants import VARIANTS, variant

import nnopt
from nnopt.formats.catalogue import entries
from nnopt.training.routing_instances import generate_routing

METHODS = {"nnopt": nnopt.AutoRoutes(), "control": nnopt.AutoRoutes("savings")}
COLUMNS = "part", "instance", "solver", "limit", "seed", "cost", "best", "seconds", "megabytes"
FIRST_SEED = 70_000  # No generated instance from here on had a part in choosing a constant.
TUNED_ON = """
    X-n125-k30 X-n200-k36 X-n261-k13 X-n351-k40 X-n586-k159 X-n876-k59 Leuven1
    R104 R201 R207 RC101 RC104 RC204 R1_10_4 R2_10_4 RC2_10_4
    ESC47 ft53.2 ft70.2 kro124p.1 kro124p.3
    p43.3 p43.4 prob.100 rbg323a rbg358a ry48p.3
"""
BEST = {entry.name: entry.best for entry in entries()}


class Part(NamedTuple):
    names: list
    limits: tuple  # Ours, in seconds. None is the default call.
    peer_limits: tuple = ()  # One run to the last gives them all.
    most_seeds: int = 100


def listed(kind, wanted):
    return [entry.name for entry in entries() if entry.kind == kind and wanted(entry)]


PARTS = {
    "x": Part(listed("CVRP", lambda entry: entry.name.startswith("X-")), (0.5, 6), (10, 60)),
    "solomon": Part(listed("VRPTW", lambda entry: entry.size == 101), (1,), (1,)),
    "thousand": Part(listed("VRPTW", lambda entry: entry.size == 1001), (4,), (20,)),
    "ghent": Part(["Ghent1"], (30,)),
    "flanders": Part(["Flanders2"], (60,)),
    "sop": Part(listed("SOP", lambda entry: True), (1,)),
    "default": Part([f"windows {number}" for number in range(10)], (None,), (0.1, 1)),
    "variants": Part([f"{name} {n}" for name in VARIANTS for n in (0, 1)], (0.5,), (0.5, 5), 1),
}


def problem_of(part, name):
    if name in BEST:
        return nnopt.instance(name)
    kind, number = name.rsplit(" ", 1)
    seed = FIRST_SEED + int(number)
    return variant(kind, 200, seed) if part == "variants" else generate_routing(50, True, seed)


def runs(problem, part, solver, seed):
    """Yield the limit, the cost, the seconds and the process's peak memory of each run."""
    if solver == "peer":
        peer = ortools_costs if problem.goal == "longest" else pyvrp_costs
        limits = part.peer_limits[-1:] if peer is ortools_costs else part.peer_limits
        for limit, cost in peer(problem, limits, seed).items() if limits else ():
            yield limit, cost, limit, None
        return
    for limit in part.limits:
        began = time.perf_counter()
        result = nnopt.solve(problem, METHODS[solver], time_limit=limit, seed=seed, threads=1)
        seconds = time.perf_counter() - began - result.compile_seconds
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        yield limit or 0, result.objective if result.feasible else None, round(seconds, 4), peak


def measure(path, name, solvers, seeds):
    part, done = PARTS[name], set()
    if path.exists():
        done = set(pd.read_csv(path)[["instance", "solver", "seed"]].itertuples(index=False))
    else:
        path.write_text(",".join(COLUMNS) + "\n")
    for instance in part.names:
        problem = problem_of(name, instance)
        for seed in range(min(seeds, part.most_seeds)):
            for solver in solvers:
                if (instance, solver, seed) in done:
                    continue
                rows = [
                    (name, instance, solver, limit, seed, cost, BEST.get(instance), *rest)
                    for limit, cost, *rest in runs(problem, part, solver, seed)
                ]
                with path.open("a", newline="") as file:
                    csv.writer(file, lineterminator="\n").writerows(rows)
        print(".", end="", file=sys.stderr, flush=True)


def print_tables(rows):
    """A generated instance's best cost is the lowest that any run reached."""
    rows["best"] = rows.best.fillna(rows.groupby("instance").cost.transform("min"))
    rows["gap"] = 100 * (rows.cost / rows.best - 1)
    rows["run"] = rows.solver + [f", {limit:g} s" if limit else ", default" for limit in rows.limit]
    for name, part in rows.sort_values(["solver", "limit"]).groupby("part"):
        tuned, by_run = part.instance.isin(TUNED_ON.split()), part.groupby("run", sort=False)
        table = {
            "all": by_run.gap.mean(),
            "held out": part[~tuned].groupby("run").gap.mean(),
            "tuned on": part[tuned].groupby("run").gap.mean(),
            "worst run": by_run.gap.max(),
            "runs": by_run.size(),
            "infeasible": by_run.size() - by_run.cost.count(),
            "longest, s": by_run.seconds.max(),
            "peak MB": by_run.megabytes.max(),
        }
        table = pd.DataFrame(table).reindex(part.run.unique()).dropna(axis=1, how="all")
        print(f"\n## {name}: percent above the best\n\n{table.round(3).to_markdown()}")
        if name == "variants":
            kinds = part.instance.str.rsplit(n=1).str[0].rename("variant")
            print(f"\n{part.pivot_table('gap', kinds, 'run').round(2).to_markdown()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--solvers", nargs="+", default=["nnopt"], choices=[*METHODS, "peer"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--csv", type=Path, default=Path(__file__).with_suffix(".csv"))
    options = parser.parse_args()
    for name in options.parts or PARTS:
        part = PARTS[name]
        count = len(part.names) * min(options.seeds, part.most_seeds)
        ours, peer = sum(limit or 0.1 for limit in part.limits), max(part.peer_limits, default=0)
        print(f"{name}: {count * ours:.0f} s (the control too), the peer {count * peer:.0f} s")
    for name in options.parts:
        nnopt.solve(problem_of(name, PARTS[name].names[0]), time_limit=0.1)  # This loads its code.
        measure(options.csv, name, options.solvers, options.seeds)
    if options.csv.exists():
        print_tables(pd.read_csv(options.csv))


if __name__ == "__main__":
    main()
