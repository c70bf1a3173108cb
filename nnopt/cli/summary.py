"""What the commands print about a result."""

import math
from collections.abc import Iterator
from typing import Any

from nnopt.cli.details import account_fields, account_lines, shortened, solution_lines
from nnopt.cli.terminal import number, percent, printable, table
from nnopt.evaluators.evaluation import Evaluation
from nnopt.formats.catalogue import entry_of
from nnopt.jobs.result import Result
from nnopt.problems.base import Listing, Problem

_NOTICEABLE_WAIT = 1.0  # seconds of compiling; loading compiled kernels takes less
_JSON_FIELDS = (
    *("solution", "labeled", "objective", "feasible", "violations", "gap_percent"),
    *("method", "seed", "elapsed", "compile_seconds", "stop_reason", "optimal", "bound"),
    *("conflict", "stages"),
)


def heading(problem: Problem) -> Iterator[str]:
    """What the problem is, and how its file was understood."""
    name = f"{problem.name}: " if problem.name else ""
    yield printable(name + problem.describe())
    if problem.reading:
        yield printable(f"read as {problem.reading}")


def verdict(problem: Problem, checked: Evaluation | Result) -> Iterator[str]:
    """The objective and the gap, or else the violations."""
    if not checked.feasible:
        kind = problem.solution_name
        if not isinstance(checked, Result):
            yield "not feasible"
        else:
            is_proven = checked.stop_reason == "infeasible"
            yield f"no feasible {kind} found" + ", and it is proven that none exists" * is_proven
        yield from (f"  {printable(violation)}" for violation in checked.violations)
        return
    line = (
        f"feasible, {problem.objective_name} {number(checked.objective, problem.objective_digits)}"
    )
    if entry := entry_of(problem):
        reference = "optimum" if entry.proven else "best known"
        line += f", gap {percent(checked.gap_percent)} to the {reference} {entry.best}"
    yield line


def summary(problem: Problem, result: Result, bound: float | None) -> Iterator[str]:
    """The lines that `nnopt solve` prints."""
    yield from heading(problem)
    yield ""
    rows = [("stage", "kind", problem.objective_name, "gap", "time", "")]
    for stage in result.stages:
        objective = number(stage.objective, problem.objective_digits)
        figures = objective, percent(stage.gap_percent), f"{stage.seconds:.3f} s"
        remark = "not feasible" if stage.feasible is False else ""
        rows.append((stage.name, stage.kind, *figures, remark))
    yield from (f"  {line}" for line in table(rows, "<<>>><"))
    yield ""
    yield from verdict(problem, result)
    if conflict := result.conflict:
        yield shortened(
            Listing("these cannot hold together:", conflict, len(conflict), "; "), "--json"
        )
    if bound is None and result.optimal:
        yield "proven optimal"
    elif (bound := result.bound if bound is None else bound) is not None:
        side, past = ("upper", "below") if problem.maximize else ("lower", "above")
        excess = excess_percent(problem, result, bound)
        within = ""
        if excess is not None:  # rounded up, so that "at most" stays true
            within = f": at most {percent(math.ceil(100 * excess) / 100)} {past} optimal"
        yield f"{side} bound {number(bound, problem.objective_digits)}{within}"
    yield from account_lines(problem, result.solution)
    yield from solution_lines(problem, result.solution, result.feasible)
    seconds = f"{result.elapsed:.2f} s"
    if result.compile_seconds >= _NOTICEABLE_WAIT:
        seconds += f" (and {result.compile_seconds:.1f} s compiling)"
    yield (
        f"method {result.method}, seed {result.seed}, {seconds}, "
        f"stopped by: {result.stop_reason.replace('_', ' ')}"
    )


def excess_percent(problem: Problem, result: Result, bound: float) -> float | None:
    """How much worse than the optimum a solution can be at most, if the bound shows that."""
    worse_by = bound - result.objective if problem.maximize else result.objective - bound
    if not result.feasible or worse_by <= 0:
        return 0.0 if result.feasible else None
    # The optimum lies between the two, so the end nearer to 0 gives the larger share.
    least = min(abs(bound), abs(result.objective)) if bound * result.objective > 0 else 0
    return 100 * worse_by / least if least and math.isfinite(worse_by) else None


def result_fields(problem: Problem, result: Result, bound: float | None) -> dict[str, Any]:
    """The object that --json prints."""
    fields: dict[str, Any] = {
        "name": problem.name,
        "size": problem.size,
        "reading": problem.reading,
    }
    fields |= {name: getattr(result, name) for name in _JSON_FIELDS}
    fields["conflict"] = result.conflict
    if bound is not None:
        fields["lower_bound"] = bound
    if (bound := result.bound if bound is None else bound) is not None:
        fields["bound_gap_percent"] = excess_percent(problem, result, bound)
    return fields | account_fields(problem, result.solution)
