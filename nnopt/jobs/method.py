"""A kind of problem's row in the table of `solve`: its methods and its proofs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from nnopt.encoders.base import Encoding
from nnopt.jobs.job import Job
from nnopt.jobs.proofs import Proofs
from nnopt.jobs.result import Result
from nnopt.problems.base import Problem, Solution
from nnopt.runtime.run import StopReason


@dataclass(frozen=True)
class Method:
    """One way to solve one kind of problem.

    Attributes:
        settings: a frozen dataclass with defaults. `method=` also accepts its instances.
        encode: takes the problem and the settings, and returns what `nnopt.encode` does.
        solve: takes the job and the settings, runs the stages, and returns why it ended. If the
            run was stopped, as by its time limit, the result gives that reason instead.
        as_start: takes the problem and the user's `initial`. Returns that as the method needs it,
            or refuses it.
        check: takes the problem, and raises `NotApplicable` if the method is not for it.
    """

    name: str
    settings: type
    encode: Callable[[Any, Any], Encoding]
    solve: Callable[[Job, Any], StopReason]
    as_start: Callable[[Any, Solution], Solution] = lambda problem, initial: initial
    check: Callable[[Any], object] = lambda problem: None


@dataclass(frozen=True)
class Kind:
    """All that `solve` knows about one class of problem, and its subclasses.

    Attributes:
        has_polish: whether the option `polish` changes any of its methods.
        solvable_part: takes a problem and a start or None. Returns both as the methods see them.
        concluded: takes the problem and the result on that part. Returns the whole's result.
    """

    problem: type[Problem]
    methods: Sequence[Method]
    proofs: Proofs | None = None
    has_polish: bool = False
    solvable_part: Callable[[Any, Any], tuple[Problem, Any]] = lambda *given: given
    concluded: Callable[[Any, Result], Result] = lambda problem, result: result
