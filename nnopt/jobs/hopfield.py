"""The methods and stages that run a `HopfieldNet`, for any problem that has an encoder."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import NDArray

from nnopt.encoders.hopfield import HopfieldEncoding
from nnopt.jobs.job import Job
from nnopt.jobs.method import Method
from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.problems.base import Solution
from nnopt.runtime.run import Run, StopReason
from nnopt.runtime.threads import blas_threads
from nnopt.solvers.annealing.anneal import Annealing
from nnopt.solvers.annealing.cooling import HopfieldAnnealing
from nnopt.solvers.discrete import HopfieldDiscrete, descend, settle
from nnopt.solvers.tank import HopfieldTank, relax

Encoder = Callable[[Any], HopfieldEncoding]
# Takes a net, a run, settings and a state to start from or None. Returns the final bits, or
# activations from 0 to 1, and why it ended.
Dynamics = Callable[[HopfieldNet, Run, Any, Any], tuple[NDArray[Any], StopReason]]
# Runs a net's stages, given the job, the encoding and the settings. Returns why they ended.
Stages = Callable[[Job, HopfieldEncoding, Any], StopReason]

# Shares of the budget. Crossover may reach a target long before the net does, so it is tried early.
_PAUSES_FOR_A_TARGET = 1 / 512, 1 / 64, 1 / 8


def encoded_method(name: str, encoder: Encoder, stages: Stages, settings: type) -> Method:
    """Return the method that encodes a problem, and runs these stages on the net."""
    solve = partial(_encode_and_run, encoder, stages)
    return Method(name, settings, lambda problem, _: encoder(problem), solve)


def hopfield_method(name: str, encoder: Encoder, dynamics: Dynamics, settings: type) -> Method:
    """Return the method that runs these dynamics, in a stage of its own name."""

    def stages(job: Job, encoding: HopfieldEncoding, chosen: Any) -> StopReason:
        return run_network(job, encoding, name, dynamics, chosen)

    return encoded_method(name, encoder, stages, settings)


def hopfield_methods(encoder: Encoder) -> list[Method]:
    """Return the methods that suit any `HopfieldNet`."""
    return [
        encoded_method("auto", encoder, run_annealing, HopfieldAnnealing),
        encoded_method("hopfield", encoder, run_annealing, HopfieldAnnealing),
        *textbook_methods(encoder),
    ]


def textbook_methods(encoder: Encoder) -> list[Method]:
    """Return the methods that run Hopfield and Tank's equation, and Hopfield's own update."""
    return [
        hopfield_method("hopfield-tank", encoder, relax, HopfieldTank),
        hopfield_method("hopfield-discrete", encoder, settle, HopfieldDiscrete),
    ]


def run_network(
    job: Job, encoding: HopfieldEncoding, name: str, dynamics: Dynamics, settings: Any
) -> StopReason:
    """Run the dynamics as the stage `name`. Then descend and repair, each only if it is needed."""
    net, run = encoding.network, job.run
    with blas_threads(run.threads):
        with job.stage(name, kind="network", objective_of=encoding.objective_of) as stage:
            outcome, reason = dynamics(net, run, settings, _start(job, encoding))
            state = net.as_state(outcome > 0.5)
            stage.solution = encoding.read_out(state)
        if outcome.dtype.kind == "f":  # Rounded activations need not be a stable state.
            with job.stage("descent", kind="network") as stage:
                stage.solution = encoding.read_out(descend(net, state, run, run.generator()))
    _repair_if_needed(job, encoding, stage.solution, outcome)
    return reason


def run_annealing(
    job: Job,
    encoding: HopfieldEncoding,
    settings: HopfieldAnnealing,
    fraction: float = 1.0,
    patience: float = 1.0,
) -> StopReason:
    """Anneal the net, with the classical steps that suit it. The last two arguments are those of
    `Annealing`."""
    net, run = encoding.network, job.run
    open_stage = partial(job.stage, objective_of=encoding.objective_of)
    pauses = () if job.target is None else _PAUSES_FOR_A_TARGET
    with blas_threads(run.threads):
        annealing = Annealing(net, run, settings, _start(job, encoding), fraction, patience)
        while True:
            if annealing.may_select:
                with open_stage("population-annealing", kind="classical") as stage:
                    stage.solution = encoding.read_out(state := annealing.select())
            else:
                with open_stage("hopfield", kind="network") as stage:
                    stage.solution = encoding.read_out(state := annealing.cool(pauses))
            if annealing.may_cross_over and not run.should_stop():
                with open_stage("crossover", kind="classical") as stage:
                    stage.solution = encoding.read_out(state := annealing.cross_over())
            if annealing.reason or run.should_stop():
                break
    _repair_if_needed(job, encoding, stage.solution, state)
    return annealing.reason or "time_limit"


def _encode_and_run(encoder: Encoder, stages: Stages, job: Job, settings: Any) -> StopReason:
    with job.stage("encode", kind="classical"):
        encoding = encoder(job.problem)
    return stages(job, encoding, settings)


def _start(job: Job, encoding: HopfieldEncoding) -> State | None:
    if job.initial is None:
        return None
    return encoding.network.as_state(encoding.write_in(job.initial))


def _repair_if_needed(
    job: Job, encoding: HopfieldEncoding, solution: Solution | None, activations: NDArray[Any]
) -> None:
    if encoding.repair and (solution is None or job.problem.violations(solution)):
        with job.stage("repair", kind="classical") as stage:
            stage.solution = encoding.repair(activations)
