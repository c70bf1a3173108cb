"""Instances x solvers x time limits x seeds, into a table."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from nnopt.bench.child import Lost
from nnopt.bench.journal import Journal
from nnopt.bench.optima import USUAL_PROVE_LIMIT, Optima
from nnopt.bench.plan import PlannedRun, plan_sweep
from nnopt.bench.report import check_folder, write_report
from nnopt.bench.rows import NOT_APPLICABLE, table_of, unsolved, with_proof, with_reference
from nnopt.bench.suites import Sizes, load_cases
from nnopt.bench.workers import Workers
from nnopt.errors import InputError, positive_number
from nnopt.formats.text import FilePath
from nnopt.plotting.progress import ProgressBar

if TYPE_CHECKING:
    import pandas as pd


def run_benchmark(
    instances: Any = "bundled",
    solvers: Any = ("auto",),
    seeds: Iterable[int] = (0,),
    time_limits: Iterable[float | None] = (None,),
    threads: int = 1,
    shuffle: bool = True,
    on_row: Callable[[dict[str, Any]], object] | None = None,
    *,
    sizes: Sizes | None = None,
    references: Any = None,
    prove: bool = False,
    prove_limit: float | None = USUAL_PROVE_LIMIT,
    output: FilePath | None = None,
    report: bool = True,
    retry: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    solutions: bool = False,
    progress: bool | None = None,
) -> "pd.DataFrame":
    """Run every solver on every instance, with every seed and time limit.

    Args:
        instances: suites, catalogue names, paths or problems; a dict of instances by label; or an
            array of shape (instances, cities, 2).
        solvers: method names, settings objects, dicts of arguments for `solve`, functions
            `(problem, time_limit, seed) -> solution`, `Finished` or `Polished`; or a dict of them.
        seeds: one for each repetition.
        time_limits: in seconds; None stands for the methods' work budget.
        threads: for each run.
        shuffle: whether the solvers get a tour's cities in an order drawn from the seed.
        on_row: called with each new row as it is finished.
        sizes: the smallest and the largest size to run; either may be None.
        references: objectives to measure the gaps from, by label or in the instances' order.
        prove: whether to prove the optimum of each instance that has no reference or catalogue
            value, and measure gaps from it. Proofs are saved in `output`, and used from there.
        prove_limit: seconds for each proof, or None for as long as it takes.
        output: a folder in which rows are saved as they finish. A run that it already holds, of
            the same instance, solver and settings, is not repeated.
        report: whether to write a report into `output` at the end.
        retry: whether to repeat saved runs that failed, and proofs that ran out of time.
        workers: local processes; 0 is this one. By default one for every `threads` cores, or 0 if
            a solver is a function.
        scheduler: the address of a Dask scheduler, to use instead of local processes.
        timeout: seconds after which a run in another process is ended as hung. By default ten
            times its time limit plus five minutes.
        solutions: whether the table has the column `solution`.
        progress: whether to show it. By default only on a terminal or in a notebook.

    Returns:
        A table with a row for each run. Its `status` is "ok", "overrun", "infeasible", "failed",
        or "not applicable" for a method that is not for the instance. `seconds` is wall time
        without compilation. Each stage adds columns, such as `ring_gap_percent`.

    Raises:
        InputError: if an argument would make every run fail, `output` holds other files by the
            report's names, or the cluster cannot be reached.
    """
    cases = load_cases(instances, sizes, references)
    sweep = plan_sweep(cases, solvers, seeds, time_limits, threads, shuffle, timeout)
    if workers is None and scheduler is None and sweep.has_function:
        workers = 0
    limit = None if prove_limit is None else positive_number("the limit of a proof", prove_limit)
    runs = list(sweep.runs(keyed=output is not None))
    journal = None if output is None else Journal(output)
    saved = {} if journal is None else journal.rows()
    optima = Optima(cases, output)
    rows: dict[int, dict[str, Any]] = {}

    def with_gaps(row: dict[str, Any]) -> dict[str, Any]:
        case = cases[row["instance"]]
        proof = optima.proofs.get(case.content) if optima.proofs else None
        return with_proof(proof, with_reference(case.reference, row))

    def finish(number: int, measured: dict[str, Any], save: bool) -> None:
        row = runs[number].heading | measured
        case = cases[row["instance"]]
        if case.reference is not None:
            row["reference"] = case.reference
        if journal is not None and save:
            journal.add(row | {"content": case.content})
        rows[number] = with_gaps(row)
        if on_row is not None:
            on_row(rows[number])
        if not solutions and journal is None:
            rows[number].pop("solution", None)

    with Workers(workers, scheduler, threads) as pool:
        if output is not None and journal is not None:
            check_folder(output)
            journal.check_writable()
        if prove:
            with ProgressBar(progress) as bar:
                optima.prove(pool, limit, sweep.threads, retry, bar)
        for number, run in enumerate(runs):
            row = saved.get(run.heading.get("key", ""))
            if isinstance(run.trial, InputError):
                # This row is not saved, since a missing file may be there next time.
                finish(number, unsolved(run.trial), save=False)
            elif row is not None and not (retry and row["status"] == "failed"):
                rows[number] = with_gaps(row)
        left = [number for number in range(len(runs)) if number not in rows]
        with ProgressBar(progress) as bar:
            tally = _Tally(bar, len(runs), [runs[number] for number in left])
            for place, measured in pool.run(runs[number] for number in left):
                lost = isinstance(measured, Lost)
                finish(left[place], unsolved(measured.cause) if lost else measured, save=True)
                tally.count(runs[left[place]], rows[left[place]]["status"])
    in_order = [rows[number] for number in range(len(runs))]
    if output is not None and report:
        problems = {name: case.problem for name, case in cases.items()}
        write_report(table_of(in_order, True), output, problems)
    return table_of(in_order, solutions)


class _Tally:
    """Counts finished runs, and moves the progress bar by the expected time of each."""

    def __init__(self, bar: ProgressBar, total: int, left: list[PlannedRun]) -> None:
        self._bar, self._total = bar, total
        self._done = self._resumed = total - len(left)
        self._faults = 0
        self._spent, self._weight = 0.0, sum(run.weight for run in left)
        self._show()

    def count(self, run: PlannedRun, status: str) -> None:
        self._done += 1
        self._faults += status not in ("ok", NOT_APPLICABLE)
        self._spent += run.weight
        self._show()

    def _show(self) -> None:
        text = f"{self._done:,} of {self._total:,} runs"
        text += f" ({self._resumed:,} from before)" if self._resumed else ""
        text += f", {self._faults:,} not ok" if self._faults else ""
        self._bar.show(1.0 if self._done == self._total else self._spent / self._weight, text)
