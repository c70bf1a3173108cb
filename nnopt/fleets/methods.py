"""The methods for fleets."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from nnopt.errors import InputError
from nnopt.fleets import costs
from nnopt.fleets import stages as fleet_networks
from nnopt.fleets.exact import best_plan, is_tiny
from nnopt.fleets.network.schedule import FleetRingSettings
from nnopt.fleets.recombination import recombine
from nnopt.fleets.search.nearness import NEIGHBOURS, nearest_stops
from nnopt.fleets.search.savings import savings
from nnopt.fleets.search.schedule import Temper
from nnopt.fleets.search.search import RouteSearch
from nnopt.fleets.search.task import Plan, Task
from nnopt.fleets.stages import encode_rings, routing_problem
from nnopt.jobs.exact import exact_stage
from nnopt.jobs.job import Job
from nnopt.jobs.method import Kind, Method
from nnopt.jobs.proofs import Proofs
from nnopt.jobs.result import Result
from nnopt.problems.base import Solution, Violation
from nnopt.problems.routing.amounts import padded
from nnopt.problems.routing.problem import Routing
from nnopt.problems.routing.violations import UNSERVED, shortage
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import StopReason

Start = Literal["ring", "savings", "insertion"]

_RING_EPOCHS = 100
_ROUGH_RING_EPOCHS = 3  # Where the rings do not feel what makes the problem hard.
_FEWEST_RING_EPOCHS = 15  # With fewer, the rings' plan is far worse than that of savings.
_ANY_START_STOPS = 500  # Up to here, the search soon mends even such a plan.
_RING_SHARE = 0.1  # Of the work, at most, if the search follows.
_LONE_RING_SHARE = 0.8  # The rest is for a repair.
_RECOMBINING_SHARE = 0.1  # Of the search's work.
_COMPLETING_WORKS = 1, 2, 4  # Usual searches, for each try of a repair that no search follows.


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


def task_of(problem: Routing) -> Task:
    """Return a problem in the form that the route search takes."""
    loads, fleet = problem.loads, problem.fleet
    limits = "capacity", "latest_start", "latest", "max_duration"
    ready, due = problem.time_windows.T
    return Task(
        metric=problem.metric,
        symmetric=problem.symmetric,
        guessed_metric=problem.guessed_metric,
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


def _search_plan(problem: Routing, solution: Solution) -> Plan:
    """Return a solution in the form that the route search takes."""
    routes = problem.routes(solution)
    return Plan([np.array(route) for route in routes], problem.types(routes.vehicles).tolist())


def solution_of(problem: Routing, plan: Plan) -> Solution:
    """Return a plan as a solution."""
    return problem.solution_of(plan.routes, types=plan.kinds)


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
    """Rings or another first plan, its repair, the search, and a recombination of its routes."""
    problem = routing_problem(job)
    task, start = task_of(problem), job.initial
    if start is None and settings.start == "ring" and (rings := _starting_rings(job, task)):
        start, _ = fleet_networks.rings(job, rings, _RING_SHARE)
    _improve(job, task, start, settings)
    return "infeasible" if task.overbooked and not job.feasible else "budget"


def solve_ring(job: Job, settings: FleetRingSettings) -> StopReason:
    """The rings, a repair if their plan breaks a rule, and the search if a polish is asked for."""
    task, start = task_of(routing_problem(job)), job.initial
    reason: StopReason = "stable"
    if len(task.stops):
        share = _RING_SHARE if job.polish else _LONE_RING_SHARE
        start, reason = fleet_networks.rings(job, settings, share)
    if job.polish:
        _improve(job, task, start, AutoRoutes(recombine=False))
        return "budget"
    if start is None or job.problem.violations(start):
        _repair(job, task, start, AutoRoutes(), pooling=False, is_last=True)
    return reason


def _starting_rings(job: Job, task: Task) -> FleetRingSettings | None:
    """Return a schedule that fits the rings' share of a run, or None if no useful one does."""
    size = len(task.stops)
    affordable = _RING_SHARE * _search_budget(job).left / costs.fleet_epoch(size)
    if size == 0 or (affordable < _FEWEST_RING_EPOCHS and size > _ANY_START_STOPS):
        return None
    epochs = _ROUGH_RING_EPOCHS if len(task.precedences) else _RING_EPOCHS
    # The effort is in the share already, and the schedule would count it again.
    return FleetRingSettings(max(min(epochs, affordable), 1) / job.run.budget.effort)


def _search_budget(job: Job, searches: int = 1) -> Budget:
    size = len(routing_problem(job).stops)
    usual = searches * costs.usual_routes(size)
    return job.run.budget.share(keep=costs.route_checking(size), usual=usual)


def _improve(job: Job, task: Task, start: Solution | None, settings: AutoRoutes) -> None:
    """Repair a start, search from there, and recombine the routes if the settings say so."""
    problem, pooling = routing_problem(job), settings.recombine
    if pooling is None:
        pooling = _search_budget(job).left >= costs.recombination(len(task.stops))
    pooling = pooling and not task.longest and task.fleet.available.sum() > 1
    search = _repair(job, task, start, settings, pooling)
    with job.stage("search", kind="classical") as stage:
        budget = _search_budget(job)
        temper = Temper(**job.model.settings_of("routes"))
        search.anneal(budget.share(1 - _RECOMBINING_SHARE * pooling), temper)
        stage.solution = solution_of(problem, search.best)
    if pooling and job.feasible and budget.left and len(task.stops):
        with job.stage("recombination", kind="classical") as stage:
            stage.solution = recombine(problem, job.best, search.pool(), job.run, budget.share())


def _repair(
    job: Job,
    task: Task,
    start: Solution | None,
    settings: AutoRoutes,
    pooling: bool,
    is_last: bool = False,
) -> RouteSearch:
    """Mend a solution or, without one, build a plan. Return a search that goes on from there."""
    problem, run = routing_problem(job), job.run
    with job.stage("repair", kind="classical") as stage:
        nearest = nearest_stops(task, NEIGHBOURS, run)
        search = RouteSearch(task, nearest, run, pooling)
        if start is not None:
            search.start_from(_search_plan(problem, start))
        elif settings.start != "insertion" and _savings_suit(task):
            search.start_from(savings(task, nearest))
        else:
            search.start_from(Plan([], []))
        if is_last and task.forbids:  # Insertion alone never enters a chain of one-way streets.
            budget = _search_budget(job, sum(_COMPLETING_WORKS))
            for turn, work in enumerate(_COMPLETING_WORKS):
                search.complete(budget.share(work / sum(_COMPLETING_WORKS[turn:])))
        stage.solution = solution_of(problem, search.best)
    return search


def _savings_suit(task: Task) -> bool:
    """Whether the problem has little but the one capacity that savings heed."""
    other_rules = task.timed or task.longest or len(task.precedences)
    return len(task.fleet.start) == 1 and not other_rules


KINDS = (
    Kind(
        Routing,
        [
            Method("auto", AutoRoutes, encode_rings, solve_auto),
            Method("ring", FleetRingSettings, encode_rings, solve_ring),
        ],
        Proofs(Routing, has_tiny_proof, partial(exact_stage, best_plan)),
        has_polish=True,
        solvable_part=possible_part,
        concluded=concluded,
    ),
)
