"""Proven optima of the user's own instances, which a benchmark measures gaps from and saves.

A proof is filed under a hash of the instance's data, so a renamed file keeps its proof and an
edited one loses it. Nothing here is written on a problem, so no solver can see it.
"""

from dataclasses import dataclass
from typing import Any

from nnopt.bench.child import Lost
from nnopt.bench.journal import save_proof, saved_proofs
from nnopt.bench.plan import hung_after
from nnopt.bench.rows import unsolved
from nnopt.bench.suites import Case
from nnopt.bench.workers import Workers
from nnopt.errors import InputError
from nnopt.evaluators.evaluation import evaluate
from nnopt.formats.catalogue import entry_of
from nnopt.formats.text import FilePath
from nnopt.jobs.job import PROOFS
from nnopt.pipeline.solve import solve
from nnopt.plotting.progress import ProgressBar
from nnopt.problems.base import Problem

USUAL_PROVE_LIMIT = 60.0  # seconds for each instance, so that a hard one cannot hold up a sweep

# Its `status` is "optimal", "infeasible" or "unfinished", or else that of a run without a solution.
Proof = dict[str, Any]


@dataclass(frozen=True)
class _Attempt:
    """One try at a proof, which can be made in any process."""

    problem: Problem
    time_limit: float | None
    threads: int
    earlier: Proof

    @property
    def timeout(self) -> float | None:
        return hung_after(self.time_limit)

    def __call__(self) -> Proof:
        try:
            result = solve(
                self.problem, time_limit=self.time_limit, seed=0, threads=self.threads,
                initial=self.earlier.get("solution"), prove=True,
            )  # fmt: skip
        except Exception as error:
            return unsolved(error)
        status = result.stop_reason if result.stop_reason in PROOFS else "unfinished"
        bounds = [one for one in (result.bound, self.earlier.get("bound")) if one is not None]
        bound = (min if self.problem.maximize else max)(bounds, default=None)
        found = {"objective": result.objective, "solution": result.solution}
        proof = {"status": status, "time_limit": self.time_limit, "bound": bound}
        return proof | (found if result.feasible else {})


class Optima:
    """The proofs for a benchmark's instances, beginning with those that `folder` holds.

    An instance with a reference or a catalogue value needs none.

    Attributes:
        proofs: by the instances' `content`.
    """

    def __init__(self, cases: dict[str, Case], folder: FilePath | None) -> None:
        self._cases, self._folder = cases, folder
        saved = {} if folder is None else saved_proofs(folder)
        self.proofs: dict[str, Proof] = {
            key: saved[key]
            for key, (_, problem) in (self._open_instances() if saved else {}).items()
            if key in saved and _holds(saved[key], problem)
        }

    def _open_instances(self) -> dict[str, tuple[str, Problem]]:
        return {
            case.content: (label, case.problem)
            for label, case in self._cases.items()
            if isinstance(case.problem, Problem)
            and case.reference is None
            and entry_of(case.problem) is None
        }

    def prove(
        self, pool: Workers, limit: float | None, threads: int, retry: bool, bar: ProgressBar
    ) -> None:
        """Try each missing proof, and save it as it ends.

        One that ran out of time is tried again only with more time, or on `retry`.
        """
        wanted = []
        for key, (label, problem) in self._open_instances().items():
            earlier = self.proofs.get(key, {})
            had_as_long = limit is not None and limit <= (earlier.get("time_limit") or 0)
            if earlier.get("status") not in PROOFS and (retry or not had_as_long):
                heading = {"key": key, "instance": label}
                wanted.append((heading, _Attempt(problem, limit, threads, earlier)))
        if wanted:
            bar.show(0.0, f"0 of {len(wanted):,} proofs")
        for done, (number, outcome) in enumerate(pool.run(one for _, one in wanted), 1):
            proof = wanted[number][0] | (
                unsolved(outcome.cause) if isinstance(outcome, Lost) else outcome
            )
            self.proofs[proof["key"]] = proof
            if self._folder is not None and "error" not in proof:
                save_proof(self._folder, proof)
            bar.show(done / len(wanted), f"{done:,} of {len(wanted):,} proofs")


def _holds(proof: Proof, problem: Problem) -> bool:
    """Return whether the evaluator confirms a saved proof's solution and its objective."""
    if "solution" not in proof:
        return True
    try:
        checked = evaluate(problem, proof["solution"])
    except InputError:
        return False
    return checked.feasible and checked.objective == proof["objective"]
