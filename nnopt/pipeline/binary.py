"""The Hopfield methods, for any problem that an encoder turns into a `HopfieldNet`."""

import contextlib
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from nnopt.encoders.constrained import encode_model
from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.encoders.multiflop import encode_multiflop
from nnopt.encoders.quadratic import encode_ising, encode_maxcut, encode_qubo
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import SparseWeights
from nnopt.pipeline.job import Job
from nnopt.pipeline.methods import Method, register
from nnopt.problems.base import Problem
from nnopt.problems.constrained import ConstraintModel
from nnopt.problems.ising import Ising
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.multiflop import MultiFlop
from nnopt.problems.qubo import QUBO
from nnopt.runtime.run import Run, StopReason
from nnopt.solvers.annealing.anneal import anneal
from nnopt.solvers.annealing.cooling import HopfieldAnnealing
from nnopt.solvers.arrays import blas_threads
from nnopt.solvers.bifurcation import Bifurcation, bifurcate
from nnopt.solvers.discrete import HopfieldDiscrete, descend, settle
from nnopt.solvers.tank import HopfieldTank, relax

Encoder = Callable[[Any], HopfieldEncoding]
# (net, run, settings, start or None) -> the bits or activations at the end, and why it ended
Dynamics = Callable[[HopfieldNet, Run, Any, Any], tuple[NDArray[Any], StopReason]]


def register_hopfield(problem_type: type[Problem], encoder: Encoder) -> None:
    """Offer `auto`, `hopfield`, `hopfield-tank` and `hopfield-discrete` for a kind of problem."""
    register(
        problem_type,
        hopfield_method("auto", encoder, anneal, HopfieldAnnealing),
        hopfield_method("hopfield", encoder, anneal, HopfieldAnnealing),
        hopfield_method("hopfield-tank", encoder, relax, HopfieldTank),
        hopfield_method("hopfield-discrete", encoder, settle, HopfieldDiscrete),
    )


def hopfield_method(name: str, encoder: Encoder, dynamics: Dynamics, settings: type) -> Method:
    """The method that encodes a problem, runs some dynamics on the net, and reads it out."""

    def solve(job: Job, chosen: Any) -> StopReason:
        job.begin("encode")
        encoding = encoder(job.problem)
        job.finish()
        stage = "hopfield" if name == "auto" else name
        return run_network(job, encoding, stage, dynamics, chosen)

    return Method(name, settings, lambda problem, _: encoder(problem), solve)


def run_network(
    job: Job, encoding: HopfieldEncoding, stage: str, dynamics: Dynamics, settings: Any
) -> StopReason:
    """The stage of the dynamics; then `descent` if it left activations; then `repair` if needed."""
    net, run = encoding.network, job.run
    start = None if job.initial is None else net.as_state(encoding.write_in(job.initial))
    without_blas = isinstance(net.weights, SparseWeights) and dynamics in (anneal, settle)
    with contextlib.nullcontext() if without_blas else blas_threads(run.threads):
        job.begin(stage, encoding.objective_of)
        outcome, reason = dynamics(net, run, settings, start)
        state = net.as_state(outcome > 0.5)
        job.finish(solution := encoding.read_out(state))
        if outcome.dtype.kind == "f":
            job.begin("descent")
            state = descend(net, state, run, run.generator())
            job.finish(solution := encoding.read_out(state))
    if encoding.repair is not None and (solution is None or job.problem.violations(solution)):
        job.begin("repair")
        job.finish(encoding.repair(outcome))
    return reason


_UNCONSTRAINED: dict[type[Problem], Encoder] = {
    QUBO: encode_qubo,
    Ising: encode_ising,
    MaxCut: encode_maxcut,
}
for _kind, _encoder in _UNCONSTRAINED.items():
    register_hopfield(_kind, _encoder)
    register(_kind, hopfield_method("hopfield-bifurcation", _encoder, bifurcate, Bifurcation))
register_hopfield(MultiFlop, encode_multiflop)
register_hopfield(ConstraintModel, encode_model)
