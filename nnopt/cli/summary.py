"""What the commands print about a result."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from nnopt.cli.terminal import number, percent, printable, table
from nnopt.evaluators.evaluation import Evaluation
from nnopt.formats.catalogue import entry_of
from nnopt.pipeline.result import Result
from nnopt.problems.base import Listing, Problem

_SHOWN_WHOLE = 30  # entries of a solution that is printed in full
_SHOWN_PART = 8  # entries that are printed of a longer one; the rest is for --output and --json
_NOTICEABLE_WAIT = 1.0  # seconds of compiling; loading compiled kernels takes less
_JSON_FIELDS = (
    *("solution", "labeled", "objective", "feasible", "violations", "gap_percent"),
    *("method", "seed", "elapsed", "compile_seconds", "stop_reason", "optimal", "stages"),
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
        yield f"no feasible {kind} found" if isinstance(checked, Result) else "not feasible"
        yield from (f"  {printable(violation)}" for violation in checked.violations)
        return
    line = f"feasible, {problem.objective_name} {number(checked.objective)}"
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
        figures = number(stage.objective), percent(stage.gap_percent), f"{stage.seconds:.3f} s"
        remark = "not feasible" if stage.feasible is False else ""
        rows.append((stage.name, stage.kind, *figures, remark))
    yield from (f"  {line}" for line in table(rows, "<<>>><"))
    yield ""
    yield from verdict(problem, result)
    if bound is not None:
        excess = excess_percent(result, bound)
        within = ""
        if excess is not None:  # rounded up, so that "at most" stays true
            within = f": at most {percent(math.ceil(100 * excess) / 100)} above optimal"
        yield f"lower bound {number(bound)}{within}"
    if result.feasible:
        yield printable(_shortened(problem.listing(result.solution)))
    seconds = f"{result.elapsed:.2f} s"
    if result.compile_seconds >= _NOTICEABLE_WAIT:
        seconds += f" (and {result.compile_seconds:.1f} s compiling)"
    yield (
        f"method {result.method}, seed {result.seed}, {seconds}, "
        f"stopped by: {result.stop_reason.replace('_', ' ')}"
    )


def _shortened(listing: Listing) -> str:
    entries = listing.entries
    if listing.size > _SHOWN_WHOLE:
        entries = [*itertools.islice(entries, _SHOWN_PART), "... (all of it with --output FILE)"]
    return f"{listing.heading} {listing.separator.join(map(str, entries))}".rstrip()


def excess_percent(result: Result, bound: float) -> float | None:
    """How far above the optimum a tour can be at most."""
    if result.feasible and result.objective <= bound:
        return 0.0
    return 100 * (result.objective - bound) / bound if result.feasible and bound > 0 else None


def result_fields(problem: Problem, result: Result, bound: float | None) -> dict[str, Any]:
    """The object that --json prints."""
    fields = {"name": problem.name, "size": problem.size, "reading": problem.reading}
    fields |= {name: getattr(result, name) for name in _JSON_FIELDS}
    if bound is not None:
        return fields | {"lower_bound": bound, "bound_gap_percent": excess_percent(result, bound)}
    return fields
