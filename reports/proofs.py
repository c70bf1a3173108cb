"""The time to prove tours optimal, on one thread, with the search for the first tour.

Usage: python reports/proofs.py [PART ...] [--csv FILE] [--seconds S]

Each run adds a row to the CSV file, and runs that it already holds are skipped. No run begins after
`--seconds`. Then the tables of the whole file are printed, and with the default file they replace
those in proofs.md.
"""

import argparse
import contextlib
import io
import multiprocessing
import time
from pathlib import Path

import numpy as np
import pandas as pd

import nnopt
from nnopt.formats.catalogue import entries

COLUMNS = "part", "instance", "solver", "size", "seconds", "optimal", "length", "bound", "best"
TUNED_ON = """
    berlin52 pr76 gr96 kroA100 pr107 si175 brg180 d198 kroA200 ts225 pr226 gr229 a280 pr299 lin318
    linhp318 rd400 fl417 pr439 pcb442 br17 p43 ftv64 ftv70 ftv170 rbg323 rbg443
    u574 p654 pr1002 fl1577 u1817 d2103 pr2392
"""
TSPLIB = {entry.name: entry for entry in entries() if entry.set == "tsplib"}
REPORT, RESULTS = Path(__file__).with_suffix(".md"), "## Results\n"
PEER_LIMIT = 20  # Seconds.


def uniform(size, count):
    return [f"uniform {size} {number}" for number in range(count)]


def listed(one_way, least, most):
    chosen = (entry for entry in TSPLIB.values() if entry.file.endswith("atsp") == one_way)
    return [e.name for e in sorted(chosen, key=lambda e: e.size) if least <= e.size <= most]


# Each part's instances, and its time limit.
PARTS = {
    "uniform": (uniform(100, 100) + uniform(200, 50) + uniform(500, 15), None),
    "peer": (uniform(50, 10) + uniform(100, 8), None),
    "asymmetric": (listed(True, 0, 500), 60),
    "symmetric": (listed(False, 0, 500), 60),
    "bounds": (listed(False, 501, 3000), 10),
}


def problem_of(name):
    if name in TSPLIB:
        problem = nnopt.instance(name)
        return problem.reordered(np.random.default_rng(0).permutation(problem.size))
    size, number = map(int, name.split()[1:])
    points = np.random.default_rng([size, number, 2027]).integers(10**6, size=(size, 2))
    return nnopt.TSP.from_points(points, "EUC_2D")


def by_nnopt(problem, limit):
    result = nnopt.solve(problem, prove=True, time_limit=limit, seed=0, threads=1)
    return result.elapsed, result.optimal, result.objective, result.bound


def by_cp_sat(matrix):
    """CP-SAT's circuit on one worker. Building the model is not counted."""
    from ortools.sat.python import cp_model

    model, pairs = cp_model.CpModel(), np.argwhere(~np.eye(len(matrix), dtype=bool)).tolist()
    arcs = [(tail, head, model.new_bool_var("")) for tail, head in pairs]
    model.add_circuit(arcs)
    model.minimize(sum(int(matrix[tail, head]) * taken for tail, head, taken in arcs))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 1, PEER_LIMIT
    solver.parameters.linearization_level = 2  # Without it, one worker has no subtour cuts.
    optimal = solver.solve(model) == cp_model.OPTIMAL
    return solver.wall_time, optimal, solver.objective_value, solver.best_objective_bound


def measure(parts, path, seconds):
    rows = pd.read_csv(path).values.tolist() if path.exists() else []
    done, ends = {tuple(row[:3]) for row in rows}, time.monotonic() + seconds
    for name in "uniform 100 999", "uniform 400 999", "oneway40":  # This compiles.
        problem = nnopt.instance(name) if name == "oneway40" else problem_of(name)
        by_nnopt(problem, 1)
    # OR-Tools may clash with highspy in one process.
    with multiprocessing.get_context("spawn").Pool(1) as apart:
        for part in parts:
            names, limit = PARTS[part]
            solvers = ["nnopt", "cp-sat"][: 1 + (part == "peer")]
            for name, solver in ((name, solver) for name in names for solver in solvers):
                if (part, name, solver) in done or time.monotonic() > ends:
                    continue
                problem = problem_of(name)
                if solver == "nnopt":
                    outcome = by_nnopt(problem, limit)
                else:
                    outcome = apart.apply(by_cp_sat, [problem.distances()])
                best = TSPLIB[name].best if name in TSPLIB else None
                rows.append([part, name, solver, problem.size, *outcome, best])
                pd.DataFrame(rows, columns=COLUMNS).round(4).to_csv(path, index=False)


def show(table):
    print(table.round(3).to_markdown(floatfmt=".4g"), end="\n\n")


def print_tables(runs):
    runs["set"] = np.where(runs.instance.isin(TUNED_ON.split()), "tuned on", "set aside")
    runs["below"] = 100 * (1 - runs.bound / runs.best)
    runs["above"] = 100 * (runs.length / runs.best - 1)
    wrong = (runs.below < 0) | (runs.optimal & (runs.above > 0))
    print(f"Bounds above a published optimum, and false proofs: {wrong.sum()}.\n")
    times = {name: ("seconds", name) for name in ("mean", "median", "max")}
    counts = {"instances": ("optimal", "size"), "proven": ("optimal", "sum")}
    for part, some in runs.groupby("part", sort=False):
        print(f"### {part}\n")
        if part in ("uniform", "peer"):
            show(some.groupby(["solver", "size"]).agg(**counts, **times).reset_index("size"))
        if part == "peer":
            both = some[some.optimal].pivot(index="instance", columns="solver", values="length")
            print(f"Optima that differ: {(both.dropna().nunique(axis=1) > 1).sum()}.\n")
        if part in ("symmetric", "asymmetric", "bounds"):
            gaps = {"bound below, %": ("below", "mean"), "tour above, %": ("above", "mean")}
            sets = pd.concat([some.assign(set="all"), some]).groupby("set")
            show(sets.agg(**counts, **(gaps if part == "bounds" else times)))
            worst = some.nlargest(6, "below" if part == "bounds" else "seconds")
            show(worst.set_index("instance")[["seconds", "optimal", "below", "above"]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--csv", type=Path, default=REPORT.with_suffix(".csv"))
    parser.add_argument("--seconds", type=float, default=np.inf)
    options = parser.parse_args()
    if options.parts:
        measure(options.parts, options.csv, options.seconds)
    with contextlib.redirect_stdout(io.StringIO()) as tables:
        print_tables(pd.read_csv(options.csv))
    print(tables.getvalue())
    if options.csv == parser.get_default("csv"):
        method = REPORT.read_text().partition(RESULTS)[0]
        REPORT.write_text(f"{method}{RESULTS}\n{tables.getvalue().rstrip()}\n")
