"""The runs of a sweep: instances x time limits x seeds x solvers."""

import inspect
import itertools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from nnopt.bench.entrants import Finished, Polished, Timed, arguments_of, is_method, label_of
from nnopt.bench.identity import digest
from nnopt.bench.machine import machine
from nnopt.bench.suites import Case, by_label, labelled, listed
from nnopt.bench.trial import Trial, duration
from nnopt.errors import InputError, positive_number, whole_number
from nnopt.formats.catalogue import entry_of
from nnopt.formats.solutions import read_solution
from nnopt.pipeline.methods import find_method
from nnopt.pipeline.solve import solve
from nnopt.problems.base import Problem
from nnopt.tuning.model import as_model

MAX_RUNS = 2_000_000
_PATIENCE_FACTOR, _PATIENCE_SECONDS = 10, 300  # the latter leaves room to compile


@dataclass(frozen=True)
class Planned:
    """One run. Calling it, in any process, gives its measured columns."""

    heading: dict[str, Any]  # the columns that say which run it is
    trial: Trial | InputError  # or why it cannot be made
    timeout: float | None

    def __call__(self) -> dict[str, Any]:
        assert isinstance(self.trial, Trial)
        return self.trial.run_warm() | machine()

    @property
    def weight(self) -> float:
        """A guess at its seconds."""
        return self.heading["time_limit"] or 0.02 + self.heading.get("size", 0) / 1000


@dataclass(frozen=True)
class Sweep:
    cases: dict[str, Case]
    solvers: dict[str, Any]
    seeds: list[int]
    time_limits: list[float | None]
    threads: int
    shuffle: bool
    timeout: float | None

    def runs(self, keyed: bool) -> Iterator[Planned]:
        """With `keyed`, each has a key that only a run with the same settings shares."""
        code = {
            label: keyed and digest(solver)
            for label, solver in self.solvers.items()
            if not isinstance(_inner(solver), Finished)
        }
        for name, case in self.cases.items():
            problem = case.problem
            about: dict[str, Any] = {"instance": name}
            if isinstance(problem, Problem):
                entry_of(problem)  # hashes it once, and not in every run
                about |= {"size": problem.size, "maximize": problem.maximize}
            data = keyed and digest(problem)
            entered = {label: _for(solver, name, problem) for label, solver in self.solvers.items()}
            for limit, seed, label in itertools.product(self.time_limits, self.seeds, entered):
                solver = entered[label]
                if isinstance(self.solvers[label], Finished):  # it has one result, whatever we vary
                    if (limit, seed) != (self.time_limits[0], self.seeds[0]):
                        continue
                    limit = None
                own = solver if isinstance(solver, Mapping) else {}
                limit, threads = own.get("time_limit", limit), own.get("threads", self.threads)
                heading = about | {"solver": label, "time_limit": limit, "seed": seed}
                heading |= {"threads": threads, "shuffle": self.shuffle}
                if keyed:
                    settings = data, code.get(label) or digest(solver), machine()["nnopt"]
                    heading["key"] = digest(repr((heading, settings)))
                if not isinstance(solver, InputError):
                    assert isinstance(problem, Problem)
                    solver = Trial(problem, solver, seed, limit, threads, self.shuffle)
                patience = limit and _PATIENCE_FACTOR * limit + _PATIENCE_SECONDS
                yield Planned(heading, solver, self.timeout or patience)


def plan_sweep(
    cases: dict[str, Case],
    solvers: Any,
    seeds: Any,
    time_limits: Any,
    threads: int,
    shuffle: bool,
    timeout: float | None,
) -> Sweep:
    """Refuse what would fail in every run."""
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


def has_function(sweep: Sweep) -> bool:
    return any(callable(_inner(solver)) for solver in sweep.solvers.values())


def _inner(solver: Any) -> Any:
    return solver.solver if isinstance(solver, Polished) else solver


def _checked(solver: Any, cases: Mapping[str, Case]) -> Any:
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
    if arguments.get("model") is not None:  # workers need not see its file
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


def _for(solver: Any, name: str, problem: Problem | InputError) -> Any:
    """The solver as one instance's trials take it, or why there can be none."""
    if isinstance(problem, InputError):
        return problem
    finished = _inner(solver)
    if not isinstance(finished, Finished):
        return solver
    if name not in finished.solutions or name not in finished.seconds:
        return InputError("no solution and time were given for this instance")
    try:
        answer = finished.solutions[name]
        is_path = isinstance(answer, str | os.PathLike)
        solution = read_solution(problem, answer) if is_path else problem.as_solution(answer)
        timed = Timed(solution, duration(finished.seconds[name]))
    except InputError as error:
        return error
    return replace(solver, solver=timed) if isinstance(solver, Polished) else timed
