"""The runs of a sweep: instances x time limits x seeds x solvers."""

import inspect
import itertools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from nnopt.bench.entrants import (
    Finished,
    Polished,
    Timed,
    arguments_of,
    is_method,
    label_of,
    solution_of,
)
from nnopt.bench.identity import digest, package_digest, short_hash, solver_digest
from nnopt.bench.machine import machine
from nnopt.bench.suites import Case, by_label, labelled, listed
from nnopt.bench.trial import Trial, checked_seconds
from nnopt.errors import InputError, positive_number, whole_number
from nnopt.formats.catalogue import entry_of
from nnopt.formats.solutions import read_solution
from nnopt.pipeline.methods import find_method
from nnopt.pipeline.solve import solve
from nnopt.problems.base import Problem
from nnopt.tuning.model import as_model

MAX_RUNS = 2_000_000  # in one sweep, all of whose rows are held in memory
_HUNG_AFTER_LIMITS = 10  # time limits; a solver that merely overruns keeps its result
_HUNG_EXTRA_SECONDS = 300  # on top of those, which leaves room to compile
_TYPICAL_RUN_SIZE = 1000  # a run this large without a limit moves the progress bar like 1 s
_LEAST_RUN_WEIGHT = 0.02  # in the same seconds, so that tiny runs move the bar too


@dataclass(frozen=True)
class PlannedRun:
    """One run. Calling it, in any process, returns its measured columns."""

    heading: dict[str, Any]  # the columns that say which run it is
    trial: Trial | InputError  # an error says why the run cannot be made
    timeout: float | None

    def __call__(self) -> dict[str, Any]:
        assert isinstance(self.trial, Trial)
        return self.trial.run_warm() | machine()

    @property
    def weight(self) -> float:
        """A guess at the run's seconds, for the progress bar."""
        size = self.heading.get("size", 0)
        return self.heading["time_limit"] or _LEAST_RUN_WEIGHT + size / _TYPICAL_RUN_SIZE


@dataclass(frozen=True)
class Sweep:
    """The checked arguments of `run_benchmark`, with instances and solvers by their labels."""

    cases: dict[str, Case]
    solvers: dict[str, Any]
    seeds: list[int]
    time_limits: list[float | None]
    threads: int
    shuffle: bool
    timeout: float | None

    @property
    def has_function(self) -> bool:
        """Whether any solver is the user's own function."""
        return any(callable(_unpolished(solver)) for solver in self.solvers.values())

    def runs(self, keyed: bool) -> Iterator[PlannedRun]:
        """Yield every run. If `keyed`, each has a `key` that only an identical run shares."""
        solver_hashes = {
            label: solver_digest(label, solver)
            for label, solver in self.solvers.items()
            if keyed and not isinstance(_unpolished(solver), Finished)
        }
        for name, case in self.cases.items():
            for run in self._runs_on(name, case.problem):
                if keyed and isinstance(run.trial, Trial):
                    # Finished solutions are hashed by instance, once their files have been read.
                    solver = solver_hashes.get(run.heading["solver"]) or digest(run.trial.solver)
                    identity = run.heading, case.content, solver, package_digest()
                    run.heading["key"] = short_hash(ascii(identity).encode())
                yield run

    def _runs_on(self, name: str, problem: Problem | InputError) -> Iterator[PlannedRun]:
        about: dict[str, Any] = {"instance": name}
        if isinstance(problem, Problem):
            entry_of(problem)  # The problem keeps its fingerprint, which saves each run the time.
            about |= {"size": problem.size, "maximize": problem.maximize}
        solvers = {label: _for_instance(one, name, problem) for label, one in self.solvers.items()}
        for limit, seed, label in itertools.product(self.time_limits, self.seeds, solvers):
            solver = solvers[label]
            if isinstance(self.solvers[label], Finished):  # It has one result for each instance.
                if (limit, seed) != (self.time_limits[0], self.seeds[0]):
                    continue
                limit = None
            own = solver if isinstance(solver, Mapping) else {}
            limit, threads = own.get("time_limit", limit), own.get("threads", self.threads)
            heading = about | {"solver": label, "time_limit": limit, "seed": seed}
            heading |= {"threads": threads, "shuffle": self.shuffle}
            if isinstance(solver, InputError):
                yield PlannedRun(heading, solver, None)
                continue
            assert isinstance(problem, Problem)
            trial = Trial(problem, solver, seed, limit, threads, self.shuffle)
            yield PlannedRun(heading, trial, self.timeout or hung_after(limit))


def hung_after(time_limit: float | None) -> float | None:
    """Return the seconds after which a job with this limit counts as hung."""
    return _HUNG_AFTER_LIMITS * time_limit + _HUNG_EXTRA_SECONDS if time_limit else None


def plan_sweep(
    cases: dict[str, Case],
    solvers: Any,
    seeds: Any,
    time_limits: Any,
    threads: int,
    shuffle: bool,
    timeout: float | None,
) -> Sweep:
    """Return the sweep, or raise `InputError` for what would fail in every run."""
    seeds = seeds if isinstance(seeds, range) else listed(seeds)
    limits = [
        None if t is None else positive_number("a time limit", t) for t in listed(time_limits)
    ]
    entered = {label: _checked(one, cases) for label, one in labelled(solvers, label_of).items()}
    count = len(cases) * len(entered) * len(seeds[: MAX_RUNS + 1]) * len(limits)
    if not 0 < count <= MAX_RUNS:
        raise InputError(
            f"instances x solvers x seeds x time limits must make from 1 to {MAX_RUNS:,} runs"
        )
    return Sweep(
        cases,
        entered,
        list(dict.fromkeys(whole_number("a seed", seed) for seed in seeds)),
        list(dict.fromkeys(limits)),
        whole_number("threads", threads, 1),
        bool(shuffle),
        None if timeout is None else positive_number("timeout", timeout),
    )


def _unpolished(solver: Any) -> Any:
    return solver.solver if isinstance(solver, Polished) else solver


def _checked(solver: Any, cases: Mapping[str, Case]) -> Any:
    """Return a solver in its standard form, in which a method is a dict of `solve`'s arguments."""
    if isinstance(solver, Polished):
        if positive_number("share", solver.share) > 1:
            raise InputError(f"share must be at most 1, not {solver.share}")
        inner = _checked(solver.solver, cases)
        return inner | {"polish": True} if is_method(inner) else replace(solver, solver=inner)
    if isinstance(solver, Finished):
        solutions = by_label(solver.solutions, list(cases), "solutions")
        return Finished(solutions, by_label(solver.seconds, list(cases), "times"))
    if not is_method(solver):
        return solver
    arguments = arguments_of(solver)
    if unknown := set(arguments) - set(inspect.signature(solve).parameters):
        raise InputError(f"solve has no argument {unknown.pop()!r}")
    positive_number("effort", arguments.get("effort", 1))
    if arguments.get("model") is not None:  # Workers then need no access to its file.
        arguments["model"] = as_model(arguments["model"])
    refusal = None
    for case in cases.values():
        if isinstance(case.problem, Problem):
            try:
                find_method(case.problem, arguments["method"])
                return arguments
            except InputError as error:
                refusal = error
    if refusal:
        raise refusal
    return arguments


def _for_instance(solver: Any, name: str, problem: Problem | InputError) -> Any:
    """Return the solver as one instance's trials take it, or the error that rules them out."""
    if isinstance(problem, InputError):
        return problem
    finished = _unpolished(solver)
    if not isinstance(finished, Finished):
        return solver
    if name not in finished.solutions or name not in finished.seconds:
        return InputError("no solution and time were given for this instance")
    try:
        answer = finished.solutions[name]
        is_path = isinstance(answer, str | os.PathLike)
        solution = read_solution(problem, answer) if is_path else solution_of(problem, answer)
        timed = Timed(solution, checked_seconds(finished.seconds[name]))
    except InputError as error:
        return error
    return replace(solver, solver=timed) if isinstance(solver, Polished) else timed
