"""The weight tuner's ablation: `python reports/tuner.py position|generated|veto|ring`.

Needs NNOPT_DATA. See tuner.md.
"""

import sys
from functools import partial

import numpy as np
from position import small_tsplib

import nnopt
from nnopt.bench import run_benchmark
from nnopt.bench.workers import Workers
from nnopt.formats.catalogue import entries
from nnopt.training.courses import COURSES
from nnopt.training.instances import MATRIX_KINDS, POINT_KINDS, generate_many
from nnopt.training.settings import try_settings
from nnopt.training.trials import TrainingContext
from nnopt.tuning.tunables import POSITION, RING
from nnopt.tuning.tuner import inputs_of

MODEL = nnopt.Model.shipped()


def best_fixed(tunable):
    """The settings that the shipped nets rate best on average over the training instances, among
    those that are vetoed for at most a tenth of them."""
    course = COURSES[tunable.name]
    points = tunable.draw(2000, np.random.default_rng(0))
    rows = [inputs_of(tunable.features(problem), points) for problem in course.generated(3, 0)]
    regret = np.mean([MODEL[tunable.proposer].predict(row)[:, 0] for row in rows], axis=0)
    if tunable.veto in MODEL:
        vetoed = np.mean([MODEL[tunable.veto].predict(row)[:, 0] <= 0 for row in rows], axis=0)
        regret[vetoed > 0.1] = np.inf
    print("best fixed:", values := tunable.values_at(points[regret.argmin()]))
    return tunable.settings(**values)


def compare(instances, solvers, stage, references=None):
    runs = run_benchmark(instances, solvers, range(3), references=references, workers=0)
    runs["settled"] = runs[f"{stage}_objective"].notna()
    print(runs.groupby("solver")[["gap_percent", "settled", "seconds"]].mean().round(3))
    gaps = runs.pivot_table("gap_percent", "instance", "solver")
    print("median", gaps.median().round(2).to_dict(), "of", len(gaps), "instances")
    worst = gaps.max(axis=1).nlargest(2).index
    print(gaps.loc[worst].round(1), "\nwithout these", gaps.drop(worst).mean().round(2).to_dict())


def position():
    solvers = {"tuned": "hopfield-tank", "fixed": best_fixed(POSITION)}
    compare(small_tsplib(), solvers, "hopfield-tank")


def generated():
    """The same on new instances of the kinds trained on. Gaps are to the tours of `auto`."""
    problems = generate_many(30, (40, 130), 77, POINT_KINDS * 2 + MATRIX_KINDS[:3])
    best = [nnopt.solve(problem, seed=0, threads=1, effort=0.3).objective for problem in problems]
    solvers = {"tuned": "hopfield-tank", "fixed": best_fixed(POSITION)}
    compare({str(i): p for i, p in enumerate(problems)}, solvers, "hopfield-tank", best)


def veto():
    """Single anneals with random settings, on instances that training has not seen."""
    held_out = {
        "generated": COURSES["position"].generated(1.5, 1),
        "TSPLIB": [nnopt.instance(name) for name in small_tsplib()],
    }
    solver = partial(nnopt.PositionTank, anneals=1)
    for label, problems in held_out.items():
        runs = try_settings(
            POSITION, solver, "hopfield-tank", problems, 8, TrainingContext(Workers(0), 1)
        )
        wrong = (MODEL[POSITION.veto].predict(runs.inputs)[:, 0] > 0) != runs.feasible
        guessing = np.bincount(runs.feasible).min()
        print(f"{label}: {len(wrong)} runs, perceptron {wrong.sum()} errors, guessing {guessing}")


def ring():
    names = [
        e.name
        for e in entries()
        if (e.set, e.kind) == ("tsplib", "EUC_2D") and 100 <= e.size <= 2400
    ]
    plain = nnopt.RingSettings(epochs=99.999)  # any change turns the tuner off; this rounds to 100
    compare(names, {"tuned": "ring", "fixed": best_fixed(RING), "plain": plain}, "ring")


if __name__ == "__main__":
    {"position": position, "generated": generated, "veto": veto, "ring": ring}[sys.argv[1]]()
