"""The stages that run a `HopfieldNet`, for any problem that an encoder turns into one."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.networks.hopfield import HopfieldNet
from nnopt.pipeline.job import Job
from nnopt.runtime.run import Run, StopReason
from nnopt.runtime.threads import blas_threads
from nnopt.solvers.discrete import descend

Encoder = Callable[[Any], HopfieldEncoding]
# Takes a net, a run, settings and a state to start from or None. Returns the final bits, or
# activations from 0 to 1, and why it ended.
Dynamics = Callable[[HopfieldNet, Run, Any, Any], tuple[NDArray[Any], StopReason]]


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
