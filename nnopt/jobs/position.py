"""The stages of a net with a neuron for each item at each place, for tours and assignments."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.errors import InputError, NotApplicable, positive_number
from nnopt.jobs.job import Job, OpenStage
from nnopt.problems.base import Problem
from nnopt.runtime.run import StopReason
from nnopt.runtime.threads import blas_threads
from nnopt.solvers.discrete import HopfieldDiscrete, settle
from nnopt.solvers.permutation.softassign import PositionTank, anneals

_MOST_ITEMS = 1000  # They make a million neurons.
_MOST_SHARE = 0.95  # Of the time. The rest is for repair.
_FEWEST_FOR_THREADS = 300  # Items. Smaller products lose more by waking threads than they gain.
_KNOBS = "hot", "cold", "self_coupling", "penalty", "reach"


@dataclass(frozen=True)
class PositionDiscrete:
    """Settings of `hopfield-discrete` for tours and QAP.

    Args:
        penalty: the strength of the 1-flops. From 1 up, every stable state is a permutation.
            Weaker ones give better solutions, or none.

    Raises:
        InputError: `penalty` is not from 1e-6 to 1e6.
    """

    penalty: float = 1.0

    def __post_init__(self) -> None:
        if not 1e-6 <= positive_number("penalty", self.penalty) <= 1e6:
            raise InputError(f"penalty must be from 1e-6 to 1e6, not {self.penalty}")


class PositionOutcome(NamedTuple):
    """Where a position net came to rest."""

    encoding: HopfieldEncoding
    activations: NDArray[Any]
    settled: bool  # Whether the activations above 0.5 are a permutation.
    reason: StopReason


@dataclass(frozen=True)
class ByPosition:
    """What differs between the position nets of tours and of assignments.

    Attributes:
        encoder: takes the problem and the penalty of its 1-flops.
        items: what messages call the things that are placed.
        knobs: takes the job and the values that the user gave for continuous neurons. Yields all
            the values, for one anneal after another.
        advice: what to use for a problem that is too large.
    """

    encoder: Callable[[Any, float], HopfieldEncoding]
    items: str
    knobs: Callable[[Job, dict[str, float]], Iterator[dict[str, Any]]]
    advice: str = ""

    def check(self, problem: Problem) -> None:
        """Refuse a problem whose position net would be too large."""
        if problem.size > _MOST_ITEMS:
            raise NotApplicable(
                f"the position encoding has n^2 neurons and takes at most {_MOST_ITEMS:,} "
                f"{self.items}, not {problem.size:,}{self.advice}"
            )

    def encode(self, problem: Problem, settings: object) -> HopfieldEncoding:
        """Return the position net."""
        penalty = settings.penalty if isinstance(settings, PositionDiscrete) else 1.0
        return self.encoder(problem, penalty)


def position_net(
    job: Job, form: ByPosition, settings: PositionTank | PositionDiscrete, share: float
) -> PositionOutcome:
    """Run the stage `encode`, and then the net's. Continuous neurons get `share` of the time."""
    with job.stage("encode", kind="classical"):
        encoding = form.encode(job.problem, settings)
    net, run = encoding.network, job.run
    start = None if job.initial is None else encoding.write_in(job.initial)
    name = "hopfield-tank" if isinstance(settings, PositionTank) else "hopfield-discrete"
    threads = run.threads if job.problem.size >= _FEWEST_FOR_THREADS else 1
    activations: NDArray[Any]
    with job.stage(name, kind="network") as stage, blas_threads(threads):
        if isinstance(settings, PositionDiscrete):
            activations, reason = settle(net, run, HopfieldDiscrete(), start)
        elif job.problem.size < 2 or run.should_stop():
            activations, reason = net.resting_activity(), "stable"
        else:
            schedules = _tank_settings(job, form, settings)
            activations = _best_anneal(job, stage, encoding, schedules, start, share)
            reason = run.budget.ending
        stage.solution = encoding.read_out(net.as_state(activations > 0.5))
        stage.details["settled"] = stage.solution is not None
    return PositionOutcome(encoding, activations, stage.solution is not None, reason)


def _best_anneal(
    job: Job,
    stage: OpenStage,
    encoding: HopfieldEncoding,
    schedules: Iterator[PositionTank],
    start: Any,
    share: float,
) -> NDArray[Any]:
    """Return the activations of the best of several anneals, and note its settings in `stage`.

    The anneals share no state. A feasible end beats an infeasible one, and one that settled beats
    one that needs repair.
    """
    problem, run, share = job.problem, job.run, min(share, _MOST_SHARE)
    best = best_rank = None
    for grid, used in anneals(encoding.network, run, schedules, start, share):
        activations = grid.ravel()
        unsettled = encoding.read_out((activations > 0.5).view(np.int8)) is None
        solution = encoding.decode(activations)
        infeasible = bool(problem.violations(solution))
        rank = infeasible, unsettled, problem.objective(solution)
        if best_rank is None or rank < best_rank:
            best, best_rank, stage.details["settings"] = activations, rank, used
        if not (infeasible or unsettled):
            run.report(best_rank[2])
    assert best is not None
    return best


def _tank_settings(job: Job, form: ByPosition, settings: PositionTank) -> Iterator[PositionTank]:
    """Return settings for one anneal after another, with each None filled in."""
    given = {name: value for name in _KNOBS if (value := getattr(settings, name)) is not None}
    values = itertools.repeat(given) if len(given) == len(_KNOBS) else form.knobs(job, given)
    return (replace(settings, **chosen) for chosen in values)
