"""The methods for independent set, clique and colouring."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnopt.encoders.vertices import (
    encode_clique,
    encode_coloring,
    encode_independent_set,
    from_zero,
)
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.inhibition import first_fit
from nnopt.pipeline.binary import Dynamics, hopfield_method, register_hopfield, run_network
from nnopt.pipeline.job import Job
from nnopt.pipeline.methods import Method, register
from nnopt.polish.cliques import HopfieldExchange, find_clique, find_independent_set
from nnopt.polish.colourings import fewest_colours
from nnopt.problems.vertices import Clique, Coloring, IndependentSet
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.discrete import HopfieldDiscrete, settle
from nnopt.solvers.tank import HopfieldTank, relax

_Solve = Callable[[Job, Any], StopReason]

_LEAST_TO_ANNEAL = 1.5e-5  # seconds a vertex; in less time, continuous neurons find larger sets
_LEAST_ROUND = 6  # times the encoding's seconds, to set a colour net up, descend and repair


def _independent_set_in_time(
    net: HopfieldNet, run: Run, settings: HopfieldExchange, start: Any
) -> tuple[NDArray[Any], StopReason]:
    if run.remaining < _LEAST_TO_ANNEAL * net.size:
        return relax(net, run, HopfieldTank(), start)
    return find_independent_set(net, run, settings, start)


def _colour_by_exchange(job: Job, _: HopfieldExchange) -> StopReason:
    assert isinstance(job.problem, Coloring)
    graph = job.problem.adjacency
    job.begin("greedy")
    job.finish(first_fit(graph))
    assert job.best is not None
    job.begin("hopfield")
    colours, reason = fewest_colours(graph, job.run, from_zero(job.best))
    job.finish(colours)
    return reason


def _colour_in_rounds(stage: str, dynamics: Dynamics, job: Job, settings: Any) -> StopReason:
    """Run the net anew with a colour less, for as long as that succeeds."""
    problem, colours = job.problem, None
    assert isinstance(problem, Coloring)
    while True:
        job.begin("encode")
        started = job.run.elapsed
        encoding = encode_coloring(problem, colours)
        seconds = job.run.elapsed - started
        if colours is None:
            job.run.reserve(2 * seconds)  # to repair and check: each a pass as the greedy one was
        job.finish()
        reason = run_network(job, encoding, stage, dynamics, settings)
        assert job.best is not None
        used = len(np.unique(job.best))
        if used > encoding.network.size // problem.size or used <= 2 or job.run.should_stop():
            return reason
        if job.run.remaining < _LEAST_ROUND * seconds:
            return "time_limit"
        colours = used - 1


def _colouring_method(name: str, settings: type, solve: _Solve) -> Method:
    return Method(name, settings, lambda problem, _: encode_coloring(problem), solve)


register_hopfield(IndependentSet, encode_independent_set)
register_hopfield(Clique, encode_clique)
for _name in ("auto", "hopfield"):
    register(Clique, hopfield_method(_name, encode_clique, find_clique, HopfieldExchange))
    register(
        IndependentSet,
        hopfield_method(_name, encode_independent_set, _independent_set_in_time, HopfieldExchange),
    )
    register(Coloring, _colouring_method(_name, HopfieldExchange, _colour_by_exchange))
for _name, _dynamics, _settings in (
    ("hopfield-tank", relax, HopfieldTank),
    ("hopfield-discrete", settle, HopfieldDiscrete),
):
    _solve = functools.partial(_colour_in_rounds, _name, _dynamics)
    register(Coloring, _colouring_method(_name, _settings, _solve))
