"""The figures of binary.md: nnopt beside its peers, on one thread, set-up included.

    python reports/binary.py SECTION [INSTANCE ...]    measure, and update binary.csv
    python reports/binary.py tables                    print binary.csv as tables

The sections are gset, floats, penalty, dense, beasley, million and sampler. They need NNOPT_DATA,
and the packages dwave-samplers, simulated-bifurcation, torch and tabulate.
`dense bifurcation` renews the rows of `hopfield-bifurcation` alone, and needs none of these.
"""

import resource
import sys
import time
from pathlib import Path

import binary_instances as instances
import binary_peers as peers
import pandas as pd

import nnopt
from nnopt.bench import run_benchmark
from nnopt.runtime.run import Run
from nnopt.solvers.annealing.anneal import anneal

RESULTS = Path(__file__).with_suffix(".csv")
COLUMNS = ["section", "instance", "solver", "seed", "objective", "feasible", "seconds", "note"]


def ours(build, method="auto"):
    """A solver whose time includes building the problem from its arrays."""

    def solver(_, time_limit, seed):
        started = time.perf_counter()
        problem = build()
        left = time_limit - (time.perf_counter() - started)
        return nnopt.solve(problem, method, time_limit=left, seed=seed, threads=1).solution

    return solver


def net_alone(weights):
    """A solver for max-cut that gives the network all the time, with no classical stage."""

    def solver(_, time_limit, seed):
        run = Run(time_limit, seed=seed, threads=1)
        encoding = nnopt.encode(nnopt.MaxCut(weights), "hopfield")
        return encoding.decode(anneal(encoding.network, run, nnopt.HopfieldAnnealing()))

    return solver


def measure(name, problem, label, solver, seconds, seeds):
    if label.startswith("nnopt"):
        solver(problem, min(seconds, 3), 99)  # compiles, or loads the kernels
    return run_benchmark({name: problem}, {f"{label}, {seconds:g} s": solver}, seeds, [seconds])


def gset(names, floats=False):
    for name in names or instances.GSET:
        weights = instances.gset(name, floats)
        problem, solver = nnopt.MaxCut(weights), ours(lambda w=weights: nnopt.MaxCut(w))
        yield measure(name, problem, "nnopt", solver, 1 if floats else 0.2, range(3))
        if not floats:
            yield measure(name, problem, "nnopt, net alone", net_alone(weights), 0.2, range(3))
        yield measure(name, problem, "dwave-samplers", peers.dwave_cut(weights, 10), 10, [0])


def floats(names):
    return gset(names, floats=True)


def penalty(names):
    for name in names or instances.PENALTY:
        make, size = instances.PENALTY[name]
        q, offset, holds = make(size)
        solvers = {("nnopt", 0.4): ours(lambda q=q, offset=offset: nnopt.QUBO(q, offset))}
        for sweeps in 30, 300, 3000:
            solvers[f"dwave-samplers, {sweeps} sweeps", 2] = peers.dwave_qubo(q, 2, sweeps)
        for (label, seconds), solver in solvers.items():
            found = []

            def recording(*arguments, solver=solver, found=found):
                found.append(solver(*arguments))
                return found[-1]

            rows = measure(name, nnopt.QUBO(q, offset), label, recording, seconds, range(3))
            yield rows.assign(feasible=[holds(solution) for solution in found[-3:]])


def dense(names):
    """With the name `bifurcation`, only that method of nnopt's, which needs no peer."""
    alone = names == ["bifurcation"]
    for name in names if names and not alone else ["0", "1"]:
        weights = instances.dense_graph(seed=int(name))
        name, problem = f"graph {name}", nnopt.MaxCut(weights)
        for seconds, seeds in (1, range(5)), (10, range(2)):
            for method in ["auto"] * (not alone) + ["hopfield-bifurcation"]:
                solver = ours(lambda w=weights: nnopt.MaxCut(w), method)
                yield measure(name, problem, f"nnopt {method}", solver, seconds / 2, seeds)
            if not alone:
                peer = peers.bifurcation_cut(weights, seconds)
                yield measure(name, problem, "simulated-bifurcation", peer, seconds, seeds)


def beasley(names):
    for name in names or instances.BEASLEY:
        problem = nnopt.instance(name)
        solver = ours(lambda q=problem.q: nnopt.QUBO(q, maximize=True))
        rows = measure(name, problem, "nnopt", solver, 0.1, range(20))
        yield rows.assign(feasible=rows.gap_percent == 0)


def million(names):
    weights = instances.random_graph()
    problem = nnopt.MaxCut(weights)
    if "peer" not in names:
        rows = measure("million", problem, "nnopt", ours(lambda: nnopt.MaxCut(weights)), 30, [0])
        yield rows.assign(note=f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    if "nnopt" not in names:
        yield measure("million", problem, "dwave-samplers", peers.dwave_cut(weights, 60), 60, [0])


def sampler(_):
    """The same call to both samplers. The objective is the mean energy of the reads."""
    import dimod
    from dwave import samplers

    from nnopt.interop import dimod_sampler

    models = {
        "G14": dimod.BQM(instances.gset("G14").toarray() / 2, "SPIN"),
        "dense 500": dimod.BQM(instances.dense_graph(500) / 2, "SPIN"),
    }
    for name in "knapsack 50", "assignment 20":
        make, size = instances.PENALTY[name]
        q, offset, _ = make(size)
        models[name] = dimod.BQM(q.astype(float), "BINARY") + offset
    for name, model in models.items():
        for label, module, options in [
            ("nnopt", dimod_sampler, {"threads": 1}),
            ("dwave-samplers", samplers, {}),
        ]:
            sample = module.SimulatedAnnealingSampler().sample
            sample(model, num_reads=100, num_sweeps=1)
            started = time.perf_counter()
            energy = sample(model, num_reads=100, seed=0, **options).record.energy.mean()
            row = {"objective": energy, "seconds": time.perf_counter() - started, "seed": 0}
            yield pd.DataFrame([row | {"instance": name, "solver": label}])


def record(section, rows):
    rows = (
        rows.assign(section=section).reindex(columns=COLUMNS).round({"seconds": 3, "objective": 3})
    )
    rows = pd.concat([pd.read_csv(RESULTS), rows]) if RESULTS.exists() else rows
    rows.drop_duplicates(COLUMNS[:4], keep="last").to_csv(RESULTS, index=False)


def tables():
    for section, rows in pd.read_csv(RESULTS).groupby("section", sort=False):
        print(f"\n## {section}\n")
        for column in "objective", "seconds":
            table = rows.pivot_table(column, "instance", "solver", sort=False)
            print(table.to_markdown(floatfmt=".10g"), end="\n\n")
        share = rows.feasible.astype(float).groupby(rows.solver).mean()
        print(share.rename("feasible, or at the best known value").to_markdown())
        print(*rows.note.dropna())


if __name__ == "__main__":
    section, *names = sys.argv[1:] or ["tables"]
    sections = {f.__name__: f for f in (gset, floats, penalty, dense, beasley, million, sampler)}
    if section == "tables":
        tables()
    else:
        for rows in sections[section](names):
            record(section, rows)
