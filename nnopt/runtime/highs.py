"""The one door to HiGHS, which is imported on first use and kept quiet and on one thread."""

import threading
from collections.abc import Callable
from concurrent.futures import wait
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from nnopt.runtime import costs
from nnopt.runtime.arrays import Floats
from nnopt.runtime.background import in_background
from nnopt.runtime.budget import Budget
from nnopt.runtime.jit import compile_clock
from nnopt.runtime.programs import TOLERANCE, LinearProgram
from nnopt.runtime.run import Run

_LARGEST_COST = 1e9  # to which a variable's may be scaled up
_POLL_SECONDS = 0.005  # between two looks at the run, while HiGHS works
_GRACE = 0.04  # of the time so far: how long HiGHS may overrun a time limit before it is left


class Outcome(NamedTuple):
    """What HiGHS found, within its tolerances. `models/proofs/checked.py` checks it.

    Attributes:
        solution: the value of every variable, or None.
        bound: a cost that no solution is below: inf if there is none, and -inf if it knows none.
        finished: whether it proved the solution optimal, or that there is none.
    """

    solution: Floats | None
    bound: float
    finished: bool


def highspy() -> Any:
    """Return the module. Like compiling, its import does not use up a time limit."""
    with compile_clock.counting():
        return import_module("highspy")


def new_highs(program: LinearProgram | None = None, **options: Any) -> Any:
    """Return a `highspy.Highs` that prints nothing, with these options and this program."""
    library = highspy()
    highs = library.Highs()
    for name, value in ({"output_flag": False, "threads": 1} | options).items():
        highs.setOptionValue(name, value)
    if program is not None:
        rows = program.rows
        highs.passModel(
            rows.shape[1],
            rows.shape[0],
            rows.nnz,
            int(library.MatrixFormat.kRowwise),
            int(library.ObjSense.kMinimize),
            0.0,
            program.cost,
            program.low,
            program.high,
            program.lower,
            program.upper,
            rows.indptr.astype(np.int32),
            rows.indices.astype(np.int32),
            rows.data.astype(float),
            program.whole.astype(np.int32),
        )
    return highs


def solve_program(
    program: LinearProgram,
    run: Run,
    budget: Budget,
    start: Floats | None = None,
    waiting: Callable[[], object] = lambda: None,
    **options: Any,
) -> Outcome:
    """Branch and cut on the variables that are not fixed, from a feasible `start` if one is given.

    HiGHS may go for seconds without a look at its limits. So it works on a thread of its own, which
    is left to end by itself if the run is stopped. Meanwhile `waiting` is called now and then.
    """
    part, free = program.without_fixed()
    fixed = program.low.copy()
    fixed[free] = 0.0
    constant = float(program.cost @ fixed)
    budget.charge(costs.highs_set_up(program.rows.nnz, part.rows.nnz))
    if not len(free):
        holds = (part.lower <= TOLERANCE).all() and (part.upper >= -TOLERANCE).all()
        return Outcome(fixed, constant, True) if holds else Outcome(None, np.inf, True)
    if not budget.left:
        return Outcome(None, -np.inf, False)

    # HiGHS's tolerance on costs is absolute, so small costs that are not whole are scaled up.
    unit = min(max(part.resolution() / TOLERANCE, abs(part.cost).max() / _LARGEST_COST), 1.0)
    part = part._replace(cost=part.cost / unit)
    highs = new_highs(part, mip_rel_gap=0.0, time_limit=budget.seconds_left, **options)
    if start is not None:
        highs.setSolution(len(free), np.arange(len(free), dtype=np.int32), start[free])
    latest: list[Any] = [None, -np.inf]  # The solution and the bound.
    abandoned = threading.Event()

    def check(event: Any) -> None:
        latest[1] = event.data_out.mip_dual_bound
        if not abandoned.is_set():
            budget.charge(costs.highs_step(part.rows.nnz, event.data_out.mip_node_count > 0))
        if abandoned.is_set() or not budget.left:
            event.interrupt()

    def improve(event: Any) -> None:
        latest[0] = np.array(event.data_out.mip_solution)

    highs.cbMipInterrupt.subscribe(check)
    highs.cbMipImprovingSolution.subscribe(improve)
    finished = False
    try:
        ended = _run_unless_stopped(highs, run, waiting)
    finally:
        abandoned.set()
    if ended:
        status, known = highs.getModelStatus(), highspy().HighsModelStatus
        finished, info = status in (known.kOptimal, known.kInfeasible), highs.getInfo()
        if info.primal_solution_status == highspy().kSolutionStatusFeasible:
            latest[0] = np.array(highs.getSolution().col_value)
        if finished:
            latest[1] = info.objective_function_value if status == known.kOptimal else np.inf
    values, bound = latest
    if values is not None:
        fixed[free] = np.where(part.whole, np.rint(values), values)
        bound = min(bound, part.cost @ fixed[free])  # Its own values are only nearly whole.
    return Outcome(None if values is None else fixed, constant + unit * bound, finished)


def _run_unless_stopped(highs: Any, run: Run, waiting: Callable[[], object]) -> bool:
    """Run HiGHS on a new thread. Return whether it ended before the run had to."""
    working, until = in_background(highs.run), np.inf
    while not wait([working], _POLL_SECONDS).done:
        waiting()
        if run.should_stop():
            until = min(until, run.elapsed * (1 + _GRACE * (run.stop_reason == "time_limit")))
            if run.elapsed >= until:
                return False
    return True
