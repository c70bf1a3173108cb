"""The methods for fleets."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from nnopt.errors import InputError
from nnopt.fleets import costs, stages
from nnopt.fleets.exact import best_plan, is_tiny
from nnopt.fleets.network.schedule import FleetRingSettings
from nnopt.fleets.search.task import Task, task_of
from nnopt.jobs.exact import exact_stage
from nnopt.jobs.job import Job
from nnopt.jobs.method import Kind, Method
from nnopt.jobs.proofs import Proofs
from nnopt.jobs.result import Result
from nnopt.problems.base import Solution, Violation
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.violations import UNSERVED, shortage
from nnopt.runtime.run import StopReason

Start = Literal["ring", "savings", "insertion"]

_FEWEST_RING_EPOCHS = 15  # With fewer, the search of a large plan ends better from savings.
_ANY_START_STOPS = 500  # Up to here, the search soon mends even such a plan.
_RING_SHARE = 0.1  # Of the work, at most, if the search follows.
_LONE_RING_SHARE = 0.8  # Of a time limit, if none does.
_RECOMBINING_SHARE = 0.1  # Of the search's work.


@dataclass(frozen=True)
class AutoRoutes:
    """Settings of the method `auto` for fleets. `AutoRoutes("savings")` runs no network.

    Args:
        start: what makes the first plan: "ring", "savings" or "insertion". Savings stand in for
            rings on a large problem with too little time, and insertion for savings unless the
            vehicles are alike and only capacities limit them.
        recombine: whether to end by seeking the cheapest plan among the routes that the search has
            met. By default long runs on small problems do. The objective "longest" never does.

    Raises:
        InputError: if a setting has none of these values.
    """

    start: Start = "ring"
    recombine: bool | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name, allowed in ("start", get_args(Start)), ("recombine", (True, False, None)):
            if (value := getattr(self, name)) not in allowed:
                listed = ", ".join(map(repr, allowed))
                raise InputError(f"{name} must be one of {listed}, not {value!r}")


def possible_part(problem: Routing, start: Solution | None) -> tuple[Routing, Solution | None]:
    """Return a problem and a start without the impossible stops, which no method sees."""
    if start is not None:
        start = start[~np.isin(start, list(problem.impossible))]
    return problem.without_impossible(), start


def concluded(problem: Routing, result: Result) -> Result:
    """Return the result of a problem's `possible_part` as that of the whole.

    If stops are left out and nothing proves that they must be, their violation says so.
    """
    is_open = not result.feasible and result.stop_reason != "infeasible"
    violations = problem.violations(result.solution) if problem.impossible else result.violations
    if is_open and violations[0].name == UNSERVED and not shortage(problem):
        others = "all the others" if problem.impossible else "them"
        detail = f"{violations[0].detail}; no plan that serves {others} was found"
        violations = [Violation(UNSERVED, detail), *violations[1:]]
    result = replace(result, violations=tuple(violations))
    if not problem.impossible:
        return result
    return replace(
        result,
        feasible=False,
        stop_reason="infeasible",
        bound=None,
        stages=tuple(replace(s, feasible=False) if s.feasible else s for s in result.stages),
    )


def has_tiny_proof(problem: Routing) -> bool:
    """Return whether `solve_tiny` is quick. A subclass may judge plans otherwise, and has none."""
    return type(problem) is Routing and is_tiny(problem)


def solve_auto(job: Job, settings: AutoRoutes) -> StopReason:
    """`ring`, `repair`, `search`, and in a long run `recombination`."""
    task, start = task_of(stages.routing_problem(job)), job.initial
    work = stages.search_budget(job).left
    if start is None and settings.start == "ring" and (epochs := _ring_epochs(task, work)):
        # The effort is in the work already, and the schedule would count it again.
        schedule = FleetRingSettings(epochs / job.run.budget.effort)
        rings = stages.ring(job, schedule, _RING_SHARE)
        start = rings.decode(rings.network)
    recombines = settings.recombine
    if recombines is None:
        recombines = work >= costs.recombination(len(task.stops))
    recombines = recombines and not task.longest and task.fleet.available.sum() > 1
    search = stages.repair(job, task, start, settings.start != "insertion", pooling=recombines)
    budget = stages.search_budget(job)
    stages.anneal(job, search, budget.share(1 - _RECOMBINING_SHARE) if recombines else budget)
    if recombines and job.feasible and budget.left and len(task.stops):
        stages.recombination(job, search, budget.share())
    return "infeasible" if task.overbooked and not job.feasible else "budget"


def solve_ring(job: Job, settings: FleetRingSettings) -> StopReason:
    """`ring`, `relocation`, `repair` if a rule is broken, and `search` for a polish.

    Repairing times undoes much of the rings' plan, so by default a short search follows that.
    """
    task, start = task_of(stages.routing_problem(job)), job.initial
    reason: StopReason = "stable"
    if len(task.stops):
        rings = stages.ring(job, settings, _RING_SHARE if job.polish else _LONE_RING_SHARE)
        reason = stages.relocation(job, rings)
        start = rings.decode(rings.network)
    if job.polish:
        stages.anneal(job, stages.repair(job, task, start), stages.search_budget(job))
        return "budget"
    if start is None or job.problem.violations(start):
        search = stages.repair(job, task, start, is_last=True)
        if task.timed and job.polish is None:
            work = costs.short_routes(len(task.stops)) * job.run.budget.effort
            stages.anneal(job, search, stages.search_budget(job).share(most=work))
    return reason


def _ring_epochs(task: Task, work: float) -> float:
    """Return the epochs that fit the rings' share of this work, or 0 if too few do."""
    size = len(task.stops)
    affordable = _RING_SHARE * work / costs.fleet_epoch(size)
    if size == 0 or (affordable < _FEWEST_RING_EPOCHS and size > _ANY_START_STOPS):
        return 0
    return max(min(FleetRingSettings.epochs, affordable), 1)


KINDS = (
    Kind(
        Routing,
        [
            Method("auto", AutoRoutes, stages.encode_rings, solve_auto),
            Method("ring", FleetRingSettings, stages.encode_rings, solve_ring),
        ],
        Proofs(Routing, has_tiny_proof, partial(exact_stage, best_plan)),
        has_polish=True,
        solvable_part=possible_part,
        concluded=concluded,
    ),
)
