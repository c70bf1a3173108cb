"""The stages of a net with a neuron for each item at each place, for tours and assignments."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.position import encode_tour
from nnopt.encoders.qap import encode_qap
from nnopt.errors import InputError, NotApplicable, positive_number
from nnopt.pipeline.job import Job, OpenStage
from nnopt.problems.base import Problem
from nnopt.problems.tsp import TSP
from nnopt.runtime.run import StopReason
from nnopt.runtime.threads import blas_threads
from nnopt.solvers.discrete import HopfieldDiscrete, settle
from nnopt.solvers.permutation.softassign import PositionTank, anneals
from nnopt.tuning.tunables import POSITION
from nnopt.tuning.tuner import proposals

_MOST_ITEMS = 1000  # They make a million neurons.
_MOST_OF_THE_TIME = 0.95  # The rest is for repair.
_FEWEST_FOR_THREADS = 300  # Items. Smaller products lose more by waking threads than they gain.
_QAP_DEFAULTS = {"hot": 0.8, "cold": 0.03, "self_coupling": 0.5, "penalty": 0, "reach": 0}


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


def check_size(problem: Problem) -> None:
    """Refuse a problem whose position net would be too large."""
    if problem.size > _MOST_ITEMS:
        items, advice = "facilities", ""
        if isinstance(problem, TSP):
            items, advice = "cities", '; use "hopfield", which has a neuron for each edge'
        raise NotApplicable(
            f"the position encoding has n^2 neurons and takes at most {_MOST_ITEMS:,} {items}, "
            f"not {problem.size:,}{advice}"
        )


def encode_by_position(problem: Any, settings: object) -> HopfieldEncoding:
    """Return the position net of a tour or an assignment."""
    penalty = settings.penalty if isinstance(settings, PositionDiscrete) else 1.0
    return (encode_tour if isinstance(problem, TSP) else encode_qap)(problem, penalty)


def position_net(
    job: Job, settings: PositionTank | PositionDiscrete, share: float
) -> PositionOutcome:
    """Run the stage `encode`, and then the net's. Continuous neurons get `share` of the time."""
    with job.stage("encode", kind="classical"):
        encoding = encode_by_position(job.problem, settings)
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
            activations = _best_anneal(job, stage, encoding, settings, start, share)
            reason = run.budget.ending
        stage.solution = encoding.read_out(net.as_state(activations > 0.5))
        stage.details["settled"] = stage.solution is not None
    return PositionOutcome(encoding, activations, stage.solution is not None, reason)


def _best_anneal(
    job: Job,
    stage: OpenStage,
    encoding: HopfieldEncoding,
    settings: PositionTank,
    start: Any,
    share: float,
) -> NDArray[Any]:
    """Return the activations of the best of several anneals, and note its settings in `stage`.

    A feasible end beats an infeasible one, and one that settled beats one that needs repair.
    """
    problem, run, share = job.problem, job.run, min(share, _MOST_OF_THE_TIME)
    best = best_rank = None
    for grid, used in anneals(encoding.network, run, _tank_settings(job, settings), start, share):
        activations = grid.ravel()
        unsettled = encoding.read_out((activations > 0.5).view(np.int8)) is None
        solution = encoding.decode(activations)
        rank = bool(problem.violations(solution)), unsettled, problem.objective(solution)
        if best_rank is None or rank < best_rank:
            best, best_rank, stage.details["settings"] = activations, rank, used
        if not any(rank[:2]):
            run.report(best_rank[2])
    assert best is not None
    return best


def _tank_settings(job: Job, settings: PositionTank) -> Iterator[PositionTank]:
    """Return settings for one anneal after another, with each None filled in."""
    given = {name: v for name in POSITION.knobs if (v := getattr(settings, name)) is not None}
    values: Iterator[Any] = itertools.repeat(_QAP_DEFAULTS | given)
    if isinstance(job.problem, TSP) and len(given) < len(POSITION.knobs):
        values = proposals(POSITION, job.problem, job.model, given)
    return (replace(settings, **chosen) for chosen in values)
