"""`nnopt bench`."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nnopt.cli.source import ProblemOptions, Scheduler, Workers, text_option, with_problem_options
from nnopt.cli.terminal import Status, printable, table, tell
from nnopt.errors import InputError, whole_number

_SOURCES_HELP = (
    "Files, catalogue names, .npy batches, or the suites bundled (the default), tsplib, "
    "tsplib-euclidean, atsp, gset, qubo, clique, coloring, qaplib, cvrp, cvrp-x, vrptw, solomon, "
    "sop, hcp and miplib."
)
_Texts = list[str] | None


@with_problem_options
def bench(
    reading: ProblemOptions,
    sources: Annotated[
        _Texts, Argument(metavar="[SUITE|FILE|NAME]...", help=_SOURCES_HELP, show_default=False)
    ] = None,
    method: Annotated[_Texts, text_option("M", "By default auto. May be repeated.")] = None,
    solver: Annotated[_Texts, text_option("FILE.py:F", "Your function. May be repeated.")] = None,
    tours: Annotated[
        _Texts, text_option("FILE", "Finished tours: instance, tour, seconds.")
    ] = None,
    polish: Annotated[bool, Option("--polish", help="Also run each solver with polish.")] = False,
    seeds: Annotated[int, text_option("N", "Run seeds 0 to N-1; by default 3.")] = 3,
    time_limit: Annotated[
        _Texts, text_option("S", "Seconds for a run, or none. May be repeated.")
    ] = None,
    effort: Annotated[float, text_option("X", "Scale the work done without a time limit.")] = 1.0,
    model: Annotated[str | None, text_option("FILE", "What `nnopt tune` made.")] = None,
    sizes: Annotated[str | None, text_option("A-B", "Only these sizes, such as 100-2392.")] = None,
    references: Annotated[
        str | None, text_option("FILE", "Values to measure gaps from: instance, reference.")
    ] = None,
    prove: Annotated[bool, Option("--prove", help="Measure gaps from proven optima.")] = False,
    prove_limit: Annotated[
        str | None, text_option("S", "Seconds for each proof, or none; by default 60.")
    ] = None,
    threads: Annotated[int, text_option("N", "Threads for each run; by default 1.")] = 1,
    workers: Workers = None,
    scheduler: Scheduler = None,
    timeout: Annotated[float | None, text_option("S", "End a run that takes longer.")] = None,
    retry: Annotated[bool, Option("--retry", help="Repeat failed runs and proofs.")] = False,
    output: Annotated[
        str, text_option("FOLDER", "For rows and report; by default nnopt-bench.", "--output", "-o")
    ] = "nnopt-bench",
) -> Status:
    """Compare solvers over instances, and write a report. The same command resumes."""
    from nnopt.bench import Polished, run_benchmark
    from nnopt.bench.comparison import paired_table
    from nnopt.bench.optima import USUAL_PROVE_LIMIT
    from nnopt.bench.report import FILES
    from nnopt.bench.rows import NOT_APPLICABLE
    from nnopt.bench.sections import proof_summary, summary_table
    from nnopt.bench.suites import labelled
    from nnopt.bench.workers import fitting_workers
    from nnopt.cli import entrants

    limits = [_time_limit(text) for text in time_limit or ["none"]]
    problems = _problems(reading.applied_to(sources or ["bundled"]), _sizes(sizes))
    labels = list(problems)
    given: list[tuple[str, Any]] = [
        *((text.rpartition(":")[2], entrants.function_named(text)) for text in solver or []),
        *((Path(path).stem, entrants.read_finished(path, labels)) for path in tours or []),
    ]
    methods = method or (["auto"] if sources or given else ["hopfield", "auto"])
    own = [(name, {"method": name, "effort": effort, "model": model}) for name in methods]
    entered = own + given
    if polish:
        entered += [(f"{name} + polish", Polished(one)) for name, one in entered if name != "auto"]
    try:
        rows = run_benchmark(
            problems,
            {label: one for label, (_, one) in labelled(entered, lambda pair: pair[0]).items()},
            range(whole_number("--seeds", seeds, 1)),
            limits,
            threads,
            references=None if references is None else entrants.read_references(references, labels),
            prove=prove or prove_limit is not None,
            prove_limit=_time_limit(prove_limit, "--prove-limit")
            if prove_limit
            else USUAL_PROVE_LIMIT,
            output=output,
            retry=retry,
            workers=fitting_workers(threads) if workers is None and scheduler is None else workers,
            scheduler=scheduler,
            timeout=timeout,
            progress=True,
        )
    except KeyboardInterrupt:
        tell(f"interrupted; what was finished is in {output}, and the same command resumes")
        return Status.INTERRUPTED
    for header, body, words in (summary_table(rows), paired_table(rows)):
        if body:
            lines = [[printable(cell) for cell in line] for line in (header, *body)]
            print(*table(lines, "<" * words + ">" * (len(header) - words)), "", sep="\n")
    if proofs := proof_summary(rows):
        print(proofs + " A higher --prove-limit tries again." * ("unfinished" in proofs))
    print(printable(f"report: {Path(output, FILES[-1])}"))
    applicable = rows[rows.status != NOT_APPLICABLE]
    if applicable.empty:
        raise InputError(f"no solver applies to these instances: {rows.error.iloc[0]}")
    if applicable.feasible.all():
        return Status.OK
    first = applicable[~applicable.feasible].iloc[0]
    tell(f"some runs have no solution, such as {first.solver} on {first.instance}: {first.error}")
    return Status.INFEASIBLE


def _problems(sources: list[Any], sizes: Any) -> dict[str, Any]:
    """Return the instances by label. Unlike the library, the command stops at a bad file."""
    from nnopt.bench.suites import load_cases

    problems = {}
    for label, case in load_cases(sources, sizes, None).items():
        if isinstance(case.problem, InputError):
            raise case.problem
        problems[label] = case.problem
    return problems


def _time_limit(text: str, option: str = "--time-limit") -> float | None:
    try:
        return None if text.lower() == "none" else float(text)
    except ValueError:
        raise InputError(f"{option} takes seconds or none, not {text!r}") from None


def _sizes(text: str | None) -> tuple[int | None, int | None] | None:
    if text is None:
        return None
    if not (ends := re.fullmatch(r"(\d{0,12})-(\d{0,12})", text)):
        raise InputError(f"write --sizes as 100-2392, 100- or -2392, not {text!r}")
    return int(ends[1] or 0), int(ends[2]) if ends[2] else None
