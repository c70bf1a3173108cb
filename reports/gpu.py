"""The figures of gpu.md: dense nets on one GPU, beside simulated-bifurcation and nnopt on the CPU.

    python reports/gpu.py [INSTANCE ...]    measure, and update gpu.csv
    python reports/gpu.py tables            print gpu.csv as tables

Measuring needs a GPU, and the packages cupy, simulated-bifurcation, torch and tabulate.
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from binary_instances import dense_graph
from binary_peers import filling

import nnopt

RESULTS = Path(__file__).with_suffix(".csv")
SEED = 8  # Of the instances. Both solvers were tuned on other seeds.
RUNS = {1: range(3), 6: range(3)}  # The peer's seconds, and the seeds. nnopt gets half the time.
# The peer's mode, whether it is heated, its time step and its agents.
SHORTLIST = [
    ("discrete", False, 0.75, 256),
    ("discrete", True, 0.75, 256),
    ("discrete", False, 0.75, 1024),
    ("ballistic", False, 0.5, 128),
    ("ballistic", False, 0.25, 256),
]


def unweighted(size, seed):
    return (dense_graph(size, seed) > 0).astype(int)


def gaussian(size, seed):
    upper = np.triu(np.random.default_rng(seed).normal(size=(size, size)), 1)
    return upper + upper.T


def whole_q(size, seed):
    upper = np.triu(np.random.default_rng(seed).integers(-100, 101, (size, size)))
    return upper + np.triu(upper, 1).T


def cut_as_spins(weights):
    return -weights, None


def qubo_as_spins(q):
    return q, -q.sum(1)


# Each is maximised: its matrix, nnopt's problem, and the peer's couplings and fields.
CUT, QUBO = (nnopt.MaxCut, cut_as_spins), (partial(nnopt.QUBO, maximize=True), qubo_as_spins)
INSTANCES = {
    "signs-2000": (dense_graph, *CUT),
    "unweighted-3000": (unweighted, *CUT),
    "gaussian-5001": (gaussian, *CUT),
    "qubo-7000": (whole_q, *QUBO),
    "signs-12000": (dense_graph, *CUT),
}


def ours(matrix, build, method, seconds):
    """A solver whose time includes building the problem from its matrix."""

    def solver(_, __, seed):
        started = time.perf_counter()
        problem = build(matrix)
        left = max(seconds - (time.perf_counter() - started), 1e-3)
        return nnopt.solve(problem, method, time_limit=left, seed=seed).solution

    return solver


def peer(matrix, as_spins, settings, seconds):
    """With tensor cores, and a pressure that rises over the whole run."""
    import torch
    from simulated_bifurcation import set_env
    from simulated_bifurcation.core import Ising

    torch.backends.cuda.matmul.allow_tf32 = True
    mode, heated, time_step, agents = settings

    def work(steps, seed):
        torch.manual_seed(seed)
        set_env(time_step=time_step, pressure_slope=1 / (time_step * steps))
        couplings, fields = as_spins(torch.from_numpy(matrix).cuda().float())
        spins = Ising(couplings, fields, device="cuda").minimize(
            agents=agents,
            max_steps=steps,
            mode=mode,
            heated=heated,
            early_stopping=False,
            verbose=False,
        )
        local = couplings.double() @ spins.double() / 2
        local -= 0 if fields is None else fields[:, None]
        return (spins[:, (spins * local).sum(0).argmax()] > 0).cpu().numpy().astype(int)

    return filling(seconds, work, 300 * seconds)


def measure(name):
    """Yield a row for each run. A trial on the instance itself picks the peer's settings."""
    import cupy

    make, build, as_spins = INSTANCES[name]
    matrix = make(int(name.split("-")[1]), SEED)
    problem = build(matrix)

    def run(solver, seed):
        started = time.perf_counter()
        solution = solver(None, None, seed)
        seconds = round(time.perf_counter() - started, 3)
        return {"seed": seed, "objective": round(problem.objective(solution), 3), "took": seconds}

    methods = {"nnopt, GPU": nnopt.Bifurcation(arrays=cupy), "nnopt, CPU": "hopfield"}
    for method in methods.values():
        nnopt.solve(problem, method, time_limit=1)  # This compiles, or loads the kernels.
    trials = {each: run(peer(matrix, as_spins, each, 1), 99)["objective"] for each in SHORTLIST}
    best = max(trials, key=trials.get)
    print(name, trials)
    for seconds, seeds in RUNS.items():
        solvers = {label: ours(matrix, build, how, seconds / 2) for label, how in methods.items()}
        solvers["simulated-bifurcation"] = peer(matrix, as_spins, best, seconds)
        for label, solver in solvers.items():
            settings = "" if label in methods else " ".join(map(str, best))
            row = {"instance": name, "seconds": seconds, "solver": label, "settings": settings}
            yield from (row | run(solver, seed) for seed in seeds)


def tables():
    for seconds, rows in pd.read_csv(RESULTS).groupby("seconds"):
        runs = rows.groupby(["instance", "solver"], sort=False)
        cells = runs.apply(
            lambda r: f"{r.objective.mean():,.0f} ± {r.objective.sem():,.0f}, {r.took.mean():.2f} s"
        )
        table = cells.unstack().reindex(rows.instance.unique())
        print(f"\n{seconds} s for the peer\n\n{table.to_markdown()}")


if __name__ == "__main__":
    if sys.argv[1:] != ["tables"]:
        for name in sys.argv[1:] or INSTANCES:
            rows = pd.DataFrame(measure(name))
            earlier = pd.read_csv(RESULTS).query("instance != @name") if RESULTS.exists() else None
            pd.concat([earlier, rows]).to_csv(RESULTS, index=False)
    tables()
