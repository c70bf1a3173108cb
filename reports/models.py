"""The figures of models.md: constraint models beside HiGHS and CP-SAT, on one core.

    python reports/models.py 2 [INSTANCE ...]          the peers for 2 s and `auto` for 1 s
    python reports/models.py 20 [INSTANCE ...]         the same for 20 s and 10 s
    python reports/models.py hopfield [INSTANCE ...]   `hopfield` for 2 s
    python reports/models.py control [INSTANCE ...]    the same without its networks
    python reports/models.py default [INSTANCE ...]    the call without a time limit
    python reports/models.py million                   a model of a million non-zeros
    python reports/models.py tables                    print models.csv as tables

With `--only auto`, the peers' rows are kept. It needs OR-Tools and tabulate.
"""

import argparse
import contextlib
import os
import resource
import time
from functools import partial
from pathlib import Path

import model_families as families
import numpy as np
import pandas as pd
from model_controls import without_networks

import nnopt
from nnopt.models.encoders.linear import linearize
from nnopt.runtime.highs import new_highs

RESULTS = Path(__file__).with_suffix(".csv")
KEY = ["instance", "solver", "limit"]
# Each family runs at its usual size with seed 1, and at this size with seed 2.
LARGER = {
    "roster": (30, 21),
    "knapsack": (500, 30),
    "cover": (2000, 15000),
    "partition": (100, 5000),
    "assignment": (20, 200),
    "bins": (200,),
    "clauses": (400, 2400),
    "path": (60,),
    "transport": (30, 50),
    "lots": (10, 16),
    "latin": (30,),
    "prices": (24,),
}
TUNED_ON = "air03", "air04", "cap6000", "enigma", "fast0507", "harp2", "p0548"
MIPLIB = *TUNED_ON, "gt2", "l152lav", "lseu", "mod008", "p0282", "seymour"
INSTANCES = [f"{name}-{seed}" for name in LARGER for seed in (1, 2)] + list(MIPLIB)
ANNEALED = [
    f"{name}-{size}" for name in ("stable", "cluster", "pairs", "rooms") for size in (200, 600)
]


def with_weights(name):
    """Return a model of bits whose net has weights, so that it is annealed."""
    family, size = name.split("-")[0], int(name.split("-")[1])
    random = np.random.default_rng(size)
    q = np.triu(random.integers(1, 100, (size, size)) * (random.random((size, size)) < 0.1), 1)
    amounts = random.integers(1, 100, size)
    model = nnopt.ConstraintModel(size, minimize={"stable": -amounts, "rooms": q}.get(family, -q))
    if family == "stable":  # The heaviest independent set.
        model.at_most(1, of=np.argwhere(q))
    elif family == "cluster":  # The densest subgraph of a given size.
        model.exactly(size // 5, of=range(size))
    elif family == "pairs":  # A quadratic knapsack.
        model.limit(amounts, upper=amounts.sum() // 5)
    else:  # Quadratic semi-assignment.
        model.exactly(1, of=np.arange(size).reshape(-1, 4))
    return model


def program(name):
    """Return an instance as arrays, from which every solver builds its own model on the clock."""
    if name in ANNEALED:
        return with_weights(name)
    if name in MIPLIB:
        return linearize(nnopt.instance(name)).program
    family, seed = name.split("-")
    arrays = getattr(families, family)(int(seed), *(LARGER[family] if int(seed) % 2 == 0 else ()))
    return linearize(nnopt.ConstraintModel.from_arrays(*arrays[:4], (0, arrays.top))).program


def model_of(given):
    if isinstance(given, nnopt.ConstraintModel):
        return given
    return nnopt.ConstraintModel.from_arrays(*given[:4], bounds=(given.low, given.high))


def ours(given, left, method="auto"):
    model = model_of(given)
    result = nnopt.solve(model, method, time_limit=left(), seed=0, threads=1)
    answer = result.objective, result.feasible
    finders = [stage.name for stage in result.stages if (stage.objective, stage.feasible) == answer]
    first = next((stage for stage in result.stages if stage.kind == "network"), None)
    alone = first.objective if first and first.feasible else np.nan
    return result.solution, result.optimal, {"by": finders[0], "alone": alone}


def highs(given, left):
    solver = new_highs(given, mip_rel_gap=0.0)
    found, grace = [None], 0.1 * left() + 0.05

    def keep(values):
        if left() > -grace:  # HiGHS can overrun its limit by seconds.
            found.append(np.rint(values))

    solver.cbMipImprovingSolution.subscribe(lambda event: keep(event.data_out.mip_solution))
    solver.setOptionValue("time_limit", left())
    solver.run()
    if solver.getInfo().primal_solution_status == 2:
        keep(solver.getSolution().col_value)
    return found[-1], solver.getModelStatus().name == "kOptimal" and left() > -grace, {}


def cp_sat(given, left, workers):
    """CP-SAT needs whole coefficients, which `whole` scales a row up to."""
    from ortools.sat.python import cp_model

    def whole(values):
        return next(
            10**k for k in range(9) if np.allclose(values * 10**k % 1 % (1 - 1e-7), 0, atol=1e-6)
        )

    model, rows = cp_model.CpModel(), given.rows
    for low, high in zip(given.low, given.high, strict=True):
        model.proto.variables.add().domain.extend([int(low), int(high)])
    scale = whole(rows.data)
    weights = np.rint(rows.data * scale).astype(int)
    lower = np.ceil(given.lower * scale - 1e-6).clip(-(2**60)).astype(int).tolist()
    upper = np.floor(given.upper * scale + 1e-6).clip(max=2**60).astype(int).tolist()
    for row, own in enumerate(map(slice, rows.indptr[:-1], rows.indptr[1:])):
        linear = model.proto.constraints.add().linear
        linear.vars.extend(rows.indices[own].tolist())
        linear.coeffs.extend(weights[own].tolist())
        linear.domain.extend([lower[row], upper[row]])
    model.proto.objective.vars.extend(range(len(given.cost)))
    model.proto.objective.coeffs.extend(
        np.rint(given.cost * whole(given.cost)).astype(int).tolist()
    )
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = left(), workers
    status = solver.solve(model)
    found = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return list(solver.response_proto.solution) if found else None, status == cp_model.OPTIMAL, {}


PEERS = {
    "HiGHS": highs,
    "CP-SAT 1": partial(cp_sat, workers=1),
    "CP-SAT 8": partial(cp_sat, workers=8),
}


def measure(name, given, label, solver, limit):
    """Run a solver, check its answer, and put its row in the results."""
    began = time.perf_counter()
    values, optimal, more = solver(given, lambda: limit and limit - (time.perf_counter() - began))
    seconds = time.perf_counter() - began
    checked = None if values is None else nnopt.evaluate(model_of(given), np.array(values, int))
    objective = checked.objective if checked and checked.feasible else np.nan
    row = dict(zip(KEY, (name, label, limit or 0), strict=True))
    row |= {"objective": objective, "optimal": optimal, "seconds": round(seconds, 2)} | more
    print(*row.values(), flush=True)
    table = pd.concat([pd.read_csv(RESULTS) if RESULTS.exists() else None, pd.DataFrame([row])])
    table.drop_duplicates(KEY, keep="last").sort_values(KEY).to_csv(RESULTS, index=False)


def one_worker_was_better(name):
    """Whether CP-SAT did better with 1 worker than with 8, in 2 s."""
    rows = pd.read_csv(RESULTS).query("instance == @name and limit == 2").set_index("solver")
    values = rows.objective.fillna(np.inf)
    return values["CP-SAT 1"] < values["CP-SAT 8"] or rows.optimal["CP-SAT 1"]


def million():
    arrays, first = families.cover(3, rows=2500, columns=20_000), []
    began = time.perf_counter()
    result = nnopt.solve(
        nnopt.ConstraintModel.from_arrays(*arrays[:4]),
        time_limit=5,
        threads=1,
        callback=lambda now: now.objective and first.append(time.perf_counter() - began),
    )
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{arrays.A.nnz:,} non-zeros: a first solution after {first[0]:.2f} s;", end=" ")
    print(f"{result.objective} after {result.elapsed:.2f} s; {megabytes:.0f} MB")


def tables():
    rows = pd.read_csv(RESULTS)
    rows["solver"] = rows.solver.str.replace(r" \d$", "", regex=True)  # CP-SAT's better run counts.
    rows = rows.sort_values(["objective", "seconds"]).drop_duplicates(KEY)
    rows["run"] = rows.solver + (", " + rows.limit.astype(str) + " s").replace(", 0 s", "")
    best = rows.groupby("instance").objective.transform("min")
    rows["gap"], rows["gap alone"] = gap(rows.objective, best), gap(rows.alone, best)
    runs = [f"{who}, {time} s" for limit in (2, 20) for who, time in contest(limit)]
    runs += ["hopfield, 2 s", "default"]
    shown = rows.gap.map("{:.2f}".format).where(rows.objective.notna(), "-")
    rows["shown"] = shown.replace("0.00", "0") + rows.optimal.map({True: "*", False: ""})
    gaps, values, shown, proven = (
        rows.pivot(index="instance", columns="run", values=column).reindex(INSTANCES, columns=runs)
        for column in ("gap", "objective", "shown", "optimal")
    )
    summary = {"mean gap": gaps.mean(), "held out": gaps.drop(list(TUNED_ON)).mean()}
    summary["where all are feasible"] = gaps[values.notna().all(axis=1)].mean()
    summary |= {"feasible": values.notna().sum(), "proven": proven.sum()}
    print(pd.DataFrame(summary).astype(float).round(2).to_markdown(), end="\n\n")
    print(shown.to_markdown(disable_numparse=True), end="\n\n")
    network_tables(rows[rows.solver.isin(["hopfield", "control"])])
    for limit in 2, 20:
        own, *peers = (values[f"{who}, {time} s"] for who, time in contest(limit))
        peer = np.fmin(*peers)
        behind = gap(own, np.fmin(own, peer))[peer.notna()]
        print(f"More than 2% behind a peer at {limit} s:", behind[behind > 2].round(1).to_dict())
        finders = rows[(rows.run == own.name) & rows.objective.notna()].by.value_counts()
        print("The stage that found the answer:", finders.to_dict())


def network_tables(rows):
    """Print what the networks and their stand-ins found alone, and what the whole method found."""
    for names in INSTANCES, ANNEALED:
        part = rows[rows.instance.isin(names)]
        alone = part[part.alone.notna()].groupby("solver")["gap alone"]
        summary = alone.agg(["count", "median", "mean"]).add_prefix("alone: ")
        summary = summary.join(part.groupby("solver").gap.agg(["median", "mean"]))
        print(summary.round(2).to_markdown(), end="\n\n")
        gaps = part.pivot(index="instance", columns="solver", values=["gap alone", "gap"])
        print(gaps.reindex(names).round(2).to_markdown(), end="\n\n")
        print(
            "Lower than the control's:",
            np.sign(gaps.gap.control - gaps.gap.hopfield).value_counts(),
        )


def contest(limit):
    return ("auto", limit // 2), ("HiGHS", limit), ("CP-SAT", limit)


def gap(value, best):
    return (100 * (value - best).abs() / np.fmax(value.abs(), best.abs()).clip(1e-9)).fillna(100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "part", choices=["2", "20", "hopfield", "control", "default", "million", "tables"]
    )
    parser.add_argument("names", nargs="*")
    parser.add_argument("--only", choices=["auto"])
    arguments = parser.parse_args()
    if arguments.part == "tables":
        raise SystemExit(tables())
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    nnopt.solve(model_of(program("lots-1")), threads=1, effort=0.5)  # This loads the kernels.
    if arguments.part == "million":
        raise SystemExit(million())
    of_networks = arguments.part in ("hopfield", "control")
    if of_networks:
        nnopt.solve(with_weights("pairs-50"), threads=1, effort=0.1)
    for name in arguments.names or INSTANCES + ANNEALED * of_networks:
        given = program(name)
        if of_networks:
            with without_networks() if arguments.part == "control" else contextlib.nullcontext():
                measure(name, given, arguments.part, partial(ours, method="hopfield"), 2)
            continue
        if arguments.part == "default":
            measure(name, given, "default", ours, None)
            continue
        measure(name, given, "auto", ours, int(arguments.part) // 2)
        for label, peer in () if arguments.only else PEERS.items():
            if (label, arguments.part) != ("CP-SAT 1", "20") or one_worker_was_better(name):
                measure(name, given, label, peer, int(arguments.part))
