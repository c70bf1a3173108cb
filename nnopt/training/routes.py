"""Training the edge scorer of fleets to tell which near stops follow each other in good plans."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from nnopt.pipeline.routes import task_of
from nnopt.polish.routes.nearness import NEIGHBOURS, nearest_stops
from nnopt.polish.routes.search import RouteSearch
from nnopt.polish.routes.task import Plan
from nnopt.problems.routing.problem import Routing
from nnopt.runtime.run import Run
from nnopt.training.edges import Examples, fit_scorer, shuffled
from nnopt.training.trials import TrainingContext
from nnopt.tuning.model import Model
from nnopt.tuning.route_features import route_features
from nnopt.tuning.route_neighbours import SCORED, SCORER

_STOPS_SOLVED = 10_000  # in all instances together, at an effort of 1: about 20 seconds
_WORK_PER_STOP = 3e6  # of the search, after which plans are within about 1% of the best
_SOLVING_SHARE = 0.85  # of the progress bar; the rest is fitting


def train_route_scorer(problems: Sequence[Routing], context: TrainingContext) -> Model:
    """Solve as many of the problems as the effort allows, and fit the scorer to their plans."""
    stops = np.cumsum([len(problem.stops) for problem in problems])
    problems = problems[: 1 + int(np.searchsorted(stops, _STOPS_SOLVED * context.effort))]
    tasks = [partial(route_examples, problem, context.seed) for problem in problems]
    examples = context.workers.map(tasks, context.between(0, _SOLVING_SHARE).on_progress)
    generator, base = np.random.default_rng(context.seed), context.base
    scorer = fit_scorer(*shuffled(examples, generator), base[SCORER] if base else None, generator)
    context.on_progress(1.0)
    return Model({SCORER: scorer})


def route_examples(problem: Routing, seed: int) -> Examples:
    """Return the features of each stop's edges to its nearest, and whether a good plan has them.

    The search runs on the nearest neighbours, so that it does not just repeat what a scorer
    already predicts.
    """
    run, task = Run(seed=seed, threads=1), task_of(problem)
    near = nearest_stops(task, NEIGHBOURS, run)
    search = RouteSearch(task, near, run)
    search.start_from(Plan([], []))
    search.anneal(run.budget.share(most=_WORK_PER_STOP * len(problem.stops)))
    following = np.full(problem.size, -1)
    for route in search.best.routes:
        following[route[:-1]] = route[1:]
    near = np.ascontiguousarray(near[:, :SCORED])
    stops, others = problem.stops[:, None], near[problem.stops]
    taken = (following[stops] == others) | (following[others] == stops)
    return np.concatenate([rows for _, rows in route_features(problem, near)]), taken.ravel()
