"""The stages in which networks work on a routing problem. Each function runs at most one."""

from nnopt.fleets.encoders.recombination import encode_routes
from nnopt.fleets.encoders.rings import FleetRingEncoding
from nnopt.fleets.network.schedule import FleetRingSettings, grow_rings
from nnopt.fleets.search.pool import RoutePool
from nnopt.jobs.job import Job
from nnopt.models.network.net import StepNet
from nnopt.models.search.search import StepSearch
from nnopt.problems.base import Solution
from nnopt.problems.routing.problem import Routing
from nnopt.runtime.budget import Budget
from nnopt.runtime.run import StopReason

_ROUNDING = 1e-9  # Relative. The pool adds up a route's legs in another order than the evaluator.


def routing_problem(job: Job) -> Routing:
    assert isinstance(job.problem, Routing)
    return job.problem


def encode_rings(problem: Routing, _: object) -> FleetRingEncoding:
    """Return the rings of a problem, which no setting changes."""
    return FleetRingEncoding(problem.without_impossible())


def rings(job: Job, settings: FleetRingSettings, share: float) -> tuple[Solution, StopReason]:
    """Grow the rings in at most `share` of the time. Return their plan, and why they ended."""
    problem, run = routing_problem(job), job.run
    with job.stage("ring", kind="network") as stage:
        budget = run.budget.share(share)
        encoding = FleetRingEncoding(problem)
        stable = grow_rings(encoding.network, run, settings, budget)
        stage.solution = encoding.decode(encoding.network)
    return stage.solution, "stable" if stable else budget.ending


def recombine(job: Job, pool: RoutePool, budget: Budget) -> None:
    """Let a Hopfield net choose among the routes of the pool and of the best plan, its start.

    The stage has a solution only if the net finds a cheaper one.
    """
    with job.stage("hopfield", kind="network") as stage:
        routes = pool.stops, pool.starts, pool.costs, pool.kinds
        encoding = encode_routes(routing_problem(job), job.best, *routes)
        net, stage.objective_of = encoding.network, encoding.objective_of
        start = net.as_state(encoding.write_in(job.best)).astype(int)
        search = StepSearch(StepNet.of(net), job.run, work=budget.left, start=start)
        before = search.best.cost
        search.advance(budget)
        stage.details["neurons"] = net.size
        if search.best.cost < before - _ROUNDING * abs(before):
            stage.solution = encoding.read_out(net.as_state(search.best.state))
