"""The stages of the methods for fleets, in the order in which they run."""

from nnopt.fleets import costs
from nnopt.fleets.encoders.rings import FleetRingEncoding
from nnopt.fleets.network.schedule import FleetRingSettings, grow_rings, relocate
from nnopt.fleets.recombination import recombine
from nnopt.fleets.search.nearness import NEIGHBOURS, nearest_stops
from nnopt.fleets.search.savings import savings, savings_suit
from nnopt.fleets.search.schedule import Temper
from nnopt.fleets.search.search import RouteSearch
from nnopt.fleets.search.task import Plan, Task, search_plan, solution_of
from nnopt.jobs.job import Job
from nnopt.problems.base import Solution
from nnopt.problems.routing.problem import Routing
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import StopReason

_RELOCATING_SHARE = 0.5  # Of the time that the rings leave. The rest is for a repair.
_COMPLETING_WORKS = 1, 2, 4  # Usual searches, for each try of a repair that no search follows.


def routing_problem(job: Job) -> Routing:
    assert isinstance(job.problem, Routing)
    return job.problem


def encode_rings(problem: Routing, _: object) -> FleetRingEncoding:
    """Return the rings of a problem, which no setting changes."""
    return FleetRingEncoding(problem.without_impossible())


def search_budget(job: Job, searches: int = 1) -> Budget:
    """Return the rest of a time limit or, without one, the work of so many usual searches."""
    size = len(routing_problem(job).stops)
    usual = searches * costs.usual_routes(size)
    return job.run.budget.share(keep=costs.route_checking(size), usual=usual)


def ring(job: Job, settings: FleetRingSettings, share: float) -> FleetRingEncoding:
    """Train the rings in at most `share` of the time."""
    with job.stage("ring", kind="network") as stage:
        budget = job.run.budget.share(share)
        encoding = FleetRingEncoding(routing_problem(job))
        grow_rings(encoding.network, job.run, settings, budget)
        stage.solution = encoding.decode(encoding.network)
    return encoding


def relocation(job: Job, encoding: FleetRingEncoding) -> StopReason:
    """Move single stops of trained rings to their cheapest places."""
    with job.stage("relocation", kind="classical") as stage:
        budget = job.run.budget.share(_RELOCATING_SHARE)
        stable = relocate(encoding.network, job.run, budget)
        stage.solution = encoding.decode(encoding.network)
    return "stable" if stable else budget.ending


def repair(
    job: Job,
    task: Task,
    start: Solution | None,
    by_savings: bool = True,
    pooling: bool = False,
    is_last: bool = False,
) -> RouteSearch:
    """Mend a solution or, without one, build a plan. Return a search that goes on from there.

    Args:
        by_savings: whether to build it by savings where those suit, instead of by insertion.
        pooling: whether the search gathers routes for `recombination`.
        is_last: whether no full search follows, so that this stage must serve every stop.
    """
    problem, run = routing_problem(job), job.run
    with job.stage("repair", kind="classical") as stage:
        nearest = nearest_stops(task, NEIGHBOURS, run)
        search = RouteSearch(task, nearest, run, pooling)
        if start is not None:
            search.start_from(search_plan(problem, start))
        elif by_savings and savings_suit(task):
            search.start_from(savings(task, nearest))
        else:
            search.start_from(Plan([], []))
        if is_last and task.forbids:  # Insertion alone never enters a chain of one-way streets.
            budget = search_budget(job, sum(_COMPLETING_WORKS))
            for turn, work in enumerate(_COMPLETING_WORKS):
                search.complete(budget.share(work / sum(_COMPLETING_WORKS[turn:])))
        stage.solution = solution_of(problem, search.best)
    return search


def anneal(job: Job, search: RouteSearch, budget: Budget) -> None:
    """Improve the search's plan."""
    with job.stage("search", kind="classical") as stage:
        search.anneal(budget.share(), Temper(**job.model.settings_of("routes")))
        stage.solution = solution_of(routing_problem(job), search.best)


def recombination(job: Job, search: RouteSearch, budget: Budget) -> None:
    """Seek a cheaper plan among the routes that the search has met."""
    with job.stage("recombination", kind="classical") as stage:
        stage.solution = recombine(routing_problem(job), job.best, search.pool(), job.run, budget)
