"""The methods for fleets."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from nnopt.pipeline import fleet_networks
from nnopt.pipeline.job import Job
from nnopt.polish.routes.nearness import NEIGHBOURS, nearest_stops
from nnopt.polish.routes.savings import savings
from nnopt.polish.routes.search import RouteSearch
from nnopt.polish.routes.task import Plan, Task
from nnopt.problems.base import Solution
from nnopt.problems.routing.amounts import padded
from nnopt.problems.routing.problem import Routing
from nnopt.runtime import costs
from nnopt.runtime.run import StopReason
from nnopt.solvers.fleet_rings import FleetRingSettings

_RING_EPOCHS = 30
_RING_SHARE = 0.1  # Of a time limit, at most, if the search follows.


@dataclass(frozen=True)
class AutoRoutes:
    """Settings of the method `auto` for fleets.

    Args:
        start: what makes the first plan: "ring", "savings" or "insertion".
    """

    start: str = "ring"


def task_of(problem: Routing) -> Task:
    """Return a problem in the form that the route search takes."""
    loads, fleet = problem.loads, problem.fleet
    limits = "capacity", "latest_start", "latest", "max_duration"
    ready, due = problem.time_windows.T
    return Task(
        metric=problem.metric,
        symmetric=problem.places.symmetric and (problem.metric is problem.places.metric),
        durations=None if problem.durations is problem.metric else problem.durations.data,
        speed=problem.speed,
        stops=problem.stops,
        fleet=fleet._replace(**{name: padded(getattr(fleet, name)) for name in limits}),
        demands=loads.preload,
        carried=loads.change + loads.preload,
        timed=problem.timed,
        time_windows=np.column_stack([ready, padded(due)]),
        service_times=problem.service_times,
        precedences=problem.precedences,
        group=problem.group,
        prizes=np.where(problem.required, np.inf, problem.prizes),
        longest=problem.goal == "longest",
    )


def plan_of(problem: Routing, solution: Solution) -> Plan:
    """Return a solution as a plan."""
    routes = problem.routes(solution)
    return Plan([np.array(route) for route in routes], problem.types(routes.vehicles).tolist())


def solution_of(problem: Routing, plan: Plan) -> Solution:
    """Return a plan as a solution."""
    return problem.solution_of(plan.routes, types=plan.kinds)


def solve_auto(job: Job, settings: AutoRoutes) -> StopReason:
    """Rings or another first plan, its repair, and the search."""
    task = task_of(_routing(job))
    start = None
    if job.initial is None and settings.start == "ring" and len(task.stops):
        quick = FleetRingSettings(epochs=_RING_EPOCHS / max(job.run.budget.effort, 1))
        start, _ = fleet_networks.rings(job, quick, _RING_SHARE)
    _search(job, _repair(job, task, job.initial if start is None else start, settings.start))
    return "budget"


def solve_ring(job: Job, settings: FleetRingSettings) -> StopReason:
    """The rings, a repair if their plan breaks a rule, and the search if a polish is asked for."""
    task = task_of(_routing(job))
    start, reason = job.initial, "stable"
    if len(task.stops):
        start, reason = fleet_networks.rings(job, settings, _RING_SHARE if job.polish else 0.8)
    if job.polish or start is None or job.problem.violations(start):
        search = _repair(job, task, start, "insertion")
        if job.polish:
            _search(job, search)
            return "budget"
    return cast(StopReason, reason)


def _routing(job: Job) -> Routing:
    assert isinstance(job.problem, Routing)
    return job.problem


def _repair(job: Job, task: Task, start: Solution | None, otherwise: str) -> RouteSearch:
    """Mend a solution or, without one, build a plan. Return a search that goes on from there."""
    problem = _routing(job)
    with job.stage("repair", kind="classical") as stage:
        neighbours = nearest_stops(task, NEIGHBOURS, job.run)
        search = RouteSearch(task, neighbours, job.run)
        if start is not None:
            search.start_from(plan_of(problem, start))
        elif otherwise == "savings" and _savings_suit(task):
            search.start_from(savings(task, neighbours))
        else:
            search.start_from(Plan([], []))
        stage.solution = solution_of(problem, search.best)
    return search


def _search(job: Job, search: RouteSearch) -> None:
    problem = _routing(job)
    size = len(problem.stops)
    with job.stage("search", kind="classical") as stage:
        keep, usual = costs.route_checking(size), costs.usual_routes(size)
        search.anneal(job.run.budget.share(keep=keep, usual=usual))
        stage.solution = solution_of(problem, search.best)


def _savings_suit(task: Task) -> bool:
    """Whether the problem has little but the one capacity that savings heed."""
    other_rules = task.timed or task.longest or len(task.precedences)
    return len(task.fleet.start) == 1 and not other_rules
