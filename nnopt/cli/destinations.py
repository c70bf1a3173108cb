"""The files that `nnopt solve` writes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nnopt
from nnopt.cli.terminal import tell
from nnopt.errors import InputError
from nnopt.jobs.result import Result
from nnopt.problems.base import Problem
from nnopt.problems.routing.violations import UNSERVED


def check_destinations(
    problem: Problem, outputs: Sequence[str], plots: Sequence[str], inputs: Sequence[str | None]
) -> None:
    """Refuse, before any solving, a path that could not or must not be written."""
    if not outputs and not plots:
        return
    from nnopt.formats.solutions import check_solution_path
    from nnopt.plotting import check_plot_path

    for path in outputs:
        check_solution_path(problem, path)
    for path in plots:
        check_plot_path(problem, path)
    read = [Path(path) for path in inputs if path and os.path.isfile(path)]  # noqa: PTH113
    for path in [*outputs, *plots]:
        if Path(path).exists() and any(source.samefile(path) for source in read):
            raise InputError("this is the input, which is never overwritten", path)


def save_solution(problem: Problem, result: Result, outputs: Sequence[str], partial: bool) -> None:
    """Write a solution to each path, if it is feasible or, with `partial`, only lacks stops."""
    only_lacks_stops = [violation.name for violation in result.violations] == [UNSERVED]
    advice = "; to save the partial plan, give --partial" * only_lacks_stops
    for path in outputs:
        if result.feasible or (partial and only_lacks_stops):
            nnopt.write_solution(problem, result.solution, path)
        else:
            old = ", and still holds what it did before" * Path(path).is_file()
            tell(f"{path} is not written, since the solution is not feasible{old}{advice}")


def plot_recorder(method: str) -> Any:
    """Return the callback that keeps the states of this method's network, for `--plot`."""
    from nnopt.plotting import ActivationRecorder, RingRecorder

    return ActivationRecorder() if method == "hopfield-tank" else RingRecorder()
