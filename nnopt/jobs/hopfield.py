"""The methods and stages that run a `HopfieldNet`, for any problem that has an encoder."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import NDArray

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.jobs.job import Job
from nnopt.jobs.method import Method
from nnopt.networks.hopfield import HopfieldNet
from nnopt.runtime.run import Run, StopReason
from nnopt.runtime.threads import blas_threads
from nnopt.solvers.annealing.anneal import anneal
from nnopt.solvers.annealing.cooling import HopfieldAnnealing
from nnopt.solvers.discrete import HopfieldDiscrete, descend, settle
from nnopt.solvers.tank import HopfieldTank, relax

Encoder = Callable[[Any], HopfieldEncoding]
# Takes a net, a run, settings and a state to start from or None. Returns the final bits, or
# activations from 0 to 1, and why it ended.
Dynamics = Callable[[HopfieldNet, Run, Any, Any], tuple[NDArray[Any], StopReason]]


def hopfield_method(name: str, encoder: Encoder, dynamics: Dynamics, settings: type) -> Method:
    """Return the method that encodes a problem, and runs these dynamics on the net."""
    solve = partial(solve_hopfield, encoder, "hopfield" if name == "auto" else name, dynamics)
    return Method(name, settings, lambda problem, _: encoder(problem), solve)


def hopfield_methods(encoder: Encoder) -> list[Method]:
    """Return the methods that suit any `HopfieldNet`."""
    return [
        hopfield_method("auto", encoder, anneal, HopfieldAnnealing),
        hopfield_method("hopfield", encoder, anneal, HopfieldAnnealing),
        *textbook_methods(encoder),
    ]


def textbook_methods(encoder: Encoder) -> list[Method]:
    """Return the methods that run Hopfield and Tank's equation, and Hopfield's own update."""
    return [
        hopfield_method("hopfield-tank", encoder, relax, HopfieldTank),
        hopfield_method("hopfield-discrete", encoder, settle, HopfieldDiscrete),
    ]


def solve_hopfield(
    encoder: Encoder, name: str, dynamics: Dynamics, job: Job, settings: Any
) -> StopReason:
    """Encode the problem, and run the net."""
    with job.stage("encode", kind="classical"):
        encoding = encoder(job.problem)
    return run_network(job, encoding, name, dynamics, settings)


def run_network(
    job: Job, encoding: HopfieldEncoding, name: str, dynamics: Dynamics, settings: Any
) -> StopReason:
    """Run the dynamics as the stage `name`. Then descend and repair, each only if it is needed."""
    net, run = encoding.network, job.run
    start = None if job.initial is None else net.as_state(encoding.write_in(job.initial))
    with blas_threads(run.threads):
        with job.stage(name, kind="network", objective_of=encoding.objective_of) as stage:
            outcome, reason = dynamics(net, run, settings, start)
            state = net.as_state(outcome > 0.5)
            stage.solution = encoding.read_out(state)
        if outcome.dtype.kind == "f":  # Rounded activations need not be a stable state.
            with job.stage("descent", kind="network") as stage:
                stage.solution = encoding.read_out(descend(net, state, run, run.generator()))
    if encoding.repair and (stage.solution is None or job.problem.violations(stage.solution)):
        with job.stage("repair", kind="classical") as stage:
            stage.solution = encoding.repair(outcome)
    return reason
