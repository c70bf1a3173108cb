"""What can be trained, on which instances, and how the outcome is judged."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from nnopt.learners.mlp import MLP
from nnopt.problems.tsp import TSP
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.training.edges import train_edge_scorer
from nnopt.training.instances import MATRIX_KINDS, POINT_KINDS, generate_many
from nnopt.training.settings import fit_tuner, try_settings
from nnopt.training.trials import Lesson
from nnopt.tuning.tunables import POSITION, RING, RING_SIZES
from nnopt.tuning.tuner import Tunable

_FEWEST_RUNS, _MOST_RUNS = 8, 150  # of one instance, before `effort`

Trainer = Callable[[Sequence[TSP], Lesson], dict[str, MLP]]


@dataclass(frozen=True)
class Course:
    """One group of a model's parts, which are trained together."""

    needs: str  # says in words which instances `suits` takes
    suits: Callable[[TSP], bool]
    generated: Callable[[float, int], list[TSP]]  # (effort, seed)
    train: Trainer
    judged_by: Mapping[str, Any]  # the arguments of the solve that the parts should improve
    shipped_effort: float


def _tuner_trainer(
    tunable: Tunable, solver: Callable[..., Any], stage: str, seconds: Callable[[int], float]
) -> Trainer:
    """Trains on about 20 seconds of runs times `effort`, by an estimate from each size."""

    def train(problems: Sequence[TSP], lesson: Lesson) -> dict[str, MLP]:
        rounds = 20 * lesson.effort / sum(seconds(problem.size) for problem in problems)
        kept = problems[: math.ceil(len(problems) * rounds / _FEWEST_RUNS)]
        count = max(round(min(rounds, _MOST_RUNS * lesson.effort)), _FEWEST_RUNS)
        runs = try_settings(tunable, solver, stage, kept, count, lesson)
        return fit_tuner(tunable, runs, lesson.seed, lesson.base)

    return train


def _train_edges(problems: Sequence[TSP], lesson: Lesson) -> dict[str, MLP]:
    return train_edge_scorer(problems, lesson.seed, lesson.effort, lesson.tick, lesson.base)


def _generated(
    count: int, sizes: tuple[int, int], kinds: Sequence[str], effort: float, seed: int
) -> list[TSP]:
    return generate_many(max(round(count * effort), 4), sizes, seed, kinds)


COURSES = {
    "edges": Course(
        "20 to 20,000 cities",
        lambda problem: 20 <= problem.size <= 20_000,
        partial(_generated, 32, (200, 1500), POINT_KINDS * 2 + MATRIX_KINDS),
        _train_edges,
        {"effort": 0.1},  # with more, nearly every run ends at the optimum
        shipped_effort=3,
    ),
    "position": Course(
        "8 to 300 cities",
        lambda problem: 8 <= problem.size <= 300,
        partial(_generated, 40, (25, 180), POINT_KINDS + MATRIX_KINDS),
        _tuner_trainer(
            POSITION,
            partial(PositionTank, anneals=1),
            "hopfield-tank",
            lambda size: 0.015 + 4e-6 * size**2,
        ),
        {"method": "hopfield-tank"},
        shipped_effort=12,
    ),
    "ring": Course(
        "coordinates, and 50 to 20,000 cities",
        lambda problem: problem.points is not None and problem.size in RING_SIZES,
        partial(_generated, 24, (100, 2000), POINT_KINDS),
        _tuner_trainer(RING, RING.settings, "ring", lambda size: 0.015 + 7e-5 * size),
        {"method": "ring"},
        shipped_effort=4,
    ),
}
