"""What can be proven about a kind of problem, and when a run tries to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nnopt.errors import NotApplicable
from nnopt.jobs.job import Job
from nnopt.problems.base import Problem
from nnopt.runtime.run import StopReason

Search = Callable[[], StopReason]

# A subclass that replaces any of these asks another question than its data do.
_DEFINITION = (
    "objective",
    "violations",
    "maximize",
    "values",
    "as_solution",
    "limits",
    "terms",
    "legs",
    "edges",
)


def _too_large(problem: Problem) -> None:
    raise NotApplicable(
        f"prove is for tours and constraint models; {type(problem).__name__} has a proof only "
        "for tiny problems, and this one is larger"
    )


@dataclass(frozen=True)
class Proofs:
    """The proofs of one kind of problem. `auto` takes the quick ones, and `prove=True` all.

    Attributes:
        kind: the class whose question they answer.
        is_tiny: whether `solve_tiny`, which runs the stage `exact`, is quick for a problem.
        check: raises `NotApplicable` unless `go_on` can take a problem that is not tiny.
        go_on: takes the job and its method's search, and runs that and then the proof.
        explain: follows a proof that there is no solution.
        any_is_best: whether every feasible solution is optimal.
        is_polish: whether `polish=False` keeps `auto` from solving a tiny problem exactly.
    """

    kind: type[Problem]
    is_tiny: Callable[[Any], bool]
    solve_tiny: Callable[[Job], StopReason]
    check: Callable[[Any], object] = _too_large
    go_on: Callable[[Job, Search], StopReason] = lambda job, search: search()
    explain: Callable[[Job], None] = lambda job: None
    any_is_best: bool = False
    is_polish: bool = False

    def require(self, problem: Problem) -> None:
        """Raise `NotApplicable` unless a run can go on to a proof."""
        if not self._apply_to(problem):
            raise NotApplicable(
                f"prove knows the rules of {self.kind.__name__}, and this problem has its own"
            )
        if not (self.is_tiny(problem) or self.any_is_best):
            self.check(problem)

    def around(self, job: Job, search: Search, prove: bool, is_auto: bool) -> StopReason:
        """Run a method's search with the proofs. On a tiny problem, `auto` runs the proof alone.

        A search returns "optimal" when it meets a bound, which counts only for the kind's question.
        """
        may_skip = is_auto and not (self.is_polish and job.polish is False)
        job.provable = self._apply_to(job.problem)
        if not job.provable:
            reason = search()
            return "stable" if reason == "optimal" else reason
        if self.is_tiny(job.problem) and (prove or may_skip):
            if not may_skip:
                with job.run.within(job.run.budget.share(0.5)):
                    search()
            reason = self.solve_tiny(job)
        else:
            reason = self.go_on(job, search) if prove else search()
        if reason == "infeasible":
            self.explain(job)
        return "optimal" if self.any_is_best and job.feasible else reason

    def _apply_to(self, problem: Problem) -> bool:
        """Whether a problem is judged by the kind's rules, and not by a subclass's or its own."""
        own = type(problem)
        return not {"objective", "violations"} & vars(problem).keys() and all(
            getattr(own, name, None) is getattr(self.kind, name, None) for name in _DEFINITION
        )
