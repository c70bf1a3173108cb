"""Each learned part against its best fixed setting, and what `tune` gains on new families.

    python reports/tuner.py parts [NAME ...]       # needs NNOPT_DATA
    python reports/tuner.py families [NAME ...]

Each prints rows of a table in tuner.md.
"""

import sys
import time
from functools import partial
from unittest import mock

import model_families
import numpy as np
import pandas as pd
import tuner_families as families
from position import small_tsplib

import nnopt
from nnopt.bench import compare_solvers, run_benchmark
from nnopt.bench.paired import Paired
from nnopt.bench.summary import prepared
from nnopt.formats.catalogue import entries
from nnopt.tours.tunables import POSITION
from nnopt.training.courses import COURSES
from nnopt.training.instances import MATRIX_KINDS, POINT_KINDS, generate_many
from nnopt.tuning.tuner import inputs_of

MODEL = nnopt.Model.shipped()
# Processor time stands in for the clock, so that other programs do not count.
time.perf_counter = time.process_time


def show(label, runs, baseline):
    """Print each solver's mean gap and time beside those of the baseline, and their difference."""
    means = prepared(runs).groupby("solver")[["gap", "seconds"]].mean()
    for row in compare_solvers(runs.assign(time_limit=None)).itertuples():
        if row.baseline == baseline:
            old, new = means.loc[baseline], means.loc[row.solver]
            wins, ties, losses, mean, interval = Paired(*row[3:9]).cells()
            print(
                f"| {label} | {row.solver} | {baseline} | {new.gap:.3f} | {old.gap:.3f} | "
                f"{wins}-{ties}-{losses} | {mean} | {interval} | {new.seconds / old.seconds:.2f} |",
                flush=True,
            )


def compare(label, instances, solvers, seeds):
    """The first solver is the fixed one."""
    show(label, run_benchmark(instances, solvers, range(seeds), workers=0), next(iter(solvers)))


def best_fixed(tunable):
    """The settings that the shipped net rates best on average over the training instances."""
    points = tunable.draw(2000, np.random.default_rng(0))
    problems = COURSES["position"].generated(3, 0)
    rows = [inputs_of(tunable.features(problem), points) for problem in problems]
    regret = np.mean([MODEL[tunable.proposer].predict(row)[:, 0] for row in rows], axis=0)
    return nnopt.PositionTank(**tunable.values_at(points[regret.argmin()]))


def catalogue(kind, low, high):
    return [e.name for e in entries() if e.set == kind and low <= e.size <= high]


def position():
    solvers = {"fixed": best_fixed(POSITION), "position": "hopfield-tank"}
    generated = generate_many(40, (40, 100), 77, POINT_KINDS + MATRIX_KINDS)
    for label, instances in ("TSPLIB, to 200 cities", small_tsplib()), ("generated", generated):
        compare(label, instances, solvers, 1)


def edges():
    rankings = {name: {"method": nnopt.AutoTour(name), "effort": 0.05} for name in ("alpha", "mlp")}
    compare("TSPLIB, 300 to 3,000", catalogue("tsplib", 300, 3000), rankings, 8)


def quick():
    rankings = {"distance": nnopt.AutoTour("distance", 5), "quick": nnopt.AutoTour("mlp", 5)}
    solvers = {name: {"method": settings, "effort": 0.01} for name, settings in rankings.items()}
    with mock.patch("nnopt.tours.candidates.choice.MOST_SURVEYED", 0):
        compare("TSPLIB, 1,000 to 20,000", catalogue("tsplib", 1000, 20_000), solvers, 2)


def family(name, make, parts, time_limit=None):
    """Tune on 24 instances for that limit or by default, and solve 16 others.

    Gaps are from the best solution of any run, of which one has 3 times the usual effort.
    """
    own = [make(100 + seed) for seed in range(24)]
    tuning = nnopt.tune(own, parts=parts, time_limit=time_limit, workers=0)
    print(name, tuning.model, tuning.model.settings, *tuning.comparisons, sep="\n", file=sys.stderr)
    fresh = {str(seed): make(seed) for seed in range(2000, 2016)}

    def runs(seeds=(0, 1), **options):
        solvers = {"shipped": options, "tuned": options | {"model": tuning.model}}
        return run_benchmark(fresh, solvers, seeds, workers=0)

    if time_limit:
        tables = {f"{time_limit} s": runs(range(4), time_limit=time_limit)}
    else:
        tables = {"effort 0.25": runs(effort=0.25)}
        limit = float(f"{tables['effort 0.25'].groupby('solver').seconds.mean()['shipped']:.1g}")
        tables |= {f"{limit} s": runs(time_limit=limit), "effort 1": runs([0])}
    longest = run_benchmark(fresh, [{"effort": 3, "model": tuning.model}], [9], workers=0)
    best = pd.concat([*tables.values(), longest]).groupby("instance").objective.min()
    for label, table in tables.items():
        known = best[table.instance].to_numpy()
        gaps = 100 * (table.objective - known) / abs(known)
        show(f"{name}, {label}", table.assign(gap_percent=gaps), "shipped")


TOURS = ["tour-search", "edges"]
FAMILIES = {
    "aisles": (families.aisles, TOURS),
    "changeovers": (families.changeovers, TOURS),
    "timed-aisles": (families.aisles, ["tour-search"], 0.06),
    "timed-flow-shop": (families.flow_shop, ["tour-search"], 0.06),
    "slots": (families.slots, ["routes"]),
    "knapsacks": (partial(families.model_of, model_families.knapsack), ["model-search"]),
}
TABLES = {
    "parts": {part.__name__: part for part in (position, edges, quick)},
    "families": {name: partial(family, name, *row) for name, row in FAMILIES.items()},
}

if __name__ == "__main__":
    for name in sys.argv[2:] or TABLES[sys.argv[1]]:
        TABLES[sys.argv[1]][name]()
