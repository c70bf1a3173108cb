"""Each network for fleets beside its classical counterpart, at equal time.

Usage: python reports/fleet_networks.py, with NNOPT_DATA set. It takes under 3 minutes of one core.
"""

import time

import pandas as pd

import nnopt
from nnopt import AutoRoutes
from nnopt.training.routing_instances import generate_routing

# Processor time stands in for the clock, so that other programs do not count.
time.perf_counter = time.process_time

X = "172-k51 219-k73 266-k58 313-k71 376-k94 469-k138 701-k44 733-k159 876-k59 916-k207"
SOLOMON = "C101 C107 C201 C204 C207 R201 RC101 RC204 RC207"
# Each set's instances, time limit and seeds.
SETS = {
    "X": ([f"X-n{name}" for name in X.split()], 0.5, 3),
    "Solomon": (SOLOMON.split(), 0.5, 3),
    "1,000 with windows": (["C1_10_4", "R2_10_4", "RC1_10_4", "RC2_10_4"], 1.5, 2),
}
# Each differs from the first in one choice.
VARIANTS = {
    "rings": AutoRoutes("ring", recombine=False),
    "with recombination": AutoRoutes("ring", recombine=True),
    "no network": AutoRoutes("savings", recombine=False),
}


def runs(names, limit, seeds):
    """Yield a row for each run. The variants take turns, so that a drifting machine hits all."""
    for name in names:
        problem = nnopt.instance(name)
        for seed in range(seeds):
            for variant, settings in VARIANTS.items():
                result = nnopt.solve(problem, settings, time_limit=limit, seed=seed, threads=1)
                assert result.feasible, (name, variant)
                stages = {stage.name: stage for stage in result.stages}
                yield {
                    "instance": name,
                    "seed": seed,
                    "variant": variant,
                    "first plan": stages["repair"].gap_percent,
                    "gap": result.gap_percent,
                    "net improved": "hopfield" in stages
                    and result.objective < stages["search"].objective,
                }


def paired(rows):
    """Return each variant's means, and its difference from the first with its standard error."""
    table = rows.groupby("variant", sort=False)[["first plan", "gap", "net improved"]].mean()
    gaps = rows.pivot(index=["instance", "seed"], columns="variant", values="gap")
    differences = gaps.sub(gaps[table.index[0]], axis=0)
    return table.assign(difference=differences.mean(), error=differences.sem())


def rings_alone(names):
    stages = [nnopt.solve(nnopt.instance(n), "ring", seed=0, threads=1).stages[0] for n in names]
    return pd.DataFrame(stages)[["gap_percent", "feasible", "seconds"]].mean()


def ring_times():
    problems = {size: generate_routing(size, windows=False) for size in (100, 1000, 30_000)}
    return {
        size: nnopt.solve(problem, "ring", seed=0, threads=1).stages[0].seconds
        for size, problem in problems.items()
    }


if __name__ == "__main__":
    for settings in VARIANTS.values():  # Load every kernel first.
        nnopt.solve(generate_routing(200, windows=False), settings, time_limit=0.2, threads=1)
    for title, (names, limit, seeds) in SETS.items():
        print(f"\n{title}, {limit} s, {seeds} seeds")
        print(paired(pd.DataFrame(runs(names, limit, seeds))).round(2).to_string())
        print("rings alone:", rings_alone(names).round(3).to_dict())
    print("\nseconds of the rings, by stops:", pd.Series(ring_times()).round(3).to_dict())
