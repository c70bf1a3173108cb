"""`nnopt solve`."""

import time
from typing import Annotated

from typer import Option

import nnopt
from nnopt.cli import source as options
from nnopt.cli.source import text_option
from nnopt.cli.terminal import Status, tell
from nnopt.errors import InputError, positive_number

_DEFAULT_INSTANCE = "petals240"
_METHOD_HELP = "auto (the default), or a network such as ring or hopfield."
_TIME_HELP = "Seconds for reading and solving. Start-up, downloads, --bound and output are extra."
_SEED_HELP = "Repeat a run that had no time limit, given the same threads and kind of processor."
_INITIAL_HELP = (
    "A solution to start from; the result is never worse. A route is mended if stops were added "
    "or dropped."
)
_PROVE_HELP = "Go on until proven optimal. At a time limit or Ctrl-C, print the bound so far."
_OUTPUT_HELP = (
    "Save the solution as .csv, .xlsx, .html, .gpx, .geojson, .tour, .sol or .json. "
    "May be repeated."
)
_PLOT_HELP = (
    "Draw the run as .png, .jpg, .svg or .pdf, or the ring's growth as .gif. May be repeated."
)
_LEAST_SHARE = 0.1  # of the time limit, left to the search however long the reading took


@options.with_problem_options
def solve(
    reading: options.ProblemOptions,
    source: options.Source = _DEFAULT_INSTANCE,
    method: Annotated[str, text_option("M", _METHOD_HELP)] = "auto",
    polish: Annotated[
        bool | None, Option(help="Add classical search. By default only auto does.")
    ] = None,
    time_limit: Annotated[float | None, text_option("S", _TIME_HELP)] = None,
    effort: Annotated[float, text_option("X", "Scale the work done without a time limit.")] = 1.0,
    target: Annotated[float | None, text_option("X", "Stop at an objective this good.")] = None,
    seed: Annotated[int | None, text_option("N", _SEED_HELP)] = None,
    threads: Annotated[
        int | None, text_option("N", "Threads; by default one for each core.")
    ] = None,
    initial: Annotated[str | None, text_option("FILE", _INITIAL_HELP)] = None,
    solution_encoding: options.SolutionEncoding = None,
    model: Annotated[str | None, text_option("FILE", "A model that `nnopt tune` saved.")] = None,
    bound: Annotated[bool, Option("--bound", help="Prove how far from optimal a tour is.")] = False,
    prove: Annotated[bool, Option("--prove", help=_PROVE_HELP)] = False,
    json: options.Json = False,
    output: Annotated[list[str] | None, text_option("FILE", _OUTPUT_HELP, "--output", "-o")] = None,
    plot: Annotated[list[str] | None, text_option("FILE", _PLOT_HELP)] = None,
) -> Status:
    """Solve a problem, and check the answer. By default, a bundled tour of 240 cities."""
    from nnopt.cli.destinations import check_destinations, plot_recorder, save_solution
    from nnopt.cli.progress import calling, live_progress
    from nnopt.cli.summary import result_fields, summary
    from nnopt.formats.catalogue import entry_named
    from nnopt.formats.strict_json import to_json
    from nnopt.jobs.result import Interrupted, Result

    outputs, plots, began = output or [], plot or [], time.perf_counter()
    time_limit = None if time_limit is None else positive_number("--time-limit", time_limit)
    problem = reading.load(source)
    if bound and not isinstance(problem, nnopt.TSP):
        raise InputError("--bound applies to tours only")
    check_destinations(problem, outputs, plots, inputs=[source, *reading.files, model])
    warm_start = None
    if initial is not None:
        warm_start = nnopt.read_solution(problem, initial, mend=True, encoding=solution_encoding)
    if time_limit is not None and not entry_named(source):  # reading counts; a download does not
        time_limit = max(time_limit - (time.perf_counter() - began), time_limit * _LEAST_SHARE)

    recorder = plot_recorder(method) if plots else None
    lower_bound, interrupted = None, False
    result: Result | None = None
    try:
        with live_progress(problem, time_limit) as show:
            callback = calling(show, recorder)
            result = nnopt.solve(
                *(problem, method, polish, time_limit, effort, target, seed, threads, warm_start),
                model=model,
                callback=callback,
                prove=prove,
            )
        if bound:
            began_proof = result.stages[-1].name == "proof"
            is_known = result.optimal or (began_proof and result.bound is not None)
            lower_bound = result.bound if is_known else nnopt.lower_bound(problem, time_limit=None)
    except KeyboardInterrupt as stop:
        interrupted, result = True, stop.result if isinstance(stop, Interrupted) else result
    if result is None:
        tell("interrupted before there was a solution")
        return Status.INTERRUPTED

    try:
        save_solution(problem, result, outputs, reading.partial)
    finally:  # a full disk must not cost the answer
        if json:
            print(to_json(result_fields(problem, result, lower_bound)), flush=True)
        else:
            print("\n".join(summary(problem, result, lower_bound)), flush=True)
    for path in plots:
        from nnopt.plotting import save_plot

        save_plot(problem, result, path, recorder)
    if interrupted:
        return Status.INTERRUPTED
    return Status.OK if result.feasible else Status.INFEASIBLE
