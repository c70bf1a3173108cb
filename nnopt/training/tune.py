"""`tune`: train a model, and judge it on instances that were kept out of training."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nnopt.bench.trial import Trial
from nnopt.bench.workers import Workers
from nnopt.errors import InputError, positive_number, whole_number
from nnopt.formats.catalogue import file_or_instance
from nnopt.plotting.progress import ProgressBar
from nnopt.problems.base import Problem
from nnopt.problems.convert import as_problem
from nnopt.problems.tsp import TSP
from nnopt.training.courses import COURSES, Course
from nnopt.training.trials import TrainingContext
from nnopt.tuning.model import Model, as_model

_HELD_OUT_SHARE = 0.25  # of the instances
_MAX_HELD_OUT = 12  # instances, at an effort of 1
_JUDGING_RUNS = 12  # solves with each model at an effort of 1, but at least one for each instance
_TRAINING_SHARE = 0.75  # of a part's progress bar; the rest is judging
_MAX_EFFORT = 1000  # about eight hours for each part; more is taken for a mistake


@dataclass(frozen=True)
class Comparison:
    """How one part did on the held-out instances, with the same seeds before and after training.

    Attributes:
        part: its name.
        trained_on, held_out: the numbers of instances.
        before, after: the mean objectives.
        change_percent: the mean relative change over the runs, so that each instance counts alike.
        kept: whether the trained part was better. If not, the model keeps what it had.
    """

    part: str
    trained_on: int
    held_out: int
    before: float
    after: float
    change_percent: float
    kept: bool


@dataclass(frozen=True)
class Tuning:
    """The result of `tune`.

    Attributes:
        model: the new model, for `solve(..., model=)` or `model.save(path)`.
        comparisons: one for each part that was trained.
        skipped: for each part that was not trained, the reason.
    """

    model: Model
    comparisons: tuple[Comparison, ...]
    skipped: dict[str, str]


def tune(
    instances: Iterable[Any] | None = None,
    *,
    parts: Iterable[str] | None = None,
    model: Any = None,
    effort: float = 1.0,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, float], object] | bool | None = None,
) -> Tuning:
    """Train a model further on some tours or fleets. A quarter of them are kept out, to judge it.

    Args:
        instances: problems, paths or catalogue names. By default, generated ones.
        parts: which to train. By default all that the instances suit.
        model: the `Model` or file to start from. By default the shipped one.
        effort: scales the work, which is about half a minute for each part.
        seed: the same seed gives the same model.
        workers: local processes; 0 is this one. By default one for each core.
        scheduler: the address of a Dask scheduler, to use instead of local processes.
        progress: called with a part's name and the share of its work that is done; or
            whether to show a bar, by default only on a terminal or in a notebook.

    Returns:
        The new model, and how each part did before and after.

    Raises:
        InputError: if an argument is invalid, an instance is no tour or fleet, or fewer than two
            different instances suit a part named in `parts` (by default, suit any part).
    """
    names, base = _part_names(parts), as_model(model)
    seed = whole_number("seed", seed)
    if positive_number("effort", effort) > _MAX_EFFORT:
        raise InputError(f"effort must be at most {_MAX_EFFORT:,}, not {effort}")
    own = None if instances is None else _distinct(instances)
    generator = np.random.default_rng(seed)
    suited_to, skipped = {}, {}
    for name in names:
        course = COURSES[name]
        pool: Sequence[Problem] | None = own
        if pool is None:
            # Avoid `seed` itself, which may have generated the shipped parts' training instances.
            pool = course.generated(effort, int(generator.integers(2**32, 2**33)))
        pool = [problem for problem in pool if isinstance(problem, course.kind)]
        if not pool and parts is None and own:
            continue
        suited = [pool[i] for i in generator.permutation(len(pool)) if course.suits(pool[i])]
        if len(suited) >= 2:
            suited_to[name] = suited
        else:
            skipped[name] = f"needs 2 or more different instances with {course.needs}"
    if not suited_to or (skipped and parts is not None):
        raise InputError("; ".join(f"the part {name} {why}" for name, why in skipped.items()))

    comparisons = []
    bar = ProgressBar(False if callable(progress) else progress)

    def report(number: int, name: str, done: float) -> None:
        bar.show((number + done) / len(suited_to), f"training {name}, {done:.0%}")
        if callable(progress):
            progress(name, done)

    with Workers(workers, scheduler) as runner, bar:
        for number, (name, problems) in enumerate(suited_to.items()):
            context = TrainingContext(runner, seed, effort, base, partial(report, number, name))
            base, comparison = _train_and_judge(name, problems, context)
            comparisons.append(comparison)
    return Tuning(base, tuple(comparisons), skipped)


def _part_names(parts: Iterable[str] | None) -> list[str]:
    if parts is None:
        return list(COURSES)
    names = [parts] if isinstance(parts, str) else list(parts)
    if not names or not set(names) <= set(COURSES):
        raise InputError(f"parts must be among {', '.join(COURSES)}, not {names!r}")
    return list(dict.fromkeys(names))


def _distinct(instances: Any) -> list[Problem]:
    """Load the instances without duplicates, so that none is both trained on and held out."""
    if isinstance(instances, str | os.PathLike) or not isinstance(instances, Iterable):
        instances = [instances]
    problems = {}
    for source in instances:
        named = isinstance(source, str | os.PathLike)
        problem = file_or_instance(source) if named else as_problem(source)
        if not any(isinstance(problem, course.kind) for course in COURSES.values()):
            cause = f"only tour problems and fleets can be tuned for, not {type(problem).__name__}"
            raise InputError(cause, source if named else None)
        same = problem.with_ends() if isinstance(problem, TSP) else problem
        problems[same.fingerprint()] = problem
    return list(problems.values())


def _train_and_judge(
    name: str, problems: Sequence[Problem], context: TrainingContext
) -> tuple[Model, Comparison]:
    """Train one part. Returns the better of the old and the new model, and their comparison."""
    course, base = COURSES[name], as_model(context.base)
    count = math.ceil(min(_HELD_OUT_SHARE * len(problems), _MAX_HELD_OUT * context.effort))
    held_out, training = problems[:count], problems[count:]
    trained = Model(base.parts | course.train(training, context.between(0, _TRAINING_SHARE)))
    before, after = _judge(course, held_out, (base, trained), context.between(_TRAINING_SHARE, 1))
    both = np.isfinite(before) & np.isfinite(after)
    fails_more = np.isinf(after).sum() > np.isinf(before).sum()
    before, after = (runs[both] if both.any() else np.full(1, np.nan) for runs in (before, after))
    change = 100 * float(np.mean((after - before) / np.where(before == 0, 1, abs(before))))
    kept = bool(change < 0 and not fails_more)
    means = float(before.mean()), float(after.mean())
    return trained if kept else base, Comparison(name, len(training), count, *means, change, kept)


def _judge(
    course: Course, problems: Sequence[Problem], models: Sequence[Model], context: TrainingContext
) -> Any:
    """Solve each problem with each model. Returns a row of lengths per model; inf if infeasible."""
    seeds = range(math.ceil(_JUDGING_RUNS * context.effort / len(problems)))
    trials = [
        Trial(problem, {**course.judged_by, "model": model}, seed, None)
        for model in models
        for problem in problems
        for seed in seeds
    ]
    lengths = [row["objective"] if row["feasible"] else np.inf for row in context.run(trials)]
    return np.reshape(lengths, (len(models), -1))
