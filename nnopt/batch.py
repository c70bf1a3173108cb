"""`solve_many`: a batch of problems, shared among threads."""

import contextlib
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, cast

import numpy as np

from nnopt.errors import InputError
from nnopt.jobs.result import Interrupted, Progress, Result
from nnopt.pipeline.methods import find_method, find_proofs
from nnopt.pipeline.solve import check_options, solve_within
from nnopt.plotting.progress import ProgressBar
from nnopt.problems.base import Problem
from nnopt.problems.convert import as_problem
from nnopt.problems.tour.problem import TSP
from nnopt.runtime.run import Run
from nnopt.runtime.threads import blas_threads
from nnopt.tuning.model import as_model

_POLL_SECONDS = 0.1  # Between two updates of the progress bar.


def solve_many(
    problems: Any,
    method: Any = "auto",
    *,
    time_limit: float | None = None,
    effort: float = 1.0,
    seed: int | None = None,
    threads: int | None = None,
    initial: Any = None,
    model: Any = None,
    progress: bool | None = None,
    polish: bool | None = None,
    target: float | None = None,
    callback: Callable[[Progress], object] | None = None,
    prove: bool = False,
) -> list[Result]:
    """Solve each of many problems, side by side.

    Args:
        problems: problems of any kinds and sizes, or a (B, n, d) array of B tours' points.
        method, time_limit, effort, model, prove: as for `solve`. Limits are for each problem.
        seed: every problem is solved with this one, so its result does not depend on the others.
        threads: by default, every core. Each takes one problem at a time.
        initial: a solution to start from, or None, for each problem.
        progress: whether to show a bar. By default, on a terminal or in a notebook.
        polish, target, callback: as for `solve`. The callback is called from several threads.

    Returns:
        The results, in the order of the problems.

    Raises:
        InputError: an argument is wrong, or a problem is, which is then named by its index. The
            problems are checked before any is solved.
        Interrupted: on Ctrl-C. Its `results` hold each problem's best so far, or None.
    """
    threads = Run(time_limit, effort, seed, threads).threads
    check_options(polish, target, callback, prove)
    model = None if model is None else as_model(model)
    tasks = _checked(problems, method, initial, prove)
    results: list[Result | None] = [None] * len(tasks)
    waiting, running, stopped = iter(range(len(tasks))), set[Run](), threading.Event()

    def work() -> None:
        for index in waiting:
            run = Run(time_limit, effort, seed, threads=1)
            running.add(run)
            if stopped.is_set():
                return
            problem, start = tasks[index]
            try:
                with _naming(index):
                    results[index] = solve_within(
                        run, problem, method, start, model, polish, target, callback, prove
                    )
            except Interrupted as interrupt:
                results[index] = interrupt.result
                raise
            running.discard(run)

    interrupted = False
    with blas_threads(1), ProgressBar(progress) as bar, ThreadPoolExecutor(threads) as pool:
        try:
            workers = [pool.submit(work) for _ in range(min(threads, len(tasks)))]
            while True:
                finished, busy = wait(workers, _POLL_SECONDS, FIRST_EXCEPTION)
                for worker in finished:
                    worker.result()  # This raises what the worker raised.
                solved = len(results) - results.count(None)
                bar.show(solved / max(len(results), 1), f"{solved:,} of {len(results):,} solved")
                if not busy:
                    break
        except KeyboardInterrupt:
            interrupted = True
        finally:
            stopped.set()
            for run in running.copy():
                run.stop("interrupted")
    if interrupted:
        raise Interrupted(results=results)
    return cast(list[Result], results)


def _checked(problems: Any, method: Any, initial: Any, prove: bool) -> list[tuple[Problem, Any]]:
    """Return each problem with its start, once it is clear that the method can take them all."""
    if isinstance(problems, str | Mapping) or not hasattr(problems, "__iter__"):
        raise InputError(f"expected a list of problems, not {type(problems).__name__}")
    if isinstance(problems, np.ndarray) and problems.dtype != object and problems.ndim != 3:
        raise InputError(f"an array of points must have the shape (B, n, d), not {problems.shape}")
    problems = list(problems)
    starts: Any = [None] * len(problems) if initial is None else initial
    if not isinstance(starts, Collection) or len(starts) != len(problems):
        raise InputError(
            f"initial must hold a start, or None, for each of {len(problems)} problems"
        )
    tasks = []
    for index, (given, start) in enumerate(zip(problems, starts, strict=True)):
        with _naming(index):
            problem = _tour_of(given) if isinstance(given, np.ndarray) else as_problem(given)
            chosen = find_method(problem, method)[0]
            find_proofs(problem, required=prove)
            if start is not None:
                start = chosen.as_start(problem, problem.as_solution(start))
        tasks.append((problem, start))
    return tasks


def _tour_of(points: np.ndarray) -> TSP:
    square = points.ndim == 2 and points.shape[0] == points.shape[1] > 2
    if square and (len(points) > 3 or np.array_equal(points, points.T)):
        raise InputError(
            "a square array may hold distances or points; "
            "make it a problem with TSP.from_matrix or TSP.from_points"
        )
    return TSP.from_points(points)


@contextlib.contextmanager
def _naming(index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"problem {index}: {error}") from None
