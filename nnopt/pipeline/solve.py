"""The front door: `solve` and `encode`."""

import contextlib
import math
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Real
from os import PathLike
from typing import Any

from nnopt.encoders.base import Encoding
from nnopt.errors import InputError
from nnopt.jobs.job import PROOFS, Job
from nnopt.jobs.method import Method
from nnopt.jobs.result import Interrupted, Progress, Result
from nnopt.pipeline.methods import find_method, find_proofs, kind_of
from nnopt.problems.convert import as_problem
from nnopt.runtime.jit import compile_clock
from nnopt.runtime.run import Run, StopReason
from nnopt.tuning.model import Model

# Without a time limit, `auto` tries again this often while it has no feasible solution, each time
# with twice the effort. That makes 7 times the usual work in all.
_RETRIES = 2


def solve(
    problem: Any,
    method: Any = "auto",
    polish: bool | None = None,
    time_limit: float | None = None,
    effort: float = 1.0,
    target: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    initial: Any = None,
    model: Model | str | PathLike[str] | None = None,
    callback: Callable[[Progress], object] | None = None,
    prove: bool = False,
) -> Result:
    """Encode a problem as a network, run it, and check what it found.

    Args:
        problem: an nnopt problem, or one of dimod's or tsplib95's.
        method: a method's name, or its settings object.
        polish: whether classical improvement follows the network. By default it does in `auto`,
            and briefly where a fleet's times needed repair.
        time_limit: seconds, set-up included. Without one, the run does a fixed amount of work.
        effort: scales that amount. Under a time limit, it scales only the most steps that a ring or
            continuous neurons take.
        target: stop at an objective at least this good.
        seed: with the same seed, threads and kind of processor, a run without a time limit repeats.
        threads: by default, every core that the process may use.
        initial: a solution to start from. The result is never worse.
        model: what `tune` made, or its file. By default, the shipped weights.
        callback: called with a `Progress` now and then; returning True stops the run.
        prove: go on until the answer is proven optimal, or that there is none. That may take very
            long. At a time limit or Ctrl-C, the result has the `bound` that is proven so far.

    Returns:
        The best solution of any stage. Check `feasible`: finding none is not an error.

    Raises:
        InputError: the problem or an argument is wrong, or `prove` has no proof for it.
        Interrupted: on Ctrl-C. Its `result` is the best so far.
    """
    run = Run(time_limit, effort, seed, threads)
    check_options(polish, target, callback, prove)
    return solve_within(run, problem, method, initial, model, polish, target, callback, prove)


def check_options(polish: object, target: object, callback: object, prove: object) -> None:
    """Refuse a wrong value of any of these arguments of `solve`."""
    if polish not in (None, True, False):
        raise InputError(f"polish must be True, False or None, not {polish!r}")
    if prove not in (True, False):
        raise InputError(f"prove must be True or False, not {prove!r}")
    if target is not None and (not isinstance(target, Real) or math.isnan(target)):
        raise InputError(f"target must be a number, not {target!r}")
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function, not {callback!r}")


def solve_within(
    run: Run,
    problem: Any,
    method: Any,
    initial: Any,
    model: Model | str | PathLike[str] | None,
    polish: bool | None,
    target: float | None,
    callback: Callable[[Progress], object] | None,
    prove: bool,
) -> Result:
    """Do as `solve` does, within a `Run` that the caller has made, and so can stop."""
    problem = as_problem(problem)
    kind, (chosen, settings) = kind_of(problem), find_method(problem, method)
    proofs, is_auto = find_proofs(problem, required=prove), chosen.name == "auto"
    if polish and not kind.has_polish:
        warnings.warn("polish is for tours and fleets, and changes nothing here", stacklevel=3)
    start = None if initial is None else chosen.as_start(problem, problem.as_solution(initial))
    solvable, start = kind.solvable_part(problem, start)
    job = Job(solvable, run, polish, start, target, callback, model)
    reason: StopReason = "interrupted"
    try:
        with _stop_on_ctrl_c(run):
            search = partial(_run_method, job, chosen, settings, retry=is_auto and not prove)
            if proofs is None or not (is_auto or prove):
                reason = search()
            else:
                reason = proofs.around(job, search, prove, is_auto)
    except KeyboardInterrupt:
        run.stop("interrupted")
    result = job.result(chosen.name, reason)
    if result is not None:
        result = kind.concluded(problem, result)
    if run.stop_reason == "interrupted":
        raise Interrupted(result)
    assert result is not None, f"the method {chosen.name} finished no stage with a solution"
    return result


def _run_method(job: Job, method: Method, settings: Any, retry: bool) -> StopReason:
    reason, run = method.solve(job, settings), job.run
    for _ in range(_RETRIES if retry and not run.budget.timed else 0):
        if job.feasible or reason in PROOFS or run.should_stop():
            break
        run.budget.effort *= 2
        reason = method.solve(job, settings)
    return reason


def encode(problem: Any, method: Any = "auto") -> Encoding:
    """Compile a problem into the network that a method would run.

    Args:
        problem, method: as for `solve`.

    Returns:
        An encoding. `.network` is the net, and `.decode(state)` reads a solution from its state.

    Raises:
        InputError: the problem has no such method, or is too large for it.
    """
    problem = as_problem(problem)
    chosen, settings = find_method(problem, method)
    return chosen.encode(problem, settings)


@contextlib.contextmanager
def _stop_on_ctrl_c(run: Run) -> Iterator[None]:
    """Let Ctrl-C end the run as a time limit would, so that the stage hands over its best."""

    def stop(*_: object) -> None:
        cannot_wait = compile_clock.running or run.stop_reason == "interrupted"
        run.stop("interrupted")
        if cannot_wait:
            raise KeyboardInterrupt

    ours_to_handle = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if ours_to_handle:
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        if ours_to_handle:
            signal.signal(signal.SIGINT, signal.default_int_handler)
