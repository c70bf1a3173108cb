"""A dimod sampler that stands in for D-Wave's simulated annealer."""

import time
from collections.abc import Callable
from typing import Any

import dimod
import numpy as np

from nnopt.encoders.quadratic import encode_ising, encode_qubo
from nnopt.errors import InputError, whole_number
from nnopt.interop.dimod import from_bqm, from_cqm
from nnopt.interop.distinct import good_solutions
from nnopt.learners.checks import floats
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.weights import finite_floats
from nnopt.problems.qubo import QUBO
from nnopt.runtime.arrays import Floats
from nnopt.runtime.run import Run
from nnopt.runtime.threads import blas_threads
from nnopt.solvers.annealing.noise import exponential_noise, logistic_noise
from nnopt.solvers.annealing.sampling import default_temperatures, sample

_SCHEDULES = ("linear", "geometric", "custom")
_NOISES = {"metropolis": exponential_noise, "gibbs": logistic_noise}
_ANSWERS = 10  # distinct ones that a search returns, unless num_reads says otherwise
_STAGES = 128  # a longer linear or geometric schedule becomes a staircase of this many steps


class SimulatedAnnealingSampler(dimod.Sampler, dimod.Initialized):
    """Stands in for `dwave.samplers.SimulatedAnnealingSampler`, with `threads` and `time_limit`.

    Each row is an independent run of sweeps, and rows run side by side in vector lanes.
    `sample_cqm` takes constrained models.
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        names = "beta_range num_reads num_sweeps num_sweeps_per_beta seed interrupt_function"
        names += " beta_schedule initial_states initial_states_generator threads time_limit"
        names += " randomize_order proposal_acceptance_criteria"
        return {name: [] for name in names.split()} | {"beta_schedule_type": [*self.properties]}

    @property
    def properties(self) -> dict[str, Any]:
        return {"beta_schedule_options": _SCHEDULES}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        beta_range: Any = None,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        num_sweeps_per_beta: int = 1,
        beta_schedule_type: str = "geometric",
        seed: int | None = None,
        interrupt_function: Callable[[], object] | None = None,
        beta_schedule: Any = None,
        initial_states: Any = None,
        initial_states_generator: Any = "random",
        randomize_order: bool = False,
        proposal_acceptance_criteria: str = "Metropolis",
        threads: int | None = None,
        time_limit: float | None = None,
        **unknown: Any,
    ) -> dimod.SampleSet:
        """`num_reads` rows, by default one, each after `num_sweeps` sweeps, by default 1,000.

        Without `beta_range` or `beta_schedule`, the temperatures come from the model.

        With `time_limit`, in seconds, and no sweeps, betas or initial states, the model is searched
        as in `sample_cqm`. With any of those, the rows that are finished in time come back.
        """
        self.remove_unknown_kwargs(**unknown)
        started = time.perf_counter_ns()
        noise = _NOISES.get(str(proposal_acceptance_criteria).lower())
        if noise is None:
            raise InputError("proposal_acceptance_criteria must be 'Metropolis' or 'Gibbs'")
        if interrupt_function is not None and not callable(interrupt_function):
            raise InputError(f"interrupt_function must be a function, not {interrupt_function!r}")
        run = Run(time_limit, seed=seed, threads=threads)
        betas, sweeps = _stages(beta_schedule_type, beta_schedule, num_sweeps, num_sweeps_per_beta)
        by_hand = beta_range, num_sweeps, beta_schedule, initial_states, interrupt_function
        if time_limit is not None and bqm.num_variables and all(v is None for v in by_hand):
            found = good_solutions(from_bqm(bqm), _answers(num_reads), run, time_limit)
            return dimod.SampleSet.from_samples_bqm((found, list(bqm.variables)), bqm)
        given = self.parse_initial_states(
            bqm, initial_states, initial_states_generator, num_reads, run.seed % 2**32
        ).initial_states
        labels = list(bqm.variables)
        values = given.record.sample[:, [given.variables.index(label) for label in labels]]
        off = min(bqm.vartype.value)
        if not np.isin(values, (off, 1)).all():
            raise InputError(f"initial_states must hold only {off} and 1")
        if not labels:
            return dimod.SampleSet.from_samples_bqm((values, labels), bqm)

        problem = from_bqm(bqm)
        net = (encode_qubo(problem) if isinstance(problem, QUBO) else encode_ising(problem)).network
        with blas_threads(run.threads), np.errstate(divide="ignore"):
            if beta_schedule is None:
                betas = _betas(net, run, beta_range, beta_schedule_type, len(betas))
            starts = np.ascontiguousarray(values > 0, dtype=np.int8)
            prepared = time.perf_counter_ns()
            rule = noise, bool(randomize_order)
            states = sample(net, run, starts, 1 / betas, sweeps, interrupt_function, *rule)
        sampled = time.perf_counter_ns()
        info = {"beta_schedule_type": beta_schedule_type, "beta_range": beta_range}
        if beta_range is None and len(betas):
            info["beta_range"] = betas[[0, -1]].tolist()
        rows = np.where(states, np.int8(1), np.int8(off))
        samples = dimod.SampleSet.from_samples_bqm((rows, labels), bqm, info=info)
        samples.info["timing"] = {
            "preprocessing_ns": prepared - started,
            "sampling_ns": sampled - prepared,
            "postprocessing_ns": time.perf_counter_ns() - sampled,
        }
        return samples

    def sample_cqm(
        self,
        cqm: dimod.ConstrainedQuadraticModel,
        time_limit: float | None = None,
        num_reads: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        **unknown: Any,
    ) -> dimod.SampleSet:
        """Search a constrained model, and return distinct good answers, best first.

        Args:
            cqm: A model with binary, spin and bounded integer variables.
            time_limit: Seconds. Without one, the search does a fixed amount of work.
            num_reads: The most rows to return, by default 10.
            seed: Repeats a search without a time limit.
            threads: By default, every core.

        Returns:
            Feasible rows, with dimod's `is_feasible` and `is_satisfied`. If none is found, the one
            row breaks as few constraints as the search could manage.

        Raises:
            InputError: The model has a real variable, or an integer that cannot be bounded.
        """
        self.remove_unknown_kwargs(**unknown)
        if not isinstance(cqm, dimod.ConstrainedQuadraticModel):
            raise InputError(f"sample_cqm takes a CQM, not {type(cqm).__name__}")
        run, count = Run(time_limit, seed=seed, threads=threads), _answers(num_reads)
        if not cqm.variables:
            return dimod.SampleSet.from_samples_cqm([], cqm)
        model = from_cqm(cqm)
        found = model.samples(good_solutions(model, count, run, time_limit))
        return dimod.SampleSet.from_samples_cqm((found, list(model.labels)), cqm)


def _answers(num_reads: int | None) -> int:
    return _ANSWERS if num_reads is None else whole_number("num_reads", num_reads, 1)


def _stages(kind: str, schedule: Any, sweeps: int | None, per_beta: int) -> tuple[Floats, Any]:
    """The betas of a custom schedule, or else as many zeros; and the sweeps at each."""
    whole_number("num_sweeps_per_beta", per_beta, 1)
    if kind not in _SCHEDULES:
        raise InputError(f"beta_schedule_type must be one of {', '.join(_SCHEDULES)}, not {kind!r}")
    if (kind == "custom") != (schedule is not None):
        raise InputError("beta_schedule and beta_schedule_type='custom' must be given together")
    if schedule is not None:
        betas = floats("beta_schedule", schedule).astype(float)  # an infinite one is a quench
        if betas.ndim != 1 or not (betas >= 0).all():
            raise InputError("beta_schedule must be a list of numbers, none below 0")
        if sweeps not in (None, len(betas) * per_beta):
            raise InputError("num_sweeps must be len(beta_schedule) * num_sweeps_per_beta, or None")
        return betas, np.full(len(betas), per_beta)
    count, rest = divmod(1000 if sweeps is None else whole_number("num_sweeps", sweeps), per_beta)
    if rest:
        raise InputError("num_sweeps must be a multiple of num_sweeps_per_beta")
    ends = np.rint(np.linspace(0, count, min(count, _STAGES) + 1)).astype(np.int64)
    return np.zeros(len(ends) - 1), np.diff(ends) * per_beta


def _betas(net: HopfieldNet, run: Run, beta_range: Any, kind: str, stages: int) -> Floats:
    if beta_range is None:
        betas = 1 / default_temperatures(net, run, stages)
        return np.linspace(betas[0], betas[-1], stages) if kind == "linear" and stages else betas
    ends = finite_floats("beta_range", beta_range)
    if ends.shape != (2,) or (ends < 0).any() or (kind == "geometric" and not ends.all()):
        raise InputError("beta_range must be two numbers above 0; a linear schedule allows 0")
    # Spaced from the far end, so that a single sweep is at the last beta.
    return (np.geomspace if kind == "geometric" else np.linspace)(ends[1], ends[0], stages)[::-1]
