"""The parts of a model that can be trained: on which instances, and how each is judged."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from nnopt.learners.mlp import MLP
from nnopt.problems.base import Problem
from nnopt.problems.routing.problem import Routing
from nnopt.problems.tsp import TSP
from nnopt.runtime import costs
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.training.edges import train_edge_scorer
from nnopt.training.instances import MATRIX_KINDS, POINT_KINDS, generate_many
from nnopt.training.routes import train_route_scorer
from nnopt.training.routing_instances import generate_routings
from nnopt.training.settings import fit_tuner, try_settings
from nnopt.training.trials import TrainingContext
from nnopt.tuning.tunables import POSITION, RING, RING_SIZES
from nnopt.tuning.tuner import Tunable

_MIN_RUNS = 8  # of one instance: its runs are only ever compared with each other
_MAX_RUNS = 150  # of one instance, at an effort of 1
_MIN_INSTANCES = 4  # generated at any effort, so that a quarter can be held out

Trainer = Callable[[Sequence[Any], TrainingContext], dict[str, MLP]]


@dataclass(frozen=True)
class Course:
    """How to train one of the parts that `tune` lists.

    Attributes:
        needs: says in words which instances `suits` accepts.
        suits: whether the part can be trained on an instance.
        generated: makes the default instances, from the effort and a seed.
        train: returns the part's networks, by their names in a `Model`.
        judged_by: the arguments of the solve that the networks should improve.
        shipped_effort: the effort with which the shipped weights are trained.
        kind: the class of the problems that the part serves.
    """

    needs: str
    suits: Callable[[Any], bool]
    generated: Callable[[float, int], Sequence[Problem]]
    train: Trainer
    judged_by: Mapping[str, Any]
    shipped_effort: float
    kind: type[Problem] = TSP


def _tuner_trainer(
    tunable: Tunable, solver: Callable[..., Any], stage: str, cost: Callable[[int], float]
) -> Trainer:
    """Return a trainer for one method's tuner; the first three arguments go to `try_settings`.

    `cost` estimates one run's work from the number of cities. It is a formula, not a
    measurement, so that the same seed gives the same model.
    """

    def train(problems: Sequence[TSP], context: TrainingContext) -> dict[str, MLP]:
        rounds = (
            costs.USUAL_TRAINING * context.effort / sum(cost(problem.size) for problem in problems)
        )
        kept = problems[: math.ceil(len(problems) * rounds / _MIN_RUNS)]
        count = max(round(min(rounds, _MAX_RUNS * context.effort)), _MIN_RUNS)
        runs = try_settings(tunable, solver, stage, kept, count, context)
        return fit_tuner(tunable, runs, context.seed, context.base)

    return train


def _train_edges(problems: Sequence[TSP], context: TrainingContext) -> dict[str, MLP]:
    return train_edge_scorer(
        problems, context.seed, context.effort, context.on_progress, context.base
    )


def _count(usual: int, effort: float) -> int:
    return max(round(usual * effort), _MIN_INSTANCES)


def _generated(
    count: int, sizes: tuple[int, int], kinds: Sequence[str], effort: float, seed: int
) -> list[TSP]:
    return generate_many(_count(count, effort), sizes, seed, kinds)


COURSES = {
    "edges": Course(
        needs="20 to 20,000 cities",
        suits=lambda problem: 20 <= problem.size <= 20_000,
        generated=partial(_generated, 32, (200, 1500), POINT_KINDS * 2 + MATRIX_KINDS),
        train=_train_edges,
        judged_by={"effort": 0.1},  # With more, nearly every run ends at the optimum.
        shipped_effort=3,
    ),
    "position": Course(
        needs="8 to 300 cities",
        suits=lambda problem: 8 <= problem.size <= 300,
        generated=partial(_generated, 40, (25, 180), POINT_KINDS + MATRIX_KINDS),
        train=_tuner_trainer(
            POSITION,
            partial(PositionTank, anneals=1),
            "hopfield-tank",
            costs.position_trial,
        ),
        judged_by={"method": "hopfield-tank"},
        shipped_effort=12,
    ),
    "ring": Course(
        needs="coordinates, and 50 to 20,000 cities",
        suits=lambda problem: problem.points is not None and problem.size in RING_SIZES,
        generated=partial(_generated, 24, (100, 2000), POINT_KINDS),
        train=_tuner_trainer(RING, RING.settings, "ring", costs.ring_trial),
        judged_by={"method": "ring"},
        shipped_effort=4,
    ),
    "routes": Course(
        needs="20 to 5,000 stops of a fleet",
        suits=lambda problem: 20 <= len(problem.stops) <= 5000,
        generated=lambda effort, seed: generate_routings(_count(40, effort), (60, 600), seed),
        train=train_route_scorer,
        judged_by={"effort": 0.1},
        shipped_effort=5,
        kind=Routing,
    ),
}
