"""The rings of a fleet beside the same pipeline without their learning, and without them.

Usage: python reports/fleet_networks.py, with NNOPT_DATA set. It takes 4 minutes of one core.
"""

import time
from dataclasses import dataclass
from unittest.mock import patch

import pandas as pd

import nnopt
from nnopt import AutoRoutes, FleetRingSettings
from nnopt.training.routing_instances import generate_routing

# Processor time stands in for the clock, so that other programs do not count.
time.perf_counter = time.process_time

X = "172-k51 219-k73 266-k58 313-k71 376-k94 469-k138 701-k44 733-k159 876-k59 916-k207"
SOLOMON = "C101 C107 C201 C204 C207 R201 RC101 RC204 RC207"
# Each set's instances, time limit and seeds.
SETS = {
    "X": ([f"X-n{name}" for name in X.split()], 0.5, 5),
    "Solomon": (SOLOMON.split(), 0.5, 3),
    "1,000 with windows": (["C1_10_4", "R2_10_4", "RC1_10_4", "RC2_10_4"], 1.5, 3),
}


@dataclass(frozen=True)
class WithoutLearning(FleetRingSettings):
    """Every neuron stays on its stop, which leaves cheapest insertion under the multipliers."""

    rate: float = 1
    pull: float = 1e-12


# Each variant's start, and the schedule of its rings.
VARIANTS = {
    "rings": ("ring", FleetRingSettings),
    "learning off": ("ring", WithoutLearning),
    "no rings": ("savings", FleetRingSettings),
}


def runs(names, limit, seeds):
    """Yield a row for each run. The variants take turns, so that a drifting machine hits all."""
    for name in names:
        problem = nnopt.instance(name)
        for seed in range(seeds):
            for variant, (start, schedule) in VARIANTS.items():
                with patch("nnopt.fleets.methods.FleetRingSettings", schedule):
                    method = AutoRoutes(start, recombine=False)
                    result = nnopt.solve(problem, method, time_limit=limit, seed=seed, threads=1)
                assert result.feasible, (name, variant)
                yield name, seed, variant, result.stages[-2].gap_percent, result.gap_percent


def paired(rows):
    """Return each variant's means, and its difference from the first with its standard error."""
    rows = pd.DataFrame(rows, columns=["instance", "seed", "variant", "first plan", "gap"])
    table = rows.groupby("variant", sort=False)[["first plan", "gap"]].mean()
    gaps = rows.pivot(index=["instance", "seed"], columns="variant", values="gap")
    differences = gaps.sub(gaps[table.index[0]], axis=0)
    return table.assign(difference=differences.mean(), error=differences.sem())


def method_ring(names, seeds):
    """Return the mean of each stage of the method `ring`, with learning and without."""
    rows = [
        {"variant": variant} | vars(stage)
        for problem in map(nnopt.instance, names)
        for seed in range(seeds)
        for variant, (start, schedule) in VARIANTS.items()
        if start == "ring"
        for stage in nnopt.solve(
            problem, FleetRingSettings(**vars(schedule())), seed=seed, threads=1
        ).stages
    ]
    stages = pd.DataFrame(rows).groupby(["variant", "name"], sort=False)
    return stages[["gap_percent", "feasible", "seconds"]].mean()


if __name__ == "__main__":
    for start in "ring", "savings":  # Load every kernel first.
        nnopt.solve(generate_routing(200, windows=False), AutoRoutes(start), effort=0.1)
    for title, (names, limit, seeds) in SETS.items():
        print(f"\n{title}, {limit} s, {seeds} seeds")
        print(paired(runs(names, limit, seeds)).round(2).to_string())
        print(method_ring(names, seeds).round(3).to_string(), flush=True)
    for size in 100, 1000, 30_000:
        result = nnopt.solve(generate_routing(size, windows=False), "ring", seed=0, threads=1)
        print(f"the rings take {result.stages[0].seconds:.3f} s on {size} stops")
