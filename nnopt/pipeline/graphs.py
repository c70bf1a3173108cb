"""The methods for independent set, clique and colouring."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.vertices import encode_coloring, from_zero
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.inhibition import first_fit
from nnopt.pipeline.hopfield import Dynamics, run_network
from nnopt.pipeline.job import Job
from nnopt.polish.cliques import HopfieldExchange, find_independent_set
from nnopt.polish.colourings import fewest_colours
from nnopt.problems.vertices import Coloring
from nnopt.runtime import costs
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.tank import HopfieldTank, relax

_LEAST_ROUND = 6  # The work of a round over that of its encoding, at least.


def in_time(
    net: HopfieldNet, run: Run, settings: HopfieldExchange, start: Any
) -> tuple[NDArray[Any], StopReason]:
    if run.budget.left < costs.ANNEALING_A_VERTEX * net.size:
        return relax(net, run, HopfieldTank(), start)
    return find_independent_set(net, run, settings, start)


def colour_by_exchange(job: Job, _: HopfieldExchange) -> StopReason:
    assert isinstance(job.problem, Coloring)
    graph = job.problem.adjacency
    with job.stage("greedy", kind="classical") as stage:
        stage.solution = first_fit(graph)
    with job.stage("hopfield", kind="classical") as stage:
        stage.solution, reason = fewest_colours(graph, job.run, from_zero(job.best))
    return reason


def colour_in_rounds(name: str, dynamics: Dynamics, job: Job, settings: Any) -> StopReason:
    """Run the net anew with a colour less, for as long as that succeeds."""
    problem, budget, colours = job.problem, job.run.budget, None
    assert isinstance(problem, Coloring)
    while True:
        with job.stage("encode", kind="classical"):
            encoding, work = budget.spend(0, encode_coloring, problem, colours)
        if colours is None:
            budget.keep_back(2 * work)  # Repair and the check are each a pass like the encoding.
        reason = run_network(job, encoding, name, dynamics, settings)
        used = len(np.unique(job.best))
        if used > encoding.network.size // problem.size or used <= 2 or job.run.should_stop():
            return reason
        if budget.left < _LEAST_ROUND * work:
            return "time_limit"
        colours = used - 1


def encode_colours(problem: Coloring, settings: object) -> HopfieldEncoding:
    return encode_coloring(problem)
