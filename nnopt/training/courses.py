"""The parts of a model that can be trained: on which instances, and how each is judged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from nnopt.models.costs import usual_model
from nnopt.problems.base import Problem
from nnopt.problems.model.problem import ConstraintModel
from nnopt.problems.routing.problem import Routing
from nnopt.problems.tour.problem import TSP
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.tours.tunables import POSITION, RING_SIZES
from nnopt.training import costs
from nnopt.training.edges import train_edge_scorer
from nnopt.training.instances import MATRIX_KINDS, POINT_KINDS, generate_many
from nnopt.training.race import race
from nnopt.training.routing_instances import generate_routings
from nnopt.training.settings import fit_tuner, try_settings
from nnopt.training.trials import RunCost, TrainingContext
from nnopt.tuning.model import Model

_MIN_RUNS = 8  # of one instance: its runs are only ever compared with each other
_MAX_RUNS = 150  # of one instance, at an effort of 1
_MAX_RACED = 360  # runs of all instances together, at an effort of 1
_MIN_INSTANCES = 4  # generated at any effort, so that three can be held out

Trainer = Callable[[Sequence[Any], TrainingContext], Model]


@dataclass(frozen=True)
class Course:
    """How to train one of the parts that `tune` lists.

    Attributes:
        needs: says in words which instances `suits` accepts.
        suits: whether the part can be trained on an instance.
        train: returns a model with the part's networks or settings.
        cost: estimates a judging run's work. It is a formula, not a measurement, so that the same
            seed gives the same model.
        method: the one that the part should improve.
        kind: the class of the problems that the part serves.
        generated: makes the default instances, from the effort and a seed. A part without any
            trains only on the user's.
        shipped_effort: the effort with which the shipped weights are trained, if there are any.
    """

    needs: str
    suits: Callable[[Any], bool]
    train: Trainer
    cost: RunCost
    method: str = "auto"
    kind: type[Problem] = TSP
    generated: Callable[[float, int], Sequence[Problem]] = lambda effort, seed: []
    shipped_effort: float = 0


def _search(
    part: str,
    needs: str,
    suits: Callable[[Any], bool],
    cost: RunCost,
    method: str = "auto",
    **others: Any,
) -> Course:
    """Return the course that races the settings of one search. `others` go to `Course`."""

    def train(problems: Sequence[Problem], context: TrainingContext) -> Model:
        each = sum(context.work_of(cost, problem, method) for problem in problems) / len(problems)
        runs = context.effort * min(costs.USUAL_TRAINING / each, _MAX_RACED)
        return race(part, method, problems, runs, context)

    return Course(needs, suits, train, cost, method, **others)


def _train_position(problems: Sequence[TSP], context: TrainingContext) -> Model:
    work = sum(costs.position_trial(problem.size) for problem in problems)
    rounds = costs.USUAL_TRAINING * context.effort / work
    kept = problems[: math.ceil(len(problems) * rounds / _MIN_RUNS)]
    count = max(round(min(rounds, _MAX_RUNS * context.effort)), _MIN_RUNS)
    solver = partial(PositionTank, anneals=1)
    runs = try_settings(POSITION, solver, kept, count, context)
    return Model(fit_tuner(POSITION, runs, context.seed, context.base))


def _train_edges(problems: Sequence[TSP], context: TrainingContext) -> Model:
    return Model(
        train_edge_scorer(problems, context.seed, context.effort, context.on_progress, context.base)
    )


def _tour_cost(problem: TSP, effort: float) -> float:
    return costs.auto_tour(problem.size * (1 if problem.symmetric else 2), effort)


def _model_cost(model: ConstraintModel, effort: float) -> float:
    return effort * usual_model(model.terms().rows.nnz)


def _count(usual: int, effort: float) -> int:
    return max(round(usual * effort), _MIN_INSTANCES)


def _generated(
    count: int, sizes: tuple[int, int], kinds: Sequence[str], effort: float, seed: int
) -> list[TSP]:
    return generate_many(_count(count, effort), sizes, seed, kinds)


_TOURS = "20 to 20,000 cities", lambda problem: 20 <= problem.size <= 20_000

# The tour search comes before the scorer, whose edges are worth more once enough of them are taken.
COURSES = {
    "tour-search": _search("tour-search", *_TOURS, _tour_cost),
    "edges": Course(
        *_TOURS,
        train=_train_edges,
        cost=_tour_cost,
        generated=partial(_generated, 32, (200, 1500), POINT_KINDS * 2 + MATRIX_KINDS),
        shipped_effort=3,
    ),
    "position": Course(
        needs="8 to 300 cities",
        suits=lambda problem: 8 <= problem.size <= 300,
        train=_train_position,
        cost=lambda problem, _: 4 * costs.position_trial(problem.size),
        method="hopfield-tank",
        generated=partial(_generated, 40, (25, 180), POINT_KINDS + MATRIX_KINDS),
        shipped_effort=12,
    ),
    "ring": _search(
        "ring",
        "coordinates, and 50 to 20,000 cities",
        lambda problem: problem.points is not None and problem.size in RING_SIZES,
        lambda problem, _: costs.ring_trial(problem.size),
        method="ring",
        generated=partial(_generated, 24, (100, 2000), POINT_KINDS),
    ),
    "routes": _search(
        "routes",
        "20 to 5,000 stops of a fleet",
        lambda problem: 20 <= len(problem.stops) <= 5000,
        lambda problem, effort: costs.auto_routes(len(problem.stops), effort),
        kind=Routing,
        generated=lambda effort, seed: generate_routings(_count(40, effort), (60, 600), seed),
    ),
    "model-search": _search(
        "model-search", "constraints", lambda model: True, _model_cost, kind=ConstraintModel
    ),
}
