"""Runs the tour benchmarks behind tsp.md. Rows are saved as they finish, and not run twice.

python reports/tsp.py FOLDER [SWEEP ...] [--seeds 0 1 2]
python reports/tsp_tables.py FOLDER
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from peers import PEERS
from tsp_control import no_networks

import nnopt
from nnopt.bench import run_benchmark
from nnopt.formats.catalogue import entries
from nnopt.training.instances import generate

TSPLIB = sorted(
    (entry for entry in entries() if entry.set == "tsplib"), key=lambda e: (e.size, e.name)
)
ASYMMETRIC = [entry.name for entry in TSPLIB if entry.file.endswith(".atsp")]
EIGHT = ["pcb1173", "fl1577", "u2152", "pcb3038", "fl3795", "fnl4461", "rl5915", "usa13509"]
# The instances of 400 cities or more on which the edge net, or its place in `auto`, was tuned.
NET_TUNING = [
    "pcb442",
    "u724",
    "pr1002",
    "pcb1173",
    "d1291",
    "rl1323",
    "fl1577",
    "vm1748",
    "d2103",
    "u2152",
    "pcb3038",
    "fl3795",
    "fnl4461",
    "rl5915",
    "rl5934",
    "pla7397",
    "rl11849",
    "usa13509",
    "d18512",
    "pla85900",
]


def symmetric(least=0, most=np.inf, rules=("EUC_2D", "CEIL_2D", "ATT", "GEO", "EXPLICIT")):
    chosen = (e for e in TSPLIB if least <= e.size <= most and e.kind in rules)
    return [entry.name for entry in chosen if entry.name not in ASYMMETRIC]


CLASSIC = [name for name in symmetric(most=2392, rules=["EUC_2D"]) if name != "linhp318"]
MIDDLE = symmetric(400, 20_000, rules=["EUC_2D", "CEIL_2D", "ATT", "GEO"])
UNSEEN = [name for name in MIDDLE if name not in NET_TUNING]
LARGE = symmetric(5000)
RIVALS = {name: PEERS[name] for name in ("LKH", "fast-tsp")}
ABLATION = {"auto": "auto", "greedy": partial(no_networks, paths=False), "path search": no_networks}
RANKINGS = {by: nnopt.AutoTour(ranking=by) for by in ("mlp", "alpha", "distance")}
METHODS = {
    "ring": "ring",
    "ring, polished": {"method": "ring", "polish": True},
    "hopfield": "hopfield",
    "hopfield, polished": {"method": "hopfield", "polish": True},
    "hopfield-tank": "hopfield-tank",
    "hopfield-discrete": "hopfield-discrete",
    "auto": "auto",
}


def uniform(*sizes):
    """With the asymptotic length of an optimal tour in the unit square as the reference."""
    points = {f"uniform{n}": np.random.default_rng(n).random((n, 2)) for n in sizes}
    return {
        "instances": {name: nnopt.TSP.from_points(some) for name, some in points.items()},
        "references": {name: 0.7124 * len(some) ** 0.5 for name, some in points.items()},
    }


def generated():
    kinds = ("clustered", "towns", "grid", "drilling")
    return [generate(kind, size, seed=2027) for kind in kinds for size in (1000, 5000)]


def sweeps(run):
    auto = {"nnopt": "auto"}

    def against_peers(instances, seconds, rivals=RIVALS):
        for instance in instances:  # in turns, so that a drift in the machine hits all alike
            run([instance], auto, time_limits=[seconds / 2])
            run([instance], rivals, time_limits=[seconds])

    return {
        "ring": lambda: run(CLASSIC, ["ring"]),
        "ring-scaling": lambda: run(solvers=["ring"], **uniform(10_000, 100_000)),
        "one-second": lambda: run(symmetric(most=5000), auto, time_limits=[1]),
        "asymmetric": lambda: run(ASYMMETRIC, auto, time_limits=[2]),
        "pla85900": lambda: run(["pla85900"], auto, time_limits=[3, 20]),
        "million": lambda: run(solvers=auto, time_limits=[9, 45], **uniform(1_000_000)),
        "peers-0.2": lambda: against_peers(MIDDLE, 0.2),
        "peers-2": lambda: against_peers(MIDDLE, 2),
        "peers-20": lambda: against_peers(EIGHT, 20),
        "peers-generated": lambda: against_peers(generated(), 2),
        "or-tools": lambda: against_peers(MIDDLE[:16:4], 2, {"OR-Tools": PEERS["OR-Tools"]}),
        "ablation": lambda: run(UNSEEN, ABLATION, time_limits=[0.1, 1]),
        "rankings": lambda: run(UNSEEN, RANKINGS, time_limits=[0.1]),
        "one-thread": lambda: run(LARGE, auto, time_limits=[0.85, 3.4]),
        "two-threads": lambda: run(LARGE, auto, time_limits=[0.5, 2], threads=2),
        "one-minute": lambda: run(EIGHT[:-1], auto, time_limits=[60]),
        "methods": lambda: run(
            ["tsplib", "atsp"], METHODS, time_limits=[0.5], seeds=[0], report=True
        ),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sweeps", nargs="*", help=f"of {', '.join(sweeps(None))}; by default all")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    options = parser.parse_args()
    nnopt.solve(nnopt.instance("grid1024"), time_limit=0.3)  # so that no run pays for an import
    for name in options.sweeps or sweeps(None):
        output = options.folder / name
        run = partial(run_benchmark, seeds=options.seeds, output=output, report=False, workers=0)
        sweeps(run)[name]()
