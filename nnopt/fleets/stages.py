"""The stages in which networks work on a routing problem. Each function runs at most one."""

from nnopt.fleets.encoders.rings import FleetRingEncoding
from nnopt.fleets.network.schedule import FleetRingSettings, grow_rings
from nnopt.jobs.job import Job
from nnopt.problems.base import Solution
from nnopt.problems.routing.problem import Routing
from nnopt.runtime.run import StopReason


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
