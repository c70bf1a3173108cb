"""The files that `nnopt solve` writes."""

import os
from collections.abc import Sequence
from pathlib import Path

from nnopt.cli.terminal import tell
from nnopt.errors import InputError
from nnopt.formats.solutions import check_solution_path, write_solution
from nnopt.pipeline.result import Result
from nnopt.plotting import check_plot_path
from nnopt.problems.base import Problem


def check_destinations(
    problem: Problem, outputs: Sequence[str], plots: Sequence[str], inputs: Sequence[str | None]
) -> None:
    """Refuse, before any solving, a path that could not or must not be written."""
    for path in outputs:
        check_solution_path(problem, path)
    for path in plots:
        check_plot_path(problem, path)
    read = [Path(path) for path in inputs if path and os.path.isfile(path)]  # noqa: PTH113
    for path in [*outputs, *plots]:
        if Path(path).exists() and any(source.samefile(path) for source in read):
            raise InputError("this is the input, which is never overwritten", path)


def save_solution(problem: Problem, result: Result, outputs: Sequence[str]) -> None:
    """Write a feasible solution to each path."""
    for path in outputs:
        if result.feasible:
            write_solution(problem, result.solution, path)
        else:
            tell(f"{path} is not written, since the solution is not feasible")
