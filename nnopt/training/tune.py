"""`tune`: train a model, and judge it on instances that were kept out of training."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from nnopt.bench.identity import digest
from nnopt.bench.paired import FEWEST_INSTANCES, Paired, paired
from nnopt.bench.workers import Workers
from nnopt.errors import InputError, positive_number, whole_number
from nnopt.formats.catalogue import file_or_instance
from nnopt.plotting.progress import ProgressBar
from nnopt.problems.base import Problem
from nnopt.problems.convert import as_problem
from nnopt.problems.tour.problem import TSP
from nnopt.training import costs
from nnopt.training.courses import COURSES, Course
from nnopt.training.trials import USUAL_SOLVE_EFFORT, TrainingContext
from nnopt.tuning.model import Model, as_model

_MAX_HELD_OUT = 24  # instances, at an effort of 1; up to that, half of them are
_MAX_SEEDS = 8  # for each of them, at an effort of 1
_TRAINING_SHARE = 0.6  # of a part's progress bar; the rest is judging
_MAX_EFFORT = 1000  # about eight hours for each part; more is taken for a mistake


@dataclass(frozen=True)
class Comparison:
    """How one part did on the held-out instances, with the same seeds before and after training.

    Attributes:
        part: its name.
        trained_on, held_out: the numbers of instances.
        before, after: the mean objectives, over the runs that were feasible both times.
        change_percent: the mean paired difference, in which each instance counts alike. Negative
            is better.
        kept: whether the whole interval is below 0. If not, the model keeps what it had.
        wins, ties, losses: the instances on which the trained part was better, equal and worse.
        low_percent, high_percent: the difference's 95% confidence interval, or NaN with fewer
            than three held-out instances.
        time_ratio: the median of a run's time after over its time before. It decides nothing.
    """

    part: str
    trained_on: int
    held_out: int
    before: float
    after: float
    change_percent: float
    kept: bool
    wins: int
    ties: int
    losses: int
    low_percent: float
    high_percent: float
    time_ratio: float = field(compare=False)

    @property
    def paired(self) -> Paired:
        """The same figures in the form that a benchmark's report shows."""
        interval = self.low_percent, self.high_percent
        return Paired(self.wins, self.ties, self.losses, self.change_percent, *interval)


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
    solve_effort: float = USUAL_SOLVE_EFFORT,
    time_limit: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, float], object] | bool | None = None,
) -> Tuning:
    """Train a model further on some tours, fleets or constraint models.

    Half of them are kept out of training, and a part is kept only if it clearly gains on those.
    That takes at least four instances, of which three are then kept out.

    Args:
        instances: problems, paths or catalogue names. By default, generated ones.
        parts: which to train. By default all that the instances suit.
        model: the `Model` or file to start from. By default the shipped one.
        effort: scales the work, which is about half a minute for each part.
        solve_effort: the `effort` of the runs of `auto` that are to improve.
        time_limit: their seconds, in place of that effort.
        seed: without a time limit, the same seed gives the same model.
        workers: local processes; 0 is this one. By default one for each core.
        scheduler: the address of a Dask scheduler, to use instead of local processes.
        progress: called with a part's name and the share of its work that is done; or
            whether to show a bar, by default only on a terminal or in a notebook.

    Returns:
        The new model, and how each part did before and after.

    Raises:
        InputError: if an argument is invalid, an instance is of another kind, or fewer than two
            different instances suit a part named in `parts` (by default, suit any part).
    """
    names, base = _part_names(parts), as_model(model)
    seed = whole_number("seed", seed)
    for name, value in ("effort", effort), ("solve_effort", solve_effort):
        if positive_number(name, value) > _MAX_EFFORT:
            raise InputError(f"{name} must be at most {_MAX_EFFORT:,}, not {value}")
    limit = None if time_limit is None else positive_number("time_limit", time_limit)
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
        if not pool and parts is None and own != []:  # The part is for another kind of problem.
            continue
        suited = [pool[i] for i in generator.permutation(len(pool)) if course.suits(pool[i])]
        if len(suited) >= 2:
            suited_to[name] = suited
        else:
            skipped[name] = f"needs 2 or more different instances with {course.needs}"
    if not suited_to or (skipped and parts is not None):
        raise InputError("; ".join(f"the part {name} {why}" for name, why in skipped.items()))

    if model is None and any(COURSES[name].kind is TSP for name in suited_to):
        base = Model(settings={"tour-search": {}})  # This solves just as no model does.
    comparisons = []
    bar = ProgressBar(False if callable(progress) else progress)

    def report(number: int, name: str, done: float) -> None:
        bar.show((number + done) / len(suited_to), f"training {name}, {done:.0%}")
        if callable(progress):
            progress(name, done)

    with Workers(workers, scheduler) as runner, bar:
        for number, (name, problems) in enumerate(suited_to.items()):
            tell = partial(report, number, name)
            context = TrainingContext(runner, seed, effort, base, tell, solve_effort, limit)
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
            cause = "only tour problems, fleets and constraint models can be tuned for, not "
            raise InputError(cause + type(problem).__name__, source if named else None)
        same = problem.with_ends() if isinstance(problem, TSP) else problem
        problems[same.fingerprint() or digest(same)] = problem
    return list(problems.values())


def _train_and_judge(
    name: str, problems: Sequence[Problem], context: TrainingContext
) -> tuple[Model, Comparison]:
    """Train one part. Returns the better of the old and the new model, and their comparison."""
    course, base = COURSES[name], as_model(context.base)
    count = min(len(problems) // 2, math.ceil(_MAX_HELD_OUT * context.effort))
    if len(problems) > FEWEST_INSTANCES:
        count = max(count, FEWEST_INSTANCES)
    held_out, training = problems[:count], problems[count:]
    trained = base.updated(course.train(training, context.between(0, _TRAINING_SHARE)))
    judging = context.between(_TRAINING_SHARE, 1)
    (before, after), change, time_ratio = _judge(course, held_out, (base, trained), judging)
    kept = change.verdict == "better"
    figures = change.wins, change.ties, change.losses, change.low, change.high, time_ratio
    comparison = Comparison(name, len(training), count, before, after, change.mean, kept, *figures)
    return trained if kept else base, comparison


def _judge(
    course: Course,
    problems: Sequence[Problem],
    models: tuple[Model, Model],
    context: TrainingContext,
) -> tuple[list[float], Paired, float]:
    """Solve each problem with both models.

    Returns their mean objectives, their paired difference, and the second's time over the first's.
    """
    work = 2 * sum(context.work_of(course.cost, problem, course.method) for problem in problems)
    seeds = math.ceil(context.effort * min(costs.USUAL_JUDGING / work, _MAX_SEEDS))
    instances = np.repeat(np.arange(len(problems)), seeds).tolist()
    # Each pair has a seed of its own, and runs back to back, so that load slows both alike.
    trials = [
        context.trial(problems[instance], model, seed, course.method)
        for seed, instance in enumerate(instances)
        for model in models
    ]
    found, seconds = (column.reshape(-1, 2).T for column in context.outcomes(trials))
    signs = np.where([problems[instance].maximize for instance in instances], -1, 1)
    objectives = (signs * found)[:, np.isfinite(found).all(axis=0)]
    means = objectives.mean(axis=1).tolist() if objectives.size else [math.nan] * 2
    return means, paired(found[0], found[1], instances), float(np.median(seconds[1] / seconds[0]))
